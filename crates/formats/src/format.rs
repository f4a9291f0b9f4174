//! The formats by name.

use crate::error::by_name;

macro_rules! formats {
    ($($variant:ident = $name:literal, $description:literal;)*) => {
        /// A way of writing a chat history as JSON.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Format {
            #[default]
            $(#[doc = $description] $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// What users call it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

formats! {
    OpenAiChat = "openai-chat", "OpenAI Chat Completions, which Mistral, DeepSeek and many others also speak.";
    OpenAiResponses = "openai-responses", "OpenAI Responses.";
    Anthropic = "anthropic", "Anthropic Messages.";
    Gemini = "gemini", "Gemini generateContent.";
    Bedrock = "bedrock", "Amazon Bedrock Converse.";
    LangChain = "langchain", "LangChain's serialized messages, from Python or JavaScript.";
    AiSdk = "ai-sdk", "The Vercel AI SDK's model messages.";
    PydanticAi = "pydantic-ai", "Pydantic AI's requests and responses.";
}

by_name!(Format, "format");
