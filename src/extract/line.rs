//! A rewritten message that maps matches back to the text as typed.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Line {
    pub text: String,
    /// For each word: where it stands in `text`, and where it was typed.
    words: Vec<(Range<usize>, Range<usize>)>,
}

impl Line {
    pub fn push(&mut self, word: &str, typed: Range<usize>) {
        if !word.is_empty() {
            let start = self.text.len();
            self.text.push_str(word);
            self.words.push((start..self.text.len(), typed));
        }
    }

    /// Makes the last word cover the typed text up to `end`.
    pub fn extend(&mut self, end: usize) {
        if let Some((_, typed)) = self.words.last_mut() {
            typed.end = end;
        }
    }

    /// How many words start inside a match.
    pub fn words_in(&self, found: Range<usize>) -> usize {
        let before = |byte| self.words.partition_point(|(at, _)| at.start < byte);
        before(found.end) - before(found.start)
    }

    /// The typed bytes of a match, if it starts and ends at word boundaries.
    pub fn typed(&self, found: Range<usize>) -> Option<Range<usize>> {
        let first = self.words.binary_search_by_key(&found.start, |(at, _)| at.start).ok()?;
        let last = self.words.binary_search_by_key(&found.end, |(at, _)| at.end).ok()?;
        Some(self.words[first].1.start..self.words[last].1.end)
    }
}
