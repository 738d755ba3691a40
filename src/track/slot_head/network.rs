//! The tracker's graph, and the tensors that go in and out of it.

use super::questions::feature;
use crate::Result;
use crate::bundle::Bundle;
use crate::prompt::{Pack, Window};
use crate::runtime::{Graph, Input, Placement};
use crate::track::cache::{Cached, Past};
use crate::track::reading::Tag;
use half::f16;
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    /// Text tokens that the cache holds.
    pub window: usize,
    /// Values that the cache holds for each token.
    pub cache_width: usize,
    /// The size of a query, key or row vector.
    pub width: usize,
    /// Added to the logit of keeping a slot as it is. Below 0, the tracker is bolder.
    pub keep_bias: f32,
    /// Added to the logit of copying another slot's value.
    pub reference_bias: f32,
    /// Added to the logit of a value that the assistant said.
    pub offer_bias: f32,
    /// Added to the logit of a word being outside any span.
    pub outside_bias: f32,
    /// Divides the logits, so that confidences match how often changes are right.
    pub temperature: f32,
}

pub(crate) struct Network {
    pub graph: Graph,
    pub settings: Settings,
}

/// The outputs of one pass.
pub(crate) struct Pass<'a> {
    width: usize,
    /// The keys and values of the text.
    pub present: &'a [f16],
    vectors: &'a [f32],
    tags: &'a [f32],
    queries: &'a [f32],
    keys: &'a [f32],
    priors: &'a [f32],
}

impl Network {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let settings: Settings = bundle.settings()?;
        bundle.check_sizes(&[settings.window, settings.cache_width, settings.width])?;
        Ok(Self { settings, graph: Graph::open(bundle, "tracker", placement)? })
    }

    /// Runs `pack` after the text in `window`, and decides the given rows.
    pub fn run<R>(
        &self,
        pack: &Pack,
        window: &Window<Cached>,
        rows: &[f32],
        row_ids: &[[i32; 3]],
        read: impl FnOnce(Pass) -> Result<R>,
    ) -> Result<R> {
        let Settings { cache_width, width, .. } = self.settings;
        let past = Past::new(window, cache_width);
        let (new, old, count) = (pack.tokens.len(), past.len(), row_ids.len());
        let distances = past.distances(pack, 0..new);
        let inputs = [
            ("tokens", Input::Ints(&[1, new, 3], pack.tokens.as_flattened())),
            ("distances", Input::Floats(&[1, new, old + new], &distances)),
            ("past", Input::Halves(&[1, old, cache_width], &past.values)),
            ("rows", Input::Floats(&[1, count, width], rows)),
            ("row_ids", Input::Ints(&[1, count, 3], row_ids.as_flattened())),
        ];
        self.graph.run(&inputs, |outputs| {
            read(Pass {
                width,
                present: &outputs.get("present", new * cache_width)?[..pack.text_len * cache_width],
                vectors: outputs.get("vectors", new * width)?,
                tags: outputs.get("tags", new * Tag::ALL.len())?,
                queries: outputs.get("queries", count * width)?,
                keys: outputs.get("keys", count * width)?,
                priors: outputs.get("priors", count * feature::COUNT)?,
            })
        })
    }

    /// Runs `pack` with no history and nothing to decide.
    pub fn encode<R>(&self, pack: &Pack, read: impl FnOnce(Pass) -> Result<R>) -> Result<R> {
        self.run(pack, &Window::new(0), &vec![0.0; self.settings.width], &[[0; 3]], read)
    }
}

impl Pass<'_> {
    /// The sum, over `ranges`, of each one's mean token vector.
    pub fn read_out(&self, ranges: &[Range<usize>]) -> Arc<[f32]> {
        let mut sum = vec![0.0; self.width];
        for range in ranges {
            let share = 1.0 / range.len() as f32;
            let tokens = &self.vectors[range.start * self.width..range.end * self.width];
            for vector in tokens.chunks_exact(self.width) {
                sum.iter_mut().zip(vector).for_each(|(total, x)| *total += x * share);
            }
        }
        sum.into()
    }

    pub fn tag_logits(&self, token: usize) -> &[f32] {
        &self.tags[token * Tag::ALL.len()..][..Tag::ALL.len()]
    }

    pub fn key(&self, row: usize) -> &[f32] {
        &self.keys[row * self.width..][..self.width]
    }

    /// The logit of an answer with this key and feature.
    pub fn logit(&self, row: usize, key: &[f32], feature: usize) -> f32 {
        let query = &self.queries[row * self.width..][..key.len()];
        dot(query, key) + self.priors[row * feature::COUNT + feature]
    }
}

/// Eight running sums, which the compiler turns into vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
