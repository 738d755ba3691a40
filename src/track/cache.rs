//! The keys and values that a conversation keeps, and their layout as a graph's input.

use crate::prompt::{HIDDEN, Pack, Window};
use half::f16;
use std::ops::Range;
use std::sync::Arc;

/// One pass's text. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Cached {
    pub ids: Arc<[u32]>,
    /// Keys and values, token by token.
    pub values: Arc<[f16]>,
}

impl Cached {
    pub fn new(pack: &Pack, values: &[f16]) -> Self {
        Self { ids: pack.text_ids().into(), values: values.into() }
    }
}

/// What comes before a pack.
pub(super) struct Past {
    pub values: Vec<f16>,
    distances: Vec<f32>,
}

impl Past {
    pub fn new(window: &Window<Cached>, width: usize) -> Self {
        let mut values = Vec::with_capacity(window.len().max(1) * width);
        for (cached, seen) in window.visible() {
            values.extend_from_slice(&cached.values[seen.start * width..seen.end * width]);
        }
        let mut distances = window.distances();
        // Some providers fail on an empty tensor, so a first pass gets one token that none sees.
        if distances.is_empty() {
            values.resize(width, f16::ZERO);
            distances.push(HIDDEN);
        }
        Self { values, distances }
    }

    pub fn len(&self) -> usize {
        self.distances.len()
    }

    /// A row for each of `tokens`: its distance to the past, then to the pack up to the last one.
    pub fn distances(&self, pack: &Pack, tokens: Range<usize>) -> Vec<f32> {
        let mut rows = Vec::with_capacity(tokens.len() * (self.len() + tokens.end));
        for token in tokens.clone() {
            rows.extend_from_slice(&self.distances);
            rows.extend_from_slice(&pack.distances(token)[..tokens.end]);
        }
        rows
    }
}
