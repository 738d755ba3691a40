//! Reads a summary back: which values each sentence states, and for which slots.

use super::settings::{Stems, Wording};
use crate::extract::Mention;
use crate::extract::words::{self, Word};
use crate::metrics::spelling;
use crate::schema::ValueType;
use crate::track::layout::{Layout, spoken};
use crate::{DONTCARE, Date, Message, Role, State};
use std::collections::HashSet;
use std::ops::Range;

const DENIALS: [&str; 3] = ["no", "not", "without"];

/// Where a value stands in a text, and what its words can mean.
type Stretch = (Range<usize>, Vec<String>);

pub(crate) struct Reader<'a> {
    pub layout: &'a Layout,
    pub wording: &'a Wording,
    /// The state that was summarised. No extractor could find its free-text values.
    pub state: &'a State,
}

pub(crate) struct Sentence<'a> {
    /// The domains that it names.
    pub named: Vec<&'a str>,
    pub claims: Vec<Claim<'a>>,
    /// For each request that it reports, the stems of words that make it.
    requests: Vec<&'a [String]>,
    /// It has a word that is neither the model's own nor part of a value, such as a garbled name.
    pub stray: bool,
    /// Its words with a digit that are part of no value, such as phone numbers.
    codes: Vec<String>,
}

/// One stated value.
pub(crate) struct Claim<'a> {
    /// What its words can mean, such as a count or an hour.
    pub readings: Vec<String>,
    /// The slot that the sentence calls it by, as in "day: friday" or "with parking".
    label: Option<&'a str>,
    /// The slots that the words around it rule out.
    ruled_out: Vec<&'a str>,
}

/// The sentences of a summary, without their full stops.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split(". ").map(|it| it.trim().trim_end_matches('.'));
    all.filter(|it| it.chars().any(char::is_alphanumeric))
}

fn has_stem(word: &Word, stems: &[String]) -> bool {
    stems
        .iter()
        .any(|stem| word.folded == *stem || (stem.len() > 2 && word.folded.starts_with(stem)))
}

/// Which of `prose` spell the name of a domain or a slot.
fn place(prose: &[&Word], name: &str) -> Option<Range<usize>> {
    let name = spoken(name);
    let parts = Vec::from_iter(name.split_whitespace());
    let spells = |run: &[&Word]| run.iter().map(|it| &*it.folded).eq(parts.iter().copied());
    prose.windows(parts.len().max(1)).position(spells).map(|at| at..at + parts.len())
}

impl<'a> Reader<'a> {
    pub(super) fn values(
        &self,
        text: &str,
        words: &[Word],
        today: Option<Date>,
        exact: bool,
    ) -> Vec<(Range<usize>, String)> {
        let entities = (0..self.layout.schema.entities.len()).map(ValueType::Entity);
        let used =
            |kind: &ValueType| self.layout.schema.slots.iter().any(|it| it.types.contains(kind));
        let built_in = [ValueType::Date, ValueType::Money].into_iter().filter(used);
        let types = Vec::from_iter(
            [ValueType::Time, ValueType::Number].into_iter().chain(built_in).chain(entities),
        );
        // A word that counts as English is never mended, so a garbled name cannot pass as real.
        let found = self.layout.extractor.extract(text, words, &types, today, &|_| exact);
        let value = |Mention { mut range, value }| {
            // In "the hotel's name", the ending is no part of the value.
            if text[range.clone()].strip_suffix("'s") == Some(&value.text) {
                range.end -= "'s".len();
            }
            (range, value.text.to_string())
        };
        found.into_iter().map(value).collect()
    }

    /// The stretches of `text` that are values, in order, each with its readings.
    pub(super) fn stretches(&self, text: &str, words: &[Word]) -> Vec<Stretch> {
        let (mut found, lower) = (self.values(text, words, None, true), text.to_ascii_lowercase());
        for value in self.state.iter().flat_map(|(.., held)| held.as_slice()) {
            if !matches!(&**value, "" | "yes" | "no") {
                let places = lower
                    .match_indices(&value.to_ascii_lowercase())
                    .map(|(at, it)| at..at + it.len())
                    .collect::<Vec<_>>();
                let whole = places.into_iter().filter(|at| words::spans_whole(words, at.clone()));
                found.extend(whole.map(|at| (at, value.clone())));
            }
        }
        found.sort_by_key(|(at, _)| (at.start, std::cmp::Reverse(at.end)));
        let mut stretches: Vec<Stretch> = Vec::new();
        for (at, value) in found {
            match stretches.last_mut() {
                Some((last, readings)) if *last == at => readings.push(value),
                Some((last, _)) if at.end <= last.end => {}
                _ => stretches.push((at, vec![value])),
            }
        }
        stretches
    }

    pub fn read(&self, text: &str) -> Sentence<'a> {
        let words = words::split(text);
        let stretches = self.stretches(text, &words);
        let holder = |word: &Word| stretches.iter().find(|(at, _)| at.contains(&word.range.start));
        let in_name = |word: &Word| holder(word).is_some_and(|(at, _)| at.len() > word.range.len());
        let prose = Vec::from_iter(words.iter().filter(|it| !it.punctuation && !in_name(it)));
        let has = |name: &str| place(&prose, name).is_some();
        let named = Vec::from_iter(self.layout.schema.domains().filter(|domain| has(domain)));
        let stray = self.wording.words.as_ref().is_some_and(|own| {
            prose.iter().any(|word| !own.contains(&word.folded) && holder(word).is_none())
        });
        let is_code =
            |word: &&&Word| word.folded.contains(char::is_numeric) && holder(word).is_none();
        let codes = prose.iter().filter(is_code).map(|word| word.folded.clone()).collect();
        let made = self.wording.requests.iter().filter(|(word, _)| has(word));
        let requests = made.map(|(_, stems)| &stems[..]).collect();
        // "The hotel" names the domain, though it is also a type of lodging.
        let values = stretches.iter().filter_map(|(at, readings)| match self.label(text, at) {
            None if named.iter().any(|it| spoken(it) == text[at.clone()]) => None,
            None => Some(Claim {
                readings: readings.clone(),
                label: None,
                ruled_out: self.ruled_out(at, &prose),
            }),
            label => Some(Claim { readings: readings.clone(), label, ruled_out: Vec::new() }),
        });
        let others = self.waivers(text).unwrap_or_else(|| self.features(text, &prose));
        let claims = values.chain(others).collect();
        Sentence { named, claims, requests, stray, codes }
    }

    /// A yes or a no for each boolean slot that the sentence names.
    fn features(&self, text: &str, prose: &[&Word]) -> Vec<Claim<'a>> {
        let mut seen = HashSet::new();
        let slots = self.layout.schema.slots.iter();
        let booleans = slots.filter(|slot| slot.types.contains(&ValueType::Boolean));
        let claim = |name: &'a str| {
            let at = place(prose, name).filter(|_| seen.insert(name))?;
            let denied = match text[prose[at.end - 1].range.end..].strip_prefix(": ") {
                Some(rest) if rest.starts_with("no preference") => return None,
                Some(rest) => rest.starts_with("no"),
                None => prose[..at.start].iter().any(|word| DENIALS.contains(&&*word.folded)),
            };
            Some(Claim::labelled(name, if denied { "no" } else { "yes" }))
        };
        booleans.map(|slot| &*slot.name).filter_map(claim).collect()
    }

    /// A `dontcare` for each slot in "no preference for the area and price range of the hotel".
    fn waivers(&self, text: &str) -> Option<Vec<Claim<'a>>> {
        let (list, _) = text.split_once(" no preference for the ")?.1.rsplit_once(" of the ")?;
        let nouns = list.split(", ").flat_map(|it| it.split(" and "));
        let slot = |noun| self.wording.nouns.iter().find(|it| it.1 == noun).map_or("", |it| it.0);
        Some(nouns.map(|noun| Claim::labelled(slot(noun), DONTCARE)).collect())
    }

    /// The longest slot name that stands before the value at `at`, with a colon or "is".
    fn label(&self, text: &str, at: &Range<usize>) -> Option<&'a str> {
        let before = [": ", " is "].iter().find_map(|link| text[..at.start].strip_suffix(link))?;
        let before = format!(" {}", before.to_lowercase());
        let names = self.layout.schema.slots.iter().map(|slot| &*slot.name);
        names
            .filter(|name| before.ends_with(&format!(" {}", spoken(name))))
            .max_by_key(|name| name.len())
    }

    fn ruled_out(&self, at: &Range<usize>, prose: &[&Word]) -> Vec<&'a str> {
        let others = |group: &'a Stems, words: &[&Word]| {
            let marks = |word: &&Word| group.iter().find(|(_, stems)| has_stem(word, stems));
            let marked = words.iter().rev().find_map(marks).map(|(slot, _)| slot);
            group.keys().filter(move |&slot| marked.is_some_and(|it| it != slot)).map(|it| &**it)
        };
        let before = &prose[..prose.partition_point(|word| word.range.end <= at.start)];
        let after = &prose[prose.partition_point(|word| word.range.start < at.end)..];
        let before = self.wording.before.iter().flat_map(|group| others(group, before));
        let after =
            self.wording.after.iter().flat_map(|group| others(group, &after[..after.len().min(1)]));
        before.chain(after).collect()
    }
}

impl Sentence<'_> {
    /// The domain of `state` that bears out most of its claims, and the slot that bears out each.
    /// If it names any domains, those alone count.
    pub fn support<'s>(&self, state: &'s State) -> Option<(&'s str, Vec<Option<&'s str>>)> {
        let mut domains = Vec::from_iter(state.iter().map(|(domain, ..)| domain));
        domains.dedup();
        domains.retain(|domain| self.named.is_empty() || self.named.contains(domain));
        let slots = |domain| {
            let mut slots: Vec<Option<&str>> = Vec::new();
            // "2 people for 2 days" states two slots.
            for claim in &self.claims {
                let options = Vec::from_iter(claim.slots(state, domain));
                let new = options.iter().find(|it| !slots.contains(&Some(it)));
                slots.push(new.or(options.first()).copied());
            }
            (domain, slots)
        };
        domains.into_iter().rev().map(slots).max_by_key(|(_, slots)| slots.iter().flatten().count())
    }

    /// Whether it has a code or a phone number that is in no message.
    pub fn invents_a_code(&self, messages: &[Message]) -> bool {
        let has = |it: &Message, code| words::split(&it.content).iter().any(|it| it.folded == code);
        self.codes.iter().any(|code| !messages.iter().any(|it| has(it, code.as_str())))
    }

    /// Whether the user has a word for each request that it reports.
    pub fn was_asked(&self, messages: &[Message]) -> bool {
        let mut open = self.requests.clone();
        let mut said = messages.iter().rev().filter(|it| it.role == Role::User);
        while let Some(message) = said.next().filter(|_| !open.is_empty()) {
            let words = words::split(&message.content);
            open.retain(|stems| !words.iter().any(|word| has_stem(word, stems)));
        }
        open.is_empty()
    }

    pub fn reports_requests(&self) -> bool {
        !self.requests.is_empty()
    }
}

impl<'a> Claim<'a> {
    fn labelled(slot: &'a str, value: &str) -> Self {
        Self { readings: vec![value.to_owned()], label: Some(slot), ruled_out: Vec::new() }
    }

    fn slots<'s>(&self, state: &'s State, domain: &str) -> impl Iterator<Item = &'s str> {
        let holds = move |&(own, slot, held): &(&str, &str, &crate::SlotValue)| {
            let is = |value: &String, reading: &String| {
                // "The college" may stand for a name that holds the word.
                let kind = slot == "name" && reading.parse::<u32>().is_err();
                spelling(slot, value) == spelling(slot, reading)
                    || (kind && value.split(' ').any(|word| word.eq_ignore_ascii_case(reading)))
            };
            own == domain
                && self.label.is_none_or(|label| label == slot)
                && !self.ruled_out.contains(&slot)
                && held.as_slice().iter().any(|value| self.readings.iter().any(|it| is(value, it)))
        };
        state.iter().filter(holds).map(|(_, slot, _)| slot)
    }
}
