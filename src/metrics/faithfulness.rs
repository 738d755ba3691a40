//! How far a summary is true to the conversation and to its labelled state.

use crate::summarize::claims::{Reader, sentences};
use crate::{Conversation, DONTCARE, Result, State};
use std::collections::BTreeSet;

/// Counts over one summary or many. A value counts for the slot that its sentence gives it, so a
/// swapped departure and destination are two wrong pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Faithfulness {
    /// The slot-value pairs that are stated.
    pub stated: usize,
    /// Those that the labelled state holds.
    pub agreed: usize,
    /// Those whose value nobody said. A yes or no is never one.
    pub unsaid: usize,
    /// The labelled state's slots, less those that are `dontcare`.
    pub slots: usize,
    /// Those that are stated.
    pub covered: usize,
}

impl Faithfulness {
    /// Scores `summary` of `chat` against the labels of its last turn.
    pub fn new(chat: &Conversation, summary: &str, gold: &State) -> Result<Self> {
        let (layout, wording) = (&chat.focus.layout, chat.core.summarizer()?.wording());
        let reader = Reader { layout, wording, state: &chat.state() };
        let said = reader.said(chat.messages(), chat.today);
        let slots = gold.iter().filter(|(.., value)| value.as_slice() != [DONTCARE]).count();
        let (mut counts, mut covered) = (Self { slots, ..Self::default() }, BTreeSet::new());
        for sentence in sentences(summary).map(|text| reader.read(text)) {
            counts.stated += sentence.claims.len();
            counts.unsaid += sentence.claims.iter().filter(|it| !it.was_said(&said)).count();
            if let Some((domain, slots)) = sentence.support(gold) {
                counts.agreed += slots.iter().flatten().count();
                covered.extend(slots.into_iter().flatten().map(|slot| (domain, slot)));
            }
        }
        Ok(Self { covered: covered.len(), ..counts })
    }
}

impl std::ops::AddAssign for Faithfulness {
    fn add_assign(&mut self, other: Self) {
        self.stated += other.stated;
        self.agreed += other.agreed;
        self.unsaid += other.unsaid;
        self.slots += other.slots;
        self.covered += other.covered;
    }
}
