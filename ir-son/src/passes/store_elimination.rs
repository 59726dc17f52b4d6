//! Removes a store that every path overwrites before anything can read it, trap or deoptimise.
//!
//! Use lists make this local, so no state is kept for any program point. Two short searches go forward from the store.
//! The first follows the users of its memory, through phis and other stores, up to the stores to the same place: its
//! overwriters. That meets every load that could read it. Guards and exits see all memory without taking any, so the
//! second follows control, and must come to an overwriter on every path before it comes to one of those.
//!
//! ```text
//! StoreField[x] p, 0
//! if c { StoreField[x] p, 1 }      =>     if c { StoreField[x] p, 1 }
//! else { StoreField[x] p, 2 }             else { StoreField[x] p, 2 }
//! ```
//!
//! Neither search takes a back edge, round which the same address node may name another place.
//!
//! A store to linear memory may trap. Without it the overwriter traps instead, so no other store may come between them.

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Counter, Effects, Meter, Opcode, Operator, PassInfo, Rewriter, Rule, Switches};

use crate::editor::Editor;
use crate::graph::{DEAD, END, Graph, NodeId, Storage, is_control, is_merge};
use crate::{Outcome, Pass, Run, Survey};

/// How many uses the two searches for one store may look at, which keeps the pass linear.
const SEARCH_BUDGET: usize = 256;

#[derive(Default)]
pub struct StoreElimination {
    follows_paths: bool,
    overwriters: Vec<NodeId>,
    /// What the current search has reached.
    met: Vec<NodeId>,
    budget: usize,
}

impl Pass for StoreElimination {
    const INFO: &PassInfo = &standard::STORE_ELIMINATION;

    fn configure(&mut self, switches: &Switches) {
        self.follows_paths = switches.is_on(&standard::PATH_STORE_ELIMINATION);
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(standard::REMOVABLE_STORES)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| self.eliminate(editor))
    }
}

impl StoreElimination {
    fn eliminate<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        for store in editor.graph.ids() {
            if editor.graph.op(store).has(Effects::WRITES) {
                editor.visit(store);
                self.budget = SEARCH_BUDGET;
                if self.find_overwriters(editor.graph, editor.meter, store).is_some()
                    && self.follow_control(editor.graph, editor.meter, store).is_some()
                    && editor.allow(Rule::DeadStore)
                {
                    editor.changed();
                    editor.replace(store, DEAD);
                }
            }
        }
    }

    fn start_at(&mut self, node: NodeId) {
        self.met.clear();
        self.met.push(node);
    }

    fn reach(&mut self, node: NodeId) {
        if !self.met.contains(&node) {
            self.met.push(node);
        }
    }

    /// Fails if there are none, or if anything but they may use what `store` wrote.
    fn find_overwriters<S: Storage>(&mut self, graph: &Graph<S>, meter: &mut Meter, store: NodeId) -> Option<()> {
        let place_of = |node: NodeId| -> Access<NodeId> { Access::of(graph, graph.op(node), graph.inputs(node)) };
        let may_trap: bool = graph.op(store).has(Effects::TRAPS);
        let (mut searched, mut stores_between): (usize, usize) = (0, 0);
        self.overwriters.clear();
        self.start_at(store);
        while let Some(&memory) = self.met.get(searched) {
            searched += 1;
            for user in graph.users(memory) {
                self.budget = self.budget.checked_sub(1)?;
                let op: Operator = graph.op(user);
                let is_phi: bool = op.opcode == Opcode::MemoryPhi;
                if !is_phi && (is_merge(op.opcode) || !graph.effects(user).contains(&memory)) {
                    continue;
                }
                meter.count(Counter::EffectEdges, 1);
                if is_phi {
                    let is_loop: bool = graph.opcode(graph.control(user)) == Opcode::Loop;
                    (self.follows_paths && !(is_loop && graph.inputs(user)[1] == memory)).then(|| self.reach(user))?;
                } else if op.has(Effects::WRITES) && place_of(user) == place_of(store) {
                    self.overwriters.push(user);
                } else if op.has(Effects::WRITES) {
                    stores_between += 1;
                    let is_harmless: bool = !may_trap && !op.has(Effects::TRAPS);
                    (is_harmless && stores_between < standard::STORES_BETWEEN).then(|| self.reach(user))?;
                } else {
                    let is_safe_load: bool = op.has(Effects::READS) && !op.has(Effects::TRAPS);
                    (is_safe_load && place_of(store).alias(&place_of(user), graph) == Alias::No).then_some(())?;
                    if graph.is_chained {
                        self.reach(user);
                    }
                }
            }
        }
        (!self.overwriters.is_empty()).then_some(())
    }

    /// Fails unless every path from `store` comes to an overwriter before anything that could show its absence.
    fn follow_control<S: Storage>(&mut self, graph: &Graph<S>, meter: &mut Meter, store: NodeId) -> Option<()> {
        let may_trap: bool = graph.op(store).has(Effects::TRAPS);
        let is_pinned_at =
            |node: NodeId, control: NodeId| !is_control(graph.op(node)) && graph.control(node) == control;
        let first: NodeId = if is_control(graph.op(store)) { store } else { graph.control(store) };
        // Fences keep an access that may trap from sharing its control with a store of another class.
        if first != store && self.overwriters.iter().any(|&overwriter| is_pinned_at(overwriter, first)) {
            return Some(());
        }
        let mut searched: usize = 0;
        self.start_at(first);
        while let Some(&control) = self.met.get(searched) {
            searched += 1;
            meter.visit(|| graph.address(control));
            let is_overwritten: bool = self.overwriters.iter().any(|&overwriter| is_pinned_at(overwriter, control));
            for user in graph.users(control).filter(|&user| user != END) {
                self.budget = self.budget.checked_sub(1)?;
                let op: Operator = graph.op(user);
                if is_pinned_at(user, control) {
                    let shows: bool = if may_trap {
                        op.has(Effects::WRITES) && !op.has(Effects::TRAPS)
                    } else {
                        op.has(Effects::TRAPS)
                    };
                    (!shows).then_some(())?;
                } else if is_control(op)
                    && (is_merge(op.opcode) || graph.control(user) == control)
                    && !is_overwritten
                    && !self.overwriters.contains(&user)
                {
                    let is_harmless: bool = match op.opcode {
                        Opcode::Fence => true,
                        Opcode::StoreState => !may_trap,
                        Opcode::Loop if graph.inputs(user)[1] == control => false,
                        Opcode::Branch | Opcode::Switch | Opcode::Proj | Opcode::Region | Opcode::Loop => {
                            self.follows_paths
                        }
                        _ => false,
                    };
                    is_harmless.then(|| self.reach(user))?;
                }
            }
        }
        Some(())
    }
}
