//! The providers, and what each demands whatever the model.

use super::demand::Demand::*;
use super::demand::Ruling;
use super::demand::Stance::{Rejected, Unsure};
use crate::error::by_name;

pub(super) struct Server {
    /// How LiteLLM and LangChain name it before a model.
    pub prefixes: &'static [&'static str],
    pub rulings: &'static [Ruling],
    /// Keys that it refuses on a message, and its words.
    pub refused_keys: (&'static [&'static str], &'static str),
}

const PLAIN: Server = Server {
    prefixes: &[],
    rulings: &[],
    refused_keys: (&[], ""),
};

macro_rules! providers {
    ($($variant:ident = $name:literal, $source:literal, $server:expr;)*) => {
        /// A company or a program whose API has rules of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Provider {
            $(#[doc = concat!("`", $name, "`. Source: ", $source, ".")] $variant,)*
        }

        impl Provider {
            /// Every provider.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// What users call it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(super) fn server(self) -> &'static Server {
                match self { $(Self::$variant => &$server,)* }
            }
        }
    };
}

providers! {
    OpenAi = "openai", "its SDK", Server { prefixes: &["openai:"], ..PLAIN };
    Azure = "azure", "OpenAI's SDK", Server { prefixes: &["azure/", "azure_openai:"], ..PLAIN };
    Mistral = "mistral", "mistral-common's validator, BerriAI/litellm#30835", Server {
        prefixes: &["mistral/", "mistralai:"],
        rulings: &[
            (EndOnUser, Rejected, "Expected last role User or Tool"),
            (SystemAfterUser, Rejected, "Unexpected role"),
            (ContentOrCalls, Rejected, ""),
        ],
        refused_keys: (&["reasoning_content", "metadata"], "Extra inputs are not permitted"),
    };
    DeepSeek = "deepseek", "its guide to thinking mode, CherryHQ/cherry-studio#20614, earendil-works/pi#1048", Server {
        prefixes: &["deepseek:"],
        rulings: &[
            (ReasoningWithCalls, Unsure, "must be passed back to the API"),
            (WholeCharacters, Rejected, "lone leading surrogate in hex escape"),
            (NoDeveloperRole, Rejected, "unknown variant `developer`"),
        ],
        ..PLAIN
    };
    Anthropic = "anthropic", "its SDK", Server { prefixes: &["anthropic:"], ..PLAIN };
    Gemini = "gemini", "its SDK, crmne/ruby_llm#588", Server {
        prefixes: &["google_genai:"],
        rulings: &[(UserMessage, Rejected, "contents is not specified")],
        ..PLAIN
    };
    Vertex = "vertex", "Google's SDK", Server { prefixes: &["google_vertexai:", "google_anthropic_vertex:"], ..PLAIN };
    Bedrock = "bedrock", "botocore's service model", Server { prefixes: &["bedrock:", "bedrock_converse:"], ..PLAIN };
    Moonshot = "moonshot", "anomalyco/opencode#10996, Toloka/tolokaforge#1286", Server {
        prefixes: &["moonshot/"],
        rulings: &[
            (ContentOrCalls, Rejected, "with role 'assistant' must not be empty"),
            (NoEmptyTextPart, Rejected, "text content is empty"),
        ],
        ..PLAIN
    };
    Zai = "zai", "diegosouzapw/OmniRoute#11209", Server {
        prefixes: &["zai/"],
        rulings: &[(UserMessage, Rejected, "The messages parameter is illegal")],
        ..PLAIN
    };
    MiniMax = "minimax", "NousResearch/hermes-agent#12167, obot-platform/nanobot#237", Server {
        rulings: &[
            (UserMessage, Rejected, "chat content is empty"),
            (JsonArguments, Rejected, "invalid function arguments json string"),
        ],
        ..PLAIN
    };
    DashScope = "dashscope", "coze-dev/coze-studio#2557, QwenLM/qwen-code#5265", Server {
        prefixes: &["dashscope/"],
        rulings: &[
            (UserMessage, Rejected, "do not contain elements with the role of user"),
            (ContentOrCalls, Rejected, "The content field is a required field"),
        ],
        ..PLAIN
    };
    Groq = "groq", "tashfeenahmed/freellmapi#1070, ServiceStack/llms#17", Server {
        prefixes: &["groq/", "groq:"],
        refused_keys: (&["reasoning_content", "metadata", "timestamp", "id", "status", "annotations"], "is unsupported"),
        ..PLAIN
    };
    Cerebras = "cerebras", "QwenLM/qwen-code#11045, elizaOS/eliza#18079", Server {
        prefixes: &["cerebras/"],
        rulings: &[(WholeCharacters, Rejected, "lone leading surrogate in hex escape")],
        refused_keys: (&["reasoning_content", "reasoning_details"], "is unsupported"),
    };
    XAi = "xai", "BerriAI/litellm#9720", Server {
        prefixes: &["xai/", "xai:"],
        rulings: &[(ContentOrCalls, Unsure, "must have at least one content element")],
        ..PLAIN
    };
    OpenRouter = "openrouter", "tailcallhq/forgecode#1142", Server { prefixes: &["openrouter/", "openrouter:"], ..PLAIN };
    Vllm = "vllm", "vllm-project/vllm#43995", Server {
        prefixes: &["hosted_vllm/"],
        rulings: &[(JsonArguments, Unsure, "Unterminated string starting at")],
        ..PLAIN
    };
    LlamaCpp = "llama.cpp", "its server-common.cpp, OpenHands/software-agent-sdk#2887", Server {
        rulings: &[
            (SinglePrefill, Rejected, "Cannot have 2 or more assistant messages at the end"),
            (JsonArguments, Rejected, "Failed to parse tool call arguments as JSON"),
        ],
        ..PLAIN
    };
    Ollama = "ollama", "its openai.go", Server {
        prefixes: &["ollama/", "ollama_chat/", "ollama:"],
        rulings: &[
            (JsonArguments, Rejected, "invalid tool call arguments"),
            (ContentOrCalls, Unsure, "invalid message content type: <nil>"),
        ],
        ..PLAIN
    };
}

by_name!(Provider, "provider");

impl Provider {
    /// It runs the chat template that comes with a model's weights.
    pub(super) fn runs_templates(self) -> bool {
        matches!(self, Self::Vllm | Self::LlamaCpp | Self::Ollama)
    }
}
