//! The small cases that a saved finding saw fail.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trimcheck_cases::Features;

/// Every sound history of up to some messages and within some features was tried at every cut.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SmallCases {
    pub up_to: usize,
    features: Vec<String>,
    /// For each history, the numbers of the cuts that failed, between spaces.
    failed: BTreeMap<String, String>,
}

impl SmallCases {
    pub fn new(up_to: usize, features: Features) -> Self {
        Self {
            up_to,
            features: features.iter().map(|it| it.name().into()).collect(),
            failed: BTreeMap::new(),
        }
    }

    pub fn add_failure(&mut self, history: String, cut: usize) {
        let cuts = self.failed.entry(history).or_default();
        *cuts = format!("{cuts} {cut}").trim_start().into();
    }

    pub fn covers(&self, len: usize, features: Features) -> bool {
        let was_tried = |feature: &str| self.features.iter().any(|it| it == feature);
        len <= self.up_to && features.iter().all(|it| was_tried(it.name()))
    }

    pub fn has_failure(&self, history: &str, cut: usize) -> bool {
        let cuts = self.failed.get(history);
        cuts.is_some_and(|cuts| cuts.split(' ').any(|it| it.parse() == Ok(cut)))
    }
}
