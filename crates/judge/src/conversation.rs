//! A history as a target is given it, or leaves it.

use trimcheck_cases::{Entry, mark};
use trimcheck_formats::{Document, Format, History, Layout, ReadError};

use crate::contract::Contract;
use crate::list::List;
use crate::names::Names;

/// A format, and its layout for the provider at hand.
pub(crate) type Writer = (Format, Layout);

/// The outline of each message and, in a format, their JSON.
#[derive(Debug, Default)]
pub struct Conversation {
    pub(crate) entries: Vec<Entry>,
    pub(crate) list: Option<List>,
    /// Its texts are somebody's own, and cannot be written again from its outlines.
    pub(crate) is_real: bool,
}

impl Conversation {
    /// Writes a generated history in `format`. Each message then costs what its JSON does.
    ///
    /// # Errors
    ///
    /// This and the other constructors fail if the JSON is past the limits of size or nesting.
    pub fn generate(format: Option<Format>, history: &[Entry]) -> Result<Self, ReadError> {
        Self::write(format.map(|it| (it, it.layout())), history)
    }

    /// The same, as suits the format and the provider of `contract`.
    pub fn generate_for(contract: &Contract, history: &[Entry]) -> Result<Self, ReadError> {
        Self::write(contract.writer(), history)
    }

    fn write(writer: Option<Writer>, history: &[Entry]) -> Result<Self, ReadError> {
        let mut builder = Builder::new(writer);
        let mut entries = writer.map_or_else(|| history.to_vec(), |(_, it)| it.fit(history));
        if writer.is_some() {
            mark(&mut entries);
        }
        for (entry, after_reasoning) in entries.iter().zip(after_reasoning(&entries)) {
            builder.compose(entry.clone(), after_reasoning);
        }
        builder.finish()
    }

    /// Real messages, which a target is given just as they are. A marker is its message's index.
    pub fn record(history: &History) -> Result<Self, ReadError> {
        // A line break in valid JSON is only ever spacing, and a protocol of lines has no room for it.
        let one_line = |at| history.raw(at).replace(['\n', '\r'], "");
        let messages: Vec<String> = (0..history.len()).map(one_line).collect();
        let list = List::new(Document::from_messages(&messages)?);
        let shapes = Names::default().shapes(history).into_iter().enumerate();
        let entry = |(at, shape)| Entry {
            marker: at as u32,
            cost: list.cost(at),
            ..Entry::new(shape)
        };
        Ok(Self {
            entries: shapes.map(entry).collect(),
            // A saved case is read back in this way too.
            is_real: !list.text().contains("\"[m"),
            list: Some(list),
        })
    }

    /// The same, from the JSON of each message.
    pub fn parse(format: Format, messages: &[impl AsRef<str>]) -> Result<Self, ReadError> {
        Self::record(&Document::from_messages(messages)?.history(&format.into())?)
    }

    /// Some of the messages that were [recorded](Self::record), known by their markers.
    pub fn excerpt(&self, history: &[Entry]) -> Result<Self, ReadError> {
        let json = |entry: &Entry| self.json(entry.marker as usize).unwrap_or("null");
        let messages: Vec<&str> = history.iter().map(json).collect();
        let list = List::new(Document::from_messages(&messages)?);
        Ok(Self {
            entries: history.to_vec(),
            list: Some(list),
            is_real: self.is_real,
        })
    }

    /// The messages at these indices, with nothing to parse.
    pub(crate) fn of_only(&self, kept: &[usize]) -> Self {
        Self {
            entries: kept.iter().map(|&at| self.entries[at].clone()).collect(),
            list: self.list.as_ref().map(|list| list.of_only(kept)),
            is_real: self.is_real && !kept.is_empty(),
        }
    }

    /// The outline of each message.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The JSON of one message.
    pub fn json(&self, at: usize) -> Option<&str> {
        Some(self.list.as_ref()?.message(at)?.raw())
    }

    /// The JSON of each message.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|at| self.json(at))
    }

    /// The JSON of the list of all messages, on one line.
    pub fn text(&self) -> Option<&str> {
        Some(self.list.as_ref()?.text())
    }
}

/// For each message, whether it was generated along with a reasoning item before it.
pub(crate) fn after_reasoning(entries: &[Entry]) -> impl Iterator<Item = bool> {
    entries.iter().scan(false, |reasoned, entry| {
        let follows = *reasoned && entry.shape.joins;
        *reasoned = follows || entry.traits.thinking;
        Some(follows)
    })
}

/// Puts a conversation together, message by message. Without a format it writes no JSON.
pub(crate) struct Builder {
    writer: Option<Writer>,
    is_real: bool,
    entries: Vec<Entry>,
    text: String,
    /// The messages that were written here, and cost what their JSON does.
    composed: Vec<usize>,
}

impl Builder {
    pub fn new(writer: Option<Writer>) -> Self {
        Self {
            writer,
            is_real: false,
            entries: Vec::new(),
            text: String::new(),
            composed: Vec::new(),
        }
    }

    fn begin_message(&mut self) {
        self.text.push(if self.text.is_empty() { '[' } else { ',' });
    }

    /// Adds `entry`, with the JSON of message `at` of `source`.
    pub fn copy(&mut self, entry: Entry, source: &Conversation, at: usize) {
        self.is_real |= source.is_real;
        if self.writer.is_some() {
            self.begin_message();
            self.text.push_str(source.json(at).unwrap_or("null"));
        }
        self.entries.push(entry);
    }

    /// Adds `entry`, with made-up texts.
    pub fn compose(&mut self, entry: Entry, after_reasoning: bool) {
        if let Some((format, layout)) = self.writer {
            let mut draft = entry.draft(layout);
            draft.after_reasoning = after_reasoning;
            self.begin_message();
            format.compose(&draft, &mut self.text);
            self.composed.push(self.entries.len());
        }
        self.entries.push(entry);
    }

    pub fn finish(self) -> Result<Conversation, ReadError> {
        let Self {
            mut entries,
            text,
            is_real,
            ..
        } = self;
        if self.writer.is_none() {
            return Ok(Conversation {
                entries,
                list: None,
                is_real,
            });
        }
        let close = if text.is_empty() { "[]" } else { "]" };
        let list = List::new(Document::from_list(text + close)?);
        for at in self.composed {
            entries[at].cost = list.cost(at);
        }
        Ok(Conversation {
            entries,
            list: Some(list),
            is_real,
        })
    }
}
