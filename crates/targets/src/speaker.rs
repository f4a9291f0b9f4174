//! Puts the harness's questions to a target in the lines of the protocol, however those travel.

use std::time::Instant;

use trimcheck_cases::Features;
use trimcheck_harness::{
    Answer, Breakdown, Connection, Contract, Conversation, Error, Patience, Question, Reply,
};
use trimcheck_oracle::Terms;

use crate::protocol::{Petition, Response};

/// The inner error is what went wrong, and the last lines of standard error.
pub(crate) type Sent<T> = Result<Result<T, (Breakdown, String)>, Error>;

pub(crate) trait Transport {
    /// Sends a request, which may be given this id, and reads the answer.
    fn send<T>(
        &mut self,
        request: (u64, Petition),
        patience: Patience,
        read: impl FnOnce(Response) -> T,
    ) -> Sent<T>;

    /// How many requests may be posted.
    fn foresight(&self) -> usize {
        0
    }

    /// May send a request ahead, and keep its answer until `send` is given the same.
    fn post(&mut self, _request: (u64, Petition)) {}
}

pub(crate) fn would_not_start(label: &str, why: &str) -> Error {
    Error::Target(format!("{label} would not start: {}", why.trim_end()))
}

pub(crate) struct Speaker<'a, T> {
    contract: &'a Contract,
    transport: T,
    last_id: u64,
}

impl<'a, T> Speaker<'a, T> {
    pub fn new(contract: &'a Contract, transport: T) -> Self {
        Self {
            contract,
            transport,
            last_id: 0,
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl<T: Transport> Connection for Speaker<'_, T> {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        let (began, id) = (Instant::now(), self.next_id());
        let Question {
            given,
            costs,
            terms,
            ..
        } = question;
        let request = (id, Petition::question(self.contract, given, costs, terms));
        let read = |it: Response| it.reply(began.elapsed());
        let reply = self.transport.send(request, question.patience, read)?;
        reply.unwrap_or_else(|(breakdown, detail)| {
            Ok(Reply {
                detail,
                elapsed: began.elapsed(),
                ..Answer::Failed(breakdown).into()
            })
        })
    }

    fn foresight(&self) -> usize {
        self.transport.foresight()
    }

    fn foresee(&mut self, given: &Conversation, costs: &[u64], terms: &Terms) {
        let request = Petition::question(self.contract, given, costs, terms);
        let id = self.next_id();
        self.transport.post((id, request));
    }

    fn count(&mut self, messages: &Conversation, patience: Patience) -> Result<u64, Error> {
        let id = self.next_id();
        let request = (id, Petition::count(messages));
        let why = match self
            .transport
            .send(request, patience, |it| it.count.ok_or(it.error))?
        {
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
