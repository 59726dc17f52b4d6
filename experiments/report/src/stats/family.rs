//! Estimates from a family of programs that are not their mean.

use super::estimate::{ALPHA, Scale, Spread};
use super::{Difference, Estimate, Interval, Threshold, Verdict, holm};

/// The ratio that `finish` makes of the sums of two exact counts, with an interval from leaving out each unit in turn.
/// That interval is wide if one unit has most of the counts. `None` if the ratio is not positive.
pub fn jackknife(units: &[[f64; 2]], finish: impl Fn([f64; 2]) -> f64) -> Option<Estimate> {
    let sums: [f64; 2] = [0, 1].map(|part| units.iter().map(|unit| unit[part]).sum());
    let whole: f64 = Some(finish(sums).ln()).filter(|whole| whole.is_finite())?;
    let others: Vec<f64> = units.iter().map(|unit| finish([sums[0] - unit[0], sums[1] - unit[1]]).ln()).collect();
    let count: f64 = units.len() as f64;
    let mean: f64 = others.iter().sum::<f64>() / count;
    let error: f64 = (others.iter().map(|other| (other - mean).powi(2)).sum::<f64>() * (count - 1.0) / count).sqrt();
    let spread: Option<Spread> = error.is_finite().then_some(Spread { error, degrees_of_freedom: count - 1.0 });
    let spread: Option<Spread> = spread.filter(|_| units.len() > 1);
    Some(Estimate { noise: Some(0.0), ..Estimate::new(Scale::Logarithmic, whole, spread, units.len()) })
}

/// Whether some ratio of a family meets a lower bound.
pub struct Best {
    pub verdict: Verdict,
    /// The highest ratio among those that show it, or else of all.
    pub index: usize,
    /// Its interval is widened for the size of the family, unless every ratio misses the bound.
    pub estimate: Estimate,
    /// The ratios that meet the bound after Holm's correction.
    pub meeting: Vec<usize>,
}

/// Among many noisy ratios one will pass by chance, so passing needs the correction. Missing needs none, since it takes
/// every ratio to miss.
pub fn best_of(ratios: &[Estimate], threshold: Threshold) -> Option<Best> {
    let widened = |index: usize| -> Estimate {
        let ratio: Estimate = ratios[index];
        let factor: Option<f64> = ratio.spread.map(|spread| spread.half_width(ALPHA / ratios.len() as f64).exp());
        let interval = factor.map(|factor| Interval { low: ratio.value / factor, high: ratio.value * factor });
        Estimate { interval, ..ratio }
    };
    let holds = |index: usize| threshold.judge(&widened(index)) == Verdict::Holds;
    let index: usize =
        (0..ratios.len()).max_by(|&a, &b| holds(a).cmp(&holds(b)).then(ratios[a].value.total_cmp(&ratios[b].value)))?;
    let misses = |ratio: &Estimate| ![Verdict::Holds, Verdict::Inconclusive].contains(&threshold.judge(ratio));
    let (verdict, estimate): (Verdict, Estimate) = match (holds(index), ratios.iter().all(misses)) {
        (true, _) => (Verdict::Holds, widened(index)),
        (_, false) => (Verdict::Inconclusive, widened(index)),
        _ if holm(ratios).contains(&Difference::Higher) => (Verdict::SmallerThanClaimed, ratios[index]),
        _ => (Verdict::DoesNotHold, ratios[index]),
    };
    // A ratio that is clearly below the bound must not ease the correction for the others.
    let excess = |ratio: &Estimate| Estimate { value: (ratio.value / threshold.bound()).max(1.0), ..*ratio };
    let differences: Vec<Difference> = holm(&ratios.iter().map(excess).collect::<Vec<_>>());
    let meeting: Vec<usize> = (0..ratios.len()).filter(|&index| differences[index] == Difference::Higher).collect();
    Some(Best { verdict, index, estimate, meeting })
}
