//! The keys and values that a conversation keeps, and their layout as a graph's input.

use crate::Result;
use crate::prompt::{HIDDEN, Pack, Window};
use crate::runtime::{Graph, Held, Input, Outputs};
use half::f16;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// One pass's text. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Cached {
    pub ids: Arc<[u32]>,
    /// Keys and values, token by token.
    pub values: Arc<[f16]>,
    /// The next pass takes this, so a conversation has one at most. A fork, or a turn that is
    /// played again after an undo, starts from `values`.
    resident: Arc<Mutex<Option<Resident>>>,
}

/// A GPU's own copy of the keys and values up to some token.
pub(crate) struct Resident {
    held: Held,
    /// The place after that token. Sub-prompts may follow it.
    end: usize,
}

impl Cached {
    pub fn new(ids: impl Into<Arc<[u32]>>, values: impl Into<Arc<[f16]>>) -> Self {
        Self { ids: ids.into(), values: values.into(), resident: Arc::default() }
    }

    /// The text of `pack`, which was run after `past`.
    pub(super) fn after(past: &mut Past, pack: &Pack, values: &[f16]) -> Self {
        let end = past.len + pack.text_len;
        let resident = past.resident.take().map(|it| Resident { end, ..it });
        Self { resident: Arc::new(resident.into()), ..Self::new(pack.text_ids(), values) }
    }
}

/// What comes before the packs of a batch, each padded to one length.
pub(super) struct Past {
    /// The windows' length.
    pub len: usize,
    /// How many tokens have been run since.
    pub since: usize,
    width: usize,
    /// The windows and those tokens up to the last run's, unless they are resident.
    values: Vec<f16>,
    /// Those tokens alone.
    pub added: Vec<f16>,
    resident: Option<Resident>,
    distances: Vec<Vec<f32>>,
}

impl Past {
    pub fn new(windows: &[&Window<Cached>], width: usize) -> Self {
        // Some providers fail on an empty tensor, so a first pass gets one token that none sees.
        let len = windows.iter().map(|window| window.len()).fold(1, usize::max);
        let take = |window: &&Window<Cached>| {
            let (newest, _) = window.visible().last()?;
            newest.resident.lock().unwrap_or_else(PoisonError::into_inner).take()
        };
        // A batch uploads its caches, which leaves each one's resident copy behind.
        let resident =
            Vec::from_iter(windows.iter().filter_map(take)).pop().filter(|_| windows.len() == 1);
        let mut past = Self {
            len,
            since: 0,
            width,
            values: vec![],
            added: vec![],
            resident,
            distances: Vec::new(),
        };
        for (count, window) in (1..).zip(windows) {
            if past.resident.is_none() {
                past.values.reserve(len * width);
                for (cached, seen) in window.visible() {
                    past.values
                        .extend_from_slice(&cached.values[seen.start * width..seen.end * width]);
                }
                past.values.resize(count * len * width, f16::ZERO);
            }
            let mut distances = window.distances();
            distances.resize(len, HIDDEN);
            past.distances.push(distances);
        }
        past
    }

    /// A row for each of `tokens`: its distance to the past of the batch's `member`, then to the
    /// pack up to the last one. Tokens past the pack's end are padding.
    pub fn distances(&self, member: usize, pack: &Pack, tokens: Range<usize>) -> Vec<f32> {
        let size = self.len + tokens.end;
        let mut rows = Vec::with_capacity(tokens.len() * size);
        for (count, token) in (1..).zip(tokens) {
            rows.extend_from_slice(&self.distances[member]);
            if token < pack.tokens.len() {
                rows.extend(pack.distances(token));
            }
            rows.resize(count * size, HIDDEN);
        }
        rows
    }

    /// Runs `new` tokens after these. `read` also gets their keys and values.
    pub fn run<R>(
        &mut self,
        graph: &Graph,
        new: usize,
        inputs: &[(&str, Input)],
        read: impl FnOnce(&mut Self, &Outputs, &[f16]) -> Result<R>,
    ) -> Result<R> {
        let (batch, old) = (self.distances.len(), self.len + self.since);
        let (mut values, resident) = (std::mem::take(&mut self.values), self.resident.take());
        if resident.is_none() {
            values.extend_from_slice(&self.added[values.len() - batch * self.len * self.width..]);
        }
        let end = resident.as_ref().map_or(old, |it| it.end) as i32;
        let (shape, kept) = ([batch, old, self.width], Vec::from_iter(end - old as i32..end));
        let past = resident.as_ref().map(|it| Input::Held(&it.held));
        let mut inputs = inputs.to_vec();
        inputs.push(("past", past.unwrap_or(Input::Halves(&shape, &values))));
        let on_gpu = graph.placement().is_gpu();
        inputs.extend(on_gpu.then_some(("kept", Input::Ints(&shape[1..2], &kept))));
        let result = graph.run(&inputs, |outputs| {
            if on_gpu && batch == 1 {
                self.resident = Some(Resident { held: outputs.hold("held_past")?, end: old + new });
            }
            read(self, outputs, outputs.get("present", batch * new * self.width)?)
        });
        self.values = values;
        result
    }

    /// Adds the keys and values that the last run gave, for the next run of a batch of one.
    pub fn extend(&mut self, present: &[f16]) {
        self.added.extend_from_slice(present);
        self.since += present.len() / self.width;
    }
}
