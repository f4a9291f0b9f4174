//! The report for CI servers: a test case for each finding, and one for the run.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::shown::Shown;
use super::{Ending, Report, Standing, terminal_safe};

impl Report {
    /// The report as JUnit XML. A new error is a failure, a known one is skipped, and a warning passes.
    pub fn to_junit(&self) -> String {
        // What is safe for a terminal also has none of the characters that XML forbids.
        let safe = |text: &str| terminal_safe(text).into_owned();
        let unsuccessful = |kind, message: &str| {
            let mut status = TestCaseStatus::non_success(kind);
            status.set_message(safe(message));
            status
        };
        let (contract, target) = (&self.contract, safe(&self.contract.name));
        let mut suite = TestSuite::new(target.clone());
        let mut add = |name: &str, status, output: String| {
            let mut case = TestCase::new(safe(name), status);
            case.set_classname(target.clone()).set_system_out(output);
            suite.add_test_case(case);
        };

        for finding in &self.findings {
            let shown = Shown { finding, contract }.to_string();
            let mut status = match finding.standing {
                Standing::Known => TestCaseStatus::skipped(),
                Standing::New if finding.fails() => {
                    TestCaseStatus::non_success(NonSuccessKind::Failure)
                }
                Standing::New => TestCaseStatus::success(),
            };
            let rule = finding.violation.rule.name;
            status
                .set_type(rule)
                .set_message(safe(&finding.violation.explained()))
                .set_description(shown.clone());
            let place = match (&finding.saved, self.seed) {
                (Some(path), None) => path.display().to_string(),
                _ if finding.features.count() == 0 => "plain".into(),
                _ => finding.features.to_string(),
            };
            add(
                &format!(
                    "{} {rule} ({place})",
                    contract.op_on(&finding.case.terms).name()
                ),
                status,
                shown,
            );
        }
        for (path, why) in &self.failed_requests {
            add(
                &path.to_string_lossy(),
                unsuccessful(NonSuccessKind::Failure, why),
                String::new(),
            );
        }
        let is_whole = self.ending == Ending::Finished && !self.is_inconclusive();
        let status = if is_whole {
            TestCaseStatus::success()
        } else {
            unsuccessful(NonSuccessKind::Error, &self.headline())
        };
        let summary: Vec<String> = [self.headline()]
            .iter()
            .chain(&self.hints())
            .chain(&self.notes())
            .map(|line| safe(line))
            .collect();
        add("the run", status, summary.join("\n"));

        let mut report = quick_junit::Report::new("trimcheck");
        report.add_test_suite(suite);
        // Writing to a string cannot fail.
        report.to_string().unwrap_or_default()
    }
}
