//! What must hold for any input, as checks that property tests and fuzz targets call.

mod asked;
mod disguises;

use serde::de::IgnoredAny;
use trimcheck_core as core;
use trimcheck_formats::{
    Action, Budget, CheckOptions, CutoffOptions, Document, EditError, Edited, Format, History,
    OUTCOME_UNKNOWN, Provider, Records, RepairOptions, Settings, Tokenizer, TrimOptions, check,
    count, repair, summarize, trim,
};
use trimcheck_judge::excuses::{errors, new_errors};
use trimcheck_oracle::rules::PENDING_CALL;
use trimcheck_oracle::{self as oracle, CutoffTerms, Keep, Role, Strategy, Terms, TrimTerms};

pub use self::asked::Asked;
pub use self::disguises::disguises_hold;

const SUMMARY: &str = "In short.";

/// Any bytes can be read without a panic and written back unchanged, and whatever reads as a
/// request can be checked, counted, trimmed and repaired into another.
///
/// # Errors
///
/// Says which law was broken.
pub fn round_trip(bytes: &[u8]) -> Result<(), String> {
    let (mut written, mut is_other_kind) = (Vec::new(), false);
    for record in Records::new(bytes) {
        let record = record.map_err(text)?;
        let mut read = 0;
        for parcel in record.parcels("") {
            let whole = &record.bytes()[read..][..parcel.size];
            written.extend(whole);
            read += whole.len();
            is_other_kind = parcel
                .documents
                .iter()
                .any(|it| it.as_ref().is_err_and(|it| it.is_unsupported));
            for document in parcel.documents.iter().flatten() {
                ensure(document.text().as_bytes() == whole, || {
                    format!("{:?} is not its parcel's text", document.text())
                })?;
                is_json(document.text())?;
                if let Ok(history) = document.history(&Settings::default()) {
                    commands_survive(document, &history)?;
                }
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
    // A binary file is refused by its start, and the rest is not read.
    let is_refused = is_other_kind && bytes.starts_with(&written);
    ensure(
        written == bytes || is_refused || is_utf16 || is_blank,
        || format!("written back as {:?}", String::from_utf8_lossy(&written)),
    )
}

/// One value or more, as a history with a message on each line is.
fn is_json(values: &str) -> Result<(), String> {
    let unmarked = values.replace('\u{feff}', "");
    let mut stream = serde_json::Deserializer::from_str(&unmarked).into_iter::<IgnoredAny>();
    ensure(stream.all(|value| value.is_ok()), || {
        format!("serde_json refuses {values:?}")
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
        summarize(
            history,
            SUMMARY,
            &CutoffOptions::new(core::Keep::Messages(1)),
        ),
        repair(history, &RepairOptions::default()),
    ];
    for edited in outputs.iter().flatten() {
        let written = document.render(edited);
        ensure(
            !edited.changes.is_empty() || written == document.text(),
            || format!("changed without a word, to {written}"),
        )?;
        if document.pointer().is_some() || document.list().sequence_break().is_some() {
            is_json(&written)?;
            continue;
        }
        let output = Document::parse(&written)
            .map_err(|error| format!("{error} in the output {written}"))?;
        output
            .history(&history.format().into())
            .map_err(|error| format!("{error} in the output {written}"))?;
    }
    Ok(())
}

/// Models under which a format's rules differ.
fn models(format: Format) -> &'static [(Option<Provider>, &'static str)] {
    match format {
        Format::OpenAiChat => &[
            (None, ""),
            (None, "mistral-large-latest"),
            (None, "deepseek-reasoner"),
            (None, "Qwen/Qwen3.5-9B"),
            (None, "gemma-3-27b-it"),
            (None, "kimi-k2.5"),
            (None, "MiniMax-M2.5"),
            (None, "glm-5"),
            (None, "gemini-3.6-flash"),
            (None, "gpt-4o"),
            (None, "groq/llama-3.3-70b"),
            (Some(Provider::LlamaCpp), "devstral-24b"),
        ],
        Format::OpenAiResponses => &[(None, ""), (None, "deepseek-v4-flash"), (None, "gpt-5.2")],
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
        Format::LangChain | Format::AiSdk | Format::PydanticAi => &[
            (None, ""),
            (None, "claude-opus-5-5"),
            (None, "gemini-3.6-flash"),
            (Some(Provider::Bedrock), "amazon.nova-pro-v1:0"),
        ],
    }
}

/// Hands out small numbers from the bits of one.
struct Digits(u64);

impl Digits {
    fn below(&mut self, bound: usize) -> usize {
        let bound = bound.max(1) as u64;
        let choice = self.0 % bound;
        self.0 /= bound;
        choice as usize
    }
}

/// The output of `trim` (also shortening), `summarize` and `repair` breaks no rule that the input
/// kept, fits, and keeps untouched messages byte for byte. A refusal is true. `repair` also loses no human text,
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
    let mut digits = Digits(option_bits);
    let (provider, model) = models(format)[digits.below(models(format).len())];
    let settings = Settings {
        format: Some(format),
        provider,
        model: (!model.is_empty()).then(|| model.into()),
    };
    let document = Document::parse(request).map_err(text)?;
    let input = document.history(&settings).map_err(text)?;
    let original = Original {
        document: &document,
        input: &input,
        settings: &settings,
    };

    let mut trim = TrimTerms::new(budget);
    trim.keep_task = digits.below(2) == 0;
    trim.keep_system = digits.below(4) != 3;
    if digits.below(4) == 3 {
        trim.strategy = Strategy::First;
    }
    trim.step = if digits.below(4) == 3 { budget / 4 } else { 0 };
    if digits.below(8) == 7 {
        trim.start_on = vec![Role::Human];
    }
    if digits.below(8) == 7 {
        trim.end_on = vec![Role::Human, Role::Tool];
    }
    if digits.below(4) == 3 && !input.is_empty() {
        trim.pins.push(digits.below(input.len()));
    }
    let mut cutoff = CutoffTerms::new(Keep::Messages(digits.below(8) as u64));
    (cutoff.keep_task, cutoff.pins) = (trim.keep_task, trim.pins.clone());
    cutoff.budget = (digits.below(2) == 0).then_some(budget);

    let answers = |terms, shorten| {
        let asked = Asked { terms, shorten };
        let answered = original.cut_holds(&asked);
        answered.map_err(|law| format!("{asked:?} for {model:?}: {law}"))
    };
    let whole = answers(Terms::Trim(trim.clone()), false)?;
    let shortened = answers(Terms::Trim(trim), true)?;
    ensure(shortened || !whole, || {
        format!("shortening refuses what fits whole: {request}")
    })?;
    answers(Terms::Cutoff(cutoff), false)?;
    original
        .results_survive()
        .map_err(|law| format!("a trim with room for all, for {model:?}: {law}"))?;
    let repaired = original.repair_holds();
    repaired.map_err(|law| format!("repair for {model:?}: {law}"))
}

struct Original<'a> {
    document: &'a Document<'a>,
    input: &'a History<'a>,
    settings: &'a Settings,
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn ensure(holds: bool, law: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(law()) }
}

/// A trim with room for all. Nothing if the history starts or ends where its provider lets none.
fn uncut(input: &History, options: &TrimOptions) -> Result<Option<Edited>, String> {
    let edited = match trim(input, Budget::Messages(u64::MAX), options) {
        Err(EditError::Cut(core::Error::NoSuchEdge)) => return Ok(None),
        other => other.map_err(text)?,
    };
    let is_cut =
        |reason: &str| reason.contains("beyond the cut") || reason.contains("may not start");
    Ok(Some(edited).filter(|it| !it.changes.iter().any(|change| is_cut(&change.reason))))
}

fn answered_calls(history: &History) -> usize {
    let (mut open, mut answered) = (Vec::new(), 0);
    for message in history.oracle_messages() {
        for id in message.results {
            answered += usize::from(open.contains(&id));
            open.retain(|&it| it != id);
        }
        open.extend(message.calls);
    }
    answered
}

fn human_texts(history: &History) -> Vec<String> {
    let messages = history.oracle_messages();
    let human = (0..history.len()).filter(|&index| messages[index].is_human());
    let texts = human.flat_map(|index| history.own_texts(index));
    texts
        .filter(|text| !text.trim().is_empty())
        .map(String::from)
        .collect()
}

impl Original<'_> {
    /// Reads the output back from its text, and holds it to the common laws and to `more`.
    fn holds(
        &self,
        edited: &Edited,
        more: impl FnOnce(&Document, &History) -> Result<(), String>,
    ) -> Result<(), String> {
        let written = self.document.render(edited);
        let judge = || {
            let document = Document::parse(&written).map_err(text)?;
            let output = document.history(self.settings).map_err(text)?;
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
                    || output.raw(index).contains(OUTCOME_UNKNOWN);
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
                .into_iter()
                .filter(|it| it.rule != PENDING_CALL)
                .eq(edited.faults.iter());
            ensure(is_reported, || {
                format!(
                    "the output's errors are not those reported, {:?}",
                    Vec::from_iter(edited.faults.iter())
                )
            })?;
            more(&document, &output)
        };
        judge().map_err(|law| format!("{law}\ninput:  {}\noutput: {written}", self.document.text()))
    }

    /// Whether the command answers. It holds to the laws either way.
    fn cut_holds(&self, asked: &Asked) -> Result<bool, String> {
        let budget = asked.terms.budget();
        let fits = |_: &Document, output: &History| {
            let tokens = count(output, &Tokenizer::Approx.into()).tokens;
            let is_within = budget.is_none_or(|budget| tokens <= budget);
            ensure(is_within, || format!("{tokens} tokens are over the budget"))
        };
        match asked.run(self.input, budget) {
            Ok(edited) => self
                .holds(&edited, fits)
                .and_then(|()| asked.replaces_only_the_summarized(self.input, &edited))
                .map(|()| true),
            Err(EditError::Cut(refusal)) => {
                (asked.refusal_holds(self.document, self.settings, refusal))
                    .map(|()| false)
                    .map_err(|law| format!("{law}\ninput: {}", self.document.text()))
            }
            Err(EditError::SummaryTooLong { reserve }) => (asked
                .reserve_holds(self.input, reserve))
            .map(|()| false)
            .map_err(|law| format!("{law}\ninput: {}", self.document.text())),
            Err(other) => Err(other.to_string()),
        }
    }

    /// With room for all, each call's first result stays, whatever else is wrong with its exchange.
    fn results_survive(&self) -> Result<(), String> {
        let Some(edited) = uncut(self.input, &TrimOptions::default())? else {
            return Ok(());
        };
        self.holds(&edited, |_, output| {
            let [before, after] = [self.input, output].map(answered_calls);
            ensure(after >= before, || {
                format!("{before} calls had a result, and {after} have")
            })
        })
    }

    fn repair_holds(&self) -> Result<(), String> {
        let repaired = |history: &History| repair(history, &RepairOptions::default()).map_err(text);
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
