//! ROUGE F1, as Python's `rouge-score` computes it with stemming on.

use super::{percent, porter};
use std::collections::HashMap;

/// Running means of ROUGE-1, ROUGE-2 and ROUGE-L over summaries.
#[derive(Clone, Debug, Default)]
pub struct Rouge {
    sums: [f64; 3],
    count: usize,
}

impl Rouge {
    /// Scores one summary.
    pub fn add(&mut self, reference: &str, summary: &str) {
        let (a, b) = (tokens(reference), tokens(summary));
        let f1 = |shared, n| f1(shared, &a, &b, n);
        let scores = [f1(overlap(&a, &b, 1), 1), f1(overlap(&a, &b, 2), 2), f1(lcs(&a, &b), 1)];
        self.sums = std::array::from_fn(|index| self.sums[index] + scores[index]);
        self.count += 1;
    }

    /// How many summaries were scored.
    pub fn summaries(&self) -> usize {
        self.count
    }

    /// ROUGE-1, ROUGE-2 and ROUGE-L.
    pub fn means(&self) -> [f64; 3] {
        self.sums.map(|sum| percent(sum, self.count))
    }
}

/// ROUGE-L, from 0 to 1.
pub(crate) fn rouge_l(a: &str, b: &str) -> f64 {
    let (a, b) = (tokens(a), tokens(b));
    f1(lcs(&a, &b), &a, &b, 1)
}

fn f1(shared: usize, a: &[String], b: &[String], n: usize) -> f64 {
    2.0 * shared as f64 / (a.windows(n).len() + b.windows(n).len()).max(1) as f64
}

fn tokens(text: &str) -> Vec<String> {
    (text.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(|word| if word.len() > 3 { porter::stem(word) } else { word.to_owned() })
        .collect()
}

/// How many n-grams `a` and `b` share.
fn overlap(a: &[String], b: &[String], n: usize) -> usize {
    let mut unmatched = HashMap::<_, isize>::new();
    a.windows(n).for_each(|gram| *unmatched.entry(gram).or_default() += 1);
    let take = |left: &mut isize| std::mem::replace(left, *left - 1) > 0;
    b.windows(n).filter(|gram| unmatched.get_mut(gram).is_some_and(take)).count()
}

/// The length of the longest common subsequence.
fn lcs(a: &[String], b: &[String]) -> usize {
    let mut row = vec![0; b.len() + 1];
    for word in a {
        let mut diagonal = 0;
        for (index, other) in b.iter().enumerate() {
            let best = if word == other { diagonal + 1 } else { row[index].max(row[index + 1]) };
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row[b.len()]
}
