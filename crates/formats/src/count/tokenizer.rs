//! Text to a number of tokens, offline.

use trimcheck_json::Json;

use crate::error::by_name;

/// A way to count tokens. The tables of a real one load when it first counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tokenizer {
    /// OpenAI's, from gpt-4o on.
    #[cfg(feature = "bpe")]
    #[default]
    O200kBase,
    /// OpenAI's, for gpt-4 and gpt-3.5.
    #[cfg(feature = "bpe")]
    Cl100kBase,
    /// A token for every four bytes of UTF-8. Quick, and too low for most JSON and code.
    #[cfg_attr(not(feature = "bpe"), default)]
    Approx,
}

impl Tokenizer {
    /// Every tokenizer of this build.
    pub const ALL: &[Self] = &[
        #[cfg(feature = "bpe")]
        Self::O200kBase,
        #[cfg(feature = "bpe")]
        Self::Cl100kBase,
        Self::Approx,
    ];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(feature = "bpe")]
            Self::O200kBase => "o200k_base",
            #[cfg(feature = "bpe")]
            Self::Cl100kBase => "cl100k_base",
            Self::Approx => "approx",
        }
    }

    /// The tokens in `text`.
    pub fn count(self, text: &str) -> u64 {
        let tokens = match self {
            #[cfg(feature = "bpe")]
            Self::O200kBase => bpe_openai::o200k_base().count(text),
            #[cfg(feature = "bpe")]
            Self::Cl100kBase => bpe_openai::cl100k_base().count(text),
            Self::Approx => text.len().div_ceil(4),
        };
        tokens as u64
    }

    pub(crate) fn count_scalar(self, value: Json) -> u64 {
        if self == Self::Approx {
            value.text_len().div_ceil(4) as u64
        } else {
            self.count(&value.text())
        }
    }
}

by_name!(Tokenizer, "tokenizer");
