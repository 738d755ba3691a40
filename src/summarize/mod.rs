//! Summaries: BART reads the belief state and the user's messages.

mod bart;
mod check;
mod plain;
mod search;
pub(crate) mod source;

use crate::bundle::Bundle;
use crate::prompt::Vocabulary;
use crate::runtime::Placement;
use crate::track::layout::Layout;
use crate::{Message, Result, State};
use bart::Bart;
use serde::Serialize;
use source::Outline;

/// Beams for a second try, when the first summary fails its check.
const RETRY_BEAMS: usize = 4;

/// A summary of a conversation. It displays as its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The summary.
    #[serde(rename = "summary")]
    pub text: String,
    /// It was built from the state by rule: the model does not know these slots, or it wrote a
    /// value that the state lacks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub plain: bool,
    /// The conversation was too long to read whole. The model read all of the state, and the
    /// newest of the messages that changed it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reduced: bool,
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// What is summarised.
pub(crate) struct Subject<'a> {
    pub state: &'a State,
    pub outline: &'a Outline,
    pub messages: &'a [Message],
    pub layout: &'a Layout,
}

pub(crate) struct Summarizer {
    bart: Bart,
    vocabulary: Vocabulary,
}

impl Summarizer {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let vocabulary = Vocabulary::new(&bundle.file("tokenizer.json")?)?;
        Ok(Self { bart: Bart::open(bundle, placement)?, vocabulary })
    }

    pub fn summarize(&self, subject: &Subject, beams: usize) -> Result<Summary> {
        Ok(self.write(subject, beams)?.unwrap_or_else(|| Summary {
            text: plain::sentences(subject.state, subject.outline),
            plain: true,
            reduced: false,
        }))
    }

    /// The model's best summary that passes the check, if any does.
    fn write(&self, subject: &Subject, beams: usize) -> Result<Option<Summary>> {
        let Subject { state, outline, messages, layout } = *subject;
        let settings = &self.bart.settings;
        let known = |(domain, slot, _): (&str, &str, _)| {
            settings.slots.get(domain).is_some_and(|slots| slots.iter().any(|name| name == slot))
        };
        if state.is_empty() || !state.iter().all(known) {
            return Ok(None);
        }
        let limit = settings.source_tokens;
        let Some(source) = source::source(&self.vocabulary, limit, state, outline, messages)?
        else {
            return Ok(None);
        };
        for beams in std::iter::once(beams).chain((beams < RETRY_BEAMS).then_some(RETRY_BEAMS)) {
            for ids in self.bart.generate(&source.ids, self.vocabulary.id("</s>")?, beams)? {
                let text = self.vocabulary.decode(&ids)?;
                if !text.trim().is_empty() && check::supported(&text, state, layout) {
                    let text = capitalise(text.trim());
                    return Ok(Some(Summary { text, plain: false, reduced: source.reduced }));
                }
            }
        }
        Ok(None)
    }
}

/// The model writes in lower case, so each sentence gets its capital here.
fn capitalise(text: &str) -> String {
    let sentence = |sentence: &str| {
        let mut letters = sentence.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    text.split_inclusive(". ").map(sentence).collect()
}
