//! Phi untagging: a phi of tagged numbers becomes a tagged phi of raw ones, and the tag then cancels against its users.
//!
//! ```text
//! x = Phi(TagInt32 a, TagInt32 b)   =>   x = TagInt32 Phi(a, b)
//! ```
//!
//! The analysis is optimistic, so cycles of phis are untagged together. Each phi rises at most three times.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{BlockId, Counter, Meter, Opcode, Operator, PassInfo, Rule, Table, Type, untagging};

use super::{CleanUp, Folding, Tables, ValueNumbering};
use crate::assembler::{Assembler, Emit, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct PhiUntaggingPass;

impl Pass for PhiUntaggingPass {
    const INFO: &PassInfo = &standard::PHI_UNTAGGING;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values()
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.representations.analyse(graph, meter)
        };
        run.analyse_and_copy::<PhiUntagging<CleanUp>, _>(self, analyse).map(drop)
    }
}

#[derive(Default)]
pub struct Representations {
    /// The lattice `Void`, `I32`, `F64`, `Tagged` for the tagged phis, and `Void` for all else.
    of: Table<OpId, Type>,
    /// Each phi that is an input of another, with that other, sorted.
    flows: Vec<(OpId, OpId)>,
    risen: Vec<OpId>,
}

fn join(a: Type, b: Type) -> Type {
    if a as u8 >= b as u8 { a } else { b }
}

fn is_candidate(graph: &Graph, id: OpId) -> bool {
    graph.opcode(id) == Opcode::Phi
        && graph.ty(id) == Type::Tagged
        && graph.inputs(id).len() > 1
        && !graph.is_unused(id)
}

impl Representations {
    /// Returns whether any phi is to be untagged.
    pub fn analyse(&mut self, graph: &Graph, meter: &mut Meter) -> bool {
        let candidates = || graph.blocks().flat_map(|block| graph.phis(block)).filter(|&phi| is_candidate(graph, phi));
        self.of.reset(graph.len(), Type::Void);
        self.flows.clear();
        for phi in candidates() {
            meter.visit(|| phi.offset());
            for &input in graph.inputs(phi) {
                if is_candidate(graph, input) {
                    self.flows.push((input, phi));
                } else {
                    self.of[phi] =
                        join(self.of[phi], untagging::representation_of(graph, input).unwrap_or(Type::Tagged));
                }
            }
            self.risen.push(phi);
        }
        self.flows.sort_unstable();
        self.propagate(meter);
        // A phi that may not be untagged keeps those that it flows into tagged too.
        let mut is_any: bool = false;
        for phi in candidates() {
            if self.is_untagged(phi) && !meter.step(Rule::UntagPhi) {
                self.of[phi] = Type::Tagged;
                self.risen.push(phi);
            }
            is_any |= self.is_untagged(phi);
        }
        self.propagate(meter);
        is_any
    }

    fn propagate(&mut self, meter: &mut Meter) {
        while let Some(phi) = self.risen.pop() {
            let first: usize = self.flows.partition_point(|&(from, _)| from < phi);
            for &(_, user) in self.flows[first..].iter().take_while(|&&(from, _)| from == phi) {
                meter.visit(|| user.offset());
                let joined: Type = join(self.of[user], self.of[phi]);
                if std::mem::replace(&mut self.of[user], joined) != joined {
                    self.risen.push(user);
                }
            }
        }
    }

    #[inline]
    fn is_untagged(&self, id: OpId) -> bool {
        matches!(self.of[id], Type::I32 | Type::F64)
    }
}

/// Needs [`Representations::analyse`] to have run on the input.
pub struct PhiUntagging<N>(PhantomData<N>);

impl<N: Reducer> Reducer for PhiUntagging<N> {
    type Next = N;

    fn bytes(tables: &Tables) -> usize {
        tables.representations.of.bytes() + N::bytes(tables)
    }

    /// Tags are left as they are until the next copy, since the analysis counted on finding them.
    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        match op.opcode {
            Opcode::TagInt32 | Opcode::TagFloat64 => ValueNumbering::<Emit>::reduce::<S>(asm, op, inputs),
            _ => N::reduce::<S>(asm, op, inputs),
        }
    }

    #[inline]
    fn visits_edge(asm: &Assembler, block: BlockId) -> bool {
        asm.input.outgoing(block).any(|(phi, _)| asm.tables.representations.is_untagged(phi))
            || N::visits_edge(asm, block)
    }

    fn copy_argument(asm: &mut Assembler, phi: OpId, old: OpId) -> OpId {
        let new: OpId = N::copy_argument(asm, phi, old);
        if !asm.tables.representations.is_untagged(phi) {
            return new;
        }
        let ty: Type = asm.tables.representations.of[phi];
        untagging::untag(&mut Through::<Folding>::new(asm), new, ty)
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, mut new: OpId) {
        if asm.tables.representations.is_untagged(old) {
            asm.meter.count(Counter::Changes, 1);
            new = ValueNumbering::<Emit>::reduce::<Folding>(
                asm,
                untagging::tag(asm.tables.representations.of[old]),
                &[new],
            );
        }
        N::define(asm, old, new);
    }
}
