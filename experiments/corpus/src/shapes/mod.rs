//! Modules of any size in the shapes on which compilers turn quadratic.
//!
//! Each module exports `run: [i32] -> [i32]`, which ends for every argument, and a `_start` that calls it. Unless
//! folding is the point, values depend on the argument or on memory, so that an optimiser cannot fold the shape away.

mod bodies;
mod scripts;
mod texts;

use bodies::{SCRATCH_LOCALS, X, Y, slot};
pub use scripts::ScriptShape;
use serde::{Deserialize, Serialize};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, InstructionSink, MemorySection, MemoryType,
    Module, TypeSection, ValType,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// One block of `size` arithmetic steps.
    StraightLine,
    /// `size` conditional blocks in a row, each of which updates one local.
    ManyBlocks,
    /// Blocks, conditionals and loops nested `size` deep.
    DeepNesting,
    /// A `br_table` with `size` targets, in a loop.
    BranchTable,
    /// `size` values that are all live at once.
    LiveValues,
    /// `size` selects, each of which feeds the next.
    SelectChain,
    /// `size` diamonds whose arms load and store.
    MemoryMerges,
    /// `size` small functions.
    ManyFunctions,
    /// One block of `size` steps on constants, which fold.
    FoldedLine,
    /// `size` short loops in a row.
    ManyLoops,
    /// Loops nested `size` deep, each with a counter of its own.
    NestedCounters,
    /// Blocks nested `size` deep in a loop, each of which gives a value.
    NestedResults,
    /// `size` steps, each of which may leave to a label of its own.
    ExitLadder,
    /// `size` steps, each of which may leave to the same label with a value just stored and loaded.
    WideMerge,
    /// `size` conditional blocks in a row, which all compute the same value.
    SharedValue,
    /// `size` branches that the range of one value decides.
    DecidedBranches,
    /// Blocks, conditionals and loops nested `size` deep at random, with jumps to any of the labels around.
    FarJumps,
    /// `size` vectors that are all live across as many branches.
    LiveVectors,
    /// `size` steps that each cast another object, and test the same one.
    ManyCasts,
    /// `size` calls in a row, each with a handler of its own.
    ManyHandlers,
    /// Handlers nested `size` deep, with a call at each level.
    NestedHandlers,
}

impl Shape {
    pub const ALL: [Shape; 21] = [
        Shape::StraightLine,
        Shape::ManyBlocks,
        Shape::DeepNesting,
        Shape::BranchTable,
        Shape::LiveValues,
        Shape::SelectChain,
        Shape::MemoryMerges,
        Shape::ManyFunctions,
        Shape::FoldedLine,
        Shape::ManyLoops,
        Shape::NestedCounters,
        Shape::NestedResults,
        Shape::ExitLadder,
        Shape::WideMerge,
        Shape::SharedValue,
        Shape::DecidedBranches,
        Shape::FarJumps,
        Shape::LiveVectors,
        Shape::ManyCasts,
        Shape::ManyHandlers,
        Shape::NestedHandlers,
    ];

    /// No shape is a valid module beyond this size, and WebAssembly's limits stop some sooner.
    pub const MAX_SIZE: u32 = 1_000_000;

    pub fn name(self) -> &'static str {
        match self {
            Shape::StraightLine => "straight-line",
            Shape::ManyBlocks => "many-blocks",
            Shape::DeepNesting => "deep-nesting",
            Shape::BranchTable => "branch-table",
            Shape::LiveValues => "live-values",
            Shape::SelectChain => "select-chain",
            Shape::MemoryMerges => "memory-merges",
            Shape::ManyFunctions => "many-functions",
            Shape::FoldedLine => "folded-line",
            Shape::ManyLoops => "many-loops",
            Shape::NestedCounters => "nested-counters",
            Shape::NestedResults => "nested-results",
            Shape::ExitLadder => "exit-ladder",
            Shape::WideMerge => "wide-merge",
            Shape::SharedValue => "shared-value",
            Shape::DecidedBranches => "decided-branches",
            Shape::FarJumps => "far-jumps",
            Shape::LiveVectors => "live-vectors",
            Shape::ManyCasts => "many-casts",
            Shape::ManyHandlers => "many-handlers",
            Shape::NestedHandlers => "nested-handlers",
        }
    }

    /// Whether the module needs no more than the first version of WebAssembly.
    pub fn is_basic(self) -> bool {
        !matches!(self, Shape::LiveVectors | Shape::ManyCasts | Shape::ManyHandlers | Shape::NestedHandlers)
    }

    /// The binary module of this shape at `size`.
    pub fn module(self, size: u32) -> Vec<u8> {
        let size = size.max(1);
        let body = match self {
            Shape::StraightLine => bodies::straight_line,
            Shape::ManyBlocks => bodies::many_blocks,
            Shape::DeepNesting => bodies::deep_nesting,
            Shape::BranchTable => bodies::branch_table,
            Shape::LiveValues => bodies::live_values,
            Shape::SelectChain => bodies::select_chain,
            Shape::MemoryMerges => bodies::memory_merges,
            Shape::ManyFunctions => {
                return assemble((0..size).map(|index| function(0, |f| bodies::tree_node(f, index, size))));
            }
            Shape::FoldedLine => bodies::folded_line,
            Shape::ManyLoops => bodies::many_loops,
            Shape::NestedCounters => bodies::nested_counters,
            Shape::NestedResults => bodies::nested_results,
            Shape::ExitLadder => bodies::exit_ladder,
            Shape::WideMerge => bodies::wide_merge,
            Shape::SharedValue => bodies::shared_value,
            Shape::DecidedBranches => bodies::decided_branches,
            Shape::FarJumps => bodies::far_jumps,
            Shape::LiveVectors => bodies::live_vectors,
            Shape::ManyCasts => return texts::many_casts(size),
            Shape::ManyHandlers => return texts::many_handlers(size),
            Shape::NestedHandlers => return texts::nested_handlers(size),
        };
        let more_locals: u32 = match self {
            Shape::NestedCounters => size,
            Shape::FarJumps => bodies::JUMPING_LOCALS,
            _ => 0,
        };
        assemble([function(more_locals, |f| body(f, size))].into_iter())
    }
}

/// A function that runs `body` and returns `X + Y`.
fn function(more_locals: u32, body: impl FnOnce(&mut InstructionSink)) -> Function {
    let mut function = Function::new([(SCRATCH_LOCALS + more_locals, ValType::I32)]);
    let f = &mut function.instructions();
    f.local_get(X).local_set(Y);
    body(f);
    f.local_get(X).local_get(Y).i32_add().end();
    function
}

/// A module of `functions`, of which the first is `run`.
fn assemble(functions: impl Iterator<Item = Function>) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32], [ValType::I32]);
    types.ty().function([], []);
    let (mut signatures, mut code) = (FunctionSection::new(), CodeSection::new());
    for function in functions {
        signatures.function(0);
        code.function(&function);
    }
    let mut exports = ExportSection::new();
    exports.export("run", ExportKind::Func, 0).export("_start", ExportKind::Func, code.len());
    exports.export("memory", ExportKind::Memory, 0);
    let mut start = Function::new([]);
    start.instructions().i32_const(0).i32_const(0).i32_load(slot(0)).call(0).i32_store(slot(0)).end();
    signatures.function(1);
    code.function(&start);
    let mut memories = MemorySection::new();
    memories.memory(MemoryType { minimum: 64, maximum: None, memory64: false, shared: false, page_size_log2: None });
    let mut module = Module::new();
    module.section(&types).section(&signatures).section(&memories).section(&exports).section(&code);
    module.finish()
}
