//! What the summariser reads.

use super::settings::Reads;
use crate::prompt::Vocabulary;
use crate::track::layout::{said, spoken};
use crate::{Message, Result, Role, SlotValue, State};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Stands between a state or a summary and a skeleton.
pub(crate) const SEPARATOR: &str = "[SEP]";
/// With less room than this many tokens, there is no point in trying older messages.
const SHORT_MESSAGE: usize = 16;
/// The characters of a value that are enough to choose the words around it.
const GLIMPSE: usize = 16;

/// The course of a conversation, as far as a summary needs it. Snapshots store it as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Outline {
    /// Each domain with the message in which it came up, in that order.
    domains: Vec<(usize, String)>,
    /// The user's messages that changed the state or asked about a slot.
    salient: Vec<usize>,
    /// The values that the application set, each with the count of messages when it first did.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    given: IndexMap<String, usize>,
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

    /// Records that the application set `value` after this many messages.
    pub fn give(&mut self, messages: usize, value: &str) {
        self.given.entry(value.to_owned()).or_insert(messages);
    }

    pub fn given(&self) -> impl Iterator<Item = &str> {
        self.given.keys().map(String::as_str)
    }

    /// Whether it can be the outline of this many messages.
    pub fn is_within(&self, messages: usize) -> bool {
        self.salient.is_sorted() && self.salient.last() < Some(&messages)
    }

    /// Forgets `message` and those after it.
    pub fn truncate(&mut self, message: usize) {
        self.domains.retain(|(first, _)| *first < message);
        self.given.retain(|_, after| *after <= message);
        self.salient.truncate(self.salient.partition_point(|&index| index < message));
    }

    /// Whether `message` is salient, or is the one that a salient message answers. These are the
    /// skeleton as the tracker saw it, which takes no probes to find.
    fn carries(&self, message: usize) -> bool {
        [message, message + 1].iter().any(|it| self.salient.binary_search(it).is_ok())
    }

    /// The messages from where `domain` came up to where another did.
    pub fn span(&self, domain: &str, messages: usize) -> Range<usize> {
        let own = self.domains.iter().find(|(_, known)| known == domain);
        let start = own.map_or(messages, |(first, _)| messages.min(*first));
        let later = self.domains.iter().map(|(first, _)| *first).find(|first| *first > start);
        start..later.unwrap_or(messages).min(messages)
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
    /// Some of the messages did not fit.
    pub reduced: bool,
}

impl Reads {
    /// The decoder's first tokens. A frozen BART expects the two that it was pretrained with.
    pub fn opening(self, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        let tokens = if self == Self::State { &["</s>"][..] } else { &["</s>", "<s>"] };
        tokens.iter().map(|token| vocabulary.id(token)).collect()
    }
}

pub(crate) struct Encoding<'a> {
    pub vocabulary: &'a Vocabulary,
    pub reads: Reads,
    /// The most tokens in a source.
    pub limit: usize,
}

impl Encoding<'_> {
    pub fn text(&self, text: &str) -> Result<Vec<u32>> {
        let words = text.split_whitespace().flat_map(|word| [" ", word]);
        self.vocabulary.encode(&String::from_iter(words).to_lowercase())
    }

    /// A message's tokens, or none if the model does not read it.
    pub fn message(&self, message: &Message) -> Result<Vec<u32>> {
        let tag = match (self.reads, message.role) {
            (Reads::State, Role::User) => return self.text(&message.content),
            (Reads::Dialogue, Role::User) => "[USER]",
            (Reads::Dialogue, Role::Assistant) => "[SYSTEM]",
            _ => return Ok(Vec::new()),
        };
        let words = self.text(&message.content)?;
        Ok(if words.is_empty() { words } else { [vec![self.vocabulary.id(tag)?], words].concat() })
    }

    fn state(&self, state: &State, outline: &Outline) -> Result<Vec<u32>> {
        if self.reads == Reads::Dialogue {
            return Ok(
                [self.text(&state.sentence())?, vec![self.vocabulary.id(SEPARATOR)?]].concat()
            );
        }
        let mut ids = Vec::new();
        for (domain, slots) in outline.arrange(state) {
            let mut slots: Vec<_> =
                slots.iter().map(|(slot, value)| format!("{} {value}", spoken(slot))).collect();
            slots.sort_unstable();
            ids.extend(self.text(&format!("{}: {}.", spoken(domain), slots.join(", ")))?);
        }
        ids.push(self.vocabulary.id("</s>")?);
        Ok(ids)
    }

    /// The encoder's input for slots of any schema, or `None` if it is too long.
    pub fn slots(&self, domain: &str, slots: &[(&str, &SlotValue)]) -> Result<Option<Source>> {
        let mut text = format!("| {}", spoken(domain));
        for (slot, value) in slots {
            let glimpse = String::from_iter(said(&value.to_string()).chars().take(GLIMPSE));
            text += &format!(" | {} = {glimpse}", spoken(slot));
        }
        let (start, end) = (self.vocabulary.id("<s>")?, self.vocabulary.id("</s>")?);
        let ids = [vec![start], self.text(&text)?, vec![end]].concat();
        Ok((ids.len() <= self.limit).then_some(Source { ids, reduced: false }))
    }

    /// The encoder's input for the messages in `span`, or `None` if the state alone is too long.
    pub fn source(
        &self,
        state: &State,
        outline: &Outline,
        messages: &[Message],
        span: Range<usize>,
    ) -> Result<Option<Source>> {
        let (start, end) = (self.vocabulary.id("<s>")?, self.vocabulary.id("</s>")?);
        // When not all fit, the skeleton goes in first, and the newest of that.
        let (skeleton, rest): (Vec<_>, Vec<_>) = span.rev().partition(|&at| outline.carries(at));
        let fill = |heading: Vec<u32>| {
            let Some(mut room) = self.limit.checked_sub(heading.len() + 2) else { return Ok(None) };
            let (mut kept, mut reduced) = (Vec::new(), false);
            for &index in skeleton.iter().chain(&rest) {
                let mut tokens = self.message(&messages[index])?;
                if tokens.len() > room {
                    reduced = true;
                    // One long message may be all there is.
                    tokens.truncate(if kept.is_empty() { room / 2 } else { 0 });
                }
                room -= tokens.len();
                kept.extend((!tokens.is_empty()).then_some((index, tokens)));
                if reduced && room < SHORT_MESSAGE {
                    break;
                }
            }
            kept.sort_unstable();
            let turns = kept.into_iter().flat_map(|(_, tokens)| tokens);
            let ids = [start].into_iter().chain(heading).chain(turns).chain([end]).collect();
            Ok::<_, crate::Error>(Some(Source { ids, reduced }))
        };
        if self.reads == Reads::Dialogue
            && let Some(whole) = fill(Vec::new())?.filter(|it| !it.reduced)
        {
            return Ok(Some(whole));
        }
        fill(self.state(state, outline)?)
    }
}
