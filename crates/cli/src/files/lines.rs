//! Text for an output. What may be far larger than its input is made only as it is written.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
use trimcheck_harness::terminal_safe;

/// Less than this many items are made into text at once, on the thread that found them.
const MANY: usize = 256;

type WriteLater = dyn Fn(&mut SafeWriter) -> io::Result<()> + Send + Sync;

#[derive(Default)]
pub struct Lines {
    text: Vec<u8>,
    later: Option<Box<WriteLater>>,
}

impl Lines {
    pub fn one(line: impl Display) -> Self {
        let text = format!("{}\n", terminal_safe(&line.to_string())).into();
        Self { text, later: None }
    }

    /// What `write` makes of about so many items.
    pub fn of(
        items: usize,
        write: impl Fn(&mut SafeWriter) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let mut lines = Self::default();
        if items < MANY {
            // Writing to memory does not fail.
            _ = write(&mut SafeWriter(&mut lines.text));
        } else {
            lines.later = Some(Box::new(write));
        }
        lines
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.text)?;
        (self.later.iter()).try_for_each(|write| write(&mut SafeWriter(out)))
    }
}

/// Users' text stays text in all that it writes.
pub struct SafeWriter<'w>(&'w mut dyn Write);

impl SafeWriter<'_> {
    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        self.0
            .write_all(terminal_safe(&line.to_string()).as_bytes())?;
        self.0.write_all(b"\n")
    }

    /// A line of JSON that is never whole in memory.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        value.serialize(&mut serde_json::Serializer::with_formatter(
            &mut *self.0,
            SafeStrings,
        ))?;
        self.0.write_all(b"\n")
    }
}

struct SafeStrings;

impl serde_json::ser::Formatter for SafeStrings {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(terminal_safe(text).as_bytes())
    }
}

/// A JSON object of these members, in this order. Unlike `json!`, it copies none of them.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        #[allow(non_camel_case_types, reason = "each member's type is named after it")]
        let members = {
            #[derive(serde::Serialize)]
            struct Members<$($key),*> { $($key: $key),* }
            Members { $($key: $value),* }
        };
        members
    }};
}
pub(super) use object;

/// A JSON list whose items are made one at a time.
pub struct Streamed<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
