//! Flags and help.

use std::process::Stdio;

use crate::{command, trimcheck};

#[test]
fn bad_usage_is_exit_2_and_says_what_is_wrong() {
    for (arguments, cause) in [
        ("verify --shard 0/2", "from 1 to N"),
        ("verify --cases 0", "--cases"),
        ("verify --cases 5 --time 1s", "cannot be used with"),
        ("verify --time soon", "--time"),
        ("verify --without cheese", "interleaved"),
        ("verify --deny cheese", "orphan-result"),
        ("verify --preset cheese", "langchain-trim"),
        ("verify --unit turns", "--python"),
        ("verify --python a:b --node a:b", "cannot be used with"),
        ("verify --baseline no-such-folder", "no-such-folder"),
        ("verify --from Cargo.toml", "Cargo.toml"),
        ("verify --save Cargo.toml", "Cargo.toml"),
        ("replay no-such-case.json", "no-such-case.json"),
        ("replay /dev/zero", "at most 64 MiB"),
        ("replay Cargo.toml", "line 1 column"),
        ("replay crates/core/src", "no *.json case"),
        (
            "replay corpus/histories/tail-starts-on-result.json --zoo naive-cutoff",
            "none of the cases suits",
        ),
    ] {
        let ran = trimcheck(arguments);
        assert!(
            ran.code == 2 && ran.stderr.contains(cause),
            "{arguments}: {ran:?}"
        );
    }
}

#[test]
fn a_closed_pipe_does_not_change_the_verdict() {
    for (arguments, code) in [
        ("verify --cases 2000 --zoo naive-suffix", 1),
        ("list zoo", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(code), &b""[..])
        );
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let completions = trimcheck("completions bash").stdout;
    for name in [
        "verify",
        "replay",
        "bench",
        "triage",
        "list",
        "check",
        "trim",
        "cutoff",
        "repair",
        "count",
        "completions",
    ] {
        assert!(
            trimcheck(&format!("{name} --help"))
                .stdout
                .contains(&format!("\n  trimcheck {name} ")),
            "{name}"
        );
        assert!(
            completions.contains(&format!("trimcheck,{name})")),
            "{name}"
        );
    }
    assert!(completions.contains("langchain-trim"));
}

#[test]
fn an_agent_that_sends_nothing_is_told_what_was_set_and_never_sees_a_key() {
    let agent = r#"sh -c 'echo "$OPENAI_API_KEY $GROQ_API_KEY ${XAI_API_KEY-unset} $1" >&2; exit 1' sh '{prompt}; $(true)'"#;
    let mut command = crate::command(&format!("verify --agent --tool f -- {agent}"));
    command
        .env("OPENAI_API_KEY", "real")
        .env("GROQ_API_KEY", "real")
        .env_remove("XAI_API_KEY");
    let ran = crate::Ran::from(command.output().unwrap());
    assert_eq!(ran.code, 2);
    for words in [
        "sent no request",
        "ANTHROPIC_BASE_URL",
        "trimcheck-dummy-key trimcheck-dummy-key unset [m0] sample.; $(true)",
    ] {
        assert!(ran.stderr.contains(words), "{ran:?}");
    }
}

#[test]
fn an_agents_flags_do_not_mix_with_a_trimmers() {
    for arguments in [
        "verify --agent",
        "verify --tool f -- true",
        "verify --agent --unit turns -- true",
        "verify --agent --turns 3 -- true",
        "verify --agent --tool 'f=[1]' -- true",
        "verify --agent --tool f,g -- true",
        r#"verify --agent --tool 'f={"id":123456789012345678901234}' -- true"#,
        "serve --script 'A(c1)'",
        "bench --agent -- true",
        "serve --script 'A!huge'",
    ] {
        let ran = trimcheck(arguments);
        assert!(
            ran.code == 2 && !ran.stderr.contains("no request"),
            "{arguments}: {ran:?}"
        );
    }
}
