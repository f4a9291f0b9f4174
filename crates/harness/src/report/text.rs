//! The report for people. Whatever a target or a file said goes through `terminal_safe`.

use std::fmt::{self, Display, Formatter};

use trimcheck_cases::{CallId, Feature, Features, step_ends};
use trimcheck_judge::rules::UNEXPECTED_ANSWER;
use trimcheck_judge::{BudgetUnit, Contract, Op};
use trimcheck_oracle::{Keep, Message, Terms};

use super::{Ending, Finding, Minimality, Note, Report, Standing, terminal_safe};
use crate::search::Shard;
use crate::store::TermsOptions;

/// A longer history is shown by its ends and the messages around the marked one.
const SHOWN_WHOLE: usize = 24;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let contract = &self.contract;
        for finding in self.with_standing(Standing::New) {
            let shown = Shown { finding, contract };
            if finding.fails() {
                writeln!(f, "{shown}")?;
                continue;
            }
            // Warnings are brief, so that an error stays on the screen.
            line(f, &shown.brief())?;
            if self.errors() == 0 {
                line(f, &format!("  {}", finding.violation.explained()))?;
            }
        }
        for (path, why) in &self.failed_requests {
            line(f, &format!("error[{}]: {why}", UNEXPECTED_ANSWER.name))?;
            row(f, "case", &path.to_string_lossy())?;
            writeln!(f)?;
        }
        for finding in self.with_standing(Standing::Known) {
            let (rule, path) = (finding.violation.rule.name, finding.saved.clone());
            line(
                f,
                &format!("known: {rule} in {}", path.unwrap_or_default().display()),
            )?;
        }
        for (path, rule) in &self.fixed {
            let path = path.display();
            line(
                f,
                &format!("fixed: {rule} in {path}; remove it from the baseline"),
            )?;
        }
        line(f, &self.headline())?;
        (self.notes().iter()).try_for_each(|note| line(f, &format!("  {note}")))
    }
}

impl Report {
    fn with_standing(&self, standing: Standing) -> impl Iterator<Item = &Finding> {
        (self.findings.iter()).filter(move |it| it.standing == standing)
    }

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
                return format!("inconclusive: {name}: none of {cases} made it cut");
            }
            0 => "ok",
            _ => "FAILED",
        };
        format!("{outcome}: {name}: {errors}{and_warnings} in {cases}")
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
        let has_new = self.with_standing(Standing::New).next().is_some();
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
                let size = counted(coverage.enumerated as u64, "message");
                line += &format!("; all sound histories of up to {size} tried");
            }
            if let Some((done, all)) = coverage.transcripts {
                line += &format!("; {done} of {all} transcripts tried at every cut point");
            }
            if let Shard { number, count } = coverage.shard
                && count > 1
            {
                line += &format!(" (shard {number}/{count}, which has its share of them)");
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
        let (violation, witness) = (&self.finding.violation, &self.finding.witness);
        line(f, &format!("{}: {}", self.label(), violation.explained()))?;
        if let Some(step) = witness.step {
            row(f, "steps", &self.steps())?;
            row(f, "fails", &format!("at step {step}"))?;
        }
        let marked = violation.index.zip(witness.output.as_ref());
        let source = marked.and_then(|(at, output)| output.origins.get(at)?.source());
        history(f, "input", &witness.input, source)?;
        self.terms(f)?;
        if let Some(output) = &witness.output {
            history(f, "output", &output.messages, violation.index)?;
        }
        for (nth, text) in witness.detail.trim_end().lines().enumerate() {
            row(f, if nth == 0 { "detail" } else { "" }, text)?;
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
    fn label(&self) -> String {
        let violation = &self.finding.violation;
        format!("{}[{}]", violation.level, violation.rule.name)
    }

    fn terms(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (terms, costs) = (&self.finding.case.terms, &self.finding.witness.costs);
        let are_ones = costs.iter().all(|&cost| cost == 1);
        if !are_ones {
            let costs = costs.iter().map(u64::to_string).collect();
            row(f, "costs", &abridged(costs, None).0.join(" "))?;
        }
        if let Terms::Cutoff(terms) = terms {
            let keep = match terms.keep {
                Keep::Messages(count) => counted(count, "message"),
                Keep::Tokens(cost) => counted(cost, "token"),
            };
            row(f, "keep", &keep)?;
        }
        if let Some(mut budget) = terms.budget().map(|it| self.contract.unit.amount(it)) {
            if are_ones && !costs.is_empty() && self.contract.unit == BudgetUnit::Tokens {
                budget += " (each message costs 1)";
            }
            row(f, "budget", &budget)?;
        }
        let options = TermsOptions::of(terms);
        if !options.is_default() {
            row(f, "options", &serde_json::json!(options).to_string())?;
        }
        Ok(())
    }

    fn brief(&self) -> String {
        let (terms, witness) = (&self.finding.case.terms, &self.finding.witness);
        let spell = |messages: &[Message<CallId>]| words(messages, None).0.join(" ");
        let output = witness.output.as_ref().map(|it| spell(&it.messages));
        let number = match (terms, self.finding.number()) {
            (_, None) => String::new(),
            (Terms::Trim(_), Some(budget)) => format!(", budget {budget}"),
            (Terms::Cutoff(_), Some(keep)) => format!(", keep {keep}"),
        };
        let (input, output) = (spell(&witness.input), output.unwrap_or("no history".into()));
        format!("{}: {input}{number} -> {output}", self.label())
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

fn line(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    writeln!(f, "{}", terminal_safe(text))
}

fn row(f: &mut Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    line(f, &format!("  {label:<8}{}", text.replace('\t', "    ")))
}

fn words(messages: &[Message<CallId>], marked: Option<usize>) -> (Vec<String>, Option<usize>) {
    match messages {
        [] => (vec!["(empty)".into()], None),
        _ => abridged(messages.iter().map(Message::to_string).collect(), marked),
    }
}

fn history(
    f: &mut Formatter<'_>,
    label: &str,
    messages: &[Message<CallId>],
    marked: Option<usize>,
) -> fmt::Result {
    let (words, marked) = words(messages, marked);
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
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
