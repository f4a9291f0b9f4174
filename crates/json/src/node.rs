//! A parsed value in twelve bytes. It answers the common questions by itself, because on a large
//! document each look at the text is a cache miss.

macro_rules! common_words {
    ($($word:literal $(/ $camel:literal)?)*) => {
        const WORDS: &[&str] = &["", $($word),*];
        const _: () = assert!(WORDS.len() <= 32, "a word's number has five bits");

        /// The place of a text in `WORDS`, or 0. Unrolled, it compiles to a switch on the length.
        #[inline(always)]
        pub(crate) fn word_number(text: &[u8]) -> u32 {
            let mut number = 0;
            $(number += 1; if text == $word.as_bytes() { return number; })*
            0
        }

        /// The same, for a key in either case.
        #[inline(always)]
        pub(crate) fn key_number(key: &[u8]) -> u32 {
            let mut number = 0;
            $(
                number += 1;
                if key == $word.as_bytes() $(|| key == $camel.as_bytes())? { return number; }
            )*
            0
        }
    };
}

// The commonest keys and values of requests. Without them, `check` takes a seventh longer.
common_words! {
    "role" "content" "type" "text" "id" "name" "user" "assistant" "system" "tool" "function" "arguments"
    "input" "output" "parts" "model" "data" "args" "status" "human" "ai" "tool_call"/"toolCall"
    "tool_calls"/"toolCalls" "tool_call_id"/"toolCallId" "call_id"/"callId" "tool_use"/"toolUse"
    "tool_result"/"toolResult" "tool_use_id"/"toolUseId" "additional_kwargs"/"additionalKwargs"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Array,
    Object,
    String,
    Null,
    True,
    False,
    Number,
}

/// One value, or one object key. Nodes lie in the order of the text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub start: u32,
    pub end: u32,
    /// The type in the top 3 bits. For an array or object, the rest is the number of nodes inside
    /// it. For a string, it is a word number (5 bits), the first byte (8) and the savings (16).
    facts: u32,
}

/// The savings of a string whose escapes have to be decoded to be measured.
pub(crate) const UNCOUNTED: usize = 0xffff;

impl Node {
    #[inline]
    pub fn new(of_type: Type, start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            facts: (of_type as u32) << 29,
        }
    }

    /// `inside` is what stands between the quotes, and `savings` how much shorter it is decoded.
    #[inline]
    pub fn string(start: usize, inside: &[u8], savings: usize) -> Self {
        let mut node = Self::new(Type::String, start, start + inside.len() + 2);
        let first = inside.first().copied().unwrap_or(0);
        node.facts |=
            word_number(inside) << 24 | u32::from(first) << 16 | savings.min(UNCOUNTED) as u32;
        node
    }

    #[inline]
    pub fn close(&mut self, end: usize, inner_nodes: usize) {
        self.end = end as u32;
        self.facts |= inner_nodes as u32;
    }

    #[inline]
    pub fn is(self, of_type: Type) -> bool {
        self.facts >> 29 == of_type as u32
    }

    #[inline]
    pub fn inner_nodes(self) -> u32 {
        if self.facts >> 29 <= Type::Object as u32 {
            self.facts & ((1 << 29) - 1)
        } else {
            0
        }
    }

    /// For a string.
    #[inline]
    pub fn word_number(self) -> u32 {
        self.facts >> 24 & 31
    }

    /// Whether a string could be the key with this [`key_number`] and first byte. If it is a common
    /// word, it then is.
    #[inline(always)]
    pub fn may_be_key(self, number: u32, first: u8) -> bool {
        match self.word_number() {
            0 => self.first_byte() == first || self.savings() != 0,
            own => own == number,
        }
    }

    /// For a string.
    #[inline]
    pub fn word(self) -> Option<&'static str> {
        (self.word_number() != 0).then(|| WORDS[self.word_number() as usize])
    }

    /// For a string.
    #[inline]
    pub fn first_byte(self) -> u8 {
        (self.facts >> 16) as u8
    }

    /// For a string. 0 if it has no escapes.
    #[inline]
    pub fn savings(self) -> usize {
        self.facts as usize & UNCOUNTED
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_comes_back_from_its_number() {
        for word in &WORDS[1..] {
            assert_eq!(Node::string(0, word.as_bytes(), 0).word(), Some(*word));
            let camel = crate::KeyCase::Camel.spell(word);
            assert_eq!(key_number(camel.as_bytes()), word_number(word.as_bytes()));
        }
    }
}
