//! Targets that run in a process of their own: a Python or JavaScript function behind a shim, a
//! framework's trimmer behind a preset, or any command that speaks the protocol.
//!
//! [`External::start`] makes a [`Target`](trimcheck_harness::Target) of a [`Program`]. A
//! [`Resident`] is a function behind the same shim, in the process that has loaded this code. An
//! [`Agent`] is either kind, with a mock provider behind it. This crate must not know how cases are made or judged, nor any command line's flags.

mod agent;
mod audition;
mod child;
mod external;
mod pipe;
mod preset;
mod program;
mod prompter;
mod protocol;
#[cfg(unix)]
mod reaper;
mod resident;
mod speaker;

pub use agent::Agent;
pub use external::External;
pub use preset::Preset;
pub use program::{Advice, Function, Language, Overrides, Program};
pub use resident::{Errand, Mailbox, Resident};
pub use trimcheck_provider::{ModelOptions, PROVIDER_HOSTS};
