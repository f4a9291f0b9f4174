//! How far a script has been played.

use std::collections::BTreeSet;
use std::ops::Range;

use trimcheck_cases::script::{self, Mishap};
use trimcheck_cases::{Entry, Profile, Seeded, Size};
use trimcheck_oracle::{Message, Role};

use crate::setup::Replies;

pub(crate) struct Cursor {
    source: Replies,
    /// It ends on an answer.
    pub script: Vec<Entry>,
    turns: Vec<Range<usize>>,
    pub turn: usize,
    /// The first message of the script that has not been played.
    next: usize,
    /// The mishap of that message has been.
    has_struck: bool,
    /// The place of the last reply.
    last: usize,
    scripts: u64,
}

impl Cursor {
    pub fn new(source: Replies) -> Self {
        let mut cursor = Self {
            source,
            script: Vec::new(),
            turns: Vec::new(),
            turn: 0,
            next: 0,
            has_struck: false,
            last: 0,
            scripts: 0,
        };
        cursor.load();
        cursor
    }

    fn load(&mut self) {
        self.script = match &self.source {
            Replies::Prompted(script) | Replies::Repeated(script) => script.clone(),
            &Replies::Random(seed, features) => {
                let profile = Profile {
                    features,
                    ..Profile::of_scripts()
                };
                profile.script(&mut Seeded::new(seed, self.scripts), Size::OF_SCRIPTS[0])
            }
        };
        if self.script.last().is_none_or(|it| it.role() != Role::Ai) {
            self.script.push(self.plain_answer());
        }
        (self.turns, self.next) = (script::turns(&self.script), 0);
        self.scripts += 1;
    }

    pub fn plain_answer(&self) -> Entry {
        Entry {
            marker: self.script.len() as u32,
            ..Entry::new(Message::new(Role::Ai))
        }
    }

    pub fn is_prompted(&self) -> bool {
        matches!(self.source, Replies::Prompted(_))
    }

    pub fn is_prompt(&self, marker: u32) -> bool {
        (self.script.get(marker as usize)).is_some_and(|it| it.shape.is_human())
    }

    /// The latest turn that is still to come and has its prompt among these markers.
    pub fn new_turn(&self, markers: &BTreeSet<u32>) -> Option<usize> {
        let newest =
            (self.turns.iter()).rposition(|turn| markers.contains(&self.script[turn.start].marker));
        newest.filter(|&turn| turn > self.turn && self.is_prompted())
    }

    pub fn go_to(&mut self, turn: usize) {
        (self.turn, self.next, self.has_struck) = (turn, self.turns[turn].start, false);
    }

    pub fn played(&self) -> usize {
        self.in_turn(true).unwrap_or(self.next)
    }

    fn in_turn(&self, may_call: bool) -> Option<usize> {
        let turn = self.turns.get(self.turn).filter(|_| self.is_prompted());
        let is_due =
            |entry: &Entry| entry.role() == Role::Ai && (may_call || entry.shape.calls.is_empty());
        (self.next..turn.map_or(self.script.len(), |it| it.end))
            .find(|&at| is_due(&self.script[at]))
    }

    /// The place of the next reply, and the mishap that it is yet to have. Nothing if the turn is
    /// over, or the script has no reply without calls and none may be made.
    pub fn upcoming(&mut self, may_call: bool) -> Option<(usize, Option<Mishap>)> {
        if self.in_turn(may_call).is_none() && !self.is_prompted() {
            self.load();
        }
        let at = self.in_turn(may_call)?;
        let has_struck = self.has_struck && at == self.next;
        Some((at, Mishap::of(&self.script[at]).filter(|_| !has_struck)))
    }

    /// The reply at `at` was played, with this mishap.
    pub fn advance(&mut self, at: usize, mishap: Option<Mishap>) {
        // An agent may also ask again after an empty reply.
        self.has_struck = mishap.is_some_and(|it| it.passes() || it == Mishap::EmptyReply);
        (self.last, self.next) = (at, at + usize::from(!self.has_struck));
    }

    /// The last reply is to be played again, without its mishap.
    pub fn go_back(&mut self) {
        (self.next, self.has_struck) = (self.last, true);
    }
}
