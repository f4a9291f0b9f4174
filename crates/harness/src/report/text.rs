//! The report for people. Whatever a target or a file said goes through `terminal_safe`.

use std::fmt::{self, Display, Formatter};

use trimcheck_judge::rules::UNEXPECTED_ANSWER;

use super::shown::{Shown, marks_in};
use super::{Finding, Report, Standing, terminal_safe};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for hint in self.hints() {
            line(f, &format!("hint: {hint}"))?;
            writeln!(f)?;
        }
        let (contract, mut in_brief) = (&self.contract, Vec::new());
        for (nth, finding) in self.with_standing(Standing::New).enumerate() {
            let shown = Shown { finding, contract };
            // The rest are brief, so that what matters stays on the screen.
            if finding.fails() && (nth == 0 || !finding.is_unusual() || self.seed.is_none()) {
                writeln!(f, "{shown}")?;
                continue;
            }
            line(f, &shown.brief())?;
            in_brief.extend(shown.words());
            if self.errors() == 0 && !finding.is_script {
                line(f, &format!("  {}", finding.violation.explained()))?;
            }
        }
        if let marks @ [_, ..] = &marks_in(&in_brief)[..] {
            row(f, "key", &marks.join("; "))?;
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
        (self.notes().iter()).try_for_each(|note| line(f, &format!("  {note}")))?;
        (self.fix.iter()).try_for_each(|fix| line(f, &format!("fix: {fix}")))
    }
}

impl Report {
    pub(super) fn with_standing(&self, standing: Standing) -> impl Iterator<Item = &Finding> {
        (self.findings.iter()).filter(move |it| it.standing == standing)
    }
}

pub(super) fn line(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    writeln!(f, "{}", terminal_safe(text))
}

pub(super) fn row(f: &mut Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    line(f, &format!("  {label:<8}{}", text.replace('\t', "    ")))
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
