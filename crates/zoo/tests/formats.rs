//! The file commands on generated requests in every format, and the fuzz bodies on random bytes.

use std::collections::BTreeSet;

use arbitrary::{Arbitrary, Unstructured};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseError};
use trimcheck_cases::{
    Choices, CutoffCase, Feature, Features, Profile, Seeded, TrimCase, TurnsCase,
};
use trimcheck_formats::{Document, Format};
use trimcheck_harness::{Conversation, Finding, Op, Settings, verify};
use trimcheck_judge::excuses::errors;
use trimcheck_zoo::Shipped;
use trimcheck_zoo::fuzz::{FormatCase, core_holds};
use trimcheck_zoo::laws::round_trip;

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 0..600)
}

fn decode<T: for<'a> Arbitrary<'a>>(bytes: &[u8]) -> T {
    T::arbitrary_take_rest(Unstructured::new(bytes)).unwrap()
}

proptest! {
    // PROPTEST_CASES raises the number of cases.
    #![proptest_config(ProptestConfig {
        cases: ProptestConfig::default().cases * 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn edits_break_no_rule_that_the_input_kept(bytes in bytes()) {
        decode::<FormatCase>(&bytes).holds().map_err(TestCaseError::fail)?;
    }

    #[test]
    fn damaged_json_is_refused_or_written_back_unchanged(bytes in bytes(), edits in prop::collection::vec(any::<(usize, u8)>(), 0..3)) {
        let mut request = decode::<FormatCase>(&bytes).request().into_bytes();
        for (at, byte) in edits {
            let at = at % request.len();
            request[at] = byte;
        }
        round_trip(&request).map_err(TestCaseError::fail)?;
    }

    #[test]
    fn the_fuzzers_cases_hold(bytes in bytes()) {
        for case in [decode::<TrimCase>(&bytes).0, decode::<CutoffCase>(&bytes).0, decode::<TurnsCase>(&bytes).0] {
            core_holds(&case).map_err(TestCaseError::fail)?;
        }
    }
}

#[test]
fn random_bytes_reach_every_format() {
    let format = |index| {
        let mut choices = Seeded::new(0, index);
        decode::<FormatCase>(&[(); 64].map(|()| choices.below(256) as u8)).format()
    };
    assert_eq!(
        (0..200).map(format).collect::<BTreeSet<_>>(),
        BTreeSet::from(Format::ALL)
    );
}

#[test]
fn the_shipped_commands_satisfy_every_provider() {
    for (format, op) in Format::ALL
        .into_iter()
        .flat_map(|format| [(format, Op::Trim), (format, Op::Cutoff)])
    {
        for settings in [
            Settings::cases(1_200),
            Settings {
                turns: Some(10),
                ..Settings::cases(300)
            },
        ] {
            let report = verify(&Shipped::new(op, format.into()), &settings).unwrap();
            // An empty result gives way to a second one, which is debris to the oracle.
            let gave_way = |it: &Finding| {
                it.violation.rule.name == "kept-too-few"
                    && it.features.has(Feature::Debris)
                    && it.features.has(Feature::EmptyText)
            };
            assert!(
                report.passed() && report.findings.iter().all(gave_way),
                "{format}: {report}"
            );
        }
    }
}

#[test]
fn a_provider_takes_every_ordinary_history() {
    for format in Format::ALL {
        let usual = Profile::of(format.layout());
        let profile = Profile {
            features: usual.features.without(Features::UNUSUAL),
            ..usual
        };
        for index in 0..600 {
            let history = profile.history(&mut Seeded::new(3, index));
            let given = Conversation::generate(Some(format), &history).unwrap();
            let document = Document::parse(given.text().unwrap()).unwrap();
            let errors = errors(&document.history(&format.into()).unwrap());
            assert_eq!(errors, [], "{format}: {}", document.text());
        }
    }
}
