//! Whether a request is the next of the conversation, or an aside: for a summary, a title or a
//! tool's own use. No API says so, and the script moves on only for the first kind.

use trimcheck_formats::History;
use trimcheck_judge::wire::{Heard, Marks, Purpose};
use trimcheck_oracle::Role;

use crate::cursor::Cursor;
use crate::reply::{Inquiry, ToolChoice};
use crate::setup::Setup;

/// A habit is known again by so many letters.
const CLOSING_LETTERS: usize = 60;

/// What the conversation has shown so far.
#[derive(Default)]
pub(crate) struct Precedent {
    /// How many of its requests were answered.
    pub requests: usize,
    /// The last of those got calls.
    pub awaits_results: bool,
    /// The system prompt of the first spoke of a summary.
    prompt_speaks_of_summary: bool,
}

fn speaks_of_summary(text: impl AsRef<str>) -> bool {
    let text = text.as_ref().to_ascii_lowercase();
    ["summar", "condens", "compaction", "state_snapshot"]
        .iter()
        .any(|it| text.contains(it))
}

impl Precedent {
    /// Sets the purpose of `heard`, and its closing words.
    pub fn classify(
        &mut self,
        heard: &mut Heard,
        (history, inquiry): (&History, &Inquiry),
        setup: &Setup,
        cursor: &Cursor,
    ) {
        let last = heard.shapes.last();
        let words = last
            .filter(|it| it.role != Role::Ai)
            .and_then(|_| history.own_texts(history.len() - 1).last());
        let words = words.unwrap_or_default();
        let in_words = Marks::in_text(&words);
        if in_words.is_empty() {
            heard.closing = words
                .chars()
                .filter(|it| it.is_alphabetic())
                .take(CLOSING_LETTERS)
                .collect();
        }
        let prompt_speaks_of_summary = history.system_texts().iter().any(speaks_of_summary);
        let is_named = |name: &String| setup.model.tools.iter().any(|it| it.name == *name);
        let lacks_tools = !setup.model.tools.is_empty() && !heard.tools.iter().any(is_named);

        // Some agents ask at the end of the conversation itself, tools and all, to keep the prompt cache.
        let is_habit = match &setup.habits {
            Some(habits) => self.requests == 0 || habits.contains(&heard.closing),
            None => self.requests < 2,
        };
        let skips_results =
            self.awaits_results && heard.shapes.iter().all(|it| it.results.is_empty());
        let quotes_reply = in_words.messages.iter().any(|&it| !cursor.is_prompt(it));
        let is_transcript = (quotes_reply || (skips_results && !in_words.is_empty()))
            && (inquiry.choice == ToolChoice::Forbidden
                || cursor.new_turn(&in_words.messages).is_none());
        let asks_at_the_end = cursor.is_prompted()
            && speaks_of_summary(&words)
            && (is_transcript || (in_words.is_empty() && !is_habit));

        // Others take the tools away for their last request of a turn.
        let brings_results = self.awaits_results
            && last.is_some_and(|it| !it.results.is_empty())
            && (self.prompt_speaks_of_summary || !prompt_speaks_of_summary);
        let is_new_conversation = skips_results
            && cursor.is_prompted()
            && heard.marks.is_empty()
            && last.is_some_and(|it| it.role == Role::Human);

        heard.purpose = if asks_at_the_end {
            Purpose::Summary
        } else if lacks_tools && !brings_results {
            let mut texts = (0..history.len()).flat_map(|index| history.own_texts(index));
            match prompt_speaks_of_summary || texts.any(speaks_of_summary) {
                true => Purpose::Summary,
                false => Purpose::Other,
            }
        } else if is_new_conversation {
            Purpose::SubAgent
        } else {
            self.prompt_speaks_of_summary |= self.requests == 0 && prompt_speaks_of_summary;
            Purpose::Conversation
        };
    }
}
