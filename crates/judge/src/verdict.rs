//! Judges one answer.

use trimcheck_cases::{CallId, Entry, shapes};
use trimcheck_formats::{History, ReadError};
use trimcheck_oracle::{
    self as oracle, Adjacency, Message, Origin, Outcome, Output, Role, Terms, Trial, Violation,
};

use crate::answer::{Answer, Breakdown};
use crate::contract::{BudgetUnit, Contract};
use crate::conversation::Conversation;
use crate::identify::{self, Identity, Side};
use crate::list::List;
use crate::mistakes::is_mistake;
use crate::names::Names;
use crate::returned::Given;
use crate::scale::Scale;
use crate::witness::Witness;
use crate::{damage, excuses, fate, growth};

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
    /// Whether it dropped a whole message that was.
    pub dropped: bool,
}

/// Every rule that `answer` breaks and the input did not, for [`excuses::grade`] to give its level.
///
/// # Panics
///
/// If `terms` pin an index beyond the input.
pub fn judge(input: Input, terms: &Terms, answer: Answer) -> Verdict {
    let judged = input.judge_answer(terms, answer);
    let mut verdict = judged.unwrap_or_else(|breakdown| Verdict::new(vec![breakdown.violation()]));
    if !verdict.violations.is_empty() {
        verdict.witness.empty_inputs = input.side().empties();
    }
    verdict.witness.input = input.shapes;
    verdict
        .witness
        .show_hidden_calls(input.scale.conversation.entries());
    if input.scale.contract.unit != BudgetUnit::Counter {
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
        let given = scale.conversation;
        let history = read(scale.contract, &given.list)?;
        let names = history
            .as_ref()
            .map(|it| Names::outlined(it, &given.entries));
        let mut names = names.unwrap_or_default();
        let mut shapes = shapes_of(&history, &given.entries, &mut names);
        keep_summaries(&mut shapes, &given.entries);
        Ok(Self {
            shapes,
            scale,
            history,
            names,
        })
    }

    fn side(&self) -> Side<'_, 'a> {
        Side {
            conversation: self.scale.conversation,
            history: self.history.as_ref(),
            shapes: &self.shapes,
        }
    }

    fn judge_answer(&self, terms: &Terms, answer: Answer) -> Result<Verdict, Breakdown> {
        let declined = |outcome| Ok(Verdict::new(self.ask_oracle(terms, &outcome, None)));
        let (input, writer) = (self.scale.conversation, self.scale.contract.writer());
        let given = Given { input, writer };
        let (left, identity) = match answer {
            Answer::Refused => return declined(Outcome::Refused),
            Answer::Raised(error) if is_mistake(&error) => {
                return Err(Breakdown::Died(format!("raised {error}")));
            }
            Answer::Raised(error) => return declined(Outcome::Raised(error)),
            Answer::Failed(breakdown) => return Err(breakdown),
            Answer::Keep(keep) => given.kept(keep, None),
            Answer::Summarized { keep, at, cost } => given.kept(keep, Some((at, cost))),
            Answer::Cutoff(index) => given.cut_off(index, terms),
            Answer::Messages(entries) => given.outlined(entries),
            Answer::Json(messages) => given.written(&messages, Vec::new()),
            Answer::Traced(traced) => {
                let (sources, messages): (_, Vec<_>) = traced.into_iter().unzip();
                given.written(&messages, sources)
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
        let (contract, input) = (self.scale.contract, self.side());
        let after = match self.history.as_ref().zip(identity.selection()) {
            Some((before, kept)) => Some(before.of_only(&kept)?),
            None => read(contract, &left.list)?,
        };
        let mut names = self.names.clone();
        let mut shapes = shapes_of(&after, &left.entries, &mut names);

        let summarizes = contract.summarizes || matches!(terms, Terms::Cutoff(_));
        let unoutlined = Side::new(&left, &after, &shapes);
        let (origins, guessed) = identity.origins(input, unoutlined, summarizes);
        if left.entries.is_empty() {
            left.entries = identify::outlines(input, unoutlined, &origins, summarizes);
        }
        keep_summaries(&mut shapes, &left.entries);
        let side = Side::new(&left, &after, &shapes);

        let mut verdict = Verdict::new(Vec::new());
        (verdict.cut, verdict.dropped) = self.cuts(side, &origins);
        verdict.witness.detail = names.legend(&self.names);
        let mut output = Output {
            guessed,
            ..Output::new(shapes.clone(), origins, 0)
        };
        price(&mut output, &self.scale.on(&left));
        let outcome = Outcome::Returned(output);
        verdict.violations = self.ask_oracle(terms, &outcome, Some(side));
        let Outcome::Returned(output) = outcome else {
            return Ok(verdict);
        };

        let violations = &mut verdict.violations;
        if let (Some(before), Some(after)) = (&self.history, &after) {
            let sources: Vec<_> = output.origins.iter().map(|it| it.source()).collect();
            violations.extend(excuses::provider_faults(before, after, &sources));
            damage::add(before, after, &output.origins, violations);
        }
        violations
            .extend(growth::unshrunk_loop(&self.scale, terms, &left).filter(|_| !verdict.dropped));
        if !violations.is_empty() {
            verdict.witness.describe(input, side, &output.origins);
        }
        (verdict.witness.output, verdict.left) = (Some(output), Some(left));
        Ok(verdict)
    }

    fn ask_oracle(
        &self,
        terms: &Terms,
        outcome: &Outcome<CallId>,
        left: Option<Side>,
    ) -> Vec<Violation> {
        let (contract, history) = (self.scale.contract, self.history.as_ref());
        let judged = contract.judged(terms, history.into_iter().flat_map(History::pins));
        let fate = |at, portion| match (outcome, left) {
            (Outcome::Returned(output), Some(left)) => {
                fate::of(self.side(), left, &output.origins, at, portion)
            }
            _ => oracle::TextFate::Gone,
        };
        let try_on = |scale: &Scale, outcome: &Outcome<CallId>| {
            let trial = Trial {
                input: &self.shapes,
                terms: &judged,
                weigh: &|selection| scale.weigh(selection),
                adjacency: history.map_or(Adjacency::Required, History::adjacency),
                budget_is_wish: contract.wish,
                summarizes: contract.summarizes,
                has_room: &|selection| scale.has_room(terms, selection),
                fate: &fate,
            };
            trial.judge(outcome)
        };
        let mut violations = try_on(&self.scale, outcome);
        violations.retain(|it| !excuses::needs_a_wish(contract, it));
        let may_rename = || match (outcome, left) {
            (Outcome::Returned(output), Some(left)) => !(0..output.origins.len()).any(|at| {
                let given = output.origins[at]
                    .source()
                    .and_then(|it| self.scale.conversation.json(it));
                !left.shapes[at].calls.is_empty() && left.conversation.json(at) == given
            }),
            _ => true,
        };
        excuses::give_benefit_of_doubt(contract, may_rename, &mut violations, || {
            let (scale, mut outcome) = (self.scale.highest(), outcome.clone());
            if let (Outcome::Returned(output), Some(left)) = (&mut outcome, left) {
                price(output, &scale.on(left.conversation));
            }
            try_on(&scale, &outcome)
        });
        violations
    }

    /// Whether anything was dropped or shortened, and whether anything was dropped. Removing debris
    /// or open calls is tidying, and says nothing of how a target cuts.
    fn cuts(&self, left: Side, origins: &[Origin]) -> (bool, bool) {
        let (input, shapes) = (self.side(), &self.shapes);
        let (mut kept, mut whole) = (vec![false; shapes.len()], vec![false; shapes.len()]);
        for (at, &origin) in origins.iter().enumerate() {
            if let Some(source) = origin.source() {
                kept[source] = true;
                whole[source] |=
                    origin == Origin::Same(source) || left.bulk(at) >= input.bulk(source);
            }
        }
        let is_plain = |at: usize| shapes[at].calls.is_empty() && shapes[at].results.is_empty();
        let is_tidy =
            std::cell::LazyCell::new(|| oracle::check(shapes, Adjacency::Free).is_empty());
        let lacks =
            |there: &[bool]| (0..there.len()).any(|at| !there[at] && (is_plain(at) || *is_tidy));
        (lacks(&whole), lacks(&kept))
    }
}

/// `scale` is on the output.
fn price(output: &mut Output<CallId>, scale: &Scale) {
    let is_new_summary = |&at: &usize| {
        output.origins[at] == Origin::New && output.messages[at].role == Role::Summary
    };
    let summary = (0..output.origins.len()).find(is_new_summary);
    output.summary_cost = summary.map_or(0, |at| scale.weigh(&[at]));
    output.cost = scale.total();
}

impl Verdict {
    fn new(violations: Vec<Violation>) -> Self {
        Self {
            violations,
            ..Self::default()
        }
    }
}

fn read<'t>(contract: &Contract, list: &'t Option<List>) -> Result<Option<History<'t>>, ReadError> {
    let list = list.as_ref().filter(|_| contract.format.is_some());
    let history = list.map(|list| list.history(&contract.settings()));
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
