//! Escape analysis and scalar replacement.
//!
//! An object that is only loaded from, stored to and named in frame states is never allocated. Its fields become
//! variables, and each frame state that names it is rebuilt, where it is used, with their values at that point.
//! An object that is stored into another escapes in this round, and is looked at again once the other is gone.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    BlockId, Field, Meter, Opcode, Operator, PassInfo, Rule, State, Table, Type, View, Width, memory,
};
use smallvec::SmallVec;

use super::value_numbering::share_frame_state;
use super::{Folding, Tables, Variables, variables};
use crate::assembler::{Assembler, LoopSource, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::scoped_table::Blocks;
use crate::{Outcome, Pass, Run, Survey};

const NO_FIELD: u32 = u32::MAX;

#[derive(Default)]
pub struct EscapeAnalysisPass;

impl Pass for EscapeAnalysisPass {
    const INFO: &PassInfo = &standard::ESCAPE_ANALYSIS;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Allocate])
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let drops_unused: bool = run.switches.dead_code;
        for round in 0..standard::ESCAPE_ROUNDS {
            let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
                if drops_unused {
                    tables.liveness.recount_uses(graph, meter);
                }
                tables.escapes.analyse(graph, round, drops_unused, meter)
            };
            run.analyse_and_copy::<ScalarReplacement<Variables<Folding>>, _>(self, analyse)?;
            if !run.buffers.tables.escapes.has_nested || !self.has_work(&run.survey()) {
                break;
            }
        }
        Ok(())
    }
}

/// A field of one object. Its number is that of its variable.
#[derive(Clone, Copy)]
struct ObjectField {
    field: Field,
    ty: Type,
    next: u32,
}

#[derive(Clone, Copy)]
struct Facts {
    /// Of an allocation, the start of its list of fields. Of a load or store, its field.
    field: u32,
    escapes: bool,
    /// It is an allocation that is replaced, or a frame state or part of one that names such an allocation.
    is_virtual: bool,
}

#[derive(Default)]
pub struct Escapes {
    facts: Table<OpId, Facts>,
    fields: Vec<ObjectField>,
    allocations: Vec<OpId>,
    /// The stores to objects that are replaced, in order.
    stores: Vec<OpId>,
    /// The frame state that was rebuilt last: as it was, under which values of the fields, in which block, and as it is.
    rebuilt: Option<(OpId, State, BlockId, OpId)>,
    /// Added to an allocation's number to give its identity in frame states, which no earlier round has used.
    identity_base: u32,
    /// Whether the last round replaced an object that held another, so that a further round may find more.
    has_nested: bool,
}

fn stored_value(graph: &Graph, store: OpId) -> OpId {
    *graph.inputs(store).last().expect("a store has a value")
}

/// An identity above those of all the objects that an earlier run of the pass has replaced.
fn unused_identity(graph: &Graph) -> u32 {
    if !graph.may_contain(&[Opcode::VirtualObject]) {
        return 0;
    }
    let objects = graph.ids().map(|id| graph.operator(id)).filter(|op| op.opcode == Opcode::VirtualObject);
    objects.map(|object| object.identity() + 1).max().unwrap_or(0)
}

impl Escapes {
    /// Returns whether any object is to be replaced. Rounds count from 0 for each run of the pass.
    pub fn analyse(&mut self, graph: &Graph, round: u32, drops_unused: bool, meter: &mut Meter) -> bool {
        self.identity_base =
            if round == 0 { unused_identity(graph) } else { self.identity_base + self.facts.len() as u32 };
        self.facts.reset(graph.len(), Facts { field: NO_FIELD, escapes: false, is_virtual: false });
        self.fields.clear();
        self.allocations.clear();
        self.stores.clear();
        // The copy drops any other unused user of a replaced object, but the edges of a phi are written without it.
        let is_kept = |&id: &OpId| !graph.is_unused(id) || (!drops_unused && graph.opcode(id) == Opcode::Phi);
        for user in graph.ids().filter(is_kept) {
            meter.visit(|| user.offset());
            self.note_uses(graph, user);
        }
        self.allocations.retain(|&object| !self.facts[object].escapes && meter.step(Rule::ReplaceAllocation));
        self.allocations.iter().for_each(|&object| self.facts[object].is_virtual = true);
        self.stores.retain(|&store| self.facts[graph.input(store, 0)].is_virtual);
        self.has_nested = self.stores.iter().any(|&store| graph.opcode(stored_value(graph, store)) == Opcode::Allocate);
        !self.allocations.is_empty()
    }

    fn note_uses(&mut self, graph: &Graph, user: OpId) {
        let op: Operator = graph.operator(user);
        if op.opcode == Opcode::Allocate {
            self.allocations.push(user);
        }
        if op.opcode.accepts_virtual_objects() {
            return;
        }
        for (position, &object) in graph.inputs(user).iter().enumerate() {
            if graph.opcode(object) == Opcode::Allocate {
                self.facts[object].escapes |= position > 0 || self.note_access(graph, object, user).is_none();
            }
        }
    }

    /// Fails unless `access` is to a fixed place in `object`, and agrees in width and type with those that it overlaps.
    fn note_access(&mut self, graph: &Graph, object: OpId, access: OpId) -> Option<()> {
        let op: Operator = graph.operator(access);
        let index: u64 = match op.opcode {
            Opcode::LoadField | Opcode::LoadLength | Opcode::StoreField => 0,
            Opcode::LoadElement | Opcode::StoreElement => graph.bits(graph.input(access, 1))?,
            _ => return None,
        };
        let (width, is_store): (Width, bool) = (op.width().unsigned(), op.ty == Type::Void);
        let offset: u64 = u64::from(op.offset()) + index * u64::from(width.bytes());
        (offset + u64::from(width.bytes()) <= u64::from(graph.operator(object).allocated_bytes())).then_some(())?;
        let field: Field = Field { offset: offset as u32, width, ..op.field() };
        let ty: Type = if is_store { graph.ty(stored_value(graph, access)) } else { op.ty };
        let end = |field: Field| -> u32 { field.offset + field.width.bytes() };
        let found = self
            .fields_of(object)
            .find(|(_, known)| known.field.offset < end(field) && field.offset < end(known.field));
        let (number, known): (u32, ObjectField) = found.unwrap_or_else(|| {
            let number: u32 = self.fields.len() as u32;
            self.fields.push(ObjectField { field, ty, next: std::mem::replace(&mut self.facts[object].field, number) });
            (number, self.fields[number as usize])
        });
        self.facts[access].field = number;
        self.stores.extend(is_store.then_some(access));
        (known.field == field && if is_store { known.ty == ty } else { memory::can_forward(op, known.ty) })
            .then_some(())
    }

    fn fields_of(&self, object: OpId) -> impl Iterator<Item = (u32, ObjectField)> {
        let at = |number: u32| self.fields.get(number as usize).map(|&field| (number, field));
        std::iter::successors(at(self.facts[object].field), move |(_, field)| at(field.next))
    }
}

/// Needs [`Escapes::analyse`] to have run on the input, and [`super::Variables`] below it.
pub struct ScalarReplacement<N>(PhantomData<N>);

impl<N: Reducer> Reducer for ScalarReplacement<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.variables.declare(asm.tables.escapes.fields.len());
        asm.tables.escapes.rebuilt = None;
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.escapes.facts.bytes() + size_of_val(tables.escapes.fields.as_slice()) + N::bytes(tables)
    }

    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        N::enter_loop(asm, source);
        let (input, stores): (&Graph, &[OpId]) = (asm.input, &asm.tables.escapes.stores);
        let LoopSource::Graph(header) = source else { return };
        let ends: [OpId; 2] = [input.first(header), input.terminator(input.predecessors(header)[1])];
        let [first, end]: [usize; 2] = ends.map(|end| stores.partition_point(|&store| store < end));
        for index in first..end {
            let escapes: &Escapes = &asm.tables.escapes;
            variables::carry_around_loop(asm, escapes.facts[escapes.stores[index]].field);
        }
    }

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        let (input, facts): (&Graph, &Table<OpId, Facts>) = (asm.input, &asm.tables.escapes.facts);
        let is_affected: bool = facts[old].is_virtual || input.inputs(old).iter().any(|&used| facts[used].is_virtual);
        if !is_affected {
            return N::copy_operation::<S>(asm, old);
        }
        asm.visit(old, |asm| {
            asm.is_changed = true;
            if !input.is_unused(old) {
                replace::<S>(asm, old);
            }
        });
    }
}

/// Copies an allocation that is replaced, or an operation that uses one.
fn replace<S: Reducer>(asm: &mut Assembler, old: OpId) {
    let (op, inputs): (Operator, &[OpId]) = (asm.input.operator(old), asm.input.inputs(old));
    let variable: u32 = asm.tables.escapes.facts[old].field;
    match op.opcode {
        Opcode::Allocate => {
            for (variable, ObjectField { ty, .. }) in fields(asm, old) {
                let zero: OpId = asm.constant(ty, 0);
                asm.tables.variables.set(variable, zero);
            }
        }
        Opcode::StoreField | Opcode::StoreElement => {
            let value: OpId = asm.map(stored_value(asm.input, old));
            asm.tables.variables.set(variable, value);
        }
        Opcode::LoadField | Opcode::LoadLength | Opcode::LoadElement => {
            let store: Operator = Operator::access(Opcode::StoreField, Type::Void, op.field());
            let stored: OpId = asm.tables.variables.get(variable);
            let value: Option<OpId> = memory::forward(&mut Through::<Folding>::new(asm), op, store, stored);
            S::define(asm, old, value.expect("the analysis checked the types"));
        }
        _ if op.opcode.is_frame_description() => asm.tables.escapes.facts[old].is_virtual = true,
        _ => {
            let (&state, operands) = inputs.split_last().expect("the last input is a frame state");
            let mut mapped: SmallVec<[OpId; 8]> = operands.iter().map(|&operand| asm.map(operand)).collect();
            mapped.push(frame_state::<S>(asm, state));
            let new: OpId = asm.emit::<S>(op, &mapped);
            S::define(asm, old, new);
        }
    }
}

fn fields(asm: &Assembler, object: OpId) -> SmallVec<[(u32, ObjectField); 8]> {
    asm.tables.escapes.fields_of(object).collect()
}

/// Rebuilds a frame state, unless the one before it will do.
fn frame_state<S: Reducer>(asm: &mut Assembler, old: OpId) -> OpId {
    let state: State = asm.tables.variables.state();
    if let Some((last, last_state, block, new)) = asm.tables.escapes.rebuilt
        && (last, last_state) == (old, state)
        && asm.workspace.scope.contains(block)
    {
        return new;
    }
    let new: OpId = describe::<S>(asm, old);
    asm.tables.escapes.rebuilt = Some((old, state, asm.block, new));
    new
}

/// What stands for `old` in a frame state here. It recurses over inlined frames and nested objects, which are few.
fn describe<S: Reducer>(asm: &mut Assembler, old: OpId) -> OpId {
    if !asm.tables.escapes.facts[old].is_virtual {
        return asm.map(old);
    }
    let op: Operator = asm.input.operator(old);
    if op.opcode != Opcode::Allocate {
        let inputs: SmallVec<[OpId; 16]> = asm.input.inputs(old).iter().map(|&part| describe::<S>(asm, part)).collect();
        return if op.opcode == Opcode::FrameState {
            share_frame_state(asm, op, &inputs)
        } else {
            asm.emit::<S>(op, &inputs)
        };
    }
    let parts: SmallVec<[OpId; 16]> = (fields(asm, old).into_iter().rev())
        .map(|(variable, ObjectField { field, ty, .. })| {
            asm.emit::<S>(Operator::virtual_field(field, ty == Type::Tagged), &[asm.tables.variables.get(variable)])
        })
        .collect();
    asm.emit::<S>(Operator::virtual_object(asm.tables.escapes.identity_base + old.0, op.allocated_bytes()), &parts)
}
