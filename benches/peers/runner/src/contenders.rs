//! Times core and rig-memory on one history, each with half of it for a budget.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use rig_memory::{
    HeuristicTokenCounter, MemoryPolicy, SlidingWindowMemory, TokenCounter, TokenWindowMemory,
};
use trimcheck_core::{CutoffOptions, Keep, TrimOptions, cutoff, trim};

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

fn answer(
    name: &str,
    costs: Vec<u64>,
    timed: impl FnOnce(u64) -> Result<(f64, Vec<usize>)>,
) -> Result<Answer> {
    let budget = costs.iter().sum::<u64>() / 2;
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

fn core_trim(name: &str, history: &[Message], cost: impl Fn(&Message) -> u64) -> Result<Answer> {
    answer(name, history.iter().map(&cost).collect(), |budget| {
        let options = TrimOptions::default();
        let (seconds, kept) = best_of(
            || history,
            |given| trim(given, budget, &options, &cost).map(|it| it.kept().collect()),
        );
        Ok((seconds, kept?))
    })
}

fn core_cutoff(history: &[Message]) -> Result<Answer> {
    let cost = Message::approximate_tokens;
    let timed = answer("core-cutoff", history.iter().map(cost).collect(), |keep| {
        let options = CutoffOptions::new(Keep::Tokens(keep));
        let (seconds, split) = best_of(|| history, |given| cutoff(given, &options, cost));
        Ok((seconds, split?.keep))
    })?;
    Ok(Answer {
        is_cutoff: true,
        ..timed
    })
}

fn rig_window(
    history: &[rig_core::message::Message],
    policy: &impl MemoryPolicy,
) -> Result<(f64, Vec<usize>)> {
    // Unlike `apply`, this hands back what it evicts, so rig is not charged for freeing it.
    let (seconds, result) = best_of(|| history.to_vec(), |all| policy.apply_with_demoted(all));
    let (window, _) = result?;
    let start = history.len() - window.len();
    anyhow::ensure!(window == history[start..], "rig's window is not a suffix");
    Ok((seconds, (start..history.len()).collect()))
}

pub fn time_all(history: &[Message]) -> Result<Vec<Answer>> {
    let rig = for_rig(history)?;
    let counter = HeuristicTokenCounter::default();
    let rig_costs = rig.iter().map(|message| counter.count(message) as u64);
    Ok(vec![
        core_trim("core-trim", history, Message::approximate_tokens)?,
        core_trim("core-trim-messages", history, |_| 1)?,
        core_cutoff(history)?,
        answer("rig-trim", rig_costs.collect(), |budget| {
            rig_window(&rig, &TokenWindowMemory::new(budget as usize, counter))
        })?,
        answer("rig-trim-messages", vec![1; rig.len()], |budget| {
            rig_window(&rig, &SlidingWindowMemory::last_messages(budget as usize))
        })?,
    ])
}
