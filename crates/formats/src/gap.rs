//! Whether a trim of a history's opening and its tail is the trim of the whole, so that the gap
//! between them need not be read.

use trimcheck_oracle::{self as oracle, Adjacency, Role};

use crate::dialects::{self, HUMAN_WORDS, PIN_WORDS, Signal};
use crate::format::Format;
use crate::history::{History, Kind, NONE, ReadPart};

/// What a message has that shows its format, where text alone does not.
const FORMAT_WORDS: &[&str] = &["type", "text", "toolUse", "toolResult", "parts"];

/// What to look for in the messages of a gap. One that has it must be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clues {
    /// The keys of a message to look at, and under.
    pub keys: Vec<&'static str>,
    /// A clue is a key or a short string that ends in one of these.
    pub words: Vec<&'static str>,
}

impl Clues {
    /// No longer string is a clue, in bytes or in characters.
    pub const LONGEST: usize = 48;
    /// None is in a list or an object that is deeper than this under one of the keys.
    pub const DEEPEST: usize = 4;

    /// Whether this key or string is one.
    pub fn has(&self, text: &str) -> bool {
        text.len() <= Self::LONGEST && self.words.iter().any(|word| text.ends_with(word))
    }
}

impl History<'_> {
    /// How many messages its system prompt has.
    pub fn prompt_len(&self) -> usize {
        let is_system = |&index: &usize| self.role(index) == Some(Role::System);
        (0..self.len()).take_while(is_system).count()
    }

    /// How many messages open it, up to the user's first. Nothing if they may belong with later ones.
    pub fn opening_len(&self) -> Option<usize> {
        let end = 1 + (0..self.len()).find(|&index| self.role(index) == Some(Role::Human))?;
        let pairs = |part: &ReadPart| part.link != NONE || part.kind == Kind::Unknown;
        let is_apart = !self.messages.get(end)?.joins;
        (is_apart && !(0..end).flat_map(|index| self.parts_of(index)).any(pairs)).then_some(end)
    }

    /// Whether a turn of the user's starts at this message.
    pub fn opens_turn(&self, index: usize) -> bool {
        self.role(index) == Some(Role::Human) && !self.messages[index].joins
    }

    /// Whether a turn, or one of the model's steps in it, starts at this message.
    pub fn opens_step(&self, index: usize) -> bool {
        self.opens_turn(index)
            || (self.role(index) == Some(Role::Ai) && !self.messages[index].joins)
    }

    /// Whether one of `candidates` opens a step after which nothing looks further back. A cut
    /// after that depends on nothing before it but the message that opened its turn.
    pub fn breaks_cleanly(&self, mut candidates: impl DoubleEndedIterator<Item = usize>) -> bool {
        let Some(start) = candidates.rfind(|&index| self.opens_step(index)) else {
            return false;
        };
        let looks_back = |index: usize| {
            let lacks_call = !self.messages[index].joins && !self.holds(index, Kind::ServerCall);
            self.blocks(index).any(|part| match part.kind {
                Kind::Unknown => true,
                Kind::Result => part.link == NONE,
                Kind::ServerResult => lacks_call,
                _ => false,
            })
        };
        // Even a pending call may have a result that was stored too early.
        let (rest, mut is_paired) = (self.each_shape(|id| id).skip(start), true);
        oracle::check_each(rest, Adjacency::Free, |_| is_paired = false);
        is_paired && !(start..self.len()).any(looks_back)
    }

    fn shows_format(&self) -> bool {
        let signal = dialects::of(self.format()).signal;
        (self.messages.iter().rev()).any(|it| signal(it.json) == Signal::Proof)
    }

    /// What would show that a message left out of it is the user's, if anything would.
    pub fn clues_to_humans(&self, is_format_named: bool) -> Option<Clues> {
        let (keys, words) = (
            dialects::of(self.format()).humans_under.to_vec(),
            HUMAN_WORDS.to_vec(),
        );
        (!keys.is_empty() && (is_format_named || self.shows_format()))
            .then_some(Clues { keys, words })
    }

    /// What would show that a message left out of it is pinned, or is of another format.
    pub fn clues_to_pins(&self, is_format_named: bool) -> Clues {
        if is_format_named || self.shows_format() {
            let dialect = dialects::of(self.format());
            let (keys, words) = (dialect.pins_under.to_vec(), PIN_WORDS.to_vec());
            return Clues { keys, words };
        }
        let mut keys = Format::ALL.map(|it| dialects::of(it).pins_under).concat();
        keys.sort_unstable();
        keys.dedup();
        let words = [PIN_WORDS, FORMAT_WORDS].concat();
        Clues { keys, words }
    }
}
