//! Marks the answers that agree with a message's labels.

use crate::dialogue::Labels;
use crate::extract::Value;
use crate::metrics::spelling;
use crate::schema::{Schema, ValueType};
use crate::track::belief::{Belief, Outcome};
use crate::track::layout::Layout;
use crate::track::slot_head::questions::Topic;
use crate::{Date, State};

pub(super) struct Oracle<'a> {
    schema: &'a Schema,
    labels: &'a Labels,
    /// For each slot, the spellings that its label accepts.
    gold: Vec<Vec<String>>,
}

impl<'a> Oracle<'a> {
    pub fn new(layout: &'a Layout, labels: &'a Labels, state: &State, today: Option<Date>) -> Self {
        let schema = &layout.schema;
        let mut gold = vec![Vec::new(); schema.slots.len()];
        for (domain, name, value) in state.iter() {
            let Some(slot) = schema.slot(domain, name) else { continue };
            for label in value.as_slice() {
                gold[slot].push(spelling(name, label));
                // A label may be a synonym, a typo or "7pm": its canonical value is right too.
                let readings = layout.readings(slot, label, today);
                gold[slot].extend(readings.first().map(|value| spelling(name, &value.text)));
            }
        }
        Self { schema, labels, gold }
    }

    pub fn accepts(&self, slot: usize, value: &Value) -> bool {
        let gold = &self.gold[slot];
        !gold.is_empty() && gold.contains(&spelling(&self.schema.slots[slot].name, &value.text))
    }

    /// Whether `outcome` is right, or `None` if the labels do not cover the topic.
    pub fn judge<V>(&self, belief: &Belief<V>, topic: Topic, outcome: &Outcome) -> Option<bool> {
        let nothing = *outcome == Outcome::Nothing;
        Some(match topic {
            Topic::Value(slot) => self.judge_value(belief, slot, outcome),
            Topic::Member(slot, value) => {
                nothing == (belief.holds(slot, value) == self.accepts(slot, value))
            }
            Topic::Wanted(slot, value) => nothing != self.accepts(slot, value),
            Topic::Request(slot) => {
                let Labels { intents, requested, .. } = self.labels;
                (intents.is_some() || requested.is_some()).then_some(())?;
                let slot = &self.schema.slots[slot];
                let asked =
                    requested.as_ref().and_then(|r| r.get(&self.schema.domains[slot.domain].name));
                nothing != asked.is_some_and(|names| names.contains(&slot.name))
            }
            Topic::Intent(index) => {
                let domain = &self.schema.domains[index];
                let Some(name) = self.labels.intents.as_ref()?.get(&domain.name) else {
                    return Some(nothing);
                };
                let intent = domain.intents.iter().position(|intent| intent.name == *name);
                *outcome == Outcome::Intent(index, intent)
            }
        })
    }

    fn judge_value<V>(&self, belief: &Belief<V>, slot: usize, outcome: &Outcome) -> bool {
        let held = belief.values(slot);
        let stays = |value: &Value| self.accepts(slot, value);
        let named = |value: &Value| {
            belief.candidates.iter().any(|c| c.turn == belief.turn && c.value.same(value))
        };
        match (outcome, self.schema.slots[slot].multiple) {
            (Outcome::Set(_, value), _) => stays(value),
            (Outcome::Clear(_), false) => self.gold[slot].is_empty(),
            (Outcome::Clear(_), true) => !held.iter().any(stays),
            (_, false) => held.first().map_or(self.gold[slot].is_empty(), stays),
            // A list's values come and go through their own questions, if they are named.
            (_, true) => {
                held.iter().all(|value| stays(value) || named(value))
                    && stays(&Value::dontcare()) == held.first().is_some_and(|v| v.types.is_empty())
            }
        }
    }
}

/// The outcome that puts a label into the belief when no answer can.
pub(super) fn force(layout: &Layout, slot: usize, state: &State) -> Outcome {
    let spec = &layout.schema.slots[slot];
    let label = state.get(&layout.schema.domains[spec.domain].name, &spec.name);
    match label.and_then(|value| value.as_slice().first()) {
        Some(text) => {
            let kind = spec.types.first().copied().unwrap_or(ValueType::Text);
            Outcome::Set(slot, layout.extractor.value(text, kind))
        }
        None => Outcome::Clear(slot),
    }
}
