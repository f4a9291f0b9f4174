//! The claims of `docs/contributing.md` about the code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use trimcheck_formats::Format;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries
            .flat_map(|it| files_below(it.unwrap().path()))
            .collect(),
        Err(_) => vec![path],
    }
}

/// Each line of code below this folder of `crates`, with its file. Comments are left out.
fn code(folder: &str) -> Vec<(PathBuf, String)> {
    let mut lines = Vec::new();
    for file in files_below(Path::new(ROOT).join("crates").join(folder)) {
        let Ok(text) = fs::read_to_string(&file) else {
            continue;
        };
        let code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
        lines.extend(code.map(|line| (file.clone(), line.to_owned())));
    }
    assert!(!lines.is_empty(), "{folder}");
    lines
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| !it.is_alphanumeric() && it != '_')
        .filter(|it| !it.is_empty())
}

/// The page's table: each crate, and the crates that it uses.
fn crates() -> BTreeMap<String, BTreeSet<String>> {
    let row = |line: &str| {
        let cells: Vec<&str> = line.strip_prefix("| `crates/")?.split('|').collect();
        Some((
            words(cells[0]).next()?.into(),
            words(cells[2]).map(String::from).collect(),
        ))
    };
    read("docs/contributing.md")
        .lines()
        .filter_map(row)
        .collect()
}

#[track_caller]
fn assert_none(lines: Vec<(PathBuf, String)>, is_wrong: impl Fn(&Path, &str) -> bool) {
    let wrong: Vec<_> = lines
        .iter()
        .filter(|(file, line)| is_wrong(file, line))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_crates_use_each_other_as_the_page_says() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(ROOT)
        .args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: serde_json::Value =
        serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let mut actual = BTreeMap::new();
    for package in metadata["packages"].as_array().unwrap() {
        let folder = Path::new(package["manifest_path"].as_str().unwrap())
            .parent()
            .unwrap();
        let name = folder.file_name().unwrap().to_str().unwrap();
        let dependencies = package["dependencies"].as_array().unwrap();
        assert!(name != "core" || dependencies.is_empty());
        let used = dependencies.iter().filter(|it| it["kind"].is_null());
        let ours = used.filter_map(|it| match it["name"].as_str()? {
            "trimcheck" => Some("cli"),
            name => name.strip_prefix("trimcheck-"),
        });
        if folder.parent().unwrap().ends_with("crates") {
            actual.insert(name.to_owned(), ours.map(String::from).collect());
        }
    }
    assert_eq!(actual, crates());
}

#[test]
fn each_crate_keeps_off_what_it_must_not_know() {
    const IMPURE: &[&str] = &[
        "process",
        "thread",
        "thread_local",
        "fs",
        "File",
        "env",
        "Instant",
        "SystemTime",
    ];
    for name in crates().keys() {
        let forbidden = match &**name {
            "core" | "oracle" | "cases" | "json" | "formats" | "judge" => IMPURE,
            "harness" | "zoo" => &["process"],
            _ => &[],
        };
        assert_none(code(&format!("{name}/src")), |_, line| {
            let mut unquoted = line.split('"').step_by(2).flat_map(words);
            (name != "provider" && line.contains("::net"))
                || ["TcpStream", "UdpSocket", "client::"]
                    .iter()
                    .any(|it| line.contains(it))
                || (name != "cli" && line.contains("std::os"))
                || unquoted.any(|word| forbidden.contains(&word))
        });
    }
}

#[test]
fn the_harness_decides_no_rule_about_a_history() {
    let about_the_call = [
        "hang",
        "input-mutated",
        "nondeterministic",
        "unexpected-answer",
    ];
    let rules = trimcheck_harness::rules::every()
        .into_iter()
        .map(|it| it.name);
    let rules = rules.filter(|name| !about_the_call.contains(name));
    let constants: Vec<_> = rules
        .map(|it| it.to_uppercase().replace('-', "_"))
        .collect();
    for folder in ["harness/src", "targets/src", "cli/src"] {
        assert_none(code(folder), |_, line| {
            let makes = |rule| ["at", "broken", "about_input"].map(|it| format!("{rule}.{it}("));
            constants
                .iter()
                .flat_map(makes)
                .any(|call| line.contains(&call))
        });
    }
}

#[test]
fn only_the_command_names_its_flags() {
    let names_a_flag = |_: &Path, line: &str| {
        let mut words = line.split([' ', '`', '"', '(']);
        !line.contains(" install ")
            && words.any(|it| {
                it.strip_prefix("--")
                    .is_some_and(|it| it.starts_with(char::is_alphabetic))
            })
            && !line.contains("--depth")
    };
    assert!(
        code("cli/src")
            .iter()
            .any(|(file, line)| names_a_flag(file, line))
    );
    for name in crates().keys().filter(|&name| name != "cli") {
        assert_none(code(&format!("{name}/src")), names_a_flag);
    }
    assert_none(code("targets/adapters"), names_a_flag);
}

#[test]
fn only_the_dialects_and_the_zoo_name_a_format() {
    let variants = Format::ALL.map(|format| format!("Format::{format:?}"));
    for name in crates().keys().filter(|&name| name != "zoo") {
        assert_none(code(&format!("{name}/src")), |file, line| {
            let is_named = line.contains("Format::*")
                || line.contains("Format::{")
                || variants.iter().any(|it| line.contains(it));
            is_named && !file.iter().any(|it| it == "dialects")
        });
    }
}

#[test]
fn a_module_of_formats_uses_only_those_above_it() {
    let lib = read("crates/formats/src/lib.rs");
    let declared = lib
        .lines()
        .filter_map(|it| it.trim_start_matches("pub ").strip_prefix("mod "));
    let modules: Vec<&str> = declared.map(|it| it.trim_end_matches(';')).collect();
    for (nth, module) in modules.iter().enumerate() {
        let is_folder = Path::new(ROOT)
            .join("crates/formats/src")
            .join(module)
            .is_dir();
        let lines = code(&format!(
            "formats/src/{module}{}",
            if is_folder { "" } else { ".rs" }
        ));
        assert_none(lines, |_, line| {
            line.split("crate::").skip(1).any(|path| {
                let mut used = words(path).take(if path.starts_with('{') { usize::MAX } else { 1 });
                path == "{" || used.any(|it| !modules[..=nth].contains(&it))
            })
        });
    }
}

#[test]
fn a_types_name_has_one_meaning() {
    // Core shares no types with the oracle or the formats, so they mirror these.
    let mirrored = [
        "CutoffOptions",
        "Exchange",
        "Keep",
        "Message",
        "Pairing",
        "Role",
        "Split",
        "Strategy",
        "TrimOptions",
        "Units",
    ];
    // Each says what the user has set, under a name that was released.
    let released = ["Settings"];
    let customary = ["Args", "Command", "Error"];
    let mut seen = BTreeSet::new();
    let mut repeated = BTreeSet::new();
    for (_, line) in crates().keys().flat_map(|it| code(&format!("{it}/src"))) {
        let mut words = words(&line).skip_while(|it| ["pub", "crate", "super"].contains(it));
        let declares = match words.next() {
            Some("struct" | "enum" | "trait") => true,
            keyword => keyword == Some("type") && !line.starts_with(' '),
        };
        let name = words.next().filter(|_| declares).map(String::from);
        repeated.extend(name.filter(|name| !seen.insert(name.clone())));
    }
    let expected = mirrored.into_iter().chain(released).chain(customary);
    assert_eq!(repeated, expected.map(String::from).collect());
}

#[test]
fn the_npm_package_has_the_crates_version() {
    let package: serde_json::Value =
        serde_json::from_str(&read("crates/node/package.json")).unwrap();
    assert_eq!(package["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_packages_types_list_every_format() {
    for file in [
        "crates/node/lib/index.d.cts",
        "crates/python/package/trimcheck/_types.py",
    ] {
        let text = read(file);
        assert!(
            Format::ALL
                .iter()
                .all(|it| text.contains(&format!("\"{it}\""))),
            "{file}"
        );
    }
}

#[test]
fn the_files_that_the_docs_name_exist() {
    let pages = files_below(Path::new(ROOT).join("docs")).into_iter();
    let pages = pages.filter(|it| it.extension().is_some_and(|it| it == "md"));
    let page: String = pages.map(read).collect();
    let quoted = page
        .split("```")
        .step_by(2)
        .flat_map(|it| it.split('`').skip(1).step_by(2));
    let paths: Vec<&str> = quoted
        .filter(|it| it.ends_with(".rs") || it.starts_with("crates/"))
        .collect();
    assert!(paths.len() > 20);
    for path in paths {
        let exists = |base: &str| Path::new(ROOT).join(base).join(path).exists();
        assert!(exists("") || exists("crates"), "{path}");
    }
}
