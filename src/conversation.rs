use crate::engine::Core;
use crate::summarize::source::Outline;
use crate::summarize::{Subject, Summary};
use crate::track::belief::Outcome;
use crate::track::{Focus, Memory};
use crate::{Date, Error, Message, Result, Role, Schema, State, Update, limits};
use std::collections::VecDeque;
use std::sync::Arc;

/// One conversation's transcript, cache and belief state.
///
/// A call applies wholly or not at all. A clone is a fork: it goes on by itself, and shares the
/// cache so far with its original.
#[derive(Clone)]
pub struct Conversation {
    pub(crate) core: Arc<Core>,
    pub(crate) focus: Focus,
    /// What narrowed and extended the engine's focus, which a snapshot has to repeat.
    pub(crate) domains: Option<Vec<String>>,
    pub(crate) entities: Vec<(String, String)>,
    pub(crate) today: Option<Date>,
    pub(crate) messages: Vec<Message>,
    pub(crate) outline: Outline,
    pub(crate) memory: Memory,
    /// For each recent turn: the index of the user's message, and the memory before it.
    pub(crate) history: VecDeque<(usize, Memory)>,
}

impl Conversation {
    pub(crate) fn new(core: Arc<Core>, focus: Focus) -> Self {
        Self {
            memory: core.tracker.memory(),
            core,
            focus,
            domains: None,
            entities: Vec::new(),
            today: None,
            messages: Vec::new(),
            outline: Outline::default(),
            history: VecDeque::new(),
        }
    }

    /// Adds what the assistant said. It is read with the user's next message.
    pub fn assistant(&mut self, text: &str) -> Result<()> {
        self.messages.push(Message::new(Role::Assistant, text)?);
        Ok(())
    }

    /// Adds what the user said, and returns what that changed.
    pub fn user(&mut self, text: &str) -> Result<Update> {
        let index = self.messages.len();
        self.messages.push(Message::new(Role::User, text)?);
        let mut memory = self.memory.clone();
        let turn = (self.core.tracker.turn(&mut memory, &self.focus, &self.messages, self.today))
            .inspect_err(|_| self.messages.truncate(index))?;
        let (before, after) = (&self.memory.belief, &memory.belief);
        let update = Update::new(self.schema(), before, after, turn, &self.messages);
        for domain in update.changes.iter().map(|c| &c.domain).chain(update.requested.keys()) {
            self.outline.note(index, domain);
        }
        if self.history.len() == limits::UNDO_TURNS {
            self.history.pop_front();
        }
        self.history.push_back((index, std::mem::replace(&mut self.memory, memory)));
        Ok(update)
    }

    /// Adds a message of any role. Only a user's gives an update.
    pub fn push(&mut self, message: &Message) -> Result<Option<Update>> {
        if message.role == Role::User {
            return self.user(&message.content).map(Some);
        }
        self.messages.push(Message::new(message.role, &message.content)?);
        Ok(None)
    }

    /// The belief state now.
    pub fn state(&self) -> State {
        self.memory.belief.state(self.schema())
    }

    /// The messages so far. A [`Source`](crate::Source) points into these.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// A summary of what the user wants. It states no value that the belief state lacks.
    pub fn summary(&self) -> Result<Summary> {
        let subject = Subject {
            state: &self.state(),
            outline: &self.outline,
            messages: &self.messages,
            layout: &self.focus.layout,
        };
        self.core.summarizer()?.summarize(&subject, self.core.beams)
    }

    /// Sets the day that "tomorrow" and "3 March" count from, for the messages that follow.
    /// Without one, dates stay as they were said.
    pub fn set_reference_date(&mut self, today: Option<Date>) {
        self.today = today;
    }

    /// Adds entries to one of the schema's entities for this conversation alone, such as this
    /// user's contacts. `entries` is a JSON list, as in a schema, or CSV.
    pub fn add_entities(&mut self, entity: &str, entries: &str) -> Result<()> {
        self.focus.layout.add_entities(entity, entries)?;
        self.entities.push((entity.to_owned(), entries.to_owned()));
        Ok(())
    }

    /// Sets a slot from outside the dialogue, such as from a form. The value may be any spelling
    /// that a user could type. On a `multiple` slot, it is added to the list.
    pub fn set(&mut self, domain: &str, slot: &str, value: &str) -> Result<()> {
        let slot = self.slot(domain, slot)?;
        let outcome = self.focus.layout.assignment(slot, value, self.today)?;
        self.memory.belief.apply(&outcome);
        Ok(())
    }

    /// Empties a slot. Its value comes back only if someone says it again.
    pub fn clear(&mut self, domain: &str, slot: &str) -> Result<()> {
        let unlisted = self.memory.belief.unlisted.remove(&(domain.to_owned(), slot.to_owned()));
        let slot = match self.slot(domain, slot) {
            Err(_) if unlisted.is_some() => return Ok(()),
            listed => listed?,
        };
        let belief = &mut self.memory.belief;
        let values = belief.values(slot).to_vec();
        belief.candidates.retain(|old| !values.iter().any(|value| value.same(&old.value)));
        belief.apply(&Outcome::Clear(slot));
        self.memory.offers_from = self.messages.len();
        Ok(())
    }

    /// Ends a finished task: empties the domain's slots, and forgets the words so far, so that its
    /// values do not come back in the next task. Other domains keep their state.
    pub fn close(&mut self, domain: &str) -> Result<()> {
        let schema = &self.focus.layout.schema;
        let closed = (schema.domains().position(|name| name == domain))
            .ok_or_else(|| Error::Input(format!("the schema has no domain {domain:?}")))?;
        let mut memory = self.core.tracker.memory();
        memory.belief = std::mem::take(&mut self.memory.belief);
        memory.belief.held.retain(|&slot, _| schema.slots[slot].domain != closed);
        memory.belief.unlisted.retain(|(own, _), _| own != domain);
        memory.belief.written.clear();
        memory.belief.intents.remove(&closed);
        memory.belief.candidates.clear();
        (memory.start, memory.unread) = (self.messages.len(), self.messages.len());
        self.memory = memory;
        Ok(())
    }

    /// Takes back the user's last message and all that came after it, up to
    /// [`limits::UNDO_TURNS`] times in a row.
    pub fn undo(&mut self) -> Result<()> {
        let (index, memory) = (self.history.pop_back())
            .ok_or_else(|| Error::Input("there is no turn left to undo".into()))?;
        self.messages.truncate(index);
        self.outline.truncate(index);
        self.memory = memory;
        Ok(())
    }

    fn schema(&self) -> &Schema {
        &self.focus.layout.schema
    }

    fn slot(&self, domain: &str, slot: &str) -> Result<usize> {
        (self.schema().slot(domain, slot))
            .ok_or_else(|| Error::Input(format!("the schema has no slot {slot:?} in {domain:?}")))
    }
}

impl std::fmt::Debug for Conversation {
    /// It leaves out what users wrote, so that it is safe to log.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Conversation")
            .field("messages", &self.messages.len())
            .finish_non_exhaustive()
    }
}
