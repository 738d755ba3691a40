//! Sentences built straight from the belief state, for when the model cannot be trusted.

use crate::track::layout::spoken;
use crate::{DONTCARE, SlotValue};

pub(super) const NOTHING: &str = "The user has not asked for anything specific.";

/// As in "lock, pump and helmet".
pub(super) fn listed(value: &SlotValue) -> String {
    match value.as_slice() {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => value.to_string(),
    }
}

pub(super) fn sentence(domain: &str, slots: &[(&str, &SlotValue)]) -> String {
    let clause = |&(slot, value): &(&str, &SlotValue)| match value.as_slice() {
        [only] if only == DONTCARE => format!("{}: no preference", spoken(slot)),
        _ => format!("{}: {}", spoken(slot), listed(value)),
    };
    let clauses: Vec<_> = slots.iter().map(clause).collect();
    format!("For the {}, the user wants {}.", spoken(domain), clauses.join("; "))
}
