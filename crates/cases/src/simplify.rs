//! The shrinker's moves. Each gives a simpler case, or `None` where it does not apply.

use std::collections::HashMap;
use std::ops::Range;

use trimcheck_oracle::{CutoffTerms, Keep, Message, Role, Strategy, Terms, TrimTerms, unit_starts};

use crate::case::{CallId, Case, Entry, Traits, mark, shapes};

pub(crate) type Move = fn(&Case, Range<usize>) -> Option<Case>;

/// Moves that only delete messages, and so suit real ones too.
pub(crate) const DELETIONS: &[Move] = &[delete_units, delete_messages];

pub(crate) const EDITS: &[Move] = &[
    delete_calls,
    make_ordinary,
    make_cheap,
    clear_one_trait::<0>,
    clear_one_trait::<1>,
    clear_one_trait::<2>,
    clear_one_trait::<3>,
    clear_one_trait::<4>,
    clear_one_trait::<5>,
    clear_one_trait::<6>,
    clear_one_trait::<7>,
    clear_one_trait::<8>,
    clear_one_trait::<9>,
    lower_cost::<2>,
    lower_cost::<8>,
    lower_cost::<{ u64::MAX }>,
    sort_results,
    fresh_ids,
    turn_human,
    unpair,
    move_to_front,
    swap_units,
    swap_with_next,
];

fn retain(case: &Case, keep: impl Fn(usize) -> bool) -> Case {
    let kept: Vec<usize> = (0..case.history.len()).filter(|&at| keep(at)).collect();
    let mut terms = case.terms.clone();
    let (Terms::Trim(TrimTerms { pins, .. }) | Terms::Cutoff(CutoffTerms { pins, .. })) =
        &mut terms;
    *pins = pins
        .iter()
        .filter_map(|pin| kept.binary_search(pin).ok())
        .collect();
    Case {
        history: kept.iter().map(|&at| case.history[at].clone()).collect(),
        terms,
        turns: case.turns,
    }
}

fn edit(case: &Case, span: Range<usize>, change: impl FnMut(&mut Entry)) -> Option<Case> {
    let mut edited = case.clone();
    edited.history[span].iter_mut().for_each(change);
    Some(edited)
}

/// Deletes the units that start in `span`.
fn delete_units(case: &Case, span: Range<usize>) -> Option<Case> {
    let start = unit_starts(&shapes(&case.history));
    Some(retain(case, |at| !span.contains(&start[at])))
}

fn delete_messages(case: &Case, span: Range<usize>) -> Option<Case> {
    Some(retain(case, |at| !span.contains(&at)))
}

/// Deletes the results in `span` with their calls. At an AI message alone, deletes its last call.
fn delete_calls(case: &Case, span: Range<usize>) -> Option<Case> {
    let mut edited = case.clone();
    let history = &mut edited.history;
    if span.len() == 1 {
        history[span.start].shape.calls.pop();
    }
    for at in span.clone() {
        let results = &mut history[at].shape.results;
        let Some(id) = results.pop() else { continue };
        if let Some(call) = history[..at]
            .iter_mut()
            .rfind(|entry| entry.shape.calls.contains(&id))
        {
            call.shape.calls.retain(|call| *call != id);
        }
    }
    let is_spent = |at: usize| {
        let (before, after) = (&case.history[at].shape, &edited.history[at].shape);
        after.results.is_empty() && after.calls.is_empty() && before != after
    };
    Some(retain(&edited, |at| !is_spent(at)))
}

fn make_ordinary(case: &Case, span: Range<usize>) -> Option<Case> {
    edit(case, span, |entry| {
        (entry.cost, entry.traits) = (1, Traits::default());
        (entry.shape.joins, entry.shape.user_content) = (false, false);
    })
}

fn make_cheap(case: &Case, span: Range<usize>) -> Option<Case> {
    edit(case, span, |entry| entry.cost = 1)
}

fn clear_one_trait<const WHICH: usize>(case: &Case, span: Range<usize>) -> Option<Case> {
    edit(case, span, |Entry { traits, shape, .. }| {
        let Traits {
            empty,
            non_ascii,
            large_arguments,
            thinking,
            server_tool,
            approval,
            invalid_call,
            pause,
        } = traits;
        *[
            empty,
            non_ascii,
            large_arguments,
            thinking,
            server_tool,
            approval,
            invalid_call,
            pause,
            &mut shape.joins,
            &mut shape.user_content,
        ][WHICH] = false;
    })
}

/// Takes one part in `PARTS` off each cost, and at least 1.
fn lower_cost<const PARTS: u64>(case: &Case, span: Range<usize>) -> Option<Case> {
    edit(case, span, |entry| {
        entry.cost -= (entry.cost / PARTS).max(u64::from(entry.cost > 1))
    })
}

/// Puts the results of the exchange that starts the span in the order of its calls.
fn sort_results(case: &Case, span: Range<usize>) -> Option<Case> {
    let calls = &case.history[span.start].shape.calls;
    let mut sorted = case.clone();
    let after = &mut sorted.history[span.start + 1..];
    let reach = after
        .iter()
        .take_while(|entry| entry.role() != Role::Ai)
        .count();
    let position = |entry: &Entry| calls.iter().position(|id| entry.shape.results.contains(id));
    after[..reach].sort_by_key(|entry| position(entry).unwrap_or(usize::MAX));
    (span.len() == 1 && !calls.is_empty()).then_some(sorted)
}

/// Gives the units that start in `span` ids that no other has.
fn fresh_ids(case: &Case, span: Range<usize>) -> Option<Case> {
    let start = unit_starts(&shapes(&case.history));
    let mut renamed = case.clone();
    let mut names = HashMap::new();
    for (at, entry) in renamed
        .history
        .iter_mut()
        .enumerate()
        .filter(|(at, _)| span.contains(&start[*at]))
    {
        entry.shape = entry.shape.map_ids(|&id| {
            let fresh = CallId(u32::MAX - names.len() as u32);
            *names.entry((start[at], id)).or_insert(fresh)
        });
    }
    Some(renamed)
}

/// Turns the units that start in `span` into human messages, the simplest there are.
fn turn_human(case: &Case, span: Range<usize>) -> Option<Case> {
    let start = unit_starts(&shapes(&case.history));
    let mut turned = case.clone();
    for (_, entry) in turned
        .history
        .iter_mut()
        .enumerate()
        .filter(|(at, _)| span.contains(&start[*at]))
    {
        entry.shape = Message::new(Role::Human);
        entry.traits = Traits {
            empty: entry.traits.empty,
            non_ascii: entry.traits.non_ascii,
            ..Traits::default()
        };
    }
    Some(turned)
}

/// Makes calls plain answers, and results human messages.
fn unpair(case: &Case, span: Range<usize>) -> Option<Case> {
    edit(case, span, |Entry { shape, traits, .. }| {
        *shape = Message::new(if shape.role == Role::Tool {
            Role::Human
        } else {
            shape.role
        });
        (traits.large_arguments, traits.pause) = (false, false);
    })
}

/// Moves the span up behind the first human message, which moves all before it towards the end.
fn move_to_front(case: &Case, span: Range<usize>) -> Option<Case> {
    let front = case.history[..span.start]
        .iter()
        .position(|entry| entry.role() == Role::Human)?
        + 1;
    let mut moved = case.clone();
    moved.history[front..span.end].rotate_right(span.len());
    Some(moved)
}

/// Moves the unit that starts the span past the unit after it.
fn swap_units(case: &Case, span: Range<usize>) -> Option<Case> {
    let start = unit_starts(&shapes(&case.history));
    let end_of = |unit: usize| {
        start
            .iter()
            .rposition(|&it| it == unit)
            .map(|last| last + 1)
    };
    let middle = end_of(span.start).filter(|_| span.len() == 1)?;
    let end = end_of(middle)?;
    let mut moved = case.clone();
    moved.history[span.start..end].rotate_left(middle - span.start);
    Some(moved)
}

fn swap_with_next(case: &Case, span: Range<usize>) -> Option<Case> {
    (span.len() == 1 && span.end < case.history.len()).then(|| {
        let mut swapped = case.clone();
        swapped.history.swap(span.start, span.end);
        swapped
    })
}

/// Numbers ids and markers in order of appearance, so that equal cases look equal.
pub(crate) fn renumber(case: &mut Case) {
    let mut names = HashMap::new();
    for entry in &mut case.history {
        entry.shape = entry.shape.map_ids(|&id| {
            let next = CallId(names.len() as u32 + 1);
            *names.entry(id).or_insert(next)
        });
    }
    mark(&mut case.history);
}

/// The terms with one option back at its default, for each option.
pub(crate) fn plainer_terms(terms: &Terms) -> Vec<Terms> {
    match terms.clone() {
        Terms::Trim(it) => [
            TrimTerms {
                strategy: Strategy::Last,
                ..it.clone()
            },
            TrimTerms {
                keep_system: true,
                ..it.clone()
            },
            TrimTerms {
                keep_task: true,
                ..it.clone()
            },
            TrimTerms {
                start_on: Vec::new(),
                ..it.clone()
            },
            TrimTerms {
                end_on: Vec::new(),
                ..it.clone()
            },
            TrimTerms {
                pins: it.pins.iter().skip(1).copied().collect(),
                ..it.clone()
            },
            TrimTerms {
                pins: it.pins.iter().take(1).copied().collect(),
                ..it.clone()
            },
            TrimTerms {
                step: 0,
                ..it.clone()
            },
            TrimTerms {
                step: it.step / 2,
                ..it
            },
        ]
        .map(Terms::Trim)
        .into(),
        Terms::Cutoff(it) => {
            let (Keep::Messages(keep) | Keep::Tokens(keep)) = it.keep;
            [
                CutoffTerms {
                    keep: Keep::Messages(keep),
                    ..it.clone()
                },
                CutoffTerms {
                    budget: None,
                    ..it.clone()
                },
                CutoffTerms {
                    budget: it.budget.map(|budget| budget / 2),
                    ..it.clone()
                },
                CutoffTerms {
                    reserve: it.reserve / 2,
                    ..it.clone()
                },
                CutoffTerms {
                    keep_task: true,
                    ..it.clone()
                },
                CutoffTerms {
                    pins: it.pins.iter().skip(1).copied().collect(),
                    ..it.clone()
                },
                CutoffTerms {
                    pins: it.pins.iter().take(1).copied().collect(),
                    ..it
                },
            ]
            .map(Terms::Cutoff)
            .into()
        }
    }
}
