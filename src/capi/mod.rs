//! The C ABI. `include/turnstate.h` is generated from these files, comments included.
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for every function")]

mod conversation;
mod engine;
mod snapshot;
mod status;
mod summary;

use status::{Failure, Status, guard};
use std::ffi::{CStr, CString, c_char};

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn turnstate_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Lets the benchmarks tell the graphs' time from the rest, through each interface. It is not in
/// the header, and may change.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub extern "C" fn turnstate_seconds_in_graphs() -> f64 {
    crate::runtime::time_in_graphs().as_secs_f64()
}

/// Frees a string that this library wrote to an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn turnstate_string_free(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: the caller gives back a pointer from `CString::into_raw`.
        drop(unsafe { CString::from_raw(string) });
    }
}

/// The argument called `name`, as text.
unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: the caller gives NULL or a string that ends in NUL.
    let string = unsafe { CStr::from_ptr(required(pointer.as_ref(), name)?) };
    string.to_str().map_err(|why| Failure::argument(format!("{name} is not UTF-8: {why}")))
}

/// The options in a JSON argument, where NULL means the defaults.
unsafe fn options<T: serde::de::DeserializeOwned>(json: *const c_char) -> Result<T, Failure> {
    // SAFETY: as for `text`.
    let json = if json.is_null() { "{}" } else { unsafe { text(json, "options_json")? } };
    serde_json::from_str(json).map_err(|why| Failure::argument(format!("bad options: {why}")))
}

fn required<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| Failure::argument(format!("{name} is NULL")))
}

/// `value` as JSON, for the caller to free.
fn json(value: &impl serde::Serialize) -> *mut c_char {
    let json = serde_json::to_string(value).expect("results have only string keys");
    CString::new(json).expect("JSON escapes NUL").into_raw()
}

/// Runs `make` and writes its result to `out`, which must not be NULL.
unsafe fn output<T>(out: *mut T, make: impl FnOnce() -> Result<T, Failure>) -> Status {
    guard(|| {
        required(std::ptr::NonNull::new(out), "the output pointer")?;
        let value = make()?;
        // SAFETY: the caller gives a pointer that can be written. What it held is not dropped.
        unsafe { out.write(value) };
        Ok(())
    })
}

fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        guard(|| {
            // SAFETY: the caller gives back a pointer from `handle`, once.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
    }
}
