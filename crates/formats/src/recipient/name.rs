//! A model's name, taken apart.

use super::servers::Provider;

pub(crate) type Version = (u32, u32);

pub(super) struct ModelName<'a> {
    /// The server that the name starts with.
    pub server: Option<Provider>,
    /// It has no path, tag or size, as the names in a maker's own API have none.
    pub is_makers: bool,
    parts: Vec<&'a str>,
}

/// In a pattern, this stands for a number of parameters, such as `27b`.
const SIZE: &str = "SIZE";

impl<'a> ModelName<'a> {
    /// `name` is in lower case.
    pub fn new(name: &'a str) -> Self {
        let prefixed = Provider::ALL.into_iter().find_map(|provider| {
            let mut prefixes = provider.server().prefixes.iter();
            Some((provider, prefixes.find_map(|it| name.strip_prefix(it))?))
        });
        let name = prefixed.map_or(name, |(_, rest)| rest);
        // After a fine-tuned model's base come words of its owner's choice.
        let tuned = name
            .strip_prefix("ft:")
            .and_then(|rest| rest.split(':').next());
        let name = tuned.unwrap_or(name);
        let name = name.strip_prefix("models/").unwrap_or(name);
        let last = name.rsplit('/').next().unwrap_or(name);
        let parts: Vec<_> = last.split(|it: char| !it.is_ascii_alphanumeric()).collect();
        let is_weights = parts.iter().any(|part| is_size(part)) && !parts.contains(&"latest");
        Self {
            server: prefixed.map(|(provider, _)| provider),
            is_makers: !name.contains(['/', ':']) && !is_weights,
            parts,
        }
    }

    /// If it has every word of `pattern`, the version that follows the first.
    pub fn version_if(&self, pattern: &str) -> Option<Option<Version>> {
        let mut words = pattern.split(' ');
        let first = self.find(words.next()?)?;
        // Only Claude's names have a word before the version.
        let gap = usize::from(self.parts[first] == "claude");
        let later = self.parts[first..].iter().copied();
        words
            .all(|word| self.find(word).is_some())
            .then(|| version(later, gap))
    }

    /// A number may be joined to the word, as in `qwen3`.
    fn find(&self, word: &str) -> Option<usize> {
        let is_word = |part: &&str| match part.strip_prefix(word) {
            Some(rest) => {
                rest.is_empty()
                    || (!has_digit(word) && rest.starts_with(|it: char| it.is_ascii_digit()))
            }
            None => word == SIZE && is_size(part),
        };
        self.parts.iter().position(is_word)
    }
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|it| it.is_ascii_digit())
}

fn is_size(part: &str) -> bool {
    part.strip_suffix('b')
        .is_some_and(|it| it.ends_with(|it: char| it.is_ascii_digit()))
}

/// The short number in the first two parts, or `gap` parts later, and the one straight after it. Longer ones are dates.
fn version<'a>(mut parts: impl Iterator<Item = &'a str>, gap: usize) -> Option<Version> {
    let number = |digits: &str| digits.parse().ok().filter(|_| digits.len() <= 2);
    // As in `k2`, `4o` and `3n`.
    let major = parts.by_ref().take(2 + gap).find_map(|part| {
        number(
            part.trim_start_matches(char::is_alphabetic)
                .trim_end_matches(['o', 'n']),
        )
    })?;
    Some((major, parts.next().and_then(number).unwrap_or(0)))
}
