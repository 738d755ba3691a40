//! The manifest of a summariser. `docs/bundles.md` explains each setting.

use super::phrases::Phrasebook;
use crate::{Schema, State};
use indexmap::IndexMap;
use serde::Deserialize;
use std::collections::HashSet;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub vocabulary: usize,
    pub width: usize,
    pub heads: usize,
    pub decoder_layers: usize,
    /// The encoder's positions, which a soft prompt shares with the source.
    pub source_tokens: usize,
    pub summary_tokens: usize,
    pub reads: Reads,
    pub beams: usize,
    /// Whether sentences are checked against the state.
    pub checked: bool,
    /// The soft prompt to start with, if the encoder takes one.
    pub prompt: Option<String>,
    /// The slots that it learned to write about, in its own words, by domain, if not any.
    pub slots: Option<IndexMap<String, Vec<String>>>,
    pub wording: Wording,
}

impl Settings {
    /// Whether `schema` has all the slots that the model learned, and `state` no others. Under
    /// another schema, the same names may hold other kinds of value.
    pub fn knows(&self, schema: &Schema, state: &State) -> bool {
        let Some(learned) = &self.slots else { return true };
        let has =
            |domain, slot| learned.get(domain).is_some_and(|own| own.iter().any(|it| it == slot));
        learned.iter().all(|(domain, own)| own.iter().all(|it| schema.slot(domain, it).is_some()))
            && state.iter().all(|(domain, slot, _)| has(domain, slot))
    }
}

/// What the encoder is given.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reads {
    /// The belief state, then the user's messages.
    State,
    /// Both speakers' messages, each after its tag.
    Dialogue,
}

/// Word stems by name. A stem of one or two letters is a whole word.
pub(super) type Stems = IndexMap<String, Vec<String>>;

/// How the model's summaries put things, for reading them back.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Wording {
    /// Groups of slots that hold like values, with the words before a value that tell which.
    pub(super) before: Vec<Stems>,
    /// The same, for the word right after a value.
    pub(super) after: Vec<Stems>,
    /// Words that report a request, with those that the user may have asked it in.
    pub(super) requests: Stems,
    /// It learned to state every wish, so one that it leaves out is a mistake.
    pub(super) complete: bool,
    /// What it calls each slot that the user has no preference for.
    pub(super) nouns: IndexMap<String, String>,
    /// If given, every word that it may write outside a value.
    pub(super) words: Option<HashSet<String>>,
    /// If given, how it writes about the slots of any schema.
    pub(crate) phrasebook: Option<Phrasebook>,
}

#[cfg(test)]
impl Wording {
    pub(super) fn embedded() -> Self {
        let manifest = include_str!("../../models/summarizer/manifest.json");
        let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap();
        Self::deserialize(&manifest["settings"]["wording"]).unwrap()
    }
}
