//! A Rust function as a target.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use trimcheck_cases::{Ask, Entry};
use trimcheck_oracle::rules;

use super::{Answer, Backend, Contract, Reply, Request, Target};
use crate::Error;

type Function<'a> = dyn Fn(&mut Vec<Entry>, u64) -> Answer + Sync + 'a;

/// A Rust function under test. A panic counts as raising. There is no timeout.
pub struct Closure<'a> {
    contract: Contract,
    function: Box<Function<'a>>,
}

impl<'a> Closure<'a> {
    /// `trim(history, budget)` returns the messages that stay. Each costs its [`Entry::cost`].
    pub fn trim(name: &str, trim: impl Fn(&[Entry], u64) -> Vec<Entry> + Sync + 'a) -> Self {
        Self::new(Contract::new(name, Ask::trim()), move |history, budget| {
            Answer::Messages(trim(history, budget))
        })
    }

    /// `cutoff(history, keep)` returns the index before which a summary replaces the history.
    pub fn cutoff(name: &str, cutoff: impl Fn(&[Entry], usize) -> usize + Sync + 'a) -> Self {
        Self::new(Contract::new(name, Ask::cutoff()), move |history, keep| {
            Answer::Cutoff(cutoff(history, usize::try_from(keep).unwrap_or(usize::MAX)))
        })
    }

    /// Any contract and any kind of answer. The number is a trim's budget, or a cutoff's `keep`.
    pub fn new(
        contract: Contract,
        function: impl Fn(&mut Vec<Entry>, u64) -> Answer + Sync + 'a,
    ) -> Self {
        Self {
            contract,
            function: Box::new(function),
        }
    }
}

impl Target for Closure<'_> {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect<'a>(&'a self, _stop: &'a AtomicBool) -> Box<dyn Backend + Send + 'a> {
        Box::new(self)
    }
}

impl Backend for &Closure<'_> {
    fn call(&mut self, request: &Request) -> Result<Reply, Error> {
        let number = super::number(request.terms).unwrap_or(u64::MAX);
        let mut given = request.history.to_vec();
        let began = Instant::now();
        let answer = quietly(|| (self.function)(&mut given, number)).unwrap_or_else(Answer::Raised);
        let elapsed = Some(began.elapsed());
        let mutated =
            matches!(&answer, Answer::Messages(kept) if *kept != given) && given != request.history;
        let violations = mutated
            .then(|| rules::INPUT_MUTATED.broken("the target changed the list it was given"));
        Ok(Reply {
            violations: violations.into_iter().collect(),
            elapsed,
            ..answer.into()
        })
    }
}

/// Catches a panic without printing it: a shrinker provokes the same one hundreds of times.
pub(super) fn quietly<T>(function: impl FnOnce() -> T) -> Result<T, String> {
    thread_local! {
        static QUIET: Cell<bool> = const { Cell::new(false) };
        static CAUGHT: RefCell<String> = const { RefCell::new(String::new()) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match QUIET.get() {
            true => CAUGHT.set(format!(
                "a panic: {}",
                info.payload_as_str().unwrap_or("no message")
            )),
            false => usual(info),
        }));
    });
    let was_quiet = QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(function));
    QUIET.set(was_quiet);
    result.map_err(|_| CAUGHT.take())
}
