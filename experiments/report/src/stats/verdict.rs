//! From intervals to words.

use super::estimate::ALPHA;
use super::{Estimate, Interval};

/// A ratio that does not differ from 1 is equal if its interval lies within this factor of it.
pub const MARGIN: f64 = 1.02;
/// A smaller logarithm comes from rounding a ratio of 1.
const ROUNDING: f64 = 1e-12;

/// Where a ratio lies, relative to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Lower,
    Equal,
    Higher,
    Inconclusive,
}

impl Difference {
    /// The verdict on one ratio alone. An interval that excludes 1 is a difference, however small.
    pub fn of(ratio: &Estimate) -> Self {
        Self::given(ratio, p_value(ratio) < ALPHA)
    }

    /// The verdict on a ratio that was picked from `count` for its size, with Bonferroni's correction.
    pub fn among(ratio: &Estimate, count: usize) -> Self {
        Self::given(ratio, p_value(ratio) < ALPHA / count as f64)
    }

    pub fn is_clear(self) -> bool {
        matches!(self, Self::Lower | Self::Higher)
    }

    fn given(ratio: &Estimate, differs: bool) -> Self {
        let within_margin = |interval: Interval| interval.low >= 1.0 / MARGIN && interval.high <= MARGIN;
        match differs {
            true if ratio.value > 1.0 => Self::Higher,
            true => Self::Lower,
            false if ratio.interval.is_some_and(within_margin) => Self::Equal,
            false => Self::Inconclusive,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Equal => "equal",
            Self::Higher => "higher",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// For the hypothesis that the true ratio is 1.
fn p_value(ratio: &Estimate) -> f64 {
    let distance: f64 = ratio.value.ln().abs();
    ratio.spread.filter(|_| distance > ROUNDING).map_or(1.0, |spread| spread.p_value(distance))
}

/// Verdicts on a family of ratios, with Holm's correction: the chance that any difference is false stays under 5%.
pub fn holm(ratios: &[Estimate]) -> Vec<Difference> {
    let mut ranked: Vec<(usize, f64)> = ratios.iter().map(p_value).enumerate().collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut verdicts = vec![Difference::Inconclusive; ratios.len()];
    let mut differs = true;
    for (rank, &(index, p)) in ranked.iter().enumerate() {
        differs &= p < ALPHA / (ratios.len() - rank) as f64;
        verdicts[index] = Difference::given(&ratios[index], differs);
    }
    verdicts
}

/// The verdict on a claim, ordered from the most favourable to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    SmallerThanClaimed,
    Inconclusive,
    DoesNotHold,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Holds, Self::SmallerThanClaimed, Self::Inconclusive, Self::DoesNotHold];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::SmallerThanClaimed => "smaller than claimed",
            Self::Inconclusive => "inconclusive",
            Self::DoesNotHold => "does not hold",
        }
    }
}

/// What a claim says of a number. Only ratios have a point of equality, so only they can be smaller than claimed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    RatioAtLeast(f64),
    RatioAbove(f64),
    RatioAtMost(f64),
    AtLeast(f64),
    Above(f64),
    AtMost(f64),
    Below(f64),
}

impl Threshold {
    pub fn bound(self) -> f64 {
        use Threshold::*;
        let (RatioAtLeast(bound) | RatioAbove(bound) | RatioAtMost(bound) | AtLeast(bound) | Above(bound)
        | AtMost(bound) | Below(bound)) = self;
        bound
    }

    pub fn sign(self) -> char {
        match self {
            Self::RatioAtLeast(_) | Self::AtLeast(_) => '≥',
            Self::RatioAbove(_) | Self::Above(_) => '>',
            Self::RatioAtMost(_) | Self::AtMost(_) => '≤',
            Self::Below(_) => '<',
        }
    }

    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::RatioAtLeast(bound) | Self::AtLeast(bound) => value >= bound,
            Self::RatioAbove(bound) | Self::Above(bound) => value > bound,
            Self::RatioAtMost(bound) | Self::AtMost(bound) => value <= bound,
            Self::Below(bound) => value < bound,
        }
    }

    pub fn judge(self, estimate: &Estimate) -> Verdict {
        let Some(Interval { low, high }) = estimate.interval else { return Verdict::Inconclusive };
        let ends: [bool; 2] = [low, high].map(|end| self.is_met_by(end));
        let (meets, misses): (bool, bool) = (ends == [true; 2], ends == [false; 2]);
        match (meets, misses) {
            (true, _) => Verdict::Holds,
            (_, true) if self.is_on_claimed_side(estimate) => Verdict::SmallerThanClaimed,
            (_, true) => Verdict::DoesNotHold,
            _ => Verdict::Inconclusive,
        }
    }

    /// Whether the whole interval of a ratio lies on the side of 1 that is claimed.
    pub fn is_on_claimed_side(self, estimate: &Estimate) -> bool {
        estimate.interval.is_some_and(|Interval { low, high }| match self {
            Self::RatioAtLeast(_) | Self::RatioAbove(_) => low > 1.0,
            Self::RatioAtMost(_) => high < 1.0,
            Self::AtLeast(_) | Self::Above(_) | Self::AtMost(_) | Self::Below(_) => false,
        })
    }
}
