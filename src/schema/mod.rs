//! Schemas: the domains, slots, intents and entities that a tracker listens for.

pub(crate) mod entities;
mod native;
mod sgd;

use crate::{Error, Result, limits};
use serde::de::DeserializeOwned;
use std::io::Read;
use std::path::Path;

/// What to track. `docs/schemas.md` describes the file format.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub(crate) domains: Vec<Domain>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) entities: Vec<Entity>,
}

#[derive(Clone, Debug)]
pub(crate) struct Domain {
    pub name: String,
    pub description: String,
    pub intents: Vec<Intent>,
}

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    pub name: String,
    pub description: String,
    /// Names of the slots that are required while this intent is active.
    pub required: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub domain: usize,
    pub name: String,
    pub description: String,
    pub types: Vec<ValueType>,
    pub required: bool,
    pub multiple: bool,
    pub request_only: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub name: String,
    pub entries: Vec<Entry>,
    /// Whatever this matches is a value too, as typed.
    pub pattern: Option<regex::Regex>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub value: String,
    pub synonyms: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueType {
    Time,
    Date,
    Number,
    Money,
    Boolean,
    Text,
    /// An index into [`Schema::entities`].
    Entity(usize),
}

impl ValueType {
    const BUILT_IN: [(&str, Self); 6] = [
        ("time", Self::Time),
        ("date", Self::Date),
        ("number", Self::Number),
        ("money", Self::Money),
        ("boolean", Self::Boolean),
        ("text", Self::Text),
    ];
}

impl Schema {
    /// Reads a schema file. Entity files are found relative to it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_text(path)?, path.parent())
    }

    /// Reads a schema from JSON text. It cannot name entity files, so text from an untrusted
    /// source never reads the disk.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json, None)
    }

    /// The names of its domains.
    pub fn domains(&self) -> impl Iterator<Item = &str> {
        self.domains.iter().map(|domain| domain.name.as_str())
    }

    fn parse(json: &str, folder: Option<&Path>) -> Result<Self> {
        limits::check("a schema's size in bytes", json.len(), limits::SCHEMA_BYTES)?;
        let json = json.trim_start_matches('\u{feff}');
        let schema = if json.trim_start().starts_with('[') {
            sgd::convert(from_json(json)?)
        } else {
            native::convert(from_json(json)?, folder)?
        };
        let intents: usize = schema.domains.iter().map(|domain| domain.intents.len()).sum();
        let size = schema.slots.len() + intents;
        if size == 0 {
            return Err(Error::Schema("it has no slots: add one under a domain".into()));
        }
        let size = size.max(schema.domains.len());
        limits::check("the number of slots and intents", size, limits::SLOTS)?;
        Ok(schema)
    }

    pub(crate) fn slot(&self, domain: &str, name: &str) -> Option<usize> {
        let named = |slot: &Slot| slot.name == name && self.domains[slot.domain].name == domain;
        self.slots.iter().position(named)
    }

    pub(crate) fn value_type(&self, name: &str) -> Option<ValueType> {
        let built_in = ValueType::BUILT_IN.iter().find(|(own, _)| *own == name);
        let entity = || self.entities.iter().position(|entity| entity.name == name);
        built_in.map(|(_, kind)| *kind).or_else(|| entity().map(ValueType::Entity))
    }

    pub(crate) fn type_name(&self, kind: ValueType) -> &str {
        match kind {
            ValueType::Entity(entity) => &self.entities[entity].name,
            _ => ValueType::BUILT_IN.iter().find(|(_, k)| *k == kind).map_or("", |(name, _)| name),
        }
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|why| Error::Schema(why.to_string()))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::SCHEMA_BYTES as u64 + 1).read_to_string(&mut text))
        .map_err(Error::io(path))?;
    limits::check("a schema file's size in bytes", text.len(), limits::SCHEMA_BYTES)?;
    Ok(text)
}
