//! What a report says beside its findings: how it went, what was covered, and what to try.

use trimcheck_cases::{Feature, Features, Size};
use trimcheck_judge::{Format, Op, is_mistake};
use trimcheck_oracle::rules::{CRASH, INVENTED, SYSTEM_LOST, TASK_LOST};

use super::text::{counted, grouped};
use super::{Coverage, Ending, Finding, Report, Standing};
use crate::search::Shard;

/// A sign that a target is not being called as it expects, so that its findings may mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// It never cut, and at times returned nothing and left its list as it was.
    ForgottenReturn,
    /// It looks for what only this format has.
    OtherFormat(Format),
    /// It takes its messages for objects.
    ExpectsObjects,
}

/// Something that a report tells its reader, in words that depend on how they set up a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note<'a> {
    /// It comes before the findings.
    Hint(Hint),
    /// These stored cases, as in `3 cases`, do not suit the target or have a feature that is left out.
    Skipped(&'a str),
    /// Some errors need these unusual features.
    Unusual(Features),
    /// An error is an exception, which may be how the target declines.
    Raised,
    /// An error is a lost system prompt, which the agent may keep elsewhere.
    SystemLost,
    /// An error is a lost task, in a trim that adds a message.
    MaySummarize,
    /// A summarizer passed, but was never given its own output.
    SingleCalls,
    /// There are warnings, which are shown in brief, and no errors.
    OnlyWarnings,
    /// A known error was saved by the first release, and so hides all of its rule.
    OldBaseline,
    /// No case made the target cut.
    NeverCut,
    /// Some did, but the run was too short.
    TooShort,
    /// A whole agent passed, and its requests never stopped growing.
    NoWindow,
    /// No request of it held an earlier turn.
    NoMemory,
    /// It had a window, and never came near that.
    WindowNotMet,
    /// A finding about it needs these features of a bad day.
    BadDay(Features),
}

impl Note<'_> {
    pub(super) fn in_plain_words(note: Note) -> Option<String> {
        match note {
            Note::Skipped(cases) => Some(format!("skipped {cases} that do not apply")),
            Note::NeverCut => Some("lower the threshold at which the target starts to cut".into()),
            Note::TooShort => Some("run more cases".into()),
            _ => None,
        }
    }
}

impl Report {
    /// One line that says how it went.
    pub(super) fn headline(&self) -> String {
        let (name, cases) = (&self.contract.name, counted(self.coverage.cases, "case"));
        let new = self.with_standing(Standing::New);
        let and_warnings = match new.filter(|it| !it.fails()).count() {
            0 => String::new(),
            warnings => format!(" and {}", counted(warnings as u64, "warning")),
        };
        let errors = match self.errors() {
            0 if self.with_standing(Standing::Known).next().is_some() => "no new errors".into(),
            0 => "no errors".into(),
            errors => counted(errors as u64, "error"),
        };
        let outcome = match self.errors() {
            0 if self.ending != Ending::Finished => "unfinished",
            0 if self.is_inconclusive() => {
                let why = match self.coverage.cut {
                    _ if self.contract.is_agent && self.coverage.lacks_small_cases => {
                        format!("{cases} are too few to try every feature")
                    }
                    _ if self.contract.is_agent && !self.coverage.has_calls => {
                        "it declares no tools, so no call was tried".into()
                    }
                    0 => format!("none of {cases} made it cut"),
                    cut @ ..Coverage::ENOUGH_CUTS => {
                        let enough = Coverage::ENOUGH_CUTS;
                        format!("only {cut} of {cases} made it cut, and a verdict takes {enough}")
                    }
                    _ => format!("{cases} are too few to try every history of 3 messages"),
                };
                return format!("inconclusive: {name}: {why}");
            }
            0 => "ok",
            _ => "FAILED",
        };
        format!("{outcome}: {name}: {errors}{and_warnings} in {cases}")
    }

    fn new_errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.fails())
    }

    /// Why the findings may mean nothing.
    pub(super) fn hints(&self) -> Vec<String> {
        let (mut hints, coverage) = (self.hints.clone(), &self.coverage);
        let takes_objects = |finding: &Finding| {
            let signs = ["'dict' object has no attribute", "etType is not a function"];
            finding.violation.rule == CRASH
                && signs
                    .iter()
                    .any(|it| finding.violation.message.contains(it))
        };
        if self.new_errors().any(takes_objects) && !hints.contains(&Hint::ExpectsObjects) {
            hints.push(Hint::ExpectsObjects);
        }
        if coverage.silent > 0 && coverage.cut == 0 {
            hints.insert(0, Hint::ForgottenReturn);
        }
        let hints = hints.into_iter().filter(|_| !self.passed());
        hints.map(Note::Hint).filter_map(self.wording).collect()
    }

    /// What a user may have left unsaid about the target.
    fn advice(&self) -> Vec<Note<'static>> {
        if self.contract.is_agent {
            return self.advice_on_agent();
        }
        let has = |rule| self.new_errors().any(|it| it.violation.rule == rule);
        let may_be_refusal = |finding: &Finding| {
            let raised = finding.violation.message.strip_prefix("the target raised ");
            raised.is_some_and(|error| !is_mistake(error))
        };
        let is_invented = self.findings.iter().any(|it| it.violation.rule == INVENTED);
        let summarizes = self.contract.op() == Some(Op::Cutoff) || self.contract.summarizes;
        let has_new = self.with_standing(Standing::New).next().is_some();
        let notes = [
            (
                self.unusual() != Features::PLAIN,
                Note::Unusual(self.unusual()),
            ),
            (self.new_errors().any(may_be_refusal), Note::Raised),
            (has(SYSTEM_LOST), Note::SystemLost),
            (
                has(TASK_LOST) && is_invented && !summarizes,
                Note::MaySummarize,
            ),
            (
                summarizes
                    && self.seed.is_some()
                    && self.passed()
                    && self.coverage.unchanged_prefix().is_none(),
                Note::SingleCalls,
            ),
            (has_new && self.errors() == 0, Note::OnlyWarnings),
            (self.has_old_baseline, Note::OldBaseline),
        ];
        notes
            .into_iter()
            .filter_map(|(applies, note)| applies.then_some(note))
            .collect()
    }

    fn advice_on_agent(&self) -> Vec<Note<'static>> {
        let bad_day = self
            .new_errors()
            .map(|it| it.features.shared_with(Features::BAD_DAY));
        let bad_day = bad_day.fold(Features::PLAIN, Features::and);
        let has_new = self.with_standing(Standing::New).next().is_some();
        let is_unbounded =
            self.passed() && self.coverage.still_grows && self.contract.ask.numbers().is_empty();
        let notes = [
            (bad_day != Features::PLAIN).then_some(Note::BadDay(bad_day)),
            (has_new && self.errors() == 0).then_some(Note::OnlyWarnings),
            match self.seed.is_some() && self.passed() && !self.coverage.has_memory {
                true => Some(Note::NoMemory),
                false => is_unbounded.then_some(Note::NoWindow),
            },
        ];
        notes.into_iter().flatten().collect()
    }

    fn unusual(&self) -> Features {
        self.new_errors()
            .flat_map(|it| it.features.unusual().iter())
            .collect()
    }

    /// What was covered, and what was not.
    pub(super) fn notes(&self) -> Vec<String> {
        let coverage = &self.coverage;
        let mut notes: Vec<String> = self
            .seed
            .map(|seed| coverage.summary(seed))
            .into_iter()
            .collect();
        if let Some(share) = coverage.unchanged_prefix() {
            notes.push(format!(
                "{:.1}% of the kept tokens were an unchanged prefix of the request before",
                share * 100.0
            ));
        }
        let has_grown = coverage.has_memory || !self.contract.is_agent;
        let uncut = coverage
            .largest_uncut
            .filter(|_| coverage.cut == 0 && has_grown);
        notes.extend(uncut.map(|size| format!("the largest history was {}", in_words(size))));
        let too_slow = |size| {
            format!(
                "it ran out of time on {}, so larger histories were not tried",
                in_words(size)
            )
        };
        notes.extend(coverage.too_slow_at.map(too_slow));
        if coverage.skipped > 0 {
            let cases = counted(coverage.skipped, "case");
            notes.extend((self.wording)(Note::Skipped(&cases)));
        }
        notes.extend(self.contract.about.clone());
        let explain = |feature: Feature| format!("{feature}: {}", feature.meaning());
        notes.extend(self.unusual().iter().map(explain));
        notes.extend(self.advice().into_iter().filter_map(self.wording));
        if !self.contract.judges_budget() && self.contract.op() == Some(Op::Trim) {
            notes.push("the budget was not judged".into());
        }
        match &self.ending {
            Ending::Finished if self.contract.is_agent && !coverage.has_calls => {}
            Ending::Finished if self.is_inconclusive() => {
                let is_hopeless = coverage.cut == 0 && !coverage.lacks_small_cases;
                notes.extend((self.wording)(
                    match (is_hopeless, self.contract.is_agent) {
                        (true, true) => Note::WindowNotMet,
                        (true, false) => Note::NeverCut,
                        (false, _) => Note::TooShort,
                    },
                ));
            }
            Ending::Finished => {}
            Ending::Interrupted => notes.push("interrupted".into()),
            Ending::TooManyHangs => notes.push("ended early, as the target keeps hanging".into()),
            Ending::Failed(why) => {
                notes.extend(format!("ended early: {why}").lines().map(String::from))
            }
        }
        notes
    }
}

impl Coverage {
    fn summary(&self, seed: u64) -> String {
        let mut line = format!("seed {seed}; {} forced a cut", grouped(self.cut));
        if self.requests > 0 {
            line += &format!("; {} judged", counted(self.requests, "request"));
        }
        if self.enumerated > 0 {
            let size = counted(self.enumerated as u64, "message");
            line += &format!("; all sound histories of up to {size} tried");
        }
        if let Some((done, all)) = self.transcripts {
            line += &format!("; {done} of {all} transcripts tried at every cut point");
        }
        if let Shard { number, count } = self.shard
            && count > 1
        {
            line += &format!(" (shard {number}/{count}, which has its share of them)");
        }
        line
    }
}

/// To two digits, as a cost is only a hundred characters or so.
pub(super) fn in_words(size: Size) -> String {
    let characters = size.cost.saturating_mul(100).max(1);
    let step = 10_u64.pow(characters.ilog10().saturating_sub(1));
    let (messages, characters) = (
        counted(size.len as u64, "message"),
        characters / step * step,
    );
    format!(
        "{messages} of about {} characters in all",
        grouped(characters)
    )
}
