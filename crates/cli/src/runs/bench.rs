//! `trimcheck bench`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::ProgressBar;
use trimcheck_harness::bench::{Sizing, measure};
use trimcheck_harness::{Error, Workload};

use super::Status;
use super::output::print;
use super::target::{TargetArgs, Venue};
use crate::values::{duration, one_of};

#[derive(clap::Args)]
pub struct Args {
    /// The shape of the histories
    #[arg(long, default_value = "chat", value_parser = one_of(Workload::ALL, |workload| workload.name()))]
    shape: Workload,
    /// The longest history [default: 100000, or 1000000 for the built-in core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..=3_000_000))]
    max_messages: Option<u32>,
    /// Stop growing when one call would take longer than this
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = duration)]
    limit: Duration,
    /// Print the table as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, stop: &AtomicBool) -> Result<Status, Error> {
    if args.target.agent {
        return Err(Error::Usage(
            "bench times a trimmer, and takes no --agent".into(),
        ));
    }
    let target = args
        .target
        .start(Venue::Apart, (None, None), args.limit, stop)?;
    let usual_most = if target.contract().format.is_some() {
        100_000
    } else {
        1_000_000
    };
    let most_messages = args.max_messages.unwrap_or(usual_most) as usize;
    let spinner = ProgressBar::new_spinner();
    let on_size = |size| spinner.set_message(format!("timing {size} messages"));
    let growth = measure(
        &*target,
        Sizing {
            workload: args.shape,
            most_messages,
            limit: args.limit,
        },
        stop,
        on_size,
    );
    spinner.finish_and_clear();
    let growth = growth?;
    print(&if args.json {
        growth.to_json() + "\n"
    } else {
        growth.to_string()
    })?;
    Ok(match (growth.has_errors(), stop.load(Ordering::Relaxed)) {
        (true, _) => Status::Violations,
        (false, true) => Status::Interrupted,
        (false, false) if growth.rows.iter().all(|row| row.kept.is_none()) => Status::Inconclusive,
        (false, false) => Status::Passed,
    })
}
