//! What a target can answer, and the history that this stands for.

use std::time::Duration;

use trimcheck_cases::Entry;
use trimcheck_formats::{Document, Format, ReadError};
use trimcheck_oracle::{Message, Origin, Role, Terms, Violation, rules};

use crate::conversation::{Builder, Conversation, List};
use crate::identify::{self, Identity};

/// The message of the violation when a trim is answered as if it were a cutoff.
pub const INDEX_FOR_TRIM: &str = "the target answered a trim with an index";

/// What a target makes of a history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The messages at these indices.
    Keep(Vec<usize>),
    /// These messages. An edited one keeps its marker; a new one comes from [`Entry::new`].
    Messages(Vec<Entry>),
    /// These messages, as JSON in the contract's format.
    Json(Vec<String>),
    /// The same, each with the index that it had in the input, or `None` if it is new.
    Traced(Vec<(Option<usize>, String)>),
    /// Everything between the system prompt and this index is replaced by a summary.
    Cutoff(usize),
    /// Some messages, and a summary among them.
    Summarized {
        /// The indices that stay.
        keep: Vec<usize>,
        /// How many of them come before the summary.
        position: usize,
        /// What the summary costs, where no format decides that.
        cost: u64,
    },
    /// It declines.
    Refused,
    /// It raised this error.
    Raised(String),
    /// It gave no answer to judge.
    Failed(Breakdown),
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breakdown {
    /// How the target died, as the end of a sentence about it.
    Died(String),
    /// It was waited for this long.
    TimedOut(Duration),
    /// A sentence on what it gave in place of a history.
    Malformed(String),
}

impl Breakdown {
    /// The rule that this breaks.
    pub fn violation(self) -> Violation {
        match self {
            Self::Died(how) => rules::CRASH.broken(format!("the target {how}")),
            Self::TimedOut(time) => {
                rules::HANG.broken(format!("the target gave no answer within {time:?}"))
            }
            Self::Malformed(why) => rules::MALFORMED_OUTPUT.broken(why),
        }
    }

    pub(crate) fn unreadable(format: Option<Format>, error: ReadError) -> Self {
        let (format, cause) = (format.unwrap_or_default(), error.cause);
        Self::Malformed(format!("the output is not in the format {format}: {cause}"))
    }
}

/// An [`Answer`] in one form.
pub(crate) enum Unpacked {
    /// The messages' outlines are known, and so are their origins.
    Outlined(Conversation, Vec<Origin>),
    /// They are yet to be read.
    Written(List, Identity),
    Refused,
    Raised(String),
}

impl Answer {
    pub(crate) fn unpack(
        self,
        format: Option<Format>,
        given: &Conversation,
        terms: &Terms,
    ) -> Result<Unpacked, Breakdown> {
        let (input, len) = (given.entries(), given.entries().len());
        let malformed = |why: String| Err(Breakdown::Malformed(why));
        let within = |index: usize| match index < len {
            true => Ok(index),
            false => Err(Breakdown::Malformed(format!(
                "the target keeps index {index}, in a history of {len} messages"
            ))),
        };
        let written = |messages: Vec<String>, identity| match Document::from_messages(&messages) {
            Ok(document) => Ok(Unpacked::Written(List::new(document), identity)),
            Err(error) => Err(Breakdown::unreadable(format, error)),
        };
        let kept = |at| within(at).map(|at| (input[at].clone(), Origin::Same(at)));
        let (keep, summary) = match self {
            Self::Refused => return Ok(Unpacked::Refused),
            Self::Raised(error) => return Ok(Unpacked::Raised(error)),
            Self::Failed(breakdown) => return Err(breakdown),
            Self::Json(_) | Self::Traced(_) if format.is_none() => {
                return malformed(
                    "the target answered in JSON, but its contract names no format".into(),
                );
            }
            Self::Json(messages) => return written(messages, Identity::Unknown),
            Self::Traced(traced) => {
                let (sources, messages): (Vec<_>, _) = traced.into_iter().unzip();
                sources
                    .iter()
                    .flatten()
                    .try_for_each(|&at| within(at).map(drop))?;
                return written(messages, Identity::Known(sources));
            }
            Self::Messages(entries) => {
                let origins = identify::by_marker(input, &entries);
                return outlined(format, given, entries, origins);
            }
            Self::Keep(keep) => (keep, None),
            Self::Summarized {
                keep,
                position,
                cost,
            } => (keep, Some((position, cost))),
            Self::Cutoff(_) if matches!(terms, Terms::Trim(_)) => {
                return malformed(INDEX_FOR_TRIM.into());
            }
            Self::Cutoff(index) if index > len => {
                return malformed(format!(
                    "the cutoff is {index}, in a history of {len} messages"
                ));
            }
            Self::Cutoff(index) => {
                let prompt = input
                    .iter()
                    .take_while(|it| it.role() == Role::System)
                    .count();
                let keep = (0..prompt).chain(index.max(prompt)..len).collect();
                (keep, (index > prompt).then_some((prompt, 1)))
            }
        };
        let (mut entries, mut origins): (Vec<_>, Vec<_>) =
            keep.into_iter().map(kept).collect::<Result<_, _>>()?;
        if let Some((position, cost)) = summary {
            let (position, summary) = (position.min(entries.len()), Message::new(Role::Summary));
            entries.insert(
                position,
                Entry {
                    cost,
                    ..Entry::new(summary)
                },
            );
            origins.insert(position, Origin::New);
        }
        outlined(format, given, entries, origins)
    }
}

/// A message of the input keeps its JSON, and a new one is given some.
fn outlined(
    format: Option<Format>,
    given: &Conversation,
    entries: Vec<Entry>,
    origins: Vec<Origin>,
) -> Result<Unpacked, Breakdown> {
    let mut builder = Builder::new(format);
    for (entry, origin) in entries.into_iter().zip(&origins) {
        match origin.source() {
            Some(at) => builder.copy(entry, given, at),
            None => builder.compose(entry, false),
        }
    }
    let left = builder
        .finish()
        .map_err(|error| Breakdown::unreadable(format, error))?;
    Ok(Unpacked::Outlined(left, origins))
}
