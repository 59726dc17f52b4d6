//! A mean with its uncertainty.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that an interval misses the truth.
pub(super) const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    /// Ratios, averaged as logarithms.
    Logarithmic,
    /// Amounts, averaged as they are.
    Linear,
    /// Fractions from 0 to 1, averaged as they are.
    Share,
}

/// The standard error of a mean, on the scale that was averaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spread {
    pub error: f64,
    pub degrees_of_freedom: f64,
}

impl Spread {
    pub const NONE: Self = Self { error: 0.0, degrees_of_freedom: 1.0 };

    fn distribution(self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.degrees_of_freedom).expect("there is at least one degree of freedom")
    }

    pub fn half_width(self, alpha: f64) -> f64 {
        if self.error == 0.0 { 0.0 } else { self.error * self.distribution().inverse_cdf(1.0 - alpha / 2.0) }
    }

    /// The two-sided chance of a mean at least `distance` from the truth.
    pub fn p_value(self, distance: f64) -> f64 {
        if self.error == 0.0 { 0.0 } else { 2.0 * self.distribution().sf(distance.abs() / self.error) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// The 95% interval; `None` if a single noisy process is all there is.
    pub interval: Option<Interval>,
    /// How many programs the value averages.
    pub programs: usize,
    /// Half the width of the interval that the blocks' noise alone would give, on the scale that was averaged: how far
    /// another run of the same programs may stray. `None` if a program has a single noisy block.
    pub noise: Option<f64>,
    pub(super) spread: Option<Spread>,
}

impl Estimate {
    pub(super) fn new(scale: Scale, mean: f64, spread: Option<Spread>, programs: usize) -> Self {
        let restore = |value: f64| match scale {
            Scale::Logarithmic => value.exp(),
            Scale::Linear => value.max(0.0),
            Scale::Share => value.clamp(0.0, 1.0),
        };
        let half_width = spread.map(|spread| spread.half_width(ALPHA));
        let interval = half_width.map(|half| Interval { low: restore(mean - half), high: restore(mean + half) });
        Self { value: restore(mean), interval, programs, noise: None, spread }
    }

    /// A value that was counted, not sampled.
    pub fn exact(value: f64) -> Self {
        let interval = Some(Interval { low: value, high: value });
        Self { value, interval, programs: 0, noise: Some(0.0), spread: Some(Spread::NONE) }
    }

    pub fn without_interval(self) -> Self {
        Self { interval: None, noise: None, spread: None, ..self }
    }

    /// The same ratio as a statement about its very programs, whose interval holds only the blocks' noise.
    pub fn of_these_programs(self) -> Self {
        let interval = |half: f64| Interval { low: self.value / half.exp(), high: self.value * half.exp() };
        Self { interval: self.noise.map(interval), spread: None, ..self }
    }

    /// How far the interval of a ratio reaches from it, as a share of it.
    pub fn reach(&self) -> Option<f64> {
        self.interval.map(|interval| interval.high / self.value - 1.0)
    }
}
