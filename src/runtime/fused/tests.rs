//! Each kernel at each width, against its definition in float64.

use super::attention::{Attention, Columns};
use super::rows::{Gelu, Narrow, Normalize, Quantize};
use super::vector::Width;
use half::f16;
use std::sync::Mutex;

fn noise(seed: u64, count: usize, reach: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (random.f32() * 2.0 - 1.0) * reach).collect()
}

/// What `run` gives, which must be the same at every width.
fn at_each_width<T: PartialEq + std::fmt::Debug>(run: impl Fn(Width) -> Vec<T>) -> Vec<T> {
    let mut results = Vec::from_iter(Width::all().map(run));
    results.dedup();
    assert_eq!(results.len(), 1);
    results.remove(0)
}

#[track_caller]
fn assert_close(actual: impl Into<f64>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}

#[test]
fn quantize_rounds_each_activation_to_its_nearest_level() {
    let normal_area = |x: f64| {
        let heights =
            (0..2000).map(|step| (-(x * (f64::from(step) + 0.5) / 2e3).powi(2) / 2.0).exp());
        0.5 + heights.sum::<f64>() * x / 2e3 / std::f64::consts::TAU.sqrt()
    };
    let tanh = |x: f64| (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh();
    let cases: [(_, &dyn Fn(f64) -> f64); 3] = [
        (None, &|x| x),
        (Some(Gelu::ERF), &|x| x * normal_area(x)),
        (Some(Gelu::TANH), &|x| x * (1.0 + tanh(x)) / 2.0),
    ];
    let input = &[noise(1, 75 * 4, 3.0), noise(2, 75, 40.0)].concat();
    let factors = &Vec::from_iter((0..75).map(|at| 2.0 + at as f32));
    for (gelu, activation) in cases {
        let levels = at_each_width(|width| {
            let mut levels = vec![0; input.len()];
            width.run(Quantize { input, gelu, factors, zero: 30.0, output: &mut levels });
            levels
        });
        for ((&x, &factor), level) in input.iter().zip(factors.iter().cycle()).zip(levels) {
            let exact = activation(x.into()) * f64::from(factor) + 30.0;
            assert_close(level, exact.clamp(0.0, 255.0), 0.503);
        }
    }
}

#[test]
fn normalize_is_layer_normalisation_of_the_sum() {
    const SIZE: usize = 75;
    let [input, other] = &[1, 2].map(|seed| noise(seed, 3 * SIZE, 5.0));
    let [weight, bias] = &[3, 4].map(|seed| noise(seed, SIZE, 2.0));
    for residual in [None, Some(&other[..])] {
        let actual = at_each_width(|width| {
            let mut all = vec![0.0; input.len()];
            width.run(Normalize { input, residual, weight, bias, epsilon: 0.1, output: &mut all });
            all
        });
        let sum = |at: usize| f64::from(input[at] + residual.map_or(0.0, |it| it[at]));
        for (at, actual) in actual.into_iter().enumerate() {
            let row = || (0..SIZE).map(|column| sum(at / SIZE * SIZE + column));
            let mean = row().sum::<f64>() / SIZE as f64;
            let variance = row().map(|x| (x - mean).powi(2)).sum::<f64>() / SIZE as f64;
            let scaled = (sum(at) - mean) / (variance + 0.1).sqrt() * f64::from(weight[at % SIZE]);
            assert_close(actual, scaled + f64::from(bias[at % SIZE]), 1e-5);
        }
    }
}

#[test]
fn narrow_rounds_to_the_nearest_half() {
    let floats = [noise(1, 21, 1e-5), noise(2, 22, 9e4)].concat();
    let halves = at_each_width(|width| {
        let mut halves = vec![f16::ZERO; floats.len()];
        width.run(Narrow(&floats, &mut halves));
        halves
    });
    assert_eq!(halves, Vec::from_iter(floats.into_iter().map(f16::from_f32)));
}

#[test]
fn attention_is_a_softmax_over_the_cache_and_the_new_tokens() {
    let (heads, size, slopes) = (3, 16, &[1.0, 0.5, 2.0]);
    let all = heads * size;
    for (count, cached, planes) in [(1, 0, 0), (1, 9, 1), (21, 0, 3), (16, 8, 1), (35, 13, 3)] {
        let (seen, new) = (cached + count, noise(1, count * 3 * all, 2.0));
        let old = Vec::from_iter(noise(2, cached * 2 * all, 2.0).into_iter().map(f16::from_f32));
        let mut bias = noise(3, planes * count * seen, 3.0);
        bias.iter_mut().skip(1).step_by(4).for_each(|hidden| *hidden = -1e4);
        let bias = &bias[..];
        let fresh = |part| Columns { values: &new[..], width: 3 * all, start: part * all };
        let both = |part| {
            (Columns { values: &old[..], width: 2 * all, start: part * all }, fresh(part + 1))
        };
        let actual = at_each_width(|width| {
            let mut result = vec![0.0; count * all];
            let output = &Mutex::new(&mut result[..]);
            for heads in [0..1, 1..heads] {
                let (queries, keys, values) = (fresh(0), both(0), both(1));
                width.run(Attention { queries, keys, values, bias, slopes, heads, size, output });
            }
            result
        });
        let stored = |part: usize, token: usize, column: usize| match token.checked_sub(cached) {
            Some(token) => f64::from(new[(token * 3 + part + 1) * all + column]),
            None => old[(token * 2 + part) * all + column].to_f64(),
        };
        for (at, actual) in actual.into_iter().enumerate() {
            let (query, column, head) = (at / all, at % all, at % all / size);
            let weight = |key| {
                let term = |at| f64::from(new[query * 3 * all + at]) * stored(0, key, at);
                let dot: f64 = (head * size..(head + 1) * size).map(term).sum();
                let own = bias.get((head % planes.max(1) * count + query) * seen + key);
                (dot / (size as f64).sqrt() + f64::from(own.unwrap_or(&0.0) * slopes[head])).exp()
            };
            let read: f64 = (0..seen).map(|key| weight(key) * stored(1, key, column)).sum();
            assert_close(actual, read / (0..seen).map(weight).sum::<f64>(), 5e-5);
        }
    }
}
