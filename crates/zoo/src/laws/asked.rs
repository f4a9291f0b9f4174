//! What a command is asked for. It may refuse only if there is no answer.

use std::collections::HashMap;

use trimcheck_cases::CallId;
use trimcheck_core::Error;
use trimcheck_formats::{
    Budget, CutoffOptions, Document, Draft, EditError, Edited, History, Settings, Tokenizer,
    TrimOptions, count, summarize, trim,
};
use trimcheck_oracle::{CutoffTerms, Message, Role, Terms, TrimTerms};

use super::{SUMMARY, ensure, text};
use crate::core::{cutoff_options, trim_options};
use crate::model::{self, ModelAnswer};

/// A trim or a summary of a whole request, with its budget in [`Tokenizer::Approx`] tokens.
#[derive(Clone, Debug)]
pub struct Asked {
    /// The operation and its options.
    pub terms: Terms,
    /// Whether a trim may cut text too.
    pub shorten: bool,
}

impl Asked {
    pub(super) fn run(&self, input: &History, budget: Option<u64>) -> Result<Edited, EditError> {
        let (counting, levels, shorten) =
            (Tokenizer::Approx.into(), Default::default(), self.shorten);
        match &self.terms {
            Terms::Trim(terms) => {
                let (cut, budget) = (trim_options(terms), budget.unwrap_or(u64::MAX));
                trim(
                    input,
                    Budget::Tokens(budget),
                    &TrimOptions {
                        cut,
                        shorten,
                        counting,
                        levels,
                    },
                )
            }
            Terms::Cutoff(terms) => {
                let mut cut = cutoff_options(terms);
                cut.budget = budget;
                summarize(
                    input,
                    SUMMARY,
                    &CutoffOptions {
                        cut,
                        reserves_by_default: true,
                        counting,
                        levels,
                    },
                )
            }
        }
    }

    /// `refusal` is true: what it says it needs would do and one less would not, and the model finds
    /// no cut that fits and that every provider would take. `input` was read with `settings`.
    ///
    /// # Errors
    ///
    /// Says how it is false.
    pub fn refusal_holds(
        &self,
        input: &History,
        settings: &Settings,
        refusal: Error,
    ) -> Result<(), String> {
        if let Some(kept) = self.safe_cut(input, settings)? {
            return Err(format!("says \"{refusal}\", though {kept:?} would do"));
        }
        let Error::CannotFit { needed, budget } = refusal else {
            return Ok(());
        };
        let fits = |budget| self.run(input, Some(budget)).is_ok();
        let holds = |law, wrong| ensure(law, || format!("needs {needed} of {budget}, and {wrong}"));
        holds(
            Some(budget) == self.terms.budget() && needed > budget,
            "yet cannot fit",
        )?;
        holds(fits(needed), "refuses that too")?;
        holds(!fits(needed - 1), "takes less")
    }

    fn safe_cut(&self, input: &History, settings: &Settings) -> Result<Option<Vec<usize>>, String> {
        let mut names = HashMap::new();
        let history = input.shapes(|id| {
            let next = CallId(names.len() as u32);
            *names.entry(id).or_insert(next)
        });
        let (counting, mut terms) = (Tokenizer::Approx.into(), self.terms.clone());
        let counted = count(input, &counting);
        let (Terms::Trim(TrimTerms { budget, pins, .. })
        | Terms::Cutoff(CutoffTerms { budget, pins, .. })) = &mut terms;
        *budget = budget.unwrap_or(u64::MAX).checked_sub(counted.overhead);
        pins.extend(input.pins());
        if budget.is_none() {
            return Ok(None);
        }
        if let Terms::Cutoff(terms) = &mut terms {
            let (draft, mut summary) = (Draft::new(Role::Summary, 0, SUMMARY), String::new());
            input.format().compose(&draft, &mut summary);
            let alone = Document::from_messages(&[summary]).map_err(text)?;
            // What it costs depends on the model, which may be named only in the request.
            let mut settings = settings.clone();
            settings.model = Some(input.model().into());
            terms.reserve = count(&alone.history(&settings).map_err(text)?, &counting).messages[0];
        }
        let kept = |terms: &Terms| match model::expected(&history, &counted.messages, terms) {
            ModelAnswer::Trimmed { keep, .. } | ModelAnswer::Split { keep, .. } => Some(keep),
            ModelAnswer::CannotFit(_) | ModelAnswer::NoSuchEdge => None,
        };
        let mut keep = kept(&terms);
        // A cut that starts on the model is no answer, but one with the task before it may be.
        if let Terms::Trim(trim) = &mut terms
            && keep
                .as_ref()
                .is_some_and(|it| starts_on_model(&history, it))
        {
            trim.keep_task = true;
            keep = kept(&terms).filter(|it| !starts_on_model(&history, it));
        }
        let has_pins = |keep: &Vec<usize>| input.pins().all(|pin| keep.contains(&pin));
        Ok(keep.filter(|it| has_pins(it) && !newly_ends_on_model(&history, it)))
    }
}

fn starts_on_model(history: &[Message<CallId>], keep: &[usize]) -> bool {
    let speaks =
        |it: &&Message<CallId>| it.is_human() || matches!(it.role, Role::Ai | Role::Summary);
    let first = keep.iter().map(|&at| &history[at]).find(speaks);
    first.is_some_and(|first| first.role == Role::Ai)
}

fn newly_ends_on_model(history: &[Message<CallId>], keep: &[usize]) -> bool {
    keep.last()
        .is_some_and(|&last| last + 1 < history.len() && history[last].role == Role::Ai)
}
