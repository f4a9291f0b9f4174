//! The model: which reply of the script a request gets.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde_json::Value;
use trimcheck_cases::script::{self, Mishap};
use trimcheck_cases::{CallId, Entry, IdStyle, Profile, Seeded, Size};
use trimcheck_json::Json;
use trimcheck_judge::wire::{Heard, Marks, Said, Served, summary_mark};
use trimcheck_oracle::{Message, Role};

use crate::arguments;
use crate::programme::{Plot, Programme, Tool};
use crate::utterance::{
    Inquiry, Spoilage, SpokenCall, Thinks, ToolChoice, Utterance, argument_pieces,
};

/// No agent's repair of a misspelt name makes one of its own tools of this.
const UNKNOWN_TOOL: &str = "zzz_undeclared_qqq";
const THOUGHT: &str = "Let me think.";
/// Agents that ask for a summary inside one of these take nothing else.
const SUMMARY_TAGS: [&str; 2] = ["summary", "state_snapshot"];
/// An agent may send so many requests more than four for each message of its script.
const SPARE_REQUESTS: usize = 50;

pub(crate) struct Player {
    pub programme: Programme,
    pub said: Said,
    /// With its last answer.
    script: Vec<Entry>,
    turns: Vec<Range<usize>>,
    turn: usize,
    /// The first message of the script that has not been played.
    next: usize,
    /// The mishap of that message has been.
    has_struck: bool,
    /// The last reply was a call that the script does not have.
    was_forced: bool,
    scripts: u64,
    replies: u32,
    calls: u32,
    /// For each summary, the markers of what it was made from.
    summaries: HashMap<u32, BTreeSet<u32>>,
}

/// The agent demands a call where the script has its answer, and no tool is named for that.
pub(crate) struct AlwaysForced;

impl Player {
    pub fn new(programme: Programme) -> Self {
        let mut player = Self {
            programme,
            said: Said::default(),
            script: Vec::new(),
            turns: Vec::new(),
            turn: 0,
            next: 0,
            has_struck: false,
            was_forced: false,
            scripts: 0,
            replies: 0,
            calls: 0,
            summaries: HashMap::new(),
        };
        player.load();
        player
    }

    fn load(&mut self) {
        self.script = match &self.programme.plot {
            Plot::Prompted(script) | Plot::Repeated(script) => script.clone(),
            &Plot::Random(seed, features) => {
                let profile = Profile {
                    features,
                    ..Profile::of_scripts()
                };
                profile.script(&mut Seeded::new(seed, self.scripts), Size::OF_SCRIPTS[0])
            }
        };
        if self.script.last().is_none_or(|it| it.role() != Role::Ai) {
            self.script.push(answer(self.script.len()));
        }
        (self.turns, self.next) = (script::turns(&self.script), 0);
        self.scripts += 1;
    }

    fn is_prompted(&self) -> bool {
        matches!(self.programme.plot, Plot::Prompted(_))
    }

    /// Works out what a request is for, and goes on to the turn of its newest prompt.
    /// `last_words` are those of the user's message that it ends on.
    pub fn place(&mut self, heard: &mut Heard, last_words: &str) {
        let from_summaries = heard
            .marks
            .summaries
            .iter()
            .filter_map(|it| self.summaries.get(it));
        heard.told = from_summaries
            .flatten()
            .chain(&heard.marks.messages)
            .copied()
            .collect();

        let is_named = |name: &String| self.programme.tools.iter().any(|it| it.name == *name);
        let lacks_tools = !self.programme.tools.is_empty() && !heard.tools.iter().any(is_named);
        // Some agents ask at the end of the conversation itself, to keep the prompt cache.
        let is_ours = !Marks::in_text(last_words).is_empty();
        let asks_at_the_end = self.is_prompted() && !is_ours && speaks_of_summary(last_words);
        heard.is_aside = lacks_tools || asks_at_the_end;
        heard.wants_summary = asks_at_the_end || (heard.is_aside && speaks_of_summary(&heard.body));

        let is_told = |turn: &Range<usize>| heard.told.contains(&self.script[turn.start].marker);
        let newest = self.turns.iter().rposition(is_told);
        if let Some(turn) =
            newest.filter(|&it| it > self.turn && self.is_prompted() && !heard.is_aside)
        {
            (self.turn, self.next, self.has_struck) = (turn, self.turns[turn].start, false);
        }
        (heard.turn, heard.played) = (self.turn, self.upcoming().unwrap_or(self.next));
    }

    /// Whether the first request already has one of the model's replies.
    pub fn is_remembering(&self, heard: &Heard) -> bool {
        let is_prompt = |marker: &u32| {
            self.script
                .get(*marker as usize)
                .is_some_and(|it| it.shape.is_human())
        };
        self.is_prompted()
            && self.replies == 0
            && !heard.is_aside
            && !heard.marks.messages.iter().all(is_prompt)
    }

    pub fn has_had_enough(&self, requests: usize) -> bool {
        self.is_prompted() && requests > 4 * self.script.len() + SPARE_REQUESTS
    }

    /// The place of the next reply, unless the turn is over.
    fn upcoming(&self) -> Option<usize> {
        let turn = self.turns.get(self.turn).filter(|_| self.is_prompted());
        let end = turn.map_or(self.script.len(), |it| it.end);
        (self.next..end).find(|&at| self.script[at].role() == Role::Ai)
    }

    /// The reply to a request that has been [placed](Self::place), and what kind it is.
    pub fn reply(
        &mut self,
        heard: &Heard,
        inquiry: &Inquiry,
        ids: IdStyle,
    ) -> Result<(Served, Utterance), AlwaysForced> {
        self.replies += 1;
        let mut utterance = Utterance {
            serial: self.replies,
            input_tokens: heard.tokens,
            thinking: (inquiry.thinks == Thinks::Always).then_some(THOUGHT),
            ..Utterance::default()
        };
        if heard.is_aside {
            let number = self.summaries.len() as u32 + 1;
            self.summaries.insert(number, heard.told.clone());
            self.answer(&mut utterance, summary(number, &heard.body), inquiry, ids);
            return Ok((Served::Aside(number), utterance));
        }
        let callable = self.callable(inquiry);
        let at = loop {
            match self.upcoming() {
                Some(at) if callable.is_empty() && !self.script[at].shape.calls.is_empty() => {
                    (self.next, self.has_struck) = (at + 1, false);
                }
                None if !self.is_prompted() => self.load(),
                at => break at,
            }
        };
        let mut entry = at.map_or_else(|| answer(self.script.len()), |at| self.script[at].clone());
        let is_forced = matches!(inquiry.choice, ToolChoice::Forced(_))
            && entry.shape.calls.is_empty()
            && self.answer_tool(inquiry).is_none();
        if is_forced && (callable.is_empty() || (self.was_forced && self.is_prompted())) {
            return Err(AlwaysForced);
        }
        self.was_forced = is_forced;
        if is_forced {
            entry = Entry::new(Message::calling([CallId(
                self.script.len() as u32 + self.calls,
            )]));
        }
        let mishap = Mishap::of(&entry).filter(|&it| !self.has_struck && can_befall(it, inquiry));
        if let Some(at) = at.filter(|_| !is_forced) {
            // An agent may also ask again after an empty reply.
            self.has_struck = mishap.is_some_and(|it| it.passes() || it == Mishap::EmptyReply);
            self.next = at + usize::from(!self.has_struck);
        }

        if entry.traits.thinking && inquiry.thinks != Thinks::Never {
            utterance.thinking = Some(THOUGHT);
        }
        // About three characters to a token, and half of the room left for the rest.
        let room = inquiry.most_tokens.map_or(u64::MAX, |it| it / 70);
        let text = self.programme.text(&Entry {
            cost: entry.cost.min(room),
            ..entry.clone()
        });
        let served = if mishap == Some(Mishap::EmptyReply) {
            utterance.thinking = None;
            self.said.empty_replies += 1;
            Served::Answer
        } else if entry.shape.calls.is_empty() {
            self.answer(&mut utterance, text, inquiry, ids);
            at.map_or(Served::Encore, |_| Served::Answer)
        } else {
            if entry.traits.call_text || entry.cost > 1 {
                utterance.text = text;
            }
            let most = if inquiry.is_serial { 1 } else { usize::MAX };
            let mut made = Vec::new();
            for &name in entry.shape.calls.iter().take(most) {
                let (tool, schema) =
                    &callable[(name.0 as usize).saturating_sub(1) % callable.len()];
                // Agents stop a model that makes the same call again and again.
                let call = self.call(tool, *schema, &format!("example{}", name.0), ids);
                self.said.calls.insert(call.id.clone(), name);
                made.push((name, call.id.clone()));
                utterance.calls.push(call);
            }
            self.said.calls.remove("");
            Served::Calls(made)
        };
        let Some((mishap, at)) = mishap.zip(at) else {
            return Ok((served, utterance));
        };
        self.spoil(&mut utterance, mishap, inquiry);
        Ok((Served::Bad(mishap, at), utterance))
    }

    fn spoil(&mut self, utterance: &mut Utterance, mishap: Mishap, inquiry: &Inquiry) {
        let Some(last) = utterance.calls.last_mut() else {
            return;
        };
        match mishap {
            Mishap::InvalidCall => utterance.spoilage = Some(Spoilage::Invalid),
            Mishap::CutOffCall => utterance.spoilage = Some(Spoilage::CutOff),
            Mishap::UnknownTool => last.name = UNKNOWN_TOOL.into(),
            _ => {}
        }
        if let Some((_, text)) = utterance
            .written_calls()
            .last()
            .filter(|_| inquiry.has_text_arguments)
        {
            let is_broken = mishap == Mishap::BrokenStream;
            let sent = argument_pieces(&text).next().filter(|_| is_broken);
            self.said.spoiled.insert(sent.unwrap_or(&text).into());
        }
    }

    /// The named tools that this request lets the model call.
    fn callable<'t>(&self, inquiry: &Inquiry<'t>) -> Vec<(Tool, Option<Json<'t>>)> {
        offered(&self.programme.tools, inquiry).collect()
    }

    fn answer_tool<'t>(&self, inquiry: &Inquiry<'t>) -> Option<(Tool, Option<Json<'t>>)> {
        offered(&self.programme.answer_tools, inquiry).next()
    }

    fn answer(&mut self, utterance: &mut Utterance, text: String, inquiry: &Inquiry, ids: IdStyle) {
        match (self.answer_tool(inquiry), inquiry.json) {
            (Some((tool, schema)), _) => utterance.calls.push(self.call(&tool, schema, &text, ids)),
            (None, Some(Some(schema))) => utterance.text = least(Some(schema), &text).to_string(),
            (None, Some(None)) => utterance.text = serde_json::json!({ "text": text }).to_string(),
            (None, None) => utterance.text = text,
        }
    }

    fn call(&mut self, tool: &Tool, schema: Option<Json>, text: &str, ids: IdStyle) -> SpokenCall {
        self.calls += 1;
        SpokenCall {
            id: ids.spell(CallId(self.calls)),
            name: tool.name.clone(),
            arguments: (tool.arguments.clone()).map_or_else(|| least(schema, text), Value::from),
        }
    }
}

fn offered<'t>(
    named: &[Tool],
    inquiry: &Inquiry<'t>,
) -> impl Iterator<Item = (Tool, Option<Json<'t>>)> {
    let is_allowed = |tool: &&Tool| match &inquiry.choice {
        ToolChoice::Forbidden => false,
        ToolChoice::Forced(Some(name)) => *name == tool.name,
        _ => true,
    };
    named.iter().filter(is_allowed).filter_map(|tool| {
        let (_, schema) = inquiry.tools.iter().find(|it| it.0 == tool.name)?;
        Some((tool.clone(), *schema))
    })
}

fn least(schema: Option<Json>, text: &str) -> Value {
    let schema = schema.and_then(|it| serde_json::from_str(it.raw()).ok());
    arguments::least(&schema.unwrap_or_default(), text).into()
}

fn answer(marker: usize) -> Entry {
    Entry {
        marker: marker as u32,
        ..Entry::new(Message::new(Role::Ai))
    }
}

fn can_befall(mishap: Mishap, inquiry: &Inquiry) -> bool {
    match mishap {
        Mishap::BrokenStream => inquiry.is_stream,
        Mishap::InvalidCall => inquiry.shows_invalid_calls,
        Mishap::UnknownTool | Mishap::EmptyReply => {
            !matches!(inquiry.choice, ToolChoice::Forced(Some(_)))
        }
        _ => true,
    }
}

fn speaks_of_summary(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["summar", "condens", "compaction", "state_snapshot"]
        .iter()
        .any(|it| text.contains(it))
}

fn summary(number: u32, request: &str) -> String {
    let text = format!("{} What was said so far, in short.", summary_mark(number));
    match SUMMARY_TAGS
        .iter()
        .find(|tag| request.contains(&format!("<{tag}>")))
    {
        Some(tag) => format!("<{tag}>{text}</{tag}>"),
        None => text,
    }
}
