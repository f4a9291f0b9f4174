//! Trimmers with one known fault each, and correct ones, by which the harness itself is measured.

mod content;
mod correct;
mod cutoffs;
mod losses;
mod pairs;
mod parts;
mod providers;
mod trims;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use trimcheck_cases::{Ask, Entry, Profile, number};
use trimcheck_formats::Format;
use trimcheck_harness::{
    Answer, Breakdown, Closure, Contract, Conversation, Error, Op, Pace, Question, Reply, Settings,
    Target, rules,
};
use trimcheck_oracle::{Levels, Rule};

use self::parts::OnEntries;

/// How long the tests wait for the specimen that hangs.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(1);

/// How many steps a run has for the specimens whose fault takes several.
const TURNS: usize = 24;

/// A trimmer or cutoff whose behaviour is known.
#[derive(Clone, Copy, Debug)]
pub struct Specimen {
    /// What users call it.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// The rule that it breaks. `None` if it is correct.
    pub rule: Option<Rule>,
    /// Its operation.
    pub op: Op,
    /// The format whose provider its fault offends.
    pub format: Option<Format>,
    /// The model that its fault offends, if not all do.
    pub model: Option<&'static str>,
    /// Whether its fault shows only over several turns.
    pub needs_turns: bool,
    /// Whether it shows only in a history as large as a real window, which `verify` alone makes.
    pub needs_growth: bool,
    behaviour: Behaviour,
}

/// A trim that may never end. A thread cannot be killed, so it is told when nobody waits any more.
type Endless = fn(&[Entry], u64, &AtomicBool) -> Answer;

#[derive(Clone, Copy, Debug)]
enum Behaviour {
    OnEntries(OnEntries),
    OnJson(fn(&Conversation, u64) -> Answer),
    Endless(Endless),
}

/// The faulty specimens, and then the correct ones.
pub fn specimens() -> impl Iterator<Item = &'static Specimen> {
    [
        pairs::ALL,
        trims::ALL,
        losses::ALL,
        cutoffs::ALL,
        providers::ALL,
        content::ALL,
        correct::ALL,
    ]
    .into_iter()
    .flatten()
}

/// The specimen with this name.
pub fn named(name: &str) -> Option<&'static Specimen> {
    specimens().find(|specimen| specimen.name == name)
}

const fn broken(name: &'static str, rule: Rule, about: &'static str, f: OnEntries) -> Specimen {
    Specimen::trim(name, Some(rule), about, Behaviour::OnEntries(f))
}

const fn correct(name: &'static str, about: &'static str, f: OnEntries) -> Specimen {
    Specimen::trim(name, None, about, Behaviour::OnEntries(f))
}

/// Runs `function` on a thread of its own, and gives up on it as on a process.
fn watch(function: Endless, question: &Question) -> Result<Reply, Error> {
    let (history, budget) = (question.given.entries(), question.terms.budget());
    let ((sender, answers), is_abandoned) = (mpsc::channel(), AtomicBool::new(false));
    let answer = std::thread::scope(|scope| {
        scope.spawn(|| sender.send(function(history, budget.unwrap_or(u64::MAX), &is_abandoned)));
        let answer = question.patience.wait(|it| answers.recv_timeout(it).ok());
        is_abandoned.store(true, Ordering::Relaxed);
        answer
    })?;
    let silence = Answer::Failed(Breakdown::TimedOut(question.patience.timeout));
    Ok(answer.unwrap_or(silence).into())
}

impl Specimen {
    const fn trim(
        name: &'static str,
        rule: Option<Rule>,
        about: &'static str,
        behaviour: Behaviour,
    ) -> Self {
        Self {
            name,
            about,
            rule,
            op: Op::Trim,
            format: None,
            model: None,
            needs_turns: false,
            needs_growth: false,
            behaviour,
        }
    }

    const fn as_cutoff(self) -> Self {
        Self {
            op: Op::Cutoff,
            ..self
        }
    }

    const fn in_format(self, format: Format) -> Self {
        Self {
            format: Some(format),
            ..self
        }
    }

    const fn for_model(self, model: &'static str) -> Self {
        Self {
            model: Some(model),
            ..self
        }
    }

    const fn over_turns(self) -> Self {
        Self {
            needs_turns: true,
            ..self
        }
    }

    const fn when_grown(self) -> Self {
        Self {
            needs_growth: true,
            ..self
        }
    }

    /// It as a target, in its own format unless `format` is given.
    pub fn target(&self, format: Option<Format>) -> Closure<'static> {
        let ask = match self.op {
            Op::Trim | Op::Agent => Ask::trim(),
            Op::Cutoff => Ask::cutoff(),
        };
        let mut contract = Contract::new(self.name, ask);
        contract.model = self.model.map(String::from);
        if let Some(format) = format.or(self.format) {
            contract = contract.in_format(format);
        }
        match self.behaviour {
            Behaviour::OnEntries(function) => Closure::new(contract, function),
            Behaviour::OnJson(function) => Closure::replying(contract, Pace::QUICK, move |it| {
                Ok(function(it.given, number(it.terms).unwrap_or(u64::MAX)).into())
            }),
            Behaviour::Endless(function) => {
                Closure::replying(contract, Pace::SLOW, move |it| watch(function, it))
            }
        }
    }

    /// The steps of each case, if its fault takes several.
    pub fn turns(&self) -> Option<usize> {
        self.needs_turns.then_some(TURNS)
    }

    /// The histories to try on it.
    pub fn profile(&self) -> Profile {
        let usual = self.target(None).contract().profile.clone();
        Profile {
            turns: self.turns(),
            ..usual
        }
    }

    /// Makes its own rule an error and allows every other.
    pub fn levels(&self) -> Levels {
        let name = |rule: Rule| rule.name.to_owned();
        Levels {
            allow: rules::every().into_iter().map(name).collect(),
            deny: self.rule.map(name).into_iter().collect(),
        }
    }

    /// Settings that hunt for its own fault alone, on one core, and end at the first finding.
    pub fn hunt(&self, seed: u64, cases: u64) -> Settings {
        let jobs = std::num::NonZeroUsize::MIN;
        Settings {
            seed,
            jobs,
            turns: self.turns(),
            levels: self.levels(),
            fail_fast: true,
            timeout: TIMEOUT,
            ..Settings::cases(cases)
        }
    }
}
