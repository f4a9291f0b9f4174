//! A message as a role and a list of typed parts, in no format yet.

use trimcheck_oracle::Role;

use crate::case::{CallId, Entry};
use crate::features::Feature;
use crate::layout::Layout;

const TOOLS: [&str; 4] = ["lookup", "read_file", "search", "run"];

/// One piece of a [`Draft`]. Each format says how it writes every kind, or that it leaves it out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are what they are called")]
pub enum Part {
    /// The model's reasoning.
    Thinking(String),
    /// A call that the provider's server ran, with its result.
    ServerTool,
    /// What a tool said.
    Result(DraftResult),
    /// Words. In a tool message they are the user's.
    Text(String),
    /// The user's picture, [`Draft::PNG`].
    Image,
    /// The provider's own summary, with this text.
    Compaction(String),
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

/// A result in a [`Draft`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DraftResult {
    /// Its call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What it says.
    pub text: String,
    /// How the call went.
    pub status: ResultStatus,
    /// [`Draft::PNG`] follows the text, in a format that lets it.
    pub has_image: bool,
}

/// How a call went. A format that cannot say so writes the text alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResultStatus {
    /// It ran.
    #[default]
    Done,
    /// It ran, and failed.
    Failed,
    /// The user would not let it run.
    Denied,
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
    /// Its content is a list of parts, even where a string would do.
    pub is_listed: bool,
    /// The prompt cache is to reach up to its end.
    pub has_cache_marker: bool,
}

impl Draft {
    /// An image of one pixel, in base64.
    pub const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

    /// Its text, if that is all that it holds and may be written as a string.
    pub fn plain_text(&self) -> Option<&str> {
        match &self.parts[..] {
            [Part::Text(text)] if !self.is_listed => Some(text),
            _ => None,
        }
    }

    /// A message with nothing but text.
    pub fn new(role: Role, serial: u32, text: &str) -> Self {
        Self {
            role,
            serial,
            parts: vec![Part::Text(text.into())],
            after_reasoning: false,
            is_listed: false,
            has_cache_marker: false,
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

        let spell = |id: &CallId| match traits.provider_ids {
            true => layout.id_style.spell(*id),
            false => id.to_string(),
        };
        let tool =
            |id: &CallId| TOOLS[id.0 as usize % TOOLS.len() * usize::from(traits.many_tools)];
        let result = |(nth, id): (usize, &CallId)| DraftResult {
            id: spell(id),
            name: tool(id).into(),
            text: if nth == 0 || traits.empty {
                self.text()
            } else {
                self.argument()
            },
            status: match nth {
                0 if traits.denied => ResultStatus::Denied,
                0 if traits.failed => ResultStatus::Failed,
                _ => ResultStatus::Done,
            },
            has_image: nth == 0 && traits.image,
        };

        let mut parts = Vec::new();
        parts.extend(traits.thinking.then(|| Part::Thinking(self.argument())));
        parts.extend(traits.server_tool.then_some(Part::ServerTool));
        parts.extend(results.iter().enumerate().map(result).map(Part::Result));
        let is_compaction = traits.compaction && layout.holds.has(Feature::Compaction);
        parts.extend(match shape.role {
            Role::Summary if is_compaction => Some(Part::Compaction(self.text())),
            Role::Tool => shape.user_content.then(|| Part::Text(self.argument())),
            _ => (is_bare || self.speaks_beside_calls()).then(|| Part::Text(self.text())),
        });
        if shape.role == Role::Human && !traits.empty {
            parts.extend(traits.image.then_some(Part::Image));
            parts.extend(traits.parts.then(|| Part::Text("Thanks.".into())));
        }
        let call = |(nth, id): (usize, &CallId)| DraftCall {
            id: spell(id),
            name: tool(id).into(),
            // The first call holds the marker, which is all that a call item without text has.
            arguments: match nth {
                0 => format!(r#"{{"q":"{}"}}"#, self.argument()),
                _ => "{}".into(),
            },
            is_invalid: traits.invalid_call && nth + 1 == calls.len(),
        };
        parts.extend(calls.iter().enumerate().map(call).map(Part::Call));
        let id = || format!("a{}", self.marker.saturating_sub(granted.into()));
        let call = calls.first().filter(|_| asks).map(spell);
        parts.extend(call.map(|call| Part::ApprovalRequest { id: id(), call }));
        parts.extend(granted.then(|| Part::ApprovalGrant { id: id() }));
        Draft {
            role: shape.role,
            serial: self.marker,
            parts,
            after_reasoning: false,
            is_listed: traits.parts && !traits.empty,
            has_cache_marker: traits.cache_marker && !traits.empty,
        }
    }
}
