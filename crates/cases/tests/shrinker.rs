//! The shrinker, on predicates whose smallest case is known.

use trimcheck_cases::{
    Ask, Case, Entry, Feature, Features, Profile, Seeded, Shrinker, Subject, notation, total_cost,
};
use trimcheck_oracle::Role;

struct Predicate(fn(&Case) -> bool);

impl Subject for Predicate {
    fn fails(&mut self, case: &Case) -> Option<bool> {
        Some(self.0(case))
    }

    fn measure(&mut self, history: &[Entry]) -> (u64, u64) {
        (total_cost(history), history.len() as u64)
    }
}

fn sound_cases() -> impl Iterator<Item = Case> {
    let usual = Profile::default();
    let profile = Profile {
        features: usual
            .features
            .without(Features::from_slice(&[Feature::Debris, Feature::Long])),
        ..usual
    };
    (0..).map(move |index| profile.case(&mut Seeded::new(2, index), &Ask::trim()))
}

#[track_caller]
fn shrinks(fails: fn(&Case) -> bool, expected: (&str, u64, u64)) {
    for case in sound_cases().filter(fails).take(20) {
        let (small, finished) = Shrinker {
            free_options: false,
            edits: true,
            numbers: &[],
            attempts: 50_000,
        }
        .shrink(case.clone(), &mut Predicate(fails));
        let found = (
            notation(&small.history),
            total_cost(&small.history),
            small.terms.budget().unwrap(),
        );
        assert_eq!(
            (found.0.as_str(), found.1, found.2),
            expected,
            "from {case:?}"
        );
        assert!(finished);
    }
}

#[test]
fn the_budget_falls_with_what_is_deleted() {
    let tail_starts_on_result = |case: &Case| {
        let start = (0..case.history.len())
            .find(|&at| Some(total_cost(&case.history[at..])) <= case.terms.budget());
        start.is_some_and(|at| {
            case.history[at].role() == Role::Tool
                && !Features::of(&case.history).has(Feature::Pending)
        })
    };
    shrinks(tail_starts_on_result, ("H A(c1) T(c1)", 3, 1));
}

#[test]
fn calls_go_one_by_one_with_their_results() {
    let has_three_results = |case: &Case| {
        case.history
            .windows(3)
            .any(|run| run.iter().all(|it| it.role() == Role::Tool))
            && !Features::of(&case.history).has(Feature::Pending)
    };
    shrinks(has_three_results, ("H A(c1,c2,c3) T(c1) T(c2) T(c3)", 5, 0));
}

#[test]
fn costs_fall_to_the_threshold_and_turns_alternate() {
    shrinks(
        |case| {
            case.history
                .iter()
                .any(|entry| entry.cost >= 37 && entry.role() == Role::Human)
        },
        ("H", 37, 0),
    );
    shrinks(
        |case| {
            let humans = case.history.iter().filter(|it| it.role() == Role::Human);
            humans.count() >= 3 && Features::of(&case.history).unusual() == Features::PLAIN
        },
        ("H A H A H", 5, 0),
    );
}

#[test]
fn shrinking_ends_when_its_attempts_are_spent() {
    let case = sound_cases().find(|case| case.history.len() > 20).unwrap();
    assert!(
        !Shrinker {
            free_options: false,
            edits: true,
            numbers: &[],
            attempts: 3
        }
        .shrink(case, &mut Predicate(|_| false))
        .1
    );
}
