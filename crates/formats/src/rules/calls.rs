//! What providers ask of a call's id, name and arguments.

use serde::de::IgnoredAny;
use trimcheck_oracle::Role;

use super::{
    Cure, Findings, INVALID_ARGUMENTS, INVALID_CALL_ID, INVALID_TOOL_NAME, MISPLACED_BLOCK,
};
use crate::format::Format;
use crate::history::{Kind, Part, Scope};
use crate::target::Target;
use crate::target::Verdict::{self, Rejected, Unsure};
use crate::terminal::excerpt;
use trimcheck_json::Json;

pub(super) fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    let format = history.format();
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
            findings.add_if(
                Verdict::rejected_if(format == Format::Anthropic),
                MISPLACED_BLOCK,
                index,
                sentence,
            );
        }
        if part.kind != Kind::Call
            || history
                .link_of(part)
                .is_none_or(|id| id.scope == Scope::Approval)
        {
            continue;
        }
        if let Some((verdict, fault, quote)) = id_fault(format, history.target(), part) {
            let id = part.id().map_or("of a call".into(), |id| excerpt(id.raw()));
            findings
                .add_if(
                    verdict,
                    INVALID_CALL_ID,
                    index,
                    format!("the id {id} {fault}"),
                )
                .quote(quote)
                .cure(Cure::Rename(at));
        }
        // The other calls of Responses are to built-in tools, with no name and no JSON.
        if format != Format::OpenAiResponses || part.block.word("type") == "function_call" {
            name_rule(findings, index, part);
            arguments_rule(findings, index, part);
        }
    }
}

fn is_made_of(text: &str, punctuation: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

fn id_fault(
    format: Format,
    target: &Target,
    call: &Part,
) -> Option<(Verdict, &'static str, &'static str)> {
    let id = call.id_text();
    let longer_than = |limit| id.len() > limit && id.chars().count() > limit;
    Some(match target.wire {
        _ if format == Format::Gemini => return None,
        Some(Format::Anthropic) if !id.is_empty() && !is_made_of(&id, b"_-") => (
            Verdict::rejected_if(format == Format::Anthropic),
            "has characters outside `a-zA-Z0-9_-`",
            "String should match pattern",
        ),
        _ if call.id().is_none() => (Rejected, "is missing", ""),
        _ if id.is_empty() => (Rejected, "is empty", ""),
        _ if !call.id().is_some_and(Json::is_string) => (Rejected, "is not a string", ""),
        Some(Format::Bedrock) if longer_than(64) || !is_made_of(&id, b"_.:-") => {
            (Rejected, "does not match `[a-zA-Z0-9_.:-]{1,64}`", "")
        }
        Some(Format::OpenAiResponses) if longer_than(64) => (
            Verdict::rejected_if(target.is_openai()),
            "is over 64 characters",
            "string too long",
        ),
        Some(Format::OpenAiChat) if target.is_openai() && longer_than(40) => {
            (Unsure, "is over 40 characters", "string too long")
        }
        Some(Format::OpenAiChat)
            if target.is_mistral() && (id.len() != 9 || !is_made_of(&id, b"")) =>
        {
            (
                Unsure,
                "is not 9 letters and digits, as older Mistral models demand",
                "with a length of 9",
            )
        }
        _ => return None,
    })
}

fn name_rule(findings: &mut Findings, index: usize, call: &Part) {
    let format = findings.history.format();
    if call.name().is_none_or(Json::is_empty) {
        // A framework's invalid call may lack its name, and what is then sent is up to the converter.
        let verdict = Verdict::rejected_if(!format.dialect().is_framework);
        findings
            .add_if(verdict, INVALID_TOOL_NAME, index, "a call names no tool")
            .quote(if format == Format::OpenAiChat {
                "function.name': empty string"
            } else {
                ""
            });
    } else if format == Format::Bedrock
        && let name = call.name_text()
        && (name.len() > 64 || !is_made_of(&name, b"_-"))
    {
        findings.add(
            INVALID_TOOL_NAME,
            index,
            format!(
                "the name {} does not match `[a-zA-Z0-9_-]{{1,64}}`",
                excerpt(&name)
            ),
        );
    }
}

fn is_json_object(text: &str) -> bool {
    text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn arguments_rule<'t>(findings: &mut Findings<'_, 't>, index: usize, call: &Part<'t>) {
    let (format, target) = (findings.history.format(), findings.history.target());
    match (format, call.body()) {
        (Format::OpenAiChat, _) if call.block.has("custom") => {}
        (Format::OpenAiChat | Format::OpenAiResponses, Some(arguments))
            if !arguments.is_string() =>
        {
            let verdict = if target.is_mistral() {
                Verdict::Accepted
            } else {
                Verdict::rejected_if(target.is_openai())
            };
            let sentence = format!(
                "the arguments are {}, not a string of JSON",
                arguments.kind()
            );
            findings
                .add_if(verdict, INVALID_ARGUMENTS, index, sentence)
                .cure(Cure::Stringify(arguments));
        }
        (Format::OpenAiChat | Format::OpenAiResponses, Some(arguments))
            if findings.level(Unsure, INVALID_ARGUMENTS).is_some()
                && !arguments.is_empty()
                && !is_json_object(&arguments.text()) =>
        {
            findings.add_if(
                Unsure,
                INVALID_ARGUMENTS,
                index,
                "the arguments do not parse as a JSON object, which some servers refuse",
            );
        }
        (Format::Anthropic, arguments) if !arguments.is_some_and(Json::is_object) => {
            let cure = match arguments.filter(|arguments| !arguments.is_empty()) {
                Some(text) => is_json_object(&text.text()).then_some(Cure::Parse(text)),
                None => Some(Cure::Set(call.block, "input", "{}")),
            };
            findings
                .add(
                    INVALID_ARGUMENTS,
                    index,
                    "a call's `input` is not an object",
                )
                .quote("Input should be an object")
                .cure(cure);
        }
        _ => {}
    }
}
