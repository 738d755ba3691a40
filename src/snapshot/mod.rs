//! Conversations as bytes. `docs/snapshots.md` gives the format.

mod cache;
mod envelope;
mod state;

use crate::summarize::source::Outline;
use crate::track::Memory;
use crate::{Conversation, Date, Engine, Error, Message, Result, Role, limits};
use cache::StoredCache;
use serde::{Deserialize, Serialize};
use state::StoredState;

/// How much of a conversation a snapshot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotForm {
    /// All of it, with the model's cache. It goes on exactly as the original would.
    Full,
    /// The messages and the state. Its next turn first reads the newest messages again.
    Small,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    messages: Vec<(Role, String)>,
    domains: Option<Vec<String>>,
    reference_date: Option<Date>,
    /// Each entity that the conversation added to, and the entries as they were given.
    entities: Vec<(String, String)>,
    outline: Outline,
    /// The user's messages that can be undone.
    undo: Vec<usize>,
    /// The state before each of those, and then the state now.
    states: Vec<StoredState>,
    cache: Option<StoredCache>,
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Snapshot(format!("the snapshot is damaged: {why}. Store snapshots as unchanged bytes"))
}

fn ensure(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(format!("{what} is out of range"))) }
}

impl Conversation {
    /// The conversation as bytes, for [`Engine::restore`] in this release or any later one. They
    /// hold what the user wrote, unencrypted.
    pub fn snapshot(&self, form: SnapshotForm) -> Result<Vec<u8>> {
        let earlier = self.history.iter().map(|(_, memory)| memory);
        let memories: Vec<&Memory> = earlier.chain([&self.memory]).collect();
        let (schema, mut numbers) = (&self.focus.layout.schema, Vec::new());
        let stored = Stored {
            messages: self.messages.iter().map(|it| (it.role, it.content.clone())).collect(),
            domains: self.domains.clone(),
            reference_date: self.today,
            entities: self.entities.clone(),
            outline: self.outline.clone(),
            undo: self.history.iter().map(|(message, _)| *message).collect(),
            states: memories.iter().map(|memory| StoredState::new(memory, schema)).collect(),
            cache: (form == SnapshotForm::Full)
                .then(|| StoredCache::new(&self.core.tracker, &memories, schema, &mut numbers)),
        };
        envelope::seal(&serde_json::to_vec(&stored).map_err(damaged)?, &numbers)
    }
}

impl Engine {
    /// The conversation that [`Conversation::snapshot`] stored.
    ///
    /// The schema may have gained slots, and the model may be another. A full snapshot of another
    /// model opens as a small one does.
    pub fn restore(&self, snapshot: &[u8]) -> Result<Conversation> {
        let (json, numbers) = envelope::open(snapshot)?;
        let stored: Stored = serde_json::from_slice(json).map_err(damaged)?;
        let mut chat = self.conversation_with(stored.domains.as_deref(), stored.reference_date)?;
        for (entity, entries) in &stored.entities {
            chat.add_entities(entity, entries)?;
        }
        let messages = stored.messages.iter().map(|(role, text)| Message::new(*role, text));
        chat.messages = messages.collect::<Result<_>>()?;

        // How many messages there were at each state.
        let ends = [&stored.undo[..], &[chat.messages.len()]].concat();
        let is_sound = ends.len() == stored.states.len() && ends.is_sorted_by(|a, b| a < b);
        ensure(is_sound && stored.undo.len() <= limits::UNDO_TURNS, "a turn to undo")?;
        ensure(stored.outline.is_within(chat.messages.len()), "a message")?;
        let (tracker, schema) = (&self.core.tracker, self.schema());
        let restore =
            |(state, &end): (StoredState, _)| state.restore(tracker.memory(), schema, end);
        let mut memories: Vec<_> =
            stored.states.into_iter().zip(&ends).map(restore).collect::<Result<_>>()?;
        if let Some(cache) = stored.cache.filter(|cache| cache.model == tracker.fingerprint) {
            cache.restore(tracker, &mut memories, schema, &chat.messages, numbers)?;
        }
        chat.outline = stored.outline;
        chat.memory = memories.pop().ok_or_else(|| damaged("it has no state"))?;
        chat.history = stored.undo.into_iter().zip(memories).collect();
        Ok(chat)
    }
}
