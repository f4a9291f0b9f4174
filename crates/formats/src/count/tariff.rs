//! What providers charge beyond the text itself. `docs/counting.md` says how these were fitted.

use crate::format::Format;
use crate::target::{Family, Target};

/// Whose formula prices an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vision {
    OpenAi,
    Claude,
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tariff {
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
const OPENAI: Tariff = Tariff {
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
const OPENAI_REASONING: Tariff = Tariff {
    request: 12,
    message: 6,
    ..OPENAI
};
const RESPONSES: Tariff = Tariff {
    tools: 170,
    ..OPENAI_REASONING
};
const CLAUDE: Tariff = Tariff {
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
const LATER_CLAUDE: Tariff = Tariff {
    percent: 170,
    ..CLAUDE
};
const GEMINI: Tariff = Tariff {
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
const OTHER: Tariff = Tariff {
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
const OTHER_ON_BEDROCK: Tariff = Tariff {
    request: 80,
    tools: 700,
    ..OTHER
};

/// The hidden prompt that switches thinking on.
pub(super) const THINKING: u64 = 40;

impl Tariff {
    pub fn of(target: &Target) -> Self {
        let reasons = ["gpt-5", "gpt-6", "o1", "o3", "o4"]
            .iter()
            .any(|name| target.model_has(name));
        match (target.family, target.wire) {
            (Family::Claude, _) | (Family::Unknown, Some(Format::Anthropic)) => {
                match target.version_of(Family::Claude) {
                    Some(version) if version < (4, 7) => CLAUDE,
                    _ => LATER_CLAUDE,
                }
            }
            (Family::Unknown, Some(Format::Bedrock)) => Self {
                percent: LATER_CLAUDE.percent,
                ..OTHER_ON_BEDROCK
            },
            (_, Some(Format::Bedrock)) => OTHER_ON_BEDROCK,
            (Family::Gemini, _) | (_, Some(Format::Gemini)) => GEMINI,
            (Family::Unknown, None) if !target.model_is_named() => OPENAI,
            (_, Some(Format::OpenAiResponses)) if target.is_openai() => RESPONSES,
            _ if target.is_openai() && reasons => OPENAI_REASONING,
            _ if target.is_openai() => OPENAI,
            _ => OTHER,
        }
    }

    /// Whether it is the provider's own formula for text, with no margin.
    pub fn is_documented(&self) -> bool {
        *self == OPENAI
    }
}
