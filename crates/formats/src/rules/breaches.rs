//! What the rules have found, in 16 bytes each: a document of 16 MB can break a few million.

use std::borrow::Cow;

use trimcheck_oracle::{Level, Levels, Quote, Rule, Violation};

use super::{Cure, registry};
use crate::history::NONE;

/// A violation as a rule finds it, with the edit that would end it.
#[derive(Clone, Copy)]
pub(crate) struct Breach<'b, 't> {
    pub rule: Rule,
    pub level: Level,
    pub index: Option<usize>,
    pub sentence: &'b str,
    pub cure: Option<&'b Cure<'t>>,
}

impl Breach<'_, '_> {
    pub fn adds_turn(&self) -> bool {
        matches!(self.cure, Some(Cure::Before(..) | Cure::UserAfter))
    }
}

/// A breach. But for `index` and `level`, these are places in the tables beside it.
#[derive(Clone, Copy, Debug)]
struct Packed {
    /// One more than the message's, so that what is about none sorts first.
    index: u32,
    sentence: u32,
    cure: u32,
    rule: u8,
    level: Level,
    quote: u16,
}

impl Packed {
    fn index(self) -> Option<usize> {
        (self.index as usize).checked_sub(1)
    }
}

/// The violations of a history, each made when it is asked for.
#[derive(Clone, Debug, Default)]
pub struct Violations {
    packed: Vec<Packed>,
    /// Each with its latest sentence, which the next often repeats.
    rules: Vec<(Rule, u32)>,
    sentences: Vec<Cow<'static, str>>,
    /// A packed breach counts them from 1.
    quotes: Vec<&'static str>,
    /// The rules that the user has made errors. The provider is no more certain for that.
    denied: Vec<u8>,
}

impl Violations {
    /// In order of index.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Violation> {
        self.packed.iter().map(|found| {
            let (rule, is_certain) = (self.rule(found), found.level == Level::Error);
            let words = (found.quote as usize)
                .checked_sub(1)
                .map(|it| self.quotes[it]);
            Violation {
                rule,
                level: self.level(found),
                index: found.index(),
                input_index: None,
                message: self.sentences[found.sentence as usize].to_string(),
                cure: registry::cure(rule),
                quote: words.map(|words| Quote { words, is_certain }),
            }
        })
    }

    /// The rule and the level of each.
    pub fn kinds(&self) -> impl Iterator<Item = (Rule, Level)> {
        (self.packed.iter()).map(|found| (self.rule(found), self.level(found)))
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    fn rule(&self, found: &Packed) -> Rule {
        self.rules[found.rule as usize].0
    }

    fn level(&self, found: &Packed) -> Level {
        match self.denied.contains(&found.rule) {
            true => Level::Error,
            false => found.level,
        }
    }

    /// Raises what is denied and removes what is allowed.
    pub(crate) fn under(mut self, levels: &Levels) -> Self {
        let named = |names: &[String]| -> Vec<u8> {
            let is_named =
                |(_, (rule, _)): &(_, &(Rule, _))| names.iter().any(|it| it == rule.name);
            (0..=u8::MAX)
                .zip(&self.rules)
                .filter(is_named)
                .map(|it| it.0)
                .collect()
        };
        let (allowed, denied) = (named(&levels.allow), named(&levels.deny));
        (self.packed).retain(|it| denied.contains(&it.rule) || !allowed.contains(&it.rule));
        Self { denied, ..self }
    }
}

pub(crate) struct Breaches<'t> {
    found: Violations,
    /// Absent if nothing is to be edited.
    cures: Option<Vec<Cure<'t>>>,
}

impl<'t> Breaches<'t> {
    pub fn new(keeps_cures: bool) -> Self {
        Self {
            found: Violations::default(),
            cures: keeps_cures.then(Vec::new),
        }
    }

    pub fn add(
        &mut self,
        rule: Rule,
        level: Level,
        index: Option<usize>,
        sentence: Cow<'static, str>,
    ) -> Added<'_, 't> {
        let Violations {
            packed,
            rules,
            sentences,
            ..
        } = &mut self.found;
        let place = rules.iter().position(|it| it.0.name == rule.name);
        let place = place.unwrap_or_else(|| {
            rules.push((rule, NONE));
            rules.len() - 1
        });
        let latest = &mut rules[place].1;
        if sentences.get(*latest as usize) != Some(&sentence) {
            *latest = sentences.len() as u32;
            sentences.push(sentence);
        }
        packed.push(Packed {
            index: index.map_or(0, |index| index as u32 + 1),
            sentence: *latest,
            cure: NONE,
            rule: place as u8,
            level,
            quote: 0,
        });
        Added(Some(self))
    }

    pub fn iter(&self) -> impl Iterator<Item = Breach<'_, 't>> {
        self.found.packed.iter().map(|found| Breach {
            rule: self.found.rule(found),
            level: found.level,
            index: found.index(),
            sentence: &self.found.sentences[found.sentence as usize],
            cure: (self.cures.as_ref()).and_then(|cures| cures.get(found.cure as usize)),
        })
    }

    pub fn into_violations(mut self) -> Violations {
        self.found.packed.sort_by_key(|it| it.index);
        self.found
    }
}

/// The breach just added, unless the provider accepts what was found.
pub(crate) struct Added<'b, 't>(Option<&'b mut Breaches<'t>>);

impl<'t> Added<'_, 't> {
    pub const NOTHING: Self = Self(None);

    /// A fragment of the provider's own error, so that a search for that error leads here.
    pub fn quote(mut self, words: &'static str) -> Self {
        if let Some(Breaches { found, .. }) = self.0.as_deref_mut().filter(|_| !words.is_empty())
            && let Some(breach) = found.packed.last_mut()
        {
            let place = found.quotes.iter().position(|&it| it == words);
            found.quotes.extend(place.is_none().then_some(words));
            breach.quote = place.map_or(found.quotes.len(), |it| it + 1) as u16;
        }
        self
    }

    pub fn cure(self, cure: impl Into<Option<Cure<'t>>>) {
        if let Some(Breaches {
            found,
            cures: Some(cures),
        }) = self.0
            && let Some((breach, cure)) = found.packed.last_mut().zip(cure.into())
        {
            if !cures.last().is_some_and(|latest| cure.repeats(latest)) {
                cures.push(cure);
            }
            breach.cure = cures.len() as u32 - 1;
        }
    }
}
