//! Sentences built straight from the belief state, for when the model cannot be trusted.

use crate::track::layout::spoken;
use crate::{DONTCARE, SlotValue};

pub(super) const NOTHING: &str = "The user has not asked for anything specific.";

pub(super) fn sentence(domain: &str, slots: &[(&str, &SlotValue)]) -> String {
    let clause = |&(slot, value): &(&str, &SlotValue)| match (spoken(slot), value.as_slice()) {
        (slot, [only]) if only == DONTCARE => format!("{slot}: no preference"),
        (slot, [rest @ .., last]) if !rest.is_empty() => {
            format!("{slot}: {} and {last}", rest.join(", "))
        }
        (slot, _) => format!("{slot}: {value}"),
    };
    let clauses: Vec<_> = slots.iter().map(clause).collect();
    format!("For the {}, the user wants {}.", spoken(domain), clauses.join("; "))
}
