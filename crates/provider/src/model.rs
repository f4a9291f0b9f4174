//! The model: what it says to a request that the provider has taken.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};
use trimcheck_cases::script::Mishap;
use trimcheck_cases::{CallId, Entry, IdStyle};
use trimcheck_formats::History;
use trimcheck_json::Json;
use trimcheck_judge::wire::{Heard, MadeCall, Said, Served, argument_mark, summary_mark};
use trimcheck_oracle::Message;

use crate::arguments;
use crate::cursor::Cursor;
use crate::purpose::Precedent;
use crate::reply::{Inquiry, ModelReply, SpokenCall, Thinks, ToolChoice, argument_pieces};
use crate::setup::{Setup, Tool};

/// No agent's repair of a misspelt name makes one of its own tools of this.
const UNKNOWN_TOOL: &str = "zzz_undeclared_qqq";
const THOUGHT: &str = "Let me think.";
/// Agents that ask for a summary inside one of these take nothing else.
const SUMMARY_TAGS: [&str; 2] = ["summary", "state_snapshot"];
/// An agent may send so many requests more than four for each message of its script.
const SPARE_REQUESTS: usize = 50;
/// A cost of 1 is about 35 tokens. A text takes at most half of what a reply may have.
const OUTPUT_TOKENS_PER_COST: u64 = 70;

pub(crate) struct ScriptedModel {
    pub setup: Setup,
    pub said: Said,
    cursor: Cursor,
    precedent: Precedent,
    /// The last reply was a call that the script does not have.
    was_forced: bool,
    replies: u32,
    calls: u32,
    /// For each summary, the markers of what it was made from.
    summaries: HashMap<u32, BTreeSet<u32>>,
}

/// The agent demands a call where the model has an answer, and no tool is named for that.
pub(crate) struct AlwaysForced;

/// A reply that is being made, with what the request says of it.
struct Making<'a, 't> {
    reply: ModelReply,
    inquiry: &'a Inquiry<'t>,
    ids: IdStyle,
}

impl ScriptedModel {
    pub fn new(setup: Setup) -> Self {
        Self {
            cursor: Cursor::new(setup.replies.clone()),
            setup,
            said: Said::default(),
            precedent: Precedent::default(),
            was_forced: false,
            replies: 0,
            calls: 0,
            summaries: HashMap::new(),
        }
    }

    pub fn classify(&mut self, heard: &mut Heard, history: &History, inquiry: &Inquiry) {
        (self.precedent).classify(heard, (history, inquiry), &self.setup, &self.cursor);
        if heard.is_repeat {
            self.cursor.go_back();
        }
    }

    /// Goes on to the turn of a request's newest prompt, and notes in the request where that is.
    pub fn place(&mut self, heard: &mut Heard) {
        let summarized = heard
            .marks
            .summaries
            .iter()
            .filter_map(|it| self.summaries.get(it));
        heard.told = summarized
            .flatten()
            .chain(&heard.marks.messages)
            .copied()
            .collect();
        if let Some(turn) = self
            .cursor
            .new_turn(&heard.told)
            .filter(|_| !heard.is_aside())
        {
            self.cursor.go_to(turn);
        }
        (heard.turn, heard.played) = (self.cursor.turn, self.cursor.played());
    }

    /// Whether the first request already has one of the model's replies.
    pub fn is_remembered_in(&self, heard: &Heard) -> bool {
        let has_reply = !heard
            .marks
            .messages
            .iter()
            .all(|&it| self.cursor.is_prompt(it));
        self.cursor.is_prompted() && self.replies == 0 && !heard.is_aside() && has_reply
    }

    pub fn has_had_enough(&self, requests: usize) -> bool {
        self.cursor.is_prompted() && requests > 4 * self.cursor.script.len() + SPARE_REQUESTS
    }

    /// Whether a signature cannot be one that a provider made. A user's own test may have real ones.
    pub fn is_forged(&self, signature: &str) -> bool {
        let made = |serial| {
            ModelReply {
                serial,
                ..ModelReply::default()
            }
            .signature()
        };
        let serial = crate::reply::serial_in(signature).filter(|&it| it <= self.replies);
        self.cursor.is_prompted()
            && !signature.is_empty()
            && serial.is_none_or(|it| made(it) != signature)
    }

    /// The reply to a request that has been [placed](Self::place), and what kind it is.
    pub fn reply(
        &mut self,
        heard: &Heard,
        inquiry: &Inquiry,
        ids: IdStyle,
    ) -> Result<(Served, ModelReply), AlwaysForced> {
        self.replies += 1;
        let reply = ModelReply {
            serial: self.replies,
            input_tokens: heard.tokens,
            thinking: (inquiry.thinks == Thinks::Always).then_some(THOUGHT),
            ..ModelReply::default()
        };
        let mut making = Making {
            reply,
            inquiry,
            ids,
        };
        let served = match heard.is_aside() {
            true => self.summarize(&mut making, heard)?,
            false => self.converse(&mut making)?,
        };
        Ok((served, making.reply))
    }

    fn summarize(&mut self, making: &mut Making, heard: &Heard) -> Result<Served, AlwaysForced> {
        let number = self.summaries.len() as u32 + 1;
        self.summaries.insert(number, heard.told.clone());
        let mut text = format!("{} What was said so far, in short.", summary_mark(number));
        if let Some(tag) = SUMMARY_TAGS
            .iter()
            .find(|tag| heard.body.contains(&format!("<{tag}>")))
        {
            text = format!("<{tag}>{text}</{tag}>");
        }
        self.precedent.fresh_summary = Some(number);
        self.answer(making, text).map(|()| Served::Aside(number))
    }

    fn converse(&mut self, making: &mut Making) -> Result<Served, AlwaysForced> {
        let inquiry = making.inquiry;
        let callable = Vec::from_iter(offered(&self.setup.model.tools, inquiry));
        let upcoming = self.cursor.upcoming(!callable.is_empty());
        let mut entry = upcoming.map_or_else(
            || self.cursor.plain_answer(),
            |it| self.cursor.script[it.0].clone(),
        );
        let mut mishap = upcoming
            .and_then(|it| it.1)
            .filter(|&it| can_befall(it, inquiry));

        // An agent may demand one call before it takes an answer. The script then waits.
        let has_inserted = self.was_forced && self.cursor.is_prompted();
        let may_insert = !has_inserted && !callable.is_empty();
        self.was_forced = entry.shape.calls.is_empty() && self.cannot_answer(inquiry) && may_insert;
        if self.was_forced {
            let name = CallId(self.cursor.script.len() as u32 + self.calls);
            (entry, mishap) = (Entry::new(Message::calling([name])), None);
        } else if let Some((at, _)) = upcoming {
            self.cursor.advance(at, mishap);
        }

        if entry.traits.thinking && inquiry.thinks != Thinks::Never {
            making.reply.thinking = Some(THOUGHT);
        }
        let room = inquiry
            .most_tokens
            .map_or(u64::MAX, |it| it / OUTPUT_TOKENS_PER_COST);
        let text = self.setup.text(&Entry {
            cost: entry.cost.min(room),
            ..entry.clone()
        });
        let served = if entry.shape.calls.is_empty() {
            self.answer(making, text)?;
            upcoming.map_or(Served::Encore, |_| Served::Answer)
        } else {
            if entry.traits.call_text || entry.cost > 1 {
                making.reply.text = text;
            }
            self.make_calls(making, &entry.shape.calls, &callable)
        };
        self.precedent
            .note_reply(!entry.shape.calls.is_empty(), mishap);
        Ok(match mishap.zip(upcoming) {
            Some((mishap, (at, _))) => {
                self.spoil(making, mishap);
                Served::Bad(mishap, at)
            }
            None => served,
        })
    }

    fn make_calls(
        &mut self,
        making: &mut Making,
        names: &[CallId],
        callable: &[(Tool, Option<Json>)],
    ) -> Served {
        let most = if making.inquiry.is_serial {
            1
        } else {
            usize::MAX
        };
        let make = |&name: &CallId| {
            let (tool, schema) = &callable[(name.0 as usize).saturating_sub(1) % callable.len()];
            // Agents stop a model that makes the same call again and again.
            let mark = argument_mark(name);
            let SpokenCall { id, arguments, .. } = self.call(making, tool, *schema, &mark);
            let (id, is_marked) = (
                id.clone(),
                tool.arguments.is_none() && arguments.to_string().contains(&mark),
            );
            self.said
                .calls
                .extend((!id.is_empty()).then(|| (id.clone(), name)));
            MadeCall {
                name,
                id,
                is_marked,
            }
        };
        Served::Calls(names.iter().take(most).map(make).collect())
    }

    fn spoil(&mut self, making: &mut Making, mishap: Mishap) {
        let reply = &mut making.reply;
        match (mishap, reply.calls.last_mut()) {
            (Mishap::EmptyReply, _) => {
                (reply.thinking, reply.text, reply.calls) = (None, String::new(), Vec::new());
                self.said.empty_replies += 1;
            }
            (Mishap::UnknownTool, Some(last)) => last.name = UNKNOWN_TOOL.into(),
            (Mishap::InvalidCall | Mishap::CutOffCall, _) => reply.spoiled_by = Some(mishap),
            _ => {}
        }
        if let Some((_, text)) = reply
            .written_calls()
            .last()
            .filter(|_| making.inquiry.has_text_arguments)
        {
            let until_break = argument_pieces(&text)
                .next()
                .filter(|_| mishap == Mishap::BrokenStream);
            self.said
                .spoiled
                .insert(until_break.unwrap_or(&text).into());
        }
    }

    fn cannot_answer(&self, inquiry: &Inquiry) -> bool {
        inquiry.choice == ToolChoice::Forced
            && offered(&self.setup.model.answer_tools, inquiry)
                .next()
                .is_none()
    }

    fn answer(&mut self, making: &mut Making, text: String) -> Result<(), AlwaysForced> {
        let tool = offered(&self.setup.model.answer_tools, making.inquiry).next();
        match (tool, making.inquiry.json) {
            (Some((tool, schema)), _) => _ = self.call(making, &tool, schema, &text),
            _ if self.cannot_answer(making.inquiry) => return Err(AlwaysForced),
            (None, Some(Some(schema))) => making.reply.text = least(schema, &text).to_string(),
            (None, Some(None)) => making.reply.text = json!({ "text": text }).to_string(),
            (None, None) => making.reply.text = text,
        }
        Ok(())
    }

    /// Adds a call to the reply.
    fn call<'m>(
        &mut self,
        making: &'m mut Making,
        tool: &Tool,
        schema: Option<Json>,
        text: &str,
    ) -> &'m SpokenCall {
        self.calls += 1;
        let made = || schema.map(|it| least(it, text)).filter(Value::is_object);
        let arguments = tool.given(self.calls).or_else(made);
        making.reply.calls.push_mut(SpokenCall {
            id: making.ids.spell(CallId(self.calls)),
            name: tool.name.clone(),
            arguments: arguments.unwrap_or_else(|| Map::new().into()),
        })
    }
}

/// Those of the `named` tools that a request lets the model call, each with its schema.
fn offered<'t>(
    named: &[Tool],
    inquiry: &Inquiry<'t>,
) -> impl Iterator<Item = (Tool, Option<Json<'t>>)> {
    let is_allowed = |tool: &&Tool| {
        inquiry.choice != ToolChoice::Forbidden
            && (inquiry.allowed.is_empty() || inquiry.allowed.contains(&tool.name))
    };
    named.iter().filter(is_allowed).filter_map(|tool| {
        let (_, schema) = inquiry.tools.iter().find(|it| it.0 == tool.name)?;
        Some((tool.clone(), *schema))
    })
}

fn least(schema: Json, text: &str) -> Value {
    arguments::least(
        &serde_json::from_str(schema.raw()).unwrap_or_default(),
        text,
    )
}

fn can_befall(mishap: Mishap, inquiry: &Inquiry) -> bool {
    match mishap {
        Mishap::BrokenStream => inquiry.is_stream,
        Mishap::InvalidCall => inquiry.shows_invalid_calls,
        Mishap::UnknownTool => inquiry.allowed.is_empty(),
        Mishap::EmptyReply => inquiry.choice != ToolChoice::Forced,
        _ => true,
    }
}
