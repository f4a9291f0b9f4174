//! JSON that remembers where each value is, so that untouched bytes are copied, never rewritten.
//!
//! ```
//! use trimcheck_json::{Rewrite, Tape};
//!
//! let tape = Tape::parse(r#"{"price": 1.50, "note": "old"}"#).unwrap();
//! let mut rewrite = Rewrite::default();
//! rewrite.remove(tape.root().get("note").unwrap());
//! assert_eq!(rewrite.apply(tape.root()), r#"{"price": 1.50}"#);
//! ```
//!
//! [`Chunks`] splits a file into documents. This crate must not know what any of them means.

mod case;
mod chunks;
mod node;
mod parse;
mod rewrite;
mod tape;
pub mod template;
mod text;

pub use case::KeyCase;
pub use chunks::{Chunk, Chunks, Position};
pub use parse::{MAX_DEPTH, MAX_DOCUMENT_BYTES, SyntaxError};
pub use rewrite::Rewrite;
pub use tape::{Json, Tape};
pub use text::{EscapedOffsets, has_half_surrogate, push_quoted, quoted};
