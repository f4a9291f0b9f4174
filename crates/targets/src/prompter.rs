//! Gives a whole agent the prompts of one case, and says how it ended.

use std::ffi::OsString;
use std::sync::Mutex;

use tempfile::TempDir;
use trimcheck_harness::wire::{AgentExit, ExitCause, Observation};
use trimcheck_harness::{Breakdown, Error, Patience};

use crate::pipe::Pipe;
use crate::program::{Environment, spawn};
use crate::protocol::Petition;
use crate::resident::Mailbox;
use crate::speaker::{Transport, would_not_start};

const PROMPT: &str = "{prompt}";
const URL: &str = "{url}";
const FOLDER: &str = "{tmp}";

/// One job's way to its agent.
pub(crate) enum Prompter {
    /// A function in a process of its own, and the id of the last request.
    Apart(Pipe, u64),
    Resident(Mutex<Mailbox>, u64),
    Command(Vec<OsString>, Environment),
}

/// Texts that differ from run to run, each with its placeholder.
type Volatile = Vec<(String, &'static str)>;

impl Prompter {
    /// All but the requests, which the provider at `url` has seen.
    pub fn prompt(
        &mut self,
        prompts: &[String],
        url: &str,
        patience: Patience,
    ) -> Result<(Observation, Volatile), Error> {
        let mut volatile = vec![(url.into(), URL)];
        let observed = match self {
            Self::Apart(pipe, id) => call(pipe, id, prompts, patience),
            Self::Resident(mailbox, id) => call(&mut &*mailbox, id, prompts, patience),
            Self::Command(words, environment) => {
                let folder =
                    TempDir::with_prefix("trimcheck-").map_err(Error::io(&std::env::temp_dir()))?;
                let path = folder.path().to_string_lossy().into_owned();
                let environment =
                    [environment.clone(), vec![("TRIMCHECK_TMP", path.clone())]].concat();
                volatile.push((path, FOLDER));
                run((words, &environment), prompts, &volatile, patience)
            }
        }?;
        Ok((observed, volatile))
    }
}

/// Whether a command is run for each prompt.
pub(crate) fn takes_one_prompt(words: &[OsString]) -> bool {
    words.iter().any(|it| it.to_string_lossy().contains(PROMPT))
}

fn call(
    transport: &mut impl Transport,
    id: &mut u64,
    prompts: &[String],
    patience: Patience,
) -> Result<Observation, Error> {
    *id += 1;
    let request = (*id, Petition::prompts(prompts));
    let sent = transport.send(request, patience, |it| (it.cause(), it.taken))?;
    let (cause, prompts_taken) = sent.unwrap_or_else(|broken| (Some(cause_of(broken)), None));
    let exit = |(cause, detail)| AgentExit {
        cause,
        detail,
        turn: None,
    };
    Ok(Observation {
        exits: cause.map(exit).into_iter().collect(),
        prompts_taken,
        ..Observation::default()
    })
}

fn run(
    (words, environment): (&[OsString], &Environment),
    prompts: &[String],
    volatile: &Volatile,
    patience: Patience,
) -> Result<Observation, Error> {
    let runs: Vec<(Option<usize>, &str, String)> = match takes_one_prompt(words) {
        true => (prompts.iter().enumerate())
            .map(|(turn, it)| (Some(turn), &**it, String::new()))
            .collect(),
        false => vec![(None, "", prompts.join("\n") + "\n")],
    };
    let mut observed = Observation::default();
    for (turn, prompt, input) in runs {
        let fill = |word: &OsString| match word.to_str() {
            Some(word) => {
                let filled = (volatile.iter()).fold(word.to_owned(), |word, (text, name)| {
                    word.replace(name, text)
                });
                filled.replace(PROMPT, prompt).into()
            }
            None => word.clone(),
        };
        let child = spawn(&Vec::from_iter(words.iter().map(fill)), environment);
        let child = child.map_err(|why| would_not_start("the agent", &why))?;
        if let Err(broken) = child.run_to_end(input.into_bytes(), patience)? {
            let (cause, detail) = cause_of(broken);
            let is_hung = matches!(cause, ExitCause::TimedOut(_));
            observed.exits.push(AgentExit {
                cause,
                detail,
                turn,
            });
            if is_hung {
                break;
            }
        }
    }
    Ok(observed)
}

fn cause_of((breakdown, detail): (Breakdown, String)) -> (ExitCause, String) {
    let cause = match breakdown {
        Breakdown::TimedOut(time) => ExitCause::TimedOut(time),
        Breakdown::Died(how) => ExitCause::Failed(how),
        Breakdown::Malformed(why) => ExitCause::Failed(format!("broke down: {why}")),
    };
    (cause, detail)
}
