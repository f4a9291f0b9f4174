//! The rules by which a chat history, and whatever trimmed it, are judged.
//!
//! ```
//! use trimcheck_oracle::{Adjacency, check, check_each, parse_notation};
//!
//! let history = parse_notation("T(c1) H A")?;
//! let violations = check(&history, Adjacency::Required);
//! assert_eq!(violations[0].rule.name, "orphan-result");
//! assert_eq!(violations[0].index, Some(0));
//! # Ok::<(), trimcheck_oracle::NotationError>(())
//! ```
//!
//! [`check`] judges one history. [`Trial::judge`] judges what a trimmer or summarizer made of one.
//! Both return violations as data, and the code favours being plainly right over being quick.
//!
//! This crate must not know about JSON, providers or processes, and it shares no code and no types
//! with `trimcheck-core`: one bug would blind both.

mod blame;
mod candidates;
mod judge;
mod losses;
mod message;
mod notation;
mod pairing;
mod provenance;
pub mod rules;
mod split;
mod structure;
mod trial;
mod units;

pub use message::{Ids, Message, Role};
pub use notation::{NotationError, notation, parse_notation};
pub use rules::{Level, Levels, Quote, Rule, Violation};
pub use structure::{Adjacency, check, check_each, is_sound};
pub use trial::{
    CutoffTerms, Keep, Origin, Outcome, Output, Portion, Strategy, Terms, TextFate, Trial,
    TrimTerms,
};
pub use units::unit_starts;
