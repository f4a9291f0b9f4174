//! A value that knows whether it may have been changed.

use std::ops::{Deref, DerefMut};

pub(crate) struct Watched<T> {
    value: T,
    is_touched: bool,
}

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        let is_touched = false;
        Self { value, is_touched }
    }

    pub fn is_touched(&self) -> bool {
        self.is_touched
    }
}

impl<T> Deref for Watched<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Watched<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.is_touched = true;
        &mut self.value
    }
}
