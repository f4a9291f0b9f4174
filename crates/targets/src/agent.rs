//! A whole agent as a target. Each job has a mock provider, which the agent's environment points at.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use trimcheck_cases::{Entry, script};
use trimcheck_harness::wire::{Halt, Recital, Served};
use trimcheck_harness::{
    Connection, Contract, Error, Levels, Limit, Op, Pace, Patience, Question, Rehearsal, Reply,
    Target,
};
use trimcheck_provider::{Event, MockProvider, Plot, Programme, Tool, environment};

use crate::external::{Pipe, Starter};
use crate::program::{Advice, Overrides, Program, shim_settings};
use crate::prompter::Prompter;
use crate::resident::Mailbox;

/// What the user says of an agent's model.
#[derive(Clone, Debug, Default)]
pub struct Casting {
    /// The only tools that it calls on the way.
    pub tools: Vec<Tool>,
    /// The tools through which it gives its answer.
    pub answer_tools: Vec<Tool>,
    /// The most tokens that it takes.
    pub window: Option<u64>,
}

/// A function that is given each case's prompts, or a command that is started for each.
pub struct Agent {
    contract: Contract,
    casting: Casting,
    program: Program,
    /// Of a function in a process of its own.
    starter: Option<Arc<Starter>>,
    /// The ends of its error messages, by the fields of [`Advice`].
    advice: Value,
    /// The line that it was tried on, until a job takes it.
    first: Mutex<Option<Hookup>>,
}

/// One job's provider and agent.
struct Hookup {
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
        casting: Casting,
        (advice, respelled): (&Advice, Value),
        mailbox: Option<Mailbox>,
        patience: Patience,
    ) -> Result<Self, Error> {
        let overrides = Overrides {
            op: Some(Op::Agent),
            ..Overrides::default()
        };
        let provider = listen()?;
        let (mut starter, mut resident) = (None, None);
        match (&program, mailbox) {
            (Program::Function(function, _), Some(mailbox)) => {
                let mut settings = shim_settings(function, &overrides, &respelled);
                settings["environment"] = environment(&provider.url()).into_iter().collect();
                mailbox.greet(&function.path, &settings)?;
                resident = Some(Prompter::Resident(Mutex::new(mailbox), 0));
            }
            (Program::Command(_), _) => {}
            _ => {
                starter = Some(
                    Starter::new(program.clone(), &overrides, advice, patience.timeout)?.into(),
                )
            }
        }
        let mut agent = Self {
            contract: Contract::of_agent(program.label(), casting.window),
            casting,
            program,
            starter,
            advice: respelled,
            first: Mutex::default(),
        };
        let prompter = resident.unwrap_or_else(|| agent.prompter(&provider));
        let mut hookup = Hookup { prompter, provider };
        agent.audition(&mut hookup, patience)?;
        agent.first = Mutex::new(Some(hookup));
        Ok(agent)
    }

    fn prompter(&self, provider: &MockProvider) -> Prompter {
        let environment = environment(&provider.url());
        match (&self.starter, &self.program) {
            (Some(starter), _) => Prompter::Apart(Pipe::new(Arc::clone(starter), environment), 0),
            (None, Program::Command(words)) => Prompter::Command(words.clone(), environment),
            (None, _) => Prompter::Command(Vec::new(), environment),
        }
    }

    fn error(&self, what: &str, advice: &str, detail: &str) -> Error {
        let advice = self.advice[advice].as_str().unwrap_or_default();
        let text = format!("{} {what}{advice}\n{detail}", self.contract.name);
        Error::Target(text.trim_end().into())
    }

    /// Also gives the paths that the provider did not know.
    fn play(
        &self,
        hookup: &mut Hookup,
        rehearsal: &Rehearsal,
    ) -> Result<(Recital, BTreeSet<String>), Error> {
        let programme = Programme {
            plot: Plot::Prompted(rehearsal.script.to_vec()),
            tools: self.casting.tools.clone(),
            answer_tools: self.casting.answer_tools.clone(),
            window: rehearsal.window,
            levels: rehearsal.levels.clone(),
        };
        let prompts = rehearsal.script.iter().filter(|it| it.shape.is_human());
        let prompts = Vec::from_iter(prompts.map(|entry| programme.text(entry)));
        let events = hookup.provider.begin(programme);
        let mut recital =
            hookup
                .prompter
                .prompt(&prompts, &hookup.provider.url(), rehearsal.patience)?;
        let mut unknown = BTreeSet::new();
        for event in events.try_iter() {
            match event {
                Event::Request(heard) => recital.requests.push(heard),
                Event::NotFound(path) => _ = unknown.insert(path),
                Event::Remembered => {
                    let what = "went on with the conversation of an earlier case. Each case needs a new one";
                    return Err(match self.program {
                        Program::Command(_) => self.error(what, "remembers", ""),
                        _ => self.error(
                            &format!("{what}: make the history or the session inside the function"),
                            "",
                            "",
                        ),
                    });
                }
                // Without tools, the run ends on the list of those that there are.
                Event::AlwaysForced if self.casting.tools.is_empty() => {}
                Event::AlwaysForced => {
                    let what = "demands a call in every reply, so the model cannot answer";
                    return Err(self.error(
                        what,
                        "always_forced",
                        &declared(&recital, "it declares "),
                    ));
                }
            }
        }
        Ok((recital, unknown))
    }

    /// Whatever goes wrong on one call of each tool is a matter of setting up, and no finding.
    fn audition(&self, hookup: &mut Hookup, patience: Patience) -> Result<(), Error> {
        let tools = &self.casting.tools;
        let turns = (1..=tools.len()).map(|nth| format!("H A(c{nth}) T(c{nth}) A "));
        let script: Vec<Entry> =
            script::parse(&(String::from_iter(turns) + "H")).map_err(Error::Usage)?;
        let rehearsal = Rehearsal {
            script: &script,
            window: None,
            levels: &Levels::default(),
            patience,
        };
        let (recital, unknown) = self.play(hookup, &rehearsal)?;
        let stumble = recital.stumbles.first().map(|stumble| match &stumble.halt {
            Halt::Failed(how) => format!("it {how}\n{}", stumble.last_lines().join("\n")),
            Halt::Declined => "it declined".into(),
            Halt::TimedOut(time) => {
                format!("it had not finished within {time:?}\n{}", stumble.detail)
            }
        });
        let Some(first) = recital
            .requests
            .iter()
            .find(|it| !it.is_aside)
            .or(recital.requests.first())
        else {
            let detail = [
                settings_in_words(),
                paths_in_words(&unknown),
                stumble.unwrap_or_default(),
            ];
            let detail = Vec::from_iter(detail.into_iter().filter(|it| !it.is_empty()));
            return Err(self.error(
                "sent no request to trimcheck's provider",
                "no_request",
                &detail.join("\n"),
            ));
        };
        if recital
            .requests
            .iter()
            .any(|it| matches!(it.served, Served::Refusal | Served::Dismissal))
            && !tools.is_empty()
        {
            return Ok(());
        }
        let names = tool_names(&recital);
        if tools.is_empty() {
            return Err(Error::NoToolNamed(names));
        }
        if let Some(tool) = tools.iter().find(|it| !names.contains(&it.name)) {
            let what = format!("declares no tool named {}", tool.name);
            return Err(self.error(&what, "", &declared(&recital, "it declares ")));
        }
        if let Some(window) = self.casting.window.filter(|it| it / 2 < first.tokens) {
            let what = format!(
                "starts with a request of {} tokens. A window of {window} is too small to test: it takes twice that",
                first.tokens
            );
            return Err(self.error(&what, "", ""));
        }
        let is_in_tool = recital
            .requests
            .last()
            .is_some_and(|it| matches!(it.served, Served::Calls(_)));
        match stumble {
            Some(why) if is_in_tool => {
                Err(self.error("failed on a plain call of a tool", "tool_failed", &why))
            }
            Some(why) => Err(self.error(
                "failed on the plainest conversation",
                "",
                &[why, paths_in_words(&unknown)].join("\n"),
            )),
            None => Ok(()),
        }
    }
}

fn listen() -> Result<MockProvider, Error> {
    let started = MockProvider::start(0, Programme::default());
    started
        .map(|it| it.0)
        .map_err(|error| Error::Target(format!("cannot listen on loopback: {error}")))
}

fn tool_names(recital: &Recital) -> Vec<String> {
    let names = recital
        .requests
        .iter()
        .flat_map(|it| it.tools.iter().cloned());
    BTreeSet::from_iter(names).into_iter().collect()
}

fn declared(recital: &Recital, start: &str) -> String {
    match &tool_names(recital)[..] {
        [] => format!("{start}none"),
        names => format!("{start}{}", names.join(", ")),
    }
}

fn settings_in_words() -> String {
    let set = environment("{url}");
    let named = |is_wanted: fn(&str) -> bool| {
        let names = set
            .iter()
            .filter(|(_, value)| is_wanted(value))
            .map(|it| it.0);
        Vec::from_iter(names).join(", ")
    };
    let (urls, keys) = (
        named(|it| it.starts_with('{')),
        named(|it| it.ends_with("key")),
    );
    format!("these pointed at it: {urls}\nthese were dummies: {keys}")
}

fn paths_in_words(unknown: &BTreeSet<String>) -> String {
    let lines = unknown
        .iter()
        .take(5)
        .map(|path| format!("it asked for {path}, which is not served"));
    Vec::from_iter(lines).join("\n")
}

impl Target for Agent {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        let hookup = self.first.lock().ok().and_then(|mut first| first.take());
        Box::new(AgentJob {
            agent: self,
            hookup,
        })
    }

    /// By counts and not by the clock, so that a seed alone decides the report.
    fn pace(&self) -> Pace {
        let (cases, shrink_attempts) = match self.program {
            Program::Command(_) => (24, 40),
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
    hookup: Option<Hookup>,
}

impl Connection for AgentJob<'_> {
    fn ask(&mut self, _: &Question) -> Result<Reply, Error> {
        Err(Error::Usage("a whole agent is only played scripts".into()))
    }

    fn converse(&mut self, rehearsal: &Rehearsal) -> Result<Recital, Error> {
        let hookup = match &mut self.hookup {
            Some(hookup) => hookup,
            none => {
                let provider = listen()?;
                let prompter = self.agent.prompter(&provider);
                none.insert(Hookup { prompter, provider })
            }
        };
        Ok(self.agent.play(hookup, rehearsal)?.0)
    }
}
