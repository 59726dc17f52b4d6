//! Mutable variables, put into SSA form as the graph is written.
//!
//! They stand for the `Bytecode`'s variables, and for the fields of objects that do not escape.
//! A merge costs only the variables that its predecessors changed.

use std::marker::PhantomData;

use shoreline_ir_core::bytecode::{Label, Variable};
use shoreline_ir_core::{BlockId, Bytecode, SnapshotTable, State, Table, Type};

use super::Tables;
use crate::assembler::{Assembler, LoopSource, Reducer};
use crate::graph::OpId;

#[derive(Default)]
pub struct Values {
    /// [`OpId::NONE`] for a variable that some path has not set.
    table: SnapshotTable<OpId>,
    at_end: BlockStates,
    /// The variables that the open loops carry, with their phis.
    carried: Vec<(u32, OpId)>,
    headers: Vec<BlockId>,
    /// The label of the `Bytecode` that is being bound, whose liveness prunes phis.
    pub binding: Option<Label>,
    /// The number of the first variable of that `Bytecode`. It is zero except in a callee.
    pub first: u32,
    count: usize,
}

impl Values {
    /// Makes `count` variables that hold nothing.
    pub fn declare(&mut self, count: usize) {
        self.table.reset(count, OpId::NONE);
        self.count = count;
    }

    /// Adds to those of [`Values::declare`], and gives the number of the first.
    pub fn declare_more(&mut self, count: usize) -> u32 {
        self.table.grow(self.count + count, OpId::NONE);
        self.count += count;
        (self.count - count) as u32
    }

    /// The number of a variable of the `Bytecode` that is being built.
    #[inline]
    pub fn of(&self, variable: Variable) -> u32 {
        self.first + variable.0
    }

    #[inline]
    pub fn get(&self, variable: u32) -> OpId {
        self.table.get(variable as usize)
    }

    #[inline]
    pub fn set(&mut self, variable: u32, value: OpId) {
        self.table.set(variable as usize, value);
    }

    /// Equal states mean that no variable differs.
    pub fn state(&self) -> State {
        self.table.state()
    }
}

/// The state in which each block left a [`SnapshotTable`].
#[derive(Default)]
pub struct BlockStates {
    states: Table<BlockId, State>,
    gathered: Vec<State>,
}

impl BlockStates {
    #[inline]
    pub fn record(&mut self, block: BlockId, state: State) {
        if self.states.len() <= block.0 as usize {
            self.states.resize(2 * block.0 as usize + 1, State::NONE);
        }
        self.states[block] = state;
    }

    #[inline]
    pub fn get(&self, block: BlockId) -> State {
        self.states[block]
    }

    #[inline]
    pub fn gather(&mut self, blocks: impl Iterator<Item = BlockId>) -> &[State] {
        self.gathered.clear();
        blocks.for_each(|block| self.gathered.push(self.states[block]));
        &self.gathered
    }
}

/// Makes a variable of each type, holding zero.
pub fn declare_zeroed(asm: &mut Assembler, types: &[Type]) {
    asm.tables.variables.declare(0);
    let mut zero: Option<(Type, OpId)> = None;
    for (count, &ty) in (1..).zip(types) {
        let (_, value) = *zero.insert(zero.filter(|zero| zero.0 == ty).unwrap_or_else(|| (ty, asm.constant(ty, 0))));
        asm.tables.variables.table.grow(count, value);
    }
}

/// Gives a variable that the loop just begun assigns a phi, unless it has one or holds nothing.
pub fn carry_around_loop(asm: &mut Assembler, variable: u32) {
    let entry: OpId = asm.tables.variables.get(variable);
    if entry < asm.output.first(asm.block) {
        let phi: OpId = asm.loop_phi(entry);
        asm.tables.variables.set(variable, phi);
        asm.tables.variables.carried.push((variable, phi));
    }
}

pub struct Variables<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Variables<N> {
    type Next = N;

    fn bytes(tables: &Tables) -> usize {
        tables.variables.table.bytes() + N::bytes(tables)
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        N::enter::<S>(asm);
        if asm.workspace.labels.sources().len() > 1 {
            return merge::<S>(asm);
        }
        let Values { table, at_end, .. } = &mut asm.tables.variables;
        table.restore(at_end.get(asm.output.dominator(asm.block)));
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        let Values { table, at_end, .. } = &mut asm.tables.variables;
        at_end.record(asm.block, table.state());
        N::leave(asm);
    }

    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        asm.tables.variables.headers.push(asm.block);
        N::enter_loop(asm, source);
    }

    fn leave_loop(asm: &mut Assembler) {
        let is_reachable: bool = asm.is_reachable();
        let Values { table, carried, headers, .. } = &mut asm.tables.variables;
        let first: OpId = asm.output.first(headers.pop().expect("a loop is open"));
        while let Some((variable, phi)) = carried.pop_if(|(_, phi)| *phi >= first) {
            if is_reachable {
                asm.output.complete_loop_phi(phi, table.get(variable as usize));
            }
        }
        N::leave_loop(asm);
    }
}

fn merge<S: Reducer>(asm: &mut Assembler) {
    let (function, label): (&Bytecode, Option<Label>) = (asm.bytecode, asm.tables.variables.binding);
    let mut table: SnapshotTable<OpId> = std::mem::take(&mut asm.tables.variables.table);
    let mut at_end: BlockStates = std::mem::take(&mut asm.tables.variables.at_end);
    let first: usize = asm.tables.variables.first as usize;
    // Any other variable that differs here belongs to a callee that has returned.
    let is_live = |label: Label, own: usize| {
        own < function.variables.len() && function.is_live_at_label(label, Variable(own as u32))
    };
    table.merge(
        at_end.gather(asm.workspace.labels.sources()),
        |variable| label.is_none_or(|label| is_live(label, variable.wrapping_sub(first))),
        |_, values| if values.contains(&OpId::NONE) { OpId::NONE } else { asm.phi::<S>(values) },
    );
    (asm.tables.variables.table, asm.tables.variables.at_end) = (table, at_end);
}
