//! Cases in files: the corpus, saved findings and baselines.

mod expect;
mod options;
mod request;
mod saved;
mod small;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use trimcheck_formats::Format;
use trimcheck_judge::Op;

pub use self::expect::{Expect, Expectation};
pub use self::options::TermsOptions;
pub use self::request::RequestCase;
pub use self::saved::SavedCase;
pub(crate) use self::small::SmallCases;
use crate::Error;

/// The latest version of the format of a case file. Each only adds keys and names to the one
/// before, which so reads as it is.
const VERSION: u64 = 3;
/// Version 3 adds only what scripts need, so any other case is written as earlier releases read it.
const VERSION_OF_HISTORIES: u64 = 2;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Debug)]
pub(crate) enum Stored {
    History(Box<SavedCase>),
    /// A whole request, put to a file command.
    Request(Box<RequestCase>),
}

/// The cases in some files and folders, in order of path.
#[derive(Clone, Debug)]
pub struct StoredCases(Arc<[(PathBuf, Stored)]>);

impl StoredCases {
    /// Reads each file, and each `*.json` below each folder.
    ///
    /// # Errors
    ///
    /// Names the first file that is no case, and the place in it.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut cases = Vec::new();
        for root in paths.iter().map(AsRef::as_ref) {
            for entry in walkdir::WalkDir::new(root)
                .follow_links(true)
                .sort_by_file_name()
            {
                let entry = entry.map_err(|error| {
                    let path = error.path().unwrap_or(root).to_owned();
                    Error::file(
                        &path,
                        error
                            .io_error()
                            .map_or(error.to_string(), ToString::to_string),
                    )
                })?;
                let is_case =
                    entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "json");
                if is_case && !entry.file_type().is_dir() {
                    let mut bytes = Vec::new();
                    let read = File::open(entry.path())
                        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
                    read.map_err(Error::io(entry.path()))?;
                    let stored = parse(&bytes).map_err(|cause| Error::file(entry.path(), cause))?;
                    cases.push((entry.into_path(), stored));
                }
            }
        }
        Ok(Self(cases.into()))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The operation of the cases, if they all have the same.
    pub fn op(&self) -> Option<Op> {
        self.unanimous(|saved| Some(saved.op))
    }

    /// The format that the cases were saved in, if they all have the same.
    pub fn format(&self) -> Option<Format> {
        self.unanimous(SavedCase::format)
    }

    fn unanimous<T: PartialEq>(&self, of: impl Fn(&SavedCase) -> Option<T>) -> Option<T> {
        let mut values = self.iter().filter_map(|(_, stored)| match stored {
            Stored::History(saved) => Some(of(saved)),
            Stored::Request(_) => None,
        });
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)?
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, &Stored)> {
        self.0.iter().map(|(path, stored)| (path.as_path(), stored))
    }
}

fn parse(bytes: &[u8]) -> Result<Stored, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a case file")]
    struct Header {
        version: u64,
        request: Option<IgnoredAny>,
    }
    if bytes.len() as u64 > MOST_BYTES {
        return Err(format!(
            "a case file may have at most {} MiB",
            MOST_BYTES >> 20
        ));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let not_a_case = |error: serde_json::Error| format!("not a valid case: {error}");
    let header: Header = serde_json::from_str(&text).map_err(not_a_case)?;
    if !(1..=VERSION).contains(&header.version) {
        return Err(format!(
            "the case has version {}, and this trimcheck reads versions 1 to {VERSION}",
            header.version
        ));
    }
    if header.request.is_some() {
        return serde_json::from_str(&text)
            .map(Stored::Request)
            .map_err(not_a_case);
    }
    let saved: Box<SavedCase> = serde_json::from_str(&text).map_err(not_a_case)?;
    saved.validate()?;
    Ok(Stored::History(saved))
}
