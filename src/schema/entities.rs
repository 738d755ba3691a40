//! An entity's values, from the schema's JSON or from a CSV file.

use super::{Entity, Entry, read_text};
use crate::dialogue::scalar;
use crate::{Error, Result, limits};
use serde_json::Value;
use std::path::Path;

const FORMS: &str = r#"must be a list of values, {"file": "names.csv"} or {"pattern": "a regex"}"#;

fn invalid(name: &str, why: impl std::fmt::Display) -> Error {
    Error::Schema(format!("entity {name:?} {why}"))
}

/// An entity as a schema gives it.
pub(super) fn read(name: String, json: &Value, folder: Option<&Path>) -> Result<Entity> {
    if json.as_object().is_some_and(|fields| fields.len() > 1) {
        return Err(invalid(&name, FORMS));
    }
    let Some(source) = json["pattern"].as_str() else {
        return Ok(Entity { entries: listed(&name, json, folder)?, name, pattern: None });
    };
    // People type codes in either case. A pattern can insist on one with (?-i).
    let pattern = (regex::RegexBuilder::new(source).case_insensitive(true).build())
        .map_err(|why| invalid(&name, format!("has a bad pattern: {why}")))?;
    Ok(Entity { name, entries: Vec::new(), pattern: Some(pattern) })
}

fn listed(name: &str, json: &Value, folder: Option<&Path>) -> Result<Vec<Entry>> {
    match (json, json["file"].as_str(), folder) {
        (Value::Array(items), ..) => from_list(name, items),
        (_, Some(file), Some(folder)) => {
            // An empty file is far more often a failed export than a wish for no values.
            let entries =
                Some(parse(name, &read_text(&folder.join(file))?)?).filter(|it| !it.is_empty());
            entries.ok_or_else(|| {
                invalid(name, format!("has no values in {file:?}: for none, write []"))
            })
        }
        (_, Some(_), None) => {
            Err(invalid(name, "names a file, so load the schema from its path, not from text"))
        }
        _ => Err(invalid(name, FORMS)),
    }
}

/// Entries as a JSON list or as CSV.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<Entry>> {
    limits::check("an entity's size in bytes", text.len(), limits::SCHEMA_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    if !text.trim_start().starts_with(['[', '{']) {
        return from_csv(name, text).map_err(|why| invalid(name, format!("has bad CSV: {why}")));
    }
    let items: Vec<Value> = serde_json::from_str(text)
        .map_err(|why| invalid(name, format!("is not a JSON list: {why}")))?;
    from_list(name, &items)
}

fn from_list(name: &str, items: &[Value]) -> Result<Vec<Entry>> {
    const ENTRY: &str = r#""a value" or {"value": "...", "synonyms": ["..."]}"#;
    let read = |item| {
        entry(item).ok_or_else(|| invalid(name, format!("has the entry {item}: write {ENTRY}")))
    };
    items.iter().map(read).collect()
}

fn entry(item: &Value) -> Option<Entry> {
    let text = |json| scalar(json).map(|text| text.trim().to_owned()).filter(|t| !t.is_empty());
    let Value::Object(fields) = item else {
        return Some(Entry { value: text(item)?, synonyms: Vec::new() });
    };
    let synonyms = match &item["synonyms"] {
        Value::Null => Vec::new(),
        list => list.as_array()?.iter().map(text).collect::<Option<_>>()?,
    };
    let known = fields.keys().all(|key| key == "value" || key == "synonyms");
    Some(Entry { value: text(&item["value"]).filter(|_| known)?, synonyms })
}

/// A value a row, then its synonyms.
fn from_csv(name: &str, text: &str) -> csv::Result<Vec<Entry>> {
    // Spreadsheets write semicolons or tabs in many locales, and may say which on a first line.
    let (delimiter, text) = match text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n')) {
        Some((line, rows)) => (line.bytes().next().unwrap_or(b','), rows),
        None => {
            let rows_with = |&mark: &u8| text.lines().filter(|l| l.contains(mark as char)).count();
            ([b'\t', b';', b','].into_iter().max_by_key(rows_with).unwrap_or(b','), text)
        }
    };
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut entries = Vec::new();
    for record in reader.records() {
        let record = record?;
        let mut cells = record.iter().filter(|cell| !cell.is_empty()).map(str::to_owned);
        let Some(value) = cells.next() else { continue };
        let header = ["value", "values", "name", "names", name];
        if !entries.is_empty() || !header.iter().any(|word| value.eq_ignore_ascii_case(word)) {
            entries.push(Entry { value, synonyms: cells.collect() });
        }
    }
    Ok(entries)
}
