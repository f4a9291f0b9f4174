//! Which history of a file a report is about.

use std::fmt;

use serde::Serialize;
use trimcheck_formats::Document;

/// Its line, and what tells it from others on that line.
pub struct Spot {
    pub line: u64,
    pub column: Option<u64>,
    pub pointer: Option<Box<str>>,
}

impl Spot {
    pub fn of(document: &Document) -> Self {
        Self {
            line: document.line(),
            column: document.shares_its_line().then(|| document.column()),
            pointer: document.pointer().map(Box::from),
        }
    }

    /// Adds to a report that has a `line` whatever else is needed.
    pub fn completing(&self, report: impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        struct Completed<'s, R> {
            #[serde(flatten)]
            report: R,
            #[serde(skip_serializing_if = "Option::is_none")]
            column: Option<u64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            pointer: Option<&'s str>,
        }
        Completed {
            report,
            column: self.column,
            pointer: self.pointer.as_deref(),
        }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.line)?;
        if let Some(column) = self.column {
            write!(f, ":{column}")?;
        }
        (self.pointer.iter()).try_for_each(|pointer| write!(f, ": {pointer}"))
    }
}
