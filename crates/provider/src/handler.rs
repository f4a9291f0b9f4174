//! From one HTTP request to its response: find the API, have the request judged, and refuse it or
//! let the model speak.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde_json::Value;
use trimcheck_cases::script::Mishap;
use trimcheck_formats::{
    CheckOptions, Counting, Document, History, Settings, Tokenizer, check, count,
};
use trimcheck_json::{Json, Tape};
use trimcheck_judge::rules::UNREADABLE_REQUEST;
use trimcheck_judge::wire::{Heard, Purpose, Served, forged, unblamed};
use trimcheck_oracle::{Level, Violation};

use crate::dialects::{self, ApiPath, Complaint, Service, WireDialect};
use crate::http::MOST_REQUEST_BYTES;
use crate::memory::{Memory, Remembered};
use crate::model::{AlwaysForced, ScriptedModel};
use crate::setup::Setup;

/// Something that the provider has seen.
#[derive(Debug)]
pub enum Event {
    /// A request for a reply.
    Request(Arc<Heard>),
    /// A request to this path, which it does not serve. The query is left out, as it may hold a key.
    NotFound(String),
    /// The first request of a case holds the conversation of an earlier one.
    Remembered,
    /// The agent demands a call where the model has its answer, and no tool is named for that.
    AlwaysForced,
}

/// A response.
pub(crate) struct Outgoing {
    pub status: u16,
    pub pieces: Vec<String>,
    pub is_stream: bool,
    /// The connection is closed before the end of the body.
    pub breaks: bool,
}

impl Outgoing {
    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            pieces: vec![body.to_string()],
            is_stream: false,
            breaks: false,
        }
    }
}

pub(crate) struct Handler {
    model: ScriptedModel,
    memory: Memory,
    events: Sender<Event>,
    requests: usize,
}

impl Handler {
    pub fn new(setup: Setup, events: Sender<Event>) -> Self {
        Self {
            model: ScriptedModel::new(setup),
            memory: Memory::default(),
            events,
            requests: 0,
        }
    }

    /// `target` is the path, with the query.
    pub fn serve(&mut self, is_post: bool, target: &str, body: &[u8]) -> Outgoing {
        let Some(to) = dialects::destination(target).filter(|_| is_post) else {
            let path = target.split('?').next().unwrap_or_default();
            return match dialects::side_call(is_post, path, self.window(), &mut self.memory) {
                Some(answer) => Outgoing::json(200, &answer),
                None => {
                    _ = self.events.send(Event::NotFound(path.into()));
                    dialects::complain(dialects::USUAL, &Complaint::NotFound(path))
                }
            };
        };
        let text = str::from_utf8(body).map_err(|error| format!("the body is not text: {error}"));
        text.and_then(|text| self.read(&to, text))
            .unwrap_or_else(|why| self.refuse_unread(&to, 400, &why))
    }

    pub fn refuse_as_too_large(&mut self, target: &str) -> Outgoing {
        let why = format!("the request is over {} MiB", MOST_REQUEST_BYTES >> 20);
        match dialects::destination(target) {
            Some(to) => self.refuse_unread(&to, 413, &why),
            None => dialects::complain(dialects::USUAL, &Complaint::Unread(413, &why)),
        }
    }

    fn refuse_unread(&mut self, to: &ApiPath, status: u16, why: &str) -> Outgoing {
        let mut heard = Heard::default();
        (heard.format, heard.violations) =
            (to.dialect.format, vec![UNREADABLE_REQUEST.broken(why)]);
        self.model.place(&mut heard);
        self.record(heard);
        dialects::complain(to.dialect, &Complaint::Unread(status, why))
    }

    fn window(&self) -> Option<u64> {
        self.model.setup.model.window
    }

    fn record(&mut self, mut heard: Heard) -> Arc<Heard> {
        self.requests += 1;
        heard.number = self.requests;
        let heard = Arc::new(heard);
        _ = self.events.send(Event::Request(Arc::clone(&heard)));
        heard
    }

    /// The error says why the request cannot be judged.
    fn read(&mut self, to: &ApiPath, text: &str) -> Result<Outgoing, String> {
        let dialect = to.dialect;
        let parse = |text| {
            Tape::parse(text).map_err(|error| format!("the body is not JSON: {}", error.cause))
        };
        let as_sent = parse(text)?;
        let completed = (dialect.complete)(as_sent.root(), &self.memory)?;
        let whole = completed.as_deref().map(parse).transpose()?;
        let (text, body) = (
            completed.as_deref().unwrap_or(text),
            whole.as_ref().unwrap_or(&as_sent).root(),
        );
        let key = dialect.format.list_key();
        if !body.has(key) {
            return Err(format!("the request has no `{key}`"));
        }
        let settings = Settings {
            model: to.model.clone(),
            ..dialect.format.into()
        };
        let document = Document::parse(text).map_err(|error| error.cause)?;
        let history = document.history(&settings).map_err(|error| error.cause)?;
        // An exact count can take as long as the agent does, and only a limit needs it.
        let counting = match (self.window(), to.service) {
            (None, Service::Reply | Service::Compaction) => Tokenizer::Approx.into(),
            _ => Counting::default(),
        };
        let tokens = count(&history, &counting).tokens;
        if to.service == Service::Count {
            return Ok(Outgoing::json(200, &(dialect.counted)(tokens)));
        }
        let violations = self.judge(dialect, document.list(), &history, &settings);
        let mut heard = Heard::read(text, &history, &self.model.said, violations);
        heard.tokens = tokens;
        let (outgoing, reply) = self.respond(to, body, &history, &mut heard);
        let request = self.record(heard);
        if let Some((serial, reply)) = reply
            && (dialect.keeps)(as_sent.root(), &reply, &mut self.memory)
        {
            self.memory.keep(serial, Remembered { request, reply });
        }
        Ok(outgoing)
    }

    fn judge(
        &self,
        dialect: &WireDialect,
        list: Json,
        history: &History,
        settings: &Settings,
    ) -> Vec<Violation> {
        let before = (dialect.as_generated)(list, &self.memory);
        let before = before.as_deref().and_then(|it| Document::parse(it).ok());
        let before = before.as_ref().and_then(|it| it.history(settings).ok());
        let found = check(history, before.as_ref(), &CheckOptions::default());
        let mut violations = unblamed(found, history, &self.model.said);
        let is_forged = |message| {
            (dialect.signatures)(message)
                .iter()
                .any(|it| self.model.is_forged(&it.text()))
        };
        violations.extend(
            list.items()
                .position(is_forged)
                .map(|at| forged(at, dialect.on_forgery)),
        );
        self.model.setup.levels.apply(&mut violations);
        violations
    }

    /// Also gives the reply and its serial, if the model made one.
    fn respond(
        &mut self,
        to: &ApiPath,
        body: Json,
        history: &History,
        heard: &mut Heard,
    ) -> (Outgoing, Option<(u32, Value)>) {
        let dialect = to.dialect;
        let complain = |complaint| (dialects::complain(dialect, &complaint), None);
        let mut inquiry = (dialect.inquiry)(body, history.model());
        inquiry.is_stream = to.is_stream.unwrap_or(inquiry.is_stream);
        heard.tools = inquiry.tools.iter().map(|it| it.0.clone()).collect();
        match to.service {
            Service::Compaction => heard.purpose = Purpose::Summary,
            _ => self.model.classify(heard, history, &inquiry),
        }
        self.model.place(heard);
        if self.model.is_remembered_in(heard) {
            _ = self.events.send(Event::Remembered);
        }

        let error = heard.violations.iter().find(|it| it.level == Level::Error);
        let refusal = error.map(|violation| dialects::refuse(dialect, violation, history));
        heard.name_calls(history, &self.model.said);
        if let Some(refusal) = refusal {
            return (refusal, None);
        }
        if self.model.has_had_enough(self.requests) {
            heard.served = Served::Dismissal;
            return complain(Complaint::Unread(400, "the script is over"));
        }
        let window = self.window().filter(|_| !inquiry.is_truncated);
        if let Some(window) = window.filter(|&it| heard.tokens > it) {
            heard.served = Served::Overflow;
            let tokens = heard.tokens;
            return complain(Complaint::Overflow { tokens, window });
        }
        let (served, mut said) =
            match self
                .model
                .reply(heard, &inquiry, (dialect.ids)(history.model()))
            {
                Ok(reply) => reply,
                Err(AlwaysForced) => {
                    _ = self.events.send(Event::AlwaysForced);
                    heard.served = Served::Dismissal;
                    return complain(Complaint::Unread(
                        400,
                        "a call is demanded, and the model may make none here",
                    ));
                }
            };
        said.model = to
            .model
            .clone()
            .unwrap_or_else(|| body.word("model").into());
        heard.served = served;
        let mishap = match heard.served {
            Served::Bad(Mishap::RateLimit, _) => return complain(Complaint::RateLimit),
            Served::Bad(Mishap::ServerError, _) => return complain(Complaint::ServerError),
            Served::Bad(mishap, _) => Some(mishap),
            _ => None,
        };
        let reply = match to.service {
            Service::Compaction => dialects::compacted(&said, history),
            _ => (dialect.whole)(&said, body),
        };
        let outgoing = match inquiry.is_stream && to.service == Service::Reply {
            true => {
                (dialect.stream)(&said, body, &reply).outgoing(mishap == Some(Mishap::BrokenStream))
            }
            false if to.is_listed => Outgoing::json(200, &Value::Array(vec![reply.clone()])),
            false => Outgoing::json(200, &reply),
        };
        (outgoing, Some((said.serial, reply)))
    }
}
