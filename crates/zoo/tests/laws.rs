//! The laws, on jumbles of every kind of message and on damaged bytes.

#[path = "../../formats/tests/support/mod.rs"]
mod support;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use support::{list, vocabulary};
use trimcheck_core::Error;
use trimcheck_formats::{Document, Format, Settings};
use trimcheck_oracle::{CutoffTerms, Keep, Terms, TrimTerms};
use trimcheck_zoo::laws;

/// Mostly whole steps, so that much of a history is sound and can be cut.
const PLAIN: &[&str] = &[
    "H",
    "H",
    "H",
    "A",
    "A",
    "~A",
    "Sum",
    "S",
    "A(c1) T(c1)",
    "~A(c1) T(c1)",
    "A(c1,c2) T(c2,c1)",
    "A(c2) T(c2)+H",
    "A(c1)",
    "A(c1,c2)",
    "A(c1,c1)",
    "A(c.1)",
    "T(c.1)",
    "T(c1)",
    "T(c2)",
    "T(c1,c0)",
    "T(c0)+H",
];

fn jumble() -> impl Strategy<Value = (Format, String)> {
    (
        prop::sample::select(&Format::ALL[..]),
        prop::collection::vec(any::<Index>(), 0..10),
    )
        .prop_map(|(format, picks)| {
            let special = vocabulary::words(format).iter().map(|&(name, _)| name);
            let words: Vec<&str> = PLAIN.iter().copied().chain(special).collect();
            (
                format,
                picks
                    .iter()
                    .map(|pick| *pick.get(&words))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        })
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(4000, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn edits_hold_on_any_jumble((format, history) in jumble(), budget in 0..500u64, option_bits in 0..1u64 << 30) {
        laws::edits_hold(format, &list(format, &history), budget, option_bits).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn damaged_bytes_come_back_unchanged((format, history) in jumble(), damage in prop::collection::vec((any::<Index>(), 0..12usize, any::<Index>()), 0..3)) {
        const SCRAPS: &[&[u8]] = &[b"", b"\n", b"\r\n\r\n", b"]\n[", b"\"", b"\\", b"\xff", b"\xef\xbb\xbf", b"null", b"{", b"}", b"\\ud83d", b" "];
        let mut bytes = list(format, &history).into_bytes();
        for (at, length, scrap) in damage {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), scrap.get(SCRAPS).iter().copied());
        }
        laws::round_trip(&bytes).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn values_of_the_wrong_type_cause_no_panic((format, history) in jumble(), swaps in prop::collection::vec((any::<Index>(), any::<Index>()), 1..4)) {
        let mut request: serde_json::Value = serde_json::from_str(&list(format, &history).replace(r"\ud83d", "")).unwrap();
        for (at, value) in swaps {
            let pointers = pointers(&request, "");
            let value = value.get(&["null", "7", "\"\"", "\"user\"", "[]", "{}", "[null]", "[\"x\"]", "[{}]", "true"]);
            *request.pointer_mut(&pointers[at.index(pointers.len())]).unwrap() = serde_json::from_str(value).unwrap();
        }
        laws::round_trip(request.to_string().as_bytes()).map_err(TestCaseError::fail)?;
    }
}

fn pointers(value: &serde_json::Value, here: &str) -> Vec<String> {
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (index.to_string(), item));
    let members = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, member)| (key.clone(), member));
    let inner = items
        .chain(members)
        .flat_map(|(step, inner)| pointers(inner, &format!("{here}/{step}")));
    inner.chain([here.to_owned()]).collect()
}

#[test]
fn a_false_refusal_breaks_the_law() {
    const LEAST_TRIM: u64 = 34;
    const LEAST_SUMMARY: u64 = 50;
    let request = list(Format::OpenAiChat, "H A(c1) T(c1) A H");
    let (document, settings) = (Document::parse(&request).unwrap(), Settings::default());
    let cannot_fit = |needed, budget| Error::CannotFit { needed, budget };
    let trim = |budget| Terms::Trim(TrimTerms::new(budget));
    let cutoff = |budget| {
        Terms::Cutoff(CutoffTerms {
            budget: Some(budget),
            ..CutoffTerms::new(Keep::Messages(1))
        })
    };
    for (terms, refusal, why) in [
        (trim(5), cannot_fit(LEAST_TRIM, 5), None),
        (trim(5), cannot_fit(LEAST_TRIM + 1, 5), Some("takes less")),
        (
            trim(5),
            cannot_fit(LEAST_TRIM - 1, 5),
            Some("refuses that too"),
        ),
        (trim(5), cannot_fit(1_000, 4), Some("and yet")),
        (trim(60), cannot_fit(1_000, 60), Some("would do")),
        (trim(60), Error::NoSuchEdge, Some("would do")),
        (cutoff(5), cannot_fit(LEAST_SUMMARY, 5), None),
        (cutoff(5), cannot_fit(1_000, 5), Some("takes less")),
        (cutoff(80), cannot_fit(1_000, 80), Some("would do")),
        (cutoff(80), Error::NoSuchEdge, Some("would do")),
    ] {
        let asked = laws::Asked {
            terms,
            shorten: false,
        };
        match (asked.refusal_holds(&document, &settings, refusal), why) {
            (Ok(()), None) => {}
            (Err(law), Some(why)) if law.contains(why) => {}
            (found, _) => panic!("{asked:?}, {refusal}: {found:?}"),
        }
    }
}
