//! What providers ask of a call's id, name and arguments.

use foldhash::HashMap;
use trimcheck_json::{Json, Tape};
use trimcheck_oracle::Role;

use super::{
    Cure, INVALID_ARGUMENTS, INVALID_CALL_ID, INVALID_TOOL_NAME, MISPLACED_BLOCK, REUSED_CALL_ID,
    Review,
};
use crate::error::cited;
use crate::history::{Kind, ReadPart, Scope};
use crate::recipient::{Flaw, Host, Provider, Recipient, Stance};

/// How a format has its calls judged.
pub(crate) struct CallRules {
    /// On a call or a result in a message of the wrong role.
    pub misplaced: Stance,
    /// False where calls also pair without ids.
    pub needs_ids: bool,
    /// Judges the name and the arguments of a call in the message at an index.
    pub each: for<'t> fn(&mut Review<'_, 't>, usize, &ReadPart<'t>),
}

pub(crate) fn rules<'t>(review: &mut Review<'_, 't>, of_format: &CallRules) {
    let history = review.history;
    for (index, at, part) in history.all_parts() {
        let role = history.messages[index].role;
        let misplaced = match part.kind {
            Kind::Call => role != Role::Ai,
            Kind::Result => role != Role::Tool,
            _ => false,
        };
        if misplaced {
            let sentence = if part.kind == Kind::Call {
                "a call is not in a message of the model"
            } else {
                "a result is not in a reply to the model"
            };
            let can_move =
                part.kind == Kind::Result && role == Role::Ai && !history.recipient().is_framework;
            let breach = review.add_if(of_format.misplaced, MISPLACED_BLOCK, index, sentence);
            breach.cure(can_move.then_some(Cure::Displace(part.block, None)));
        }
        if part.kind != Kind::Call
            || history
                .link_of(part)
                .is_none_or(|id| id.scope == Scope::Approval)
        {
            continue;
        }
        if of_format.needs_ids
            && let Some((stance, fault, quote)) = id_flaw(history.recipient(), part)
        {
            let id = part.id().map_or("of a call".into(), cited);
            let sentence = format!("the id {id} {fault}");
            review
                .add_if(stance, INVALID_CALL_ID, index, sentence)
                .quote(quote)
                .cure(Cure::Rename(at));
        }
        (of_format.each)(review, index, part);
    }
}

pub(crate) fn is_made_of(text: &str, punctuation: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

pub(crate) fn is_longer(text: &str, characters: usize) -> bool {
    text.len() > characters && text.chars().count() > characters
}

pub(crate) fn is_json_object(text: &str) -> bool {
    text.trim_start().starts_with('{') && Tape::parse(text).is_ok()
}

/// Whether a call has the shape that Ollama and chat templates take, and may be meant for them: no
/// id, and an object for its arguments.
pub(crate) fn is_for_template(recipient: &Recipient, call: &ReadPart) -> bool {
    call.id().is_none()
        && call
            .block
            .path(&["function", "arguments"])
            .is_some_and(Json::is_object)
        && may_be_template(recipient)
}

pub(crate) fn may_be_template(recipient: &Recipient) -> bool {
    match recipient.provider {
        None | Some(Provider::Ollama) => true,
        Some(provider) => provider == Provider::OpenAi && !recipient.model_is_named(),
    }
}

fn id_flaw(recipient: &Recipient, call: &ReadPart) -> Option<Flaw> {
    let fault = match call.id() {
        None if is_for_template(recipient, call) => return None,
        None if recipient.provider.is_none() && recipient.api.host == Host::Many => {
            return Some((Stance::Unsure, "is missing", ""));
        }
        None => "is missing",
        Some(id) if !id.is_string() => "is not a string",
        Some(id) if id.is_empty() => "is empty",
        Some(id) => return (recipient.api.id_flaw)(recipient, &id.text()),
    };
    Some((Stance::Rejected, fault, ""))
}

/// `words` are the API's for a call that names no tool.
pub(crate) fn name_rule<'t>(
    review: &mut Review<'_, 't>,
    index: usize,
    call: &ReadPart<'t>,
    words: &'static str,
) {
    let recipient = review.history.recipient();
    let Some(name) = call.name().filter(|name| !name.is_empty()) else {
        // A framework's invalid call may lack its name, and what is then sent is up to the converter.
        let stance = Stance::rejected_if(!recipient.is_framework);
        review.add_ruled(
            (stance, words),
            INVALID_TOOL_NAME,
            index,
            "a call names no tool",
        );
        return;
    };
    if let Some((stance, flaw, words)) = (recipient.api.name_flaw)(recipient, &name.text()) {
        // A framework can spell one call in several places.
        let cure = (!recipient.is_framework)
            .then(|| Cure::with_text(name, &plain_name(&name.text()), "renamed the tool"));
        let sentence = format!("the name {} {flaw}", cited(name));
        review
            .add_ruled((stance, words), INVALID_TOOL_NAME, index, sentence)
            .cure(cure);
    }
}

/// The nearest name that every provider takes.
pub(crate) fn plain_name(name: &str) -> String {
    let plain = |it: char| {
        if it.is_ascii_alphanumeric() || it == '-' {
            it
        } else {
            '_'
        }
    };
    name.chars().map(plain).take(64).collect()
}

/// For the formats that take arguments as an object, which `holder` has under `key`.
pub(crate) fn object_arguments_rule<'t>(
    review: &mut Review<'_, 't>,
    index: usize,
    call: &ReadPart<'t>,
    (holder, key): (Json<'t>, &'static str),
    words: &'static str,
) {
    let cure = match call.body() {
        Some(arguments) if arguments.is_object() => return,
        Some(text) if is_json_object(&text.text()) => Cure::Parse(text),
        Some(other) => Cure::Replace(other, unparsed(other), "put them in an object"),
        None => Cure::Set(holder, key, "{}"),
    };
    let sentence = format!("a call's `{key}` is not an object");
    review
        .add_ruled(
            (Stance::Rejected, words),
            INVALID_ARGUMENTS,
            index,
            sentence,
        )
        .cure(cure);
}

/// Arguments that are no object, in one that keeps what the model wrote.
pub(crate) fn unparsed(arguments: Json) -> String {
    match arguments.is_empty() {
        true => "{}".into(),
        false => format!(r#"{{"unparsed":{}}}"#, arguments.raw()),
    }
}

/// For the APIs that some say refuse an id that an earlier turn had.
pub(crate) fn reused_id_rule(review: &mut Review, words: &'static str) {
    let history = review.history;
    if review.level(Stance::Unsure, REUSED_CALL_ID).is_none() {
        return;
    }
    let mut first_turns = HashMap::default();
    for (index, turn) in history.turn_starts().into_iter().enumerate() {
        for at in history.messages[index]
            .part_range()
            .filter(|&at| history.parts[at].kind == Kind::Call)
        {
            let id = history
                .link_of(&history.parts[at])
                .filter(|id| id.scope == Scope::Call);
            if id.is_some_and(|id| *first_turns.entry(id).or_insert(turn) != turn) {
                let sentence = "an earlier turn has this call id too";
                review
                    .add(REUSED_CALL_ID, index, sentence)
                    .quote(words)
                    .cure(Cure::Rename(at));
            }
        }
    }
}
