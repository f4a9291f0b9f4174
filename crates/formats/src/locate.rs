//! Finds the requests in a JSON document: along a pointer, through envelopes and the strings that
//! hold JSON, and in each element of a list of histories.

use std::borrow::Cow;
use std::sync::Arc;

use trimcheck_json::{EscapedOffsets, Json, Position, Tape};

use crate::document::{Anchor, Document, Envelope};
use crate::error::ReadError;
use crate::recipient::Provider;
use crate::route::{Hop, Route};
use crate::settings::Settings;
use crate::{shapes, unsupported};

/// Strings within strings escape the parser's limit on nesting, and each hop takes stack.
const MOST_HOPS: usize = 64;
/// Bedrock's limit on an ARN. Each history of a document gets a copy of the name.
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
        model: None,
        provider: None,
    };
    locator.visit(visit, pointer);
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
    model: Option<Json<'v>>,
    provider: Option<Provider>,
}

impl<'a> Visit<'_, 'a> {
    fn down<'w>(&'w self, hop: Hop<'w>, value: Json<'w>) -> Visit<'w, 'a> {
        Visit {
            value,
            route: self.route.then(hop),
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
    found: Vec<Result<Document<'a>, ReadError>>,
    passed_over: usize,
}

impl<'a> Locator<'_, 'a> {
    /// `pointer` is what remains to be followed.
    fn visit(&mut self, mut at: Visit<'_, 'a>, pointer: &str) {
        if at.route.len() > MOST_HOPS {
            return self.refuse(&at, format!("no request is within {MOST_HOPS} levels"));
        }
        if at.value.is_string() {
            return self.open_string(&at, pointer);
        }
        let model = at.value.any(&["model", "modelId"]);
        at.model = model
            .filter(|it| it.is_string() && it.span().len() <= LONGEST_MODEL)
            .or(at.model);
        let provider = at.value.get("provider");
        at.provider = provider
            .and_then(|it| it.text().parse().ok())
            .or(at.provider);
        match pointer.strip_prefix('/') {
            Some(pointer) => self.follow(&at, pointer),
            None if at.value.is_array() && shapes::is_collection(at.value) => self.each(&at, ""),
            None if at.value.is_array() => self.accept(&at, None, at.value),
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
        let is_own_list = rest.is_empty()
            && shapes::list_in(at.value).is_some_and(|(_, list)| list.node() == child.node());
        if is_own_list && !shapes::is_collection(child) {
            self.accept_body(&next, at.value, child);
        } else {
            self.visit(next, rest);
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
            Err(error) => {
                let cause = format!(
                    "a string stands where the request should be, and is not JSON: {} at its byte {}",
                    error.cause, error.offset
                );
                // Recorders cut long bodies short, and those are the ones that matter.
                let has_list = |key| text.contains(&format!("\"{key}\":"));
                return match shapes::list_keys().any(has_list) {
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
        if let Some((key, list)) = shapes::list_in(value).or_else(one_text) {
            return match shapes::other_lists(value, Some(key)).next() {
                None => self.accept_body(at, value, list),
                Some(_) => self.refuse_lists(at),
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
        } else if at.is_optional {
            self.passed_over += 1;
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

    fn accept_body(&mut self, at: &Visit<'_, 'a>, body: Json, list: Json) {
        match unsupported::body(body) {
            Some(name) => self.refuse_format(at, unsupported::request_in(name)),
            None => self.accept(at, Some(body), list),
        }
    }

    fn accept(&mut self, at: &Visit<'_, 'a>, body: Option<Json>, list: Json) {
        if at.is_optional && !shapes::is_chat(body, list) {
            self.passed_over += 1;
            return;
        }
        self.found.push(Ok(Document {
            envelopes: Vec::new(),
            tape: Arc::clone(at.tape),
            anchor: at.anchor,
            shares_its_line: self.starts_in_mid_line,
            pointer: at.route.to_one_of_many(),
            body: body.map(Json::node),
            list: list.node(),
            stated: Settings {
                format: None,
                provider: at.provider,
                model: at.model.map(|model| model.text().into_owned()),
            },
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

    /// Reading one list would pass the others unread.
    fn refuse_lists(&mut self, at: &Visit) {
        let keys: Vec<Cow<str>> = shapes::other_lists(at.value, None)
            .map(Json::text)
            .collect();
        let (cause, best) =
            unsupported::lists(at.value, &keys, shapes::list_in(at.value).map(|it| it.0));
        self.found.push(Err(ReadError {
            needs_pointer: true,
            likely_pointer: Some(at.route.then(Hop::Key(best)).to_all().into()),
            is_unsupported: true,
            ..self.error(at, cause)
        }));
    }
}
