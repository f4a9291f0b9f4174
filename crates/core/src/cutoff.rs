//! Finds where to split a history for summarization.

use crate::error::Error;
use crate::message::Message;
use crate::pairing::Fault;
use crate::runs::Runs;
use crate::split::Split;

/// How much of the tail the caller wishes to keep verbatim. Debris does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// This many messages.
    Messages(usize),
    /// The longest tail within this cost.
    Tokens(u64),
}

/// How [`cutoff`] splits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CutoffOptions {
    /// A wish: more is kept rather than split a unit, and less if `budget` demands it.
    pub keep: Keep,
    /// A hard limit on what stays plus `reserve`.
    pub budget: Option<u64>,
    /// The room to leave for the summary, when anything is replaced.
    pub reserve: u64,
    /// Keep the task verbatim, even if it is before the cutoff.
    pub keep_task: bool,
    /// Indices whose units stay verbatim.
    pub pins: Vec<usize>,
}

impl CutoffOptions {
    /// Keeps `keep` and the task, with no hard limit.
    pub fn new(keep: Keep) -> Self {
        Self {
            keep,
            budget: None,
            reserve: 0,
            keep_task: true,
            pins: Vec::new(),
        }
    }
}

/// The answer of [`cutoff`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// Where the tail begins. 0 means that nothing is to be summarized, and all but debris stays.
    pub index: usize,
    /// What to hand to the summarizer: all before `index` but the system prompt and debris.
    pub summarize: Vec<usize>,
    /// What stays verbatim: the system prompt, the task, pinned units and the tail.
    pub keep: Vec<usize>,
    /// How many of `keep` are the system prompt. The summary goes in after them.
    pub summary_position: usize,
    /// What is dropped because no provider would accept it.
    pub debris: Vec<(usize, Fault)>,
    /// Kept messages with a fault; see [`Trimmed::flawed`](crate::Trimmed::flawed).
    pub flawed: Vec<(usize, Fault)>,
}

/// Finds the index before which `messages` can be replaced by a summary.
///
/// The cut starts where `options.keep` puts it and moves back until it splits no unit. If what
/// stays is then over `options.budget`, it moves forward, at most to the newest unit. If nothing but
/// earlier summaries would be replaced in a history that fits, the index is 0, so a caller that
/// summarizes until there is nothing to do cannot loop.
///
/// It reads the whole history, since its answer lists all that is to be summarized.
/// [`cutoff_index`] does not.
///
/// # Errors
///
/// [`Error::CannotFit`] if no cut brings the history within the budget, and
/// [`Error::PinOutOfRange`].
pub fn cutoff<M: Message>(
    messages: &[M],
    options: &CutoffOptions,
    cost: impl FnMut(&M) -> u64,
) -> Result<Cutoff, Error> {
    let mut split = Split::new(messages, options)?;
    let index = split.index(cost)?;
    // The way to a cutoff leads through all of the tail, but 0 can be known sooner.
    let asked_from = if index == 0 { messages.len() } else { index };
    let debris = split.units.all_debris(asked_from);
    let dead = Runs::of(0..0, debris.iter().map(|it| it.0));
    let fixed = split.fixed.iter().flat_map(|&it| split.units.members(it));
    let stays = Runs::of(index..messages.len(), fixed);
    let is_live = |&at: &usize| !dead.contains(at);
    let mut keep = Vec::from_iter(stays.indices());
    keep.retain(is_live);
    let mut summarize = Vec::from_iter(split.prompt_end..index);
    summarize.retain(is_live);
    let flawed = split.units.flawed().filter(|it| stays.contains(it.0));
    Ok(Cutoff {
        index,
        summarize,
        summary_position: keep.partition_point(|&at| at < split.prompt_end),
        keep,
        flawed: flawed.collect(),
        debris,
    })
}

/// The `index` of [`cutoff`] alone. It reads the history from the end, as [`trim`](crate::trim())
/// does, so it suits asking on every turn whether there is anything to summarize.
///
/// # Errors
///
/// Those of [`cutoff`].
pub fn cutoff_index<M: Message>(
    messages: &[M],
    options: &CutoffOptions,
    cost: impl FnMut(&M) -> u64,
) -> Result<usize, Error> {
    Split::new(messages, options)?.index(cost)
}
