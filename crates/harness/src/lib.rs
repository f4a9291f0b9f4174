//! Hunts for histories on which a trimmer goes wrong, shrinks them and reports them.
//!
//! A Rust closure can be verified from an ordinary `#[test]`:
//!
//! ```
//! use trimcheck_harness::{Closure, Entry, Settings, total_cost, verify};
//!
//! let drop_oldest = Closure::trim("drop_oldest", |mut history: &[Entry], budget| {
//!     while total_cost(history) > budget {
//!         history = &history[1..];
//!     }
//!     history.to_vec()
//! });
//! let report = verify(&drop_oldest, &Settings::cases(2_000))?;
//!
//! // In your own test: `assert!(report.passed(), "{report}")`.
//! let orphan = report.finding("orphan-result").unwrap();
//! assert_eq!(orphan.input(), "H A(c1) T(c1)");
//! assert_eq!(orphan.output().unwrap(), "T(c1)");
//! # Ok::<(), trimcheck_harness::Error>(())
//! ```
//!
//! This crate joins the others: it takes cases from `trimcheck-cases`, writes them in a format with
//! `trimcheck-formats`, calls a [`Target`], and has `trimcheck-oracle` judge the answer. It must not
//! know about command lines or terminals, and it decides no pairing rule itself.

pub mod bench;
mod error;
pub mod fuzz;
mod judging;
pub mod model;
mod report;
pub mod rules;
mod search;
mod store;
mod targets;
pub mod zoo;

pub use error::Error;
pub use judging::{Run, Session};
pub use report::{Coverage, Ending, Finding, Minimality, Report, Standing};
pub use search::{Limit, Settings, Shard, Transcripts, replay, verify};
pub use store::{SavedCase, StoredCases};
pub use targets::{
    Answer, Closure, Contract, Core, External, Function, Language, Op, Overrides, Preset, Program,
    Target, Unit,
};
pub use trimcheck_cases::{Case, Entry, Feature, Features, Workload, total_cost};
pub use trimcheck_oracle::{Level, Levels, Message, Role, Rule, Terms};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryPage;
