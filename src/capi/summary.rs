//! Summaries and skeletons. Each `unsafe` block rests on the header's contract.

use super::conversation::ConversationHandle;
use super::{Status, json, options, output, required};
use std::ffi::{c_char, c_void};
use std::ops::ControlFlow;

/// Gets the next `size` bytes of a summary, as UTF-8 with no NUL at the end. They are valid until
/// it returns. It returns true to go on, and must not throw or jump.
pub type Piece =
    Option<unsafe extern "C" fn(text: *const c_char, size: usize, context: *mut c_void) -> bool>;

/// Writes {"summary": "..."}, with "plain" or "reduced" set to true where they apply. The first
/// call that needs the summariser loads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_summary(
    conversation: Option<&ConversationHandle>,
    json_out: *mut *mut c_char,
) -> Status {
    unsafe { output(json_out, || Ok(json(&required(conversation, "conversation")?.0.summary()?))) }
}

/// The same, and gives the text to `piece` word by word, on this thread. If `piece` returns false,
/// the status is TURNSTATE_CANCELLED. It must not change or free the conversation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_stream_summary(
    conversation: Option<&ConversationHandle>,
    piece: Piece,
    context: *mut c_void,
    json_out: *mut *mut c_char,
) -> Status {
    let stream = || {
        let (chat, piece) = (&required(conversation, "conversation")?.0, required(piece, "piece")?);
        Ok(json(&chat.stream_summary(|text| {
            let goes_on = unsafe { piece(text.as_ptr().cast(), text.len(), context) };
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?))
    };
    unsafe { output(json_out, stream) }
}

/// Writes {"turns": [{"message", "role", "content", "similarity"}], "threshold"}: the turns that
/// carry the state. `options_json` is NULL, or an object with any of:
///
///   "model"      "tracker" or "summarizer": the state model to probe
///   "threshold"  in place of the one in that model's bundle
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_skeleton(
    conversation: Option<&ConversationHandle>,
    options_json: *const c_char,
    json_out: *mut *mut c_char,
) -> Status {
    let find = || {
        let chat = &required(conversation, "conversation")?.0;
        Ok(json(&chat.skeleton_with(unsafe { options(options_json)? })?))
    };
    unsafe { output(json_out, find) }
}
