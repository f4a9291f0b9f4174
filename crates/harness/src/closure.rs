//! A Rust function as a target.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::Instant;

use trimcheck_cases::{Ask, Entry, number};
use trimcheck_judge::{Answer, Contract};
use trimcheck_oracle::rules::INPUT_MUTATED;

use crate::Error;
use crate::target::{Connection, Pace, Question, Reply, Target};

type Body<'a> = dyn Fn(&Question) -> Result<Reply, Error> + Sync + 'a;

/// A Rust function under test. A panic counts as raising. There is no timeout.
pub struct Closure<'a> {
    contract: Contract,
    pace: Pace,
    body: Box<Body<'a>>,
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
        Self::replying(contract, Pace::QUICK, move |question| {
            let (history, number) = (question.given.entries(), number(question.terms));
            let (mut lent, began) = (history.to_vec(), Instant::now());
            let mut reply = Reply::from(function(&mut lent, number.unwrap_or(u64::MAX)));
            reply.elapsed = began.elapsed();
            if matches!(&reply.answer, Answer::Messages(kept) if *kept != lent) && lent != history {
                let sentence = "the target changed the list it was given";
                reply.violations.push(INPUT_MUTATED.broken(sentence));
            }
            Ok(reply)
        })
    }

    /// A function that sees the whole question, the messages' JSON included.
    pub fn replying(
        contract: Contract,
        pace: Pace,
        body: impl Fn(&Question) -> Result<Reply, Error> + Sync + 'a,
    ) -> Self {
        let body = Box::new(body);
        Self {
            contract,
            pace,
            body,
        }
    }
}

impl Target for Closure<'_> {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        Box::new(self)
    }

    fn pace(&self) -> Pace {
        self.pace
    }
}

impl Connection for &Closure<'_> {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        catch_panic(|| (self.body)(question))
            .unwrap_or_else(|panic| Ok(Answer::Raised(panic).into()))
    }
}

/// Catches a panic without printing it: a shrinker provokes the same one hundreds of times.
pub fn catch_panic<T>(function: impl FnOnce() -> T) -> Result<T, String> {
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
