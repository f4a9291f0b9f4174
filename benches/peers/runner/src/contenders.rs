//! Times core and rig-memory on one history, each with a share of it for a budget.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rig_memory::{
    HeuristicTokenCounter, MemoryPolicy, SlidingWindowMemory, TokenCounter, TokenWindowMemory,
};
use trimcheck_core::{CutoffOptions, Error, Keep, TrimOptions, cutoff, cutoff_index, trim};

use crate::history::{Message, for_rig};
use crate::judge::Answer;

/// The best time of at least three calls. Making the input and dropping the output are not timed.
fn best_of<I, O>(input: impl Fn() -> I, call: impl Fn(I) -> O) -> (f64, O) {
    let deadline = Instant::now() + Duration::from_millis(500);
    let (mut best, mut calls) = (f64::INFINITY, 0);
    loop {
        let given = black_box(input());
        let start = Instant::now();
        let output = black_box(call(given));
        best = best.min(start.elapsed().as_secs_f64());
        calls += 1;
        if calls >= 3 && Instant::now() > deadline {
            return (best, output);
        }
    }
}

/// The budget is a `share`th of all the costs.
fn answer(
    (name, share): (&str, u64),
    costs: Vec<u64>,
    timed: impl FnOnce(u64) -> Result<(f64, Vec<usize>)>,
) -> Result<Answer> {
    let budget = costs.iter().sum::<u64>() / share;
    let (seconds, kept) = timed(budget)?;
    Ok(Answer {
        name: name.to_owned(),
        seconds,
        is_cutoff: false,
        costs,
        budget,
        kept,
    })
}

fn core_trim(
    row: (&str, u64),
    history: &[Message],
    cost: impl Fn(&Message) -> u64,
) -> Result<Answer> {
    answer(row, history.iter().map(&cost).collect(), |budget| {
        let options = TrimOptions::default();
        let (seconds, kept) = best_of(
            || history,
            |given| trim(given, budget, &options, &cost).map(|it| it.kept().collect()),
        );
        Ok((seconds, kept?))
    })
}

/// Times `find`, which must give the index of the whole cutoff that is judged.
fn core_cutoff(
    name: &str,
    history: &[Message],
    find: impl Fn(&[Message], &CutoffOptions) -> Result<usize, Error>,
) -> Result<Answer> {
    let cost = Message::approximate_tokens;
    let timed = answer((name, 2), history.iter().map(cost).collect(), |keep| {
        let options = CutoffOptions::new(Keep::Tokens(keep));
        let (seconds, index) = best_of(|| history, |given| find(given, &options));
        let split = cutoff(history, &options, cost)?;
        ensure!(index? == split.index, "{name} found another index");
        Ok((seconds, split.keep))
    })?;
    Ok(Answer {
        is_cutoff: true,
        ..timed
    })
}

/// The times to keep 1,000 messages of 2,000 and of a million, which are `history` over and over.
pub fn time_short_tails(history: &[Message]) -> Result<[f64; 2]> {
    let (prompt, turns) = history.split_at(1);
    let again = turns
        .iter()
        .cycle()
        .take(turns.len() * 1_000_000_usize.div_ceil(turns.len()));
    let long = Vec::from_iter(prompt.iter().chain(again).cloned());
    let start = long[..long.len() - 2_000]
        .iter()
        .rposition(Message::is_users);
    let short = [prompt, &long[start.unwrap_or(0)..]].concat();
    let time = |history: &[Message]| {
        let timed = core_trim(("core-trim", history.len() as u64 / 1_000), history, |_| 1)?;
        let (broken, kept) = (timed.broken_rules(history), timed.kept.len());
        ensure!(broken.is_empty(), "core broke {broken:?}");
        ensure!(kept.abs_diff(1_000) < 20, "core kept {kept} messages");
        Ok(timed.seconds)
    };
    Ok([time(&short)?, time(&long)?])
}

fn rig_window(
    history: &[rig_core::message::Message],
    policy: &impl MemoryPolicy,
) -> Result<(f64, Vec<usize>)> {
    // Unlike `apply`, this hands back what it evicts, so rig is not charged for freeing it.
    let (seconds, result) = best_of(|| history.to_vec(), |all| policy.apply_with_demoted(all));
    let (window, _) = result?;
    let start = history.len() - window.len();
    ensure!(window == history[start..], "rig's window is not a suffix");
    Ok((seconds, (start..history.len()).collect()))
}

pub fn time_all(history: &[Message]) -> Result<Vec<Answer>> {
    let rig = for_rig(history)?;
    let counter = HeuristicTokenCounter::default();
    let rig_costs = rig.iter().map(|message| counter.count(message) as u64);
    let tokens = Message::approximate_tokens;
    let rig_by_messages = |row| {
        answer(row, vec![1; rig.len()], |budget| {
            rig_window(&rig, &SlidingWindowMemory::last_messages(budget as usize))
        })
    };
    Ok(vec![
        core_trim(("core-trim", 2), history, tokens)?,
        core_trim(("core-trim-messages", 2), history, |_| 1)?,
        core_trim(("core-trim-tenth", 10), history, |_| 1)?,
        core_cutoff("core-cutoff", history, |all, options| {
            cutoff_index(all, options, tokens)
        })?,
        core_cutoff("core-cutoff-lists", history, |all, options| {
            cutoff(all, options, tokens).map(|it| black_box(it).index)
        })?,
        answer(("rig-trim", 2), rig_costs.collect(), |budget| {
            rig_window(&rig, &TokenWindowMemory::new(budget as usize, counter))
        })?,
        rig_by_messages(("rig-trim-messages", 2))?,
        rig_by_messages(("rig-trim-tenth", 10))?,
    ])
}
