//! When a ratio has been measured often enough.
//!
//! To stop as soon as an interval is narrow is to stop when the blocks so far happen to agree too well: such intervals
//! cover the truth about 90% of the time. So an interval must have been narrow already some blocks ago, and still be.
//! Those last blocks had no say in the first decision, and bring the coverage back. The tests measure it.

use super::{Bootstrap, Series};

const CONFIRMING_BLOCKS: usize = 5;
const FIRST_BLOCKS: usize = 3;

/// No ratio is settled by fewer blocks.
pub const FEWEST_BLOCKS: usize = FIRST_BLOCKS + CONFIRMING_BLOCKS;

impl Bootstrap {
    /// Whether the interval of one program's `ratios` reaches no further than `precision` from their mean, for good.
    pub fn is_settled(self, ratios: &Series, precision: f64) -> bool {
        let blocks: usize = ratios.values().len();
        let is_narrow = |count: usize| self.reach(ratios, count).is_some_and(|reach| reach <= precision);
        blocks >= FEWEST_BLOCKS && is_narrow(blocks - CONFIRMING_BLOCKS) && is_narrow(blocks)
    }

    /// About how many blocks will settle `ratios`.
    pub fn blocks_to_settle(self, ratios: &Series, precision: f64) -> usize {
        let blocks: usize = ratios.values().len();
        let excess: f64 = self.reach(ratios, blocks).map_or(1.0, |reach| reach / precision);
        ((blocks as f64 * excess * excess) as usize).max(FIRST_BLOCKS).saturating_add(CONFIRMING_BLOCKS)
    }

    /// That of the interval of the first `count` blocks.
    fn reach(self, ratios: &Series, count: usize) -> Option<f64> {
        self.geometric_mean(&[Series::new((0..).zip(ratios.values().take(count)).collect(), false)?])?.reach()
    }
}
