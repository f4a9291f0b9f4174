//! The JSON of a conversation's messages.

use std::sync::{Arc, OnceLock};

use trimcheck_cases::Entry;
use trimcheck_formats::{Document, History, ReadError, Settings};
use trimcheck_json::Json;

/// A parsed list of messages, or some of one.
#[derive(Debug)]
pub(crate) struct List {
    document: Arc<Document<'static>>,
    nodes: Vec<u32>,
    excerpt: Option<Excerpt>,
}

/// What a target has kept of a document. It is written out only if it is sent on.
#[derive(Debug)]
struct Excerpt {
    indices: Vec<usize>,
    text: OnceLock<String>,
}

impl List {
    pub fn new(document: Document<'static>) -> Self {
        Self {
            nodes: document.list().items().map(Json::node).collect(),
            document: document.into(),
            excerpt: None,
        }
    }

    pub fn of_only(&self, kept: &[usize]) -> Self {
        let in_document = |&at: &usize| self.excerpt.as_ref().map_or(at, |it| it.indices[at]);
        Self {
            document: Arc::clone(&self.document),
            nodes: kept.iter().map(|&at| self.nodes[at]).collect(),
            excerpt: Some(Excerpt {
                indices: kept.iter().map(in_document).collect(),
                text: OnceLock::new(),
            }),
        }
    }

    pub fn text(&self) -> &str {
        let write = || {
            let messages = (0..).map_while(|at| self.message(at)).map(Json::raw);
            format!("[{}]", Vec::from_iter(messages).join(","))
        };
        let of_excerpt = self
            .excerpt
            .as_ref()
            .map(|it| &**it.text.get_or_init(write));
        of_excerpt.unwrap_or(self.document.text())
    }

    pub fn history(&self, settings: &Settings) -> Result<History<'_>, ReadError> {
        let whole = self.document.history(settings)?;
        match &self.excerpt {
            Some(excerpt) => whole.of_only(&excerpt.indices),
            None => Ok(whole),
        }
    }

    pub fn message(&self, at: usize) -> Option<Json<'_>> {
        Some(self.document.list().at(*self.nodes.get(at)?))
    }

    /// 1, and 1 more for each full hundred characters in a message's string values. The shims'
    /// `count` is the same, so that both sides agree on messages that the target edits or makes.
    pub fn cost(&self, at: usize) -> u64 {
        self.cost_with(at, 0)
    }

    /// The same, if it had `extra` characters more.
    pub fn cost_with(&self, at: usize, extra: usize) -> u64 {
        fn characters(value: Json) -> usize {
            match value.is_string() {
                true => value.text().chars().count(),
                false => value.values().map(characters).sum(),
            }
        }
        // Most messages are too short, even with their keys, to need counting.
        let long = self
            .message(at)
            .filter(|it| it.span().len() + extra >= Entry::CHARS_PER_COST);
        1 + ((long.map_or(0, characters) + extra) / Entry::CHARS_PER_COST) as u64
    }
}
