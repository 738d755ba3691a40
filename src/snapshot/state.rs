//! The part of a memory that outlives a model and a schema. It goes by names, never by indices.

use super::ensure;
use crate::extract::Value;
use crate::schema::Schema;
use crate::track::Memory;
use crate::track::belief::Held;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// A value's text, and the names of its types.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredValue(String, Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredState {
    turn: u32,
    start: usize,
    offers_from: usize,
    unread: usize,
    /// A domain, a slot, the turn that set it, and its values.
    held: Vec<(String, String, usize, Vec<StoredValue>)>,
    intents: Vec<(String, String)>,
    unlisted: Vec<((String, String), String)>,
    written: String,
}

impl StoredValue {
    pub fn new(value: &Value, schema: &Schema) -> Self {
        let types = value.types.iter().map(|&kind| schema.type_name(kind).to_owned());
        Self(value.text.to_string(), types.collect())
    }

    pub fn restore(&self, schema: &Schema) -> Value {
        let types = self.1.iter().filter_map(|name| schema.value_type(name)).collect();
        Value { text: self.0.as_str().into(), types }
    }
}

fn lacking(what: String) -> Error {
    Error::Snapshot(format!("the snapshot has {what}, which the schema lacks: add that to it"))
}

impl StoredState {
    pub fn new(memory: &Memory, schema: &Schema) -> Self {
        let Memory { belief, start, offers_from, unread, .. } = memory;
        let domain = |index: usize| &schema.domains[index];
        let held = belief.held.iter().map(|(&slot, Held { values, turn })| {
            let slot = &schema.slots[slot];
            let values = values.iter().map(|value| StoredValue::new(value, schema)).collect();
            (domain(slot.domain).name.clone(), slot.name.clone(), *turn, values)
        });
        let intent = |(&own, &intent): (&usize, &usize)| {
            (domain(own).name.clone(), domain(own).intents[intent].name.clone())
        };
        Self {
            turn: belief.turn as u32,
            start: *start,
            offers_from: *offers_from,
            unread: *unread,
            held: held.collect(),
            intents: belief.intents.iter().map(intent).collect(),
            unlisted: belief.unlisted.clone().into_iter().collect(),
            written: belief.written.clone(),
        }
    }

    /// Fills a new `memory`, for a conversation of this many messages.
    pub fn restore(self, mut memory: Memory, schema: &Schema, messages: usize) -> Result<Memory> {
        ensure(self.start <= self.unread && self.unread <= messages, "a message")?;
        (memory.start, memory.offers_from, memory.unread) =
            (self.start, self.offers_from, self.unread);
        memory.cold = true;
        let belief = &mut memory.belief;
        (belief.turn, belief.written) = (self.turn as usize, self.written);
        belief.unlisted = self.unlisted.into_iter().collect();
        for (domain, name, turn, values) in self.held {
            ensure(!values.is_empty(), "a slot's count of values")?;
            let slot = (schema.slot(&domain, &name))
                .ok_or_else(|| lacking(format!("the slot {name:?} of {domain:?}")))?;
            if values.len() > 1 && !schema.slots[slot].multiple {
                return Err(lacking(format!("\"multiple\" on the slot {name:?} of {domain:?}")));
            }
            let values = values.iter().map(|value| value.restore(schema)).collect();
            belief.held.insert(slot, Held { values, turn });
        }
        for (domain, name) in self.intents {
            let find = || {
                let index = schema.domains().position(|own| own == domain)?;
                Some((index, schema.domains[index].intents.iter().position(|it| it.name == name)?))
            };
            belief.intents.extend([
                find().ok_or_else(|| lacking(format!("the intent {name:?} of {domain:?}")))?
            ]);
        }
        Ok(memory)
    }
}
