//! `Bytecode` to the sea, in one forward walk that folds and numbers values as it goes.
//!
//! Memory is built exactly as variables are: each slice of it is a key in the same table, and gets a phi where its
//! states differ.

mod callee;
mod slices;

pub use callee::Callee;
use shoreline_ir_core::bytecode::{Label, LoopId, LoopPlan, Variable};
use shoreline_ir_core::{
    AliasClass, AliasSet, Bytecode, Effects, Id, Opcode, Operator, Rewriter, Rule, SnapshotTable, State, Table, Type,
    Value, View, index_type,
};
pub use slices::Slices;
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::graph::{DEAD, END, NodeId, START, Shape, Storage, value_phi};
use crate::passes::loop_copy::ClosedLoop;

/// A use list names users, not edges, so changing an input means searching for it. More edges than this to one label
/// are therefore merged in groups.
const WIDEST_MERGE: usize = 1024;

index_type!(EdgeId, "e");

/// A jump whose label is not bound yet.
#[derive(Clone, Copy)]
struct Edge {
    from: NodeId,
    /// The successor, if `from` branches. Its `Proj` is made at the label, so that blocks are numbered in source order.
    successor: Option<u32>,
    state: State,
    label: Label,
    /// The jump to the same label before this one.
    previous: EdgeId,
}

struct OpenLoop {
    header: NodeId,
    first_phi: usize,
    first_edge: usize,
}

#[derive(Default)]
pub struct Builder {
    /// Variables, then the slices of memory. A variable that was never set holds `NodeId::NONE`.
    table: SnapshotTable<NodeId>,
    nodes: Table<Value, NodeId>,
    last_edge: Table<Label, EdgeId>,
    edges: Table<EdgeId, Edge>,
    slices: Slices,
    /// `None` unless a callee is being inlined.
    callee: Option<Callee>,
    /// Whether accesses that may trap are [`fenced`].
    has_fences: bool,
    open_loops: Vec<OpenLoop>,
    /// The key and the node of each phi of the open loops.
    loop_phis: Vec<(usize, NodeId)>,
    values: Vec<NodeId>,
    states: Vec<State>,
    /// The loops that are to be peeled or unrolled.
    pub closed_loops: Vec<ClosedLoop>,
}

impl Builder {
    pub fn build<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.build_from(editor, START, 0);
        editor.graph.source_nodes = editor.graph.len();
    }

    /// `entry` is the first control and the first memory. The nodes from number `first` on count as new.
    fn build_from<S: Storage>(&mut self, editor: &mut Editor<'_, S>, entry: NodeId, first: usize) {
        let function: &Bytecode = editor.function;
        (editor.is_building, editor.is_folding) = (true, editor.switches.fold_while_building);
        self.reset(function, editor.graph.is_chained, entry);
        editor.control = entry;
        editor.memories.push(entry);
        for value in function.code.values() {
            let op: Operator = function.code.operator(value);
            let first_new: usize = editor.graph.len();
            let is_reached: bool = editor.control != DEAD;
            let node: NodeId = match op.opcode {
                Opcode::Label => self.bind(editor, op.label()),
                Opcode::Loop => self.begin_loop(editor, op.loop_id()),
                Opcode::EndLoop => self.end_loop(editor, op.loop_id()),
                _ if !is_reached => DEAD,
                Opcode::Get => or_zero(editor, op.ty, self.table.get(op.variable().index())),
                Opcode::Const => editor.constant(op.ty, function.code.constant(value).unwrap_or_default()),
                _ => self.operation(editor, op, function.code.inputs(value)),
            };
            self.nodes.push(node);
            if editor.meter.is_watching_visits() {
                editor.translated(value, node, first_new, is_reached, op.opcode);
            }
        }
        for node in (first..editor.graph.len()).map(NodeId::new) {
            if !editor.is_folding {
                editor.enqueue(node);
            }
            if editor.graph.use_count(node) <= usize::from(editor.graph.is_chained) {
                editor.suspect(node);
            }
        }
        editor.meter.side_tables(self.table.bytes() + self.nodes.bytes() + self.edges.bytes());
    }

    fn reset(&mut self, function: &Bytecode, is_chained: bool, entry: NodeId) {
        self.has_fences = !is_chained
            && (function.opcodes.contains(Opcode::StoreField) || function.opcodes.contains(Opcode::StoreElement));
        self.slices.reset(function.stored, is_chained);
        self.table.reset(function.variables.len(), NodeId::NONE);
        self.table.grow(function.variables.len() + self.slices.classes.len(), entry);
        self.last_edge.reset(function.label_count, EdgeId::NONE);
        self.nodes.clear();
        self.edges.clear();
        self.closed_loops.clear();
    }

    #[inline]
    fn operation<S: Storage>(&mut self, editor: &mut Editor<'_, S>, op: Operator, inputs: &[Value]) -> NodeId {
        match op.opcode {
            Opcode::Set => self.table.set(op.variable().index(), self.nodes[inputs[0]]),
            Opcode::Jump => self.jump(editor, op.label()),
            Opcode::JumpIf => self.jump_if(editor, op, self.nodes[inputs[0]]),
            Opcode::JumpIfThrown => self.jump_if_thrown(editor, op.label()),
            Opcode::Switch => self.switch(editor, op, self.nodes[inputs[0]]),
            Opcode::Param | Opcode::Return | Opcode::Throw
                if self.callee.as_ref().is_some_and(|it| it.connects(op.opcode)) =>
            {
                return self.connect(editor, op, inputs);
            }
            _ => {
                let (few, many): ([NodeId; 2], SmallVec<[NodeId; 32]>);
                let values: &[NodeId] = if let &[a] | &[a, _] = inputs {
                    few = [self.nodes[a], self.nodes[inputs[inputs.len() - 1]]];
                    &few[..inputs.len()]
                } else {
                    many = inputs.iter().map(|&input| self.nodes[input]).collect();
                    &many
                };
                return if op.is_pure() { editor.emit(op, values) } else { self.effectful(editor, op, values) };
            }
        }
        DEAD
    }

    /// Emits an operation on the slices of memory that it touches.
    fn effectful<S: Storage>(&mut self, editor: &mut Editor<'_, S>, op: Operator, values: &[NodeId]) -> NodeId {
        editor.meter.built(op);
        let first_key: usize = editor.function.variables.len();
        editor.memories.clear();
        if editor.graph.is_chained || op.has(Effects::READS.with(Effects::WRITES)) {
            let key: usize = first_key + if editor.graph.is_chained { 0 } else { self.slices.of(op.alias_class()) };
            editor.memories.push(self.table.get(key));
            let node: NodeId = if self.has_fences && op.has(Effects::TRAPS) {
                fenced(editor, op, values)
            } else {
                editor.emit(op, values)
            };
            self.table.set(key, editor.memories[0]);
            return node;
        }
        if !op.is_call() && !op.opcode.is_exit_with_memory() {
            return editor.emit(op, values);
        }
        let write_once: usize = self.slices.of(AliasClass::WRITE_ONCE);
        let keys = (0..self.slices.classes.len()).filter(|&slice| slice != write_once).map(|slice| first_key + slice);
        for memory in keys.clone().map(|key| self.table.get(key)) {
            if !editor.memories.contains(&memory) {
                editor.memories.push(memory);
            }
        }
        let node: NodeId = editor.emit(op, values);
        keys.for_each(|key| self.table.set(key, node));
        node
    }

    fn add_edge(&mut self, from: NodeId, successor: Option<u32>, label: Label) {
        let edge: Edge = Edge { from, successor, state: self.table.state(), label, previous: self.last_edge[label] };
        self.last_edge[label] = self.edges.add(edge);
    }

    fn jump<S: Storage>(&mut self, editor: &mut Editor<'_, S>, label: Label) {
        self.add_edge(std::mem::replace(&mut editor.control, DEAD), None, label);
    }

    fn jump_if<S: Storage>(&mut self, editor: &mut Editor<'_, S>, op: Operator, condition: NodeId) {
        let likelihood = if op.is_negated() { op.likelihood().opposite() } else { op.likelihood() };
        match editor.branch(condition, likelihood) {
            Ok((branch, holds)) => {
                let taken: u32 = holds ^ u32::from(op.is_negated());
                self.add_edge(branch, Some(taken), op.label());
                editor.control = editor.add_projection(branch, taken ^ 1);
            }
            Err(holds) if holds != op.is_negated() => self.jump(editor, op.label()),
            Err(_) => {}
        }
    }

    /// The call is the control, and the memory on both ways.
    fn jump_if_thrown<S: Storage>(&mut self, editor: &mut Editor<'_, S>, label: Label) {
        let catch: NodeId = editor.add(Operator::new(Opcode::Catch, Type::Void), Shape::ANCHORED, &[editor.control]);
        self.add_edge(catch, Some(1), label);
        editor.control = editor.add_projection(catch, 0);
    }

    fn switch<S: Storage>(&mut self, editor: &mut Editor<'_, S>, op: Operator, index: NodeId) {
        let function: &Bytecode = editor.function;
        let labels: &[Label] = function.labels_of(op);
        if let Some(index) = editor.bits(index)
            && editor.is_folding
            && editor.allow(Rule::ConstantBranch)
        {
            return self.jump(editor, labels[editor.unit.switch_table(op).successor(index) as usize]);
        }
        let switch: NodeId = editor.add(op, Shape::ANCHORED, &[index, editor.control]);
        (0..).zip(labels).for_each(|(successor, &label)| self.add_edge(switch, Some(successor), label));
        editor.control = DEAD;
    }

    fn bind<S: Storage>(&mut self, editor: &mut Editor<'_, S>, label: Label) -> NodeId {
        if editor.control != DEAD {
            self.jump(editor, label);
        }
        self.values.clear();
        self.states.clear();
        let mut next: EdgeId = std::mem::replace(&mut self.last_edge[label], EdgeId::NONE);
        while let Some(&edge) = self.edges.get(next.index()) {
            self.values.push(edge.successor.map_or(edge.from, |successor| editor.add_projection(edge.from, successor)));
            self.states.push(edge.state);
            next = edge.previous;
        }
        self.values.reverse();
        self.states.reverse();
        if self.values.len() > WIDEST_MERGE {
            self.merge_groups(editor, label);
        }
        match *self.values {
            [] => {}
            [only] => {
                editor.control = only;
                self.table.restore(self.states[0]);
            }
            _ => self.merge(editor, label),
        }
        DEAD
    }

    /// Leaves the merge of each group in place of its edges.
    #[cold]
    fn merge_groups<S: Storage>(&mut self, editor: &mut Editor<'_, S>, label: Label) {
        let (controls, states) = (std::mem::take(&mut self.values), std::mem::take(&mut self.states));
        let merge_group = |(controls, states): (&[NodeId], &[State])| -> (NodeId, State) {
            (self.values, self.states) = (controls.to_vec(), states.to_vec());
            self.merge(editor, label);
            (editor.control, self.table.state())
        };
        let merged = controls.chunks(WIDEST_MERGE).zip(states.chunks(WIDEST_MERGE)).map(merge_group).unzip();
        (self.values, self.states) = merged;
    }

    fn merge<S: Storage>(&mut self, editor: &mut Editor<'_, S>, label: Label) {
        let (function, region): (&Bytecode, NodeId) = (editor.function, editor.add_region(&self.values));
        editor.control = region;
        let is_live =
            |key: usize| key >= function.variables.len() || function.is_live_at_label(label, Variable::new(key));
        let mut has_phi: bool = false;
        let mut memory_phis: SmallVec<[NodeId; 8]> = SmallVec::new();
        self.table.merge(&self.states, is_live, |key, inputs| {
            let op: Operator = phi_of(function, &self.slices.classes, key);
            self.values.clear();
            inputs.iter().for_each(|&input| self.values.push(or_zero(editor, op.ty, input)));
            if self.values.iter().all(|&input| input == self.values[0]) {
                return self.values[0];
            }
            has_phi = true;
            self.values.push(region);
            if op.opcode == Opcode::Phi {
                return editor.add_or_share(op, Shape::ANCHORED, &self.values);
            }
            editor.add_or_share_memory_phi(op, &self.values, &mut memory_phis)
        });
        if !has_phi {
            editor.enqueue(region);
        }
    }

    /// The keys that a loop may change, of the variables that are `live` and of memory.
    fn changed_keys(
        &self,
        function: &Bytecode,
        id: LoopId,
        is_chained: bool,
        live: impl Fn(Variable) -> bool,
    ) -> SmallVec<[usize; 16]> {
        let writes: AliasSet = function.loops[id].writes;
        let slices = (0..self.slices.classes.len()).filter(|&slice| is_chained || self.is_written(slice, writes));
        let variables = function.assigned(id).iter().filter(|&&variable| live(variable));
        variables.map(|variable| variable.index()).chain(slices.map(|slice| function.variables.len() + slice)).collect()
    }

    fn is_written(&self, slice: usize, writes: AliasSet) -> bool {
        writes.union(self.slices.classes[slice]) == writes
    }

    fn begin_loop<S: Storage>(&mut self, editor: &mut Editor<'_, S>, id: LoopId) -> NodeId {
        let mut open: OpenLoop =
            OpenLoop { header: DEAD, first_phi: self.loop_phis.len(), first_edge: self.edges.len() };
        if editor.control != DEAD {
            let function: &Bytecode = editor.function;
            let number: LoopId = LoopId(id.0 + self.callee.as_ref().map_or(0, |callee| callee.first_loop));
            open.header =
                editor.add(Operator::loop_bracket(Opcode::Loop, number), Shape::MERGE, &[editor.control, DEAD]);
            editor.graph.push_input(END, open.header);
            editor.control = open.header;
            for key in self
                .changed_keys(function, id, editor.graph.is_chained, |variable| function.is_live_at_loop(id, variable))
            {
                let op: Operator = phi_of(function, &self.slices.classes, key);
                let entry: NodeId = or_zero(editor, op.ty, self.table.get(key));
                let phi: NodeId = editor.add_phi(op, &[entry, DEAD], open.header);
                self.table.set(key, phi);
                self.loop_phis.push((key, phi));
            }
        }
        self.open_loops.push(open);
        DEAD
    }

    fn end_loop<S: Storage>(&mut self, editor: &mut Editor<'_, S>, id: LoopId) -> NodeId {
        let OpenLoop { header, first_phi, first_edge } = self.open_loops.pop().expect("loop brackets match");
        let back_edge: NodeId = std::mem::replace(&mut editor.control, DEAD);
        editor.enqueue(header);
        for (key, phi) in self.loop_phis.drain(first_phi..).filter(|_| back_edge != DEAD) {
            let value: NodeId = or_zero(editor, editor.graph.op(phi).ty, self.table.get(key));
            editor.graph.set_input(phi, 1, value);
            editor.enqueue(phi);
        }
        if back_edge != DEAD {
            editor.graph.set_input(header, 1, back_edge);
            let plan: LoopPlan = editor.function.loops[id].plan(editor.switches);
            if plan != LoopPlan::NOTHING {
                self.close_loop(editor, id, header, first_edge, plan);
            }
        }
        DEAD
    }

    /// Routes each edge that leaves a loop through a Region of its own, with a phi for all that the loop changes.
    fn close_loop<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        id: LoopId,
        header: NodeId,
        first_edge: usize,
        plan: LoopPlan,
    ) {
        let function: &Bytecode = editor.function;
        let leaving: SmallVec<[EdgeId; 8]> = (first_edge..self.edges.len())
            .map(EdgeId::new)
            .filter(|&edge| self.last_edge[self.edges[edge].label] != EdgeId::NONE)
            .collect();
        for &edge in &leaving {
            let Edge { from, successor, .. } = &mut self.edges[edge];
            *from = successor.take().map_or(*from, |successor| editor.add_projection(*from, successor));
        }
        let exits_start: NodeId = NodeId::new(editor.graph.len());
        for edge in leaving {
            let Edge { from, state, label, .. } = self.edges[edge];
            let exit: NodeId = editor.add_region(&[from]);
            editor.enqueue(exit);
            self.table.restore(state);
            for key in self.changed_keys(function, id, editor.graph.is_chained, |variable| {
                function.is_live_at_label(label, variable)
            }) {
                let op: Operator = phi_of(function, &self.slices.classes, key);
                let inside: NodeId = or_zero(editor, op.ty, self.table.get(key));
                self.table.set(key, editor.add_phi(op, &[inside], exit));
            }
            (self.edges[edge].from, self.edges[edge].state) = (exit, self.table.state());
        }
        self.closed_loops.push(ClosedLoop { header, exits_start, end: NodeId::new(editor.graph.len()), plan });
    }
}

/// A store to an object can be seen after a trap, but nothing orders the nodes of different slices that one control pins.
/// So an access that may trap gets a control of its own.
#[cold]
fn fenced<S: Storage>(editor: &mut Editor<'_, S>, op: Operator, values: &[NodeId]) -> NodeId {
    let fence: Operator = Operator::new(Opcode::Fence, Type::Void);
    editor.place(fence, &[]);
    let node: NodeId = editor.emit(op, values);
    editor.place(fence, &[]);
    node
}

/// The phi that merges a variable or a slice of memory.
#[inline]
fn phi_of(function: &Bytecode, slices: &[AliasSet], key: usize) -> Operator {
    function
        .variables
        .get(key)
        .map_or_else(|| Operator::memory_phi(slices[key - function.variables.len()]), |&ty| value_phi(ty))
}

#[inline]
fn or_zero<S: Storage>(editor: &mut Editor<'_, S>, ty: Type, node: NodeId) -> NodeId {
    if node == NodeId::NONE { editor.constant(ty, 0) } else { node }
}
