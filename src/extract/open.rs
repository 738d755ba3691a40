//! Values that no schema lists: adjectives, adverbs and named entities, by lexicon and by shape.

use super::Lexicon;
use super::words::Word;
use once_cell::sync::Lazy;
use std::collections::HashSet;
use std::ops::Range;

type Words = Lazy<HashSet<&'static str>>;

static STOP_WORDS: Words =
    Lazy::new(|| include_str!("stop_words.txt").split_whitespace().collect());
/// Those that have none of the [`ENDINGS`].
static ADJECTIVES: Words =
    Lazy::new(|| include_str!("adjectives.txt").split_whitespace().collect());
const ENDINGS: [&str; 13] =
    ["ly", "ous", "ful", "ive", "able", "ible", "ish", "ese", "ian", "ean", "ical", "ic", "less"];
/// What may join the parts of a name.
const JOINERS: [&str; 9] = ["of", "the", "and", "de", "van", "&", "-", "'", "s"];

/// Whether a word is neither a stop word nor punctuation.
pub(crate) fn has_meaning(word: &Word) -> bool {
    !word.punctuation && !STOP_WORDS.contains(&*word.folded)
}

/// The bytes of each run of capitalised or rare words, with a house number if it has one.
pub(crate) fn names(words: &[Word], lexicon: Lexicon) -> Vec<Range<usize>> {
    let digits = |word: &Word| word.folded.bytes().all(|byte| byte.is_ascii_digit());
    let named = |at: usize| {
        let word = &words[at];
        // A sentence's first word has a capital whatever it is.
        let opens = at == 0 || matches!(&*words[at - 1].folded, "." | "!" | "?");
        let alone = words.len() == 1 || words.get(at + 1).is_some_and(|next| next.capitalised);
        let capital = word.capitalised && (!opens || alone);
        has_meaning(word) && !digits(word) && (capital || !lexicon(&word.folded))
    };
    let (mut names, mut last) = (Vec::<Range<usize>>::new(), 0);
    for at in (0..words.len()).filter(|&at| named(at)) {
        let joined = at - last <= 3
            && words[last..at].iter().skip(1).all(|word| JOINERS.contains(&&*word.folded));
        match names.last_mut() {
            Some(name) if joined => name.end = words[at].range.end,
            _ => {
                let number = words[..at].last().filter(|word| digits(word));
                names.push(number.unwrap_or(&words[at]).range.start..words[at].range.end);
            }
        }
        last = at;
    }
    names
}

/// The bytes of each adjective and adverb that is not a stop word.
pub(crate) fn qualities(words: &[Word]) -> impl Iterator<Item = Range<usize>> {
    let describes = |word: &str| {
        let ends = |ending: &&str| word.strip_suffix(ending).is_some_and(|stem| stem.len() > 2);
        ADJECTIVES.contains(word) || ENDINGS.iter().any(ends)
    };
    let found = words.iter().filter(move |word| has_meaning(word) && describes(&word.folded));
    found.map(|word| word.range.clone())
}
