//! A target in another process. One that dies, hangs or talks nonsense is started again.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use trimcheck_harness::{Connection, Contract, Error, Hint, Pace, Patience, Target};

use crate::child::{Child, Turn};
use crate::pipe::Pipe;
use crate::program::{Advice, Environment, Launch, Overrides, Program};
use crate::protocol::{self, Greeting};
use crate::speaker::{Speaker, would_not_start};

/// A function, a preset or a command, with one process for each job.
pub struct External {
    contract: Contract,
    hints: Vec<Hint>,
    starter: Arc<Starter>,
    /// The process that gave the contract, until a job takes it.
    first: Mutex<Option<Child>>,
}

impl External {
    /// Starts `program` and learns its contract. It has ten times `timeout`, and at least 20
    /// seconds, to start.
    ///
    /// # Errors
    ///
    /// [`Error::Target`] says why it would not start.
    pub fn start(
        program: Program,
        overrides: &Overrides,
        advice: &Advice,
        timeout: Duration,
        stop: &AtomicBool,
    ) -> Result<Self, Error> {
        let starter = Starter::new(program, overrides, advice, timeout.saturating_mul(10))?;
        let (child, greeting) = starter.start(&Environment::new(), stop)?;
        let contract = greeting
            .contract(&starter.launch.label, overrides)
            .map_err(|why| starter.failure(&why))?;
        Ok(Self {
            hints: greeting.hints(&contract, overrides),
            contract,
            starter: starter.into(),
            first: Mutex::new(Some(child)),
        })
    }
}

impl Target for External {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        let child = self.first.lock().ok().and_then(|mut first| first.take());
        let pipe = Pipe::new(Arc::clone(&self.starter), Environment::new()).with(child);
        Box::new(Speaker::new(&self.contract, pipe))
    }

    fn hints(&self) -> Vec<Hint> {
        self.hints.clone()
    }

    fn pace(&self) -> Pace {
        Pace::SLOW
    }
}

pub(crate) struct Starter {
    launch: Launch,
    hello: Vec<u8>,
    timeout: Duration,
}

impl Starter {
    /// It has `timeout` to start, and at least 20 seconds.
    pub fn new(
        program: Program,
        overrides: &Overrides,
        advice: &Advice,
        timeout: Duration,
    ) -> Result<Self, Error> {
        Ok(Self {
            launch: Launch::of(program, overrides, advice)?,
            hello: protocol::hello(overrides),
            timeout: timeout.max(Duration::from_secs(20)),
        })
    }

    /// Whether our own shim answers, and not a program of the user's.
    pub fn has_shim(&self) -> bool {
        self.launch.shim.is_some()
    }

    pub fn start(
        &self,
        environment: &Environment,
        stop: &AtomicBool,
    ) -> Result<(Child, Greeting), Error> {
        let (timeout, version) = (self.timeout, protocol::VERSION);
        let mut child = self
            .launch
            .spawn(environment)
            .map_err(|why| self.failure(&why))?;
        child.send(self.hello.clone(), Turn::Alone);
        let line = match child.receive(
            self.hello.len(),
            Patience { timeout, stop },
            protocol::is_greeting,
        )? {
            Ok(line) => line,
            Err(breakdown) => {
                let (what, stderr) = (breakdown.violation().message, child.last_words());
                let why =
                    format!("{what}, before it answered {{\"protocol\":{version}}}\n{stderr}");
                return Err(self.failure(&why));
            }
        };
        let greeting = Greeting::parse(&line).map_err(|why| self.failure(&why))?;
        Ok((child, greeting))
    }

    fn failure(&self, why: &str) -> Error {
        would_not_start(&self.launch.label, why)
    }
}
