//! Judges one request.

use trimcheck_oracle::{Levels, Violation, rules::OVER_BUDGET};

use crate::count::{Counting, count};
use crate::history::History;
use crate::rules::{Findings, comparison};

/// What [`check`] holds a request to, beyond its provider's rules.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// A limit on the whole request.
    pub max_tokens: Option<u64>,
    /// How to count for that limit.
    pub counting: Counting,
    /// The user's changes to the rules' levels.
    pub levels: Levels,
}

/// Every rule that `history` breaks, in order of index. With the history `before` a trim or a
/// summary, also those that only a comparison shows.
pub fn check(
    history: &History,
    before: Option<&History>,
    options: &CheckOptions,
) -> Vec<Violation> {
    let mut findings = Findings::of(history);
    if let Some(before) = before {
        comparison::rules(&mut findings, before, &comparison::origins(before, history));
    }
    if let Some(limit) = options.max_tokens {
        let counted = count(history, &options.counting);
        if counted.tokens > limit {
            let about = if counted.is_estimate {
                "an estimated "
            } else {
                ""
            };
            findings.add(
                OVER_BUDGET,
                None,
                format!(
                    "the request has {about}{} tokens, over the limit of {limit}",
                    counted.tokens
                ),
            );
        }
    }
    let mut violations = findings.violations();
    options.levels.apply(&mut violations);
    violations
}
