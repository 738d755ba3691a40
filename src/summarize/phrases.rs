//! Sentences about the slots of any schema.
//!
//! The model writes a marker where a value belongs. A sentence passes only if all of it is made of
//! phrases that each fit one slot, and that slot's value then replaces the marker. So a value
//! keeps its spelling and case, and can be neither invented nor given to another slot.

use super::plain;
use crate::track::layout::{said, spoken};
use crate::{DONTCARE, SlotValue};
use regex::Regex;
use serde::Deserialize;
use std::collections::HashMap;

const MARKER: &str = "#";
/// What may join two clauses.
const LINKS: [&str; 3] = [", and ", " and ", ", "];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Phrasebook {
    /// What may stand before the domain's name, at the start of a sentence.
    openings: Vec<String>,
    frames: Vec<Frame>,
}

/// A way to state the slots whose spoken name and value match its patterns.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Frame {
    slot: Pattern,
    /// Without one, it takes any value but a yes, a no or `dontcare`.
    value: Option<Pattern>,
    /// `$1` is a group of `slot`.
    says: String,
    /// It follows the opening, as "from #" does. Other phrases are clauses.
    #[serde(default)]
    follows: bool,
}

/// Matches a whole text.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        Regex::new(&format!("(?s)^(?:{source})$")).map(Self)
    }
}

pub(crate) struct Phrase<'a> {
    pub slot: &'a str,
    /// As the model writes it.
    pub says: String,
    pub follows: bool,
    /// With the value in place.
    filled: String,
}

/// All that may be said of one domain's state.
pub(crate) struct Phrases<'a> {
    openings: Vec<String>,
    /// By slot, and then in the order of their frames.
    pub all: Vec<Phrase<'a>>,
}

impl Phrasebook {
    pub fn phrases<'a>(&self, domain: &str, slots: &[(&'a str, &SlotValue)]) -> Phrases<'a> {
        let mut all = Vec::from_iter(slots.iter().flat_map(|&(slot, held)| self.ways(slot, held)));
        // A phrase that fits two slots tells neither.
        let mut owners = HashMap::new();
        for Phrase { slot, says, .. } in &all {
            let owner = owners.entry(says.clone()).or_insert(Some(*slot));
            *owner = owner.filter(|it| it == slot);
        }
        all.retain(|it| owners[&it.says].is_some());
        let openings = self.openings.iter().map(|it| format!("{it} {}", spaced(domain)));
        Phrases { openings: openings.collect(), all }
    }

    fn ways<'a>(&self, slot: &'a str, held: &SlotValue) -> Vec<Phrase<'a>> {
        let (name, value) = (spaced(slot), plain::listed(held));
        let folded = said(&value).to_lowercase();
        let ordinary = !matches!(&*folded, "yes" | "no" | DONTCARE);
        let way = |frame: &Frame| {
            frame.value.as_ref().map_or(ordinary, |it| it.0.is_match(&folded)).then_some(())?;
            let groups = frame.slot.0.captures(&name)?;
            let parts = Vec::from_iter(frame.says.split(MARKER).map(|part| {
                let mut text = String::new();
                groups.expand(part, &mut text);
                text
            }));
            let (says, filled) = (parts.join(MARKER), parts.join(&value));
            Some(Phrase { slot, says, filled, follows: frame.follows })
        };
        self.frames.iter().filter_map(way).collect()
    }
}

/// A name as the model reads it.
fn spaced(name: &str) -> String {
    Vec::from_iter(spoken(name).split_whitespace()).join(" ")
}

fn starts(text: &str, words: &str) -> bool {
    text.strip_prefix(words).is_some_and(|it| it.is_empty() || it.starts_with([' ', ',']))
}

impl<'a> Phrases<'a> {
    /// The words at the start of `sentence` that name the domain.
    pub fn opening(&self, sentence: &str) -> Option<&str> {
        let fitting = self.openings.iter().filter(|it| starts(sentence, it));
        fitting.map(String::as_str).max_by_key(|it| it.len())
    }

    /// `sentence` with its values in place, and the slots that it states, if it passes.
    pub fn fill(&self, sentence: &str) -> Option<(String, Vec<&'a str>)> {
        let mut filled = self.opening(sentence).unwrap_or_default().to_owned();
        let (follows, mut rest, mut slots) =
            (!filled.is_empty(), &sentence[filled.len()..], Vec::new());
        let mut last = "";
        while !rest.is_empty() {
            let links = match (follows, slots.is_empty()) {
                (true, _) => &[" and ", " "][..],
                (false, true) => &[""],
                (false, false) => &LINKS,
            };
            let link = links.iter().find(|link| rest.starts_with(**link))?;
            rest = &rest[link.len()..];
            let fitting =
                self.all.iter().filter(|it| it.follows == follows && starts(rest, &it.says));
            let phrase = fitting.max_by_key(|it| it.says.len())?;
            if slots.contains(&phrase.slot) {
                return None;
            }
            rest = &rest[phrase.says.len()..];
            // "With 2 beds and with 1 bath" needs one "with".
            let (word, tail) = phrase.filled.split_once(' ').unwrap_or_default();
            let repeats = follows && *link == " and " && word == last;
            filled.extend([*link, if repeats { tail } else { &phrase.filled }]);
            last = word;
            slots.push(phrase.slot);
        }
        Some((filled, slots))
    }
}

#[cfg(test)]
mod tests {
    use crate::State;
    use crate::summarize::Wording;

    #[test]
    fn a_sentence_is_made_of_its_own_slots_phrases() {
        let state: State = serde_json::from_str(
            r#"{"Ferries_1": {"origin": "Århus", "to_port": "St. Malo #2", "number_of_cabins": "1",
                              "bikes": "3", "date": "Friday", "day": "Monday", "meals": ["tea", "supper"],
                              "has_wifi": "False", "pet_friendly": "yes", "deck": "dontcare"}}"#,
        )
        .unwrap();
        let slots = Vec::from_iter(state.iter().map(|(_, slot, value)| (slot, value)));
        let phrases = Wording::embedded().phrasebook.unwrap().phrases("Ferries_1", &slots);
        for (sentence, filled) in [
            (
                "the user is asking about ferries from # to port # with # cabin",
                Some(
                    "the user is asking about ferries from Århus to port St. Malo #2 with 1 cabin",
                ),
            ),
            (
                "the date is #, the day is # and the meals are #",
                Some("the date is Friday, the day is Monday and the meals are tea and supper"),
            ),
            (
                "it should be pet friendly and they do not want the wifi",
                Some("it should be pet friendly and they do not want the wifi"),
            ),
            (
                "the user is asking about ferries with # cabin and with # bikes",
                Some("the user is asking about ferries with 1 cabin and 3 bikes"),
            ),
            ("they have no preference about deck", Some("they have no preference about deck")),
            ("the user is asking about ferries on #", None),
            ("the user is asking about a train from #", None),
            ("the user is asking about ferries from cambridge", None),
            ("the user is asking about ferries from # from #", None),
            ("from #", None),
            ("the date is # at the hotel", None),
            ("the time is #", None),
            ("the deck is #", None),
            ("they want the wifi", None),
            ("it should not be pet friendly", None),
            ("they have no preference about date", None),
        ] {
            assert_eq!(phrases.fill(sentence).map(|it| it.0).as_deref(), filled, "{sentence}");
        }
    }
}
