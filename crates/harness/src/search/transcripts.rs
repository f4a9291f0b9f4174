//! A user's real histories, as a source of cases.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use trimcheck_formats::{Format, Records, Settings};
use trimcheck_judge::Conversation;

use crate::Error;

/// The histories of a file, all in one format.
#[derive(Clone, Debug)]
pub struct Transcripts {
    path: PathBuf,
    /// Their format.
    pub format: Format,
    pub(super) histories: Vec<Arc<Conversation>>,
}

impl Transcripts {
    /// Reads every history of a file. `pointer` is a JSON Pointer to the request in each document,
    /// or empty. Without a `format`, it is that of the first history with a call in it.
    ///
    /// # Errors
    ///
    /// Names the first place that cannot be read.
    pub fn read(path: &Path, format: Option<Format>, pointer: &str) -> Result<Self, Error> {
        let unreadable = |error| Error::Requests(path.into(), error);
        let file = File::open(path).map_err(Error::io(path))?;
        let records = Records::for_pointer(file, pointer)
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::io(path))?;
        let documents = records.iter().flat_map(|record| record.documents(pointer));
        let documents = documents
            .collect::<Result<Vec<_>, _>>()
            .map_err(unreadable)?;
        let read = |settings: &Settings| {
            let histories = documents.iter().map(|document| document.history(settings));
            histories.collect::<Result<Vec<_>, _>>().map_err(unreadable)
        };
        // Text alone fits several formats, so the histories with calls decide.
        let detected = read(&Settings {
            format,
            ..Settings::default()
        })?;
        let mut telling = (detected.iter().zip(&documents)).filter(|(history, _)| {
            history
                .oracle_messages()
                .iter()
                .any(|message| !message.calls.is_empty())
        });
        let format = telling
            .next()
            .map(|(history, _)| history)
            .or(detected.first())
            .map(|it| it.format())
            .unwrap_or_default();
        if let Some((other, document)) = telling.find(|(history, _)| history.format() != format) {
            let cause = format!(
                "line {} is in the format {}, and earlier ones in {format}",
                document.line(),
                other.format()
            );
            return Err(Error::file(path, cause));
        }
        let mut histories = Vec::new();
        for history in read(&format.into())? {
            if !history.is_empty() && history.raw(0).starts_with('{') {
                histories.push(Conversation::record(&history).map_err(unreadable)?.into());
            }
        }
        if histories.is_empty() {
            return Err(Error::file(path, "there is no list of messages in it"));
        }
        Ok(Self {
            path: path.into(),
            format,
            histories,
        })
    }

    pub(super) fn check_format(&self, expected: Option<Format>) -> Result<(), Error> {
        match expected.filter(|&expected| expected != self.format) {
            Some(expected) => Err(Error::file(
                &self.path,
                format!(
                    "its format is {}, and the target takes {expected}",
                    self.format
                ),
            )),
            None => Ok(()),
        }
    }
}
