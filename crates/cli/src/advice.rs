//! All the advice that names a flag.

use serde_json::{Value, json};
use trimcheck_formats::ReadError;
use trimcheck_harness::{Error, Hint, INDEX_FOR_TRIM, Note, Report};
use trimcheck_targets::{Advice, Language, Program};

use crate::caller::{self, Caller};
use crate::fix;

pub const FOR_PYTHON: Advice = Advice {
    by_arity: [
        " No --unit suits it: wrap it in a function that fills in the other arguments.",
        " It takes no budget: use --unit none, or give its own limit with --unit and --budget N.",
        " Say what its number means: --unit messages, --unit turns, --unit chars, --unit fraction, \
         or --counter WHERE:FUNC for tokens by your own counter.",
        " Leave out --unit and --counter, and it is given `count`.",
    ],
    no_counter: ", or --counter",
    index_for_trim: "; for an index, use --op cutoff",
    which_parameter: "; name it with --budget-parameter",
    fixed_in_tokens: " Say what its limit counts: --unit messages, --unit turns, --unit chars, \
                      or --counter for tokens by your own counter.",
    no_restore: "; name the function that turns one back into a message with --restore, or if it is a summary pass --summarizes",
    unconverted: " (if your type cannot hold it, leave its feature out with --without)",
    no_interpreter: "; name another with --interpreter",
    missing_package: " (--interpreter picks another Python)",
    no_request: ". Make its client after these variables are set, and give it no base URL of its own. \
                 One that reads none of them takes TRIMCHECK_URL, or in a command {url}:",
    tool_failed: ". If the tool needs real arguments, give them, as in --tool NAME=JSON:",
    always_forced: ". Name the tool that takes its answer with --answer-tool:",
    remembers: ": keep its session in {tmp}, a new folder for each case, which is also in TRIMCHECK_TMP",
};

pub const FOR_NODE: Advice = Advice {
    by_arity: [
        FOR_PYTHON.by_arity[0],
        " It takes no plain number: use --unit none, or give its own limit with --unit and --budget N, \
         or name the key of its options with --unit and --budget-parameter KEY.",
        " Say what its number means: --unit messages, --unit turns, --unit chars, --unit fraction, \
         or --counter WHERE:EXPORT for tokens by your own counter.",
        FOR_PYTHON.by_arity[3],
    ],
    ..FOR_PYTHON
};

pub fn on_read_error(error: &ReadError) -> String {
    match &error.likely_pointer {
        Some(pointer) => {
            let pointer = shlex::try_quote(pointer).unwrap_or_default();
            format!("; --pointer {pointer} reads just the list there")
        }
        None if error.needs_pointer => "; --pointer says where the request is".into(),
        None if error.needs_format => "; --format says which one the whole history is in".into(),
        None => String::new(),
    }
}

pub fn on_error(error: &Error) -> String {
    match error {
        Error::NoCaseSuits => "; are --op and --format those of the run that saved them?".into(),
        Error::NoToolNamed(_) => {
            ". It really runs them, so name each that is safe with --tool NAME".into()
        }
        Error::Requests(_, error) => on_read_error(error),
        _ => String::new(),
    }
}

/// The same advice, with each flag as the caller writes it.
pub fn for_caller(advice: &Advice, caller: &Caller) -> Value {
    fn respell(value: &mut Value, caller: &Caller) {
        match value {
            Value::String(text) => *text = caller.respell(text),
            Value::Array(items) => items.iter_mut().for_each(|it| respell(it, caller)),
            Value::Object(members) => members.values_mut().for_each(|it| respell(it, caller)),
            _ => {}
        }
    }
    let mut advice = json!(Advice {
        missing_package: "",
        ..*advice
    });
    respell(&mut advice, caller);
    advice
}

/// `program` is there if the target is the user's own, and so theirs to describe otherwise.
pub fn add_to(report: &mut Report, program: Option<&Program>, caller: &Caller) {
    fn in_package(language: Language, note: Note) -> Option<String> {
        Some(caller::respell(language, &on_own_target(note)?))
    }
    let (wording, needs_op): (fn(Note) -> _, _) = match caller.language() {
        None if program.is_none() => (on_any_target, "a cutoff needs `--op cutoff`"),
        None => (on_own_target, "a cutoff needs `--op cutoff`"),
        Some(Language::Python) => (
            |note| in_package(Language::Python, note),
            "a cutoff needs op=\"cutoff\"",
        ),
        Some(Language::Node) => (
            |note| in_package(Language::Node, note),
            "a cutoff needs op: \"cutoff\"",
        ),
    };
    report.wording = wording;
    for finding in &mut report.findings {
        if finding.violation.message == INDEX_FOR_TRIM {
            finding.violation.cure = Some(needs_op);
        }
    }
    let failed = program.filter(|_| report.errors() > 0 && !report.contract.is_agent);
    report.fix = failed.map(|program| fix::line(program, &report.contract));
}

fn on_own_target(note: Note) -> Option<String> {
    Some(match note {
        Note::Skipped(cases) => format!(
            "skipped {cases} for another operation, format or kind of target, or by --without"
        ),
        Note::Hint(Hint::ForgottenReturn) => {
            "the function never cut, and at times returned nothing at all. Is a `return` missing? If it edits objects in place, pass --convert".into()
        }
        Note::Hint(Hint::OtherFormat(format)) => format!(
            "the function seems to be written for {format} messages, and was given OpenAI's. Pass --format {format}"
        ),
        Note::Hint(Hint::ExpectsObjects) => {
            "the function seems to expect objects, and was given plain JSON. Pass --convert langchain, \
             or --convert WHERE:FUNC to make your own"
                .into()
        }
        Note::Unusual(features) => format!(
            "if your agent never produces {}, pass --without {}, or --without unusual",
            if features.count() == 1 { "that" } else { "those" },
            features.to_string().replace(' ', ""),
        ),
        Note::Raised => {
            "if that exception is how the function declines, name it with --refusal".into()
        }
        Note::SystemLost => {
            "if your agent keeps its system prompt out of this history, pass --without system".into()
        }
        Note::MaySummarize => "if the message that it adds is a summary, pass --summarizes".into(),
        Note::SingleCalls => "only single calls were tried; --turns 20 also feeds its summaries back".into(),
        Note::OnlyWarnings => "--deny RULE makes a warning an error, and shows it in full".into(),
        Note::OldBaseline => {
            "the baseline has files of version 1, each of which hides all of its rule; --save it anew".into()
        }
        Note::NeverCut => {
            "check --unit, or lower the threshold at which the target starts to cut".into()
        }
        Note::NoWindow => "its requests grew with the conversation, to the end. Pass --window N to see what it does at the model's limit, or --messages 300 for a limit in messages".into(),
        Note::NoMemory => "no request held an earlier turn. If the agent should remember them, its session is not kept between prompts".into(),
        Note::WindowNotMet => "no request came near the window. Pass a smaller --window".into(),
        Note::BadDay(features) => format!(
            "to leave out such replies, pass --without {}, or --without bad-day",
            features.to_string().replace(' ', ""),
        ),
        Note::TooShort => "leave out --cases and --time, and the run has enough".into(),
    })
}

fn on_any_target(note: Note) -> Option<String> {
    let is_about_setup = matches!(
        note,
        Note::Raised | Note::SystemLost | Note::MaySummarize | Note::SingleCalls
    );
    on_own_target(note).filter(|_| !is_about_setup)
}
