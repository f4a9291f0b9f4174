//! The requests of a file, in memory that does not grow with it.

use std::io::{self, Read};
use std::iter::Peekable;

use trimcheck_json::{Chunk, Chunks, MAX_DOCUMENT_BYTES, Position, Tape};

use crate::document::{Anchor, Document};
use crate::error::ReadError;
use crate::parcel::Parcel;
use crate::{shapes, unsupported};

/// How far into a file its first history or message is looked for.
const SURVEYED_BYTES: usize = 1 << 20;
const TOO_MANY_MESSAGES: &str =
    "a file with a message on each line is one history, and this is over the limit of 512 MiB";

/// The records of a file: JSON Lines, one pretty-printed document, or many. A file with a message
/// on each line is one record, and so is a file of a kind that is refused as a whole.
pub struct Records<R: Read> {
    chunks: Peekable<Chunks<R>>,
    stage: Stage,
    has_pointer: bool,
}

enum Stage {
    Unread,
    /// It has what the survey read ahead, the last first.
    Streaming(Vec<Chunk>),
    Finished,
}

impl<R: Read> Records<R> {
    /// Reads UTF-8, or UTF-16 with a byte order mark.
    pub fn new(source: R) -> Self {
        Self::for_pointer(source, "")
    }

    /// For records that will be given this pointer. One that is not empty says that each document
    /// holds requests, whatever else it looks like.
    pub fn for_pointer(source: R, pointer: &str) -> Self {
        Self {
            chunks: Chunks::new(source).peekable(),
            stage: Stage::Unread,
            has_pointer: !pointer.is_empty(),
        }
    }

    /// Reads on until it is plain what the file holds. In most, the first line shows that.
    /// `read` gets those chunks too, and `seams` the offset and line at which each begins.
    fn survey(&mut self, read: &mut Chunk, seams: &mut Vec<(usize, u64)>) -> io::Result<Holds> {
        if let Some(cause) = unsupported::binary(read.bytes()) {
            return Ok(Holds::refused(Position::START, cause));
        }
        if self.has_pointer {
            return Ok(Holds::Documents);
        }
        if self.chunks.peek().is_none() {
            // It may be large, so it is not parsed twice.
            return Ok(Holds::Unknown);
        }
        let (mut holds, mut shown) = (Holds::Unknown, shown_by(read));
        loop {
            holds = match (holds, shown) {
                (_, Holds::Documents) => return Ok(Holds::Documents),
                (known, Holds::Unknown) | (known @ Holds::Refused(_), _) => known,
                (_, shown) => shown,
            };
            let bytes = read.bytes().len();
            let next = match holds {
                Holds::Messages if bytes > MAX_DOCUMENT_BYTES => {
                    return Err(io::Error::other(TOO_MANY_MESSAGES));
                }
                Holds::Messages => self.chunks.next(),
                _ => self
                    .chunks
                    .next_if(|it| it.is_ok() && bytes <= SURVEYED_BYTES),
            };
            let Some(next) = next.transpose()? else { break };
            seams.push((bytes, next.start().line));
            read.append(&next);
            shown = shown_by(&next);
        }
        Ok(match holds {
            Holds::Unknown => Holds::Documents,
            known => known,
        })
    }

    fn first(&mut self) -> Option<io::Result<Record>> {
        self.stage = Stage::Finished;
        let record = self.chunks.next()?.and_then(|mut chunk| {
            let mut seams = Vec::new();
            let holds = self.survey(&mut chunk, &mut seams)?;
            if let Holds::Documents = holds {
                let ahead = seams
                    .into_iter()
                    .rev()
                    .map(|(offset, line)| chunk.split_off(offset, line));
                self.stage = Stage::Streaming(ahead.collect());
            }
            Ok(Record { chunk, holds })
        });
        Some(record)
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = match &mut self.stage {
            Stage::Unread => return self.first(),
            Stage::Streaming(ahead) => ahead.pop().map(Ok).or_else(|| self.chunks.next())?,
            Stage::Finished => return None,
        };
        let holds = Holds::Documents;
        Some(chunk.map(|chunk| Record { chunk, holds }))
    }
}

#[derive(Clone, Debug)]
enum Holds {
    Documents,
    /// The messages of one history.
    Messages,
    Refused(Box<ReadError>),
    Unknown,
}

impl Holds {
    fn refused(position: Position, cause: String) -> Self {
        Self::Refused(ReadError::unsupported(position, cause).into())
    }
}

fn is_lone_message(tape: &Tape) -> bool {
    shapes::is_message(tape.root()) && shapes::list_in(tape.root()).is_none()
}

/// What a chunk shows about its whole file.
fn shown_by(chunk: &Chunk) -> Holds {
    let Some((start, Ok(tape))) = chunk.tapes().next() else {
        return Holds::Unknown;
    };
    if is_lone_message(&tape) {
        return Holds::Messages;
    }
    let log = unsupported::log(tape.root());
    let start_of_value = Anchor::of_root(&tape, start).position;
    if Parcel::of(tape, start, "")
        .documents
        .iter()
        .any(Result::is_ok)
    {
        return Holds::Documents;
    }
    log.map_or(Holds::Unknown, |name| {
        Holds::refused(start_of_value, unsupported::part_of(name))
    })
}

/// A [`Chunk`] whose documents are requests, or the messages of one.
#[derive(Clone, Debug)]
pub struct Record {
    chunk: Chunk,
    holds: Holds,
}

impl Record {
    /// Its bytes, with the blank lines around it.
    pub fn bytes(&self) -> &[u8] {
        self.chunk.bytes()
    }

    /// Its histories, up to and including the first document that is not JSON. `pointer` is a JSON
    /// Pointer to the request in each, or empty. In it, `*` stands for every element or member, and
    /// those that hold no chat request are passed over.
    pub fn documents<'a>(
        &'a self,
        pointer: &'a str,
    ) -> impl Iterator<Item = Result<Document<'a>, ReadError>> {
        self.parcels(pointer).flat_map(|parcel| parcel.documents)
    }

    /// The same histories, by the JSON document that holds them.
    pub fn parcels<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = Parcel<'a>> {
        let mut tapes = self.chunk.tapes().peekable();
        let is_message =
            |(_, tape): &(_, Result<Tape, _>)| tape.as_ref().is_ok_and(is_lone_message);
        let whole = match &self.holds {
            Holds::Refused(error) => Some(Parcel::refused(ReadError::clone(error))),
            Holds::Messages if pointer.is_empty() => Some(self.messages()),
            Holds::Unknown if pointer.is_empty() && tapes.peek().is_some_and(is_message) => {
                Some(self.messages())
            }
            _ => None,
        };
        let apart = whole.is_none().then_some(tapes).into_iter().flatten();
        whole
            .into_iter()
            .chain(apart.map(move |(position, tape)| match tape {
                Ok(tape) => Parcel::of(tape, position, pointer),
                Err(cause) => Parcel::refused(match unsupported::text(self.bytes()) {
                    Some(cause) => ReadError::unsupported(position, cause.into()),
                    None => ReadError::at(position, cause),
                }),
            }))
    }

    fn messages(&self) -> Parcel<'_> {
        match self.chunk.sequence() {
            (position, Ok(tape)) => Parcel::of(tape, position, ""),
            (position, Err(cause)) => Parcel::refused(ReadError::at(position, cause)),
        }
    }
}
