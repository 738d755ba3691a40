//! From messages to passes and candidates. Serving and training both go through here.

use super::belief::{Candidate, Outcome};
use super::layout::{Layout, Scope};
use crate::extract::{Value, words};
use crate::prompt::{Pack, Packer, Stretch};
use crate::schema::ValueType;
use crate::{DONTCARE, Date, Error, Message, Result, limits};
use std::ops::Range;

/// The two token ranges whose mean vectors add up to a candidate's.
pub(crate) type ReadOut = [Range<usize>; 2];

impl Layout {
    /// The passes for the turn `messages[first..]`. An empty reply has none: it decides nothing,
    /// and leaves the assistant's question open for the next.
    pub fn packs(
        &self,
        packer: &Packer,
        scope: &Scope,
        messages: &[Message],
        first: usize,
        today: Option<Date>,
    ) -> Result<Vec<Pack>> {
        let lexicon = |word: &str| packer.knows(word);
        let packs = packer.turn(messages, first, |text, words| {
            self.extractor.extract(text, words, &scope.types, today, &lexicon)
        })?;
        Ok(if packs.iter().any(|pack| pack.decides) { packs } else { Vec::new() })
    }

    /// The values of a slot that the whole of `text` can spell.
    pub fn readings(&self, slot: usize, text: &str, today: Option<Date>) -> Vec<Value> {
        let (text, types) = (text.trim(), &self.schema.slots[slot].types);
        let found = self.extractor.extract(text, &words::split(text), types, today, &|_| false);
        found.into_iter().filter(|it| it.range.len() == text.len()).map(|it| it.value).collect()
    }

    /// The outcome that gives a slot the value that the host spelled as `text`.
    pub fn assignment(&self, slot: usize, text: &str, today: Option<Date>) -> Result<Outcome> {
        limits::check("a value's size in bytes", text.len(), limits::MESSAGE_BYTES)?;
        let (spec, text) = (&self.schema.slots[slot], text.trim());
        let refused = |why: String| Error::Input(format!("cannot set slot {:?}: {why}", spec.name));
        let takes = |kind| spec.types.contains(&kind);
        let readings = self.readings(slot, text, today);
        let listed =
            |kind: &&ValueType| self.extractor.entities_with(text).any(|own| own == **kind);
        let value = match (spec.types.iter().find(listed), &readings[..]) {
            _ if spec.request_only => return Err(refused("it is request_only".into())),
            _ if text == DONTCARE => return Ok(Outcome::Set(slot, Value::dontcare())),
            (Some(&kind), _) => self.extractor.value(text, kind),
            // A value in canonical form, such as 10:30, has no other reading.
            (_, [first, ..]) if readings.len() == 1 || *first.text == *text => {
                self.extractor.value(&first.text, first.types[0])
            }
            (_, [first, second, ..]) => {
                return Err(refused(format!(
                    "{text:?} could be {} or {}",
                    first.text, second.text
                )));
            }
            _ if takes(ValueType::Boolean) && matches!(text, "yes" | "no") => {
                self.extractor.value(text, ValueType::Boolean)
            }
            _ if takes(ValueType::Text) && !text.is_empty() => {
                self.extractor.value(text, ValueType::Text)
            }
            _ => {
                let types: Vec<_> =
                    spec.types.iter().map(|&kind| self.schema.type_name(kind)).collect();
                return Err(refused(format!(
                    "{text:?} is not a value of type {}",
                    types.join(" or ")
                )));
            }
        };
        Ok(spec.given(slot, value))
    }

    /// The candidates of a pass: its sub-prompts, and `spans` as free text.
    pub fn candidates<V>(
        &self,
        pack: &Pack,
        spans: Vec<Stretch>,
        messages: &[Message],
        turn: usize,
        mut vector: impl FnMut(ReadOut) -> V,
    ) -> Vec<Candidate<V>> {
        let prompts = (pack.prompts.iter())
            .map(|prompt| (prompt.value.clone(), prompt.mention.clone(), prompt.tokens.clone()));
        let spans = spans.into_iter().map(|span| {
            let text = &messages[span.message].content[span.bytes.clone()];
            (self.extractor.value(text, ValueType::Text), span.clone(), span.tokens)
        });
        (prompts.chain(spans))
            .map(|(value, mention, tokens)| {
                let vector = vector([tokens, mention.tokens.clone()]);
                Candidate { value, mention, turn, vector }
            })
            .collect()
    }
}

/// The span proposer's classes, read at each word's first token.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tag {
    Outside,
    Begin,
    Inside,
}

impl Tag {
    pub const ALL: [Self; 3] = [Self::Outside, Self::Begin, Self::Inside];
}
