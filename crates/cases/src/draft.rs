//! A message as a role and a list of typed parts, in no format yet.

use trimcheck_oracle::Role;

use crate::case::{CallId, Entry};
use crate::features::Feature;
use crate::layout::Layout;

const TOOL: &str = "lookup";

/// One piece of a [`Draft`]. Each format says how it writes every kind, or that it leaves it out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are what they are called")]
pub enum Part {
    /// The model's reasoning.
    Thinking(String),
    /// A call that the provider's server ran, with its result.
    ServerTool,
    /// What a tool said.
    Result {
        id: String,
        name: String,
        text: String,
    },
    /// Words. In a tool message they are the user's.
    Text(String),
    /// A call of one of the caller's tools.
    Call(DraftCall),
    /// Asks the user to approve a call.
    ApprovalRequest { id: String, call: String },
    /// Grants an approval.
    ApprovalGrant { id: String },
}

/// A call in a [`Draft`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DraftCall {
    /// Its id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The text of a JSON object.
    pub arguments: String,
    /// A format that has a place for invalid calls spoils the arguments.
    pub is_invalid: bool,
}

impl DraftCall {
    /// Its id, name and arguments.
    pub fn fields(&self) -> [&str; 3] {
        [&self.id, &self.name, &self.arguments]
    }
}

/// One message that is to be written. It must suit its format's [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    /// Who it is from.
    pub role: Role,
    /// Unique within a history. Item ids and signatures are made from it.
    pub serial: u32,
    /// What it holds, in order.
    pub parts: Vec<Part>,
    /// It was generated along with the reasoning item before it.
    pub after_reasoning: bool,
}

impl Draft {
    /// A message with nothing but text.
    pub fn new(role: Role, serial: u32, text: &str) -> Self {
        Self {
            role,
            serial,
            parts: vec![Part::Text(text.into())],
            after_reasoning: false,
        }
    }

    /// Valid base64, as SDKs expect of a signature.
    pub fn signature(&self) -> String {
        format!("c2ln{:08x}", self.serial)
    }
}

impl Entry {
    /// Its parts, with made-up texts. `layout` has already been fitted to it.
    pub fn draft(&self, layout: Layout) -> Draft {
        let Self { shape, traits, .. } = self;
        let (mut calls, mut results) = (&shape.calls[..], &shape.results[..]);
        let is_bare = calls.is_empty() && results.is_empty();
        // The layout has put an approval's id last, and its grant in the next message.
        let has_approval = traits.approval && layout.holds.has(Feature::Approvals);
        let granted = has_approval && results.split_off_last().is_some();
        let asks = has_approval && !granted && calls.split_off_last().is_some();

        let mut parts = Vec::new();
        parts.extend(traits.thinking.then(|| Part::Thinking(self.argument())));
        parts.extend(traits.server_tool.then_some(Part::ServerTool));
        parts.extend(results.iter().enumerate().map(|(nth, id)| Part::Result {
            id: id.to_string(),
            name: TOOL.into(),
            text: if nth == 0 || traits.empty {
                self.text()
            } else {
                self.argument()
            },
        }));
        let words = match shape.role {
            Role::Tool if shape.user_content => self.argument(),
            Role::Tool => String::new(),
            _ => self.text(),
        };
        parts.extend((is_bare || !words.is_empty()).then_some(Part::Text(words)));
        let call = |(nth, id): (usize, &CallId)| DraftCall {
            id: id.to_string(),
            name: TOOL.into(),
            // The first call holds the marker, which is all that a call item without text has.
            arguments: match nth {
                0 => format!(r#"{{"q":"{}"}}"#, self.argument()),
                _ => "{}".into(),
            },
            is_invalid: traits.invalid_call && nth + 1 == calls.len(),
        };
        parts.extend(calls.iter().enumerate().map(call).map(Part::Call));
        let id = || format!("a{}", self.marker.saturating_sub(granted.into()));
        let call = calls.first().filter(|_| asks).map(CallId::to_string);
        parts.extend(call.map(|call| Part::ApprovalRequest { id: id(), call }));
        parts.extend(granted.then(|| Part::ApprovalGrant { id: id() }));
        Draft {
            role: shape.role,
            serial: self.marker,
            parts,
            after_reasoning: false,
        }
    }
}
