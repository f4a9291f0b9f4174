//! Remembers the tokens of texts, so that a history that is trimmed on every turn is counted once.

use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{LazyLock, Mutex};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// A text and how it is counted, in 128 bits. Two halves need no more alignment than the count does.
type Digest = [u64; 2];

/// Stands for all that a text's count depends on besides the text.
#[derive(Clone, Copy)]
pub(super) struct Method(u64);

impl Method {
    pub fn of(settings: impl Hash) -> Self {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEYS.hash_one(settings))
    }
}

/// A bounded cache of token counts. It knows a text by its content, and does not keep it.
pub struct CountCache {
    capacity: usize,
    generations: Mutex<Generations>,
}

/// When the young one is full it becomes the old one, so what is still in use is never lost.
#[derive(Default)]
struct Generations {
    young: HashMap<Digest, u64>,
    old: HashMap<Digest, u64>,
}

impl CountCache {
    /// It has at least the last `capacity` texts, and at most twice as many.
    pub fn new(capacity: usize) -> Self {
        let generations = Mutex::default();
        Self {
            capacity,
            generations,
        }
    }

    /// The tokens of `text` by the method that `method` stands for, which `count` is.
    pub(super) fn tokens(&self, method: Method, text: &str, count: impl FnOnce() -> u64) -> u64 {
        // Waiting could be for ever, in a process that was forked while another thread counted.
        let Ok(mut generations) = self.generations.try_lock() else {
            return count();
        };
        let hash = xxh3_128_with_seed(text.as_bytes(), method.0);
        let digest = [hash as u64, (hash >> 64) as u64];
        if let Some(&tokens) = generations.young.get(&digest) {
            return tokens;
        }
        let tokens = generations.old.get(&digest).copied().unwrap_or_else(count);
        if generations.young.len() >= self.capacity {
            generations.old = std::mem::take(&mut generations.young);
        }
        generations.young.insert(digest, tokens);
        tokens
    }
}

impl fmt::Debug for CountCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CountCache({})", self.capacity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the text had to be counted.
    fn misses(cache: &CountCache, tokenizer: &str, text: &str) -> bool {
        let mut missed = false;
        let tokens = cache.tokens(Method::of(tokenizer), text, || {
            missed = true;
            text.len() as u64
        });
        assert_eq!(tokens, text.len() as u64);
        missed
    }

    #[test]
    fn a_text_is_counted_once_for_each_tokenizer() {
        let cache = CountCache::new(8);
        for tokenizer in ["one", "other"] {
            let missed = ["one", "two", "one", "one!"].map(|it| misses(&cache, tokenizer, it));
            assert_eq!(missed, [true, true, false, true]);
        }
    }

    #[test]
    fn it_is_bounded_and_keeps_what_is_in_use() {
        let (cache, tokenizer) = (CountCache::new(8), "any");
        for nth in 0..100 {
            assert!(misses(&cache, tokenizer, &nth.to_string()));
            assert_eq!(misses(&cache, tokenizer, "prompt"), nth == 0);
            let held = cache.generations.lock().unwrap();
            assert!(held.young.len() + held.old.len() <= 16);
        }
        assert!(misses(&cache, tokenizer, "0"));
    }
}
