use crate::prompt::Vocabulary;
use crate::summarize::Reads;
use crate::summarize::source::{Encoding, Outline, SEPARATOR};
use crate::{Dialogue, Error, Result, State};
use serde::Deserialize;

/// Turns dialogues with states and summaries into token ids.
pub struct SummaryFeaturizer {
    vocabulary: Vocabulary,
    reads: Reads,
    source_tokens: usize,
}

/// A stretch of what the decoder is to write.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// The dialogue's `summary`.
    Summary,
    /// Its last labelled state.
    State,
    /// These of its messages.
    Skeleton(Vec<usize>),
}

impl SummaryFeaturizer {
    /// A featurizer for a `tokenizer.json` and an encoder that reads `source_tokens`: of the whole
    /// dialogue if `both_speakers` is set, and otherwise of the state and the user's messages.
    pub fn new(tokenizer: &[u8], source_tokens: usize, both_speakers: bool) -> Result<Self> {
        let reads = if both_speakers { Reads::Dialogue } else { Reads::State };
        Ok(Self { vocabulary: Vocabulary::new(tokenizer)?, reads, source_tokens })
    }

    /// The encoder's input, and the decoder's: its opening, `targets` with separators between
    /// them, and the end.
    pub fn example(&self, dialogue: &Dialogue, targets: &[Target]) -> Result<(Vec<u32>, Vec<u32>)> {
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
        let (vocabulary, limit, messages) =
            (&self.vocabulary, self.source_tokens, dialogue.messages());
        let encoding = Encoding { vocabulary, reads: self.reads, limit };
        let source = (encoding.source(&state, &outline, messages, 0..messages.len())?)
            .ok_or(Error::Limit { what: "the state's size in tokens", limit })?;
        let mut ids = self.reads.opening(vocabulary)?;
        for (index, target) in targets.iter().enumerate() {
            if index > 0 {
                ids.push(vocabulary.id(SEPARATOR)?);
            }
            match target {
                Target::State => ids.extend(encoding.text(&state.sentence())?),
                Target::Summary => {
                    let missing = || Error::Input("it needs a \"summary\"".into());
                    ids.extend(encoding.text(dialogue.summary().ok_or_else(missing)?)?);
                }
                Target::Skeleton(turns) => {
                    for message in turns.iter().filter_map(|&at| messages.get(at)) {
                        ids.extend(encoding.message(message)?);
                    }
                }
            }
        }
        ids.push(vocabulary.id("</s>")?);
        Ok((source.ids, ids))
    }
}
