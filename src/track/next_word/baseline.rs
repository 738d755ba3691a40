//! The belief state as SOLOIST writes it: "hotel area = east ; stars = 4 | train day = friday".

use super::wording::{self, Answer};
use crate::schema::{Schema, ValueType};
use crate::track::belief::Outcome;
use crate::track::layout::spoken;
use crate::track::{Decision, Scene};

pub(crate) const PROMPT: &str = " => belief :";
/// SOLOIST ends a state with "<EOB>", so its first character is enough.
pub(crate) const ENDS: [char; 2] = ['<', '\n'];

#[cfg(any(test, feature = "training"))]
pub(crate) fn write(schema: &Schema, state: &crate::State) -> String {
    let mut domains = indexmap::IndexMap::<_, Vec<_>>::new();
    for (domain, slot, value) in state.iter() {
        // The label of a one-value slot lists spellings, of which the first will do.
        let all = schema.slot(domain, slot).is_some_and(|slot| schema.slots[slot].multiple);
        let values = value.as_slice().iter().take(if all { usize::MAX } else { 1 });
        let pairs = values.map(|value| format!("{} = {}", spoken(slot), value.to_lowercase()));
        domains.entry(domain).or_default().extend(pairs);
    }
    let parts =
        domains.iter().map(|(domain, pairs)| format!(" {} {}", spoken(domain), pairs.join(" ; ")));
    format!("{} <EOB>", Vec::from_iter(parts).join(" |"))
}

/// Generated text up to its end. If it has none, its last pair may be cut short, and is dropped.
pub(super) fn finished(text: &str) -> &str {
    &text[..text.find(ENDS).or_else(|| text.rfind([';', '|'])).unwrap_or(0)]
}

/// The slots and values in `text`. What is not "slot = value" is skipped.
pub(crate) fn parse<'a>(schema: &Schema, slots: &[usize], text: &'a str) -> Vec<(Answer, &'a str)> {
    let mut pairs = Vec::new();
    for part in text.split('|') {
        // Only the first pair of a part names the domain.
        let mut domain = String::new();
        for (name, value) in part.split(';').filter_map(|pair| pair.split_once('=')) {
            let answer =
                wording::resolve(&format!("{domain} {name}"), schema, slots.iter().copied());
            domain = match &answer {
                Answer::None => continue,
                Answer::Slot(slot) => spoken(&schema.domains[schema.slots[*slot].domain].name),
                Answer::Unlisted((domain, _)) => domain.clone(),
            };
            pairs.extend(Some((answer, value.trim())).filter(|(_, value)| !value.is_empty()));
        }
    }
    pairs
}

/// What differs between two written states. Applying only that keeps what the host has set.
/// Unless slots are `free`, a slot or value that the schema lacks is left out.
pub(super) fn changes(
    scene: Scene,
    old: &str,
    new: &str,
    confidence: f32,
    free: bool,
) -> Vec<Decision> {
    let (layout, slots) = (&scene.focus.layout, Vec::from_iter(scene.focus.scope.slots()));
    let [old, new] = [old, new].map(|text| parse(&layout.schema, &slots, text));
    let given = |(answer, text): &(Answer, &str)| match answer {
        Answer::Slot(slot) => layout.assignment(*slot, text, scene.today).ok().or_else(|| {
            let value = layout.extractor.value(text, ValueType::Text);
            free.then(|| layout.schema.slots[*slot].given(*slot, value))
        }),
        Answer::Unlisted(name) if free => {
            Some(Outcome::Unlisted(name.clone(), Some((*text).into())))
        }
        _ => None,
    };
    let undone = |outcome| match outcome {
        Outcome::Set(slot, value) | Outcome::Add(slot, value) => Outcome::Remove(slot, value),
        Outcome::Unlisted(name, _) => Outcome::Unlisted(name, None),
        other => other,
    };
    let gone = old.iter().filter(|pair| !new.contains(pair)).filter_map(given).map(undone);
    let added = new.iter().filter(|pair| !old.contains(pair)).filter_map(given);
    gone.chain(added).map(|outcome| Decision { outcome, confidence, source: None }).collect()
}
