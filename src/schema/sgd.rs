//! The `schema.json` of the Schema-Guided Dialogue corpus.

use super::{Domain, Entity, Entry, Intent, Schema, Slot, ValueType};
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Service {
    service_name: String,
    description: String,
    slots: Vec<ServiceSlot>,
    #[serde(default)]
    intents: Vec<ServiceIntent>,
}

#[derive(Deserialize)]
struct ServiceSlot {
    name: String,
    description: String,
    is_categorical: bool,
    #[serde(default)]
    possible_values: Vec<String>,
}

#[derive(Deserialize)]
struct ServiceIntent {
    name: String,
    description: String,
    #[serde(default)]
    required_slots: Vec<String>,
}

pub(super) fn convert(services: Vec<Service>) -> Schema {
    let mut schema = Schema::default();
    for service in services {
        for slot in service.slots {
            let mut kind = ValueType::Text;
            if slot.is_categorical {
                kind = ValueType::Entity(schema.entities.len());
                let entry = |value| Entry { value, synonyms: Vec::new() };
                schema.entities.push(Entity {
                    pattern: None,
                    name: format!("{}.{}", service.service_name, slot.name),
                    entries: slot.possible_values.into_iter().map(entry).collect(),
                });
            }
            schema.slots.push(Slot {
                domain: schema.domains.len(),
                name: slot.name,
                description: slot.description,
                types: vec![kind],
                ..Slot::default()
            });
        }
        let intent = |ServiceIntent { name, description, required_slots: required }| Intent {
            name,
            description,
            required,
        };
        schema.domains.push(Domain {
            name: service.service_name,
            description: service.description,
            intents: service.intents.into_iter().map(intent).collect(),
        });
    }
    schema
}
