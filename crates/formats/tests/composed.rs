//! One history with every feature, composed in each format. `tests/judges` hands these files to the
//! providers' SDKs. `INSTA_UPDATE=always` writes them again.

use trimcheck_formats::oracle::{Role, notation};
use trimcheck_formats::{Document, Draft, DraftCall, DraftResult, Format};

fn compose(format: Format) -> Vec<String> {
    let layout = format.layout();
    let call = |id| DraftCall {
        id,
        name: "look",
        arguments: r#"{"q":"say \"é\""}"#,
    };
    let rows = "row ".repeat(150);
    let (calls, results) = (
        [call("c1"), call("c2")],
        [("c2", rows.as_str()), ("c1", "")].map(|(id, text)| DraftResult {
            id,
            name: "look",
            text,
        }),
    );
    let text = |role, text| Draft::new(role, 0, text);
    let thinking = layout.thinking.then_some("Hm.");

    let mut drafts = Vec::new();
    drafts.extend(
        layout
            .inline_system
            .then(|| text(Role::System, "Be brief.")),
    );
    drafts.extend([
        text(Role::Summary, "They met."),
        text(Role::Human, "Look\tit \"up\" 😀"),
    ]);
    if layout.reasoning_items {
        drafts.push(Draft {
            thinking,
            ..text(Role::Ai, "")
        });
        drafts.push(Draft {
            after_reasoning: true,
            ..text(Role::Ai, "Looking.")
        });
        drafts.extend(calls.chunks(1).map(|calls| Draft {
            calls,
            after_reasoning: true,
            ..text(Role::Ai, "")
        }));
    } else {
        drafts.push(Draft {
            calls: &calls,
            thinking,
            server_tool: layout.server_tools,
            ..text(Role::Ai, "Looking.")
        });
    }
    let beside = if layout.mixed_user_content {
        "And hurry."
    } else {
        ""
    };
    drafts.extend(
        results
            .chunks(if layout.merged_results { 2 } else { 1 })
            .map(|results| Draft {
                results,
                ..text(Role::Tool, beside)
            }),
    );
    // The last call is left without a result, for `repair`.
    let last_call = [call("c3")];
    drafts.extend([
        text(Role::Ai, "Found."),
        text(Role::Human, "Again."),
        Draft {
            calls: &last_call,
            ..text(Role::Ai, "")
        },
        text(Role::Human, "Stop."),
    ]);

    let write = |(serial, draft)| {
        let mut json = String::new();
        format.compose(&Draft { serial, ..draft }, &mut json);
        json
    };
    (0..).zip(drafts).map(write).collect()
}

#[test]
fn composed_messages_read_back_as_drafted() {
    let mut shapes = String::new();
    for format in Format::ALL {
        let messages = compose(format);
        let document = Document::from_messages(&messages).unwrap();
        let history = document.history(&format.into()).unwrap();
        shapes += &format!("{format}: {}\n", notation(&history.oracle_messages()));

        let path = format!(
            "{}/tests/composed/{format}.json",
            env!("CARGO_MANIFEST_DIR")
        );
        let file = format!("[\n{}\n]\n", messages.join(",\n"));
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(&path, &file).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string(&path).unwrap().replace('\r', ""),
            file
        );
    }
    insta::assert_snapshot!(shapes);
}
