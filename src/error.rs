use std::path::{Path, PathBuf};

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// ONNX Runtime is missing, too old, or failed to run a graph.
    #[error("{0}")]
    Runtime(String),
    /// A model bundle is missing, damaged or from a newer release.
    #[error("{0}")]
    Bundle(String),
    /// A schema or one of its entity files is not valid.
    #[error("invalid schema: {0}")]
    Schema(String),
    /// A dialogue or an argument is not valid.
    #[error("{0}")]
    Input(String),
    /// The input is past one of the [`limits`](crate::limits).
    #[error("{what} is over the limit of {limit}")]
    Limit {
        /// What was measured.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
    /// A snapshot is damaged, from a newer release, or has slots that the schema lacks.
    #[error("{0}")]
    Snapshot(String),
    /// The device that was asked for cannot be used.
    #[error("{0}")]
    Device(String),
    /// The caller's callback stopped a summary.
    #[error("the summary was cancelled")]
    Cancelled,
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
