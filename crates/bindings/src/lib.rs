//! All that the Python and the npm package have in common, so that each has only to convert.
//!
//! A package lends its caller's list as [`Messages`], and gets JSON back from [`answer`]. In the
//! place of messages, that has *recipes*, by which the package makes them of the caller's objects.
//! A [`ResidentRun`] is `verify` or `replay` on one of the caller's functions, and a
//! [`ResidentProvider`] is `serve`.
//!
//! This crate must not know either interpreter, nor any rule or format.

mod commands;
mod counter;
mod error;
mod options;
mod provider;
mod recipe;
mod run;
mod search;
mod shelf;
mod surroundings;
mod window;

pub use commands::answer;
pub use error::CallError;
pub use provider::ResidentProvider;
pub use run::ResidentRun;
pub use shelf::Messages;
pub use trimcheck::run as run_command;
pub use trimcheck_formats::{Clues, MAX_DOCUMENT_BYTES};
pub use trimcheck_targets::{Language, PROVIDER_HOSTS};

/// How deeply a message may nest. It is less than in a file, since the work is done on the
/// caller's stack, which may be small.
pub const MAX_DEPTH: usize = 128;
