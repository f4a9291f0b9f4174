//! What a run found, as data. The other files here write it as text, JSON and JUnit.

mod json;
mod junit;
mod terminal;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use trimcheck_cases::{Case, Feature, Features};
use trimcheck_judge::{Contract, Conversation, Op, Witness};
use trimcheck_oracle::{Level, Rule, Violation, notation};

pub use self::terminal::terminal_safe;
use crate::Error;
use crate::search::Shard;
use crate::session::{Failure, Run, Session, Source};
use crate::store::SavedCase;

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
    /// The features of its history.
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
    pub(crate) witness: Arc<Witness>,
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
            violation: failure.violation,
            features: Features::of(&case.history),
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

    pub(crate) fn explains(&self, op: Op, rule: Rule, features: Features) -> bool {
        self.violation.rule == rule
            && Op::of(&self.case.terms) == op
            && self.features.is_within(features)
            && self.minimality != Minimality::DidNotRepeat
    }
}

/// What a run tried.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Cases run.
    pub cases: u64,
    /// Those in which the target dropped or shortened something sound.
    pub cut: u64,
    /// Stored cases that do not suit the target.
    pub skipped: u64,
    /// Every sound history of up to this many messages was tried, by all shards together.
    pub enumerated: usize,
    /// How many of the user's histories were tried at every cut point, and how many there are.
    pub transcripts: Option<(usize, usize)>,
    /// The share of the run that this was.
    pub shard: Shard,
    sent: u128,
    unchanged: u128,
}

impl Coverage {
    /// Over many turns, the share of the kept tokens that were an unchanged prefix of the request before.
    pub fn unchanged_prefix(&self) -> Option<f64> {
        (self.sent > 0).then(|| self.unchanged as f64 / self.sent as f64)
    }

    pub(crate) fn count(&mut self, run: &Run) {
        self.add(&Self {
            cases: 1,
            cut: run.cut.into(),
            sent: run.sent,
            unchanged: run.unchanged,
            ..Self::default()
        });
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.cut += other.cut;
        self.sent += other.sent;
        self.unchanged += other.unchanged;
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

/// Something that a report tells its reader, in words that depend on how they set up a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note<'a> {
    /// These stored cases, as in `3 cases`, do not suit the target or have a feature that is left out.
    Skipped(&'a str),
    /// An error needs a feature that many agents never produce.
    Unusual(Feature),
    /// An error is an exception, which may be how the target declines.
    Raised,
    /// There are warnings, which are shown in brief, and no errors.
    OnlyWarnings,
    /// No case made the target cut.
    NeverCut,
}

impl Note<'_> {
    fn in_plain_words(note: Note) -> Option<String> {
        match note {
            Note::Skipped(cases) => Some(format!("skipped {cases} that do not apply")),
            Note::NeverCut => Some("lower the threshold at which the target starts to cut".into()),
            Note::Unusual(_) | Note::Raised | Note::OnlyWarnings => None,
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
    /// New errors first.
    pub findings: Vec<Finding>,
    /// Request cases that did not give what they expect, and why.
    pub failed_requests: Vec<(PathBuf, String)>,
    /// Findings of the baseline that are gone: the file and the rule.
    pub fixed: Vec<(PathBuf, String)>,
    /// Why the run ended.
    pub ending: Ending,
    /// Words each note, or leaves it out. A front end puts its own here.
    pub wording: fn(Note) -> Option<String>,
}

impl Report {
    pub(crate) fn new(contract: &Contract, seed: Option<u64>) -> Self {
        Self {
            contract: contract.clone(),
            seed,
            coverage: Coverage::default(),
            findings: Vec::new(),
            failed_requests: Vec::new(),
            fixed: Vec::new(),
            ending: Ending::Finished,
            wording: Note::in_plain_words,
        }
    }

    /// Drops each finding that a plainer one explains, and puts the rest in order.
    pub(crate) fn settle(&mut self) {
        let all = self.findings.clone();
        self.findings.retain(|it| {
            let is_plainer = |other: &Finding| {
                other.explains(Op::of(&it.case.terms), it.violation.rule, it.features)
                    && other.features != it.features
            };
            it.minimality == Minimality::Stored || !all.iter().any(is_plainer)
        });
        let rules = crate::rules::every();
        let place = |rule: Rule| rules.iter().position(|&known| known == rule);
        self.findings.sort_by_key(|it| {
            (
                it.standing,
                it.violation.level,
                place(it.violation.rule),
                it.features.count(),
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

    /// Whether nothing is wrong only because no generated case made the target cut.
    pub fn is_inconclusive(&self) -> bool {
        self.seed.is_some() && self.coverage.cut == 0 && self.errors() == 0
    }

    /// Whether the run reached its end, made the target cut, and found no new error.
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
            finding.saved =
                Some(SavedCase::of(finding, &self.contract, origin.clone()).write(folder)?);
        }
        Ok(())
    }
}
