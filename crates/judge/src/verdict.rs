//! Judges one answer.

use trimcheck_cases::{CallId, Entry, shapes};
use trimcheck_formats::{History, ReadError};
use trimcheck_oracle::{
    self as oracle, Adjacency, Message, Origin, Outcome, Output, Role, Terms, Trial, Violation,
    notation,
};

use crate::answer::{Answer, Breakdown};
use crate::contract::{BudgetUnit, Contract};
use crate::conversation::{Conversation, List};
use crate::identify::{self, Identity};
use crate::names::Names;
use crate::returned::Given;
use crate::scale::Scale;
use crate::{excuses, rules};

/// What a target is given, as its provider would read it.
pub struct Input<'a> {
    /// Of each message. Its format may tie more messages together than the outlines do.
    pub shapes: Vec<Message<CallId>>,
    /// What they cost.
    pub scale: Scale<'a>,
    /// Only in a format.
    history: Option<History<'a>>,
    names: Names<'a>,
}

/// One call of a target, as a report shows it.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// What it was given.
    pub input: Vec<Message<CallId>>,
    /// Of each of those messages, in the unit of the budget. Empty if that is not a sum.
    pub costs: Vec<u64>,
    /// What it left, if it left a history.
    pub output: Option<Output<CallId>>,
    /// Lines that help to understand it.
    pub detail: String,
    /// Over many turns, which step this is, from 1.
    pub step: Option<usize>,
}

/// What came of one call.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The rules that the answer breaks, before [`excuses::grade`].
    pub violations: Vec<Violation>,
    /// The call.
    pub witness: Witness,
    /// The history that the target left, if it left one.
    pub left: Option<Conversation>,
    /// Whether it dropped or shortened anything that was sound.
    pub cut: bool,
}

/// Every rule that `answer` breaks and the input did not, for [`excuses::grade`] to give its level.
///
/// # Panics
///
/// If `terms` pin an index beyond the input.
pub fn judge(input: Input, terms: &Terms, answer: Answer) -> Verdict {
    let judged = input.judge_answer(terms, answer);
    let mut verdict = judged.unwrap_or_else(|breakdown| Verdict::new(vec![breakdown.violation()]));
    verdict.witness.input = input.shapes;
    if !matches!(
        input.scale.contract.unit,
        BudgetUnit::Counter | BudgetUnit::None
    ) {
        verdict.witness.costs = input.scale.costs;
    }
    verdict
}

impl<'a> Input<'a> {
    /// Reads the conversation that `scale` weighs.
    ///
    /// # Errors
    ///
    /// If it is not in the contract's format.
    pub fn read(scale: Scale<'a>) -> Result<Self, ReadError> {
        let (given, mut names) = (scale.conversation, Names::default());
        let history = read(scale.contract, &given.list)?;
        let mut shapes = shapes_of(&history, &given.entries, &mut names);
        keep_summaries(&mut shapes, &given.entries);
        Ok(Self {
            shapes,
            scale,
            history,
            names,
        })
    }

    fn judge_answer(&self, terms: &Terms, answer: Answer) -> Result<Verdict, Breakdown> {
        let declined = |outcome| Ok(Verdict::new(self.ask_oracle(terms, &outcome, None)));
        let (input, format) = (self.scale.conversation, self.scale.contract.format);
        let given = Given { input, format };
        let (left, identity) = match answer {
            Answer::Refused => return declined(Outcome::Refused),
            Answer::Raised(error) => return declined(Outcome::Raised(error)),
            Answer::Failed(breakdown) => return Err(breakdown),
            Answer::Keep(keep) => given.kept(keep, None),
            Answer::Summarized { keep, at, cost } => given.kept(keep, Some((at, cost))),
            Answer::Cutoff(index) => given.cut_off(index, terms),
            Answer::Messages(entries) => given.outlined(entries),
            Answer::Json(messages) => given.written(&messages, None),
            Answer::Traced(traced) => {
                let (sources, messages): (_, Vec<_>) = traced.into_iter().unzip();
                given.written(&messages, Some(sources))
            }
        }?;
        let verdict = self.judge_output(terms, left, identity);
        verdict.map_err(|error| given.unreadable(error))
    }

    fn judge_output(
        &self,
        terms: &Terms,
        mut left: Conversation,
        identity: Identity,
    ) -> Result<Verdict, ReadError> {
        let (contract, given) = (self.scale.contract, self.scale.conversation);
        let (after, mut names) = (read(contract, &left.list)?, self.names.clone());
        let mut messages = shapes_of(&after, &left.entries, &mut names);

        let summarizes = contract.summarizes || matches!(terms, Terms::Cutoff(_));
        let origins = identity.origins((given, &self.shapes), (&left, &messages), summarizes);
        if let Some(list) = left.list.as_ref().filter(|_| left.entries.is_empty()) {
            left.entries = identify::outlines(given, list, (&messages, &origins), summarizes);
        }
        keep_summaries(&mut messages, &left.entries);

        let mut verdict = Verdict::new(Vec::new());
        verdict.cut = self.has_cut(&origins, &left.entries);
        verdict.witness.detail = names.legend(&self.names);
        if let (Some(before), Some(after)) = (&self.history, &after) {
            verdict.violations = excuses::provider_faults(contract, before, after, &origins);
        }
        let cost = self.scale.on(&left).total();
        let outcome = Outcome::Returned(Output {
            messages,
            origins,
            cost,
        });
        let of_oracle = self.ask_oracle(terms, &outcome, Some(&left));
        verdict.violations.splice(0..0, of_oracle);
        if let Outcome::Returned(output) = outcome {
            (verdict.witness.output, verdict.left) = (Some(output), Some(left));
        }
        Ok(verdict)
    }

    fn ask_oracle(
        &self,
        terms: &Terms,
        outcome: &Outcome<CallId>,
        left: Option<&Conversation>,
    ) -> Vec<Violation> {
        let (contract, history) = (self.scale.contract, self.history.as_ref());
        let try_on = |scale: &Scale, outcome: &Outcome<CallId>| {
            let trial = Trial {
                input: &self.shapes,
                terms,
                weigh: &|selection| scale.weigh(selection),
                adjacency: history.map_or(Adjacency::Required, History::adjacency),
                budget_is_wish: contract.wish,
                summarizes: contract.summarizes,
            };
            trial.judge(outcome)
        };
        let mut violations = try_on(&self.scale, outcome);
        excuses::give_benefit_of_doubt(contract, &mut violations, || {
            let (scale, mut outcome) = (self.scale.highest(), outcome.clone());
            if let (Outcome::Returned(output), Some(left)) = (&mut outcome, left) {
                output.cost = scale.on(left).total();
            }
            try_on(&scale, &outcome)
        });
        violations
    }

    /// Removing debris or open calls is tidying, and says nothing of how a target cuts.
    fn has_cut(&self, origins: &[Origin], left: &[Entry]) -> bool {
        let (given, shapes) = (&self.scale.conversation.entries, &self.shapes);
        let mut whole = vec![false; given.len()];
        for (origin, entry) in origins.iter().zip(left) {
            if let Some(source) = origin.source() {
                whole[source] |= entry.cost >= given[source].cost;
            }
        }
        let is_plain = |at: usize| shapes[at].calls.is_empty() && shapes[at].results.is_empty();
        (0..whole.len()).any(|at| !whole[at] && is_plain(at))
            || (whole.contains(&false) && oracle::check(shapes, Adjacency::Free).is_empty())
    }
}

impl Verdict {
    fn new(violations: Vec<Violation>) -> Self {
        Self {
            violations,
            ..Self::default()
        }
    }
}

impl Witness {
    /// The violation if the same case, tried `again`, kept something else. Texts are left out of
    /// that: a summary may hold the time of day.
    pub fn varies(&self, again: Option<&Self>) -> Option<Violation> {
        let sources =
            |it: &Output<CallId>| it.origins.iter().map(|it| it.source()).collect::<Vec<_>>();
        let other = again.and_then(|again| again.output.as_ref());
        (self.output.as_ref().map(sources) != other.map(sources)).then(|| {
            let other = other.map_or("no history".into(), |it| {
                format!("[{}]", notation(&it.messages))
            });
            let sentence = format!("given the same case again, the target returned {other}");
            rules::NONDETERMINISTIC.broken(sentence)
        })
    }
}

fn read<'t>(contract: &Contract, list: &'t Option<List>) -> Result<Option<History<'t>>, ReadError> {
    let list = list.as_ref().filter(|_| contract.format.is_some());
    let history = list.map(|list| list.document.history(&contract.settings()));
    history.transpose()
}

/// As the format reads them, or without one as the outlines give them.
fn shapes_of<'t>(
    history: &Option<History<'t>>,
    entries: &[Entry],
    names: &mut Names<'t>,
) -> Vec<Message<CallId>> {
    let read = history.as_ref().map(|history| names.shapes(history));
    read.unwrap_or_else(|| shapes(entries))
}

/// A target's own summary has no heading that a format would know it by.
fn keep_summaries(shapes: &mut [Message<CallId>], entries: &[Entry]) {
    for (shape, entry) in shapes.iter_mut().zip(entries) {
        if entry.role() == Role::Summary {
            shape.role = Role::Summary;
        }
    }
}
