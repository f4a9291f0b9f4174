//! Who will receive a request: the provider, the model, and what is known to differ between models.

use std::fmt;
use std::str::FromStr;

use crate::error::UnknownName;
use crate::format::Format;

/// A company whose API has rules of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the provider of that name")]
pub enum Provider {
    OpenAi,
    Azure,
    Mistral,
    DeepSeek,
    Anthropic,
    Gemini,
    Vertex,
    Bedrock,
}

impl Provider {
    /// Every provider.
    pub const ALL: [Self; 8] = [
        Self::OpenAi,
        Self::Azure,
        Self::Mistral,
        Self::DeepSeek,
        Self::Anthropic,
        Self::Gemini,
        Self::Vertex,
        Self::Bedrock,
    ];

    /// What `--provider` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Azure => "azure",
            Self::Mistral => "mistral",
            Self::DeepSeek => "deepseek",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Vertex => "vertex",
            Self::Bedrock => "bedrock",
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Provider {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("provider", name, &Self::ALL, Self::name)
    }
}

/// What a provider makes of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Accepted,
    /// Disputed, or up to a model that is not known.
    Unsure,
    Rejected,
}

impl Verdict {
    pub fn rejected_if(known: bool) -> Self {
        if known { Self::Rejected } else { Self::Unsure }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Unknown,
    Claude,
    Gemini,
    Gpt,
    Mistral,
    DeepSeek,
    Qwen,
    Nova,
    Llama,
    Cohere,
    Ai21,
    Writer,
}

const FAMILIES: &[(&str, Family)] = &[
    ("claude", Family::Claude),
    ("gemini", Family::Gemini),
    ("gpt", Family::Gpt),
    ("deepseek", Family::DeepSeek),
    ("qwen", Family::Qwen),
    ("stral", Family::Mistral),
    ("xtral", Family::Mistral),
    ("nova-", Family::Nova),
    ("llama", Family::Llama),
    ("cohere", Family::Cohere),
    ("ai21", Family::Ai21),
    ("palmyra", Family::Writer),
];

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub provider: Option<Provider>,
    /// The format in which the request reaches the provider. A framework's messages may not say.
    pub wire: Option<Format>,
    pub family: Family,
    /// In lower case, and empty if not known.
    model: String,
    version: Option<(u32, u32)>,
}

impl Target {
    pub fn new(format: Format, provider: Option<Provider>, model: &str) -> Self {
        let model = model.to_ascii_lowercase();
        let named = FAMILIES
            .iter()
            .find_map(|&(mark, family)| Some((family, model.split_once(mark)?.1)));
        let (family, version) = named.map_or((Family::Unknown, None), |(family, rest)| {
            (family, version(rest))
        });
        // A name with a path or a tag is an open model on someone else's server.
        let hosted_by_maker = !model.contains(['/', ':']);
        let is_framework = format.dialect().is_framework;
        let provider = provider.or(match family {
            Family::Mistral if hosted_by_maker => Some(Provider::Mistral),
            Family::DeepSeek if hosted_by_maker => Some(Provider::DeepSeek),
            Family::Gpt if hosted_by_maker => Some(Provider::OpenAi),
            Family::Claude if is_framework => Some(Provider::Anthropic),
            Family::Gemini if is_framework => Some(Provider::Gemini),
            Family::Unknown if !is_framework && !model.contains('/') => Some(Provider::OpenAi),
            _ => None,
        });
        let wire = match provider {
            _ if !is_framework => Some(format),
            Some(Provider::Anthropic) => Some(Format::Anthropic),
            Some(Provider::Vertex) if family == Family::Claude => Some(Format::Anthropic),
            Some(Provider::Gemini | Provider::Vertex) => Some(Format::Gemini),
            Some(Provider::Bedrock) => Some(Format::Bedrock),
            Some(_) => Some(Format::OpenAiChat),
            None => None,
        };
        let speaks_openai = matches!(wire, Some(Format::OpenAiChat | Format::OpenAiResponses));
        let provider = provider.filter(|_| speaks_openai);
        Self {
            provider,
            wire,
            family,
            model,
            version,
        }
    }

    pub fn is_sent_as(&self, format: Format) -> bool {
        self.wire == Some(format)
    }

    pub fn is_openai(&self) -> bool {
        matches!(self.provider, Some(Provider::OpenAi | Provider::Azure))
    }

    pub fn is_mistral(&self) -> bool {
        self.provider == Some(Provider::Mistral)
    }

    pub fn is_deepseek(&self) -> bool {
        self.provider == Some(Provider::DeepSeek)
    }

    /// Whether Claude's own rules hold: through Anthropic's format, or under Bedrock's.
    pub fn is_claude(&self) -> bool {
        match self.family {
            Family::Claude => {
                self.is_sent_as(Format::Anthropic) || self.is_sent_as(Format::Bedrock)
            }
            _ => !self.model_is_named() && self.is_sent_as(Format::Anthropic),
        }
    }

    pub fn model_has(&self, word: &str) -> bool {
        self.model.contains(word)
    }

    pub fn model_is_named(&self) -> bool {
        !self.model.is_empty()
    }

    /// The model's version, if it is of this family.
    pub fn version_of(&self, family: Family) -> Option<(u32, u32)> {
        self.version.filter(|_| self.family == family)
    }

    fn is_fable_or_mythos(&self) -> bool {
        self.model_has("fable") || self.model_has("mythos")
    }

    /// A history that ends with the model's own text.
    pub fn on_trailing_assistant(&self) -> Verdict {
        if self.is_mistral() {
            Verdict::Rejected
        } else if self.is_claude() {
            match self.version_of(Family::Claude) {
                Some(version) if version < (4, 6) => Verdict::Accepted,
                known => Verdict::rejected_if(known.is_some() && !self.model_has("haiku")),
            }
        } else if self.is_sent_as(Format::Gemini) {
            match self.version_of(Family::Gemini) {
                Some((3, 5)) if self.model_has("flash-lite") => Verdict::Rejected,
                Some(version) if version < (3, 6) => Verdict::Accepted,
                known => Verdict::rejected_if(known.is_some() && self.model_has("flash")),
            }
        } else if self.is_sent_as(Format::Bedrock) && self.family != Family::Nova {
            Verdict::Unsure
        } else {
            Verdict::Accepted
        }
    }

    /// A history that starts with the model's own message.
    pub fn on_leading_assistant(&self) -> Verdict {
        use Family::{Ai21, Claude, Cohere, Llama, Mistral, Nova, Qwen, Writer};
        match (self.wire, self.family) {
            (Some(Format::Bedrock), Claude | Qwen) => Verdict::Accepted,
            (Some(Format::Bedrock), Nova | Llama | Mistral | Cohere | Ai21 | Writer) => {
                Verdict::Rejected
            }
            (Some(Format::Bedrock | Format::Anthropic | Format::Gemini), _) => Verdict::Unsure,
            _ => Verdict::Accepted,
        }
    }

    /// Role `system` among Claude's messages.
    pub fn on_system_role(&self) -> Verdict {
        match self.version_of(Family::Claude) {
            Some(version) if version < (4, 8) => Verdict::Rejected,
            Some(_) if self.model_has("opus") || self.is_fable_or_mythos() => Verdict::Accepted,
            _ => Verdict::Unsure,
        }
    }

    /// A signed thinking block after a change to the messages before it.
    pub fn on_stale_thinking(&self) -> Verdict {
        let bound_from = if self.is_fable_or_mythos() {
            (5, 1)
        } else {
            (5, 5)
        };
        let may_be_claude = matches!(self.wire, None | Some(Format::Anthropic | Format::Bedrock))
            && matches!(self.family, Family::Claude | Family::Unknown);
        match self.version_of(Family::Claude) {
            _ if !may_be_claude => Verdict::Accepted,
            Some(version) if version < bound_from => Verdict::Accepted,
            known => Verdict::rejected_if(known.is_some()),
        }
    }

    /// A Gemini call of the current turn without its thought signature.
    pub fn on_unsigned_call(&self) -> Verdict {
        match self.version_of(Family::Gemini) {
            Some(version) if version < (3, 0) => Verdict::Accepted,
            known => Verdict::rejected_if(known.is_some()),
        }
    }
}

/// The first short number in a model's name, and the one straight after it. Longer ones are dates.
fn version(name: &str) -> Option<(u32, u32)> {
    let number = |word: &str| word.parse().ok().filter(|_| word.len() <= 2);
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let major = words.find_map(number)?;
    Some((major, words.next().and_then(number).unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Accepted, Rejected, Unsure};
    use super::*;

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
            let target = Target::new(Format::Anthropic, None, model);
            let verdicts = (
                target.on_trailing_assistant(),
                target.on_system_role(),
                target.on_stale_thinking(),
            );
            assert_eq!(verdicts, (trailing, system, stale), "{model}");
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
        ] {
            assert_eq!(
                Target::new(Format::OpenAiChat, None, model).provider,
                provider,
                "{model}"
            );
        }
    }
}
