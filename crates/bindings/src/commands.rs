//! The packages' functions on messages.

use serde_json::{Value, json};
use trimcheck::violation_json;
use trimcheck_formats::core::{self, Cutoff, Keep, Strategy};
use trimcheck_formats::oracle::{self, Adjacency};
use trimcheck_formats::{
    self as formats, Budget, Change, CheckOptions, Edited, ReadError, RepairOptions, Violations,
};
use trimcheck_json::Tape;
use trimcheck_targets::Language;

use crate::error::CallError;
use crate::options::Options;
use crate::recipe::{is_selection, list, recipes};
use crate::search::Weighing;
use crate::shelf::{Messages, Shelf};
use crate::surroundings::Surroundings;
use crate::window::{Window, runs};

/// Runs `trim`, `cutoff`, `repair`, `check`, `count` or `trim_messages` with `options`, a JSON object.
/// `trim_options` only refuses what `trim` would refuse of them.
///
/// The answer is JSON too. It has `error` for a failure. If it has `weigh`, the package is to give
/// its `messages` to the caller's counter, add `[weigh, weight]` to `weighed`, and call again.
/// An output that only leaves messages out has `runs`, ranges of indices, in the place of `messages`
/// and `origins`.
pub fn answer(
    language: Language,
    command: &str,
    messages: &mut dyn Messages,
    options: &str,
    weighed: &str,
) -> String {
    let (Ok(options), Ok(weighed)) = (Tape::parse(options), Tape::parse(weighed)) else {
        let message = "the options are too large, or nested too deeply";
        return json!({ "error": "InvalidOption", "message": message, "attributes": {} })
            .to_string();
    };
    let json = options.root();
    let options = Options { language, json };
    let mut run = || {
        options.admit(command)?;
        let surroundings = Surroundings::of(&options)?;
        let call = Invocation {
            shelf: Shelf::new(messages, &surroundings),
            options: &options,
            weighings: Weighing::all(weighed.root()),
        };
        match command {
            "trim" => call.trim(),
            "trim_options" => options.trim().map(|_| "{}".into()),
            "cutoff" => call.cutoff(),
            "repair" => call.repair(),
            "check" => call.check(),
            "count" => call.count(),
            "trim_messages" => call.trim_messages(),
            _ => Err(CallError::InvalidOption(format!("no command {command}"))),
        }
    };
    run().unwrap_or_else(|failure| failure.to_json(command, &options))
}

pub(crate) struct Invocation<'a> {
    pub shelf: Shelf<'a>,
    pub options: &'a Options<'a>,
    pub weighings: Vec<Weighing>,
}

impl Invocation<'_> {
    fn check(mut self) -> Result<String, CallError> {
        let options = CheckOptions {
            max_tokens: self.options.number("max-tokens")?,
            counting: self.options.counting()?,
            levels: self.options.levels()?,
        };
        let (window, around) = (self.shelf.whole()?, self.shelf.surroundings);
        let before = self
            .options
            .get("before")
            .map(|it| around.around(it.raw().into()));
        let before = before.transpose()?;
        let of_before = |failure| match failure {
            CallError::Unreadable(error) => CallError::from(ReadError {
                cause: format!("before: {}", error.cause),
                ..*error
            }),
            other => other,
        };
        let before = before
            .as_ref()
            .map(|it| around.history(it).map_err(of_before));
        let history = around.history(&window.document)?;
        let found = formats::check_compactly(&history, before.transpose()?.as_ref(), &options);
        Ok(format!(r#"{{"violations":{}}}"#, violations_json(&found)))
    }

    fn count(mut self) -> Result<String, CallError> {
        let window = self.shelf.whole()?;
        let history = self.shelf.surroundings.history(&window.document)?;
        let count = formats::count(&history, &self.options.counting()?);
        let count = json!({
            "tokens": count.tokens, "messages": count.messages, "overhead": count.overhead,
            "estimate": count.is_estimate, self.options.spell("at-least"): count.is_lower_bound,
            "tokenizer": count.tokenizer.name(), "format": history.format().name(),
        });
        Ok(count.to_string())
    }

    fn repair(mut self) -> Result<String, CallError> {
        let options = RepairOptions {
            end_on: self.options.roles("end-on")?,
            levels: self.options.levels()?,
        };
        let window = self.shelf.whole()?;
        let history = self.shelf.surroundings.history(&window.document)?;
        written(&window, &formats::repair(&history, &options)?)
    }

    /// Stands in for LangChain's function, given its arguments and its `output`.
    fn trim_messages(mut self) -> Result<String, CallError> {
        let (limit, options) = self.options.trim_messages()?;
        if self.weighings.is_empty() && self.is_sendable(&options.cut)? {
            return Ok(json!({ "sendable": true }).to_string());
        }
        self.trim_by_counter(limit, options)
    }

    /// Whether `output` is well paired, has more than a system prompt, and has all of one to keep.
    fn is_sendable(&mut self, cut: &core::TrimOptions) -> Result<bool, CallError> {
        let around = self.shelf.surroundings;
        let output = self.options.get("output").map_or("[]", |it| it.raw());
        let output = around.around(output.into())?;
        let output = around.history(&output)?;
        let (len, prompt) = (output.len(), output.prompt_len());
        let beginning = self.shelf.beginning(prompt + 1)?;
        let loses_prompt = cut.keep_system && around.history(&beginning)?.prompt_len() > prompt;
        let least = if cut.strategy == Strategy::First {
            0
        } else {
            prompt
        };
        let is_paired = oracle::check(&output.oracle_messages(), Adjacency::Free).is_empty();
        Ok(is_paired && !loses_prompt && (len > least || len == self.shelf.size()))
    }

    fn trim(mut self) -> Result<String, CallError> {
        match self.options.trim()? {
            (Budget::Tokens(limit), options) if self.options.has_counter() => {
                self.trim_by_counter(limit, options)
            }
            (budget, options) => {
                let (window, edited) = self.shelf.trim(budget, &options)?;
                written(&window, &edited)
            }
        }
    }

    fn cutoff(mut self) -> Result<String, CallError> {
        let (options, summary) = (self.options.cutoff()?, self.options.text("summary")?);
        let counts = matches!(options.cut.keep, Keep::Tokens(_)) || options.cut.budget.is_some();
        if counts && self.options.has_counter() && self.shelf.size() > 0 {
            return self.cutoff_by_counter(options, summary.as_deref());
        }
        let window = self.shelf.whole()?;
        let history = self.shelf.surroundings.history(&window.document)?;
        match summary {
            Some(summary) => written(&window, &formats::summarize(&history, &summary, &options)?),
            None => Ok(split(&formats::cutoff(&history, &options)?)),
        }
    }
}

fn violations_json(violations: &Violations) -> String {
    list(violations.iter().map(|it| violation_json(&it).to_string()))
}

pub(crate) fn written(window: &Window, edited: &Edited) -> Result<String, CallError> {
    let change = |it: &Change| json!({ "action": it.action.name(), "first": it.indices.start, "last": it.indices.end - 1, "reason": it.reason, "message": it.to_string() });
    let output = if is_selection(edited) {
        let kept = Vec::from_iter(edited.origins.iter().flatten().map(|&it| window.index(it)));
        let runs = runs(&kept).map(|run| format!("[{},{}]", run.start, run.end));
        format!(r#""runs":{}"#, list(runs))
    } else {
        let origin =
            |it: &Option<usize>| it.map_or("null".into(), |at| window.index(at).to_string());
        let (messages, origins) = (recipes(window, edited)?, edited.origins.iter().map(origin));
        format!(r#""messages":{messages},"origins":{}"#, list(origins))
    };
    Ok(format!(
        r#"{{{output},"changes":{},"violations":{}}}"#,
        Value::from_iter(edited.changes.iter().map(change)),
        violations_json(&edited.faults),
    ))
}

pub(crate) fn split(found: &Cutoff) -> String {
    let [debris, flawed] =
        [&found.debris, &found.flawed].map(|it| Vec::from_iter(it.iter().map(|it| it.0)));
    json!({ "index": found.index, "summarize": found.summarize, "keep": found.keep, "debris": debris, "flawed": flawed }).to_string()
}
