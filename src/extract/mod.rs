//! Finds candidate values in a message: entities by gazetteer, built-in types by pattern.

pub(crate) mod cues;
mod dates;
mod digits;
mod gazetteer;
mod line;
mod numbers;
pub(crate) mod open;
mod spelling;
#[cfg(test)]
mod tests;
mod times;
pub(crate) mod words;

use crate::schema::{Entry, Schema, ValueType};
use crate::{Date, Result};
use gazetteer::Gazetteer;
use line::Line;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;
use words::Word;

/// Says whether a folded word is ordinary English, and so not a typo.
pub(crate) type Lexicon<'a> = &'a dyn Fn(&str) -> bool;

/// A canonical value, and every type that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub text: Arc<str>,
    pub types: Arc<[ValueType]>,
}

impl Value {
    /// What a sub-prompt repeats of it. A date is repeated as `said`, so that a reference date
    /// cannot change a decision.
    pub fn prompted<'a>(&'a self, said: &'a str) -> &'a str {
        if self.types.contains(&ValueType::Date) { said } else { &self.text }
    }
}

/// One reading of a stretch of text. "At 7" has three: 7, 07:00 and 19:00.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    /// Bytes of the text as typed.
    pub range: Range<usize>,
    pub value: Value,
}

struct Found {
    range: Range<usize>,
    kind: ValueType,
    value: Arc<str>,
}

impl Found {
    fn new(line: &Line, at: Range<usize>, kind: ValueType, value: &str) -> Option<Self> {
        Some(Self { range: line.typed(at)?, kind, value: value.into() })
    }

    /// Leftmost first, then longest.
    fn key(&self) -> (usize, Reverse<usize>) {
        (self.range.start, Reverse(self.range.end))
    }
}

#[derive(Clone)]
pub(crate) struct Extractor {
    /// The schema's, then one for each addition at run time.
    gazetteers: Vec<Arc<Gazetteer>>,
    /// The entities that are regular expressions.
    patterns: Arc<[(ValueType, regex::Regex)]>,
}

impl Extractor {
    pub fn new(schema: &Schema) -> Result<Self> {
        let entities = schema.entities.iter().map(|entity| &entity.entries[..]).enumerate();
        let patterns = (schema.entities.iter().enumerate())
            .filter_map(|(index, it)| Some((ValueType::Entity(index), it.pattern.clone()?)));
        Ok(Self {
            gazetteers: vec![Gazetteer::new(entities)?.into()],
            patterns: patterns.collect(),
        })
    }

    pub fn add(&mut self, entity: usize, entries: &[Entry]) -> Result<()> {
        self.gazetteers.push(Gazetteer::new([(entity, entries)])?.into());
        Ok(())
    }

    /// The mentions of the `wanted` types in `text`, in order. `words` is `text`, split.
    pub fn extract(
        &self,
        text: &str,
        words: &[Word],
        wanted: &[ValueType],
        today: Option<Date>,
        lexicon: Lexicon,
    ) -> Vec<Mention> {
        let line = digits::spell(words);
        let has_digits = line.text.bytes().any(|byte| byte.is_ascii_digit());
        let wants = |kind| wanted.contains(&kind);

        // An entity whose values are numbers is found as numbers are, in words as well as digits.
        let mut names: Vec<_> =
            self.gazetteers.iter().flat_map(|it| it.find(words, lexicon)).collect();
        for (kind, pattern) in self.patterns.iter() {
            let found = pattern.find_iter(text).filter(|it| words::spans_whole(words, it.range()));
            names.extend(found.map(|it| Found {
                range: it.range(),
                kind: *kind,
                value: it.as_str().into(),
            }));
        }
        let listed = |kind| !self.patterns.iter().any(|(own, _)| *own == kind);
        names.retain(|name| {
            wants(name.kind)
                && !(listed(name.kind) && is_count(&text[name.range.clone()], &name.value))
        });
        let mut typed: Vec<Found> = times::times(&line).collect();
        if wants(ValueType::Date) || has_digits {
            typed.extend(dates::dates(&line, text, today));
        }
        if wants(ValueType::Money) {
            typed.extend(numbers::money(&line));
        }
        typed.extend(numbers::counts(&line));

        // A time or date that no slot wants still hides its digits, as codes and names do.
        let names = longest(names);
        let mut typed = longest(typed);
        let in_name = covered(names.iter().map(|name| name.range.clone()).collect());
        let in_code = covered(numbers::codes(&line).collect());
        typed.retain(|found| {
            let bare = matches!(found.kind, ValueType::Number | ValueType::Money);
            in_name(&found.range).is_none_or(|name| name == found.range)
                && !(bare && in_code(&found.range).is_some())
        });

        let mut found = names;
        for reading in typed {
            if reading.kind == ValueType::Number {
                found.extend(self.entities_with(&reading.value).map(|kind| Found {
                    range: reading.range.clone(),
                    kind,
                    value: reading.value.clone(),
                }));
            }
            found.push(reading);
        }
        found.retain(|found| wants(found.kind));
        found.sort_by(|a, b| (a.key(), &a.value, a.kind).cmp(&(b.key(), &b.value, b.kind)));
        found
            .chunk_by(|a, b| a.range == b.range && a.value == b.value)
            .map(|same| Mention {
                range: same[0].range.clone(),
                value: Value {
                    text: same[0].value.clone(),
                    types: same.iter().map(|found| found.kind).collect(),
                },
            })
            .collect()
    }

    /// `text` as a value of type `kind`, and of every entity that lists it.
    pub fn value(&self, text: &str, kind: ValueType) -> Value {
        let types = std::iter::once(kind).chain(self.entities_with(text)).collect();
        Value { text: text.into(), types }
    }

    /// The entities that list exactly this value.
    pub fn entities_with(&self, value: &str) -> impl Iterator<Item = ValueType> {
        let words = words::split(value);
        let found = self.gazetteers.iter().flat_map(move |it| it.find_exact(&words, &|_| false));
        found.filter(move |found| &*found.value == value).map(|found| found.kind)
    }
}

fn is_count(typed: &str, value: &str) -> bool {
    typed == value && value.len() <= 3 && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// The leftmost, longest matches, with every reading of each.
fn longest(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(Found::key);
    let mut kept = 0..0;
    found.retain(|found| {
        if found.range.start >= kept.end {
            kept = found.range.clone();
        }
        found.range == kept
    });
    found
}

/// A look-up of the one of `ranges`, which are in order, that holds a given range.
fn covered(ranges: Vec<Range<usize>>) -> impl Fn(&Range<usize>) -> Option<Range<usize>> {
    move |inner| {
        let outer = ranges[..ranges.partition_point(|outer| outer.start <= inner.start)].last()?;
        (inner.end <= outer.end).then(|| outer.clone())
    }
}

/// Compiles a pattern over folded text. Line breaks and the indents after them are layout only.
fn pattern(source: &str) -> regex::Regex {
    let joined: String = source.lines().map(str::trim_start).collect();
    // ASCII classes compile far faster, and folding has already made digits ASCII.
    let ascii =
        joined.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]").replace(r"\w", "[0-9a-z]");
    regex::Regex::new(&ascii).expect("the built-in patterns are valid")
}
