//! From a conversation to the model's own words.

use super::SoftPrompt;
use super::bart::Bart;
use super::search::Search;
use super::settings::{Reads, Settings};
use super::source::{Encoding, SEPARATOR, Source};
use crate::Result;
use crate::bundle::Bundle;
use crate::prompt::Vocabulary;
use crate::runtime::Placement;

pub(super) struct Model {
    bart: Bart,
    vocabulary: Vocabulary,
    reads: Reads,
    positions: usize,
    /// The decoder's first tokens, and those that end its text.
    opening: Vec<u32>,
    ends: Vec<u32>,
    full_stop: Option<u32>,
    most_tokens: usize,
}

impl Model {
    pub fn open(bundle: &Bundle, placement: Placement, settings: &Settings) -> Result<Self> {
        let vocabulary = Vocabulary::new(&bundle.file("tokenizer.json")?)?;
        let Settings { reads, source_tokens, summary_tokens, .. } = *settings;
        let opening = reads.opening(&vocabulary)?;
        // What follows a separator is a skeleton, which only training wants.
        let ends = ["</s>", SEPARATOR].iter().filter_map(|it| vocabulary.id(it).ok()).collect();
        Ok(Self {
            bart: Bart::open(bundle, placement, settings)?,
            most_tokens: summary_tokens.saturating_sub(opening.len()),
            positions: source_tokens,
            full_stop: vocabulary.id(".").ok(),
            vocabulary,
            reads,
            opening,
            ends,
        })
    }

    pub fn encoding(&self, prompt: Option<&SoftPrompt>) -> Encoding<'_> {
        let limit = self.positions - prompt.map_or(0, SoftPrompt::tokens);
        Encoding { vocabulary: &self.vocabulary, reads: self.reads, limit }
    }

    pub fn search<'a>(&'a self, beams: usize, draft: &'a [u32]) -> Search<'a> {
        Search {
            beams,
            opening: &self.opening,
            draft,
            ends: &self.ends,
            full_stop: self.full_stop,
            most_tokens: self.most_tokens,
        }
    }

    /// What `search` finds, best first. With one beam, `grew` gets the tokens so far at each step.
    pub fn write(
        &self,
        source: &Source,
        prompt: Option<&SoftPrompt>,
        search: Search,
        grew: impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<Vec<Vec<u32>>> {
        let mut decoding = self.bart.encode(&source.ids, prompt)?;
        search.run(|tips| decoding.step(tips), grew)
    }

    pub fn text(&self, ids: &[u32]) -> Result<String> {
        self.vocabulary.decode(ids)
    }
}
