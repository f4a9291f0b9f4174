//! One JSON document, and where in it the request is.

use trimcheck_json::{Json, Position, Tape};

use crate::error::ReadError;
use crate::format::Format;
use crate::history::History;
use crate::settings::Settings;
use crate::{detect, dialects, unsupported};

/// Where batch APIs and recorders put the request: OpenAI, Anthropic, Gemini and Bedrock.
const ENVELOPE_KEYS: &[&str] = &["body", "params", "request", "modelInput"];
const NO_LIST: &str = "found no list under `messages`, `input` or `contents`";
const MODEL_KEYS: &[&str] = &["model", "modelId"];

/// A parsed message array or request body, with whatever envelope it came in.
#[derive(Debug)]
pub struct Document<'a> {
    /// The documents around the request's own, each with the string that holds the next.
    pub(crate) envelopes: Vec<(Tape<'a>, u32)>,
    tape: Tape<'a>,
    start: Position,
    body: Option<u32>,
    list: u32,
    /// What the envelope, and then the body, say.
    stated: Settings,
}

impl<'a> Document<'a> {
    /// Parses a text that is one document. [`Records`](crate::Records) reads files of many.
    ///
    /// # Errors
    ///
    /// If it is not JSON, or holds no list of messages.
    pub fn parse(text: &'a str) -> Result<Self, ReadError> {
        let tape = Tape::parse(text).map_err(|error| {
            ReadError::at(
                Position::START.after(&text.as_bytes()[..error.offset]),
                error.cause,
            )
        })?;
        Self::locate(tape, Position::START, "")
    }

    /// Makes a bare list of messages, each given as JSON.
    ///
    /// # Errors
    ///
    /// If one of them is not JSON.
    pub fn from_messages(messages: &[impl AsRef<str>]) -> Result<Document<'static>, ReadError> {
        let messages: Vec<&str> = messages.iter().map(AsRef::as_ref).collect();
        Document::from_list(format!("[{}]", messages.join(",")))
    }

    /// Parses a bare list of messages, and owns its text.
    ///
    /// # Errors
    ///
    /// If it is not JSON.
    pub fn from_list(list: String) -> Result<Document<'static>, ReadError> {
        let tape =
            Tape::parse(list).map_err(|error| ReadError::at(Position::START, error.cause))?;
        Document::locate(tape, Position::START, "")
    }

    /// Its list of messages.
    pub fn list(&self) -> Json<'_> {
        self.value(self.list)
    }

    pub(crate) fn locate(
        tape: Tape<'a>,
        start: Position,
        pointer: &str,
    ) -> Result<Self, ReadError> {
        let mut document = Self {
            envelopes: Vec::new(),
            tape,
            start,
            body: None,
            list: 0,
            stated: Settings::default(),
        };
        match document.find_list(pointer) {
            Ok(()) => Ok(document),
            Err(cause) => Err(ReadError {
                needs_pointer: cause == NO_LIST,
                ..ReadError::at(document.position_of(0), cause)
            }),
        }
    }

    fn value(&self, node: u32) -> Json<'_> {
        self.tape.root().at(node)
    }

    fn find_list(&mut self, pointer: &str) -> Result<(), String> {
        let mut node = 0;
        for token in pointer.split('/').skip(1) {
            node = self.open(node)?;
            let (value, key) = (
                self.value(node),
                token.replace("~1", "/").replace("~0", "~"),
            );
            let child = value
                .get(&key)
                .or_else(|| value.items().nth(key.parse().ok()?));
            let child =
                child.ok_or_else(|| format!("nothing is at {pointer}: {key:?} is not there"))?;
            let is_list =
                child.is_array() && list_in(value).is_some_and(|list| list.node() == child.node());
            (node, self.body) = (child.node(), is_list.then_some(node));
        }
        if let Some(body) = self.body {
            node = body;
        }
        loop {
            node = self.open(node)?;
            let value = self.value(node);
            if value.is_array() {
                (self.body, self.list) = (None, node);
                return Ok(());
            }
            if let Some(name) = unsupported::body(value) {
                return Err(format!(
                    "this is a request in the format of {name}, which is not supported"
                ));
            }
            if let Some(list) = list_in(value) {
                (self.body, self.list) = (Some(node), list.node());
                return Ok(());
            }
            node = value
                .any(ENVELOPE_KEYS)
                .ok_or_else(|| no_list(value))?
                .node();
        }
    }

    /// Steps into a string that holds JSON, and notes the model and provider named on the way.
    fn open(&mut self, mut node: u32) -> Result<u32, String> {
        if self.value(node).is_string() {
            let inner = Tape::parse(self.value(node).text().into_owned())
                .map_err(|error| format!("a string stands where the request should be, and is not JSON: {} at its byte {}", error.cause, error.offset))?;
            self.envelopes
                .push((std::mem::replace(&mut self.tape, inner), node));
            node = 0;
        }
        let value = self.value(node);
        let model = value
            .any(MODEL_KEYS)
            .filter(|model| model.is_string())
            .map(|model| model.text().into_owned());
        let provider = value.word("provider").parse().ok();
        self.stated.model = model.or(self.stated.model.take());
        self.stated.provider = provider.or(self.stated.provider);
        Ok(node)
    }

    fn outermost(&self) -> &Tape<'a> {
        self.envelopes.first().map_or(&self.tape, |(tape, _)| tape)
    }

    /// The place of a value of the request. If that is inside a string, the place of the string.
    fn position_of(&self, node: u32) -> Position {
        let node = self.envelopes.first().map_or(node, |&(_, string)| string);
        let tape = self.outermost();
        self.start
            .after(&tape.text().as_bytes()[..tape.root().at(node).span().start])
    }

    /// The document as written, with the whitespace around it.
    pub fn text(&self) -> &str {
        self.outermost().text()
    }

    /// The line of its file on which it starts.
    pub fn line(&self) -> u64 {
        let tape = self.outermost();
        self.start
            .after(&tape.text().as_bytes()[..tape.root().span().start])
            .line
    }

    /// Reads the messages.
    ///
    /// # Errors
    ///
    /// Names the first element that is no message of the format.
    pub fn history(&self, settings: &Settings) -> Result<History<'_>, ReadError> {
        let (body, list) = (
            self.body.map(|body| self.value(body)),
            self.value(self.list),
        );
        let provider = settings.provider.or(self.stated.provider);
        let model = settings
            .model
            .as_deref()
            .or(self.stated.model.as_deref())
            .unwrap_or_default();
        detect::history(body, list, settings.format, provider, model).map_err(|bad| {
            let position = self.position_of(list.items().nth(bad.index).unwrap_or(list).node());
            ReadError {
                index: Some(bad.index),
                ..ReadError::at(position, format!("message {} {}", bad.index, bad.cause))
            }
        })
    }
}

fn list_in(body: Json<'_>) -> Option<Json<'_>> {
    let keys = || {
        Format::ALL
            .into_iter()
            .flat_map(|format| dialects::of(format).list_keys)
    };
    let array = keys().find_map(|key| body.get(key).filter(|list| list.is_array()));
    array.or_else(|| {
        body.get("input")
            .filter(|input| input.is_string() && body.any(ENVELOPE_KEYS).is_none())
    })
}

fn no_list(value: Json) -> String {
    if !value.is_object() {
        format!(
            "expected a list of messages or a request, found {}",
            value.kind()
        )
    } else if value.has("role") {
        "this is one message, not a history; `jq -s` gathers a file of messages into a list".into()
    } else {
        NO_LIST.into()
    }
}
