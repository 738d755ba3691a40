//! Splits text into folded words that remember where they were typed.

use std::ops::Range;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A run of letters and digits, or one other visible character.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Bytes of the text as typed.
    pub range: Range<usize>,
    /// Lower case, without accents, and with plain quotes and dashes.
    pub folded: String,
    /// No space comes before it.
    pub glued: bool,
    pub punctuation: bool,
    pub capitalised: bool,
}

pub(crate) fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut glued = false;
    for (start, typed) in text.char_indices() {
        let end = start + typed.len_utf8();
        let punctuation = !typed.is_alphanumeric();
        let last = words.last_mut().filter(|_| glued);
        if typed.is_whitespace() || typed.is_control() {
            glued = false;
        } else if is_invisible(typed) {
            // It belongs to no word, and does not split one.
        } else if is_combining_mark(typed) {
            if let Some(word) = last {
                word.range.end = end;
            }
        } else if let Some(word) = last.filter(|word| !word.punctuation && !punctuation) {
            word.range.end = end;
            fold(typed, &mut word.folded);
        } else {
            let mut folded = String::new();
            fold(typed, &mut folded);
            let capitalised = typed.is_uppercase();
            words.push(Word { range: start..end, folded, glued, punctuation, capitalised });
            glued = true;
        }
    }
    words
}

/// Whether `bytes` starts where one of `words` does, and ends where one does.
pub(crate) fn spans_whole(words: &[Word], bytes: Range<usize>) -> bool {
    !bytes.is_empty()
        && words.binary_search_by_key(&bytes.start, |word| word.range.start).is_ok()
        && words.binary_search_by_key(&bytes.end, |word| word.range.end).is_ok()
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn fold(typed: char, out: &mut String) {
    match typed {
        _ if typed.is_ascii() => out.push(typed.to_ascii_lowercase()),
        '‘' | '’' | 'ʼ' | '´' => out.push('\''),
        '“' | '”' => out.push('"'),
        '\u{2010}'..='\u{2015}' | '−' => out.push('-'),
        _ => {
            for letter in typed.nfkd().flat_map(char::to_lowercase) {
                match letter {
                    _ if is_combining_mark(letter) || letter == ' ' => {}
                    // Unicode gives these no decomposition, but people type them without the mark.
                    'ß' => out.push_str("ss"),
                    'æ' => out.push_str("ae"),
                    'œ' => out.push_str("oe"),
                    'ø' => out.push('o'),
                    'ł' => out.push('l'),
                    'đ' => out.push('d'),
                    'ı' => out.push('i'),
                    _ => out.push(letter),
                }
            }
        }
    }
}
