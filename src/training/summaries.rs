use crate::prompt::Vocabulary;
use crate::summarize::source::{Outline, source};
use crate::{Dialogue, Error, Result, State};

/// Turns dialogues with states and summaries into token ids.
pub struct SummaryFeaturizer {
    vocabulary: Vocabulary,
    source_tokens: usize,
}

impl SummaryFeaturizer {
    /// A featurizer for a `tokenizer.json` and an encoder that reads `source_tokens`.
    pub fn new(tokenizer: &[u8], source_tokens: usize) -> Result<Self> {
        Ok(Self { vocabulary: Vocabulary::new(tokenizer)?, source_tokens })
    }

    /// The encoder's input, and the summary between the decoder's start and end tokens.
    pub fn example(&self, dialogue: &Dialogue) -> Result<(Vec<u32>, Vec<u32>)> {
        let (mut state, mut outline) = (State::default(), Outline::default());
        for (message, labels) in dialogue.labels()?.into_iter().enumerate() {
            let Some(next) = labels.state else { continue };
            for (domain, slot, value) in next.iter() {
                if state.get(domain, slot) != Some(value) {
                    outline.note(message, domain);
                }
            }
            state = next;
        }
        let limit = self.source_tokens;
        let source = source(&self.vocabulary, limit, &state, &outline, dialogue.messages())?
            .ok_or(Error::Limit { what: "the state's size in tokens", limit })?;
        let summary = dialogue.summary().ok_or(Error::Input("it needs a \"summary\"".into()))?;
        let end = self.vocabulary.id("</s>")?;
        let words = self.vocabulary.encode(&format!(" {}", summary.trim()))?;
        Ok((source.ids, [&[end], &words[..], &[end]].concat()))
    }
}
