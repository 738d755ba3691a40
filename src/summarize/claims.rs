//! Reads a summary back: which values each sentence states, and for which slots.

use super::settings::{Stems, Wording};
use crate::extract::words::{self, Word};
use crate::metrics::spelling;
use crate::schema::ValueType;
use crate::track::layout::{Layout, spoken};
use crate::{Date, Message, Role, State};
use std::collections::HashSet;
use std::ops::Range;

const DENIALS: [&str; 3] = ["no", "not", "without"];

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
}

/// One stated value.
pub(crate) struct Claim<'a> {
    /// What its words can mean, such as a count or an hour.
    readings: Vec<String>,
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

impl<'a> Reader<'a> {
    fn values(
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
        found.into_iter().map(|it| (it.range, it.value.text.to_string())).collect()
    }

    /// The stretches of `text` that are values, in order, each with its readings.
    fn stretches(&self, text: &str, words: &[Word]) -> Vec<(Range<usize>, Vec<String>)> {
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
        let mut stretches: Vec<(Range<usize>, Vec<String>)> = Vec::new();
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
        let (schema, words) = (&*self.layout.schema, words::split(text));
        let mut stretches = self.stretches(text, &words);
        let in_name = |word: &Word| {
            let holds =
                |at: &Range<usize>| at.len() > word.range.len() && at.contains(&word.range.start);
            stretches.iter().any(|(at, _)| holds(at))
        };
        let prose = Vec::from_iter(words.iter().filter(|it| !it.punctuation && !in_name(it)));
        let place = |name: &str| {
            let name = spoken(name);
            let parts = Vec::from_iter(name.split_whitespace());
            let spells = |run: &[&Word]| run.iter().map(|it| &*it.folded).eq(parts.iter().copied());
            prose.windows(parts.len().max(1)).position(spells)
        };
        let named = Vec::from_iter(schema.domains().filter(|domain| place(domain).is_some()));
        // "The hotel" names the domain, though it is also a type of lodging.
        stretches.retain(|(at, _)| {
            self.label(text, at).is_some() || !named.contains(&&text[at.clone()])
        });
        let mut claims = Vec::from_iter(stretches.into_iter().map(|(at, readings)| {
            let label = self.label(text, &at);
            let ruled_out = if label.is_some() { Vec::new() } else { self.ruled_out(&at, &prose) };
            Claim { readings, label, ruled_out }
        }));
        let mut features = HashSet::new();
        for slot in schema.slots.iter().filter(|slot| slot.types.contains(&ValueType::Boolean)) {
            let Some(at) = place(&slot.name).filter(|_| features.insert(&slot.name)) else {
                continue;
            };
            let end =
                prose[at + spoken(&slot.name).split_whitespace().count().max(1) - 1].range.end;
            let denied = match text[end..].strip_prefix(": ") {
                Some(rest) if rest.starts_with("no preference") => continue,
                Some(rest) => rest.starts_with("no"),
                None => prose[..at].iter().any(|word| DENIALS.contains(&&*word.folded)),
            };
            let readings = vec![if denied { "no" } else { "yes" }.to_owned()];
            claims.push(Claim { readings, label: Some(&slot.name), ruled_out: Vec::new() });
        }
        let made = self.wording.requests.iter().filter(|(word, _)| place(word).is_some());
        Sentence { named, claims, requests: made.map(|(_, stems)| &stems[..]).collect() }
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

    /// The spelling of every value that anyone said.
    pub fn said(&self, messages: &[Message], today: Option<Date>) -> HashSet<String> {
        let mut said = HashSet::new();
        for Message { content, .. } in messages {
            let words = words::split(content);
            let mended = self.values(content, &words, today, false).into_iter().map(|it| it.1);
            let typed = self.stretches(content, &words).into_iter().flat_map(|it| it.1);
            said.extend(mended.chain(typed).map(|value| spelling("", &value)));
        }
        said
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

impl Claim<'_> {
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

    /// Whether it is a yes or no, or one of the values that [`Reader::said`] gave.
    pub fn was_said(&self, said: &HashSet<String>) -> bool {
        self.readings
            .iter()
            .any(|it| matches!(&**it, "yes" | "no") || said.contains(&spelling("", it)))
    }
}
