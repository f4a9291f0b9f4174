//! The options of an operation as JSON, in case files and in a target's greeting.

use serde::{Deserialize, Serialize};
use trimcheck_oracle::{CutoffTerms, Keep, Role, Strategy, Terms, TrimTerms};

/// The options of [`Terms`]. Whatever is at its default is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TermsOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    strategy: Option<StrategyName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep_system: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep_task: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    start_on: Vec<RoleName>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    end_on: Vec<RoleName>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pins: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reserve: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StrategyName {
    Last,
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
struct RoleName(#[serde(with = "RoleSpelling")] Role);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "lowercase")]
enum RoleSpelling {
    System,
    Human,
    Ai,
    Tool,
    Summary,
}

impl TermsOptions {
    pub(crate) fn of(terms: &Terms) -> Self {
        let if_off = |on: bool| (!on).then_some(false);
        let if_any = |amount: u64| (amount > 0).then_some(amount);
        let names = |roles: &[Role]| roles.iter().copied().map(RoleName).collect();
        let pins = terms.pins().to_vec();
        match terms {
            Terms::Trim(it) => Self {
                strategy: (it.strategy == Strategy::First).then_some(StrategyName::First),
                keep_system: if_off(it.keep_system),
                keep_task: if_off(it.keep_task),
                start_on: names(&it.start_on),
                end_on: names(&it.end_on),
                pins,
                step: if_any(it.step),
                reserve: None,
            },
            Terms::Cutoff(it) => Self {
                keep_task: if_off(it.keep_task),
                pins,
                reserve: if_any(it.reserve),
                ..Self::default()
            },
        }
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// A trim with these options.
    pub fn trim(&self, budget: Option<u64>) -> TrimTerms {
        let roles = |names: &[RoleName]| names.iter().map(|name| name.0).collect();
        TrimTerms {
            budget,
            strategy: if self.strategy == Some(StrategyName::First) {
                Strategy::First
            } else {
                Strategy::Last
            },
            keep_system: self.keep_system.unwrap_or(true),
            keep_task: self.keep_task.unwrap_or(true),
            start_on: roles(&self.start_on),
            end_on: roles(&self.end_on),
            pins: self.pins.clone(),
            step: self.step.unwrap_or(0),
        }
    }

    /// A cutoff with these options.
    pub fn cutoff(&self, keep: Keep, budget: Option<u64>) -> CutoffTerms {
        let (reserve, keep_task) = (self.reserve.unwrap_or(0), self.keep_task.unwrap_or(true));
        CutoffTerms {
            keep,
            budget,
            reserve,
            keep_task,
            pins: self.pins.clone(),
        }
    }
}
