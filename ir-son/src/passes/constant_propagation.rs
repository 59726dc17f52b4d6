//! Optimistic conditional constant propagation over [the type lattice](shoreline_ir_core::lattice) (Click and Cooper, 1995).
//!
//! Every value starts empty and every control unreachable, and each only grows: a node is evaluated again when an
//! input has grown. A phi joins only its reachable inputs, and widens at a loop. A type belongs to a node, not to a
//! place, so what a branch proves reaches the analysis through Casts alone. Afterwards they are removed, but for those
//! on which [loads hang](super::guarded_loads).

use shoreline_ir_core::lattice::{self, Lattice, ValueSet};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range::{self, Comparison, Range};
use shoreline_ir_core::switches::{OverflowChecks, VisitOrder};
use shoreline_ir_core::{
    CastKind, Effects, Id, Inputs, Opcode, OpcodeSet, Operator, PassInfo, Reduction, Rewriter, Rule, Table, Type, View,
};

use super::branch_elimination::{comparison, eliminate_branches};
use super::simplify::{self, successor, take_successor};
use super::{cast, overflow_checks};
use crate::editor::Editor;
use crate::graph::{Graph, NodeId, Shape, Storage, is_control, is_merge};
use crate::pass::Shared;
use crate::worklist::Worklist;
use crate::{Outcome, Pass, Run, Survey};

/// In an order that ignores the graph, a type can grow once for each path to its node, and paths multiply. So one that
/// has grown this often is given up on.
const MOST_GROWTHS: u8 = 32;

#[derive(Default)]
pub struct ConstantPropagation {
    types: Table<NodeId, ValueSet>,
    lattice: Lattice,
    marks: Table<NodeId, Mark>,
    worklist: Worklist,
    has_pending: bool,
    stack: Vec<NodeId>,
    /// The branches and guards, in order.
    decisions: Vec<NodeId>,
    /// The other nodes that their types may rewrite, in order.
    candidates: Vec<NodeId>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_reachable: bool,
    is_seen: bool,
    has_seen_user: bool,
    growths: u8,
}

/// False of loads, whose type their operator decides, and of nodes that have neither a type nor reachability.
#[inline]
fn depends_on_inputs(op: Operator) -> bool {
    if is_control(op) { op.opcode != Opcode::End } else { op.ty != Type::Void && !op.has(Effects::READS) }
}

#[inline]
fn is_decision(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Branch | Opcode::Switch | Opcode::TrapIf | Opcode::DeoptIf)
}

impl Pass for ConstantPropagation {
    const INFO: &PassInfo = &standard::CONSTANT_PROPAGATION;

    fn has_work(&self, _: &Survey) -> bool {
        true
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        let floats: bool =
            run.switches.overflow_checks == OverflowChecks::Floating && run.function.unit.has_tagged_values();
        if floats {
            run.optimise(|editor, _| overflow_checks::release(editor))?;
            run.simplify()?;
        }
        let (graph, opcodes): (&Graph<S>, &OpcodeSet) = (&run.workspace.graph, &run.workspace.state.opcodes);
        let tests_references: bool = opcodes.contains(Opcode::IsNull) || opcodes.contains(Opcode::IsType);
        let operators = graph.ids().map(|node| graph.op(node));
        run.workspace.shared.facts.lattice.reset(&run.function.unit, tests_references, operators);
        let first_copy: usize = if run.switches.casts { run.graph().len() } else { usize::MAX };
        if run.switches.casts {
            // No peephole follows, so that the Casts stay as they were placed until they have been read.
            eliminate_branches(run, true)?;
        }
        run.optimise(|editor, shared| {
            std::mem::swap(&mut self.lattice, &mut shared.facts.lattice);
            self.propagate(editor, shared, first_copy);
        })?;
        if floats {
            run.simplify()?;
            run.optimise(|editor, shared| {
                shared.flow.update(editor.graph, &editor.function.unit, editor.meter);
                overflow_checks::place(editor, &shared.flow);
            })?;
        }
        Ok(())
    }
}

impl ConstantPropagation {
    /// The Casts, and the expressions that were copied over them, are the nodes from `first_copy` on.
    fn propagate<S: Storage>(&mut self, editor: &mut Editor<'_, S>, shared: &mut Shared, first_copy: usize) {
        self.analyse(editor);
        let analysed: usize = editor.graph.len();
        // The walk has only removed edges since it brought the flow up to date, so what dominated then still does.
        shared.facts.loads.hang(editor, &shared.flow, &self.lattice, &self.types);
        // A node that dissolves into its input hands over its users. Last first, they would be handed along a whole chain.
        for node in self.decisions.iter().copied() {
            self.rewrite(editor, node);
        }
        // Users go first, because nothing is known of a new node that replaces their input.
        let mut identities: Vec<(NodeId, usize)> = Vec::new();
        for &node in self.candidates.iter().rev() {
            let Range { low, high } = self.types[node].range();
            if low == high || lattice::may_reduce(editor.graph.opcode(node)) {
                identities.extend(self.rewrite(editor, node).map(|position| (node, position)));
            }
        }
        for (node, position) in identities.into_iter().rev() {
            if let Some(&input) = editor.graph.inputs(node).get(position) {
                editor.apply(node, Reduction::Value(input));
            }
        }
        // Without its Casts, a copied expression is numbered back into its original, which has its place in the source.
        for node in (first_copy..analysed).map(NodeId::new) {
            if editor.graph.opcode(node) == Opcode::Cast {
                editor.replace(node, editor.graph.input(node, 0));
            } else if editor.graph.shape(node) == Shape::FLOATING {
                simplify::reduce(editor, node);
            }
        }
        editor.meter.side_tables(self.types.bytes() + self.marks.bytes());
    }

    fn analyse<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        let is_sweeping: bool = editor.switches.visit_order == VisitOrder::Definitions;
        self.types.reset(editor.graph.len(), ValueSet::EMPTY);
        self.marks.reset(editor.graph.len(), Mark { is_seen: !is_sweeping, ..Mark::default() });
        self.worklist.reset(editor.switches);
        self.decisions.clear();
        self.candidates.clear();
        for node in editor.graph.ids() {
            let op: Operator = editor.graph.op(node);
            if !is_sweeping {
                self.schedule(editor, node, op);
            } else if !self.marks[node].is_seen {
                if depends_on_inputs(op) && !editor.graph.is_newer_than_inputs(node) {
                    self.sweep(editor, node);
                } else {
                    self.marks[node].is_seen = true;
                    self.update(editor, node, op, self.marks[node].has_seen_user);
                }
                if self.has_pending {
                    self.drain(editor);
                }
            }
            // A type only grows, so one that holds several values is never a constant.
            let Range { low, high } = self.types[node].range();
            if is_decision(op.opcode) {
                self.decisions.push(node);
            } else if (low >= high) & (op.ty != Type::Void) & (op.opcode != Opcode::Const)
                || lattice::may_reduce(op.opcode)
            {
                self.candidates.push(node);
            }
        }
        self.drain(editor);
    }

    fn schedule<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, op: Operator) {
        if self.worklist.ignores_the_graph() && op.opcode == Opcode::Const {
            // A constant lists no users to tell, so it cannot wait for its turn.
            self.visit(editor, node, op, false);
        } else {
            self.worklist.push(node);
        }
    }

    /// Evaluates `root` for the first time, after its inputs. Its users need not be told, since their turn is still to
    /// come, unless it is the back edge of a loop or of a phi.
    #[inline(never)]
    fn sweep<S: Storage>(&mut self, editor: &mut Editor<'_, S>, root: NodeId) {
        let mut next: Option<NodeId> = Some(root);
        while let Some(node) = next {
            let (graph, op): (&Graph<S>, Operator) = (editor.graph, editor.graph.op(node));
            let mut is_ready: bool = !self.marks[node].is_seen;
            if is_ready && depends_on_inputs(op) {
                let is_cycle: bool = op.opcode == Opcode::Loop
                    || (op.opcode == Opcode::Phi && graph.opcode(graph.control(node)) == Opcode::Loop);
                for (position, &input) in graph.inputs(node).iter().enumerate() {
                    // A constant lists no users to tell, so it goes first even on a back edge.
                    if is_cycle && position == 1 && graph.opcode(input) != Opcode::Const {
                        self.marks[input].has_seen_user = true;
                    } else if !self.marks[input].is_seen {
                        if std::mem::take(&mut is_ready) {
                            self.stack.push(node);
                        }
                        self.stack.push(input);
                    }
                }
            }
            if is_ready {
                self.marks[node].is_seen = true;
                self.visit(editor, node, op, self.marks[node].has_seen_user);
            }
            next = self.stack.pop();
        }
    }

    /// The one copy of [`ConstantPropagation::update`] for all but the first sweep.
    #[inline(never)]
    fn visit<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, op: Operator, tells_users: bool) {
        self.update(editor, node, op, tells_users);
    }

    fn drain<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        while let Some(node) = self.worklist.pop(editor.graph) {
            let (op, before): (Operator, ValueSet) = (editor.graph.op(node), self.types[node]);
            self.visit(editor, node, op, true);
            if self.worklist.ignores_the_graph() && self.types[node] != before {
                self.marks[node].growths += 1;
                if self.marks[node].growths == MOST_GROWTHS {
                    self.types[node] = ValueSet::full(op.ty);
                }
            }
        }
        self.has_pending = false;
    }

    #[inline(always)]
    fn update<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, op: Operator, tells_users: bool) {
        editor.visit(node);
        let graph = &*editor.graph;
        let mut has_grown: bool = false;
        if op.ty != Type::Void {
            let new: ValueSet = self.evaluate(graph, node, op);
            has_grown = std::mem::replace(&mut self.types[node], new) != new;
        }
        if is_control(op) && !self.marks[node].is_reachable && self.reaches(editor, node, op) {
            (self.marks[node].is_reachable, has_grown) = (true, true);
        }
        // The phis of a merge and the arms of a branch depend on its inputs too.
        if tells_users && (has_grown || is_merge(op.opcode) || matches!(op.opcode, Opcode::Branch | Opcode::Switch)) {
            for user in graph.users(node).filter(|&user| self.marks[user].is_seen) {
                let next: Operator = graph.op(user);
                if depends_on_inputs(next) && (has_grown || matches!(next.opcode, Opcode::Phi | Opcode::Proj)) {
                    self.worklist.push(user);
                    self.has_pending = true;
                }
            }
        }
    }

    #[inline(always)]
    fn evaluate<S: Storage>(&self, graph: &Graph<S>, node: NodeId, op: Operator) -> ValueSet {
        let old: ValueSet = self.types[node];
        match op.opcode {
            Opcode::Const => self.lattice.constant(op.ty, graph.constant_bits(node)),
            _ if op.has(Effects::READS.with(Effects::CALLS)) => self.lattice.opaque(op),
            Opcode::Phi => {
                let merge: NodeId = graph.control(node);
                let live = graph
                    .inputs(node)
                    .iter()
                    .zip(graph.inputs(merge))
                    .filter(|&(_, &control)| self.marks[control].is_reachable);
                let joined: ValueSet = live.fold(old, |all, (&value, _)| all.join(self.types[value]));
                if graph.opcode(merge) == Opcode::Loop { old.widen(joined, op.ty) } else { joined }
            }
            Opcode::Cast => old.join(cast::evaluate(&self.lattice, graph, &self.types, node)),
            _ => {
                let new: ValueSet = match *graph.inputs(node) {
                    [a, b] if self.lattice.is_arithmetic(op) => self.types[a].combine(op, self.types[b]),
                    _ => self.transfer(op, graph.values(node)),
                };
                let is_open: bool = new.range() == Range::BOOLEAN && op.has(Effects::COMPARES);
                let related: Option<bool> = is_open.then(|| self.related(graph, node)).flatten();
                old.join(related.map_or(new, |holds| Range::constant(Type::I32, u64::from(holds)).into()))
            }
        }
    }

    fn transfer(&self, op: Operator, values: &[NodeId]) -> ValueSet {
        let type_at = |position: usize| values.get(position).map_or(ValueSet::EMPTY, |&value| self.types[value]);
        self.lattice.transfer(op, &std::array::from_fn::<_, 3, _>(type_at)[..values.len().min(3)])
    }

    /// Whether control can come out of `node`.
    #[inline(always)]
    fn reaches<S: Storage>(&self, editor: &Editor<'_, S>, node: NodeId, op: Operator) -> bool {
        let graph = &*editor.graph;
        let selector = |user: NodeId| self.types[graph.input(user, 0)];
        match op.opcode {
            Opcode::Start => true,
            Opcode::End => false,
            Opcode::Region | Opcode::Loop => graph.inputs(node).iter().any(|&input| self.marks[input].is_reachable),
            _ if !self.marks[graph.control(node)].is_reachable => false,
            Opcode::TrapIf | Opcode::DeoptIf => !selector(node).narrow_condition(op.is_negated()).is_empty(),
            Opcode::Proj if graph.opcode(graph.control(node)) != Opcode::Catch => {
                let branch: NodeId = graph.control(node);
                match graph.opcode(branch) {
                    Opcode::Branch => !selector(branch).narrow_condition(op.successor() == 0).is_empty(),
                    _ if selector(branch).is_empty() => false,
                    _ => self.only_successor(editor, branch).is_none_or(|taken| taken == op.successor()),
                }
            }
            _ => true,
        }
    }

    fn only_successor<S: Storage>(&self, editor: &Editor<'_, S>, branch: NodeId) -> Option<u32> {
        let (op, selector): (Operator, ValueSet) =
            (editor.graph.op(branch), self.type_now(editor.graph, editor.graph.input(branch, 0)));
        let bits: u64 =
            if op.opcode == Opcode::Branch { u64::from(selector.truth()?) } else { selector.as_constant(Type::I32)? };
        Some(successor(editor, op, bits))
    }

    /// If the node equals one of its inputs, this only gives that input's position.
    fn rewrite<S: Storage>(&self, editor: &mut Editor<'_, S>, node: NodeId) -> Option<usize> {
        let op: Operator = editor.graph.op(node);
        if op.opcode == Opcode::Dead {
            return None;
        }
        editor.visit(node);
        if matches!(op.opcode, Opcode::Branch | Opcode::Switch) {
            if let Some(taken) = self.only_successor(editor, node)
                && editor.allow(Rule::RangeBranch)
            {
                take_successor(editor, node, taken);
            }
        } else if let Some(bits) = self.constant(node, op) {
            if editor.allow(Rule::RangeConstant) {
                let constant: NodeId = editor.constant(op.ty, bits);
                editor.changed();
                editor.replace(node, constant);
            }
        } else if lattice::may_reduce(op.opcode) {
            let values: Inputs<NodeId> = Inputs::from_slice(editor.graph.values(node));
            let types: Inputs<ValueSet> =
                values.iter().take(3).map(|&value| self.type_now(editor.graph, value)).collect();
            match lattice::reduce(editor, op, &values, &types, self.types[node])? {
                Reduction::Value(value) if values.contains(&value) => return editor.graph.find_input(node, value, 0),
                reduction => editor.apply(node, reduction),
            }
        }
        None
    }

    /// The type of an input, which an earlier rewrite may have made.
    fn type_now<S: Storage>(&self, graph: &Graph<S>, value: NodeId) -> ValueSet {
        let ty: Type = graph.op(value).ty;
        match (graph.bits(value), self.types.get(value.index())) {
            (Some(bits), _) => self.lattice.constant(ty, bits),
            (None, Some(&known)) if ty != Type::Void => known,
            _ => ValueSet::full(ty),
        }
    }

    /// The only value that a removable node can have. A value that a Cast narrows to one is no cheaper as a constant.
    fn constant(&self, node: NodeId, op: Operator) -> Option<u64> {
        let stays: bool = op.has(Effects::REQUIRED)
            || op.opcode.pinned_check().is_some()
            || (op.opcode == Opcode::Cast && op.cast_kind() != CastKind::Outcome);
        self.types[node].as_constant(op.ty).filter(|_| !stays)
    }

    /// Decides a comparison from a Cast that relates the same two values, as `i < n` and `i >= 0` decide a bounds check.
    fn related<S: Storage>(&self, graph: &Graph<S>, node: NodeId) -> Option<bool> {
        let mut value: NodeId = graph.input(node, 0);
        let asked: Comparison<NodeId> = (graph.opcode(value) == Opcode::Cast).then(|| comparison(graph, node))??;
        let both_non_negative: bool =
            graph.inputs(node).iter().all(|&input| self.types[input].range().is_non_negative());
        while graph.opcode(value) == Opcode::Cast {
            if let Some((known, outcome)) = cast::comparison(graph, value, asked.left)
                && let Some(holds) = range::implies(known, outcome, asked, both_non_negative)
            {
                return Some(holds);
            }
            value = graph.input(value, 0);
        }
        None
    }
}
