//! Streams a file's documents through a command on all cores, and writes the printouts in order.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;
use trimcheck_formats::{Document, ReadError, Record, Records};

use super::output::{Destination, warn};
use super::printout::{FileStatus, Printout, counted};
use super::processed::Processed;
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
        let process = |record: &Record, (): &()| {
            let mut processed = Processed::default();
            for parcel in record.parcels(pointer) {
                processed.add(&name, &parcel, |document, _| work(document));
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
        work: impl Fn(&Record, &T) -> Processed + Sync,
    ) -> Result<(), String> {
        let process = |(record, partner): &Job<T>| work(record, partner);
        let (mut tally, mut failure) = (FileTally::default(), None);
        let mut jobs = records
            .map_while(|record| record.map_err(|error| failure = Some(error)).ok())
            .map(|record| (record, partner()))
            .fuse()
            .peekable();
        let mut batch = next_batch(&mut jobs);
        let mut done = (Vec::new(), Vec::new());
        if batch.len() == 1 && jobs.peek().is_none() {
            // One document needs no threads, which would take longer to start than it does.
            done.1.push(process(&batch[0]));
            done.0 = std::mem::take(&mut batch);
        }
        while !batch.is_empty() {
            let mut results = Vec::new();
            let next = rayon::in_place_scope(|scope| {
                scope.spawn(|_| results = batch.par_iter().map(process).collect());
                self.emit(&done.0, &done.1, &mut tally)
                    .map(|()| next_batch(&mut jobs))
            })?;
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
        let mut notes = String::new();
        for processed in results {
            tally.records += 1;
            tally.printouts += processed.printouts.len();
            tally.passed_over += processed.passed_over;
            tally.left_unedited += processed.left_unedited;
            for printout in &processed.printouts {
                self.status = self.status.max(printout.status);
                self.histories += usize::from(printout.status <= FileStatus::Violations);
                self.errors += printout.errors;
                self.warnings += printout.warnings;
                self.wants_model |= printout.wants_model;
                if let Some(refused) = &printout.refused {
                    match printout.status {
                        // Each has its own figure to give.
                        FileStatus::CannotFit => notes.extend([&refused.text(), "\n"]),
                        _ => tally.refusals.add(refused, &mut notes),
                    }
                } else if !self.closed {
                    notes.push_str(&printout.noted);
                }
            }
        }
        let result = if self.closed {
            Ok(())
        } else {
            self.write(jobs, results)
        };
        _ = io::stderr().write_all(notes.as_bytes());
        self.closed |= result.is_err();
        self.output.excuse(result)
    }

    fn write<T>(&mut self, jobs: &[Job<T>], results: &[Processed]) -> io::Result<()> {
        for ((record, _), processed) in jobs.iter().zip(results) {
            if self.output.takes_requests {
                for (span, patch) in &processed.documents {
                    let mut pieces = patch.pieces(&record.bytes()[span.clone()]);
                    pieces.try_for_each(|piece| self.output.write(piece))?;
                }
            }
            for printout in &processed.printouts {
                self.output.write(printout.said.as_bytes())?;
            }
        }
        self.output.flush()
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

fn next_batch<T>(jobs: &mut impl Iterator<Item = Job<T>>) -> Vec<Job<T>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && batch.len() < BATCH_RECORDS
        && let Some(job) = jobs.next()
    {
        bytes += job.0.bytes().len();
        batch.push(job);
    }
    batch
}
