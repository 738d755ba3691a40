use crate::{Error, Result, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Who wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person whose wishes are tracked.
    User,
    /// The bot or agent that they talk to.
    Assistant,
    /// A system prompt or a tool's output. It is counted as a message, and not read.
    System,
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    /// Who wrote it.
    pub role: Role,
    /// Its text, as typed.
    pub content: String,
}

impl std::str::FromStr for Role {
    type Err = Error;

    fn from_str(role: &str) -> Result<Self> {
        match role.trim().to_lowercase().as_str() {
            "user" | "human" | "customer" => Ok(Self::User),
            "assistant" | "ai" | "bot" | "model" | "agent" => Ok(Self::Assistant),
            "system" | "developer" | "tool" | "function" => Ok(Self::System),
            _ => Err(Error::Input(format!(
                "unknown role {role:?}: use \"user\", \"assistant\", \"system\" or \"tool\""
            ))),
        }
    }
}

impl std::str::FromStr for Message {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        let bad = |why: String| Error::Input(format!("bad message: {why}"));
        match Self::from_json(&serde_json::from_str(json).map_err(|why| bad(why.to_string()))?) {
            Err(Error::Input(why)) => Err(bad(why)),
            other => other,
        }
    }
}

impl Message {
    /// A message, unless it is over [`limits::MESSAGE_BYTES`].
    pub fn new(role: Role, content: &str) -> Result<Self> {
        // Tool output is often huge, and nothing reads it.
        let content = if role == Role::System { "" } else { content };
        limits::check("a message's size in bytes", content.len(), limits::MESSAGE_BYTES)?;
        Ok(Self { role, content: content.to_owned() })
    }

    /// Reads `{"role", "content"}`, where the content is text, null, or a list of parts.
    pub fn from_json(json: &Value) -> Result<Self> {
        let invalid = |why: &str| Error::Input(why.to_owned());
        let role = json["role"].as_str().ok_or_else(|| invalid("it needs a \"role\""))?.parse()?;
        match json.get("content") {
            _ if role == Role::System => Self::new(role, ""),
            Some(Value::String(text)) => Self::new(role, text),
            Some(Value::Number(number)) => Self::new(role, &number.to_string()),
            Some(Value::Null) => Self::new(role, ""),
            Some(Value::Array(parts)) => {
                let texts = parts.iter().filter_map(|part| part.as_str().or(part["text"].as_str()));
                Self::new(role, &texts.collect::<Vec<_>>().join("\n"))
            }
            None if json.get("tool_calls").or(json.get("function_call")).is_some() => {
                Self::new(role, "")
            }
            None => Err(invalid("it needs a \"content\"")),
            Some(_) => Err(invalid("\"content\" must be text, null or a list of parts")),
        }
    }
}
