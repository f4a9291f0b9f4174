//! Gives a whole agent the prompts of one case, and says how it ended.

use std::ffi::OsString;
use std::sync::Mutex;

use tempfile::TempDir;
use trimcheck_harness::wire::{Halt, Recital, Stumble};
use trimcheck_harness::{Breakdown, Error, Patience};

use crate::external::Pipe;
use crate::program::{Environment, spawn};
use crate::protocol;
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

impl Prompter {
    /// All but the requests, which the provider at `url` has seen.
    pub fn prompt(
        &mut self,
        prompts: &[String],
        url: &str,
        patience: Patience,
    ) -> Result<Recital, Error> {
        let mut recital = match self {
            Self::Apart(pipe, id) => call(pipe, id, prompts, patience),
            Self::Resident(mailbox, id) => call(&mut &*mailbox, id, prompts, patience),
            Self::Command(words, environment) => run((words, environment), prompts, url, patience),
        }?;
        disguise(&mut recital, url, URL);
        Ok(recital)
    }
}

fn call(
    transport: &mut impl Transport,
    id: &mut u64,
    prompts: &[String],
    patience: Patience,
) -> Result<Recital, Error> {
    *id += 1;
    let request = (*id, protocol::prompts(*id, prompts));
    let sent = transport.send(request, patience, |it| (it.halt(), it.taken))?;
    let (halt, prompts_taken) = sent.unwrap_or_else(|broken| (Some(halt_of(broken)), None));
    let stumble = |(halt, detail)| Stumble {
        halt,
        detail,
        turn: None,
    };
    Ok(Recital {
        stumbles: halt.map(stumble).into_iter().collect(),
        prompts_taken,
        ..Recital::default()
    })
}

fn run(
    (words, environment): (&[OsString], &Environment),
    prompts: &[String],
    url: &str,
    patience: Patience,
) -> Result<Recital, Error> {
    let folder = TempDir::with_prefix("trimcheck-").map_err(Error::io(&std::env::temp_dir()))?;
    let path = folder.path().to_string_lossy().into_owned();
    let environment = [environment.clone(), vec![("TRIMCHECK_TMP", path.clone())]].concat();
    let runs: Vec<(Option<usize>, &str, String)> =
        match words.iter().any(|it| it.to_string_lossy().contains(PROMPT)) {
            true => (prompts.iter().enumerate())
                .map(|(turn, it)| (Some(turn), &**it, String::new()))
                .collect(),
            false => vec![(None, "", prompts.join("\n") + "\n")],
        };
    let mut recital = Recital::default();
    for (turn, prompt, input) in runs {
        let fill = |word: &OsString| match word.to_str() {
            Some(word) => word
                .replace(URL, url)
                .replace(FOLDER, &path)
                .replace(PROMPT, prompt)
                .into(),
            None => word.clone(),
        };
        let child = spawn(&Vec::from_iter(words.iter().map(fill)), &environment);
        let child = child.map_err(|why| would_not_start("the agent", &why))?;
        if let Err(broken) = child.run_to_end(input.into_bytes(), patience)? {
            let (halt, detail) = halt_of(broken);
            let is_hung = matches!(halt, Halt::TimedOut(_));
            recital.stumbles.push(Stumble { halt, detail, turn });
            if is_hung {
                break;
            }
        }
    }
    disguise(&mut recital, &path, FOLDER);
    Ok(recital)
}

fn halt_of((breakdown, detail): (Breakdown, String)) -> (Halt, String) {
    let halt = match breakdown {
        Breakdown::TimedOut(time) => Halt::TimedOut(time),
        Breakdown::Died(how) => Halt::Failed(how),
        Breakdown::Malformed(why) => Halt::Failed(format!("broke down: {why}")),
    };
    (halt, detail)
}

/// What differs from run to run would make the same seed give another report.
fn disguise(recital: &mut Recital, text: &str, name: &str) {
    for Stumble { halt, detail, .. } in &mut recital.stumbles {
        *detail = detail.replace(text, name);
        if let Halt::Failed(how) = halt {
            *how = how.replace(text, name);
        }
    }
}
