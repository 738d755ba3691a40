//! Tests of the public API and the command. They share one binary, as each embeds the models.

mod batches;
mod bundles;
mod cli;
mod conversation;
mod corpora;
mod files;
mod header;
mod metrics;
mod sapt;
mod schemas;
mod skeletons;
mod snapshots;
mod soloist;
mod summaries;

use once_cell::sync::Lazy;
use std::path::{Path, PathBuf};
use turnstate::{Conversation, Dialogue, DialogueReader, Engine, Schema, Update};

static ENGINE: Lazy<Engine> = Lazy::new(|| Engine::new().unwrap());
static BIKES: Lazy<Engine> = Lazy::new(|| {
    let schema = Schema::from_file(repository("examples/bikes.schema.json")).unwrap();
    Engine::builder().schema(schema).build().unwrap()
});

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file that format 1 stored. Every later release must open it.
fn fixture(name: &str) -> PathBuf {
    repository("tests/fixtures/format-1").join(name)
}

fn fixture_dialogues() -> Vec<Dialogue> {
    DialogueReader::open(fixture("dialogues.jsonl")).unwrap().map(|(_, it)| it.unwrap()).collect()
}

/// Plays `lines`, of which those that start with "> " are the assistant's.
fn play(chat: &mut Conversation, lines: &[&str]) -> Vec<Update> {
    let mut say = |line: &&str| match line.strip_prefix("> ") {
        Some(text) => chat.assistant(text).map(|()| None).unwrap(),
        None => Some(chat.user(line).unwrap()),
    };
    lines.iter().filter_map(&mut say).collect()
}

fn talk(engine: &Engine, lines: &[&str]) -> Conversation {
    let mut chat = engine.conversation();
    play(&mut chat, lines);
    chat
}

fn json(value: impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: turnstate::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
