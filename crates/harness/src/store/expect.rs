//! What a corpus case expects of the built-in trimmer.

use serde::{Deserialize, Serialize};
use trimcheck_cases::Case;

use super::RequestCase;

/// What a stored case expects. See [`Target::meets`](crate::Target::meets).
#[derive(Clone, Copy, Debug)]
pub enum Expectation<'a> {
    /// This answer to this case.
    Answer(&'a Case, &'a Expect),
    /// What this case says of a whole request.
    Request(&'a RequestCase),
}

/// An answer, as far as a case file gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// The history that is left, in the notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The indices that stay, where the notation would not tell messages apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<Vec<usize>>,
    /// Where the tail begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<usize>,
    /// It cannot fit, and this is what it needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<u64>,
}

impl Expect {
    /// Holds core's `actual` answer to all that this gives.
    ///
    /// # Errors
    ///
    /// Shows both.
    pub fn compare(&self, actual: &Self) -> Result<(), String> {
        let agrees = (self.output.is_none() || self.output == actual.output)
            && (self.keep.is_none() || self.keep == actual.keep)
            && (self.cutoff.is_none() || self.cutoff == actual.cutoff)
            && (self.needs.is_none() || self.needs == actual.needs);
        let [expected, actual] =
            [self, actual].map(|it| serde_json::to_string(it).unwrap_or_default());
        agrees
            .then_some(())
            .ok_or_else(|| format!("the case expects {expected}, and core answers {actual}"))
    }
}
