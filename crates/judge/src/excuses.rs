//! The one policy on what is not held against a target. The oracle has already left out the
//! pairing faults that came with the input.

use std::collections::BTreeSet;

use trimcheck_cases::Entry;
use trimcheck_formats::{CheckOptions, History, check, rules};
use trimcheck_oracle::{self as oracle, Level, Levels, Origin, TrimTerms, Violation};

use crate::contract::{BudgetUnit, Contract};

/// Gives each violation the level that the contract and the user ask for, and drops the allowed.
pub fn grade(contract: &Contract, levels: &Levels, violations: &mut Vec<Violation>) {
    if contract.strict {
        violations.iter_mut().for_each(|it| it.level = Level::Error);
    }
    levels.apply(violations);
}

/// A rule counts as broken only if it is also broken on the highest fair reading of the budget.
pub(crate) fn give_benefit_of_doubt(
    contract: &Contract,
    violations: &mut Vec<Violation>,
    on_highest_reading: impl FnOnce() -> Vec<Violation>,
) {
    let is_vague = matches!(contract.unit, BudgetUnit::Chars | BudgetUnit::Turns);
    if (is_vague || contract.free_system) && !violations.is_empty() {
        let confirmed = on_highest_reading();
        violations.retain(|violation| shares_rule(violation, &confirmed));
    }
}

/// The provider's rules that a target's output breaks, and its input did not.
pub(crate) fn provider_faults(
    contract: &Contract,
    input: &History,
    output: &History,
    origins: &[Origin],
) -> Vec<Violation> {
    // Whether an empty list was the right answer is for the oracle to say.
    if output.is_empty() {
        return Vec::new();
    }
    let mut faults = output.provider_violations();
    if !faults.is_empty() {
        let inherited = input.provider_violations();
        faults.retain(|fault| !shares_rule(fault, &inherited));
    }
    let sources: Vec<_> = origins.iter().map(|origin| origin.source()).collect();
    faults.extend(output.violations_since(input, &sources));
    faults.retain(|fault| contract.edits || fault.level == Level::Error);
    faults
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

fn shares_rule(violation: &Violation, others: &[Violation]) -> bool {
    others.iter().any(|other| other.rule == violation.rule)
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

/// The errors of an edited request that are not inherited. A pairing fault can change its name when
/// its neighbours go, so it is inherited if its unit was already at fault. Any other, if its rule was.
pub fn new_errors(input: &History, output: &History, origins: &[Option<usize>]) -> Vec<Violation> {
    let old = errors(input);
    let [old_units, new_units] = [
        oracle::unit_starts(&input.oracle_messages()),
        oracle::unit_starts(&output.oracle_messages()),
    ];
    let faulty: BTreeSet<usize> = old
        .iter()
        .filter(|it| is_about_pairing(it))
        .filter_map(|it| Some(old_units[it.index?]))
        .collect();
    let was_faulty =
        |&index: &usize| origins[index].is_some_and(|origin| faulty.contains(&old_units[origin]));
    let excused: BTreeSet<usize> = (0..output.len())
        .filter(was_faulty)
        .map(|index| new_units[index])
        .collect();
    let mut new = errors(output);
    new.retain(|violation| match violation.index {
        Some(index) if is_about_pairing(violation) => !excused.contains(&new_units[index]),
        // With nothing but debris in the input, there is nothing to send.
        _ => violation.rule != rules::NO_MESSAGES && !shares_rule(violation, &old),
    });
    new.extend(output.violations_since(input, origins));
    new
}
