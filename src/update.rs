//! What a turn changed.

use crate::schema::Schema;
use crate::track::belief::{Belief, Outcome};
use crate::track::{Turn, Vector};
use crate::{Message, SlotValue};
use indexmap::IndexMap;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What one user message changed and asked. It displays as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// The slots that were set, corrected or cleared.
    pub changes: Vec<Change>,
    /// The intent of each domain that the message is about.
    pub intents: IndexMap<String, String>,
    /// The slots that the user asks about, by domain.
    pub requested: IndexMap<String, Vec<String>>,
    /// The required slots that are still empty, for each domain that has come up.
    pub missing: IndexMap<String, Vec<String>>,
    /// One-value slots for which the message gave several values. The state holds the likeliest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
    /// The values that extraction put before the model, for telling its misses from the model's.
    /// A model that writes the state as text has none. They are not part of the JSON.
    #[serde(skip)]
    pub candidates: Option<Vec<String>>,
}

/// A slot's new value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The slot's domain.
    pub domain: String,
    /// The slot's name.
    pub slot: String,
    /// What it holds now, or `None` if it was cleared.
    pub value: Option<SlotValue>,
    /// What it held before.
    pub previous: Option<SlotValue>,
    /// The probability that the change is right, from 0 to 1.
    pub confidence: f32,
    /// Where the value was said. A value that was only implied has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// A stretch of a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// The message's place in the conversation, from 0.
    pub message: usize,
    /// The first byte, in the message as typed.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
    /// The words as typed.
    pub text: String,
}

/// Several values for a slot that holds one, as in "a latte and a mocha".
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The slot's domain.
    pub domain: String,
    /// The slot's name.
    pub slot: String,
    /// The values, in the order that they were said.
    pub values: Vec<String>,
}

impl Update {
    pub(crate) fn new(
        schema: &Schema,
        before: &Belief<Vector>,
        after: &Belief<Vector>,
        Turn { decisions, candidates }: Turn,
        messages: &[Message],
    ) -> Self {
        let mut update = Self { candidates, ..Self::default() };
        let names = |slot: usize| {
            let slot = &schema.slots[slot];
            (schema.domains[slot.domain].name.clone(), slot.name.clone())
        };
        let list = |lists: &mut IndexMap<String, Vec<String>>, slot| {
            let (domain, slot) = names(slot);
            lists.entry(domain).or_default().push(slot);
        };
        let (mut changed, mut requested) = (BTreeMap::new(), BTreeSet::new());
        let mut unlisted = BTreeMap::new();
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for decision in &decisions {
            match &decision.outcome {
                Outcome::Nothing | Outcome::Intent(_, None) => {}
                Outcome::Intent(domain, Some(intent)) => {
                    let domain = &schema.domains[*domain];
                    update
                        .intents
                        .insert(domain.name.clone(), domain.intents[*intent].name.clone());
                }
                Outcome::Unlisted(name, _) => {
                    unlisted.insert(name, (decision.confidence, decision.source.as_ref()));
                }
                Outcome::Request(slot) => _ = requested.insert(*slot),
                Outcome::Want(slot, value) => {
                    let at = decision.source.as_ref().map(|source| source.bytes.start);
                    wanted.entry(*slot).or_default().push((at, value.text.to_string()));
                }
                Outcome::Clear(slot)
                | Outcome::Set(slot, _)
                | Outcome::Add(slot, _)
                | Outcome::Remove(slot, _) => {
                    // A list changes through several decisions, and is right only if all are.
                    let (confidence, source) = changed.entry(*slot).or_insert((1.0, None));
                    let earlier = if schema.slots[*slot].multiple { *confidence } else { 1.0 };
                    (*confidence, *source) =
                        (earlier * decision.confidence, decision.source.as_ref());
                }
            }
        }
        let listed = changed.into_iter().map(|(index, how)| {
            (names(index), [after, before].map(|belief| belief.value(schema, index)), how)
        });
        let unlisted = unlisted.into_iter().map(|(name, how)| {
            let held = |belief: &Belief<_>| belief.unlisted.get(name).cloned().map(SlotValue::One);
            (name.clone(), [after, before].map(held), how)
        });
        for ((domain, slot), [value, previous], (confidence, source)) in listed.chain(unlisted) {
            let source = source.map(|at| Source {
                message: at.message,
                start: at.bytes.start,
                end: at.bytes.end,
                text: messages[at.message].content[at.bytes.clone()].to_owned(),
            });
            if value != previous {
                update.changes.push(Change { domain, slot, value, previous, confidence, source });
            }
        }
        for (index, mut values) in wanted {
            // Two readings of the same words, such as 07:00 and 19:00, are no conflict.
            values.dedup_by_key(|(at, _)| *at);
            let (domain, slot) = names(index);
            if values.len() > 1 && after.held.contains_key(&index) {
                let values = values.into_iter().map(|(_, value)| value).collect();
                update.conflicts.push(Conflict { domain, slot, values });
            }
        }
        requested.into_iter().for_each(|slot| list(&mut update.requested, slot));
        after.missing(schema).for_each(|slot| list(&mut update.missing, slot));
        update
    }
}

impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
