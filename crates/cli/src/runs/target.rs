//! The flags that say what is to be tested.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::ArgGroup;
use clap::builder::TypedValueParser;
use trimcheck_formats::{Format, Provider};
use trimcheck_harness::{BudgetUnit, Error, Op, Patience, Target};
use trimcheck_targets::{
    Agent, External, Function, Language, Mailbox, Overrides, Preset, Program, Resident,
};
use trimcheck_zoo::{self as zoo, Core, Shipped, Specimen};

use super::model::ModelArgs;
use crate::advice;
use crate::caller::Caller;
use crate::values::one_of;

const UNITS: [BudgetUnit; 6] = [
    BudgetUnit::Tokens,
    BudgetUnit::Messages,
    BudgetUnit::Turns,
    BudgetUnit::Chars,
    BudgetUnit::Fraction,
    BudgetUnit::None,
];

/// An agent's requests say all that these would.
const OF_TRIMMERS: [&str; 13] = [
    "op",
    "format",
    "provider",
    "model",
    "unit",
    "budget",
    "budget_parameter",
    "wish",
    "summarizes",
    "convert",
    "restore",
    "free_system",
    "counter",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
#[command(group(ArgGroup::new("kind").args(["python", "node", "preset", "zoo", "command"])))]
#[command(group(ArgGroup::new("function").args(["python", "node"])))]
#[command(group(ArgGroup::new("interpreted").args(["python", "node", "preset"])))]
#[command(group(ArgGroup::new("formatted").args(["python", "node", "preset", "command", "format"]).multiple(true)))]
#[command(group(ArgGroup::new("own").args(["python", "node", "command"])))]
#[command(group(ArgGroup::new("cast").args(["tool", "answer_tool", "window"]).multiple(true).requires("agent")))]
pub struct TargetArgs {
    /// A Python function f(messages, budget, count), in a file or a module
    #[arg(long, value_name = "WHERE:FUNC")]
    python: Option<String>,
    /// A JavaScript or TypeScript export f(messages, budget, count)
    #[arg(long, value_name = "WHERE:EXPORT")]
    node: Option<String>,
    /// A framework's own trimmer, from your environment (see `trimcheck list presets`)
    #[arg(long, value_name = "NAME", value_parser = one_of(Preset::ALL.to_vec(), Preset::name), hide_possible_values = true)]
    preset: Option<Preset>,
    /// A built-in trimmer with a known fault (see `trimcheck list zoo`)
    #[arg(long, value_name = "NAME", value_parser = specimen_parser(), hide_possible_values = true)]
    pub zoo: Option<&'static Specimen>,
    /// The function or the command is a whole agent. It is given prompts, and trimcheck is its provider
    #[arg(long, requires = "own", conflicts_with_all = OF_TRIMMERS)]
    pub agent: bool,
    #[command(flatten)]
    model_options: ModelArgs,
    /// The operation. A cutoff is given `keep`, in messages, and returns an index or a summarized history
    #[arg(long, value_parser = one_of([Op::Trim, Op::Cutoff], |op| op.name()), conflicts_with = "zoo")]
    pub op: Option<Op>,
    /// The format of the messages [default: openai-chat]. With no target, tests trimcheck's own trim in it
    #[arg(long, value_parser = one_of(Format::ALL, |format| format.name()))]
    pub format: Option<Format>,
    /// Whose rules apply to the output [default: from the format and the model]
    #[arg(long, value_parser = one_of(Provider::ALL, |provider| provider.name()), requires = "formatted", conflicts_with = "zoo")]
    provider: Option<Provider>,
    /// The model that the output is for. Without it, the rules that depend on it are warnings
    #[arg(long, requires = "formatted", conflicts_with = "zoo")]
    model: Option<String>,
    /// What the budget counts. Other than for tokens the call is f(messages, budget); for none, f(messages)
    #[arg(long, value_parser = one_of(UNITS, |unit| unit.name()), requires = "own")]
    unit: Option<BudgetUnit>,
    /// Try this budget alone: a real limit, or the one built into a function f(messages)
    #[arg(long, value_name = "N", requires = "own", value_parser = clap::value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// The parameter that takes the budget, or in JavaScript the key of the options that follow the messages
    #[arg(long, value_name = "NAME", requires = "function")]
    budget_parameter: Option<String>,
    /// The budget is a wish, and going over it is no error
    #[arg(long, requires = "own")]
    wish: bool,
    /// The trim may add one summary, which may stand for the task
    #[arg(long, requires = "own")]
    summarizes: bool,
    /// Give the function its own objects: `langchain`, `pydantic-ai`, or what this function makes of each message
    #[arg(long, value_name = "WHERE:FUNC", requires = "function")]
    convert: Option<String>,
    /// Turns a new or edited object back into a message
    #[arg(long, value_name = "WHERE:FUNC", requires = "function")]
    restore: Option<String>,
    /// The system prompt does not count toward the budget
    #[arg(long, requires = "own")]
    free_system: bool,
    /// Your own counter(messages), by which budgets are chosen and judged. The call is f(messages, budget)
    #[arg(
        long,
        value_name = "WHERE:FUNC",
        requires = "function",
        conflicts_with = "unit"
    )]
    counter: Option<String>,
    /// The exception by which the function declines
    #[arg(
        long,
        value_name = "NAME",
        requires = "function",
        value_delimiter = ','
    )]
    refusal: Vec<String>,
    /// The python or node to run, if not the one on PATH
    #[arg(long, value_name = "PATH", requires = "interpreted", value_hint = clap::ValueHint::CommandName)]
    interpreter: Option<OsString>,
    /// A program that speaks the JSON-lines protocol. An agent's may have {prompt}, {url} and {tmp} in its arguments
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Where a user's function runs.
pub enum Venue {
    /// In processes of its own.
    Apart,
    /// In this one, which is the caller's.
    Within(Caller, Mailbox),
}

impl Venue {
    pub fn caller(&self) -> Caller {
        match self {
            Self::Apart => Caller::Shell,
            Self::Within(caller, _) => caller.clone(),
        }
    }
}

pub fn specimen_parser() -> impl TypedValueParser<Value = &'static Specimen> {
    one_of(zoo::specimens(), |specimen| specimen.name)
}

impl TargetArgs {
    /// Whether a target is named. Otherwise it is the built-in core.
    pub fn is_given(&self) -> bool {
        self.zoo.is_some() || self.program().is_some()
    }

    /// Its runs may share files, such as the latest session.
    pub fn is_agents_command(&self) -> bool {
        self.agent && !self.command.is_empty()
    }

    pub fn program(&self) -> Option<Program> {
        let interpreter = self.interpreter.clone();
        let (language, path) = match (self.python.clone(), self.node.clone(), self.preset) {
            (Some(path), ..) => (Language::Python, path),
            (_, Some(path), _) => (Language::Node, path),
            (.., Some(preset)) => return Some(Program::Preset(preset, interpreter)),
            _ => return (!self.command.is_empty()).then(|| Program::Command(self.command.clone())),
        };
        let function = Function {
            counter: self.counter.clone(),
            refusals: self.refusal.clone(),
            budget_parameter: self.budget_parameter.clone(),
            convert: self.convert.clone(),
            restore: self.restore.clone(),
            ..Function::new(language, path)
        };
        Some(Program::Function(function, interpreter))
    }

    /// Starts the target. What the input files imply applies unless the flags or a preset say otherwise.
    pub fn start(
        &self,
        venue: Venue,
        (implied_op, implied_format): (Option<Op>, Option<Format>),
        timeout: Duration,
        stop: &AtomicBool,
    ) -> Result<Box<dyn Target>, Error> {
        let knows_itself = self.preset.is_some();
        let op = self.op.or(implied_op.filter(|_| !knows_itself));
        let format = self.format.or(implied_format.filter(|_| !knows_itself));
        let advice = (self.node.as_ref()).map_or(advice::FOR_PYTHON, |_| advice::FOR_NODE);
        Ok(match (self.program(), self.zoo) {
            (Some(program), _) if self.agent => {
                let advice = (&advice, advice::for_caller(&advice, &venue.caller()));
                let mailbox = match venue {
                    Venue::Apart => None,
                    Venue::Within(_, mailbox) => Some(mailbox),
                };
                let (model_options, patience) = (
                    self.model_options.model_options(),
                    Patience { timeout, stop },
                );
                Box::new(Agent::start(
                    program,
                    model_options,
                    advice,
                    mailbox,
                    patience,
                )?)
            }
            (Some(program), _) => {
                let unit = self
                    .counter
                    .as_ref()
                    .map(|_| BudgetUnit::Counter)
                    .or(self.unit);
                let overrides = Overrides {
                    op,
                    format,
                    provider: self.provider,
                    model: self.model.clone(),
                    unit,
                    free_system: self.free_system,
                    budget: self.budget,
                    wish: self.wish,
                    summarizes: self.summarizes,
                };
                match (venue, program) {
                    (Venue::Within(caller, mailbox), Program::Function(function, _)) => {
                        let advice = advice::for_caller(&advice, &caller);
                        Box::new(Resident::start(&function, &overrides, &advice, mailbox)?)
                    }
                    (_, program) => Box::new(External::start(
                        program, &overrides, &advice, timeout, stop,
                    )?),
                }
            }
            (None, Some(specimen)) => {
                Box::new(specimen.target(self.format.or(specimen.format).or(format)))
            }
            (None, None) if format.is_none() => Box::new(Core::new(op)),
            (None, None) => {
                let (provider, model) = (self.provider, self.model.clone());
                let settings = trimcheck_formats::Settings {
                    format,
                    provider,
                    model,
                };
                Box::new(Shipped::new(op.unwrap_or(Op::Trim), settings))
            }
        })
    }

    /// The same flags again, for a command that is to be pasted. They go last, for the sake of `--`.
    pub fn words(&self) -> Vec<String> {
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let flags = [
            ("--python", self.python.clone()),
            ("--node", self.node.clone()),
            ("--preset", self.preset.map(|preset| preset.name().into())),
            ("--zoo", self.zoo.map(|specimen| specimen.name.into())),
            ("--op", self.op.map(|op| op.name().into())),
            ("--format", self.format.map(|format| format.name().into())),
            (
                "--provider",
                self.provider.map(|provider| provider.name().into()),
            ),
            ("--model", self.model.clone()),
            ("--unit", self.unit.map(|unit| unit.name().into())),
            ("--budget", self.budget.map(|budget| budget.to_string())),
            ("--budget-parameter", self.budget_parameter.clone()),
            ("--convert", self.convert.clone()),
            ("--restore", self.restore.clone()),
            ("--counter", self.counter.clone()),
            (
                "--refusal",
                (!self.refusal.is_empty()).then(|| self.refusal.join(",")),
            ),
            ("--interpreter", self.interpreter.as_ref().map(text)),
        ];
        let mut words = flag_words(flags);
        words.extend(self.agent.then(|| "--agent".into()));
        words.extend(self.model_options.words());
        words.extend(self.free_system.then(|| "--free-system".into()));
        words.extend(self.wish.then(|| "--wish".into()));
        words.extend(self.summarizes.then(|| "--summarizes".into()));
        words.extend((!self.command.is_empty()).then(|| "--".into()));
        words.extend(self.command.iter().map(text));
        words
    }
}

pub fn flag_words<const N: usize>(flags: [(&str, Option<String>); N]) -> Vec<String> {
    let words = |(flag, value): (&str, Option<String>)| match value {
        Some(value) if value.starts_with('-') => vec![format!("{flag}={value}")],
        Some(value) => vec![flag.into(), value],
        None => Vec::new(),
    };
    flags.into_iter().flat_map(words).collect()
}
