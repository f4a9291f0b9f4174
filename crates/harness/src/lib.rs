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
//! Anything else is tested by implementing [`Target`]. With one job, it is only ever called on the
//! caller's thread.
//!
//! This crate takes cases from `trimcheck-cases`, puts them to a target, and has `trimcheck-judge`
//! judge the answers. It must not know about child processes or command lines, and it decides no
//! rule about a history itself.

pub mod bench;
mod closure;
mod error;
mod report;
mod search;
mod session;
mod store;
mod target;

pub use closure::{Closure, catch_panic};
pub use error::Error;
pub use report::{
    Coverage, Ending, Finding, Hint, Minimality, Note, Report, Standing, terminal_safe,
};
pub use search::{Limit, Settings, Shard, Transcripts, examine, replay, verify};
pub use session::{Run, Session};
pub use store::{Expect, Expectation, RequestCase, SavedCase, StoredCases, TermsOptions};
pub use target::{AgentCase, Connection, Pace, Patience, Question, Reply, Target};
pub use trimcheck_cases::{Ask, Case, Entry, Feature, Features, Workload, total_cost};
pub use trimcheck_judge::{
    Answer, Breakdown, BudgetUnit, Contract, Conversation, Format, INDEX_FOR_TRIM, Op, is_mistake,
    rules, wire,
};
pub use trimcheck_oracle::{Level, Levels, Message, Role, Rule, Terms};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries.md")]
struct LibrariesPage;
