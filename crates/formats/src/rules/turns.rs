//! Who may speak after whom. These rules follow the model, so they hold for frameworks too.

use trimcheck_oracle::Role;

use super::order::ends_on_assistant;
use super::{Cure, NO_USER_MESSAGE, ROLES_NOT_ALTERNATING, Review, USER_AFTER_RESULT};
use crate::history::History;
use crate::recipient::{Demand, Host, Stance};

pub(crate) fn rules(review: &mut Review) {
    let history = review.history;
    let recipient = history.recipient();
    let is_users = |index| matches!(history.role(index), Some(Role::Human | Role::Summary));

    let ruling = recipient.ruling(Demand::UserMessage);
    if ruling.0 != Stance::Accepted && !history.is_empty() && !(0..history.len()).any(is_users) {
        let (index, cure) =
            match (0..history.len()).find(|&it| history.role(it) != Some(Role::System)) {
                Some(first) => (first, Cure::OPEN),
                None => (history.len() - 1, Cure::UserAfter),
            };
        review
            .add_ruled(
                ruling,
                NO_USER_MESSAGE,
                index,
                "the history has no user message",
            )
            .cure(cure);
    }

    let (alternation, after_results) = (
        recipient.ruling(Demand::Alternation),
        recipient.ruling(Demand::ModelAfterResults),
    );
    let single_prefill = recipient.ruling(Demand::SinglePrefill);
    if alternation.0.max(after_results.0).max(single_prefill.0) == Stance::Accepted {
        return;
    }
    for index in 1..history.len() {
        let follows_results = history.role(index - 1) == Some(Role::Tool);
        // Converse sends results in a user message.
        let follows_user =
            is_users(index - 1) || (follows_results && recipient.api.host == Host::Converse);
        let same_role = "two messages in a row have the same role";
        if is_users(index) && follows_user {
            review
                .add_ruled(alternation, ROLES_NOT_ALTERNATING, index, same_role)
                .cure(Cure::MODEL_BETWEEN);
        } else if is_users(index) && follows_results {
            let sentence = "a user message follows a result";
            review
                .add_ruled(after_results, USER_AFTER_RESULT, index, sentence)
                .cure(Cure::MODEL_BETWEEN);
        } else if is_second_of_model(history, index) && !history.makes_calls(index - 1) {
            let is_prefill = ends_on_assistant(history, index) && index + 1 == history.len();
            let alternation = if is_prefill {
                alternation.max(single_prefill)
            } else {
                alternation
            };
            review
                .add_ruled(alternation, ROLES_NOT_ALTERNATING, index, same_role)
                .cure(Cure::USER_BETWEEN);
        }
    }
}

/// Items without a role, such as calls, are one message with their neighbours to the model.
fn is_second_of_model(history: &History, index: usize) -> bool {
    let is_message =
        |index: usize| history.recipient().is_framework || history.messages[index].json.has("role");
    [index - 1, index]
        .into_iter()
        .all(|it| history.role(it) == Some(Role::Ai) && is_message(it))
}
