//! Parsing, quoting and rewriting, held to serde_json.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimcheck_json::{MAX_DEPTH, Rewrite, Tape, quoted};

#[test]
fn any_set_of_elements_can_be_removed() {
    let tape = Tape::parse("[ 0 , 1,\n2 ]").unwrap();
    for removed in 0..8 {
        let mut rewrite = Rewrite::default();
        let mut left = Vec::new();
        for (index, item) in tape.root().items().enumerate() {
            if removed >> index & 1 == 1 {
                rewrite.remove(item)
            } else {
                left.push(index)
            }
        }
        assert_eq!(
            serde_json::from_str::<Vec<usize>>(&rewrite.apply(tape.root())).unwrap(),
            left
        );
    }
}

#[test]
fn untouched_members_keep_their_spelling() {
    let tape = Tape::parse(r#"{"a,": 1.50, "b": [ "\u00e9" ], "c": null}"#).unwrap();
    let (root, mut rewrite) = (tape.root(), Rewrite::default());
    rewrite.prepend(root.get("b").unwrap(), vec!["0".into()]);
    rewrite.set(root, "c", "true".into());
    rewrite.set(root, "d", "[]".into());
    assert_eq!(
        rewrite.apply(root),
        r#"{"a,": 1.50, "b": [0, "\u00e9" ], "c": true,"d":[]}"#
    );
}

#[test]
fn a_key_is_found_however_it_is_spelled() {
    for filler in [0, 5_000] {
        let filler = r#""":0,"#.repeat(filler);
        for (written, asked) in [
            ("toolCallId", "tool_call_id"),
            ("pos_x", "posX"),
            ("posX", "pos_x"),
            (r"\u0072ol\u0065", "role"),
            ("é", "é"),
            ("k", "k"),
        ] {
            let tape = Tape::parse(format!(r#"[{{{filler}"{written}":7}},8]"#)).unwrap();
            let [object, next] = Vec::from_iter(tape.root().items())[..] else {
                panic!("{written}");
            };
            assert_eq!((object.word(asked), next.raw()), ("7".into(), "8"));
            assert!(!object.has("other") && !tape.root().has(asked));
        }
    }
}

#[test]
fn quoting_is_undone_by_serde_json() {
    let text: String = ('\0'..'\u{200}').collect();
    assert_eq!(
        serde_json::from_str::<String>(&quoted(&text)).unwrap(),
        text
    );
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let nested = |depth| Tape::parse("[".repeat(depth) + &"]".repeat(depth));
    assert!(nested(MAX_DEPTH).is_ok());
    assert_eq!(nested(MAX_DEPTH + 1).unwrap_err().offset, MAX_DEPTH);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn accepts_what_serde_json_accepts(tokens in prop::collection::vec(prop::sample::select(&[
        "{", "}", "[", "]", ",", ":", "\"", "\"a\"", "\"k\":", "\\", "\\u00e9", "\\n", "0", "12", "-", ".", "e",
        "true", "null", " ", "\n", "é",
    ][..]), 0..9)) {
        let text = tokens.concat();
        let theirs = serde_json::from_str::<serde::de::IgnoredAny>(&text);
        prop_assert_eq!(Tape::parse(text.as_str()).is_ok(), theirs.is_ok(), "{}", text);
    }
}
