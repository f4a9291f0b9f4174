//! How a history may start and end. These rules follow the provider, so they hold for frameworks too.

use trimcheck_oracle::Role;

use super::{Cure, ENDS_ON_ASSISTANT, NO_MESSAGES, Review, STARTS_ON_ASSISTANT, STARTS_ON_CALL};
use crate::history::{History, Kind, Request};
use crate::recipient::{Demand, Ruled, Stance};

/// A format's stance on a request without messages, and its words.
pub(crate) type OnEmpty = fn(&Request) -> Ruled;

pub(crate) fn rules(review: &mut Review, on_empty: OnEmpty) {
    let history = review.history;
    let recipient = history.recipient();
    let Some(last) = history.len().checked_sub(1) else {
        let (stance, words) = on_empty(&history.request);
        review
            .add_if(stance, NO_MESSAGES, None, "there are no messages")
            .quote(words);
        return;
    };

    if let Some(first) =
        first_turn(history, 0..history.len()).filter(|&first| history.role(first) == Some(Role::Ai))
    {
        if recipient.api.refuses_leading_call && history.makes_calls(first) {
            let breach = review.add(STARTS_ON_CALL, first, "no user turn comes before this call");
            breach
                .quote(recipient.words_for(STARTS_ON_CALL))
                .cure(Cure::OPEN);
        } else if !history.holds(first, Kind::Compaction)
            && history.request.path(&["thread"]).is_none()
        {
            let sentence = "the first turn is the model's";
            let ruling = recipient.ruling(Demand::StartOnUser);
            review
                .add_ruled(ruling, STARTS_ON_ASSISTANT, first, sentence)
                .cure(Cure::OPEN);
        }
    }

    if ends_on_assistant(history, last) {
        let sentence = "the last message is the model's";
        review
            .add_ruled(on_prefill(history), ENDS_ON_ASSISTANT, last, sentence)
            .cure(Cure::UserAfter);
    }
}

fn on_prefill(history: &History) -> Ruled {
    let thinking = history
        .request
        .path(&["chat_template_kwargs", "enable_thinking"]);
    match history.recipient().ruling(Demand::EndOnUser) {
        (Stance::Unsure, _) if thinking.is_some_and(|it| it.raw() == "false") => {
            (Stance::Accepted, "")
        }
        ruling => ruling,
    }
}

/// The first of `indices` that can open a conversation: not a system message, and not mere results.
pub(crate) fn first_turn(
    history: &History,
    mut indices: impl Iterator<Item = usize>,
) -> Option<usize> {
    indices.find(|&index| {
        let message = &history.messages[index];
        message.user_content
            || message.pinned && message.role == Role::Tool
            || !matches!(message.role, Role::System | Role::Tool)
    })
}

/// Whether a history that stopped at `last` would ask the model to go on with its own text.
/// Open calls have a rule of their own, and a turn that the server paused is sent back as it is.
/// Nor does a request ask that which says it is a prefill, or that is only to be compacted.
pub(crate) fn ends_on_assistant(history: &History, last: usize) -> bool {
    let is_paused = history.blocks(last).next_back().is_some_and(|part| {
        matches!(
            part.kind,
            Kind::ServerCall | Kind::ServerResult | Kind::Compaction
        )
    });
    history.role(last) == Some(Role::Ai)
        && !history.holds(last, Kind::Call)
        && !is_paused
        && !history.messages[last].json.flag("prefix")
        && !history.messages[last].json.flag("partial")
        && !history
            .request
            .body
            .is_some_and(|it| it.has("compaction") || it.flag("continue_final_message"))
}
