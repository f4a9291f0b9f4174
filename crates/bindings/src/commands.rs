//! The packages' functions on messages.

use serde_json::{Value, json};
use trimcheck_formats::core::{self, Cutoff, Keep, Strategy};
use trimcheck_formats::oracle::{self, Adjacency, Violation};
use trimcheck_formats::{
    self as formats, Budget, Change, CheckOptions, Counting, CutoffOptions, EditError, Edited,
    ReadError, RepairOptions, Tokenizer, TrimOptions, usual_reserve,
};
use trimcheck_json::Tape;
use trimcheck_targets::Language;

use crate::failure::Failure;
use crate::options::{Options, to_usize};
use crate::recipe::{list, recipes};
use crate::search::{self, Next, Probe};
use crate::window::{Messages, Shelf, Surroundings, Window};

/// Runs `trim`, `cutoff`, `repair`, `check`, `count` or `trim_messages` with `options`, a JSON object.
/// `trim_options` only refuses what `trim` would refuse of them.
///
/// The answer is JSON too. It has `error` for a failure. If it has `weigh`, the package is to give
/// its `messages` to the caller's counter, add `[weigh, weight]` to `weighed`, and call again.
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
        let call = Call {
            shelf: Shelf::new(messages, &surroundings),
            options: &options,
            probes: Probe::all(weighed.root()),
        };
        match command {
            "trim" => call.trim(),
            "trim_options" => options.trim().map(|_| "{}".into()),
            "cutoff" => call.cutoff(),
            "repair" => call.repair(),
            "check" => call.check(),
            "count" => call.count(),
            "trim_messages" => call.trim_messages(),
            _ => Err(Failure::InvalidOption(format!("no command {command}"))),
        }
    };
    run().unwrap_or_else(|failure| failure.to_json(command, &options))
}

struct Call<'a> {
    shelf: Shelf<'a>,
    options: &'a Options<'a>,
    probes: Vec<Probe>,
}

impl Call<'_> {
    fn check(mut self) -> Result<String, Failure> {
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
            Failure::Unreadable(error) => Failure::from(ReadError {
                cause: format!("before: {}", error.cause),
                ..*error
            }),
            other => other,
        };
        let before = before
            .as_ref()
            .map(|it| around.history(it).map_err(of_before));
        let history = around.history(&window.document)?;
        let found = formats::check(&history, before.transpose()?.as_ref(), &options);
        Ok(json!({ "violations": violations(&found) }).to_string())
    }

    fn count(mut self) -> Result<String, Failure> {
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

    fn repair(mut self) -> Result<String, Failure> {
        let options = RepairOptions {
            end_on: self.options.roles("end-on")?,
            levels: self.options.levels()?,
        };
        let window = self.shelf.whole()?;
        let history = self.shelf.surroundings.history(&window.document)?;
        written(&window, &formats::repair(&history, &options)?)
    }

    /// Stands in for LangChain's function, given its arguments and its `output`.
    fn trim_messages(mut self) -> Result<String, Failure> {
        let (limit, options) = self.options.trim_messages()?;
        if self.probes.is_empty() && self.is_sendable(&options.cut)? {
            return Ok(json!({ "sendable": true }).to_string());
        }
        self.trim_by_counter(limit, options)
    }

    /// Whether `output` is well paired, has more than a system prompt, and has all of one to keep.
    fn is_sendable(&mut self, cut: &core::TrimOptions) -> Result<bool, Failure> {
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

    /// What the caller's counter is not shown: the system prompt and the tools.
    fn overhead(&self, counting: &Counting) -> Result<u64, Failure> {
        let around = self.shelf.surroundings;
        if around.are_empty() {
            return Ok(0);
        }
        Ok(formats::count(&around.history(&around.around("[]".into())?)?, counting).overhead)
    }

    fn trim(mut self) -> Result<String, Failure> {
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

    fn trim_by_counter(mut self, limit: u64, mut options: TrimOptions) -> Result<String, Failure> {
        let overhead = self.overhead(&options.counting)?;
        options.counting.tokenizer = Some(Tokenizer::Approx);
        let step = std::mem::take(&mut options.cut.step);
        let step = Some(step).filter(|&it| it > 0 && options.cut.strategy == Strategy::Last);
        let weight = |probe: &Probe| probe.weight.saturating_add(overhead);
        let next = match (step, &self.probes[..]) {
            (Some(_), [_]) => Next::Weigh(u64::MAX),
            (Some(step), [smallest, whole, rest @ ..]) => {
                let aim = core::stepped(weight(whole).into(), limit, step);
                match weight(whole) <= aim {
                    true => Next::Take(*whole),
                    false => search::next(&[&[*smallest], rest].concat(), |it| weight(it) <= aim),
                }
            }
            (_, probes) => search::next(probes, |it| weight(it) <= limit),
        };
        // Text is cut in tokens. Whole messages need no counting of ours at all.
        let unit = if options.shorten {
            Budget::Tokens
        } else {
            Budget::Messages
        };
        match next {
            Next::Take(probe) if weight(&probe) > limit => {
                Err(Failure::cannot_fit(weight(&probe), limit))
            }
            Next::Take(probe) => {
                let (window, edited) = self.shelf.trim(unit(probe.room), &options)?;
                written(&window, &edited)
            }
            Next::Weigh(room) => {
                let (room, (window, edited)) = self.shelf.trim_in_at_least(room, unit, &options)?;
                if edited.origins.is_empty() {
                    return written(&window, &edited);
                }
                let is_largest = !edited.changes.iter().any(Change::is_for_room);
                let probe = Probe {
                    room,
                    is_largest,
                    ..Probe::default()
                };
                Ok(probe.ask(&recipes(&window, &edited)?))
            }
        }
    }

    fn cutoff(mut self) -> Result<String, Failure> {
        let (mut options, summary) = (self.options.cutoff()?, self.options.text("summary")?);
        let (window, around) = (self.shelf.whole()?, self.shelf.surroundings);
        let history = around.history(&window.document)?;
        let counts = matches!(options.cut.keep, Keep::Tokens(_)) || options.cut.budget.is_some();
        if !(counts && self.options.has_counter()) || history.is_empty() {
            return match summary {
                Some(summary) => {
                    written(&window, &formats::summarize(&history, &summary, &options)?)
                }
                None => Ok(split(&formats::cutoff(&history, &options)?)),
            };
        }

        // The last probe is of the output with its summary, if that is held to a limit.
        let overhead = self.overhead(&options.counting)?;
        let with_summary = self.probes.pop_if(|it| it.room == u64::MAX);
        let (wish, limit) = (options.cut.keep, options.cut.budget.take());
        let need = |probe: &Probe, reserve: u64| {
            let reserve = if probe.lacks_summary { reserve } else { 0 };
            probe
                .weight
                .saturating_add(overhead)
                .saturating_add(reserve)
        };
        let reserve = match limit.filter(|_| options.reserves_by_default) {
            Some(limit) => usual_reserve(limit),
            None => options.cut.reserve,
        };
        let fits = |probe: &Probe| {
            limit.is_none_or(|limit| need(probe, reserve) <= limit)
                && !matches!(wish, Keep::Tokens(tokens) if probe.weight > tokens)
        };
        let keeping = |room: u64| CutoffOptions {
            cut: core::CutoffOptions {
                keep: Keep::Messages(to_usize(room)),
                ..options.cut.clone()
            },
            ..options.clone()
        };
        let probe = match search::next(&self.probes, fits) {
            Next::Take(probe) => probe,
            Next::Weigh(room) => {
                let most = if let Keep::Messages(count) = wish {
                    count
                } else {
                    usize::MAX
                };
                let room = room.min(most as u64);
                let found = formats::cutoff(&history, &keeping(room))?;
                let (lacks_summary, is_wished) = (found.index > 0, room == most as u64);
                let is_largest = is_wished || !lacks_summary;
                let probe = Probe {
                    room,
                    is_largest,
                    lacks_summary,
                    weight: 0,
                };
                return Ok(probe.ask(&list(found.keep.iter().map(usize::to_string))));
            }
        };
        let needed = need(&probe, options.cut.reserve);
        if let Some(limit) = limit.filter(|&limit| needed > limit) {
            return Err(Failure::cannot_fit(needed, limit));
        }
        let Some(summary) = summary else {
            return Ok(split(&formats::cutoff(&history, &keeping(probe.room))?));
        };
        let edited = formats::summarize(&history, &summary, &keeping(probe.room))?;
        match (limit, with_summary) {
            (Some(_), None) => {
                let probe = Probe {
                    room: u64::MAX,
                    ..Probe::default()
                };
                Ok(probe.ask(&recipes(&window, &edited)?))
            }
            (Some(limit), Some(output)) if need(&output, 0) > limit => {
                let reserve = output.weight.saturating_sub(probe.weight);
                Err(EditError::SummaryTooLong { reserve }.into())
            }
            _ => written(&window, &edited),
        }
    }
}

fn violations(found: &[Violation]) -> Value {
    let one = |it: &Violation| json!({ "rule": it.rule.name, "level": it.level.to_string(), "index": it.index, "message": it.explained() });
    found.iter().map(one).collect()
}

fn written(window: &Window, edited: &Edited) -> Result<String, Failure> {
    let change = |it: &Change| json!({ "action": it.action.name(), "first": it.indices.start, "last": it.indices.end - 1, "reason": it.reason, "message": it.to_string() });
    let origin = |it: &Option<usize>| it.map_or("null".into(), |at| window.index(at).to_string());
    Ok(format!(
        r#"{{"messages":{},"origins":{},"changes":{},"violations":{}}}"#,
        recipes(window, edited)?,
        list(edited.origins.iter().map(origin)),
        Value::from_iter(edited.changes.iter().map(change)),
        violations(&edited.faults),
    ))
}

fn split(found: &Cutoff) -> String {
    let [debris, flawed] =
        [&found.debris, &found.flawed].map(|it| Vec::from_iter(it.iter().map(|it| it.0)));
    json!({ "index": found.index, "summarize": found.summarize, "keep": found.keep, "debris": debris, "flawed": flawed }).to_string()
}
