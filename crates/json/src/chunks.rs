//! Splits a file into chunks that can be parsed apart, in memory that does not grow with the file.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::Tape;
use crate::parse::{MAX_DOCUMENT_BYTES, SyntaxError, TOO_LARGE};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub line: u64,
    /// In characters, from 1.
    pub column: u64,
}

impl Position {
    /// The first character.
    pub const START: Self = Self { line: 1, column: 1 };

    /// The place after `text`, which starts here.
    pub fn after(self, text: &[u8]) -> Self {
        let breaks = text.iter().filter(|&&byte| byte == b'\n').count() as u64;
        let last_line = text
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let last_line = last_line.strip_prefix(BOM).unwrap_or(last_line);
        let characters = last_line
            .iter()
            .filter(|&&byte| byte & 0xc0 != 0x80)
            .count() as u64;
        Self {
            line: self.line + breaks,
            column: characters + if breaks == 0 { self.column } else { 1 },
        }
    }
}

/// Whole lines of a file that hold one document, or several with no line break between them.
#[derive(Clone, Debug)]
pub struct Chunk {
    bytes: Vec<u8>,
    line: u64,
}

impl Chunk {
    /// Its bytes, with the blank lines around it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where it starts.
    pub fn start(&self) -> Position {
        Position {
            line: self.line,
            column: 1,
        }
    }

    /// Adds the chunk that follows it in the file.
    pub fn append(&mut self, next: &Self) {
        self.bytes.extend(&next.bytes);
    }

    /// Takes back the last of those that were appended, which began at this offset and line.
    pub fn split_off(&mut self, offset: usize, line: u64) -> Self {
        let bytes = self.bytes.split_off(offset);
        Self { bytes, line }
    }

    fn text(&self) -> Result<&str, SyntaxError> {
        std::str::from_utf8(&self.bytes).map_err(|error| SyntaxError {
            offset: error.valid_up_to(),
            cause: "the text is not UTF-8",
        })
    }

    /// Its documents, each with where it starts. The first that is not JSON ends them, with the
    /// place and the cause of that.
    pub fn tapes(&self) -> impl Iterator<Item = (Position, Result<Tape<'_>, &'static str>)> {
        let (mut position, mut offset) = (self.start(), 0);
        let mut rest = Some(self.text());
        std::iter::from_fn(move || {
            let start = position;
            let parsed = rest
                .take()?
                .and_then(|text| Ok((text, Tape::parse_first(text)?)));
            let (text, tape) = match parsed {
                Ok(parsed) => parsed,
                Err(error) => {
                    let place = start.after(&self.bytes[offset..][..error.offset]);
                    return Some((place, Err(error.cause)));
                }
            };
            let (parsed, more) = text.split_at(tape.text().len());
            if !more.is_empty() {
                (rest, position) = (Some(Ok(more)), start.after(parsed.as_bytes()));
                offset += parsed.len();
            }
            Some((start, Ok(tape)))
        })
    }

    /// All its documents as one [sequence](Tape::parse_sequence), or where and why it is none.
    pub fn sequence(&self) -> (Position, Result<Tape<'_>, &'static str>) {
        match self.text().and_then(Tape::parse_sequence) {
            Ok(tape) => (self.start(), Ok(tape)),
            Err(error) => (
                self.start().after(&self.bytes[..error.offset]),
                Err(error.cause),
            ),
        }
    }
}

/// The chunks of a file: JSON Lines, one pretty-printed document, or many.
///
/// A broken line of JSON Lines is a chunk of its own, so the lines after it can still be read.
pub struct Chunks<R> {
    source: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// The first line of the next chunk, and its number.
    ahead: Chunk,
    /// Broken lines that were taken for one document at first, the last one first.
    split: Vec<Chunk>,
    finished: bool,
}

impl<R: Read> Chunks<R> {
    /// Reads UTF-8, or UTF-16 with a byte order mark.
    pub fn new(source: R) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(source);
        Self {
            source: BufReader::with_capacity(1 << 17, decoded),
            ahead: Chunk {
                bytes: Vec::new(),
                line: 1,
            },
            split: Vec::new(),
            finished: false,
        }
    }

    /// Appends a line, if there is one. The buffer never grows past the limit.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let start = bytes.len();
        loop {
            let available = self.source.fill_buf()?;
            let end = memchr::memchr(b'\n', available).map(|at| at + 1);
            let piece = &available[..end.unwrap_or(available.len())];
            let (taken, needed) = (piece.len(), bytes.len() + piece.len());
            if needed > MAX_DOCUMENT_BYTES {
                return Err(io::Error::other(TOO_LARGE));
            }
            if needed > bytes.capacity() {
                bytes.try_reserve_exact(
                    needed.max(2 * bytes.capacity()).min(MAX_DOCUMENT_BYTES) - bytes.len(),
                )?;
            }
            bytes.extend_from_slice(piece);
            self.source.consume(taken);
            if end.is_some() || taken == 0 {
                return Ok(bytes.len() > start);
            }
        }
    }

    /// Within one JSON document, a closing bracket is never followed by an opening one. So a chunk
    /// ends between two such lines, and finding that place takes no parsing.
    fn gather(&mut self) -> io::Result<Option<Chunk>> {
        let mut bytes = std::mem::take(&mut self.ahead.bytes);
        let line = self.ahead.line;
        let (mut start, mut next_line) = (0, line);
        // The first and the latest line that are not blank.
        let mut seen: Option<(Range<usize>, Range<usize>)> = None;
        // The latest line on which another pretty-printed document may start, and what came before.
        let mut restart = None;
        loop {
            if start == bytes.len()
                && !self.read_line(&mut bytes).map_err(|error| {
                    io::Error::other(format!("the document at line {line}: {error}"))
                })?
            {
                self.finished = true;
                break;
            }
            let this = start..bytes.len();
            if !trimmed(&bytes[start..]).is_empty() {
                if let Some((first, latest)) = &seen
                    && opens(&bytes[start..])
                {
                    let is_outermost = indent(&bytes[start..]) <= indent(&bytes[first.clone()]);
                    if closes(&bytes[latest.clone()]) && (is_outermost || first == latest) {
                        self.ahead = Chunk {
                            bytes: bytes.split_off(start),
                            line: next_line,
                        };
                        break;
                    }
                    if is_outermost && is_lone_bracket(&bytes[start..]) {
                        restart = Some((start, next_line, latest.clone()));
                    }
                }
                seen = Some((seen.map_or(this.clone(), |(first, _)| first), this));
            }
            (start, next_line) = (bytes.len(), next_line + 1);
        }
        let Some((first, mut last)) = seen else {
            return Ok(None);
        };
        // No document ends with a whole other one, so what came before that was cut short.
        if let Some((start, line, latest)) = restart
            && is_document(&bytes[start..])
        {
            let bytes = bytes.split_off(start);
            self.split.push(Chunk { bytes, line });
            last = latest;
        }
        if first != last && has_swallowed(&bytes, &bytes[first], &bytes[last]) {
            self.split.extend(taken_apart(&bytes, line));
            return Ok(self.split.pop());
        }
        Ok(Some(Chunk { bytes, line }))
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        if !self.split.is_empty() || self.finished {
            return self.split.pop().map(Ok);
        }
        self.gather()
            .inspect_err(|_| self.finished = true)
            .transpose()
    }
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii()
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn opens(line: &[u8]) -> bool {
    matches!(trimmed(line), [b'{' | b'[', ..])
}

fn closes(line: &[u8]) -> bool {
    matches!(trimmed(line), [.., b'}' | b']'])
}

fn is_lone_bracket(line: &[u8]) -> bool {
    matches!(trimmed(line), [b'{' | b'[' | b'}' | b']'])
}

fn is_document(text: &[u8]) -> bool {
    opens(text)
        && closes(text)
        && std::str::from_utf8(text).is_ok_and(|text| Tape::parse(text).is_ok())
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).map(|at| at + 1);
    ends.chain([bytes.len()])
        .map(move |end| &bytes[std::mem::replace(&mut start, end)..end])
}

/// Whether lines that were taken for one document are none, and have a whole one among them.
fn has_swallowed(bytes: &[u8], first: &[u8], last: &[u8]) -> bool {
    let is_outermost = |line: &[u8]| indent(line) <= indent(first);
    let is_pretty = is_lone_bracket(first);
    if is_pretty && is_lone_bracket(last) && closes(last) && is_outermost(last) {
        return false;
    }
    let has_whole_line = lines(bytes).any(|line| is_outermost(line) && is_document(line))
        || (!is_pretty && is_document(last));
    has_whole_line && !is_document(bytes)
}

/// A chunk for each line that is not blank, the last one first. What is left of a pretty-printed
/// document stays in one piece, so that it gets one error.
fn taken_apart(bytes: &[u8], first: u64) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let mut has_text = false;
    let mut pretty_indent = None;
    for (text, line) in lines(bytes).zip(first..) {
        let is_blank = trimmed(text).is_empty();
        pretty_indent = pretty_indent.filter(|&outer| indent(text) > outer || !is_document(text));
        match chunks.last_mut() {
            Some(chunk) if is_blank || !has_text || pretty_indent.is_some() => {
                chunk.bytes.extend(text)
            }
            _ => chunks.push(Chunk {
                bytes: text.to_vec(),
                line,
            }),
        }
        if is_lone_bracket(text) && opens(text) {
            pretty_indent.get_or_insert(indent(text));
        }
        has_text |= !is_blank;
    }
    chunks.reverse();
    chunks
}
