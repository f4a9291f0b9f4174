//! Messages to be written, in no format yet.

use std::borrow::Cow;

use trimcheck_oracle::Role;

/// The first line of a summary message, by which it is known again.
pub const SUMMARY_HEADING: &str = "Summary of the earlier conversation:";

/// Which histories a format can express, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The message list may start with a system prompt.
    pub inline_system: bool,
    /// A system message may stand between any two turns.
    pub mid_history_system: bool,
    /// The results of parallel calls go in one message.
    pub merged_results: bool,
    /// A message with results may also hold the user's text.
    pub mixed_user_content: bool,
    /// Each call is an item of its own, without text.
    pub split_calls: bool,
    /// Reasoning is an item of its own.
    pub reasoning_items: bool,
    /// The provider takes [`Draft::thinking`].
    pub thinking: bool,
    /// [`Draft::server_tool`] is written.
    pub server_tools: bool,
    /// The provider accepts a user or assistant message with empty text.
    pub empty_text: bool,
    /// [`Draft::approval`] is written.
    pub approvals: bool,
    /// [`Draft::invalid_call`] is written.
    pub invalid_calls: bool,
}

/// A call in a [`Draft`].
#[derive(Clone, Copy, Debug)]
pub struct DraftCall<'a> {
    /// Its id.
    pub id: &'a str,
    /// The tool's name.
    pub name: &'a str,
    /// The text of a JSON object.
    pub arguments: &'a str,
}

/// A result in a [`Draft`].
#[derive(Clone, Copy, Debug)]
pub struct DraftResult<'a> {
    /// Its call's id.
    pub id: &'a str,
    /// The tool's name.
    pub name: &'a str,
    /// What the tool said.
    pub text: &'a str,
}

/// One message for [`Format::compose`](crate::Format::compose).
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    /// A summary is written as a user message under [`SUMMARY_HEADING`].
    pub role: Role,
    /// Unique within a history. Item ids and signatures are made from it.
    pub serial: u32,
    /// For a tool message, the user's words beside the results. Empty for none.
    pub text: &'a str,
    /// With [`Layout::split_calls`], at most one.
    pub calls: &'a [DraftCall<'a>],
    /// Without [`Layout::merged_results`], at most one.
    pub results: &'a [DraftResult<'a>],
    /// With [`Layout::reasoning_items`], this makes the draft the reasoning item itself.
    pub thinking: Option<&'a str>,
    /// It was generated along with the reasoning item before it.
    pub after_reasoning: bool,
    /// It also holds a server-side call and that call's result.
    pub server_tool: bool,
    /// The id of an approval: asked for its first call, or in a tool message granted.
    pub approval: Option<&'a str>,
    /// The model wrote its last call with arguments that are not JSON.
    pub invalid_call: bool,
}

impl<'a> Draft<'a> {
    /// A message with nothing but text.
    pub fn new(role: Role, serial: u32, text: &'a str) -> Self {
        Self {
            role,
            serial,
            text,
            calls: &[],
            results: &[],
            thinking: None,
            after_reasoning: false,
            server_tool: false,
            approval: None,
            invalid_call: false,
        }
    }

    /// The text as it is written.
    pub(crate) fn words(&self) -> Cow<'a, str> {
        match self.role {
            Role::Summary => Cow::Owned(format!("{SUMMARY_HEADING}\n\n{}", self.text)),
            _ => Cow::Borrowed(self.text),
        }
    }

    /// Whether it needs a text block: it has text, or nothing else.
    pub(crate) fn has_text(&self) -> bool {
        !self.text.is_empty() || (self.calls.is_empty() && self.results.is_empty())
    }

    pub(crate) fn is_only_text(&self) -> bool {
        self.calls.is_empty()
            && self.results.is_empty()
            && self.thinking.is_none()
            && !self.server_tool
    }

    /// Valid base64, as SDKs expect of a signature.
    pub(crate) fn signature(&self) -> String {
        format!("c2ln{:08x}", self.serial)
    }
}
