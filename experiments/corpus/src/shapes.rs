//! Modules of any size in the shapes on which compilers turn quadratic.
//!
//! Each module exports `run: [i32] -> [i32]`, which ends for every argument, and a `_start` that calls it. All
//! values depend on the argument or on memory, so that an optimiser cannot fold the shape away.

use serde::{Deserialize, Serialize};
use wasm_encoder::BlockType::Empty;
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, InstructionSink, MemArg, MemorySection,
    MemoryType, Module, TypeSection, ValType,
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
}

/// Locals: the parameter, which also accumulates the result, and two for scratch.
const X: u32 = 0;
const Y: u32 = 1;
const COUNTER: u32 = 2;
const SCRATCH_LOCALS: u32 = 2;

impl Shape {
    pub const ALL: [Shape; 8] = [
        Shape::StraightLine,
        Shape::ManyBlocks,
        Shape::DeepNesting,
        Shape::BranchTable,
        Shape::LiveValues,
        Shape::SelectChain,
        Shape::MemoryMerges,
        Shape::ManyFunctions,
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
        }
    }

    /// The binary module of this shape at `size`.
    pub fn module(self, size: u32) -> Vec<u8> {
        let size = size.max(1);
        let body = match self {
            Shape::StraightLine => straight_line,
            Shape::ManyBlocks => many_blocks,
            Shape::DeepNesting => deep_nesting,
            Shape::BranchTable => branch_table,
            Shape::LiveValues => live_values,
            Shape::SelectChain => select_chain,
            Shape::MemoryMerges => memory_merges,
            Shape::ManyFunctions => return assemble((0..size).map(|index| function(|f| tree_node(f, index, size)))),
        };
        assemble([function(|f| body(f, size))].into_iter())
    }
}

/// A function that runs `body` and returns `X + Y`.
fn function(body: impl FnOnce(&mut InstructionSink)) -> Function {
    let mut function = Function::new([(SCRATCH_LOCALS, ValType::I32)]);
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

/// The word of memory numbered `index`.
fn slot(index: u32) -> MemArg {
    MemArg { offset: u64::from(index) * 4, align: 2, target: Default::default(), ordering: None }
}

/// An odd constant that differs from step to step.
fn constant(step: u32) -> i32 {
    (step.wrapping_add(1).wrapping_mul(0x9E37_79B9) | 1) as i32
}

/// `X = rotl(X, 5) + constant`, which no rule merges with its neighbours.
fn scramble(f: &mut InstructionSink, step: u32) {
    f.local_get(X).i32_const(5).i32_rotl().i32_const(constant(step)).i32_add().local_set(X);
}

/// Pushes one bit of `X`.
fn test_bit(f: &mut InstructionSink, step: u32) {
    f.local_get(X).i32_const(1 << (step % 31)).i32_and();
}

fn straight_line(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        scramble(f, step);
        f.local_get(Y).local_get(X).i32_xor().local_set(Y);
    }
}

fn many_blocks(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        f.block(Empty);
        test_bit(f, step);
        f.br_if(0);
        scramble(f, step);
        f.end();
    }
}

fn deep_nesting(f: &mut InstructionSink, size: u32) {
    for depth in 0..size {
        scramble(f, depth);
        match depth % 3 {
            0 => f.block(Empty).local_get(X).i32_eqz().br_if(0),
            1 => f.local_get(X).i32_const(constant(depth)).i32_ne().if_(Empty),
            _ => f.loop_(Empty),
        };
    }
    for depth in (0..size).rev() {
        if depth % 3 == 2 {
            // All loops share one counter, so that only the innermost repeats.
            f.local_get(COUNTER).i32_const(1).i32_add().local_tee(COUNTER).i32_const(4).i32_lt_u().br_if(0);
        }
        f.end();
    }
}

fn branch_table(f: &mut InstructionSink, size: u32) {
    f.loop_(Empty);
    for _ in 0..=size {
        f.block(Empty);
    }
    f.local_get(X).i32_const(size as i32).i32_rem_u().br_table(0..size, size);
    for target in 0..size {
        f.end();
        scramble(f, target);
        f.br(size - 1 - target);
    }
    f.end();
    f.local_get(COUNTER).i32_const(1).i32_add().local_tee(COUNTER).i32_const(1000).i32_lt_u().br_if(0).end();
}

fn live_values(f: &mut InstructionSink, size: u32) {
    for index in 0..size {
        f.i32_const(0).i32_load(slot(index));
    }
    // The store may alias every load and the first use needs its address, so no load can move down to its use.
    f.local_get(X).i32_const(0x3F_FFFC).i32_and().local_get(X).i32_store(slot(0));
    f.local_get(X).i32_const(0xFFFC).i32_and().i32_load(slot(0));
    for _ in 0..size {
        f.i32_const(5).i32_rotl().i32_add();
    }
    f.local_set(X);
}

fn select_chain(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        f.local_get(X).i32_const(constant(step)).i32_add().local_get(X).local_get(Y).i32_xor();
        test_bit(f, step);
        f.select().local_set(X);
    }
}

fn memory_merges(f: &mut InstructionSink, size: u32) {
    f.local_get(X).i32_const(0xFFC).i32_and().local_set(Y);
    for step in 0..size {
        test_bit(f, step);
        f.if_(Empty).local_get(Y).local_get(X).i32_store(slot(step));
        f.else_().local_get(Y).i32_load(slot(step / 2)).local_get(X).i32_xor().local_set(X).end();
        f.local_get(Y).i32_load(slot(step)).local_get(X).i32_add().local_set(X);
        scramble(f, step);
    }
}

/// The functions form a binary tree, so that a run calls each once on a shallow stack.
fn tree_node(f: &mut InstructionSink, index: u32, size: u32) {
    test_bit(f, index);
    f.if_(Empty);
    scramble(f, index);
    f.end();
    for child in (2 * index + 1..size).take(2) {
        f.local_get(X).call(child).local_set(X);
    }
}
