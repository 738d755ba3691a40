//! Each `unsafe` block here rests on the header's contract: a pointer is NULL or valid.

use super::engine::EngineHandle;
use super::{Failure, Status, free, guard, handle, json, options, output, required, text};
use crate::{Conversation, Date, Message};
use std::ffi::c_char;

/// One conversation. It may move between threads. Any number may call the functions that take it
/// as const, but a call that changes it must have it alone.
pub struct ConversationHandle(pub(super) Conversation);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    domains: Option<Vec<String>>,
    reference_date: Option<Date>,
}

fn edit(
    conversation: Option<&mut ConversationHandle>,
    body: impl FnOnce(&mut Conversation) -> Result<(), Failure>,
) -> Status {
    guard(|| body(&mut required(conversation, "conversation")?.0))
}

/// Writes `value` as JSON, unless the caller does not want it.
unsafe fn optional_output(out: *mut *mut c_char, value: &impl serde::Serialize) {
    if !out.is_null() {
        unsafe { out.write(json(value)) };
    }
}

/// Starts a conversation. `options_json` is NULL, or an object with any of:
///
///   "domains"         the domains to track, if not all
///   "reference_date"  the day that "tomorrow" counts from, such as "2027-03-01"
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_new(
    engine: Option<&EngineHandle>,
    options_json: *const c_char,
    conversation_out: *mut *mut ConversationHandle,
) -> Status {
    let start = || {
        let engine = &required(engine, "engine")?.0;
        let Options { domains, reference_date } = unsafe { options(options_json)? };
        Ok(handle(ConversationHandle(
            engine.conversation_with(domains.as_deref(), reference_date)?,
        )))
    };
    unsafe { output(conversation_out, start) }
}

/// Adds what the assistant said. It is read with the user's next message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_assistant(
    conversation: Option<&mut ConversationHandle>,
    message: *const c_char,
) -> Status {
    edit(conversation, |chat| Ok(chat.assistant(unsafe { text(message, "message")? })?))
}

/// Adds what the user said, and writes the update. `update_json_out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_user(
    conversation: Option<&mut ConversationHandle>,
    message: *const c_char,
    update_json_out: *mut *mut c_char,
) -> Status {
    edit(conversation, |chat| unsafe {
        optional_output(update_json_out, &chat.user(text(message, "message")?)?);
        Ok(())
    })
}

/// Adds a stored message, {"role", "content"}, of any role. Writes the update for a user's
/// message, and the JSON value null for any other. `update_json_out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_push(
    conversation: Option<&mut ConversationHandle>,
    message_json: *const c_char,
    update_json_out: *mut *mut c_char,
) -> Status {
    edit(conversation, |chat| unsafe {
        let message: Message = text(message_json, "message_json")?.parse()?;
        optional_output(update_json_out, &chat.push(&message)?);
        Ok(())
    })
}

/// Writes the belief state, such as {"train":{"day":"friday"}}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_state(
    conversation: Option<&ConversationHandle>,
    json_out: *mut *mut c_char,
) -> Status {
    unsafe { output(json_out, || Ok(json(&required(conversation, "conversation")?.0.state()))) }
}

/// Writes the messages so far, as a list of {"role", "content"}. A source's "message" counts these.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_messages(
    conversation: Option<&ConversationHandle>,
    json_out: *mut *mut c_char,
) -> Status {
    unsafe { output(json_out, || Ok(json(&required(conversation, "conversation")?.0.messages()))) }
}

/// Sets the day that "tomorrow" counts from, such as "2027-03-01", or unsets it if `date` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_set_reference_date(
    conversation: Option<&mut ConversationHandle>,
    date: *const c_char,
) -> Status {
    edit(conversation, |chat| {
        let date = (!date.is_null()).then(|| unsafe { text(date, "date") }).transpose()?;
        let today = date.map(str::parse).transpose();
        chat.set_reference_date(
            today.map_err(|why| Failure::argument(format!("bad date: {why}")))?,
        );
        Ok(())
    })
}

/// Adds entries to one of the schema's entities for this conversation alone. `entries` is a JSON
/// list, as in a schema, or CSV.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_add_entities(
    conversation: Option<&mut ConversationHandle>,
    entity: *const c_char,
    entries: *const c_char,
) -> Status {
    edit(conversation, |chat| unsafe {
        Ok(chat.add_entities(text(entity, "entity")?, text(entries, "entries")?)?)
    })
}

/// Sets a slot from outside the dialogue, or empties it if `value` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_set(
    conversation: Option<&mut ConversationHandle>,
    domain: *const c_char,
    slot: *const c_char,
    value: *const c_char,
) -> Status {
    edit(conversation, |chat| unsafe {
        let (domain, slot) = (text(domain, "domain")?, text(slot, "slot")?);
        if value.is_null() {
            return Ok(chat.clear(domain, slot)?);
        }
        Ok(chat.set(domain, slot, text(value, "value")?)?)
    })
}

/// Ends a finished task: empties the domain's slots, so that its values do not come back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_close(
    conversation: Option<&mut ConversationHandle>,
    domain: *const c_char,
) -> Status {
    edit(conversation, |chat| Ok(chat.close(unsafe { text(domain, "domain")? })?))
}

/// Takes back the user's last message and all that came after it, up to 8 times in a row.
#[unsafe(no_mangle)]
pub extern "C" fn turnstate_conversation_undo(
    conversation: Option<&mut ConversationHandle>,
) -> Status {
    edit(conversation, |chat| Ok(chat.undo()?))
}

/// Writes a copy that goes on by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_fork(
    conversation: Option<&ConversationHandle>,
    conversation_out: *mut *mut ConversationHandle,
) -> Status {
    let fork = || Ok(handle(ConversationHandle(required(conversation, "conversation")?.0.clone())));
    unsafe { output(conversation_out, fork) }
}

/// Frees a conversation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_conversation_free(conversation: *mut ConversationHandle) {
    unsafe { free(conversation) }
}
