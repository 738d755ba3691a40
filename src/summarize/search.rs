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

pub(super) struct Search<'a> {
    pub beams: usize,
    /// The decoder's first tokens.
    pub opening: &'a [u32],
    /// A guess at the text, for greedy search. The first step takes as much of it as is right.
    pub draft: &'a [u32],
    pub ends: &'a [u32],
    /// A text also ends before a sentence that it has written already, as it would go round again.
    pub full_stop: Option<u32>,
    pub most_tokens: usize,
}

struct Beam {
    tokens: Vec<u32>,
    log_probability: f32,
    /// The places in the cache of the opening and of its tokens.
    path: Vec<usize>,
}

impl Search<'_> {
    /// The texts that ended in time, best first by log-probability per token. The search stops
    /// once one has ended that is better by that measure than any still growing.
    ///
    /// `step` appends its tips to the cache, and gives each one's next-token logits. With one
    /// beam, `grew` gets the text so far whenever it grows.
    pub fn run(
        &self,
        mut step: impl FnMut(&[Tip]) -> Result<Vec<Vec<f32>>>,
        mut grew: impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<Vec<Vec<u32>>> {
        let chain = self.opening.iter().chain(self.draft).enumerate();
        let tips =
            Vec::from_iter(chain.map(|(at, &token)| Tip { token, ancestors: (0..at).collect() }));
        let (mut rows, mut cached) = (step(&tips)?.split_off(self.opening.len() - 1), tips.len());
        let agrees = |(token, logits): &(&u32, &Vec<f32>)| likeliest(logits, 1)[0].0 == **token;
        let agreed = self.draft.iter().zip(&rows).take_while(agrees).count();
        rows = vec![rows.swap_remove(agreed)];
        let (tokens, path) =
            (self.draft[..agreed].to_vec(), (0..self.opening.len() + agreed).collect());
        let (mut live, mut finished) =
            (vec![Beam { tokens, log_probability: 0.0, path }], Vec::new());
        for length in agreed + 1..=self.most_tokens {
            let mut options = Vec::new();
            for (beam, logits) in live.iter().zip(&rows) {
                // Greedy search compares nothing across beams, so it can skip the normaliser.
                let total = if self.beams > 1 { log_total(logits) } else { 0.0 };
                let scored = |(token, own)| (beam.log_probability + own - total, beam, token);
                options.extend(likeliest(logits, self.beams).into_iter().map(scored));
            }
            options.sort_by(|a, b| b.0.total_cmp(&a.0));
            // A beam that ends gives up its place, so the search narrows as texts finish.
            options.truncate(self.beams - finished.len());
            let (mut next, mut tips) = (Vec::new(), Vec::new());
            for (log_probability, Beam { tokens, path, .. }, token) in options {
                if self.ends.contains(&token) {
                    finished.push((log_probability / length as f32, tokens.clone()));
                    continue;
                }
                let mut tokens = [&tokens[..], &[token]].concat();
                if let Some(start) = self.repeat(&tokens) {
                    tokens.truncate(start);
                    finished.push((log_probability / length as f32, tokens));
                    continue;
                }
                next.push(Beam {
                    tokens,
                    log_probability,
                    path: [&path[..], &[cached + tips.len()]].concat(),
                });
                tips.push(Tip { token, ancestors: path.clone() });
            }
            live = next;
            match &live[..] {
                [] => break,
                [best, ..]
                    if finished.iter().any(|it| it.0 > best.log_probability / length as f32) =>
                {
                    break;
                }
                [only] if self.beams == 1 => grew(&only.tokens)?,
                _ => {}
            }
            (rows, cached) = (step(&tips)?, cached + tips.len());
        }
        finished.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(finished.into_iter().map(|(_, tokens)| tokens).collect())
    }

    /// Where the sentence that `tokens` have just ended starts, if an earlier one is the same.
    fn repeat(&self, tokens: &[u32]) -> Option<usize> {
        let stop = self.full_stop.filter(|it| tokens.last() == Some(it))?;
        let mut sentences = tokens.split_inclusive(|it| *it == stop);
        // A lone token between stops is part of a name, a number or an ellipsis.
        let last = sentences.next_back().filter(|it| it.len() > 2)?;
        sentences.any(|it| it == last).then_some(tokens.len() - last.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches a model in which token 1 starts likelier, but token 2 leads to the surer summary.
    /// The model sees only what the mask would show it, so wrong ancestors give wrong results.
    fn search(beams: usize, draft: &[u32], most_tokens: usize) -> (Vec<Vec<u32>>, usize) {
        let (mut cache, mut steps) = (Vec::new(), 0);
        let step = |tips: &[Tip]| {
            cache.extend(tips.iter().map(|tip| tip.token));
            steps += 1;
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
            Ok(tips.iter().map(next).collect())
        };
        let search =
            Search { beams, opening: &[0], draft, ends: &[0], full_stop: None, most_tokens };
        (search.run(step, |_| Ok(())).unwrap(), steps)
    }

    #[test]
    fn greedy_search_takes_the_likeliest_token() {
        assert_eq!(search(1, &[], 10).0, [[1, 3]]);
    }

    #[test]
    fn a_draft_saves_steps_and_changes_nothing() {
        for (draft, steps) in
            [(&[][..], 3), (&[1, 3], 1), (&[1, 2, 2], 2), (&[2, 1], 3), (&[1, 3, 3], 1)]
        {
            assert_eq!(search(1, draft, 10), (vec![vec![1, 3]], steps), "{draft:?}");
        }
    }

    #[test]
    fn beam_search_finds_the_likelier_summary() {
        assert_eq!(search(2, &[], 10).0, [[2, 1], [1, 3]]);
    }

    #[test]
    fn a_text_ends_before_it_repeats_a_sentence() {
        let script = [1, 1, 3, 2, 3, 2, 3, 1, 2, 3, 1, 1, 3, 2, 2, 3, 0];
        let next = |tip: &Tip| {
            Vec::from_iter((0..4).map(|it| f32::from(it == script[tip.ancestors.len()])))
        };
        let full_stop = Some(3);
        let search =
            Search { beams: 1, opening: &[0], draft: &[], ends: &[0], full_stop, most_tokens: 20 };
        let found = search.run(|tips| Ok(tips.iter().map(next).collect()), |_| Ok(()));
        assert_eq!(found.unwrap(), [&script[..10]]);
    }

    #[test]
    fn a_summary_that_does_not_end_in_time_is_dropped() {
        assert!(search(2, &[], 2).0.is_empty());
    }
}
