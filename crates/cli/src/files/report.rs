//! What a command has to say about one document.

use std::fmt::Display;
use std::ops::Range;
use std::process::ExitCode;

use serde_json::{Value, json};
use trimcheck_formats::oracle::Violation;
use trimcheck_formats::{Patch, terminal_safe};

/// From best to worst. A run exits with its worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Done,
    Violations,
    CannotFit,
    Unreadable,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Done => 0,
            Status::Violations => 1,
            Status::Unreadable => 2,
            Status::CannotFit => 3,
        })
    }
}

#[derive(Default)]
pub struct Report {
    pub status: Status,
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

impl Report {
    pub fn failure(status: Status, line: impl Display) -> Self {
        let mut report = Self {
            status,
            ..Self::default()
        };
        report.note(line);
        report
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
    let as_json = |it: &Violation| json!({"rule": it.rule.name, "level": it.level.to_string(), "index": it.index, "message": it.message});
    violations.iter().map(as_json).collect()
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
