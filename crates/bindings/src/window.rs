//! Some of the caller's messages as a history of their own.

use std::ops::Range;

use trimcheck_formats::{Action, Change, Document};

/// The messages that have been read.
pub(crate) struct Window {
    pub document: Document<'static>,
    /// Of each, in the caller's list.
    pub indices: Vec<usize>,
}

impl Window {
    pub fn new(
        document: Document<'static>,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Self {
        let indices = ranges.into_iter().flatten().collect();
        Self { document, indices }
    }

    /// The index in the caller's list of the message at `position`.
    pub fn index(&self, position: usize) -> usize {
        self.indices[position]
    }

    /// Puts the changes in terms of the caller's list. What was not read is beyond the cut.
    pub fn widen(&self, changes: &mut Vec<Change>) {
        let mut all = Vec::new();
        for change in changes.drain(..) {
            let end = change.indices.end.min(self.indices.len());
            let runs = runs(&self.indices[change.indices.start.min(end - 1)..end]);
            all.extend(runs.map(|indices| Change {
                indices,
                ..change.clone()
            }));
        }
        let gaps = self.indices.windows(2).map(|pair| pair[0] + 1..pair[1]);
        all.extend(gaps.filter(|gap| !gap.is_empty()).map(|indices| Change {
            action: Action::Dropped,
            indices,
            reason: Change::BEYOND_THE_CUT.into(),
        }));
        all.sort_by_key(|change| change.indices.start);
        all.dedup_by(|next, last| {
            let is_cut = [&*next, &*last]
                .iter()
                .all(|it| it.reason == Change::BEYOND_THE_CUT);
            let goes_on = is_cut && last.indices.end == next.indices.start;
            if goes_on {
                last.indices.end = next.indices.end;
            }
            goes_on
        });
        *changes = all;
    }
}

/// Rising indices as ranges.
pub(crate) fn runs(indices: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let runs = indices.chunk_by(|one, next| one + 1 == *next);
    runs.map(|run| run[0]..run[0] + run.len())
}
