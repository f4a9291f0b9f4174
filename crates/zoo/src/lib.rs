//! Subjects with known answers, by which trimcheck itself is tested.
//!
//! ```
//! let fault = trimcheck_zoo::named("naive-suffix").unwrap();
//! let report = trimcheck_harness::verify(&fault.target(None), &fault.hunt(0, 100))?;
//! assert_eq!(report.findings[0].input(), "H A(c1) T(c1)");
//! # Ok::<(), trimcheck_harness::Error>(())
//! ```
//!
//! The [`specimens()`] have one planted fault each, or none. [`Core`] is held to the [`model`], and
//! the [`Shipped`] file commands to the judge and the [`laws`]. No other library of trimcheck may know this one.

mod core;
pub mod fuzz;
pub mod laws;
pub mod model;
mod shipped;
mod specimens;

pub use self::core::{Core, core_answer};
pub use self::shipped::Shipped;
pub use self::specimens::{Specimen, named, specimens};
