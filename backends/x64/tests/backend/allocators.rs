//! What must be the same under both allocators, and what regalloc2 must be told to do well.

use shoreline_backend_x64::{Backend, Features, disassemble};
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::switches::Allocator;
use shoreline_ir_core::{Convention, Counter, Likelihood, Meter, MeterOptions, Operator, Value};

use crate::builder::{ALLOCATORS, Builder, Program};
use crate::machine::{MIX_PARAMETERS, run};

/// Spills, reloads and moves.
fn copies(program: &Program, allocator: Allocator) -> [u64; 3] {
    let mut meter = Meter::new(MeterOptions { verify: true, count: true, ..MeterOptions::default() });
    program.try_compile(&mut Backend::default(), Features::BASELINE, allocator, &mut meter).unwrap();
    let records = meter.take_records();
    let total = |counter: Counter| records.iter().map(|(_, record)| record.counters[counter as usize]).sum();
    [Counter::Spills, Counter::Reloads, Counter::Moves].map(total)
}

fn listing(program: &Program, allocator: Allocator) -> Vec<String> {
    let text = disassemble(&program.compile(&mut Backend::default(), Features::BASELINE, allocator));
    text.lines().map(|line| line[8..].to_owned()).collect()
}

/// The linear scan leaves these copies to the instructions, and regalloc2 asks for them.
#[test]
fn the_copies_for_tied_and_fixed_operands_count_under_both_allocators() {
    for opcode in [Sub, Xor, Shl, QuotientU, ModuloS] {
        let mut builder = Builder::new(Convention::Wasm, &[I32, I32], I32);
        let (a, b) = (builder.parameter(0), builder.parameter(1));
        let first = builder.op(opcode, I32, &[a, b]);
        let second = builder.op(Sub, I32, &[a, first]);
        let third = builder.op(Sub, I32, &[b, second]);
        let program = builder.finish(&[third]);
        for allocator in ALLOCATORS {
            let code = listing(&program, allocator);
            let moves = code.iter().filter(|line| line.starts_with("mov ")).count() as u64;
            assert!(moves >= 2, "{code:?}");
            assert_eq!(copies(&program, allocator), [0, 0, moves], "{allocator:?}: {code:?}");
        }
    }
}

/// More products are live than there are registers, and they share one wide constant.
#[test]
fn spills_and_reloads_are_the_stores_and_loads_of_the_frame_and_constants_are_not_among_them() {
    let mut builder = Builder::new(Convention::Wasm, &[I64], I64);
    let mut value = builder.parameter(0);
    let wide = builder.constant(I64, 0x1234_5678_9abc);
    let mut values = Vec::new();
    for _ in 0..20 {
        value = builder.op(Sub, I64, &[wide, value]);
        values.push(value);
    }
    let result = values.into_iter().rev().reduce(|rest, value| builder.op(Sub, I64, &[value, rest])).unwrap();
    let program = builder.finish(&[result]);
    for allocator in ALLOCATORS {
        let code = listing(&program, allocator);
        let count = |test: fn(&str) -> bool| code.iter().filter(|line| test(line)).count() as u64;
        let stores = count(|line| line.starts_with("mov [rsp"));
        let loads = count(|line| line.starts_with("mov r") && line.contains("[rsp"));
        assert!((7..=12).contains(&stores), "{allocator:?}: {code:?}");
        assert_eq!(copies(&program, allocator)[..2], [stores, loads], "{allocator:?}: {code:?}");
    }
}

/// The accumulator is the right operand, and both operands die.
#[test]
fn a_sum_in_a_loop_needs_no_move() {
    let mut builder = Builder::new(Convention::Wasm, &[I32, I32], I32);
    let (count, start) = (builder.parameter(0), builder.parameter(1));
    let entry = builder.goto();
    let header = builder.begin(&[entry]);
    let (counter, sum) = (builder.op(Phi, I32, &[count, count]), builder.op(Phi, I32, &[start, start]));
    let term = builder.op(Popcnt, I32, &[counter]);
    let next_sum = builder.op(Xor, I32, &[term, sum]);
    let one = builder.constant(I32, 1);
    let next = builder.op(Sub, I32, &[counter, one]);
    builder.code.inputs_mut(counter)[1] = next;
    builder.code.inputs_mut(sum)[1] = next_sum;
    let test = builder.end(Operator::branch(Likelihood::Unknown), &[next]);
    builder.begin(&[test]);
    let latch = builder.goto();
    builder.connect(latch, header);
    builder.begin(&[test]);
    let program = builder.finish(&[next_sum]);
    for allocator in ALLOCATORS {
        let code = listing(&program, allocator);
        let mnemonics = code.iter().filter_map(|line| line.split(' ').next());
        let body: Vec<&str> = mnemonics.skip_while(|&name| name != "popcnt").take(4).collect();
        assert_eq!(body, ["popcnt", "xor", "dec", "jne"], "{allocator:?}: {code:?}");
    }
}

#[test]
fn regalloc2_refuses_a_frame_state_past_its_limit_and_then_goes_on() {
    let with_state = |values: usize| {
        let mut builder = Builder::new(Convention::Script, &MIX_PARAMETERS, I64);
        let (condition, result) = (builder.parameter(0), builder.parameter(3));
        let state = builder.op(FrameState, Void, &vec![result; 256]);
        let states = builder.op(FrameState, Void, &vec![state; values / 256]);
        builder.op(DeoptIf, Void, &[condition, states]);
        builder.finish(&[result])
    };
    let mut backend = Backend::default();
    let mut meter = Meter::new(MeterOptions::default());
    let error = with_state(1 << 16).try_compile(&mut backend, Features::V3, Allocator::Regalloc2, &mut meter);
    assert!(error.unwrap_err().0.contains("at most 65,536"));
    assert_eq!(with_state(256).compile(&mut backend, Features::V3, Allocator::Regalloc2).deopt_exits.len(), 1);
}

/// More values cross these blocks than the live sets have bits, and the frame is larger than the stack's slack.
#[test]
fn thousands_of_values_survive_a_branch() {
    const COUNT: u64 = 2500;
    let mut builder = Builder::new(Convention::Wasm, &[I64, I32], I64);
    let (seed, condition) = (builder.parameter(0), builder.parameter(1));
    let multiple = |factor: u64| {
        let factor = builder.constant(I64, factor);
        builder.op(Mul, I64, &[seed, factor])
    };
    let values: Vec<Value> = (1..=COUNT).map(multiple).collect();
    let head = builder.end(Operator::branch(Likelihood::Unknown), &[condition]);
    builder.begin(&[head]);
    builder.end(Operator::new(Return, Void), &[seed]);
    builder.begin(&[head]);
    let sum = values.into_iter().reduce(|sum, value| builder.op(Add, I64, &[sum, value])).unwrap();
    let program = builder.finish(&[sum]);
    for allocator in ALLOCATORS {
        let code = program.compile(&mut Backend::default(), Features::BASELINE, allocator);
        assert_eq!(run(&program.unit, &code, &[7, 0], 0).result, 7 * COUNT * (COUNT + 1) / 2);
    }
}
