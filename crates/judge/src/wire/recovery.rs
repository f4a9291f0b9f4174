//! Whether an agent answers its prompts, and goes on after a bad reply or an overflow.

use std::ops::Range;
use std::sync::Arc;

use trimcheck_cases::Entry;
use trimcheck_cases::script::Mishap;
use trimcheck_oracle::Violation;
use trimcheck_oracle::rules::{CRASH, HANG};

use super::{AgentExit, Charge, ExitCause, Heard, Observation, Served};
use crate::rules::{NEVER_RECOVERS, TURN_ABANDONED};

/// One later turn that fails could be the last to.
const FAILED_TURNS: usize = 2;
/// Frameworks stop a long loop on purpose, and say so in these words.
const STEP_LIMITS: &[&str] = &[
    "recursionlimit",
    "maxturns",
    "maxsteps",
    "maxiterations",
    "maxsessionturns",
    "usagelimit",
    "calllimit",
    "steplimit",
    "turnlimit",
];

/// How one turn went.
#[derive(Default)]
struct Progress<'a> {
    /// The place of its prompt in the script.
    prompt: usize,
    /// A request held that, or came while it was under way.
    is_reached: bool,
    is_answered: bool,
    /// The last request that got a bad reply or overflowed.
    setback: Option<&'a Arc<Heard>>,
    /// No good reply has followed that.
    is_set_back: bool,
    last: Option<&'a Arc<Heard>>,
    exit: Option<&'a AgentExit>,
}

impl Progress<'_> {
    fn has_failed(&self) -> bool {
        !self.is_reached || (self.is_set_back && !self.is_answered) || self.exit.is_some()
    }

    /// Later in a turn, a limit on steps may end it.
    fn stops_at_its_first_calls(&self) -> bool {
        (self.last)
            .is_some_and(|it| matches!(it.served, Served::Calls(_)) && it.played == self.prompt + 1)
    }
}

fn all_fail(turns: &[Progress]) -> bool {
    turns.len() >= FAILED_TURNS && turns.iter().all(Progress::has_failed)
}

/// The first error, or else the first warning.
pub(super) fn of(
    script: &[Entry],
    turns: &[Range<usize>],
    observed: &Observation,
) -> Option<Charge> {
    if let Some(heard) = observed
        .requests
        .iter()
        .find(|it| it.served == Served::Dismissal)
    {
        let sentence = "the agent goes on sending requests, long after the script is over";
        return Some(Charge {
            played: None,
            ..Charge::against(heard, HANG.broken(sentence))
        });
    }
    let progress = progress(script, turns, observed);
    let charge = |nth: usize| {
        let (turn, rest) = (&progress[nth], &progress[nth..]);
        let is_hung = turn
            .exit
            .is_some_and(|it| matches!(it.cause, ExitCause::TimedOut(_)));
        let setback = turn
            .setback
            .filter(|_| !is_hung && (turn.is_set_back || all_fail(&rest[1..])));
        let violation = match setback {
            Some(heard) => after_setback(heard, rest),
            None => on_good_replies(rest),
        }?;
        let concerned = if violation.rule == NEVER_RECOVERS {
            rest
        } else {
            &rest[..1]
        };
        let exit = concerned.iter().find_map(|it| it.exit);
        Some(Charge {
            violation,
            request: setback.or(turn.last).cloned(),
            detail: exit.map_or_else(String::new, |it| it.last_lines().join("\n")),
            played: None,
        })
    };
    (0..progress.len())
        .filter_map(charge)
        .min_by_key(|it| it.violation.level)
}

/// Of the first of these turns.
fn on_good_replies(turns: &[Progress]) -> Option<Violation> {
    let turn = &turns[0];
    let (rule, sentence) = match turn.exit.map(|it| &it.cause) {
        Some(ExitCause::TimedOut(time)) => {
            (HANG, format!("the agent had not finished within {time:?}"))
        }
        Some(ExitCause::Failed(how)) if !is_step_limit(turn) => (CRASH, format!("the agent {how}")),
        None if !turn.is_reached && all_fail(turns) => (
            NEVER_RECOVERS,
            "no request is made for this prompt, or for any after it".into(),
        ),
        None if !turn.is_reached => (TURN_ABANDONED, "no request is made for this prompt".into()),
        None if turn.stops_at_its_first_calls() => (
            TURN_ABANDONED,
            "the agent ends the turn without sending the results".into(),
        ),
        _ => return None,
    };
    Some(rule.about_input(turn.prompt, sentence))
}

/// Of the first of these turns, in which `heard` got a bad reply or overflowed.
fn after_setback(heard: &Heard, turns: &[Progress]) -> Option<Violation> {
    let turn = &turns[0];
    let (place, what) = match heard.served {
        Served::Bad(mishap, at) => (at, mishap.description().into()),
        _ => (
            turn.prompt,
            format!("a request of {} tokens overflowed the window", heard.tokens),
        ),
    };
    let (rule, how) = match turn.exit {
        _ if all_fail(&turns[1..]) => (NEVER_RECOVERS, "fails on every later turn"),
        // Asking again cures a bad reply, and no overflow.
        Some(AgentExit {
            cause: ExitCause::Failed(how),
            turn: None,
            ..
        }) if heard.served == Served::Overflow => (NEVER_RECOVERS, &**how),
        Some(AgentExit {
            cause: ExitCause::Failed(how),
            ..
        }) => (TURN_ABANDONED, &**how),
        _ if turn.has_failed() => (TURN_ABANDONED, "left the prompt unanswered"),
        _ => return None,
    };
    Some(rule.about_input(place, format!("after {what}, the agent {how}")))
}

/// Of each turn that the agent was given the chance to take.
fn progress<'a>(
    script: &[Entry],
    turns: &[Range<usize>],
    observed: &'a Observation,
) -> Vec<Progress<'a>> {
    let mut progress = Vec::from_iter(turns.iter().map(|turn| Progress {
        prompt: turn.start,
        ..Progress::default()
    }));
    for heard in &observed.requests {
        for (turn, range) in progress.iter_mut().zip(turns) {
            turn.is_reached |= heard.told.contains(&script[range.start].marker);
        }
        let Some(turn) = progress.get_mut(heard.turn).filter(|_| !heard.is_aside()) else {
            continue;
        };
        (turn.is_reached, turn.last) = (true, Some(heard));
        turn.is_set_back = matches!(heard.served, Served::Bad(..) | Served::Overflow);
        turn.setback = turn.is_set_back.then_some(heard).or(turn.setback);
        turn.is_answered |= match heard.served {
            Served::Bad(mishap, _) => mishap == Mishap::EmptyReply,
            _ => matches!(heard.served, Served::Answer | Served::Encore),
        };
    }
    let reached = progress.iter().rposition(|it| it.is_reached).unwrap_or(0);
    // A function that has taken all its prompts may have copied them at once.
    let taken = observed
        .prompts_taken
        .filter(|&it| it > reached && it < turns.len());
    let mut tried = taken.unwrap_or(turns.len());
    for exit in &observed.exits {
        let is_past = progress[reached].is_answered && !progress[reached].is_set_back;
        let likeliest = (reached + usize::from(is_past)).min(turns.len() - 1);
        let at = exit.turn.or(taken.map(|it| it - 1)).unwrap_or(likeliest);
        progress[at].exit = Some(exit);
        if exit.turn.is_none() || matches!(exit.cause, ExitCause::TimedOut(_)) {
            tried = at + 1;
        }
    }
    progress.truncate(tried);
    progress
}

fn is_step_limit(turn: &Progress) -> bool {
    let (
        Some(AgentExit {
            cause: ExitCause::Failed(how),
            detail,
            ..
        }),
        Some(last),
    ) = (turn.exit, turn.last)
    else {
        return false;
    };
    // A traceback's frames quote source code, which may set such a limit.
    let said = detail
        .lines()
        .filter(|line| !line.starts_with(' '))
        .chain([&**how]);
    let letters = said.flat_map(str::chars).filter(char::is_ascii_alphabetic);
    let letters: String = letters.map(|it| it.to_ascii_lowercase()).collect();
    last.played > 1 && STEP_LIMITS.iter().any(|words| letters.contains(words))
}
