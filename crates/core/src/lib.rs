//! trimcheck core.
