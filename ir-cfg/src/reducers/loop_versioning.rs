//! Giving a loop a twin, which is entered instead of it.
//!
//! A copy simply visits the loop's blocks twice, and the edges that leave it gather at their labels. The work is in the uses
//! after the loop, which may now come from either twin. Each value with such a use is kept in a variable, as in Turboshaft,
//! and so gets its phis wherever the twins meet.

use std::marker::PhantomData;

use rustc_hash::FxHashSet;
use shoreline_ir_core::{BlockId, Table, View};

use super::Tables;
use crate::assembler::{Assembler, Label, Reducer, Target};
use crate::copier;
use crate::graph::{Graph, OpId, is_leaf};

/// How the uses after a loop get a value of it.
#[derive(Clone, Copy)]
enum Passage {
    /// It has none, or is in no loop that is copied twice.
    None,
    Variable(u32),
    /// A frame state can have no phi, so each use makes it again.
    Description,
}

/// The values that leave the loops which are copied twice.
#[derive(Default)]
pub struct LiveOuts {
    /// The header of the loop that each block is in, if that is one of those.
    headers: Table<BlockId, BlockId>,
    /// The same for each operation.
    homes: Table<OpId, BlockId>,
    passages: Table<OpId, Passage>,
    variables: u32,
}

impl LiveOuts {
    pub fn find<'a>(&mut self, graph: &Graph, loops: impl Iterator<Item = &'a [BlockId]>) {
        self.headers.reset(graph.block_count(), BlockId::NONE);
        self.homes.reset(graph.len(), BlockId::NONE);
        self.passages.reset(graph.len(), Passage::None);
        self.variables = 0;
        let mut first: BlockId = BlockId::NONE;
        for (header, &block) in loops.flat_map(|blocks| blocks.iter().map(|block| (blocks[0], block))) {
            (self.headers[block], first) = (header, first.min(header));
            graph.operations(block).filter(|&id| !is_leaf(graph.opcode(id))).for_each(|id| self.homes[id] = header);
        }
        // The phi of a loop around comes before what it uses.
        let users = graph.blocks().rev().filter(|_| first != BlockId::NONE);
        for (block, user) in users.flat_map(|block| graph.operations(block).rev().map(move |id| (block, id))) {
            let is_remade: bool = matches!(self.passages[user], Passage::Description);
            for &input in graph.inputs(user) {
                let home: BlockId = self.homes[input];
                if home != BlockId::NONE
                    && (is_remade || home != self.headers[block])
                    && matches!(self.passages[input], Passage::None)
                {
                    self.passages[input] = match graph.opcode(input).is_frame_description() {
                        true => Passage::Description,
                        false => Passage::Variable(self.variables),
                    };
                    self.variables += 1;
                }
            }
        }
    }

    /// Notes a use of `value`, outside any loop that it is in, which the copy is going to add.
    pub fn add_use(&mut self, value: OpId) {
        if self.homes[value] != BlockId::NONE && matches!(self.passages[value], Passage::None) {
            self.passages[value] = Passage::Variable(self.variables);
            self.variables += 1;
        }
    }

    pub fn is_copied_twice(&self, block: BlockId) -> bool {
        self.headers[block] != BlockId::NONE
    }

    /// What an operation of the input is at the current position.
    pub fn map<S: Reducer>(asm: &mut Assembler, old: OpId) -> OpId {
        refresh::<S>(asm, old);
        asm.map(old)
    }
}

/// Maps `old` to whichever twin's value has come here.
#[inline]
fn refresh<S: Reducer>(asm: &mut Assembler, old: OpId) {
    let live_outs: &LiveOuts = &asm.tables.live_outs;
    match live_outs.passages[old] {
        Passage::None => {}
        Passage::Variable(variable) => asm.workspace.copier.mapping[old] = asm.tables.variables.get(variable),
        Passage::Description if live_outs.homes[old] == live_outs.headers[asm.source_block()] => {}
        Passage::Description => describe::<S>(asm, old),
    }
}

#[cold]
fn describe<S: Reducer>(asm: &mut Assembler, root: OpId) {
    let (mut parts, mut seen): (Vec<OpId>, FxHashSet<OpId>) = (vec![root], FxHashSet::default());
    let mut searched: usize = 0;
    while let Some(&part) = parts.get(searched) {
        for &input in asm.input.inputs(part) {
            match asm.tables.live_outs.passages[input] {
                Passage::None => {}
                Passage::Variable(variable) => asm.workspace.copier.mapping[input] = asm.tables.variables.get(variable),
                Passage::Description => parts.extend(seen.insert(input).then_some(input)),
            }
        }
        searched += 1;
    }
    parts.sort_unstable();
    for part in parts {
        asm.workspace.copier.mapping[part] = asm.emit_copy::<S>(part);
    }
}

/// Copies the `blocks` of a loop, and then copies them again. Before the first time, `prepare` gets the label of the
/// second, and may branch to it. Before the second it gets `None`.
pub fn copy_twice<S: Reducer>(
    asm: &mut Assembler,
    blocks: &[BlockId],
    mut prepare: impl FnMut(&mut Assembler, Option<Label>),
) {
    let (input, header): (&Graph, Label) = (asm.input, Label::of(blocks[0]));
    if !asm.bind::<S>(header) {
        return;
    }
    let phis: usize = input.phis(blocks[0]).filter(|&phi| !input.is_skipped(phi, asm.switches.dead_code)).count();
    let arguments: Vec<OpId> = (0..phis).map(|position| asm.merge_argument::<S>(position)).collect();
    let entry: Target = Target { label: header, arguments: asm.workspace.labels.arguments.len() as u32 };
    asm.workspace.labels.arguments.extend(arguments);
    let twin: Label = asm.workspace.labels.add();
    let is_counting: bool = asm.meter.options().count;
    for failed in [Some(twin), None] {
        if failed.is_none() {
            asm.bind::<S>(twin);
            let counted = blocks.iter().filter(|_| is_counting).flat_map(|&block| input.operations(block));
            counted.for_each(|id| asm.meter.built(input.operator(id)));
        }
        prepare(asm, failed);
        asm.goto::<S>(entry);
        blocks.iter().for_each(|&block| copier::copy_next::<S>(asm, block));
    }
}

/// Needs [`LiveOuts::find`] to have run on the input, and [`super::Variables`] below it.
pub struct Versioning<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Versioning<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.variables.declare(asm.tables.live_outs.variables as usize);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        let LiveOuts { headers, homes, passages, .. } = &tables.live_outs;
        headers.bytes() + homes.bytes() + passages.bytes() + N::bytes(tables)
    }

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        if !asm.input.is_skipped(old, asm.switches.dead_code) {
            asm.input.inputs(old).iter().for_each(|&input| refresh::<S>(asm, input));
        }
        N::copy_operation::<S>(asm, old);
    }

    #[inline]
    fn copy_argument(asm: &mut Assembler, phi: OpId, old: OpId) -> OpId {
        if let Passage::Variable(variable) = asm.tables.live_outs.passages[old] {
            asm.workspace.copier.mapping[old] = asm.tables.variables.get(variable);
        }
        N::copy_argument(asm, phi, old)
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, new: OpId) {
        if let Passage::Variable(variable) = asm.tables.live_outs.passages[old] {
            asm.tables.variables.set(variable, new);
        }
        N::define(asm, old, new);
    }
}
