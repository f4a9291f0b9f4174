//! What providers ask of a call's id, name and arguments.

use trimcheck_json::{Json, Tape};
use trimcheck_oracle::Role;

use super::{Cure, INVALID_CALL_ID, INVALID_TOOL_NAME, MISPLACED_BLOCK, Review};
use crate::error::excerpt;
use crate::history::{Kind, ReadPart, Scope};
use crate::recipient::{IdFault, Recipient, Stance};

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
            review.add_if(of_format.misplaced, MISPLACED_BLOCK, index, sentence);
        }
        if part.kind != Kind::Call
            || history
                .link_of(part)
                .is_none_or(|id| id.scope == Scope::Approval)
        {
            continue;
        }
        if of_format.needs_ids
            && let Some((stance, fault, quote)) = id_fault(history.recipient(), part)
        {
            let id = part.id().map_or("of a call".into(), |id| excerpt(id.raw()));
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

fn id_fault(recipient: &Recipient, call: &ReadPart) -> Option<IdFault> {
    let fault = match call.id() {
        None => "is missing",
        Some(id) if !id.is_string() => "is not a string",
        Some(id) if id.is_empty() => "is empty",
        Some(id) => return (recipient.api.id_fault)(recipient, &id.text()),
    };
    Some((Stance::Rejected, fault, ""))
}

/// `words` are the API's for a call that names no tool.
pub(crate) fn name_rule(review: &mut Review, index: usize, call: &ReadPart, words: &'static str) {
    if call.name().is_none_or(Json::is_empty) {
        // A framework's invalid call may lack its name, and what is then sent is up to the converter.
        let stance = Stance::rejected_if(!review.history.recipient().is_framework);
        review
            .add_if(stance, INVALID_TOOL_NAME, index, "a call names no tool")
            .quote(words);
    }
}
