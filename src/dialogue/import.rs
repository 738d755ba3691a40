//! Reads the public corpora in their publishers' own layouts.

use super::{DONTCARE, Dialogue, SlotValue, State};
use crate::track::next_word::{baseline, wording::Answer};
use crate::{Error, Result, Schema};
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::{Map, Value, json};

/// MultiWOZ's other domains are in its training set alone.
const DOMAINS: [&str; 5] = ["attraction", "hotel", "restaurant", "taxi", "train"];

/// MultiWOZ 2.1 puts a space before punctuation and clitics: "does n't matter ."
static SPACED: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r" (n't\b|'(?:s|d|ll|m|re|ve)\b|[.,?!](?: |$))").expect("the pattern is valid")
});

impl Dialogue {
    /// The dialogues of a whole file in the layout of MultiWOZ 2.1's `data.json`, of SGD and
    /// MultiWOZ 2.2, of TODSum, or of SOLOIST.
    pub fn import(file: &Value) -> Result<Vec<Self>> {
        let records: Vec<(String, &Value)> = match file {
            Value::Object(records) => records.iter().map(|(id, it)| (id.clone(), it)).collect(),
            _ => (1..).map(|number: usize| number.to_string()).zip(items(file)).collect(),
        };
        let convert = |(place, record): (String, &Value)| {
            let has = |key| record[key].is_array();
            let converted = match () {
                () if has("log") => multiwoz(&place, record),
                () if has("turns") => sgd(record),
                () if has("text") => todsum(record),
                () if has("history") => soloist(&place, record),
                () => None,
            };
            Self::from_json(converted.ok_or(Error::Input(format!(
                "record {place} is not in the layout of MultiWOZ, SGD, TODSum or SOLOIST"
            )))?)
        };
        records.into_iter().map(convert).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn message(by_user: bool, content: &str) -> Value {
    json!({"role": if by_user { "user" } else { "assistant" }, "content": content})
}

fn id(name: &str) -> &str {
    name.trim_end_matches(".json")
}

/// A slot under the default schema's name for it, if its domain is MultiWOZ's.
fn slot_name(domain: &str, slot: &str) -> String {
    if !DOMAINS.contains(&domain) {
        return slot.to_owned();
    }
    let slot = slot.rsplit('-').next().unwrap_or(slot).to_lowercase();
    match slot.trim_start_matches("book").trim() {
        "pricerange" => "price",
        "leaveat" => "leave",
        "arriveby" => "arrive",
        other => other,
    }
    .to_owned()
}

fn insert(state: &mut State, domain: &str, slot: &str, mut spellings: Vec<String>) {
    let value = match spellings.len() {
        0 => return,
        1 => SlotValue::One(spellings.remove(0)),
        _ => SlotValue::Many(spellings),
    };
    state.insert(domain, &slot_name(domain, slot), value);
}

/// MultiWOZ's `metadata`, which TODSum calls `dst`.
fn annotated(metadata: &Value) -> State {
    let mut state = State::default();
    for (domain, parts) in fields(metadata).filter(|(domain, _)| DOMAINS.contains(&domain.as_str()))
    {
        for (slot, value) in fields(&parts["semi"]).chain(fields(&parts["book"])) {
            let value = value.as_str().unwrap_or("").to_lowercase();
            let spellings =
                value.split('|').filter_map(|value| match (value.trim(), slot.as_str()) {
                    ("" | "none" | "not mentioned", _) | (_, "ticket") => None,
                    ("dont care" | "don't care" | "do n't care" | "do nt care", _) => {
                        Some(DONTCARE)
                    }
                    ("free", "parking" | "internet") => Some("yes"),
                    (value, _) => Some(value),
                });
            insert(&mut state, domain, slot, spellings.map(str::to_owned).collect());
        }
    }
    state
}

fn multiwoz(name: &str, record: &Value) -> Option<Value> {
    let mut messages: Vec<Value> = Vec::new();
    for (index, turn) in items(&record["log"]).enumerate() {
        // The state after a user's message is stored on the reply.
        if let Some(user) = messages.last_mut().filter(|_| index % 2 == 1) {
            user["state"] = json!(annotated(&turn["metadata"]));
        }
        messages.push(message(index % 2 == 0, &SPACED.replace_all(turn["text"].as_str()?, "$1")));
    }
    Some(json!({"id": id(name), "messages": messages}))
}

fn todsum(record: &Value) -> Option<Value> {
    let said = |(index, text): (usize, &Value)| Some(message(index % 2 == 0, text.as_str()?));
    let mut messages: Vec<_> =
        items(&record["text"]).enumerate().map(said).collect::<Option<_>>()?;
    messages.iter_mut().rfind(|it| it["role"] == "user")?["state"] =
        json!(annotated(&record["dst"]));
    let summary: Vec<_> = items(&record["summary"]).filter_map(Value::as_str).collect();
    Some(
        json!({"id": id(record["dialog_id"].as_str()?), "messages": messages, "summary": summary.join(" ")}),
    )
}

fn soloist(number: &str, record: &Value) -> Option<Value> {
    let said = |line: &Value| {
        let (speaker, text) = line.as_str()?.split_once(':')?;
        Some(message(speaker.trim() == "user", text.trim()))
    };
    let mut messages: Vec<_> = items(&record["history"]).map(said).collect::<Option<_>>()?;
    let mut state = State::default();
    for (answer, value) in
        baseline::parse(&Schema::default(), &[], record["belief"].as_str()?.split_once(':')?.1)
    {
        if let Answer::Unlisted((domain, slot)) = answer {
            insert(&mut state, &domain, &slot, vec![value.to_owned()]);
        }
    }
    messages.iter_mut().rfind(|it| it["role"] == "user")?["state"] = json!(state);
    messages.extend(said(&record["reply"]));
    Some(json!({"id": number, "messages": messages}))
}

fn sgd(record: &Value) -> Option<Value> {
    let name = record["dialogue_id"].as_str()?;
    // MultiWOZ 2.2 has this layout, with its files' names as ids and a frame for every domain.
    let is_multiwoz = id(name) != name;
    let kept = |service: &&str| !is_multiwoz || DOMAINS.contains(service);
    let (mut latest, mut messages) = (indexmap::IndexMap::new(), Vec::new());
    for turn in items(&record["turns"]) {
        let by_user = turn["speaker"] == "USER";
        let mut message = message(by_user, turn["utterance"].as_str()?);
        let (mut spans, mut intents, mut requested) = (Vec::new(), Map::new(), Map::new());
        for frame in items(&turn["frames"]) {
            let Some(service) = Some(frame["service"].as_str()?).filter(kept) else { continue };
            let named = |slot: &Value| slot.as_str().map(|slot| slot_name(service, slot));
            for span in items(&frame["slots"]).filter(|span| span["start"].is_u64()) {
                spans.push(json!([
                    service,
                    named(&span["slot"])?,
                    span["start"],
                    span["exclusive_end"]
                ]));
            }
            let Some(state) = frame.get("state") else { continue };
            latest.insert(service, &state["slot_values"]);
            if !(is_multiwoz && state["active_intent"] == "NONE") {
                intents.insert(service.into(), state["active_intent"].clone());
            }
            let asked: Vec<_> = items(&state["requested_slots"]).filter_map(named).collect();
            requested.extend((!asked.is_empty()).then(|| (service.into(), json!(asked))));
        }
        if !spans.is_empty() {
            message["spans"] = spans.into();
        }
        if by_user {
            let mut state = State::default();
            for (service, values) in &latest {
                for (slot, spellings) in fields(values) {
                    insert(
                        &mut state,
                        service,
                        slot,
                        serde_json::from_value(spellings.clone()).ok()?,
                    );
                }
            }
            (message["state"], message["intents"]) = (json!(state), intents.into());
        }
        if !requested.is_empty() {
            message["requested"] = requested.into();
        }
        messages.push(message);
    }
    // MultiWOZ is tracked over all its domains at once.
    Some(match is_multiwoz {
        true => json!({"id": id(name), "messages": messages}),
        false => json!({"id": name, "domains": record["services"], "messages": messages}),
    })
}
