//! One module for each API: what its requests ask, and how its replies and errors are written.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use serde_json::{Value, json};
use trimcheck_cases::IdStyle;
use trimcheck_formats::{Format, History};
use trimcheck_json::Json;
use trimcheck_oracle::Violation;

pub(crate) use self::responses::compacted;
use crate::handler::Outgoing;
use crate::memory::Memory;
use crate::reply::{Inquiry, ModelReply};

/// Whose errors a request gets that is for no API.
pub(crate) const USUAL: &WireDialect = &chat::DIALECT;
/// The time of every reply, so that the same seed gives the same bytes.
const CREATED: u64 = 1_767_225_600;
const MODELS: [&str; 4] = ["gpt-5", "gpt-4o", "claude-sonnet-4-5", "gemini-2.5-flash"];

/// All that differs by API.
pub(crate) struct WireDialect {
    pub format: Format,
    /// The request with all that it refers to, if it is not that already.
    pub complete: fn(Json, &Memory) -> Result<Option<String>, String>,
    /// The history in which the reasoning among these messages was generated.
    pub as_generated: fn(Json, &Memory) -> Option<String>,
    /// Those in one message that only the provider can have made.
    pub signatures: for<'t> fn(Json<'t>) -> Vec<Json<'t>>,
    /// What it says to any other.
    pub on_forgery: &'static str,
    /// Given the request and the reply, whether `complete` or `as_generated` may need them.
    pub keeps: fn(Json, &Value, &mut Memory) -> bool,
    /// Given the body and the model, in lower case.
    pub inquiry: for<'t> fn(Json<'t>, &str) -> Inquiry<'t>,
    pub ids: fn(&str) -> IdStyle,
    pub whole: fn(&ModelReply, Json) -> Value,
    /// It is also given the whole reply.
    pub stream: fn(&ModelReply, Json, &Value) -> Events,
    pub counted: fn(u64) -> Value,
    pub error: fn(&Complaint) -> Value,
    /// Its errors in full, each around the fragment that a rule quotes.
    pub sentences: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    Reply,
    Count,
    Compaction,
}

/// What a path says.
pub(crate) struct ApiPath {
    pub dialect: &'static WireDialect,
    pub service: Service,
    pub model: Option<String>,
    pub is_stream: Option<bool>,
    /// The stream is wanted as a JSON array.
    pub is_listed: bool,
}

/// Only the end of a path counts, as each SDK and gateway has a base of its own.
pub(crate) fn destination(target: &str) -> Option<ApiPath> {
    use Service::*;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = path.trim_end_matches('/').replace("%3A", ":");
    let paths = [
        ("/chat/completions", &chat::DIALECT, Reply),
        ("/responses", &responses::DIALECT, Reply),
        ("/responses/input_tokens", &responses::DIALECT, Count),
        ("/responses/compact", &responses::DIALECT, Compaction),
        ("/messages", &anthropic::DIALECT, Reply),
        ("/messages/count_tokens", &anthropic::DIALECT, Count),
        (":generateContent", &gemini::DIALECT, Reply),
        (":streamGenerateContent", &gemini::DIALECT, Reply),
        (":countTokens", &gemini::DIALECT, Count),
    ];
    let (end, dialect, service) = paths.into_iter().find(|it| path.ends_with(it.0))?;
    let model = end
        .starts_with(':')
        .then(|| path[..path.len() - end.len()].rsplit('/').next());
    let (streams, is_sse) = (end.starts_with(":stream"), query.contains("alt=sse"));
    Some(ApiPath {
        dialect,
        service,
        model: model.flatten().map(String::from),
        is_stream: model.map(|_| streams && is_sse),
        is_listed: streams && !is_sse,
    })
}

/// The answer to a request that is about no history.
pub(crate) fn side_call(
    is_post: bool,
    path: &str,
    window: Option<u64>,
    memory: &mut Memory,
) -> Option<Value> {
    let path = path.trim_end_matches('/');
    if is_post {
        return path
            .ends_with("/conversations")
            .then(|| responses::open_conversation(memory));
    }
    // The three APIs have the same path for this, so each entry has the fields of all.
    let model = |id: &str| {
        let window = window.unwrap_or(1_000_000);
        json!({
            "id": id, "object": "model", "created": CREATED, "owned_by": "trimcheck",
            "type": "model", "display_name": id, "created_at": "2026-01-01T00:00:00Z", "max_input_tokens": window, "lifecycle": "active",
            "name": format!("models/{id}"), "inputTokenLimit": window,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
        })
    };
    let Some((_, id)) = path.split_once("/models/") else {
        let models = MODELS.map(model);
        return path.ends_with("/models").then(|| {
            json!({
                "object": "list", "data": models, "models": models,
                "has_more": false, "first_id": MODELS[0], "last_id": MODELS[MODELS.len() - 1],
            })
        });
    };
    Some(model(id))
}

/// Why a request gets no reply.
pub(crate) enum Complaint<'a> {
    /// It breaks a rule, at this message.
    Refused(&'a str, Option<usize>),
    /// It was not judged: the status, and why.
    Unread(u16, &'a str),
    Overflow {
        tokens: u64,
        window: u64,
    },
    NotFound(&'a str),
    RateLimit,
    ServerError,
}

impl Complaint<'_> {
    fn status(&self) -> u16 {
        match self {
            Self::Refused(..) | Self::Overflow { .. } => 400,
            Self::Unread(status, _) => *status,
            Self::NotFound(_) => 404,
            Self::RateLimit => 429,
            Self::ServerError => 500,
        }
    }

    /// For an API that has no words of its own for it.
    fn message(&self) -> String {
        match self {
            Self::Refused(text, _) | Self::Unread(_, text) => (*text).into(),
            Self::Overflow { .. } => "The request is too long.".into(),
            Self::NotFound(path) => format!("trimcheck does not serve {path}"),
            Self::RateLimit => "Rate limit reached. Please try again in 1ms.".into(),
            Self::ServerError => "Internal server error".into(),
        }
    }
}

pub(crate) fn complain(dialect: &WireDialect, complaint: &Complaint) -> Outgoing {
    Outgoing::json(complaint.status(), &(dialect.error)(complaint))
}

/// The provider's own words, which agents look for, and then ours.
pub(crate) fn refuse(dialect: &WireDialect, violation: &Violation, history: &History) -> Outgoing {
    let fragment = violation.quote.map_or("Invalid request", |it| it.words);
    let sentence = dialect.sentences.iter().find(|it| it.contains(fragment));
    let messages = history.oracle_messages();
    let linked = (violation.index.into_iter())
        .flat_map(|at| messages[at].calls.iter().chain(&messages[at].results));
    let cited = linked
        .map(|id| id.as_str())
        .filter(|id| violation.message.contains(id));
    let theirs = (sentence.unwrap_or(&fragment))
        .replace("{index}", &violation.index.unwrap_or(0).to_string())
        .replace("{id}", &Vec::from_iter(cited).join(", "));
    let text = format!(
        "{theirs} (trimcheck: {}: {})",
        violation.rule.name, violation.message
    );
    complain(dialect, &Complaint::Refused(&text, violation.index))
}

/// The server-sent events of one reply.
#[derive(Default)]
pub(crate) struct Events {
    list: Vec<String>,
    /// How many are sent if the stream breaks.
    until_break: usize,
}

impl Events {
    fn data(&mut self, data: &impl std::fmt::Display) {
        self.list.push(format!("data: {data}\n\n"));
    }

    /// An event that is named after its `type`.
    fn typed(&mut self, data: &Value) {
        let name = data["type"].as_str().unwrap_or_default();
        self.list.push(format!("event: {name}\ndata: {data}\n\n"));
    }

    /// The event just added is the `nth` piece of something. A stream breaks after the last first piece.
    fn was_piece(&mut self, nth: usize) {
        if nth == 0 {
            self.until_break = self.list.len();
        }
    }

    pub fn outgoing(mut self, breaks: bool) -> Outgoing {
        if breaks {
            self.list.truncate(self.until_break);
        }
        Outgoing {
            status: 200,
            pieces: self.list,
            is_stream: true,
            breaks,
        }
    }
}

fn number(value: Option<Json>) -> Option<u64> {
    value?.raw().parse().ok()
}

fn is_false(value: Option<Json>) -> bool {
    value.is_some_and(|it| it.raw() == "false")
}

/// An object with these members, and `items` in place of the one named `key`.
fn with_list<'t>(
    members: impl Iterator<Item = (Json<'t>, Json<'t>)>,
    key: &str,
    items: &[String],
) -> String {
    let others = members.filter(|(name, _)| !name.is(key));
    let others: String = others
        .flat_map(|(name, value)| [name.raw(), ":", value.raw(), ","])
        .collect();
    format!("{{{others}\"{key}\":[{}]}}", items.join(","))
}

fn is_among(name: Json, keys: &[&str]) -> bool {
    keys.contains(&&*name.text())
}
