//! What the summariser reads: the belief state, then the user's messages.

use crate::prompt::Vocabulary;
use crate::track::layout::spoken;
use crate::{Message, Result, Role, SlotValue, State};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// With less room than this many tokens, there is no point in trying older messages.
const SHORT_MESSAGE: usize = 16;

/// The course of a conversation, as far as a summary needs it. Snapshots store it as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Outline {
    /// Each domain with the message in which it came up, in that order.
    domains: Vec<(usize, String)>,
    /// The user's messages that changed the state or asked about a slot.
    salient: Vec<usize>,
}

impl Outline {
    /// Records that `message` was about `domain`.
    pub fn note(&mut self, message: usize, domain: &str) {
        if !self.domains.iter().any(|(_, known)| known == domain) {
            self.domains.push((message, domain.to_owned()));
        }
        if self.salient.last() != Some(&message) {
            self.salient.push(message);
        }
    }

    /// Whether it can be the outline of this many messages.
    pub fn is_within(&self, messages: usize) -> bool {
        self.salient.is_sorted() && self.salient.last() < Some(&messages)
    }

    /// Forgets `message` and those after it.
    pub fn truncate(&mut self, message: usize) {
        self.domains.retain(|(first, _)| *first < message);
        self.salient.truncate(self.salient.partition_point(|&index| index < message));
    }

    /// The state's domains, in the order that they came up, each with its slots and values.
    pub fn arrange<'a>(&self, state: &'a State) -> Vec<(&'a str, Vec<(&'a str, &'a SlotValue)>)> {
        let mut domains = IndexMap::<_, Vec<_>>::new();
        for (domain, slot, value) in state.iter() {
            domains.entry(domain).or_default().push((slot, value));
        }
        domains
            .sort_by_cached_key(|name, _| self.domains.iter().position(|(_, known)| known == name));
        domains.into_iter().collect()
    }
}

pub(crate) struct Source {
    pub ids: Vec<u32>,
    /// Some of the user's messages did not fit.
    pub reduced: bool,
}

/// The encoder's input, of `limit` tokens at most, or `None` if the state alone is longer.
pub(crate) fn source(
    vocabulary: &Vocabulary,
    limit: usize,
    state: &State,
    outline: &Outline,
    messages: &[Message],
) -> Result<Option<Source>> {
    let end = vocabulary.id("</s>")?;
    let encode = |text: &str| {
        let words: Vec<_> = text.split_whitespace().collect();
        vocabulary.encode(&format!(" {}", words.join(" ").to_lowercase()))
    };
    let mut ids = vec![vocabulary.id("<s>")?];
    for (domain, slots) in outline.arrange(state) {
        let mut slots: Vec<_> =
            slots.iter().map(|(slot, value)| format!("{} {value}", spoken(slot))).collect();
        slots.sort_unstable();
        ids.extend(encode(&format!("{}: {}.", spoken(domain), slots.join(", ")))?);
    }
    ids.push(end);
    let Some(mut room) = limit.checked_sub(ids.len() + 1) else { return Ok(None) };

    // When not all fit, the messages that mattered go in first, and the newest of those.
    let spoken_by_user = |&index: &usize| messages[index].role == Role::User;
    let others = (0..messages.len()).filter(|index| outline.salient.binary_search(index).is_err());
    let (mut kept, mut reduced) = (Vec::new(), false);
    for index in others.filter(spoken_by_user).chain(outline.salient.iter().copied()).rev() {
        let tokens = encode(&messages[index].content)?;
        match room.checked_sub(tokens.len()) {
            Some(left) => {
                room = left;
                kept.push((index, tokens));
            }
            None => reduced = true,
        }
        if reduced && room < SHORT_MESSAGE {
            break;
        }
    }
    kept.sort_unstable();
    ids.extend(kept.into_iter().flat_map(|(_, tokens)| tokens).chain([end]));
    Ok(Some(Source { ids, reduced }))
}
