//! Chooses what to ask of a target: budgets at the places where a cut changes.

use trimcheck_oracle::{CutoffTerms, Keep, Role, Strategy, Terms, TrimTerms};

use crate::case::{Entry, with_number};
use crate::choices::Choices;

/// Which terms a case may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ask {
    /// These, with only the budget of a trim or the `keep` of a cutoff chosen.
    Like(Terms),
    /// These, with one of the given numbers for that. There is at least one.
    Among(Terms, Vec<u64>),
    /// A trim with any options.
    AnyTrim,
    /// A cutoff with any options.
    AnyCutoff,
    /// Either, with any options.
    Anything,
}

type Weigh<'a> = &'a dyn Fn(&[usize]) -> u128;

impl Ask {
    /// A trim with the default options.
    pub fn trim() -> Self {
        Self::Like(Terms::Trim(TrimTerms::new(0)))
    }

    /// A cutoff that keeps a number of messages.
    pub fn cutoff() -> Self {
        Self::Like(Terms::Cutoff(CutoffTerms::new(Keep::Messages(1))))
    }

    /// The terms but for their number, unless any options may be asked.
    pub fn like(&self) -> Option<&Terms> {
        match self {
            Self::Like(like) | Self::Among(like, _) => Some(like),
            Self::AnyTrim | Self::AnyCutoff | Self::Anything => None,
        }
    }

    /// The only numbers that may be asked, or none if any may.
    pub fn numbers(&self) -> &[u64] {
        match self {
            Self::Among(_, numbers) => numbers,
            _ => &[],
        }
    }

    /// Terms for `history`. `weigh` gives the cost of some of its messages. Over many `turns`
    /// indices shift, so nothing is pinned.
    pub fn terms(
        &self,
        choices: &mut impl Choices,
        history: &[Entry],
        turns: bool,
        weigh: Weigh,
    ) -> Terms {
        let mut aim = Aim {
            choices,
            history,
            weigh,
            turns,
        };
        match self {
            Self::Like(like @ Terms::Trim(trim)) => {
                with_number(like, || aim.budget(trim.strategy).into(), 0)
            }
            // Summarizers may refuse to keep nothing, and are within their rights.
            Self::Like(like) => with_number(like, || 0, aim.tail_len().max(1)),
            Self::Among(_, numbers) => self.cut(aim.choices.below(numbers.len()), 0, weigh),
            Self::AnyTrim => aim.any_trim(),
            Self::Anything if !aim.choices.one_in(2) => aim.any_trim(),
            Self::AnyCutoff | Self::Anything => aim.any_cutoff(),
        }
    }

    /// In how many ways a history of `len` messages can be cut.
    pub fn cuts(&self, len: usize) -> usize {
        match self {
            Self::Among(_, numbers) => numbers.len(),
            Self::Like(Terms::Trim(TrimTerms { budget: None, .. })) => 1,
            Self::Like(Terms::Trim(_)) | Self::AnyTrim => len + 1,
            Self::Like(Terms::Cutoff(_)) | Self::AnyCutoff => len,
            Self::Anything => 2 * len + 1,
        }
    }

    /// The `nth` of those: room for the last message, for the last two, and so on up to all, and then
    /// for none.
    pub fn cut(&self, nth: usize, len: usize, weigh: Weigh) -> Terms {
        match self {
            Self::Like(like) => {
                let tail: Vec<usize> = (len - (nth + 1) % (len + 1)..len).collect();
                with_number(like, || weigh(&tail), nth + 1)
            }
            Self::Among(like, numbers) => {
                let number = numbers[nth % numbers.len()];
                with_number(like, || number.into(), number as usize)
            }
            Self::Anything if nth > len => Self::cutoff().cut(nth - len - 1, len, weigh),
            Self::AnyTrim | Self::Anything => Self::trim().cut(nth, len, weigh),
            Self::AnyCutoff => Self::cutoff().cut(nth, len, weigh),
        }
    }
}

struct Aim<'a, C> {
    choices: &'a mut C,
    history: &'a [Entry],
    weigh: Weigh<'a>,
    turns: bool,
}

impl<C: Choices> Aim<'_, C> {
    /// Anywhere, near the end or near the start: a long history has its odd cases at the ends too.
    fn tail_len(&mut self) -> usize {
        let len = self.history.len().max(1);
        let (near, reach) = (len.min(6), if self.turns { len.div_ceil(2) } else { len });
        match self.choices.weighted(&[6, 2, 1]) {
            0 => 1 + self.choices.below(reach),
            1 => 1 + self.choices.below(near),
            _ => len - self.choices.below(near),
        }
        .min(self.history.len())
    }

    /// The cost of what some trimmer would keep at some cut, or one either side of it.
    fn budget(&mut self, strategy: Strategy) -> u64 {
        let len = self.history.len();
        let count = match self.choices.weighted(&[30, 1, 2]) {
            0 => self.tail_len(),
            1 => return 0,
            _ => len,
        };
        let mut selection = Vec::with_capacity(len);
        if strategy == Strategy::First {
            selection.extend(0..count);
        } else {
            let head = &self.history[..len - count];
            if !self.choices.one_in(4) {
                selection.extend((0..head.len()).take_while(|&at| head[at].role() == Role::System));
            }
            if self.choices.one_in(2) {
                selection.extend(head.iter().rposition(|entry| entry.role() == Role::Human));
            }
            selection.extend(len - count..len);
        }
        // Some trimmers drop or shorten the largest message first.
        if self.choices.one_in(5) && selection.len() > 1 {
            let largest = (0..selection.len()).max_by_key(|&nth| self.history[selection[nth]].cost);
            selection.remove(largest.unwrap_or(0));
        }
        let cost = u64::try_from((self.weigh)(&selection)).unwrap_or(u64::MAX);
        [cost, cost.saturating_sub(1), cost.saturating_add(1)][self.choices.weighted(&[3, 1, 1])]
    }

    fn any_trim(&mut self) -> Terms {
        let strategy = if self.choices.one_in(6) && !self.turns {
            Strategy::First
        } else {
            Strategy::Last
        };
        let budget = self.budget(strategy);
        Terms::Trim(TrimTerms {
            budget: Some(budget),
            strategy,
            keep_system: !self.choices.one_in(4),
            keep_task: !self.choices.one_in(3),
            start_on: self.roles(),
            end_on: if self.turns { Vec::new() } else { self.roles() },
            pins: self.pins(),
            step: [0, 1, 2, 5, budget / 4, budget, u64::MAX]
                [self.choices.weighted(&[24, 1, 1, 1, 3, 1, 1])],
        })
    }

    fn any_cutoff(&mut self) -> Terms {
        Terms::Cutoff(CutoffTerms {
            keep: match self.choices.weighted(&[10, 10, 1]) {
                0 => Keep::Messages(self.tail_len() as u64),
                1 => Keep::Tokens(self.budget(Strategy::Last)),
                _ => Keep::Messages(self.choices.pick(&[0, u64::MAX])),
            },
            budget: self.choices.one_in(2).then(|| self.budget(Strategy::Last)),
            reserve: [0, 1, 2, 7, u64::MAX][self.choices.weighted(&[12, 12, 4, 3, 1])],
            keep_task: !self.choices.one_in(3),
            pins: self.pins(),
        })
    }

    fn roles(&mut self) -> Vec<Role> {
        use Role::{Ai, Human, Summary, System, Tool};
        let options: [&[Role]; 6] = [
            &[],
            &[Human],
            &[Human, Tool],
            &[Ai],
            &[Tool],
            &[System, Summary, Ai],
        ];
        options[self.choices.weighted(&[40, 4, 2, 2, 1, 1])].to_vec()
    }

    fn pins(&mut self) -> Vec<usize> {
        let count = if self.turns || self.history.is_empty() {
            0
        } else {
            self.choices.weighted(&[12, 3, 1])
        };
        (0..count)
            .map(|_| self.choices.below(self.history.len()))
            .collect()
    }
}
