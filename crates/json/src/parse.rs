//! A strict, non-recursive JSON parser that records spans and decodes nothing.

use std::borrow::Cow;

use crate::Tape;
use crate::node::{Node, Type, UNCOUNTED};

/// How large one JSON document may be. A file of many documents has no limit.
pub const MAX_DOCUMENT_BYTES: usize = 512 << 20;

pub(crate) const TOO_LARGE: &str = "it is over the limit of 512 MiB";

/// How deeply arrays and objects may nest.
pub const MAX_DEPTH: usize = 512;

const UNFINISHED: &str = "the JSON ends too soon";

/// Where a text stops being JSON, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// In bytes.
    pub offset: usize,
    /// What is wrong there.
    pub cause: &'static str,
}

impl<'a> Tape<'a> {
    /// Parses a text that is one value.
    pub fn parse(text: impl Into<Cow<'a, str>>) -> Result<Self, SyntaxError> {
        let text = text.into();
        let mut parser = Parser::new(&text);
        parser.document()?;
        if parser.at < text.len() {
            return Err(parser.fail("more text follows the JSON value"));
        }
        let nodes = parser.nodes;
        Ok(Self { text, nodes })
    }

    /// Parses one value or more, such as JSON Lines, as an array that has no brackets or commas.
    pub fn parse_sequence(text: &'a str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text);
        parser.nodes.push(Node::new(Type::Array, 0, 0));
        let mut last = 1;
        parser.document()?;
        while parser.at < text.len() {
            last = parser.nodes.len();
            parser.document()?;
        }
        let mut nodes = parser.nodes;
        let (end, inner_nodes) = (nodes[last].end, nodes.len() - 1);
        nodes[0].start = nodes[1].start;
        nodes[0].close(end as usize, inner_nodes);
        Ok(Self {
            text: Cow::Borrowed(text),
            nodes,
        })
    }

    /// Parses the first value of `text`. The tape's text ends after the whitespace that follows it.
    pub(crate) fn parse_first(text: &'a str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text);
        parser.document()?;
        Ok(Self {
            text: Cow::Borrowed(&text[..parser.at]),
            nodes: parser.nodes,
        })
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let nodes = Vec::with_capacity((text.len() / 16).clamp(4, 1024));
        Self {
            bytes: text.as_bytes(),
            at: 0,
            nodes,
        }
    }

    #[cold]
    fn fail(&self, cause: &'static str) -> SyntaxError {
        if self.at < self.bytes.len() {
            return SyntaxError {
                offset: self.at,
                cause,
            };
        }
        SyntaxError {
            offset: self.bytes.trim_ascii_end().len(),
            cause: UNFINISHED,
        }
    }

    /// Where a value or a key should start, what people often write has a name of its own.
    #[cold]
    fn fail_to_find(&self, expected: &'static str) -> SyntaxError {
        let (before, rest) = self.bytes.split_at(self.at);
        self.fail(match rest {
            [b']' | b'}', ..] if before.trim_ascii_end().ends_with(b",") => {
                "JSON allows no comma before a closing bracket"
            }
            [b'/', b'/' | b'*', ..] | [b'#', ..] => "JSON allows no comments",
            [b'`', b'`', b'`', ..] => "a Markdown fence is not JSON",
            _ => expected,
        })
    }

    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    #[inline]
    fn skip_space(&mut self) -> Option<u8> {
        loop {
            match self.peek() {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                other => return other,
            }
        }
    }

    fn document(&mut self) -> Result<(), SyntaxError> {
        if self.bytes.len() > MAX_DOCUMENT_BYTES {
            return Err(self.fail(TOO_LARGE));
        }
        if self.bytes[self.at..].starts_with("\u{feff}".as_bytes()) {
            self.at += 3;
        }
        // The open containers: each one's node and closing bracket.
        let mut open: Vec<(usize, u8)> = Vec::new();
        loop {
            if let Some(closer) = self.value()? {
                if open.len() == MAX_DEPTH {
                    self.at -= 1;
                    return Err(self.fail("the nesting is over the limit of 512 levels"));
                }
                open.push((self.nodes.len() - 1, closer));
                if self.skip_space() != Some(closer) {
                    self.key_if(closer == b'}')?;
                    continue;
                }
            }
            loop {
                let next = self.skip_space();
                let Some(&(node, closer)) = open.last() else {
                    return Ok(());
                };
                if next == Some(b',') {
                    self.at += 1;
                    self.key_if(closer == b'}')?;
                    break;
                }
                if next != Some(closer) {
                    let in_object = closer == b'}';
                    return Err(self.fail(if in_object {
                        "expected `,` or `}`"
                    } else {
                        "expected `,` or `]`"
                    }));
                }
                self.at += 1;
                let inner_nodes = self.nodes.len() - node - 1;
                self.nodes[node].close(self.at, inner_nodes);
                open.pop();
            }
        }
    }

    #[inline]
    fn key_if(&mut self, in_object: bool) -> Result<(), SyntaxError> {
        if in_object {
            if self.skip_space() != Some(b'"') {
                return Err(self.fail_to_find("expected a key in double quotes"));
            }
            self.string()?;
            if self.skip_space() != Some(b':') {
                return Err(self.fail("expected `:`"));
            }
            self.at += 1;
        }
        Ok(())
    }

    /// Reads a scalar, or opens a container and gives the bracket that will close it.
    #[inline]
    fn value(&mut self) -> Result<Option<u8>, SyntaxError> {
        let first = self.skip_space();
        let start = self.at;
        let (of_type, length, closer) = match first {
            Some(b'"') => return self.string().map(|()| None),
            Some(b'{') => (Type::Object, 1, Some(b'}')),
            Some(b'[') => (Type::Array, 1, Some(b']')),
            Some(b'-' | b'0'..=b'9') => self.number().map(|()| (Type::Number, 0, None))?,
            _ => match self.bytes[start..] {
                [b'n', b'u', b'l', b'l', ..] => (Type::Null, 4, None),
                [b't', b'r', b'u', b'e', ..] => (Type::True, 4, None),
                [b'f', b'a', b'l', b's', b'e', ..] => (Type::False, 5, None),
                _ => return Err(self.fail_to_find("expected a JSON value")),
            },
        };
        self.at += length;
        self.nodes.push(Node::new(of_type, start, self.at));
        Ok(closer)
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| any_of.contains(&byte));
        self.at += usize::from(found);
        found
    }

    fn digits(&mut self) -> Result<(), SyntaxError> {
        let count = self.bytes[self.at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        self.at += count;
        if count == 0 {
            Err(self.fail("expected a digit"))
        } else {
            Ok(())
        }
    }

    fn number(&mut self) -> Result<(), SyntaxError> {
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self) -> Result<(), SyntaxError> {
        let start = self.at;
        let mut savings = 0;
        self.at += 1;
        loop {
            self.at = plain_run_end(self.bytes, self.at);
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => {
                    let length = match self.bytes[self.at + 1..] {
                        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                        [b'u', a, b, c, d, ..]
                            if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) =>
                        {
                            6
                        }
                        _ => return Err(self.fail("invalid escape in a string")),
                    };
                    self.at += length;
                    savings = if length == 2 { savings + 1 } else { UNCOUNTED };
                }
                Some(b'\n' | b'\r') => return Err(self.fail("the line ends inside a string")),
                _ => return Err(self.fail("unescaped control character in a string")),
            }
        }
        self.nodes.push(Node::string(
            start,
            &self.bytes[start + 1..self.at],
            savings,
        ));
        self.at += 1;
        Ok(())
    }
}

/// The offset of the first quote, backslash or control character from `at` on, or else the length.
#[inline]
pub(crate) fn plain_run_end(bytes: &[u8], mut at: usize) -> usize {
    let is_special = |&byte: &u8| (byte == b'"') | (byte == b'\\') | (byte < 0x20);
    let mut words = 0;
    while let Some(word) = bytes[at..].first_chunk() {
        if let Some(offset) = first_special(u64::from_le_bytes(*word)) {
            return at + offset;
        }
        (at, words) = (at + 8, words + 1);
        // It is longer than a key. With no early exit, this test compiles to vector instructions.
        while words == 2
            && let Some(block) = bytes[at..].first_chunk::<32>()
            && !block.iter().fold(false, |any, it| any | is_special(it))
        {
            at += block.len();
        }
    }
    at + bytes[at..].iter().take_while(|it| !is_special(it)).count()
}

/// The same among eight bytes at once.
#[inline]
fn first_special(word: u64) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    // A byte's high bit is set if it is below `bound`. Only the lowest such bit is exact.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    // Flipping bit 1 keeps controls below 0x20 and puts the quote next to them, at 0x20.
    let quote_or_control = below(word ^ (ONES * 2), 0x21);
    let backslash = below(word ^ (ONES * u64::from(b'\\')), 1);
    let found = (quote_or_control | backslash) & (ONES << 7);
    (found != 0).then(|| found.trailing_zeros() as usize / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_special_byte_is_found_at_every_offset() {
        for byte in 0..=255u8 {
            for offset in 0..99 {
                let mut bytes = [b' '; 99];
                bytes[offset] = byte;
                let special = byte == b'"' || byte == b'\\' || byte < 0x20;
                assert_eq!(plain_run_end(&bytes, 0), if special { offset } else { 99 });
            }
        }
    }
}
