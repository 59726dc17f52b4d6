//! Inlines the calls whose targets optimisation has revealed.
//!
//! This is one run of the peepholes' worklist. When it comes to an open call, the builder builds the callee on the call's
//! control and arguments, and the call's users move to the callee's exits. That queues them, so the same run goes on to
//! fold what the result decides, and to inline the calls that this reveals in turn.
//!
//! ```text
//! control   arguments            control
//!     |     /                     Fence    arguments
//!    Call[f]            =>          |     /
//!     |     \                     f's nodes
//!  control  result                Fence   \
//!                                control  result
//! ```
//!
//! Memory cannot be connected so simply, because the call has stood for all of it. The `Fence`s keep the callee's accesses
//! apart from the caller's, and when the run is over [`MemoryThreader`] gives each its state. They stay until the pass
//! ends, because load elimination takes the accesses of one control in the order of their numbers.

use shoreline_ir_core::inlining::{self, Grafter, Site};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{AliasClass, Bytecode, Id, Opcode, Operator, PassInfo, Switches, Type, View};
use smallvec::SmallVec;

use super::escape_analysis::EscapeAnalysis;
use super::load_elimination::{LoadElimination, reuse};
use super::loop_copy::LoopCopier;
use super::memory_threading::MemoryThreader;
use super::simplify;
use crate::build::{Builder, Callee};
use crate::editor::Editor;
use crate::graph::{DEAD, END, Graph, NodeId, Storage};
use crate::{Outcome, Pass, Run, Survey};

/// How many users of a new object are searched for the store that initialises a field.
const SEARCHED_USERS: usize = 64;

#[derive(Default)]
pub struct Inlining {
    splicer: Splicer,
    threader: MemoryThreader,
    /// These run again after each round, and are charged as themselves.
    loads: LoadElimination,
    escapes: EscapeAnalysis,
}

impl Pass for Inlining {
    const INFO: &PassInfo = &standard::INLINING;

    fn configure(&mut self, switches: &Switches) {
        self.loads.configure(switches);
        self.escapes.configure(switches);
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.surroundings.has_open_calls()
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        let function: &Bytecode = run.function;
        self.splicer.grafter.begin(function);
        let mut has_fences: bool = false;
        for _ in (0..inlining::ROUNDS).take_while(|_| function.unit.surroundings.take_open_calls()) {
            let mut has_inlined: bool = false;
            run.own_phase = Self::INFO.phase();
            run.optimise(|editor, shared| {
                has_inlined = self.splicer.inline_all(editor);
                if has_inlined {
                    shared.flow.update(editor.graph, &function.unit, editor.meter);
                    self.threader.run(editor, &shared.flow);
                }
            })?;
            if !has_inlined {
                break;
            }
            has_fences = true;
            run.simplify()?;
            if run.switches.load_elimination {
                run_as_itself(&mut self.loads, run)?;
            }
            if run.switches.escape_analysis && run.workspace.state.opcodes.contains(Opcode::Allocate) {
                run_as_itself(&mut self.escapes, run)?;
            }
        }
        run.own_phase = Self::INFO.phase();
        if has_fences { run.optimise(|editor, _| remove_fences(editor)) } else { Ok(()) }
    }
}

fn run_as_itself<P: Pass, S: Storage>(pass: &mut P, run: &mut Run<'_, S>) -> Outcome {
    run.own_phase = P::INFO.phase();
    pass.run(run)?;
    run.simplify()
}

#[derive(Default)]
struct Splicer {
    grafter: Grafter,
    builder: Builder,
    copier: LoopCopier,
    /// Above the number of every loop so far. A callee's loops lie inside the caller's, and must have higher numbers.
    next_loop: u32,
}

impl Splicer {
    /// Returns whether it inlined any call.
    fn inline_all<S: Storage>(&mut self, editor: &mut Editor<'_, S>) -> bool {
        let mut has_any: bool = false;
        for node in editor.graph.ids() {
            editor.visit(node);
            if self.grafter.accepts(editor.unit, editor.graph.op(node)) {
                editor.enqueue(node);
                has_any = true;
            }
        }
        if !has_any {
            return false;
        }
        let roots = editor.graph.inputs(END).iter().map(|&root| editor.graph.op(root));
        let loops = roots.filter(|root| root.opcode == Opcode::Loop).map(|header| header.loop_id().0 + 1);
        self.next_loop = loops.max().unwrap_or(0);
        let mut has_inlined: bool = false;
        while let Some(node) = editor.state.worklist.pop(editor.graph) {
            if editor.graph.op(node).is_open_call() {
                has_inlined |= self.inline(editor, node);
            } else if !forward_initial_value(editor, node) {
                simplify::reduce(editor, node);
            }
            editor.collect();
        }
        has_inlined
    }

    fn inline<S: Storage>(&mut self, editor: &mut Editor<'_, S>, call: NodeId) -> bool {
        editor.visit(call);
        let op: Operator = editor.graph.op(call);
        let catch: Option<NodeId> = editor.graph.users(call).find(|&user| editor.graph.opcode(user) == Opcode::Catch);
        let site: Site = Site::of(op, catch.is_some());
        let Some(graft) = self.grafter.graft(editor.unit, op, site, editor.meter) else { return false };
        editor.changed();
        editor.meter.begin_inlined(&graft, editor.graph.origins.of(call));
        editor.state.opcodes.extend(&graft.opcodes);

        let (first_new, arguments) = (editor.graph.len(), SmallVec::from_slice(editor.graph.values(call)));
        editor.control = editor.graph.control(call);
        let entry: NodeId = editor.add_fence();
        let callee: Callee = Callee::new(site, arguments, entry, self.next_loop);
        self.next_loop += graft.loops.len() as u32;
        let Callee { result, returned, thrown, .. } = editor.reading(&graft, |editor| {
            let callee: Callee = self.builder.build_callee(editor, callee);
            self.copier.copy_all(editor, &self.builder.closed_loops);
            callee
        });
        // The builder has folded the rest.
        for node in (first_new..editor.graph.len()).map(NodeId::new) {
            if editor.graph.op(node).is_open_call() || new_object_read_by(editor.graph, node).is_some() {
                editor.enqueue(node);
            }
        }

        if let Some(catch) = catch {
            for way in editor.graph.users(catch).collect::<SmallVec<[NodeId; 2]>>() {
                let exit: NodeId = if editor.graph.op(way).successor() == 0 { returned } else { thrown };
                editor.replace_by_kind(way, DEAD, DEAD, exit);
            }
            editor.kill(catch);
        }
        editor.replace_by_kind(call, result, entry, returned);
        true
    }
}

/// The builder orders the accesses that may trap and the stores to objects within one body. Fences stay where a caller and
/// a callee may have one kind each, and elsewhere all are this pass's.
fn remove_fences<S: Storage>(editor: &mut Editor<'_, S>) {
    let has_any = |opcodes: [Opcode; 2]| opcodes.iter().any(|&opcode| editor.state.opcodes.contains(opcode));
    if !editor.graph.is_chained
        && has_any([Opcode::Load, Opcode::Store])
        && has_any([Opcode::StoreField, Opcode::StoreElement])
    {
        return;
    }
    for node in editor.graph.ids() {
        editor.visit(node);
        if editor.graph.opcode(node) == Opcode::Fence {
            editor.replace(node, DEAD);
        }
    }
}

/// The object, if `node` loads an immutable field of one that is made here.
fn new_object_read_by<S: Storage>(graph: &Graph<S>, node: NodeId) -> Option<NodeId> {
    let op: Operator = graph.op(node);
    let is_immutable: bool =
        matches!(op.opcode, Opcode::LoadField | Opcode::LoadLength) && op.alias_class() == AliasClass::WRITE_ONCE;
    let object: NodeId = is_immutable.then(|| graph.input(node, 0))?;
    (graph.opcode(object) == Opcode::Allocate && graph.op(object).ty == Type::Ref).then_some(object)
}

/// Such a field is stored once, before anything else can see the object. So the object's use list shows its value, and
/// no memory edge is needed.
fn forward_initial_value<S: Storage>(editor: &mut Editor<'_, S>, load: NodeId) -> bool {
    let graph: &Graph<S> = editor.graph;
    let Some(object) = new_object_read_by(graph, load) else { return false };
    let place = |op: Operator| (op.alias_class(), op.offset(), op.width().unsigned());
    let initialises = |&user: &NodeId| {
        graph.opcode(user) == Opcode::StoreField
            && graph.input(user, 0) == object
            && graph.op(user).initialises()
            && place(graph.op(user)) == place(graph.op(load))
    };
    let store: Option<NodeId> = graph.users(object).take(SEARCHED_USERS).find(initialises);
    store.is_some_and(|store| {
        editor.visit(load);
        reuse(editor, load, store)
    })
}
