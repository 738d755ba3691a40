//! The largest inputs that are accepted. Anything larger gets [`Error::Limit`] at once.

use crate::{Error, Result};

/// Bytes of text in one message.
pub const MESSAGE_BYTES: usize = 256 << 10;
/// Bytes in one line of a dialogue file, or in a file that is one JSON array.
pub const DIALOGUE_BYTES: usize = 128 << 20;
/// Bytes in a schema file, or in one of its entity files.
pub const SCHEMA_BYTES: usize = 256 << 20;
/// Bytes in a snapshot.
pub const SNAPSHOT_BYTES: usize = 512 << 20;
/// Slots and intents in a schema.
pub const SLOTS: usize = 2_000;
/// Threads that work on one call.
pub const THREADS: usize = 256;
/// The width of a beam search.
pub const BEAMS: usize = 16;
/// Turns that can be undone in a row.
pub const UNDO_TURNS: usize = 8;
/// Bytes of keys and values past which the oldest of those turns give up theirs.
pub const UNDO_CACHE_BYTES: usize = 2_200_000;

pub(crate) fn check(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(Error::Limit { what, limit });
    }
    Ok(())
}
