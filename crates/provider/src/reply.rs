//! What a request asks of the model and what the model says, in no API's terms.

use serde_json::Value;
use trimcheck_cases::script::Mishap;
use trimcheck_formats::Tokenizer;
use trimcheck_json::Json;

/// What a request says about calling tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum ToolChoice {
    #[default]
    Free,
    Forbidden,
    Forced,
}

/// When a model shows its reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Thinks {
    #[default]
    Never,
    AsScripted,
    /// Its provider refuses calls that come back without it.
    Always,
}

/// What a request asks for, beside its messages.
#[derive(Default)]
pub(crate) struct Inquiry<'t> {
    pub is_stream: bool,
    /// The functions that it declares, each with its schema.
    pub tools: Vec<(String, Option<Json<'t>>)>,
    pub choice: ToolChoice,
    /// If not empty, the only ones among those that may be called.
    pub allowed: Vec<String>,
    /// It takes one call at a time.
    pub is_serial: bool,
    pub most_tokens: Option<u64>,
    /// It wants JSON for an answer, perhaps by a schema.
    pub json: Option<Option<Json<'t>>>,
    pub thinks: Thinks,
    /// The server is to shorten a history that is too long.
    pub is_truncated: bool,
    /// Its API can deliver arguments that are not JSON, or says that the model made some.
    pub shows_invalid_calls: bool,
    /// Its calls hold their arguments as text, so any can be sent back.
    pub has_text_arguments: bool,
}

pub(crate) struct SpokenCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

/// One reply.
#[derive(Default)]
pub(crate) struct ModelReply {
    /// Unique in its case. Ids and signatures are made from it.
    pub serial: u32,
    pub model: String,
    pub thinking: Option<&'static str>,
    pub text: String,
    pub calls: Vec<SpokenCall>,
    /// What makes the arguments of its last call no JSON.
    pub spoiled_by: Option<Mishap>,
    pub input_tokens: u64,
}

impl ModelReply {
    /// Each call with the text of its arguments. Spoiled ones differ by one brace at the end, so
    /// that an agent which mends them runs its tool with what the user allowed, and nothing else.
    pub fn written_calls(&self) -> impl Iterator<Item = (&SpokenCall, String)> {
        self.calls.iter().zip(1..).map(|(call, nth)| {
            let mut text = call.arguments.to_string();
            match self.spoiled_by.filter(|_| nth == self.calls.len()) {
                Some(Mishap::InvalidCall) => text.push('}'),
                Some(Mishap::CutOffCall) => _ = text.pop(),
                _ => {}
            }
            (call, text)
        })
    }

    pub fn is_cut_off(&self) -> bool {
        self.spoiled_by == Some(Mishap::CutOffCall)
    }

    pub fn output_tokens(&self) -> u64 {
        let count = |text: &str| Tokenizer::Approx.count(text);
        let calls = self
            .written_calls()
            .map(|(call, text)| count(&call.name) + count(&text));
        1 + count(&self.text) + count(self.thinking.unwrap_or("")) + calls.sum::<u64>()
    }

    pub fn total_tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens()
    }

    /// The id of the reply or of its `nth` item, which [`serial_in`] reads.
    pub fn id(&self, prefix: &str, nth: usize) -> String {
        format!("{prefix}{SEAL}{:08x}{nth:04x}", self.serial)
    }

    /// Valid base64, which some SDKs decode and encode again.
    pub fn signature(&self) -> String {
        self.id("", 0)
    }
}

const SEAL: &str = "c2ln";

/// The reply that an id or a signature is from.
pub(crate) fn serial_in(id: &str) -> Option<u32> {
    u32::from_str_radix(id.split_once(SEAL)?.1.get(..8)?, 16).ok()
}

/// A text as two pieces of a stream.
pub(crate) fn halves(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, text.floor_char_boundary(text.len() / 2))
}

/// Arguments as two pieces. The first is all but the last character, for the same reason that
/// spoiled ones are.
pub(crate) fn argument_pieces(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, text.floor_char_boundary(text.len().saturating_sub(1)))
}

fn pieces(text: &str, at: usize) -> impl Iterator<Item = &str> {
    <[&str; 2]>::from(text.split_at(at))
        .into_iter()
        .filter(|it| !it.is_empty())
}
