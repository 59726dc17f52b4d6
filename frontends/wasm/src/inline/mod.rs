//! Inlining, done once on `Bytecode` so that both IRs receive the same function.
//!
//! Only small functions are worth copying, since the module's producer has usually inlined already. They are translated
//! ahead of the rest, and theirs is the only `Bytecode` that is kept. The call graph among them shows which are
//! recursive, and how large each becomes once its own trivial callees are copied in. After that every decision is local
//! to one caller, so callers are translated in parallel and the result does not depend on their order.
//!
//! The producers of modules with structs and arrays leave inlining to the engine, so those have a [`Policy`] of their own.

mod splice;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use shoreline_ir_core::{Bytecode, Opcode, Operator};

use crate::{ParsedModule, Translator};
pub(crate) use splice::{Site, Splicer};

/// Sizes count the operations that become code. This is that of a call, with the moves and spills around it. A function
/// that is no larger is trivial, and is copied everywhere.
const CALL_SIZE: u32 = 5;
/// The largest function that is copied into a loop. It must make no calls, or the loop would still spill around those.
const SIZE_IN_LOOP: u32 = 40;
/// A longer body is hardly ever within `SIZE_IN_LOOP`, and is not translated to find out.
const MAX_BODY_BYTES: usize = 200;
/// How many trivial functions may be copied one inside another.
const MAX_NESTING: u32 = 4;

/// How readily a module's functions are copied.
#[derive(Clone, Copy, Default)]
struct Policy {
    /// A function up to this size is trivial.
    trivial_size: u32,
    /// Whether one that is not trivial may make calls, and be copied anywhere in a short caller. The hot code of a program
    /// with objects is often a short method without a loop, and an accessor calls something only to throw.
    is_for_methods: bool,
}

impl Policy {
    fn of(module: &ParsedModule) -> Policy {
        // An accessor with its null checks and its range check, or a constructor, is about three times a call.
        let is_for_methods: bool = module.info.uses_gc;
        Policy { trivial_size: if is_for_methods { 3 * CALL_SIZE } else { CALL_SIZE }, is_for_methods }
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
    pub fn shortlist(module: &ParsedModule) -> Vec<u32> {
        module.defined_functions().filter(|&function| module.body_size(function) <= MAX_BODY_BYTES).collect()
    }

    /// Translates `function`, and keeps it if it is small. An invalid one is left for its own compilation to report.
    pub fn new(translator: &mut Translator, module: &ParsedModule, function: u32) -> Option<Candidate> {
        let code = translator.translate(module, function, &Inliner::default()).ok()?;
        let size = code.code.values().map(|value| size_of(code.code.opcode(value))).sum();
        let has_any = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| code.opcodes.contains(opcode));
        let calls = has_any(&DIRECT_CALLS) || has_any(&OTHER_CALLS);
        let is_small = size <= if calls && !Policy::of(module).is_for_methods { 2 * CALL_SIZE } else { SIZE_IN_LOOP };
        // A function that never returns is on a cold path.
        let is_wanted = is_small && has_any(&[Opcode::Return, Opcode::TailCall, Opcode::TailCallIndirect]);
        is_wanted.then(|| Candidate { function, code: code.clone(), size, is_leaf: !calls, nesting: 0 })
    }

    fn callees(&self) -> impl Iterator<Item = u32> {
        let code = &self.code.code;
        code.values()
            .map(|value| code.operator(value))
            .filter(|op| DIRECT_CALLS.contains(&op.opcode))
            .map(Operator::callee)
    }
}

fn size_of(opcode: Opcode) -> u32 {
    use Opcode::*;
    match opcode {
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
}

impl Inliner {
    pub fn new(module: &ParsedModule, candidates: Vec<Candidate>) -> Inliner {
        let mut places = vec![None; candidates.iter().map(|c| c.function as usize + 1).max().unwrap_or(0)];
        let mut graph = DiGraph::<(), ()>::with_capacity(candidates.len(), 0);
        for candidate in &candidates {
            places[candidate.function as usize] = Some(graph.add_node(()).index() as u32);
        }
        let mut inliner = Inliner { policy: Policy::of(module), candidates, places };
        for (caller, candidate) in inliner.candidates.iter().enumerate() {
            for callee in candidate.callees().filter_map(|callee| inliner.place(callee)) {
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
        inliner
    }

    /// Counts a candidate's trivial callees into it, and says whether it is still worth copying.
    fn settle(&mut self, place: usize) -> bool {
        let candidate = &self.candidates[place];
        let Policy { trivial_size, is_for_methods } = self.policy;
        let (mut size, mut nesting) = (candidate.size, 0);
        // A call with a handler of the candidate's own stays a call.
        let catches: bool = candidate.code.opcodes.contains(Opcode::JumpIfThrown);
        let mut is_leaf = !OTHER_CALLS.iter().any(|&op| candidate.code.opcodes.contains(op));
        for callee in candidate.callees() {
            match self.place(callee).map(|place| &self.candidates[place]).filter(|callee| callee.size <= trivial_size) {
                Some(trivial) if !catches => {
                    size = size + trivial.size - CALL_SIZE;
                    is_leaf &= trivial.is_leaf;
                    nesting = nesting.max(trivial.nesting + 1);
                }
                Some(_) | None => is_leaf = false,
            }
        }
        let candidate = &mut self.candidates[place];
        (candidate.size, candidate.is_leaf, candidate.nesting) = (size, is_leaf, nesting);
        (is_leaf || is_for_methods || size <= trivial_size) && size <= SIZE_IN_LOOP && nesting < MAX_NESTING
    }

    fn place(&self, function: u32) -> Option<usize> {
        self.places.get(function as usize)?.map(|place| place as usize)
    }

    /// How many operations may be copied into the loops of a function of this many bytes.
    pub(crate) fn budget(body_bytes: usize) -> u32 {
        2 * SIZE_IN_LOOP + body_bytes as u32 / 64
    }

    /// Whether a call may run often, within so many loops of a function of so many bytes.
    #[inline]
    pub(crate) fn may_be_hot(&self, loop_depth: u32, body_bytes: usize) -> bool {
        loop_depth > 0 || (self.policy.is_for_methods && body_bytes <= MAX_BODY_BYTES)
    }

    /// As [`Inliner::choose`], for a call that no loop repeats.
    #[inline]
    pub(crate) fn choose_trivial(&self, function: u32) -> Option<&Bytecode> {
        self.choose(function, false, &mut 0)
    }

    /// The code to copy in place of a call to `function`, if any. Its size is taken from `budget`.
    #[inline]
    pub(crate) fn choose(&self, function: u32, may_be_hot: bool, budget: &mut u32) -> Option<&Bytecode> {
        let candidate = &self.candidates[self.place(function)?];
        if candidate.size > self.policy.trivial_size {
            *budget = budget.checked_sub(candidate.size).filter(|_| may_be_hot)?;
        }
        Some(&candidate.code)
    }
}
