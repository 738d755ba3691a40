//! Picks next tokens from logits.

/// Greedy with a `top_k` of 1. Otherwise it draws from the likeliest tokens: `top_k` at most, and
/// no more than it takes to reach `top_p` of their probability.
pub(crate) struct Sampler {
    top_k: usize,
    top_p: f32,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(top_k: usize, top_p: f32, seed: u64) -> Self {
        Self { top_k, top_p, random: fastrand::Rng::with_seed(seed) }
    }

    /// A token, and the probability that the model gave it.
    pub fn pick(&mut self, logits: &[f32]) -> (u32, f32) {
        let total = log_total(logits);
        let mut options = likeliest(logits, self.top_k);
        options.iter_mut().for_each(|(_, logit)| *logit = (*logit - total).exp());
        let mut sum = 0.0;
        let sums: Vec<_> = options.iter().map(|(_, own)| (sum += own, sum).1).collect();
        let last = sums.partition_point(|&so_far| so_far < self.top_p * sum).min(sums.len() - 1);
        let drawn = self.random.f32() * sums[last];
        options[sums[..last].partition_point(|&so_far| so_far <= drawn)]
    }
}

/// What turns `logits` into log-probabilities, when taken off each.
pub(crate) fn log_total(logits: &[f32]) -> f32 {
    let peak = logits.iter().copied().fold(f32::MIN, f32::max);
    peak + logits.iter().map(|logit| (logit - peak).exp()).sum::<f32>().ln()
}

/// The `count` likeliest tokens with their logits, best first.
pub(crate) fn likeliest(logits: &[f32], count: usize) -> Vec<(u32, f32)> {
    let mut best: Vec<(u32, f32)> = Vec::with_capacity(count + 1);
    for (token, &logit) in (0..).zip(logits) {
        if best.len() < count || logit > best[count - 1].1 {
            best.insert(best.partition_point(|&(_, other)| other >= logit), (token, logit));
            best.truncate(count);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(top_k: usize, top_p: f32, seed: u64) -> [usize; 4] {
        let (mut sampler, mut counts) = (Sampler::new(top_k, top_p, seed), [0; 4]);
        let logits = [0.1, 0.5, 0.15, 0.25].map(|p: f32| p.ln() + 7.0);
        (0..2000).for_each(|_| counts[sampler.pick(&logits).0 as usize] += 1);
        counts
    }

    #[test]
    fn draws_follow_the_probabilities_of_the_tokens_that_are_kept() {
        for (top_k, top_p, shares) in [
            (1, 1.0, [0.0, 1.0, 0.0, 0.0]),
            (2, 1.0, [0.0, 0.67, 0.0, 0.33]),
            (9, 1.0, [0.1, 0.5, 0.15, 0.25]),
            (9, 0.8, [0.0, 0.56, 0.17, 0.28]),
            (9, 0.1, [0.0, 1.0, 0.0, 0.0]),
        ] {
            for (count, share) in counts(top_k, top_p, 1).into_iter().zip(shares) {
                assert!((count as f32 / 2000.0 - share).abs() < 0.04, "{top_k}, {top_p}");
                assert_eq!(count == 0, share == 0.0);
            }
        }
    }

    #[test]
    fn the_seed_settles_the_draws() {
        assert_eq!(counts(4, 1.0, 1), counts(4, 1.0, 1));
        assert_ne!(counts(4, 1.0, 1), counts(4, 1.0, 2));
    }
}
