use std::fmt;

/// Why no history could be returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// Even the least that may be kept is over the budget.
    CannotFit {
        /// What that least costs, or `u64::MAX` if it is more.
        needed: u64,
        /// The budget that was given.
        budget: u64,
    },
    /// No cut, whatever the budget, starts and ends on the roles asked for and keeps the pins.
    NoSuchEdge,
    /// A pinned index is past the end of the history.
    PinOutOfRange {
        /// The pinned index.
        pin: usize,
        /// The number of messages.
        len: usize,
    },
}

impl Error {
    pub(crate) fn cannot_fit(needed: u128, budget: u64) -> Self {
        let needed = u64::try_from(needed).unwrap_or(u64::MAX);
        Self::CannotFit { needed, budget }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotFit { needed, budget } => write!(
                f,
                "cannot fit: the least that may be kept needs {needed}, and the budget is {budget}"
            ),
            Self::NoSuchEdge => f.write_str("no cut starts and ends on the roles asked for"),
            Self::PinOutOfRange { pin, len } => {
                write!(f, "cannot pin index {pin}: the history has {len} messages")
            }
        }
    }
}

impl std::error::Error for Error {}
