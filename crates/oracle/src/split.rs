//! Where a cutoff for summarization should fall.

use crate::candidates::Landmarks;
use crate::message::Role;
use crate::trial::{CutoffTerms, Keep, Trial};
use crate::units::Units;

pub(crate) struct Split<'a, Id> {
    trial: &'a Trial<'a, Id>,
    terms: &'a CutoffTerms,
    live: Vec<usize>,
    /// For each message, whether it stays wherever the cut falls.
    fixed: Vec<bool>,
    /// The places at which no unit has messages on both sides, in order.
    safe: Vec<usize>,
}

impl<'a, Id> Split<'a, Id> {
    pub fn of(
        trial: &'a Trial<'a, Id>,
        units: &Units,
        landmarks: &Landmarks,
        terms: &'a CutoffTerms,
    ) -> Self {
        let (len, start) = (trial.input.len(), &units.start);
        let live: Vec<usize> = (0..len).filter(|&index| units.live[index]).collect();

        let mut fixed_unit = vec![false; len];
        let task = landmarks.task.filter(|_| terms.keep_task);
        for index in (0..landmarks.prompt_end)
            .chain(task)
            .chain(terms.pins.iter().copied())
        {
            fixed_unit[start[index]] = true;
        }
        let fixed = start.iter().map(|&unit| fixed_unit[unit]).collect();

        let mut end = vec![0; len];
        for &index in &live {
            end[start[index]] = index + 1;
        }
        let mut safe = Vec::with_capacity(len);
        let mut covered = 0;
        for &index in &live {
            if index >= covered {
                safe.push(index);
            }
            covered = covered.max(end[start[index]]);
        }
        Self {
            trial,
            terms,
            live,
            fixed,
            safe,
        }
    }

    /// The tail that the caller wished for, as a target that counts debris too would see it.
    pub fn surely_wished(&self) -> Vec<usize> {
        let everything: Vec<usize> = (0..self.trial.input.len()).collect();
        let mut tail = self.tail_of(&everything).to_vec();
        tail.retain(|index| self.live.binary_search(index).is_ok());
        tail
    }

    /// The last `keep` of `messages`: at least the newest.
    fn tail_of<'m>(&self, messages: &'m [usize]) -> &'m [usize] {
        let len = messages.len();
        let begins = match self.terms.keep {
            Keep::Messages(count) => len.saturating_sub(usize::try_from(count).unwrap_or(len)),
            Keep::Tokens(tokens) => messages.partition_point(|&first| {
                let tail = &messages[messages.partition_point(|&index| index < first)..];
                (self.trial.weigh)(tail) > tokens.into()
            }),
        };
        &messages[begins.min(len.saturating_sub(1))..]
    }

    /// What stays when the cut is as late as it can be, and the summary's room beside it.
    pub fn essentials(&self) -> (Vec<usize>, u128) {
        self.staying(self.safe.last().copied().unwrap_or(0))
    }

    /// What the cutoff should replace. `None` if no cut fits.
    pub fn to_replace(&self) -> Option<Vec<usize>> {
        let Some(&wished) = self.tail_of(&self.live).first() else {
            return Some(Vec::new());
        };
        let fits = |selection: &[usize], room: u128| {
            self.terms
                .budget
                .is_none_or(|budget| (self.trial.weigh)(selection) + room <= budget.into())
        };
        let moved_back = self.safe.partition_point(|&place| place <= wished) - 1;
        for &place in &self.safe[moved_back..] {
            let replaced: Vec<usize> = self
                .live
                .iter()
                .copied()
                .filter(|&index| !self.stays(index, place))
                .collect();
            let only_summaries = replaced
                .iter()
                .all(|&index| self.trial.input[index].role == Role::Summary);
            if only_summaries && fits(&self.live, 0) {
                return Some(Vec::new());
            }
            let (stays, room) = self.staying(place);
            if fits(&stays, room) {
                return Some(replaced);
            }
        }
        None
    }

    fn stays(&self, index: usize, place: usize) -> bool {
        index >= place || self.fixed[index]
    }

    fn staying(&self, place: usize) -> (Vec<usize>, u128) {
        let mut stays = self.live.clone();
        stays.retain(|&index| self.stays(index, place));
        let room = if stays.len() < self.live.len() {
            self.terms.reserve
        } else {
            0
        };
        (stays, room.into())
    }
}
