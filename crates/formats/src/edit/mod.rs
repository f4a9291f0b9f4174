//! The commands that change a request, and what they report.

mod aftermath;
mod cutoff;
mod editor;
mod gather;
mod ids;
mod likeness;
mod mend;
mod patch;
mod prompt;
mod repair;
mod revision;
mod select;
mod shorten;
mod snip;
mod strays;
mod substance;
mod trim;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use cutoff::{CutoffOptions, cutoff, summarize, usual_reserve};
pub use gather::OUTCOME_UNKNOWN;
pub use patch::Patch;
use patch::Splice;
pub use repair::{RepairOptions, repair};
pub use trim::{Budget, TrimOptions, trim};

use crate::rules::breaches::Violations;

/// Why there is no output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// Core found no cut. The figures cover the whole request.
    #[error(transparent)]
    Cut(#[from] trimcheck_core::Error),
    /// The summary has no text, so the messages that it replaces would simply be lost.
    #[error("the summary is empty")]
    EmptySummary,
    /// The summary fits only in the place of messages that it was not written for.
    #[error(
        "the summary does not fit beside what was to be kept: it needs a reserve of {reserve} tokens"
    )]
    SummaryTooLong {
        /// The reserve with which to find the cutoff, and to summarize, again.
        reserve: u64,
    },
    /// Each cure calls for another.
    #[error("curing message {index} uncovers one fault after another")]
    Unsettled {
        /// The index in the input of the message that was to be cured next.
        index: usize,
    },
    /// The history has so many tiny messages or faults that an edit would take too much memory.
    #[error(
        "message {index} takes the edit past its limits: the history has too many tiny messages or faults for its size, and must be split"
    )]
    TooCrowded {
        /// Its index in the input.
        index: usize,
    },
    /// The edit that a message needs would leave something that is no message of its format.
    #[error("message {index} is too malformed to be edited")]
    Uneditable {
        /// Its index in the input.
        index: usize,
    },
}

/// What was done to some messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// They are gone.
    Dropped,
    /// Something inside changed.
    Edited,
    /// They are somewhere else.
    Moved,
    /// A new message stands beside them.
    Added,
}

impl Action {
    /// The action in a word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dropped => "dropped",
            Self::Edited => "edited",
            Self::Moved => "moved",
            Self::Added => "added",
        }
    }
}

/// One change, and its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// What was done.
    pub action: Action,
    /// To which messages of the input.
    pub indices: Range<usize>,
    /// Why. It can quote the input.
    pub reason: Cow<'static, str>,
}

impl Change {
    /// The reason for which a message goes that the budget has no room for.
    pub const BEYOND_THE_CUT: &str = "beyond the cut";
    const SHORTENED: &str = "shortened";

    /// Like changes to neighbours become one.
    fn add_to(changes: &mut Vec<Self>, action: Action, index: usize, reason: Cow<'static, str>) {
        match changes.last_mut() {
            Some(last)
                if last.indices.end == index
                    && last.action == action
                    && action != Action::Added
                    && last.reason == reason =>
            {
                last.indices.end += 1
            }
            _ => changes.push(Self {
                action,
                indices: index..index + 1,
                reason,
            }),
        }
    }

    /// Whether a larger budget might have spared it.
    pub fn is_for_room(&self) -> bool {
        self.reason == Self::BEYOND_THE_CUT || self.reason.starts_with(Self::SHORTENED)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, Range { start, end }) = (self.action.name(), &self.indices);
        match self.action {
            Action::Added => write!(f, "{action} at message {start}: {}", self.reason),
            _ if self.indices.len() == 1 => write!(f, "{action} message {start}: {}", self.reason),
            _ => write!(
                f,
                "{action} messages {start} to {}: {}",
                end - 1,
                self.reason
            ),
        }
    }
}

/// What a command made of a history. [`Document::render`](crate::Document::render) writes it.
#[derive(Clone, Debug)]
pub struct Edited {
    pub(crate) splices: Vec<Splice>,
    /// Every change, in order of index.
    pub changes: Vec<Change>,
    /// For each message of the output, its index in the input, or `None` for a new one.
    pub origins: Vec<Option<usize>>,
    /// The errors that the output still has, pending calls aside, by its own indices.
    pub faults: Violations,
}
