//! Streams a file's documents through a command on all cores, and writes the printouts in order.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;
use trimcheck_formats::{Document, ReadError, Record, Records};

use super::output::{Destination, warn};
use super::printout::{FileStatus, Printout};

/// About this much input is in hand three times over: being read, worked on, and written.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_RECORDS: usize = 4096;

pub fn records(path: &Path) -> io::Result<Records<Box<dyn Read>>> {
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    Ok(Records::new(source))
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
    closed: bool,
}

impl Pipeline {
    pub fn new(output: Destination) -> Self {
        Self {
            output,
            status: FileStatus::Done,
            histories: 0,
            errors: 0,
            warnings: 0,
            closed: false,
        }
    }

    pub fn file(
        &mut self,
        path: &Path,
        pointer: &str,
        work: impl Fn(&Document) -> Result<Printout, ReadError> + Sync,
    ) -> Result<(), String> {
        self.paired_file(path, pointer, || (), |document, (), _| work(document))
    }

    /// Gives `work` each document, the `partner` of its record, and its place in that record.
    pub fn paired_file<T: Sync>(
        &mut self,
        path: &Path,
        pointer: &str,
        mut partner: impl FnMut() -> T,
        work: impl Fn(&Document, &T, usize) -> Result<Printout, ReadError> + Sync,
    ) -> Result<(), String> {
        let name = path.display().to_string();
        let process = |(record, partner): &Job<T>| -> Vec<Printout> {
            let start = record.bytes().as_ptr().addr();
            let printout = |(nth, document): (usize, Result<Document, ReadError>)| {
                let document = document?;
                let offset = document.text().as_ptr().addr() - start;
                Ok(Printout {
                    span: offset..offset + document.text().len(),
                    ..work(&document, partner, nth)?
                })
            };
            let unreadable = |error| Printout::unreadable(&name, &error);
            record
                .documents(pointer)
                .enumerate()
                .map(|document| printout(document).unwrap_or_else(unreadable))
                .collect()
        };

        let mut failure = None;
        let opened = records(path).map_err(|error| failure = Some(error));
        let source = opened.into_iter().flatten();
        let mut jobs = source
            .map_while(|record| record.map_err(|error| failure = Some(error)).ok())
            .map(|record| (record, partner()))
            .fuse()
            .peekable();
        let is_empty = jobs.peek().is_none();
        let mut batch = next_batch(&mut jobs);
        let mut done = (Vec::new(), Vec::new());
        if batch.len() == 1 && jobs.peek().is_none() {
            // One document needs no threads, which would take longer to start than it does.
            done.1.push(process(&batch[0]));
            done.0 = std::mem::take(&mut batch);
        }
        while !batch.is_empty() && !self.closed {
            let mut printouts = Vec::new();
            let next = rayon::in_place_scope(|scope| {
                scope.spawn(|_| printouts = batch.par_iter().map(process).collect());
                self.emit(&done.0, &done.1).map(|()| next_batch(&mut jobs))
            })?;
            done = (std::mem::replace(&mut batch, next), printouts);
        }
        self.emit(&done.0, &done.1)?;

        drop(jobs);
        if let Some(cause) = failure
            .map(|error| error.to_string())
            .or(is_empty.then(|| "the file is empty".into()))
        {
            warn(&format!("{name}: error: {cause}"));
            self.status = FileStatus::Unreadable;
        }
        Ok(())
    }

    fn emit<T>(&mut self, jobs: &[Job<T>], printouts: &[Vec<Printout>]) -> Result<(), String> {
        if self.closed {
            return Ok(());
        }
        let mut notes = String::new();
        let mut result = Ok(());
        for ((record, _), printouts) in jobs.iter().zip(printouts) {
            for printout in printouts {
                self.status = self.status.max(printout.status);
                self.histories += usize::from(printout.status <= FileStatus::Violations);
                self.errors += printout.errors;
                self.warnings += printout.warnings;
                notes.push_str(&printout.noted);
                let document = printout
                    .patch
                    .iter()
                    .flat_map(|patch| patch.pieces(&record.bytes()[printout.span.clone()]));
                result = result.and_then(|()| {
                    document
                        .chain([printout.said.as_bytes()])
                        .try_for_each(|piece| self.output.write(piece))
                });
            }
        }
        let result = result.and_then(|()| self.output.flush());
        _ = io::stderr().write_all(notes.as_bytes());
        self.closed |= result.is_err();
        self.output.excuse(result)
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
