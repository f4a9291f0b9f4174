//! How much of each request is an unchanged prefix of the one before, with and without a step.

use trimcheck_cases::{Choices, Entry, Seeded, Workload, shapes, step_ends, total_cost};
use trimcheck_oracle::{Role, Terms, TrimTerms};
use trimcheck_zoo::core_answer;
use trimcheck_zoo::model::ModelAnswer;

const BUDGET: u64 = 16_000;
const TURNS: usize = 200;

/// A system prompt of 500 tokens, and then turns of a question, a call, its result and an answer.
fn conversation() -> Vec<Entry> {
    let (mut history, mut choices) = (Workload::Chat.history(1 + 4 * TURNS), Seeded::new(0, 0));
    for entry in &mut history {
        let (least, most) = match entry.role() {
            Role::System => (500, 500),
            Role::Tool => (50, 550),
            _ => (20, 140),
        };
        entry.cost = least + choices.below(most - least as usize + 1) as u64;
    }
    history
}

/// The share over all requests. The caller either stores the whole history or what was last kept.
fn unchanged_share(step: u64, stores_everything: bool) -> f64 {
    let (script, terms) = (
        conversation(),
        Terms::Trim(TrimTerms {
            step,
            ..TrimTerms::new(BUDGET)
        }),
    );
    let (mut previous, mut appended): (Vec<Entry>, usize) = (Vec::new(), 0);
    let (mut sent, mut unchanged) = (0, 0);
    for end in step_ends(&script) {
        let history = if stores_everything {
            script[..end].to_vec()
        } else {
            [&previous, &script[appended..end]].concat()
        };
        let ModelAnswer::Trimmed { keep, .. } =
            core_answer(&shapes(&history), &terms, |at| history[at].cost)
        else {
            panic!("it should fit");
        };
        let request: Vec<Entry> = keep.iter().map(|&at| history[at].clone()).collect();
        let same = request
            .iter()
            .zip(&previous)
            .take_while(|(now, before)| now == before)
            .count();
        assert!(total_cost(&request) <= BUDGET);
        (sent, unchanged) = (
            sent + total_cost(&request),
            unchanged + total_cost(&request[..same]),
        );
        (previous, appended) = (request, end);
    }
    unchanged as f64 / sent as f64
}

#[test]
fn a_step_of_a_quarter_keeps_the_prefix_stable() {
    for stores_everything in [true, false] {
        let (stepped, plain) = (
            unchanged_share(BUDGET / 4, stores_everything),
            unchanged_share(0, stores_everything),
        );
        println!(
            "whole history stored: {stores_everything}; with a step {:.1}%, without {:.1}%",
            stepped * 100.0,
            plain * 100.0
        );
        assert!(stepped >= 0.85 && plain < 0.5, "{stepped} against {plain}");
    }
}
