//! Joint goal accuracy and slot F1.

use super::{percent, spelling};
use crate::{SlotValue, State};
use std::collections::{BTreeMap, BTreeSet};

/// MultiWOZ's booking slots, which some published outputs lack.
const BOOKING: [&str; 7] = [
    "hotel-day",
    "hotel-people",
    "hotel-stay",
    "restaurant-day",
    "restaurant-people",
    "restaurant-time",
    "train-people",
];

/// How a predicted slot differs from its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    /// It is labelled and not predicted.
    Missed,
    /// It is predicted and not labelled.
    Extra,
    /// It has another value.
    Wrong,
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A slot whose prediction does not match its label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The slot's domain.
    pub domain: String,
    /// The slot's name.
    pub slot: String,
    /// Its label.
    pub gold: Option<SlotValue>,
    /// Its prediction.
    pub predicted: Option<SlotValue>,
}

/// A running score over turns.
#[derive(Clone, Debug, Default)]
pub struct StateScore {
    no_booking: bool,
    no_domain: bool,
    turns: usize,
    right_turns: usize,
    right_values: usize,
    /// Labelled values and predicted values, added together.
    values: usize,
    mistakes: BTreeMap<(String, Mistake), usize>,
}

/// Whether a prediction for `slot` matches its label. One value may be any spelling that the label
/// lists. A list must have exactly the label's values.
pub fn agrees(slot: &str, gold: Option<&SlotValue>, predicted: Option<&SlotValue>) -> bool {
    let forms = |value: &SlotValue| -> BTreeSet<String> {
        value.as_slice().iter().map(|text| spelling(slot, text)).collect()
    };
    match (gold, predicted) {
        (Some(gold), Some(SlotValue::One(value))) => forms(gold).contains(&spelling(slot, value)),
        (Some(gold), Some(values)) => forms(gold) == forms(values),
        (gold, predicted) => gold == predicted,
    }
}

impl StateScore {
    /// A score that may leave out MultiWOZ's booking slots, or match slots by name alone.
    pub fn new(no_booking: bool, no_domain: bool) -> Self {
        Self { no_booking, no_domain, ..Self::default() }
    }

    /// Scores one turn, and returns what is wrong in it.
    pub fn add(&mut self, gold: &State, predicted: &State) -> Vec<Difference> {
        let (gold, predicted) = (self.scored(gold), self.scored(predicted));
        let mut differences = Vec::new();
        for (key, &(domain, slot, _)) in predicted.iter().chain(&gold).collect::<BTreeMap<_, _>>() {
            let [gold, predicted] = [&gold, &predicted].map(|side| side.get(key).map(|it| it.2));
            let mistake = match (gold, predicted) {
                _ if agrees(slot, gold, predicted) => {
                    self.right_values += 1;
                    continue;
                }
                (_, None) => Mistake::Missed,
                (None, _) => Mistake::Extra,
                _ => Mistake::Wrong,
            };
            *self.mistakes.entry((key.clone(), mistake)).or_default() += 1;
            let (gold, predicted) = (gold.cloned(), predicted.cloned());
            differences.push(Difference {
                domain: domain.into(),
                slot: slot.into(),
                gold,
                predicted,
            });
        }
        self.turns += 1;
        self.right_turns += usize::from(differences.is_empty());
        self.values += gold.len() + predicted.len();
        differences
    }

    pub(super) fn scores(&self, domain: &str, slot: &str) -> bool {
        !(self.no_booking && BOOKING.contains(&format!("{domain}-{slot}").as_str()))
    }

    fn scored<'a>(&self, state: &'a State) -> BTreeMap<String, (&'a str, &'a str, &'a SlotValue)> {
        let key = |domain, slot: &str| {
            if self.no_domain { slot.into() } else { format!("{domain}-{slot}") }
        };
        state.iter().filter(|it| self.scores(it.0, it.1)).map(|it| (key(it.0, it.1), it)).collect()
    }

    /// How many turns were scored.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// Joint goal accuracy: the share of turns whose whole state is right.
    pub fn jga(&self) -> f64 {
        percent(self.right_turns as f64, self.turns)
    }

    /// F1 over the slot-value pairs of all turns.
    pub fn slot_f1(&self) -> f64 {
        percent(2.0 * self.right_values as f64, self.values)
    }

    /// How many turns have each mistake in each slot, commonest first.
    pub fn mistakes(&self) -> Vec<(usize, &str, Mistake)> {
        let mut counts: Vec<_> = self
            .mistakes
            .iter()
            .map(|((slot, mistake), count)| (*count, slot.as_str(), *mistake))
            .collect();
        counts.sort_by_key(|&(count, ..)| std::cmp::Reverse(count));
        counts
    }
}
