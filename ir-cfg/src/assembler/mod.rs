//! The assembler: how the builder, the copier, the reducers and the shared rules all write the output graph.

mod control;
mod reducer;

use std::any::Any;
use std::marker::PhantomData;

pub use control::{Label, Labels, Target};
pub use reducer::{Emit, LoopSource, Reducer};
use shoreline_ir_core::{
    BlockId, Bytecode, ConstantTable, Counter, Effects, Likelihood, Meter, Opcode, Operator, Origin, Reduction,
    Rewriter, Rule, Switches, Type, Unit, Value, View, hash_operation,
};

use crate::copier::Copier;
use crate::graph::{Graph, OpId};
use crate::reducers::Tables;
use crate::scoped_table::Scope;

/// The buffers that every phase uses, kept from function to function.
#[derive(Default)]
pub struct Workspace {
    pub labels: Labels,
    pub scope: Scope,
    pub copier: Copier,
    leaves: ConstantTable,
}

/// One phase at work. Methods that take a stack `S` go through its reducers.
pub struct Assembler<'a> {
    /// The graph that is being copied. Empty while building.
    pub input: &'a Graph,
    pub output: &'a mut Graph,
    /// What the builder reads: the function, or a callee that is being inlined. `unit` is always the function's.
    pub(crate) bytecode: &'a Bytecode,
    pub(crate) unit: &'a Unit,
    pub switches: &'a Switches,
    pub meter: &'a mut Meter,
    pub(crate) workspace: &'a mut Workspace,
    pub(crate) tables: &'a mut Tables,
    pub(crate) pass: &'a mut dyn Any,
    /// The block being written, or [`BlockId::NONE`] where control cannot arrive.
    pub block: BlockId,
    /// Whether the operation being visited has been rewritten.
    pub is_changed: bool,
}

impl Assembler<'_> {
    /// Empties the output and opens its entry block. `size` is roughly how many operations will come.
    pub fn start<S: Reducer>(&mut self, size: usize, labels: usize) {
        self.output.clear();
        self.workspace.labels.reset(labels);
        self.workspace.scope.clear();
        self.workspace.leaves.reset(self.input.leaves().len().max(size / 16));
        self.block = self.output.begin_block([]);
        self.workspace.scope.enter(self.output, self.block);
        S::start(self, size);
    }

    /// Charges the phase for the input graph and for its tables.
    pub fn finish<S: Reducer>(&mut self) {
        if self.meter.keeps_origins() {
            self.output.complete_origins(self.input, &self.workspace.copier.mapping, self.meter.equal_origins());
        }
        if self.meter.options().count {
            let Workspace { labels, copier, leaves, .. } = &*self.workspace;
            self.meter.side_tables(self.input.bytes() + labels.bytes() + copier.bytes() + leaves.bytes());
            self.meter.side_tables(S::bytes(self.tables));
        }
    }

    /// Runs `work` with an assembler whose builder reads `graft`.
    pub(crate) fn reading<T>(&mut self, graft: &Bytecode, work: impl FnOnce(&mut Assembler) -> T) -> T {
        let (output, meter, pass) = (&mut *self.output, &mut *self.meter, &mut *self.pass);
        let (workspace, tables) = (&mut *self.workspace, &mut *self.tables);
        let mut inner: Assembler = Assembler { bytecode: graft, output, meter, pass, workspace, tables, ..*self };
        let result: T = work(&mut inner);
        self.block = inner.block;
        result
    }

    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.block != BlockId::NONE
    }

    /// Whether a rewrite may happen. The caller must then make it.
    #[inline]
    pub fn allow(&mut self, rule: Rule) -> bool {
        let allowed: bool = rule.is_enabled(self.switches) && self.meter.step(rule);
        self.is_changed |= allowed;
        allowed
    }

    /// As [`Assembler::allow`], for a rewrite of a pass that has no [`Rule`].
    #[inline]
    pub fn allow_own(&mut self) -> bool {
        let allowed: bool = self.meter.own_step();
        self.is_changed |= allowed;
        allowed
    }

    /// The pass that asked for this copy, with its parameters and tables.
    ///
    /// # Panics
    ///
    /// If it is not a `P`.
    #[inline]
    pub fn pass<P: Any>(&mut self) -> &mut P {
        self.pass.downcast_mut().expect("a reducer that asks for its pass is in no other's stack")
    }

    /// Counts a visit to the operation at `id`, in which `work` happens. What it emits has the origin of that operation.
    #[inline]
    pub fn visit<T>(&mut self, id: OpId, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.meter.is_watching_visits() {
            self.begin_visit(id, self.input.origins.of(id));
        }
        self.finish_visit(id, work)
    }

    /// As [`Assembler::visit`], for an operation of the `Bytecode`.
    #[inline]
    pub(crate) fn visit_source<T>(&mut self, value: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.meter.is_watching_visits() {
            self.begin_visit(self.output.next_id(), self.meter.origin(value));
        }
        self.finish_visit(OpId::NONE, work)
    }

    #[inline(always)]
    fn finish_visit<T>(&mut self, old: OpId, work: impl FnOnce(&mut Self) -> T) -> T {
        self.is_changed = false;
        let result: T = work(self);
        if self.meter.is_watching_visits() {
            self.end_visit(old);
        }
        result
    }

    #[cold]
    fn begin_visit(&mut self, id: OpId, origin: Origin) {
        self.meter.visit(|| id.offset());
        self.inherit(origin);
    }

    #[cold]
    fn end_visit(&mut self, old: OpId) {
        if self.input.raised_loads.binary_search(&old).is_ok() && !self.is_changed {
            self.note_raised(self.workspace.copier.mapping[old]);
        }
        self.meter.count(Counter::Changes, usize::from(self.is_changed));
        self.inherit(Origin::NONE);
    }

    /// Marks `new` as having left its loop, if it is a load that has just been emitted.
    pub(crate) fn note_raised(&mut self, new: OpId) {
        let is_new: bool = new.0 == self.output.next_id().0 - 1 && self.output.raised_loads.last() != Some(&new);
        if self.meter.options().count && is_new && self.output.operator(new).has(Effects::READS) {
            self.output.raised_loads.push(new);
        }
    }

    /// What is emitted next comes from an operation of the `Bytecode` that counts as no visit.
    #[inline]
    pub(crate) fn originate(&mut self, value: Value) {
        if self.meter.keeps_origins() {
            self.inherit(self.meter.origin(value));
        }
    }

    #[cold]
    fn inherit(&mut self, origin: Origin) {
        if self.meter.keeps_origins() {
            self.output.origins.begin(self.output.len(), origin);
        }
    }

    /// Emits an operation that is not a leaf or a phi, and has no successors.
    #[inline]
    pub fn emit<S: Reducer>(&mut self, op: Operator, inputs: &[OpId]) -> OpId {
        if self.is_reachable() { S::reduce::<S>(self, op, inputs) } else { self.placeholder(op.ty) }
    }

    /// Stands for a value in unreachable code, which lowerings may still look at.
    #[cold]
    fn placeholder(&mut self, ty: Type) -> OpId {
        if ty == Type::Void { OpId::NONE } else { self.constant(ty, 0) }
    }

    /// Carries out what a shared rule decided, for an operation of type `ty`.
    pub fn apply<S: Reducer>(&mut self, ty: Type, reduction: Reduction<OpId>) -> OpId {
        match reduction {
            Reduction::Value(value) => value,
            Reduction::Remove => OpId::NONE,
            Reduction::Become(op, inputs) => {
                let value: OpId = self.emit::<S>(op, &inputs);
                if self.is_reachable() { value } else { self.placeholder(ty) }
            }
        }
    }

    /// The shared copy of a leaf.
    pub fn leaf(&mut self, op: Operator, bits: u64) -> OpId {
        let output: &Graph = self.output;
        let is_same = |id: u32| -> bool { output.leaf_bits(OpId(id)) == bits && output.operator(OpId(id)) == op };
        let known = self.workspace.leaves.find_or_add(hash_operation(op, [bits]), output.next_id().0, is_same);
        known.map_or_else(|| self.output.push_leaf(op, bits), OpId)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> OpId {
        self.leaf(Operator::new(Opcode::Const, ty), bits & ty.mask())
    }
}

/// The assembler as the shared rules and lowerings see it: what they emit enters at the top of stack `S`.
pub struct Through<'r, 'a, S>(&'r mut Assembler<'a>, PhantomData<S>);

impl<'r, 'a, S> Through<'r, 'a, S> {
    #[inline]
    pub fn new(asm: &'r mut Assembler<'a>) -> Self {
        Through(asm, PhantomData)
    }
}

impl<S> View for Through<'_, '_, S> {
    type Value = OpId;

    #[inline]
    fn operator(&self, value: OpId) -> Operator {
        self.0.output.operator(value)
    }

    #[inline]
    fn input(&self, value: OpId, position: usize) -> OpId {
        self.0.output.input(value, position)
    }

    #[inline]
    fn bits(&self, value: OpId) -> Option<u64> {
        self.0.output.bits(value)
    }

    fn unshared_inputs(&self, phi: OpId) -> &[OpId] {
        self.0.output.inputs(phi)
    }
}

impl<S: Reducer> Rewriter for Through<'_, '_, S> {
    fn unit(&self) -> &Unit {
        self.0.unit
    }

    #[inline]
    fn allow(&mut self, rule: Rule) -> bool {
        self.0.allow(rule)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> OpId {
        self.0.constant(ty, bits)
    }

    fn emit(&mut self, op: Operator, inputs: &[OpId]) -> OpId {
        if crate::graph::is_leaf(op.opcode) { self.0.leaf(op, 0) } else { self.0.emit::<S>(op, inputs) }
    }
}

impl<S: Reducer> shoreline_ir_core::Assembler for Through<'_, '_, S> {
    fn if_else(
        &mut self,
        condition: OpId,
        likelihood: Likelihood,
        then: impl FnOnce(&mut Self) -> OpId,
        otherwise: impl FnOnce(&mut Self) -> OpId,
    ) -> OpId {
        let [if_true, if_false, done]: [Label; 3] = std::array::from_fn(|_| self.0.workspace.labels.add());
        self.0.branch::<S>(condition, likelihood, [if_true.into(), if_false.into()]);
        self.0.bind::<S>(if_true);
        let first: OpId = then(self);
        self.0.goto_with::<S>(done, first);
        self.0.bind::<S>(if_false);
        let second: OpId = otherwise(self);
        self.0.goto_with::<S>(done, second);
        if self.0.bind::<S>(done) { self.0.merge_argument::<S>(0) } else { first }
    }
}
