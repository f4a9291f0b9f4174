//! One request of an agent, as the provider read and answered it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use trimcheck_cases::CallId;
use trimcheck_cases::script::Mishap;
use trimcheck_formats::rules::{EMPTY_MESSAGE, INVALID_ARGUMENTS};
use trimcheck_formats::{Format, History};
use trimcheck_oracle::{Message, Role, Violation};

/// A result is known again by so many of its first letters.
const RESULT_CHARS: usize = 16;

/// What the provider did with a request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Served {
    /// It refused it, for a violation.
    #[default]
    Refusal,
    /// It refused it as too long.
    Overflow,
    /// It played the bad reply at this place of the script.
    Bad(Mishap, usize),
    /// It made these calls, each with its id on the wire.
    Calls(Vec<(CallId, String)>),
    /// It gave the answer that ends the turn.
    Answer,
    /// The turn was over, and no new prompt had come. It answered once more.
    Encore,
    /// The request was apart from the conversation, such as for a summary or a title. It gave the
    /// summary of this number.
    Aside(u32),
    /// It gave up on an agent that never stops asking.
    Dismissal,
}

/// What the model has sent in a conversation.
#[derive(Debug, Default)]
pub struct Said {
    /// The script's name for each call id.
    pub calls: HashMap<String, CallId>,
    /// The arguments that were text, and not JSON.
    pub spoiled: HashSet<String>,
    /// How many replies had no content at all.
    pub empty_replies: usize,
}

/// What a request holds of the script, wherever it has put that.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// The markers of prompts and replies.
    pub messages: BTreeSet<u32>,
    /// The numbers of summaries.
    pub summaries: BTreeSet<u32>,
    /// The calls, by the ids that their messages or results have.
    pub calls: BTreeSet<CallId>,
}

impl Marks {
    /// Those of prompts, replies and summaries that `text` has.
    pub fn in_text(text: &str) -> Self {
        Self {
            messages: numbers_after("[m", text),
            summaries: numbers_after("[s", text),
            calls: BTreeSet::new(),
        }
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.summaries.is_empty() && self.calls.is_empty()
    }
}

/// What the summary of this number begins with.
pub fn summary_mark(number: u32) -> String {
    format!("[s{number}]")
}

fn numbers_after(sign: &str, text: &str) -> BTreeSet<u32> {
    let number = |rest: &str| {
        let (digits, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        digits.parse().ok().filter(|_| rest.starts_with(']'))
    };
    text.split(sign).skip(1).filter_map(number).collect()
}

/// One request for a reply.
#[derive(Clone, Debug, Default)]
pub struct Heard {
    /// Its place among the requests of its case, from 1.
    pub number: usize,
    /// The API that it went to.
    pub format: Format,
    /// The model that it names.
    pub model: String,
    /// Its JSON, with what it refers to on the server filled in.
    pub body: String,
    /// The outline of its messages. Calls have the script's names.
    pub shapes: Vec<Message<CallId>>,
    /// How long it is.
    pub tokens: u64,
    /// The tools that it declares.
    pub tools: Vec<String>,
    /// The provider's rules that it breaks.
    pub violations: Vec<Violation>,
    /// What it holds of the script.
    pub marks: Marks,
    /// The markers of the messages that it holds, or that its summaries were made from.
    pub told: BTreeSet<u32>,
    /// Whether it is apart from the conversation.
    pub is_aside: bool,
    /// Whether it speaks of a summary.
    pub wants_summary: bool,
    /// The turn of the script that it came in.
    pub turn: usize,
    /// How many messages of the script had been played before it.
    pub played: usize,
    /// What it got.
    pub served: Served,
    pub(super) system: Vec<String>,
    /// The first words of each result, and the summaries that stand in results.
    pub(super) results: (BTreeSet<String>, BTreeSet<u32>),
    /// It has a result with an id that the model never sent, or with none.
    pub(super) has_foreign_result: bool,
}

impl Heard {
    /// What `history`, which was read from `body`, shows by itself. `violations` are its own.
    pub fn read(body: &str, history: &History, said: &Said, violations: Vec<Violation>) -> Self {
        let mut heard = Self {
            format: history.format(),
            model: history.model().into(),
            body: body.into(),
            violations,
            marks: Marks::in_text(body),
            system: history.system_texts().into_iter().map(Into::into).collect(),
            ..Self::default()
        };
        heard.system.retain(|text| !text.trim().is_empty());

        let highest = said.calls.values().max().map_or(0, |it| it.0);
        let mut foreign = HashMap::default();
        heard.shapes = history.shapes(|id| {
            let next = CallId(highest + 1 + foreign.len() as u32);
            let known = said.calls.get(id.as_str()).copied();
            heard.marks.calls.extend(known);
            known.unwrap_or_else(|| *foreign.entry(id).or_insert(next))
        });
        for (index, shape) in heard.shapes.iter_mut().enumerate() {
            heard.has_foreign_result |= shape.results.iter().any(|id| id.0 > highest);
            let summaries = || numbers_after("[s", history.raw(index));
            if !shape.results.is_empty() {
                let texts = history.result_texts(index);
                heard
                    .results
                    .0
                    .extend(texts.iter().map(|it| first_word(it)));
                heard.results.1.extend(summaries());
            } else if shape.role == Role::Human && !heard.marks.summaries.is_empty() {
                shape.role = if summaries().is_empty() {
                    Role::Human
                } else {
                    Role::Summary
                };
            }
        }
        heard
    }

    /// Puts the script's name in the place of each id that its violations cite.
    pub fn name_calls(&mut self, said: &Said) {
        for Violation { message, .. } in &mut self.violations {
            for (id, name) in &said.calls {
                *message = message.replace(id, &name.to_string());
            }
        }
    }

    pub(super) fn is_of_conversation(&self) -> bool {
        !self.is_aside && !self.shapes.is_empty()
    }
}

/// Letters and digits alone are written the same however a text is escaped.
fn first_word(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).take(8);
    let longest = words.max_by_key(|word| word.len()).unwrap_or_default();
    longest.chars().take(RESULT_CHARS).collect()
}

/// Drops the violations that only repeat what the model has `said`.
pub fn unblamed(mut violations: Vec<Violation>, history: &History, said: &Said) -> Vec<Violation> {
    let (messages, mut empty_replies) = (
        std::cell::LazyCell::new(|| history.oracle_messages()),
        said.empty_replies,
    );
    violations.retain(|violation| match violation.index {
        Some(index) if violation.rule == INVALID_ARGUMENTS => {
            let invalid = history.invalid_arguments(index);
            invalid.is_empty() || !invalid.iter().all(|it| said.spoiled.contains(it))
        }
        Some(index) if violation.rule == EMPTY_MESSAGE && messages[index].role == Role::Ai => {
            // A message that has lost its `content` is certain to be refused, and is no echo.
            let is_echo = empty_replies > 0 && violation.quote.is_some_and(|it| !it.is_certain);
            empty_replies -= usize::from(is_echo);
            !is_echo
        }
        _ => true,
    });
    violations
}
