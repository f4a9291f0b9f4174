//! Replays `corpus/requests`.

use trimcheck_harness::RequestCase;

#[test]
fn every_case_gives_its_answer_and_a_wrong_answer_is_noticed() {
    let mut replayed = 0;
    for entry in std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../corpus/requests"
    ))
    .unwrap()
    {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(
            serde_json::from_str::<RequestCase>(&text).unwrap().replay(),
            Ok(()),
            "{}",
            path.display()
        );

        let mut spoiled: serde_json::Value =
            serde_json::from_str(&text.replace(r"\ud83d", "")).unwrap();
        spoiled["request"] =
            serde_json::json!([{"role": "tool", "tool_call_id": "x", "content": ""}]);
        let case: RequestCase = serde_json::from_str(&spoiled.to_string()).unwrap();
        assert!(
            case.replay().is_err() || text.contains("the summary is empty"),
            "{} passes with another request",
            path.display()
        );
        replayed += 1;
    }
    assert!(replayed >= 30);
}
