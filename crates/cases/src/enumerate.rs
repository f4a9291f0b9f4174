//! Every small history.

use trimcheck_oracle::{Message, Role};

use crate::case::{CallId, Entry, mark};
use crate::choices::{Choices, Exhaustive};
use crate::features::{Feature, Features};
use crate::generate::Profile;
use crate::skeleton::Skeleton;

/// The most calls that one message of an enumerated history makes.
pub const ENUMERATED_CALLS: usize = 3;

/// The features that are a matter of roles and ids, which enumeration covers.
pub const ENUMERATED_FEATURES: Features = {
    use Feature::*;
    Features::from_slice(&[
        System,
        DoubleHuman,
        Parallel,
        Shuffled,
        ReusedIds,
        Interleaved,
        Pending,
        EndsOnAi,
        ToolLoop,
        ManySystem,
        MidSystem,
        Summary,
        OddOrder,
    ])
};

/// Every sound history of `len` messages that `profile` allows, once. Each message costs 1.
pub fn sound_histories(profile: &Profile, len: usize) -> impl Iterator<Item = Vec<Entry>> + use<> {
    let features = profile.features.shared_with(ENUMERATED_FEATURES);
    let widest = if features.has(Feature::Parallel) {
        ENUMERATED_CALLS
    } else {
        1
    };
    let skeleton = Skeleton {
        features,
        len,
        widest,
    };
    Exhaustive::all(move |choices| {
        let mut history = skeleton.build(choices);
        mark(&mut history);
        history
    })
    .filter(move |history| history.len() == len)
}

/// All 9<sup>`len`</sup> sequences of `S`, `H`, `A`, `A(c1)`, `A(c2)`, `A(c1,c2)`, `A(c1,c1)`,
/// `T(c1)` and `T(c2)`. Most have debris.
pub fn every_history(len: usize) -> impl Iterator<Item = Vec<Entry>> {
    let (one, two) = (CallId(1), CallId(2));
    let alphabet = [
        Message::new(Role::System),
        Message::new(Role::Human),
        Message::new(Role::Ai),
        Message::calling([one]),
        Message::calling([two]),
        Message::calling([one, two]),
        Message::calling([one, one]),
        Message::answering([one]),
        Message::answering([two]),
    ];
    Exhaustive::all(move |choices| {
        let mut history: Vec<Entry> = (0..len)
            .map(|_| Entry::new(choices.pick(&alphabet)))
            .collect();
        mark(&mut history);
        history
    })
}
