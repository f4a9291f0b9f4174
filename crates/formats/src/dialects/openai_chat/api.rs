//! The ids and names that the servers of Chat Completions take, and the words that they refuse in.

use trimcheck_oracle::Adjacency;
use trimcheck_oracle::rules::*;

use crate::recipient::{Api, Demand, Flaw, Host, Provider, Recipient, Stance, Words};
use crate::rules::calls::{is_longer, is_made_of};

pub(super) const API: Api = Api {
    host: Host::Many,
    refuses_leading_call: false,
    rulings: &[
        (Demand::JsonArguments, Stance::Unsure, ""),
        (Demand::NoMediaInResults, Stance::Unsure, ONLY_USERS),
        (Demand::WholeCharacters, Stance::Unsure, ""),
    ],
    adjacency: |_| Adjacency::Required,
    id_flaw,
    name_flaw,
    words: |recipient| match recipient.provider {
        Some(Provider::Mistral) => MISTRAL_WORDS,
        Some(Provider::DeepSeek) => DEEPSEEK_WORDS,
        _ => WORDS,
    },
    framing: None,
};

pub(super) const ONLY_USERS: &str = "Image URLs are only allowed for messages with role 'user'";
const NO_CALL: &str = "must be a response to a preceeding message";
const MISCOUNTED: &str = "Not the same number of function calls and responses";
pub(crate) const WORDS: Words = &[
    (ORPHAN_RESULT, NO_CALL),
    (UNANSWERED_CALL, "did not have response messages"),
    (DUPLICATE_RESULT, "Duplicate value for 'tool_call_id'"),
    (DUPLICATE_CALL_ID, NO_CALL),
    (RESULT_NOT_ADJACENT, "did not have response messages"),
];
const MISTRAL_WORDS: Words = &[
    (ORPHAN_RESULT, "Unexpected role"),
    (UNANSWERED_CALL, MISCOUNTED),
    (DUPLICATE_RESULT, MISCOUNTED),
    (DUPLICATE_CALL_ID, "Duplicate tool call id"),
    (RESULT_NOT_ADJACENT, "Unexpected role"),
];
const DEEPSEEK_WORDS: Words = &[
    (ORPHAN_RESULT, "must be a response to a preceding message"),
    (UNANSWERED_CALL, "insufficient tool messages following"),
    (RESULT_NOT_ADJACENT, "insufficient tool messages following"),
];

fn id_flaw(recipient: &Recipient, id: &str) -> Option<Flaw> {
    if recipient.is_openai() && is_longer(id, 40) {
        return Some(match is_longer(id, 64) && !recipient.is_framework {
            true => (Stance::Rejected, "is over 64 characters", "string too long"),
            false => (Stance::Unsure, "is over 40 characters", "string too long"),
        });
    }
    let fault = "is not 9 letters and digits, as older Mistral models demand";
    let is_refused = recipient.is_mistral() && (id.len() != 9 || !is_made_of(id, b""));
    is_refused.then_some((Stance::Unsure, fault, "with a length of 9"))
}

pub(crate) fn name_flaw(recipient: &Recipient, name: &str) -> Option<Flaw> {
    let stance = Stance::rejected_if(recipient.model_is_named() && !recipient.is_framework);
    if (recipient.is_openai() || recipient.is_mistral()) && !is_made_of(name, b"_-") {
        return Some((
            stance,
            "has characters outside `a-zA-Z0-9_-`",
            "does not match pattern",
        ));
    }
    (recipient.is_mistral() && name.len() > 64).then_some((
        stance,
        "is over 64 characters",
        "Function name was",
    ))
}
