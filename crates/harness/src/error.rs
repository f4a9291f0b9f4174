use std::io;
use std::path::{Path, PathBuf};

/// Why a run could not be made. A target that misbehaves on a case is a finding instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The target would not start, or its counter failed.
    #[error("{0}")]
    Target(String),
    /// The settings contradict each other or leave nothing to do.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A file is not what it should be.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The place in it, and what is wrong there.
        cause: String,
    },
    /// The user stopped the run.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File {
            path: path.into(),
            cause: cause.to_string(),
        }
    }
}
