//! Sentences built straight from the belief state, for when the model cannot be trusted.

use super::source::Outline;
use crate::track::layout::spoken;
use crate::{DONTCARE, SlotValue, State};

pub(super) fn sentences(state: &State, outline: &Outline) -> String {
    if state.is_empty() {
        return "The user has not asked for anything specific.".to_owned();
    }
    let clause = |&(slot, value): &(&str, &SlotValue)| match (spoken(slot), value.as_slice()) {
        (slot, [only]) if only == DONTCARE => format!("{slot}: no preference"),
        (slot, [rest @ .., last]) if !rest.is_empty() => {
            format!("{slot}: {} and {last}", rest.join(", "))
        }
        (slot, _) => format!("{slot}: {value}"),
    };
    let sentence = |(domain, slots): (&str, Vec<_>)| {
        let clauses: Vec<_> = slots.iter().map(clause).collect();
        format!("For the {}, the user wants {}.", spoken(domain), clauses.join("; "))
    };
    outline.arrange(state).into_iter().map(sentence).collect::<Vec<_>>().join(" ")
}
