use super::summaries::{course, only_domain};
use crate::schema::from_json;
use crate::summarize::Wording;
use crate::summarize::check::Review;
use crate::summarize::claims::{Reader, sentences};
use crate::track::layout::{Layout, spoken};
use crate::{Dialogue, Error, Result, Schema, State};

/// A sentence, and the domains and slots that it is the first to state.
pub type Passed = (String, Vec<(String, String)>);
/// A slot, a phrase for it, and whether that follows the opening.
pub type Phrased = (String, String, bool);

/// The checks that a summary meets when it is served, so that a model learns only what they pass.
pub struct SummaryChecker {
    layout: Layout,
    wording: Wording,
}

impl SummaryChecker {
    /// A checker for a schema and the JSON of a manifest's `wording`.
    pub fn new(schema: Schema, wording: &str) -> Result<Self> {
        Ok(Self { layout: Layout::new(schema)?, wording: from_json(wording)? })
    }

    /// The sentences of a dialogue's `summary` that its last labelled state bears out.
    pub fn passed(&self, dialogue: &Dialogue) -> Result<Vec<Passed>> {
        let (state, _) = course(dialogue)?;
        let reader = Reader { layout: &self.layout, wording: &self.wording, state: &state };
        let mut review = Review::new(&reader, dialogue.messages());
        let judge = |sentence: &str| {
            let before = review.stated.clone();
            review.passes(sentence).then_some(())?;
            let new = review.stated.difference(&before);
            Some((
                sentence.into(),
                new.map(|&(domain, slot)| (domain.into(), slot.into())).collect(),
            ))
        };
        Ok(sentences(dialogue.summary().unwrap_or_default()).filter_map(judge).collect())
    }

    /// For the state of one domain of any schema: its spoken name, and the phrases that may state
    /// its slots, each slot's in the order of their frames.
    pub fn phrases(&self, state: &State) -> Result<(String, Vec<Phrased>)> {
        let missing = || Error::Input("the wording has no \"phrasebook\"".into());
        let (domain, slots) = only_domain(state)?;
        let book = self.wording.phrasebook.as_ref().ok_or_else(missing)?;
        let all = book.phrases(domain, &slots).all.into_iter();
        Ok((spoken(domain), all.map(|it| (it.slot.into(), it.says, it.follows)).collect()))
    }
}
