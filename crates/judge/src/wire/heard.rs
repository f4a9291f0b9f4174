//! One request of an agent, as the provider read and answered it.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use trimcheck_cases::CallId;
use trimcheck_cases::script::Mishap;
use trimcheck_formats::rules::{EMPTY_MESSAGE, INVALID_ARGUMENTS, THINKING_ALTERED};
use trimcheck_formats::{Format, History};
use trimcheck_oracle::{Message, Quote, Role, Violation};

const ARGUMENT: &str = "example";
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
    /// It made these calls.
    Calls(Vec<MadeCall>),
    /// It gave the answer that ends the turn.
    Answer,
    /// The turn was over, and no new prompt had come. It answered once more.
    Encore,
    /// The request was an aside. It gave the summary of this number.
    Aside(u32),
    /// It gave up on an agent that never stops asking.
    Dismissal,
}

/// A call of the model, and how to know it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MadeCall {
    /// What the script calls it.
    pub name: CallId,
    /// Its id on the wire, which is empty on older Gemini models.
    pub id: String,
    /// Its arguments hold its [`argument_mark`].
    pub is_marked: bool,
}

/// What a request is for. All but the first are asides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The next reply of the conversation.
    #[default]
    Conversation,
    /// A summary, by its own words.
    Summary,
    /// A new conversation with the same tools, while calls are open.
    SubAgent,
    /// Anything else, such as a title.
    Other,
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
            messages: numbers_between("[m", "]", text),
            summaries: numbers_between("[s", "]", text),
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

/// What the free strings in a call's arguments are.
pub fn argument_mark(call: CallId) -> String {
    format!("{ARGUMENT}{}", call.0)
}

fn numbers_between(start: &str, end: &str, text: &str) -> BTreeSet<u32> {
    let number = |rest: &str| {
        let (digits, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        digits.parse().ok().filter(|_| rest.starts_with(end))
    };
    text.split(start).skip(1).filter_map(number).collect()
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
    /// What it is for.
    pub purpose: Purpose,
    /// The first letters of the user's message that it ends on, if those are the agent's own words.
    pub closing: String,
    /// It is the request before once more, and got that reply again.
    pub is_repeat: bool,
    /// The turn of the script that it came in.
    pub turn: usize,
    /// How many messages of the script had been played before it.
    pub played: usize,
    /// What it got.
    pub served: Served,
    pub(super) system: Vec<String>,
    /// A word from the start of each result.
    pub(super) result_words: BTreeSet<String>,
    /// The summaries that stand in results.
    pub(super) summaries_in_results: BTreeSet<u32>,
    /// The numbers of the calls whose [`argument_mark`] it holds.
    pub(super) arguments: BTreeSet<u32>,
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
            arguments: numbers_between(ARGUMENT, "", body),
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
            let summaries = || numbers_between("[s", "]", history.raw(index));
            if !shape.results.is_empty() {
                let texts = history.result_texts(index);
                heard
                    .result_words
                    .extend(texts.iter().map(|it| first_word(it)));
                heard.summaries_in_results.extend(summaries());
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
    pub fn name_calls(&mut self, history: &History, said: &Said) {
        let messages = LazyCell::new(|| history.oracle_messages());
        for Violation { message, index, .. } in &mut self.violations {
            let ids = (index.iter())
                .flat_map(|&at| messages[at].calls.iter().chain(&messages[at].results));
            for (id, name) in ids.filter_map(|id| said.calls.get_key_value(id.as_str())) {
                *message = message.replace(id, &name.to_string());
            }
        }
    }

    /// Whether it is apart from the conversation.
    pub fn is_aside(&self) -> bool {
        self.purpose != Purpose::Conversation
    }

    /// Whether it lacks a prompt, a reply or a call that `before` had.
    pub(super) fn has_less_than(&self, before: &Self) -> bool {
        !(before.marks.messages.is_subset(&self.marks.messages)
            && before.marks.calls.is_subset(&self.marks.calls)
            && before.arguments.is_subset(&self.arguments))
    }

    /// Its body, to be shown or stored. Tools that the provider runs have their credentials in it.
    pub fn shown(&self) -> Option<Value> {
        fn redact(value: &mut Value) {
            const SECRET: [&str; 5] = [
                "authorization",
                "headers",
                "api_key",
                "apikey",
                "access_token",
            ];
            let is_secret = |key: &str| {
                SECRET
                    .iter()
                    .any(|it| key.to_ascii_lowercase().contains(it))
            };
            match value {
                Value::Array(items) => items.iter_mut().for_each(redact),
                Value::Object(members) => {
                    // Those of a schema are names, and hold nothing.
                    for (key, value) in members.iter_mut().filter(|it| it.0 != "properties") {
                        match is_secret(key) {
                            true => *value = "(left out)".into(),
                            false => redact(value),
                        }
                    }
                }
                _ => {}
            }
        }
        let mut body = serde_json::from_str(&self.body).ok()?;
        redact(&mut body);
        Some(body)
    }
}

/// Letters and digits alone are written the same however a text is escaped.
fn first_word(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).take(8);
    let longest = words.max_by_key(|word| word.len()).unwrap_or_default();
    longest.chars().take(RESULT_CHARS).collect()
}

/// The violation of the message at `index`, which has a signature that the provider never made.
/// `words` are the provider's for that.
pub fn forged(index: usize, words: &'static str) -> Violation {
    let quote = Quote {
        words,
        is_certain: true,
    };
    Violation {
        quote: Some(quote),
        ..THINKING_ALTERED.at(index, "a signature is not as it was sent")
    }
}

/// Drops the violations that only repeat what the model has `said`.
pub fn unblamed(mut violations: Vec<Violation>, history: &History, said: &Said) -> Vec<Violation> {
    let (messages, mut empty_replies) = (
        LazyCell::new(|| history.oracle_messages()),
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
