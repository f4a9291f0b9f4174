//! A target in another process. One that dies, hangs or talks nonsense is started again.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use trimcheck_cases::Features;
use trimcheck_harness::{
    Answer, Breakdown, Connection, Contract, Conversation, Error, Hint, Pace, Patience, Question,
    Reply, Target,
};

use crate::child::Child;
use crate::program::{Advice, Launch, Overrides, Program};
use crate::protocol::{self, Greeting, Response};

/// A function, a preset or a command, with one process for each job.
pub struct External {
    contract: Contract,
    hints: Vec<Hint>,
    starter: Starter,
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
        let starter = Starter {
            launch: Launch::of(program, overrides, advice)?,
            hello: protocol::hello(overrides),
            timeout: timeout.saturating_mul(10).max(Duration::from_secs(20)),
        };
        let (child, greeting) = starter.start(stop)?;
        let contract = greeting
            .contract(&starter.launch.label, overrides)
            .map_err(|why| starter.failure(&why))?;
        Ok(Self {
            hints: greeting.hints(&contract, overrides),
            contract,
            starter,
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
        Box::new(Pipe {
            starter: &self.starter,
            contract: &self.contract,
            child,
            last_id: 0,
        })
    }

    fn hints(&self) -> Vec<Hint> {
        self.hints.clone()
    }

    fn pace(&self) -> Pace {
        Pace::SLOW
    }
}

struct Starter {
    launch: Launch,
    hello: Vec<u8>,
    timeout: Duration,
}

impl Starter {
    fn start(&self, stop: &AtomicBool) -> Result<(Child, Greeting), Error> {
        let (timeout, version) = (self.timeout, protocol::VERSION);
        let mut child = self.launch.spawn().map_err(|why| self.failure(&why))?;
        let line = match child.exchange(
            self.hello.clone(),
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
        let why = match serde_json::from_slice::<Greeting>(&line) {
            Err(error) => format!("its greeting cannot be read: {error}"),
            Ok(Greeting {
                error: Some(error), ..
            }) => error,
            Ok(greeting) if greeting.protocol == version => return Ok((child, greeting)),
            Ok(Greeting { protocol, .. }) => {
                format!("it speaks protocol {protocol}, and trimcheck speaks {version}")
            }
        };
        Err(self.failure(&why))
    }

    fn failure(&self, why: &str) -> Error {
        let (label, why) = (&self.launch.label, why.trim_end());
        Error::Target(format!("{label} would not start: {why}"))
    }
}

/// One job's process.
struct Pipe<'a> {
    starter: &'a Starter,
    contract: &'a Contract,
    child: Option<Child>,
    last_id: u64,
}

impl Pipe<'_> {
    /// The inner error is what went wrong, and the last lines of standard error.
    fn send<T>(
        &mut self,
        patience: Patience,
        write: impl FnOnce(u64) -> Vec<u8>,
        read: impl FnOnce(Response) -> T,
    ) -> Result<Result<T, (Breakdown, String)>, Error> {
        let mut child = match self.child.take() {
            Some(child) => child,
            None => self.starter.start(patience.stop)?.0,
        };
        self.last_id += 1;
        let (id, has_shim) = (self.last_id, self.starter.launch.shim.is_some());
        let start = format!(r#"{{"id":{id},"#);
        let is_answer = |line: &[u8]| !has_shim || line.starts_with(start.as_bytes());
        let line = child.exchange(write(id), patience, is_answer)?;
        match line.and_then(|line| Response::parse(&line, id).map(read)) {
            Ok(read) => {
                self.child = Some(child);
                Ok(Ok(read))
            }
            Err(breakdown) => Ok(Err((breakdown, child.last_words()))),
        }
    }
}

impl Connection for Pipe<'_> {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        let (began, contract) = (Instant::now(), self.contract);
        let write = |id| protocol::question(id, question, contract);
        let reply = self.send(question.patience, write, |it| it.reply(began.elapsed()))?;
        reply.unwrap_or_else(|(breakdown, detail)| {
            Ok(Reply {
                detail,
                elapsed: began.elapsed(),
                ..Answer::Failed(breakdown).into()
            })
        })
    }

    fn count(&mut self, messages: &Conversation, patience: Patience) -> Result<u64, Error> {
        let write = |id| protocol::count(id, messages);
        let why = match self.send(patience, write, |it| it.count.ok_or(it.error))? {
            Ok(Ok(count)) => return Ok(count),
            Ok(Err(error)) => error.unwrap_or_else(|| "the answer has no `count`".into()),
            Err((breakdown, detail)) => format!("{}\n{detail}", breakdown.violation().message),
        };
        let (given, why) = (
            trimcheck_cases::notation(messages.entries()),
            why.trim_end(),
        );
        let traits = messages.entries().iter().flat_map(|it| it.traits.iter());
        let features: Features = traits.map(|it| it.feature).collect();
        let features = (features != Features::PLAIN).then(|| format!(", which has {features}"));
        Err(Error::Target(format!(
            "the counter failed on [{given}]{}: {why}",
            features.unwrap_or_default()
        )))
    }
}
