//! How each kind of external target is started.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::Error;
use crate::targets::{Overrides, Preset};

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

/// A command line that can be run again and again.
pub(super) struct Launch {
    /// What to call the target if it does not name itself.
    pub label: String,
    pub words: Vec<OsString>,
    /// Holds the shim. A user's function may print anything around the shim's lines.
    pub shim: Option<TempDir>,
}

impl Launch {
    pub fn of(program: Program, overrides: &Overrides) -> Result<Self, Error> {
        let (function, preset, interpreter) = match program {
            Program::Command(words) => {
                let label: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
                return Ok(Self {
                    label: label.join(" "),
                    words,
                    shim: None,
                });
            }
            Program::Function(function, interpreter) => (function, None, interpreter),
            Program::Preset(preset, interpreter) => {
                let (language, path) = (preset.language(), preset.name().into());
                (
                    Function {
                        language,
                        path,
                        counter: None,
                        refusals: Vec::new(),
                    },
                    Some(preset),
                    interpreter,
                )
            }
        };
        let (usual_interpreter, shim_file, shim_source) = match function.language {
            Language::Python => (
                "python3",
                "shim.py",
                include_str!("../../../adapters/shim.py"),
            ),
            Language::Node => (
                "node",
                "shim.mjs",
                include_str!("../../../adapters/shim.mjs"),
            ),
        };
        let folder =
            TempDir::with_prefix("trimcheck-").map_err(Error::io(&std::env::temp_dir()))?;
        let write = |file: &str, source: &str| {
            let path = folder.path().join(file);
            fs::write(&path, source)
                .map_err(Error::io(&path))
                .map(|()| path.clone())
        };
        let target = match preset {
            Some(preset) => format!("{}:trim", write(preset.file, preset.source)?.display()),
            None => function.path.clone(),
        };
        let settings = serde_json::json!({
            "target": target,
            "counter": function.counter,
            "refusal": function.refusals,
            "unit": overrides.unit,
            "op": overrides.op,
            "preset": preset.is_some(),
            "install": preset.and_then(|preset| preset.install()),
        });
        let interpreter = interpreter.unwrap_or_else(|| usual_interpreter.into());
        let words = vec![
            interpreter,
            write(shim_file, shim_source)?.into(),
            settings.to_string().into(),
        ];
        Ok(Self {
            label: function.path,
            words,
            shim: Some(folder),
        })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.words.first().cloned().unwrap_or_default());
        command.args(self.words.iter().skip(1));
        command
    }
}
