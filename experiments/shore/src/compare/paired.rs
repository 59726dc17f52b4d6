//! Measuring two things in turn, so that whatever else the machine does falls on both.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Six are the fewest that give a median a 95% interval.
const FEWEST_PAIRS: usize = 8;
const MOST_PAIRS: usize = 100;
/// No further pairs are begun after this long.
const PATIENCE: Duration = Duration::from_secs(3);

/// Calls `measure` with side 0 and side 1, pair after pair, and gives their number. The sides take turns to go first.
pub fn repeat(pairs: Option<u16>, mut measure: impl FnMut(usize) -> Result<()>) -> Result<usize> {
    let (started, mut done): (Instant, usize) = (Instant::now(), 0);
    let wants_more = |done: usize| match pairs {
        Some(pairs) => done < usize::from(pairs),
        None => done < FEWEST_PAIRS || done % 2 == 1 || (done < MOST_PAIRS && started.elapsed() < PATIENCE),
    };
    while wants_more(done) {
        measure(done % 2)?;
        measure(1 - done % 2)?;
        done += 1;
    }
    Ok(done)
}

/// Such as `8 interleaved pairs`.
pub fn describe(pairs: usize) -> String {
    format!("{pairs} interleaved pair{}", if pairs == 1 { "" } else { "s" })
}

/// Two values, and how far the first exceeds the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub values: [f64; 2],
    pub difference: f64,
    /// It holds the true difference with a probability of 95% or more. `None` if there are too few pairs.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// The medians of each side and of the pairs' differences. The interval is the sign test's, and so assumes nothing
    /// about the noise.
    pub fn of([a, b]: &[Vec<f64>; 2]) -> Estimate {
        let differences: Vec<f64> = sorted(a.iter().zip(b).map(|(a, b)| a - b).collect());
        let ends = |outside: usize| [differences[outside], differences[differences.len() - 1 - outside]];
        Estimate {
            values: [median(a.clone()), median(b.clone())],
            interval: samples_outside(differences.len()).map(ends),
            difference: median(differences),
        }
    }

    pub fn is_certain(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }
}

fn sorted(mut samples: Vec<f64>) -> Vec<f64> {
    samples.sort_by(f64::total_cmp);
    samples
}

pub fn median(samples: Vec<f64>) -> f64 {
    let samples: Vec<f64> = sorted(samples);
    f64::midpoint(samples[samples.len() / 2], samples[(samples.len() - 1) / 2])
}

/// The most samples that may lie below the interval: the chance that no more lie below the true median is within 2.5%.
fn samples_outside(count: usize) -> Option<usize> {
    let (mut exactly, mut at_most): (f64, f64) = (0.5_f64.powi(count as i32), 0.0);
    let is_unlikely = |&below: &usize| -> bool {
        at_most += exactly;
        exactly *= (count - below) as f64 / (below + 1) as f64;
        at_most <= 0.025
    };
    (0..count).take_while(is_unlikely).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_sign_tests_tables() {
        assert_eq!([5, 6, 8, 9, 20, 100].map(samples_outside), [None, Some(0), Some(0), Some(1), Some(5), Some(39)]);
    }

    #[test]
    fn drift_and_one_outlier_do_not_move_the_difference() {
        let b: Vec<f64> = (0..10).map(|pair| f64::from(100 + 50 * pair)).collect();
        let mut a: Vec<f64> = b.iter().map(|time| time + 3.0).collect();
        a[4] = 0.0;
        let estimate = Estimate::of(&[a, b]);
        assert_eq!((estimate.difference, estimate.interval, estimate.is_certain()), (3.0, Some([3.0, 3.0]), true));
    }

    #[test]
    fn the_sides_take_turns_to_go_first() {
        let mut order = Vec::new();
        let note = |side| {
            order.push(side);
            Ok(())
        };
        assert_eq!(repeat(Some(3), note).unwrap(), 3);
        assert_eq!(order, [0, 1, 1, 0, 0, 1]);
    }
}
