//! Recognizes a format from the content, and holds each message to it.

use trimcheck_json::Json;

use crate::crowding::most_pieces;
use crate::dialects::{self, Signal};
use crate::format::Format;
use crate::history::{History, Kind, Request};
use crate::reader::{self, BadMessage, Grammar, Material};
use crate::recipient::Provider;
use crate::rules::Review;
use crate::unsupported;

/// Reads the request around `list`, in `format` or in the one that it shows.
pub(crate) fn history<'t>(
    body: Option<Json<'t>>,
    list: Json<'t>,
    format: Option<Format>,
    provider: Option<Provider>,
    model: &str,
) -> Result<History<'t>, BadMessage> {
    let read_as = |format| {
        let dialect = dialects::of(format);
        let first_of = |paths: &[&[&str]]| paths.iter().find_map(|keys| body?.path(keys));
        // Text alone is easily taken for another format, and its system prompt must still count.
        let any_system = || {
            Format::ALL
                .into_iter()
                .find_map(|it| first_of(dialects::of(it).system))
        };
        let request = Request {
            format,
            recipient: dialects::recipient(format, provider, model),
            body,
            list,
            system: first_of(dialect.system).or_else(any_system),
            tools: first_of(dialect.tools),
            schema: first_of(dialect.schema),
        };
        let messages = list.items().chain(list.is_string().then_some(list));
        let most = most_pieces(list.span().len());
        read(request, messages.map(Material::Unread), most)
    };
    if let Some(format) = format {
        return read_as(format);
    }
    let signs = Signs::of(body, list);
    if let Some(format) = signs.proven {
        // The message that does not suit may show a format that takes the others too.
        return read_as(format).or_else(|bad| {
            let other = list.items().nth(bad.index).and_then(proven_by);
            other.and_then(|it| read_as(it).ok()).ok_or(bad)
        });
    }
    let likeliest = (signs.hinted.first().copied().or(signs.hinted_by_body))
        .unwrap_or_else(|| dialects::likeliest(provider, model, signs.has_system_role));
    let first = read_as(likeliest);
    if signs.hinted.len() < 2
        && first
            .as_ref()
            .is_ok_and(|it| unknown_parts(it).count() == 0)
    {
        return first;
    }
    let others = Format::ALL.into_iter().filter(|&it| it != likeliest);
    // LangChain reads nearly anything, and its own messages always show.
    let others = others.filter(|it| !dialects::of(*it).is_framework || signs.hinted.contains(it));
    best_reading(
        first,
        others.filter_map(|it| read_as(it).ok()),
        &signs.hinted,
    )
}

/// What a request shows of its format.
#[derive(Default)]
struct Signs {
    proven: Option<Format>,
    hinted: Vec<Format>,
    hinted_by_body: Option<Format>,
    has_system_role: bool,
}

impl Signs {
    fn of(body: Option<Json>, list: Json) -> Self {
        let mut signs = Self::default();
        for message in list.items() {
            let role = message.word("role");
            signs.has_system_role |= role == "system" || role == "developer";
            let only_text = message.members().count() == 2
                && message.get("content").is_some_and(Json::is_string);
            if only_text && matches!(&*role, "user" | "assistant" | "system") {
                continue;
            }
            for format in Format::ALL {
                match (dialects::of(format).signal)(message) {
                    Signal::Proof => {
                        return Self {
                            proven: Some(format),
                            ..signs
                        };
                    }
                    Signal::Hint if !signs.hinted.contains(&format) => signs.hinted.push(format),
                    _ => {}
                }
            }
        }
        let by_body = |strength| {
            let signal = |format| body.map(dialects::of(format).body_signal);
            Format::ALL
                .into_iter()
                .find(|&format| signal(format) == Some(strength))
        };
        Self {
            proven: by_body(Signal::Proof),
            hinted_by_body: by_body(Signal::Hint),
            ..signs
        }
    }
}

fn proven_by(message: Json) -> Option<Format> {
    let proves = |&format: &Format| (dialects::of(format).signal)(message) == Signal::Proof;
    Format::ALL.into_iter().find(proves)
}

/// The index of the message of each part whose type is not listed.
fn unknown_parts(history: &History) -> impl Iterator<Item = usize> {
    let unknown = history
        .all_parts()
        .filter(|(.., part)| part.kind == Kind::Unknown);
    unknown.map(|(index, ..)| index)
}

/// The reading that understands the most. Two that do so and would act differently are refused,
/// unless the messages point to only one of them.
fn best_reading<'t>(
    likeliest: Result<History<'t>, BadMessage>,
    others: impl Iterator<Item = History<'t>>,
    hinted: &[Format],
) -> Result<History<'t>, BadMessage> {
    let mut best = likeliest?;
    let rank = |it: &History| (unknown_parts(it).count(), !hinted.contains(&it.format()));
    let (mut is_likeliest, mut rival) = (true, None);
    for other in others {
        if rank(&other) < rank(&best) {
            (best, is_likeliest, rival) = (other, false, None);
        } else if rank(&other) == rank(&best) && (!is_likeliest || hinted.contains(&other.format()))
        {
            rival = rival.or_else(|| Some((other.format(), first_difference(&best, &other)?)));
        }
    }
    let Some((other, index)) = rival else {
        return Ok(best);
    };
    let cause = format!(
        "fits both {} and {other}, which would treat it differently",
        best.format()
    );
    Err(BadMessage {
        index,
        cause,
        needs_format: true,
    })
}

/// The first message that two readings would cut or judge differently.
fn first_difference(one: &History, other: &History) -> Option<usize> {
    let outline = |history: &History| {
        let (levels, mut outline) = (Default::default(), Vec::new());
        outline.extend(
            history
                .messages
                .iter()
                .map(|it| (it.role, it.joins, it.pinned, false)),
        );
        let mut errors = Review::new(history, Some(&levels));
        (dialects::of(history.format()).rules)(&mut errors);
        errors
            .breaches()
            .filter_map(|it| it.index)
            .for_each(|index| outline[index].3 = true);
        outline
    };
    outline(one)
        .into_iter()
        .zip(outline(other))
        .position(|(one, other)| one != other)
}

/// Reads `list` in the request's format, and refuses a message that is plainly of another.
pub(crate) fn read<'h, 't: 'h>(
    request: Request<'t>,
    list: impl Iterator<Item = Material<'h, 't>>,
    most_pieces: usize,
) -> Result<History<'t>, BadMessage> {
    let (format, dialect) = (request.format, dialects::of(request.format));
    let grammar = Grammar {
        read: dialect.read,
        foreign: &|message| foreign(format, message),
        most_pieces,
    };
    let mut history = reader::messages(request, list, &grammar)?;
    (dialect.link)(&mut history);
    dialects::tie_unknown(&mut history)?;
    Ok(history)
}

/// Why a message cannot be read as `format`, if it is plainly of another.
fn foreign(format: Format, message: Json) -> Option<BadMessage> {
    let bad = |cause, needs_format| {
        Some(BadMessage {
            index: 0,
            cause,
            needs_format,
        })
    };
    if let Some(name) = unsupported::message(message) {
        return bad(
            format!("is in the format of {name}, which is not supported"),
            false,
        );
    }
    if message.is_array()
        || (!message.has("role") && message.any(&["messages", "contents", "body"]).is_some())
    {
        return bad(
            "is a whole history, not a message; put its messages in its place".into(),
            false,
        );
    }
    let is_own = (dialects::of(format).signal)(message) == Signal::Proof;
    let other = proven_by(message).filter(|_| !is_own)?;
    bad(
        format!("is in the {other} format, but the history is read as {format}"),
        true,
    )
}
