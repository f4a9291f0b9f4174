//! What a command has to say about one document.

use std::fmt::Display;
use std::ops::Range;
use std::process::ExitCode;

use serde_json::{Value, json};
use trimcheck_formats::oracle::Violation;
use trimcheck_formats::{Patch, ReadError};
use trimcheck_harness::terminal_safe;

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

impl From<FileStatus> for ExitCode {
    fn from(status: FileStatus) -> Self {
        Self::from(match status {
            FileStatus::Done => 0,
            FileStatus::Violations => 1,
            FileStatus::Unreadable => 2,
            FileStatus::CannotFit => 3,
        })
    }
}

#[derive(Default)]
pub struct Printout {
    pub status: FileStatus,
    /// Lines for the output.
    pub said: String,
    /// Lines for standard error.
    pub noted: String,
    /// The document itself, edited, for the output.
    pub patch: Option<Patch>,
    /// Where the document is in its record.
    pub span: Range<usize>,
    pub errors: usize,
    pub warnings: usize,
}

impl Printout {
    pub fn failure(status: FileStatus, line: impl Display) -> Self {
        let mut printout = Self {
            status,
            ..Self::default()
        };
        printout.note(line);
        printout
    }

    pub fn unreadable(file: impl Display, error: &ReadError) -> Self {
        let (line, column, advice) = (error.line, error.column, advice::on_read_error(error));
        let text = format_args!("{file}:{line}:{column}: error: {}{advice}", error.cause);
        Self::failure(FileStatus::Unreadable, text)
    }

    pub fn say(&mut self, line: impl Display) {
        self.said.extend([&*terminal_safe(&line.to_string()), "\n"]);
    }

    pub fn note(&mut self, line: impl Display) {
        self.noted
            .extend([&*terminal_safe(&line.to_string()), "\n"]);
    }
}

pub fn violations_json(violations: &[Violation]) -> Value {
    let as_json = |it: &Violation| json!({"rule": it.rule.name, "level": it.level.to_string(), "index": it.index, "message": it.explained()});
    violations.iter().map(as_json).collect()
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
