//! The built-in core as a target, held to the brute-force model as well as to the oracle.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use trimcheck_cases::{Ask, CallId, Profile};
use trimcheck_core as core;
use trimcheck_formats::Format;
use trimcheck_oracle::{CutoffTerms, Keep, Message, Role, Strategy, Terms, TrimTerms};

use super::closure::quietly;
use super::{Answer, Backend, Contract, Op, Reply, Request, Target};
use crate::model::{self, Expected};
use crate::{Error, rules};

/// The model is quadratic. Past this many messages, the oracle alone judges.
const MODELLED_UP_TO: usize = 2_000;

/// trimcheck's own `trim` and `cutoff`.
pub struct Core {
    contract: Contract,
}

impl Core {
    /// Core on one operation or both. Without a format it is given every option and every shape of
    /// history; in one it has its default options, and its output must satisfy that provider too.
    pub fn new(op: Option<Op>, format: Option<Format>) -> Self {
        let ask = match (op, format) {
            (Some(Op::Cutoff), Some(_)) => Ask::cutoff(),
            (_, Some(_)) => Ask::trim(),
            (Some(Op::Trim), None) => Ask::AnyTrim,
            (Some(Op::Cutoff), None) => Ask::AnyCutoff,
            (None, None) => Ask::Anything,
        };
        let contract = Contract {
            is_core: true,
            profile: Profile::everything(),
            ..Contract::new("core", ask)
        };
        Self {
            contract: format.into_iter().fold(contract, Contract::in_format),
        }
    }
}

impl Target for Core {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect<'a>(&'a self, _stop: &'a AtomicBool) -> Box<dyn Backend + Send + 'a> {
        Box::new(self)
    }
}

impl Backend for &Core {
    fn call(
        &mut self,
        &Request {
            shapes,
            costs,
            terms,
            ..
        }: &Request,
    ) -> Result<Reply, Error> {
        let began = Instant::now();
        let (actual, position) = match quietly(|| answer(shapes, terms, |at| costs[at])) {
            Ok(answer) => answer,
            Err(panic) => {
                let crash =
                    trimcheck_oracle::rules::CRASH.broken(format!("the target raised {panic}"));
                return Ok(Answer::Failed(crash).into());
            }
        };
        let elapsed = Some(began.elapsed());
        let expected =
            (shapes.len() <= MODELLED_UP_TO).then(|| model::expected(shapes, costs, terms));
        let mismatch = expected
            .filter(|expected| *expected != actual)
            .map(|expected| {
                rules::MODEL_MISMATCH.broken(format!(
                    "core answers {actual:?}, and the model {expected:?}"
                ))
            });
        let answer = match actual {
            Expected::Trimmed { keep, .. } | Expected::Split { index: 0, keep, .. } => {
                Answer::Keep(keep)
            }
            Expected::Split { keep, .. } => Answer::Summarized { keep, position },
            Expected::CannotFit(_) | Expected::NoSuchEdge => Answer::Refused,
        };
        Ok(Reply {
            violations: mismatch.into_iter().collect(),
            elapsed,
            ..answer.into()
        })
    }
}

/// Core's answer in the model's terms, and for a cutoff where the summary goes.
pub(crate) fn answer(
    history: &[Message<CallId>],
    terms: &Terms,
    mut cost: impl FnMut(usize) -> u64,
) -> (Expected, usize) {
    let views: Vec<View> = history
        .iter()
        .enumerate()
        .map(|(index, message)| View { index, message })
        .collect();
    let cost = |view: &View| cost(view.index);
    let result = match terms {
        Terms::Trim(terms) => core::trim(
            &views,
            terms.budget.unwrap_or(u64::MAX),
            &trim_options(terms),
            cost,
        )
        .map(|trimmed| {
            let debris = trimmed
                .dropped()
                .filter(|(_, why)| matches!(why, core::Reason::Debris(_)));
            let mut keep = Vec::with_capacity(views.len());
            keep.extend(trimmed.kept());
            (
                Expected::Trimmed {
                    keep,
                    debris: debris.map(|(at, _)| at).collect(),
                },
                0,
            )
        }),
        Terms::Cutoff(terms) => core::cutoff(&views, &cutoff_options(terms), cost).map(|split| {
            let core::Cutoff {
                index,
                summarize,
                keep,
                summary_position,
                debris,
                ..
            } = split;
            let debris = debris.iter().map(|&(at, _)| at).collect();
            (
                Expected::Split {
                    index,
                    summarize,
                    keep,
                    debris,
                },
                summary_position,
            )
        }),
    };
    result.unwrap_or_else(|error| match error {
        core::Error::CannotFit { needed, .. } => (Expected::CannotFit(needed), 0),
        core::Error::NoSuchEdge | core::Error::PinOutOfRange { .. } => (Expected::NoSuchEdge, 0),
    })
}

fn trim_options(terms: &TrimTerms) -> core::TrimOptions {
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

fn cutoff_options(terms: &CutoffTerms) -> core::CutoffOptions {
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

struct View<'a> {
    index: usize,
    message: &'a Message<CallId>,
}

impl core::Message for View<'_> {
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
