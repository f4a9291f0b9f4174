//! Splits a file into records that can be parsed apart, in memory that does not grow with the file.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::document::Document;
use crate::error::ReadError;
use crate::json::Tape;

/// How large one JSON document may be. A file of many documents has no limit.
pub const MAX_DOCUMENT_BYTES: usize = 512 << 20;

pub(crate) const TOO_LARGE: &str = "it is over the limit of 512 MiB";

const BOM: &[u8] = "\u{feff}".as_bytes();

/// A line and column, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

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

    pub fn error(self, cause: impl Into<String>) -> ReadError {
        ReadError {
            line: self.line,
            column: self.column,
            index: None,
            cause: cause.into(),
        }
    }
}

/// Whole lines of a file that hold one document, or several with no line break between them.
#[derive(Clone, Debug)]
pub struct Record {
    bytes: Vec<u8>,
    line: u64,
}

impl Record {
    /// Its bytes, with the blank lines around it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its documents, up to and including the first that is not JSON. `pointer` is a JSON Pointer
    /// to the request in each, or empty.
    pub fn documents<'a>(
        &'a self,
        pointer: &'a str,
    ) -> impl Iterator<Item = Result<Document<'a>, ReadError>> {
        let mut position = Position {
            line: self.line,
            column: 1,
        };
        let not_utf8 = |error: std::str::Utf8Error| {
            position
                .after(&self.bytes[..error.valid_up_to()])
                .error("the text is not UTF-8")
        };
        let mut rest = Some(std::str::from_utf8(&self.bytes).map_err(not_utf8));
        std::iter::from_fn(move || {
            let (text, start) = (rest.take()?, position);
            Some(text.and_then(|text| {
                let tape = Tape::parse_first(text).map_err(|error| {
                    start
                        .after(&text.as_bytes()[..error.offset])
                        .error(error.cause)
                })?;
                let (parsed, more) = text.split_at(tape.text().len());
                if !more.is_empty() {
                    (rest, position) = (Some(Ok(more)), start.after(parsed.as_bytes()));
                }
                Document::locate(tape, start, pointer)
            }))
        })
    }
}

/// The records of a file: JSON Lines, one pretty-printed document, or many.
///
/// A broken line of JSON Lines is a record of its own, so the lines after it can still be read.
pub struct Records<R> {
    source: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// The first line of the next record, and its number.
    ahead: Record,
    /// Broken lines that were taken for one document at first, the last one first.
    split: Vec<Record>,
    finished: bool,
}

impl<R: Read> Records<R> {
    /// Reads UTF-8, or UTF-16 with a byte order mark.
    pub fn new(source: R) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(source);
        Self {
            source: BufReader::with_capacity(1 << 17, decoded),
            ahead: Record {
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

    /// Within one JSON document, a closing bracket is never followed by an opening one. So a record
    /// ends between two such lines, and finding that place takes no parsing.
    fn gather(&mut self) -> io::Result<Option<Record>> {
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
                    self.ahead = Record {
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
        Ok(Some(Record { bytes, line }))
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = io::Result<Record>;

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

/// A record for each line that is not blank, the last one first.
fn lines(bytes: &[u8], first: u64) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut has_text = false;
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(first..) {
        let blank = trimmed(text).is_empty();
        match records.last_mut() {
            Some(record) if blank || !has_text => record.bytes.extend(text),
            _ => records.push(Record {
                bytes: text.to_vec(),
                line,
            }),
        }
        has_text |= !blank;
    }
    records.reverse();
    records
}
