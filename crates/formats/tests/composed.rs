//! Two histories with every feature between them, composed in each format. `tests/sdks` hands these files to the
//! providers' SDKs. `INSTA_UPDATE=always` writes them again.

use trimcheck_cases::{Entry, Feature, parse_history};
use trimcheck_formats::oracle::{Role, notation};
use trimcheck_formats::{
    CheckOptions, Document, Draft, DraftCall, DraftResult, Format, Part, check,
};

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
    let result = |id: &str, text: String| {
        Part::Result(DraftResult {
            id: id.into(),
            name: "look".into(),
            text,
            ..DraftResult::default()
        })
    };
    let text = |text: &str| Part::Text(text.into());
    let given = |feature, part| layout.holds.has(feature).then_some(part);

    let mut messages = Vec::new();
    messages.extend(
        layout
            .holds
            .has(Feature::System)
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
                parts,
                after_reasoning,
                ..Draft::new(role, at as u32, "")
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

        agrees_with_file(format.name(), &messages);
    }
    insta::assert_snapshot!(shapes);
}

#[test]
fn every_kind_of_content_is_read_back_and_breaks_no_rule() {
    let mut history =
        parse_history("S Sum H A(c1) T(c1) A(c2) T(c2) A(c3) T(c3) A(c4) T(c4) A H").unwrap();
    history[1].traits.compaction = true;
    for (at, entry) in history.iter_mut().enumerate().filter(|&(at, _)| at != 1) {
        let traits = &mut entry.traits;
        (traits.provider_ids, traits.many_tools, traits.call_text) = (true, true, at == 3);
        (traits.parts, traits.image) = (at < 5 || at == 11, [2, 6, 12].contains(&at));
        (traits.failed, traits.denied) = (at == 8, at == 10);
        traits.cache_marker = [0, 3, 6, 12].contains(&at);
    }
    for format in Format::ALL {
        let write = |(entry, marker): (&Entry, u32)| {
            let mut json = String::new();
            format.compose(
                &Entry {
                    marker,
                    ..entry.clone()
                }
                .draft(format.layout()),
                &mut json,
            );
            json
        };
        let messages: Vec<String> = format
            .layout()
            .fit(&history)
            .iter()
            .zip(0..)
            .map(write)
            .collect();
        let document = Document::from_messages(&messages).unwrap();
        let read = document.history(&format.into()).unwrap();
        assert_eq!(check(&read, None, &CheckOptions::default()), [], "{format}");
        assert_eq!(
            read.pins().count() == 1,
            format.layout().holds.has(Feature::Compaction)
        );
        agrees_with_file(&format!("{format}-content"), &messages);
    }
}

fn agrees_with_file(name: &str, messages: &[String]) {
    let path = format!("{}/tests/composed/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let file = format!("[\n{}\n]\n", messages.join(",\n"));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &file).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(&path).unwrap().replace('\r', ""),
        file
    );
}
