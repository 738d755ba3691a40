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
    /// Some or all of it was built from the state by rule: the model does not know these slots,
    /// or it left a domain out or got it wrong.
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

    /// The model's sentences that pass the check, then a plain one for each domain that they miss.
    pub fn summarize(&self, subject: &Subject, beams: usize) -> Result<Summary> {
        let Subject { state, outline, messages, .. } = *subject;
        if state.is_empty() {
            return Ok(Summary { text: plain::NOTHING.to_owned(), plain: true, reduced: false });
        }
        let settings = &self.bart.settings;
        let known = |(domain, slot, _): (&str, &str, _)| {
            settings.slots.get(domain).is_some_and(|slots| slots.iter().any(|name| name == slot))
        };
        let (mut best, mut reduced) = (check::review("", subject), false);
        if state.iter().all(known)
            && let Some(source) =
                source::source(&self.vocabulary, settings.source_tokens, state, outline, messages)?
        {
            reduced = source.reduced;
            for beams in std::iter::once(beams).chain((beams < RETRY_BEAMS).then_some(RETRY_BEAMS))
            {
                for ids in self.bart.generate(&source.ids, self.vocabulary.id("</s>")?, beams)? {
                    let review = check::review(&self.vocabulary.decode(&ids)?, subject);
                    if review.missed.len() < best.missed.len() {
                        best = review;
                    }
                }
                if best.missed.is_empty() {
                    break;
                }
            }
        }
        let missed =
            outline.arrange(state).into_iter().filter(|(domain, _)| best.missed.contains(domain));
        let written = best.sentences.iter().map(|sentence| capitalise(sentence) + ".");
        let text: Vec<_> =
            written.chain(missed.map(|(domain, slots)| plain::sentence(domain, &slots))).collect();
        Ok(Summary { text: text.join(" "), plain: !best.missed.is_empty(), reduced })
    }
}

/// The model writes in lower case.
fn capitalise(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
