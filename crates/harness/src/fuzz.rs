//! The bodies of the fuzz targets, which `cargo test` runs too, and the way from a crash to a case.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use trimcheck_cases::{Ask, Case, CutoffCase, Profile, TrimCase, TurnsCase, notation};
use trimcheck_formats::{Format, laws};
use trimcheck_oracle::Levels;

use crate::judging::{Session, profile_for, render};
use crate::report::{Finding, Report};
use crate::search::minimize;
use crate::targets::{Core, Target};
use crate::zoo::Specimen;
use crate::{Error, Features};

static NEVER_STOP: AtomicBool = AtomicBool::new(false);

fn session(target: &dyn Target, levels: Levels) -> Session<'_> {
    let mut session = Session::new(target, Duration::MAX, &NEVER_STOP);
    session.levels = levels;
    session
}

fn holds(session: &Session, case: &Case) -> Result<(), String> {
    let run = session.run(case).map_err(|error| error.to_string())?;
    let first = run.violations().next();
    first.map_or(Ok(()), |violation| {
        Err(format!("{violation}\ncase: {case:?}"))
    })
}

/// Core breaks no rule of the oracle on `case`, and agrees with the brute-force model.
///
/// # Errors
///
/// The first violation, and the case in the notation.
pub fn core_holds(case: &Case) -> Result<(), String> {
    holds(&session(&Core::new(None, None), Levels::default()), case)
}

/// The case that `bytes` make for a specimen of the zoo.
pub fn zoo_case(specimen: &Specimen, bytes: &[u8]) -> Case {
    specimen.profile().case(
        &mut Unstructured::new(bytes),
        &specimen.target(None).contract().ask,
    )
}

/// A specimen does not show its fault on `case`. A fuzzer that cannot refute this is not working.
///
/// # Errors
///
/// The violation, and the case in the notation.
pub fn zoo_holds(specimen: &Specimen, case: &Case) -> Result<(), String> {
    let target = specimen.target(None);
    let session = session(&target, specimen.levels());
    let mut run = session.run(case).map_err(|error| error.to_string())?;
    session
        .repeat(&mut run, case)
        .map_err(|error| error.to_string())?;
    run.violations().next().map_or(Ok(()), |violation| {
        Err(format!("{violation}\ncase: {case:?}"))
    })
}

/// A generated history in some format, with a budget and options for the file commands.
#[derive(Clone, Debug)]
pub struct FormatCase {
    format: Format,
    case: Case,
    /// The budget, in sixteenths of the request's size.
    sixteenths: u8,
    options: u64,
}

impl Arbitrary<'_> for FormatCase {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let (format, sixteenths, options) = (
            *bytes.choose(&Format::ALL)?,
            bytes.int_in_range(0..=24)?,
            bytes.arbitrary()?,
        );
        let usual = profile_for(&format.into());
        let features = usual
            .features
            .with(crate::Feature::OddOrder)
            .without(Features::PLAIN.with(crate::Feature::Long));
        Ok(Self {
            format,
            case: Profile { features, ..usual }.case(bytes, &Ask::trim()),
            sixteenths,
            options,
        })
    }
}

impl FormatCase {
    /// The request's format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The request, as a list of messages.
    pub fn request(&self) -> String {
        let rendered = render(self.format, &self.case.history);
        let messages: Vec<&str> = rendered
            .iter()
            .filter_map(|entry| entry.verbatim.as_deref())
            .collect();
        format!("[{}]", messages.join(",\n"))
    }

    /// The request is read and written back unchanged, and what `trim`, `cutoff --summary` and
    /// `repair` make of it breaks no rule of the provider that it kept.
    ///
    /// # Errors
    ///
    /// The broken law, the request, and its history in the notation.
    pub fn holds(&self) -> Result<(), String> {
        let request = self.request();
        let budget = request.len() as u64 / 4 * u64::from(self.sixteenths) / 16;
        laws::round_trip(request.as_bytes())
            .and_then(|()| laws::edits_hold(self.format, &request, budget, self.options))
            .map_err(|law| {
                format!(
                    "{law}\n{}, budget {budget}: {}",
                    self.format,
                    notation(&render(self.format, &self.case.history))
                )
            })
    }
}

/// Any bytes go into the JSON reader and come back out unchanged.
///
/// # Errors
///
/// The broken law.
pub fn parse_holds(bytes: &[u8]) -> Result<(), String> {
    laws::round_trip(bytes)
}

/// The fuzz targets whose inputs are cases.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The target `trim`.
    Trim,
    /// The target `cutoff`.
    Cutoff,
    /// The target `turns`.
    Turns,
    /// The target `zoo`, on this specimen.
    Zoo(&'static Specimen),
}

/// Runs the case that a fuzzer's `bytes` stand for, and shrinks each of its failures.
///
/// # Errors
///
/// If the bytes make no case.
pub fn triage(source: Source, bytes: &[u8]) -> Result<Report, Error> {
    let input = Unstructured::new(bytes);
    let case = match source {
        Source::Trim => TrimCase::arbitrary_take_rest(input).map(|it| it.0),
        Source::Cutoff => CutoffCase::arbitrary_take_rest(input).map(|it| it.0),
        Source::Turns => TurnsCase::arbitrary_take_rest(input).map(|it| it.0),
        Source::Zoo(specimen) => Ok(zoo_case(specimen, bytes)),
    }
    .map_err(|error| Error::Usage(error.to_string()))?;
    let (target, levels): (Box<dyn Target>, _) = match source {
        Source::Zoo(specimen) => (Box::new(specimen.target(None)), specimen.levels()),
        _ => (Box::new(Core::new(None, None)), Levels::default()),
    };
    let session = session(&*target, levels);
    let run = session.run(&case)?;
    let mut report = Report::new(session.contract, None);
    report.coverage.count(&run);
    for failure in run.failures {
        let (case, failure, minimality) = minimize(
            &session,
            &session.contract.profile,
            (case.clone(), failure),
            None,
        );
        report
            .findings
            .push(Finding::new(&session, case, failure, minimality));
    }
    report.settle();
    Ok(report)
}
