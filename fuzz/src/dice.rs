//! Random choices.

use quickcheck::{Arbitrary, Gen};

pub struct Dice<'a>(pub &'a mut Gen);

impl Dice<'_> {
    pub fn below(&mut self, bound: usize) -> usize {
        // Arbitrary integers favour their extremes, so this draws fair bits.
        (0..16).fold(0, |bits, _| 2 * bits + usize::from(bool::arbitrary(self.0))) % bound
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.0.choose(choices).cloned()
    }

    pub fn pick<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)].clone()
    }
}
