//! Finds and loads the ONNX Runtime library, once for the process.

use crate::{Error, Result};
use once_cell::sync::OnceCell;
use ort::environment::Environment;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

const CURE: &str = "Run `turnstate setup`, or set ORT_DYLIB_PATH to the library of ONNX Runtime \
                    1.21 or newer";

/// ONNX Runtime allows one environment a process, and a second can never be made. So it is kept.
static RUNTIME: OnceCell<Runtime> = OnceCell::new();

/// The ONNX Runtime library that this process uses.
pub struct Runtime {
    pub(super) environment: Environment,
    path: PathBuf,
}

impl Runtime {
    /// The runtime of this process. The first call that succeeds loads it: from `path` if given,
    /// else from `ORT_DYLIB_PATH`, else from the release archive that this code is part of, else
    /// from [`Self::install_path`], else from the system.
    pub fn load(path: Option<&Path>) -> Result<&'static Self> {
        RUNTIME.get_or_try_init(|| {
            let path = (path.map(Path::to_owned).or_else(|| variable("ORT_DYLIB_PATH")))
                .map(|path| std::path::absolute(&path).unwrap_or(path))
                .or_else(packaged)
                .or_else(|| Self::install_path().filter(|path| path.exists()))
                .unwrap_or_else(|| file_name().into());
            opt_out_of_telemetry();
            let builder = ort::init_from(&path).map_err(|why| unusable(&path, &why))?;
            let environment = builder.with_name("turnstate").with_telemetry(false).build();
            let environment = environment
                .map_err(|why| Error::Runtime(format!("cannot start ONNX Runtime: {why}")))?;
            Ok(Self { environment, path })
        })
    }

    /// Where `turnstate setup` puts the library: in `TURNSTATE_HOME`, or the user's data folder.
    pub fn install_path() -> Option<PathBuf> {
        Some(Self::home()?.join(file_name()))
    }

    pub(super) fn home() -> Option<PathBuf> {
        let data = || {
            (variable("XDG_DATA_HOME").or_else(|| variable("LOCALAPPDATA")))
                .or_else(|| Some(std::env::home_dir()?.join(".local").join("share")))
        };
        variable("TURNSTATE_HOME").or_else(|| Some(data()?.join("turnstate")))
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its version, such as "1.32.0".
    pub fn version(&self) -> String {
        let symbols = || -> Option<String> {
            // SAFETY: the library is loaded already, and these are its documented entry points.
            unsafe {
                let library = libloading::Library::new(&self.path).ok()?;
                type Entry = unsafe extern "C" fn() -> *const ort::sys::OrtApiBase;
                let base = library.get::<Entry>(b"OrtGetApiBase").ok()?().as_ref()?;
                Some(std::ffi::CStr::from_ptr((base.GetVersionString)()).to_str().ok()?.to_owned())
            }
        };
        symbols().unwrap_or_else(|| "unknown".into())
    }
}

fn file_name() -> String {
    format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")
}

/// The archive keeps its ONNX Runtime in `lib/turnstate`, where it cannot shadow a host's own.
fn packaged() -> Option<PathBuf> {
    let own = own_file()?.canonicalize().ok()?;
    let folders = [own.parent()?.join("turnstate"), own.parent()?.parent()?.join("lib/turnstate")];
    folders.into_iter().map(|folder| folder.join(file_name())).find(|path| path.is_file())
}

/// The shared library or the program that holds this code.
fn own_file() -> Option<PathBuf> {
    #[cfg(unix)]
    // SAFETY: the address is one of our own, and the name that comes back ends in NUL.
    unsafe {
        use std::os::unix::ffi::OsStrExt;
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(own_file as *const _, &mut info) != 0 && !info.dli_fname.is_null() {
            let name = std::ffi::CStr::from_ptr(info.dli_fname).to_bytes();
            let path = Path::new(std::ffi::OsStr::from_bytes(name));
            // For a program, the name is whatever its caller chose to pass.
            if path.to_string_lossy().contains(DLL_SUFFIX) {
                return Some(path.to_owned());
            }
        }
    }
    std::env::current_exe().ok()
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Microsoft's builds write a device id to disk and upload an event as they start, before the API
/// can turn telemetry off. This variable is the only switch that comes early enough.
fn opt_out_of_telemetry() {
    const SWITCH: &str = "ORT_DISABLE_TELEMETRY";
    if variable(SWITCH).is_none() {
        // SAFETY: Rust's own readers take a lock. C code that reads the environment on another
        // thread could race, so `docs/c-api.md` tells such hosts to set the variable themselves.
        unsafe { std::env::set_var(SWITCH, "1") };
    }
}

fn unusable(path: &Path, why: &ort::LoadDynamicError) -> Error {
    let shown = path.display();
    let cause = match why {
        ort::LoadDynamicError::BadVersion { version_str, .. } => {
            format!("ONNX Runtime at {shown} is version {version_str}, which is too old")
        }
        ort::LoadDynamicError::Dlopen { .. } if path.is_relative() => {
            "ONNX Runtime is not installed".to_owned()
        }
        ort::LoadDynamicError::Dlopen { .. } if !path.exists() => {
            format!("there is no ONNX Runtime library at {shown}")
        }
        ort::LoadDynamicError::Dlopen { error, .. } => {
            let detail = std::error::Error::source(error).unwrap_or(error);
            format!("cannot load {shown} as ONNX Runtime: {detail}")
        }
        _ => format!("{shown} is not an ONNX Runtime library"),
    };
    Error::Runtime(format!("{cause}. {CURE}"))
}
