//! The table of models: all that is known to differ between them. The first row that matches counts.

use super::demand::Demand::*;
use super::demand::Ruling;
use super::demand::Stance::{Accepted, Rejected, Unsure};
use super::name::Version;
use super::servers::Provider;
use crate::tariff::media::{self, MediaPrices};
use crate::tariff::text::{self, TextScale};
use crate::tariff::{self, Framing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Unknown,
    Claude,
    Gemini,
    Gpt,
    /// One that no code has to tell from the others.
    Other,
}

pub(crate) struct ModelRow {
    /// Each has words that must all be parts of the name. The version follows the first of them.
    pub names: &'static [&'static str],
    /// The first version that the row is for. Without one, it is for any, and for a name that has none.
    pub from: Option<Version>,
    pub family: Family,
    /// Who serves it under its plain name.
    pub provider: Option<Provider>,
    /// Its tokenizer. This and the other prices have their sources where they are defined.
    pub text: &'static TextScale,
    pub framing: Framing,
    pub media: &'static MediaPrices,
    /// What it demands, whoever serves it.
    pub anywhere: &'static [Ruling],
    /// What its maker's API demands for it. A gateway may pass that on.
    pub at_maker: &'static [Ruling],
    /// What the chat template of its weights demands.
    pub template: &'static [Ruling],
    /// What Bedrock's Converse API demands for it.
    pub converse: &'static [Ruling],
    /// Where the row is from.
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the reader"))]
    pub source: &'static str,
}

/// A name that is in no row gets the highest estimate, and no demands.
pub(super) const UNKNOWN: ModelRow = ModelRow {
    names: &[],
    from: None,
    family: Family::Unknown,
    provider: None,
    text: &text::HIGHEST,
    framing: tariff::HIGHEST,
    media: &media::HIGHEST,
    anywhere: &[],
    at_maker: &[],
    template: &[],
    converse: &[],
    source: "",
};

const OTHER: ModelRow = ModelRow {
    family: Family::Other,
    text: &text::LARGE,
    framing: tariff::OTHER,
    ..UNKNOWN
};
const CLAUDE: ModelRow = ModelRow {
    names: &["claude"],
    family: Family::Claude,
    provider: Some(Provider::Anthropic),
    text: &text::LATER_CLAUDE,
    framing: tariff::CLAUDE,
    media: &media::LATER_CLAUDE,
    converse: &[(StartOnUser, Accepted, ""), (ResultsAlone, Accepted, "")],
    source: "Anthropic's SDK and its guides to prefill, system messages and preserved thinking",
    ..UNKNOWN
};
const GEMINI: ModelRow = ModelRow {
    names: &["gemini"],
    family: Family::Gemini,
    provider: Some(Provider::Gemini),
    text: &text::LARGE,
    framing: tariff::GEMINI,
    media: &media::GEMINI_3,
    at_maker: &[(SignedCalls, Rejected, "missing a thought_signature")],
    source: "ai.google.dev/gemini-api/docs/thought-signatures, LibreChat-AI/agents#323",
    ..UNKNOWN
};
const GPT: ModelRow = ModelRow {
    names: &["gpt", "chatgpt"],
    family: Family::Gpt,
    provider: Some(Provider::OpenAi),
    text: &text::O200K,
    framing: tariff::OPENAI,
    media: &media::GPT_4O,
    at_maker: &[(
        NoMediaInResults,
        Rejected,
        "Image URLs are only allowed for messages with role 'user'",
    )],
    source: "OpenAI's cookbook and vision guide, openai/openai-node#1030",
    ..UNKNOWN
};
const REASONING_GPT: ModelRow = ModelRow {
    framing: tariff::OPENAI_REASONING,
    ..GPT
};
const LATER_GPT: ModelRow = ModelRow {
    at_maker: &[],
    source: "openai/openai-openapi#523",
    ..REASONING_GPT
};
const MISTRAL: ModelRow = ModelRow {
    provider: Some(Provider::Mistral),
    media: &media::MISTRAL,
    template: &[
        (
            ModelAfterResults,
            Unsure,
            "Unexpected role 'user' after role 'tool'",
        ),
        (SystemAfterUser, Unsure, "Unexpected role"),
        (
            Alternation,
            Unsure,
            "conversation roles must alternate user and assistant",
        ),
    ],
    converse: STRICT_ON_CONVERSE,
    source: "mistral-common's validator up to 1.11.0, pydantic-ai's providers/bedrock.py",
    ..OTHER
};
const QWEN: ModelRow = ModelRow {
    media: &media::FINE_CELLS,
    provider: Some(Provider::DashScope),
    converse: &[(StartOnUser, Accepted, ""), (ResultsAlone, Accepted, "")],
    ..OTHER
};
const KIMI: ModelRow = ModelRow {
    media: &media::FINE_CELLS,
    provider: Some(Provider::Moonshot),
    source: "anomalyco/opencode#10996, MoonshotAI/kimi-cli#2498",
    ..OTHER
};
const DEEPSEEK: ModelRow = ModelRow {
    provider: Some(Provider::DeepSeek),
    source: "api-docs.deepseek.com/guides/thinking_mode",
    ..OTHER
};
const MINIMAX: ModelRow = ModelRow {
    names: &["minimax"],
    provider: Some(Provider::MiniMax),
    source: "MiniMax-AI/MiniMax-M2#51",
    ..OTHER
};
const LLAMA: ModelRow = ModelRow {
    names: &["llama"],
    converse: STRICT_ON_CONVERSE,
    source: ON_CONVERSE,
    ..OTHER
};

const ANY_CLAUDE: ModelRow = ModelRow {
    framing: tariff::CLAUDE_4_7,
    ..CLAUDE
};
const ANY_GEMINI: ModelRow = ModelRow {
    media: &media::ANY_GEMINI,
    ..GEMINI
};
const ANY_GPT: ModelRow = ModelRow {
    media: &media::ANY_GPT,
    ..GPT
};

/// The row that prices a request to this family's maker that names no model.
pub(super) fn unnamed(family: Family) -> &'static ModelRow {
    match family {
        Family::Claude => &ANY_CLAUDE,
        Family::Gemini => &ANY_GEMINI,
        Family::Gpt => &ANY_GPT,
        Family::Unknown | Family::Other => &UNKNOWN,
    }
}

const PREFILL: &str = "does not support assistant message prefill";
const NO_PREFILL: Ruling = (EndOnUser, Rejected, PREFILL);
const SYSTEM_ROLE: Ruling = (NoSystemRole, Accepted, "");
const NO_SYSTEM_ROLE: Ruling = (NoSystemRole, Rejected, "role 'system' is not supported");
const BOUND: Ruling = (BoundThinking, Rejected, "");
const UNBOUND: Ruling = (BoundThinking, Accepted, "");
const NO_MODEL_LAST: Ruling = (
    EndOnUser,
    Rejected,
    "ending with a model turn are not supported",
);
const TAKES_PREFILL: Ruling = (EndOnUser, Accepted, "");
const REASONING_BACK: Ruling = (
    ReasoningWithCalls,
    Rejected,
    "must be passed back to the API",
);
const ALTERNATE: &str = "Conversation roles must alternate";
const ON_CONVERSE: &str = "pydantic-ai's providers/bedrock.py, strands-agents/harness-sdk#1223";
const USER_FIRST: Ruling = (StartOnUser, Rejected, "must start with a user message");
const MAY_ALTERNATE: Ruling = (
    Alternation,
    Unsure,
    "must alternate between user and assistant",
);
const STRICT_ON_CONVERSE: &[Ruling] = &[
    USER_FIRST,
    MAY_ALTERNATE,
    (
        ResultsAlone,
        Rejected,
        "cannot be provided in the same turn",
    ),
];

#[rustfmt::skip]
pub(super) const MODELS: &[ModelRow] = &[
    ModelRow { names: &["claude fable", "claude mythos"], from: Some((5, 1)), anywhere: &[NO_PREFILL, SYSTEM_ROLE, BOUND], ..CLAUDE },
    ModelRow { names: &["claude opus"], from: Some((5, 5)), anywhere: &[NO_PREFILL, SYSTEM_ROLE, BOUND], ..CLAUDE },
    ModelRow { names: &["claude opus", "claude fable", "claude mythos"], from: Some((4, 8)), anywhere: &[NO_PREFILL, SYSTEM_ROLE, UNBOUND], ..CLAUDE },
    ModelRow { names: &["claude haiku"], from: Some((5, 5)), anywhere: &[BOUND], ..CLAUDE },
    ModelRow { names: &["claude haiku"], from: Some((4, 8)), anywhere: &[UNBOUND], ..CLAUDE },
    ModelRow { from: Some((5, 5)), anywhere: &[NO_PREFILL, BOUND], ..CLAUDE },
    ModelRow { from: Some((4, 8)), anywhere: &[NO_PREFILL, UNBOUND], ..CLAUDE },
    ModelRow { from: Some((4, 7)), framing: tariff::CLAUDE_4_7, anywhere: &[NO_PREFILL, NO_SYSTEM_ROLE, UNBOUND], ..CLAUDE },
    ModelRow { from: Some((4, 6)), text: &text::CLAUDE, media: &media::CLAUDE, anywhere: &[NO_PREFILL, NO_SYSTEM_ROLE, UNBOUND], ..CLAUDE },
    ModelRow { from: Some((1, 0)), text: &text::CLAUDE, media: &media::CLAUDE, anywhere: &[TAKES_PREFILL, NO_SYSTEM_ROLE, UNBOUND], ..CLAUDE },
    ANY_CLAUDE,

    ModelRow { names: &["gemini flash"], from: Some((3, 6)), anywhere: &[NO_MODEL_LAST], ..GEMINI },
    ModelRow { from: Some((3, 6)), ..GEMINI },
    ModelRow { names: &["gemini flash lite"], from: Some((3, 5)), anywhere: &[NO_MODEL_LAST], ..GEMINI },
    ModelRow { from: Some((3, 0)), anywhere: &[TAKES_PREFILL], ..GEMINI },
    ModelRow {
        from: Some((1, 0)), media: &media::GEMINI_2,
        anywhere: &[TAKES_PREFILL, (SignedCalls, Accepted, "")],
        at_maker: &[(NoMediaInResults, Rejected, "Multimodal function responses are not supported")],
        ..GEMINI
    },
    ModelRow { at_maker: &[(SignedCalls, Unsure, "missing a thought_signature")], ..ANY_GEMINI },

    ModelRow { names: &["gpt oss"], text: &text::O200K, source: "OpenAI's model card", ..OTHER },
    ModelRow { names: &["gpt 35"], text: &text::CL100K, ..GPT },
    ModelRow { from: Some((5, 6)), media: &media::GPT_5_6, ..LATER_GPT },
    ModelRow { from: Some((5, 5)), media: &media::GPT_5_5, ..LATER_GPT },
    ModelRow { from: Some((5, 4)), media: &media::GPT_5_4, ..LATER_GPT },
    ModelRow { names: &["gpt codex"], from: Some((5, 2)), media: &media::GPT_MINI, ..LATER_GPT },
    ModelRow { from: Some((5, 2)), media: &media::GPT_5_2, ..LATER_GPT },
    ModelRow { names: &["gpt mini"], from: Some((5, 0)), media: &media::GPT_MINI, ..REASONING_GPT },
    ModelRow { names: &["gpt nano"], from: Some((5, 0)), media: &media::GPT_NANO, ..REASONING_GPT },
    ModelRow { from: Some((5, 0)), media: &media::GPT_5, ..REASONING_GPT },
    ModelRow { names: &["gpt mini"], from: Some((4, 1)), media: &media::GPT_MINI, ..GPT },
    ModelRow { names: &["gpt nano"], from: Some((4, 1)), media: &media::GPT_NANO, ..GPT },
    ModelRow { from: Some((4, 1)), ..GPT },
    ModelRow { names: &["gpt 4o mini"], media: &media::GPT_4O_MINI, ..GPT },
    ModelRow { names: &["gpt 4o", "chatgpt 4o"], ..GPT },
    ModelRow { from: Some((3, 5)), text: &text::CL100K, ..GPT },
    ModelRow { names: &["o4", "codex mini"], media: &media::O4_MINI, ..REASONING_GPT },
    ModelRow { names: &["o1", "o3", "computer use preview"], media: &media::O3, ..REASONING_GPT },

    ModelRow { names: &["deepseek chat"], at_maker: &[(ReasoningWithCalls, Accepted, "")], ..DEEPSEEK },
    ModelRow { names: &["deepseek"], from: Some((4, 0)), at_maker: &[REASONING_BACK], ..DEEPSEEK },
    ModelRow { names: &["deepseek reasoner"], at_maker: &[REASONING_BACK], ..DEEPSEEK },
    // Its maker's API does not serve the older ones under these names.
    ModelRow { names: &["deepseek"], provider: None, ..DEEPSEEK },

    ModelRow { names: &["kimi"], from: Some((2, 5)), at_maker: &[(ReasoningWithCalls, Rejected, "reasoning_content is missing in assistant tool call message")], ..KIMI },
    ModelRow { names: &["kimi thinking"], at_maker: &[(ReasoningWithCalls, Rejected, "reasoning_content is missing in assistant tool call message")], ..KIMI },
    ModelRow { names: &["kimi", "moonshot"], ..KIMI },

    ModelRow { names: &["glm"], media: &media::FINE_CELLS, provider: Some(Provider::Zai), source: "diegosouzapw/OmniRoute#11209", ..OTHER },

    ModelRow { from: Some((3, 0)), at_maker: &[(SystemFirst, Unsure, "invalid chat setting")], ..MINIMAX },
    ModelRow { at_maker: &[(SystemFirst, Rejected, "invalid chat setting")], ..MINIMAX },

    ModelRow {
        names: &["qwen SIZE"], from: Some((3, 5)),
        template: &[
            (SystemFirst, Rejected, "System message must be at the beginning"),
            (UserMessage, Rejected, "No user query found in messages"),
            (NoDeveloperRole, Unsure, "Unexpected message role"),
            (EndOnUser, Unsure, "prefill is incompatible with enable_thinking"),
        ],
        source: "llama.cpp's Qwen3.5-0.8B.jinja, QwenLM/Qwen3.8#244, ggml-org/llama.cpp#20861", ..QWEN
    },
    ModelRow {
        names: &["qwen SIZE"], from: Some((3, 0)), text: &text::QWEN,
        template: &[(EndOnUser, Unsure, "prefill is incompatible with enable_thinking")],
        source: "llama.cpp's Qwen-Qwen3-0.6B.jinja, ggml-org/llama.cpp#15404", ..QWEN
    },
    // Only Alibaba serves these.
    ModelRow {
        names: &["qwen max", "qwen plus", "qwen flash", "qwen turbo"],
        anywhere: &[(ContentOrCalls, Rejected, "The content field is a required field")],
        source: "QwenLM/Qwen3.8#144, QwenLM/qwen-code#5265", ..QWEN
    },
    ModelRow {
        names: &["qwen"], from: Some((3, 5)), provider: None,
        template: &[(SystemFirst, Rejected, "System message must be at the beginning"), (UserMessage, Rejected, "No user query found in messages")],
        source: "llama.cpp's Qwen3.5-0.8B.jinja", ..QWEN
    },
    ModelRow { names: &["qwen", "qwq", "qvq"], provider: None, text: &text::QWEN, source: "llama.cpp's Qwen-Qwen3-0.6B.jinja", ..QWEN },

    ModelRow { names: &["gemma"], media: &media::GEMMA, from: Some((4, 0)), source: "llama.cpp's google-gemma-4-31B-it.jinja", ..OTHER },
    ModelRow {
        names: &["gemma"], media: &media::GEMMA, from: Some((3, 0)),
        template: &[(Alternation, Rejected, ALTERNATE), (StartOnUser, Rejected, ALTERNATE), (SystemFirst, Rejected, ALTERNATE)],
        source: "ShishirPatil/gorilla#1116, huggingface/text-generation-inference#3198", ..OTHER
    },
    ModelRow {
        names: &["gemma"], media: &media::GEMMA,
        template: &[(Alternation, Rejected, ALTERNATE), (StartOnUser, Rejected, ALTERNATE), (NoSystemRole, Unsure, "System role not supported")],
        source: "llama.cpp's google-gemma-2-2b-it.jinja", ..OTHER
    },

    ModelRow { names: &["mistral nemo", "mistral small latest", "mistral medium latest", "ministral", "magistral", "devstral", "voxtral"], text: &text::TEKKEN, ..MISTRAL },
    // Some versions of each have the older, small vocabulary.
    ModelRow { names: &["mistral", "mixtral", "codestral", "pixtral", "mathstral"], text: &text::SMALL, ..MISTRAL },

    ModelRow { from: Some((4, 0)), text: &text::LLAMA_4, ..LLAMA },
    ModelRow { from: Some((3, 1)), text: &text::LLAMA_3, template: &[(SingleCall, Unsure, "only supports single tool-calls at once")], source: "llama.cpp's meta-llama-Llama-3.1-8B-Instruct.jinja", ..LLAMA },
    ModelRow { from: Some((3, 0)), text: &text::LLAMA_3, ..LLAMA },
    ModelRow { text: &text::SMALL, ..LLAMA },

    ModelRow { names: &["grok"], provider: Some(Provider::XAi), source: "BerriAI/litellm#9720", ..OTHER },
    ModelRow { names: &["nova amazon", "nova micro", "nova lite", "nova pro", "nova premier"], media: &media::NOVA, converse: &[USER_FIRST, TAKES_PREFILL, (ResultsAlone, Accepted, "")], source: ON_CONVERSE, ..OTHER },
    ModelRow { names: &["cohere", "command r", "ai21", "jamba"], converse: &[USER_FIRST, MAY_ALTERNATE], source: ON_CONVERSE, ..OTHER },
    ModelRow { names: &["palmyra"], converse: STRICT_ON_CONVERSE, source: ON_CONVERSE, ..OTHER },
];
