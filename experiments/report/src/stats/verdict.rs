//! From intervals to words.

use super::estimate::ALPHA;
use super::{Estimate, Interval};

/// Ratios within this factor of 1 count as equal.
pub const MARGIN: f64 = 1.02;

/// Where a ratio lies, relative to the equality margin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Lower,
    Equal,
    Higher,
    Inconclusive,
}

impl Difference {
    /// The verdict on one ratio alone: its whole interval must lie on one side of the margin's edges.
    pub fn of(ratio: &Estimate) -> Self {
        if p_value(ratio) < ALPHA { Self::side(ratio) } else { Self::Inconclusive }
    }

    fn side(ratio: &Estimate) -> Self {
        match ratio.value {
            value if value > MARGIN => Self::Higher,
            value if value < 1.0 / MARGIN => Self::Lower,
            _ => Self::Equal,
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

/// For the hypothesis that the truth is on the other side of the margin's nearer edge.
fn p_value(ratio: &Estimate) -> f64 {
    ratio.spread.map_or(1.0, |spread| spread.p_value(ratio.value.ln().abs() - MARGIN.ln()))
}

/// Verdicts on a family of ratios, with Holm's correction: the chance that any is wrong stays under 5%.
pub fn holm(ratios: &[Estimate]) -> Vec<Difference> {
    let mut ranked: Vec<(usize, f64)> = ratios.iter().map(p_value).enumerate().collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut verdicts = vec![Difference::Inconclusive; ratios.len()];
    for (rank, &(index, p)) in ranked.iter().enumerate() {
        if p >= ALPHA / (ratios.len() - rank) as f64 {
            break;
        }
        verdicts[index] = Difference::side(&ratios[index]);
    }
    verdicts
}

/// The verdict on a claim, ordered from the most favourable to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    InDirection,
    Inconclusive,
    DoesNotHold,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Holds, Self::InDirection, Self::Inconclusive, Self::DoesNotHold];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::InDirection => "holds in direction",
            Self::Inconclusive => "inconclusive",
            Self::DoesNotHold => "does not hold",
        }
    }
}

/// What a claim says of a number. Only ratios have a point of equality, so only they can hold "in direction".
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    RatioAtLeast(f64),
    RatioAtMost(f64),
    AtLeast(f64),
    AtMost(f64),
}

impl Threshold {
    pub fn bound(self) -> f64 {
        let (Self::RatioAtLeast(bound) | Self::RatioAtMost(bound) | Self::AtLeast(bound) | Self::AtMost(bound)) = self;
        bound
    }

    pub fn is_upper_bound(self) -> bool {
        matches!(self, Self::RatioAtMost(_) | Self::AtMost(_))
    }

    pub fn judge(self, estimate: &Estimate) -> Verdict {
        let Some(Interval { low, high }) = estimate.interval else { return Verdict::Inconclusive };
        let (holds, in_direction, fails) = match self {
            Self::RatioAtLeast(bound) => (low >= bound, low > MARGIN, high <= MARGIN),
            Self::RatioAtMost(bound) => (high <= bound, high < 1.0 / MARGIN, low >= 1.0 / MARGIN),
            Self::AtLeast(bound) => (low >= bound, false, high < bound),
            Self::AtMost(bound) => (high <= bound, false, low > bound),
        };
        match (holds, in_direction, fails) {
            (true, ..) => Verdict::Holds,
            (_, true, _) => Verdict::InDirection,
            (.., true) => Verdict::DoesNotHold,
            _ => Verdict::Inconclusive,
        }
    }
}
