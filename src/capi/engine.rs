use super::conversation::ConversationHandle;
use super::{Failure, Status, free, guard, handle, json, options, output, required, text};
use crate::{Engine, EngineOptions, Runtime};
use std::collections::HashSet;
use std::ffi::c_char;

/// The models and a schema. Any number of threads may use one engine at once.
pub struct EngineHandle(pub(super) Engine);

/// Loads an engine. `options_json` is NULL for the defaults, or an object with any of:
///
///   "model", "summarizer"  bundle folders, in place of the embedded models
///   "schema"               the path of a schema file, or the schema itself
///   "settings"             an object of settings, in place of those in the bundles' manifests
///   "runtime"              the path of the ONNX Runtime library
///   "device"               "cpu", "cuda", "tensorrt" or "auto"
///   "threads", "beams"     threads for each call, and the summariser's beam width
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_new(
    options_json: *const c_char,
    engine_out: *mut *mut EngineHandle,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        output(engine_out, || {
            Ok(handle(EngineHandle(options::<EngineOptions>(options_json)?.builder()?.build()?)))
        })
    }
}

/// Writes an engine that also knows these entries of one of the schema's entities, and shares
/// this one's models. `entries` is a JSON list, as in a schema, or CSV.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_with_entities(
    engine: Option<&EngineHandle>,
    entity: *const c_char,
    entries: *const c_char,
    engine_out: *mut *mut EngineHandle,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        output(engine_out, || {
            let (entity, entries) = (text(entity, "entity")?, text(entries, "entries")?);
            Ok(handle(EngineHandle(required(engine, "engine")?.0.with_entities(entity, entries)?)))
        })
    }
}

/// Writes an engine whose summariser reads another soft prompt, and shares this one's models.
/// `prompt` is the name of one in the summariser's bundle, or the path of a .safetensors file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_with_prompt(
    engine: Option<&EngineHandle>,
    prompt: *const c_char,
    engine_out: *mut *mut EngineHandle,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        output(engine_out, || {
            let engine = &required(engine, "engine")?.0;
            Ok(handle(EngineHandle(engine.with_prompt(text(prompt, "prompt")?)?)))
        })
    }
}

/// Adds a user's message to each of `count` different conversations of this engine, and writes the
/// list of their updates. It applies to all of them or to none, and must have each alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_user_batch(
    engine: Option<&EngineHandle>,
    conversations: *const *mut ConversationHandle,
    messages: *const *const c_char,
    count: usize,
    updates_json_out: *mut *mut c_char,
) -> Status {
    let run = || {
        let (engine, mut seen) = (&required(engine, "engine")?.0, HashSet::new());
        let turn = |at| {
            // SAFETY: both arrays have `count` entries, and no conversation is borrowed twice.
            unsafe {
                required(conversations.as_ref(), "conversations")?;
                required(messages.as_ref(), "messages")?;
                let chat: *mut ConversationHandle = *conversations.add(at);
                if !seen.insert(chat) {
                    return Err(Failure::argument(format!(
                        "conversation {at} is in the batch twice"
                    )));
                }
                Ok((
                    &mut required(chat.as_mut(), "a conversation")?.0,
                    text(*messages.add(at), "a message")?,
                ))
            }
        };
        Ok(json(&engine.user_batch((0..count).map(turn).collect::<Result<Vec<_>, _>>()?)?))
    };
    // SAFETY: the header's contract.
    unsafe { output(updates_json_out, run) }
}

/// Writes {"device", "domains", "runtime": {"version", "path"}}: what runs where.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_info(
    engine: Option<&EngineHandle>,
    json_out: *mut *mut c_char,
) -> Status {
    let info = || {
        let (engine, runtime) = (&required(engine, "engine")?.0, Runtime::load(None)?);
        Ok(json(&serde_json::json!({
            "device": engine.device(),
            "domains": engine.schema().domains().collect::<Vec<_>>(),
            "runtime": {"version": runtime.version(), "path": runtime.path().to_string_lossy()},
        })))
    };
    // SAFETY: the header's contract.
    unsafe { output(json_out, info) }
}

/// Loads the summariser now, so that the first summary is as quick as the rest.
#[unsafe(no_mangle)]
pub extern "C" fn turnstate_engine_load_summarizer(engine: Option<&EngineHandle>) -> Status {
    guard(|| Ok(required(engine, "engine")?.0.load_summarizer()?))
}

/// Frees an engine. Its conversations stay usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_engine_free(engine: *mut EngineHandle) {
    // SAFETY: the header's contract.
    unsafe { free(engine) }
}
