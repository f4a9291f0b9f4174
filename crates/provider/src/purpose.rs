//! Whether a request is the next of the conversation, or an aside: for a summary, a title or a
//! tool's own use. No API says so, and the script moves on only for the first kind.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use trimcheck_cases::script::Mishap;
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
    replies: usize,
    /// The last of those got calls.
    awaits_results: bool,
    /// The system prompt of the first spoke of a summary.
    prompt_speaks_of_summary: bool,
    /// The hashes of the latest request's body, and of the words that it ended on.
    latest: (u64, u64),
    /// That request got a good reply, and was itself no repeat.
    may_be_repeated: bool,
    is_repeat: bool,
    /// The summary that was made since.
    pub fresh_summary: Option<u32>,
}

/// How the words for one begin, in the languages that prompts are most often written in.
const SUMMARY_STEMS: &str = "summar condens compaction state_snapshot resumen resumo résum \
    zusammenfass riassu samenvat podsum özet резюм 总结 總結 摘要 要約 요약";

fn speaks_of_summary(text: impl AsRef<str>) -> bool {
    let text = text.as_ref().to_lowercase();
    SUMMARY_STEMS.split(' ').any(|stem| text.contains(stem))
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

impl Precedent {
    pub fn note_reply(&mut self, has_calls: bool, mishap: Option<Mishap>) {
        self.may_be_repeated = mishap.is_none() && !self.is_repeat;
        if mishap.is_none_or(|it| !it.passes()) {
            (self.replies, self.awaits_results) = (self.replies + 1, has_calls);
        }
    }

    /// Sets the purpose of `heard`, its closing words, and whether it is a repeat.
    pub fn classify(
        &mut self,
        heard: &mut Heard,
        (history, inquiry): (&History, &Inquiry),
        setup: &Setup,
        cursor: &Cursor,
    ) {
        let last = heard.shapes.last().filter(|it| it.role != Role::Ai);
        let words = last
            .and_then(|_| history.own_texts(history.len() - 1).last())
            .unwrap_or_default();
        let in_words = Marks::in_text(&words);
        if in_words.is_empty() {
            heard.closing = words
                .chars()
                .filter(|it| it.is_alphabetic())
                .take(CLOSING_LETTERS)
                .collect();
        }
        let in_prompt = history.system_texts().iter().any(speaks_of_summary);
        let has_summarizers_prompt = in_prompt && !self.prompt_speaks_of_summary;
        let is_named = |name: &String| setup.model.tools.iter().any(|it| it.name == *name);
        let lacks_tools = !setup.model.tools.is_empty() && !heard.tools.iter().any(is_named);
        let has_results = heard.shapes.iter().any(|it| !it.results.is_empty());
        let hashes = (hash(&heard.body), hash(&words));

        // Some agents ask for a summary with their tools, to keep the prompt cache: by a last
        // message of their own, or by one that quotes the conversation.
        let is_habit = match &setup.habits {
            Some(habits) => habits.contains(&heard.closing),
            None => self.replies < 2,
        };
        let is_request = match in_words.is_empty() {
            true => !is_habit && speaks_of_summary(&words),
            false => {
                let moves_on = cursor.new_turn(&in_words.messages).is_some()
                    || (self.awaits_results && has_results);
                let may_call = inquiry.choice != ToolChoice::Forbidden;
                // A transcript with no call to follow needs no word of any language.
                let quotes_reply = in_words.messages.iter().any(|&it| !cursor.is_prompt(it));
                (!may_call && quotes_reply)
                    || ((!may_call || !moves_on)
                        && (has_summarizers_prompt || speaks_of_summary(&words)))
            }
        };
        let goes_on = self.replies == 0
            || hashes.1 == self.latest.1
            || self
                .fresh_summary
                .is_some_and(|it| heard.marks.summaries.contains(&it));
        // Others take the tools away for their last request of a turn.
        let brings_results = self.awaits_results
            && last.is_some_and(|it| !it.results.is_empty())
            && !has_summarizers_prompt;
        let starts_over = self.awaits_results
            && !has_results
            && heard.marks.is_empty()
            && last.is_some_and(|it| it.role == Role::Human);

        heard.purpose = if lacks_tools && !brings_results {
            let mut texts = (0..history.len()).flat_map(|index| history.own_texts(index));
            match in_prompt || texts.any(speaks_of_summary) {
                true => Purpose::Summary,
                false => Purpose::Other,
            }
        } else if cursor.is_prompted() && is_request && !goes_on {
            Purpose::Summary
        } else if cursor.is_prompted() && starts_over {
            Purpose::SubAgent
        } else {
            // A client that lost the reply sends the request again. One that does so twice has dropped what is new.
            heard.is_repeat =
                cursor.is_prompted() && self.may_be_repeated && hashes.0 == self.latest.0;
            self.prompt_speaks_of_summary |= self.replies == 0 && in_prompt;
            (self.latest, self.is_repeat, self.may_be_repeated) = (hashes, heard.is_repeat, false);
            self.fresh_summary = None;
            Purpose::Conversation
        };
    }
}
