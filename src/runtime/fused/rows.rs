//! Kernels that work on each token's row by itself.

use super::vector::{Kernel, ROUNDER, Vector};
use half::f16;
use std::f32::consts::LOG2_E;

/// A GELU as x × sigmoid(x × p(x²)): the coefficients of p.
#[derive(Clone, Copy)]
pub(super) struct Gelu([f32; 3]);

impl Gelu {
    /// A minimax fit, within 0.00003 of the exact form.
    pub const ERF: Self = Self([1.595_015_8, 0.074_011_29, -0.000_703_034]);
    /// GPT-2's, which is of this form already.
    pub const TANH: Self = Self([1.595_769, 0.071_354_82, 0.0]);

    #[inline(always)]
    fn of(self, x: f32) -> f32 {
        // Past ±6 the sigmoid is 0 or 1, and the fit no longer holds.
        let (near, [a, b, c]) = (x.clamp(-6.0, 6.0), self.0);
        let (square, scale) = (near * near, -LOG2_E);
        let slope = (c * scale).mul_add(square, b * scale).mul_add(square, a * scale);
        x / (1.0 + (near * slope).power_of_two())
    }
}

/// An activation, then a linear layer's smoothing and its input's rounding to 8 bits.
pub(super) struct Quantize<'a> {
    pub input: &'a [f32],
    pub gelu: Option<Gelu>,
    /// Levels per unit, for each channel.
    pub factors: &'a [f32],
    pub zero: f32,
    pub output: &'a mut [u8],
}

impl Quantize<'_> {
    #[inline(always)]
    fn after(self, activation: impl Fn(f32) -> f32) {
        let Self { input, factors, zero, output, .. } = self;
        let rows = input.chunks_exact(factors.len()).zip(output.chunks_exact_mut(factors.len()));
        for (row, levels) in rows {
            for ((&x, &factor), level) in row.iter().zip(factors).zip(levels) {
                let exact = activation(x).mul_add(factor, zero).clamp(0.0, 255.0);
                *level = (exact + ROUNDER).to_bits() as u8;
            }
        }
    }
}

impl Kernel for Quantize<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        match self.gelu {
            Some(gelu) => self.after(
                #[inline(always)]
                |x| gelu.of(x),
            ),
            None => self.after(|x| x),
        }
    }
}

/// A residual sum, then layer normalisation.
pub(super) struct Normalize<'a> {
    pub input: &'a [f32],
    pub residual: Option<&'a [f32]>,
    pub weight: &'a [f32],
    pub bias: &'a [f32],
    pub epsilon: f32,
    pub output: &'a mut [f32],
}

/// The mean of a row's distances from `centre`, or of their squares.
#[inline(always)]
fn moment<V: Vector, const SQUARED: bool>(row: &[f32], centre: f32) -> f32 {
    let ((chunks, rest), mut sums) = (row.as_chunks::<32>(), [0.0; 32]);
    for chunk in chunks {
        for (sums, own) in sums.chunks_exact_mut(V::LANES).zip(chunk.chunks_exact(V::LANES)) {
            let gap = V::of(own).minus(V::splat(centre));
            let factor = if SQUARED { gap } else { V::splat(1.0) };
            sums.copy_from_slice(gap.times_plus(factor, V::of(sums)).lanes());
        }
    }
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    let term = |x: &f32| (x - centre).powi(1 + i32::from(SQUARED));
    (sums[0] + rest.iter().map(term).sum::<f32>()) / row.len() as f32
}

impl Kernel for Normalize<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { input, residual, weight, bias, epsilon, output } = self;
        let width = weight.len();
        for (at, row) in output.chunks_exact_mut(width).enumerate() {
            let own = &input[at * width..][..width];
            match residual {
                Some(residual) => {
                    for ((sum, a), b) in row.iter_mut().zip(own).zip(&residual[at * width..]) {
                        *sum = a + b;
                    }
                }
                None => row.copy_from_slice(own),
            }
            let centre = moment::<V, false>(row, 0.0);
            let scale = (moment::<V, true>(row, centre) + epsilon).sqrt().recip();
            for ((x, weight), bias) in row.iter_mut().zip(weight).zip(bias) {
                *x = ((*x - centre) * scale).mul_add(*weight, *bias);
            }
        }
    }
}

/// Floats, rounded to as many halves.
pub(super) struct Narrow<'a>(pub &'a [f32], pub &'a mut [f16]);

impl Kernel for Narrow<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let ((floats, rest), (halves, last)) = (self.0.as_chunks(), self.1.as_chunks_mut());
        for (halves, floats) in halves.iter_mut().zip(floats) {
            *halves = V::narrowed(floats);
        }
        last.iter_mut().zip(rest).for_each(|(half, &float)| *half = f16::from_f32(float));
    }
}
