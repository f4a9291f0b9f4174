//! The rules that take more than one call, or more than the oracle, to judge.

use trimcheck_oracle::Rule;

trimcheck_oracle::declare_rules! {
    BROKEN_TEXT = "broken-text", Error, "A text was cut in the middle of a character, which leaves half a surrogate pair.";
    LOOP_NOT_SHRUNK = "loop-not-shrunk", Error, "One tool loop of over a million tokens keeps all its messages, and over 200,000 tokens. A warning for a budget in turns.";
    UNBOUNDED_GROWTH = "unbounded-growth", Error, "Turns: what is kept is over a million tokens, and still grows.";
    NONDETERMINISTIC = "nondeterministic", Warning, "The target kept other messages when it was given the same case again.";
    COMPACTION_LOOP = "compaction-loop", Warning, "Turns: a new summary replaced nothing but earlier summaries, in a history that fits.";
    SUMMARIES_PILE_UP = "summaries-pile-up", Error, "Turns: the summaries keep growing, past 64 of them, 64,000 characters or 4,000 steps. A warning once there are four side by side.";
    CACHE_CHURN = "cache-churn", Warning, "Turns: six appends in a row each caused an eviction, where one larger eviction would have done.";
    UNREADABLE_REQUEST = "unreadable-request", Error, "Agents: a request is not JSON, is too large, has what is no message, or names what the provider does not hold.";
    EMPTY_SUMMARY_REQUEST = "empty-summary-request", Error, "Agents: a request for a summary holds nothing of the conversation.";
    NEVER_RECOVERS = "never-recovers", Error, "Agents: every later turn fails after a bad reply or an overflow, or an overflow ends the conversation.";
    TURN_ABANDONED = "turn-abandoned", Warning, "Agents: a turn ends without an answer after a bad reply or an overflow, or with no request at all.";
    MODEL_MISMATCH = "model-mismatch", Error, "Core only: its answer is not that of the brute-force model.";
    UNEXPECTED_ANSWER = "unexpected-answer", Error, "Replay of core only: its answer is not the one that the case expects.";
}

/// Every rule that a run can report: the oracle's, these, and the providers'.
pub fn every() -> Vec<Rule> {
    [
        trimcheck_oracle::rules::ALL,
        ALL,
        trimcheck_formats::rules::ALL,
    ]
    .concat()
}
