//! Whether writing to a file could destroy an input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};

/// The start of a file is enough to tell a report from requests.
const SAMPLE_BYTES: u64 = 1 << 16;

pub fn is_input(path: &Path, inputs: &[PathBuf]) -> bool {
    let reads = |input: &PathBuf| {
        if input.as_os_str() == "-" {
            matches!((Handle::stdin(), Handle::from_path(path)), (Ok(stdin), Ok(file)) if stdin == file)
        } else {
            input.is_file() && is_same_file(input, path).unwrap_or(false)
        }
    };
    path.is_file() && inputs.iter().any(reads)
}

/// What comes through a pipe may come from any file that has something in it.
pub fn may_feed_a_pipe(path: &Path, inputs: &[PathBuf]) -> bool {
    let is_pipe = |input: &PathBuf| {
        let metadata = if input.as_os_str() == "-" {
            Handle::stdin().and_then(|stdin| stdin.as_file().metadata())
        } else {
            input.metadata()
        };
        metadata.is_ok_and(|it| !it.is_file() && !it.is_dir())
    };
    path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) && inputs.iter().any(is_pipe)
}

/// Whether it is neither a report of ours nor plain words. Requests may be broken, compressed or
/// buried in a log, so that they cannot be read proves nothing.
pub fn may_hold_requests(path: &Path) -> io::Result<bool> {
    let mut sample = Vec::new();
    File::open(path)?
        .take(SAMPLE_BYTES)
        .read_to_end(&mut sample)?;
    let is_binary = sample.contains(&0);
    let sample = String::from_utf8_lossy(&sample);
    let may_be_json = |line: &str| line.contains('{') || line.trim_start().starts_with('[');
    Ok(is_binary
        || sample
            .lines()
            .any(|line| may_be_json(line) && !is_of_a_report(line)))
}

fn is_of_a_report(line: &str) -> bool {
    let before_any_json = line.split('{').next().unwrap_or_default();
    let is_violation = [": error[", ": warning["]
        .iter()
        .any(|it| before_any_json.contains(it));
    let is_on_a_file = line.starts_with(r#"{"file":""#) && line.contains(r#"","line":"#);
    let is_json = is_on_a_file || line.starts_with(r#"{"cutoff":"#);
    is_violation || (is_json && !line.contains(r#""role":"#))
}
