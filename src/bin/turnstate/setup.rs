//! `setup`: installs the library from Microsoft's `onnxruntime` wheel.

use crate::Result;
use crate::batch::style;
use indicatif::ProgressBar;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use turnstate::Runtime;

const PACKAGE: &str = "onnxruntime==1.32.0";
const GPU_PACKAGE: &str = "onnxruntime-gpu==1.32.0";
/// We take only the C library, so any Python that the wheel is built for will do.
const WHEEL_PYTHON: &str = "3.12";
const INSTALLERS: [&[&str]; 3] =
    [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["uv", "pip"]];

#[derive(clap::Args)]
pub struct Arguments {
    /// Install it even if a working one is found
    #[arg(long)]
    force: bool,
    /// Install the build for CUDA and TensorRT, which needs NVIDIA's libraries on the system
    #[arg(long)]
    gpu: bool,
    /// Only fetch it into this folder, to ship with a program
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Fetch it for Linux on this processor
    #[arg(long, requires = "into", value_parser = ["x86_64", "aarch64"])]
    linux: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result {
    if let Some(folder) = &arguments.into {
        return install(&folder.join(format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")), arguments);
    }
    if arguments.force || arguments.gpu || Runtime::load(None).is_err() {
        install(
            &Runtime::install_path().ok_or("no home folder: set TURNSTATE_HOME to a folder")?,
            arguments,
        )?;
    }
    let runtime = Runtime::load(None).map_err(|why| match std::env::var_os("ORT_DYLIB_PATH") {
        Some(_) => {
            format!("ONNX Runtime is installed, but ORT_DYLIB_PATH hides it: unset that. ({why})")
        }
        None => why.to_string(),
    })?;
    let (version, path) = (runtime.version(), runtime.path().display());
    Ok(writeln!(std::io::stdout(), "ONNX Runtime {version} is ready at {path}")?)
}

fn install(target: &Path, arguments: &Arguments) -> Result {
    let name = if arguments.gpu { GPU_PACKAGE } else { PACKAGE };
    let home = target.parent().unwrap_or(Path::new("."));
    let unwritable = |why| {
        format!("cannot write to {}: {why}. Set TURNSTATE_HOME to another folder", home.display())
    };
    let scratch = std::fs::create_dir_all(home)
        .and_then(|()| tempfile::tempdir_in(home))
        .map_err(unwritable)?;
    let spinner =
        ProgressBar::new_spinner().with_style(style("{spinner} fetching {msg}, {elapsed}"));
    spinner.set_message(name);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let fetched = fetch(name, scratch.path(), arguments.linux.as_deref());
    spinner.finish_and_clear();
    fetched?;
    let package = scratch.path().join("onnxruntime");
    for notice in ["LICENSE", "ThirdPartyNotices.txt"] {
        std::fs::rename(package.join(notice), home.join(format!("onnxruntime-{notice}")))
            .map_err(unwritable)?;
    }
    // ONNX Runtime looks for its providers beside itself.
    let providers = format!("{DLL_PREFIX}onnxruntime_providers_");
    for file in std::fs::read_dir(package.join("capi"))?.flatten().filter(|_| arguments.gpu) {
        if file.file_name().to_string_lossy().starts_with(&providers) {
            std::fs::rename(file.path(), home.join(file.file_name())).map_err(unwritable)?;
        }
    }
    // A rename is whole or not at all, and leaves a process that has the old file open unharmed.
    Ok(std::fs::rename(library(&package.join("capi"))?, target).map_err(unwritable)?)
}

fn fetch(package: &str, folder: &Path, linux: Option<&str>) -> Result {
    let command = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command
    };
    let works = |words: &&[&str]| {
        command(words).arg("--help").output().is_ok_and(|out| out.status.success())
    };
    let installer = INSTALLERS.into_iter().find(works).ok_or(
        "setup needs pip or uv to fetch ONNX Runtime. Install one, or set ORT_DYLIB_PATH to the library",
    )?;
    let platform = linux.map(|processor| match installer[0] {
        "uv" => format!("--python-platform={processor}-manylinux_2_28"),
        _ => format!("--platform=manylinux_2_28_{processor}"),
    });
    let output = command(installer)
        .args([
            "install",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            "--python-version",
            WHEEL_PYTHON,
        ])
        .args([package, "--target"])
        .arg(folder)
        .args(platform)
        .env("PIP_USER", "0")
        .env("PIP_REQUIRE_VIRTUALENV", "0")
        .output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it failed");
        return Err(format!(
            "{} could not fetch {package} ({cause}). Check the network, or set ORT_DYLIB_PATH to the library",
            installer.join(" ")
        )
        .into());
    }
    Ok(())
}

/// The library's name carries its version, in a place that differs by platform.
fn library(folder: &Path) -> Result<PathBuf> {
    let prefix = format!("{}onnxruntime.", DLL_PREFIX);
    let files = std::fs::read_dir(folder)?.flatten();
    let mut libraries =
        files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix));
    let missing = "this platform's wheel holds no C library: set ORT_DYLIB_PATH to one";
    Ok(libraries.next().ok_or(missing)?.path())
}
