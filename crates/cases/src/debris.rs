//! Damages a sound history in the ways that real ones get damaged.

use trimcheck_oracle::Message;

use crate::case::{CallId, Entry};
use crate::choices::Choices;
use crate::features::Features;

/// Damage that would bring in a feature outside `allowed` is left undone.
pub(crate) fn add(choices: &mut impl Choices, history: &mut Vec<Entry>, allowed: Features) {
    for _ in 0..1 + choices.weighted(&[5, 2, 1]) {
        let before = (allowed != Features::OF_HISTORIES).then(|| history.clone());
        damage(choices, history);
        if let Some(before) = before.filter(|_| !Features::of(history).is_within(allowed)) {
            *history = before;
        }
    }
}

fn damage(choices: &mut impl Choices, history: &mut Vec<Entry>) {
    let in_exchange =
        |&at: &usize| !history[at].shape.calls.is_empty() || !history[at].shape.results.is_empty();
    let victims: Vec<usize> = (0..history.len()).filter(in_exchange).collect();
    if victims.is_empty() || history.len() < 2 || choices.weighted(&[1, 3]) == 0 {
        // The skeleton never calls c0. It may call c1 later, or have answered it already.
        let id = CallId(choices.weighted(&[3, 1]) as u32);
        let at = history.len() - choices.below(history.len() + 1);
        history.insert(at, Entry::new(Message::answering([id])));
        return;
    }
    let at = choices.pick(&victims);

    match (choices.below(3), history[at].shape.calls.last().copied()) {
        (0, _) if !history[at].shape.user_content => drop(history.remove(at)),
        (1, Some(id)) => {
            history[at].shape.calls.push(id);
            if choices.one_in(2) {
                history.insert(at + 1, Entry::new(Message::answering([id])));
            }
        }
        (_, Some(_)) => history[at].shape.calls.push(CallId(0)),
        (kind, None) => {
            let distance = if kind == 1 {
                0
            } else {
                choices.below(history.len() - at)
            };
            let mut copy = history[at].clone();
            copy.traits.cache_marker = false;
            history.insert(at + 1 + distance, copy);
        }
    }
}
