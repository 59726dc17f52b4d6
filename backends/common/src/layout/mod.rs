//! Block layout: loops are contiguous, and cold blocks come last.

mod threading;

use shoreline_ir_core::{BlockId, Table};
pub use threading::{Thread, Threading, is_repeatable};

use crate::flow::BlockFlow;
use crate::{Allocated, Function, Target};

#[derive(Clone, Copy)]
struct Links {
    /// The next block or inner loop of the same loop.
    next: BlockId,
    /// For a header, the first of its loop after itself.
    body: BlockId,
}

#[derive(Default)]
pub struct Layout {
    pub order: Vec<BlockId>,
    pub threads: Threading,
    links: Table<BlockId, Links>,
    cold: Vec<BlockId>,
    resume: Vec<BlockId>,
}

impl Layout {
    pub(crate) fn arrange<T: Target>(&mut self, allocated: &Allocated<'_, T>) {
        let Allocated { function, lir, .. } = *allocated;
        let (scheduled, flow) = (function.scheduled, &function.flow.blocks);
        self.threads.analyse(allocated);
        self.links.reset(lir.blocks.len(), Links { next: BlockId::NONE, body: BlockId::NONE });
        self.order.clear();
        let mut first = BlockId::NONE;
        for block in scheduled.blocks().rev() {
            let Thread { target, only_traps, .. } = self.threads.blocks[block];
            if only_traps || target != block {
                continue;
            }
            let header: BlockId = flow[block].header;
            if flow[block].is_cold {
                self.cold.push(block);
                continue;
            }
            let parent = if header == block { flow[block].parent } else { header };
            let list = if parent == BlockId::NONE { &mut first } else { &mut self.links[parent].body };
            self.links[block].next = std::mem::replace(list, block);
        }

        let mut block: BlockId = first;
        loop {
            if block == BlockId::NONE {
                let Some(next) = self.resume.pop() else { break };
                block = next;
                continue;
            }
            let (Links { next, body }, BlockFlow { latch, join, .. }) = (self.links[block], flow[block]);
            if latch != BlockId::NONE && self.should_lead(function, latch) {
                self.order.push(latch);
            }
            if join > block || !self.should_lead(function, block) {
                self.order.push(block);
            }
            block = if body == BlockId::NONE {
                next
            } else {
                self.resume.push(next);
                body
            };
        }
        self.order.extend(self.cold.drain(..).rev());
    }

    /// Where a jump to `block` really goes.
    #[inline]
    pub fn target(&self, block: BlockId) -> BlockId {
        self.threads.blocks[block].target
    }

    /// Whether `block` is a latch that follows its loop's exit test. Placed before the header, it needs no jump.
    fn should_lead(&self, function: Function<'_>, block: BlockId) -> bool {
        let (scheduled, flow) = (function.scheduled, &function.flow.blocks);
        flow[block].join < block
            && self.target(block) == block
            && self.threads.blocks[block].successor < block
            && !flow[block].is_cold
            && matches!(*scheduled.predecessors(block), [test] if test != flow[block].header
                || scheduled.values(block).len() <= 2)
            && (scheduled.successors(scheduled.predecessors(block)[0]).iter())
                .any(|&exit| flow[exit].header != flow[block].header && !flow[exit].is_cold)
    }
}
