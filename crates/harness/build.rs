//! Lists the presets, so that adding one is adding one file.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=adapters/presets");
    let mut files: Vec<PathBuf> = fs::read_dir("adapters/presets")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|it| it == "py" || it == "cjs"));
    files.sort_by_key(|file| file.with_extension(""));
    let mut list = String::from("&[");
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        write!(
            list,
            "Preset {{ file: {name:?}, source: include_str!({:?}) }},",
            file.canonicalize()?
        )?;
    }
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("presets.rs"),
        list + "]",
    )?;
    Ok(())
}
