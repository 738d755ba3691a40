//! The part of a memory that only its own model can read: keys, values and candidates' vectors.
//!
//! A conversation's memories share most of theirs, so each is stored once.

use super::ensure;
use super::state::StoredValue;
use crate::prompt::Stretch;
use crate::schema::Schema;
use crate::track::belief::Candidate;
use crate::track::cache::Cached;
use crate::track::{Memory, Tracker, Vector};
use crate::{Message, Result};
use half::f16;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredCache {
    pub model: String,
    /// The token ids of each pass.
    passes: Vec<Vec<u32>>,
    /// A value, its message, its bytes there, and its turn.
    candidates: Vec<(StoredValue, usize, Range<usize>, usize)>,
    /// For each state: its passes and its candidates, or nothing if it has no cache yet.
    uses: Vec<Option<(Vec<usize>, Vec<usize>)>>,
}

/// Takes `count` values of `N` bytes off the front of `numbers`.
fn take<const N: usize, T>(
    numbers: &mut &[u8],
    count: usize,
    read: fn([u8; N]) -> T,
) -> Result<Arc<[T]>> {
    let bytes =
        numbers.split_off(..count * N).ok_or_else(|| super::damaged("its cache is cut short"))?;
    Ok(bytes.as_chunks().0.iter().copied().map(read).collect())
}

impl StoredCache {
    /// Appends each pass's keys and values to `numbers`, and then each candidate's vector.
    pub fn new(
        tracker: &Tracker,
        memories: &[&Memory],
        schema: &Schema,
        numbers: &mut Vec<u8>,
    ) -> Self {
        let (mut passes, mut candidates) = (IndexMap::new(), IndexMap::new());
        let opening = tracker.memory().window.visible().count();
        let mut uses = Vec::new();
        for memory in memories {
            let own = memory.window.visible().skip(opening);
            let own = own.map(|(it, _)| passes.insert_full(it.values.as_ptr(), it).0).collect();
            let offered = memory.belief.candidates.iter().map(|it| {
                candidates.insert_full((it.vector.as_ptr(), it.turn, &it.value.text), it).0
            });
            uses.push((!memory.cold).then_some((own, offered.collect())));
        }
        for pass in passes.values() {
            let bytes: Vec<_> = pass.values.iter().map(|value| value.to_le_bytes()).collect();
            numbers.extend_from_slice(bytes.as_flattened());
        }
        numbers
            .extend(candidates.values().flat_map(|it| &*it.vector).flat_map(|it| it.to_le_bytes()));
        let stored = |it: &&Candidate<Vector>| {
            (
                StoredValue::new(&it.value, schema),
                it.mention.message,
                it.mention.bytes.clone(),
                it.turn,
            )
        };
        Self {
            model: tracker.fingerprint.clone(),
            passes: passes.values().map(|pass| pass.ids.to_vec()).collect(),
            candidates: candidates.values().map(stored).collect(),
            uses,
        }
    }

    pub fn restore(
        self,
        tracker: &Tracker,
        memories: &mut [Memory],
        schema: &Schema,
        messages: &[Message],
        mut numbers: &[u8],
    ) -> Result<()> {
        let (cache_width, width) = tracker.widths();
        let mut passes = Vec::new();
        for ids in self.passes {
            ensure(!ids.is_empty(), "a pass's size")?;
            let values = take(&mut numbers, ids.len() * cache_width, f16::from_le_bytes)?;
            passes.push(Cached::new(ids, values));
        }
        let mut candidates = Vec::new();
        for (value, message, bytes, turn) in self.candidates {
            let said = messages.get(message).filter(|it| it.content.get(bytes.clone()).is_some());
            let role = said.ok_or_else(|| super::damaged("a mention is out of range"))?.role;
            candidates.push(Candidate {
                value: value.restore(schema),
                mention: Stretch { message, role, bytes, tokens: 0..0 },
                turn,
                vector: take(&mut numbers, width, f32::from_le_bytes)?,
            });
        }
        for (memory, uses) in memories.iter_mut().zip(self.uses) {
            let Some((own, offered)) = uses else { continue };
            ensure(own.is_sorted_by(|a, b| a < b) && own.last() < Some(&passes.len()), "a pass")?;
            own.iter().for_each(|&at| memory.window.push(passes[at].ids.len(), passes[at].clone()));
            for at in offered {
                let is_past = |it: &&Candidate<_>| {
                    it.turn <= memory.belief.turn && it.mention.message < memory.unread
                };
                let candidate = candidates.get(at).filter(is_past);
                let candidate =
                    candidate.ok_or_else(|| super::damaged("a candidate is out of range"))?;
                memory.belief.candidates.push_back(candidate.clone());
            }
            memory.cold = false;
        }
        Ok(())
    }
}
