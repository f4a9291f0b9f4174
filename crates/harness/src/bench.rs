//! Times a target on longer and longer histories, and judges each answer.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use trimcheck_cases::{Ask, Case, Workload, with_number};
use trimcheck_oracle::{CutoffTerms, Keep, Level, Terms, TrimTerms, Violation, rules};

use crate::Error;
use crate::report::terminal_safe;
use crate::report::text::grouped;
use crate::session::{Session, Source};
use crate::target::Target;

/// Each is about 3.2 times the one before.
const SIZES: [usize; 9] = [
    100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000,
];
/// A size is timed again until this much time has gone, and the least counts.
const TIME_PER_SIZE: Duration = Duration::from_millis(300);
const MOST_REPEATS: usize = 50;

/// What to measure.
#[derive(Clone, Copy, Debug)]
pub struct Sizing {
    /// The shape of the histories.
    pub workload: Workload,
    /// The longest history.
    pub most_messages: usize,
    /// No size is begun whose one call is expected to take longer.
    pub limit: Duration,
}

/// One size.
#[derive(Clone, Debug)]
pub struct Row {
    /// How many messages the target was given.
    pub messages: usize,
    /// How many it returned, if it returned a history.
    pub kept: Option<usize>,
    /// The quickest call.
    pub time: Duration,
    /// The errors in its answer.
    pub errors: Vec<Violation>,
}

impl Row {
    fn broken_rules(&self) -> Vec<&str> {
        self.errors.iter().map(|error| error.rule.name).collect()
    }
}

/// How a target's time grows. Its `Display` is a table.
#[derive(Clone, Debug)]
pub struct Growth {
    /// What was timed.
    pub target: String,
    /// On what.
    pub workload: Workload,
    /// The sizes that were reached.
    pub rows: Vec<Row>,
    /// The first size that was too slow to try or to finish.
    pub too_slow: Option<usize>,
}

/// Times `target` with room for half of each history. `on_size` is told of each size as it begins.
///
/// # Errors
///
/// If the target cannot be started again or its counter fails. Being stopped only ends the table.
pub fn measure(
    target: &dyn Target,
    sizing: Sizing,
    stop: &AtomicBool,
    mut on_size: impl FnMut(usize),
) -> Result<Growth, Error> {
    // The expectation can be out, and the JSON takes time that is not the function's.
    let timeout = sizing.limit.saturating_mul(4).max(Duration::from_secs(10));
    let session = Session::new(target, timeout, stop);
    let name = session.contract.name.clone();
    let mut growth = Growth {
        target: name,
        workload: sizing.workload,
        rows: Vec::new(),
        too_slow: None,
    };
    let sizes = SIZES
        .into_iter()
        .filter(|&size| size < sizing.most_messages)
        .chain([sizing.most_messages]);
    for size in sizes {
        if growth.expected(size) > sizing.limit.as_secs_f64() {
            growth.too_slow = Some(size);
            break;
        }
        on_size(size);
        match time(&session, sizing.workload, size) {
            Err(Error::Interrupted) => break,
            Ok(row) if row.errors.iter().any(|error| error.rule == rules::HANG) => {
                growth.too_slow = Some(size);
                break;
            }
            row => growth.rows.push(row?),
        }
    }
    Ok(growth)
}

fn time(session: &Session, workload: Workload, size: usize) -> Result<Row, Error> {
    let given = session.write(&Source::Generated, &workload.history(size))?;
    let history = given.entries();
    let half: Vec<usize> = (history.len() / 2..history.len()).collect();
    let cost = session.with_scale(&given, |scale| scale.aim(&half));
    let like = match (session.contract.ask.like(), &session.contract.ask) {
        (Some(like), _) => like.clone(),
        (None, Ask::AnyCutoff) => Terms::Cutoff(CutoffTerms::new(Keep::Messages(0))),
        (None, _) => Terms::Trim(TrimTerms::new(0)),
    };
    let terms = match session.contract.ask.numbers() {
        [] => with_number(&like, || cost, half.len()),
        _ => session.contract.ask.cut(0, 0, &|_| 0),
    };
    let case = Case::new(Vec::new(), terms);
    let began = Instant::now();
    let mut row = Row {
        messages: history.len(),
        kept: None,
        time: Duration::MAX,
        errors: Vec::new(),
    };
    for repeat in 1..=MOST_REPEATS {
        if session.patience.stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        let run = session.play(&given, &case)?;
        row.time = row.time.min(run.elapsed);
        row.kept = run
            .last
            .as_ref()
            .and_then(|last| Some(last.output.as_ref()?.messages.len()));
        row.errors = run
            .violations()
            .filter(|violation| violation.level == Level::Error)
            .cloned()
            .collect();
        // One call is too easily disturbed, unless it is a slow one.
        if began.elapsed() > TIME_PER_SIZE && (repeat >= 3 || row.time > TIME_PER_SIZE) {
            break;
        }
    }
    Ok(row)
}

impl Growth {
    /// The `k` in time ~ messages^k, over the last four sizes. Small sizes mostly time fixed costs.
    pub fn order(&self) -> Option<f64> {
        let answered: Vec<&Row> = self.rows.iter().filter(|row| row.kept.is_some()).collect();
        let [first, .., last] = answered[answered.len().saturating_sub(4)..] else {
            return None;
        };
        let order = (last.time.as_secs_f64() / first.time.as_secs_f64()).ln()
            / (last.messages as f64 / first.messages as f64).ln();
        order.is_finite().then_some(order)
    }

    /// Whether any answer broke a rule.
    pub fn has_errors(&self) -> bool {
        self.rows.iter().any(|row| !row.errors.is_empty())
    }

    /// The table as one line of JSON.
    pub fn to_json(&self) -> String {
        let row = |row: &Row| json!({ "messages": row.messages, "kept": row.kept, "seconds": row.time.as_secs_f64(), "errors": row.broken_rules() });
        let growth = json!({
            "target": self.target,
            "shape": self.workload.name(),
            "sizes": self.rows.iter().map(row).collect::<Vec<_>>(),
            "order": self.order(),
            "growth": self.order().map(order_in_words),
            "too_slow": self.too_slow,
        });
        terminal_safe(&growth.to_string()).into_owned()
    }

    fn expected(&self, size: usize) -> f64 {
        let scale = |last: &Row| {
            (size as f64 / last.messages as f64).powf(self.order().unwrap_or(1.0).clamp(1.0, 3.0))
        };
        self.rows
            .last()
            .map_or(0.0, |last| last.time.as_secs_f64() * scale(last))
    }
}

/// Caches make even linear code somewhat slower per message as it grows.
fn order_in_words(order: f64) -> &'static str {
    match order {
        ..0.5 => "about constant",
        ..1.4 => "about linear",
        ..1.7 => "worse than linear",
        ..2.5 => "about quadratic",
        _ => "worse than quadratic",
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (target, workload) = (terminal_safe(&self.target), self.workload.name());
        writeln!(f, "{target}, on {workload}, with room for half")?;
        writeln!(
            f,
            "  messages       kept         time     messages/s  answer"
        )?;
        for row in &self.rows {
            let (messages, time) = (grouped(row.messages as u64), row.time);
            let rate = grouped((row.messages as f64 / time.as_secs_f64().max(1e-9)) as u64);
            let answer = match (row.broken_rules().join(", "), row.kept) {
                (names, _) if !names.is_empty() => names,
                (_, Some(_)) => "ok".into(),
                (_, None) => "refused".into(),
            };
            let kept = row.kept.map_or("-".into(), |kept| grouped(kept as u64));
            writeln!(
                f,
                "{messages:>10} {kept:>10} {time:>12.2?} {rate:>14}  {answer}"
            )?;
        }
        if let Some(size) = self.too_slow.map(|size| grouped(size as u64)) {
            writeln!(f, "stopped before {size} messages: too slow")?;
        }
        match self.order() {
            Some(order) => writeln!(f, "growth: time ~ n^{order:.2}, {}", order_in_words(order)),
            None => writeln!(f, "growth: unknown, as fewer than two sizes were answered"),
        }
    }
}
