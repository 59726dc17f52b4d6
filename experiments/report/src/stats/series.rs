//! The values of one quantity, one for each block.

use crate::format::{BLOCKS_IN_SERIES, Clock};

/// Block and value, in ascending order of block.
type Blocks = Vec<(u32, f64)>;

/// One value for each paired block in which it was measured.
///
/// A pipeline may have been timed by both clocks: by the processor's for most of its ratios, and by the wall's for
/// those whose other side cannot take turns. The two are kept apart and combined only with their like, so no ratio
/// mixes them. Where both remain, the processor's values are the ones that count.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    by_processor: Blocks,
    /// By the wall clock, or by none.
    others: Blocks,
    /// Whether another process would give the same value, so that a single one has no error.
    repeatable: bool,
}

impl Series {
    /// Values that are not processor times. `None` if there are none.
    pub fn new(blocks: Vec<(u32, f64)>, repeatable: bool) -> Option<Self> {
        Self::of_both_clocks(Vec::new(), blocks, repeatable)
    }

    pub fn of_both_clocks(mut by_processor: Blocks, mut others: Blocks, repeatable: bool) -> Option<Self> {
        by_processor.sort_by_key(|&(block, _)| block);
        others.sort_by_key(|&(block, _)| block);
        (!by_processor.is_empty() || !others.is_empty()).then_some(Self { by_processor, others, repeatable })
    }

    /// The clock of [`Series::values`], if they are times.
    pub fn clock(&self) -> Clock {
        if self.by_processor.is_empty() { Clock::Wall } else { Clock::Processor }
    }

    fn blocks(&self, clock: Clock) -> &Blocks {
        match clock {
            Clock::Processor => &self.by_processor,
            Clock::Wall => &self.others,
        }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.blocks(self.clock()).iter().map(|&(_, value)| value)
    }

    pub fn is_repeatable(&self) -> bool {
        self.repeatable
    }

    /// The same values, for a caller that knows them to repeat.
    pub fn into_repeatable(self) -> Self {
        Self { repeatable: true, ..self }
    }

    pub fn median(&self) -> f64 {
        median(&mut self.values().collect::<Vec<_>>())
    }

    /// The median of the values of one clock.
    pub fn median_by(&self, clock: Clock) -> Option<f64> {
        let mut values: Vec<f64> = self.blocks(clock).iter().map(|&(_, value)| value).collect();
        (!values.is_empty()).then(|| median(&mut values))
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        let map = |blocks: &Blocks| blocks.iter().map(|&(block, value)| (block, change(value))).collect();
        Self { by_processor: map(&self.by_processor), others: map(&self.others), repeatable: self.repeatable }
    }

    /// Combines the values of the blocks that both series have by the same clock, so that drift between blocks cancels.
    pub fn pair(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Option<Self> {
        let [by_processor, others] = [Clock::Processor, Clock::Wall].map(|clock| {
            let theirs: &Blocks = other.blocks(clock);
            let combined = self.blocks(clock).iter().filter_map(|&(block, value)| {
                let position = theirs.binary_search_by_key(&block, |&(block, _)| block).ok()?;
                Some((block, combine(value, theirs[position].1)))
            });
            combined.collect()
        });
        Self::of_both_clocks(by_processor, others, self.repeatable && other.repeatable)
    }

    /// The paired ratio. A zero on either side has no logarithm, and so gives no ratio.
    ///
    /// A file's own blocks may have many sides, which pair less well. So only the first series of blocks that has both counts.
    pub fn over(&self, denominator: &Self) -> Option<Self> {
        let mut ratio: Self = self.pair(denominator, |a, b| a / b)?;
        for blocks in [&mut ratio.by_processor, &mut ratio.others] {
            let first: Option<u32> = blocks.first().map(|(block, _)| block / BLOCKS_IN_SERIES);
            blocks.retain(|(block, _)| Some(block / BLOCKS_IN_SERIES) == first);
        }
        let is_usable: bool = ratio.values().all(|value| value.is_normal() && value > 0.0);
        is_usable.then_some(ratio)
    }

    /// The values by the wall clock, if there are others too.
    pub fn second_clock(&self) -> Option<Self> {
        Self::new(self.others.clone(), self.repeatable).filter(|_| !self.by_processor.is_empty())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.pair(other, |a, b| a + b)
    }
}

/// The median of a slice that is not empty, which it reorders.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// What stands for the iterations of one block, which are not independent.
///
/// By the wall clock that is their median, since any one may have been interrupted. In turns, the sides met the same
/// speeds of the machine over the whole series but not iteration by iteration, so it is their mean.
pub fn of_iterations(values: &mut [f64], clock: Clock) -> f64 {
    match clock {
        Clock::Wall => median(values),
        Clock::Processor => values.iter().sum::<f64>() / values.len() as f64,
    }
}
