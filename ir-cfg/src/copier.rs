//! A copying phase: one forward walk that sends every live operation of the input through a stack of reducers.
//!
//! Blocks that lose all their predecessors are never visited, unused operations are dropped, and a block that only
//! follows another is joined to it.

use shoreline_ir_core::{BlockId, Effects, Opcode, Operator, Table, View};

use crate::assembler::{Assembler, Label, LoopSource, Reducer, Target};
use crate::graph::{Graph, OpId, is_leaf};

/// A loop of the output whose back edge is still to come.
struct OpenLoop {
    header: BlockId,
    /// The block of the input that has the back edge.
    last: BlockId,
}

#[derive(Default)]
pub struct Copier {
    /// What each operation of the input has become. [`OpId::NONE`] for leaves not yet copied.
    pub mapping: Table<OpId, OpId>,
    /// The number of the block of the input that is being copied.
    source: u32,
    /// The number of the first operation that was emitted for it.
    block_start: u32,
    loops: Vec<OpenLoop>,
    inputs: Vec<OpId>,
    new_phis: Vec<OpId>,
    /// The phis of the open loops, innermost last, as they are in the input and in the output.
    loop_phis: Vec<(OpId, OpId)>,
}

impl Copier {
    pub fn bytes(&self) -> usize {
        self.mapping.bytes()
    }
}

impl Assembler<'_> {
    /// The value in the output of an operation of the input.
    #[inline]
    pub fn map(&mut self, old: OpId) -> OpId {
        let new: OpId = self.workspace.copier.mapping[old];
        if new == OpId::NONE { self.copy_leaf(old) } else { new }
    }

    #[inline(never)]
    fn copy_leaf(&mut self, old: OpId) -> OpId {
        debug_assert!(is_leaf(self.input.opcode(old)), "{old} is used before it is copied");
        let new: OpId = self.leaf(self.input.operator(old), self.input.leaf_bits(old));
        self.workspace.copier.mapping[old] = new;
        new
    }

    /// The block of the input that is being copied.
    #[inline]
    pub fn source_block(&self) -> BlockId {
        BlockId(self.workspace.copier.source)
    }

    /// Whether `new` is one of the phis that were just made for the block being copied, and not an older value.
    #[inline]
    pub fn is_new_phi(&self, new: OpId) -> bool {
        new >= OpId(self.workspace.copier.block_start) && self.output.opcode(new) == Opcode::Phi
    }

    /// Emits the operator of `old` on the new values of its inputs.
    #[inline]
    pub fn emit_copy<S: Reducer>(&mut self, old: OpId) -> OpId {
        let (op, inputs): (Operator, &[OpId]) = (self.input.operator(old), self.input.inputs(old));
        let mapped: [OpId; 3] = match *inputs {
            [a] => [self.map(a), OpId::NONE, OpId::NONE],
            [a, b] => [self.map(a), self.map(b), OpId::NONE],
            [a, b, c] => [self.map(a), self.map(b), self.map(c)],
            _ => return self.emit_wide_copy::<S>(op, inputs),
        };
        S::reduce::<S>(self, op, &mapped[..inputs.len()])
    }

    fn emit_wide_copy<S: Reducer>(&mut self, op: Operator, inputs: &[OpId]) -> OpId {
        let mut mapped: Vec<OpId> = std::mem::take(&mut self.workspace.copier.inputs);
        mapped.clear();
        mapped.extend(inputs.iter().map(|&input| self.map(input)));
        let new: OpId = S::reduce::<S>(self, op, &mapped);
        self.workspace.copier.inputs = mapped;
        new
    }
}

/// Copies the input graph to the output.
pub fn copy<S: Reducer>(asm: &mut Assembler) {
    begin_copy::<S>(asm);
    asm.input.blocks().skip(1).for_each(|block| copy_next::<S>(asm, block));
    asm.finish::<S>();
}

/// Starts the output, and copies the entry block.
#[inline]
pub fn begin_copy<S: Reducer>(asm: &mut Assembler) {
    let input: &Graph = asm.input;
    asm.workspace.copier.mapping.reset(input.len(), OpId::NONE);
    asm.start::<S>(input.len(), input.block_count());
    // Together, the leaves cost later walks no mispredicted branch each.
    input.leaves().iter().filter(|&&leaf| !input.is_unused(leaf)).for_each(|&leaf| _ = asm.copy_leaf(leaf));
    copy_operations::<S>(asm, BlockId(0), input.first(BlockId(0)));
}

/// Copies a block for the edges that have come to it since it was last copied, if any have.
#[inline]
pub fn copy_next<S: Reducer>(asm: &mut Assembler, block: BlockId) {
    if asm.bind::<S>(Label::of(block)) {
        copy_block::<S>(asm, block);
    }
    close_loop_after::<S>(asm, block);
}

#[inline]
fn copy_block<S: Reducer>(asm: &mut Assembler, block: BlockId) {
    let input: &Graph = asm.input;
    let mut next: OpId = input.first(block);
    asm.workspace.copier.block_start = asm.output.next_id().0;
    if input.back_edge(block).is_some() || (next != input.after_phis(block) && input.predecessors(block).len() > 1) {
        copy_phis::<S>(asm, block);
        next = input.after_phis(block);
    }
    copy_operations::<S>(asm, block, next);
}

fn copy_phis<S: Reducer>(asm: &mut Assembler, block: BlockId) {
    let (input, drops_unused): (&Graph, bool) = (asm.input, asm.switches.dead_code);
    let live_phis = || input.phis(block).filter(|&phi| !input.is_skipped(phi, drops_unused));
    let mut phis: Vec<OpId> = std::mem::take(&mut asm.workspace.copier.new_phis);
    if let Some(last) = input.back_edge(block) {
        phis.extend((0..live_phis().count()).map(|position| asm.merge_argument::<S>(position)));
        let header: BlockId = asm.begin_loop::<S>(LoopSource::Graph(block));
        asm.workspace.copier.loops.push(OpenLoop { header, last });
        for (old, new) in live_phis().zip(&mut phis) {
            asm.visit(old, |asm| {
                asm.is_changed = input.is_idle(old);
                if !asm.is_changed {
                    *new = asm.loop_phi(*new);
                    asm.workspace.copier.loop_phis.push((old, *new));
                }
            });
        }
    } else {
        phis.extend(
            live_phis().enumerate().map(|(position, old)| asm.visit(old, |asm| asm.merge_argument::<S>(position))),
        );
    }
    if asm.meter.options().count {
        for &new in &phis {
            asm.meter.peephole_visit();
            if !asm.is_new_phi(new) {
                asm.meter.peephole_change();
            }
        }
    }
    live_phis().zip(phis.drain(..)).for_each(|(old, new)| S::define(asm, old, new));
    asm.workspace.copier.new_phis = phis;
}

fn copy_operations<S: Reducer>(asm: &mut Assembler, block: BlockId, first: OpId) {
    asm.workspace.copier.source = block.0;
    for old in (first.0..asm.input.terminator(block).0 + 1).map(OpId) {
        S::copy_operation::<S>(asm, old);
        if !asm.is_reachable() {
            break;
        }
    }
}

/// What happens to an operation that no reducer takes.
#[inline]
pub fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
    let opcode: Opcode = asm.input.opcode(old);
    if is_leaf(opcode) {
        return;
    }
    asm.visit(old, |asm| {
        if asm.input.is_skipped(old, asm.switches.dead_code) {
            asm.is_changed = true;
        } else if opcode == Opcode::Phi || opcode.effects().any(Effects::ENDS) {
            copy_control::<S>(asm, old);
        } else {
            let new: OpId = asm.emit_copy::<S>(old);
            S::define(asm, old, new);
        }
    });
}

/// Copies a terminator, or the phi of a loop that lost its back edge.
fn copy_control<S: Reducer>(asm: &mut Assembler, old: OpId) {
    let (input, block): (&Graph, BlockId) = (asm.input, asm.source_block());
    let (op, successors): (Operator, &[BlockId]) = (input.operator(old), input.successors(block));
    match op.opcode {
        Opcode::Goto => copy_goto::<S>(asm, block),
        Opcode::Branch => {
            let condition: OpId = asm.map(input.input(old, 0));
            let targets: [Target; 2] = [branch_target::<S>(asm, successors[0]), branch_target::<S>(asm, successors[1])];
            asm.branch::<S>(condition, op.likelihood(), targets);
        }
        Opcode::Switch => {
            let index: OpId = asm.map(input.input(old, 0));
            asm.switch::<S>(op, index, |asm, successor| branch_target::<S>(asm, successors[successor]));
        }
        Opcode::Catch => asm.catch::<S>(|asm, successor| branch_target::<S>(asm, successors[successor])),
        Opcode::Phi => {
            let new: OpId = asm.map(input.input(old, 0));
            asm.is_changed = true;
            S::define(asm, old, new);
        }
        _ => {
            asm.emit_wide_copy::<S>(op, input.inputs(old));
        }
    }
}

fn copy_goto<S: Reducer>(asm: &mut Assembler, block: BlockId) {
    if asm.workspace.copier.loops.last().is_some_and(|open| open.last == block) {
        return close_loop_after::<S>(asm, block);
    }
    let target: Target = goto_target::<S>(asm, block);
    asm.goto::<S>(target);
}

/// The edge of a branch to `successor`. If that block only splits the edge, it is left for the merge to make again.
#[inline]
fn branch_target<S: Reducer>(asm: &mut Assembler, successor: BlockId) -> Target {
    if asm.input.only_splits_edge(successor) && !S::visits_edge(asm, successor) {
        asm.meter.visit(|| asm.input.terminator(successor).offset());
        return goto_target::<S>(asm, successor);
    }
    Label::of(successor).into()
}

/// Where the `Goto` that ends `block` goes, with the values for the phis there.
#[inline]
fn goto_target<S: Reducer>(asm: &mut Assembler, block: BlockId) -> Target {
    let input: &Graph = asm.input;
    let target: BlockId = input.successors(block)[0];
    let arguments: u32 = asm.workspace.labels.arguments.len() as u32;
    if input.predecessors(target).len() > 1 {
        for (phi, value) in input.outgoing(block) {
            if !input.is_skipped(phi, asm.switches.dead_code) {
                let new: OpId = S::copy_argument(asm, phi, value);
                asm.workspace.labels.arguments.push(new);
            }
        }
    }
    Target { label: Label::of(target), arguments }
}

/// Closes the innermost open loop if `block` has its back edge, whether or not control gets there.
#[inline]
fn close_loop_after<S: Reducer>(asm: &mut Assembler, block: BlockId) {
    let Some(OpenLoop { header, .. }) = asm.workspace.copier.loops.pop_if(|open| open.last == block) else { return };
    let first: OpId = asm.output.first(header);
    while let Some((old, new)) = asm.workspace.copier.loop_phis.pop_if(|(_, new)| *new >= first) {
        if asm.is_reachable() {
            let value: OpId = S::copy_argument(asm, old, asm.input.input(old, 1));
            asm.output.complete_loop_phi(new, value);
        }
    }
    asm.end_loop::<S>(header);
}
