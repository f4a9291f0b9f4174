//! Splits a file into chunks that can be parsed apart, in memory that does not grow with the file.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::Tape;
use crate::parse::{MAX_DOCUMENT_BYTES, TOO_LARGE};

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

    /// Its documents, each with where it starts. The first that is not JSON ends them, with the
    /// place and the cause of that.
    pub fn tapes(&self) -> impl Iterator<Item = (Position, Result<Tape<'_>, &'static str>)> {
        let mut position = Position {
            line: self.line,
            column: 1,
        };
        let mut rest = Some(std::str::from_utf8(&self.bytes));
        std::iter::from_fn(move || {
            let start = position;
            let text = match rest.take()? {
                Ok(text) => text,
                Err(error) => {
                    let place = start.after(&self.bytes[..error.valid_up_to()]);
                    return Some((place, Err("the text is not UTF-8")));
                }
            };
            let tape = match Tape::parse_first(text) {
                Ok(tape) => tape,
                Err(error) => {
                    let place = start.after(&text.as_bytes()[..error.offset]);
                    return Some((place, Err(error.cause)));
                }
            };
            let (parsed, more) = text.split_at(tape.text().len());
            if !more.is_empty() {
                (rest, position) = (Some(Ok(more)), start.after(parsed.as_bytes()));
            }
            Some((start, Ok(tape)))
        })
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
        let mut seen: Option<(std::ops::Range<usize>, std::ops::Range<usize>)> = None;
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
                    && closes(&bytes[latest.clone()])
                    && opens(&bytes[start..])
                    && indent(&bytes[start..])
                        <= indent(&bytes[first.clone()])
                            .max(usize::from(first == latest) * usize::MAX)
                {
                    self.ahead = Chunk {
                        bytes: bytes.split_off(start),
                        line: next_line,
                    };
                    break;
                }
                seen = Some((seen.map_or(this.clone(), |(first, _)| first), this));
            }
            (start, next_line) = (bytes.len(), next_line + 1);
        }
        let Some((first, last)) = seen else {
            return Ok(None);
        };
        // A line that is a whole document cannot be the first or last of a longer one.
        let is_pretty = trimmed(&bytes[first.clone()]).len() == 1;
        if first != last && !is_pretty && (is_document(&bytes[first]) || is_document(&bytes[last]))
        {
            self.split = lines(&bytes, line);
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

fn is_document(line: &[u8]) -> bool {
    opens(line)
        && closes(line)
        && std::str::from_utf8(line).is_ok_and(|line| Tape::parse(line).is_ok())
}

/// A chunk for each line that is not blank, the last one first.
fn lines(bytes: &[u8], first: u64) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let mut has_text = false;
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(first..) {
        let blank = trimmed(text).is_empty();
        match chunks.last_mut() {
            Some(chunk) if blank || !has_text => chunk.bytes.extend(text),
            _ => chunks.push(Chunk {
                bytes: text.to_vec(),
                line,
            }),
        }
        has_text |= !blank;
    }
    chunks.reverse();
    chunks
}
