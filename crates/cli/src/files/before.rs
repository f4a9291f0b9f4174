//! `check --before`: pairs each history with its earlier self.

use std::path::Path;
use std::sync::Arc;

use trimcheck_formats::{Document, Format, History, ReadError, Record, Settings};

use super::pipeline::records;
use super::printout::{FileStatus, Printout};
use super::processed::{Outlet, Processed};
use super::spot::Spot;

const TOO_FEW: &str = "it has fewer histories than the file that is checked";
const OTHER_LAYOUT: &str =
    "it must hold one history, or as many on each line as the file that is checked";

/// A record of `--before`.
pub struct Earlier {
    record: Result<Arc<Record>, String>,
    /// The file has no other.
    is_only: bool,
}

/// The records of `--before`, one for each that is checked. A single one stands for all.
pub fn earlier_records(
    path: &Path,
    pointer: &str,
) -> Result<impl FnMut() -> Earlier + use<>, String> {
    let opened = records(path, pointer).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut records = opened
        .map(|record| record.map(Arc::new).map_err(|error| error.to_string()))
        .peekable();
    let mut first = records.next();
    let only = first.clone().filter(|_| records.peek().is_none());
    Ok(move || {
        let record = first
            .take()
            .or_else(|| records.next())
            .or_else(|| only.clone());
        Earlier {
            record: record.unwrap_or_else(|| Err(TOO_FEW.into())),
            is_only: only.is_some(),
        }
    })
}

pub struct BeforeAndAfter<'a> {
    pub file: &'a str,
    pub before_file: &'a str,
    pub pointer: &'a str,
    pub settings: &'a Settings,
}

impl BeforeAndAfter<'_> {
    /// Gives `judge` each history of `record`, and the one before it.
    pub fn process(
        &self,
        record: &Record,
        earlier: &Earlier,
        outlet: Outlet,
        judge: impl Fn(&Document, &History, &History) -> Printout + Sync,
    ) -> Processed {
        let befores = earlier.record.as_ref().map_err(String::as_str);
        let befores = befores.map(|it| it.documents(self.pointer).collect::<Vec<_>>());
        let parcels: Vec<_> = record.parcels(self.pointer).collect();
        let count: usize = parcels.iter().map(|it| it.documents.len()).sum();
        let before = |nth: usize| match befores.as_deref()? {
            [only] if earlier.is_only => Ok(only),
            all if all.len() == count => Ok(&all[nth]),
            // What is not JSON hides the histories after it.
            [.., broken @ Err(_)] => Ok(broken),
            _ => Err(&OTHER_LAYOUT),
        };
        let mut processed = Processed::default();
        for parcel in &parcels {
            processed.add((self.file, parcel), outlet, |document, nth| {
                match before(nth) {
                    Ok(Ok(before)) => self.compare(document, before, &judge),
                    Ok(Err(error)) => Ok(Printout::unreadable(self.before_file, error)),
                    Err(cause) => {
                        let cause = format_args!("{}: {cause}", self.before_file);
                        Ok(Printout::refusal(
                            FileStatus::Unreadable,
                            self.file,
                            Spot::of(document),
                            cause,
                        ))
                    }
                }
            });
        }
        processed
    }

    fn compare(
        &self,
        document: &Document,
        earlier: &Document,
        judge: impl Fn(&Document, &History, &History) -> Printout,
    ) -> Result<Printout, ReadError> {
        // A trim can leave nothing but text, so the format is told from whichever shows it.
        let mut settings = self.settings.clone();
        let detected = document.history(&settings)?.format();
        let is_shown = detected != Format::default();
        settings.format = settings.format.or(is_shown.then_some(detected));
        let before = match earlier.history(&settings) {
            Ok(before) => before,
            Err(error) => return Ok(Printout::unreadable(self.before_file, &error)),
        };
        settings.format = Some(before.format());
        Ok(judge(document, &document.history(&settings)?, &before))
    }
}
