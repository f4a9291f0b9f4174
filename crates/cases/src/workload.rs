//! Long, regular histories for benchmarks.

use trimcheck_oracle::{Message, Role};

use crate::case::{CallId, Entry, mark};

/// The shape of a long history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Turns of a question, one round of one call, and an answer.
    Chat,
    /// One task, and one round after another.
    ToolLoop,
    /// One task, and rounds of 32 parallel calls.
    Parallel,
}

impl Workload {
    /// Every shape.
    pub const ALL: [Self; 3] = [Self::Chat, Self::ToolLoop, Self::Parallel];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::ToolLoop => "tool-loop",
            Self::Parallel => "parallel",
        }
    }

    /// A sound history of `len` messages, at least 2, of about 300 bytes each.
    pub fn history(self, len: usize) -> Vec<Entry> {
        let mut shapes = vec![Message::new(Role::System), Message::new(Role::Human)];
        let mut ids = (1..).map(CallId);
        while shapes.len() < len {
            let room = len - shapes.len() - 1;
            let calls = Message::calling(ids.by_ref().take(room.min(if self == Self::Parallel {
                32
            } else {
                1
            })));
            let results: Vec<_> = calls
                .calls
                .iter()
                .map(|&id| Message::answering([id]))
                .collect();
            shapes.push(if results.is_empty() {
                Message::new(Role::Human)
            } else {
                calls
            });
            shapes.extend(results);
            if self == Self::Chat && shapes.len() + 2 <= len {
                shapes.extend([Message::new(Role::Ai), Message::new(Role::Human)]);
            }
        }
        let mut history: Vec<Entry> = shapes
            .into_iter()
            .map(|shape| Entry {
                cost: 3,
                ..Entry::new(shape)
            })
            .collect();
        mark(&mut history);
        history
    }
}
