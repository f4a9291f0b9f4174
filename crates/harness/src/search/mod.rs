//! Runs: many generated cases, or stored ones.

mod census;
mod hunt;
mod minimize;
mod plan;
mod replay;
mod scripts;
mod settings;
mod sizing;
mod transcripts;

pub(crate) use census::Census;
pub use hunt::verify;
pub use minimize::examine;
pub use replay::replay;
pub use settings::{Limit, Settings, Shard};
pub use transcripts::Transcripts;
