//! Inlining, done once on `Bytecode` so that both IRs receive the same function.
//!
//! Only small functions are worth copying, since the module's producer has usually inlined already. They are translated
//! ahead of the rest, and theirs is the only `Bytecode` that is kept. The call graph among them shows which are
//! recursive, and how large each becomes once its own trivial callees are copied in. After that every decision is local
//! to one caller, so callers are translated in parallel and the result does not depend on their order.

mod splice;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use shoreline_ir_core::{Bytecode, Opcode};

use crate::{ParsedModule, Translator};
pub(crate) use splice::Splicer;

/// Sizes count the operations that become code. A function this small is about as long as a call to it.
const TRIVIAL_SIZE: u32 = 8;
/// The largest function that is copied into a loop.
const SIZE_IN_LOOP: u32 = 40;
/// What a call counts for, with the moves and spills around it.
const CALL_SIZE: u32 = 4;
/// A longer body is hardly ever within `SIZE_IN_LOOP`, and is not translated to find out.
const MAX_BODY_BYTES: usize = 240;

/// A function that is small enough to be copied somewhere.
pub struct Candidate {
    function: u32,
    code: Bytecode,
    size: u32,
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
        // A function that never returns is on a cold path.
        (size <= SIZE_IN_LOOP && code.opcodes.contains(Opcode::Return)).then(|| Candidate {
            function,
            code: code.clone(),
            size,
        })
    }

    fn callees(&self) -> impl Iterator<Item = u32> {
        let code = &self.code.code;
        code.values().map(|value| code.operator(value)).filter(|op| op.opcode == Opcode::Call).map(|op| op.imm)
    }
}

fn size_of(opcode: Opcode) -> u32 {
    use Opcode::*;
    match opcode {
        Const | Param | Context | Get | Set | Label | EndLoop | Return => 0,
        Call | CallIndirect | CallHelper | Switch | Loop => CALL_SIZE,
        _ => 1,
    }
}

/// Decides which calls to inline. The default inlines none.
#[derive(Default)]
pub struct Inliner {
    /// In order of function, without the recursive ones.
    candidates: Vec<Candidate>,
}

impl Inliner {
    pub fn new(mut candidates: Vec<Candidate>) -> Inliner {
        candidates.sort_unstable_by_key(|candidate| candidate.function);
        let mut graph = DiGraph::<(), ()>::with_capacity(candidates.len(), 0);
        candidates.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, candidate) in candidates.iter().enumerate() {
            for callee in candidate.callees().filter_map(|callee| position(&candidates, callee)) {
                graph.add_edge(NodeIndex::new(caller), NodeIndex::new(callee), ());
            }
        }
        // Components come callees first. Unlike Tarjan's in petgraph, this algorithm does not recurse.
        for component in kosaraju_scc(&graph) {
            let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            for node in component {
                let callees = graph.neighbors(node).map(|callee| candidates[callee.index()].size);
                // Each copy counts for more than the call that it replaces, which bounds how deeply copies nest.
                let growth: u32 = callees
                    .filter(|&size| size <= TRIVIAL_SIZE)
                    .map(|size| size.saturating_sub(CALL_SIZE).max(1))
                    .sum();
                let size = &mut candidates[node.index()].size;
                *size = if is_recursive { u32::MAX } else { *size + growth };
            }
        }
        candidates.retain(|candidate| candidate.size <= SIZE_IN_LOOP);
        Inliner { candidates }
    }

    /// How many operations may be copied into the loops of a function of this many bytes.
    pub(crate) fn budget(body_bytes: usize) -> u32 {
        2 * SIZE_IN_LOOP + body_bytes as u32 / 16
    }

    /// The code to copy in place of a call to `function`, if any. Its size is taken from `budget`.
    pub(crate) fn choose(&self, function: u32, loop_depth: u32, budget: &mut u32) -> Option<&Bytecode> {
        let candidate = &self.candidates[position(&self.candidates, function)?];
        if candidate.size > TRIVIAL_SIZE {
            *budget = budget.checked_sub(candidate.size).filter(|_| loop_depth > 0)?;
        }
        Some(&candidate.code)
    }
}

fn position(candidates: &[Candidate], function: u32) -> Option<usize> {
    candidates.binary_search_by_key(&function, |candidate| candidate.function).ok()
}
