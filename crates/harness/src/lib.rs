//! trimcheck harness.
