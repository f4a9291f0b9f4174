//! `trimcheck triage`.

use std::path::PathBuf;

use trimcheck_harness::Error;
use trimcheck_harness::fuzz::{Source, triage};
use trimcheck_harness::zoo::Specimen;

use super::Status;
use super::output::{print, status};
use super::target::specimen_parser;

#[derive(clap::Args)]
pub struct Args {
    /// The fuzz target that crashed
    #[arg(value_name = "FUZZ_TARGET")]
    source: FuzzTarget,
    /// The file that libFuzzer wrote
    file: PathBuf,
    /// For the target `zoo`, the specimen that was fuzzed
    #[arg(long, value_name = "NAME", value_parser = specimen_parser(), hide_possible_values = true)]
    #[arg(default_value = "naive-suffix")]
    zoo: &'static Specimen,
    /// Save the shrunk case in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FuzzTarget {
    Trim,
    Cutoff,
    Turns,
    Zoo,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let bytes = std::fs::read(&args.file).map_err(|source| Error::Io {
        path: args.file.clone(),
        source,
    })?;
    let source = match args.source {
        FuzzTarget::Trim => Source::Trim,
        FuzzTarget::Cutoff => Source::Cutoff,
        FuzzTarget::Turns => Source::Turns,
        FuzzTarget::Zoo => Source::Zoo(args.zoo),
    };
    let mut report = triage(source, &bytes)?;
    let saved = args
        .save
        .as_ref()
        .map_or(Ok(()), |folder| report.save(folder));
    print(&report.to_string())?;
    saved.map(|()| status(&report))
}
