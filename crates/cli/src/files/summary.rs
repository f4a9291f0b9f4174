//! Keeps a summary out of the histories that it was not written for.

use std::io;
use std::path::Path;

use trimcheck_formats::{Document, Record};

use super::pipeline::records_or_failure;
use super::spot::Spot;

/// The file's records, if at most one of its histories `takes_summary`. All are read first, so that
/// a refusal comes before any output.
pub fn records_for_one_summary(
    path: &Path,
    pointer: &str,
    takes_summary: impl Fn(&Document) -> bool,
) -> Result<Vec<io::Result<Record>>, String> {
    let (mut read, mut first) = (Vec::new(), None);
    for record in records_or_failure(path, pointer) {
        let documents = record.iter().flat_map(|it| it.documents(pointer));
        for document in documents.flatten().filter(&takes_summary) {
            let place = format!("{}:{}", path.display(), Spot::of(&document));
            if let Some(first) = first {
                return Err(format!(
                    "--summary is for one history, but {first} and {place} both have messages to \
                     summarize; nothing was edited, so run it on each history with its own summary"
                ));
            }
            first = Some(place);
        }
        let has_failed = record.is_err();
        read.push(record);
        if has_failed {
            break;
        }
    }
    Ok(read)
}
