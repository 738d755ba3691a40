//! Finds entity values with one Aho-Corasick automaton.
//!
//! Names and messages are both reduced to singular words with no spaces between them, so that
//! "King's Lynn", "kings-lynn" and "kingslynn" are one key. A match must still start and end at a
//! word boundary.

use super::line::Line;
use super::spelling::Speller;
use super::words::{self, Word};
use super::{Found, Lexicon};
use crate::schema::{Entry, ValueType};
use crate::{Error, Result};
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use std::sync::Arc;

/// Stands where punctuation ends a phrase, so that "north. American" is no cuisine.
const PAUSE: char = '|';

/// A one-word name of this many letters may be typed as several words: "guest house".
const SPLIT_LETTERS: usize = 6;

pub(super) struct Gazetteer {
    automaton: AhoCorasick,
    /// What each pattern stands for.
    targets: Vec<Target>,
    speller: Speller,
}

struct Target {
    entity: usize,
    value: Arc<str>,
    form: Form,
}

/// What a pattern is made of, from the least to the most doubtful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Phrase,
    Word,
    /// One word, left over from a name such as "The Place".
    Bare,
}

impl Gazetteer {
    /// A gazetteer of entities, each given by its index and entries.
    pub fn new<'a>(entities: impl IntoIterator<Item = (usize, &'a [Entry])>) -> Result<Self> {
        let (mut patterns, mut targets, mut vocabulary) = (Vec::new(), Vec::new(), Vec::new());
        for (index, entries) in entities {
            for entry in entries {
                let value: Arc<str> = entry.value.as_str().into();
                let mut keys = Vec::new();
                for name in std::iter::once(&entry.value).chain(&entry.synonyms) {
                    let words = words::split(name);
                    keys.extend(keys_of(&words));
                    vocabulary.extend(words.into_iter().map(|word| word.folded));
                }
                keys.sort_unstable();
                keys.dedup_by(|a, b| a.0 == b.0);
                for (key, form) in keys.into_iter().filter(|(key, _)| !key.is_empty()) {
                    patterns.push(key);
                    targets.push(Target { entity: index, value: value.clone(), form });
                }
            }
        }
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(patterns)
            .map_err(|why| Error::Schema(format!("its entities are too large: {why}")))?;
        Ok(Self { automaton, targets, speller: Speller::new(vocabulary) })
    }

    /// Every match, overlapping ones included, in the words as typed and with typos corrected.
    pub fn find(&self, words: &[Word], lexicon: Lexicon) -> Vec<Found> {
        let mut found = self.find_exact(words, lexicon);
        if let Some(corrected) = self.speller.correct(words, lexicon) {
            let mut more = self.find_exact(&corrected, lexicon);
            more.retain(|guess| found.binary_search_by_key(&guess.key(), Found::key).is_err());
            found.extend(more);
        }
        found
    }

    pub fn find_exact(&self, words: &[Word], lexicon: Lexicon) -> Vec<Found> {
        let line = reduce(words);
        let mut found: Vec<Found> = self
            .automaton
            .find_overlapping_iter(&line.text)
            .filter_map(|hit| {
                let Target { entity, value, form } = &self.targets[hit.pattern()];
                let range = line.typed(hit.range())?;
                let word = &words[words.partition_point(|word| word.range.start < range.start)];
                // Without its article or a capital, an ordinary word is not a name.
                let ordinary = *form == Form::Bare && !word.capitalised && lexicon(&word.folded);
                // Short words turn up by chance across a gap: "we'd" is not "Wed".
                let split = line.words_in(hit.range()) > 1;
                if ordinary || (*form != Form::Phrase && split && hit.len() < SPLIT_LETTERS) {
                    return None;
                }
                Some(Found { range, kind: ValueType::Entity(*entity), value: value.clone() })
            })
            .collect();
        found.sort_by_key(Found::key);
        found
    }
}

/// The ways in which a name may appear in a reduced message, each with its form.
fn keys_of(name: &[Word]) -> Vec<(String, Form)> {
    let mut keys = Vec::new();
    let without_article = name.split_first().filter(|(first, _)| first.folded == "the");
    for words in std::iter::once(name).chain(without_article.map(|(_, rest)| rest)) {
        let form = match (words.len(), name.len()) {
            (1, 1) => Form::Word,
            (1, _) => Form::Bare,
            _ => Form::Phrase,
        };
        let key = reduce(words).text;
        if !key.contains(['+', '#']) {
            let letters = words.iter().filter(|word| !word.punctuation);
            let run_together: String = letters.map(|word| word.folded.as_str()).collect();
            keys.push((singular(&run_together), form));
        }
        keys.push((key.replace(PAUSE, ""), form));
        keys.push((key.trim_matches(PAUSE).to_owned(), form));
    }
    keys
}

fn reduce(words: &[Word]) -> Line {
    let mut line = Line::default();
    for (index, word) in words.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |i| words[i].folded.as_str());
        let spaced_after = words.get(index + 1).is_none_or(|next| !next.glued);
        match word.folded.as_str() {
            "," | ";" | "!" | "?" => line.text.push(PAUSE),
            // After one or two letters, a full stop marks an abbreviation.
            "." if spaced_after && before.len() > 2 => line.text.push(PAUSE),
            "&" => line.push("and", word.range.clone()),
            // These tell "C++" from "C" and "A+" from "A".
            "+" | "#" => line.push(&word.folded, word.range.clone()),
            _ if word.punctuation => {}
            // A possessive goes the way of a plural, as people often leave the apostrophe out.
            "s" if before == "'" && word.glued => line.extend(word.range.end),
            "saint" => line.push("st", word.range.clone()),
            folded => line.push(&singular(folded), word.range.clone()),
        }
    }
    line
}

/// A form that a word shares with its plural. It need not be a word itself.
fn singular(word: &str) -> String {
    const ENDINGS: [(&str, &str); 10] = [
        ("ies", "y"),
        ("ie", "y"),
        ("oes", "o"),
        ("oe", "o"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("xes", "x"),
        ("sses", "ss"),
        ("ss", "ss"),
        ("s", ""),
    ];
    ENDINGS
        .iter()
        .filter(|_| word.len() > 3)
        .find_map(|(ending, stem)| Some(format!("{}{stem}", word.strip_suffix(ending)?)))
        .unwrap_or_else(|| word.to_owned())
}
