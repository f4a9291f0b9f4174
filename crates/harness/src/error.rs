use std::io;
use std::path::{Path, PathBuf};

use trimcheck_formats::ReadError;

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
    /// A file of requests cannot be read as such.
    #[error("{}: {}", .0.display(), .1)]
    Requests(PathBuf, ReadError),
    /// A case cannot be written in the target's format.
    #[error("a case is not in the target's format: {}", .0.cause)]
    Unwritable(#[from] ReadError),
    /// Every stored case is for another kind of target.
    #[error("none of the cases suits this target")]
    NoCaseSuits,
    /// An agent's model may call only the tools that are named, and none is. These are declared.
    #[error("no tool is named for the model to call, and the agent declares {}", .0.join(", "))]
    NoToolNamed(Vec<String>),
    /// The user stopped the run.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Names the file of an I/O error.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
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
