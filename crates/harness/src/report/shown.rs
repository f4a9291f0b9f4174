//! One finding, in full or in a line.

use std::fmt::{self, Display, Formatter};

use trimcheck_cases::{CallId, Features, Size};
use trimcheck_judge::{BudgetUnit, Contract, Difference, Effect};
use trimcheck_oracle::{Keep, Message, Origin, Role, Terms, Violation};

use super::notes::in_words;
use super::text::{counted, line, row};
use super::{Finding, Minimality};
use crate::store::TermsOptions;

/// A longer history is shown by its ends and the messages around the marked one.
const SHOWN_WHOLE: usize = 24;
/// What follows a message in the notation, and what that means.
const EDITED: (&str, &str) = ("~", "edited");
const NEW: (&str, &str) = ("*", "new");
const EMPTY: (&str, &str) = ("\"\"", "empty");

pub(super) struct Shown<'a> {
    pub finding: &'a Finding,
    pub contract: &'a Contract,
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let violation = &self.finding.violation;
        let uncured = Violation {
            cure: None,
            ..violation.clone()
        };
        line(f, &format!("{}: {}", self.label(), uncured.explained()))?;
        match self.finding.is_script {
            true => self.finding.script_rows(f)?,
            false => self.call_rows(f)?,
        }
        for (nth, text) in self.finding.witness.detail.trim_end().lines().enumerate() {
            row(f, if nth == 0 { "detail" } else { "" }, text)?;
        }
        let Effect {
            suffering, cure, ..
        } = Effect::of(violation);
        row(f, "effect", &format!("{suffering}. To mend it: {cure}"))?;
        let (label, needs) = self.needs();
        row(f, label, &needs)?;
        match (&self.finding.replay, &self.finding.saved) {
            (Some(command), _) => row(f, "replay", command),
            (None, Some(path)) => row(f, "case", &path.to_string_lossy()),
            (None, None) => Ok(()),
        }
    }
}

impl Shown<'_> {
    fn call_rows(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let witness = &self.finding.witness;
        if let Some(step) = witness.step {
            row(f, "steps", &self.steps())?;
            row(f, "fails", &format!("at step {step}"))?;
        }
        let (in_input, in_output) = self.underlined();
        history(f, "input", self.input(), in_input)?;
        self.terms(f)?;
        if let Some(output) = self.output() {
            history(f, "output", output, in_output)?;
        }
        let is_underlined = |edit: &&Difference| Some(edit.index) == in_output;
        if let Some(edit) = witness
            .edits
            .iter()
            .find(is_underlined)
            .or(witness.edits.first())
        {
            row(f, "edit", &self.edit(edit))?;
        }
        if let key @ [_, ..] = &self.key()[..] {
            row(f, "key", &key.join("; "))?;
        }
        Ok(())
    }

    pub fn brief(&self) -> String {
        let Finding {
            violation, case, ..
        } = self.finding;
        let spell = |words| abridged(words, None).0.join(" ");
        if self.finding.is_script {
            let script = spell(self.finding.script_words());
            return format!("{}: {script} -> {}", self.label(), violation.message);
        }
        let output = self
            .output()
            .map_or_else(|| violation.message.clone(), spell);
        let number = match (&case.terms, self.number()) {
            (_, None) => String::new(),
            (_, Some(share)) if self.contract.unit == BudgetUnit::Fraction => {
                format!(", share {share}")
            }
            (Terms::Trim(_), Some(budget)) => format!(", budget {budget}"),
            (Terms::Cutoff(_), Some(keep)) => format!(", keep {keep}"),
        };
        let input = match self.finding.witness.step {
            Some(_) => self.steps(),
            None => spell(self.input()),
        };
        let needs = match self.finding.fails() {
            true => format!("; {} {}", self.needs().0, self.finding.features),
            false => String::new(),
        };
        format!("{}: {input}{number} -> {output}{needs}", self.label())
    }

    /// The number as the target was given it.
    pub fn number(&self) -> Option<serde_json::Value> {
        self.finding
            .number()
            .and_then(|number| match self.contract.unit {
                BudgetUnit::None => None,
                BudgetUnit::Fraction => Some((number as f64 / 100.0).into()),
                _ => Some(number.into()),
            })
    }

    fn label(&self) -> String {
        let violation = &self.finding.violation;
        format!("{}[{}]", violation.level, violation.rule.name)
    }

    /// The message that the violation is about, in the input and in the output.
    fn underlined(&self) -> (Option<usize>, Option<usize>) {
        let Violation {
            index, input_index, ..
        } = self.finding.violation;
        let origins = self
            .finding
            .witness
            .output
            .iter()
            .flat_map(|it| &it.origins);
        let mut sources = origins.map(|origin| origin.source());
        match index {
            Some(at) => (sources.nth(at).flatten(), index),
            None => (
                input_index,
                input_index.and_then(|_| sources.position(|it| it == input_index)),
            ),
        }
    }

    /// The input and the output.
    pub fn words(&self) -> Vec<String> {
        if self.finding.is_script {
            return Vec::new();
        }
        [self.input(), self.output().unwrap_or_default()].concat()
    }

    fn input(&self) -> Vec<String> {
        let witness = &self.finding.witness;
        words(&witness.input, &witness.empty_inputs, |_| "")
    }

    fn output(&self) -> Option<Vec<String>> {
        let witness = &self.finding.witness;
        let output = witness.output.as_ref()?;
        Some(words(
            &output.messages,
            &witness.empty_outputs,
            |at| match output.origins[at] {
                Origin::Same(_) => "",
                Origin::Edited(_) => EDITED.0,
                Origin::New if output.messages[at].role == Role::Summary => "",
                Origin::New if Some(at) == witness.late_result => "",
                Origin::New => NEW.0,
            },
        ))
    }

    fn edit(&self, edit: &Difference) -> String {
        let Difference {
            index,
            path,
            before,
            after,
        } = edit;
        let message = self
            .finding
            .witness
            .output
            .as_ref()
            .map(|it| it.messages[*index].to_string());
        let place = format!("{} {path}", message.unwrap_or_default());
        let [before, after] = [before, after].map(|it| if it.is_empty() { "nothing" } else { it });
        format!("{}: {before} -> {after}", place.trim_end())
    }

    /// What the marks mean that are in use, and the ids that are no calls.
    fn key(&self) -> Vec<String> {
        let grants = self
            .finding
            .given
            .entries()
            .iter()
            .filter(|it| it.traits.approval);
        let approvals = grants
            .filter(|_| self.contract.format.is_some())
            .flat_map(|it| &it.shape.results);
        let approvals =
            approvals.map(|id| format!("{id} is the request for an approval, and its answer"));
        marks_in(&self.words())
            .into_iter()
            .chain(approvals)
            .collect()
    }

    fn terms(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (terms, costs) = (&self.finding.case.terms, &self.finding.witness.costs);
        let (unit, are_ones) = (self.contract.unit, costs.iter().all(|&cost| cost == 1));
        let size = Size::of(self.finding.given.entries());
        let has_own_costs = !unit.is_measure() || terms.budget().is_none();
        if has_own_costs && size.cost > 10 * size.len as u64 && !self.finding.case.turns {
            row(f, "size", &in_words(size))?;
        }
        if !are_ones && self.finding.minimality != Minimality::Vast {
            let costs = costs.iter().map(u64::to_string).collect();
            let is_own_measure =
                !unit.is_measure() || (unit == BudgetUnit::Tokens && terms.budget().is_none());
            let measure = if is_own_measure {
                " (in hundreds of characters)"
            } else {
                ""
            };
            row(f, "costs", &(abridged(costs, None).0.join(" ") + measure))?;
        }
        match (terms, self.number()) {
            (_, None) => {}
            (_, Some(share)) if unit == BudgetUnit::Fraction => {
                row(f, "share", &share.to_string())?
            }
            (Terms::Trim(_), _) => {}
            (Terms::Cutoff(terms), _) => match terms.keep {
                Keep::Messages(count) => row(f, "keep", &counted(count, "message"))?,
                Keep::Tokens(cost) => row(f, "keep", &counted(cost, "token"))?,
            },
        }
        if let Some(mut budget) = terms
            .budget()
            .filter(|_| unit.is_measure())
            .map(|it| unit.amount(it))
        {
            if are_ones && !costs.is_empty() && unit == BudgetUnit::Tokens {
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

    fn steps(&self) -> String {
        let script = self.finding.given.entries();
        let mut words: Vec<String> = script.iter().map(|entry| entry.shape.to_string()).collect();
        (self.finding.case.steps(script).into_iter())
            .filter(|&end| end < script.len())
            .for_each(|end| words[end - 1].push_str(" |"));
        abridged(words, None).0.join(" ")
    }

    /// Only shrinking shows that a feature is needed. Any other case merely has it.
    fn needs(&self) -> (&'static str, String) {
        let features = match self.finding.features {
            Features::PLAIN => "only a plain history".into(),
            features => features.to_string(),
        };
        let (label, size) = match self.finding.minimality {
            Minimality::Smallest => ("needs", "; this case is the smallest possible"),
            Minimality::Irreducible => ("needs", "; this case can't be shrunk further"),
            Minimality::Unfinished => ("has", "; shrinking was cut short"),
            Minimality::DidNotRepeat => ("has", "; it did not happen again, so it is not shrunk"),
            Minimality::Vast => (
                "has",
                "; not shrunk, as a smaller history may be below the target's threshold",
            ),
            Minimality::Regressed => ("has", "; this case passed when the baseline was saved"),
            Minimality::Stored => ("has", ""),
        };
        (label, features + size)
    }
}

/// What the marks in these words mean.
pub(super) fn marks_in(words: &[String]) -> Vec<String> {
    let marks = [EDITED, NEW, EMPTY].into_iter();
    let used = marks.filter(|(mark, _)| words.iter().any(|word| word.contains(mark)));
    used.map(|(mark, meaning)| format!("{mark} {meaning}"))
        .collect()
}

fn words(
    messages: &[Message<CallId>],
    empties: &[usize],
    mark: impl Fn(usize) -> &'static str,
) -> Vec<String> {
    let word = |(at, message): (usize, &Message<CallId>)| {
        let empty = if empties.binary_search(&at).is_ok() {
            EMPTY.0
        } else {
            ""
        };
        format!("{message}{empty}{}", mark(at))
    };
    match messages {
        [] => vec!["(empty)".into()],
        _ => messages.iter().enumerate().map(word).collect(),
    }
}

pub(super) fn history(
    f: &mut Formatter<'_>,
    label: &str,
    words: Vec<String>,
    marked: Option<usize>,
) -> fmt::Result {
    let (words, marked) = abridged(words, marked);
    row(f, label, &words.join(" "))?;
    marked.map_or(Ok(()), |at| {
        let indent: usize = words[..at].iter().map(|word| word.len() + 1).sum();
        row(f, "", &(" ".repeat(indent) + &"^".repeat(words[at].len())))
    })
}

/// Returns the words to show, and where the marked one now is.
pub(super) fn abridged(words: Vec<String>, marked: Option<usize>) -> (Vec<String>, Option<usize>) {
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
