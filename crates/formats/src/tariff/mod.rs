//! What providers charge. `docs/evidence.md` says how the figures without a source were fitted.

pub(crate) mod media;
pub(crate) mod text;
pub(crate) mod tools;

use self::media::MediaPrices;
use self::text::TextScale;

/// All the prices of one model, through one API.
#[derive(Clone, Copy)]
pub(crate) struct Tariff {
    pub text: &'static TextScale,
    pub framing: Framing,
    pub media: &'static MediaPrices,
}

/// The tokens that a provider puts around the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Framing {
    pub request: u64,
    /// With its role.
    pub message: u64,
    pub call: u64,
    pub result: u64,
    /// The hidden prompt that comes with any tool definitions.
    pub tools: u64,
    pub tool: u64,
    /// The hidden prompt that comes with an answer's schema.
    pub schema: u64,
    /// The tokens in 100 characters of a signature, or of other encrypted text.
    pub sealed: u64,
    /// How many of those characters hold no text.
    pub seal: u64,
}

impl Framing {
    /// With the prompts and markup of an API that adds its own.
    pub fn at_least(self, other: Self) -> Self {
        Self {
            request: self.request.max(other.request),
            message: self.message.max(other.message),
            tools: self.tools.max(other.tools),
            ..self
        }
    }
}

/// For text alone, this is the formula of OpenAI's cookbook.
pub(crate) const OPENAI: Framing = Framing {
    request: 3,
    message: 4,
    call: 12,
    result: 4,
    tools: 130,
    tool: 8,
    schema: 20,
    sealed: 25,
    seal: 600,
};
/// The reasoning models frame a message in more tokens.
pub(crate) const OPENAI_REASONING: Framing = Framing {
    request: 12,
    message: 6,
    ..OPENAI
};
pub(crate) const RESPONSES: Framing = Framing {
    tools: 170,
    ..OPENAI_REASONING
};
pub(crate) const CLAUDE: Framing = Framing {
    request: 12,
    message: 5,
    call: 35,
    result: 15,
    tools: 600,
    tool: 15,
    schema: 200,
    sealed: 34,
    seal: 0,
};
/// Source: platform.claude.com/docs/en/about-claude/pricing.
pub(crate) const CLAUDE_4_7: Framing = Framing {
    tools: 810,
    ..CLAUDE
};
pub(crate) const GEMINI: Framing = Framing {
    request: 10,
    message: 4,
    call: 15,
    result: 15,
    tools: 60,
    tool: 15,
    schema: 30,
    sealed: 25,
    seal: 0,
};
pub(crate) const OTHER: Framing = Framing {
    request: 20,
    call: 20,
    result: 10,
    tools: 300,
    ..CLAUDE
};
/// Some of Bedrock's models have long built-in prompts.
pub(crate) const CONVERSE: Framing = Framing {
    request: 80,
    tools: 700,
    ..OTHER
};
/// For a model that is not known.
pub(crate) const HIGHEST: Framing = Framing {
    request: CONVERSE.request,
    message: OPENAI_REASONING.message,
    ..CLAUDE_4_7
};

/// The hidden prompt that switches thinking on.
pub(crate) const THINKING: u64 = 40;
/// The hidden prompt that comes with any document that may be cited.
pub(crate) const CITATIONS: u64 = 800;
/// What introduces a summary that the provider made.
pub(crate) const COMPACTION: u64 = 100;
/// What a framework says of a tool's file that it moves to a user message. Pydantic AI 2.85 says the most.
pub(crate) const MOVED_FILE: u64 = 64;
