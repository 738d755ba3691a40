#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod bundle;
mod capi;
mod conversation;
mod dialogue;
mod engine;
mod error;
mod extract;
#[cfg(all(test, feature = "embedded-tracker", feature = "embedded-summarizer"))]
mod gpu_tests;
pub mod limits;
pub mod metrics;
mod options;
mod prompt;
mod runtime;
mod sampling;
mod schema;
mod skeleton;
mod snapshot;
mod summarize;
mod track;
#[cfg(any(test, feature = "training"))]
pub mod training;
mod update;

pub use conversation::Conversation;
pub use dialogue::{DONTCARE, Dialogue, DialogueReader, Labels, Message, Role, SlotValue, State};
pub use engine::{Engine, EngineBuilder};
pub use error::{Error, Result};
pub use jiff::civil::Date;
pub use options::EngineOptions;
pub use runtime::{Device, Runtime};
pub use schema::Schema;
pub use skeleton::{Skeleton, SkeletonOptions, SkeletonTurn, StateModel};
pub use snapshot::SnapshotForm;
pub use summarize::Summary;
pub use update::{Change, Conflict, Source, Update};
