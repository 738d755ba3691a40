//! Rewrites a message with its number words as digits, for the patterns to read.

use super::line::Line;
use super::words::Word;
use std::borrow::Cow;
use text2num::{Language, Token, find_numbers};

impl Token for &Word {
    fn text(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.folded)
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.folded)
    }

    fn not_a_number_part(&self) -> bool {
        // Left alone, the "o" of "o'clock" reads as zero.
        self.folded == "o"
    }
}

pub(super) fn spell(words: &[Word]) -> Line {
    let mut numbers = find_numbers(words.iter(), &Language::english(), 0.0).into_iter().peekable();
    let mut line = Line::default();
    let mut index = 0;
    while let Some(word) = words.get(index) {
        if index > 0 && !word.glued {
            line.text.push(' ');
        }
        match numbers.next_if(|number| number.start <= index) {
            Some(number) => {
                index = number.end.clamp(index + 1, words.len());
                line.push(&number.text, word.range.start..words[index - 1].range.end);
            }
            None => {
                index += 1;
                line.push(&word.folded, word.range.clone());
            }
        }
    }
    line
}
