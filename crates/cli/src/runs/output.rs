//! Prints a report, and writes the files that were asked for.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use trimcheck_harness::{Ending, Error, Feature, Features, Levels, Report};

use super::Status;
use super::target::{TargetArgs, flag_words};
use crate::caller::Caller;
use crate::levels::LevelArgs;
use crate::values::{duration, one_of};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const AGENTS_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct WithoutArgs {
    /// Leave out this feature, or all that are `unusual` or of a `bad-day` (see `trimcheck list features`)
    #[arg(
        long = "without",
        id = "without",
        value_name = "FEATURE",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    #[arg(value_parser = one_of(Feature::ALL.iter().map(|it| it.name()).chain(Features::GROUPS), |name| name))]
    pub names: Vec<&'static str>,
}

impl WithoutArgs {
    pub fn features(&self) -> Features {
        let named = self.names.iter().flat_map(|name| Features::named(name));
        named.fold(Features::PLAIN, Features::and)
    }
}

/// The flags that `verify` and `replay` share.
#[derive(clap::Args)]
#[command(next_help_heading = "Judging and reporting")]
pub struct ReportArgs {
    /// How long one call of the target may take [default: 5s, or 60s for an agent]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub without: WithoutArgs,
    #[command(flatten)]
    levels: LevelArgs,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl ReportArgs {
    pub fn timeout(&self, target: &TargetArgs) -> Duration {
        let usual = if target.agent {
            AGENTS_TIMEOUT
        } else {
            DEFAULT_TIMEOUT
        };
        self.timeout.unwrap_or(usual)
    }

    pub fn levels(&self) -> Result<Levels, Error> {
        self.levels.levels().map_err(Error::Usage)
    }

    /// Gives each finding the command that shows it again: its file if it has one, else `rerun` up
    /// to its case.
    pub fn add_commands(
        &self,
        report: &mut Report,
        caller: &Caller,
        target: &TargetArgs,
        rerun: &[String],
    ) {
        for finding in &mut report.findings {
            let mut words: Vec<String> = match (&finding.saved, finding.case_index) {
                (Some(path), _) => vec!["replay".into(), as_argument(path)],
                (None, Some(index)) => {
                    [rerun, &["--cases".into(), (index + 1).to_string()]].concat()
                }
                (None, None) => continue,
            };
            let rule = finding.violation.rule;
            words.extend(flag_words([
                (
                    "--timeout",
                    self.timeout
                        .map(|time| humantime::format_duration(time).to_string()),
                ),
                // Over many turns or requests an error ends a case, so what is allowed decides how far one gets.
                (
                    "--allow",
                    self.levels
                        .allowed()
                        .filter(|_| finding.case.turns || target.agent),
                ),
                ("--deny", self.levels.denies(rule).then(|| rule.name.into())),
            ]));
            words.extend(target.words());
            finding.replay = caller.call(&words);
        }
    }

    /// Writes the JUnit file, if one is asked for. `saved` is how saving the findings went.
    pub fn finish(&self, report: Report, saved: Result<(), Error>) -> Finished {
        let write = |path: &PathBuf| {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let written = folder.and_then(|()| std::fs::write(path, report.to_junit()));
            written.map_err(Error::io(path))
        };
        let written = self.junit.as_ref().map_or(Ok(()), write).and(saved);
        Finished { report, written }
    }

    pub fn print(&self, Finished { report, written }: Finished) -> Result<Status, Error> {
        print(&if self.json {
            report.to_json() + "\n"
        } else {
            report.to_string()
        })?;
        written.map(|()| status(&report))
    }
}

/// A report is shown even if its files could not be written.
pub struct Finished {
    pub report: Report,
    pub written: Result<(), Error>,
}

fn as_argument(path: &Path) -> String {
    let path = path.to_string_lossy();
    if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.into_owned()
    }
}

pub fn status(report: &Report) -> Status {
    match report.ending {
        Ending::Failed(_) => Status::CouldNotRun,
        _ if report.errors() > 0 => Status::Violations,
        Ending::Interrupted => Status::Interrupted,
        _ if report.passed() => Status::Passed,
        _ => Status::Inconclusive,
    }
}

/// A reader that has left does not change the verdict.
pub fn print(text: &str) -> Result<(), Error> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => Err(Error::Io {
            path: "standard output".into(),
            source,
        }),
        _ => Ok(()),
    }
}
