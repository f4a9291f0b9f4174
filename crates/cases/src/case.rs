//! A history, and what is to be done with it.

use std::fmt;

use trimcheck_oracle::{Keep, Message, NotationError, Role, Terms, parse_notation};

use crate::generate::step_ends;
use crate::traits::Traits;

/// A call id, written `c1`, `c2` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(pub u32);

impl CallId {
    /// Reads `c1`, `c2` and so on.
    pub fn parse(text: &str) -> Option<Self> {
        let id = Self(text.strip_prefix('c')?.parse().ok()?);
        // `c01` and `c+1` are other ids.
        (id.0.checked_ilog10().unwrap_or(0) as usize + 2 == text.len()).then_some(id)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c{}", self.0)
    }
}

/// The outline of one message. It holds no text: [`Entry::draft`] makes that up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    /// Its role, calls and results.
    pub shape: Message<CallId>,
    /// Unique in its history. An edited message is known again by it.
    pub marker: u32,
    /// What it costs. Its text grows with this.
    pub cost: u64,
    /// The rest.
    pub traits: Traits,
}

impl Entry {
    /// The characters of text that add 1 to a message's cost.
    pub const CHARS_PER_COST: usize = 100;

    /// The marker of messages that a target makes.
    pub const UNMARKED: u32 = u32::MAX;

    /// A message of cost 1 that is in no history yet, such as a summary or a placeholder result.
    pub fn new(shape: Message<CallId>) -> Self {
        Self {
            shape,
            marker: Self::UNMARKED,
            cost: 1,
            traits: Traits::default(),
        }
    }

    /// Who it is from.
    pub fn role(&self) -> Role {
        self.shape.role
    }

    /// Its text, which begins with its marker: `[m7] ...`.
    pub fn text(&self) -> String {
        if self.traits.empty {
            String::new()
        } else {
            self.padded(if self.traits.large_arguments {
                1
            } else {
                self.cost
            })
        }
    }

    /// Whether it makes calls and says something too. Bulk that is not in the arguments is text.
    pub(crate) fn speaks_beside_calls(&self) -> bool {
        let Self { shape, traits, .. } = self;
        let has_text = traits.call_text || (self.cost > 1 && !traits.large_arguments);
        !shape.calls.is_empty() && has_text && !traits.empty
    }

    /// The text of its first call's one argument.
    pub(crate) fn argument(&self) -> String {
        self.padded(if self.traits.large_arguments {
            self.cost
        } else {
            1
        })
    }

    /// The length depends on the cost alone, so that renumbering a history changes no budget.
    fn padded(&self, cost: u64) -> String {
        const SHORTEST: usize = 12;
        const LARGEST_COST: u64 = 200_000;
        let chars = SHORTEST + (cost.clamp(1, LARGEST_COST) - 1) as usize * Self::CHARS_PER_COST;
        let mut text = format!("[m{}] ", self.marker);
        let missing = chars.saturating_sub(text.len() + 1);
        if self.traits.non_ascii {
            // Shifted by the cost, so that a cut at any fixed length falls inside some emoji. A
            // longer marker takes nothing from that, or a failure would depend on a message's place.
            let shift = std::iter::repeat_n('o', (cost.saturating_sub(1) % 8) as usize);
            let words = shift.chain("né 日🙂🙂🙂 ".chars().cycle());
            text.extend(words.skip(text.len() - "[m0] ".len()).take(missing));
        } else {
            const WORDS: &str = "sample text of a message in a history ";
            text.push_str(&WORDS.repeat(missing.div_ceil(WORDS.len()))[..missing]);
        }
        // A space at the end would be lost on a target that strips before it counts.
        text + "."
    }
}

/// One thing to try on a target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Case {
    /// The input. Over many turns, everything that the agent appends.
    pub history: Vec<Entry>,
    /// The operation, its budget and its options.
    pub terms: Terms,
    /// Whether the history is appended step by step, with the target's output fed back.
    pub turns: bool,
    /// If set, only so many of those steps are taken, and what comes before is there from the start.
    pub last_steps: Option<usize>,
}

impl Case {
    /// One call.
    pub fn new(history: Vec<Entry>, terms: Terms) -> Self {
        Self {
            history,
            terms,
            turns: false,
            last_steps: None,
        }
    }

    /// The same terms and steps, on another history.
    #[must_use]
    pub fn on(&self, history: Vec<Entry>) -> Self {
        let terms = self.terms.clone();
        Self {
            history,
            terms,
            ..*self
        }
    }

    /// Where each of its steps ends in `script`, its history as laid out for the target.
    pub fn steps(&self, script: &[Entry]) -> Vec<usize> {
        let mut ends: Vec<usize> = step_ends(script).collect();
        ends.split_off(
            ends.len()
                .saturating_sub(self.last_steps.unwrap_or(usize::MAX)),
        )
    }
}

/// A trim's budget, or a cutoff's `keep`.
pub fn number(terms: &Terms) -> Option<u64> {
    match terms {
        Terms::Trim(terms) => terms.budget,
        Terms::Cutoff(terms) => match terms.keep {
            Keep::Messages(keep) | Keep::Tokens(keep) => Some(keep),
        },
    }
}

/// These terms, with `budget` if they are a trim that takes one, or `keep` messages if a cutoff.
pub fn with_number(like: &Terms, budget: impl FnOnce() -> u128, keep: usize) -> Terms {
    let mut terms = like.clone();
    match &mut terms {
        Terms::Trim(it) => it.budget = it.budget.map(|_| budget().try_into().unwrap_or(u64::MAX)),
        Terms::Cutoff(it) => it.keep = Keep::Messages(keep as u64),
    }
    terms
}

/// Proptest and libFuzzer print a failing input this way.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let costs: Vec<u64> = self.history.iter().map(|entry| entry.cost).collect();
        write!(
            f,
            "{}, costs {costs:?}, {:?}",
            notation(&self.history),
            self.terms
        )?;
        if self.turns {
            f.write_str(", turn by turn")
        } else {
            Ok(())
        }
    }
}

/// A history in the notation: `H A(c1) T(c1)`.
pub fn notation(history: &[Entry]) -> String {
    trimcheck_oracle::notation(history.iter().map(|entry| &entry.shape))
}

/// A history as the oracle reads it.
pub fn shapes(history: &[Entry]) -> Vec<Message<CallId>> {
    history.iter().map(|entry| entry.shape.clone()).collect()
}

/// What these messages cost together, or `u64::MAX` if it is more.
pub fn total_cost(history: &[Entry]) -> u64 {
    history
        .iter()
        .fold(0, |sum, entry| sum.saturating_add(entry.cost))
}

/// Reads a history from the notation. Each message costs 1.
///
/// # Errors
///
/// Names the first word that is no message, or whose ids are not like `c1`.
pub fn parse_history(text: &str) -> Result<Vec<Entry>, NotationError> {
    let mut history = Vec::new();
    for (index, message) in parse_notation(text)?.iter().enumerate() {
        let shape = message.map_ids(|id| CallId::parse(id));
        if shape.calls.contains(&None) || shape.results.contains(&None) {
            return Err(NotationError {
                index,
                word: message.to_string(),
            });
        }
        history.push(Entry::new(shape.map_ids(|id| id.unwrap_or(CallId(0)))));
    }
    mark(&mut history);
    Ok(history)
}

/// Gives each message its index as its marker.
pub fn mark(history: &mut [Entry]) {
    for (entry, marker) in history.iter_mut().zip(0..) {
        entry.marker = marker;
    }
}
