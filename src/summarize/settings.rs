//! The manifest of a summariser. `docs/bundles.md` explains each setting.

use indexmap::IndexMap;
use serde::Deserialize;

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
    /// The slots that it learned to write about, by domain, if it knows no others.
    pub slots: Option<IndexMap<String, Vec<String>>>,
    pub wording: Wording,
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
}
