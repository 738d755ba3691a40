//! Checks a written summary against the belief state.

use crate::State;
use crate::extract::Mention;
use crate::extract::words::{self, Word};
use crate::schema::ValueType;
use crate::track::layout::Layout;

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

/// Whether `state` holds every value in `summary`, in the domain and the role that the sentence
/// gives it. A value that the user corrected or never gave fails, and so does a repeated sentence.
pub(super) fn supported(summary: &str, state: &State, layout: &Layout) -> bool {
    let entities = (0..layout.schema.entities.len()).map(ValueType::Entity);
    let types: Vec<_> = [ValueType::Time, ValueType::Number].into_iter().chain(entities).collect();
    let sentences: Vec<_> = summary.split(". ").map(|it| it.trim().trim_end_matches('.')).collect();
    sentences.iter().enumerate().all(|(index, sentence)| {
        let words = words::split(sentence);
        // Every word counts as English here, so that a garbled name is not mended into a real one.
        let mentions = layout.extractor.extract(sentence, &words, &types, None, &|_| true);
        let outside = |word: &&Word| {
            !mentions
                .iter()
                .any(|it| it.range.len() > word.range.len() && it.range.contains(&word.range.start))
        };
        let prose: Vec<_> = words.iter().filter(outside).filter(|word| !word.punctuation).collect();
        let named = |domain: &&str| prose.iter().any(|word| word.folded == *domain);
        let domains: Vec<_> = layout.schema.domains().filter(named).collect();
        let holds = |mention: &Mention| {
            let value = mention.value.text.to_lowercase();
            let mut slots =
                state.iter().filter(|(domain, ..)| domains.is_empty() || domains.contains(domain));
            domains.contains(&value.as_str())
                || slots.any(|(_, slot, held)| {
                    let held = held.to_string().to_lowercase();
                    // "The college" may stand for a name that holds the word.
                    let kind = slot == "name" && held.split(' ').any(|word| word == value);
                    (held == value && fits(slot, mention, &prose))
                        || (kind && value.parse::<u32>().is_err())
                })
        };
        !sentences[..index].contains(sentence)
            && mentions
                .chunk_by(|a, b| a.range == b.range)
                .all(|readings| readings.iter().any(holds))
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
    use crate::Schema;

    #[test]
    fn a_summary_must_agree_with_the_state() {
        let schema = Schema::from_json(include_str!("../../models/tracker/schema.json")).unwrap();
        let layout = Layout::new(schema).unwrap();
        let state = serde_json::from_str(
            r#"{"train": {"departure": "ely", "destination": "norwich", "arrive": "09:30"},
                "hotel": {"area": "north", "people": "2", "stay": "5"},
                "attraction": {"name": "clare college", "area": "west"}}"#,
        )
        .unwrap();
        for (summary, expected) in [
            ("this train departs from ely and arrives in norwich at 09:30.", true),
            ("the hotel is in the north. it is for 2 people and 5 days.", true),
            ("the college is in the west.", true),
            ("this train departs from norwich and arrives in ely.", false),
            ("this train departs from ely and arrives in ely.", false),
            ("this train leaves at 09:30.", false),
            ("this train arrives at 09:45.", false),
            ("this train arrives on monday.", false),
            ("the hotel is for 5 people and 2 days.", false),
            ("the hotel is in the west.", false),
            ("the hotel's name is worth house.", false),
            ("the hotel is in the north. the hotel is in the north.", false),
        ] {
            assert_eq!(supported(summary, &state, &layout), expected, "{summary}");
        }
    }
}
