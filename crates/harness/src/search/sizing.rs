//! Before the random cases: at what size a target begins to cut, and whether it ever stops growing.
//! None of this is needed where the harness chooses a budget and holds the target to it.

use trimcheck_cases::{Ask, Case, Feature, Features, Profile, Size, Workload, with_number};
use trimcheck_judge::rules::{LOOP_NOT_SHRUNK, SUMMARIES_PILE_UP, UNBOUNDED_GROWTH};
use trimcheck_judge::{BudgetUnit, Op};
use trimcheck_oracle::{Level, Rule};

use super::{Settings, scripts};
use crate::Error;
use crate::report::{Finding, Minimality, Report};
use crate::session::{Failure, Run, Session, Source};

/// How many of the last messages a target is asked to keep.
const TAIL: usize = 4;
/// The steps in which to see whether summaries pile up, more if they still grow, for a target that cuts by this rung.
const SUMMARIZING: ([usize; 2], usize) = ([400, 4_000], 4);
/// The steps in which to see whether what is kept still grows, and the last rung to see that on.
const GROWING: (usize, usize) = (12, 13);

/// Adds the findings that take a very large history. Returns the sizes at which the target begins
/// to cut, or to cut more, where ordinary histories are too small.
pub(super) fn survey(
    session: &Session,
    profile: &Profile,
    settings: &Settings,
    report: &mut Report,
) -> Result<Vec<Size>, Error> {
    let contract = session.contract;
    if contract.is_agent {
        return scripts::sizes(session, profile, report);
    }
    let is_fixed = !contract.ask.numbers().is_empty();
    let is_bounded = contract.judges_budget() && contract.unit != BudgetUnit::Turns;
    if contract.ask.like().is_none() || (is_bounded && !is_fixed) {
        return Ok(Vec::new());
    }
    let mut survey = Survey {
        session,
        features: profile.features,
        drops: false,
        report,
    };
    let Some(rung) = survey.first_cut()? else {
        return Ok(Vec::new());
    };
    let vast = Features::from_slice(&[Feature::Long, Feature::Huge]);
    if !is_bounded && settings.shard.number == 1 && vast.is_within(profile.features) {
        if profile.features.has(Feature::ToolLoop) {
            survey.one_long_loop(rung)?;
        }
        if profile.turns.is_some() && !contract.judges_budget() {
            survey.many_summaries(rung)?;
            survey.endless_chat(rung)?;
        }
    }
    let mut sizes = Vec::from_iter((rung > 0).then(|| Size::rung(rung)));
    // With a budget, what a limit of the target's own drops would count as lost.
    if contract.unit == BudgetUnit::None {
        sizes.extend(survey.second_cut(rung)?);
    }
    Ok(sizes)
}

struct Survey<'a, 's> {
    session: &'a Session<'s>,
    features: Features,
    /// Whether it dropped a message of a chat, and so means to limit a history's size.
    drops: bool,
    report: &'a mut Report,
}

impl Survey<'_, '_> {
    /// The first rung at which the target drops a message or fails, or else at which it shortens one.
    /// A fixed budget must be met, wherever the target begins.
    fn first_cut(&mut self) -> Result<Option<usize>, Error> {
        let contract = self.session.contract;
        let fixed = contract
            .ask
            .numbers()
            .first()
            .filter(|_| contract.judges_budget());
        let mut shortens = None;
        for (rung, size) in Size::ladder().enumerate() {
            if let Some(&budget) = fixed {
                let history = size.regular(Workload::Chat, self.features);
                let given = self.session.write(&Source::Generated, &history)?;
                if self.session.with_scale(&given, |it| it.total()) > budget.into() {
                    return Ok(Some(rung));
                }
                self.report.coverage.largest_uncut = Some(Size::of(&history));
                continue;
            }
            let (case, run) = self.play(size, Workload::Chat, None)?;
            let has_answer = run.last.as_ref().is_some_and(|it| it.output.is_some());
            if run.timed_out {
                break;
            } else if run.dropped || run.has_error() || !has_answer {
                self.drops = run.dropped;
                return Ok(Some(rung));
            }
            shortens = shortens.or(run.cut.then_some(rung));
            self.report.coverage.largest_uncut = (!run.cut).then(|| Size::of(&case.history));
        }
        Ok(shortens)
    }

    /// A cut that ignores the length of texts may hide a window behind it. So the texts grow on, in
    /// as many messages, until the target keeps another number of them.
    fn second_cut(&mut self, rung: usize) -> Result<Option<Size>, Error> {
        let (len, mut kept_at_first) = (Size::rung(rung).len, None);
        for (climbed, size) in Size::ladder().skip(rung).enumerate() {
            let size = Size { len, ..size };
            let (_, run) = self.play(size, Workload::Chat, None)?;
            let kept = (run.last.as_ref()).and_then(|it| Some(it.output.as_ref()?.messages.len()));
            if run.timed_out {
                break;
            } else if *kept_at_first.get_or_insert(kept) != kept {
                // If it keeps fewer at once, the first cut was the window.
                return Ok((climbed > 1).then_some(size));
            }
        }
        Ok(None)
    }

    fn one_long_loop(&mut self, rung: usize) -> Result<(), Error> {
        for size in [Size::rung(rung)].into_iter().chain(Size::ladder().last()) {
            let (case, run) = self.play(size, Workload::ToolLoop, None)?;
            // Shortening is enough for a target that never does more, or that halves the loop so
            // and is then near its own limit.
            let is_near_limit = run.left_cost <= (size.cost / 2).min(2 * Size::rung(rung).cost);
            let is_enough = run.cut && (!self.drops || is_near_limit);
            if run.dropped || is_enough || self.adds(LOOP_NOT_SHRUNK, case, &run)? {
                break;
            }
        }
        Ok(())
    }

    fn many_summaries(&mut self, rung: usize) -> Result<(), Error> {
        let (contract, (lengths, last_rung)) = (self.session.contract, SUMMARIZING);
        if rung > last_rung || !(contract.summarizes || contract.op() == Some(Op::Cutoff)) {
            return Ok(());
        }
        for steps in lengths {
            let Size { len, cost } = Size::rung(rung);
            // A chat has two steps in four messages.
            let longer = len + 2 * steps + TAIL;
            let size = Size {
                len: longer,
                cost: cost * longer as u64 / len as u64,
            };
            let (case, run) = self.play(size, Workload::Chat, Some(steps))?;
            let still_grows = |it: &Failure| {
                it.violation.rule == SUMMARIES_PILE_UP && it.witness.step == Some(steps)
            };
            let level = run
                .failures
                .iter()
                .filter(|it| still_grows(it))
                .map(|it| it.violation.level)
                .min();
            if level != Some(Level::Warning) {
                return self.adds(SUMMARIES_PILE_UP, case, &run).map(drop);
            }
        }
        Ok(())
    }

    /// Climbs for as long as what is kept grows with what was given.
    fn endless_chat(&mut self, rung: usize) -> Result<(), Error> {
        let (mut kept_before, (steps, last_rung)) = (0, GROWING);
        for rung in (rung..=last_rung).filter(|it| (last_rung - it) % 2 == 0) {
            let (case, run) = self.play(Size::rung(rung), Workload::Chat, Some(steps))?;
            let kept = (run.last.as_ref()).and_then(|it| Some(it.output.as_ref()?.cost));
            let is_found = self.adds(UNBOUNDED_GROWTH, case, &run)?;
            match kept.filter(|kept| kept * 2 > kept_before * 3) {
                Some(kept) if !is_found && !run.has_error() => kept_before = kept,
                _ => break,
            }
        }
        Ok(())
    }

    fn play(
        &mut self,
        size: Size,
        workload: Workload,
        steps: Option<usize>,
    ) -> Result<(Case, Run), Error> {
        if self.session.patience.is_stopped() {
            return Err(Error::Interrupted);
        }
        let (ask, history) = (
            &self.session.contract.ask,
            size.regular(workload, self.features),
        );
        let given = self.session.write(&Source::Generated, &history)?;
        let len = given.entries().len();
        let terms = self.session.with_scale(&given, |scale| match ask {
            Ask::Like(like) => {
                let tail = || scale.aim(&Vec::from_iter(len.saturating_sub(TAIL)..len));
                with_number(like, || tail() + scale.believable_budget(), TAIL)
            }
            _ => ask.cut(0, len, &|_| 0),
        });
        let case = Case {
            turns: steps.is_some(),
            last_steps: steps,
            ..Case::new(history, terms)
        };
        let run = self.session.play(&given, &case)?;
        if run.timed_out {
            self.report.coverage.too_slow_at = Some(Size::of(&case.history));
        }
        Ok((case, run))
    }

    /// Adds the gravest finding of `rule`, if there is one. Random cases find the other rules.
    fn adds(&mut self, rule: Rule, case: Case, run: &Run) -> Result<bool, Error> {
        let of_rule = run.failures.iter().filter(|it| it.violation.rule == rule);
        let Some(failure) = of_rule.max_by_key(|it| it.witness.step) else {
            return Ok(false);
        };
        let (op, features) = (Op::of(&case.terms), failure.features(&case));
        let is_known = |it: &Finding| it.explains(op, failure.offence(), features);
        let is_at_the_end = failure.witness.step == run.last.as_ref().and_then(|it| it.step);
        if is_at_the_end && !self.report.findings.iter().any(is_known) {
            let (source, minimality) = (&Source::Generated, Minimality::Vast);
            let finding = Finding::new(self.session, source, case, failure.clone(), minimality)?;
            self.report.findings.push(Finding {
                case_index: Some(0),
                ..finding
            });
        }
        Ok(true)
    }
}
