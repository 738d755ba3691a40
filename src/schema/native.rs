//! Our own schema format.

use super::{Domain, Intent, Schema, Slot, ValueType, entities};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use std::path::Path;

/// The newest format that this release reads. A schema with no `format` is format 1.
const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SchemaFile {
    format: Option<u32>,
    #[serde(rename = "description")]
    _description: Option<String>,
    domains: Named<DomainFile>,
    #[serde(default)]
    entities: Named<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DomainFile {
    description: Option<String>,
    #[serde(default)]
    intents: Named<String>,
    #[serde(default)]
    slots: Named<SlotFile>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct SlotFile {
    r#type: Option<Types>,
    description: Option<String>,
    required: bool,
    multiple: bool,
    request_only: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "\"type\" must be a type's name or a list of names")]
enum Types {
    One(String),
    Many(Vec<String>),
}

/// A JSON object that refuses a repeated key, where a plain map would drop the first in silence.
struct Named<T>(IndexMap<String, T>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Named<T> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object keyed by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, T>()? {
            if self.0.insert(name.clone(), value).is_some() {
                return Err(de::Error::custom(format!("{name:?} is defined twice")));
            }
        }
        Ok(self)
    }
}

pub(super) fn convert(file: SchemaFile, folder: Option<&Path>) -> Result<Schema> {
    if let Some(format) = file.format.filter(|&format| format > FORMAT) {
        return Err(Error::Schema(format!(
            "it has format {format}, and this release reads up to {FORMAT}: upgrade turnstate"
        )));
    }
    let mut schema = Schema::default();
    let mut types: IndexMap<String, ValueType> =
        ValueType::BUILT_IN.iter().map(|&(name, kind)| (name.to_owned(), kind)).collect();
    for (name, json) in file.entities.0 {
        if types.insert(name.clone(), ValueType::Entity(schema.entities.len())).is_some() {
            return Err(Error::Schema(format!("entity {name:?} is a built-in type: rename it")));
        }
        schema.entities.push(entities::read(name, &json, folder)?);
    }
    for (domain_name, domain) in file.domains.0 {
        for (name, slot) in domain.slots.0 {
            let types = slot_types(&slot, &types).map_err(|why| {
                Error::Schema(format!("slot {name:?} of domain {domain_name:?} {why}"))
            })?;
            schema.slots.push(Slot {
                domain: schema.domains.len(),
                name,
                description: slot.description.unwrap_or_default(),
                types,
                required: slot.required,
                multiple: slot.multiple,
                request_only: slot.request_only,
            });
        }
        let intent = |(name, description)| Intent { name, description, required: Vec::new() };
        schema.domains.push(Domain {
            name: domain_name,
            description: domain.description.unwrap_or_default(),
            intents: domain.intents.0.into_iter().map(intent).collect(),
        });
    }
    Ok(schema)
}

fn slot_types(
    slot: &SlotFile,
    types: &IndexMap<String, ValueType>,
) -> Result<Vec<ValueType>, String> {
    let names = match &slot.r#type {
        Some(Types::One(name)) => std::slice::from_ref(name),
        Some(Types::Many(names)) => names,
        None => &[],
    };
    let known = || types.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    if slot.request_only && slot.required {
        return Err("is never set, so it cannot be required: drop one of the two flags".into());
    }
    if names.is_empty() && !slot.request_only {
        return Err(format!("needs a \"type\": one of {}", known()));
    }
    let unknown = |name| format!("has the unknown type {name:?}: use one of {}", known());
    names.iter().map(|name| types.get(name).copied().ok_or_else(|| unknown(name))).collect()
}
