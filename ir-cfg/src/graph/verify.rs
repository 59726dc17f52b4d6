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
            writes = writes.union(self.operator(id).overwrites());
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

#[cfg(test)]
mod tests {
    use shoreline_ir_core::{Likelihood, Operator, Type};

    use super::*;
    use crate::graph::OpId;

    const RETURN: Operator = Operator::new(Opcode::Return, Type::Void);

    /// A branch with a count in its first arm. The second arm returns what `result` picks from the parameter and that.
    fn branch(result: fn(OpId, OpId) -> OpId) -> Graph {
        let mut graph: Graph = Graph::default();
        let entry: BlockId = graph.begin_block([]);
        let parameter: OpId = graph.push_leaf(Operator::new(Opcode::Param, Type::I32), 0);
        graph.end_block(Operator::branch(Likelihood::Unknown), &[parameter], 2);
        graph.begin_block([(entry, 0)]);
        let count: OpId = graph.push(Operator::new(Opcode::Clz, Type::I32), &[parameter]);
        graph.end_block(RETURN, &[count], 0);
        graph.begin_block([(entry, 1)]);
        graph.end_block(RETURN, &[result(parameter, count)], 0);
        graph
    }

    fn verify(graph: &Graph) -> Result<(), String> {
        let unit: Unit = Unit { parameters: vec![Type::I32], result: Type::I32, ..Unit::default() };
        graph.verify(&unit, Level::Machine).map_err(|error| error.0)
    }

    #[test]
    fn a_use_must_be_dominated() {
        assert_eq!(verify(&branch(|parameter, _| parameter)), Ok(()));
        assert!(verify(&branch(|_, count| count)).unwrap_err().contains("does not dominate"));
    }

    #[test]
    fn a_use_must_be_counted() {
        let mut graph: Graph = branch(|parameter, _| parameter);
        graph.clear_uses();
        assert!(verify(&graph).unwrap_err().contains("counts no use"));
    }
}
