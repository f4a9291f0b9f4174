//! Judges one answer.

use trimcheck_cases::{CallId, Entry, shapes};
use trimcheck_formats::{History, ReadError};
use trimcheck_oracle::{
    self as oracle, Adjacency, Message, Origin, Outcome, Output, Role, Terms, Trial, Violation,
    notation,
};

use crate::answer::{Answer, Breakdown, Unpacked};
use crate::contract::{BudgetUnit, Contract};
use crate::conversation::{Conversation, List};
use crate::names::Names;
use crate::scale::{OwnCounter, Scale};
use crate::{excuses, identify, rules};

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
#[derive(Debug)]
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

/// Every rule that `answer` breaks and the input did not.
pub fn judge(input: Input, terms: &Terms, answer: Answer) -> Verdict {
    let Scale {
        contract,
        conversation,
        ..
    } = input.scale;
    let heard = answer.unpack(contract.format, conversation, terms);
    let heard = heard.and_then(|unpacked| input.hear(unpacked, terms));
    let mut verdict = heard.unwrap_or_else(|breakdown| Verdict::new(vec![breakdown.violation()]));
    verdict.witness.input = input.shapes;
    if !matches!(contract.unit, BudgetUnit::Counter | BudgetUnit::None) {
        verdict.witness.costs = input.scale.costs;
    }
    verdict
}

impl<'a> Input<'a> {
    /// Reads what a target is given. `counter` serves [`BudgetUnit::Counter`].
    ///
    /// # Errors
    ///
    /// If `given` is not in the contract's format.
    pub fn read(
        contract: &'a Contract,
        given: &'a Conversation,
        counter: Option<OwnCounter<'a>>,
    ) -> Result<Self, ReadError> {
        let list = given.list.as_ref().filter(|_| contract.format.is_some());
        let history = list
            .map(|list| list.document.history(&contract.settings()))
            .transpose()?;
        let mut names = Names::default();
        let mut shapes = history
            .as_ref()
            .map_or_else(|| shapes(&given.entries), |it| names.shapes(it));
        keep_summaries(&mut shapes, &given.entries);
        Ok(Self {
            shapes,
            scale: Scale::new(contract, given, counter),
            history,
            names,
        })
    }

    fn hear(&self, unpacked: Unpacked, terms: &Terms) -> Result<Verdict, Breakdown> {
        let Scale {
            contract,
            conversation,
            ..
        } = self.scale;
        let declined = |outcome| Ok(Verdict::new(self.ask_oracle(terms, &outcome, None)));
        let mut verdict = Verdict::new(Vec::new());
        let (left, mut messages, origins) = match unpacked {
            Unpacked::Refused => return declined(Outcome::Refused),
            Unpacked::Raised(error) => return declined(Outcome::Raised(error)),
            Unpacked::Outlined(left, origins) => {
                let (messages, origins) = match &left.list {
                    Some(list) => self.read_output(list, &mut verdict, |_, _| origins)?,
                    None => (shapes(&left.entries), origins),
                };
                (left, messages, origins)
            }
            Unpacked::Written(list, identity) => {
                let summarizes = contract.summarizes || matches!(terms, Terms::Cutoff(_));
                let (messages, origins) =
                    self.read_output(&list, &mut verdict, |after, messages| {
                        let before = self.history.as_ref().map(raws).unwrap_or_default();
                        identity.origins(
                            (&before, &self.shapes),
                            (&raws(after), messages),
                            summarizes,
                        )
                    })?;
                let entries = identify::outlines(
                    &conversation.entries,
                    &list,
                    (&messages, &origins),
                    summarizes,
                );
                (
                    Conversation {
                        entries,
                        list: Some(list),
                    },
                    messages,
                    origins,
                )
            }
        };
        keep_summaries(&mut messages, &left.entries);
        let output = Output {
            messages,
            origins,
            cost: self.scale.on(&left).total(),
        };
        verdict.cut = self.has_cut(&output, &left.entries);
        let outcome = Outcome::Returned(output);
        let violations = self.ask_oracle(terms, &outcome, Some(&left));
        verdict.violations.splice(0..0, violations);
        if let Outcome::Returned(output) = outcome {
            (verdict.witness.output, verdict.left) = (Some(output), Some(left));
        }
        Ok(verdict)
    }

    /// Reads an output in the target's format, has it traced, and notes the provider's rules that
    /// it newly breaks.
    fn read_output(
        &self,
        list: &List,
        verdict: &mut Verdict,
        trace: impl FnOnce(&History, &[Message<CallId>]) -> Vec<Origin>,
    ) -> Result<(Vec<Message<CallId>>, Vec<Origin>), Breakdown> {
        let contract = self.scale.contract;
        let after = list.document.history(&contract.settings());
        let after = after.map_err(|error| Breakdown::unreadable(contract.format, error))?;
        let mut names = self.names.clone();
        let messages = names.shapes(&after);
        let origins = trace(&after, &messages);
        verdict.witness.detail = names.legend(&self.names);
        if let Some(before) = &self.history {
            verdict.violations = excuses::provider_faults(contract, before, &after, &origins);
        }
        Ok((messages, origins))
    }

    fn ask_oracle(
        &self,
        terms: &Terms,
        outcome: &Outcome<CallId>,
        left: Option<&Conversation>,
    ) -> Vec<Violation> {
        let contract = self.scale.contract;
        let try_on = |scale: &Scale, outcome: &Outcome<CallId>| {
            let trial = Trial {
                input: &self.shapes,
                terms,
                weigh: &|selection| scale.weigh(selection),
                adjacency: self
                    .history
                    .as_ref()
                    .map_or(Adjacency::Required, History::adjacency),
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
    fn has_cut(&self, output: &Output<CallId>, left: &[Entry]) -> bool {
        let given = &self.scale.conversation.entries;
        let mut whole = vec![false; given.len()];
        for (origin, entry) in output.origins.iter().zip(left) {
            if let Some(source) = origin.source() {
                whole[source] |= entry.cost >= given[source].cost;
            }
        }
        let is_plain = |it: &Message<CallId>| it.calls.is_empty() && it.results.is_empty();
        let lost_plain = self
            .shapes
            .iter()
            .zip(&whole)
            .any(|(it, whole)| !whole && is_plain(it));
        lost_plain
            || (whole.contains(&false) && oracle::check(&self.shapes, Adjacency::Free).is_empty())
    }
}

impl Verdict {
    fn new(violations: Vec<Violation>) -> Self {
        Self {
            violations,
            witness: Witness::default(),
            left: None,
            cut: false,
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

fn raws<'t>(history: &History<'t>) -> Vec<&'t str> {
    (0..history.len()).map(|at| history.raw(at)).collect()
}

/// A target's own summary has no heading that a format would know it by.
fn keep_summaries(shapes: &mut [Message<CallId>], entries: &[Entry]) {
    for (shape, entry) in shapes.iter_mut().zip(entries) {
        if entry.role() == Role::Summary {
            shape.role = Role::Summary;
        }
    }
}
