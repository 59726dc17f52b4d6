//! Seeded choices, and numbers that sit on the edges where optimisations go wrong.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the words in `text`.
    pub fn word(&mut self, text: &'static str) -> &'static str {
        let position = self.below(text.split(' ').count());
        text.split(' ').nth(position).unwrap_or_default()
    }

    /// An item, with the chance that its weight gives it.
    pub fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut rest = self.below(items.iter().map(|(weight, _)| weight).sum());
        for &(weight, item) in items {
            match rest.checked_sub(weight) {
                Some(less) => rest = less,
                None => return item,
            }
        }
        unreachable!("the draw is below the total weight")
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.fill(&mut bytes[..]);
        bytes
    }

    /// An integer of `bits` bits, sign-extended.
    pub fn integer(&mut self, bits: usize) -> i64 {
        let power = 1i64 << self.below(bits);
        let nudge = self.below(3) as i64 - 1;
        let value = match self.below(12) {
            0..=2 => nudge,
            3 | 4 => self.below(13) as i64 - 3,
            5 => self.below(70) as i64,
            6 => power.wrapping_add(nudge),
            7 => power.wrapping_neg().wrapping_add(nudge),
            8 => (1i64 << (self.pick(&[8, 9, 16, 17, 32, 33, 64]).min(bits) - 1)).wrapping_add(nudge),
            9 => (-1i64 << (self.pick(&[8, 16, 32, bits]).min(bits) - 1)).wrapping_add(nudge),
            10 => self.0.random::<i64>() >> self.below(64),
            _ => self.0.random(),
        };
        value << (64 - bits) >> (64 - bits)
    }

    pub fn float(&mut self) -> f64 {
        let magnitude = match self.below(10) {
            0..=2 => self.pick(&[0.0, 0.5, 1.0, 2.0]),
            3 => self.pick(&[f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, 5e-324, 1e-45, 3.4e38]),
            4 => 2f64.powi(self.pick(&[23, 24, 31, 32, 52, 53, 63, 64])) + self.pick(&[-1024.0, -1.0, -0.5, 0.0, 1.0]),
            5 => 2f64.powi(self.below(260) as i32 - 130),
            6 | 7 => self.below(40) as f64 / 4.0,
            _ => self.0.random::<f64>() * 1000.0,
        };
        if self.percent(30) { -magnitude } else { magnitude }
    }
}
