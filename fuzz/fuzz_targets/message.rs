//! Extraction: gazetteers, spelling, times, dates, numbers and cues.
#![no_main]

use turnstate::Date;
use turnstate_fuzz::ENGINES;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let today = [Date::MIN, Date::MAX, Date::constant(2028, 2, 29)][text.len() % 3];
    let mut chat = ENGINES[text.len() % 2].conversation_with(None, Some(today)).unwrap();
    for slot in ["at", "tip", "day", "cups", "blend"] {
        _ = chat.set("tea", slot, text);
    }
    for source in chat.user(text).unwrap().changes.iter().filter_map(|it| it.source.as_ref()) {
        assert_eq!(text[source.start..source.end], source.text);
    }
});
