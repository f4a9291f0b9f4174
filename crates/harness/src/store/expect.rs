//! The answer that a corpus case expects of core.

use serde::{Deserialize, Serialize};
use trimcheck_cases::{Case, shapes};

use crate::model::Expected;
use crate::targets::core;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expect {
    /// The history that is left, in the notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// The indices that stay, where the notation would not tell messages apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    keep: Option<Vec<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cutoff: Option<usize>,
    /// It cannot fit, and this is what it needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs: Option<u64>,
}

impl Expect {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How core's answer differs, if it does.
    pub fn mismatch(&self, case: &Case) -> Option<String> {
        let history = shapes(&case.history);
        let (answer, position) = core::answer(&history, &case.terms, |at| case.history[at].cost);
        let leaves = |keep: Vec<usize>, summary: bool| {
            let mut words: Vec<String> = keep.iter().map(|&at| history[at].to_string()).collect();
            words.splice(position..position, summary.then(|| "Sum".into()));
            Self {
                output: Some(words.join(" ")),
                keep: Some(keep),
                ..Self::default()
            }
        };
        let actual = match answer {
            Expected::Trimmed { keep, .. } => leaves(keep, false),
            Expected::Split { index, keep, .. } => Self {
                cutoff: Some(index),
                ..leaves(keep, index > 0)
            },
            Expected::CannotFit(needed) => Self {
                needs: Some(needed),
                ..Self::default()
            },
            Expected::NoSuchEdge => Self::default(),
        };
        let agrees = (self.output.is_none() || self.output == actual.output)
            && (self.keep.is_none() || self.keep == actual.keep)
            && (self.cutoff.is_none() || self.cutoff == actual.cutoff)
            && (self.needs.is_none() || self.needs == actual.needs);
        let json = |expect: &Self| serde_json::to_string(expect).unwrap_or_default();
        (!agrees).then(|| {
            format!(
                "the case expects {}, and core answers {}",
                json(self),
                json(&actual)
            )
        })
    }
}
