//! The type of each value at one position of a forward walk.
//!
//! What a condition says of a value is a change in a snapshot table, so it lasts as far as the condition dominates. At
//! a merge, a reference, tagged value or shape also keeps the join of what the edges know.

use shoreline_ir_core::lattice::{self, Lattice, MOST_MERGED, Test, ValueSet};
use shoreline_ir_core::{BlockId, Effects, Id, Opcode, Operator, SnapshotTable, State, Type, View};

use super::variables::BlockStates;
use crate::graph::{Graph, OpId, is_leaf};

#[derive(Default)]
pub struct Narrowing {
    pub lattice: Lattice,
    pub current: SnapshotTable<ValueSet>,
    /// Whether the graph is finished, and so has counted the uses of every value.
    pub has_all_uses: bool,
    at_end: BlockStates,
}

impl Narrowing {
    #[inline]
    pub fn get(&self, value: OpId) -> ValueSet {
        self.current.get(value.index())
    }

    #[inline]
    fn test(&self, graph: &Graph, condition: OpId) -> Option<Test<OpId>> {
        self.lattice
            .has_objects()
            .then(|| self.lattice.test(graph, graph.operator(condition), graph.inputs(condition)))?
    }

    /// The type of a condition, which may be older than what is now known of the value that it tests.
    #[inline]
    pub fn of_condition(&self, graph: &Graph, condition: OpId) -> ValueSet {
        let own: ValueSet = self.get(condition);
        self.test(graph, condition).map_or(own, |test| own.meet(test.outcome(self.get(test.subject))))
    }

    /// The types of up to three `inputs` of `op`, and how many those are.
    #[inline]
    pub fn of_inputs(&self, graph: &Graph, op: Operator, inputs: &[OpId]) -> ([ValueSet; 3], usize) {
        let (mut types, count): ([ValueSet; 3], usize) = match *inputs {
            [] => ([ValueSet::EMPTY; 3], 0),
            [a] => ([self.get(a), ValueSet::EMPTY, ValueSet::EMPTY], 1),
            [a, b] => ([self.get(a), self.get(b), ValueSet::EMPTY], 2),
            [a, b, c, ..] => ([self.get(a), self.get(b), self.get(c)], 3),
        };
        if self.lattice.has_objects() && matches!(op.opcode, Opcode::TrapIf | Opcode::DeoptIf | Opcode::Select) {
            types[0] = self.of_condition(graph, inputs[0]);
        }
        (types, count)
    }

    /// The type of an operation that neither reads nor calls.
    pub fn of_operation(&self, graph: &Graph, op: Operator, inputs: &[OpId]) -> ValueSet {
        if op.ty == Type::Void {
            return ValueSet::full(op.ty);
        }
        if let Some(test) = self.lattice.test(graph, op, inputs) {
            return test.outcome(self.get(test.subject));
        }
        let (types, count) = self.of_inputs(graph, op, inputs);
        self.lattice.transfer(op, &types[..count])
    }

    #[inline(always)]
    pub fn evaluate(&self, graph: &Graph, id: OpId) -> ValueSet {
        let op: Operator = graph.operator(id);
        match graph.few_inputs(id) {
            Some(([a, b], _)) if self.lattice.is_arithmetic(op) => self.get(a).combine(op, self.get(b)),
            _ if op.opcode == Opcode::Const => self.lattice.constant(op.ty, graph.leaf_bits(id)),
            _ if (op.opcode == Opcode::Phi) | (op.ty == Type::Void) => ValueSet::full(op.ty),
            _ if op.has(Effects::READS.with(Effects::CALLS)) => self.lattice.opaque(op),
            _ => self.of_operation(graph, op, graph.inputs(id)),
        }
    }

    #[inline]
    pub fn leave(&mut self, block: BlockId) {
        self.at_end.record(block, self.current.state());
    }

    /// Goes to the start of `block`. Control comes there from `sources`, or also round a loop.
    #[inline]
    pub fn enter(&mut self, graph: &Graph, block: BlockId, sources: impl Iterator<Item = BlockId>) {
        if self.current.is_overdrawn() {
            self.current.restore(State::INITIAL);
        } else if self.lattice.has_objects() && graph.predecessors(block).len() > 1 && graph.back_edge(block).is_none()
        {
            self.merge(graph, block, sources);
        } else {
            self.current.restore(self.at_end.get(graph.dominator(block)));
        }
        if let Some((condition, holds)) = graph.entry_condition(block) {
            self.assume(graph, condition, holds);
        }
    }

    #[inline(never)]
    fn merge(&mut self, graph: &Graph, block: BlockId, sources: impl Iterator<Item = BlockId>) {
        let (lattice, end): (&Lattice, OpId) = (&self.lattice, graph.terminator(graph.dominator(block)));
        let mut merged: usize = 0;
        let is_wanted = |key: usize| {
            let (id, op): (OpId, Operator) = (OpId::new(key), graph.operator(OpId::new(key)));
            let is_wanted: bool = merged < MOST_MERGED && (id < end || is_leaf(op.opcode)) && lattice.is_narrowed(op);
            merged += usize::from(is_wanted);
            is_wanted
        };
        let join = |_: usize, types: &[ValueSet]| types.iter().fold(ValueSet::EMPTY, |all, &known| all.join(known));
        if !self.current.merge_within(true, self.at_end.gather(sources), is_wanted, join) {
            self.current.restore(State::INITIAL);
        }
    }

    /// Takes in what the operation `op` shows by passing, if it is a guard or a check.
    #[inline]
    pub fn pass(&mut self, graph: &Graph, op: Operator, inputs: &[OpId]) {
        if matches!(op.opcode, Opcode::TrapIf | Opcode::DeoptIf) {
            self.assume(graph, inputs[0], op.is_negated());
        } else if let Some(checked) = Lattice::checked_type(op) {
            self.narrow(graph, inputs[0], self.get(inputs[0]).meet(checked));
        }
    }

    fn assume(&mut self, graph: &Graph, condition: OpId, holds: bool) {
        let op: Operator = graph.operator(condition);
        self.narrow(graph, condition, self.get(condition).narrow_condition(holds));
        if let Some(test) = self.test(graph, condition) {
            self.narrow(graph, test.subject, test.narrow(self.get(test.subject), holds));
        } else if let (true, &[left, right]) = (op.has(Effects::COMPARES), graph.inputs(condition)) {
            let refined: (ValueSet, ValueSet) = lattice::refine(op, holds, self.get(left), self.get(right));
            self.narrow(graph, left, refined.0);
            self.narrow(graph, right, refined.1);
        }
    }

    #[inline(always)]
    fn narrow(&mut self, graph: &Graph, value: OpId, known: ValueSet) {
        // Nothing else asks about a value that only the condition uses.
        if (graph.opcode(value) != Opcode::Const) & !(self.has_all_uses & (graph.uses(value) == 1)) {
            self.current.set(value.index(), known);
        }
    }
}
