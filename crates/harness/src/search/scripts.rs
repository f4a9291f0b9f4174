//! What a run on a whole agent does differently. Each case takes many requests, so it has few of
//! them: no enumeration, a short ladder of sizes, and coarser shrinking.

use trimcheck_cases::{Case, Entry, Profile, Seeded, Shrinker, Size, Subject, script};
use trimcheck_judge::Contract;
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

/// The sizes at which the agent cuts, from the first. A cut that only clears old results may hide a
/// later one, so the ladder is climbed for as long as the requests grow, or up to the window.
pub(super) fn sizes(
    session: &Session,
    profile: &Profile,
    report: &mut Report,
) -> Result<Vec<Size>, Error> {
    let contract = session.contract;
    let past_window = contract.ask.numbers().first().map(|window| Size {
        len: ORDINARY[1].len,
        cost: (window / TOKENS_PER_COST).min(Size::WINDOW.cost * 2),
    });
    let (mut sizes, mut longest, coverage) = (Vec::new(), 0, &mut report.coverage);
    for size in Size::OF_SCRIPTS {
        if past_window.is_some_and(|it| it.cost < size.cost) && !sizes.is_empty() {
            break;
        }
        let script = script::regular(size, profile.features, contract.has_dear_turns);
        let whole = Size::of(&script);
        let run = session.run(&case_of(session, script))?;
        if run.timed_out {
            coverage.too_slow_at = Some(whole);
            break;
        }
        let has_cut = run.cut || run.has_error();
        sizes.extend(has_cut.then_some(size));
        coverage.largest_uncut = (!has_cut).then_some(whole);
        coverage.still_grows = !has_cut || run.most_tokens > longest * 3 / 2;
        if run.has_error() || !coverage.still_grows {
            break;
        }
        longest = run.most_tokens;
    }
    sizes.extend(past_window.filter(|it| sizes.last().is_none_or(|last| last.cost < it.cost)));
    Ok(sizes)
}

/// The script at the `nth` place after the openers: first a regular one of each size, and then by
/// turns one of an ordinary size and one of those.
pub(super) fn nth(
    contract: &Contract,
    profile: &Profile,
    sizes: &[Size],
    nth: usize,
    choices: &mut Seeded,
) -> Vec<Entry> {
    if let Some(&size) = sizes.get(nth) {
        return script::regular(size, profile.features, contract.has_dear_turns);
    }
    // An odd period, so that two or four shards each get their share.
    let (round, place) = (nth / 5, nth % 5);
    let size = match sizes {
        _ if place < 2 || sizes.is_empty() => ORDINARY[round % 2],
        // A window is what the user asked about. Otherwise each size is half as common as the one before.
        [.., last] if place == 2 && !contract.ask.numbers().is_empty() => *last,
        _ => sizes[((3 * round + place).trailing_zeros() as usize).min(sizes.len() - 1)],
    };
    profile.script(choices, size)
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
