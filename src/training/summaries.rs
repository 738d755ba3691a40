use crate::prompt::Vocabulary;
use crate::summarize::Reads;
use crate::summarize::source::{Encoding, Outline, SEPARATOR};
use crate::{Dialogue, Error, Result, SlotValue, State};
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

/// A dialogue's last labelled state, and its outline.
pub(super) fn course(dialogue: &Dialogue) -> Result<(State, Outline)> {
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
    Ok((state, outline))
}

/// The name and the slots of a state's only domain.
pub(super) fn only_domain(state: &State) -> Result<(&str, Vec<(&str, &SlotValue)>)> {
    let domains = <[_; 1]>::try_from(Outline::default().arrange(state));
    domains.map(|[only]| only).map_err(|_| Error::Input("give the state of one domain".into()))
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
        let (state, outline) = course(dialogue)?;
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

    /// The same for one domain of any schema. `summary` has markers in place of values.
    pub fn slots_example(&self, state: &State, summary: &str) -> Result<(Vec<u32>, Vec<u32>)> {
        let (vocabulary, limit) = (&self.vocabulary, self.source_tokens);
        let encoding = Encoding { vocabulary, reads: self.reads, limit };
        let (domain, slots) = only_domain(state)?;
        let source = (encoding.slots(domain, &slots)?)
            .ok_or(Error::Limit { what: "the state's size in tokens", limit })?;
        let (opening, end) = (self.reads.opening(vocabulary)?, vocabulary.id("</s>")?);
        Ok((source.ids, [opening, encoding.text(summary)?, vec![end]].concat()))
    }
}
