//! Which values the conversation holds. The tracker also infers some, such as 1 from "just me",
//! and a summary leaves those out.

use super::claims::Reader;
use super::source::Outline;
use crate::extract::words;
use crate::metrics::spelling;
use crate::schema::ValueType;
use crate::track::layout::said;
use crate::{DONTCARE, Date, Message, State};
use std::collections::HashSet;

/// Where a value can have come from.
#[derive(Clone, Copy)]
pub(crate) struct Grounds<'a> {
    pub messages: &'a [Message],
    /// It has the values that the application set.
    pub outline: &'a Outline,
    pub today: Option<Date>,
}

impl Grounds<'_> {
    /// Those of `values` that nobody gave, in any of their readings. A yes, a no or a `dontcare`
    /// is never one.
    pub fn lack<'v>(&self, reader: &Reader, mut values: Vec<&'v [String]>) -> Vec<&'v [String]> {
        let strike = |values: &mut Vec<&[String]>, found: Vec<String>| {
            let found = HashSet::<String>::from_iter(found.iter().map(|it| spelling("", it)));
            values.retain(|all| !all.iter().any(|it| found.contains(&spelling("", it))));
        };
        values.retain(|all| !all.iter().any(|it| matches!(said(it), "yes" | "no" | DONTCARE)));
        strike(&mut values, self.outline.given().map(Into::into).collect());
        // Most values are found as typed, so few conversations are read a second time for typos.
        for mended in [false, true] {
            for Message { content, .. } in self.messages {
                if values.is_empty() {
                    return values;
                }
                let words = words::split(content);
                let found = if mended {
                    let found = reader.values(content, &words, self.today, false);
                    found.into_iter().map(|it| it.1).collect()
                } else {
                    reader.stretches(content, &words).into_iter().flat_map(|it| it.1).collect()
                };
                strike(&mut values, found);
            }
        }
        values
    }

    /// The reader's state, less the slots with a value that nobody gave.
    pub fn state(&self, reader: &Reader) -> State {
        let schema = &reader.layout.schema;
        // No date is inferred, and one that counted from an earlier reference date would be lost.
        let dated = |domain, slot| {
            let slot = schema.slot(domain, slot).map(|index| &schema.slots[index]);
            slot.is_some_and(|it| it.types == [ValueType::Date])
        };
        let doubted = reader.state.iter().filter(|&(domain, slot, _)| !dated(domain, slot));
        let values = doubted.flat_map(|(.., held)| held.as_slice().chunks(1));
        let lacking = self.lack(reader, values.collect());
        let mut state = State::default();
        for (domain, slot, held) in reader.state.iter() {
            if !held.as_slice().chunks(1).any(|value| lacking.contains(&value)) {
                state.insert(domain, slot, held.clone());
            }
        }
        state
    }
}
