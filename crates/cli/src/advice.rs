//! All the advice that names a flag.

use trimcheck_formats::ReadError;
use trimcheck_harness::{Error, INDEX_FOR_TRIM, Note, Report};
use trimcheck_targets::Advice;

pub const FOR_PYTHON: Advice = Advice {
    by_arity: [
        " No --unit suits it: wrap it in a function that fills in the other arguments.",
        " It takes no budget: use --unit none.",
        " Say what its number means: --unit messages, --unit turns, --unit chars, \
         or --counter WHERE:FUNC for tokens by your own counter.",
        " Leave out --unit and --counter, and it is given `count`.",
    ],
    no_counter: ", or --counter",
    index_for_trim: "; for an index, use --op cutoff",
    cutoff_without_number: "; for a summarizer that takes no number, leave out `--op cutoff`",
    no_interpreter: "; name another with --interpreter",
    missing_package: " (--interpreter picks another Python)",
};

pub const FOR_NODE: Advice = Advice {
    by_arity: [
        FOR_PYTHON.by_arity[0],
        " It takes no plain number: use --unit none, or wrap it in a function that passes the budget.",
        " Say what its number means: --unit messages, --unit turns, --unit chars, \
         or --counter WHERE:EXPORT for tokens by your own counter.",
        FOR_PYTHON.by_arity[3],
    ],
    ..FOR_PYTHON
};

pub fn on_read_error(error: &ReadError) -> &'static str {
    match error.needs_pointer {
        true => "; --pointer says where the request is",
        false => "",
    }
}

pub fn on_error(error: &Error) -> &'static str {
    match error {
        Error::NoCaseSuits => "; are --op and --format those of the run that saved them?",
        Error::Requests(_, error) => on_read_error(error),
        _ => "",
    }
}

/// `is_users` says whether the target is the user's own, and so theirs to describe otherwise.
pub fn add_to(report: &mut Report, is_users: bool) {
    report.wording = if is_users {
        on_own_target
    } else {
        on_any_target
    };
    for finding in &mut report.findings {
        if finding.violation.message == INDEX_FOR_TRIM {
            finding.violation.cure = Some("a cutoff needs `--op cutoff`");
        }
    }
}

fn on_own_target(note: Note) -> Option<String> {
    Some(match note {
        Note::Skipped(cases) => format!(
            "skipped {cases} for another operation, format or kind of target, or by --without"
        ),
        Note::Unusual(feature) => {
            let meaning = feature.meaning();
            format!(
                "{feature}: {meaning} If your agent never allows that, pass --without {feature}"
            )
        }
        Note::Raised => {
            "if that exception is how the function declines, name it with --refusal".into()
        }
        Note::OnlyWarnings => "--deny RULE makes a warning an error, and shows it in full".into(),
        Note::NeverCut => {
            "check --unit, or lower the threshold at which the target starts to cut".into()
        }
    })
}

fn on_any_target(note: Note) -> Option<String> {
    on_own_target(note).filter(|_| !matches!(note, Note::Unusual(_) | Note::Raised))
}
