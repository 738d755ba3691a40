//! What the span proposer learns from.

use crate::Message;
use crate::dialogue::Labels;
use crate::extract::words;
use crate::prompt::{Pack, Stretch};
use crate::schema::{Schema, ValueType};
use crate::track::reading::Tag;
use std::collections::BTreeSet;
use std::ops::Range;

/// The tag of a token that the span loss skips.
pub(super) const UNTAGGED: i32 = -100;

/// A message's index, and bytes of it.
pub(super) type Span = (usize, Range<usize>);

/// A dialogue's labelled spans. If it has none, wherever it spells the label of a text slot.
pub(super) fn find(schema: &Schema, messages: &[Message], labels: &[Labels]) -> Vec<Span> {
    let mut spans = Vec::new();
    for (index, (Message { content, .. }, labels)) in messages.iter().zip(labels).enumerate() {
        let byte = |chars| content.char_indices().nth(chars).map_or(content.len(), |(at, _)| at);
        spans.extend(labels.spans.iter().map(|&(.., start, end)| (index, byte(start)..byte(end))));
    }
    if !spans.is_empty() {
        return spans;
    }
    let is_text = |slot: usize| schema.slots[slot].types.contains(&ValueType::Text);
    let values: BTreeSet<_> = (labels.iter().flat_map(|labels| &labels.state))
        .flat_map(|state| state.iter())
        .filter(|(domain, slot, _)| schema.slot(domain, slot).is_some_and(is_text))
        .flat_map(|(.., value)| value.as_slice())
        .collect();
    let values: Vec<_> = values.into_iter().map(|value| words::split(value)).collect();
    for (index, message) in messages.iter().enumerate() {
        let words = words::split(&message.content);
        for value in values.iter().filter(|value| !value.is_empty()) {
            let spelled =
                |run: &&[words::Word]| run.iter().zip(value).all(|(a, b)| a.folded == b.folded);
            let runs = words.windows(value.len()).filter(spelled);
            spans.extend(runs.map(|run| (index, run[0].range.start..run[run.len() - 1].range.end)));
        }
    }
    spans
}

/// Writes a pass's tags, and returns the spans that the proposer should find in it.
pub(super) fn tag(pack: &Pack, labelled: &[Span], tags: &mut [[i32; 1]]) -> Vec<Stretch> {
    let in_pack = |(message, bytes): &Span| pack.stretch(*message, bytes.clone());
    let mut spans: Vec<_> = labelled.iter().filter_map(in_pack).collect();
    spans.sort_by_key(|span| (span.tokens.start, std::cmp::Reverse(span.tokens.end)));
    spans.dedup_by_key(|span| span.tokens.clone());
    // Whether a typed value is also tagged depends on the schema, which the proposer cannot see.
    // So it may go either way, and text slots must learn to turn such spans down.
    let overlaps =
        |a: &Stretch, b: &Stretch| a.tokens.start < b.tokens.end && b.tokens.start < a.tokens.end;
    let mut typed: Vec<Stretch> =
        pack.prompts.iter().map(|prompt| prompt.mention.clone()).collect();
    typed.retain(|mention| !spans.iter().any(|span| overlaps(span, mention)));
    typed.dedup_by_key(|mention| mention.tokens.clone());
    for word in &pack.words {
        tags[word.tokens.start] = [match spans.iter().find(|span| overlaps(span, word)) {
            Some(span) if span.tokens.start == word.tokens.start => Tag::Begin as i32,
            Some(_) => Tag::Inside as i32,
            None if typed.iter().any(|mention| overlaps(mention, word)) => UNTAGGED,
            None => Tag::Outside as i32,
        }];
    }
    spans.extend(typed);
    spans
}
