//! Dialogue files with their labels, and the public corpora's layouts.
#![no_main]

use turnstate::{Dialogue, DialogueReader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = DialogueReader::new(std::io::Cursor::new(bytes.to_vec())).unwrap();
    let imported = serde_json::from_slice(bytes).ok().and_then(|it| Dialogue::import(&it).ok());
    for dialogue in reader.filter_map(|(_, it)| it.ok()).chain(imported.into_iter().flatten()) {
        assert!(dialogue.labels().map_or(true, |it| it.len() == dialogue.messages().len()));
    }
});
