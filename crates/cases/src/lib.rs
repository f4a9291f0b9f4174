//! Histories to try on a trimmer: a generator, an enumerator and a shrinker.
//!
//! There is one generator, written against [`Choices`]. A seeded PRNG, fuzzer bytes, proptest and
//! an exhaustive counter each drive it. With proptest:
//!
//! ```
//! use proptest::prelude::*;
//! use trimcheck_cases::{Ask, Profile, strategy, total_cost};
//!
//! proptest!(|(case in strategy(Profile::default(), Ask::trim()))| {
//!     let budget = case.terms.budget().unwrap();
//!     let mut kept = &case.history[..];
//!     while total_cost(kept) > budget {
//!         kept = &kept[1..];
//!     }
//!     prop_assert!(kept.len() as u64 <= budget);
//! });
//! ```
//!
//! With a fuzzer, take a [`TrimCase`], a [`CutoffCase`] or a [`TurnsCase`] as the target's input:
//!
//! ```
//! use arbitrary::{Arbitrary, Unstructured};
//! use trimcheck_cases::TrimCase;
//!
//! let TrimCase(case) = TrimCase::arbitrary(&mut Unstructured::new(b"bytes from the fuzzer"))?;
//! assert!(!case.history.is_empty());
//! # Ok::<(), arbitrary::Error>(())
//! ```
//!
//! An [`Entry`] is the outline of a message, and a [`Draft`] its role and typed [`Part`]s. A
//! [`script`] is a history that is played to a whole agent.
//!
//! This crate must not know about any trimmer, core included, nor about any format or which fuzzer
//! drives it. The shrinker takes a predicate.

mod ask;
mod case;
mod choices;
mod debris;
mod draft;
mod drivers;
mod enumerate;
mod features;
mod flesh;
mod generate;
mod layout;
pub mod script;
mod shrink;
mod simplify;
mod size;
mod skeleton;
mod survey;
mod traits;
mod workload;

pub use ask::Ask;
pub use case::{
    CallId, Case, Entry, mark, notation, number, parse_history, shapes, total_cost, with_number,
};
pub use choices::{Choices, Exhaustive, Seeded};
pub use draft::{Draft, DraftCall, DraftResult, Part, ResultStatus};
#[cfg(feature = "proptest")]
pub use drivers::strategy;
pub use drivers::{CutoffCase, TrimCase, TurnsCase};
pub use enumerate::{ENUMERATED_CALLS, ENUMERATED_FEATURES, every_history, sound_histories};
pub use features::{Feature, Features};
pub use flesh::dress;
pub use generate::{Profile, step_ends};
pub use layout::{IdStyle, Layout};
pub use shrink::{Shrinker, Subject};
pub use size::Size;
pub use traits::{Trait, Traits};
pub use workload::Workload;
