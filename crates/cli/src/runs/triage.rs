//! `trimcheck triage`.

use std::path::PathBuf;

use trimcheck_harness::Error;
use trimcheck_zoo::Specimen;
use trimcheck_zoo::fuzz::{FuzzBody, triage};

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
    let bytes = std::fs::read(&args.file).map_err(Error::io(&args.file))?;
    let source = match args.source {
        FuzzTarget::Trim => FuzzBody::Trim,
        FuzzTarget::Cutoff => FuzzBody::Cutoff,
        FuzzTarget::Turns => FuzzBody::Turns,
        FuzzTarget::Zoo => FuzzBody::Zoo(args.zoo),
    };
    let mut report = triage(source, &bytes)?;
    crate::advice::add_to(&mut report, None, &crate::caller::Caller::Shell);
    let saved = args
        .save
        .as_ref()
        .map_or(Ok(()), |folder| report.save(folder));
    print(&report.to_string())?;
    saved.map(|()| status(&report))
}
