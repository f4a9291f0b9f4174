//! A set of indices that mostly stand together.

use std::ops::Range;

/// In order, and no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Runs(Vec<Range<usize>>);

impl Runs {
    pub fn of(run: Range<usize>, others: impl Iterator<Item = usize>) -> Self {
        let mut runs = Vec::from_iter(Some(run).filter(|run| !run.is_empty()));
        for index in others {
            match runs.last_mut() {
                Some(last) if last.end == index => last.end += 1,
                _ => runs.push(index..index + 1),
            }
        }
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        Self(runs)
    }

    pub fn contains(&self, index: usize) -> bool {
        let nth = self.0.partition_point(|run| run.end <= index);
        self.0.get(nth).is_some_and(|run| run.contains(&index))
    }

    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> {
        // Its length is known this way, so that `collect` allocates once.
        let mut indices = self.0.iter().flat_map(Range::clone);
        let len = self.0.iter().map(Range::len).sum();
        (0..len).map(move |_| indices.next().unwrap_or_default())
    }

    /// The indices below `len` that it lacks.
    pub fn gaps(&self, len: usize) -> impl Iterator<Item = usize> {
        let starts = [0].into_iter().chain(self.0.iter().map(|run| run.end));
        let ends = self.0.iter().map(|run| run.start).chain([len]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }
}
