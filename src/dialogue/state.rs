use crate::track::layout::spoken;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;
use std::fmt;

/// The value of a slot that the user has no preference for.
pub const DONTCARE: &str = "dontcare";

/// A belief state: domain, then slot, then value. It displays as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct State(IndexMap<String, IndexMap<String, SlotValue>>);

/// What a slot holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum SlotValue {
    /// The value of an ordinary slot.
    One(String),
    /// The values of a `multiple` slot. In the label of an ordinary slot, its accepted spellings.
    Many(Vec<String>),
}

impl State {
    /// The value of one slot, if it is set.
    pub fn get(&self, domain: &str, slot: &str) -> Option<&SlotValue> {
        self.0.get(domain)?.get(slot)
    }

    /// Every set slot, as `(domain, slot, value)`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &SlotValue)> {
        self.0.iter().flat_map(|(domain, slots)| {
            slots.iter().map(move |(slot, value)| (domain.as_str(), slot.as_str(), value))
        })
    }

    /// Whether no slot is set.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// The slots of one domain.
    pub(crate) fn of(&self, domain: &str) -> Self {
        Self(
            self.0
                .iter()
                .filter(|it| it.0 == domain)
                .map(|(a, b)| (a.clone(), b.clone()))
                .collect(),
        )
    }

    /// As in "train day is friday, train destination is ely", in alphabetical order.
    pub(crate) fn sentence(&self) -> String {
        let clause =
            |(domain, slot, value)| format!("{} {} is {value}", spoken(domain), spoken(slot));
        let mut clauses = Vec::from_iter(self.iter().map(clause));
        clauses.sort_unstable();
        clauses.join(", ")
    }

    pub(crate) fn insert(&mut self, domain: &str, slot: &str, value: SlotValue) {
        self.0.entry(domain.to_owned()).or_default().insert(slot.to_owned(), value);
    }
}

impl SlotValue {
    /// The value, or the values, as a list.
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

/// A JSON scalar as a value. People write `2` and `true` as often as `"2"` and `"yes"`.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(if *flag { "yes" } else { "no" }.to_owned()),
        _ => None,
    }
}

impl<'de> Deserialize<'de> for SlotValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Array(items) => items.iter().map(scalar).collect::<Option<_>>().map(Self::Many),
            other => scalar(&other).map(Self::One),
        }
        .ok_or_else(|| {
            D::Error::custom("a value must be a string or a list of strings; leave empty slots out")
        })
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Display for SlotValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.as_slice().join(", "))
    }
}
