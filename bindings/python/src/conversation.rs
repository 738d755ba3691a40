//! Engines and conversations. Every call that can take long releases the GIL.

use crate::{index, raise};
use pyo3::prelude::*;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use turnstate::{Date, EngineOptions, Message, SnapshotForm, Update};

#[pyclass(frozen, module = "turnstate._native")]
pub struct Engine(pub turnstate::Engine);

/// Python shares objects between threads freely, so calls on one conversation take turns.
#[pyclass(frozen, module = "turnstate._native")]
pub struct Conversation(Mutex<turnstate::Conversation>);

fn json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(raise)
}

fn date(iso: Option<&str>) -> PyResult<Option<Date>> {
    iso.map(str::parse).transpose().map_err(raise)
}

/// Turns the byte offsets of an update's sources into Python string indices.
fn reindexed(chat: &turnstate::Conversation, mut update: Update) -> Update {
    for source in update.changes.iter_mut().filter_map(|change| change.source.as_mut()) {
        let text = &chat.messages()[source.message].content;
        (source.start, source.end) = (index(text, source.start), index(text, source.end));
    }
    update
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, options: &str) -> PyResult<Self> {
        let options: EngineOptions = serde_json::from_str(options).map_err(raise)?;
        py.detach(|| options.builder()?.build()).map(Self).map_err(raise)
    }

    fn conversation(
        &self,
        domains: Option<Vec<String>>,
        today: Option<&str>,
    ) -> PyResult<Conversation> {
        let today = date(today)?;
        Ok(Conversation(self.0.conversation_with(domains.as_deref(), today).map_err(raise)?.into()))
    }

    fn with_entities(&self, py: Python<'_>, entity: &str, entries: &str) -> PyResult<Self> {
        py.detach(|| self.0.with_entities(entity, entries)).map(Self).map_err(raise)
    }

    fn with_prompt(&self, py: Python<'_>, prompt: PathBuf) -> PyResult<Self> {
        py.detach(|| self.0.with_prompt(prompt)).map(Self).map_err(raise)
    }

    fn user_batch(
        &self,
        py: Python<'_>,
        turns: Vec<(Py<Conversation>, String)>,
    ) -> PyResult<String> {
        // Locks are taken in one order, so that two batches cannot wait for each other.
        let mut order = Vec::from_iter(turns.iter().map(|(chat, _)| &chat.get().0).zip(0..));
        order.sort_by_key(|&(chat, _)| std::ptr::from_ref(chat));
        if let Some(pair) = order.windows(2).find(|pair| std::ptr::eq(pair[0].0, pair[1].0)) {
            return Err(raise(format!("conversation {} is in the batch twice", pair[1].1)));
        }
        let run = || -> turnstate::Result<_> {
            let locked = order
                .iter()
                .map(|(chat, at)| (chat.lock().unwrap_or_else(PoisonError::into_inner), *at));
            let mut chats: Vec<(_, usize)> = locked.collect();
            chats.sort_by_key(|(_, at)| *at);
            let updates = self
                .0
                .user_batch(chats.iter_mut().map(|(chat, at)| (&mut **chat, &*turns[*at].1)))?;
            Ok(Vec::from_iter(
                chats.iter().zip(updates).map(|(it, update)| reindexed(&it.0, update)),
            ))
        };
        json(&py.detach(run).map_err(raise)?)
    }

    fn restore(&self, py: Python<'_>, snapshot: &[u8]) -> PyResult<Conversation> {
        Ok(Conversation(py.detach(|| self.0.restore(snapshot)).map_err(raise)?.into()))
    }

    fn load_summarizer(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.load_summarizer()).map_err(raise)
    }

    fn device(&self) -> String {
        self.0.device().to_string()
    }

    fn domains(&self) -> Vec<&str> {
        self.0.schema().domains().collect()
    }
}

impl Conversation {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut turnstate::Conversation) -> turnstate::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| call(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
            .map_err(raise)
    }
}

#[pymethods]
impl Conversation {
    fn push(&self, py: Python<'_>, message: &str) -> PyResult<String> {
        json(&self.with(py, |chat| {
            Ok(chat.push(&message.parse::<Message>()?)?.map(|update| reindexed(chat, update)))
        })?)
    }

    fn state(&self, py: Python<'_>) -> PyResult<String> {
        json(&self.with(py, |chat| Ok(chat.state()))?)
    }

    fn messages(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |chat| Ok(json(&chat.messages())))?
    }

    fn snapshot(&self, py: Python<'_>, full: bool) -> PyResult<Vec<u8>> {
        let form = if full { SnapshotForm::Full } else { SnapshotForm::Small };
        self.with(py, |chat| chat.snapshot(form))
    }

    fn set_reference_date(&self, py: Python<'_>, today: Option<&str>) -> PyResult<()> {
        let today = date(today)?;
        self.with(py, |chat| {
            chat.set_reference_date(today);
            Ok(())
        })
    }

    fn summary(&self, py: Python<'_>, piece: Option<Py<PyAny>>) -> PyResult<(String, bool, bool)> {
        // It works on a copy, so `piece` may use the conversation.
        let (chat, mut raised) = (self.with(py, |chat| Ok(chat.clone()))?, None);
        let relay = |text: &str| {
            raised = piece.as_ref().and_then(|it| Python::attach(|py| it.call1(py, (text,)).err()));
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let summary = py.detach(|| chat.stream_summary(relay));
        summary
            .map(|it| (it.text, it.plain, it.reduced))
            .map_err(|why| raised.unwrap_or_else(|| raise(why)))
    }

    fn skeleton(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        let options = serde_json::from_str(options).map_err(raise)?;
        json(&self.with(py, |chat| chat.skeleton_with(options))?)
    }

    fn add_entities(&self, py: Python<'_>, entity: &str, entries: &str) -> PyResult<()> {
        self.with(py, |chat| chat.add_entities(entity, entries))
    }

    fn set(&self, py: Python<'_>, domain: &str, slot: &str, value: &str) -> PyResult<()> {
        self.with(py, |chat| chat.set(domain, slot, value))
    }

    fn clear(&self, py: Python<'_>, domain: &str, slot: &str) -> PyResult<()> {
        self.with(py, |chat| chat.clear(domain, slot))
    }

    fn close(&self, py: Python<'_>, domain: &str) -> PyResult<()> {
        self.with(py, |chat| chat.close(domain))
    }

    fn undo(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |chat| chat.undo())
    }

    fn fork(&self, py: Python<'_>) -> PyResult<Self> {
        self.with(py, |chat| Ok(Self(chat.clone().into())))
    }
}
