//! Lists the presets, so that adding one is adding one file, and makes each stand alone.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PRESETS: &str = "adapters/presets";

/// The file of `shared/` that a line of a preset imports.
fn shared_file(line: &str) -> Option<String> {
    match line.strip_prefix("from shared.") {
        Some(import) => Some(format!("{}.py", import.split(' ').next()?)),
        None => Some(
            line.split_once("require(\"./shared/")?
                .1
                .split('"')
                .next()?
                .into(),
        ),
    }
}

/// A preset's text, with each shared file in the place of its import, and no import twice.
fn standalone(preset: &Path) -> io::Result<String> {
    let expand = |line: &str| match shared_file(line) {
        Some(file) => {
            fs::read_to_string(format!("{PRESETS}/shared/{file}")).map(|text| text + "\n")
        }
        None => Ok(line.to_owned()),
    };
    let text = fs::read_to_string(preset)?;
    let whole: io::Result<String> = text.split_inclusive('\n').map(expand).collect();
    let (whole, mut imports) = (whole?, HashSet::new());
    let is_needed = |line: &&str| match line.split(' ').next() {
        Some("from" | "import") => imports.insert(line.to_string()),
        _ => !line.starts_with("# isort:"),
    };
    Ok(whole.split_inclusive('\n').filter(is_needed).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PRESETS}");
    let mut files: Vec<PathBuf> = fs::read_dir(PRESETS)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|it| it == "py" || it == "cjs"));
    files.sort_by_key(|file| file.with_extension(""));
    let mut list = String::from("&[");
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let source = standalone(&file)?;
        write!(list, "Preset {{ file: {name:?}, source: {source:?} }},")?;
    }
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("presets.rs"),
        list + "]",
    )?;
    Ok(())
}
