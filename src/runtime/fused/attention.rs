//! Multi-head attention that reads its inputs, and a float16 cache, where they lie.
//!
//! Each lane of a vector is one query. So the softmax sums down lanes and never across them, keys
//! need no transposing, and a token's result does not depend on its neighbours.

use super::vector::{Kernel, Vector};
use half::f16;
use std::f32::consts::LOG2_E;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Keys and channels are taken this many at a time. A head's size must be a multiple of it.
pub(super) const TILE: usize = 8;
/// A key whose weight is under 2 to this power gets none, which keeps subnormal numbers out.
const FAINT: f32 = -40.0;

/// By key, then by channel.
type Tile = [[f32; TILE]; TILE];

/// The columns from `start` of a matrix with a row for each token.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a, T> {
    pub values: &'a [T],
    pub width: usize,
    pub start: usize,
}

/// One conversation's attention, for some of its heads.
pub(super) struct Attention<'a> {
    pub queries: Columns<'a, f32>,
    /// The cached tokens', then the new ones'.
    pub keys: (Columns<'a, f16>, Columns<'a, f32>),
    pub values: (Columns<'a, f16>, Columns<'a, f32>),
    /// A plane of queries by keys for each head, or one for all, or none.
    pub bias: &'a [f32],
    /// What each head multiplies its bias by.
    pub slopes: &'a [f32],
    pub heads: Range<usize>,
    /// A head's channels.
    pub size: usize,
    pub output: &'a Mutex<&'a mut [f32]>,
}

impl<'a, T> Columns<'a, T> {
    pub fn tokens(self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    fn head(self, token: usize, head: usize, size: usize) -> &'a [T] {
        &self.values[token * self.width + self.start + head * size..][..size]
    }
}

/// Lays one head's keys or values out as tiles, by tokens and then by channels.
#[inline(always)]
fn tile<V: Vector>(
    (old, new): (Columns<f16>, Columns<f32>),
    head: usize,
    size: usize,
    tiles: &mut [Tile],
) {
    let (across, cached) = (size / TILE, old.tokens());
    for token in 0..cached {
        let own = &mut tiles[token / TILE * across..][..across];
        for (tile, halves) in own.iter_mut().zip(old.head(token, head, size).as_chunks().0) {
            tile[token % TILE] = V::widened(halves);
        }
    }
    for token in cached..cached + new.tokens() {
        let own = &mut tiles[token / TILE * across..][..across];
        for (tile, floats) in own.iter_mut().zip(new.head(token - cached, head, size).as_chunks().0)
        {
            tile[token % TILE] = *floats;
        }
    }
}

/// Gives each lane the start of one of `rows`, which are `stride` apart, while they last.
#[inline(always)]
fn into_lanes<V: Vector>(rows: &[f32], stride: usize, vectors: &mut [V]) {
    let (group, size) = (V::LANES.min(TILE), vectors.len());
    for lane in (0..V::LANES.min(rows.len().div_ceil(stride))).step_by(group) {
        let last = (rows.len() - 1) / stride;
        let own: [_; TILE] =
            std::array::from_fn(|at| &rows[last.min(lane + at) * stride..][..size]);
        let (squares, rest) = vectors.as_chunks_mut::<TILE>();
        for (at, vectors) in squares.iter_mut().enumerate() {
            let mut square = Tile::default();
            for (part, row) in square.iter_mut().zip(own) {
                *part = row.as_chunks().0[at];
            }
            for (vector, column) in vectors.iter_mut().zip(V::transposed(&square)) {
                vector.lanes()[lane..][..group].copy_from_slice(&column[..group]);
            }
        }
        for (vector, column) in rest.iter_mut().zip(size / TILE * TILE..) {
            for (x, row) in vector.lanes()[lane..].iter_mut().zip(own) {
                *x = row[column];
            }
        }
    }
}

/// The reverse, for one tile's channels.
#[inline(always)]
fn out_of_lanes<V: Vector>(vectors: &mut [V; TILE], rows: &mut [f32], stride: usize) {
    let (group, mut rows) = (V::LANES.min(TILE), rows.chunks_mut(stride));
    for lane in (0..V::LANES).step_by(group) {
        let mut square = Tile::default();
        for (part, vector) in square.iter_mut().zip(&mut *vectors) {
            part[..group].copy_from_slice(&vector.lanes()[lane..][..group]);
        }
        for (part, row) in V::transposed(&square)[..group].iter().zip(&mut rows) {
            row[..TILE].copy_from_slice(part);
        }
    }
}

/// Sums `vectors` by the weights in `tiles`, which run over them by channel or else by key.
#[inline(always)]
fn product<'a, V: Vector, const BY_CHANNEL: bool>(
    vectors: &[V],
    tiles: impl Iterator<Item = &'a Tile>,
) -> [V; TILE] {
    let mut sums = [V::splat(0.0); TILE];
    for (vectors, tile) in vectors.as_chunks::<TILE>().0.iter().zip(tiles) {
        for (step, vector) in vectors.iter().enumerate() {
            for (at, sum) in sums.iter_mut().enumerate() {
                let weight = if BY_CHANNEL { tile[at][step] } else { tile[step][at] };
                *sum = vector.times_plus(V::splat(weight), *sum);
            }
        }
    }
    sums
}

/// Turns scores into weights, and gives what scales their sum to 1. `scale` and `slope`
/// turn a score and its bias into powers of 2.
#[inline(always)]
fn weigh<V: Vector>(scores: &mut [V], bias: &[V], scale: f32, slope: f32) -> V {
    let (mut peak, mut total, faint) = (V::splat(f32::MIN), V::splat(0.0), V::splat(FAINT));
    for (score, bias) in scores.iter_mut().zip(bias) {
        *score = bias.times_plus(V::splat(slope), score.times(V::splat(scale)));
        peak = score.larger(peak);
    }
    for score in scores {
        *score = score.minus(peak).larger(faint).power_of_two().minus(faint.power_of_two());
        total = total.plus(*score);
    }
    total.lanes().iter_mut().for_each(|sum| *sum = sum.recip());
    total
}

impl Kernel for Attention<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { queries, keys, values, bias, slopes, heads, size, output } = self;
        let (count, seen) = (queries.tokens(), keys.0.tokens() + keys.1.tokens());
        let (across, down) = (size / TILE, seen.div_ceil(TILE));
        let (width, scale) = (slopes.len() * size, LOG2_E / (size as f32).sqrt());
        let mut tiles = vec![Tile::default(); 2 * down * across];
        let (key_tiles, value_tiles) = tiles.split_at_mut(down * across);
        let (mut query, mut scores) = (vec![V::splat(0.0); size], vec![V::splat(0.0); down * TILE]);
        let mut biases = vec![V::splat(0.0); count.div_ceil(V::LANES) * seen];
        let planes = bias.len() / (count * seen);
        for head in heads.clone() {
            tile::<V>(keys, head, size, key_tiles);
            tile::<V>(values, head, size, value_tiles);
            if planes > 1 || (planes == 1 && head == heads.start) {
                let plane = &bias[head % planes * count * seen..][..count * seen];
                for (rows, own) in plane.chunks(V::LANES * seen).zip(biases.chunks_mut(seen)) {
                    into_lanes(rows, seen, own);
                }
            }
            for (first, bias) in (0..count).step_by(V::LANES).zip(biases.chunks_exact(seen)) {
                let own = &queries.values[first * queries.width + queries.start + head * size..];
                into_lanes(own, queries.width, &mut query);
                for (own, tiles) in
                    scores.as_chunks_mut().0.iter_mut().zip(key_tiles.chunks_exact(across))
                {
                    *own = product::<V, true>(&query, tiles.iter());
                }
                // The padding's keys are 0, so its weights are too.
                let shares = weigh(&mut scores[..seen], bias, scale, slopes[head] * LOG2_E);
                let read = query.as_chunks_mut().0;
                for (at, own) in read.iter_mut().enumerate() {
                    *own = product::<V, false>(&scores, value_tiles[at..].iter().step_by(across));
                    for vector in own {
                        *vector = vector.times(shares);
                    }
                }
                let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
                let own = &mut output[first * width + head * size..];
                for (at, vectors) in read.iter_mut().enumerate() {
                    out_of_lanes(vectors, &mut own[at * TILE..], width);
                }
            }
        }
    }
}
