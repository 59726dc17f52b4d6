//! The code of each shape's functions.

use wasm_encoder::BlockType::{self, Empty};
use wasm_encoder::{InstructionSink, MemArg, ValType};

/// Locals: the parameter, which also accumulates the result, and two for scratch.
pub const X: u32 = 0;
pub const Y: u32 = 1;
const COUNTER: u32 = 2;
pub const SCRATCH_LOCALS: u32 = 2;

/// The word of memory numbered `index`.
pub fn slot(index: u32) -> MemArg {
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

/// Counts in a local, and repeats the innermost loop while that is below `limit`.
fn repeat(f: &mut InstructionSink, counter: u32, limit: i32) {
    f.local_get(counter).i32_const(1).i32_add().local_tee(counter).i32_const(limit).i32_lt_u().br_if(0);
}

pub fn straight_line(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        scramble(f, step);
        f.local_get(Y).local_get(X).i32_xor().local_set(Y);
    }
}

pub fn many_blocks(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        f.block(Empty);
        test_bit(f, step);
        f.br_if(0);
        scramble(f, step);
        f.end();
    }
}

pub fn deep_nesting(f: &mut InstructionSink, size: u32) {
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
            repeat(f, COUNTER, 4);
        }
        f.end();
    }
}

pub fn branch_table(f: &mut InstructionSink, size: u32) {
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
    repeat(f, COUNTER, 1000);
    f.end();
}

pub fn live_values(f: &mut InstructionSink, size: u32) {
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

pub fn select_chain(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        f.local_get(X).i32_const(constant(step)).i32_add().local_get(X).local_get(Y).i32_xor();
        test_bit(f, step);
        f.select().local_set(X);
    }
}

pub fn memory_merges(f: &mut InstructionSink, size: u32) {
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
pub fn tree_node(f: &mut InstructionSink, index: u32, size: u32) {
    test_bit(f, index);
    f.if_(Empty);
    scramble(f, index);
    f.end();
    for child in (2 * index + 1..size).take(2) {
        f.local_get(X).call(child).local_set(X);
    }
}

pub fn folded_line(f: &mut InstructionSink, size: u32) {
    f.i32_const(1);
    for step in 0..size {
        f.i32_const(constant(step)).i32_mul().i32_const(step as i32).i32_xor();
    }
    f.local_set(Y);
}

pub fn many_loops(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        f.i32_const(0).local_set(COUNTER).loop_(Empty);
        scramble(f, step);
        repeat(f, COUNTER, 5);
        f.end();
    }
}

/// Needs `size` more locals.
pub fn nested_counters(f: &mut InstructionSink, size: u32) {
    let counter = |depth: u32| SCRATCH_LOCALS + 1 + depth;
    for depth in 0..size {
        f.local_get(COUNTER).local_set(counter(depth)).loop_(Empty);
        f.local_get(X).local_get(Y).i32_xor().local_set(X);
        scramble(f, depth);
    }
    // Every loop gets a phi for this local, and none needs it.
    f.local_get(Y).local_set(Y);
    // The counters step by a number that keeps growing, so only the innermost few loops repeat.
    f.local_get(COUNTER).i32_const(1).i32_add().local_set(COUNTER);
    for depth in (0..size).rev() {
        f.local_get(counter(depth)).local_get(COUNTER).i32_add().local_tee(counter(depth));
        f.i32_const(9).i32_lt_u().br_if(0).end();
    }
}

pub fn nested_results(f: &mut InstructionSink, size: u32) {
    f.loop_(Empty);
    for depth in 0..size {
        f.block(BlockType::Result(ValType::I32));
        scramble(f, depth);
        f.local_get(X).local_get(X).i32_const(0x3FF).i32_and().i32_eqz().br_if(0).drop();
    }
    f.local_get(X);
    for depth in 0..size {
        f.end().i32_const(constant(depth)).i32_mul();
    }
    f.local_set(X);
    repeat(f, COUNTER, 4);
    f.end();
}

pub fn exit_ladder(f: &mut InstructionSink, size: u32) {
    (0..size).for_each(|_| _ = f.block(Empty));
    for step in 0..size {
        scramble(f, step);
        f.i32_const(0).local_get(X).i32_store(slot(step));
        f.local_get(X).i32_const(0x3FF).i32_and().i32_eqz().br_if(step);
    }
    for step in 0..size {
        f.end().i32_const(0).i32_load(slot(step)).local_get(X).i32_xor().local_set(X);
        scramble(f, size + step);
    }
}

pub fn wide_merge(f: &mut InstructionSink, size: u32) {
    f.block(Empty);
    for step in 0..size {
        scramble(f, step);
        f.i32_const(0).local_get(X).i32_store(slot(1)).i32_const(0).i32_load(slot(1)).local_set(Y);
        f.local_get(X).i32_const(0x3FF).i32_and().i32_eqz().br_if(0);
    }
    f.end();
}

pub fn shared_value(f: &mut InstructionSink, size: u32) {
    for step in 0..size {
        test_bit(f, step);
        f.if_(Empty).local_get(Y).i32_const(16).i32_add().local_get(X).i32_xor().local_set(X).end();
        scramble(f, step);
    }
}

pub fn decided_branches(f: &mut InstructionSink, size: u32) {
    f.local_get(X).i32_const(7).i32_and().local_set(Y).block(Empty);
    for step in 0..size {
        scramble(f, step);
        f.i32_const(0).local_get(X).i32_store(slot(step));
        f.local_get(Y).i32_const(step as i32 + 7).i32_eq().br_if(0);
    }
    f.end();
}

/// How many more locals [`far_jumps`] needs.
pub const JUMPING_LOCALS: u32 = 6;

/// The choices come from a generator with a fixed seed, so a size always gives the same function.
pub fn far_jumps(f: &mut InstructionSink, size: u32) {
    let mut state: u64 = 18;
    let mut below = |limit: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((state >> 32) * u64::from(limit)) >> 32) as u32
    };
    let mut is_loop: Vec<bool> = Vec::new();
    for step in 0..2 * size {
        let [changed, read]: [u32; 2] = [(); 2].map(|()| SCRATCH_LOCALS + 1 + below(JUMPING_LOCALS));
        scramble(f, step);
        f.local_get(read).local_get(X).i32_xor().local_set(changed);
        if step < size {
            let kind: u32 = below(3);
            match kind {
                0 => f.block(Empty),
                1 => f.local_get(read).i32_const(constant(step)).i32_ne().if_(Empty),
                _ => f.loop_(Empty),
            };
            is_loop.push(kind == 2);
        }
        let label: u32 = below(is_loop.len() as u32);
        if is_loop[is_loop.len() - 1 - label as usize] {
            // All loops share one counter, so that the function ends.
            f.local_get(COUNTER).i32_const(1).i32_add().local_tee(COUNTER).i32_const(4).i32_lt_u();
        } else {
            f.local_get(changed).i32_const(0xFFF).i32_and().i32_const(step as i32 % 0x1000).i32_eq();
        }
        f.br_if(label);
        if step >= size {
            is_loop.pop();
            f.end();
        }
    }
    for local in (SCRATCH_LOCALS + 1..).take(JUMPING_LOCALS as usize) {
        f.local_get(Y).local_get(local).i32_add().local_set(Y);
    }
}

pub fn live_vectors(f: &mut InstructionSink, size: u32) {
    const INTERLEAVE: [u8; 16] = [0, 17, 2, 19, 5, 20, 7, 22, 8, 25, 10, 27, 13, 28, 15, 30];
    for index in 0..size {
        f.i32_const(0).v128_load(slot(index)).local_get(X).i32x4_splat().i32x4_add();
        test_bit(f, index);
        f.if_(Empty).local_get(X).i32_const(0xFFFC).i32_and().local_get(X).i32_store(slot(0)).end();
        scramble(f, index);
    }
    f.local_get(X).i32x4_splat();
    for step in 0..size {
        f.v128_const(i128::from(constant(step)) * 0x1_0000_0001).i16x8_mul().i8x16_shuffle(INTERLEAVE);
    }
    f.i32x4_extract_lane(1).local_set(X);
}
