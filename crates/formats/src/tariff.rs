//! What providers charge beyond the text itself. `docs/evidence.md` says how these were fitted.

/// Whose formula prices an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vision {
    OpenAi,
    Claude,
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tariff {
    /// The model's tokens for each 100 of the offline tokenizer.
    pub percent: u64,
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
    pub vision: Vision,
}

/// For text alone, this is OpenAI's documented formula.
pub(crate) const OPENAI: Tariff = Tariff {
    percent: 100,
    request: 3,
    message: 4,
    call: 12,
    result: 4,
    tools: 130,
    tool: 8,
    schema: 20,
    vision: Vision::OpenAi,
};
/// The reasoning models frame a message in more tokens.
pub(crate) const OPENAI_REASONING: Tariff = Tariff {
    request: 12,
    message: 6,
    ..OPENAI
};
pub(crate) const RESPONSES: Tariff = Tariff {
    tools: 170,
    ..OPENAI_REASONING
};
pub(crate) const CLAUDE: Tariff = Tariff {
    percent: 135,
    request: 12,
    message: 5,
    call: 35,
    result: 15,
    tools: 600,
    tool: 15,
    schema: 200,
    vision: Vision::Claude,
};
/// From 4.7 on, Claude splits text more finely.
pub(crate) const LATER_CLAUDE: Tariff = Tariff {
    percent: 170,
    ..CLAUDE
};
pub(crate) const GEMINI: Tariff = Tariff {
    percent: 120,
    request: 10,
    message: 4,
    call: 15,
    result: 15,
    tools: 60,
    tool: 15,
    schema: 30,
    vision: Vision::Gemini,
};
pub(crate) const OTHER: Tariff = Tariff {
    percent: 125,
    request: 20,
    message: 5,
    call: 20,
    result: 10,
    tools: 300,
    tool: 15,
    schema: 200,
    vision: Vision::Claude,
};
/// Bedrock's other models, some of which have long built-in prompts.
pub(crate) const OTHER_ON_BEDROCK: Tariff = Tariff {
    request: 80,
    tools: 700,
    ..OTHER
};
/// It may be a Claude.
pub(crate) const UNKNOWN_ON_BEDROCK: Tariff = Tariff {
    percent: LATER_CLAUDE.percent,
    ..OTHER_ON_BEDROCK
};

/// For a model that is not known.
pub(crate) const HIGHEST: Tariff = UNKNOWN_ON_BEDROCK;

/// The hidden prompt that switches thinking on.
pub(crate) const THINKING: u64 = 40;
