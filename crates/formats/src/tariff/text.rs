//! How each model's tokenizer compares with one that we have.
//!
//! The figures are fitted to the makers' own vocabularies, and `tests/sdks/test_tokenizers.py` holds
//! them to those.

/// Characters that some tokenizers split more finely than `o200k_base` does.
#[derive(Clone, Copy)]
enum Script {
    /// A digit after a digit.
    Digit,
    /// A capital, a tab, a line's end, a backslash, or eight spaces.
    Mark,
    /// An a, i, o or u that ends a word. It is rare in English and code, and marks the languages in
    /// plain letters that `o200k_base` knows better than the others do, such as Swahili and Somali.
    FinalVowel,
    /// With accents.
    Latin,
    Cyrillic,
    /// Greek, Armenian, Hebrew and Arabic.
    TwoBytes,
    /// With Thai, Burmese and Georgian.
    Indic,
    /// Odia, Sinhala, Khmer, Ethiopic and others.
    Rare,
    Cjk,
    Symbol,
    /// Emoji, above all.
    Astral,
    /// Boxes, blocks and shapes, as in tables and progress bars.
    Drawing,
    /// In a long run of a character that lines are ruled with. Every vocabulary has tokens for those.
    Line,
    /// In a long run of any other, on top of its own script.
    Repeat,
}

const SCRIPTS: usize = Script::Repeat as usize + 1;
/// So many of one character in a row are no long run yet.
const SHORT_RUN: u64 = 3;
const DEEPEST_INDENT: u64 = 40;

#[derive(Hash)]
pub(crate) struct TextScale {
    /// The tokenizer to count with.
    pub base: &'static str,
    /// The model's tokens for each 100 of that.
    pub percent: u64,
    /// The further tokens for 100 characters of each [`Script`].
    surcharges: [u8; SCRIPTS],
}

impl TextScale {
    pub fn has_surcharges(&self) -> bool {
        self.surcharges != [0; SCRIPTS]
    }

    /// Whether `base` is the model's own tokenizer.
    pub fn is_exact(&self) -> bool {
        self.percent == 100 && !self.has_surcharges()
    }

    /// Orders the scales by how many tokens they make of most texts.
    pub fn fineness(&self) -> (u64, u64) {
        (
            self.percent,
            self.surcharges.into_iter().map(u64::from).sum(),
        )
    }

    /// What `text` costs beyond its scaled tokens, in hundredths of a token.
    pub fn surcharge(&self, text: &str) -> u64 {
        let (mut sum, mut previous, mut run) = (0, '\0', 0u64);
        for (at, character) in text.char_indices() {
            let ends_word = || {
                previous.is_ascii_lowercase()
                    && !text[at + 1..].starts_with(|it: char| it.is_ascii_lowercase())
            };
            run = if character == previous { run + 1 } else { 1 };
            let script = match character {
                '0'..='9' if previous.is_ascii_digit() => Some(Script::Digit),
                'A'..='Z' | '\t' | '\n' | '\r' | '\\' => Some(Script::Mark),
                ' ' if run % 8 == 0 => Some(Script::Mark),
                'a' | 'i' | 'o' | 'u' if ends_word() => Some(Script::FinalVowel),
                '\0'..='\x7f' => None,
                _ => Some(script_of(character)),
            };
            let repeat = match character {
                _ if run <= SHORT_RUN => None,
                ' ' => (run > DEEPEST_INDENT).then_some(Script::Line),
                '0'..='9' => None,
                '-' | '=' | '*' | '#' | '.' | '/' | '_' => Some(Script::Line),
                _ => Some(Script::Repeat),
            };
            let price = |it: Option<Script>| it.map_or(0, |it| self.surcharges[it as usize]);
            sum += u64::from(price(script)) + u64::from(price(repeat));
            previous = character;
        }
        sum
    }
}

fn script_of(character: char) -> Script {
    match u32::from(character) {
        ..0x370 | 0x1e00..0x1f00 => Script::Latin,
        0x400..0x530 => Script::Cyrillic,
        0x370..0x400 | 0x530..0x800 => Script::TwoBytes,
        0x900..0xb00 | 0xb80..0xd80 | 0xe00..0xe80 | 0x1000..0x1100 => Script::Indic,
        // The plain horizontal line, U+2500, is common enough to be cheap.
        0x2501..0x2600 => Script::Drawing,
        0x2000..0x3000 => Script::Symbol,
        0x3000..0x10000 => Script::Cjk,
        0x10000.. => Script::Astral,
        _ => Script::Rare,
    }
}

const fn scaled(percent: u64, surcharges: [u8; SCRIPTS]) -> TextScale {
    TextScale {
        base: "o200k_base",
        percent,
        surcharges,
    }
}

/// Source: tiktoken's table of models.
pub(crate) const O200K: TextScale = scaled(100, [0; SCRIPTS]);
/// Source: tiktoken's table of models.
pub(crate) const CL100K: TextScale = TextScale {
    base: "cl100k_base",
    ..O200K
};
/// Source: mistral-common's `tekken_240911.json`.
pub(crate) const TEKKEN: TextScale =
    scaled(125, [70, 5, 80, 0, 5, 30, 10, 235, 5, 0, 195, 215, 15, 55]);
/// Up to Qwen 3. Source: qwen-agent's `qwen.tiktoken`.
pub(crate) const QWEN: TextScale =
    scaled(130, [65, 0, 55, 35, 25, 65, 105, 90, 0, 0, 0, 45, 5, 40]);
/// Source: llama-models' `llama3/tokenizer.model`.
pub(crate) const LLAMA_3: TextScale =
    scaled(130, [0, 0, 55, 25, 25, 140, 165, 160, 0, 0, 20, 95, 5, 25]);
/// Source: llama-models' `llama4/tokenizer.model`.
pub(crate) const LLAMA_4: TextScale =
    scaled(115, [0, 0, 55, 0, 5, 65, 30, 85, 0, 0, 5, 120, 5, 25]);
/// For a large vocabulary that was not measured: it covers all those above.
pub(crate) const LARGE: TextScale = scaled(
    130,
    [65, 5, 80, 55, 40, 165, 165, 230, 25, 0, 170, 215, 15, 55],
);
/// For a vocabulary of about 32,000. Source: mistral-common's SentencePiece models.
pub(crate) const SMALL: TextScale = scaled(
    165,
    [50, 30, 5, 105, 25, 150, 220, 210, 15, 0, 80, 85, 10, 70],
);
/// Claude's is not published, so Claude 2's stands in. Source: anthropic 0.38's `tokenizer.json`.
pub(crate) const CLAUDE: TextScale = scaled(
    155,
    [0, 0, 20, 125, 30, 155, 225, 215, 20, 85, 0, 85, 5, 45],
);
/// From 4.7 on, Claude splits English up to 1.45 times as finely, and other scripts as before.
/// Source: sol.ava.dev/writings/2026-04-17-opus-4-7-tokenizer.html.
pub(crate) const LATER_CLAUDE: TextScale = scaled(210, CLAUDE.surcharges);
/// For a model that is not known: the highest of each figure.
pub(crate) const HIGHEST: TextScale = scaled(
    210,
    [70, 30, 80, 125, 40, 165, 225, 235, 25, 85, 195, 215, 15, 70],
);
