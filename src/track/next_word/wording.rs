//! The words of prompts and of their answers. Serving and training both go through here.

use crate::prompt::{Packer, Vocabulary};
use crate::track::belief::Name;
use crate::track::layout::spoken;
use crate::{Error, Result, Schema};
use indexmap::IndexMap;
use serde::Deserialize;

/// The answer for a value that fills no slot.
pub(crate) const NONE: &str = "none";
/// What follows any other answer.
pub(crate) const END: char = '\n';
/// The most tokens in a template, in what fills it, and in an answer.
pub(super) const PART_TOKENS: usize = 48;
/// Where a slot goes whose name has no domain, if the schema has several.
const GENERAL: &str = "general";

/// A prompt that is given one thing and ends where the other is asked for.
pub(crate) struct Template {
    before: Vec<u32>,
    between: Vec<u32>,
}

/// What a model's answer names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    None,
    Slot(usize),
    Unlisted(Name),
}

/// The tokens of `text` as a further word of a prompt.
fn word(text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
    let words: Vec<_> = text.split_whitespace().take(PART_TOKENS).collect();
    let mut ids = vocabulary.encode(&format!(" {}", words.join(" ").to_lowercase()))?;
    ids.truncate(if words.is_empty() { 0 } else { PART_TOKENS });
    Ok(ids)
}

impl Template {
    /// Such as "belief states: value = [v], slot = [s]".
    pub fn value(text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        Self::new(text, "[v]", "[s]", vocabulary)
    }

    pub fn new(text: &str, given: &str, asked: &str, vocabulary: &Vocabulary) -> Result<Self> {
        let invalid = || {
            Error::Input(format!(
                "the template {text:?} must be short, hold {given}, and end with words and {asked}"
            ))
        };
        let (before, between) =
            text.strip_suffix(asked).and_then(|it| it.split_once(given)).ok_or_else(invalid)?;
        let between = vocabulary.encode(between.trim_end())?;
        if !(1..=PART_TOKENS).contains(&between.len()) {
            return Err(invalid());
        }
        Ok(Self { before: word(before, vocabulary)?, between })
    }

    pub fn fill(&self, text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        Ok([&self.before[..], &word(text, vocabulary)?, &self.between].concat())
    }
}

/// A slot as the model says it: "hotel area".
pub(crate) fn slot_name(schema: &Schema, slot: usize) -> String {
    let slot = &schema.slots[slot];
    format!("{} {}", spoken(&schema.domains[slot.domain].name), spoken(&slot.name))
}

pub(crate) fn answer(text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
    let mut ids = word(text, vocabulary)?;
    if text != NONE {
        ids.extend(vocabulary.encode(&END.to_string())?);
    }
    Ok(ids)
}

/// What generated words name, among `slots` or outside them.
pub(super) fn resolve(
    text: &str,
    schema: &Schema,
    mut slots: impl Iterator<Item = usize>,
) -> Answer {
    let words: Vec<_> = text.split_whitespace().collect();
    let name = match (&words[..], &schema.domains[..]) {
        ([] | [NONE, ..], _) => return Answer::None,
        ([slot], [only]) => (spoken(&only.name), (*slot).to_owned()),
        ([slot], _) => (GENERAL.to_owned(), (*slot).to_owned()),
        ([domain, slot @ ..], _) => ((*domain).to_owned(), slot.join(" ")),
    };
    let said = format!("{} {}", name.0, name.1).to_lowercase();
    slots.find(|&slot| slot_name(schema, slot) == said).map_or(Answer::Unlisted(name), Answer::Slot)
}

#[derive(Deserialize)]
struct Demonstration {
    user: String,
    /// Each value, and its slot.
    answers: Vec<(String, String)>,
}

/// The tokens of the set that has `count` demonstrations: messages with their prompts answered.
pub(super) fn demonstrations(
    json: &[u8],
    count: usize,
    template: &Template,
    packer: &Packer,
) -> Result<Vec<u32>, String> {
    let sets: Vec<Vec<Demonstration>> =
        serde_json::from_slice(json).map_err(|why| why.to_string())?;
    let sets: IndexMap<_, _> = sets.iter().map(|set| (set.len(), set)).collect();
    let set =
        sets.get(&count).ok_or(format!("give 0 demonstrations, or one of {:?}", sets.keys()))?;
    let tokens = || -> Result<_> {
        let (mut ids, vocabulary) = (Vec::new(), &packer.vocabulary);
        for Demonstration { user, answers } in *set {
            let message = crate::Message::new(crate::Role::User, user)?;
            let packs = packer.turn(&[message], 0, |_, _| Vec::new())?;
            ids.extend(packs.iter().flat_map(|pack| pack.text_ids()));
            for (value, slot) in answers {
                ids.extend(template.fill(value, vocabulary)?);
                ids.extend(answer(slot, vocabulary)?);
            }
        }
        Ok(ids)
    };
    tokens().map_err(|why| why.to_string())
}
