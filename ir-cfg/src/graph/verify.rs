//! Checks the graph's own bookkeeping, and through `Scheduled` its structure, types and dominance.

use shoreline_ir_core::{AliasSet, BlockId, Level, Meter, Opcode, Scheduled, Unit, VerifyError, View, require};

use super::Graph;
use crate::hand_over::HandOver;

impl Graph {
    /// No operator may be above `level`.
    pub fn verify(&self, unit: &Unit, level: Level) -> Result<(), VerifyError> {
        self.blocks().try_for_each(|block| self.verify_block(block))?;
        let mut scheduled: Scheduled = Scheduled::default();
        HandOver::default().write(self, None, true, &mut Meter::default(), &mut scheduled);
        scheduled.verify(unit, level).map_err(|error| VerifyError(format!("{error}, as renumbered here:\n{scheduled}")))
    }

    fn verify_block(&self, block: BlockId) -> Result<(), VerifyError> {
        require!(self.terminator(block) < self.next_id(), "{block} has no terminator");
        require!(!self.successors(block).contains(&BlockId::NONE), "{block} goes to a label that was never bound");
        let forward = self.predecessors(block).iter().copied().filter(|&predecessor| predecessor < block);
        let dominator: BlockId = forward.reduce(|a, b| self.intersect(a, b)).unwrap_or(block);
        require!(dominator == self.dominator(block), "{block} is under {dominator}, not {}", self.dominator(block));
        let mut writes: AliasSet = self.writes(block);
        for id in self.operations(block).filter(|&id| !self.is_unused(id)) {
            writes = writes.union(self.operator(id).writes());
            for &input in self.inputs(id) {
                require!(input < id || (self.opcode(id) == Opcode::Phi && input < self.next_id()), "{id} uses {input}");
                require!(self.uses(input) > 0, "{id} uses {input}, which counts no use");
            }
        }
        require!(writes == self.writes(block), "{block} writes more than it records");
        Ok(())
    }

    /// The common dominator by Cooper, Harvey and Kennedy's walk, which trusts neither depths nor jump pointers.
    fn intersect(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (self.dominator(a.max(b)), a.min(b));
        }
        a
    }
}
