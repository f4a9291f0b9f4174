//! A target that is implemented outside the harness.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use trimcheck_harness::{
    Answer, Ask, Connection, Contract, Error, Question, Reply, Settings, Target, verify,
};

/// Keeps the last message, and notes the threads that it is called on.
struct LastMessage(Contract, Mutex<HashSet<ThreadId>>);

impl Target for LastMessage {
    fn contract(&self) -> &Contract {
        &self.0
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        Box::new(self)
    }
}

impl Connection for &LastMessage {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        self.1.lock().unwrap().insert(thread::current().id());
        Ok(Answer::Keep(vec![question.shapes.len() - 1]).into())
    }
}

#[test]
fn it_is_verified_and_with_one_job_stays_on_the_callers_thread() {
    let target = LastMessage(Contract::new("last", Ask::trim()), Mutex::default());
    let settings = Settings {
        jobs: NonZeroUsize::MIN,
        ..Settings::cases(500)
    };
    let report = verify(&target, &settings).unwrap();
    assert_eq!(
        report.finding("orphan-result").unwrap().input(),
        "H A(c1) T(c1)"
    );
    assert_eq!(
        *target.1.lock().unwrap(),
        HashSet::from([thread::current().id()])
    );
    assert!(!report.to_string().contains("--"), "{report}");
}
