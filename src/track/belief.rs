//! What a conversation remembers besides its cache: slot values, intents and earlier candidates.

use super::layout::{Scope, Subject};
use crate::dialogue::DONTCARE;
use crate::extract::Value;
use crate::prompt::Stretch;
use crate::schema::Schema;
use crate::{SlotValue, State};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Earlier candidates that stay on offer after their text has left the cache.
const CANDIDATES: usize = 48;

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
        }
    }
}

impl<V> Belief<V> {
    pub fn values(&self, slot: usize) -> &[Value] {
        self.held.get(&slot).map_or(&[], |held| &held.values)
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
            Outcome::Clear(slot) => (*slot, Vec::new()),
            Outcome::Set(slot, value) => (*slot, vec![value.clone()]),
            Outcome::Add(slot, value) | Outcome::Remove(slot, value) => {
                let mut values = self.values(*slot).to_vec();
                values.retain(|held| !held.same(value) && &*held.text != DONTCARE);
                values.extend(matches!(outcome, Outcome::Add(..)).then(|| value.clone()));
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
