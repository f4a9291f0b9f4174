//! What the servers of Chat Completions demand: OpenAI's own, and those that imitate it.

use std::cell::LazyCell;

use trimcheck_json::Json;
use trimcheck_oracle::Role;

use super::api::ONLY_USERS;
use crate::dialects::gemini;
use crate::error::cited;
use crate::history::{Kind, ReadPart};
use crate::recipient::{Demand, Family, Provider, Ruled, Stance};
use crate::rules::calls::{is_for_template, is_json_object, name_rule, unparsed};
use crate::rules::{self, Cure, Review};

const MOST_CALLS: usize = 128;

pub(super) fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "function.name': empty string");
    if !call.block.has("custom") && !is_for_template(review.history.recipient(), call) {
        arguments_rule(review, index, call);
    }
}

/// Both of OpenAI's formats take arguments as a string of JSON.
pub(crate) fn arguments_rule<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    let (recipient, rule) = (review.history.recipient(), rules::INVALID_ARGUMENTS);
    let Some(arguments) = call.body() else { return };
    let parses = recipient.ruling(Demand::JsonArguments);
    if !arguments.is_string()
        && !recipient.is_mistral()
        && recipient.provider != Some(Provider::Ollama)
    {
        let stance = Stance::rejected_if(recipient.is_openai());
        let kind = arguments.kind();
        let sentence = format!("the arguments are {kind}, not a string of JSON");
        review
            .add_if(stance, rule, index, sentence)
            .cure(Cure::Stringify(arguments));
    } else if review.level(parses.0, rule).is_some()
        && arguments.is_string()
        && !arguments.is_empty()
        && !is_json_object(&arguments.text())
    {
        let sentence = "the arguments do not parse as a JSON object, which some servers refuse";
        let cure = Cure::with_text(arguments, &unparsed(arguments), "put them in an object");
        review.add_ruled(parses, rule, index, sentence).cure(cure);
    }
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let ruling = |demand| history.recipient().ruling(demand);
    let (reasoning, single_call) = (on_missing_reasoning(review), ruling(Demand::SingleCall));
    let (content_or_calls, no_empty_part) = (
        ruling(Demand::ContentOrCalls),
        ruling(Demand::NoEmptyTextPart),
    );
    for index in 0..history.len() {
        content_rules(review, index, content_or_calls);
        part_rules(review, index, no_empty_part);
        field_rules(review, index);
        if history.role(index) == Some(Role::Ai) {
            call_rules(review, index, reasoning, single_call);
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
    system_rules(review);
    misplaced_results(review);
    gemini::signature_rule(review, |call, message| {
        const DUMMY: &str =
            r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
        (!is_signed(call, message)).then_some(Cure::Set(call, "extra_content", DUMMY))
    });
}

/// A result under the role `user` or `function`, straight after the open call that it names.
fn misplaced_results(review: &mut Review) {
    let history = review.history;
    let answered = LazyCell::new(|| history.answered_calls());
    let mut latest_calls = None;
    for (index, message) in history.messages.iter().enumerate() {
        let named = match message.role {
            _ if latest_calls.is_none() => None,
            Role::Human => message.json.get("tool_call_id"),
            _ => message
                .json
                .get("name")
                .filter(|_| history.holds(index, Kind::LegacyResult) && !message.joins),
        };
        let is_disguised = named
            .zip(latest_calls)
            .is_some_and(|(named, calls): (Json, usize)| {
                let is_meant = |&at: &usize| {
                    let call = &history.parts[at];
                    call.is_linked(Kind::Call)
                        && !answered.contains(at)
                        && [call.id_text(), call.name_text()].contains(&named.text())
                };
                history.messages[calls]
                    .part_range()
                    .take(MOST_CALLS)
                    .filter(is_meant)
                    .count()
                    == 1
            });
        if is_disguised {
            let breach = review.add(
                rules::MISPLACED_BLOCK,
                index,
                "a result does not have the role `tool`",
            );
            breach.cure(Cure::SetOwn("role", "\"tool\""));
        } else if message.role != Role::Tool {
            latest_calls = history.makes_calls(index).then_some(index);
        }
    }
}

/// Gateways carry Gemini's signature in places of their own.
fn is_signed(call: Json, message: Json) -> bool {
    let signs = |extra: Json| {
        extra
            .values()
            .any(|it| !it.word("thought_signature").is_empty())
    };
    call.get("extra_content").is_some_and(signs)
        || call.has("provider_specific_fields")
        || call.word("id").contains("__thought__")
        || message.has("reasoning_details")
}

fn on_missing_reasoning(review: &Review) -> Ruled {
    let history = review.history;
    let recipient = history.recipient();
    let (by_default, words) = recipient.ruling(Demand::ReasoningWithCalls);
    let may_think = matches!(
        recipient.provider,
        Some(Provider::DeepSeek | Provider::Moonshot)
    );
    match history.request.path(&["thinking", "type"]) {
        Some(mode) if mode.is("disabled") => (Stance::Accepted, ""),
        Some(_) if may_think => (Stance::Rejected, words),
        _ => (by_default, words),
    }
}

fn part_rules<'t>(review: &mut Review<'_, 't>, index: usize, no_empty_part: Ruled) {
    const SEE_NEXT: &str = r#"{"type":"text","text":"(See the user message that follows.)"}"#;
    let history = review.history;
    let (role, recipient) = (history.messages[index].role, history.recipient());
    for part in history.parts_of(index) {
        if part.kind == Kind::Image && !matches!(role, Role::Human | Role::Summary) {
            let ruling = match role {
                Role::Tool => recipient.ruling(Demand::NoMediaInResults),
                _ => (Stance::rejected_if(recipient.is_openai()), ONLY_USERS),
            };
            let breach = review.add_ruled(
                ruling,
                rules::UNSUPPORTED_PART,
                index,
                "an image is not in a user message",
            );
            breach.cure(Cure::Displace(part.block, Some(SEE_NEXT)));
        } else if let Some(text) = part
            .body()
            .filter(|it| part.kind == Kind::Text && it.is_empty() && part.block.is_object())
        {
            let breach = review.add_ruled(
                no_empty_part,
                rules::BLANK_TEXT,
                index,
                "a text part is empty",
            );
            breach.cure(Cure::with_text(text, "(empty)", "wrote (empty)"));
        }
    }
}

fn field_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, recipient) = (&history.messages[index], history.recipient());
    let (keys, words) = recipient.refused_keys();
    for (key, value) in keys
        .iter()
        .filter_map(|key| Some((key, message.json.get(key)?)))
    {
        let sentence = format!("the message has the key `{key}`");
        review
            .add(rules::UNSUPPORTED_FIELD, index, sentence)
            .quote(words)
            .cure(Cure::Remove(value));
    }
    if let Some(prefix) = message.json.get("prefix").filter(|_| {
        recipient.is_mistral() && message.json.flag("prefix") && index + 1 < history.len()
    }) {
        let breach = review.add(
            rules::UNSUPPORTED_FIELD,
            index,
            "a message that is not last has `prefix`",
        );
        breach
            .quote("prefix True must be last message")
            .cure(Cure::Remove(prefix));
    }
    let is_refused = |it: char| it.is_whitespace() || "<|\\/>".contains(it);
    if recipient.is_openai()
        && message.role != Role::Tool
        && let Some(name) = message
            .json
            .get("name")
            .filter(|it| it.text().contains(is_refused))
    {
        let sentence = format!("the name {} has whitespace or one of `<|\\/>`", cited(name));
        review
            .add_if(
                Stance::rejected_if(recipient.model_is_named()),
                rules::INVALID_AUTHOR_NAME,
                index,
                sentence,
            )
            .quote("string does not match pattern")
            .cure(Cure::with_text(
                name,
                &name.text().replace(is_refused, "_"),
                "renamed the author",
            ));
    }
}

fn content_rules<'t>(review: &mut Review<'_, 't>, index: usize, content_or_calls: Ruled) {
    let history = review.history;
    let (message, recipient) = (&history.messages[index], history.recipient());
    let content = message.content().or_else(|| message.json.get("content"));
    let is_parts = |it: Json| {
        it.is_array() && (message.role != Role::Tool || it.items().all(|part| part.has("type")))
    };
    if content.is_some_and(|it| !it.is_empty() && (it.is_string() || is_parts(it))) {
        return;
    }
    let has_calls = history.holds(index, Kind::Call) || history.holds(index, Kind::LegacyCall);
    let stance = Stance::rejected_if(recipient.is_openai());
    // Moonshot takes reasoning for content.
    let is_only_reasoning = || {
        recipient.provider == Some(Provider::Moonshot)
            && !message.json.word("reasoning_content").is_empty()
    };
    match content {
        Some(content) if !content.is_string() && !is_parts(content) => {
            let sentence = format!(
                "the content is {}, and neither text nor a list of parts",
                content.kind()
            );
            let breach = review.add_if(stance, rules::INVALID_CONTENT, index, sentence);
            breach
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(content));
        }
        _ if has_calls => {}
        _ if message.role == Role::Ai
            && content_or_calls.0 != Stance::Accepted
            && !is_only_reasoning() =>
        {
            let sentence = "an assistant message has neither content nor calls";
            review
                .add_ruled(content_or_calls, rules::EMPTY_MESSAGE, index, sentence)
                .cure(Cure::Drop);
        }
        None if !history.holds(index, Kind::LegacyResult)
            && message.json.any(&["audio", "refusal"]).is_none() =>
        {
            let sentence = "the content is null or missing";
            let breach = review.add_if(stance, rules::INVALID_CONTENT, index, sentence);
            breach
                .quote("expected a string, got null")
                .cure(Cure::SetOwn("content", "\"\""));
        }
        _ => {}
    }
}

fn call_rules<'t>(review: &mut Review<'_, 't>, index: usize, reasoning: Ruled, single_call: Ruled) {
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
    if list.items().nth(MOST_CALLS).is_some() && recipient.is_openai() {
        let sentence = "the message makes more than 128 calls";
        review
            .add(rules::TOO_MANY_CALLS, index, sentence)
            .quote("array too long");
    } else if list.items().nth(1).is_some() {
        review.add_ruled(
            single_call,
            rules::TOO_MANY_CALLS,
            index,
            "the message makes more than one call",
        );
    }
    if history.holds(index, Kind::LegacyCall) {
        let sentence = "the message has both `function_call` and `tool_calls`";
        review.add_if(by_openai, rules::MIXED_CALL_STYLES, index, sentence);
    }
    if reasoning.0 != Stance::Accepted && !message.has("reasoning_content") {
        // Some gateways before Kimi drop an empty one.
        let blank = if recipient.is_deepseek() {
            r#""""#
        } else {
            r#"" ""#
        };
        let sentence = "a message with calls has no `reasoning_content`";
        let breach = review.add_ruled(reasoning, rules::MISSING_REASONING_CONTENT, index, sentence);
        breach.cure(Cure::Set(message, "reasoning_content", blank));
    }
}

fn system_rules(review: &mut Review) {
    let history = review.history;
    let ruling = |demand| history.recipient().ruling(demand);
    let (first, after_user) = (ruling(Demand::SystemFirst), ruling(Demand::SystemAfterUser));
    // Claude's stance is about its own API. A gateway moves the messages to the system prompt.
    let none =
        Some(ruling(Demand::NoSystemRole)).filter(|_| history.recipient().family != Family::Claude);
    let (no_developer, mut follows_user) = (ruling(Demand::NoDeveloperRole), true);
    for (index, message) in history.messages.iter().enumerate() {
        if message.role != Role::System {
            follows_user = !matches!(message.role, Role::Ai | Role::Tool);
            continue;
        }
        if message.json.word("role") == "developer" {
            let breach = review.add_ruled(
                no_developer,
                rules::UNSUPPORTED_SYSTEM_ROLE,
                index,
                "the server takes no `developer` role",
            );
            breach.cure(Cure::SetOwn("role", "\"system\""));
        }
        let breaches = [
            (index > 0).then_some((
                first,
                rules::MISPLACED_SYSTEM,
                "a system message is not the first message",
            )),
            (!follows_user).then_some((
                after_user,
                rules::MISPLACED_SYSTEM,
                "a system message follows an assistant or tool message",
            )),
            none.map(|it| {
                (
                    it,
                    rules::UNSUPPORTED_SYSTEM_ROLE,
                    "the model takes no system message",
                )
            }),
        ];
        if let Some((ruling, rule, sentence)) =
            breaches.into_iter().flatten().max_by_key(|it| it.0.0)
        {
            review
                .add_ruled(ruling, rule, index, sentence)
                .cure(Cure::SetOwn("role", "\"user\""));
        }
    }
}
