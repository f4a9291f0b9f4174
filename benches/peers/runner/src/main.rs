//! The Rust side of the peer benchmark. `run.py` calls it as `runner COMMAND HISTORY.json`.

mod contenders;
mod history;
mod judge;

use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde::de::IgnoredAny;
use serde_json::json;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [command, path] = &arguments[..] else {
        bail!("usage: runner time|tails|judge|check|skip|tokenize HISTORY.json");
    };
    let text = std::fs::read_to_string(path).with_context(|| format!("reading {path}"))?;
    if command == "skip" {
        serde_json::from_str::<IgnoredAny>(&text)?;
        return Ok(());
    }
    let history: Vec<history::Message> =
        serde_json::from_str(&text).with_context(|| format!("parsing {path}"))?;
    let result = match command.as_str() {
        "time" => json!(contenders::time_all(&history)?),
        "tails" => json!(contenders::time_short_tails(&history)?),
        "judge" => {
            let answers: Vec<judge::Answer> = serde_json::from_reader(std::io::stdin().lock())?;
            let verdicts = answers.iter().map(|answer| answer.broken_rules(&history));
            json!(verdicts.collect::<Vec<_>>())
        }
        "check" => json!(judge::check(&history)),
        "tokenize" => {
            // Loading the vocabulary is part of what the tokenizer costs.
            let start = Instant::now();
            let tokenizer = bpe_openai::o200k_base();
            let texts = history.iter().flat_map(history::Message::texts);
            let tokens: usize = texts.map(|text| tokenizer.count(text)).sum();
            json!({"seconds": start.elapsed().as_secs_f64(), "tokens": tokens})
        }
        _ => bail!("unknown command {command}"),
    };
    println!("{result}");
    Ok(())
}
