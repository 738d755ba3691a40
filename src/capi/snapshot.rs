//! Each `unsafe` block here rests on the header's contract: a pointer is NULL or valid.

use super::conversation::ConversationHandle;
use super::engine::EngineHandle;
use super::{Status, handle, output, required};
use crate::SnapshotForm;
use std::ptr::{NonNull, slice_from_raw_parts_mut};

/// Writes the conversation as bytes, and their count. Free them with turnstate_snapshot_free().
///
/// A `full` snapshot holds the model's cache, and goes on exactly as the original would. Any other
/// is a few kilobytes. Both hold what the user wrote, unencrypted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_snapshot(
    conversation: Option<&ConversationHandle>,
    full: bool,
    bytes_out: *mut *mut u8,
    size_out: *mut usize,
) -> Status {
    let store = || {
        let size_out = required(NonNull::new(size_out), "size_out")?;
        let form = if full { SnapshotForm::Full } else { SnapshotForm::Small };
        let bytes = required(conversation, "conversation")?.0.snapshot(form)?;
        unsafe { size_out.write(bytes.len()) };
        Ok(Box::into_raw(bytes.into_boxed_slice()).cast())
    };
    unsafe { output(bytes_out, store) }
}

/// Writes the conversation that a snapshot holds. The engine's schema may have gained slots, and
/// its model may be another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_restore(
    engine: Option<&EngineHandle>,
    bytes: *const u8,
    size: usize,
    conversation_out: *mut *mut ConversationHandle,
) -> Status {
    let restore = || {
        required(NonNull::new(bytes.cast_mut()), "bytes")?;
        crate::limits::check("a snapshot's size in bytes", size, crate::limits::SNAPSHOT_BYTES)?;
        let bytes = unsafe { std::slice::from_raw_parts(bytes, size) };
        Ok(handle(ConversationHandle(required(engine, "engine")?.0.restore(bytes)?)))
    };
    unsafe { output(conversation_out, restore) }
}

/// Frees a snapshot. `size` is the one that was written with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_snapshot_free(bytes: *mut u8, size: usize) {
    if !bytes.is_null() {
        drop(unsafe { Box::from_raw(slice_from_raw_parts_mut(bytes, size)) });
    }
}
