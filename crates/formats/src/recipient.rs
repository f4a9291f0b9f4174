//! Who will receive a request: the provider, the model, and what is known to differ between models.

use trimcheck_oracle::{Adjacency, Rule};

use crate::error::by_name;
use crate::tariff::{self, Tariff};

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

    /// What users call it.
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

by_name!(Provider, "provider");

/// What a provider makes of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stance {
    Accepted,
    /// Disputed, or up to a model that is not known.
    Unsure,
    Rejected,
}

impl Stance {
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

/// Whether Claude is among the models behind an [`Api`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claude {
    Never,
    Maybe,
    WhenNamed,
    ByDefault,
}

/// What is wrong with a call's id: the stance on it, the end of a sentence, and the API's words.
pub(crate) type IdFault = (Stance, &'static str, &'static str);

/// A fragment of an API's error for each of some rules.
pub(crate) type Words = &'static [(Rule, &'static str)];

/// What the servers of one format demand, also of messages that a framework converts for them.
pub(crate) struct Api {
    /// Several providers serve it, each with rules of its own.
    pub has_providers: bool,
    pub claude: Claude,
    pub refuses_leading_call: bool,
    /// A history that starts with the model's own message.
    pub on_leading_assistant: fn(&Recipient) -> Stance,
    /// One that ends with the model's own text, where the model is not Mistral's or Claude.
    pub on_trailing_assistant: fn(&Recipient) -> Stance,
    pub adjacency: fn(&Recipient) -> Adjacency,
    /// Judges an id that is a string and not empty.
    pub id_fault: fn(&Recipient, &str) -> Option<IdFault>,
    pub words: fn(&Recipient) -> Words,
    /// The tariff, where the API and not the model decides it.
    pub tariff: fn(&Recipient) -> Option<Tariff>,
}

#[derive(Clone)]
pub(crate) struct Recipient {
    /// Only where its API has several.
    pub provider: Option<Provider>,
    pub api: &'static Api,
    /// The messages are a framework's, and are converted before they are sent.
    pub is_framework: bool,
    pub family: Family,
    /// In lower case, and empty if not known.
    pub model: String,
    version: Option<(u32, u32)>,
}

impl Recipient {
    /// `api_of` is given the provider, whether it was named or follows from the model.
    pub fn new(
        provider: Option<Provider>,
        model: &str,
        is_framework: bool,
        api_of: impl FnOnce(Option<Provider>, Family) -> &'static Api,
    ) -> Self {
        let model = model.to_ascii_lowercase();
        let named = FAMILIES
            .iter()
            .find_map(|&(mark, family)| Some((family, model.split_once(mark)?.1)));
        let (family, version) = named.map_or((Family::Unknown, None), |(family, rest)| {
            (family, version(rest))
        });
        // A name with a path or a tag is an open model on someone else's server.
        let hosted_by_maker = !model.contains(['/', ':']);
        let provider = provider.or(match family {
            Family::Mistral if hosted_by_maker => Some(Provider::Mistral),
            Family::DeepSeek if hosted_by_maker => Some(Provider::DeepSeek),
            Family::Gpt if hosted_by_maker => Some(Provider::OpenAi),
            Family::Claude if is_framework => Some(Provider::Anthropic),
            Family::Gemini if is_framework => Some(Provider::Gemini),
            Family::Unknown if !is_framework && !model.contains('/') => Some(Provider::OpenAi),
            _ => None,
        });
        let api = api_of(provider, family);
        Self {
            provider: provider.filter(|_| api.has_providers),
            api,
            is_framework,
            family,
            model,
            version,
        }
    }

    /// The API's words for a broken rule, or nothing.
    pub fn words_for(&self, rule: Rule) -> &'static str {
        let mut words = (self.api.words)(self).iter();
        words
            .find(|(known, _)| *known == rule)
            .map_or("", |(_, words)| words)
    }

    pub fn tariff(&self) -> Tariff {
        let reasons = ["gpt-5", "gpt-6", "o1", "o3", "o4"]
            .iter()
            .any(|name| self.model_has(name));
        match (self.family, (self.api.tariff)(self)) {
            (Family::Claude, _) if self.version.is_some_and(|it| it < (4, 7)) => tariff::CLAUDE,
            (Family::Claude, _) => tariff::LATER_CLAUDE,
            (_, Some(of_api)) => of_api,
            (Family::Gemini, _) => tariff::GEMINI,
            _ if self.is_openai() && reasons => tariff::OPENAI_REASONING,
            _ if self.is_openai() => tariff::OPENAI,
            _ => tariff::OTHER,
        }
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
        match self.api.claude {
            Claude::Never | Claude::Maybe => false,
            Claude::WhenNamed => self.family == Family::Claude,
            Claude::ByDefault => self.family == Family::Claude || !self.model_is_named(),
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
    pub fn on_trailing_assistant(&self) -> Stance {
        if self.is_mistral() {
            Stance::Rejected
        } else if self.is_claude() {
            match self.version_of(Family::Claude) {
                Some(version) if version < (4, 6) => Stance::Accepted,
                known => Stance::rejected_if(known.is_some() && !self.model_has("haiku")),
            }
        } else {
            (self.api.on_trailing_assistant)(self)
        }
    }

    pub fn on_leading_assistant(&self) -> Stance {
        (self.api.on_leading_assistant)(self)
    }

    /// Role `system` among Claude's messages.
    pub fn on_system_role(&self) -> Stance {
        match self.version_of(Family::Claude) {
            Some(version) if version < (4, 8) => Stance::Rejected,
            Some(_) if self.model_has("opus") || self.is_fable_or_mythos() => Stance::Accepted,
            _ => Stance::Unsure,
        }
    }

    /// A signed thinking block after a change to the messages before it.
    pub fn on_stale_thinking(&self) -> Stance {
        let bound_from = if self.is_fable_or_mythos() {
            (5, 1)
        } else {
            (5, 5)
        };
        let may_be_claude = self.api.claude != Claude::Never
            && matches!(self.family, Family::Claude | Family::Unknown);
        match self.version_of(Family::Claude) {
            _ if !may_be_claude => Stance::Accepted,
            Some(version) if version < bound_from => Stance::Accepted,
            known => Stance::rejected_if(known.is_some()),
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
