//! Words that stand for a value without naming one: indifference, negation and references.

use super::line::Line;
use super::words::Word;
use super::{digits, open, pattern};
use once_cell::sync::Lazy;
use regex::Regex;
use std::ops::Range;

static INDIFFERENT: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"\b(?:(?:(?:do|does|is|would)n'?t|not)(?: \w+){0,3}?[ ]
            (?:matter|care|mind|prefer\w*|picky|fussy|fussed|bothered|important|particular|
            concerned|need)|
        no(?: \w+)? preferences?|nothing (?:in particular|specific)|not really|not particularly|
        whatever|whichever|whenever|wherever|either|flexible|surprise me|up to you|open to|
        any(?:thing|where|time)?(?: \w+){0,4}? (?:fine|ok|okay|do|works?|good|great)|
        any(?:where|time)|any (?:area|part|price|type|kind|sort|day|time)|^any(?:thing)?)\b",
    )
});
static REFERS: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"\b(?:same|between|near|nearby|close|both|taxi|cab|that day|in time|
        (?:from|to|at|leave|leaving|for) (?:there|my|our)|(?:from|leave|leaving) the)\b",
    )
});
static ALONE: Lazy<Regex> =
    Lazy::new(|| pattern(r"\b(?:(?:just|only)(?: for)? me|myself|alone|on my own)\b"));

const NEGATORS: [&str; 7] = ["not", "no", "t", "dont", "doesnt", "without", "never"];
/// Words that may stand between a negator and its value: "not too dear", "not want a hotel".
const DEGREES: [&str; 11] =
    ["too", "very", "so", "that", "really", "overly", "be", "want", "a", "an", "anything"];
/// How many words before a feature's name a negator may stand: "do not need free parking".
const NEGATION_REACH: usize = 5;

/// The cues in one message. Ranges are bytes of it.
pub(crate) struct Cues<'a> {
    words: &'a [Word],
    line: Line,
}

impl<'a> Cues<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        Self { words, line: digits::spell(words) }
    }

    fn find(&self, pattern: &Regex) -> Option<Range<usize>> {
        pattern.find_iter(&self.line.text).find_map(|found| self.line.typed(found.range()))
    }

    /// Words such as "not important".
    pub fn indifference(&self) -> Option<Range<usize>> {
        self.find(&INDIFFERENT)
    }

    /// Words such as "just me".
    pub fn alone(&self) -> Option<Range<usize>> {
        self.find(&ALONE)
    }

    /// Whether it may point to an earlier value, as "the same day" does.
    pub fn refers(&self) -> bool {
        REFERS.is_match(&self.line.text)
    }

    /// Whether a negator comes just before the word that starts at `byte`.
    pub fn negates(&self, byte: usize) -> bool {
        let before = &self.words[..self.words.partition_point(|word| word.range.start < byte)];
        let at = before.iter().rposition(|word| !DEGREES.contains(&&*word.folded));
        // A "no" that opens the message answers the assistant: "no Friday is better".
        let word = at.map(|at| (at, &*before[at].folded));
        word.is_some_and(|it| NEGATORS.contains(&it.1) && it != (0, "no"))
    }

    /// The last mention of a yes-or-no feature that `about` describes, and whether it is denied.
    pub fn feature(&self, about: &[Word]) -> Option<(Range<usize>, bool)> {
        let names = |said: &str| about.iter().any(|it| it.folded == said && open::has_meaning(it));
        let at = (0..self.words.len()).rfind(|&at| match &self.words[at..] {
            [a, dash, b, ..] if dash.folded == "-" && names(&(a.folded.clone() + &b.folded)) => {
                true
            }
            rest => names(&rest[0].folded),
        })?;
        let clause = self.words[..at].iter().rev().take_while(|word| {
            !matches!(&*word.folded, "," | "." | "?" | "!" | ";" | "but" | "as")
        });
        let denied = clause.take(NEGATION_REACH).any(|word| NEGATORS.contains(&&*word.folded));
        Some((self.words[at].range.clone(), denied))
    }
}
