//! What a broken rule means for the user's agent, and how to mend it.

use trimcheck_formats::rules::{self as providers, COMPACTION_LOST, INVALID_ARGUMENTS};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Level, Rule, Violation};

use self::Harm::*;
use crate::rules::*;

/// What kind of harm is done, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// The provider answers with an error.
    Rejection,
    /// The agent stops before it sends anything.
    Stop,
    /// The agent goes on without something that it needs.
    Loss,
    /// It costs time or money, or surprises.
    Waste,
}

/// What follows from a violation.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    /// Its kind.
    pub harm: Harm,
    /// What the agent suffers.
    pub suffering: &'static str,
    /// What to change in the trimmer.
    pub cure: &'static str,
}

const REJECTED: &str = "the provider rejects the request with a 400";
const OVERFLOWS: &str =
    "sooner or later the window overflows, and the provider rejects every request";
const TOGETHER: &str = "keep or drop a call and its results together";
const STOPS: &str = "the agent stops here";

#[rustfmt::skip]
const EFFECTS: &[(Rule, Harm, &str, &str)] = &[
    (ORPHAN_RESULT, Rejection, REJECTED, TOGETHER),
    (UNANSWERED_CALL, Rejection, REJECTED, TOGETHER),
    (PENDING_CALL, Rejection, REJECTED, TOGETHER),
    (DUPLICATE_RESULT, Rejection, REJECTED, "leave each call one result, pairing it with the nearest earlier call of its id"),
    (DUPLICATE_CALL_ID, Rejection, REJECTED, "give each call of a message its own id"),
    (RESULT_NOT_ADJACENT, Rejection, REJECTED, "put nothing between a call and its results"),
    (BROKEN_TEXT, Rejection, "the request cannot be encoded, or the provider rejects it as invalid JSON", "cut text between code points, not UTF-16 units"),
    (INVALID_ARGUMENTS, Rejection, "whatever parses the arguments fails, be it the provider or the framework", "shorten the values inside the JSON, and keep its form"),
    (OVER_BUDGET, Rejection, "a request that overflows the window is rejected", "count all that you return, and drop until it fits"),
    (OVERRAN, Waste, "a request that overflows the window is rejected", "shorten the largest message, or decline"),
    (REORDERED, Loss, "the model reads the conversation in the wrong order", "keep messages in the order that they came in"),
    (DUPLICATED, Loss, "the model reads the message twice", "leave out of the tail what you have put in front of it"),
    (MISPAIRED, Loss, "the model takes one call's result for another's", "keep each result with its own call, the nearest earlier one of its id"),
    (EMPTIED, Loss, "the provider rejects the request, or the model answers no question", "keep the latest human message, or raise an error"),
    (REFUSED, Stop, STOPS, "decline only when the system prompt, the task and the newest exchange do not fit"),
    (SYSTEM_LOST, Loss, "the model goes on without its instructions", "set the system prompt aside before you cut"),
    (TASK_LOST, Loss, "the model no longer knows what it was asked", "keep the latest human message, wherever the cut falls"),
    (NEWEST_LOST, Loss, "the model misses what just happened, and may repeat its call", "keep the newest exchange or message with its text"),
    (NEWEST_TOO_LARGE, Loss, "the model repeats the call, and may do so for ever", "shorten the result to what fits"),
    (LOOP_NOT_SHRUNK, Loss, OVERFLOWS, "cut between exchanges too, not only between turns"),
    (UNBOUNDED_GROWTH, Loss, OVERFLOWS, "let every kind of old message go in the end"),
    (SUMMARIES_PILE_UP, Loss, "summaries crowd out the conversation", "let each summary replace the one before, and limit its length"),
    (COMPACTION_LOST, Loss, "the model forgets all that the provider had summarized", "keep the compaction item"),
    (CRASH, Stop, STOPS, "handle this history, or decline it in the agreed way"),
    (HANG, Stop, "the agent waits, perhaps for ever", "make each pass of the loop drop something"),
    (MALFORMED_OUTPUT, Stop, "the agent has no history to send", "return a list of messages in the format that you were given"),
    (ALTERED, Waste, "the model reads something else than was said", "edit only what does not fit"),
    (INVENTED, Waste, "the model reads something that nobody said", "add no message, or declare that you summarize"),
    (NEEDLESS_CHANGE, Waste, "context and the prompt cache are lost for nothing", "return a history that fits as it is"),
    (WASTEFUL, Waste, "the model has less context than it could", "keep going back while the next unit fits"),
    (KEPT_TOO_FEW, Waste, "the model has less context than was wished", "move the cut back to a safe place, not forward"),
    (NO_PROGRESS, Waste, "the history stays longer than was wished", "cut at the nearest safe place"),
    (INPUT_MUTATED, Waste, "the agent's own history changes behind its back", "copy what you edit"),
    (NONDETERMINISTIC, Waste, "the same history gives different requests", "keep no state between calls"),
    (COMPACTION_LOOP, Waste, "the agent pays for summaries that save nothing", "summarize only when there is more than a summary to replace"),
    (CACHE_CHURN, Waste, "every request misses the prompt cache", "evict in batches"),
    (UNREADABLE_REQUEST, Rejection, "the provider rejects the request", "send what the provider's own SDK would"),
    (EMPTY_SUMMARY_REQUEST, Loss, "a summary of nothing takes the place of the history", "summarize only when there is something to replace, and send that"),
    (NEVER_RECOVERS, Stop, "the conversation cannot go on", "keep what cannot be used out of the history, and shorten it after an overflow"),
    (TURN_ABANDONED, Stop, "the user has to ask again", "send the request again, or tell the model what was wrong"),
    (MODEL_MISMATCH, Loss, "core does not do what its docs say", "mend core or the model"),
    (UNEXPECTED_ANSWER, Loss, "core does not do what it did", "mend core or the case"),
];

impl Effect {
    /// A cure that the violation has of its own wins.
    pub fn of(violation: &Violation) -> Self {
        let by_provider = match violation.level {
            Level::Error if violation.quote.is_none_or(|it| it.is_certain) => REJECTED,
            _ => "some providers reject the request",
        };
        let of_provider = (
            Rejection,
            by_provider,
            providers::cure(violation.rule).unwrap_or_default(),
        );
        let listed = EFFECTS.iter().find(|it| it.0 == violation.rule);
        let (harm, suffering, cure) = listed.map_or(of_provider, |it| (it.1, it.2, it.3));
        Self {
            harm,
            suffering,
            cure: violation.cure.unwrap_or(cure),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_a_cure() {
        for rule in crate::rules::every() {
            let effect = super::Effect::of(&rule.broken(""));
            assert!(!effect.cure.is_empty(), "{}", rule.name);
        }
    }
}
