//! The values of one quantity, one for each process.

/// One value for each paired block in which it was measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Block and value, in ascending order of block.
    blocks: Vec<(u32, f64)>,
    /// Whether another process would give the same value, so that a single one has no error.
    repeatable: bool,
}

impl Series {
    /// `None` if there are no values.
    pub fn new(mut blocks: Vec<(u32, f64)>, repeatable: bool) -> Option<Self> {
        blocks.sort_by_key(|&(block, _)| block);
        (!blocks.is_empty()).then_some(Self { blocks, repeatable })
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.blocks.iter().map(|&(_, value)| value)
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

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { blocks: self.blocks.iter().map(|&(block, value)| (block, change(value))).collect(), ..*self }
    }

    /// Combines the values of the blocks that both series have, so that drift between blocks cancels.
    pub fn pair(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Option<Self> {
        let blocks = self.blocks.iter().filter_map(|&(block, value)| {
            let position = other.blocks.binary_search_by_key(&block, |&(block, _)| block).ok()?;
            Some((block, combine(value, other.blocks[position].1)))
        });
        Self::new(blocks.collect(), self.repeatable && other.repeatable)
    }

    /// The paired ratio. A zero on either side has no logarithm, and so gives no ratio.
    pub fn over(&self, denominator: &Self) -> Option<Self> {
        self.pair(denominator, |a, b| a / b)
            .filter(|ratio| ratio.values().all(|value| value.is_normal() && value > 0.0))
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
