//! Passes laid end to end, so that one forward pass trains on a whole dialogue.

use super::Tensor;
use crate::prompt::{HIDDEN, Pack, Window};

/// Tokens, and which of them see which.
#[derive(Default)]
pub(crate) struct Sequence {
    tokens: Vec<[i32; 3]>,
    /// For each token: those that it sees, with their distances.
    sees: Vec<Vec<(usize, f32)>>,
}

impl Sequence {
    /// Appends a pass that sees `window`, and returns where it starts.
    pub fn push(&mut self, pack: &Pack, window: &Window<usize>) -> usize {
        let start = self.tokens.len();
        let cached = window.visible().flat_map(|(&at, seen)| at + seen.start..at + seen.end);
        let past: Vec<_> = cached.zip(window.distances()).collect();
        self.tokens.extend(&pack.tokens);
        for token in 0..pack.tokens.len() {
            self.sees
                .push(past.iter().copied().chain((start..).zip(pack.distances(token))).collect());
        }
        start
    }

    pub fn tensors(&self) -> [(&'static str, Tensor); 2] {
        let length = self.tokens.len();
        let mut distances = vec![HIDDEN; length * length];
        for (row, sees) in distances.chunks_mut(length.max(1)).zip(&self.sees) {
            for &(token, distance) in sees {
                row[token] = distance;
            }
        }
        let distances = Tensor::Floats(vec![length, length], distances);
        [("tokens", Tensor::rows(&self.tokens)), ("distances", distances)]
    }
}
