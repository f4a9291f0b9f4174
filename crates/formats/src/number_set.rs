//! A set of messages' indices or parts' places, in a byte for each up to the highest.

#[derive(Default)]
pub(crate) struct NumberSet(Vec<bool>);

impl NumberSet {
    /// False if it was there already.
    pub fn insert(&mut self, number: usize) -> bool {
        self.0.resize(self.0.len().max(number + 1), false);
        !std::mem::replace(&mut self.0[number], true)
    }

    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number) == Some(&true)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&number| self.0[number])
    }
}

impl FromIterator<usize> for NumberSet {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut set = Self::default();
        numbers.into_iter().for_each(|it| _ = set.insert(it));
        set
    }
}
