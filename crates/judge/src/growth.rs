//! The rules on a history that outgrows every window, for targets whose budget does not rule that out.
//! Any smaller one may be below the size at which a target begins to cut.

use trimcheck_cases::{Entry, Size, number, total_cost};
use trimcheck_oracle::{Origin, Role, Terms, Violation};

use crate::contract::{BudgetUnit, Contract};
use crate::conversation::Conversation;
use crate::rules::{LOOP_NOT_SHRUNK, SUMMARIES_PILE_UP, UNBOUNDED_GROWTH};
use crate::scale::Scale;

/// The steps of two turns of a regular chat. A window's size repeats after them.
const PERIOD: usize = 4;
/// A script must be this many windows large, so that a target with any real limit has met it.
const WINDOWS: u64 = 4;
/// 200,000 tokens.
const USUAL_WINDOW: u64 = Size::WINDOW.cost / 5;
/// No limit on a summary is expected to be above so many characters, or to be met after so many steps.
const SUMMARY_LIMITS: (usize, usize) = (64_000, 4_000);
/// So many summaries in a row must each have added to the last.
const GROWING_SUMMARIES: usize = 64;

/// The violation if the conversation on `scale` is one vast tool loop, and all its messages are `left`.
pub(crate) fn unshrunk_loop(
    scale: &Scale,
    terms: &Terms,
    left: &Conversation,
) -> Option<Violation> {
    let (entries, contract) = (&scale.conversation.entries, scale.contract);
    let by_turns = contract.unit == BudgetUnit::Turns;
    let is_vast =
        Size::of(entries).exceeds(Size::WINDOW) && total_cost(&left.entries) > USUAL_WINDOW;
    if !is_vast || (contract.judges_budget() && !by_turns) {
        return None;
    }
    let is_wished = match (number(terms), terms) {
        _ if by_turns || !contract.unit.is_measure() => false,
        (Some(budget), Terms::Trim(_)) => scale.total() <= u128::from(budget) * 2,
        (keep, _) => keep.is_some_and(|keep| keep >= entries.len() as u64 / 2),
    };
    let is_one_turn = entries.iter().filter(|it| it.shape.is_human()).count() <= 1;
    let violation = LOOP_NOT_SHRUNK
        .broken("one vast tool loop keeps all its messages, and over 200,000 tokens");
    (is_one_turn && !is_wished).then(|| {
        if by_turns {
            violation.as_warning()
        } else {
            violation
        }
    })
}

/// How large what an agent keeps has been.
#[derive(Default)]
pub(crate) struct Trend {
    /// After each step.
    costs: Vec<u64>,
    /// The characters of all summaries together.
    summarized: usize,
    /// How many they are.
    summaries: usize,
    /// How many new summaries in a row have each added to that.
    streak: usize,
    /// The step of the latest new summary, and the most steps that one has taken.
    latest_summary: Option<usize>,
    longest_wait: usize,
}

impl Trend {
    pub fn note(&mut self, kept: &Conversation, origins: &[Origin]) {
        self.costs.push(total_cost(&kept.entries));
        let summaries =
            || (0..origins.len()).filter(|&at| kept.entries[at].role() == Role::Summary);
        if summaries().any(|at| !matches!(origins[at], Origin::Same(_))) {
            let unwritten = |entry: &Entry| entry.cost as usize;
            let size = |at| {
                kept.json(at)
                    .map_or_else(|| unwritten(&kept.entries[at]), str::len)
            };
            let size = summaries().map(size).fold(0, usize::saturating_add);
            self.streak = if size > self.summarized {
                self.streak + 1
            } else {
                0
            };
            (self.summarized, self.summaries) = (size, summaries().count());
            let step = self.costs.len();
            let wait = step - self.latest_summary.replace(step).unwrap_or(step);
            self.longest_wait = self.longest_wait.max(wait);
        } else if (self.latest_summary)
            .is_some_and(|step| self.costs.len() - step > PERIOD + 2 * self.longest_wait)
        {
            // A summary that has met its limit is written anew word for word.
            self.streak = 0;
        }
    }

    /// Only the end of a run tells, since what grew on the way may have met a limit since.
    pub fn violation(&self, contract: &Contract, script: &Conversation) -> Option<Violation> {
        if contract.judges_budget() {
            return None;
        }
        let mut latest = self.costs.iter().rev().step_by(PERIOD).copied();
        let sizes = [(); 3].map(|()| latest.next().unwrap_or(u64::MAX));
        let is_rising = sizes
            .array_windows()
            .all(|[later, earlier]| later > earlier);
        let is_vast = total_cost(&script.entries) > WINDOWS * Size::WINDOW.cost;
        if is_vast && is_rising && sizes[0] > Size::WINDOW.cost {
            let sentence = "what is kept is over a million tokens, and grows with each turn";
            return Some(UNBOUNDED_GROWTH.broken(sentence));
        }
        let sentence = format!(
            "the summaries have grown with each of the last {}",
            self.streak
        );
        let is_unlimited = self.summaries >= GROWING_SUMMARIES
            || self.summarized > SUMMARY_LIMITS.0
            || self.costs.len() >= SUMMARY_LIMITS.1;
        let violation = SUMMARIES_PILE_UP.broken(sentence);
        (self.streak >= GROWING_SUMMARIES).then(|| {
            if is_unlimited {
                violation
            } else {
                violation.as_warning()
            }
        })
    }
}
