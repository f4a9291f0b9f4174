//! Saving, replaying, baselines and real transcripts.

use crate::trimcheck;

const RUN: &str = "verify --json --seed 1 --cases 2000";

#[test]
fn the_printed_command_shows_the_finding_again() {
    let folder = tempfile::tempdir().unwrap();
    let save = format!("--save '{}/it is $here'", folder.path().display());
    for (flags, rule) in [
        (
            "--zoo last-call-closes --without interleaved --shard 2/3",
            "orphan-result",
        ),
        ("--zoo summarizes-open-calls", "orphan-result"),
        (
            "--zoo forgets-task --deny task-lost --format gemini",
            "task-lost",
        ),
    ] {
        for save in ["", &save] {
            let found = trimcheck(&format!("{RUN} {flags} {save}")).finding(rule);
            let command = found["replay"]
                .as_str()
                .unwrap()
                .strip_prefix("trimcheck ")
                .unwrap();
            let again = trimcheck(&format!("{command} --json"));
            assert_eq!(
                (again.code, &again.finding(rule)["output"]),
                (1, &found["output"]),
                "{command}"
            );
        }
    }
}

#[test]
fn a_saved_case_has_the_exact_messages() {
    let folder = tempfile::tempdir().unwrap();
    let found = trimcheck(&format!(
        "{RUN} --zoo naive-suffix --format openai-chat --save '{}'",
        folder.path().display()
    ));
    insta::assert_snapshot!(
        std::fs::read_to_string(found.finding("orphan-result")["saved"].as_str().unwrap()).unwrap()
    );
}

#[test]
fn a_baseline_excuses_known_findings_only_and_names_fixed_ones() {
    let folder = tempfile::tempdir().unwrap();
    let known = folder.path().display();
    assert_eq!(
        trimcheck(&format!("{RUN} --zoo history-wide-ids --save '{known}'")).code,
        1
    );

    let same = trimcheck(&format!(
        "verify --json --seed 2 --cases 5000 --zoo history-wide-ids --baseline '{known}'"
    ));
    assert_eq!(
        (same.code, &same.finding("orphan-result")["known"]),
        (0, &true.into())
    );

    let worse = trimcheck(&format!("{RUN} --zoo naive-suffix --baseline '{known}'"));
    assert_eq!(
        (worse.code, &worse.finding("orphan-result")["input"]),
        (1, &"H A(c1) T(c1)".into())
    );

    let other = trimcheck(&format!("{RUN} --zoo one-too-many --baseline '{known}'"));
    assert_eq!(
        (other.code, &other.finding("over-budget")["known"]),
        (1, &false.into())
    );

    let fixed = trimcheck(&format!(
        "verify --cases 2000 --zoo pair-safe-suffix --baseline '{known}'"
    ));
    assert!(
        fixed.code == 0 && fixed.stdout.contains("fixed: orphan-result in"),
        "{fixed:?}"
    );
}

#[test]
fn replay_leaves_out_the_features_it_is_told_to() {
    let code = |flags| {
        trimcheck(&format!(
            "replay corpus --zoo walks-back-over-results {flags}"
        ))
        .code
    };
    assert_eq!([code(""), code("--without interleaved")], [1, 0]);
}

#[test]
fn real_transcripts_are_cut_at_every_point_and_shrunk_by_deletion() {
    let call = |id: &str| {
        format!(
            r#"{{"role":"assistant","content":[{{"type":"tool_use","id":"{id}","name":"ls","input":{{}}}}]}}"#
        )
    };
    let result = |id: &str| {
        format!(
            r#"{{"role":"user","content":[{{"type":"tool_result","tool_use_id":"{id}","content":"ok"}}]}}"#
        )
    };
    let (ask, answer) = (
        r#"{"role":"user","content":"again"}"#,
        r#"{"role":"assistant","content":"done"}"#,
    );
    let turn = |id: &str| format!("{ask},\r\n{},{},{answer}", call(id), result(id));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        format!(
            "\u{feff}[{ask}]\n\n{{\"messages\":[{},{},{ask}]}}\n",
            turn("toolu_a"),
            turn("toolu_b")
        ),
    )
    .unwrap();
    let from = format!(
        "verify --json --cases 1000 --from '{}'",
        file.path().display()
    );

    let found = trimcheck(&format!("{from} --zoo naive-suffix")).finding("orphan-result");
    assert_eq!(
        (&found["input"], &found["messages"][0]["content"]),
        (&"H A(c1) T(c1)".into(), &"again".into())
    );
    for target in [
        "",
        "--zoo whole-turns",
        "--zoo whole-turns --turns 9",
        "--zoo moves-back",
    ] {
        let ran = trimcheck(&format!("{from} {target}"));
        assert!(
            ran.code == 0 && ran.stdout.contains("2 of 2 transcripts"),
            "{ran:?}"
        );
    }
    let ran = trimcheck(&format!("{from} --zoo starts-on-call"));
    assert!(
        ran.code == 2 && ran.stderr.contains("the target takes gemini"),
        "{ran:?}"
    );
}

#[test]
fn bench_times_each_size_and_judges_the_answers() {
    let ran = trimcheck("bench --json --max-messages 1000 --shape parallel");
    let kept: Vec<_> = ran.json()["sizes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|size| size["kept"].as_u64().unwrap())
        .collect();
    assert_eq!((ran.code, kept), (0, vec![34, 135, 472]));
    let ran = trimcheck("bench --max-messages 300 --shape parallel --zoo naive-suffix");
    assert!(
        ran.code == 1 && ran.stdout.contains("orphan-result"),
        "{ran:?}"
    );
    assert_eq!(
        trimcheck("bench --json --limit 1ns").json()["too_slow"],
        300
    );
}

#[test]
fn a_baseline_hides_only_the_small_cases_that_it_saw_fail() {
    let folder = tempfile::tempdir().unwrap();
    let known = folder.path().display();
    let run = |specimen, flag| {
        let flags = "--allow emptied,system-lost,task-lost";
        trimcheck(&format!(
            "{RUN} --zoo {specimen} {flags} --{flag} '{known}'"
        ))
    };
    // Its fault needs no feature, only a large result that fills the budget exactly.
    assert_eq!(
        run("exact-fit-shortcut", "save").finding("orphan-result")["features"],
        serde_json::json!([])
    );
    assert_eq!(run("exact-fit-shortcut", "baseline").code, 0);

    let worse = run("naive-suffix", "baseline");
    let found = worse.finding("orphan-result");
    assert_eq!(
        (
            worse.code,
            &found["known"],
            &found["shrunk"],
            &found["input"]
        ),
        (
            1,
            &false.into(),
            &"regressed".into(),
            &"H A(c1) T(c1)".into()
        )
    );
    let again = found["replay"]
        .as_str()
        .unwrap()
        .strip_prefix("trimcheck ")
        .unwrap();
    assert!(
        trimcheck(again)
            .stdout
            .contains("passed when the baseline was saved")
    );

    run("naive-suffix", "save");
    assert_eq!(run("naive-suffix", "baseline").code, 0);
}

#[test]
fn a_short_run_is_inconclusive() {
    let ran = trimcheck("verify --zoo pair-safe-suffix --seed 1 --cases 40");
    assert!(
        ran.code == 3 && ran.stdout.contains("a verdict takes 100"),
        "{ran:?}"
    );
    // It cuts nearly every history, so it has enough cuts before it has met all the small ones.
    let lax = "--allow system-lost,task-lost,newest-lost,over-budget";
    let ran = trimcheck(&format!(
        "verify --zoo starts-afresh {lax} --seed 1 --cases 110"
    ));
    assert!(
        ran.code == 3 && ran.stdout.contains("every history of 3 messages"),
        "{ran:?}"
    );
}

/// Each folder holds what a release of that version saved for the specimen of its name.
#[test]
fn cases_of_every_version_open_whole() {
    let folder = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runs"));
    let list = |folder: &std::path::Path| folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let versions = ["version-1", "version-2"]
        .into_iter()
        .flat_map(|it| list(&folder.join(it)));
    let files: Vec<_> = versions.flat_map(|it| list(&it)).collect();
    assert_eq!(files.len(), 10);
    for file in files {
        let saved = std::fs::read_to_string(&file).unwrap();
        let saved: serde_json::Value = serde_json::from_str(&saved).unwrap();
        let specimen = file.parent().unwrap().file_name().unwrap().display();
        let flags = format!("'{}' --json --zoo {specimen}", file.display());
        let rule = saved["finding"]["rule"].as_str().unwrap();
        let found = trimcheck(&format!("replay {flags}")).finding(rule);
        for key in ["output", "features"] {
            assert_eq!(found[key], saved["finding"][key], "{key} of {specimen}");
        }
        let is_exact = saved["messages"].is_null() || found["messages"] == saved["messages"];
        assert!(is_exact, "{specimen}");
        let known = trimcheck(&format!("verify --cases 1 --baseline {flags}")).finding(rule);
        assert_eq!(known["known"], true, "{specimen}");
    }
}
