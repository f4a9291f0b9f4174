//! The registry of formats.

use std::fmt;
use std::str::FromStr;

use crate::dialects::{self, Dialect};
use crate::draft::{Draft, Layout};
use crate::error::UnknownName;

macro_rules! formats {
    ($($variant:ident = $module:ident, $description:literal;)*) => {
        /// A way of writing a chat history as JSON.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Format {
            #[default]
            $(#[doc = $description] $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: [Self; [$($description),*].len()] = [$(Self::$variant),*];

            pub(crate) fn dialect(self) -> &'static Dialect {
                match self {
                    $(Self::$variant => &dialects::$module::DIALECT,)*
                }
            }
        }
    };
}

formats! {
    OpenAiChat = openai_chat, "OpenAI Chat Completions, which Mistral, DeepSeek and many others also speak.";
    OpenAiResponses = openai_responses, "OpenAI Responses.";
    Anthropic = anthropic, "Anthropic Messages.";
    Gemini = gemini, "Gemini generateContent.";
    Bedrock = bedrock, "Amazon Bedrock Converse.";
    LangChain = langchain, "LangChain's serialized messages, from Python or JavaScript.";
    AiSdk = ai_sdk, "The Vercel AI SDK's model messages.";
}

impl Format {
    /// What `--format` calls it.
    pub fn name(self) -> &'static str {
        self.dialect().name
    }

    /// The key under which a request body holds the messages.
    pub fn list_key(self) -> &'static str {
        self.dialect().list_keys[0]
    }

    /// Which histories it can express.
    pub fn layout(self) -> Layout {
        self.dialect().layout
    }

    /// Appends exactly one message, as compact JSON. The draft must suit the [`Layout`].
    pub fn compose(self, draft: &Draft, out: &mut String) {
        (self.dialect().compose)(draft, out);
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("format", name, &Self::ALL, Self::name)
    }
}
