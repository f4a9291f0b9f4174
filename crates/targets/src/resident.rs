//! A function in the Python or JavaScript process that has loaded this library. That process
//! fetches each line of the protocol and answers it, so the function stays on its own thread.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use serde::Serialize;
use trimcheck_harness::{
    Breakdown, Connection, Contract, Error, Hint, Limit, Pace, Patience, Target,
};

use crate::program::{Function, Overrides, shim_settings};
use crate::protocol::{Greeting, Petition, Response};
use crate::speaker::{Sent, Speaker, Transport, would_not_start};

/// A line for a [`Resident`]. The first has the shim's settings, and the rest are requests.
#[derive(Clone, Debug)]
pub struct Errand {
    /// JSON.
    pub line: String,
    /// When the function is to be interrupted.
    pub timeout: Duration,
}

/// The way to a [`Resident`] and back. Closing the other end of either channel ends the run.
#[derive(Debug)]
pub struct Mailbox {
    /// What it is asked.
    pub errands: Sender<Errand>,
    /// A line for each errand, or nothing if the time ran out.
    pub replies: Receiver<Option<String>>,
}

impl Mailbox {
    fn exchange(&self, line: String, timeout: Duration) -> Result<Option<String>, Error> {
        let sent = self.errands.send(Errand { line, timeout }).ok();
        sent.and_then(|()| self.replies.recv().ok())
            .ok_or(Error::Interrupted)
    }

    /// Hands the shim its settings, and reads what the function, which has this name, says of itself.
    pub(crate) fn greet(
        &self,
        name: &str,
        settings: &serde_json::Value,
    ) -> Result<Greeting, Error> {
        let line = self.exchange(settings.to_string(), Duration::MAX)?;
        Greeting::parse(line.unwrap_or_default().as_bytes())
            .map_err(|why| would_not_start(name, &why))
    }
}

/// A function of the process that this code runs in.
pub struct Resident {
    contract: Contract,
    hints: Vec<Hint>,
    mailbox: Mutex<Mailbox>,
}

impl Resident {
    /// Learns its contract. `advice` has the fields of [`Advice`](crate::Advice).
    ///
    /// # Errors
    ///
    /// [`Error::Target`] says why it cannot be called as asked.
    pub fn start(
        function: &Function,
        overrides: &Overrides,
        advice: &impl Serialize,
        mailbox: Mailbox,
    ) -> Result<Self, Error> {
        let greeting =
            mailbox.greet(&function.path, &shim_settings(function, overrides, advice))?;
        let failure = |why: String| would_not_start(&function.path, &why);
        let contract = (greeting.contract(&function.path, overrides)).map_err(failure)?;
        Ok(Self {
            hints: greeting.hints(&contract, overrides),
            contract,
            mailbox: Mutex::new(mailbox),
        })
    }
}

impl Target for Resident {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        Box::new(Speaker::new(&self.contract, &self.mailbox))
    }

    fn hints(&self) -> Vec<Hint> {
        self.hints.clone()
    }

    fn pace(&self) -> Pace {
        // It runs in a test, and vitest gives one of those five seconds.
        let limit = Limit::Time(Duration::from_secs(3));
        Pace {
            limit,
            ..Pace::SLOW
        }
    }
}

impl Transport for &Mutex<Mailbox> {
    fn send<T>(
        &mut self,
        (id, request): (u64, Petition),
        patience: Patience,
        read: impl FnOnce(Response) -> T,
    ) -> Sent<T> {
        let mailbox = self.lock().map_err(|_| Error::Interrupted)?;
        let line = mailbox.exchange(request.line(id), patience.timeout)?;
        let line = line.ok_or(Breakdown::TimedOut(patience.timeout));
        let read = line.and_then(|line| Response::parse(line.as_bytes(), id).map(read));
        Ok(read.map_err(|breakdown| (breakdown, String::new())))
    }
}
