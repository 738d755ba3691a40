//! Checks a written summary against the belief state.

use super::Subject;
use crate::extract::Mention;
use crate::extract::words::{self, Word};
use crate::schema::ValueType;
use crate::{Role, State};
use std::collections::BTreeSet;

/// Slots that hold like values, so that a summary could mix them up. Each has the word stems that
/// mark it, and the stems stand before the value unless the group is of counts.
const ROLES: [&[(&str, &[&str])]; 3] = [
    &[("departure", &["from", "depart", "leav"]), ("destination", &["to", "destination", "arriv"])],
    &[("leave", &["leav", "depart"]), ("arrive", &["arriv"])],
    COUNTS,
];
const COUNTS: &[(&str, &[&str])] = &[
    ("people", &["people", "person", "seat", "ticket", "train"]),
    ("stay", &["day", "night"]),
    ("stars", &["star"]),
];

/// What users ask about: a word that the model writes for it, and stems that they may have used.
const REQUESTS: [(&str, &[&str]); 10] = [
    ("address", &["addr", "adress", "locat", "where"]),
    ("postcode", &["post", "zip"]),
    ("phone", &["phone", "teleph", "contact", "number"]),
    ("fee", &["fee", "entr", "admiss", "cost", "price", "much"]),
    ("car", &["car", "vehicle"]),
    ("duration", &["duration", "long", "travel"]),
    ("id", &["id", "number"]),
    ("price", &["price", "cost", "much", "fare", "fee"]),
    ("area", &["area", "part", "locat", "where"]),
    ("when", &["when", "time"]),
];

pub(super) struct Review<'a> {
    /// The sentences that passed, without their full stops.
    pub sentences: Vec<String>,
    /// The state's domains that those give no value of, or that a failed sentence got wrong.
    pub missed: BTreeSet<&'a str>,
}

/// Keeps each sentence whose values one domain of the state holds, in the roles that the sentence
/// gives them. A value that the user corrected or never gave fails, and so does a repeated
/// sentence, or a question that the user did not ask.
pub(super) fn review<'a>(summary: &str, subject: &Subject<'a>) -> Review<'a> {
    let Subject { state, layout, .. } = *subject;
    let entities = (0..layout.schema.entities.len()).map(ValueType::Entity);
    let types: Vec<_> = [ValueType::Time, ValueType::Number].into_iter().chain(entities).collect();
    let all: BTreeSet<_> = state.iter().map(|(domain, ..)| domain).collect();
    let mut review = Review { sentences: Vec::new(), missed: all.clone() };
    let (mut wrong, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for sentence in summary.split(". ").map(|it| it.trim().trim_end_matches('.')) {
        let words = words::split(sentence);
        // Every word counts as English here, so that a garbled name is not mended into a real one.
        let mut mentions = layout.extractor.extract(sentence, &words, &types, None, &|_| true);
        let in_name = |word: &Word| {
            mentions
                .iter()
                .any(|it| it.range.len() > word.range.len() && it.range.contains(&word.range.start))
        };
        let prose: Vec<_> =
            words.iter().filter(|word| !word.punctuation && !in_name(word)).collect();
        let named: Vec<_> = layout
            .schema
            .domains()
            .filter(|domain| prose.iter().any(|word| word.folded == *domain))
            .collect();
        mentions.retain(|mention| !named.contains(&&*mention.value.text));

        let about = all.iter().copied().filter(|domain| named.is_empty() || named.contains(domain));
        let features: Vec<_> = (layout.schema.slots.iter())
            .filter(|slot| slot.types.contains(&ValueType::Boolean))
            .filter_map(|slot| {
                Some((&*slot.name, prose.iter().position(|word| word.folded == slot.name)?))
            })
            .collect();
        let has_values = !mentions.is_empty() || !features.is_empty();
        let holds_all = |domain: &&str| {
            let has = |&(slot, at): &(&str, usize)| {
                let denied = prose[..at]
                    .iter()
                    .any(|word| ["no", "not", "without"].contains(&&*word.folded));
                state
                    .get(domain, slot)
                    .is_some_and(|held| held.as_slice() == [if denied { "no" } else { "yes" }])
            };
            let holds = |mention| holds(state, domain, mention, &prose);
            features.iter().all(has)
                && mentions
                    .chunk_by(|a, b| a.range == b.range)
                    .all(|readings| readings.iter().any(holds))
        };
        let (holders, others): (Vec<_>, Vec<_>) = about.partition(holds_all);
        // A sentence with no value in it reports what the user asked about.
        let passes = match has_values {
            true => !holders.is_empty(),
            false => !prose.is_empty() && asked(&prose, subject),
        };
        if !passes {
            wrong.extend(others.into_iter().filter(|_| !named.is_empty()));
        } else if seen.insert(sentence.replace(',', "")) {
            review.sentences.push(sentence.to_owned());
            review.missed.retain(|domain| !has_values || !holders.contains(domain));
        }
    }
    review.missed.extend(wrong);
    review
}

fn holds(state: &State, domain: &str, mention: &Mention, prose: &[&Word]) -> bool {
    let value = mention.value.text.to_lowercase();
    state.iter().filter(|(own, ..)| *own == domain).any(|(_, slot, held)| {
        let held = held.to_string().to_lowercase();
        // "The college" may stand for a name that holds the word.
        let kind = slot == "name" && held.split(' ').any(|word| word == value);
        (held == value && fits(slot, mention, prose)) || (kind && value.parse::<u32>().is_err())
    })
}

/// Whether the user has a word for each request that a sentence makes.
fn asked(prose: &[&Word], subject: &Subject) -> bool {
    let mut made =
        REQUESTS.iter().filter(|(topic, _)| prose.iter().any(|word| word.folded == *topic));
    made.all(|(_, stems)| {
        let said = subject.messages.iter().rev().filter(|message| message.role == Role::User);
        let mut words = said.flat_map(|message| words::split(&message.content));
        words.any(|word| stems.iter().any(|stem| word.folded.starts_with(stem)))
    })
}

/// Whether the nearest word that marks a role marks `slot`'s, or no word does.
fn fits(slot: &str, mention: &Mention, prose: &[&Word]) -> bool {
    let Some(&group) = ROLES.iter().find(|group| group.iter().any(|(name, _)| *name == slot))
    else {
        return true;
    };
    let marks = |word: &&Word| {
        let starts =
            |stem: &&str| word.folded == *stem || (stem.len() > 2 && word.folded.starts_with(stem));
        group.iter().find(|(_, stems)| stems.iter().any(starts)).map(|(name, _)| *name)
    };
    let role = if group == COUNTS {
        prose.iter().find(|word| word.range.start >= mention.range.end).and_then(marks)
    } else {
        prose.iter().rev().filter(|word| word.range.end <= mention.range.start).find_map(marks)
    };
    role.is_none_or(|role| role == slot)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::track::layout::Layout;
    use crate::{Message, Schema};

    #[test]
    fn a_sentence_must_agree_with_the_state() {
        let schema = Schema::from_json(include_str!("../../models/tracker/schema.json")).unwrap();
        let state = serde_json::from_str(
            r#"{"train": {"departure": "ely", "destination": "norwich", "arrive": "09:30"},
                "hotel": {"area": "north", "people": "2", "stay": "5", "parking": "yes"},
                "attraction": {"name": "clare college", "area": "west"}}"#,
        );
        let subject = Subject {
            state: &state.unwrap(),
            outline: &Default::default(),
            messages: &[Message::new(Role::User, "What is their postal code?").unwrap()],
            layout: &Layout::new(schema).unwrap(),
        };
        // Each summary, how many of its sentences pass, and the domain that it gets right.
        for (summary, passed, covered) in [
            ("this train departs from ely and arrives in norwich at 09:30.", 1, "train"),
            ("the hotel is in the north. it is for 2 people and 5 days.", 2, "hotel"),
            ("the college is in the west.", 1, "attraction"),
            ("the user asks for the postcode. the user asks for the car type.", 1, ""),
            ("the hotel is in the north. the hotel is in the north.", 1, "hotel"),
            ("the hotel is in the north. the hotel is for 5 people.", 1, ""),
            ("this train departs from norwich and arrives in ely.", 0, ""),
            ("this train departs from ely and arrives in ely.", 0, ""),
            ("this train leaves at 09:30.", 0, ""),
            ("this train arrives at 09:45.", 0, ""),
            ("this train arrives on monday.", 0, ""),
            ("it is for 2 people in the west.", 0, ""),
            ("the user asks for the postcode of the hotel.", 1, ""),
            ("the hotel has parking.", 1, "hotel"),
            ("the hotel has no parking.", 0, ""),
            ("the hotel is in the north, with parking and internet.", 0, ""),
            ("the hotel is in the west.", 0, ""),
            ("the hotel's name is worth house.", 0, ""),
        ] {
            let Review { sentences, missed } = review(summary, &subject);
            let mut right =
                ["attraction", "hotel", "train"].into_iter().filter(|it| !missed.contains(it));
            assert_eq!(
                (sentences.len(), right.next().unwrap_or("")),
                (passed, covered),
                "{summary}"
            );
        }
    }
}
