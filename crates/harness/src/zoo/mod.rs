//! Trimmers with one known fault each, and correct ones, by which the harness itself is measured.

mod correct;
mod cutoffs;
mod pairs;
mod parts;
mod providers;
mod trims;

use trimcheck_cases::{Ask, Profile};
use trimcheck_formats::Format;
use trimcheck_oracle::{Levels, Rule};

use self::parts::Behaviour;
use crate::targets::{Closure, Contract, Op, Target};
use crate::{Settings, rules};

/// How many steps a run has for the specimens whose fault takes several.
pub const TURNS: usize = 24;

/// A trimmer or cutoff whose behaviour is known.
#[derive(Clone, Copy, Debug)]
pub struct Specimen {
    /// What `--zoo` calls it.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// The rule that it breaks. `None` if it is correct.
    pub rule: Option<Rule>,
    /// Its operation.
    pub op: Op,
    /// The format whose provider its fault offends.
    pub format: Option<Format>,
    /// The model that its fault offends, if not all do.
    pub model: Option<&'static str>,
    /// Whether its fault shows only over several turns.
    pub needs_turns: bool,
    function: Behaviour,
}

/// The faulty specimens, and then the correct ones.
pub fn specimens() -> impl Iterator<Item = &'static Specimen> {
    [
        pairs::ALL,
        trims::ALL,
        cutoffs::ALL,
        providers::ALL,
        correct::ALL,
    ]
    .into_iter()
    .flatten()
}

/// The specimen with this name.
pub fn named(name: &str) -> Option<&'static Specimen> {
    specimens().find(|specimen| specimen.name == name)
}

const fn broken(
    name: &'static str,
    rule: Rule,
    about: &'static str,
    function: Behaviour,
) -> Specimen {
    Specimen::trim(name, Some(rule), about, function)
}

impl Specimen {
    const fn trim(
        name: &'static str,
        rule: Option<Rule>,
        about: &'static str,
        function: Behaviour,
    ) -> Self {
        Self {
            name,
            about,
            rule,
            op: Op::Trim,
            format: None,
            model: None,
            needs_turns: false,
            function,
        }
    }

    const fn as_cutoff(self) -> Self {
        Self {
            op: Op::Cutoff,
            ..self
        }
    }

    const fn in_format(self, format: Format) -> Self {
        Self {
            format: Some(format),
            ..self
        }
    }

    const fn for_model(self, model: &'static str) -> Self {
        Self {
            model: Some(model),
            ..self
        }
    }

    const fn over_turns(self) -> Self {
        Self {
            needs_turns: true,
            ..self
        }
    }

    /// It as a target, in its own format unless `format` is given.
    pub fn target(&self, format: Option<Format>) -> Closure<'static> {
        let contract = Contract::new(
            self.name,
            if self.op == Op::Trim {
                Ask::trim()
            } else {
                Ask::cutoff()
            },
        );
        let contract = Contract {
            model: self.model.map(String::from),
            ..contract
        };
        Closure::new(
            format
                .or(self.format)
                .into_iter()
                .fold(contract, Contract::in_format),
            self.function,
        )
    }

    /// The steps of each case, if its fault takes several.
    pub fn turns(&self) -> Option<usize> {
        self.needs_turns.then_some(TURNS)
    }

    /// The histories to try on it.
    pub fn profile(&self) -> Profile {
        let usual = self.target(None).contract().profile.clone();
        Profile {
            turns: self.turns(),
            ..usual
        }
    }

    /// Makes its own rule an error and allows every other.
    pub fn levels(&self) -> Levels {
        let name = |rule: Rule| rule.name.to_owned();
        Levels {
            allow: rules::every().into_iter().map(name).collect(),
            deny: self.rule.map(name).into_iter().collect(),
        }
    }

    /// Settings that hunt for its own fault alone, on one core, and end at the first finding.
    pub fn hunt(&self, seed: u64, cases: u64) -> Settings {
        let jobs = std::num::NonZeroUsize::MIN;
        Settings {
            seed,
            jobs,
            turns: self.turns(),
            levels: self.levels(),
            fail_fast: true,
            ..Settings::cases(cases)
        }
    }
}
