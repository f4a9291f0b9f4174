//! Core against the model and the oracle on every small history, at every budget and option.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rayon::prelude::*;
use trimcheck_cases::{Case, Entry, Profile, every_history, sound_histories};
use trimcheck_harness::Session;
use trimcheck_oracle::{CutoffTerms, Keep, Role, Strategy, Terms, TrimTerms};
use trimcheck_zoo::Core;

/// Every budget and every `keep`, with each option in turn.
fn every_terms(len: usize) -> Vec<Terms> {
    let mut every = Vec::new();
    for budget in 0..=len as u64 {
        let usual = TrimTerms::new(budget);
        let mut trims = vec![TrimTerms {
            strategy: Strategy::First,
            ..usual.clone()
        }];
        for (keep_system, keep_task) in [(true, true), (true, false), (false, true), (false, false)]
        {
            trims.push(TrimTerms {
                keep_system,
                keep_task,
                ..usual.clone()
            });
        }
        for role in [Role::Human, Role::Ai, Role::Tool] {
            trims.push(TrimTerms {
                start_on: vec![role],
                keep_task: false,
                ..usual.clone()
            });
            trims.push(TrimTerms {
                end_on: vec![role],
                ..usual.clone()
            });
        }
        trims.push(TrimTerms {
            step: 3,
            ..usual.clone()
        });
        trims.extend((0..len).map(|pin| TrimTerms {
            pins: vec![pin],
            ..usual.clone()
        }));
        every.extend(trims.into_iter().map(Terms::Trim));
    }
    for keep in 1..=len as u64 {
        let usual = CutoffTerms::new(Keep::Messages(keep));
        let mut cutoffs = vec![
            CutoffTerms::new(Keep::Tokens(keep)),
            CutoffTerms {
                keep_task: false,
                ..usual.clone()
            },
        ];
        cutoffs.extend((1..=len as u64).map(|budget| CutoffTerms {
            budget: Some(budget),
            reserve: 1,
            ..usual.clone()
        }));
        cutoffs.extend((0..len - keep as usize).map(|pin| CutoffTerms {
            pins: vec![pin],
            ..usual.clone()
        }));
        every.extend(cutoffs.into_iter().chain([usual]).map(Terms::Cutoff));
    }
    every
}

fn check<I: Iterator<Item = Vec<Entry>> + Send>(
    kind: &str,
    up_to: usize,
    histories: impl Fn(usize) -> I,
) {
    let (core, stop) = (Core::new(None), AtomicBool::new(false));
    let (mut all_histories, mut all_cases) = (0, 0);
    for len in 1..=up_to {
        let every = every_terms(len);
        let try_all = |session: &mut Session, history| {
            let mut case = Case::new(history, every[0].clone());
            for terms in &every {
                case.terms.clone_from(terms);
                let run = session.run(&case).unwrap();
                assert_eq!(run.violations().next(), None, "{case:?}");
            }
        };
        let count = histories(len)
            .par_bridge()
            .map_init(|| Session::new(&core, Duration::MAX, &stop), try_all)
            .count();
        assert!(count > 0);
        (all_histories, all_cases) = (all_histories + count, all_cases + count * every.len());
    }
    println!("{kind}, up to {up_to} messages: {all_histories} histories, {all_cases} cases");
}

fn check_up_to(sound: usize, any: usize) {
    check("sound", sound, |len| {
        sound_histories(&Profile::everything(), len)
    });
    check("any", any, every_history);
}

#[test]
fn small_histories() {
    check_up_to(5, 4);
}

#[test]
#[ignore = "takes minutes even in a release build"]
fn up_to_8_messages_when_sound_and_6_with_debris() {
    check_up_to(8, 6);
}
