//! What a run found, as data. The other files here write it as text, JSON and JUnit.

mod agent;
mod coverage;
mod json;
mod junit;
mod notes;
mod shown;
mod terminal;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use trimcheck_cases::{Case, Feature, Features, total_cost};
use trimcheck_judge::{Contract, Conversation, Effect, Op, Witness};
use trimcheck_oracle::{Level, Rule, Violation, notation};

pub use self::coverage::Coverage;
pub use self::notes::{Hint, Note};
pub use self::terminal::terminal_safe;
use crate::Error;
use crate::search::Census;
use crate::session::{Failure, Offence, Session, Source};
use crate::store::{SavedCase, SmallCases};

/// A case that costs more than this after shrinking fails for its size.
pub(crate) const SHEER_SIZE: u64 = 100;

/// How far a finding's case was shrunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Minimality {
    /// Every shorter history with these features, and messages of equal cost, passes.
    Smallest,
    /// No move of the shrinker makes it smaller.
    Irreducible,
    /// The shrinker ran out of time or tries.
    Unfinished,
    /// The failure did not come again, so it could not be shrunk.
    DidNotRepeat,
    /// It is as large as real windows, since a smaller one may be below the target's threshold.
    Vast,
    /// It is a small case that passed when the baseline was saved.
    Regressed,
    /// It is a stored case, as it was stored.
    Stored,
}

/// Whether a finding is in the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is not.
    New,
    /// It is, and does not fail the run.
    Known,
}

/// A broken rule, and a case that breaks it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What is wrong.
    pub violation: Violation,
    /// The case.
    pub case: Case,
    /// The features of its history and its budget.
    pub features: Features,
    /// How far it was shrunk.
    pub minimality: Minimality,
    /// Whether it is in the baseline.
    pub standing: Standing,
    /// The place in the run of the case that it was shrunk from.
    pub case_index: Option<u64>,
    /// The file that holds it.
    pub saved: Option<PathBuf>,
    /// The command that shows it again.
    pub replay: Option<String>,
    /// The history as the target was given it.
    pub(crate) given: Arc<Conversation>,
    pub(crate) is_generated: bool,
    /// Its history was played to a whole agent.
    pub(crate) is_script: bool,
    pub(crate) witness: Arc<Witness>,
    /// The small cases that it stands for, once it is to be saved.
    pub(crate) small: Option<SmallCases>,
}

impl Finding {
    pub(crate) fn new(
        session: &Session,
        source: &Source,
        case: Case,
        failure: Failure,
        minimality: Minimality,
    ) -> Result<Self, Error> {
        Ok(Self {
            features: failure.features(&case),
            violation: failure.violation,
            is_generated: matches!(source, Source::Generated),
            is_script: session.contract.is_agent,
            small: None,
            given: session.write(source, &case.history)?.into(),
            case,
            minimality,
            standing: Standing::New,
            case_index: None,
            saved: None,
            replay: None,
            witness: failure.witness,
        })
    }

    /// The input in the notation. Over many turns, all that the agent appended.
    pub fn input(&self) -> String {
        if self.case.turns {
            trimcheck_cases::notation(self.given.entries())
        } else {
            notation(&self.witness.input)
        }
    }

    /// The output in the notation, if there was one.
    pub fn output(&self) -> Option<String> {
        self.witness
            .output
            .as_ref()
            .map(|output| notation(&output.messages))
    }

    /// The number that the target was given: a trim's budget, or a cutoff's `keep`.
    pub fn number(&self) -> Option<u64> {
        trimcheck_cases::number(&self.case.terms)
    }

    /// Whether it fails the run.
    pub fn fails(&self) -> bool {
        self.violation.level == Level::Error && self.standing == Standing::New
    }

    /// Whether it needs a feature that many agents never produce.
    pub fn is_unusual(&self) -> bool {
        self.features.unusual() != Features::PLAIN
    }

    pub(crate) fn explains(&self, op: Op, (rule, level): Offence, features: Features) -> bool {
        if self.is_script {
            // Shrinking is dear, and the other features mostly just bring the agent to its threshold.
            let causes = Features::BAD_DAY
                .with(Feature::Parallel)
                .with(Feature::Thinking);
            return self.violation.rule == rule
                && self.violation.level <= level
                && self.features.shared_with(causes).is_within(features)
                && self.minimality != Minimality::DidNotRepeat;
        }
        // Where sheer size is needed, many messages do as well as large ones.
        let sizes = Features::from_slice(&[Feature::Huge, Feature::Long, Feature::LargeArguments]);
        let is_sized = features.shared_with(sizes) != Features::PLAIN
            && total_cost(&self.case.history) > SHEER_SIZE;
        let features = if is_sized {
            features.and(sizes)
        } else {
            features
        };
        // One example of a warning is enough, if it is the plainest.
        let stands_for_all =
            self.violation.level == Level::Warning && self.features.rarity() <= features.rarity();
        self.violation.rule == rule
            && self.violation.level <= level
            && Op::of(&self.case.terms) == op
            && (self.features.is_within(features) || stands_for_all)
            && self.minimality != Minimality::DidNotRepeat
    }
}

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It reached its limit.
    Finished,
    /// The user stopped it.
    Interrupted,
    /// The target hung so often that going on was no use.
    TooManyHangs,
    /// The target could not be started again, or its counter failed.
    Failed(String),
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            error => Self::Failed(error.to_string()),
        }
    }
}

/// What a run found. Its `Display` is the report for people.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was tested.
    pub contract: Contract,
    /// The seed. A replay has none.
    pub seed: Option<u64>,
    /// What was tried.
    pub coverage: Coverage,
    /// New errors first: the ordinary ones before the unusual, and a rejection before a loss.
    pub findings: Vec<Finding>,
    /// Request cases that did not give what they expect, and why.
    pub failed_requests: Vec<(PathBuf, String)>,
    /// Findings of the baseline that are gone: the file and the rule.
    pub fixed: Vec<(PathBuf, String)>,
    /// Why the run ended.
    pub ending: Ending,
    /// Words each note, or leaves it out. A front end puts its own here.
    pub wording: fn(Note) -> Option<String>,
    /// The line of code that would end the new errors, if a front end knows one.
    pub fix: Option<String>,
    /// What the target says of how it is being called.
    pub(crate) hints: Vec<Hint>,
    pub(crate) censuses: Vec<Census>,
    /// A known error was saved without the small cases that it saw.
    pub(crate) has_old_baseline: bool,
}

impl Report {
    pub(crate) fn new(contract: &Contract, seed: Option<u64>) -> Self {
        Self {
            contract: contract.clone(),
            seed,
            coverage: Coverage::default(),
            findings: Vec::new(),
            fix: None,
            failed_requests: Vec::new(),
            fixed: Vec::new(),
            ending: Ending::Finished,
            wording: Note::in_plain_words,
            hints: Vec::new(),
            censuses: Vec::new(),
            has_old_baseline: false,
        }
    }

    /// Drops each finding that a plainer one explains, and puts the rest in order.
    pub(crate) fn settle(&mut self) {
        let all = self.findings.clone();
        self.findings.retain(|it| {
            let offence = (it.violation.rule, it.violation.level);
            let is_plainer = |other: &Finding| {
                other.explains(Op::of(&it.case.terms), offence, it.features)
                    && !it.explains(
                        Op::of(&other.case.terms),
                        (offence.0, other.violation.level),
                        other.features,
                    )
            };
            matches!(it.minimality, Minimality::Stored | Minimality::Regressed)
                || !all.iter().any(is_plainer)
        });
        let rules = crate::rules::every();
        let place = |rule: Rule| rules.iter().position(|&known| known == rule);
        self.findings.sort_by_key(|it| {
            (
                it.standing,
                it.violation.level,
                it.is_unusual(),
                Effect::of(&it.violation).harm,
                place(it.violation.rule),
                it.features.rarity(),
                it.case.history.len(),
                it.features,
            )
        });
    }

    /// How many things fail the run.
    pub fn errors(&self) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.fails())
            .count()
            + self.failed_requests.len()
    }

    /// Whether nothing is wrong, but too little was tried for that to mean much.
    pub fn is_inconclusive(&self) -> bool {
        let Coverage { cut, has_calls, .. } = self.coverage;
        let is_thin = self.coverage.lacks_small_cases
            || match self.contract.is_agent {
                // It has more to show than its cuts, but must have met the window that it was given.
                true => !has_calls || (cut == 0 && !self.contract.ask.numbers().is_empty()),
                false => cut < Coverage::ENOUGH_CUTS,
            };
        self.seed.is_some() && is_thin && self.errors() == 0
    }

    /// Whether the run reached its end, tried enough, and found no new error.
    pub fn passed(&self) -> bool {
        self.errors() == 0 && !self.is_inconclusive() && self.ending == Ending::Finished
    }

    /// The first finding of the rule with this name.
    pub fn finding(&self, rule: &str) -> Option<&Finding> {
        self.findings
            .iter()
            .find(|finding| finding.violation.rule.name == rule)
    }

    /// Writes each new finding into `folder` as a case.
    ///
    /// # Errors
    ///
    /// If a file cannot be written.
    pub fn save(&mut self, folder: &Path) -> Result<(), Error> {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let origin = format!("trimcheck verify, on {}", self.contract.name);
        for finding in self
            .findings
            .iter_mut()
            .filter(|finding| finding.saved.is_none())
        {
            let mut censuses = self.censuses.iter().filter(|_| finding.fails());
            finding.small = censuses.find_map(|census| census.behind(finding));
            finding.saved =
                Some(SavedCase::of(finding, &self.contract, origin.clone()).write(folder)?);
        }
        Ok(())
    }
}
