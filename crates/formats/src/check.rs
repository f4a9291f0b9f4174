//! Judges one request.

use trimcheck_oracle::rules::{OVER_BUDGET, PENDING_CALL, UNANSWERED_CALL};
use trimcheck_oracle::{self as oracle, Levels, Violation};

use crate::count::{Counting, count};
use crate::dialects;
use crate::format::Format;
use crate::history::History;
use crate::recipient::{Family, Host};
use crate::rules::breaches::Violations;
use crate::rules::{self, Review, calls, comparison, order, parts, turns};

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
    check_compactly(history, before, options).iter().collect()
}

/// The same in a tenth of the memory, for a history that may break millions of rules.
pub fn check_compactly(
    history: &History,
    before: Option<&History>,
    options: &CheckOptions,
) -> Violations {
    let mut review = whole(Review::new(history, None));
    if let Some(before) = before {
        add_since(&mut review, before, &comparison::origins(before, history));
    }
    if let Some(limit) = options.max_tokens {
        let counted = count(history, &options.counting);
        if counted.tokens > limit {
            let about = if counted.is_lower_bound {
                "at least "
            } else if counted.is_estimate {
                "an estimated "
            } else {
                ""
            };
            review.add(
                OVER_BUDGET,
                None,
                format!(
                    "the request has {about}{} tokens, over the limit of {limit}",
                    counted.tokens
                ),
            );
        }
    }
    review.violations().under(&options.levels)
}

impl History<'_> {
    /// What it breaks of its provider's rules, leaving the pairing rules to the oracle.
    pub fn provider_violations(&self) -> Vec<Violation> {
        let mut review = Review::new(self, None);
        add_provider_rules(&mut review);
        review.violations().iter().collect()
    }

    /// What only a comparison with the history `before` shows. `origins` gives, for each message,
    /// its index there, or `None` for a new one.
    pub fn violations_since(&self, before: &History, origins: &[Option<usize>]) -> Vec<Violation> {
        let mut review = Review::new(self, None);
        add_since(&mut review, before, origins);
        review.violations().iter().collect()
    }
}

/// What is an error once the user's levels are applied.
pub(crate) fn errors<'h, 't>(history: &'h History<'t>, levels: &'h Levels) -> Review<'h, 't> {
    whole(Review::new(history, Some(levels)))
}

/// The same, with their cures.
pub(crate) fn curable_errors<'h, 't>(
    history: &'h History<'t>,
    levels: &'h Levels,
) -> Review<'h, 't> {
    whole(Review::new(history, Some(levels)).with_cures())
}

/// Adds all that one history shows by itself.
fn whole<'h, 't>(mut review: Review<'h, 't>) -> Review<'h, 't> {
    let history = review.history;
    oracle::check_each(history.each_shape(|id| id), history.adjacency(), |found| {
        // To a provider, no call is pending.
        let heard_as = if found.rule == PENDING_CALL {
            UNANSWERED_CALL
        } else {
            found.rule
        };
        let breach = review.add(found.rule, found.index, found.message);
        breach.quote(history.recipient().words_for(heard_as));
    });
    add_provider_rules(&mut review);
    parts::half_characters(&mut review);
    review
}

fn add_provider_rules(review: &mut Review) {
    let dialect = dialects::of(review.history.format());
    (dialect.rules)(review);
    calls::rules(review, &dialect.calls);
    order::rules(review, dialect.on_empty);
    turns::rules(review);
    parts::unknown_types(review);
    wrong_api(review);
}

/// Logs and gateways do mix them, so this is no more than a warning.
fn wrong_api(review: &mut Review) {
    let (request, format) = (&review.history.request, review.history.format());
    let dialect = dialects::of(format);
    let is_elsewhere = request.body.is_some_and(|body| {
        let has_list = |format| body.any(dialects::of(format).list_keys).is_some();
        body.has("model") && !has_list(format) && Format::ALL.into_iter().any(has_list)
    });
    let is_for_gpt =
        request.recipient.family == Family::Gpt && matches!(dialect.api.host, Host::Maker(_));
    if !dialect.is_framework && (is_elsewhere || is_for_gpt) {
        let whose = if is_elsewhere {
            "the key that they are under"
        } else {
            "the model"
        };
        review.add(
            rules::WRONG_API,
            None,
            format!("the messages are in the {format} format, and {whose} is not of it"),
        );
    }
}

pub(crate) fn add_since(review: &mut Review, before: &History, origins: &[Option<usize>]) {
    comparison::compaction(review, before);
    (dialects::of(review.history.format()).since)(review, before, origins);
}
