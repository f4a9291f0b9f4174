//! How each kind of external target is started.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use serde::Serialize;
use tempfile::TempDir;
use trimcheck_formats::{Format, Provider};
use trimcheck_harness::{BudgetUnit, Error, Op};

use crate::child::Child;
use crate::preset::Preset;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../adapters/", $name)))),*] };
}

/// A shim's files by name, the one to run first.
const PYTHON_SHIM: &[(&str, &str)] = files![
    "shim.py",
    "trimcheck_shim/__init__.py",
    "trimcheck_shim/agent.py",
    "trimcheck_shim/conversion.py",
    "trimcheck_shim/signature.py",
    "trimcheck_shim/target.py"
];
const NODE_SHIM: &[(&str, &str)] = files![
    "shim.mjs",
    "trimcheck-shim/agent.cjs",
    "trimcheck-shim/conversion.cjs",
    "trimcheck-shim/signature.cjs",
    "trimcheck-shim/target.cjs"
];

/// What the user says of a target. It wins over what the target says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Its operation.
    pub op: Option<Op>,
    /// The format of its messages.
    pub format: Option<Format>,
    /// The provider that its output is for.
    pub provider: Option<Provider>,
    /// The model that its output is for.
    pub model: Option<String>,
    /// What its budget counts.
    pub unit: Option<BudgetUnit>,
    /// The system prompt does not count.
    pub free_system: bool,
    /// The one budget, or `keep` of a cutoff, that it is tried on.
    pub budget: Option<u64>,
    /// Going over the budget is no fault.
    pub wish: bool,
    /// It is a trim that may add one summary.
    pub summarizes: bool,
}

/// The ends of error messages that say what to set, in the words of a front end. Each starts with
/// its own punctuation or space, and may be empty.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Advice {
    /// For a function that cannot be called as asked, by how many of its messages, budget and
    /// `count` it would take.
    pub by_arity: [&'static str; 4],
    /// The budget is by the user's counter, and there is none.
    pub no_counter: &'static str,
    /// A trim returned an index.
    pub index_for_trim: &'static str,
    /// Several parameters could be the budget.
    pub which_parameter: &'static str,
    /// A function with a fixed budget has its own idea of a token.
    pub fixed_in_tokens: &'static str,
    /// A function returned an object that it was not given.
    pub no_restore: &'static str,
    /// A message cannot be turned into the function's own type.
    pub unconverted: &'static str,
    /// The interpreter cannot be run.
    pub no_interpreter: &'static str,
    /// The interpreter lacks a package.
    pub missing_package: &'static str,
    /// An agent sent no request.
    pub no_request: &'static str,
    /// It failed on the plainest call of a tool.
    pub tool_failed: &'static str,
    /// It takes an answer only as a call.
    pub always_forced: &'static str,
    /// Its command goes on with the conversation of an earlier case.
    pub remembers: &'static str,
}

/// A language that has a shim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Run with `python3`.
    Python,
    /// Run with `node`.
    Node,
}

/// A user's function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its language.
    pub language: Language,
    /// `WHERE:NAME`, where `WHERE` is a file or a module.
    pub path: String,
    /// The user's own `counter(messages)`, named the same way.
    pub counter: Option<String>,
    /// The exceptions by which it declines.
    pub refusals: Vec<String>,
    /// The parameter that takes the budget, where several could.
    pub budget_parameter: Option<String>,
    /// What turns a message into the function's own type: `WHERE:NAME`, or `langchain`.
    pub convert: Option<String>,
    /// What turns one of those back.
    pub restore: Option<String>,
}

impl Function {
    /// With no settings.
    pub fn new(language: Language, path: String) -> Self {
        Self {
            language,
            path,
            counter: None,
            refusals: Vec::new(),
            budget_parameter: None,
            convert: None,
            restore: None,
        }
    }
}

/// Something that runs in a process of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// A function, and the interpreter if not the one on `PATH`.
    Function(Function, Option<OsString>),
    /// A framework's trimmer, and the interpreter if not the one on `PATH`.
    Preset(Preset, Option<OsString>),
    /// A command that speaks the protocol.
    Command(Vec<OsString>),
}

impl Program {
    /// What to call it if it does not name itself.
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Function(function, _) => function.path.clone(),
            Self::Preset(preset, _) => preset.name().into(),
            Self::Command(words) => {
                Vec::from_iter(words.iter().map(|it| it.to_string_lossy())).join(" ")
            }
        }
    }
}

/// What a shim is told of its function.
pub(crate) fn shim_settings(
    function: &Function,
    overrides: &Overrides,
    advice: &impl Serialize,
) -> serde_json::Value {
    serde_json::json!({
        "target": function.path,
        "counter": function.counter,
        "refusal": function.refusals,
        "unit": overrides.unit,
        "op": overrides.op,
        "format": overrides.format.map(Format::name),
        "budget": overrides.budget,
        "summarizes": overrides.summarizes.then_some(true),
        "budget_parameter": function.budget_parameter,
        "convert": function.convert,
        "restore": function.restore,
        "advice": advice,
        "barred_hosts": (overrides.op == Some(Op::Agent)).then_some(trimcheck_provider::PROVIDER_HOSTS),
    })
}

/// A command line that can be run again and again.
pub(crate) struct Launch {
    /// What to call the target if it does not name itself.
    pub label: String,
    words: Vec<OsString>,
    /// What to add if it cannot be run.
    advice: &'static str,
    /// Holds the shim. A user's function may print anything around the shim's lines.
    pub shim: Option<TempDir>,
}

impl Launch {
    pub fn of(program: Program, overrides: &Overrides, advice: &Advice) -> Result<Self, Error> {
        let label = program.label();
        let (function, preset, interpreter) = match program {
            Program::Command(words) => {
                return Ok(Self {
                    label,
                    words,
                    advice: "",
                    shim: None,
                });
            }
            Program::Function(function, interpreter) => (function, None, interpreter),
            Program::Preset(preset, interpreter) => {
                let function = Function::new(preset.language(), preset.name().into());
                (function, Some(preset), interpreter)
            }
        };
        let (usual_interpreter, shim) = match function.language {
            Language::Python => ("python3", PYTHON_SHIM),
            Language::Node => ("node", NODE_SHIM),
        };
        let folder =
            TempDir::with_prefix("trimcheck-").map_err(Error::io(&std::env::temp_dir()))?;
        let write = |file: &str, source: &str| {
            let path = folder.path().join(file);
            (path.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| fs::write(&path, source))
                .map_err(Error::io(&path))
                .map(|()| path.clone())
        };
        let mut settings = shim_settings(&function, overrides, advice);
        if let Some(preset) = preset {
            let file = write(preset.file, preset.source)?;
            settings["target"] = format!("{}:trim", file.display()).into();
            (settings["preset"], settings["install"]) = (true.into(), preset.install().into());
        }
        let interpreter = interpreter.unwrap_or_else(|| usual_interpreter.into());
        let files = shim.iter().map(|(file, source)| write(file, source));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let words = vec![
            interpreter,
            files[0].clone().into(),
            settings.to_string().into(),
        ];
        Ok(Self {
            label,
            words,
            advice: advice.no_interpreter,
            shim: Some(folder),
        })
    }

    pub fn spawn(&self, environment: &Environment) -> Result<Child, String> {
        spawn(&self.words, environment).map_err(|why| why + self.advice)
    }
}

/// Variables to set, on top of ours.
pub(crate) type Environment = Vec<(&'static str, String)>;

pub(crate) fn spawn(words: &[OsString], environment: &Environment) -> Result<Child, String> {
    let program = words.first().cloned().unwrap_or_default();
    let mut command = Command::new(&program);
    command
        .args(words.iter().skip(1))
        .envs(environment.iter().cloned());
    Child::spawn(command).map_err(|error| format!("cannot run {program:?}: {error}"))
}
