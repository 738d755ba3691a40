//! Snapshots with a right hash and length, so that the checks behind those are reached.
#![no_main]

use turnstate::SnapshotForm;
use turnstate_fuzz::ENGINES;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let engine = &ENGINES[0];
    _ = engine.restore(bytes);
    let parts = bytes.get(16..bytes.len().saturating_sub(32)).unwrap_or_default();
    let mut values = serde_json::Deserializer::from_slice(parts).into_iter::<serde_json::Value>();
    values.next();
    let body =
        [b"turnstat\x01\0\0\0", &(values.byte_offset() as u32).to_le_bytes()[..], parts].concat();
    if let Ok(mut chat) = engine.restore(&[&body[..], blake3::hash(&body).as_bytes()].concat()) {
        _ = chat.user("Yes, the same");
        engine.restore(&chat.snapshot(SnapshotForm::Full).unwrap()).unwrap();
        while chat.undo().is_ok() {}
        _ = chat.user("3 cups");
        engine.restore(&chat.snapshot(SnapshotForm::Small).unwrap()).unwrap();
    }
});
