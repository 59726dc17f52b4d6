//! A hash table whose entries last as long as the block that made them dominates the current one.
//!
//! Leaving a block removes nothing: an entry whose block is out of scope counts as an empty slot. Linear probing stays
//! right, because the slots that an entry was pushed past belong to its dominators, which outlast it.

use shoreline_ir_core::hash::{Entry, HashTable, Slot, Vacancy};
use shoreline_ir_core::{BlockId, Table};

use crate::graph::Graph;

/// How many dominators may be reopened: for each block that is entered, and besides.
const REOPENED_PER_BLOCK: usize = 32;
const REOPENED_FREELY: usize = 1 << 14;

/// The dominators of the current block, itself included.
///
/// A walk that keeps returning to deep parts of the tree that it has left would be quadratic. Once it has used up its
/// allowance, only the nearest dominators are reopened, and what the others knew is forgotten.
#[derive(Default)]
pub struct Scope {
    path: Vec<BlockId>,
    is_open: Table<BlockId, bool>,
    allowance: usize,
    reopened: Vec<BlockId>,
}

impl Scope {
    pub fn clear(&mut self) {
        self.path.clear();
        self.is_open.clear();
        self.allowance = REOPENED_FREELY;
    }

    /// Makes a new `block` the current one, at the cost of its distance in the dominator tree from the one before.
    #[inline]
    pub fn enter(&mut self, graph: &Graph, block: BlockId) {
        if self.is_open.len() < graph.block_count() {
            self.is_open.resize(2 * graph.block_count() + 64, false);
        }
        self.allowance += REOPENED_PER_BLOCK;
        let dominator: BlockId = graph.dominator(block);
        if self.is_open[dominator] {
            self.close_after(dominator);
        } else if let Some(&current) = self.path.last() {
            self.move_across(graph, current, dominator);
        }
        self.path.push(block);
        self.is_open[block] = true;
    }

    /// A block comes after its dominators.
    #[inline]
    fn close_after(&mut self, block: BlockId) {
        while let Some(left) = self.path.pop_if(|last| *last > block) {
            self.is_open[left] = false;
        }
    }

    /// Goes back to a block that has been left.
    fn move_across(&mut self, graph: &Graph, current: BlockId, mut block: BlockId) {
        while !self.is_open[block] && self.allowance > 0 {
            self.reopened.push(block);
            (block, self.allowance) = (graph.dominator(block), self.allowance - 1);
        }
        self.close_after(if self.is_open[block] { block } else { graph.common_dominator(current, block) });
        while let Some(dominator) = self.reopened.pop() {
            self.path.push(dominator);
            self.is_open[dominator] = true;
        }
    }
}

/// Says whose entries still count.
pub trait Blocks {
    fn contains(&self, block: BlockId) -> bool;
}

impl Blocks for Scope {
    #[inline]
    fn contains(&self, block: BlockId) -> bool {
        self.is_open.get(block.0 as usize).is_some_and(|&is_open| is_open)
    }
}

/// The scope of a table whose entries last for the whole function. File them under the entry block.
pub struct Everywhere;

impl Blocks for Everywhere {
    #[inline]
    fn contains(&self, block: BlockId) -> bool {
        block != BlockId::NONE
    }
}

/// A number, and the block that made it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scoped {
    pub block: BlockId,
    pub item: u32,
}

impl Entry for Scoped {
    const VACANT: Scoped = Scoped { block: BlockId::NONE, item: 0 };
}

const MINIMUM_SLOTS: usize = 32;

/// Maps hashes to numbers, which the caller compares with what it seeks.
#[derive(Default)]
pub struct ScopedTable {
    table: HashTable<Scoped>,
    /// The slots that have ever been filled, in scope or not.
    filled: usize,
}

impl ScopedTable {
    /// Empties the table, with room for `expected` items.
    pub fn reset(&mut self, expected: usize) {
        self.table.reset((2 * expected).next_power_of_two().max(MINIMUM_SLOTS));
        self.filled = 0;
    }

    /// The first answer that `test` gives for an item in scope with this hash.
    #[inline]
    pub fn find<T>(
        &self,
        scope: &impl Blocks,
        hash: u32,
        mut test: impl FnMut(u32) -> Option<T>,
    ) -> Result<T, Vacancy> {
        self.table.find(hash, |entry| !scope.contains(entry.block), |entry| test(entry.item))
    }

    #[inline]
    pub fn fill(&mut self, scope: &impl Blocks, vacancy: Vacancy, block: BlockId, item: u32) {
        self.filled += usize::from(self.table.fill(vacancy, Scoped { block, item }).block == BlockId::NONE);
        if self.table.is_crowded(self.filled) {
            self.rebuild(scope);
        }
    }

    /// Adds an item beside any others with its hash.
    #[inline]
    pub fn insert(&mut self, scope: &impl Blocks, hash: u32, block: BlockId, item: u32) {
        if let Err(vacancy) = self.find::<()>(scope, hash, |_| None) {
            self.fill(scope, vacancy, block, item);
        }
    }

    /// Keeps what is in scope, outermost first, in a table that it fills a quarter of at most.
    #[cold]
    fn rebuild(&mut self, scope: &impl Blocks) {
        let slots: &[Slot<Scoped>] = self.table.slots();
        let mut kept: Vec<Slot<Scoped>> =
            slots.iter().copied().filter(|slot| scope.contains(slot.entry.block)).collect();
        kept.sort_unstable_by_key(|slot| slot.entry);
        self.reset((2 * kept.len()).max(slots.len() / 2));
        kept.into_iter().for_each(|Slot { hash, entry }| self.insert(scope, hash, entry.block, entry.item));
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }
}
