//! Streams a file's documents through a command on all cores, and writes the printouts in order.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::iter::Peekable;
use std::mem::take;
use std::path::Path;

use rayon::prelude::*;
use trimcheck_formats::{Document, ReadError, Record, Records};

use super::output::{Destination, warn};
use super::printout::{FileStatus, Printout, counted};
use super::processed::{Outlet, Processed};
use super::refusals::Refusals;

/// About this much input is in hand three times over: being read, worked on, and written.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_RECORDS: usize = 4096;

pub fn records(path: &Path, pointer: &str) -> io::Result<Records<Box<dyn Read>>> {
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    Ok(Records::for_pointer(source, pointer))
}

/// The same, where a file that cannot be opened fails at its first record.
pub fn records_or_failure(
    path: &Path,
    pointer: &str,
) -> impl Iterator<Item = io::Result<Record>> + use<> {
    let (opened, failure) = match records(path, pointer) {
        Ok(records) => (Some(records), None),
        Err(error) => (None, Some(Err(error))),
    };
    opened.into_iter().flatten().chain(failure)
}

/// A record, and whatever the command pairs with it.
pub type Job<T> = (Record, T);

/// One run of a command, over any number of files.
pub struct Pipeline {
    pub output: Destination,
    pub status: FileStatus,
    /// The documents that gave a result.
    pub histories: usize,
    pub errors: usize,
    pub warnings: usize,
    /// Some warning might be an error, or nothing, if a model were named.
    pub wants_model: bool,
    /// The output's reader is gone. The input is still read, as the exit code is about all of it.
    closed: bool,
}

/// What is said of a file at its end.
#[derive(Default)]
struct FileTally {
    records: usize,
    printouts: usize,
    passed_over: usize,
    left_unedited: usize,
    refusals: Refusals,
}

impl Pipeline {
    pub fn new(output: Destination) -> Self {
        Self {
            output,
            status: FileStatus::Done,
            histories: 0,
            errors: 0,
            warnings: 0,
            wants_model: false,
            closed: false,
        }
    }

    pub fn file(
        &mut self,
        path: &Path,
        pointer: &str,
        work: impl Fn(&Document) -> Result<Printout, ReadError> + Sync,
    ) -> Result<(), String> {
        let records = records_or_failure(path, pointer);
        let name = path.display().to_string();
        let process = |record: &Record, (): &(), outlet: Outlet| {
            let mut processed = Processed::default();
            for parcel in record.parcels(pointer) {
                processed.add((&name, &parcel), outlet, |document, _| work(document));
            }
            processed
        };
        self.paired_file(records, path, || (), process)
    }

    /// Gives `work` each record, and its `partner`.
    pub fn paired_file<T: Sync>(
        &mut self,
        records: impl Iterator<Item = io::Result<Record>>,
        path: &Path,
        mut partner: impl FnMut() -> T,
        work: impl Fn(&Record, &T, Outlet) -> Processed + Sync,
    ) -> Result<(), String> {
        let process = |(record, partner): &Job<T>| work(record, partner, &mut |_| ());
        let (mut tally, mut failure) = (FileTally::default(), None);
        let mut jobs = records
            .map_while(|record| record.map_err(|error| failure = Some(error)).ok())
            .map(|record| (record, partner()))
            .fuse()
            .peekable();
        let mut batch = next_batch(&mut jobs);
        let mut done = (Vec::new(), Vec::new());
        while !batch.is_empty() {
            let mut results = Vec::new();
            let next = match &batch[..] {
                // One document needs no threads, which would take longer to start than it does. And
                // what is said of a large one is not held until its end.
                [only] if is_large(only) || jobs.peek().is_none() => {
                    self.emit(&done.0, &done.1, &mut tally)?;
                    let mut written = Ok(());
                    results.push(work(&only.0, &only.1, &mut |so_far| {
                        let part = Processed::taken_from(so_far);
                        written = written.clone().and(self.emit(&batch, &[part], &mut tally));
                    }));
                    written?;
                    self.emit(&take(&mut batch), &take(&mut results), &mut tally)?;
                    next_batch(&mut jobs)
                }
                _ => rayon::in_place_scope(|scope| {
                    scope.spawn(|_| results = batch.par_iter().map(process).collect());
                    self.emit(&done.0, &done.1, &mut tally)
                        .map(|()| next_batch(&mut jobs))
                })?,
            };
            done = (std::mem::replace(&mut batch, next), results);
        }
        self.emit(&done.0, &done.1, &mut tally)?;
        drop(jobs);
        self.sum_up(path, &tally, failure);
        Ok(())
    }

    fn emit<T>(
        &mut self,
        jobs: &[Job<T>],
        results: &[Processed],
        tally: &mut FileTally,
    ) -> Result<(), String> {
        for processed in results {
            tally.records += 1;
            tally.passed_over += processed.passed_over;
            tally.left_unedited += processed.left_unedited;
        }
        self.write(|output| {
            let jobs = if output.takes_requests { jobs } else { &[] };
            for ((record, _), processed) in jobs.iter().zip(results) {
                for (span, patch) in &processed.documents {
                    let mut pieces = patch.pieces(&record.bytes()[span.clone()]);
                    pieces.try_for_each(|piece| output.write_document(piece))?;
                }
            }
            Ok(())
        })?;
        self.report(results.iter().flat_map(|it| &it.printouts), tally)
    }

    fn report<'p>(
        &mut self,
        printouts: impl IntoIterator<Item = &'p Printout> + Clone,
        tally: &mut FileTally,
    ) -> Result<(), String> {
        let was_closed = self.closed;
        let written = self.write(|output| {
            let mut all = printouts.clone().into_iter();
            all.try_for_each(|it| it.said.write_to(output))?;
            output.flush()
        });
        let mut notes = BufWriter::new(io::stderr());
        for printout in printouts {
            tally.printouts += 1;
            self.status = self.status.max(printout.status);
            self.histories += usize::from(printout.status <= FileStatus::Violations);
            self.errors += printout.errors;
            self.warnings += printout.warnings;
            self.wants_model |= printout.wants_model;
            _ = match &printout.refused {
                // Each has its own figure to give.
                Some(refused) if printout.status == FileStatus::CannotFit => {
                    writeln!(notes, "{}", refused.text())
                }
                Some(refused) => notes.write_all(tally.refusals.add(refused).as_bytes()),
                None if was_closed => Ok(()),
                None => printout.noted.write_to(&mut notes),
            };
        }
        written
    }

    fn write(
        &mut self,
        write: impl FnOnce(&mut Destination) -> io::Result<()>,
    ) -> Result<(), String> {
        let result = if self.closed {
            Ok(())
        } else {
            write(&mut self.output)
        };
        self.closed |= result.is_err();
        self.output.excuse(result)
    }

    fn sum_up(&mut self, path: &Path, tally: &FileTally, failure: Option<io::Error>) {
        _ = io::stderr().write_all(tally.refusals.rest().as_bytes());
        let (name, passed_over) = (
            path.display(),
            counted(tally.passed_over, "entry", "entries"),
        );
        let cause = match failure {
            Some(error) => Some(error.to_string()),
            None if tally.records == 0 => Some("the file is empty".into()),
            None if tally.printouts == 0 => Some(format!(
                "found no chat request among {passed_over}; --pointer says where the requests are"
            )),
            None => None,
        };
        if let Some(cause) = cause {
            warn(&format!("{name}: error: {cause}"));
            self.status = FileStatus::Unreadable;
        } else if tally.passed_over > 0 {
            warn(&format!(
                "{name}: note: passed over {passed_over} with no chat request"
            ));
        }
        if tally.left_unedited > 0 {
            let refused = counted(
                tally.left_unedited,
                "refused history is",
                "refused histories are",
            );
            warn(&format!(
                "{name}: note: {refused} left unedited among the others"
            ));
        }
    }

    /// Keeps the output, unless it is empty or would replace an input of which it lacks a part.
    pub fn finish(self) -> Result<FileStatus, String> {
        let is_partial = self.status > FileStatus::Violations;
        if is_partial && self.output.may_be_input {
            warn(&format!(
                "{} is unchanged, since part of it would be lost",
                self.output.name()
            ));
        } else if self.histories > 0 {
            self.output.commit()?;
        }
        Ok(self.status)
    }
}

fn is_large<T>((record, _): &Job<T>) -> bool {
    record.bytes().len() >= BATCH_BYTES
}

/// A large record is a batch by itself.
fn next_batch<T>(jobs: &mut Peekable<impl Iterator<Item = Job<T>>>) -> Vec<Job<T>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && batch.len() < BATCH_RECORDS
        && let Some(job) = jobs.next_if(|job| batch.is_empty() || !is_large(job))
    {
        bytes += job.0.bytes().len();
        batch.push(job);
    }
    batch
}
