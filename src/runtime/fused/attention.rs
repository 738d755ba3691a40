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

/// Turns scores, in bits, into weights, and gives their sum.
#[inline(always)]
fn weigh<V: Vector>(scores: &mut [V], bias: &[V], slope: f32) -> V {
    let (mut peak, mut total, faint) = (V::splat(f32::MIN), V::splat(0.0), V::splat(FAINT));
    for (score, bias) in scores.iter_mut().zip(bias) {
        *score = bias.times_plus(V::splat(slope), *score);
        peak = score.larger(peak);
    }
    for score in scores {
        *score = score.minus(peak).larger(faint).power_of_two().minus(faint.power_of_two());
        total = total.plus(*score);
    }
    total
}

impl Kernel for Attention<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { queries, keys, values, bias, slopes, heads, size, output } = self;
        let (count, seen) = (queries.tokens(), keys.0.tokens() + keys.1.tokens());
        let (across, down) = (size / TILE, seen.div_ceil(TILE));
        let scale = LOG2_E / (size as f32).sqrt();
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
                for (token, row) in plane.chunks_exact(seen).enumerate() {
                    for (vector, &own) in biases[token / V::LANES * seen..].iter_mut().zip(row) {
                        vector.lanes()[token % V::LANES] = own;
                    }
                }
            }
            for (first, bias) in (0..count).step_by(V::LANES).zip(biases.chunks_exact(seen)) {
                let live = V::LANES.min(count - first);
                for lane in 0..live {
                    for (vector, &x) in query.iter_mut().zip(queries.head(first + lane, head, size))
                    {
                        vector.lanes()[lane] = x * scale;
                    }
                }
                for (own, tiles) in
                    scores.as_chunks_mut().0.iter_mut().zip(key_tiles.chunks_exact(across))
                {
                    *own = product::<V, true>(&query, tiles.iter());
                }
                // The padding's keys are 0, so its weights are too.
                let mut totals = weigh(&mut scores[..seen], bias, slopes[head] * LOG2_E);
                for (at, own) in query.as_chunks_mut().0.iter_mut().enumerate() {
                    *own = product::<V, false>(&scores, value_tiles[at..].iter().step_by(across));
                }
                let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
                for lane in 0..live {
                    let share = totals.lanes()[lane].recip();
                    let own = &mut output[((first + lane) * slopes.len() + head) * size..][..size];
                    for (x, vector) in own.iter_mut().zip(&mut query) {
                        *x = vector.lanes()[lane] * share;
                    }
                }
            }
        }
    }
}
