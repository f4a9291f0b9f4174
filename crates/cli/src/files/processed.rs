//! What a command makes of one record.

use std::mem::take;
use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;
use trimcheck_formats::{Document, Parcel, Patch, ReadError};

use super::printout::Printout;

/// Fewer histories in one document are not worth sharing among the cores.
const PARALLEL_FROM: usize = 64;

/// A document's histories are taken so many at a time.
const HISTORIES_IN_HAND: usize = 1024;

#[derive(Default)]
pub struct Processed {
    /// One for each history that has not been reported yet.
    pub printouts: Vec<Printout>,
    /// The record's documents that belong in an output of requests, each with its edits.
    pub documents: SmallVec<[(Range<usize>, Patch); 1]>,
    /// Refused histories that stay in those documents, as they were.
    pub left_unedited: usize,
    pub passed_over: usize,
    /// How many histories are done.
    pub histories: usize,
    /// How much of the record is.
    offset: usize,
}

/// It may write the printouts and the documents so far, and take them away.
pub type Outlet<'o> = &'o mut dyn FnMut(&mut Processed);

impl Processed {
    /// What is ready to be written.
    pub fn taken_from(whole: &mut Self) -> Self {
        Self {
            printouts: take(&mut whole.printouts),
            documents: take(&mut whole.documents),
            ..Self::default()
        }
    }

    /// Gives `work` each history of the record's next document, and its index in the record.
    pub fn add(
        &mut self,
        (file, parcel): (&str, &Parcel),
        outlet: Outlet,
        work: impl Fn(&Document, usize) -> Result<Printout, ReadError> + Sync,
    ) {
        let (mut edits, mut refused) = (None::<Patch>, 0);
        for documents in parcel.documents.chunks(HISTORIES_IN_HAND) {
            let (first, done) = (self.printouts.len(), self.histories);
            let printout = |(nth, document): (usize, &Result<Document, ReadError>)| match document {
                Ok(document) => {
                    work(document, done + nth).unwrap_or_else(|it| Printout::unreadable(file, &it))
                }
                Err(error) => Printout::unreadable(file, error),
            };
            self.printouts
                .reserve_exact(if first == 0 { documents.len() } else { 0 });
            if documents.len() < PARALLEL_FROM {
                self.printouts
                    .extend(documents.iter().enumerate().map(printout));
            } else {
                self.printouts
                    .par_extend(documents.par_iter().enumerate().map(printout));
            }
            for printout in &mut self.printouts[first..] {
                refused += usize::from(printout.refused.is_some());
                if let Some(patch) = printout.patch.take() {
                    edits.get_or_insert_default().append(patch);
                }
            }
            self.histories += documents.len();
            if self.printouts.len() >= HISTORIES_IN_HAND {
                outlet(self);
            }
        }
        let span = self.offset..self.offset + parcel.size;
        self.offset = span.end;
        self.passed_over += parcel.passed_over;
        if edits.is_some() || parcel.documents.is_empty() {
            self.left_unedited += refused;
            self.documents.push((span, edits.unwrap_or_default()));
        }
    }
}
