//! One job's process, and the requests that it has been sent ahead of their turn.

use std::collections::VecDeque;
use std::sync::Arc;

use trimcheck_harness::{Breakdown, Error, Patience};

use crate::child::{Child, Turn};
use crate::external::Starter;
use crate::program::Environment;
use crate::protocol::{Petition, Response};
use crate::speaker::{Sent, Transport};

/// With so many in hand, a shim seldom waits for the harness.
const MOST_POSTED: usize = 32;

/// A line, or what went wrong and the last lines of standard error.
type Received = Result<Vec<u8>, (Breakdown, String)>;

pub(crate) struct Pipe {
    starter: Arc<Starter>,
    environment: Environment,
    child: Option<Child>,
    /// What the child has yet to answer, in order.
    awaited: VecDeque<(u64, Petition)>,
    /// The answers that have come before they were wanted.
    early: Vec<((u64, Petition), Received)>,
}

impl Pipe {
    /// The process is started for the first request.
    pub fn new(starter: Arc<Starter>, environment: Environment) -> Self {
        Self {
            starter,
            environment,
            child: None,
            awaited: VecDeque::new(),
            early: Vec::new(),
        }
    }

    pub fn with(self, child: Option<Child>) -> Self {
        Self { child, ..self }
    }

    fn write(&mut self, (id, request): (u64, Petition)) {
        if let Some(child) = &mut self.child {
            let turn = match self.awaited.len() {
                0 => Turn::Alone,
                ahead if ahead < MOST_POSTED / 2 => Turn::Behind,
                _ => Turn::FarBehind,
            };
            child.send(request.line(id).into_bytes(), turn);
            self.awaited.push_back((id, request));
        }
    }

    /// Waits for the oldest request's answer. A process answers in order, so if it breaks down
    /// now, that request is the cause.
    fn receive(&mut self, patience: Patience) -> Result<(), Error> {
        if let Some((child, (id, request))) = self.child.as_mut().zip(self.awaited.pop_front()) {
            let (start, has_shim) = (format!(r#"{{"id":{id},"#), self.starter.has_shim());
            let is_answer = |line: &[u8]| !has_shim || line.starts_with(start.as_bytes());
            let line = child.receive(request.size(), patience, is_answer);
            let line = line.inspect_err(|_| _ = self.end())?;
            let received = line.map_err(|breakdown| (breakdown, self.end()));
            self.early.push(((id, request), received));
        }
        Ok(())
    }

    /// Gives its last words. What it had not answered is sent again when it is wanted.
    fn end(&mut self) -> String {
        self.awaited.clear();
        self.child.take().map(Child::last_words).unwrap_or_default()
    }

    /// The answer to this request and the id that it had, if it was posted and has one.
    fn collect(
        &mut self,
        wanted: &Petition,
        patience: Patience,
    ) -> Result<Option<(u64, Received)>, Error> {
        loop {
            if let Some(place) = self.early.iter().position(|((_, it), _)| it == wanted) {
                let ((id, _), received) = self.early.remove(place);
                return Ok(Some((id, received)));
            } else if self.awaited.is_empty() {
                return Ok(None);
            }
            self.receive(patience)?;
        }
    }
}

impl Transport for Pipe {
    fn send<T>(
        &mut self,
        (id, request): (u64, Petition),
        patience: Patience,
        read: impl FnOnce(Response) -> T,
    ) -> Sent<T> {
        let (id, received) = match self.collect(&request, patience)? {
            Some(posted) => posted,
            None => {
                if self.child.is_none() {
                    self.child = Some(self.starter.start(&self.environment, patience.stop)?.0);
                }
                self.write((id, request));
                self.receive(patience)?;
                (id, self.early.pop().ok_or(Error::Interrupted)?.1)
            }
        };
        Ok(received.and_then(|line| {
            let response = Response::parse(&line, id);
            response.map(read).map_err(|it| (it, self.end()))
        }))
    }

    /// The protocol promises other programs one request at a time.
    fn foresight(&self) -> usize {
        if self.starter.has_shim() {
            MOST_POSTED
        } else {
            0
        }
    }

    fn post(&mut self, request: (u64, Petition)) {
        self.write(request);
    }
}
