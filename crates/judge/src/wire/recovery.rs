//! Whether an agent answers its prompts, and goes on after a bad reply or an overflow.

use std::ops::Range;
use std::sync::Arc;

use trimcheck_cases::Entry;
use trimcheck_oracle::Violation;
use trimcheck_oracle::rules::{CRASH, HANG};

use super::{Charge, Halt, Heard, Recital, Served, Stumble};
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
    /// A request held its prompt, or came while it was under way.
    is_reached: bool,
    is_answered: bool,
    /// The last request that got a bad reply or overflowed.
    setback: Option<&'a Arc<Heard>>,
    /// No good reply has followed that.
    is_set_back: bool,
    last: Option<&'a Arc<Heard>>,
    stumble: Option<&'a Stumble>,
}

impl Progress<'_> {
    fn has_failed(&self) -> bool {
        !self.is_reached || (self.is_set_back && !self.is_answered) || self.stumble.is_some()
    }
}

pub(super) fn of(script: &[Entry], turns: &[Range<usize>], recital: &Recital) -> Option<Charge> {
    let progress = progress(script, turns, recital);
    let charge = |violation: Violation, heard: Option<&Arc<Heard>>, of: &[Progress]| Charge {
        violation,
        request: heard.cloned(),
        detail: (of.iter().find_map(|it| it.stumble))
            .map_or_else(String::new, |it| it.last_lines().join("\n")),
        played: None,
    };
    if let Some(heard) = recital
        .requests
        .iter()
        .find(|it| it.served == Served::Dismissal)
    {
        let sentence = "the agent goes on sending requests, long after the script is over";
        return Some(charge(HANG.broken(sentence), Some(heard), &[]));
    }
    let mut warning = None;
    for (nth, turn) in progress.iter().enumerate() {
        let (rest, prompt) = (&progress[nth..], turns[nth].start);
        let later = &rest[1..];
        let halt = turn.stumble.map(|it| &it.halt);
        if let Some(Halt::TimedOut(time)) = halt {
            let sentence = format!("the agent had not finished within {time:?}");
            return Some(charge(HANG.about_input(prompt, sentence), turn.last, rest));
        }
        let is_hopeless =
            |rest: &[Progress]| rest.len() >= FAILED_TURNS && rest.iter().all(Progress::has_failed);
        let Some(heard) = turn
            .setback
            .filter(|_| turn.is_set_back || is_hopeless(later))
        else {
            let (violation, is_fatal) = match halt {
                Some(Halt::Failed(how)) if !is_step_limit(turn) => {
                    (CRASH.about_input(prompt, format!("the agent {how}")), true)
                }
                None if !turn.is_reached && is_hopeless(rest) => {
                    let sentence = "no request is made for this prompt, or for any after it";
                    (NEVER_RECOVERS.about_input(prompt, sentence), true)
                }
                None if !turn.is_reached => {
                    let sentence = "no request is made for this prompt";
                    (TURN_ABANDONED.about_input(prompt, sentence), false)
                }
                _ => continue,
            };
            match charge(violation, turn.last, rest) {
                found if is_fatal => return Some(found),
                found => warning = warning.or(Some(found)),
            }
            continue;
        };
        let (place, cause) = match heard.served {
            Served::Bad(mishap, at) => (at, mishap.description().into()),
            _ => (
                prompt,
                format!("a request of {} tokens overflowed the window", heard.tokens),
            ),
        };
        let ends_it = turn.stumble.is_some_and(|it| it.turn.is_none());
        let how = match halt {
            Some(Halt::Failed(how)) => how,
            _ => "left the prompt unanswered",
        };
        let sentence = if is_hopeless(later) {
            format!("after {cause}, the agent fails on every later turn")
        } else if ends_it && heard.served == Served::Overflow && halt != Some(&Halt::Declined) {
            format!("after {cause}, the agent {how}")
        } else {
            if turn.has_failed() {
                let sentence = format!("after {cause}, the agent {how}");
                let violation = TURN_ABANDONED.about_input(place, sentence);
                warning = warning.or(Some(charge(violation, Some(heard), &rest[..1])));
            }
            continue;
        };
        return Some(charge(
            NEVER_RECOVERS.about_input(place, sentence),
            Some(heard),
            rest,
        ));
    }
    warning
}

/// Of each turn that the agent was given the chance to take.
fn progress<'a>(
    script: &[Entry],
    turns: &[Range<usize>],
    recital: &'a Recital,
) -> Vec<Progress<'a>> {
    let mut progress = Vec::from_iter(turns.iter().map(|_| Progress::default()));
    for heard in &recital.requests {
        for (turn, range) in progress.iter_mut().zip(turns) {
            turn.is_reached |= heard.told.contains(&script[range.start].marker);
        }
        let Some(turn) = progress.get_mut(heard.turn).filter(|_| !heard.is_aside) else {
            continue;
        };
        (turn.is_reached, turn.last) = (true, Some(heard));
        turn.is_set_back = matches!(heard.served, Served::Bad(..) | Served::Overflow);
        turn.setback = turn.is_set_back.then_some(heard).or(turn.setback);
        turn.is_answered |= match heard.served {
            Served::Bad(mishap, _) => mishap == trimcheck_cases::script::Mishap::EmptyReply,
            _ => matches!(heard.served, Served::Answer | Served::Encore),
        };
    }
    let reached = progress.iter().rposition(|it| it.is_reached).unwrap_or(0);
    // A function that has taken all its prompts may have copied them at once.
    let taken = recital
        .prompts_taken
        .filter(|&it| it > reached && it < turns.len());
    let mut tried = taken.unwrap_or(turns.len());
    for stumble in &recital.stumbles {
        let is_past = progress[reached].is_answered && !progress[reached].is_set_back;
        let likeliest = (reached + usize::from(is_past)).min(turns.len() - 1);
        let at = stumble.turn.or(taken.map(|it| it - 1)).unwrap_or(likeliest);
        progress[at].stumble = Some(stumble);
        if stumble.turn.is_none() || matches!(stumble.halt, Halt::TimedOut(_)) {
            tried = at + 1;
        }
    }
    progress.truncate(tried);
    progress
}

fn is_step_limit(turn: &Progress) -> bool {
    let (
        Some(Stumble {
            halt: Halt::Failed(how),
            detail,
            ..
        }),
        Some(last),
    ) = (turn.stumble, turn.last)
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
