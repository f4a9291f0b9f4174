//! The shrinker's moves. Each gives a simpler case, or `None` where it does not apply.

use std::collections::HashMap;
use std::ops::Range;

use trimcheck_oracle::{CutoffTerms, Keep, Message, Role, Strategy, Terms, TrimTerms, unit_starts};

use crate::case::{CallId, Case, Entry, mark, shapes, total_cost};
use crate::features::Features;
use crate::script;
use crate::traits::{Trait, Traits};

pub(crate) type Move = Box<dyn Fn(&Case, Range<usize>) -> Option<Case>>;

/// The moves that only delete messages, and so suit real ones too.
pub(crate) fn deletions() -> Vec<Move> {
    vec![Box::new(delete_units), Box::new(delete_messages)]
}

/// Deletes units and gives their bulk to another message. Where a target cuts only above some size,
/// this leaves a few large messages in place of hundreds.
pub(crate) fn concentration() -> Move {
    Box::new(|case, span| {
        let mut shorter = delete_units(case, span)?;
        let bulk = total_cost(&case.history) - total_cost(&shorter.history);
        let can_grow = |it: &&mut Entry| it.shape.calls.is_empty() && !it.traits.empty;
        let heir = shorter
            .history
            .iter_mut()
            .filter(can_grow)
            .max_by_key(|it| it.cost)?;
        heir.cost = heir.cost.checked_add(bulk)?;
        Some(shorter)
    })
}

/// The other moves, in the order in which they are tried.
pub(crate) fn edits() -> Vec<Move> {
    let mut moves: Vec<Move> = vec![Box::new(delete_calls), each(make_ordinary)];
    moves.push(each(|entry| entry.cost = 1));
    moves.extend(clear_traits(Features::OF_HISTORIES));
    moves.extend([
        each(|entry| entry.shape.joins = false),
        each(|entry| entry.shape.user_content = false),
        each(|entry| lower_cost(entry, entry.cost / 2)),
        each(|entry| lower_cost(entry, entry.cost / 8)),
        each(|entry| lower_cost(entry, entry.cost / 64)),
        Box::new(sort_results),
        Box::new(fresh_ids),
        Box::new(turn_human),
        Box::new(turn_answer),
        each(unpair),
        Box::new(move_to_front),
        Box::new(swap_units),
        Box::new(swap_with_next),
    ]);
    moves
}

/// The moves for a script. Each try runs a whole agent, so they are few and coarse.
pub(crate) fn of_scripts() -> Vec<Move> {
    let keeping_bulk = |delete: fn(&Case, Range<usize>) -> Option<Case>| -> Move {
        Box::new(move |case, span| {
            let (mut shorter, features) = (delete(case, span)?, Features::of(&case.history));
            let (total, len) = (total_cost(&case.history), case.history.len() as u64);
            script::swell(total, features, &mut shorter.history);
            (total > 2 * len).then_some(shorter)
        })
    };
    let mut moves: Vec<Move> = vec![
        Box::new(delete_turns),
        Box::new(delete_units),
        each(make_ordinary),
        keeping_bulk(delete_turns),
        keeping_bulk(delete_units),
        Box::new(delete_calls),
        each(|entry| (entry.traits.call_text, entry.cost) = (entry.speaks_beside_calls(), 1)),
    ];
    moves.extend(clear_traits(script::FEATURES));
    moves
}

fn clear_traits(features: Features) -> impl Iterator<Item = Move> {
    let traits = Trait::ALL.iter().filter(move |it| features.has(it.feature));
    traits.map(|it| each(|entry| *(it.flag)(&mut entry.traits) = false))
}

/// The move that changes each message of its span.
fn each(change: impl Fn(&mut Entry) + 'static) -> Move {
    Box::new(move |case, span| {
        let mut edited = case.clone();
        edited.history[span].iter_mut().for_each(&change);
        Some(edited)
    })
}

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
        ..*case
    }
}

/// Deletes the units that start in `span`.
fn delete_units(case: &Case, span: Range<usize>) -> Option<Case> {
    let start = unit_starts(&shapes(&case.history));
    Some(retain(case, |at| !span.contains(&start[at])))
}

/// Deletes the turns that start in `span`, and the answer that is then last.
fn delete_turns(case: &Case, span: Range<usize>) -> Option<Case> {
    let mut turns = script::turns(&case.history);
    turns.retain(|turn| span.contains(&turn.start));
    let gone = turns.first()?.start..turns.last()?.end;
    let mut shorter = retain(case, |at| !gone.contains(&at));
    shorter.history.pop_if(|last| last.role() == Role::Ai);
    Some(shorter)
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

fn make_ordinary(entry: &mut Entry) {
    (entry.cost, entry.traits) = (1, Traits::default());
    (entry.shape.joins, entry.shape.user_content) = (false, false);
}

/// Takes `amount` off a cost above 1, and at least 1.
fn lower_cost(entry: &mut Entry, amount: u64) {
    entry.cost -= amount.max(u64::from(entry.cost > 1));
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

/// Turns the span into one answer of the model, which keeps the human messages around it apart.
fn turn_answer(case: &Case, span: Range<usize>) -> Option<Case> {
    let mut turned = retain(case, |at| at <= span.start || at >= span.end);
    turned.history[span.start] = Entry {
        cost: case.history[span.start].cost,
        ..Entry::new(Message::new(Role::Ai))
    };
    Some(turned)
}

/// Makes calls plain answers, and results human messages.
fn unpair(Entry { shape, traits, .. }: &mut Entry) {
    *shape = Message::new(match shape.role {
        Role::Tool => Role::Human,
        role => role,
    });
    (traits.large_arguments, traits.pause) = (false, false);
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
    fn changed<T: Clone>(terms: &T, changes: &[fn(&mut T)], wrap: fn(T) -> Terms) -> Vec<Terms> {
        let apply = |change: &fn(&mut T)| {
            let mut changed = terms.clone();
            change(&mut changed);
            wrap(changed)
        };
        changes.iter().map(apply).collect()
    }
    const TRIM: &[fn(&mut TrimTerms)] = &[
        |it| it.strategy = Strategy::Last,
        |it| it.keep_system = true,
        |it| it.keep_task = true,
        |it| it.start_on.clear(),
        |it| it.end_on.clear(),
        |it| it.pins = it.pins.iter().skip(1).copied().collect(),
        |it| it.pins.truncate(1),
        |it| it.step = 0,
        |it| it.step /= 2,
    ];
    const CUTOFF: &[fn(&mut CutoffTerms)] = &[
        |it| match it.keep {
            Keep::Messages(keep) | Keep::Tokens(keep) => it.keep = Keep::Messages(keep),
        },
        |it| it.budget = None,
        |it| it.budget = it.budget.map(|budget| budget / 2),
        |it| it.reserve /= 2,
        |it| it.keep_task = true,
        |it| it.pins = it.pins.iter().skip(1).copied().collect(),
        |it| it.pins.truncate(1),
    ];
    match terms {
        Terms::Trim(terms) => changed(terms, TRIM, Terms::Trim),
        Terms::Cutoff(terms) => changed(terms, CUTOFF, Terms::Cutoff),
    }
}
