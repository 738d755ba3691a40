//! Puts a summary together. It only ever adds to the end, so its text can stream.

use super::check::Review;
use super::claims::sentences;
use super::describer::Describer;
use super::model::Model;
use super::{Sink, Subject, Summary, plain};
use crate::{Error, Result};
use std::ops::Range;

/// Beams for a second try at one domain.
pub(super) const RETRY_BEAMS: usize = 4;

pub(super) struct Writer<'a, 's> {
    pub subject: &'a Subject<'a>,
    pub review: Review<'a>,
    pub checked: bool,
    pub sink: Sink<'s>,
    pub summary: Summary,
}

impl Writer<'_, '_> {
    /// The model's sentences about the whole conversation.
    pub fn draft(&mut self, model: &Model, beams: usize) -> Result<()> {
        let Subject { state, outline, messages, prompt, .. } = *self.subject;
        let source = model.encoding(prompt).source(state, outline, messages, 0..messages.len())?;
        let Some(source) = source else { return Ok(()) };
        let mut done = 0;
        let found = model.write(&source, prompt, model.search(beams, &[]), |ids| {
            // A sentence is finished once the next has begun.
            let text = model.text(ids)?;
            let finished = text.rfind(". ").map_or("", |end| &text[..end]);
            sentences(finished).skip(done).try_for_each(|it| self.offer(it).map(|()| done += 1))
        })?;
        let texts = found.iter().map(|ids| model.text(ids)).collect::<Result<Vec<_>>>()?;
        let chooses = self.checked && texts.len() > 1;
        let missed = |text: &&String| if chooses { self.tried(text).missed().len() } else { 0 };
        if let Some(best) = texts.iter().min_by_key(missed) {
            sentences(best).skip(done).try_for_each(|it| self.offer(it))?;
        }
        self.summary.reduced = source.reduced;
        Ok(())
    }

    /// Asks again about each domain that the draft left out or got wrong, by itself: with its own
    /// messages, and then with none, as they may be what misled the model.
    pub fn mend(&mut self, model: &Model) -> Result<()> {
        let Subject { state, outline, messages, .. } = *self.subject;
        for (domain, _) in outline.arrange(state) {
            for span in [outline.span(domain, messages.len()), 0..0] {
                if self.review.missed().contains(domain) {
                    self.retry(model, domain, span)?;
                }
            }
        }
        Ok(())
    }

    fn retry(&mut self, model: &Model, domain: &str, span: Range<usize>) -> Result<()> {
        let Subject { state, outline, messages, prompt, .. } = *self.subject;
        let source = model.encoding(prompt).source(&state.of(domain), outline, messages, span)?;
        let Some(source) = source else { return Ok(()) };
        let found = model.write(&source, prompt, model.search(RETRY_BEAMS, &[]), |_| Ok(()))?;
        let texts = found.iter().map(|ids| model.text(ids)).collect::<Result<Vec<_>>>()?;
        let best = texts.iter().rev().max_by_key(|text| self.tried(text).stated.len());
        for sentence in best.into_iter().flat_map(|text| sentences(text)) {
            let mut review = self.review.clone();
            if review.passes(sentence) && review.stated.len() > self.review.stated.len() {
                review.wrong.remove(domain);
                self.review = review;
                self.add(sentence)?;
            }
        }
        Ok(())
    }

    /// Covers each domain that is still missed, or all if nothing is said: in the phrasebook's
    /// words if there is a `describer`, and then in a plain sentence.
    pub fn finish(mut self, describer: Option<Describer>) -> Result<Summary> {
        let Subject { state, outline, .. } = *self.subject;
        let (silent, missed) = (self.summary.text.is_empty(), self.review.missed());
        for (domain, mut slots) in outline.arrange(state) {
            if !(silent || (self.checked && missed.contains(domain))) {
                continue;
            }
            slots.retain(|(slot, _)| !self.review.stated.contains(&(domain, slot)));
            if let Some(describer) = &describer {
                slots = describer.describe(domain, &slots, |sentence| self.add(sentence))?;
            }
            if !slots.is_empty() {
                self.summary.plain = true;
                self.emit(&plain::sentence(domain, &slots))?;
            }
        }
        if self.summary.text.is_empty() {
            self.summary.plain = true;
            self.emit(plain::NOTHING)?;
        }
        Ok(self.summary)
    }

    /// The review as it would stand after `text`.
    fn tried(&self, text: &str) -> Review<'_> {
        let mut review = self.review.clone();
        sentences(text).for_each(|it| _ = review.passes(it));
        review
    }

    fn offer(&mut self, sentence: &str) -> Result<()> {
        if !self.checked || self.review.passes(sentence) { self.add(sentence) } else { Ok(()) }
    }

    /// The model writes in lower case.
    fn add(&mut self, sentence: &str) -> Result<()> {
        let mut letters = sentence.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        self.emit(&String::from_iter(first.chain(letters).chain(['.'])))
    }

    fn emit(&mut self, sentence: &str) -> Result<()> {
        for word in sentence.split(' ') {
            let (start, text) = (self.summary.text.len(), &mut self.summary.text);
            text.extend([if start > 0 { " " } else { "" }, word]);
            if (self.sink)(&text[start..]).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(())
    }
}
