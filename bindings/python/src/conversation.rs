//! Engines and conversations. Every call that can take long releases the GIL.

use crate::{index, raise};
use pyo3::prelude::*;
use std::sync::{Mutex, PoisonError};
use turnstate::{Date, EngineOptions, Message, SnapshotForm};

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
            let mut update = chat.push(&message.parse::<Message>()?)?;
            let changes = update.iter_mut().flat_map(|update| &mut update.changes);
            for source in changes.filter_map(|change| change.source.as_mut()) {
                let text = &chat.messages()[source.message].content;
                (source.start, source.end) = (index(text, source.start), index(text, source.end));
            }
            Ok(update)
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

    fn summary(&self, py: Python<'_>) -> PyResult<(String, bool, bool)> {
        self.with(py, |chat| chat.summary()).map(|it| (it.text, it.plain, it.reduced))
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
