//! What a command is asked for. It may refuse only if there is no answer.

use std::collections::HashMap;

use trimcheck_cases::CallId;
use trimcheck_core::{Error, Keep};
use trimcheck_formats::{
    Action, Budget, CheckOptions, CutoffOptions, Document, Draft, EditError, Edited, History,
    Settings, Tokenizer, TrimOptions, check, count, cutoff, rules, summarize, trim,
};
use trimcheck_oracle::{
    self as oracle, CutoffTerms, Level, Message, Role, Terms, TrimTerms, Violation,
};

use super::{SUMMARY, ensure, text, uncut};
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
            Terms::Cutoff(terms) => summarize(input, SUMMARY, &splitting(terms, budget)),
        }
    }

    /// All words that go were among those to summarize, and no result goes that was to be kept.
    pub(super) fn replaces_only_the_summarized(
        &self,
        input: &History,
        edited: &Edited,
    ) -> Result<(), String> {
        let Terms::Cutoff(terms) = &self.terms else {
            return Ok(());
        };
        let planned = cutoff(input, &splitting(terms, terms.budget)).map_err(text)?;
        let has_words = |at| input.own_texts(at).any(|it| !it.trim().is_empty());
        let has_moved = |at| {
            edited
                .changes
                .iter()
                .any(|it| it.action == Action::Edited && it.indices.contains(&at))
        };
        let is_lost = |&at: &usize| {
            !edited.origins.contains(&Some(at))
                && !planned.summarize.contains(&at)
                && (has_words(at)
                    || (planned.keep.contains(&at)
                        && !has_moved(at)
                        && !input.result_texts(at).is_empty()))
        };
        let lost = (0..input.len()).find(is_lost);
        ensure(lost.is_none(), || {
            format!("message {lost:?} goes, and is not among {planned:?}")
        })
    }

    /// The reserve that a refusal names would do.
    pub(super) fn reserve_holds(&self, input: &History, reserve: u64) -> Result<(), String> {
        let Terms::Cutoff(terms) = &self.terms else {
            return Err("a trim has no summary".into());
        };
        let mut options = splitting(terms, terms.budget);
        (options.cut.reserve, options.reserves_by_default) = (reserve, false);
        let again = summarize(input, SUMMARY, &options);
        again
            .map(drop)
            .map_err(|error| format!("asks for a reserve of {reserve}, and then says: {error}"))
    }

    /// `refusal` is true: what it says it needs would do and one less would not, and the model finds
    /// no cut that fits and that every provider would take.
    ///
    /// # Errors
    ///
    /// Says how it is false.
    pub fn refusal_holds(
        &self,
        document: &Document,
        settings: &Settings,
        refusal: Error,
    ) -> Result<(), String> {
        let input = document.history(settings).map_err(text)?;
        if let Some(kept) = self.safe_cut_once_mended(document, &input, settings)? {
            return Err(format!("says \"{refusal}\", though {kept:?} would do"));
        }
        let Error::CannotFit { needed, budget } = refusal else {
            return Ok(());
        };
        // With the reserve that it names, a summary that is too long fits.
        let fits = |budget| {
            matches!(
                self.run(&input, Some(budget)),
                Ok(_) | Err(EditError::SummaryTooLong { .. })
            )
        };
        let holds = |law, wrong| ensure(law, || format!("needs {needed} of {budget}, and {wrong}"));
        holds(
            Some(budget) == self.terms.budget() && needed > budget,
            "yet cannot fit",
        )?;
        holds(fits(needed), "refuses that too")?;
        holds(!fits(needed - 1), "takes less")
    }

    /// The model drops faulty exchanges, and a command saves their results, which takes room. So the
    /// model is asked about what a trim with room for all makes of them.
    fn safe_cut_once_mended(
        &self,
        document: &Document,
        input: &History,
        settings: &Settings,
    ) -> Result<Option<Vec<usize>>, String> {
        if oracle::is_sound(&input.oracle_messages()) {
            return self.safe_cut(input, settings);
        }
        let (Terms::Trim(TrimTerms { pins, .. }) | Terms::Cutoff(CutoffTerms { pins, .. })) =
            &self.terms;
        let mut options = TrimOptions::default();
        options.cut.pins.clone_from(pins);
        // What a cut would remove anyway, the model must not get for nothing.
        options.levels.allow = vec![rules::STALE_THINKING.name.into()];
        let Some(mended) = uncut(input, &options)? else {
            return Ok(None);
        };
        // Calls without any result are dropped by the cut, and are till then tied to their neighbours.
        let dead = mended
            .changes
            .iter()
            .filter(|it| it.reason.contains("lacks results"))
            .count();
        // What a cut's own aftermath added or changed, the model cannot know of.
        let has_aftermath = mended.changes.iter().any(|it| it.reason.ends_with(']'));
        if dead == mended.changes.len() {
            return self.safe_cut(input, settings);
        } else if dead > 0 || has_aftermath || !pins.is_empty() {
            return Ok(None);
        }
        let written = document.render(&mended);
        let document = Document::parse(&written).map_err(text)?;
        let output = document.history(settings).map_err(text)?;
        self.safe_cut(&output, settings)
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
            let alone = Document::from_messages(&[summary_in(input)]).map_err(text)?;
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
        let keep = keep.filter(|it| has_pins(it) && !newly_ends_on_model(&history, it));
        let Some(keep) = keep else { return Ok(None) };
        let has_summary = matches!(
            model::expected(&history, &counted.messages, &terms),
            ModelAnswer::Split { index: 1.., .. }
        );
        Ok(self
            .is_taken(input, settings, &keep, has_summary)?
            .then_some(keep))
    }

    /// Whether these messages can be sent as they are. Where turns have to be added, the
    /// model does not know what that costs.
    fn is_taken(
        &self,
        input: &History,
        settings: &Settings,
        keep: &[usize],
        has_summary: bool,
    ) -> Result<bool, String> {
        let mut messages: Vec<String> = keep.iter().map(|&at| input.raw(at).into()).collect();
        if has_summary {
            let prompt = input
                .oracle_messages()
                .iter()
                .take_while(|it| it.role == Role::System)
                .count();
            messages.insert(prompt.min(keep.len()), summary_in(input));
        }
        let document = Document::from_messages(&messages).map_err(text)?;
        let settings = Settings {
            model: Some(input.model().into()),
            ..settings.clone()
        };
        let kept = document.history(&settings).map_err(text)?;
        let adds_turn = [
            rules::ROLES_NOT_ALTERNATING,
            rules::USER_AFTER_RESULT,
            rules::NO_USER_MESSAGE,
        ];
        let breaks = check(&kept, None, &CheckOptions::default());
        let starts_badly = |it: &Violation| {
            it.level == Level::Error
                && [rules::STARTS_ON_ASSISTANT, rules::STARTS_ON_CALL].contains(&it.rule)
        };
        Ok(!breaks
            .iter()
            .any(|it| adds_turn.contains(&it.rule) || starts_badly(it)))
    }
}

fn summary_in(history: &History) -> String {
    let mut summary = String::new();
    history
        .format()
        .compose(&Draft::new(Role::Summary, 0, SUMMARY), &mut summary);
    summary
}

fn splitting(terms: &CutoffTerms, budget: Option<u64>) -> CutoffOptions {
    let mut options = CutoffOptions::new(Keep::Messages(0));
    (options.cut, options.counting) = (cutoff_options(terms), Tokenizer::Approx.into());
    options.cut.budget = budget;
    options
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
