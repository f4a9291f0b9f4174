//! What the servers of Chat Completions demand: OpenAI's, Mistral's and DeepSeek's.

use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use crate::history::{Kind, ReadPart};
use crate::recipient::{Api, Claude, Family, IdFault, Provider, Recipient, Stance, Words};
use crate::rules::calls::{is_json_object, is_longer, is_made_of, name_rule};
use crate::rules::{self, Cure, Review};

pub(super) const API: Api = Api {
    has_providers: true,
    claude: Claude::Never,
    refuses_leading_call: false,
    on_leading_assistant: |_| Stance::Accepted,
    on_trailing_assistant: |_| Stance::Accepted,
    adjacency: |_| Adjacency::Required,
    id_fault,
    words: |recipient| match recipient.provider {
        Some(Provider::Mistral) => MISTRAL_WORDS,
        Some(Provider::DeepSeek) => DEEPSEEK_WORDS,
        _ => WORDS,
    },
    tariff: |_| None,
};

const NO_CALL: &str = "must be a response to a preceeding message";
const MISCOUNTED: &str = "Not the same number of function calls and responses";
pub(crate) const WORDS: Words = &[
    (ORPHAN_RESULT, NO_CALL),
    (UNANSWERED_CALL, "did not have response messages"),
    (DUPLICATE_RESULT, "Duplicate value for 'tool_call_id'"),
    (DUPLICATE_CALL_ID, NO_CALL),
    (RESULT_NOT_ADJACENT, "did not have response messages"),
];
const MISTRAL_WORDS: Words = &[
    (ORPHAN_RESULT, "Unexpected role"),
    (UNANSWERED_CALL, MISCOUNTED),
    (DUPLICATE_RESULT, MISCOUNTED),
    (DUPLICATE_CALL_ID, "Duplicate tool call id"),
    (RESULT_NOT_ADJACENT, "Unexpected role"),
    (rules::ENDS_ON_ASSISTANT, "Expected last role User or Tool"),
];
const DEEPSEEK_WORDS: Words = &[
    (ORPHAN_RESULT, "must be a response to a preceding message"),
    (UNANSWERED_CALL, "insufficient tool messages following"),
    (RESULT_NOT_ADJACENT, "insufficient tool messages following"),
];

fn id_fault(recipient: &Recipient, id: &str) -> Option<IdFault> {
    if recipient.is_openai() && is_longer(id, 40) {
        return Some((Stance::Unsure, "is over 40 characters", "string too long"));
    }
    let fault = "is not 9 letters and digits, as older Mistral models demand";
    let is_refused = recipient.is_mistral() && (id.len() != 9 || !is_made_of(id, b""));
    is_refused.then_some((Stance::Unsure, fault, "with a length of 9"))
}

pub(super) fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "function.name': empty string");
    if !call.block.has("custom") {
        arguments_rule(review, index, call);
    }
}

/// Both of OpenAI's formats take arguments as a string of JSON.
pub(crate) fn arguments_rule<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    let (recipient, rule) = (review.history.recipient(), rules::INVALID_ARGUMENTS);
    let Some(arguments) = call.body() else { return };
    if !arguments.is_string() && !recipient.is_mistral() {
        let stance = Stance::rejected_if(recipient.is_openai());
        let kind = arguments.kind();
        let sentence = format!("the arguments are {kind}, not a string of JSON");
        review
            .add_if(stance, rule, index, sentence)
            .cure(Cure::Stringify(arguments));
    } else if review.level(Stance::Unsure, rule).is_some()
        && arguments.is_string()
        && !arguments.is_empty()
        && !is_json_object(&arguments.text())
    {
        let sentence = "the arguments do not parse as a JSON object, which some servers refuse";
        review.add_if(Stance::Unsure, rule, index, sentence);
    }
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    for index in 0..history.len() {
        content_rules(review, index);
        if history.role(index) == Some(Role::Ai) {
            call_rules(review, index);
        }
        let unanswered = history.holds(index, Kind::LegacyCall)
            && index + 1 < history.len()
            && !history.holds(index + 1, Kind::LegacyResult);
        if unanswered
            || (history.holds(index, Kind::LegacyResult) && !history.messages[index].joins)
        {
            let sentence = "a `function_call` and its `function` message are not side by side";
            review.add(rules::UNPAIRED_FUNCTION, index, sentence);
        }
    }
    if history.recipient().is_mistral() || history.recipient().family == Family::Qwen {
        role_order_rules(review);
    }
}

fn content_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, recipient) = (&history.messages[index], history.recipient());
    let content = message.content().or_else(|| message.json.get("content"));
    if content
        .is_some_and(|content| !content.is_empty() && (content.is_string() || content.is_array()))
    {
        return;
    }
    let has_calls = history.holds(index, Kind::Call) || history.holds(index, Kind::LegacyCall);
    let stance = Stance::rejected_if(recipient.is_openai());
    match content {
        Some(content) if !content.is_string() && !content.is_array() => {
            let sentence = format!("the content is {}", content.kind());
            let breach = review.add_if(stance, rules::INVALID_CONTENT, index, sentence);
            breach
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(content));
        }
        _ if has_calls => {}
        _ if message.role == Role::Ai && recipient.is_mistral() => {
            let sentence = "an assistant message has neither content nor calls";
            review
                .add_if(Stance::Rejected, rules::EMPTY_MESSAGE, index, sentence)
                .cure(Cure::Drop);
        }
        None if !history.holds(index, Kind::LegacyResult)
            && message.json.any(&["audio", "refusal"]).is_none() =>
        {
            let sentence = "the content is null or missing";
            let breach = review.add_if(stance, rules::INVALID_CONTENT, index, sentence);
            breach.quote("expected a string, got null").cure(Cure::Set(
                message.json,
                "content",
                "\"\"",
            ));
        }
        _ => {}
    }
}

fn call_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, recipient) = (history.messages[index].json, history.recipient());
    let Some(list) = message.get("tool_calls") else {
        return;
    };
    let by_openai = Stance::rejected_if(recipient.is_openai());
    if list.is_empty() {
        if !recipient.is_mistral() {
            let sentence = "`tool_calls` is an empty array";
            review
                .add_if(by_openai, rules::EMPTY_TOOL_CALLS, index, sentence)
                .quote("empty array")
                .cure(Cure::Remove(list));
        }
        return;
    }
    if list.items().nth(128).is_some() && recipient.is_openai() {
        let sentence = "the message makes more than 128 calls";
        review
            .add(rules::TOO_MANY_CALLS, index, sentence)
            .quote("array too long");
    }
    if history.holds(index, Kind::LegacyCall) {
        let sentence = "the message has both `function_call` and `tool_calls`";
        review.add_if(by_openai, rules::MIXED_CALL_STYLES, index, sentence);
    }
    if recipient.is_deepseek() && !message.has("reasoning_content") {
        let thinking = history.request.path(&["thinking", "type"]);
        if !thinking.map_or(recipient.model_has("deepseek-chat"), |mode| {
            mode.is("disabled")
        }) {
            let stance = Stance::rejected_if(thinking.is_some() || recipient.model_is_named());
            let sentence = "a message with calls has no `reasoning_content`";
            let breach = review.add_if(stance, rules::MISSING_REASONING_CONTENT, index, sentence);
            breach
                .quote("must be passed back to the API")
                .cure(Cure::Set(message, "reasoning_content", "\"\""));
        }
    }
}

fn role_order_rules(review: &mut Review) {
    let history = review.history;
    let mistral = history.recipient().is_mistral();
    for index in (1..history.len()).filter(|&index| history.role(index) == Some(Role::System)) {
        let as_user = Cure::Set(history.messages[index].json, "role", "\"user\"");
        if !mistral {
            let sentence = "a system message is not the first message";
            let breach = review.add_if(Stance::Unsure, rules::MISPLACED_SYSTEM, index, sentence);
            breach.quote("must be at the beginning").cure(as_user);
        } else if matches!(history.role(index - 1), Some(Role::Ai | Role::Tool)) {
            let sentence = "a system message follows an assistant or tool message";
            let breach = review.add(rules::MISPLACED_SYSTEM, index, sentence);
            breach.quote("Unexpected role").cure(as_user);
        }
    }
    if !mistral
        && !history.is_empty()
        && !history
            .messages
            .iter()
            .any(|message| matches!(message.role, Role::Human | Role::Summary))
    {
        let sentence = "the history has no user message";
        review
            .add(rules::NO_USER_MESSAGE, None, sentence)
            .quote("No user query found");
    }
}
