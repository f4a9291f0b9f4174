//! Finds the requests in a JSON document: along a pointer, through envelopes and the strings that
//! hold JSON, and in each element of a list of histories.

use std::borrow::Cow;
use std::sync::Arc;

use trimcheck_json::{EscapedOffsets, Json, Position, Tape};

use crate::crowding::{TOO_MANY_HISTORIES, most_histories};
use crate::document::{Anchor, Document, Envelope};
use crate::endpoint::Endpoint;
use crate::error::ReadError;
use crate::recipient::Provider;
use crate::route::{Hop, Route};
use crate::{shapes, unsupported};

/// Strings within strings escape the parser's limit on nesting, and each hop takes stack.
const MOST_HOPS: usize = 64;
/// Bedrock's limit on an ARN.
const LONGEST_MODEL: usize = 2048;

/// The histories under `pointer`, and how many places were passed over.
pub(crate) fn histories<'a>(
    tape: Tape<'a>,
    start: Position,
    pointer: &str,
) -> (Vec<Result<Document<'a>, ReadError>>, usize) {
    let tape = Arc::new(tape);
    let anchor = Anchor::of_root(&tape, start);
    let mut locator = Locator {
        text: tape.text(),
        pointer,
        starts_in_mid_line: start.column > 1,
        latest: anchor,
        latest_model: None,
        found: Vec::with_capacity(1),
        passed_over: 0,
    };
    let visit = Visit {
        tape: &tape,
        value: tape.root(),
        route: Route::default(),
        anchor,
        outer_string: None,
        is_optional: false,
        body: None,
        model: None,
        provider: None,
    };
    locator.visit(visit, pointer);
    if locator.is_crowded() {
        return (
            vec![Err(ReadError::at(anchor.position, TOO_MANY_HISTORIES))],
            0,
        );
    }
    (locator.found, locator.passed_over)
}

/// A value, and what the way to it has shown.
#[derive(Clone, Copy)]
struct Visit<'v, 'a> {
    tape: &'v Arc<Tape<'a>>,
    value: Json<'v>,
    route: Route<'v>,
    anchor: Anchor,
    /// Where in the document the string starts that holds `tape`, if one does.
    outer_string: Option<usize>,
    /// It is under a `*`, which matches more than chat requests.
    is_optional: bool,
    /// The request whose list this is, or holds as a string.
    body: Option<(&'v Arc<Tape<'a>>, Json<'v>)>,
    model: Option<&'v str>,
    provider: Option<Provider>,
}

impl<'a> Visit<'_, 'a> {
    fn down<'w>(&'w self, hop: Hop<'w>, value: Json<'w>) -> Visit<'w, 'a> {
        Visit {
            value,
            route: self.route.then(hop),
            body: self.body.filter(|_| matches!(hop, Hop::IntoString)),
            ..*self
        }
    }
}

struct Locator<'l, 'a> {
    text: &'l str,
    pointer: &'l str,
    starts_in_mid_line: bool,
    /// It only moves forward, so that placing every history takes one pass.
    latest: Anchor,
    /// Histories under one name share it.
    latest_model: Option<Arc<str>>,
    found: Vec<Result<Document<'a>, ReadError>>,
    passed_over: usize,
}

impl<'a> Locator<'_, 'a> {
    fn is_crowded(&self) -> bool {
        self.found.len() > most_histories(self.text.len())
    }

    /// `pointer` is what remains to be followed.
    fn visit(&mut self, at: Visit<'_, 'a>, pointer: &str) {
        if self.is_crowded() {
            return;
        } else if at.route.len() > MOST_HOPS {
            return self.refuse(&at, format!("no request is within {MOST_HOPS} levels"));
        }
        if at.value.is_string() {
            return self.open_string(&at, pointer);
        }
        let model = at.value.any(&["model", "modelId"]);
        let model = model.filter(|it| it.is_string()).map(Json::text);
        let endpoint = Endpoint::of(at.value);
        let model = model.as_deref().or_else(|| endpoint.as_ref()?.model());
        let provider = at.value.get("provider");
        let at = Visit {
            model: model.filter(|it| it.len() <= LONGEST_MODEL).or(at.model),
            provider: provider
                .and_then(|it| it.text().parse().ok())
                .or(at.provider),
            is_optional: at.is_optional && !endpoint.as_ref().is_some_and(Endpoint::takes_chat),
            ..at
        };
        match pointer.strip_prefix('/') {
            Some(pointer) => self.follow(&at, pointer),
            None if at.body.is_some() => self.accept_stored(&at),
            None if at.value.is_array() && shapes::is_collection(at.value) => self.each(&at, ""),
            None if at.value.is_array() => self.accept(&at, at.value),
            None => self.unwrap(&at),
        }
    }

    fn follow(&mut self, at: &Visit<'_, 'a>, pointer: &str) {
        let (token, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        if token == "*" {
            if !at.value.is_array() && !at.value.is_object() {
                return self.miss(at, |whole| {
                    format!("nothing is at {whole}: * stands on {}", at.value.kind())
                });
            }
            let is_optional = true;
            return self.each(&Visit { is_optional, ..*at }, rest);
        }
        let key = token.replace("~1", "/").replace("~0", "~");
        // A pointer names a key as it is spelled.
        let named = at.value.members().filter(|(name, _)| name.is(&key)).last();
        let child = named.map(|(_, value)| value).filter(|it| !it.is_null());
        let Some(child) = child.or_else(|| at.value.items().nth(key.parse().ok()?)) else {
            return self.miss(at, |whole| {
                format!("nothing is at {whole}: {key:?} is not there")
            });
        };
        let next = at.down(Hop::Key(&key), child);
        let is_child = |(_, list): (_, Json)| rest.is_empty() && list.node() == child.node();
        if shapes::stored_list(at.value).is_some_and(is_child) {
            self.open_list(at, &key, child);
        } else if !shapes::list_in(at.value).is_some_and(is_child) {
            self.visit(next, rest);
        } else if shapes::is_collection(child) {
            let is_optional = at.is_optional && !shapes::is_chat(Some(at.value), child);
            self.visit(
                Visit {
                    is_optional,
                    ..next
                },
                rest,
            );
        } else {
            self.accept_body(&next, at.value, child);
        }
    }

    fn each(&mut self, at: &Visit<'_, 'a>, pointer: &str) {
        let mut visit = |hop: Hop, value: Json| {
            let offset = at.outer_string.unwrap_or(value.span().start);
            self.latest = self.latest.moved_to(offset, self.text);
            let anchor = self.latest;
            self.visit(
                Visit {
                    anchor,
                    ..at.down(hop, value)
                },
                pointer,
            );
        };
        for (index, item) in at.value.items().enumerate() {
            visit(Hop::EachItem(index), item);
        }
        for (key, value) in at.value.members() {
            visit(Hop::EachKey(&key.text()), value);
        }
    }

    fn open_string(&mut self, at: &Visit<'_, 'a>, pointer: &str) {
        let text = at.value.text();
        let tape = match Tape::parse(text.to_string()) {
            Ok(tape) => Arc::new(tape),
            Err(_) if shapes::is_request_in_base64(&text) => {
                return self.refuse_format(at, "this request is in base64; decode it first".into());
            }
            Err(error) => {
                let cause = format!(
                    "a string stands where the request should be, and is not JSON: {} at its byte {}",
                    error.cause, error.offset
                );
                // Recorders cut long bodies short, and those are the ones that matter.
                return match shapes::shows_request(&text) {
                    true => self.refuse(at, cause),
                    false => self.miss(at, |_| cause),
                };
            }
        };
        let first = self.found.len();
        let inside = Visit {
            tape: &tape,
            outer_string: at.outer_string.or(Some(at.value.span().start)),
            ..at.down(Hop::IntoString, tape.root())
        };
        self.visit(inside, pointer);

        let (is_shared, raw) = (self.found.len() > first + 1, at.value.raw());
        let mut offsets = EscapedOffsets::new(raw);
        for document in self.found[first..].iter_mut().flatten() {
            let decoded = if is_shared {
                document.earliest_edit()
            } else {
                0
            };
            document.envelopes.push(Envelope {
                tape: Arc::clone(at.tape),
                string: at.value.node(),
                decoded,
                written: offsets.advance_to(decoded),
            });
        }
    }

    /// Takes what is no list as a request, or as an envelope of one.
    fn unwrap(&mut self, at: &Visit<'_, 'a>) {
        let value = at.value;
        let one_text = || {
            let text = shapes::text_in(value).filter(|_| !shapes::is_message(value))?;
            Some(("input", text))
        };
        let stored = shapes::stored_list(value).filter(|_| !shapes::is_message(value));
        if let Some((key, list)) = shapes::list_in(value).or(stored).or_else(one_text) {
            return match shapes::other_lists(value, Some(key)).next() {
                Some(_) => self.refuse_lists(at),
                None if stored.is_some() => self.open_list(at, key, list),
                None if shapes::is_nested(list) => {
                    let cause = format!("`{key}` holds whole histories, not messages");
                    self.refuse_but_for(at, key, cause)
                }
                None => self.accept_body(at, value, list),
            };
        }
        if let Some(name) = unsupported::body(value) {
            self.refuse_format(at, unsupported::request_in(name));
        } else if let Some((key, inner)) = shapes::enclosed(value) {
            self.visit(at.down(Hop::Key(key), inner), "");
        } else if shapes::is_har(value) {
            self.follow(at, "log/entries/*");
        } else if shapes::is_message(value) {
            self.miss(at, |_| "this is one message, not a history".into());
        } else if shapes::other_lists(value, None).next().is_some() {
            self.refuse_lists(at);
        } else if let Some(name) = unsupported::log(value) {
            self.refuse_format(at, unsupported::part_of(name));
        } else if !value.is_object() {
            self.miss(at, |_| {
                format!(
                    "expected a list of messages or a request, found {}",
                    value.kind()
                )
            });
        } else if at.is_optional && !shapes::buries_request(value) {
            self.passed_over += 1;
        } else if let Some(key) =
            shapes::wrapped_message(value).filter(|_| !shapes::buries_request(value))
        {
            self.refuse_format(at, unsupported::wrapper(&key.text()));
        } else {
            self.found.push(Err(ReadError {
                needs_pointer: true,
                ..self.error(
                    at,
                    "found no list under `messages`, `input` or `contents`".into(),
                )
            }));
        }
    }

    /// Goes from a request to what it has in the place of its list.
    fn open_list(&mut self, at: &Visit<'_, 'a>, key: &str, stored: Json) {
        if let Some(name) = unsupported::body(at.value) {
            return self.refuse_format(at, unsupported::request_in(name));
        }
        let list = Visit {
            body: Some((at.tape, at.value)),
            is_optional: false,
            ..at.down(Hop::Key(key), stored)
        };
        self.visit(list, "");
    }

    fn accept_stored(&mut self, at: &Visit<'_, 'a>) {
        match at.value.is_array() {
            true => self.accept(at, at.value),
            false => self.refuse(
                at,
                format!("expected a list of messages, found {}", at.value.kind()),
            ),
        }
    }

    fn accept_body(&mut self, at: &Visit<'_, 'a>, body: Json, list: Json) {
        match unsupported::body(body) {
            Some(name) => self.refuse_format(at, unsupported::request_in(name)),
            None => self.accept(
                &Visit {
                    body: Some((at.tape, body)),
                    ..*at
                },
                list,
            ),
        }
    }

    fn accept(&mut self, at: &Visit<'_, 'a>, list: Json) {
        if at.is_optional && !shapes::is_chat(at.body.map(|it| it.1), list) {
            self.passed_over += 1;
            return;
        }
        if self.latest_model.as_deref() != at.model {
            self.latest_model = at.model.map(Arc::from);
        }
        self.found.push(Ok(Document {
            envelopes: Vec::new(),
            tape: Arc::clone(at.tape),
            anchor: at.anchor,
            shares_its_line: self.starts_in_mid_line,
            pointer: at.route.to_one_of_many(),
            body: at.body.map(|(tape, body)| (Arc::clone(tape), body.node())),
            list: list.node(),
            provider: at.provider,
            model: self.latest_model.clone(),
        }));
    }

    fn error(&self, at: &Visit, cause: String) -> ReadError {
        let offset = at.outer_string.unwrap_or(at.anchor.offset);
        ReadError {
            pointer: at.route.to_one_of_many(),
            ..ReadError::at(at.anchor.moved_to(offset, self.text).position, cause)
        }
    }

    fn refuse(&mut self, at: &Visit, cause: String) {
        self.found.push(Err(self.error(at, cause)));
    }

    /// No request is here, which under a `*` is no fault. `cause` is given the whole pointer.
    fn miss(&mut self, at: &Visit, cause: impl FnOnce(&str) -> String) {
        match at.is_optional {
            true => self.passed_over += 1,
            false => self.refuse(at, cause(self.pointer)),
        }
    }

    fn refuse_format(&mut self, at: &Visit, cause: String) {
        self.found.push(Err(ReadError {
            is_unsupported: true,
            ..self.error(at, cause)
        }));
    }

    /// A pointer to `key` would be read.
    fn refuse_but_for(&mut self, at: &Visit, key: &str, cause: String) {
        self.found.push(Err(ReadError {
            needs_pointer: true,
            likely_pointer: Some(at.route.then(Hop::Key(key)).to_all().into()),
            is_unsupported: true,
            ..self.error(at, cause)
        }));
    }

    /// Reading one list would pass the others unread.
    fn refuse_lists(&mut self, at: &Visit) {
        let keys: Vec<Cow<str>> = shapes::other_lists(at.value, None)
            .map(Json::text)
            .collect();
        let (cause, best) =
            unsupported::lists(at.value, &keys, shapes::list_in(at.value).map(|it| it.0));
        self.refuse_but_for(at, best, cause);
    }
}
