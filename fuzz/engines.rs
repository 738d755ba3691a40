//! The tiny trackers of the test fixtures, which leave the fuzzers' time to our own code.

use std::sync::LazyLock;
use turnstate::{Engine, Schema};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/format-1");

/// One of each read-out. Their schema is the fixtures', with a slot of each further type.
pub static ENGINES: LazyLock<[Engine; 2]> = LazyLock::new(|| {
    let schema = std::fs::read_to_string(format!("{FIXTURES}/slot-head/schema.json")).unwrap();
    let more = r#""slots": {"at": {"type": "time"}, "tip": {"type": "money"}, "#;
    let schema = Schema::from_json(&schema.replace(r#""slots": {"#, more)).unwrap();
    ["slot-head", "next-word"].map(|kind| {
        Engine::builder()
            .model(format!("{FIXTURES}/{kind}"))
            .schema(schema.clone())
            .build()
            .unwrap()
    })
});
