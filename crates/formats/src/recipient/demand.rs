//! What only some models and servers ask of a history.

/// What a provider makes of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stance {
    Accepted,
    /// Disputed, or up to a model that is not known.
    Unsure,
    Rejected,
}

impl Stance {
    pub fn rejected_if(known: bool) -> Self {
        if known { Self::Rejected } else { Self::Unsure }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    StartOnUser,
    EndOnUser,
    /// It takes one last message of the model, but not two.
    SinglePrefill,
    Alternation,
    /// The model speaks between results and the user's next message.
    ModelAfterResults,
    /// There is a user message at all.
    UserMessage,
    NoSystemRole,
    NoDeveloperRole,
    /// A system message is the first message.
    SystemFirst,
    /// A system message follows only a user message or another such.
    SystemAfterUser,
    /// A thinking block is refused after a change to the messages before it.
    BoundThinking,
    /// The first call of each step of the current turn has its thought signature.
    SignedCalls,
    /// A message with calls has `reasoning_content`, unless thinking is switched off.
    ReasoningWithCalls,
    /// An assistant message has text or calls.
    ContentOrCalls,
    NoEmptyTextPart,
    /// Arguments parse as a JSON object.
    JsonArguments,
    SingleCall,
    /// A message with results holds nothing else.
    ResultsAlone,
    NoMediaInResults,
    /// No text has half a surrogate pair.
    WholeCharacters,
}

/// A demand, the stance on a history that does not meet it, and a fragment of the error.
pub(crate) type Ruling = (Demand, Stance, &'static str);

/// What the rulings on one demand come to for a recipient: the stance, and the words.
pub(crate) type Ruled = (Stance, &'static str);
