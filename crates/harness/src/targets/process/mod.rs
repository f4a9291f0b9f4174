//! A target in another process. One that dies, hangs or talks nonsense is started again.

mod child;
mod program;
mod protocol;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use trimcheck_cases::Entry;
use trimcheck_oracle::{Violation, rules};

use self::child::{Child, Silence};
use self::program::Launch;
pub use self::program::{Function, Language, Program};
use self::protocol::{Greeting, Response};
use super::{Answer, Backend, Contract, Overrides, Reply, Request, Target};
use crate::Error;

/// A function, a preset or a command, with one process for each job.
pub struct External {
    contract: Contract,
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
        timeout: Duration,
        stop: &AtomicBool,
    ) -> Result<Self, Error> {
        let starter = Starter {
            launch: Launch::of(program, overrides)?,
            hello: protocol::hello(overrides),
            timeout: timeout.saturating_mul(10).max(Duration::from_secs(20)),
        };
        let (child, greeting) = starter.start(stop)?;
        let contract = greeting
            .contract(&starter.launch.label, overrides)
            .map_err(|why| starter.failure(&why))?;
        Ok(Self {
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

    fn connect<'a>(&'a self, stop: &'a AtomicBool) -> Box<dyn Backend + Send + 'a> {
        let child = self.first.lock().ok().and_then(|mut first| first.take());
        Box::new(Connection {
            starter: &self.starter,
            stop,
            child,
            last_id: 0,
            line: Vec::new(),
        })
    }
}

struct Starter {
    launch: Launch,
    hello: Vec<u8>,
    timeout: Duration,
}

impl Starter {
    fn start(&self, stop: &AtomicBool) -> Result<(Child, Greeting), Error> {
        let mut child = Child::spawn(self.launch.command()).map_err(|error| {
            let hint = if self.launch.shim.is_some() {
                "; name another with --interpreter"
            } else {
                ""
            };
            self.failure(&format!(
                "cannot run {:?}: {error}{hint}",
                self.launch.command().get_program()
            ))
        })?;
        let line = match child.exchange(&self.hello, self.timeout, stop, protocol::is_greeting) {
            Ok(line) => line,
            Err(silence) => {
                let what = explain(silence, self.timeout)?.message;
                let expected = format!(
                    r#"{what}, before it answered {{"protocol":{}}}"#,
                    protocol::VERSION
                );
                return Err(self.failure(format!("{expected}\n{}", child.last_words()).trim_end()));
            }
        };
        match serde_json::from_slice::<Greeting>(&line) {
            Err(error) => Err(self.failure(&format!("its greeting cannot be read: {error}"))),
            Ok(Greeting {
                error: Some(error), ..
            }) => Err(self.failure(error.trim_end())),
            Ok(Greeting { protocol, .. }) if protocol != protocol::VERSION => {
                Err(self.failure(&format!(
                    "it speaks protocol {protocol}, and trimcheck speaks {}",
                    protocol::VERSION
                )))
            }
            Ok(greeting) => Ok((child, greeting)),
        }
    }

    fn failure(&self, why: &str) -> Error {
        Error::Target(format!("{} would not start: {why}", self.launch.label))
    }
}

fn explain(silence: Silence, timeout: Duration) -> Result<Violation, Error> {
    Ok(match silence {
        Silence::Died(how) => rules::CRASH.broken(format!("the target {how}")),
        Silence::TimedOut => {
            rules::HANG.broken(format!("the target gave no answer within {timeout:?}"))
        }
        Silence::Flooded(bytes) => rules::MALFORMED_OUTPUT.broken(format!(
            "the target wrote over {} MiB without ending the line",
            bytes >> 20
        )),
        Silence::Interrupted => return Err(Error::Interrupted),
    })
}

struct Connection<'a> {
    starter: &'a Starter,
    stop: &'a AtomicBool,
    child: Option<Child>,
    last_id: u64,
    line: Vec<u8>,
}

/// What went wrong, and the last lines of standard error.
type Breakdown = (Violation, String);

impl Connection<'_> {
    fn ask<T>(
        &mut self,
        timeout: Duration,
        write: impl FnOnce(&mut Vec<u8>, u64),
        read: impl FnOnce(Response) -> T,
    ) -> Result<Result<T, Breakdown>, Error> {
        let mut child = match self.child.take() {
            Some(child) => child,
            None => self.starter.start(self.stop)?.0,
        };
        self.last_id += 1;
        self.line.clear();
        write(&mut self.line, self.last_id);
        let from_shim = self
            .starter
            .launch
            .shim
            .as_ref()
            .map(|_| format!(r#"{{"id":{},"#, self.last_id));
        let is_answer = |line: &[u8]| {
            from_shim
                .as_ref()
                .is_none_or(|start| line.starts_with(start.as_bytes()))
        };
        let violation = match child.exchange(&self.line, timeout, self.stop, is_answer) {
            Ok(line) => match Response::parse(&line, self.last_id) {
                Ok(response) => {
                    self.child = Some(child);
                    return Ok(Ok(read(response)));
                }
                Err(why) => rules::MALFORMED_OUTPUT.broken(why),
            },
            Err(silence) => explain(silence, timeout)?,
        };
        Ok(Err((violation, child.last_words())))
    }
}

impl Backend for Connection<'_> {
    fn call(&mut self, request: &Request) -> Result<Reply, Error> {
        let reply = self.ask(
            request.timeout,
            |line, id| protocol::call(line, id, request),
            |it| it.reply(),
        )?;
        Ok(reply.unwrap_or_else(|(violation, detail)| Reply {
            detail,
            ..Answer::Failed(violation).into()
        }))
    }

    fn count(&mut self, messages: &[&Entry], timeout: Duration) -> Result<u64, Error> {
        let read = |response: Response| response.count.ok_or(response.error);
        let why = match self.ask(
            timeout,
            |line, id| protocol::count(line, id, messages),
            read,
        )? {
            Ok(Ok(count)) => return Ok(count),
            Ok(Err(error)) => error.unwrap_or_else(|| "the answer has no `count`".into()),
            Err((violation, detail)) => format!("{}\n{detail}", violation.message),
        };
        let given = trimcheck_oracle::notation(messages.iter().map(|entry| &entry.shape));
        Err(Error::Target(format!(
            "the counter failed on [{given}]: {}",
            why.trim_end()
        )))
    }
}
