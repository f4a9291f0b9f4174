//! One history with every feature, composed in each format. `tests/sdks` hands these files to the
//! providers' SDKs. `INSTA_UPDATE=always` writes them again.

use trimcheck_cases::Feature;
use trimcheck_formats::oracle::{Role, notation};
use trimcheck_formats::{Document, Draft, DraftCall, Format, Part};

fn compose(format: Format) -> Vec<String> {
    let layout = format.layout();
    let call = |id: &str| {
        Part::Call(DraftCall {
            id: id.into(),
            name: "look".into(),
            arguments: r#"{"q":"say \"é\""}"#.into(),
            is_invalid: false,
        })
    };
    let result = |id: &str, text: String| Part::Result {
        id: id.into(),
        name: "look".into(),
        text,
    };
    let text = |text: &str| Part::Text(text.into());
    let given = |feature, part| layout.holds.has(feature).then_some(part);

    let mut messages = Vec::new();
    messages.extend(
        layout
            .inline_system
            .then(|| (Role::System, vec![text("Be brief.")])),
    );
    messages.push((Role::Summary, vec![text("They met.")]));
    messages.push((Role::Human, vec![text("Look\tit \"up\" 😀")]));
    let looking = [
        given(Feature::Thinking, Part::Thinking("Hm.".into())),
        given(Feature::ServerTools, Part::ServerTool),
    ];
    let looking: Vec<_> = looking
        .into_iter()
        .flatten()
        .chain([text("Looking."), call("c1"), call("c2")])
        .collect();
    let results = [
        result("c2", "row ".repeat(150)),
        result("c1", String::new()),
    ];
    let results: Vec<_> = results
        .into_iter()
        .chain(given(Feature::Mixed, text("And hurry.")))
        .collect();
    let reasoned = messages.len()..messages.len() + looking.len();
    for (role, parts, is_split) in [
        (Role::Ai, looking, layout.split_calls),
        (Role::Tool, results, !layout.merged_results),
    ] {
        let pieces = parts.chunks(if is_split { 1 } else { usize::MAX });
        messages.extend(pieces.map(|parts| (role, parts.to_vec())));
    }
    // The last call is left without a result, for `repair`.
    messages.extend([
        (Role::Ai, vec![text("Found.")]),
        (Role::Human, vec![text("Again.")]),
        (Role::Ai, vec![call("c3")]),
        (Role::Human, vec![text("Stop.")]),
    ]);

    let write = |(at, (role, parts))| {
        let after_reasoning = layout.reasoning_items && reasoned.contains(&at);
        let mut json = String::new();
        format.compose(
            &Draft {
                role,
                serial: at as u32,
                parts,
                after_reasoning,
            },
            &mut json,
        );
        json
    };
    messages.into_iter().enumerate().map(write).collect()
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
