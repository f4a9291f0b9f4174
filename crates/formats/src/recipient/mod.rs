//! Who will receive a request: the API, the provider and the model.

mod demand;
mod models;
mod name;
mod servers;

use trimcheck_oracle::{Adjacency, Rule};

pub(crate) use self::demand::{Demand, Ruled, Ruling, Stance};
pub(crate) use self::models::Family;
use self::models::{MODELS, ModelRow, UNKNOWN, unnamed};
use self::name::ModelName;
pub use self::servers::Provider;
use crate::tariff::{Framing, Tariff};

/// Who serves an [`Api`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Host {
    /// Many providers, each with rules of its own.
    Many,
    /// The maker of this family, though others imitate it.
    Maker(Family),
    Converse,
    /// Whoever a framework converts its messages for.
    Unknown,
}

/// What is wrong with an id or a name: the stance on it, the end of a sentence, and the API's words.
pub(crate) type Flaw = (Stance, &'static str, &'static str);

/// A fragment of an API's error for each of some rules.
pub(crate) type Words = &'static [(Rule, &'static str)];

/// What the servers of one format demand, also of messages that a framework converts for them.
pub(crate) struct Api {
    pub host: Host,
    pub refuses_leading_call: bool,
    /// What holds where the tables of models and servers are silent.
    pub rulings: &'static [Ruling],
    pub adjacency: fn(&Recipient) -> Adjacency,
    /// Judges a call's id that is a string and not empty.
    pub id_flaw: fn(&Recipient, &str) -> Option<Flaw>,
    /// Judges the name of a call's tool, which is not empty.
    pub name_flaw: fn(&Recipient, &str) -> Option<Flaw>,
    pub words: fn(&Recipient) -> Words,
    /// The least that it puts around the text, whatever the model.
    pub framing: Option<Framing>,
}

#[derive(Clone)]
pub(crate) struct Recipient {
    /// Only where its API has many.
    pub provider: Option<Provider>,
    pub api: &'static Api,
    /// The messages are a framework's, and are converted before they are sent.
    pub is_framework: bool,
    pub family: Family,
    /// In lower case, and empty if not known.
    pub model: String,
    row: &'static ModelRow,
}

fn look_up(name: &ModelName) -> &'static ModelRow {
    let matched = MODELS.iter().find(|row| {
        let mut versions = row.names.iter().filter_map(|it| name.version_if(it));
        versions.any(|version| version >= row.from)
    });
    matched.unwrap_or(&UNKNOWN)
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
        let (mut provider, mut row) = (provider, &UNKNOWN);
        if model.is_empty() {
            provider = provider.or((!is_framework).then_some(Provider::OpenAi));
        } else {
            let spaced = model.replace("gpt4o", "gpt-4o");
            let name = ModelName::new(&spaced);
            row = look_up(&name);
            provider = provider
                .or(name.server)
                .or(row.provider.filter(|_| name.is_makers));
        }
        let api = api_of(provider, row.family);
        Self {
            provider: provider.filter(|_| api.host == Host::Many),
            api,
            is_framework,
            family: row.family,
            model,
            row,
        }
    }

    /// The stance on a history that does not meet `demand`, and the words of the refusal.
    pub fn ruling(&self, demand: Demand) -> Ruled {
        use Stance::{Rejected, Unsure};
        let (row, host) = (self.row, self.api.host);
        let is_unsure_host = matches!(host, Host::Many | Host::Unknown)
            && matches!(self.provider, None | Some(Provider::OpenRouter));
        let is_maker = host == Host::Maker(row.family)
            || (self.provider.is_some() && self.provider == row.provider)
            || (row.family == Family::Gpt && self.is_openai())
            || (row.family == Family::Gemini && self.provider == Some(Provider::Vertex));
        let runs_template =
            host == Host::Many && self.provider.is_none_or(Provider::runs_templates);
        let is_imitated = matches!(host, Host::Maker(_)) && self.model_is_named() && !is_maker;
        // Each list, whether it applies, and the most that can be said from it.
        let lists = [
            (row.anywhere, true, Rejected),
            (
                row.at_maker,
                is_maker || is_unsure_host,
                Stance::rejected_if(is_maker),
            ),
            (
                row.template,
                !is_maker && host != Host::Converse,
                Stance::rejected_if(runs_template),
            ),
            (row.converse, host == Host::Converse, Rejected),
            (
                self.provider.map_or(&[][..], |it| it.server().rulings),
                true,
                Rejected,
            ),
            (
                self.api.rulings,
                true,
                if is_imitated { Unsure } else { Rejected },
            ),
        ];
        let found = lists
            .into_iter()
            .filter(|it| it.1)
            .find_map(|(rulings, _, most)| {
                let &(_, stance, words) = rulings.iter().find(|it| it.0 == demand)?;
                Some((stance.min(most), words))
            });
        found.unwrap_or((Stance::Accepted, ""))
    }

    pub fn stance(&self, demand: Demand) -> Stance {
        self.ruling(demand).0
    }

    /// Keys that the server refuses on a message, and its words.
    pub fn refused_keys(&self) -> (&'static [&'static str], &'static str) {
        self.provider
            .map_or((&[], ""), |it| it.server().refused_keys)
    }

    /// The API's words for a broken rule, or nothing.
    pub fn words_for(&self, rule: Rule) -> &'static str {
        let mut words = (self.api.words)(self).iter();
        words
            .find(|(known, _)| *known == rule)
            .map_or("", |(_, words)| words)
    }

    pub fn tariff(&self) -> Tariff {
        let row = match self.api.host {
            _ if self.model_is_named() => self.row,
            Host::Maker(family) => unnamed(family),
            Host::Many if self.is_openai() => unnamed(Family::Gpt),
            Host::Many | Host::Unknown | Host::Converse => &UNKNOWN,
        };
        // A maker's own API serves none but its models, so the finest of their tokenizers will do.
        let of_maker = self
            .provider
            .filter(|_| row.family == Family::Unknown && !self.model_is_named());
        let finest = of_maker.and_then(|maker| {
            let rows = MODELS.iter().filter(|it| it.provider == Some(maker));
            rows.map(|it| it.text).max_by_key(|it| it.fineness())
        });
        let of_api = self.api.framing;
        Tariff {
            text: finest.unwrap_or(row.text),
            framing: of_api.map_or(row.framing, |it| row.framing.at_least(it)),
            media: row.media,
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
        match self.api.host {
            Host::Maker(Family::Claude) => self.family == Family::Claude || !self.model_is_named(),
            Host::Converse => self.family == Family::Claude,
            _ => false,
        }
    }

    pub fn model_has(&self, word: &str) -> bool {
        self.model.contains(word)
    }

    pub fn model_is_named(&self) -> bool {
        !self.model.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_a_source_and_is_not_hidden_by_an_earlier_one() {
        for (nth, row) in MODELS.iter().enumerate() {
            assert!(!row.source.is_empty(), "row {nth}");
            let is_reached = |pattern: &&str| {
                let (first, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
                let version = row
                    .from
                    .map_or(String::new(), |(major, minor)| format!("{major}.{minor}"));
                let name = format!("{first}-{version}-{}", rest.replace("SIZE", "9b"));
                let found = look_up(&ModelName::new(&name));
                (found.names, found.from) == (row.names, row.from)
            };
            assert!(
                row.names.iter().all(is_reached),
                "row {nth}: {:?}",
                row.names
            );
        }
    }
}
