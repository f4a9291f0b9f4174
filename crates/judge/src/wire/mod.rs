//! Judges a whole agent by the requests that it sent while a [script] was
//! played to it.

mod heard;
mod losses;
mod recovery;

use std::sync::Arc;

use trimcheck_cases::{Entry, script, shapes};
use trimcheck_oracle::rules::TASK_LOST;
use trimcheck_oracle::{Origin, Output, Violation};

pub use self::heard::{
    Heard, MadeCall, Marks, Purpose, Said, Served, argument_mark, forged, summary_mark, unblamed,
};
use crate::witness::Witness;

/// How a function or a run of a command ended, other than by returning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitCause {
    /// It raised or died, as the end of a sentence about it.
    Failed(String),
    /// It raised the error by which it declines.
    Declined,
    /// It was waited for this long.
    TimedOut(std::time::Duration),
}

/// One such end.
#[derive(Clone, Debug)]
pub struct AgentExit {
    /// How it went.
    pub cause: ExitCause,
    /// A traceback, or the last lines that it printed.
    pub detail: String,
    /// Which turn it was in, if it had a run of its own. Otherwise it ended the conversation.
    pub turn: Option<usize>,
}

impl AgentExit {
    /// The end of its detail, since a framework's traceback fills screens.
    pub fn last_lines(&self) -> Vec<&str> {
        const MOST: usize = 12;
        let mut lines = Vec::from_iter(self.detail.trim_end().lines());
        lines.split_off(lines.len().saturating_sub(MOST))
    }
}

/// All that was seen of an agent in one case.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// Its requests for a reply, in order.
    pub requests: Vec<Arc<Heard>>,
    /// Where it raised, died or hung.
    pub exits: Vec<AgentExit>,
    /// How many prompts it took from its list, if that is known.
    pub prompts_taken: Option<usize>,
}

/// What is wrong with it, each with what a report shows.
pub fn judge_agent(script: &[Entry], observed: &Observation) -> Vec<(Violation, Witness)> {
    // What follows a refusal would only be its echo.
    let refusal = (observed.requests.iter()).position(|it| it.served == Served::Refusal);
    let requests = &observed.requests[..refusal.map_or(observed.requests.len(), |at| at + 1)];
    let turns = script::turns(script);

    let mut charges = Vec::new();
    for heard in requests {
        let violations = heard.violations.iter().cloned();
        charges.extend(violations.map(|violation| Charge::against(heard, violation)));
    }
    charges.extend(losses::of(script, &turns, requests));
    // A prompt that was dropped unsent would seem to have made no request.
    if refusal.is_none() && !charges.iter().any(|it| it.violation.rule == TASK_LOST) {
        charges.extend(recovery::of(script, &turns, observed));
    }
    let shown = |charge: Charge| {
        let outline = |heard: &Arc<Heard>| {
            let origins = vec![Origin::New; heard.shapes.len()];
            Output::new(heard.shapes.clone(), origins, heard.tokens.into())
        };
        let witness = Witness {
            input: shapes(script),
            costs: script.iter().map(|entry| entry.cost).collect(),
            output: charge.request.as_ref().map(outline),
            detail: charge.detail,
            request: charge.request,
            played: charge.played,
            ..Witness::default()
        };
        (charge.violation, witness)
    };
    charges.into_iter().map(shown).collect()
}

/// A violation, and the request that shows it.
struct Charge {
    violation: Violation,
    request: Option<Arc<Heard>>,
    detail: String,
    played: Option<usize>,
}

impl Charge {
    fn against(heard: &Arc<Heard>, violation: Violation) -> Self {
        Self {
            violation,
            request: Some(Arc::clone(heard)),
            detail: String::new(),
            played: Some(heard.played),
        }
    }
}

impl Observation {
    /// Puts `name` in the place of a text that differs from run to run, such as a port, so that the
    /// same seed gives the same report.
    pub fn disguise(&mut self, text: &str, name: &str) {
        for AgentExit { cause, detail, .. } in &mut self.exits {
            *detail = detail.replace(text, name);
            if let ExitCause::Failed(how) = cause {
                *how = how.replace(text, name);
            }
        }
        for heard in self.requests.iter_mut().filter(|it| it.body.contains(text)) {
            Arc::make_mut(heard).body = heard.body.replace(text, name);
        }
    }

    /// Whether the model made a call.
    pub fn has_calls(&self) -> bool {
        self.requests
            .iter()
            .any(|it| matches!(it.served, Served::Calls(_)))
    }

    /// Whether a request held more than the prompt of its own turn and what followed.
    pub fn has_memory(&self, script: &[Entry]) -> bool {
        let turns = script::turns(script);
        let is_earlier = |heard: &Heard| {
            heard
                .told
                .first()
                .is_some_and(|&it| (it as usize) < turns[heard.turn].start)
        };
        self.requests
            .iter()
            .any(|it| !it.is_aside() && is_earlier(it))
    }

    /// The tokens of its longest request in the conversation.
    pub fn most_tokens(&self) -> u64 {
        let own = self.requests.iter().filter(|it| !it.is_aside());
        own.map(|it| it.tokens).max().unwrap_or(0)
    }

    /// Whether the agent dropped or summarized something, or overflowed the window. A turn that
    /// starts with nothing of those before it is a new conversation, and no cut.
    pub fn has_cut(&self) -> bool {
        let own = Vec::from_iter(
            self.requests
                .iter()
                .filter(|it| !it.is_aside() && !it.shapes.is_empty()),
        );
        let cuts = |[before, after]: &[&Arc<Heard>; 2]| {
            let (old, new) = (&before.marks, &after.marks);
            let is_anew = before.turn != after.turn
                && old.messages.is_disjoint(&new.messages)
                && new.summaries.is_empty();
            !is_anew && after.has_less_than(before)
        };
        own.array_windows().any(cuts) || own.iter().any(|it| it.served == Served::Overflow)
    }
}
