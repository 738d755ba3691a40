//! Corrects typos towards the words that entity names are made of.
//!
//! Two words are close if deleting at most one letter from each makes them equal, or two from a
//! long typed one. An index of those deletions answers in time that does not grow with the
//! gazetteer.

use super::Lexicon;
use super::words::Word;
use std::hash::{DefaultHasher, Hasher};

/// Shorter words are too close to each other for a correction to be safe.
const LETTERS: std::ops::RangeInclusive<usize> = 4..=32;
/// From this length on, a word may have two mistakes.
const LONG_WORD: usize = 8;
/// Words that a missed space joins to a name. A negator is not one, as it must not be dropped.
const BEFORE: [&str; 8] = ["to", "from", "in", "on", "at", "for", "the", "and"];
const AFTER: [&str; 8] = ["to", "from", "on", "at", "for", "and", "please", "side"];

pub(super) struct Speller {
    vocabulary: Vec<String>,
    /// The hash of each word and of each of its deletions, with the word's index. Sorted.
    deletions: Vec<(u32, u32)>,
}

impl Speller {
    pub fn new(mut vocabulary: Vec<String>) -> Self {
        vocabulary.retain(|word| correctable(word));
        vocabulary.sort_unstable();
        vocabulary.dedup();
        let mut deletions: Vec<(u32, u32)> = (0..)
            .zip(&vocabulary)
            .flat_map(|(index, word)| hashes(word).map(move |hash| (hash, index)))
            .collect();
        deletions.sort_unstable();
        Self { vocabulary, deletions }
    }

    /// The words with their typos corrected, if they have any. A word of ordinary English is no
    /// typo, so "shall" never becomes "small".
    pub fn correct(&self, words: &[Word], lexicon: Lexicon) -> Option<Vec<Word>> {
        let mut corrected = None;
        for (index, word) in words.iter().enumerate() {
            if correctable(&word.folded)
                && !lexicon(&word.folded)
                && let Some(nearest) =
                    self.nearest(&word.folded).or_else(|| self.unglued(&word.folded))
                && nearest != word.folded
            {
                corrected.get_or_insert_with(|| words.to_vec())[index].folded = nearest.to_owned();
            }
        }
        corrected
    }

    fn nearest(&self, typed: &str) -> Option<&str> {
        let allowed = if typed.len() >= LONG_WORD { 2 } else { 1 };
        let shorter = (0..typed.len()).filter(|_| allowed > 1).flat_map(|gap| {
            Vec::from_iter(hashes(&[&typed[..gap], &typed[gap + 1..]].concat()).skip(gap))
        });
        (hashes(typed).chain(shorter))
            .flat_map(|hash| {
                let first = self.deletions.partition_point(|&(other, _)| other < hash);
                self.deletions[first..].iter().take_while(move |&&(other, _)| other == hash)
            })
            .map(|&(_, index)| self.vocabulary[index as usize].as_str())
            .map(|word| (strsim::osa_distance(typed, word), word))
            .filter(|&(distance, _)| distance <= allowed)
            .min()
            .map(|(_, word)| word)
    }

    /// The name in "tocambridge" or "southside".
    fn unglued(&self, typed: &str) -> Option<&str> {
        let before = BEFORE.iter().filter_map(|word| typed.strip_prefix(word));
        let mut rests = before.chain(AFTER.iter().filter_map(|word| typed.strip_suffix(word)));
        let at =
            rests.find_map(|rest| self.vocabulary.binary_search_by(|it| (**it).cmp(rest)).ok());
        Some(&self.vocabulary[at?])
    }
}

fn correctable(word: &str) -> bool {
    LETTERS.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn hashes(word: &str) -> impl Iterator<Item = u32> {
    (0..=word.len()).map(|gap| {
        let mut hasher = DefaultHasher::new();
        hasher.write(&word.as_bytes()[..gap]);
        hasher.write(word.as_bytes().get(gap + 1..).unwrap_or_default());
        hasher.finish() as u32
    })
}
