//! Properties of core under all options, on sound histories and with debris.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseError};
use trimcheck_cases::{Ask, Case, Entry, Feature, Features, Profile, shapes, strategy};
use trimcheck_oracle::{CutoffTerms, Message, Role, Terms, TrimTerms};
use trimcheck_zoo::core_answer;
use trimcheck_zoo::fuzz::core_holds;
use trimcheck_zoo::model::ModelAnswer;

/// PROPTEST_CASES raises the number of cases.
fn config() -> ProptestConfig {
    let usual = ProptestConfig::default();
    ProptestConfig {
        cases: usual.cases * 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..usual
    }
}

fn cases(ask: Ask) -> impl Strategy<Value = Case> {
    let sound = Profile {
        features: Features::ALL.without(Features::PLAIN.with(Feature::Debris)),
        ..Profile::everything()
    };
    let damaged = Profile {
        features: Features::from_slice(&[Feature::Debris, Feature::Parallel, Feature::ReusedIds]),
        ..Profile::everything()
    };
    prop_oneof![
        strategy(sound, ask.clone()),
        strategy(damaged, ask.clone()),
        strategy(Profile::everything(), ask)
    ]
}

fn answer(case: &Case) -> ModelAnswer {
    core_answer(&shapes(&case.history), &case.terms, |at| {
        case.history[at].cost
    })
}

fn kept(case: &Case) -> Option<Vec<usize>> {
    match answer(case) {
        ModelAnswer::Trimmed { keep, .. } | ModelAnswer::Split { keep, .. } => Some(keep),
        ModelAnswer::CannotFit(_) | ModelAnswer::NoSuchEdge => None,
    }
}

/// The case whose history is what `case` kept, with its pins moved along.
fn next_case(case: &Case, keep: &[usize]) -> Case {
    let mut terms = case.terms.clone();
    let (Terms::Trim(TrimTerms { pins, .. }) | Terms::Cutoff(CutoffTerms { pins, .. })) =
        &mut terms;
    *pins = pins
        .iter()
        .filter_map(|pin| keep.binary_search(pin).ok())
        .collect();
    Case::new(
        keep.iter().map(|&at| case.history[at].clone()).collect(),
        terms,
    )
}

fn with_budget(case: &Case, change: impl Fn(u64) -> u64) -> Case {
    let mut changed = case.clone();
    let (Terms::Trim(TrimTerms { budget, .. }) | Terms::Cutoff(CutoffTerms { budget, .. })) =
        &mut changed.terms;
    *budget = budget.map(change);
    changed
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn trim_passes_the_oracle_and_equals_the_model(case in cases(Ask::AnyTrim)) {
        core_holds(&case).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn cutoff_passes_the_oracle_and_equals_the_model(case in cases(Ask::AnyCutoff)) {
        core_holds(&case).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn every_step_of_an_agents_run_holds(case in strategy(Profile { turns: Some(12), ..Profile::everything() }, Ask::Anything)) {
        core_holds(&case).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn trimming_twice_changes_nothing(case in cases(Ask::AnyTrim)) {
        if let Some(keep) = kept(&case) {
            prop_assert_eq!(kept(&next_case(&case, &keep)), Some((0..keep.len()).collect()));
        }
    }

    #[test]
    fn a_summarized_history_is_not_summarized_again(case in cases(Ask::AnyCutoff)) {
        if let (ModelAnswer::Split { index: index @ 1.., keep, .. }, Terms::Cutoff(terms)) = (answer(&case), &case.terms) {
            let mut next = next_case(&case, &keep);
            let position = keep.iter().take_while(|&&at| case.history[at].role() == Role::System && at < index).count();
            // A summary between two joined messages would become part of their unit.
            if next.history.get(position).is_some_and(|after| !after.shape.joins) {
                next.history.insert(position, Entry { cost: terms.reserve, ..Entry::new(Message::new(Role::Summary)) });
                if let Terms::Cutoff(terms) = &mut next.terms {
                    terms.pins.iter_mut().filter(|pin| **pin >= position).for_each(|pin| *pin += 1);
                }
                prop_assert!(matches!(answer(&next), ModelAnswer::Split { index: 0, .. }), "{:?}", next);
            }
        }
    }

    #[test]
    fn a_larger_budget_keeps_a_superset(case in cases(Ask::Anything), more in 1_u64..20) {
        if let Some(keep) = kept(&case) {
            let larger = kept(&with_budget(&case, |budget| budget.saturating_add(more)));
            prop_assert!(larger.is_some_and(|larger| keep.iter().all(|at| larger.contains(at))));
        }
    }

    #[test]
    fn what_is_needed_is_enough(case in cases(Ask::Anything)) {
        if let ModelAnswer::CannotFit(needed) = answer(&case) && needed < u64::MAX {
            prop_assert!(kept(&with_budget(&case, |_| needed)).is_some());
        }
    }

    #[test]
    fn each_cost_is_asked_at_most_once(case in cases(Ask::Anything)) {
        let mut asked = vec![0; case.history.len()];
        core_answer(&shapes(&case.history), &case.terms, |at| {
            asked[at] += 1;
            case.history[at].cost
        });
        prop_assert!(asked.iter().all(|&times| times <= 1), "{:?}", asked);
    }

    #[test]
    fn costs_near_the_integer_limit_do_not_overflow(mut case in cases(Ask::Anything), below in 0_u64..3, parts in 1_u64..6) {
        case.history.iter_mut().for_each(|entry| entry.cost = u64::MAX / parts - entry.cost % 2);
        core_holds(&with_budget(&case, |_| u64::MAX - below)).map_err(TestCaseError::fail)?;
    }
}
