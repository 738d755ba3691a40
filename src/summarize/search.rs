//! Beam search. With one beam it is greedy search.
//!
//! The tokens of all beams form a tree in one cache, and a mask shows each its own ancestors. So
//! beams share their past and the source's keys, and nothing is copied when they are reordered.

use crate::Result;
use crate::sampling::{likeliest, log_total};

/// The last token of a live beam, about to be run.
pub(super) struct Tip {
    pub token: u32,
    /// The places in the cache of the tokens before it. Their count is its position.
    pub ancestors: Vec<usize>,
}

pub(super) struct Search {
    pub beams: usize,
    /// Starts and ends a summary.
    pub end: u32,
    pub most_tokens: usize,
}

struct Beam {
    tokens: Vec<u32>,
    log_probability: f32,
}

impl Search {
    /// The summaries that ended in time, best first by log-probability per token.
    ///
    /// `step` appends its tips to the cache, and gives each one's next-token logits.
    pub fn run(
        &self,
        mut step: impl FnMut(&[Tip]) -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Vec<u32>>> {
        let mut live = vec![Beam { tokens: Vec::new(), log_probability: 0.0 }];
        let mut tips = vec![Tip { token: self.end, ancestors: Vec::new() }];
        let (mut finished, mut cached) = (Vec::new(), 0);
        for length in 1..=self.most_tokens {
            let mut options = Vec::new();
            for (index, (beam, logits)) in live.iter().zip(step(&tips)?).enumerate() {
                // Greedy search compares nothing across beams, so it can skip the normaliser.
                let total = if self.beams > 1 { log_total(&logits) } else { 0.0 };
                let scored = |(token, own)| (beam.log_probability + own - total, index, token);
                options.extend(likeliest(&logits, self.beams).into_iter().map(scored));
            }
            options.sort_by(|a, b| b.0.total_cmp(&a.0));
            // A beam that ends gives up its place, so the search narrows as summaries finish.
            options.truncate(self.beams - finished.len());
            let (mut next_live, mut next_tips) = (Vec::new(), Vec::new());
            for (log_probability, parent, token) in options {
                let mut tokens = live[parent].tokens.clone();
                if token == self.end {
                    finished.push((log_probability / length as f32, tokens));
                    continue;
                }
                tokens.push(token);
                next_live.push(Beam { tokens, log_probability });
                let ancestors = [&tips[parent].ancestors[..], &[cached + parent]].concat();
                next_tips.push(Tip { token, ancestors });
            }
            cached += tips.len();
            (live, tips) = (next_live, next_tips);
            if live.is_empty() {
                break;
            }
        }
        finished.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(finished.into_iter().map(|(_, tokens)| tokens).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches a model in which token 1 starts likelier, but token 2 leads to the surer summary.
    /// The model sees only what the mask would show it, so wrong ancestors give wrong results.
    fn search(beams: usize, most_tokens: usize) -> Vec<Vec<u32>> {
        let mut cache = Vec::new();
        let step = |tips: &[Tip]| {
            let next = |tip: &Tip| {
                let seen: Vec<u32> =
                    tip.ancestors.iter().map(|&at| cache[at]).chain([tip.token]).collect();
                let odds: [f32; 4] = match seen[1..] {
                    [] => [0.01, 0.55, 0.43, 0.01],
                    [1] => [0.2, 0.2, 0.25, 0.35],
                    [2] => [0.01, 0.97, 0.01, 0.01],
                    [1, 3] | [2, 1] => [0.97, 0.01, 0.01, 0.01],
                    _ => [0.01, 0.01, 0.01, 0.97],
                };
                odds.map(f32::ln).to_vec()
            };
            let logits = tips.iter().map(next).collect();
            cache.extend(tips.iter().map(|tip| tip.token));
            Ok(logits)
        };
        Search { beams, end: 0, most_tokens }.run(step).unwrap()
    }

    #[test]
    fn greedy_search_takes_the_likeliest_token() {
        assert_eq!(search(1, 10), [[1, 3]]);
    }

    #[test]
    fn beam_search_finds_the_likelier_summary() {
        assert_eq!(search(2, 10), [[2, 1], [1, 3]]);
    }

    #[test]
    fn a_summary_that_does_not_end_in_time_is_dropped() {
        assert!(search(2, 2).is_empty());
    }
}
