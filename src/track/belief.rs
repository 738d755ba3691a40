//! What a conversation remembers besides its cache: slot values, intents and earlier candidates.

use super::layout::{Scope, Subject};
use crate::dialogue::DONTCARE;
use crate::extract::Value;
use crate::prompt::Stretch;
use crate::schema::{Schema, Slot};
use crate::{SlotValue, State, limits};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Earlier candidates that stay on offer after their text has left the cache.
const CANDIDATES: usize = 48;

/// A domain's name, and a slot's.
pub(crate) type Name = (String, String);

/// A value that someone mentioned. `V` is its vector when serving, and an index when training.
#[derive(Clone)]
pub(crate) struct Candidate<V> {
    pub value: Value,
    pub mention: Stretch,
    pub turn: usize,
    pub vector: V,
}

#[derive(Clone)]
pub(crate) struct Held {
    pub values: Vec<Value>,
    /// When it last changed.
    pub turn: usize,
}

/// What an answer does to the belief.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Nothing,
    Clear(usize),
    Set(usize, Value),
    Add(usize, Value),
    Remove(usize, Value),
    Request(usize),
    /// The user wants this value for the slot, whether or not it is the one that is set.
    Want(usize, Value),
    /// The turn is about this domain, with this intent or with none.
    Intent(usize, Option<usize>),
    /// A slot that a language model named and the schema lacks gets this value, or loses its own.
    Unlisted(Name, Option<String>),
}

#[derive(Clone)]
pub(crate) struct Belief<V> {
    /// How many passes have decided slots.
    pub turn: usize,
    /// By slot.
    pub held: BTreeMap<usize, Held>,
    /// The active intent, by domain.
    pub intents: BTreeMap<usize, usize>,
    /// Oldest first.
    pub candidates: VecDeque<Candidate<V>>,
    pub unlisted: BTreeMap<Name, String>,
    /// The state as the generating baseline last wrote it.
    pub written: String,
}

/// The graph has an embedding for each status of a row.
enum Status {
    Empty,
    Latest,
    Earlier,
    DontCare,
}

impl Value {
    pub fn dontcare() -> Self {
        Self { text: DONTCARE.into(), types: [].into() }
    }

    /// Whether two values are one, though free text may be typed in another case.
    pub fn same(&self, other: &Self) -> bool {
        self.text.eq_ignore_ascii_case(&other.text)
    }
}

impl Slot {
    pub fn takes(&self, value: &Value) -> bool {
        value.types.iter().any(|kind| self.types.contains(kind))
    }

    /// The outcome that gives this slot, which is at `index`, a value.
    pub fn given(&self, index: usize, value: Value) -> Outcome {
        if self.multiple { Outcome::Add(index, value) } else { Outcome::Set(index, value) }
    }
}

impl Outcome {
    /// Whether two answers to one question come to the same thing.
    pub fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Set(_, a), Self::Set(_, b)) => a.same(b),
            _ => self == other,
        }
    }
}

impl<V> Default for Belief<V> {
    fn default() -> Self {
        Self {
            turn: 0,
            held: BTreeMap::new(),
            intents: BTreeMap::new(),
            candidates: VecDeque::new(),
            unlisted: BTreeMap::new(),
            written: String::new(),
        }
    }
}

impl<V> Belief<V> {
    pub fn values(&self, slot: usize) -> &[Value] {
        self.held.get(&slot).map_or(&[], |held| &held.values)
    }

    pub fn holds(&self, slot: usize, value: &Value) -> bool {
        self.values(slot).iter().any(|held| held.same(value))
    }

    /// Takes in the candidates of one pass. Older ones make room; these never do.
    pub fn remember(&mut self, fresh: Vec<Candidate<V>>) {
        let excess = self.candidates.len().saturating_sub(CANDIDATES);
        self.candidates.drain(..excess);
        self.candidates.extend(fresh);
    }

    pub fn apply(&mut self, outcome: &Outcome) {
        let (slot, values) = match outcome {
            Outcome::Nothing | Outcome::Request(_) | Outcome::Want(..) => return,
            Outcome::Intent(domain, intent) => {
                match intent {
                    Some(intent) => self.intents.insert(*domain, *intent),
                    None => self.intents.remove(domain),
                };
                return;
            }
            Outcome::Unlisted(name, value) => {
                self.unlisted.remove(name);
                let value = value.clone().filter(|_| self.unlisted.len() < limits::SLOTS);
                return self.unlisted.extend(value.map(|value| (name.clone(), value)));
            }
            Outcome::Clear(slot) => (*slot, Vec::new()),
            Outcome::Set(slot, value) => (*slot, vec![value.clone()]),
            Outcome::Add(slot, value) | Outcome::Remove(slot, value) => {
                let mut values = self.values(*slot).to_vec();
                let adds = matches!(outcome, Outcome::Add(..));
                values.retain(|held| !(held.same(value) || adds && &*held.text == DONTCARE));
                values.extend(adds.then(|| value.clone()));
                (*slot, values)
            }
        };
        if values.is_empty() {
            self.held.remove(&slot);
        } else {
            self.held.insert(slot, Held { values, turn: self.turn });
        }
    }

    pub fn value(&self, schema: &Schema, slot: usize) -> Option<SlotValue> {
        let mut texts = self.held.get(&slot)?.values.iter().map(|value| value.text.to_string());
        if schema.slots[slot].multiple {
            return Some(SlotValue::Many(texts.collect()));
        }
        texts.next().map(SlotValue::One)
    }

    pub fn state(&self, schema: &Schema) -> State {
        let mut state = State::default();
        for &index in self.held.keys() {
            let slot = &schema.slots[index];
            if let Some(value) = self.value(schema, index) {
                state.insert(&schema.domains[slot.domain].name, &slot.name, value);
            }
        }
        for ((domain, slot), value) in &self.unlisted {
            if state.get(domain, slot).is_none() {
                state.insert(domain, slot, SlotValue::One(value.clone()));
            }
        }
        state
    }

    /// The required slots that are empty, in domains that have a value or an intent.
    pub fn missing<'a>(&'a self, schema: &'a Schema) -> impl Iterator<Item = usize> + 'a {
        let started: BTreeSet<_> =
            self.held.keys().map(|&slot| schema.slots[slot].domain).collect();
        (0..schema.slots.len()).filter(move |index| {
            let slot = &schema.slots[*index];
            let intent =
                self.intents.get(&slot.domain).map(|&i| &schema.domains[slot.domain].intents[i]);
            let required =
                slot.required || intent.is_some_and(|it| it.required.contains(&slot.name));
            required
                && (intent.is_some() || started.contains(&slot.domain))
                && !self.held.contains_key(index)
        })
    }

    /// Each row's kind, status and domain, which tell the slot head where the dialogue stands.
    pub fn row_ids(&self, schema: &Schema, scope: &Scope) -> Vec<[i32; 3]> {
        let latest = self.held.values().map(|held| held.turn).max();
        let by_age = |turn: Option<usize>| match turn {
            None => Status::Empty,
            _ if turn == latest => Status::Latest,
            _ => Status::Earlier,
        };
        let status = |domain: usize, subject| match subject {
            Subject::Domain => {
                let own =
                    self.held.iter().filter(|(slot, _)| schema.slots[**slot].domain == domain);
                by_age(own.map(|(_, held)| held.turn).max())
            }
            Subject::Intent(intent) if self.intents.get(&domain) == Some(&intent) => Status::Latest,
            Subject::Intent(_) => Status::Empty,
            Subject::Slot(slot) | Subject::Removal(slot) => match self.held.get(&slot) {
                Some(held) if &*held.values[0].text == DONTCARE => Status::DontCare,
                held => by_age(held.map(|held| held.turn)),
            },
        };
        let ids = |row: &super::layout::Row| {
            [row.kind as i32, status(row.domain, row.subject) as i32, row.domain as i32]
        };
        scope.rows.iter().map(ids).collect()
    }
}
