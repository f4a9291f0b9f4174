//! Trims an LLM chat history, or finds where to split it for a summary, without ever parting a
//! tool call from its result and without going over the budget.
//!
//! ```
//! use trimcheck_core::{Message, Role, TrimOptions, trim};
//!
//! enum Turn {
//!     User(&'static str),
//!     Call { id: &'static str },
//!     Output { id: &'static str, text: &'static str },
//! }
//!
//! impl Message for Turn {
//!     type Id = str;
//!
//!     fn role(&self) -> Role {
//!         match self {
//!             Turn::User(_) => Role::Human,
//!             Turn::Call { .. } => Role::Ai,
//!             Turn::Output { .. } => Role::Tool,
//!         }
//!     }
//!
//!     fn calls(&self) -> impl Iterator<Item = &str> {
//!         if let Turn::Call { id } = self { Some(*id) } else { None }.into_iter()
//!     }
//!
//!     fn results(&self) -> impl Iterator<Item = &str> {
//!         if let Turn::Output { id, .. } = self { Some(*id) } else { None }.into_iter()
//!     }
//! }
//!
//! let history = [
//!     Turn::User("Fix the build"),
//!     Turn::Call { id: "c1" },
//!     Turn::Output { id: "c1", text: "3 errors" },
//!     Turn::Call { id: "c2" },
//!     Turn::Output { id: "c2", text: "ok" },
//! ];
//!
//! // Room for four messages. The last four would lose the task, so a whole round goes.
//! let trimmed = trim(&history, 4, &TrimOptions::default(), |_| 1)?;
//! assert_eq!(trimmed.kept().collect::<Vec<_>>(), [0, 3, 4]);
//! # Ok::<(), trimcheck_core::Error>(())
//! ```
//!
//! The crate reads your own message type through [`Message`] and answers with indices: it never
//! copies or edits a message. It asks for a message's cost at most once, and only near what it
//! keeps, since a cost may mean running a tokenizer. A trim reads from the end, so its time follows
//! what it keeps and not the length of the history.
//!
//! It must not know about JSON, providers, tokenizers or I/O, and it shares no code with
//! `trimcheck-oracle`, which judges it.
//!
//! # Words
//!
//! - A result belongs to the **nearest earlier** call with its id. Ids may repeat across turns.
//! - A **unit** is kept or dropped whole: messages linked by a call and its result or by
//!   [`Message::joins_previous`], or any other single message.
//! - Calls that lack results are **pending** if only their own results follow, or if they are
//!   pinned. Their tools are still to answer.
//! - **Debris** is what no provider accepts; see [`Fault`]. It is dropped and reported.
//! - The **system prompt** is the run of system messages at the start. The **task** is the latest
//!   human message.

mod cut;
mod cutoff;
mod error;
mod ledger;
mod message;
mod pairing;
mod runs;
mod split;
mod trim;
mod trimmed;
mod units;

pub use cutoff::{Cutoff, CutoffOptions, Keep, cutoff, cutoff_index};
pub use error::Error;
pub use message::{Message, Role};
pub use pairing::Fault;
pub use trim::{Strategy, TrimOptions, stepped, trim};
pub use trimmed::{Reason, Trimmed};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
