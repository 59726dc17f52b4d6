//! Inlining, done once on `Bytecode` so that both IRs receive the same function. The IRs ask the same [`Inliner`] about the
//! calls whose targets they find later.
//!
//! Only small functions are worth copying, since the module's producer has usually inlined already. They are translated
//! ahead of the rest, and theirs is the only `Bytecode` that is kept. The call graph among them shows which are
//! recursive, and how large each becomes once its own trivial callees are copied in. After that every decision is local
//! to one caller, so callers are translated in parallel and the result does not depend on their order.
//!
//! The producers of modules with structs and arrays leave inlining to the engine, so those have a [`Policy`] of their own.

mod contents;
mod in_ir;
mod splice;

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use shoreline_ir_core::inlining::Module;
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Bytecode, Effects, Instructions, Opcode, Switches, Value};

use crate::{ParsedModule, Translator};
use contents::Contents;
pub(crate) use splice::{Site, Splicer};

/// Sizes count the operations that become code. This is that of a call, with the moves and spills around it. A function
/// that is no larger is trivial, and is copied everywhere.
const CALL_SIZE: u32 = 5;
/// What an allocation adds for its inline sequence, which it has unless it is cold.
const ALLOCATION_SIZE: u32 = 8;
/// The largest function that is copied where its call is rare, if it is trivial. An accessor with a cast fits.
const RARE_SIZE: u32 = 8;
/// The largest function that is copied into a loop. It must make no calls, or the loop would still spill around those.
const SIZE_IN_LOOP: u32 = 40;
/// A body with more bytes than this for each operation that a callee may have is not translated to find out its size.
const BYTES_PER_OPERATION: usize = 5;
/// In a module with objects, a function of up to so many bytes may run often without a loop of its own.
const SHORT_CALLER_BYTES: usize = 200;
/// A few bytes can declare thousands of locals, which every copy would pay for.
const MOST_VARIABLES: usize = 1024;
/// How many trivial functions may be copied one inside another.
const MAX_NESTING: u32 = 4;

/// How readily a module's functions are copied.
#[derive(Clone, Copy, Default)]
struct Policy {
    /// A function up to this size is trivial.
    trivial_size: u32,
    largest_size: u32,
    /// How many operations may be copied into the smallest function on `Bytecode`, besides trivial ones.
    budget: u32,
    /// How many an IR may copy in the place of one call.
    allowance_in_ir: u32,
    /// Whether anything is copied on `Bytecode`.
    is_on: bool,
    has_alias_classes: bool,
    folds: bool,
    /// Whether one that is not trivial may make calls. An accessor calls something only to throw.
    is_for_methods: bool,
}

impl Policy {
    /// The largest callee that is copied whatever the budget.
    #[inline]
    fn free_size(&self, heat: Heat) -> u32 {
        if heat == Heat::Cold { self.trivial_size.min(RARE_SIZE) } else { self.trivial_size }
    }

    fn of(module: &ParsedModule, switches: &Switches) -> Policy {
        let is_for_methods: bool = module.info.uses_gc;
        let (trivial_size, largest_size, budget): (u32, u32, u32) = match is_for_methods {
            true => (switches.gc_trivial_size, switches.gc_inline_size, switches.gc_inline_budget),
            false => (CALL_SIZE, SIZE_IN_LOOP, 2 * SIZE_IN_LOOP),
        };
        let allowance_in_ir: u32 = switches.get(&standard::INLINING_BUDGET);
        Policy {
            trivial_size,
            largest_size,
            budget,
            allowance_in_ir,
            is_on: switches.inline && (switches.linear_inlining || module.info.uses_gc),
            has_alias_classes: module.has_alias_classes,
            folds: module.folds,
            is_for_methods,
        }
    }
}

const DIRECT_CALLS: [Opcode; 2] = [Opcode::Call, Opcode::TailCall];
const OTHER_CALLS: [Opcode; 3] = [Opcode::CallIndirect, Opcode::TailCallIndirect, Opcode::CallHelper];

/// A function that is small enough to be copied somewhere.
pub struct Candidate {
    function: u32,
    code: Bytecode,
    /// These three count in the trivial functions that it calls, once the call graph is known.
    size: u32,
    is_leaf: bool,
    nesting: u32,
}

impl Candidate {
    /// The functions that are worth translating to find their size.
    pub fn shortlist(module: &ParsedModule, switches: &Switches) -> Vec<u32> {
        let most_bytes: usize = BYTES_PER_OPERATION * Policy::of(module, switches).largest_size as usize;
        let is_short =
            |function: &u32| module.defined_functions().contains(function) && module.body_size(*function) <= most_bytes;
        if Policy::of(module, switches).is_on {
            return module.defined_functions().filter(is_short).collect();
        }
        let may_be_found = |_: &u32| switches.ir_inlining && switches.devirtualisation;
        let targets: BTreeSet<u32> =
            module.info.referable_functions().take_while(may_be_found).filter(is_short).collect();
        targets.into_iter().collect()
    }

    /// Translates `function`, and keeps it if it is small. An invalid one is left for its own compilation to report.
    pub fn new(
        translator: &mut Translator,
        module: &ParsedModule,
        function: u32,
        switches: &Switches,
    ) -> Option<Candidate> {
        let code = translator.translate(module, function, &Inliner::default()).ok()?;
        let size: u32 = code.code.values().map(|value| size_of(&code.code, value)).sum();
        let has_any = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| code.opcodes.contains(opcode));
        let calls = has_any(&DIRECT_CALLS) || has_any(&OTHER_CALLS);
        let Policy { largest_size, is_for_methods, .. } = Policy::of(module, switches);
        let is_small: bool = size <= if calls && !is_for_methods { 2 * CALL_SIZE } else { largest_size }
            && code.variables.len() <= MOST_VARIABLES
            && code.unit.can_be_adopted();
        // A function that never returns is on a cold path.
        let is_wanted = is_small && has_any(&[Opcode::Return, Opcode::TailCall, Opcode::TailCallIndirect]);
        is_wanted.then(|| Candidate { function, code: code.clone(), size, is_leaf: !calls, nesting: 0 })
    }

    fn callees(&self) -> impl Iterator<Item = (u32, Heat)> {
        let code: &Instructions = &self.code.code;
        let calls = code.values().filter(|&value| DIRECT_CALLS.contains(&code.opcode(value)));
        calls.map(|call| (code.operator(call).callee(), Heat::within_callee(code, call)))
    }
}

/// How often a call is taken to run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heat {
    /// It leads straight to a throw or a trap, or lies outside the loops of a long function.
    Cold,
    /// It lies in a short function, as the hot code of a program with objects often does.
    Unknown,
    /// It lies in a loop.
    Hot,
}

impl Heat {
    /// That of a call within so many loops of a function of so many bytes, unless it leads to a throw or a trap.
    #[inline]
    pub fn at(loop_depth: u32, body_bytes: usize) -> Heat {
        match loop_depth {
            0 if body_bytes > SHORT_CALLER_BYTES => Heat::Cold,
            0 => Heat::Unknown,
            _ => Heat::Hot,
        }
    }

    fn within_callee(code: &Instructions, call: Value) -> Heat {
        const SEARCHED: usize = 24;
        let mut following = (call.0..code.len() as u32).take(SEARCHED).map(|index| code.operator(Value(index)));
        match following.find(|op| op.has(Effects::ENDS) || op.opcode == Opcode::JumpIf).map(|op| op.opcode) {
            Some(Opcode::Throw | Opcode::Trap) => Heat::Cold,
            _ => Heat::Unknown,
        }
    }
}

fn size_of(code: &Instructions, value: Value) -> u32 {
    use Opcode::*;
    match code.opcode(value) {
        Allocate if Heat::within_callee(code, value) != Heat::Cold => 1 + ALLOCATION_SIZE,
        Const | Param | Context | Get | Set | Label | EndLoop | Return | IsNull => 0,
        Call | CallIndirect | CallHelper | TailCall | TailCallIndirect | Switch | Loop => CALL_SIZE,
        JumpIf | TrapIf => 2,
        _ => 1,
    }
}

/// Decides which calls to inline. The default inlines none.
#[derive(Default)]
pub struct Inliner {
    policy: Policy,
    candidates: Vec<Candidate>,
    /// For each function, its place in `candidates` if it may be copied. Those past the end may not.
    places: Vec<Option<u32>>,
    /// `None` if the IRs are told nothing about the module.
    contents: Option<Contents>,
    this: Weak<Inliner>,
}

impl Inliner {
    pub fn new(module: &ParsedModule, candidates: Vec<Candidate>, switches: &Switches) -> Arc<Inliner> {
        let mut places = vec![None; candidates.iter().map(|c| c.function as usize + 1).max().unwrap_or(0)];
        let mut graph = DiGraph::<(), ()>::with_capacity(candidates.len(), 0);
        for candidate in &candidates {
            places[candidate.function as usize] = Some(graph.add_node(()).index() as u32);
        }
        let contents: Option<Contents> = switches.devirtualisation.then(|| Contents::new(&module.info));
        let mut inliner =
            Inliner { policy: Policy::of(module, switches), candidates, places, contents, this: Weak::new() };
        for (caller, candidate) in inliner.candidates.iter().enumerate() {
            for callee in candidate.callees().filter_map(|(callee, _)| inliner.place(callee)) {
                graph.add_edge(NodeIndex::new(caller), NodeIndex::new(callee), ());
            }
        }
        // Components come callees first. Unlike Tarjan's in petgraph, this algorithm does not recurse.
        for component in kosaraju_scc(&graph) {
            let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            for place in component.into_iter().map(NodeIndex::index) {
                if is_recursive || !inliner.settle(place) {
                    inliner.places[inliner.candidates[place].function as usize] = None;
                }
            }
        }
        Arc::new_cyclic(|this| Inliner { this: this.clone(), ..inliner })
    }

    /// What a function's IR may ask about the module.
    #[inline]
    pub(crate) fn as_module(&self) -> Option<Arc<dyn Module>> {
        self.contents.as_ref()?;
        Some(self.this.upgrade()?)
    }

    /// Counts a candidate's trivial callees into it, and says whether it is still worth copying.
    fn settle(&mut self, place: usize) -> bool {
        let candidate = &self.candidates[place];
        let Policy { trivial_size, largest_size, is_on, is_for_methods, .. } = self.policy;
        let (mut size, mut nesting) = (candidate.size, 0);
        // A call with a handler of the candidate's own stays a call.
        let catches: bool = candidate.code.opcodes.contains(Opcode::JumpIfThrown);
        let mut is_leaf = !OTHER_CALLS.iter().any(|&op| candidate.code.opcodes.contains(op));
        for (callee, heat) in candidate.callees() {
            let is_free = |callee: &&Candidate| callee.size <= self.policy.free_size(heat);
            match self.place(callee).map(|place| &self.candidates[place]).filter(is_free) {
                Some(trivial) if is_on && !catches => {
                    size = size + trivial.size - CALL_SIZE;
                    is_leaf &= trivial.is_leaf;
                    nesting = nesting.max(trivial.nesting + 1);
                }
                Some(_) | None => is_leaf = false,
            }
        }
        let candidate = &mut self.candidates[place];
        (candidate.size, candidate.is_leaf, candidate.nesting) = (size, is_leaf, nesting);
        (is_leaf || is_for_methods || size <= trivial_size) && size <= largest_size && nesting < MAX_NESTING
    }

    fn place(&self, function: u32) -> Option<usize> {
        self.places.get(function as usize)?.map(|place| place as usize)
    }

    /// How many operations may be copied into the loops of a function of this many bytes.
    pub(crate) fn budget_on_bytecode(&self, body_bytes: usize) -> u32 {
        self.policy.budget + body_bytes as u32 / 64
    }

    /// The code to copy in place of a call to `function`, if any. Its size may be taken from `budget`.
    #[inline]
    pub(crate) fn choose(&self, function: u32, heat: impl FnOnce() -> Heat, budget: &mut u32) -> Option<&Bytecode> {
        let candidate = &self.candidates[self.place(function).filter(|_| self.policy.is_on)?];
        let heat: Heat = heat();
        if candidate.size > self.policy.free_size(heat) {
            *budget = budget.checked_sub(candidate.size).filter(|_| heat == Heat::Hot)?;
        }
        Some(&candidate.code)
    }
}
