//! The generator makes what it claims to, and the enumerator makes all of it once.

use std::collections::{BTreeMap, HashSet};

use arbitrary::Unstructured;
use trimcheck_cases::{
    Ask, Case, ENUMERATED_CALLS, Entry, Feature, Features, IdStyle, Layout, Profile, Seeded, Size,
    Workload, every_history, notation, parse_history, shapes, sound_histories, step_ends,
    total_cost,
};
use trimcheck_oracle::is_sound;

fn cases(profile: &Profile, count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|index| profile.case(&mut Seeded::new(1, index), &Ask::trim()))
}

#[test]
fn every_feature_occurs_and_so_do_plain_histories() {
    let mut counts = BTreeMap::new();
    let (mut plain, mut widest, mut longest) = (0, 0, 0);
    for Case { history, .. } in cases(&Profile::everything(), 5_000) {
        let features = Features::of(&history);
        features
            .iter()
            .for_each(|feature| *counts.entry(feature).or_insert(0) += 1);
        plain += usize::from(features.is_within(Features::PLAIN.with(Feature::System)));
        widest = history
            .iter()
            .map(|entry| entry.shape.calls.len())
            .fold(widest, usize::max);
        longest = longest.max(history.len());
    }
    for feature in Features::OF_HISTORIES
        .iter()
        .filter(|&it| it != Feature::TinyBudget)
    {
        assert!(
            counts.get(&feature).is_some_and(|&count| count >= 100),
            "{feature}: {counts:?}"
        );
    }
    assert!(
        plain >= 500 && widest >= 16 && longest >= 500,
        "{plain} plain, {widest} wide, {longest} long"
    );
}

#[test]
fn most_cases_force_a_cut_and_the_extremes_occur() {
    let budgets: Vec<(u64, u64)> = cases(&Profile::default(), 5_000)
        .map(|case| (case.terms.budget().unwrap(), total_cost(&case.history)))
        .collect();
    let count = |is: fn(&&(u64, u64)) -> bool| budgets.iter().filter(is).count();
    assert!(count(|(budget, total)| budget < total) > 3_500);
    assert!(count(|(budget, _)| *budget == 0) > 50);
    assert!(count(|(budget, total)| budget == total) > 50);
}

#[test]
fn a_feature_that_is_switched_off_never_occurs() {
    for &feature in Feature::ALL {
        let features = Features::ALL.without(Features::PLAIN.with(feature));
        for Case { history, .. } in cases(
            &Profile {
                features,
                ..Profile::everything()
            },
            1_500,
        ) {
            assert!(
                !Features::of(&history).has(feature),
                "{feature} in {}",
                notation(&history)
            );
        }
    }
    for Case { history, .. } in cases(&Profile::default(), 5_000) {
        assert!(
            Features::of(&history).is_within(Profile::default().features),
            "{}",
            notation(&history)
        );
    }
}

#[test]
fn markers_are_unique_and_begin_the_text() {
    for Case { history, .. } in cases(&Profile::default(), 300) {
        for (entry, at) in history
            .iter()
            .zip(0..)
            .filter(|(entry, _)| !entry.traits.empty)
        {
            assert!(entry.text().starts_with(&format!("[m{at}] ")));
            assert_eq!(entry.text().is_ascii(), !entry.traits.non_ascii);
        }
    }
}

#[test]
fn running_out_of_bytes_gives_the_simplest_case() {
    let case = Profile::everything().case(&mut Unstructured::new(&[]), &Ask::Anything);
    assert_eq!(
        (notation(&case.history).as_str(), case.terms.budget()),
        ("H", Some(1))
    );
}

#[test]
fn a_run_has_at_most_the_steps_asked_for_and_usually_all() {
    let profile = Profile {
        turns: Some(12),
        ..Profile::default()
    };
    let steps: Vec<usize> = cases(&profile, 500)
        .map(|case| step_ends(&case.history).count())
        .collect();
    assert!(steps.iter().all(|&steps| steps <= 12));
    assert!(steps.iter().filter(|&&steps| steps == 12).count() > 400);
}

#[test]
fn features_are_read_off_a_history() {
    for (history, expected) in [
        ("H A(c1) T(c1) A H", ""),
        ("S H H", "system, double-human"),
        ("H A(c1) T(c1) H", "double-human"),
        ("H A(c1,c2) T(c1) H T(c2)", "parallel, interleaved"),
        ("H A(c1,c2) T(c2) T(c1)", "parallel, shuffled"),
        (
            "H A(c1) T(c1) A(c1) H T(c1) A",
            "reused-ids, interleaved, ends-on-ai",
        ),
        (
            "S S Sum H S A(c1)",
            "system, pending, many-system, mid-system, summary",
        ),
        ("H A(c1) H", "debris"),
        (
            "A(c1) +A(c2) T(c1,c2)+H",
            "parallel, mixed, merged-results, joined, odd-order",
        ),
    ] {
        assert_eq!(
            Features::of(&parse_history(history).unwrap()).to_string(),
            expected,
            "{history}"
        );
    }
}

#[test]
fn layouts_reshape_an_exchange() {
    let mut history = parse_history("S H A(c1,c2) T(c1) T(c2)+H").unwrap();
    history[2].traits.thinking = true;
    let chat = Layout {
        merged_results: false,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        holds: Features::PLAIN.with(Feature::System),
        id_style: IdStyle::OPENAI,
    };
    let blocks = Layout {
        merged_results: true,
        holds: Features::PLAIN.with(Feature::Mixed),
        ..chat
    }
    .fit(&history);
    assert_eq!(notation(&blocks), "H A(c1,c2) T(c1,c2)+H");
    assert_eq!(notation(&chat.fit(&blocks)), "H A(c1,c2) T(c1) T(c2) H");
    let items = Layout {
        split_calls: true,
        reasoning_items: true,
        ..chat
    };
    assert_eq!(
        notation(&items.fit(&history)),
        "S H A +A(c1) +A(c2) T(c1) T(c2) H"
    );
    assert_eq!(
        notation(&items.fit(&parse_history("A(c1) A(c1,c2,c2)").unwrap())),
        "A(c1) A(c2)"
    );
}

#[test]
fn grown_histories_reach_past_real_windows_within_their_features() {
    let top = Size::ladder().last().unwrap();
    assert!(Size::of(&top.regular(Workload::ToolLoop, Features::ALL)).exceeds(Size::WINDOW));
    for without in [
        None,
        Some(Feature::Huge),
        Some(Feature::Long),
        Some(Feature::CallText),
    ] {
        let usual = Profile::default();
        let features = usual.features.without(without.into_iter().collect());
        let (profile, size) = (Profile { features, ..usual }, Size::rung(6));
        for index in 0..40 {
            let history = profile.grown(&mut Seeded::new(1, index), size);
            assert!(Features::of(&history).is_within(features), "{without:?}");
            assert!(total_cost(&history) > size.cost / 2 || without == Some(Feature::Huge));
        }
    }
}

#[test]
fn a_cut_at_any_length_halves_an_emoji_in_some_text() {
    let mut entry = parse_history("H").unwrap().remove(0);
    entry.traits.non_ascii = true;
    for (length, marker) in (20..400).zip([0, 17, 540].into_iter().cycle()) {
        let is_halved = |cost| {
            let text = Entry {
                cost,
                marker,
                ..entry.clone()
            }
            .text();
            (0xD800..0xDC00).contains(&text.encode_utf16().nth(length).unwrap())
        };
        assert!((9..17).any(is_halved), "{length}");
    }
}

#[test]
fn workloads_are_sound_and_as_long_as_asked() {
    for (workload, len) in Workload::ALL
        .into_iter()
        .flat_map(|workload| (2..80).map(move |len| (workload, len)))
    {
        let history = workload.history(len);
        assert!(
            history.len() == len && is_sound(&shapes(&history)),
            "{}",
            notation(&history)
        );
    }
}

/// The number of sound histories of `len` messages with every feature, from their grammar.
fn formula(len: u64) -> u64 {
    let factorial = |n: u64| (1..=n).product::<u64>();
    let choose = |n: u64, k: u64| factorial(n) / factorial(k) / factorial(n - k);
    let widths = || 1..=ENUMERATED_CALLS as u64;
    // An exchange of `size` messages: results in any order, with human messages before the last.
    let closed = |size: u64| {
        widths()
            .filter(|&k| k < size)
            .map(|k| factorial(k) * choose(size - 2, k - 1))
            .sum::<u64>()
    };
    // One that ends the history with `size - 1` of its results.
    let pending = |size: u64| {
        widths()
            .filter(|&k| k >= size)
            .map(|k| factorial(k) / factorial(k + 1 - size))
            .sum::<u64>()
    };
    // Ways to fill `n` places, before and after the first exchange. A later one may reuse ids.
    let (mut before, mut after) = (vec![1], vec![1]);
    for n in 1..=len {
        let exchanges = pending(n)
            + (2..=n)
                .map(|size| closed(size) * after[(n - size) as usize])
                .sum::<u64>();
        before.push(3 * before[n as usize - 1] + exchanges);
        after.push(3 * after[n as usize - 1] + 2 * exchanges);
    }
    // After the system prompt and perhaps a summary comes anything but a system message.
    let body = |n: u64| before[n as usize] - before[n as usize - 1];
    (1..=len)
        .map(|n| body(n) * if n == len { 1 } else { 2 })
        .sum()
}

#[test]
fn the_enumerator_makes_each_sound_history_once() {
    for len in 1..=8 {
        let all: Vec<Vec<Entry>> = sound_histories(&Profile::everything(), len).collect();
        assert!(
            all.iter()
                .all(|history| history.len() == len && is_sound(&shapes(history)))
        );
        let distinct: HashSet<_> = all.iter().map(|history| shapes(history)).collect();
        assert_eq!(
            [all.len(), distinct.len()],
            [formula(len as u64) as usize; 2],
            "{len} messages"
        );
    }
}

#[test]
fn the_enumerator_makes_each_sequence_once() {
    for len in 0..=5 {
        let distinct: HashSet<_> = every_history(len).map(|history| shapes(&history)).collect();
        assert_eq!(
            [every_history(len).count(), distinct.len()],
            [9_usize.pow(len as u32); 2]
        );
    }
}

#[test]
fn a_script_has_each_of_its_features_and_no_other_and_at_most_one_bad_reply() {
    use trimcheck_cases::script::{self, Mishap};
    let left_out = script::FEATURES.iter().map(|it| Features::PLAIN.with(it));
    for features in left_out
        .chain([Features::PLAIN])
        .map(|it| script::FEATURES.without(it))
    {
        let profile = Profile {
            features,
            ..Profile::of_scripts()
        };
        let random = |case: u64| {
            profile.script(
                &mut Seeded::new(1, case),
                Size::OF_SCRIPTS[case as usize % 4],
            )
        };
        let mut seen = Features::PLAIN;
        for script in (0..400).map(random) {
            seen = seen.and(Features::of(&script));
            assert!(script.iter().filter_map(Mishap::of).count() <= 1);
        }
        assert_eq!(seen, features);
        let regular = Size::OF_SCRIPTS.map(|size| script::regular(size, features, size.len > 50));
        let mut others = script::openers(features).into_iter().chain(regular);
        assert!(others.all(|it| Features::of(&it).is_within(features)));
    }
}
