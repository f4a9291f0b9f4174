//! Hands the shim to maturin, so that the package and the command share its one copy.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shim = Path::new("../targets/adapters/trimcheck_shim");
    println!("cargo::rerun-if-changed={}", shim.display());
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for entry in fs::read_dir(shim)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), out.join(entry.file_name()))?;
        }
    }
    Ok(())
}
