//! Checks written sentences against the belief state.

use super::claims::{Reader, Sentence};
use crate::{DONTCARE, Message};
use std::collections::BTreeSet;

/// What the sentences so far have got right and wrong.
#[derive(Clone)]
pub(crate) struct Review<'a> {
    reader: &'a Reader<'a>,
    messages: &'a [Message],
    seen: BTreeSet<String>,
    /// The domains and slots that passing sentences state.
    pub stated: BTreeSet<(&'a str, &'a str)>,
    /// The domains that a failed sentence named.
    pub wrong: BTreeSet<&'a str>,
}

impl<'a> Review<'a> {
    pub fn new(reader: &'a Reader<'a>, messages: &'a [Message]) -> Self {
        Self { reader, messages, seen: [].into(), stated: [].into(), wrong: [].into() }
    }

    /// Passes a sentence whose values one domain of the state holds, in the roles that the
    /// sentence gives them. A value that the user corrected or never gave fails, and so does a
    /// sentence with nothing new, a stray word, or a question that the user did not ask.
    pub fn passes(&mut self, text: &str) -> bool {
        if !self.seen.insert(text.replace(',', "")) {
            return false;
        }
        let sentence = self.reader.read(text);
        if sentence.invents_a_code(self.messages) {
            return false;
        }
        // A sentence with no value in it has to report what the user asked about.
        if sentence.claims.is_empty() {
            return !sentence.stray
                && sentence.reports_requests()
                && sentence.was_asked(self.messages);
        }
        // A value that is given twice, as in "at 19:00, from ely to 19:00", has no slot of its own.
        let distinct = |slots: &[Option<&str>]| {
            BTreeSet::from_iter(slots.iter().flatten()).len() == slots.len()
        };
        match sentence.support(self.reader.state) {
            Some((domain, slots))
                if !sentence.stray && distinct(&slots) && self.is_exact(&sentence) =>
            {
                let known = self.stated.len();
                self.stated.extend(slots.into_iter().flatten().map(|slot| (domain, slot)));
                self.stated.len() > known
            }
            // "Does it have parking?" is a request, though it reads as a wish.
            _ if sentence.reports_requests() => false,
            _ => {
                self.wrong.extend(sentence.named);
                false
            }
        }
    }

    /// A model that states every wish may not put "the college" for a name: perhaps nobody said it.
    fn is_exact(&self, sentence: &Sentence) -> bool {
        let values = || self.reader.state.iter().flat_map(|(.., held)| held.as_slice());
        let held = |reading: &String| values().any(|it| it.eq_ignore_ascii_case(reading));
        !self.reader.wording.complete
            || sentence.claims.iter().all(|it| it.readings.iter().any(held))
    }

    /// The domains with a wish still unstated. Of a model that need not state them all, only those
    /// of which it has stated nothing or got something wrong.
    pub fn missed(&self) -> BTreeSet<&'a str> {
        let open = self.reader.state.iter().filter(|&(domain, slot, value)| {
            value.as_slice() != [DONTCARE] && !self.stated.contains(&(domain, slot))
        });
        let untouched = |domain: &str| !self.stated.iter().any(|(own, _)| *own == domain);
        let complete = self.reader.wording.complete;
        open.map(|it| it.0)
            .filter(|it| complete || self.wrong.contains(it) || untouched(it))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summarize::{Wording, claims::sentences};
    use crate::track::layout::Layout;
    use crate::{Role, Schema};

    #[test]
    fn a_sentence_must_agree_with_the_state() {
        let schema = Schema::from_json(include_str!("../../models/tracker/schema.json")).unwrap();
        let state = serde_json::from_str(
            r#"{"train": {"departure": "ely", "destination": "norwich", "arrive": "09:30",
                          "leave": "dontcare"},
                "hotel": {"area": "north", "people": "2", "stay": "5", "parking": "yes",
                          "name": "avalon"},
                "attraction": {"name": "clare college", "area": "west"}}"#,
        );
        let reader = Reader {
            layout: &Layout::new(schema).unwrap(),
            wording: &Wording { complete: false, ..Wording::embedded() },
            state: &state.unwrap(),
        };
        let messages = [Message::new(Role::User, "What is their postal code?").unwrap()];
        // Each summary, how many of its sentences pass, and the domain that it gets right.
        for (summary, passed, covered) in [
            ("this train departs from ely and arrives in norwich at 09:30.", 1, "train"),
            ("the hotel is in the north. it is for 2 people and 5 days.", 2, "hotel"),
            ("For the hotel, the user wants people: 2; stay: 5; parking: yes.", 1, "hotel"),
            ("the college is in the west.", 1, "attraction"),
            ("the user asks for the postcode. the user asks for the car type.", 1, ""),
            ("the hotel is in the north. the hotel is in the north.", 1, "hotel"),
            ("the hotel is in the north. the user wants a hotel in the north.", 1, "hotel"),
            ("the hotel is in the north. the hotel is for 5 people.", 1, ""),
            ("this train departs from norwich and arrives in ely.", 0, ""),
            ("this train departs from ely and arrives in ely.", 0, ""),
            ("For the train, the user wants departure: norwich; destination: ely.", 0, ""),
            ("this train leaves at 09:30.", 0, ""),
            ("this train arrives at 09:30, and departure is 09:30.", 0, ""),
            ("this train arrives at 09:30, from ely to 09:30.", 0, ""),
            ("this train arrives at 09:45.", 0, ""),
            ("this train arrives on monday.", 0, ""),
            ("it is for 2 people in the west.", 0, ""),
            ("the user asks for the postcode of the hotel.", 1, ""),
            ("the hotel has parking.", 1, "hotel"),
            ("the hotel has no parking.", 0, ""),
            ("For the hotel, the user wants parking: no.", 0, ""),
            ("the hotel is in the north, with parking and internet.", 0, ""),
            ("the hotel is in the west.", 0, ""),
            ("the hotel's name is avalon.", 1, "hotel"),
            ("the hotel's name is worth house.", 0, ""),
            ("the hotel's name is wurth hoose.", 0, ""),
            ("the hotel's name is.", 0, ""),
            ("the hotel is in the north of paris.", 0, ""),
            ("the user asks the agnet for the postcode.", 0, ""),
            ("the user has no preference for the departure time of the train.", 1, "train"),
            ("the user has no preference for the arrival time of the train.", 0, ""),
            ("the user has no preference for the parking of the hotel.", 0, ""),
        ] {
            let mut review = Review::new(&reader, &messages);
            let count = sentences(summary).filter(|it| review.passes(it)).count();
            let missed = review.missed();
            let mut right =
                ["attraction", "hotel", "train"].into_iter().filter(|it| !missed.contains(it));
            assert_eq!((count, right.next().unwrap_or("")), (passed, covered), "{summary}");
        }
        let reader = Reader { wording: &Wording::embedded(), ..reader };
        let mut review = Review::new(&reader, &messages);
        assert!(review.passes("the hotel is in the north") && review.missed().contains("hotel"));
        assert!(!review.passes("the college is in the west"));

        let wording = &Wording { words: None, ..Wording::embedded() };
        let reader = Reader { wording, ..reader };
        let messages = [Message::new(Role::User, "Is the postcode CB21AB?").unwrap()];
        let mut review = Review::new(&reader, &messages);
        assert!(review.passes("the user asks if the postcode is cb21ab"));
        assert!(!review.passes("the user asks if the postcode is cb21ac"));
        assert!(!review.passes("the hotel is in the north, on 01223420060"));
    }
}
