use crate::engine::Core;
use crate::summarize::source::Outline;
use crate::summarize::{SoftPrompt, Subject, Summary};
use crate::track::belief::Outcome;
use crate::track::{Focus, Memory, Scene, Turn};
use crate::{Date, Engine, Error, Message, Result, Role, Schema, State, Update, limits};
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;

/// One conversation's transcript, cache and belief state.
///
/// A call applies wholly or not at all. A clone is a fork: it goes on by itself, and shares the
/// cache so far with its original.
#[derive(Clone)]
pub struct Conversation {
    pub(crate) core: Arc<Core>,
    pub(crate) focus: Focus,
    prompt: Option<SoftPrompt>,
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
    pub(crate) fn new(Engine { core, focus, prompt }: Engine) -> Self {
        Self {
            memory: core.tracker.memory(),
            core,
            focus,
            prompt,
            domains: None,
            entities: Vec::new(),
            today: None,
            messages: Vec::new(),
            outline: Outline::default(),
            history: VecDeque::new(),
        }
    }

    /// One that listens for the same things, and has heard nothing yet.
    pub(crate) fn emptied(&self) -> Self {
        let engine = Engine { core: self.core.clone(), focus: self.focus.clone(), prompt: None };
        Self { today: self.today, ..Self::new(engine) }
    }

    /// Adds what the assistant said. It is read with the user's next message.
    pub fn assistant(&mut self, text: &str) -> Result<()> {
        self.messages.push(Message::new(Role::Assistant, text)?);
        Ok(())
    }

    /// Adds what the user said, and returns what that changed.
    pub fn user(&mut self, text: &str) -> Result<Update> {
        Ok(Self::users(vec![(self, text)])?.remove(0))
    }

    /// The same for conversations that share their models.
    pub(crate) fn users(turns: Vec<(&mut Self, &str)>) -> Result<Vec<Update>> {
        let messages = turns.iter().map(|(_, text)| Message::new(Role::User, text));
        let messages = messages.collect::<Result<Vec<_>>>()?;
        let mut chats = Vec::from_iter(turns.into_iter().map(|(chat, _)| chat));
        let Some(core) = chats.first().map(|chat| chat.core.clone()) else { return Ok(Vec::new()) };
        chats.iter_mut().zip(messages).for_each(|(chat, message)| chat.messages.push(message));
        let mut memories = Vec::from_iter(chats.iter().map(|chat| chat.memory.clone()));
        let scenes = Vec::from_iter(chats.iter().map(|chat| Scene {
            packer: &core.tracker.packer,
            focus: &chat.focus,
            messages: &chat.messages,
            today: chat.today,
        }));
        let turns = core.tracker.turns(&mut memories, &scenes);
        let turns =
            turns.inspect_err(|_| chats.iter_mut().for_each(|chat| _ = chat.messages.pop()))?;
        let all = chats.into_iter().zip(memories).zip(turns);
        Ok(all.map(|((chat, memory), turn)| chat.commit(memory, turn)).collect())
    }

    fn commit(&mut self, memory: Memory, turn: Turn) -> Update {
        let index = self.messages.len() - 1;
        let (before, after) = (&self.memory.belief, &memory.belief);
        let update = Update::new(self.schema(), before, after, turn, &self.messages);
        for domain in update.changes.iter().map(|c| &c.domain).chain(update.requested.keys()) {
            self.outline.note(index, domain);
        }
        if self.history.len() == limits::UNDO_TURNS {
            self.history.pop_front();
        }
        self.history.push_back((index, std::mem::replace(&mut self.memory, memory)));
        self.core.tracker.shed(&self.memory, self.history.iter_mut().rev().map(|(_, it)| it));
        update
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

    /// A summary of what the user wants. It states no value that the belief state lacks, and none
    /// that was only implied: each was said, or given to [`set`](Self::set).
    pub fn summary(&self) -> Result<Summary> {
        self.stream_summary(|_| ControlFlow::Continue(()))
    }

    /// The same, and gives its text to `piece` word by word. A sentence's words come once it has
    /// passed its check, so none is ever taken back. If `piece` breaks, the result is
    /// [`Error::Cancelled`].
    pub fn stream_summary(
        &self,
        mut piece: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Summary> {
        let subject = Subject {
            state: &self.state(),
            outline: &self.outline,
            messages: &self.messages,
            today: self.today,
            layout: &self.focus.layout,
            prompt: self.prompt.as_ref(),
        };
        self.core.summarizer()?.summarize(&subject, &mut piece)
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
        if let Outcome::Set(_, value) | Outcome::Add(_, value) = &outcome {
            self.outline.give(self.messages.len(), &value.text);
        }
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
    ///
    /// The state and the messages always go back exactly. So does the model's cache, for one turn
    /// and for as many more as fit [`limits::UNDO_CACHE_BYTES`]. Further back, the next turn first
    /// reads the newest messages again, as after a small snapshot.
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
