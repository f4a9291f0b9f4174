//! The report for people. Whatever a target or a file said goes through `terminal_safe`.

use std::fmt::{self, Display, Formatter};

use trimcheck_cases::{CallId, Feature, Features, step_ends};
use trimcheck_judge::{BudgetUnit, Contract, Op};
use trimcheck_oracle::{Keep, Level, Message, Origin, Terms};

use super::{Ending, Finding, Minimality, Note, Report, Standing, terminal_safe};
use crate::search::Shard;
use crate::store::TermsOptions;

/// A longer history is shown by its ends and the messages around the marked one.
const SHOWN_WHOLE: usize = 24;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for finding in self
            .findings
            .iter()
            .filter(|finding| finding.standing == Standing::New)
        {
            let shown = Shown {
                finding,
                contract: &self.contract,
            };
            // Warnings are brief, so that an error stays on the screen.
            match (finding.fails(), self.errors()) {
                (true, _) => writeln!(f, "{shown}")?,
                (false, 0) => writeln!(
                    f,
                    "{}\n  {}",
                    shown.brief(),
                    terminal_safe(&finding.violation.explained())
                )?,
                (false, _) => writeln!(f, "{}", shown.brief())?,
            }
        }
        for (path, why) in &self.failed_requests {
            writeln!(f, "error[unexpected-answer]: {}", terminal_safe(why))?;
            row(f, "case", &path.to_string_lossy())?;
            writeln!(f)?;
        }
        for finding in self
            .findings
            .iter()
            .filter(|finding| finding.standing == Standing::Known)
        {
            let path = finding.saved.clone().unwrap_or_default();
            writeln!(
                f,
                "known: {} in {}",
                finding.violation.rule.name,
                terminal_safe(&path.to_string_lossy())
            )?;
        }
        for (path, rule) in &self.fixed {
            writeln!(
                f,
                "{}",
                terminal_safe(&format!(
                    "fixed: {rule} in {}; remove it from the baseline",
                    path.display()
                ))
            )?;
        }
        writeln!(f, "{}", terminal_safe(&self.verdict()))?;
        self.notes()
            .iter()
            .try_for_each(|note| writeln!(f, "  {}", terminal_safe(note)))
    }
}

impl Report {
    /// One line that says how it went.
    pub(super) fn verdict(&self) -> String {
        let (name, cases) = (&self.contract.name, counted(self.coverage.cases, "case"));
        let new = self
            .findings
            .iter()
            .filter(|it| it.standing == Standing::New);
        let warnings = new
            .filter(|it| it.violation.level == Level::Warning)
            .count() as u64;
        let and_warnings = if warnings > 0 {
            format!(" and {}", counted(warnings, "warning"))
        } else {
            String::new()
        };
        let no_errors = if self
            .findings
            .iter()
            .any(|it| it.standing == Standing::Known)
        {
            "no new errors"
        } else {
            "no errors"
        };
        match self.errors() as u64 {
            0 if self.ending != Ending::Finished => {
                format!("unfinished: {name}: {no_errors}{and_warnings} in {cases}")
            }
            0 if self.is_inconclusive() => {
                format!("inconclusive: {name}: none of {cases} made it cut")
            }
            0 => format!("ok: {name}: {no_errors}{and_warnings} in {cases}"),
            errors => format!(
                "FAILED: {name}: {}{and_warnings} in {cases}",
                counted(errors, "error")
            ),
        }
    }

    /// What a user may have left unsaid about the target.
    fn advice(&self) -> Vec<Note<'static>> {
        use Feature::{Debris, Interleaved, MidSystem, Pending};
        let errors = || self.findings.iter().filter(|finding| finding.fails());
        let needed: Features = errors().flat_map(|it| it.features.iter()).collect();
        let unusual = Features::from_slice(&[Interleaved, Pending, Debris, MidSystem]);
        let mut advice: Vec<_> = needed
            .shared_with(unusual)
            .iter()
            .map(Note::Unusual)
            .collect();
        let raised = errors().any(|it| it.violation.message.starts_with("the target raised"));
        advice.extend(raised.then_some(Note::Raised));
        let has_new = self.findings.iter().any(|it| it.standing == Standing::New);
        advice.extend((has_new && self.errors() == 0).then_some(Note::OnlyWarnings));
        advice
    }

    /// What was covered, and what was not.
    pub(super) fn notes(&self) -> Vec<String> {
        let coverage = &self.coverage;
        let mut notes = Vec::new();
        if let Some(seed) = self.seed {
            let mut line = format!("seed {seed}; {} forced a cut", grouped(coverage.cut));
            if coverage.enumerated > 0 {
                line += &format!(
                    "; all sound histories of up to {} tried",
                    counted(coverage.enumerated as u64, "message")
                );
            }
            if let Some((done, all)) = coverage.transcripts {
                line += &format!("; {done} of {all} transcripts tried at every cut point");
            }
            if let shard @ Shard { number, count: 2.. } = coverage.shard {
                line += &format!(
                    " (shard {number}/{}, which has its share of them)",
                    shard.count
                );
            }
            notes.push(line);
        }
        if let Some(share) = coverage.unchanged_prefix() {
            notes.push(format!(
                "{:.1}% of the kept tokens were an unchanged prefix of the request before",
                share * 100.0
            ));
        }
        if coverage.skipped > 0 {
            let cases = counted(coverage.skipped, "case");
            notes.extend((self.wording)(Note::Skipped(&cases)));
        }
        notes.extend(self.contract.about.clone());
        notes.extend(self.advice().into_iter().filter_map(self.wording));
        if !self.contract.judges_budget() && self.contract.op() == Some(Op::Trim) {
            notes.push("the budget was not judged".into());
        }
        match &self.ending {
            Ending::Finished if self.is_inconclusive() => {
                notes.extend((self.wording)(Note::NeverCut))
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

pub(super) struct Shown<'a> {
    pub finding: &'a Finding,
    pub contract: &'a Contract,
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Finding {
            violation,
            case,
            witness,
            ..
        } = self.finding;
        writeln!(
            f,
            "{}[{}]: {}",
            violation.level,
            violation.rule.name,
            terminal_safe(&violation.explained())
        )?;
        if let Some(step) = witness.step {
            row(f, "steps", &self.steps())?;
            row(f, "fails", &format!("at step {step}"))?;
        }
        let origin = violation
            .index
            .zip(witness.output.as_ref())
            .and_then(|(at, output)| output.origins.get(at));
        history(
            f,
            "input",
            &witness.input,
            origin.copied().and_then(Origin::source),
        )?;
        if witness.costs.windows(2).any(|pair| pair[0] != pair[1])
            || witness.costs.first().is_some_and(|&cost| cost != 1)
        {
            let costs: Vec<String> = witness.costs.iter().map(u64::to_string).collect();
            row(f, "costs", &abridged(costs, None).0.join(" "))?;
        }
        if let Terms::Cutoff(terms) = &case.terms {
            row(
                f,
                "keep",
                &match terms.keep {
                    Keep::Messages(count) => counted(count, "message"),
                    Keep::Tokens(cost) => counted(cost, "token"),
                },
            )?;
        }
        if let Some(budget) = case.terms.budget() {
            let each = if witness.costs.iter().all(|&cost| cost == 1)
                && !witness.costs.is_empty()
                && self.contract.unit == BudgetUnit::Tokens
            {
                " (each message costs 1)"
            } else {
                ""
            };
            row(
                f,
                "budget",
                &format!("{}{each}", self.contract.unit.amount(budget)),
            )?;
        }
        let options = TermsOptions::of(&case.terms);
        if !options.is_default() {
            row(
                f,
                "options",
                &serde_json::to_string(&options).unwrap_or_default(),
            )?;
        }
        if let Some(output) = &witness.output {
            history(f, "output", &output.messages, violation.index)?;
        }
        for (line, label) in witness
            .detail
            .trim_end()
            .lines()
            .zip(std::iter::once("detail").chain(std::iter::repeat("")))
        {
            row(f, label, line)?;
        }
        row(f, "needs", &self.needs())?;
        match (&self.finding.replay, &self.finding.saved) {
            (Some(command), _) => row(f, "replay", command),
            (None, Some(path)) => row(f, "case", &path.to_string_lossy()),
            (None, None) => Ok(()),
        }
    }
}

impl Shown<'_> {
    fn brief(&self) -> String {
        let Finding {
            violation,
            case,
            witness,
            ..
        } = self.finding;
        let spell = |messages: &[Message<CallId>]| match messages {
            [] => "(empty)".into(),
            _ => abridged(messages.iter().map(Message::to_string).collect(), None)
                .0
                .join(" "),
        };
        let output = witness
            .output
            .as_ref()
            .map_or("no history".into(), |output| spell(&output.messages));
        let number = if Op::of(&case.terms) == Op::Trim {
            "budget"
        } else {
            "keep"
        };
        let number = self
            .finding
            .number()
            .map_or(String::new(), |it| format!(", {number} {it}"));
        format!(
            "{}[{}]: {}{number} -> {output}",
            violation.level,
            violation.rule.name,
            spell(&witness.input)
        )
    }

    fn steps(&self) -> String {
        let script = self.finding.given.entries();
        let mut words: Vec<String> = script.iter().map(|entry| entry.shape.to_string()).collect();
        step_ends(script)
            .filter(|&end| end < script.len())
            .for_each(|end| words[end - 1].push_str(" |"));
        abridged(words, None).0.join(" ")
    }

    fn needs(&self) -> String {
        let features = match self.finding.features {
            Features::PLAIN => "only a plain history".into(),
            features => features.to_string(),
        };
        let size = match self.finding.minimality {
            Minimality::Smallest => "; this case is the smallest possible",
            Minimality::Irreducible => "; this case can't be shrunk further",
            Minimality::Unfinished => "; shrinking was cut short",
            Minimality::DidNotRepeat => ", or less: it did not happen again, so it is not shrunk",
            Minimality::Stored => "",
        };
        features + size
    }
}

fn row(f: &mut Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    writeln!(
        f,
        "  {label:<8}{}",
        terminal_safe(&text.replace('\t', "    "))
    )
}

fn history(
    f: &mut Formatter<'_>,
    label: &str,
    messages: &[Message<CallId>],
    marked: Option<usize>,
) -> fmt::Result {
    if messages.is_empty() {
        return row(f, label, "(empty)");
    }
    let (words, marked) = abridged(messages.iter().map(Message::to_string).collect(), marked);
    row(f, label, &words.join(" "))?;
    marked.map_or(Ok(()), |at| {
        let indent: usize = words[..at].iter().map(|word| word.len() + 1).sum();
        row(f, "", &(" ".repeat(indent) + &"^".repeat(words[at].len())))
    })
}

/// Returns the words to show, and where the marked one now is.
fn abridged(words: Vec<String>, marked: Option<usize>) -> (Vec<String>, Option<usize>) {
    let len = words.len();
    let is_shown = |at: usize| {
        len <= SHOWN_WHOLE
            || at < 5
            || at + 5 >= len
            || marked.is_some_and(|it| it.abs_diff(at) <= 3)
    };
    let (mut shown, mut moved, mut hidden) = (Vec::new(), None, 0);
    for (at, word) in words.into_iter().enumerate() {
        if !is_shown(at) {
            hidden += 1;
            continue;
        }
        if hidden > 0 {
            shown.push(format!("[{} more]", std::mem::take(&mut hidden)));
        }
        moved = moved.or((Some(at) == marked).then_some(shown.len()));
        shown.push(word);
    }
    (shown, moved)
}

fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
