//! Reads, checks, counts and edits the requests of LLM providers and frameworks.
//!
//! ```
//! use trimcheck_formats::{Budget, CheckOptions, Document, Settings, TrimOptions, check, trim};
//!
//! let document = Document::parse(r#"{"model": "gpt-4o", "messages": [
//!     {"role": "tool", "tool_call_id": "c1", "content": "18 C"},
//!     {"role": "user", "content": "And tomorrow?"}]}"#)?;
//! let history = document.history(&Settings::default())?;
//! assert_eq!(check(&history, None, &CheckOptions::default())[0].rule.name, "orphan-result");
//!
//! let edited = trim(&history, Budget::Messages(5), &TrimOptions::default())?;
//! assert_eq!(document.render(&edited), r#"{"model": "gpt-4o", "messages": [
//!     {"role": "user", "content": "And tomorrow?"}]}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read a file of requests | [`Records`], then [`Record::documents`] |
//! | read one request, or messages given one by one | [`Document::parse`], [`Document::from_messages`] |
//! | see its messages in neutral terms | [`Document::history`], [`History::oracle_messages`], [`History::texts`] |
//! | judge it | [`check()`], or apart: [`History::provider_violations`], [`History::violations_since`] |
//! | count, cut or mend it | [`count()`], [`trim()`], [`cutoff()`], [`summarize`], [`repair()`] |
//! | write the result | [`Document::render`], or [`Document::patch`] to stream it |
//! | write new messages | [`Format::layout`], [`Format::compose`] |
//!
//! Whatever a command does not change is copied byte for byte. Core chooses the cuts and the oracle
//! judges the pairing; this crate tells both what each format means. It must not know about the
//! generator, child processes or the command line, and it never uses the network.

// In layers: a module uses only those that stand above it here.
mod crowding;
mod error;
mod format;
mod number_set;
mod tariff;
mod unsupported;

mod recipient;

mod history;

mod gist;
mod reader;

pub mod rules;

mod dialects;

mod count;
mod detect;
mod settings;

mod check;
mod document;
mod endpoint;
mod gap;
mod route;
mod shapes;

mod locate;

mod parcel;

mod edit;
mod records;

pub use check::{CheckOptions, check, check_compactly};
pub use count::{Count, CountCache, Counting, Tokenizer, count};
pub use document::Document;
pub use edit::{
    Action, Budget, Change, CutoffOptions, EditError, Edited, OUTCOME_UNKNOWN, Patch,
    RepairOptions, TrimOptions, cutoff, repair, summarize, trim, usual_reserve,
};
pub use error::{ReadError, UnknownName};
pub use format::Format;
pub use gap::Clues;
pub use gist::Gist;
pub use history::{History, Id};
pub use parcel::Parcel;
pub use reader::SUMMARY_HEADING;
pub use recipient::Provider;
pub use records::{Record, Records};
pub use rules::breaches::Violations;
pub use settings::Settings;
pub use trimcheck_cases::{Draft, DraftCall, DraftResult, Feature, Layout, Part, ResultStatus};
pub use trimcheck_core as core;
pub use trimcheck_json::{MAX_DEPTH, MAX_DOCUMENT_BYTES};
pub use trimcheck_oracle as oracle;

/// The role of this name: `system`, `human`, `ai`, `tool` or `summary`. The providers' `user` and
/// `assistant` work too.
///
/// # Errors
///
/// If it is none of them.
pub fn role_named(name: &str) -> Result<trimcheck_core::Role, UnknownName> {
    use trimcheck_core::Role::{Ai, Human, Summary, System, Tool};
    let roles = [
        ("system", System),
        ("human", Human),
        ("user", Human),
        ("ai", Ai),
        ("assistant", Ai),
        ("tool", Tool),
        ("summary", Summary),
    ];
    UnknownName::find("role", name, &roles, |(name, _)| name).map(|(_, role)| role)
}
