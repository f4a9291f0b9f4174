//! What a command makes of one record.

use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;
use trimcheck_formats::{Document, Parcel, Patch, ReadError};

use super::printout::Printout;

/// Fewer histories in one document are not worth sharing among the cores.
const PARALLEL_FROM: usize = 64;

#[derive(Default)]
pub struct Processed {
    /// One for each history.
    pub printouts: Vec<Printout>,
    /// The record's documents that belong in an output of requests, each with its edits.
    pub documents: SmallVec<[(Range<usize>, Patch); 1]>,
    /// Refused histories that stay in those documents, as they were.
    pub left_unedited: usize,
    pub passed_over: usize,
    /// How much of the record is done.
    offset: usize,
}

impl Processed {
    /// Gives `work` each history of the record's next document, and its index there.
    pub fn add(
        &mut self,
        file: &str,
        parcel: &Parcel,
        work: impl Fn(&Document, usize) -> Result<Printout, ReadError> + Sync,
    ) {
        let printout = |(nth, document): (usize, &Result<Document, ReadError>)| match document {
            Ok(document) => {
                work(document, nth).unwrap_or_else(|it| Printout::unreadable(file, &it))
            }
            Err(error) => Printout::unreadable(file, error),
        };
        let (first, documents) = (self.printouts.len(), &parcel.documents);
        self.printouts
            .reserve_exact(if first == 0 { documents.len() } else { 0 });
        if documents.len() < PARALLEL_FROM {
            self.printouts
                .extend(documents.iter().enumerate().map(printout));
        } else {
            self.printouts
                .par_extend(documents.par_iter().enumerate().map(printout));
        }

        let printouts = &mut self.printouts[first..];
        let patches = printouts.iter_mut().filter_map(|it| it.patch.take());
        let edits = patches.reduce(|mut all, later| {
            all.append(later);
            all
        });
        let span = self.offset..self.offset + parcel.size;
        self.offset = span.end;
        self.passed_over += parcel.passed_over;
        if edits.is_some() || documents.is_empty() {
            self.left_unedited += printouts.iter().filter(|it| it.refused.is_some()).count();
            self.documents.push((span, edits.unwrap_or_default()));
        }
    }
}
