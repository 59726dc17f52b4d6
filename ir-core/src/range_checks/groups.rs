//! Which blocks are analysed together.

use std::collections::BTreeMap;

use crate::Switches;
use crate::passes::standard::{RANGE_CHECK_BUDGET, RANGE_CHECK_NEST_BUDGET};

/// The pass looks at a function twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// Each loop whose inner loops are all innermost, together with those. If they are short, a test before each of them
    /// would save little, and so would one that leaves their peeled iterations their checks.
    Nests,
    /// Each loop without its inner loops. That includes those of a nest whose test has failed.
    Loops,
}

/// The largest groups that are copied.
#[derive(Clone, Copy, Default)]
pub struct Budgets {
    nest: u32,
    single: u32,
}

impl Budgets {
    pub fn new(switches: &Switches) -> Budgets {
        Budgets { nest: switches.get(&RANGE_CHECK_NEST_BUDGET), single: switches.get(&RANGE_CHECK_BUDGET) }
    }

    pub fn of(self, round: Round) -> u32 {
        if round == Round::Nests { self.nest.min(self.single) } else { self.single }
    }
}

/// A loop, or a nest.
pub struct Group<B> {
    /// From the header on.
    pub blocks: Vec<B>,
    /// It has no inner loop that it leaves out, and so can be copied.
    pub is_whole: bool,
}

/// The groups of a round, in the order of their headers. `blocks` are in an order in which only back edges go back.
/// `header` gives that of a block's innermost loop, and `dominator` the block before a header.
pub fn groups<B: Copy + Ord>(
    round: Round,
    blocks: impl Iterator<Item = B>,
    header: impl Fn(B) -> Option<B>,
    dominator: impl Fn(B) -> B,
) -> Vec<Group<B>> {
    let blocks: Vec<(B, B)> = blocks.filter_map(|block| Some((block, header(block)?))).collect();
    let parent = |inner: B| header(dominator(inner));
    // How deep the loops within each loop are nested.
    let mut heights: BTreeMap<B, u32> = BTreeMap::new();
    for &(inner, _) in blocks.iter().rev().filter(|(block, header)| block == header) {
        let height: u32 = *heights.entry(inner).or_default();
        if let Some(outer) = parent(inner).map(|outer| heights.entry(outer).or_default()) {
            *outer = (*outer).max(height + 1);
        }
    }
    let mut groups: Vec<Group<B>> = Vec::new();
    let mut positions: BTreeMap<B, usize> = BTreeMap::new();
    for (block, own) in blocks {
        let leader: Option<B> = match round {
            Round::Loops => Some(own),
            Round::Nests => [Some(own), parent(own)].into_iter().flatten().find(|leader| heights[leader] == 1),
        };
        let Some(leader) = leader else { continue };
        let position: usize = *positions.entry(leader).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group { blocks: Vec::new(), is_whole: round == Round::Nests || heights[&leader] == 0 });
        }
        groups[position].blocks.push(block);
    }
    groups
}
