//! trimcheck oracle.
