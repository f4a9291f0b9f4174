//! trimcheck cases.
