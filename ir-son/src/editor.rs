//! Making, replacing and killing nodes. Every pass changes the graph through an [`Editor`], which keeps value numbers,
//! the worklist and dead nodes in step, and through which the shared rules and lowerings see the sea.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    AliasSet, Assembler, Bytecode, Counter, EdgeKind, Effects, Id, Inputs, Likelihood, Meter, Opcode, OpcodeSet,
    Operator, Origin, Reduction, Rewriter, Rule, Switches, Type, Unit, Value, View, rules,
};
use smallvec::SmallVec;

use crate::graph::{DEAD, END, Graph, NodeId, Shape, Storage, is_control, is_merge, is_phi, value_phi};
use crate::passes::value_numbering::ValueNumbers;
use crate::worklist::Worklist;

/// The editor's buffers, which outlive a phase.
#[derive(Default)]
pub struct EditorState {
    pub numbers: ValueNumbers,
    pub worklist: Worklist,
    /// See [`crate::Survey::opcodes`].
    pub(crate) opcodes: OpcodeSet,
    /// How often a merge has lost edges.
    pub shrunk_merges: u64,
    /// Nodes that may have no use left.
    orphans: Vec<NodeId>,
    /// Nodes with a dead input, which are therefore dead too.
    unreachable: Vec<NodeId>,
    users: Vec<NodeId>,
}

impl EditorState {
    /// Whether any node waits to be simplified or collected.
    pub fn has_work(&self) -> bool {
        !self.worklist.is_empty() || !self.orphans.is_empty()
    }
}

/// The memory states that the next operation takes.
pub type Memories = SmallVec<[NodeId; 4]>;

pub struct Editor<'a, S> {
    pub graph: &'a mut Graph<S>,
    pub(crate) state: &'a mut EditorState,
    /// What the builder reads: the function, or a callee that is being inlined. `unit` is always the function's.
    pub(crate) function: &'a Bytecode,
    pub(crate) unit: &'a Unit,
    pub switches: &'a Switches,
    pub meter: &'a mut Meter,
    /// Where operations that are not pure are emitted: after this control, on these memory states.
    pub control: NodeId,
    pub memories: Memories,
    /// Whether new nodes go through the rules and value numbering.
    pub is_folding: bool,
    /// The builder holds nodes that have no use yet, and looks for unused ones itself when it is done.
    pub(crate) is_building: bool,
}

impl<S: Storage> Editor<'_, S> {
    /// Counts a visit. The nodes that are made next have the origin of `node`.
    #[inline]
    pub fn visit(&mut self, node: NodeId) {
        if self.meter.is_watching_visits() {
            self.watch_visit(node);
        }
    }

    #[cold]
    fn watch_visit(&mut self, node: NodeId) {
        self.meter.visit(|| self.graph.address(node));
        if self.meter.keeps_origins() {
            let (next, origins) = (self.graph.len(), &mut self.graph.origins);
            origins.begin(next, origins.of(node));
        }
    }

    /// Notes that the builder has just made the nodes from number `first` on of `value`, whose result is `node`. As in the CFG,
    /// that is one visit if control reaches an operation that becomes code, however many nodes it takes.
    #[cold]
    pub(crate) fn translated(&mut self, value: Value, node: NodeId, first: usize, is_reached: bool, opcode: Opcode) {
        use Opcode::*;
        if self.meter.keeps_origins() {
            let origin: Origin = self.meter.origin(value);
            self.graph.origins.begin(first, origin);
            self.graph.origins.begin(self.graph.len(), origin);
            if opcode != Get {
                self.meter.equal_origins().join(self.graph.opcode(node), self.graph.origins.of(node), origin);
            }
        }
        let is_rewritten: bool = self.meter.take_has_stepped();
        if is_reached && !matches!(opcode, Get | Set | Label | Loop | EndLoop | Const | Param | Context) {
            self.meter.visit(|| self.graph.address(NodeId::new(self.graph.len() - 1)));
            self.meter.count(Counter::Changes, usize::from(is_rewritten));
        }
    }

    #[inline]
    pub fn changed(&mut self) {
        self.meter.count(Counter::Changes, 1);
    }

    /// Asks leave for one rewrite of a pass that has no [`Rule`], and counts it. The caller must then make it.
    #[inline]
    pub fn allow_own(&mut self) -> bool {
        let allowed: bool = self.meter.own_step();
        self.meter.count(Counter::Changes, usize::from(allowed));
        allowed
    }

    /// Runs `work` with an editor whose builder reads `graft`.
    pub(crate) fn reading<T>(&mut self, graft: &Bytecode, work: impl FnOnce(&mut Editor<'_, S>) -> T) -> T {
        let (graph, state, meter) = (&mut *self.graph, &mut *self.state, &mut *self.meter);
        work(&mut Editor { graph, state, meter, function: graft, memories: Memories::new(), ..*self })
    }

    /// Takes up a graph that was made without an editor, as if it had been built without folding.
    pub(crate) fn adopt_graph(&mut self) {
        self.state.numbers.reset(self.graph.len());
        self.state.worklist.reset(self.switches);
        self.graph.source_nodes = self.graph.len();
        self.graph.control_version += 1;
        for node in self.graph.ids() {
            self.state.numbers.adopt_constant(self.graph, node);
            self.enqueue(node);
            self.suspect(node);
        }
    }

    #[inline]
    pub fn enqueue(&mut self, node: NodeId) {
        self.state.worklist.push(node);
    }

    pub fn enqueue_users(&mut self, node: NodeId) {
        self.graph.users(node).for_each(|user| self.state.worklist.push(user));
    }

    /// Makes a node as it is given.
    #[inline]
    pub fn add(&mut self, op: Operator, shape: Shape, inputs: &[NodeId]) -> NodeId {
        let node: NodeId = self.graph.add(op, shape, inputs);
        self.graph.control_version += u64::from(is_control(op));
        if !self.is_building {
            self.state.orphans.push(node);
        }
        node
    }

    /// Makes a node, unless an equal one exists.
    #[inline]
    pub fn add_or_share(&mut self, op: Operator, shape: Shape, inputs: &[NodeId]) -> NodeId {
        if !self.is_folding || !self.may_share(op) {
            return self.add(op, shape, inputs);
        }
        match self.state.numbers.find_or_add(self.graph, op, inputs, NodeId::new(self.graph.len())) {
            Some(equal) if self.meter.step(Rule::ValueNumber) => equal,
            Some(_) | None => self.add(op, shape, inputs),
        }
    }

    /// Two loads of one memory state are equal, but sharing them is load elimination.
    #[inline]
    pub fn may_share(&self, op: Operator) -> bool {
        self.switches.value_numbering && (!op.has(Effects::READS) || self.may_eliminate(op))
    }

    /// Whether load elimination covers a load or store.
    #[inline]
    pub fn may_eliminate(&self, op: Operator) -> bool {
        standard::may_eliminate(op, self.switches)
    }

    /// A `Phi` or `MemoryPhi`.
    pub fn add_phi(&mut self, op: Operator, inputs: &[NodeId], merge: NodeId) -> NodeId {
        let all: SmallVec<[NodeId; 8]> = inputs.iter().copied().chain([merge]).collect();
        self.add(op, if op.opcode == Opcode::Phi { Shape::ANCHORED } else { Shape::MERGE }, &all)
    }

    /// Slices whose states are the same, as they are after a call, share a phi. `phis` has those of this merge so far.
    #[inline]
    pub(crate) fn add_or_share_memory_phi(
        &mut self,
        op: Operator,
        inputs: &[NodeId],
        phis: &mut SmallVec<[NodeId; 8]>,
    ) -> NodeId {
        if let Some(&shared) = phis.iter().find(|&&phi| self.graph.inputs(phi) == inputs) {
            let classes: AliasSet = self.graph.op(shared).merged_classes().union(op.merged_classes());
            self.graph.set_operator(shared, Operator::memory_phi(classes));
            return shared;
        }
        let phi: NodeId = self.add(op, Shape::MERGE, inputs);
        phis.push(phi);
        phi
    }

    /// Goes on after a `Fence` that takes no memory.
    pub(crate) fn add_fence(&mut self) -> NodeId {
        self.control = self.add(Operator::new(Opcode::Fence, Type::Void), Shape::ANCHORED, &[self.control]);
        self.control
    }

    pub fn add_region(&mut self, inputs: &[NodeId]) -> NodeId {
        self.add(Operator::new(Opcode::Region, Type::Void), Shape::MERGE, inputs)
    }

    pub fn add_projection(&mut self, branch: NodeId, successor: u32) -> NodeId {
        self.add(Operator::projection(successor), Shape::ANCHORED, &[branch])
    }

    /// Makes an operation at the current position, without trying the rules on it.
    #[inline]
    pub fn place(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        if op.is_pure() { self.add_or_share(op, Shape::FLOATING, values) } else { self.place_effectful(op, values) }
    }

    fn place_effectful(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        if self.control == DEAD {
            return if op.ty == Type::Void { DEAD } else { self.constant(op.ty, 0) };
        }
        let is_chained: bool =
            self.graph.is_chained && op.has(Effects::READS.with(Effects::WRITES).with(Effects::ORDERED));
        let gives_memory: bool = is_chained || op.has(Effects::WRITES) || op.is_call();
        let takes_memory: bool = gives_memory || op.has(Effects::READS.with(Effects::ENDS));
        let memories: &[NodeId] = if takes_memory { &self.memories } else { &[] };
        let shape: Shape = Shape::new(memories.len(), true);
        let (mut few, mut many): ([NodeId; 4], SmallVec<[NodeId; 16]>);
        let inputs: &[NodeId] = if let (&[a] | &[a, _], [] | [_]) = (values, memories) {
            few = [a, values[values.len() - 1], DEAD, DEAD];
            few[values.len()] = memories.first().copied().unwrap_or(DEAD);
            few[values.len() + memories.len()] = self.control;
            &few[..=values.len() + memories.len()]
        } else {
            many = SmallVec::new();
            values.iter().chain(memories).chain([&self.control]).for_each(|&input| many.push(input));
            &many
        };
        let node: NodeId =
            if self.graph.is_fixed(op) { self.add(op, shape, inputs) } else { self.add_or_share(op, shape, inputs) };
        if gives_memory {
            self.memories.clear();
            self.memories.push(node);
        }
        if op.has(Effects::ENDS) {
            self.graph.push_input(END, node);
            self.control = DEAD;
        } else if is_control(op) {
            self.control = node;
        }
        node
    }

    /// One visit of the peepholes to an operation that is being made.
    #[inline]
    fn try_rules(&mut self, op: Operator, inputs: &[NodeId]) -> Option<Reduction<NodeId>> {
        self.meter.peephole_visit();
        rules::reduce(self, op, inputs)
    }

    /// Ends the current control with a branch, and gives it with the number of the successor on which `condition`
    /// holds. If the condition is constant there is no branch, and its truth is the error.
    pub fn branch(&mut self, condition: NodeId, likelihood: Likelihood) -> Result<(NodeId, u32), bool> {
        if self.is_folding {
            self.meter.peephole_visit();
        }
        let (condition, is_negated) =
            if self.is_folding { rules::strip_condition(self, condition) } else { (condition, false) };
        if let Some(bits) = self.bits(condition)
            && self.is_folding
            && self.allow(Rule::ConstantBranch)
        {
            return Err((bits != 0) != is_negated);
        }
        let op: Operator = Operator::branch(if is_negated { likelihood.opposite() } else { likelihood });
        Ok((self.add(op, Shape::ANCHORED, &[condition, self.control]), u32::from(is_negated)))
    }

    /// Changes one input, and queues the node.
    pub fn set_input(&mut self, node: NodeId, position: usize, input: NodeId) {
        self.state.orphans.push(self.graph.inputs(node)[position]);
        self.graph.set_input(node, position, input);
        self.enqueue(node);
    }

    /// Gives `node` other inputs, of the same shape.
    pub fn set_inputs(&mut self, node: NodeId, inputs: &[NodeId]) {
        self.graph.inputs(node).iter().for_each(|&input| self.state.orphans.push(input));
        self.graph.truncate_inputs(node, 0);
        inputs.iter().for_each(|&input| self.graph.push_input(node, input));
    }

    /// Gives each user of `node` the replacement for the kind of its edge, queues it, and kills `node`.
    /// Whatever is left with a [`DEAD`] input dies too, up to the next merge.
    pub fn replace_by_kind(&mut self, node: NodeId, value: NodeId, effect: NodeId, control: NodeId) {
        if self.meter.keeps_origins() {
            self.graph.pass_origin_on(node, value, value.max(effect).max(control), self.meter.equal_origins());
        }
        self.redirect(node, value, effect, control);
        while let Some(dead) = self.state.unreachable.pop() {
            if !self.graph.is_dead(dead) {
                self.redirect(dead, DEAD, DEAD, DEAD);
            }
        }
    }

    fn redirect(&mut self, node: NodeId, value: NodeId, effect: NodeId, control: NodeId) {
        let mut users: Vec<NodeId> = std::mem::take(&mut self.state.users);
        self.graph.users(node).filter(|&user| user != END && user != node).for_each(|user| users.push(user));
        self.kill(node);
        while let Some(user) = users.pop() {
            let mut start: usize = 0;
            while let Some(position) = self.graph.find_input(user, node, start) {
                start = position + 1;
                let kind: EdgeKind = self.graph.kind(user, position);
                let replacement: NodeId = match kind {
                    EdgeKind::Effect => effect,
                    EdgeKind::Control => control,
                    _ => value,
                };
                self.graph.set_input(user, position, replacement);
                let opcode: Opcode = self.graph.opcode(user);
                if replacement == DEAD && !is_merge(opcode) && (!is_phi(opcode) || kind == EdgeKind::Control) {
                    self.state.unreachable.push(user);
                }
            }
            self.enqueue(user);
        }
        self.state.users = users;
    }

    /// Takes `node` off the control chain and the memory chain, and gives its value's users `value`.
    pub fn replace(&mut self, node: NodeId, value: NodeId) {
        self.replace_by_kind(node, value, self.graph.effect(node), self.graph.control(node));
    }

    pub fn mark_unreachable(&mut self, node: NodeId) {
        self.replace_by_kind(node, DEAD, DEAD, DEAD);
    }

    /// Replaces `node` with whatever `build` emits at its position.
    pub fn rebuild(&mut self, node: NodeId, build: impl FnOnce(&mut Self, &[NodeId]) -> NodeId) {
        let values: Inputs<NodeId> = Inputs::from_slice(self.graph.values(node));
        (self.control, self.memories) = (self.graph.control(node), Memories::from_slice(self.graph.effects(node)));
        let first_new: usize = self.graph.len();
        let value: NodeId = build(self, &values);
        let is_cut_off: bool = self.control == DEAD && is_control(self.graph.op(node));
        let effect: NodeId = self.memories.first().copied().filter(|_| !is_cut_off).unwrap_or(DEAD);
        self.replace_by_kind(node, value, effect, self.control);
        (first_new..self.graph.len()).for_each(|new| self.enqueue(NodeId(new as u32)));
    }

    /// Carries out a reduction of an existing node.
    pub fn apply(&mut self, node: NodeId, reduction: Reduction<NodeId>) {
        self.changed();
        match reduction {
            Reduction::Value(value) => self.replace(node, value),
            Reduction::Remove => self.replace(node, DEAD),
            Reduction::Become(op, values)
                if (op.is_pure() && self.graph.op(node).is_pure())
                    || op.opcode == self.graph.opcode(node)
                    || matches!(op.opcode, Opcode::Call | Opcode::TailCall) =>
            {
                let others: &[NodeId] = &self.graph.inputs(node)[self.graph.values(node).len()..];
                let inputs: SmallVec<[NodeId; 8]> = values.iter().chain(others).copied().collect();
                self.graph.set_operator(node, op);
                self.set_inputs(node, &inputs);
                self.enqueue(node);
                if op.is_pure() {
                    self.enqueue_users(node);
                }
            }
            Reduction::Become(op, values) => self.rebuild(node, |editor, _| editor.place(op, &values)),
        }
    }

    /// Makes `node` dead, and lets go of its inputs. Its users must go or be redirected too.
    pub fn kill(&mut self, node: NodeId) {
        self.graph.control_version += u64::from(is_control(self.graph.op(node)));
        self.graph.inputs(node).iter().for_each(|&input| self.state.orphans.push(input));
        self.graph.kill(node);
    }

    /// Notes that `node` may have no use.
    #[inline]
    pub fn suspect(&mut self, node: NodeId) {
        self.state.orphans.push(node);
    }

    /// Kills the nodes that have lost their last use. A pass calls this when it holds none of them.
    #[inline]
    pub fn collect(&mut self) {
        while let Some(node) = self.state.orphans.pop() {
            let op: Operator = self.graph.op(node);
            if op.opcode == Opcode::Proj {
                // Its arm of a diamond may now be empty.
                self.graph.users(node).take(1).for_each(|user| self.state.worklist.push(user));
            } else if op.has(Effects::REQUIRED) || matches!(op.opcode, Opcode::Const | Opcode::Dead) {
                continue;
            } else if self.graph.use_count(node) == 0 {
                if is_phi(op.opcode) {
                    self.enqueue(self.graph.control(node));
                }
                if self.meter.options().count {
                    self.meter.visit(|| self.graph.address(node));
                    self.changed();
                }
                self.kill(node);
            } else if self.graph.is_fixed(op) && self.graph.use_count(node) == 1 {
                // A load on the effect chain, which may be all that still holds it.
                self.enqueue(node);
            }
        }
    }
}

impl<S: Storage> View for Editor<'_, S> {
    type Value = NodeId;

    #[inline]
    fn operator(&self, node: NodeId) -> Operator {
        self.graph.op(node)
    }

    #[inline]
    fn input(&self, node: NodeId, position: usize) -> NodeId {
        self.graph.input(node, position)
    }

    #[inline]
    fn bits(&self, node: NodeId) -> Option<u64> {
        self.graph.bits(node)
    }
}

impl<S: Storage> Rewriter for Editor<'_, S> {
    #[inline]
    fn unit(&self) -> &Unit {
        self.unit
    }

    #[inline]
    fn allow(&mut self, rule: Rule) -> bool {
        rule.is_enabled(self.switches) && self.meter.step(rule)
    }

    #[inline]
    fn constant(&mut self, ty: Type, bits: u64) -> NodeId {
        self.state.numbers.constant(self.graph, ty, bits)
    }

    fn emit(&mut self, mut op: Operator, inputs: &[NodeId]) -> NodeId {
        let mut rewritten: Inputs<NodeId>;
        let mut inputs: &[NodeId] = inputs;
        loop {
            match if self.is_folding { self.try_rules(op, inputs) } else { None } {
                None => return self.place(op, inputs),
                Some(Reduction::Value(value)) => return value,
                Some(Reduction::Remove) => return DEAD,
                Some(Reduction::Become(new_op, new_inputs)) => {
                    (op, rewritten) = (new_op, new_inputs);
                    inputs = &rewritten;
                }
            }
        }
    }
}

impl<S: Storage> Assembler for Editor<'_, S> {
    fn if_else(
        &mut self,
        condition: NodeId,
        likelihood: Likelihood,
        then: impl FnOnce(&mut Self) -> NodeId,
        otherwise: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let (branch, holds) = match if self.control == DEAD { Err(true) } else { self.branch(condition, likelihood) } {
            Ok(branch) => branch,
            Err(true) => return then(self),
            Err(false) => return otherwise(self),
        };
        let before: Memories = self.memories.clone();
        self.control = self.add_projection(branch, holds);
        let first: NodeId = then(self);
        let (first_control, first_memories) = (self.control, std::mem::replace(&mut self.memories, before));
        self.control = self.add_projection(branch, holds ^ 1);
        let second: NodeId = otherwise(self);
        if self.control == DEAD {
            (self.control, self.memories) = (first_control, first_memories);
            return first;
        }
        if first_control == DEAD {
            return second;
        }
        self.control = self.add_region(&[first_control, self.control]);
        if first_memories != self.memories {
            self.memories[0] = self.add_phi(
                Operator::memory_phi(AliasSet::CALL),
                &[first_memories[0], self.memories[0]],
                self.control,
            );
        }
        if first == second {
            first
        } else {
            self.add_phi(value_phi(self.graph.op(first).ty), &[first, second], self.control)
        }
    }
}
