//! `trimcheck verify`.

use std::hash::{BuildHasher, RandomState};
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use trimcheck_harness::{Error, Limit, Settings, Shard, StoredCases, Transcripts, verify};

use super::output::{Finished, ReportArgs};
use super::target::{TargetArgs, Venue, flag_words};
use crate::caller::Caller;
use crate::values::{duration, pointer};

const MOST_TURNS: i64 = 10_000;
const MOST_MESSAGES: usize = 100_000;
const MOST_JOBS: i64 = 1_024;

#[derive(clap::Args)]
pub struct Args {
    /// How many cases to run [default: a few seconds' worth, or 8 seconds of an external target, and more until it has cut 100 times; 200 of an agent, or 24 of its command]
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<NonZeroU64>,
    /// How long to run, such as 30s or 10m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// The same seed gives the same report [default: random, or 0 with --shard]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run only every Nth case, from the Ith on. Give all shards the same --seed
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How many cases to run at once [default: the number of cores, or 1 for an agent's command]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    jobs: Option<u16>,
    /// Generate only histories of this length, such as 10..30
    #[arg(long, value_name = "MIN..MAX", value_parser = lengths, conflicts_with = "turns")]
    messages: Option<RangeInclusive<usize>>,
    /// Play an agent for N steps in each case, feeding the target's output back to it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_TURNS), conflicts_with = "agent")]
    turns: Option<u16>,
    /// Try the cut points of the real histories in this file, in place of generated ones
    #[arg(long, value_name = "FILE", conflicts_with_all = ["without", "messages", "agent"])]
    from: Option<PathBuf>,
    /// Where the request is in each document of --from, as a JSON Pointer
    #[arg(long, value_name = "/json/path", requires = "from", value_parser = pointer)]
    pointer: Option<String>,
    /// Save each new finding as a case in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Findings saved in this folder are known, and do not fail the run
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

fn lengths(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let range = least
        .parse()
        .ok()
        .zip(most.parse().ok())
        .map(|(least, most)| least..=most);
    range
        .filter(|range| !range.is_empty() && *range.start() > 0 && *range.end() <= MOST_MESSAGES)
        .ok_or_else(|| format!("expected MIN..MAX, from 1 to {MOST_MESSAGES}"))
}

pub fn run(args: &Args, venue: Venue, stop: Arc<AtomicBool>) -> Result<Finished, Error> {
    let caller = venue.caller();
    let (levels, timeout) = (args.report.levels()?, args.report.timeout(&args.target));
    let read = |path: &PathBuf| {
        Transcripts::read(
            path,
            args.target.format,
            args.pointer.as_deref().unwrap_or(""),
        )
    };
    let from = args.from.as_ref().map(read).transpose()?;
    // Before the run, so that a folder that cannot be made costs no findings.
    if let Some(path) = &args.save {
        std::fs::create_dir_all(path).map_err(Error::io(path))?;
    }
    let baseline = args
        .baseline
        .as_ref()
        .map(|folder| StoredCases::read(&[folder]))
        .transpose()?;
    let target = args.target.start(
        venue,
        (None, from.as_ref().map(|from| from.format)),
        timeout,
        &stop,
    )?;

    let usual = Settings::cases(0);
    let turns = args
        .turns
        .map(usize::from)
        .or(args.target.zoo.and_then(|specimen| specimen.turns()));
    let settings = Settings {
        // Small enough to type, and to survive JavaScript's numbers.
        seed: args
            .seed
            .or(args.shard.map(|_| 0))
            .unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000_000),
        limit: args.limit(target.pace().limit, turns),
        until_conclusive: args.cases.is_none() && args.time.is_none(),
        for_baseline: args.save.is_some(),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        jobs: args
            .jobs
            .and_then(|jobs| NonZeroUsize::new(jobs.into()))
            .or(args.target.is_agents_command().then_some(NonZeroUsize::MIN))
            .unwrap_or(usual.jobs),
        timeout,
        without: args.report.without.features(),
        messages: args.messages.clone(),
        turns,
        from,
        baseline,
        levels,
        stop,
        ..usual
    };
    let mut report = match caller {
        Caller::Shell => with_progress(&settings, || verify(&*target, &settings))?,
        // The function is the caller's own, and need not be fit for threads.
        Caller::Package { .. } => {
            let jobs = NonZeroUsize::MIN;
            verify(
                &*target,
                &Settings {
                    jobs,
                    ..settings.clone()
                },
            )?
        }
    };
    crate::advice::add_to(&mut report, args.target.program().as_ref(), &caller);
    let saved = args
        .save
        .as_ref()
        .map_or(Ok(()), |folder| report.save(folder));
    args.report.add_commands(
        &mut report,
        &caller,
        &args.target,
        &args.rerun(settings.seed),
    );
    Ok(args.report.finish(report, saved))
}

impl Args {
    /// By default a number of cases is divided by how long each is.
    fn limit(&self, usual: Limit, turns: Option<usize>) -> Limit {
        match (self.cases, self.time, usual) {
            (Some(cases), ..) => Limit::Cases(cases.get()),
            (None, Some(time), _) | (None, None, Limit::Time(time)) => Limit::Time(time),
            (None, None, Limit::Cases(cases)) => {
                let length = self.messages.as_ref().map_or(1, |it| it.end().div_ceil(30));
                Limit::Cases((cases / (turns.unwrap_or(1) * length) as u64).max(cases.min(100)))
            }
        }
    }

    /// The flags that decide which case stands where.
    fn rerun(&self, seed: u64) -> Vec<String> {
        let without = &self.report.without.names;
        let flags = flag_words([
            (
                "--without",
                (!without.is_empty()).then(|| without.join(",")),
            ),
            (
                "--messages",
                self.messages
                    .as_ref()
                    .map(|range| format!("{}..{}", range.start(), range.end())),
            ),
            ("--turns", self.turns.map(|turns| turns.to_string())),
            (
                "--from",
                self.from
                    .as_ref()
                    .map(|path| path.to_string_lossy().into_owned()),
            ),
            (
                "--baseline",
                self.baseline
                    .as_ref()
                    .map(|path| path.to_string_lossy().into_owned()),
            ),
            ("--pointer", self.pointer.clone()),
            ("--seed", Some(seed.to_string())),
        ]);
        [vec!["verify".into()], flags].concat()
    }
}

/// The bar is drawn only on a terminal.
fn with_progress<T>(settings: &Settings, work: impl FnOnce() -> T) -> T {
    let (bar, template) = match settings.limit {
        Limit::Cases(cases) => (
            ProgressBar::new(cases.div_ceil(settings.shard.count)),
            "{wide_bar} {human_pos}/{human_len} cases",
        ),
        Limit::Time(_) => (
            ProgressBar::no_length(),
            "{spinner} {human_pos} cases in {elapsed}",
        ),
    };
    bar.set_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    );
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(Duration::from_millis(100))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                bar.set_position(settings.progress.load(Ordering::Relaxed));
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
