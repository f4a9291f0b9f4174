//! What a command has to say about one history.

use std::fmt::Display;

use serde_json::{Value, json};
use trimcheck_formats::oracle::Violation;
use trimcheck_formats::{Patch, ReadError};

use super::lines::Lines;
use super::refusals::Refused;
use super::spot::Spot;
use crate::advice;

/// From best to worst. A run exits with its worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileStatus {
    #[default]
    Done,
    Violations,
    CannotFit,
    Unreadable,
}

impl FileStatus {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Violations => 1,
            Self::Unreadable => 2,
            Self::CannotFit => 3,
        }
    }
}

#[derive(Default)]
pub struct Printout {
    pub status: FileStatus,
    /// Lines for the output.
    pub said: Lines,
    /// Lines for standard error.
    pub noted: Lines,
    /// Why there is no result.
    pub refused: Option<Box<Refused>>,
    /// The edits to its document, for the output.
    pub patch: Option<Patch>,
    pub errors: usize,
    pub warnings: usize,
    /// It names no model, and has a warning of a rule that can be an error.
    pub wants_model: bool,
}

impl Printout {
    pub fn refusal(
        status: FileStatus,
        file: impl Display,
        spot: Spot,
        cause: impl Display,
    ) -> Self {
        Self::of(status, Refused::new(file, spot, cause))
    }

    pub fn saying(line: impl Display) -> Self {
        Self {
            said: Lines::one(line),
            ..Self::default()
        }
    }

    pub fn unreadable(file: impl Display, error: &ReadError) -> Self {
        let spot = Spot {
            line: error.line,
            column: Some(error.column),
            pointer: error.pointer.clone(),
        };
        let cause = format_args!("{}{}", error.cause, advice::on_read_error(error));
        let refused = Refused {
            is_unsupported: error.is_unsupported,
            ..Refused::new(file, spot, cause)
        };
        Self::of(FileStatus::Unreadable, refused)
    }

    fn of(status: FileStatus, refused: Refused) -> Self {
        Self {
            status,
            refused: Some(refused.into()),
            ..Self::default()
        }
    }
}

/// A violation as the commands and the packages report it.
pub fn violation_json(it: &Violation) -> Value {
    json!({"rule": it.rule.name, "level": it.level.to_string(), "index": it.index, "message": it.explained()})
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
