//! The one policy on what is not held against a target. The oracle has already left out the
//! pairing faults that came with the input.

use std::collections::BTreeSet;

use foldhash::HashMap;
use trimcheck_cases::Entry;
use trimcheck_formats::{CheckOptions, History, check, rules};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{self as oracle, Level, Levels, Rule, TrimTerms, Violation};

use crate::contract::{BudgetUnit, Contract};

/// Gives each violation the level that the contract and the user ask for, and drops the allowed.
pub fn grade(contract: &Contract, levels: &Levels, violations: &mut Vec<Violation>) {
    violations.retain(|it| it.level == Level::Error || !contract.policy.contains(&it.rule));
    if contract.strict {
        violations.iter_mut().for_each(|it| it.level = Level::Error);
    }
    levels.apply(violations);
}

/// The rules that say that there was room for something.
const OF_ROOM: [Rule; 6] = [EMPTIED, REFUSED, SYSTEM_LOST, TASK_LOST, NEWEST_LOST, CRASH];

/// A rule counts as broken only as far as it is also broken on the highest fair reading of the
/// budget. In the harness's own costs, that is only in doubt where a target adds to a message
/// before it counts, which can leave it less room. One that returns a call as it came does not.
pub(crate) fn give_benefit_of_doubt(
    contract: &Contract,
    may_rename: impl FnOnce() -> bool,
    violations: &mut Vec<Violation>,
    on_highest_reading: impl FnOnce() -> Vec<Violation>,
) {
    use BudgetUnit::{Chars, Counter, Tokens, Turns};
    let is_vague = matches!(contract.unit, Chars | Turns | Counter) || contract.free_system;
    let may_add = std::cell::LazyCell::new(|| {
        contract.unit == Tokens && contract.format.is_some() && may_rename()
    });
    let is_in_doubt = |it: &Violation| {
        is_vague || (it.level == Level::Error && OF_ROOM.contains(&it.rule) && *may_add)
    };
    if !violations.iter().any(is_in_doubt) {
        return;
    }
    let confirmed = on_highest_reading();
    violations.retain_mut(|violation| {
        let is_same = |it: &&Violation| (it.rule, it.index) == (violation.rule, violation.index);
        match confirmed.iter().find(is_same) {
            _ if !is_in_doubt(violation) => true,
            Some(milder) if milder.level > violation.level => {
                *violation = milder.clone();
                true
            }
            found => found.is_some(),
        }
    });
}

/// Without a number to keep to, a cutoff can keep neither too few nor too many.
pub(crate) fn needs_a_wish(contract: &Contract, violation: &Violation) -> bool {
    !contract.unit.is_measure() && [KEPT_TOO_FEW, NO_PROGRESS].contains(&violation.rule)
}

/// The provider's rules that a target's output breaks, and its input did not.
pub(crate) fn provider_faults(
    input: &History,
    output: &History,
    sources: &[Option<usize>],
) -> Vec<Violation> {
    // Whether an empty list was the right answer is for the oracle to say.
    if output.is_empty() {
        return Vec::new();
    }
    let mut faults = output.provider_violations();
    if !faults.is_empty() {
        drop_inherited(&mut faults, input, output, sources);
    }
    faults.extend(output.violations_since(input, sources));
    faults
}

/// Leaves out each fault that its own message had in the input, as gravely. A pairing fault can
/// change its name or its message when its neighbours go, so it is enough that its unit had one.
fn drop_inherited(
    faults: &mut Vec<Violation>,
    input: &History,
    output: &History,
    sources: &[Option<usize>],
) {
    let old = check(input, None, &CheckOptions::default());
    let [old_units, new_units] =
        [input, output].map(|it| oracle::unit_starts(&it.oracle_messages()));
    let faulty: BTreeSet<usize> = (old.iter().filter(|it| is_about_pairing(it)))
        .filter_map(|it| Some(old_units[it.index?]))
        .collect();
    let was_faulty = |&at: &usize| sources[at].is_some_and(|it| faulty.contains(&old_units[it]));
    let excused: BTreeSet<usize> = (0..output.len())
        .filter(was_faulty)
        .map(|at| new_units[at])
        .collect();

    let mut inherited: HashMap<_, usize> = HashMap::default();
    for fault in &old {
        *inherited
            .entry((fault.rule, fault.index, fault.level))
            .or_default() += 1;
    }
    faults.retain(|fault| {
        let source = match fault.index.map(|at| (at, sources[at])) {
            Some((at, _)) if is_about_pairing(fault) => return !excused.contains(&new_units[at]),
            Some((_, None)) => return true,
            place => place.and_then(|(_, source)| source),
        };
        let mut uses_up = |level| {
            let left = inherited.entry((fault.rule, source, level)).or_default();
            left.checked_sub(1).map(|fewer| *left = fewer).is_some()
        };
        !uses_up(fault.level) && !uses_up(Level::Error)
    });
}

/// Whether a target may evict on every append while `appended` came in.
pub(crate) fn may_churn<'e>(
    contract: &Contract,
    terms: &TrimTerms,
    appended: impl Iterator<Item = &'e Entry>,
) -> bool {
    contract.evicts_by_step
        && appended.map(|it| u128::from(it.cost)).sum::<u128>() >= terms.step.into()
}

/// The errors of a request.
pub fn errors(history: &History) -> Vec<Violation> {
    let mut violations = check(history, None, &CheckOptions::default());
    violations.retain(|violation| violation.level == Level::Error);
    violations
}

fn is_about_pairing(violation: &Violation) -> bool {
    oracle::rules::ALL.contains(&violation.rule)
        || [rules::SPLIT_RESULTS, rules::TEXT_BEFORE_RESULT].contains(&violation.rule)
}

/// The errors of an edited request that are not inherited.
pub fn new_errors(input: &History, output: &History, sources: &[Option<usize>]) -> Vec<Violation> {
    let mut new = errors(output);
    // A history that is meant to end on the model may do so on an earlier message.
    let was_wrong =
        |rule| rule == rules::ENDS_ON_ASSISTANT && errors(input).iter().any(|it| it.rule == rule);
    // With nothing but debris in the input, there is nothing to send.
    new.retain(|it| it.rule != rules::NO_MESSAGES && !was_wrong(it.rule));
    drop_inherited(&mut new, input, output, sources);
    new.extend(output.violations_since(input, sources));
    new
}
