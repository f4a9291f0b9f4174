//! Why a call has no answer.

use serde_json::json;
use trimcheck_formats::core::Error as CutError;
use trimcheck_formats::{EditError, ReadError};

use crate::options::Options;

/// Each but the first is an exception of the packages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallError {
    /// The package could not convert a message, and has an exception of its own to raise.
    Unconverted,
    /// An option is unknown, or its value is wrong.
    InvalidOption(String),
    /// The messages are in no format.
    Unreadable(Box<ReadError>),
    /// No edit does what was asked.
    Refused(EditError),
}

impl From<ReadError> for CallError {
    fn from(error: ReadError) -> Self {
        Self::Unreadable(error.into())
    }
}

impl From<EditError> for CallError {
    fn from(error: EditError) -> Self {
        Self::Refused(error)
    }
}

impl CallError {
    pub(crate) fn cannot_fit(needed: u64, budget: u64) -> Self {
        EditError::Cut(CutError::CannotFit { needed, budget }).into()
    }

    /// The exception's class, message and attributes.
    pub(crate) fn to_json(&self, command: &str, options: &Options) -> String {
        let error = |class: &str, message: String, attributes| {
            json!({ "error": class, "message": message, "attributes": attributes }).to_string()
        };
        let refusal = match self {
            Self::Unconverted => return error("Unreadable", String::new(), json!({})),
            Self::InvalidOption(why) => return error("InvalidOption", why.clone(), json!({})),
            Self::Unreadable(it) => {
                let hint = it.needs_format.then(|| {
                    let option = options.spell("format");
                    format!("; `{option}` says which one the whole history is in")
                });
                let message = format!("{}{}", it.cause, hint.unwrap_or_default());
                return error("Unreadable", message, json!({ "index": it.index }));
            }
            Self::Refused(refusal) => *refusal,
        };
        let (class, hint, attributes) = match refusal {
            EditError::Cut(CutError::CannotFit { needed, budget }) => {
                let shorten = options.spell("shorten");
                let hint = match options.has("max-messages") {
                    true => " messages".into(),
                    false if options.is_set("shorten") => " tokens, even shortened".into(),
                    false if command == "trim" => {
                        format!(" tokens; `{shorten}` cuts the text inside messages")
                    }
                    false => " tokens".into(),
                };
                (
                    "CannotFit",
                    hint,
                    json!({ "needed": needed, "budget": budget }),
                )
            }
            EditError::Cut(CutError::NoSuchEdge) => ("NoSuchEdge", String::new(), json!({})),
            EditError::SummaryTooLong { reserve } => {
                let hint = "; pass that as `reserve` to both steps, and summarize again";
                ("SummaryTooLong", hint.into(), json!({ "reserve": reserve }))
            }
            EditError::Unsettled { index }
            | EditError::TooCrowded { index }
            | EditError::Uneditable { index } => {
                ("Uneditable", String::new(), json!({ "index": index }))
            }
            EditError::Cut(_) | EditError::EmptySummary => {
                ("InvalidOption", String::new(), json!({}))
            }
        };
        error(class, format!("{refusal}{hint}"), attributes)
    }
}
