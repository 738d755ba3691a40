//! The native half of the `turnstate` Python package. Results cross as JSON, as they do to C.

mod conversation;
mod training;

use pyo3::prelude::*;

pyo3::create_exception!(
    turnstate,
    TurnstateError,
    pyo3::exceptions::PyException,
    "A call failed. The message names the cause and, where there is one, the cure."
);

fn raise(error: impl std::fmt::Display) -> PyErr {
    TurnstateError::new_err(error.to_string())
}

/// A byte offset into `text` as a Python string index.
fn index(text: &str, byte: usize) -> usize {
    text[..byte].chars().count()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::TurnstateError;
    #[pymodule_export]
    use super::conversation::{Conversation, Engine};
    #[pymodule_export]
    use super::training::{
        Featurizer, PromptFeaturizer, SummaryChecker, SummaryFeaturizer, evaluate, read_dialogues,
        rouge, spelling, standalone_schema, tracker_files,
    };
}
