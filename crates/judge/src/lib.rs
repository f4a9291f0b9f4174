//! Says whether an output is right for an input, with no target at hand.
//!
//! ```
//! use trimcheck_judge::{Answer, Ask, Contract, Conversation, Format, Input, Scale, judge};
//! use trimcheck_judge::{Terms, TrimTerms};
//!
//! let messages = [
//!     r#"{"role":"user","content":"Weather?"}"#,
//!     r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"}}]}"#,
//!     r#"{"role":"tool","tool_call_id":"c1","content":"18 C"}"#,
//! ];
//! let contract = Contract::new("mine", Ask::trim()).in_format(Format::OpenAiChat);
//! let given = Conversation::parse(Format::OpenAiChat, &messages)?;
//! let input = Input::read(Scale::new(&contract, &given, None))?;
//!
//! let answer = Answer::Json(vec![messages[2].into()]);
//! let verdict = judge(input, &Terms::Trim(TrimTerms::new(1)), answer);
//! assert_eq!(verdict.violations[0].rule.name, "orphan-result");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`judge()`] traces the output to the input, and joins the oracle's rules with the provider's.
//! [`Playthrough`] adds the rules that take many turns, and [`excuses`] says what is not held against a
//! target. [`wire`] judges a whole agent by its requests. This crate must not know about processes, threads, files or clocks.

mod answer;
mod contract;
mod conversation;
mod damage;
mod effects;
pub mod excuses;
mod fate;
mod growth;
mod identify;
mod list;
mod mistakes;
mod names;
mod returned;
pub mod rules;
mod scale;
mod sendable;
mod turns;
mod verdict;
pub mod wire;
mod witness;

pub use answer::{Answer, Breakdown};
pub use contract::{BudgetUnit, Contract, Op};
pub use conversation::Conversation;
pub use effects::{Effect, Harm};
pub use mistakes::is_mistake;
pub use returned::INDEX_FOR_TRIM;
pub use scale::{Gauge, Scale};
pub use trimcheck_cases::Ask;
pub use trimcheck_formats::Format;
pub use trimcheck_oracle::{CutoffTerms, Keep, Terms, TrimTerms};
pub use turns::{LateResult, Playthrough};
pub use verdict::{Input, Verdict, judge};
pub use witness::{Difference, Witness};
