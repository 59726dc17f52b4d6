//! Escape analysis with scalar replacement.
//!
//! An allocation's use list is its whole story: if every user loads from it, stores into it or is a frame state, it
//! does not escape. Each field then becomes a variable, whose value at any control node is found by walking back to the
//! last store, with a phi at each merge. Frame states get a `VirtualObject` with those values. An object that was
//! stored only in one that has gone no longer escapes, so the pass goes round again.

use rustc_hash::{FxHashMap, FxHashSet};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Effects, Field, Opcode, Operator, PassInfo, Rewriter, Rule, Type, View, memory};
use smallvec::SmallVec;

use super::simplify::simplify;
use crate::editor::Editor;
use crate::graph::{DEAD, Graph, NodeId, Storage, is_control, is_merge, value_phi};
use crate::{Outcome, Pass, Run, Survey};

/// A field of the object, and the type of the values that are stored in it.
#[derive(Clone, Copy)]
struct Slot {
    field: Field,
    ty: Type,
}

#[derive(Default)]
pub struct EscapeAnalysis {
    slots: Vec<Slot>,
    /// The loads and the stores of the object, each with its slot.
    loads: Vec<(NodeId, usize)>,
    stores: Vec<(NodeId, usize)>,
    /// The frame descriptions that mention it, and the checks and calls that leave through those.
    states: FxHashSet<NodeId>,
    exits: Vec<NodeId>,
    /// What defines a slot after all that a control pins, and before it: a store, a phi, or the allocation.
    after: FxHashMap<(NodeId, usize), NodeId>,
    before: FxHashMap<(NodeId, usize), NodeId>,
    unfinished_phis: Vec<(NodeId, usize)>,
    candidates: Vec<NodeId>,
    /// The highest identity of a `VirtualObject` in the graph.
    identity: u32,
}

impl Pass for EscapeAnalysis {
    const INFO: &PassInfo = &standard::ESCAPE_ANALYSIS;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Allocate, Opcode::AllocateSized])
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| self.replace_objects(editor))
    }
}

impl EscapeAnalysis {
    fn replace_objects<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.identity = 0;
        let mut candidates: Vec<NodeId> = std::mem::take(&mut self.candidates);
        candidates.clear();
        for node in editor.graph.ids() {
            let op: Operator = editor.graph.op(node);
            if op.opcode == Opcode::Allocate {
                candidates.push(node);
            } else if op.opcode == Opcode::VirtualObject {
                self.identity = self.identity.max(op.identity());
            }
        }
        for _ in 0..standard::ESCAPE_ROUNDS {
            let replaced_before: u32 = self.identity;
            // An object that stops escaping because of this round waits for the next, which bounds the nesting.
            let is_local = |&object: &NodeId| {
                editor.graph.opcode(object) == Opcode::Allocate && self.survey(editor, object).is_some()
            };
            for object in candidates.iter().copied().filter(is_local).collect::<SmallVec<[NodeId; 16]>>() {
                if self.survey(editor, object).is_some() && editor.allow(Rule::ReplaceAllocation) {
                    self.replace(editor, object);
                    editor.collect();
                }
            }
            if self.identity == replaced_before {
                break;
            }
            simplify(editor);
        }
        self.candidates = candidates;
    }

    /// Lists the uses of `object`, unless it escapes.
    fn survey<S: Storage>(&mut self, editor: &mut Editor<'_, S>, object: NodeId) -> Option<()> {
        let graph = &*editor.graph;
        self.slots.clear();
        self.loads.clear();
        self.stores.clear();
        self.states.clear();
        self.exits.clear();
        let mut users: SmallVec<[NodeId; 16]> =
            graph.users(object).filter(|&user| graph.values(user).contains(&object)).collect();
        users.sort_unstable_by_key(|&user| (!graph.op(user).has(Effects::WRITES), user));
        users.dedup();
        let mut states: SmallVec<[NodeId; 16]> = SmallVec::new();
        for user in users {
            editor.meter.visit(|| graph.address(user));
            if graph.opcode(user).accepts_virtual_objects() {
                states.push(user);
            } else {
                self.add_access(graph, object, user)?;
            }
        }
        while let Some(state) = states.pop() {
            if !graph.opcode(state).is_frame_description() {
                self.exits.push(state);
            } else if self.states.insert(state) {
                states.extend(graph.users(state));
            }
        }
        self.exits.sort_unstable();
        self.exits.dedup();
        Some(())
    }

    fn add_access<S: Storage>(&mut self, graph: &Graph<S>, object: NodeId, node: NodeId) -> Option<()> {
        let (op, values): (Operator, &[NodeId]) = (graph.op(node), graph.values(node));
        let index: u64 = match op.opcode {
            _ if values[1..].contains(&object) => return None,
            Opcode::LoadField | Opcode::LoadLength | Opcode::StoreField => 0,
            Opcode::LoadElement | Opcode::StoreElement => graph.bits(values[1])?,
            _ => return None,
        };
        let (is_store, bytes): (bool, u32) = (op.has(Effects::WRITES), op.width().bytes());
        let offset: u64 = u64::from(op.offset()) + index * u64::from(bytes);
        (offset + u64::from(bytes) <= u64::from(graph.op(object).allocated_bytes())).then_some(())?;
        let field: Field = Field { offset: offset as u32, width: op.width().unsigned(), ..op.field() };
        let ty: Type = if is_store { graph.op(values[values.len() - 1]).ty } else { op.ty };
        let overlaps = |slot: &Slot| {
            slot.field.offset < field.offset + bytes && field.offset < slot.field.offset + slot.field.width.bytes()
        };
        let slot: usize = self.slots.iter().position(overlaps).unwrap_or_else(|| {
            self.slots.push(Slot { field, ty });
            self.slots.len() - 1
        });
        let known: Slot = self.slots[slot];
        let fits: bool =
            known.field == field && if is_store { known.ty == ty } else { memory::can_forward(op, known.ty) };
        fits.then(|| if is_store { &mut self.stores } else { &mut self.loads }.push((node, slot)))
    }

    fn replace<S: Storage>(&mut self, editor: &mut Editor<'_, S>, object: NodeId) {
        self.identity += 1;
        self.before.clear();
        self.after.clear();
        let superseded: FxHashSet<NodeId> =
            self.stores.iter().filter_map(|&(store, slot)| self.store_before(editor.graph, store, slot)).collect();
        for &(store, slot) in self.stores.iter().filter(|(store, _)| !superseded.contains(store)) {
            self.after.insert((editor.graph.control(store), slot), store);
        }
        for index in 0..self.exits.len() {
            let exit: NodeId = self.exits[index];
            let described: NodeId = self.describe(editor, object, editor.graph.control(exit));
            let position: usize = editor.graph.values(exit).len() - 1;
            let state: NodeId = self.substitute(editor, editor.graph.input(exit, position), object, described);
            editor.set_input(exit, position, state);
        }
        for index in 0..self.loads.len() {
            let (load, slot) = self.loads[index];
            let definition: NodeId = match self.store_before(editor.graph, load, slot) {
                Some(store) => store,
                None => self.definition_before(editor, object, editor.graph.control(load), slot),
            };
            let (op, known): (Operator, NodeId) = (editor.graph.op(load), self.value_of(editor, definition, slot));
            let store: Operator = Operator::access(Opcode::StoreField, Type::Void, self.slots[slot].field);
            let value: NodeId = memory::forward(editor, op, store, known).expect("the survey checked the types");
            editor.replace(load, value);
        }
        while let Some((phi, slot)) = self.unfinished_phis.pop() {
            for position in 0..editor.graph.values(phi).len() {
                let control: NodeId = editor.graph.input(editor.graph.control(phi), position);
                let value: NodeId = self.value_after(editor, object, control, slot);
                editor.set_input(phi, position, value);
            }
        }
        for &(store, _) in &self.stores {
            editor.replace(store, DEAD);
        }
        // The old frame states are all that still use it, and they have no use themselves.
        editor.changed();
        editor.replace(object, DEAD);
    }

    /// The last store to a slot before `access`, among those that its control pins.
    fn store_before<S: Storage>(&self, graph: &Graph<S>, access: NodeId, slot: usize) -> Option<NodeId> {
        let is_beside = |&memory: &NodeId| {
            let op: Operator = graph.op(memory);
            !is_control(op) && op.opcode != Opcode::MemoryPhi && graph.control(memory) == graph.control(access)
        };
        std::iter::successors(Some(graph.effect(access)), |&memory| Some(graph.effect(memory)))
            .take_while(is_beside)
            .find(|&memory| self.stores.binary_search(&(memory, slot)).is_ok())
    }

    fn definition_before<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        object: NodeId,
        control: NodeId,
        slot: usize,
    ) -> NodeId {
        let mut at: NodeId = control;
        let definition: NodeId = loop {
            editor.visit(at);
            if at == object {
                break object;
            } else if let Some(&known) = self.before.get(&(at, slot)) {
                break known;
            } else if is_merge(editor.graph.opcode(at)) {
                let unknown: SmallVec<[NodeId; 8]> = SmallVec::from_elem(DEAD, editor.graph.inputs(at).len());
                let phi: NodeId = editor.add_phi(value_phi(self.slots[slot].ty), &unknown, at);
                self.unfinished_phis.push((phi, slot));
                self.before.insert((at, slot), phi);
                break phi;
            }
            at = editor.graph.control(at);
            if let Some(&store) = self.after.get(&(at, slot)) {
                break store;
            }
        };
        self.before.insert((control, slot), definition);
        definition
    }

    fn value_after<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        object: NodeId,
        control: NodeId,
        slot: usize,
    ) -> NodeId {
        let stored: Option<NodeId> = self.after.get(&(control, slot)).copied();
        let definition: NodeId = stored.unwrap_or_else(|| self.definition_before(editor, object, control, slot));
        self.value_of(editor, definition, slot)
    }

    /// A store's value is read only when it is needed, since it may be a load that has been replaced by then.
    fn value_of<S: Storage>(&self, editor: &mut Editor<'_, S>, definition: NodeId, slot: usize) -> NodeId {
        match (editor.graph.opcode(definition), editor.graph.values(definition)) {
            (Opcode::StoreField | Opcode::StoreElement, &[.., stored]) => stored,
            (Opcode::Allocate, _) => editor.constant(self.slots[slot].ty, 0),
            _ => definition,
        }
    }

    /// The object as it is after all that `control` pins.
    fn describe<S: Storage>(&mut self, editor: &mut Editor<'_, S>, object: NodeId, control: NodeId) -> NodeId {
        let count: usize = self.slots.len();
        let describe_slot = |slot: usize| {
            let (Slot { field, ty }, value) = (self.slots[slot], self.value_after(editor, object, control, slot));
            editor.emit(Operator::virtual_field(field, ty == Type::Tagged), &[value])
        };
        let fields: SmallVec<[NodeId; 8]> = (0..count).map(describe_slot).collect();
        editor.place(Operator::virtual_object(self.identity, editor.graph.op(object).allocated_bytes()), &fields)
    }

    /// A copy of a frame description with `described` for `object`. Inlining and `ROUNDS` bound its depth.
    fn substitute<S: Storage>(
        &self,
        editor: &mut Editor<'_, S>,
        node: NodeId,
        object: NodeId,
        described: NodeId,
    ) -> NodeId {
        if !self.states.contains(&node) {
            return if node == object { described } else { node };
        }
        let mut inputs: SmallVec<[NodeId; 16]> = SmallVec::from_slice(editor.graph.inputs(node));
        inputs.iter_mut().for_each(|input| *input = self.substitute(editor, *input, object, described));
        editor.place(editor.graph.op(node), &inputs)
    }
}
