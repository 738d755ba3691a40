use crate::Error;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went. For anything but TURNSTATE_OK, turnstate_last_error() gives the cause.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, reason = "C has one namespace for all constants")]
pub enum Status {
    /// It succeeded.
    TurnstateOk = 0,
    /// An argument is NULL, not UTF-8, or otherwise not valid.
    TurnstateInvalidArgument = 1,
    /// The input is past a stated limit.
    TurnstateLimitExceeded = 2,
    /// The schema or one of its entity files is not valid.
    TurnstateInvalidSchema = 3,
    /// A model bundle is missing, damaged or from a newer release.
    TurnstateInvalidBundle = 4,
    /// ONNX Runtime is missing, too old, or failed to run a graph.
    TurnstateRuntimeError = 5,
    /// The device that was asked for cannot be used.
    TurnstateDeviceUnavailable = 6,
    /// A file could not be read.
    TurnstateIoError = 7,
    /// A bug in this library.
    TurnstateInternalError = 8,
    /// A snapshot is damaged, from a newer release, or has slots that the schema lacks.
    TurnstateInvalidSnapshot = 9,
    /// The caller's callback stopped a summary.
    TurnstateCancelled = 10,
}

pub(super) struct Failure(Status, String);

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

impl Failure {
    pub fn argument(message: String) -> Self {
        Self(Status::TurnstateInvalidArgument, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(_) => Status::TurnstateInvalidArgument,
            Error::Limit { .. } => Status::TurnstateLimitExceeded,
            Error::Schema(_) => Status::TurnstateInvalidSchema,
            Error::Bundle(_) => Status::TurnstateInvalidBundle,
            Error::Runtime(_) => Status::TurnstateRuntimeError,
            Error::Snapshot(_) => Status::TurnstateInvalidSnapshot,
            Error::Device(_) => Status::TurnstateDeviceUnavailable,
            Error::Cancelled => Status::TurnstateCancelled,
            Error::Io { .. } => Status::TurnstateIoError,
        };
        Self(status, error.to_string())
    }
}

/// Runs a call's body. A failure or a panic becomes a status and this thread's last error.
pub(super) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> Status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Status::TurnstateOk,
        Ok(Err(failure)) => failure,
        Err(_) => {
            Failure(Status::TurnstateInternalError, "turnstate hit a bug: please report it".into())
        }
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // The slot is gone if the thread is exiting. The status still tells the caller.
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// The message of the last call that failed on this thread, or "". It is valid until the next
/// call fails on this thread. Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn turnstate_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
