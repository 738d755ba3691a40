//! Schemas in both formats, and entities as JSON or CSV.
#![no_main]

use turnstate::Schema;
use turnstate_fuzz::ENGINES;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = Schema::from_json(text);
    _ = ENGINES[0].with_entities("blend", text);
});
