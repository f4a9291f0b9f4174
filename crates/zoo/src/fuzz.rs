//! The bodies of the fuzz targets, which `cargo test` runs too, and the way from a crash to a case.

use std::sync::atomic::AtomicBool;

use arbitrary::{Arbitrary, Unstructured};
use trimcheck_cases::{
    Ask, Case, CutoffCase, Feature, Features, Profile, TrimCase, TurnsCase, notation,
};
use trimcheck_formats::Format;
use trimcheck_harness::{Conversation, Error, Levels, Report, Run, Session, Target, examine};

use crate::specimens::TIMEOUT;
use crate::{Core, Specimen, laws};

fn session(target: &dyn Target, levels: Levels) -> Session<'_> {
    static NEVER_STOP: AtomicBool = AtomicBool::new(false);
    let mut session = Session::new(target, TIMEOUT, &NEVER_STOP);
    session.levels = levels;
    session
}

fn holds(case: &Case, run: Result<Run, Error>) -> Result<(), String> {
    let run = run.map_err(|error| error.to_string())?;
    let first = run.violations().next();
    first.map_or(Ok(()), |it| Err(format!("{it}\ncase: {case:?}")))
}

/// Core breaks no rule of the oracle on `case`, and agrees with the brute-force model.
///
/// # Errors
///
/// The first violation, and the case in the notation.
pub fn core_holds(case: &Case) -> Result<(), String> {
    let core = Core::new(None);
    holds(case, session(&core, Levels::default()).run(case))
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
    holds(case, session(&target, specimen.levels()).run_twice(case))
}

/// A generated history in some format, with a budget and options for the file commands.
#[derive(Clone, Debug)]
pub struct FormatCase {
    format: Format,
    case: Case,
    /// The budget, in sixteenths of the request's size.
    sixteenths: u8,
    options: u64,
    disguise: u64,
}

impl Arbitrary<'_> for FormatCase {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let (format, sixteenths, options, disguise) = (
            *bytes.choose(&Format::ALL)?,
            bytes.int_in_range(0..=24)?,
            bytes.arbitrary()?,
            bytes.arbitrary()?,
        );
        let usual = Profile::of(format.layout());
        let features = usual
            .features
            .with(Feature::OddOrder)
            .without(Features::PLAIN.with(Feature::Long));
        Ok(Self {
            format,
            case: Profile { features, ..usual }.case(bytes, &Ask::trim()),
            sixteenths,
            options,
            disguise,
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
        self.written().text().unwrap_or_default().into()
    }

    fn written(&self) -> Conversation {
        Conversation::generate(Some(self.format), &self.case.history).unwrap_or_default()
    }

    /// The request is read and written back unchanged, and what `trim`, `summarize` and
    /// `repair` make of it breaks no rule of the provider that it kept. Nor do they part what
    /// belongs together when it is spelled otherwise, or has parts that no dialect lists.
    ///
    /// # Errors
    ///
    /// The broken law, the request, and its history in the notation.
    pub fn holds(&self) -> Result<(), String> {
        let request = self.request();
        let budget = request.len() as u64 / 4 * u64::from(self.sixteenths) / 16;
        laws::round_trip(request.as_bytes())
            .and_then(|()| laws::edits_hold(self.format, &request, budget, self.options))
            .and_then(|()| laws::disguises_hold(self.format, &request, self.disguise))
            .map_err(|law| {
                format!(
                    "{law}\n{}, budget {budget}: {}",
                    self.format,
                    notation(self.written().entries())
                )
            })
    }
}

/// The fuzz targets whose inputs are cases.
#[derive(Clone, Copy, Debug)]
pub enum FuzzBody {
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
pub fn triage(source: FuzzBody, bytes: &[u8]) -> Result<Report, Error> {
    let input = Unstructured::new(bytes);
    let case = match source {
        FuzzBody::Trim => TrimCase::arbitrary_take_rest(input).map(|it| it.0),
        FuzzBody::Cutoff => CutoffCase::arbitrary_take_rest(input).map(|it| it.0),
        FuzzBody::Turns => TurnsCase::arbitrary_take_rest(input).map(|it| it.0),
        FuzzBody::Zoo(specimen) => Ok(zoo_case(specimen, bytes)),
    }
    .map_err(|error| Error::Usage(error.to_string()))?;
    let (target, levels): (Box<dyn Target>, _) = match source {
        FuzzBody::Zoo(specimen) => (Box::new(specimen.target(None)), specimen.levels()),
        _ => (Box::new(Core::new(None)), Levels::default()),
    };
    examine(&session(&*target, levels), &case)
}
