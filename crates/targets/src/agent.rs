//! A whole agent as a target. Each job has a mock provider, which the agent's environment points at.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use trimcheck_harness::wire::Observation;
use trimcheck_harness::{
    AgentCase, Connection, Contract, Error, Levels, Limit, Op, Pace, Patience, Question, Reply,
    Target,
};
use trimcheck_provider::{Event, MockProvider, ModelOptions, Replies, Setup, environment};

use crate::audition::{self, SetupFlaw, declared, tool_names};
use crate::external::Starter;
use crate::pipe::Pipe;
use crate::program::{Advice, Overrides, Program, shim_settings};
use crate::prompter::{Prompter, takes_one_prompt};
use crate::resident::Mailbox;

/// A function that is given each case's prompts, or a command that is started for each.
pub struct Agent {
    contract: Contract,
    model_options: ModelOptions,
    kind: AgentKind,
    /// The ends of its error messages, by the fields of [`Advice`].
    advice: Value,
    /// The closing words that it adds to ordinary requests, once those are known.
    habits: Option<Vec<String>>,
    /// The line that it was tried on, until a job takes it.
    first: Mutex<Option<AgentLine>>,
}

enum AgentKind {
    /// A function in a process of its own.
    Apart(Arc<Starter>),
    /// A function of this process, which has one job alone.
    Resident,
    Command(Vec<OsString>),
}

impl AgentKind {
    /// For one more job.
    fn prompter(&self, provider: &MockProvider) -> Result<Prompter, Error> {
        let environment = environment(&provider.url());
        match self {
            Self::Apart(starter) => Ok(Prompter::Apart(
                Pipe::new(Arc::clone(starter), environment),
                0,
            )),
            Self::Resident => Err(Error::Usage(
                "an agent in this process takes one job".into(),
            )),
            Self::Command(words) => Ok(Prompter::Command(words.clone(), environment)),
        }
    }
}

/// One job's provider and agent.
struct AgentLine {
    // It goes first, or the agent would see its provider vanish.
    prompter: Prompter,
    provider: MockProvider,
}

impl Agent {
    /// Starts `program`, and tries it on the plainest script. With a `mailbox`, it is a function of
    /// this process. `advice` is given as it is, and as its caller would write it.
    ///
    /// # Errors
    ///
    /// If it sends no request, does not declare the tools, or fails on that script.
    pub fn start(
        program: Program,
        model_options: ModelOptions,
        (advice, respelled): (&Advice, Value),
        mailbox: Option<Mailbox>,
        patience: Patience,
    ) -> Result<Self, Error> {
        let overrides = Overrides {
            op: Some(Op::Agent),
            ..Overrides::default()
        };
        let (provider, label) = (listen()?, program.label());
        let (kind, resident) = match (program, mailbox) {
            (Program::Function(function, _), Some(mailbox)) => {
                let mut settings = shim_settings(&function, &overrides, &respelled);
                settings["environment"] = environment(&provider.url()).into_iter().collect();
                mailbox.greet(&function.path, &settings)?;
                (
                    AgentKind::Resident,
                    Some(Prompter::Resident(Mutex::new(mailbox), 0)),
                )
            }
            (Program::Command(words), _) => (AgentKind::Command(words), None),
            (program, _) => {
                let starter = Starter::new(program, &overrides, advice, patience.timeout)?;
                (AgentKind::Apart(starter.into()), None)
            }
        };
        let prompter = resident.map_or_else(|| kind.prompter(&provider), Ok)?;
        let mut agent = Self {
            contract: Contract {
                has_dear_turns: matches!(&kind, AgentKind::Command(words) if takes_one_prompt(words)),
                ..Contract::of_agent(label, model_options.window)
            },
            model_options,
            kind,
            advice: respelled,
            habits: None,
            first: Mutex::default(),
        };
        let mut line = AgentLine { prompter, provider };
        agent.audition(&mut line, patience)?;
        agent.first = Mutex::new(Some(line));
        Ok(agent)
    }

    fn error(&self, what: &str, advice: &str, detail: &str) -> Error {
        let advice = self.advice[advice].as_str().unwrap_or_default();
        let text = format!("{} {what}{advice}\n{detail}", self.contract.name);
        Error::Target(text.trim_end().into())
    }

    /// Also gives the paths that the provider did not know.
    fn play(
        &self,
        line: &mut AgentLine,
        case: &AgentCase,
    ) -> Result<(Observation, BTreeSet<String>), Error> {
        let setup = Setup {
            replies: Replies::Prompted(case.script.to_vec()),
            model: ModelOptions {
                window: case.window,
                ..self.model_options.clone()
            },
            levels: case.levels.clone(),
            habits: self.habits.clone(),
        };
        let prompts = case.script.iter().filter(|it| it.shape.is_human());
        let prompts = Vec::from_iter(prompts.map(|entry| setup.text(entry)));
        let events = line.provider.begin(setup);
        let (mut observed, volatile) =
            line.prompter
                .prompt(&prompts, &line.provider.url(), case.patience)?;
        let (mut unknown, mut remembers, mut is_forced) = (BTreeSet::new(), false, false);
        for event in events.try_iter() {
            match event {
                Event::Request(heard) => observed.requests.push(heard),
                Event::NotFound(path) => _ = unknown.insert(path),
                Event::Remembered => remembers = true,
                Event::AlwaysForced => is_forced = true,
            }
        }
        if remembers {
            let what =
                "went on with the conversation of an earlier case. Each case needs a new one";
            return Err(match self.kind {
                AgentKind::Command(_) => self.error(what, "remembers", ""),
                _ => self.error(
                    &format!("{what}: make the history or the session inside the function"),
                    "",
                    "",
                ),
            });
        }
        // Without tools, the run ends on the list of those that there are.
        if is_forced && !self.model_options.tools.is_empty() {
            let what = "demands a call where the model has an answer";
            return Err(self.error(what, "always_forced", &declared(&observed)));
        }
        let port = (line.provider.address().to_string(), "127.0.0.1");
        volatile
            .iter()
            .chain([&port])
            .for_each(|(text, name)| observed.disguise(text, name));
        Ok((observed, unknown))
    }

    fn audition(&mut self, line: &mut AgentLine, patience: Patience) -> Result<(), Error> {
        let case = AgentCase {
            script: &audition::script(&self.model_options),
            window: None,
            levels: &Levels::default(),
            patience,
        };
        let (observed, unknown) = self.play(line, &case)?;
        let own = observed.requests.iter().filter(|it| !it.is_aside());
        self.habits = Some(own.take(2).map(|it| it.closing.clone()).collect());
        match audition::flaw(&observed, &unknown, &self.model_options) {
            None => Ok(()),
            Some(SetupFlaw::NoToolNamed) => Err(Error::NoToolNamed(tool_names(&observed))),
            Some(SetupFlaw::Other {
                what,
                advice,
                detail,
            }) => Err(self.error(&what, advice, &detail)),
        }
    }
}

fn listen() -> Result<MockProvider, Error> {
    let started = MockProvider::start(0, Setup::default());
    (started.map(|it| it.0))
        .map_err(|error| Error::Target(format!("cannot listen on loopback: {error}")))
}

impl Target for Agent {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        let line = self.first.lock().ok().and_then(|mut first| first.take());
        Box::new(AgentJob { agent: self, line })
    }

    /// By counts and not by the clock, so that a seed alone decides the report.
    fn pace(&self) -> Pace {
        let (cases, shrink_attempts) = match self.kind {
            AgentKind::Command(_) => (24, 40),
            _ => (200, 300),
        };
        Pace {
            limit: Limit::Cases(cases),
            batch: 1,
            shrink_attempts,
            shrink_time: None,
        }
    }
}

struct AgentJob<'a> {
    agent: &'a Agent,
    line: Option<AgentLine>,
}

impl Connection for AgentJob<'_> {
    fn ask(&mut self, _: &Question) -> Result<Reply, Error> {
        Err(Error::Usage("a whole agent is only played scripts".into()))
    }

    fn converse(&mut self, case: &AgentCase) -> Result<Observation, Error> {
        let line = match &mut self.line {
            Some(line) => line,
            none => {
                let provider = listen()?;
                let prompter = self.agent.kind.prompter(&provider)?;
                none.insert(AgentLine { prompter, provider })
            }
        };
        Ok(self.agent.play(line, case)?.0)
    }
}
