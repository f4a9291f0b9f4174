//! Recognizes a format from the content, and holds each message to it.

use trimcheck_json::Json;

use crate::dialects::{self, Signal};
use crate::format::Format;
use crate::history::{History, Request};
use crate::reader::{self, BadMessage};
use crate::recipient::Provider;
use crate::unsupported;

/// Reads the request around `list`, in `format` or in the one that it shows.
pub(crate) fn history<'t>(
    body: Option<Json<'t>>,
    list: Json<'t>,
    format: Option<Format>,
    provider: Option<Provider>,
    model: &str,
) -> Result<History<'t>, BadMessage> {
    let format = format.unwrap_or_else(|| detect(body, list, provider, model));
    let dialect = dialects::of(format);
    let first_of = |paths: &[&[&str]]| paths.iter().find_map(|keys| body?.path(keys));
    let request = Request {
        format,
        recipient: dialects::recipient(format, provider, model),
        body,
        list,
        system: first_of(dialect.system),
        tools: first_of(dialect.tools),
        schema: first_of(dialect.schema),
    };
    read(
        request,
        list.items().chain(list.is_string().then_some(list)),
    )
}

/// The format of a list of messages. Text alone fits several, so the body has a say.
fn detect(body: Option<Json>, list: Json, provider: Option<Provider>, model: &str) -> Format {
    let mut hinted = None;
    let mut has_system_role = false;
    for message in list.items() {
        let role = message.word("role");
        has_system_role |= role == "system" || role == "developer";
        let only_text =
            message.members().count() == 2 && message.get("content").is_some_and(Json::is_string);
        if only_text && matches!(&*role, "user" | "assistant" | "system") {
            continue;
        }
        for format in Format::ALL {
            match (dialects::of(format).signal)(message) {
                Signal::Proof => return format,
                Signal::Hint => _ = hinted.get_or_insert(format),
                Signal::None => {}
            }
        }
    }
    let by_body = |strength| {
        Format::ALL.into_iter().find(|&format| {
            body.is_some_and(|body| (dialects::of(format).body_signal)(body) == strength)
        })
    };
    (by_body(Signal::Proof)
        .or(hinted)
        .or_else(|| by_body(Signal::Hint)))
    .unwrap_or_else(|| dialects::likeliest(provider, model, has_system_role))
}

/// Reads `list` in the request's format, and refuses a message that is plainly of another.
pub(crate) fn read<'t>(
    request: Request<'t>,
    list: impl Iterator<Item = Json<'t>>,
) -> Result<History<'t>, BadMessage> {
    let (format, dialect) = (request.format, dialects::of(request.format));
    let foreign = |message: Json, doubtful| foreign(format, message, doubtful);
    let mut history = reader::messages(request, list, dialect.read, &foreign)?;
    (dialect.link)(&mut history);
    Ok(history)
}

/// Why a message cannot be read as `format`, if it is plainly of another. Unless it is `doubtful`,
/// only the cheapest test is made.
fn foreign(format: Format, message: Json, doubtful: bool) -> Option<String> {
    let hides_calls =
        !dialects::of(format).reads_tool_calls && message.list("tool_calls").next().is_some();
    if !doubtful && !hides_calls {
        return None;
    }
    if message.is_array()
        || (!message.has("role") && message.any(&["messages", "contents", "body"]).is_some())
    {
        return Some(
            "is a whole history, not a message; `jq -c '.[]'` puts each of them on a line".into(),
        );
    }
    if let Some(name) = unsupported::message(message) {
        return Some(format!(
            "is in the format of {name}, which is not supported"
        ));
    }
    let proves = |format: Format| (dialects::of(format).signal)(message) == Signal::Proof;
    let other = Format::ALL
        .into_iter()
        .find(|&other| other != format && proves(other))?;
    (hides_calls || !proves(format))
        .then(|| format!("is in the {other} format, but the history is read as {format}"))
}
