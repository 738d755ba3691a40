//! `track` and `summarize`.

use crate::Result;
use crate::batch::Input;
use crate::options::Options;
use crate::replay::{self, Replay, Turn};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use turnstate::Dialogue;

#[derive(Serialize)]
pub struct Record<'a, T> {
    pub id: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    #[serde(flatten)]
    pub body: T,
}

pub fn track(options: &Options, file: Option<&Path>, updates: bool) -> Result {
    let input = Input::open(file)?.yield_terminal();
    let work = move |dialogue: Dialogue, Replay { turns, .. }| {
        if updates {
            let id = dialogue.id();
            let record =
                |turn: Turn| line(&Record { id, message: Some(turn.message), body: turn.update });
            return Ok(turns.into_iter().map(record).collect());
        }
        let mut json = dialogue.into_json();
        // No label may pass for a prediction.
        for message in
            json["messages"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut)
        {
            message.retain(|key, _| !matches!(key.as_str(), "state" | "intents" | "requested"));
        }
        for Turn { message, update, state } in turns {
            let message = &mut json["messages"][message];
            message["state"] = json!(state);
            message["intents"] = json!(update.intents);
            message["requested"] = json!(update.requested);
        }
        Ok(line(&json))
    };
    replay::process(input, options.batch_engine()?, work, print)
}

pub fn summarize(options: &Options, file: Option<&Path>) -> Result {
    let input = Input::open(file)?.yield_terminal();
    let (engine, workers) = options.batch_engine()?;
    engine.load_summarizer()?;
    let work = |dialogue: Dialogue, Replay { chat, .. }| {
        Ok(line(&Record { id: dialogue.id(), message: None, body: chat.summary()? }))
    };
    replay::process(input, (engine, workers), work, print)
}

pub fn line(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("records have only string keys") + "\n"
}

pub fn print(lines: String) -> Result {
    Ok(std::io::stdout().write_all(lines.as_bytes())?)
}
