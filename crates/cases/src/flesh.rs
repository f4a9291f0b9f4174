//! Gives the messages of a skeleton their costs and traits.

use trimcheck_oracle::Role;

use crate::case::Entry;
use crate::choices::Choices;
use crate::features::Feature::*;
use crate::features::Features;
use crate::generate::Profile;
use crate::survey::HUGE;

/// The most that a provider takes.
const CACHE_MARKERS: usize = 4;

pub(crate) fn add(
    choices: &mut impl Choices,
    features: Features,
    profile: &Profile,
    history: &mut [Entry],
) {
    let dearest = choices.pick(&[1, 2, 4, HUGE as usize]);
    for entry in history.iter_mut() {
        entry.cost = 1 + choices.below(dearest) as u64;
        add_traits(choices, features, entry);
    }
    if features.has(Mixed) {
        add_words_to_results(choices, history);
    }
    if features.has(CacheMarkers) {
        for _ in 0..=choices.below(CACHE_MARKERS) {
            let traits = &mut history[choices.below(history.len())].traits;
            traits.cache_marker = !traits.empty;
        }
    }
    if features.has(Pending) && profile.turns.is_some() {
        add_pauses(choices, history);
    }
    if features.has(Huge) {
        let is_extreme = profile.extreme_costs && choices.one_in(4);
        for _ in 0..if is_extreme { 3 } else { 1 } {
            inflate(choices, profile, is_extreme, history);
        }
    }
}

/// Gives each message of a small history all of `features` that are a matter of its content.
pub fn dress(features: Features, history: &mut [Entry]) {
    struct Always;
    impl Choices for Always {
        fn below(&mut self, bound: usize) -> usize {
            bound - 1
        }
    }
    for entry in history.iter_mut() {
        add_traits(&mut Always, features, entry);
    }
    let mut texts = history
        .iter_mut()
        .filter(|it| it.shape.calls.is_empty() && !it.traits.empty);
    if let Some(last) = texts.next_back() {
        last.traits.cache_marker = features.has(CacheMarkers);
        last.cost = if features.has(Huge) { 2 * HUGE } else { 1 };
    }
}

fn add_traits(choices: &mut impl Choices, features: Features, entry: &mut Entry) {
    let (role, makes_calls) = (entry.role(), !entry.shape.calls.is_empty());
    let (traits, cost) = (&mut entry.traits, &mut entry.cost);
    let mut sometimes = |feature, odds| features.has(feature) && choices.one_in(odds);
    traits.thinking = role == Role::Ai && sometimes(Thinking, 2);
    traits.server_tool = role == Role::Ai && sometimes(ServerTools, 3);
    if !makes_calls
        && matches!(role, Role::Human | Role::Ai | Role::Tool)
        && sometimes(EmptyText, 3)
    {
        (traits.empty, *cost) = (true, 1);
        return;
    }
    traits.non_ascii = sometimes(NonAscii, 2);
    traits.compaction = role == Role::Summary && features.has(Compaction);
    traits.parts = role != Role::Summary && sometimes(Parts, 2);
    traits.image =
        matches!(role, Role::Human | Role::Tool) && features.has(Parts) && sometimes(Images, 3);
    traits.failed = role == Role::Tool && sometimes(ErrorResults, 3);
    traits.denied = role == Role::Tool && !traits.failed && sometimes(DeniedResults, 3);
    if !makes_calls {
        return;
    }
    (traits.provider_ids, traits.many_tools) = (features.has(ProviderIds), features.has(ManyTools));
    traits.approval = sometimes(Approvals, 2);
    traits.invalid_call = !traits.approval && sometimes(InvalidCalls, 2);
    traits.call_text = sometimes(CallText, 2);
    traits.large_arguments = sometimes(LargeArguments, 2);
    if traits.large_arguments {
        *cost = 2 + choices.below(40) as u64;
    } else if !traits.call_text {
        *cost = 1;
    }
}

fn add_words_to_results(choices: &mut impl Choices, history: &mut [Entry]) {
    let mut open = 0;
    for Entry { shape, traits, .. } in history {
        open = open + shape.calls.len() - shape.results.len();
        shape.user_content =
            shape.role == Role::Tool && open == 0 && !traits.empty && choices.one_in(3);
    }
}

fn inflate(choices: &mut impl Choices, profile: &Profile, is_extreme: bool, history: &mut [Entry]) {
    let entry = &mut history[choices.below(history.len())];
    if !entry.shape.calls.is_empty() && !profile.features.has(CallText) {
        return;
    }
    (entry.traits.empty, entry.traits.large_arguments) = (false, false);
    entry.cost = if is_extreme {
        choices.pick(&[0, u64::MAX / 2, u64::MAX - 1, u64::MAX])
    } else {
        let span = choices.pick(&[30, 100, 600]);
        HUGE + 1 + choices.below(span) as u64
    };
}

/// Pauses only where the calls are pending. After a human message they would look abandoned, and a
/// target may rightly drop them.
fn add_pauses(choices: &mut impl Choices, history: &mut [Entry]) {
    let (mut open, mut pending) = (0, false);
    for Entry { shape, traits, .. } in history {
        open = open + shape.calls.len() - shape.results.len();
        pending = !shape.calls.is_empty() || (pending && shape.role == Role::Tool);
        traits.pause = open > 0 && pending && choices.one_in(2);
    }
}
