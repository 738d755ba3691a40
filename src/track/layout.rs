//! A schema as the slot head reads it: one row for each thing that is decided.

use crate::extract::{Extractor, Value};
use crate::schema::{Entity, Schema, Slot, ValueType, entities};
use crate::{Error, Result};
use indexmap::IndexSet;
use std::sync::Arc;

/// An entity this small is also offered whole, for values that are implied and not named.
const CLOSED_VALUES: usize = 16;
/// Counts that people imply: "just me", "my wife and me".
const CLOSED_NUMBERS: [&str; 4] = ["1", "2", "3", "4"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Domain,
    /// An index into the domain's intents.
    Intent(usize),
    Slot(usize),
    /// Taking values out of a `multiple` slot.
    Removal(usize),
}

/// The graph has an embedding for each kind of row. 0 is padding.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Domain = 1,
    Intent,
    RequestOnly,
    Multiple,
    Removal,
    Time,
    Date,
    Number,
    Money,
    Boolean,
    Text,
    Entity,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub domain: usize,
    pub subject: Subject,
    pub kind: Kind,
    /// An index into [`Layout::texts`].
    pub text: usize,
    /// The slot's closed values, each with the index of its text.
    pub closed: Vec<(Value, usize)>,
}

/// It is cheap to clone, so that a conversation can have entities of its own.
#[derive(Clone)]
pub(crate) struct Layout {
    pub schema: Arc<Schema>,
    pub extractor: Extractor,
    /// The descriptions and closed values that are encoded when the schema loads.
    pub texts: Arc<[String]>,
    rows: Arc<[Row]>,
}

/// The part of a layout that one conversation uses.
pub(crate) struct Scope {
    /// Each domain's row comes first, then its intents' in order, then its slots'.
    pub rows: Vec<Row>,
    /// The types that its slots take.
    pub types: Vec<ValueType>,
}

impl Scope {
    /// The slots that can be set.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.settable().map(|(slot, _)| slot)
    }

    /// The same, with their rows.
    pub fn settable(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().filter_map(|row| match (row.subject, row.kind) {
            (_, Kind::RequestOnly) => None,
            (Subject::Slot(slot), _) => Some((slot, row)),
            _ => None,
        })
    }
}

impl Layout {
    pub fn new(schema: Schema) -> Result<Self> {
        let extractor = Extractor::new(&schema)?;
        let (mut texts, mut rows) = (IndexSet::new(), Vec::new());
        let mut intern = |text: String| texts.insert_full(text).0;
        for (index, domain) in schema.domains.iter().enumerate() {
            let mut row = |subject, kind, name: &str, description: &str, closed: Vec<Value>| {
                let title = format!("{} {}", spoken(&domain.name), spoken(name));
                let text = intern(format!("{} {description}", title.trim_end()));
                let closed = closed.into_iter().map(|value| {
                    let text = intern(said(&value.text).to_owned());
                    (value, text)
                });
                rows.push(Row { domain: index, subject, kind, text, closed: closed.collect() });
            };
            row(Subject::Domain, Kind::Domain, "", &domain.description, vec![]);
            for (i, intent) in domain.intents.iter().enumerate() {
                row(Subject::Intent(i), Kind::Intent, &intent.name, &intent.description, vec![]);
            }
            for (i, slot) in schema.slots.iter().enumerate().filter(|(_, s)| s.domain == index) {
                let closed = closed_values(slot, &schema, &extractor);
                row(Subject::Slot(i), kind(slot, &schema), &slot.name, &slot.description, closed);
                if slot.multiple && !slot.request_only {
                    row(Subject::Removal(i), Kind::Removal, &slot.name, &slot.description, vec![]);
                }
            }
        }
        Ok(Self {
            texts: texts.into_iter().collect(),
            schema: schema.into(),
            extractor,
            rows: rows.into(),
        })
    }

    /// Adds entries, given as a JSON list or as CSV, to one of the schema's entities.
    pub fn add_entities(&mut self, name: &str, entries: &str) -> Result<()> {
        let entity = (self.schema.entities.iter().position(|entity| entity.name == name))
            .ok_or_else(|| {
                Error::Input(format!(
                    "the schema has no entity {name:?}: declare it there, even if as []"
                ))
            })?;
        self.extractor.add(entity, &entities::parse(name, entries)?)
    }

    /// The rows of the named domains, or of all.
    pub fn scope(&self, domains: Option<&[String]>) -> Result<Scope> {
        let known = || self.schema.domains();
        if let Some(name) = domains.into_iter().flatten().find(|name| !known().any(|d| d == *name))
        {
            let known = known().collect::<Vec<_>>().join(", ");
            return Err(Error::Input(format!(
                "the schema has no domain {name:?}: use one of {known}, or give another schema"
            )));
        }
        let wanted = |domain: usize| {
            domains.is_none_or(|names| names.contains(&self.schema.domains[domain].name))
        };
        let slots = self.schema.slots.iter().filter(|s| wanted(s.domain) && !s.request_only);
        let mut types: Vec<_> = slots.flat_map(|slot| slot.types.iter().copied()).collect();
        types.sort_unstable();
        types.dedup();
        Ok(Scope {
            rows: self.rows.iter().filter(|row| wanted(row.domain)).cloned().collect(),
            types,
        })
    }
}

/// An identifier as words: `Hotels_2` is "hotels", and `FindEvents` is "find events".
pub(crate) fn spoken(name: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('_');
    let mut words = String::new();
    let mut after_lower = false;
    for c in stem.filter(|stem| !stem.is_empty()).unwrap_or(name).chars() {
        if c.is_uppercase() && after_lower {
            words.push(' ');
        }
        after_lower = c.is_lowercase();
        words.extend(if matches!(c, '_' | '-' | '.') { ' ' } else { c }.to_lowercase());
    }
    words
}

pub(crate) fn said(value: &str) -> &str {
    match value {
        "True" | "true" => "yes",
        "False" | "false" => "no",
        other => other,
    }
}

fn kind(slot: &Slot, schema: &Schema) -> Kind {
    let all = |entity: &Entity, test: fn(&str) -> bool| {
        !entity.entries.is_empty() && entity.entries.iter().all(|e| test(&e.value))
    };
    match slot.types.first() {
        _ if slot.request_only => Kind::RequestOnly,
        _ if slot.multiple => Kind::Multiple,
        Some(ValueType::Time) => Kind::Time,
        Some(ValueType::Date) => Kind::Date,
        Some(ValueType::Number) => Kind::Number,
        Some(ValueType::Money) => Kind::Money,
        Some(ValueType::Boolean) => Kind::Boolean,
        Some(ValueType::Text) | None => Kind::Text,
        Some(&ValueType::Entity(entity)) => match &schema.entities[entity] {
            entity if all(entity, |value| matches!(said(value), "yes" | "no")) => Kind::Boolean,
            entity if all(entity, |value| value.parse::<f64>().is_ok()) => Kind::Number,
            _ => Kind::Entity,
        },
    }
}

fn closed_values(slot: &Slot, schema: &Schema, extractor: &Extractor) -> Vec<Value> {
    let mut closed = Vec::new();
    for &kind in slot.types.iter().filter(|_| !slot.request_only && !slot.multiple) {
        let texts = match kind {
            ValueType::Boolean => vec!["yes", "no"],
            ValueType::Number => CLOSED_NUMBERS.to_vec(),
            ValueType::Entity(e) if schema.entities[e].entries.len() <= CLOSED_VALUES => {
                schema.entities[e].entries.iter().map(|entry| entry.value.as_str()).collect()
            }
            _ => Vec::new(),
        };
        closed.extend(texts.into_iter().map(|text| extractor.value(text, kind)));
    }
    closed
}
