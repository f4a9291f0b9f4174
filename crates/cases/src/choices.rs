//! Where the generator's decisions come from.

use arbitrary::Unstructured;

/// A source of decisions. 0 is always the simplest choice, so a source that runs dry ends the case.
pub trait Choices {
    /// A number below `bound`, which is at least 1.
    fn below(&mut self, bound: usize) -> usize;

    /// The position of one of `weights` that is not 0. At least one must be.
    fn weighted(&mut self, weights: &[usize]) -> usize {
        let mut ticket = self.below(weights.iter().sum());
        let wins = |&weight: &usize| {
            ticket
                .checked_sub(weight)
                .map(|rest| ticket = rest)
                .is_none()
        };
        weights.iter().position(wins).unwrap_or(0)
    }

    /// True once in `odds` times, which is at least 2.
    fn one_in(&mut self, odds: usize) -> bool {
        self.weighted(&[odds - 1, 1]) == 1
    }

    /// One of `options`, of which there is at least one.
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

impl Choices for Unstructured<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.int_in_range(0..=bound - 1).unwrap_or(0)
    }
}

/// SplitMix64, written out so that no upgrade of a dependency changes what a seed means.
#[derive(Clone, Debug)]
pub struct Seeded(u64);

impl Seeded {
    /// The decisions for one case of a run. Cases do not depend on each other.
    pub fn new(seed: u64, case: u64) -> Self {
        Self(Self(Self(seed).next() ^ case).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }
}

impl Choices for Seeded {
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }
}

/// Counts through every sequence of decisions, like an odometer whose wheels are found as it turns.
#[derive(Debug, Default)]
pub struct Exhaustive {
    /// Each decision so far, and its bound.
    wheels: Vec<(usize, usize)>,
    position: usize,
}

impl Exhaustive {
    /// Everything that `build` can make, the simplest first.
    pub fn all<T>(mut build: impl FnMut(&mut Self) -> T) -> impl Iterator<Item = T> {
        let mut odometer = Some(Self::default());
        std::iter::from_fn(move || {
            let mut current = odometer.take()?;
            let built = build(&mut current);
            odometer = current.advance();
            Some(built)
        })
    }

    fn advance(mut self) -> Option<Self> {
        let turnable = self
            .wheels
            .iter()
            .rposition(|&(value, bound)| value + 1 < bound)?;
        self.wheels.truncate(turnable + 1);
        self.wheels[turnable].0 += 1;
        self.position = 0;
        Some(self)
    }
}

impl Choices for Exhaustive {
    fn below(&mut self, bound: usize) -> usize {
        if self.position == self.wheels.len() {
            self.wheels.push((0, bound));
        }
        self.position += 1;
        self.wheels[self.position - 1].0
    }

    /// Each possible outcome once, whatever its weight.
    fn weighted(&mut self, weights: &[usize]) -> usize {
        let possible: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] > 0).collect();
        self.pick(&possible)
    }
}
