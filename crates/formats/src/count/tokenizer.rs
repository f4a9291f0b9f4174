//! Text to a number of tokens, offline.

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
        match self {
            #[cfg(feature = "bpe")]
            Self::O200kBase => bpe_openai::o200k_base().count(text) as u64,
            #[cfg(feature = "bpe")]
            Self::Cl100kBase => bpe_openai::cl100k_base().count(text) as u64,
            Self::Approx => Self::approximate(text.len()),
        }
    }

    /// What `approx` makes of so many bytes.
    pub(crate) fn approximate(bytes: usize) -> u64 {
        bytes.div_ceil(4) as u64
    }
}

by_name!(Tokenizer, "tokenizer");
