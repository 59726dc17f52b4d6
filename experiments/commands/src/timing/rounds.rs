//! The rounds of one block: how many there are, and the one value that they give each side.

use std::collections::BTreeMap;
use std::time::Duration;

use shoreline_report::format::Sample;
use shoreline_report::format::metric::{self, Unit};

/// The share of the rounds that is set aside at each end. An interrupt can double the time of short work.
const TRIMMED: f64 = 0.2;
/// The standard error of a block's ratio, as a share of the reach that the interval of ten blocks may have.
const ERROR_FOR_REACH: f64 = 0.45;
/// A few rounds may agree by luck. So many, which have used this share of the budget, are believed.
const FEWEST_BELIEVED: (usize, f64) = (5, 0.1);

/// By pipeline, the rows of one process each.
type Round = BTreeMap<usize, Vec<Sample>>;

pub struct Rounds {
    /// For each side.
    budget: Duration,
    /// How far the interval of ten blocks should reach from its ratio.
    reach: f64,
    /// For each side.
    spent: Duration,
    rounds: Vec<Round>,
    /// For each round, the logarithm of each side's [`length`].
    lengths: Vec<BTreeMap<usize, f64>>,
}

impl Rounds {
    pub fn new(budget: Duration, reach: f64) -> Self {
        Self { budget, reach, spent: Duration::ZERO, rounds: Vec::new(), lengths: Vec::new() }
    }

    /// All sides of `round` together took `cost`.
    pub fn add(&mut self, round: Round, cost: Duration) {
        self.spent += cost / round.len().max(1) as u32;
        self.lengths.push(round.iter().map(|(&side, rows)| (side, length(rows).ln())).collect());
        self.rounds.push(round);
    }

    /// Whether the ratios are still uncertain, and one more round fits the budget.
    pub fn needs_another(&self) -> bool {
        let count: usize = self.rounds.len();
        let Some(each) = self.spent.checked_div(count as u32) else { return true };
        let is_believed: bool = count >= FEWEST_BELIEVED.0 && self.spent >= self.budget.mul_f64(FEWEST_BELIEVED.1);
        self.spent + each <= self.budget && !(is_believed && self.error() <= ERROR_FOR_REACH * self.reach)
    }

    /// The standard error of the logarithm of a typical ratio between two sides.
    fn error(&self) -> f64 {
        let variance = |pair: &[usize]| {
            let ratios = self.lengths.iter().map(|round| round[&pair[0]] - round[&pair[1]]);
            variance_of_trimmed_mean(&mut ratios.collect::<Vec<f64>>())
        };
        let variances: Vec<f64> = self.sides().windows(2).map(variance).collect();
        if variances.is_empty() { 0.0 } else { mean(&variances).sqrt() }
    }

    /// Those that have not failed.
    fn sides(&self) -> Vec<usize> {
        self.lengths.last().map(|round| round.keys().copied().collect()).unwrap_or_default()
    }

    /// The rows of `pipeline`, with each time made of those of all rounds.
    ///
    /// Each round's times are first scaled by how fast the machine was for all the sides that are left. Trimming then
    /// takes away what hit one side alone, and not the rounds in which all were slow.
    pub fn combined(&self, pipeline: usize) -> Vec<Sample> {
        let speeds: Vec<f64> = self.speeds();
        let mut values: Vec<(&Sample, Vec<f64>)> = Vec::new();
        for (round, speed) in self.rounds.iter().zip(speeds) {
            for row in &round[&pipeline] {
                let is_same = |(first, _): &(&Sample, Vec<f64>)| {
                    (&first.metric, &first.phase, first.iteration) == (&row.metric, &row.phase, row.iteration)
                };
                let position: usize = values.iter().position(is_same).unwrap_or_else(|| {
                    values.push((row, Vec::new()));
                    values.len() - 1
                });
                values[position].1.extend(row.value.map(|value| value * speed));
            }
        }
        let combine = |(first, mut values): (&Sample, Vec<f64>)| match is_time(first) {
            true => Sample { value: Some(mean(trimmed(&mut values)).round()), ..first.clone() },
            false => first.clone(),
        };
        values.into_iter().map(combine).collect()
    }

    /// Of each round, relative to their geometric mean.
    fn speeds(&self) -> Vec<f64> {
        let sides: Vec<usize> = self.sides();
        let slowness =
            |round: &BTreeMap<usize, f64>| sides.iter().map(|side| round[side]).sum::<f64>() / sides.len() as f64;
        let slowness: Vec<f64> = self.lengths.iter().map(slowness).collect();
        let typical: f64 = mean(&slowness);
        slowness.into_iter().map(|own| (typical - own).exp()).collect()
    }
}

fn is_time(row: &Sample) -> bool {
    row.value.is_some() && metric::find(&row.metric).is_some_and(|metric| metric.unit == Unit::Nanoseconds)
}

/// The time of a process that its side's ratios are about.
fn length(rows: &[Sample]) -> f64 {
    let counted = rows.iter().filter(|row| row.metric == metric::COMPILE_TIME || row.metric == metric::RUN_TIME);
    counted.filter_map(|row| row.value).sum::<f64>().max(1.0)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn trimmed(values: &mut [f64]) -> &[f64] {
    values.sort_unstable_by(f64::total_cmp);
    let cut: usize = (values.len() as f64 * TRIMMED) as usize;
    &values[cut..values.len() - cut]
}

/// Tukey and McLaughlin's estimate, from the values with those set aside moved to the nearest that is kept.
fn variance_of_trimmed_mean(values: &mut [f64]) -> f64 {
    let kept: &[f64] = trimmed(values);
    let (lowest, highest, count) = (kept[0], kept[kept.len() - 1], kept.len() as f64);
    values.iter_mut().for_each(|value| *value = value.clamp(lowest, highest));
    let centre: f64 = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (count * (count - 1.0))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::protocol::row;

    /// Rounds of two sides that cost 10 ms each, for as long as they are needed within 2 s.
    fn rounds(mut times: impl FnMut(usize) -> [f64; 2]) -> Rounds {
        let mut rounds = Rounds::new(Duration::from_secs(2), 0.01);
        while rounds.needs_another() {
            let rows = times(rounds.rounds.len()).map(|time| vec![row(metric::RUN_TIME, "run", time)]);
            rounds.add(rows.into_iter().enumerate().collect(), Duration::from_millis(20));
        }
        rounds
    }

    fn ratio(rounds: &Rounds) -> f64 {
        rounds.combined(0)[0].value.unwrap() / rounds.combined(1)[0].value.unwrap()
    }

    #[test]
    fn noisier_work_gets_more_rounds_up_to_the_budget() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let counts = [0.001, 0.05, 0.5].map(|noise| {
            rounds(|_| [1e6, 1e6].map(|time| time * (1.0 + random.random_range(-noise..noise)))).rounds.len()
        });
        assert!(counts[0] == 20 && (25..100).contains(&counts[1]) && counts[2] == 200, "{counts:?}");
    }

    #[test]
    fn neither_the_machine_nor_an_interrupt_moves_the_ratio() {
        let rounds = rounds(|round| {
            let (slowness, interrupt) = (if round % 3 == 0 { 1.5 } else { 1.0 }, if round == 4 { 2.0 } else { 1.0 });
            [1.7e6 * slowness, 1e6 * slowness * interrupt]
        });
        assert!((ratio(&rounds) - 1.7).abs() < 1e-5, "{}", ratio(&rounds));
    }

    #[test]
    fn work_beyond_the_budget_gets_one_round() {
        let mut rounds = Rounds::new(Duration::from_secs(2), 0.01);
        assert!(rounds.needs_another());
        rounds.add([(0, vec![row(metric::RUN_TIME, "run", 1.5e9)])].into(), Duration::from_millis(1500));
        assert!(!rounds.needs_another());
    }
}
