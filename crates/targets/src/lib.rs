//! Targets that run in a process of their own: a Python or JavaScript function behind a shim, a
//! framework's trimmer behind a preset, or any command that speaks the protocol.
//!
//! [`External::start`] makes a [`Target`](trimcheck_harness::Target) of a [`Program`]. This crate
//! must not know how cases are made or judged, nor any command line's flags.

mod child;
mod external;
mod preset;
mod program;
mod protocol;

pub use external::External;
pub use preset::Preset;
pub use program::{Advice, Function, Language, Overrides, Program};
