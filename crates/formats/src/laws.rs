//! What must hold for any input, as checks that property tests and fuzz targets call.

use std::collections::BTreeSet;

use trimcheck_core::{Error, Keep, Role, Strategy};
use trimcheck_oracle::{self as oracle, Level, Violation, rules::PENDING_CALL};

use crate::history::Kind;
use crate::{
    Action, Budget, CheckOptions, Counting, CutoffOptions, Document, EditError, Edited, Format,
    History, Provider, Records, RepairOptions, Settings, Tokenizer, TrimOptions, check, count,
    repair, rules, summarize, trim,
};

/// Any bytes can be read without a panic and written back unchanged, and whatever reads as a
/// request can be checked, counted, trimmed and repaired into another.
///
/// # Errors
///
/// Says which law was broken.
pub fn round_trip(bytes: &[u8]) -> Result<(), String> {
    let mut written = Vec::new();
    for record in Records::new(bytes) {
        let record = record.map_err(|error| error.to_string())?;
        let mut read = 0;
        for document in record.documents("").map_while(Result::ok) {
            let text = document.text();
            let value = text.trim_start_matches('\u{feff}');
            ensure(
                serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok(),
                || format!("serde_json refuses {text:?}"),
            )?;
            written.extend(text.as_bytes());
            read += text.len();
            if let Ok(history) = document.history(&Settings::default()) {
                commands_survive(&document, &history)?;
            }
        }
        written.extend(&record.bytes()[read..]);
    }
    let is_utf16 = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
    let is_blank = written.is_empty()
        && String::from_utf8_lossy(bytes)
            .replace('\u{feff}', "")
            .trim_ascii()
            .is_empty();
    ensure(written == bytes || is_utf16 || is_blank, || {
        format!("written back as {:?}", String::from_utf8_lossy(&written))
    })
}

fn commands_survive(document: &Document, history: &History) -> Result<(), String> {
    check(history, Some(history), &CheckOptions::default());
    let options = TrimOptions {
        shorten: true,
        counting: Tokenizer::Approx.into(),
        ..TrimOptions::default()
    };
    let half = Budget::Tokens(count(history, &options.counting).tokens / 2);
    let outputs = [
        trim(history, half, &options),
        trim(history, Budget::Messages(u64::MAX), &options),
        summarize(history, "In short.", &CutoffOptions::new(Keep::Messages(1))),
        repair(history, &RepairOptions::default()),
    ];
    for edited in outputs.iter().flatten() {
        let text = document.render(edited);
        ensure(
            !edited.changes.is_empty() || text == document.text(),
            || format!("changed without a word, to {text}"),
        )?;
        let output =
            Document::parse(&text).map_err(|error| format!("{error} in the output {text}"))?;
        output
            .history(&history.format().into())
            .map_err(|error| format!("{error} in the output {text}"))?;
    }
    Ok(())
}

/// Models under which a format's rules differ.
fn targets(format: Format) -> &'static [(Option<Provider>, &'static str)] {
    match format {
        Format::OpenAiChat => &[
            (None, ""),
            (None, "mistral-large-latest"),
            (None, "deepseek-reasoner"),
            (None, "Qwen/Qwen3.5"),
        ],
        Format::OpenAiResponses => &[(None, ""), (None, "deepseek-v4-flash")],
        Format::Anthropic => &[
            (None, ""),
            (None, "claude-haiku-4-5"),
            (None, "claude-opus-4-8"),
            (None, "claude-opus-5-5"),
        ],
        Format::Gemini => &[
            (None, ""),
            (None, "gemini-2.5-pro"),
            (None, "gemini-3-pro-preview"),
            (None, "gemini-3.6-flash"),
        ],
        Format::Bedrock => &[
            (None, ""),
            (None, "amazon.nova-pro-v1:0"),
            (None, "meta.llama4-maverick"),
            (None, "anthropic.claude-sonnet-5-5"),
        ],
        Format::LangChain | Format::AiSdk => &[
            (None, ""),
            (None, "claude-opus-5-5"),
            (None, "gemini-3.6-flash"),
            (Some(Provider::Bedrock), "amazon.nova-pro-v1:0"),
        ],
    }
}

/// Hands out small numbers from the bits of one.
struct Choices(u64);

impl Choices {
    fn below(&mut self, bound: usize) -> usize {
        let bound = bound.max(1) as u64;
        let choice = self.0 % bound;
        self.0 /= bound;
        choice as usize
    }
}

/// The output of `trim`, `trim --shorten`, `cutoff --summary` and `repair` breaks no rule that the
/// input kept, fits, and keeps untouched messages byte for byte. `repair` also loses no human text,
/// leaves no pairing error, leaves a valid history alone, and changes nothing the second time.
///
/// `request` is a bare list or a request body, and `budget` is in [`Tokenizer::Approx`] tokens.
/// `option_bits` choose the model and the options; 0 means the defaults.
///
/// # Errors
///
/// Says which law was broken, by which command, and shows the output.
pub fn edits_hold(
    format: Format,
    request: &str,
    budget: u64,
    option_bits: u64,
) -> Result<(), String> {
    let mut choices = Choices(option_bits);
    let (provider, model) = targets(format)[choices.below(targets(format).len())];
    let settings = Settings {
        format: Some(format),
        provider,
        model: (!model.is_empty()).then(|| model.into()),
    };
    let document = Document::parse(request).map_err(|error| error.to_string())?;
    let input = document
        .history(&settings)
        .map_err(|error| error.to_string())?;
    let trial = Trial {
        document: &document,
        input: &input,
        settings: &settings,
        counting: Tokenizer::Approx.into(),
    };

    let mut options = TrimOptions {
        counting: trial.counting,
        ..TrimOptions::default()
    };
    let cut = &mut options.cut;
    cut.keep_task = choices.below(2) == 0;
    cut.keep_system = choices.below(4) != 3;
    cut.strategy = if choices.below(4) == 3 {
        Strategy::First
    } else {
        Strategy::Last
    };
    cut.step = if choices.below(4) == 3 { budget / 4 } else { 0 };
    if choices.below(8) == 7 {
        cut.start_on = vec![Role::Human];
    }
    if choices.below(8) == 7 {
        cut.end_on = vec![Role::Human, Role::Tool];
    }
    if choices.below(4) == 3 && !input.is_empty() {
        cut.pins.push(choices.below(input.len()));
    }
    let mut split = CutoffOptions {
        counting: trial.counting,
        ..CutoffOptions::new(Keep::Messages(choices.below(8)))
    };
    (split.cut.keep_task, split.cut.pins) = (cut.keep_task, cut.pins.clone());
    split.cut.budget = (choices.below(2) == 0).then_some(budget);

    let mut wholly_fits = false;
    for shorten in [false, true] {
        options.shorten = shorten;
        let result = trim(&input, Budget::Tokens(budget), &options);
        let outcome = if wholly_fits && result.is_err() {
            Err("refused what fits unshortened".into())
        } else {
            trial.cut_holds(&result, Some(budget))
        };
        outcome.map_err(|law| format!("trim for {model:?} with {options:?}: {law}"))?;
        wholly_fits = result.is_ok();
    }
    let summarized = summarize(&input, "In short.", &split);
    trial
        .cut_holds(&summarized, split.cut.budget)
        .map_err(|law| format!("cutoff for {model:?} with {split:?}: {law}"))?;
    trial
        .repair_holds()
        .map_err(|law| format!("repair for {model:?}: {law}"))
}

struct Trial<'a> {
    document: &'a Document<'a>,
    input: &'a History<'a>,
    settings: &'a Settings,
    counting: Counting,
}

fn ensure(holds: bool, law: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(law()) }
}

fn errors(history: &History) -> Vec<Violation> {
    let mut violations = check(history, None, &CheckOptions::default());
    violations.retain(|violation| violation.level == Level::Error);
    violations
}

fn is_about_pairing(violation: &Violation) -> bool {
    oracle::rules::ALL.contains(&violation.rule)
        || [rules::SPLIT_RESULTS, rules::TEXT_BEFORE_RESULT].contains(&violation.rule)
}

/// The errors of `output` that are not inherited. A pairing fault can change its name when its
/// neighbours go, so it is inherited if its unit was already at fault. Any other, if its rule was.
fn new_errors(input: &History, output: &History, origins: &[Option<usize>]) -> Vec<Violation> {
    let old = errors(input);
    let [old_units, new_units] = [
        oracle::unit_starts(&input.oracle_messages()),
        oracle::unit_starts(&output.oracle_messages()),
    ];
    let faulty: BTreeSet<usize> = old
        .iter()
        .filter(|it| is_about_pairing(it))
        .filter_map(|it| Some(old_units[it.index?]))
        .collect();
    let was_faulty =
        |&index: &usize| origins[index].is_some_and(|origin| faulty.contains(&old_units[origin]));
    let excused: BTreeSet<usize> = (0..output.len())
        .filter(was_faulty)
        .map(|index| new_units[index])
        .collect();
    let mut new = errors(output);
    new.retain(|violation| match violation.index {
        Some(index) if is_about_pairing(violation) => !excused.contains(&new_units[index]),
        // With nothing but debris in the input, there is nothing to send.
        _ => violation.rule != rules::NO_MESSAGES && old.iter().all(|it| it.rule != violation.rule),
    });
    new.extend(output.violations_since(input, origins));
    new
}

fn human_texts(history: &History) -> Vec<String> {
    let human = (0..history.len()).filter(|&index| history.messages[index].is_human());
    let texts = human
        .flat_map(|index| history.blocks(index))
        .filter(|part| part.kind == Kind::Text);
    texts
        .map(|part| part.text().into_owned())
        .filter(|text| !text.trim().is_empty())
        .collect()
}

impl Trial<'_> {
    /// Reads the output back from its text, and holds it to the common laws and to `more`.
    fn holds(
        &self,
        edited: &Edited,
        more: impl FnOnce(&Document, &History) -> Result<(), String>,
    ) -> Result<(), String> {
        let text = self.document.render(edited);
        let judge = || {
            let document = Document::parse(&text).map_err(|error| error.to_string())?;
            let output = document
                .history(self.settings)
                .map_err(|error| error.to_string())?;
            ensure(output.len() == edited.origins.len(), || {
                "the origins are not the output's".into()
            })?;
            let mut touched = vec![false; self.input.len() + 1];
            for change in edited
                .changes
                .iter()
                .filter(|change| change.action != Action::Moved)
            {
                touched[change.indices.clone()].fill(true);
            }
            let mut accounted = touched.clone();
            for (index, origin) in edited
                .origins
                .iter()
                .enumerate()
                .filter_map(|(index, origin)| Some((index, (*origin)?)))
            {
                accounted[origin] = true;
                // A reply gains the placeholder that is noted at its call.
                let same = output.raw(index) == self.input.raw(origin)
                    || touched[origin]
                    || output.raw(index).contains(crate::NEVER_RAN);
                ensure(same, || {
                    format!("message {origin} was changed without a word")
                })?;
            }
            ensure(!accounted[..self.input.len()].contains(&false), || {
                "a message was dropped without a word".into()
            })?;

            let new = new_errors(self.input, &output, &edited.origins);
            ensure(new.is_empty(), || format!("the output has {}", new[0]))?;
            let is_reported = errors(&output)
                .iter()
                .filter(|it| it.rule != PENDING_CALL)
                .eq(&edited.faults);
            ensure(is_reported, || {
                format!(
                    "the output's errors are not those reported, {:?}",
                    edited.faults
                )
            })?;
            more(&document, &output)
        };
        judge().map_err(|law| format!("{law}\ninput:  {}\noutput: {text}", self.document.text()))
    }

    fn cut_holds(
        &self,
        result: &Result<Edited, EditError>,
        budget: Option<u64>,
    ) -> Result<(), String> {
        match result {
            Ok(edited) => self.holds(edited, |_, output| {
                let tokens = count(output, &self.counting).tokens;
                ensure(budget.is_none_or(|budget| tokens <= budget), || {
                    format!("the output has {tokens} tokens, over {budget:?}")
                })
            }),
            &Err(EditError::Cut(Error::CannotFit {
                needed,
                budget: stated,
            })) => ensure(Some(stated) == budget && needed > stated, || {
                format!("needs {needed} of {stated}, and yet cannot fit")
            }),
            Err(EditError::Cut(Error::NoSuchEdge)) => Ok(()),
            Err(other) => Err(other.to_string()),
        }
    }

    fn repair_holds(&self) -> Result<(), String> {
        let repaired = |history: &History| {
            repair(history, &RepairOptions::default()).map_err(|error| error.to_string())
        };
        self.holds(&repaired(self.input)?, |document, output| {
            let was_valid = errors(self.input).is_empty();
            ensure(
                !was_valid || document.text() == self.document.text(),
                || "a valid history was changed".into(),
            )?;
            let unpaired = oracle::check(&output.oracle_messages(), output.adjacency());
            ensure(unpaired.is_empty(), || format!("still {}", unpaired[0]))?;
            let mut kept = human_texts(output).into_iter();
            let lost = human_texts(self.input)
                .into_iter()
                .find(|text| !kept.any(|candidate| candidate == *text));
            ensure(lost.is_none(), || {
                format!("the user's words {lost:?} are gone or out of order")
            })?;
            let again = document.render(&repaired(output)?);
            ensure(again == document.text(), || {
                format!("a second repair gives {again}")
            })
        })
    }
}
