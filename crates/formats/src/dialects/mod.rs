//! One module for each format: how to recognize, read, judge and write it.

mod ai_sdk;
mod anthropic;
mod bedrock;
mod cache;
mod claude;
mod gemini;
mod langchain;
mod links;
mod openai_chat;
mod openai_responses;
mod pydantic_ai;
mod steps;
mod unknown;

use std::borrow::Cow;

use trimcheck_cases::{Draft, Layout, Part};
use trimcheck_json::Json;
use trimcheck_oracle::{Adjacency, Role};

pub(crate) use self::unknown::tie_unknown;
use crate::format::Format;
use crate::history::{History, ReadPart};
use crate::reader::{ReadFn, SUMMARY_HEADING};
use crate::recipient::{Api, Demand, Family, Host, Provider, Recipient, Stance};
use crate::rules::Review;
use crate::rules::calls::CallRules;
use crate::rules::comparison::Since;
use crate::rules::order::OnEmpty;

pub(crate) fn of(format: Format) -> &'static Dialect {
    match format {
        Format::OpenAiChat => &openai_chat::DIALECT,
        Format::OpenAiResponses => &openai_responses::DIALECT,
        Format::Anthropic => &anthropic::DIALECT,
        Format::Gemini => &gemini::DIALECT,
        Format::Bedrock => &bedrock::DIALECT,
        Format::LangChain => &langchain::DIALECT,
        Format::AiSdk => &ai_sdk::DIALECT,
        Format::PydanticAi => &pydantic_ai::DIALECT,
    }
}

/// Who gets a request in `format`. A framework converts it for the provider's own API.
pub(crate) fn recipient(format: Format, provider: Option<Provider>, model: &str) -> Recipient {
    use Provider::*;
    let is_framework = of(format).is_framework;
    Recipient::new(provider, model, is_framework, |provider, family| {
        let sent_as = match provider.filter(|_| is_framework) {
            None => format,
            Some(Anthropic) => Format::Anthropic,
            Some(Vertex) if family == Family::Claude => Format::Anthropic,
            Some(Gemini | Vertex) => Format::Gemini,
            Some(Bedrock) => Format::Bedrock,
            Some(_) => Format::OpenAiChat,
        };
        &of(sent_as).api
    })
}

/// The likeliest format of a request whose JSON would suit several.
pub(crate) fn likeliest(provider: Option<Provider>, model: &str, has_system_role: bool) -> Format {
    let family = recipient(Format::Anthropic, None, model).family;
    let is_claude = family == Family::Claude && !model.contains('/') && !has_system_role;
    match provider {
        Some(Provider::Anthropic) => Format::Anthropic,
        None | Some(Provider::Bedrock | Provider::Vertex) if is_claude => Format::Anthropic,
        _ => Format::OpenAiChat,
    }
}

impl Format {
    /// The key under which a request body holds the messages.
    pub fn list_key(self) -> &'static str {
        of(self).list_keys[0]
    }

    /// Whether a program with these words in its source handles this format's calls.
    pub fn is_told_by(self, words: &[String]) -> bool {
        words
            .iter()
            .any(|word| of(self).telltales.contains(&word.as_str()))
    }

    /// Which histories it can express, with its usual provider.
    pub fn layout(self) -> Layout {
        of(self).layout
    }

    /// Appends exactly one message, as compact JSON. A summary is a user message under
    /// [`SUMMARY_HEADING`].
    pub fn compose(self, draft: &Draft, out: &mut String) {
        let mut draft = Cow::Borrowed(draft);
        if draft.role == Role::Summary
            && let Some(Part::Text(text)) = draft.to_mut().parts.first_mut()
        {
            *text = headed(text);
        }
        (of(self).compose)(&draft, out);
    }
}

pub(crate) fn headed(summary: &str) -> String {
    format!("{SUMMARY_HEADING}\n\n{summary}")
}

/// How strongly some JSON points to a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    None,
    /// Others borrow this too.
    Hint,
    Proof,
}

impl Signal {
    fn of(proof: bool, hint: bool) -> Self {
        match (proof, hint) {
            (true, _) => Self::Proof,
            (_, true) => Self::Hint,
            _ => Self::None,
        }
    }
}

/// Paths into a request body. The first that exists counts.
type Paths = &'static [&'static [&'static str]];

/// All that differs by format. No field has a default, so a new format must decide on each.
pub(crate) struct Dialect {
    pub layout: Layout,
    /// It has no server of its own, and is converted for a provider.
    pub is_framework: bool,
    /// For a framework, what is known when the provider is not.
    pub api: Api,
    pub list_keys: &'static [&'static str],
    pub system: Paths,
    pub tools: Paths,
    pub schema: Paths,
    /// Where a call keeps its id, and where a result does, in the block or in its one member.
    pub id_keys: [&'static str; 2],
    /// How the system prompt outside the list is written, where a leading system message has to go
    /// there: as a whole, and as one more of its blocks.
    pub prompt_templates: Option<[&'static str; 2]>,
    /// Words that a program has in its source only if it handles this format's calls.
    pub telltales: &'static [&'static str],
    /// Keys, of a message or a part, whose values the model is never shown, beyond those that all
    /// formats have.
    pub unsent: &'static [&'static str],
    /// The keys of a message under which one of [`PIN_WORDS`] shows that no cut may drop it.
    pub pins_under: &'static [&'static str],
    /// The same for [`HUMAN_WORDS`] and the user's messages. None if results look like those.
    pub humans_under: &'static [&'static str],
    pub signal: fn(Json) -> Signal,
    pub body_signal: fn(Json) -> Signal,
    pub read: ReadFn,
    /// Joins, pins and hides what takes more than one message to see.
    pub link: fn(&mut History),
    /// The name of a message's author, where the model is shown one.
    pub author: fn(Json) -> Option<Json>,
    pub rules: for<'t> fn(&mut Review<'_, 't>),
    pub calls: CallRules,
    pub on_empty: OnEmpty,
    pub since: Since,
    pub compose: fn(&Draft, &mut String),
    /// Writes a message of this role and JSON content in the form of another, where there are several forms.
    pub message_like: Option<fn(Json, Role, &str) -> String>,
    /// Writes a result with this text, for a call in this message: a block if the layout
    /// merges results, else a message. Nothing if the call takes no text for an answer.
    pub placeholder: fn(&ReadPart, Json, &str) -> Option<String>,
    /// What goes before and after the blocks of a message of results, if the layout merges them.
    pub results_message: [&'static str; 2],
}

/// A pinned message has a key or a short string that ends in one of these.
pub(crate) const PIN_WORDS: &[&str] = &[
    "compaction",
    "item_reference",
    "output_config",
    "outputConfig",
    "tool_addition",
    "tool_removal",
    "toolAddition",
    "toolRemoval",
    openai_responses::CONTROLS[0],
    openai_responses::CONTROLS[1],
    openai_responses::CONTROLS[2],
    pydantic_ai::UNLOCKING[0],
    pydantic_ai::UNLOCKING[1],
    pydantic_ai::UNLOCKING[2],
    pydantic_ai::UNLOCKING[3],
    ai_sdk::SETTINGS[0],
    ai_sdk::SETTINGS[1],
    ai_sdk::SETTINGS[2],
    ai_sdk::SETTINGS[3],
    ai_sdk::SETTINGS[4],
];

/// The same for a message of the user's.
pub(crate) const HUMAN_WORDS: &[&str] = &[
    "user",
    "user-prompt",
    "speech",
    "human",
    "Human",
    "HumanMessage",
    "HumanMessageChunk",
    "chat",
    "Chat",
    "ChatMessage",
    "ChatMessageChunk",
    "generic",
];

/// What holds for a framework's messages whatever the provider.
const UNKNOWN_API: Api = Api {
    host: Host::Unknown,
    refuses_leading_call: false,
    rulings: &[
        (Demand::BoundThinking, Stance::Unsure, ""),
        (Demand::WholeCharacters, Stance::Unsure, ""),
    ],
    adjacency: |_| Adjacency::Required,
    id_flaw: |_, _| None,
    name_flaw: |_, _| None,
    words: |_| &[],
    framing: None,
};

/// Whether any block of a message's content has one of these types.
fn has_block(message: Json, types: &[&str]) -> bool {
    message
        .list("content")
        .any(|block| types.contains(&&*block.word("type")))
}

/// Those of `keys` that a call has, as members for its result, each with a comma after it.
fn echoed(call: Json, keys: &[&str]) -> String {
    let member = |key: &&str| Some(format!("\"{key}\":{},", call.get(key)?.raw()));
    keys.iter().filter_map(member).collect()
}

/// The role that a draft is written under, given the format's word for the model.
fn role_name(role: Role, model: &'static str) -> &'static str {
    match role {
        Role::System => "system",
        Role::Ai => model,
        Role::Human | Role::Summary | Role::Tool => "user",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipient::Stance::{Accepted, Rejected, Unsure};

    #[test]
    fn claude_models_are_told_apart_by_name() {
        for (model, trailing, system, stale) in [
            ("claude-3-7-sonnet@20250219", Accepted, Rejected, Accepted),
            ("claude-sonnet-4-20250514", Accepted, Rejected, Accepted),
            (
                "us.anthropic.claude-opus-4-6-v1",
                Rejected,
                Rejected,
                Accepted,
            ),
            ("anthropic/claude-opus-4.8", Rejected, Accepted, Accepted),
            ("claude-fable-5", Rejected, Accepted, Accepted),
            ("claude-fable-5-1", Rejected, Accepted, Rejected),
            ("claude-haiku-5-5", Unsure, Unsure, Rejected),
            ("", Unsure, Unsure, Unsure),
        ] {
            let recipient = super::recipient(Format::Anthropic, None, model);
            let demands = [
                Demand::EndOnUser,
                Demand::NoSystemRole,
                Demand::BoundThinking,
            ];
            let stances = demands.map(|it| recipient.stance(it));
            assert_eq!(stances, [trailing, system, stale], "{model}");
        }
    }

    #[test]
    fn only_a_makers_own_model_name_implies_the_provider() {
        for (model, provider) in [
            ("", Some(Provider::OpenAi)),
            ("o4-mini", Some(Provider::OpenAi)),
            ("ministral-3b-latest", Some(Provider::Mistral)),
            ("deepseek-v4-flash", Some(Provider::DeepSeek)),
            ("mistralai/Mistral-7B-Instruct-v0.3", None),
            ("deepseek-r1:8b", None),
            ("deepseek-r1-distill-llama-70b", None),
            ("australiaeast-prod", None),
            ("gpt4all-j", None),
            ("gpt-prod-12", None),
            ("deepseek-v3.1", None),
            ("openai/gpt-oss-120b", None),
            ("gpt-oss-120b", None),
            (
                "ft:gpt-4o-mini:acme:claude-copy:abc",
                Some(Provider::OpenAi),
            ),
            (
                "ft:open-mistral-nemo:587a:20240514:7e77",
                Some(Provider::Mistral),
            ),
            ("azure/anything", Some(Provider::Azure)),
            ("groq/openai/gpt-oss-120b", Some(Provider::Groq)),
            ("kimi-k2.5", Some(Provider::Moonshot)),
            ("MiniMax-M2.5", Some(Provider::MiniMax)),
            ("qwen3.5-plus", Some(Provider::DashScope)),
            ("qwen3.5-9b", None),
            ("models/gemini-3.5-flash", Some(Provider::Gemini)),
        ] {
            assert_eq!(
                super::recipient(Format::OpenAiChat, None, model).provider,
                provider,
                "{model}"
            );
        }
    }
}
