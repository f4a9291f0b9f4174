//! The hidden definitions of the providers' built-in tools.

/// Who runs a tool. What a server finds or runs joins the prompt, and is not in the request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunBy {
    Client,
    Server,
}

use RunBy::{Client, Server};

/// The start of a tool's type, and the most that any model is known to pay for it. The first that
/// matches counts.
const BUILT_IN: &[(&str, u64, RunBy)] = &[
    // Source: platform.claude.com/docs/en/about-claude/pricing.
    ("computer_toolset", 4600, Client),
    ("browser_toolset", TOOLSET, Client),
    ("bash", 325, Client),
    ("text_editor", 975, Client),
    ("computer", 1700, Client),
    // Fitted to the recordings.
    ("memory", 1500, Client),
    ("code_execution_", 6000, Server),
    ("code_execution", 250, Server),
    ("code_interpreter", 700, Server),
    ("nova_", 300, Server),
    ("advisor", 800, Server),
    ("tool_search", 400, Server),
    ("web_search", 2200, Server),
    ("web_fetch", 950, Server),
    ("google_", 250, Server),
    ("url_context", 250, Server),
    ("file_search", 1000, Server),
    ("image_generation", 1200, Server),
    ("mcp", 200, Server),
    // No figure is known.
    ("shell", UNLISTED, Client),
    ("local_shell", UNLISTED, Client),
    ("apply_patch", UNLISTED, Client),
];

const TOOLSET: u64 = 7600;
const UNLISTED: u64 = 1500;

/// `kind` is in snake_case.
pub(crate) fn built_in(kind: &str) -> (u64, RunBy) {
    match BUILT_IN.iter().find(|it| kind.starts_with(it.0)) {
        Some(&(_, tokens, run_by)) => (tokens, run_by),
        None if kind.split('_').any(|word| word == "toolset") => (TOOLSET, Server),
        None => (UNLISTED, Server),
    }
}
