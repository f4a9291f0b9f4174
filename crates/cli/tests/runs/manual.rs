//! The README and the docs say what the program does.
//!
//! Each `$ ` line of a `console` block is run, and must print the lines after it. A line `...` stands
//! for any number of lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use trimcheck_harness::{Feature, Features, rules};
use trimcheck_targets::Preset;

use crate::ROOT;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        [line, rest @ ..] => {
            actual
                .first()
                .is_some_and(|first| first.trim_end() == *line)
                && matches(rest, &actual[1..])
        }
    }
}

/// Runs the blocks that need an interpreter, or those that do not. Each page has a folder of its own,
/// with the examples and the corpus in it.
fn run_blocks(with_interpreters: bool) {
    let binary = Path::new(env!("CARGO_BIN_EXE_trimcheck")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    let (mut ran, mut wrong) = (0, Vec::new());
    for file in pages() {
        let (text, folder) = (
            fs::read_to_string(&file).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        assert!(
            Command::new("cp")
                .current_dir(ROOT)
                .args(["-R", "examples", "corpus"])
                .arg(folder.path())
                .status()
                .unwrap()
                .success()
        );
        for block in text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap())
        {
            let needs_interpreter = ["--python", "--node", "--preset", "perl ", "python3 "]
                .iter()
                .any(|word| block.contains(word));
            for example in block
                .split("\n$ ")
                .skip(1)
                .filter(|_| needs_interpreter == with_interpreters)
            {
                let mut lines = example.lines().map(str::trim_end);
                let script = format!("exec 2>&1\n{}", lines.next().unwrap());
                let output = Command::new("sh")
                    .args(["-c", &script])
                    .current_dir(&folder)
                    .env("PATH", &path)
                    .output()
                    .unwrap();
                let printed = String::from_utf8(output.stdout).unwrap();
                if !matches(
                    &lines.collect::<Vec<_>>(),
                    &printed.lines().collect::<Vec<_>>(),
                ) {
                    wrong.push(format!(
                        "{}:\n$ {example}\n--- it prints:\n{printed}",
                        file.display()
                    ));
                }
                ran += 1;
            }
        }
    }
    assert!(ran > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_examples_print_what_the_docs_show() {
    run_blocks(false);
}

#[test]
#[ignore = "needs python3, node and perl, and the presets' packages"]
fn the_examples_with_interpreters_print_what_the_docs_show() {
    run_blocks(true);
}

#[test]
fn the_docs_list_every_rule_feature_and_preset() {
    let (rules_page, cases_page, presets_page) = (
        page("docs/rules.md"),
        page("docs/how-it-tests.md"),
        page("docs/guide.md"),
    );
    let rows = |page: &str, heading: &str| {
        let section = page.split("\n## ").find(|it| it.starts_with(heading));
        section
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("| `"))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let own_rules = trimcheck_formats::oracle::rules::ALL
        .iter()
        .chain(rules::ALL);
    let expected: Vec<_> = own_rules
        .map(|rule| format!("| `{}` | {} | {} |", rule.name, rule.level, rule.meaning))
        .collect();
    assert_eq!(rows(&rules_page, "The rules"), expected);
    assert_eq!(
        rows(&cases_page, "Features"),
        Feature::ALL
            .iter()
            .map(|&it| {
                let kind = if Features::UNUSUAL.has(it) {
                    "unusual"
                } else {
                    ""
                };
                format!("| `{it}` | {kind} | {} |", it.meaning())
            })
            .collect::<Vec<_>>()
    );
    assert!(Preset::ALL.iter().all(
        |preset| presets_page.contains(&format!("`{}`", preset.name()))
            && preset.install().is_some()
    ));
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let readme = page("README.md");
    for file in pages() {
        let text = fs::read_to_string(&file).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                link.starts_with("http") || file.parent().unwrap().join(link).exists(),
                "{link} in {}",
                file.display()
            );
        }
        let name = file.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "{name}"
        );
    }
}
