//! The built-in core as a target, held to the brute-force model as well as to the oracle.

use std::time::Instant;

use trimcheck_cases::{Ask, CallId, Case, Profile, shapes};
use trimcheck_core as core;
use trimcheck_harness::{
    Answer, Breakdown, Connection, Contract, Error, Expect, Expectation, Limit, Op, Pace, Question,
    Reply, Target, catch_panic, rules,
};
use trimcheck_oracle::{CutoffTerms, Keep, Message, Role, Strategy, Terms, TrimTerms};

use crate::model::{self, ModelAnswer};

/// The model is quadratic. Past this many messages, the oracle alone judges.
const MODELLED_UP_TO: usize = 2_000;

/// trimcheck's own `trim` and `cutoff`.
pub struct Core {
    contract: Contract,
}

impl Core {
    /// Core on one operation or both. It is given every option and every shape of history.
    pub fn new(op: Option<Op>) -> Self {
        let ask = match op {
            Some(Op::Trim | Op::Agent) => Ask::AnyTrim,
            Some(Op::Cutoff) => Ask::AnyCutoff,
            None => Ask::Anything,
        };
        let contract = Contract {
            strict: true,
            evicts_by_step: true,
            profile: Profile::everything(),
            ..Contract::new("core", ask)
        };
        Self { contract }
    }
}

impl Target for Core {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        Box::new(self)
    }

    fn pace(&self) -> Pace {
        Pace {
            limit: Limit::Cases(300_000),
            ..Pace::QUICK
        }
    }

    fn meets(&self, expectation: Expectation) -> Option<Result<(), String>> {
        match expectation {
            Expectation::Request(request) => Some(request.replay()),
            Expectation::Answer(case, expect) => Some(expect.compare(&as_stored(case))),
        }
    }
}

impl Connection for &Core {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        let (shapes, costs, terms) = (question.shapes, question.costs, question.terms);
        let began = Instant::now();
        let (actual, position) = match catch_panic(|| answer(shapes, terms, |at| costs[at])) {
            Ok(answer) => answer,
            Err(panic) => {
                return Ok(Answer::Failed(Breakdown::Died(format!("raised {panic}"))).into());
            }
        };
        let elapsed = began.elapsed();
        let expected =
            (shapes.len() <= MODELLED_UP_TO).then(|| model::expected(shapes, costs, terms));
        let mismatch = expected.filter(|it| *it != actual).map(|expected| {
            let sentence = format!("core answers {actual:?}, and the model {expected:?}");
            rules::MODEL_MISMATCH.broken(sentence)
        });
        let answer = match (actual, terms) {
            (
                ModelAnswer::Split {
                    index: 1.., keep, ..
                },
                Terms::Cutoff(terms),
            ) => Answer::Summarized {
                keep,
                at: position,
                cost: terms.reserve,
            },
            (ModelAnswer::Trimmed { keep, .. } | ModelAnswer::Split { keep, .. }, _) => {
                Answer::Keep(keep)
            }
            (ModelAnswer::CannotFit(_) | ModelAnswer::NoSuchEdge, _) => Answer::Refused,
        };
        Ok(Reply {
            violations: mismatch.into_iter().collect(),
            elapsed,
            ..answer.into()
        })
    }
}

/// Core's answer as a case file gives it.
fn as_stored(case: &Case) -> Expect {
    let (history, mut stored) = (shapes(&case.history), Expect::default());
    let (answer, position) = answer(&history, &case.terms, |at| case.history[at].cost);
    match answer {
        ModelAnswer::Trimmed { keep, .. } => stored.keep = Some(keep),
        ModelAnswer::Split { index, keep, .. } => {
            (stored.keep, stored.cutoff) = (Some(keep), Some(index))
        }
        ModelAnswer::CannotFit(needed) => stored.needs = Some(needed),
        ModelAnswer::NoSuchEdge => {}
    }
    if let Some(keep) = &stored.keep {
        let mut words: Vec<String> = keep.iter().map(|&at| history[at].to_string()).collect();
        let summary = (stored.cutoff > Some(0)).then(|| "Sum".into());
        words.splice(position..position, summary);
        stored.output = Some(words.join(" "));
    }
    stored
}

/// What core answers, in the model's terms. `cost` is given an index.
pub fn core_answer(
    history: &[Message<CallId>],
    terms: &Terms,
    cost: impl FnMut(usize) -> u64,
) -> ModelAnswer {
    answer(history, terms, cost).0
}

/// The same, and for a cutoff where the summary goes.
fn answer(
    history: &[Message<CallId>],
    terms: &Terms,
    mut cost: impl FnMut(usize) -> u64,
) -> (ModelAnswer, usize) {
    let views: Vec<Indexed> = history
        .iter()
        .enumerate()
        .map(|(index, message)| Indexed { index, message })
        .collect();
    let cost = |view: &Indexed| cost(view.index);
    let result = match terms {
        Terms::Trim(terms) => {
            let budget = terms.budget.unwrap_or(u64::MAX);
            core::trim(&views, budget, &trim_options(terms), cost).map(|trimmed| {
                let is_debris = |(at, why)| matches!(why, core::Reason::Debris(_)).then_some(at);
                let debris = trimmed.dropped().filter_map(is_debris).collect();
                let mut keep = Vec::with_capacity(views.len());
                keep.extend(trimmed.kept());
                (ModelAnswer::Trimmed { keep, debris }, 0)
            })
        }
        Terms::Cutoff(terms) => core::cutoff(&views, &cutoff_options(terms), cost).map(|it| {
            let debris = it.debris.iter().map(|&(at, _)| at).collect();
            let split = ModelAnswer::Split {
                index: it.index,
                summarize: it.summarize,
                keep: it.keep,
                debris,
            };
            (split, it.summary_position)
        }),
    };
    result.unwrap_or_else(|error| match error {
        core::Error::CannotFit { needed, .. } => (ModelAnswer::CannotFit(needed), 0),
        core::Error::NoSuchEdge | core::Error::PinOutOfRange { .. } => (ModelAnswer::NoSuchEdge, 0),
    })
}

pub(crate) fn trim_options(terms: &TrimTerms) -> core::TrimOptions {
    core::TrimOptions {
        strategy: match terms.strategy {
            Strategy::Last => core::Strategy::Last,
            Strategy::First => core::Strategy::First,
        },
        keep_system: terms.keep_system,
        keep_task: terms.keep_task,
        start_on: terms.start_on.iter().copied().map(role).collect(),
        end_on: terms.end_on.iter().copied().map(role).collect(),
        pins: terms.pins.clone(),
        step: terms.step,
    }
}

pub(crate) fn cutoff_options(terms: &CutoffTerms) -> core::CutoffOptions {
    core::CutoffOptions {
        keep: match terms.keep {
            Keep::Messages(count) => {
                core::Keep::Messages(usize::try_from(count).unwrap_or(usize::MAX))
            }
            Keep::Tokens(tokens) => core::Keep::Tokens(tokens),
        },
        budget: terms.budget,
        reserve: terms.reserve,
        keep_task: terms.keep_task,
        pins: terms.pins.clone(),
    }
}

fn role(role: Role) -> core::Role {
    match role {
        Role::System => core::Role::System,
        Role::Human => core::Role::Human,
        Role::Ai => core::Role::Ai,
        Role::Tool => core::Role::Tool,
        Role::Summary => core::Role::Summary,
    }
}

struct Indexed<'a> {
    index: usize,
    message: &'a Message<CallId>,
}

impl core::Message for Indexed<'_> {
    type Id = CallId;

    fn role(&self) -> core::Role {
        role(self.message.role)
    }

    fn calls(&self) -> impl Iterator<Item = &CallId> {
        self.message.calls.iter()
    }

    fn results(&self) -> impl Iterator<Item = &CallId> {
        self.message.results.iter()
    }

    fn has_user_content(&self) -> bool {
        self.message.user_content
    }

    fn joins_previous(&self) -> bool {
        self.message.joins
    }
}
