//! The tracker's graph, and the tensors that go in and out of it.

use super::questions::feature;
use crate::Result;
use crate::bundle::Bundle;
use crate::prompt::{PACK_TOKENS, Pack, Window};
use crate::runtime::{Graph, Input, Placement, Profile};
use crate::track::cache::{Cached, Past};
use crate::track::reading::Tag;
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

/// The most conversations in one run of the graph.
const BATCH: usize = 16;
/// TensorRT sets memory aside for its largest input, so it takes fewer rows than a schema may have.
const TENSORRT_ROWS: usize = 1024;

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

/// A pack to run after the text in `window`, and the rows to decide.
pub(crate) struct Request<'a> {
    pub pack: &'a Pack,
    pub window: &'a Window<Cached>,
    pub rows: &'a [f32],
    pub row_ids: Vec<[i32; 3]>,
}

/// The outputs of one pass.
pub(crate) struct Pass<'a> {
    width: usize,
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
        let profile = Profile::new(|size| {
            let Settings { window, cache_width, width, .. } = settings;
            let (batch, new, old) = (size(1, BATCH), size(48, PACK_TOKENS), size(window, window));
            let rows = size(64, TENSORRT_ROWS);
            vec![
                ("tokens".into(), vec![batch, new, 3]),
                ("distances".into(), vec![batch, new, old + new]),
                ("past".into(), vec![batch, size(window + 48, window + PACK_TOKENS), cache_width]),
                ("kept".into(), vec![old]),
                ("rows".into(), vec![batch, rows, width]),
                ("row_ids".into(), vec![batch, rows, 3]),
            ]
        });
        Ok(Self { graph: Graph::open(bundle, "tracker", placement, profile)?, settings })
    }

    /// Runs the requests in as few batches as it can, and gives each one's place and pass to
    /// `read`. What comes back is in their order, beside each one's text for its cache.
    pub fn run<R>(
        &self,
        requests: &[Request],
        mut read: impl FnMut(usize, Pass) -> R,
    ) -> Result<Vec<(R, Cached)>> {
        // Padding moves sums in their last bits, and int8 rounding can make more of that. So on a
        // CPU, where it would also cost time, only requests of one shape share a batch.
        let pads = self.graph.placement().is_gpu();
        let shape = |&at: &usize| (!pads).then(|| requests[at].shape());
        let mut order = Vec::from_iter(0..requests.len());
        order.sort_by_key(|&at| requests[at].shape());
        let mut results = Vec::with_capacity(requests.len());
        for batch in order.chunk_by(|a, b| shape(a) == shape(b)).flat_map(|it| it.chunks(BATCH)) {
            let members = Vec::from_iter(batch.iter().map(|&at| &requests[at]));
            let done = self.run_batch(&members, |member, pass| read(batch[member], pass))?;
            results.extend(batch.iter().zip(done));
        }
        results.sort_by_key(|(at, _)| **at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn run_batch<R>(
        &self,
        requests: &[&Request],
        mut read: impl FnMut(usize, Pass) -> R,
    ) -> Result<Vec<(R, Cached)>> {
        let Settings { cache_width, width, .. } = self.settings;
        let windows = Vec::from_iter(requests.iter().map(|it| it.window));
        let mut past = Past::new(&windows, cache_width);
        let most = |axis: usize| requests.iter().map(|it| it.shape()[axis]).fold(1, usize::max);
        let (batch, new, count) = (requests.len(), most(0), most(2));
        let (mut tokens, mut distances, mut rows, mut row_ids) = (vec![], vec![], vec![], vec![]);
        for (member, request) in requests.iter().enumerate() {
            distances.extend(past.distances(member, request.pack, 0..new));
            append_padded(&mut tokens, &request.pack.tokens, new);
            append_padded(&mut rows, request.rows, count * width);
            append_padded(&mut row_ids, &request.row_ids, count);
        }
        let inputs = [
            ("tokens", Input::Ints(&[batch, new, 3], tokens.as_flattened())),
            ("distances", Input::Floats(&[batch, new, past.len + new], &distances)),
            ("rows", Input::Floats(&[batch, count, width], &rows)),
            ("row_ids", Input::Ints(&[batch, count, 3], row_ids.as_flattened())),
        ];
        past.run(&self.graph, new, &inputs, |past, outputs, present| {
            let each = |(member, request): (usize, &&Request)| {
                let own = |name, size: usize| {
                    outputs.get(name, batch * size).map(|all| &all[member * size..][..size])
                };
                let pass = Pass {
                    width,
                    vectors: own("vectors", new * width)?,
                    tags: own("tags", new * Tag::ALL.len())?,
                    queries: own("queries", count * width)?,
                    keys: own("keys", count * width)?,
                    priors: own("priors", count * feature::COUNT)?,
                };
                let text =
                    &present[member * new * cache_width..][..request.pack.text_len * cache_width];
                Ok((read(member, pass), Cached::after(past, request.pack, text)))
            };
            requests.iter().enumerate().map(each).collect()
        })
    }
}

impl Request<'_> {
    /// Its new tokens, cached tokens and rows.
    fn shape(&self) -> [usize; 3] {
        [self.pack.tokens.len(), self.window.len(), self.row_ids.len()]
    }
}

fn append_padded<T: Clone + Default>(all: &mut Vec<T>, own: &[T], size: usize) {
    all.extend_from_slice(own);
    all.resize(all.len() + size - own.len(), T::default());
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
