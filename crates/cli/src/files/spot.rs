//! Which history of a file a report is about.

use std::fmt;

use serde_json::Value;
use trimcheck_formats::Document;

/// Its line, and what tells it from others on that line.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub line: u64,
    pub column: Option<u64>,
    pub pointer: Option<&'a str>,
}

impl<'a> Spot<'a> {
    pub fn of(document: &'a Document) -> Self {
        Self {
            line: document.line(),
            column: document.shares_its_line().then(|| document.column()),
            pointer: document.pointer(),
        }
    }

    /// Adds to a report that has a `line` whatever else is needed.
    pub fn completing(self, mut report: Value) -> Value {
        if let Some(column) = self.column {
            report["column"] = column.into();
        }
        if let Some(pointer) = self.pointer {
            report["pointer"] = pointer.into();
        }
        report
    }
}

impl fmt::Display for Spot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.line)?;
        if let Some(column) = self.column {
            write!(f, ":{column}")?;
        }
        self.pointer
            .map_or(Ok(()), |pointer| write!(f, ": {pointer}"))
    }
}
