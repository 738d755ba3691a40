//! Stored dialogues: messages, belief states, and the JSONL files that hold them.

mod import;
mod message;
mod reader;
mod state;

pub use message::{Message, Role};
pub use reader::DialogueReader;
pub(crate) use state::scalar;
pub use state::{DONTCARE, SlotValue, State};

use crate::{Date, Error, Result};
use indexmap::IndexMap;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

/// One line of a dialogue file.
#[derive(Clone, Debug)]
pub struct Dialogue {
    messages: Vec<Message>,
    domains: Option<Vec<String>>,
    reference_date: Option<Date>,
    /// The line as it was read, so that fields we do not know survive `track`.
    json: Value,
}

/// The labels on one message.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Labels {
    /// The whole belief state after the message.
    pub state: Option<State>,
    /// The intent of each domain that the message is about.
    pub intents: Option<IndexMap<String, String>>,
    /// The slots that the message asks about, by domain.
    pub requested: Option<IndexMap<String, Vec<String>>>,
    /// Free-text values, as `(domain, slot, start, end)` in characters.
    #[serde(default)]
    pub spans: Vec<(String, String, usize, usize)>,
}

impl std::str::FromStr for Dialogue {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        Self::from_json(serde_json::from_str(line).map_err(|error| {
            let why = error.to_string().replace("line 1 ", "");
            Error::Input(format!("not valid JSON ({why}); write one whole dialogue on each line"))
        })?)
    }
}

impl Dialogue {
    /// Reads `{"id", "messages", ...}`. Labels are read only when [`Self::labels`] is called.
    pub fn from_json(json: Value) -> Result<Self> {
        let messages = json["messages"].as_array().ok_or_else(|| {
            Error::Input("a dialogue must be an object with a \"messages\" list".into())
        })?;
        Ok(Self {
            messages: each_message(messages, Message::from_json)?,
            domains: field(&json, "domains")?,
            reference_date: field(&json, "reference_date")?,
            json,
        })
    }

    /// Its `id`, or null if it has none.
    pub fn id(&self) -> &Value {
        &self.json["id"]
    }

    /// Its messages, in order.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The domains that it limits the schema to.
    pub fn domains(&self) -> Option<&[String]> {
        self.domains.as_deref()
    }

    /// The day that words such as "tomorrow" count from.
    pub fn reference_date(&self) -> Option<Date> {
        self.reference_date
    }

    /// Its reference summary.
    pub fn summary(&self) -> Option<&str> {
        self.json["summary"].as_str()
    }

    /// The labels on each message.
    pub fn labels(&self) -> Result<Vec<Labels>> {
        let messages = self.json["messages"].as_array().map_or(&[][..], Vec::as_slice);
        each_message(messages, |message| {
            Labels::deserialize(message).map_err(|why| Error::Input(format!("bad label: {why}")))
        })
    }

    /// The line as it was read.
    pub fn into_json(self) -> Value {
        self.json
    }
}

fn each_message<T>(messages: &[Value], read: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
    let numbered = |(index, message)| {
        read(message).map_err(|why| Error::Input(format!("messages[{index}]: {why}")))
    };
    messages.iter().enumerate().map(numbered).collect()
}

fn field<T: DeserializeOwned>(json: &Value, name: &str) -> Result<Option<T>> {
    Option::deserialize(&json[name]).map_err(|why| Error::Input(format!("bad {name:?}: {why}")))
}
