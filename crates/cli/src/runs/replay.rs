//! `trimcheck replay`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use trimcheck_harness::{Error, Op, Settings, StoredCases, replay};

use super::output::{Finished, ReportArgs};
use super::target::{TargetArgs, Venue};

#[derive(clap::Args)]
pub struct Args {
    /// Case files, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

pub fn run(args: &Args, venue: Venue, stop: Arc<AtomicBool>) -> Result<Finished, Error> {
    let caller = venue.caller();
    let (levels, timeout) = (args.report.levels()?, args.report.timeout(&args.target));
    let cases = StoredCases::read(&args.paths)?;
    if cases.is_empty() {
        return Err(Error::File {
            path: args.paths[0].clone(),
            cause: "there is no *.json case in it".into(),
        });
    }
    if cases.op() == Some(Op::Agent) && !args.target.agent {
        return Err(Error::Usage(
            "these are the scripts of a whole agent: pass --agent and each --tool".into(),
        ));
    }
    // Core takes every case as it is. Any other target has one operation and one format.
    let implied = match args.target.is_given() {
        true => (cases.op(), cases.format()),
        false => (None, None),
    };
    let target = args.target.start(venue, implied, timeout, &stop)?;
    let mut report = replay(
        &*target,
        &cases,
        &Settings {
            levels,
            timeout,
            without: args.report.without.features(),
            stop,
            ..Settings::cases(0)
        },
    )?;
    crate::advice::add_to(&mut report, args.target.program().as_ref(), &caller);
    args.report
        .add_commands(&mut report, &caller, &args.target, &[]);
    Ok(args.report.finish(report, Ok(())))
}
