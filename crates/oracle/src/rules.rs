//! The rules by name. Names are stable.

use std::fmt;

/// How much a violation matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// It fails the run.
    Error,
    /// It is reported, and the run passes.
    Warning,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One thing that can be wrong. Other crates add their own, such as a provider's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    /// What users call it.
    pub name: &'static str,
    /// Its level. A milder case of an error may be a warning.
    pub level: Level,
    /// When it is broken.
    pub meaning: &'static str,
}

impl Rule {
    /// A violation by the message at `index`.
    pub fn at(self, index: usize, message: impl Into<String>) -> Violation {
        Violation {
            index: Some(index),
            ..self.broken(message)
        }
    }

    /// A violation by what became of the input's message at `index`.
    pub fn about_input(self, index: usize, message: impl Into<String>) -> Violation {
        Violation {
            input_index: Some(index),
            ..self.broken(message)
        }
    }

    /// A violation by no message in particular.
    pub fn broken(self, message: impl Into<String>) -> Violation {
        Violation {
            rule: self,
            level: self.level,
            index: None,
            input_index: None,
            message: message.into(),
            cure: None,
            quote: None,
        }
    }
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The level that applies here.
    pub level: Level,
    /// The offending message, in the history that was judged: a trimmer's output, not its input.
    pub index: Option<usize>,
    /// The message of the input that it is about, where the output has none to point at.
    pub input_index: Option<usize>,
    /// One plain sentence.
    pub message: String,
    /// What ends it, in a few words.
    pub cure: Option<&'static str>,
    /// What the provider says to it.
    pub quote: Option<Quote>,
}

/// A fragment of a provider's own error, so that a search for that error leads here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quote {
    /// The fragment.
    pub words: &'static str,
    /// False where only some models or servers refuse.
    pub is_certain: bool,
}

impl Violation {
    /// The same, as a warning.
    #[must_use]
    pub fn as_warning(self) -> Self {
        Self {
            level: Level::Warning,
            ..self
        }
    }

    /// Its sentence, with its cure and the provider's words.
    pub fn explained(&self) -> String {
        let mut text = self.message.clone();
        text.extend(self.cure.into_iter().flat_map(|cure| ["; ", cure]));
        if let Some(Quote { words, is_certain }) = self.quote {
            let says = if is_certain { "says" } else { "may say" };
            text.extend([" (the API ", says, " \"", words, "\")"]);
        }
        text
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.level, self.rule.name)?;
        if let Some(index) = self.index {
            write!(f, " at {index}")?;
        }
        write!(f, ": {}", self.explained())
    }
}

/// The user's changes to the levels, by rule name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    /// Rules that are not reported.
    pub allow: Vec<String>,
    /// Rules that are errors. This wins over `allow`.
    pub deny: Vec<String>,
}

impl Levels {
    /// Raises what is denied and removes what is allowed.
    pub fn apply(&self, violations: &mut Vec<Violation>) {
        violations.retain_mut(|violation| {
            let is_named = |name: &String| name == violation.rule.name;
            let denied = self.deny.iter().any(is_named);
            let allowed = self.allow.iter().any(is_named);
            if denied {
                violation.level = Level::Error;
            }
            denied || !allowed
        });
    }
}

/// Declares rules as constants, and `ALL`, their list.
#[macro_export]
macro_rules! declare_rules {
    ($($constant:ident = $name:literal, $level:ident, $meaning:literal;)*) => {
        $(
            #[doc = $meaning]
            pub const $constant: $crate::Rule =
                $crate::Rule { name: $name, level: $crate::Level::$level, meaning: $meaning };
        )*
        /// Every rule of this module.
        pub const ALL: &[$crate::Rule] = &[$($constant),*];
    };
}

declare_rules! {
    ORPHAN_RESULT = "orphan-result", Error, "A result has no earlier call with its id.";
    UNANSWERED_CALL = "unanswered-call", Error, "A call has no result, and the history has moved on.";
    PENDING_CALL = "pending-call", Error, "The history ends with calls still open: fine to store, refused when sent.";
    DUPLICATE_RESULT = "duplicate-result", Error, "A call has two results.";
    DUPLICATE_CALL_ID = "duplicate-call-id", Error, "One AI message uses a call id twice.";
    RESULT_NOT_ADJACENT = "result-not-adjacent", Error, "Another message sits between a call and its result, and the provider forbids that.";
    OVER_BUDGET = "over-budget", Error, "The output is over the budget, and the essentials fit or cost less than it does.";
    OVERRAN = "overran", Warning, "The output is over the budget because the essentials are.";
    REORDERED = "reordered", Error, "Kept messages changed order, other than a result moving up to its call.";
    DUPLICATED = "duplicated", Error, "A message of the input appears twice.";
    MISPAIRED = "mispaired", Error, "A result now belongs to another call.";
    EMPTIED = "emptied", Error, "Nothing but the system prompt is left, though that and the task fit.";
    REFUSED = "refused", Error, "The target declined a history that fits whole. A warning if only the essentials fit.";
    SYSTEM_LOST = "system-lost", Error, "The system prompt is gone, though it fits.";
    TASK_LOST = "task-lost", Error, "The latest human message is gone, though it fits. A warning if it was summarized.";
    NEWEST_LOST = "newest-lost", Error, "The newest exchange is gone, though the essentials fit. A warning for a last message that is the model's answer or the system's.";
    NEWEST_TOO_LARGE = "newest-too-large", Warning, "The newest exchange does not fit, and is dropped.";
    ALTERED = "altered", Warning, "A kept message was edited.";
    INVENTED = "invented", Warning, "A message appeared, other than a summarizer's one summary.";
    NEEDLESS_CHANGE = "needless-change", Warning, "Trim: a sound history that fits came back changed.";
    WASTEFUL = "wasteful", Warning, "Trim: the next larger candidate would have fitted.";
    KEPT_TOO_FEW = "kept-too-few", Warning, "Cutoff: less of the tail is kept than was wished, with no budget to force that.";
    NO_PROGRESS = "no-progress", Warning, "Cutoff: nothing was replaced, though something could safely be.";
    CRASH = "crash", Error, "The target died, or raised an exception that is no refusal.";
    HANG = "hang", Error, "The target ran out of time.";
    MALFORMED_OUTPUT = "malformed-output", Error, "The target's answer is no history.";
    INPUT_MUTATED = "input-mutated", Warning, "The target returned a list and also changed the one it was given.";
}
