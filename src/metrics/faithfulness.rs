//! How far a summary is true to the conversation and to its labelled state.

use crate::summarize::claims::{Reader, sentences};
use crate::summarize::grounds::Grounds;
use crate::{Conversation, DONTCARE, Result, State};

/// Counts over one summary or many. A value counts for the slot that its sentence gives it, so a
/// swapped departure and destination are two wrong pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Faithfulness {
    /// The slot-value pairs that are stated.
    pub stated: usize,
    /// Those that the labelled state holds.
    pub agreed: usize,
    /// Those whose value nobody said or set. A yes, a no or a `dontcare` is never one.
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
        let read = Vec::from_iter(sentences(summary).map(|text| reader.read(text)));
        let values = Vec::from_iter(read.iter().flat_map(|it| &it.claims).map(|it| &*it.readings));
        let grounds =
            Grounds { messages: chat.messages(), outline: &chat.outline, today: chat.today };
        let (stated, unsaid) = (values.len(), grounds.lack(&reader, values).len());
        let mut agreed = Vec::new();
        for (domain, slots) in read.iter().filter_map(|sentence| sentence.support(gold)) {
            agreed.extend(slots.into_iter().flatten().map(|slot| (domain, slot)));
        }
        let wishes = gold.iter().filter(|(.., value)| value.as_slice() != [DONTCARE]);
        let wishes = Vec::from_iter(wishes.map(|(domain, slot, _)| (domain, slot)));
        let covered = wishes.iter().filter(|it| agreed.contains(it)).count();
        Ok(Self { stated, agreed: agreed.len(), unsaid, slots: wishes.len(), covered })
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
