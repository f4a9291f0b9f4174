//! The report for programs.

use serde_json::{Value, json};
use trimcheck_cases::Feature;
use trimcheck_judge::{Contract, Effect, rules};
use trimcheck_oracle::notation;

use super::shown::Shown;
use super::{Ending, Finding, Minimality, Report, Standing};
use crate::store::TermsOptions;

impl Report {
    /// The report as one line of JSON.
    pub fn to_json(&self) -> String {
        let failed_requests = self.failed_requests.iter().map(|(path, why)| {
            let rule = rules::UNEXPECTED_ANSWER;
            json!({
                "rule": rule.name, "level": rule.level.to_string(), "op": "request", "input": null, "budget": null,
                "output": null, "features": [], "saved": path.to_string_lossy(), "message": why, "known": false,
            })
        });
        let fixed = self
            .fixed
            .iter()
            .map(|(path, rule)| json!({ "rule": rule, "saved": path.to_string_lossy() }));
        let report = json!({
            "seed": self.seed,
            "cases": self.coverage.cases,
            "findings": failed_requests.chain(self.findings.iter().map(|it| finding(it, &self.contract))).collect::<Vec<_>>(),
            "target": self.contract.name,
            "about": self.contract.about,
            "passed": self.passed(),
            "inconclusive": self.is_inconclusive(),
            "finished": self.ending == Ending::Finished,
            "cut": self.coverage.cut,
            "skipped": self.coverage.skipped,
            "enumerated": self.coverage.enumerated,
            "budget_judged": self.contract.judges_budget(),
            "unchanged_prefix": self.coverage.unchanged_prefix(),
            "fixed": fixed.collect::<Vec<_>>(),
            "fix": self.fix,
            "hints": self.hints(),
            "notes": self.notes(),
        });
        super::terminal_safe(&report.to_string()).into_owned()
    }
}

fn finding(finding: &Finding, contract: &Contract) -> Value {
    let (violation, case, witness) = (&finding.violation, &finding.case, &finding.witness);
    let (given, effect) = (&finding.given, Effect::of(violation));
    let edits = (witness.edits.iter()).map(
        |it| json!({ "index": it.index, "path": it.path, "before": it.before, "after": it.after }),
    );
    let messages =
        (0..given.entries().len()).map(|at| serde_json::from_str::<Value>(given.json(at)?).ok());
    let mut shown = json!({
        "rule": violation.rule.name,
        "level": violation.level.to_string(),
        "op": contract.op_on(&case.terms),
        "input": finding.input(),
        "budget": Shown { finding, contract }.number(),
        "output": finding.output(),
        "features": finding.features.iter().map(Feature::name).collect::<Vec<_>>(),
        "saved": finding.saved.as_ref().map(|path| path.to_string_lossy()),
        "message": violation.explained(),
        "effect": effect.suffering,
        "cure": effect.cure,
        "unusual": finding.is_unusual(),
        "edits": edits.collect::<Vec<_>>(),
        "index": violation.index,
        "input_index": violation.input_index,
        "known": finding.standing == Standing::Known,
        "shrunk": match finding.minimality {
            Minimality::Smallest => "smallest",
            Minimality::Irreducible => "irreducible",
            Minimality::Unfinished => "unfinished",
            Minimality::DidNotRepeat => "did-not-repeat",
            Minimality::Vast => "vast",
            Minimality::Regressed => "regressed",
            Minimality::Stored => "stored",
        },
        "case": finding.case_index,
        "costs": witness.costs,
        "options": TermsOptions::of(&case.terms),
        "step": witness.step,
        "step_input": witness.step.map(|_| notation(&witness.input)),
        "detail": witness.detail,
        "replay": finding.replay,
        "messages": messages.collect::<Option<Vec<_>>>(),
    });
    if finding.is_script {
        let request = witness.request.as_ref();
        shown["script"] = finding.script_words().join(" ").into();
        shown["format"] = request.map(|it| it.format.name()).into();
        shown["request"] = request.and_then(|it| it.shown()).into();
    }
    shown
}
