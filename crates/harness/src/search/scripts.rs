//! What a run on a whole agent does differently. Each case takes many requests, so it has few of
//! them: no enumeration, a short ladder of sizes, and coarser shrinking.

use trimcheck_cases::{Case, Entry, Profile, Seeded, Shrinker, Size, Subject, script};
use trimcheck_oracle::Role;

use crate::Error;
use crate::report::Report;
use crate::session::Session;

/// Scripts of these lengths are not grown.
const ORDINARY: [Size; 2] = [Size { len: 18, cost: 0 }, Size { len: 40, cost: 0 }];
/// A script that costs 1 for each so many tokens of the window is about one and a half windows long.
const TOKENS_PER_COST: u64 = 16;

fn case_of(session: &Session, script: Vec<Entry>) -> Case {
    Case::new(script, session.contract.ask.cut(0, 0, &|_| 0))
}

/// The size at which the agent begins to cut, and one that is past its window.
pub(super) fn sizes(
    session: &Session,
    profile: &Profile,
    report: &mut Report,
) -> Result<Vec<Size>, Error> {
    let past_window = session.contract.ask.numbers().first().map(|window| Size {
        len: ORDINARY[1].len,
        cost: (window / TOKENS_PER_COST).min(Size::WINDOW.cost * 2),
    });
    let mut first_cut = None;
    for size in Size::OF_SCRIPTS {
        let script = script::regular(size, profile.features);
        report.coverage.largest_uncut = Some(Size::of(&script));
        let run = session.run(&case_of(session, script))?;
        if run.timed_out {
            report.coverage.too_slow_at = report.coverage.largest_uncut.take();
            break;
        } else if run.cut || run.has_error() {
            first_cut = Some(size);
            break;
        }
    }
    let past_window = past_window.filter(|it| first_cut.is_none_or(|first| first.cost < it.cost));
    Ok(first_cut.into_iter().chain(past_window).collect())
}

/// The script at the `nth` place after the openers: first a regular one of each size, and then by
/// turns one of an ordinary size and one of those.
pub(super) fn nth(
    profile: &Profile,
    sizes: &[Size],
    nth: usize,
    choices: &mut Seeded,
) -> Vec<Entry> {
    if let Some(&size) = sizes.get(nth) {
        return script::regular(size, profile.features);
    }
    // An odd period, so that two or four shards each get their share.
    let among = if nth % 5 < 2 || sizes.is_empty() {
        &ORDINARY
    } else {
        sizes
    };
    profile.script(choices, among[nth / 5 % among.len()])
}

/// The smallest failing script found, and whether no move was left. `played` is how much of it
/// the failure came after.
pub(super) fn shrink(
    shrinker: Shrinker,
    mut case: Case,
    played: Option<usize>,
    subject: &mut impl Subject,
) -> (Case, bool) {
    let script = &case.history;
    let is_an_end = |&end: &usize| script[end].role() == Role::Ai;
    if let Some(end) = played.and_then(|played| (played..script.len()).find(is_an_end)) {
        let shorter = case.on(script[..end].to_vec());
        if subject.fails(&shorter) == Some(true) {
            case = shorter;
        }
    }
    shrinker.shrink_script(case, subject)
}
