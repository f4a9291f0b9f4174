//! What the provider keeps of its replies, as the real ones do: to follow a reference, and to see
//! whether reasoning comes back where it belongs.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;
use trimcheck_judge::wire::Heard;

use crate::reply::serial_in;

/// Past this, the oldest replies are forgotten.
const MOST_BYTES: usize = 256 << 20;

pub(crate) struct Remembered {
    pub request: Arc<Heard>,
    /// As it is sent when it is not streamed.
    pub reply: Value,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// In order of their serials.
    replies: VecDeque<(u32, Remembered)>,
    bytes: usize,
    /// The id of the latest reply in each stored conversation.
    pub conversations: HashMap<String, String>,
}

impl Memory {
    pub fn keep(&mut self, serial: u32, remembered: Remembered) {
        // A reply and the outline of a request take room too.
        let size = |it: &Remembered| 2 * it.request.body.len() + 4096;
        self.bytes += size(&remembered);
        self.replies.push_back((serial, remembered));
        while self.bytes > MOST_BYTES
            && let Some((_, oldest)) = self.replies.pop_front()
        {
            self.bytes -= size(&oldest);
        }
    }

    /// The reply that an id or a signature is from.
    pub fn recall(&self, id: &str) -> Option<&Remembered> {
        let at = self
            .replies
            .binary_search_by_key(&serial_in(id)?, |it| it.0);
        Some(&self.replies[at.ok()?].1)
    }
}
