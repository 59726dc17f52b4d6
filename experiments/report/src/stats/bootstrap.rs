//! The hierarchical bootstrap: programs, then the paired blocks of each.
//!
//! The textbook version misleads at the sizes that benchmarks have. Its percentile interval covers about 84% with
//! five blocks, because a resample varies less than the population and the tails are too thin; and resampling at
//! two levels counts the noise of the blocks twice, since it is already in the programs' means. So:
//!
//! - deviations are stretched by `sqrt(n / (n - 1))`, which makes the resampled variance unbiased;
//! - the programs' deviations are shrunk by the part that the blocks explain;
//! - the interval is the replicates' standard deviation times a quantile of Student's t.
//!
//! The tests measure the coverage that results.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::estimate::{ALPHA, Scale, Spread};
use super::{Estimate, Series};

const REPLICATES: usize = 1000;
/// A smaller variance comes from rounding values that are equal.
const ROUNDING: f64 = 1e-24;

/// Every estimate starts from the same seed, so none depends on which others are made, or on which thread.
#[derive(Clone, Copy, Debug)]
pub struct Bootstrap {
    pub seed: u64,
}

impl Bootstrap {
    /// The geometric mean of positive values, one series for each program; `None` if there are none.
    pub fn geometric_mean(self, programs: &[Series]) -> Option<Estimate> {
        self.estimate(programs, Scale::Logarithmic)
    }

    /// The mean of amounts, one series for each program; `None` if there are none.
    pub fn mean(self, programs: &[Series]) -> Option<Estimate> {
        self.estimate(programs, Scale::Linear)
    }

    /// The mean of fractions, one series for each program; `None` if there are none.
    pub fn mean_share(self, programs: &[Series]) -> Option<Estimate> {
        self.estimate(programs, Scale::Share)
    }

    fn estimate(self, programs: &[Series], scale: Scale) -> Option<Estimate> {
        let transform = |value: f64| if scale == Scale::Logarithmic { value.ln() } else { value };
        let blocks: Vec<Centred> = programs.iter().map(|series| Centred::new(series.values().map(transform))).collect();
        let between = Centred::new(blocks.iter().map(|program| program.mean));
        let spread = match programs {
            [] => return None,
            [only] if only.values().len() == 1 => only.is_repeatable().then_some(Spread::NONE),
            _ => Some(self.spread(&between, &blocks)),
        };
        let shows_noise = |series: &Series| series.is_repeatable() || series.values().len() > 1;
        let noise: Option<f64> = programs.iter().all(shows_noise).then(|| noise(&blocks).half_width(ALPHA));
        Some(Estimate { noise, ..Estimate::new(scale, between.mean, spread, programs.len()) })
    }

    fn spread(self, between: &Centred, programs: &[Centred]) -> Spread {
        let count = programs.len();
        let noise = programs.iter().map(Centred::variance_of_mean).sum::<f64>() / count as f64;
        let observed = between.variance();
        if observed.max(noise) < ROUNDING {
            return Spread::NONE;
        }
        let (shrink, degrees_of_freedom) = if observed > noise {
            ((1.0 - noise / observed).sqrt(), (count - 1) as f64)
        } else {
            (0.0, satterthwaite(programs))
        };

        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let mut draw = |bound: usize| ((u64::from(random.next_u32()) * bound as u64) >> 32) as usize;
        let mut squares = 0.0;
        for _ in 0..REPLICATES {
            let mut sum = 0.0;
            for _ in 0..count {
                let program = draw(count);
                sum += shrink * between.deviations[program];
                if noise > 0.0 {
                    let blocks = &programs[program].deviations;
                    sum += (0..blocks.len()).map(|_| blocks[draw(blocks.len())]).sum::<f64>() / blocks.len() as f64;
                }
            }
            squares += (sum / count as f64).powi(2);
        }
        Spread { error: (squares / REPLICATES as f64).sqrt(), degrees_of_freedom }
    }
}

/// The error of the mean of these very programs.
fn noise(programs: &[Centred]) -> Spread {
    let variance: f64 = programs.iter().map(Centred::variance_of_mean).sum();
    if variance < ROUNDING {
        return Spread::NONE;
    }
    Spread { error: variance.sqrt() / programs.len() as f64, degrees_of_freedom: satterthwaite(programs) }
}

/// The degrees of freedom of the blocks' pooled noise.
fn satterthwaite(programs: &[Centred]) -> f64 {
    let noisy = || programs.iter().filter(|program| program.variance() > 0.0);
    let total: f64 = noisy().map(Centred::variance_of_mean).sum();
    let parts: f64 = noisy()
        .map(|program| (program.variance_of_mean() / total).powi(2) / (program.deviations.len() - 1) as f64)
        .sum();
    1.0 / parts
}

/// Values as their mean and their stretched deviations from it.
struct Centred {
    mean: f64,
    deviations: Vec<f64>,
}

impl Centred {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut deviations: Vec<f64> = values.collect();
        let count = deviations.len() as f64;
        let mean = deviations.iter().sum::<f64>() / count;
        let stretch = (count / (count - 1.0).max(1.0)).sqrt();
        deviations.iter_mut().for_each(|value| *value = (*value - mean) * stretch);
        Self { mean, deviations }
    }

    fn variance(&self) -> f64 {
        self.deviations.iter().map(|deviation| deviation * deviation).sum::<f64>() / self.deviations.len() as f64
    }

    fn variance_of_mean(&self) -> f64 {
        self.variance() / self.deviations.len() as f64
    }
}
