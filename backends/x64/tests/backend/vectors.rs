//! Vectors: random programs against the evaluator that folds constants, and the code of small functions.

use shoreline_backend_x64::{Backend, Features, disassemble};
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::Type::{F32, F64, I32, V128};
use shoreline_ir_core::switches::Allocator;
use shoreline_ir_core::vector::{self, Lanes, Shuffle};
use shoreline_ir_core::{BlockId, Convention, Id, Operator, Value, Width, rules, vector_opcodes};

use crate::builder::{ALLOCATORS, Builder, Program};
use crate::interpreter::address;
use crate::machine::{MEMORY_BYTES, mix, run};
use crate::random_programs::seeds;
use crate::vector_generator::{generate, operators};

/// The memory that a program leaves.
fn interpret(Program { unit, function }: &Program, arguments: &[u64]) -> Vec<u8> {
    let (code, mut words) = (&function.code, arguments.iter());
    let mut argument = |count: u32| (0..count).map(|half| u128::from(*words.next().unwrap()) << (64 * half)).sum();
    let arguments: Vec<u128> = unit.parameters.iter().map(|ty| argument(ty.words())).collect();
    let (mut memory, mut values) = (vec![0; MEMORY_BYTES], vec![0u128; code.len()]);
    let (mut block, mut previous) = (BlockId(0), BlockId::NONE);
    loop {
        let before = values.clone();
        for value in function.values(block) {
            let op = code.operator(value);
            let inputs: Vec<u128> = code.inputs(value).iter().map(|input| values[input.index()]).collect();
            let scalars: Vec<u64> = inputs.iter().map(|&bits| bits as u64).collect();
            let place = || address(op, &scalars)..address(op, &scalars) + op.width().bytes() as usize;
            values[value.index()] = match op.opcode {
                Const if op.ty == V128 => unit.vectors.get(code.constant(value).unwrap() as u32),
                Const => code.constant(value).unwrap().into(),
                Param => arguments[op.parameter_index()],
                Phi => before[code.inputs(value)[usize::from(function.predecessors(block)[1] == previous)].index()],
                Context | Allocate => 0,
                Select => inputs[if inputs[0] != 0 { 1 } else { 2 }],
                Load | LoadElement => memory[place()].iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
                Store | StoreElement => {
                    memory[place()].copy_from_slice(&inputs[inputs.len() - 1].to_le_bytes()[..place().len()]);
                    0
                }
                Call => (mix(&scalars) as u32).into(),
                Goto | Branch => {
                    (previous, block) = (block, function.successors(block)[usize::from(inputs == [0])]);
                    0
                }
                Return => return memory,
                VMulAdd => {
                    let apply =
                        |opcode, a, b| vector::evaluate(op.with_opcode(opcode), &[a, b], &unit.vectors).unwrap();
                    apply(VAdd, apply(VMul, inputs[0], inputs[1]), inputs[2])
                }
                _ if matches!(op.opcode, vector_opcodes!()) => vector::evaluate(op, &inputs, &unit.vectors).unwrap(),
                _ => rules::evaluate(op, &scalars).unwrap().into(),
            };
        }
    }
}

#[test]
fn vector_functions_agree_with_the_evaluator() {
    let (mut backend, operators, host) = (Backend::default(), operators(), Features::host().unwrap());
    for seed in seeds().step_by(2) {
        let (program, arguments) = generate(seed, &operators);
        let expected = interpret(&program, &arguments);
        let mut levels = [Features::BASELINE, host, Features { avx2: false, ..host }];
        levels.rotate_left(seed as usize % 3);
        for (allocator, features) in ALLOCATORS.into_iter().zip(levels) {
            let code = program.compile(&mut backend, features, allocator);
            let is_right = run(&program.unit, &code, &arguments, 0).memory == expected;
            assert!(
                is_right,
                "{}{}seed {seed} with {allocator:?} and {features:?}",
                program.function,
                disassemble(&code)
            );
        }
    }
}

/// The instructions of a function of two vectors and an index, without its `ret`.
fn listing(features: Features, body: impl FnOnce(&mut Builder, [Value; 3]) -> Value) -> String {
    let mut builder = Builder::new(Convention::Wasm, &[V128, V128, I32], V128);
    let parameters = [0, 1, 2].map(|number| builder.parameter(number));
    let result = body(&mut builder, parameters);
    let text =
        disassemble(&builder.finish(&[result]).compile(&mut Backend::default(), features, Allocator::LinearScan));
    text.lines().map(|line| &line[8..]).take_while(|&line| line != "ret").collect::<Vec<_>>().join("; ")
}

#[test]
fn the_usual_shuffles_are_one_instruction() {
    for (bytes, lanes, expected) in [
        (4, &[3, 2, 1, 0][..], "vpshufd xmm0, xmm0, 0x1b"),
        (2, &[4, 12, 5, 13, 6, 14, 7, 15], "vpunpckhwd xmm0, xmm0, xmm1"),
        (8, &[2, 0], "vpunpcklqdq xmm0, xmm1, xmm0"),
        (4, &[1, 2, 3, 4], "vpalignr xmm0, xmm1, xmm0, 4"),
        (4, &[0, 2, 4, 6], "vshufps xmm0, xmm0, xmm1, 0x88"),
        (4, &[0, 5, 2, 7], "vblendps xmm0, xmm0, xmm1, 0xa"),
        (4, &[0, 1, 5, 3], "vinsertps xmm0, xmm0, xmm1, 0x60"),
        (2, &[1, 0, 3, 2, 4, 5, 6, 7], "vpshuflw xmm0, xmm0, 0xb1"),
    ] {
        let code = listing(Features::V3, |builder, [a, b, _]| {
            let mask = builder.unit.vectors.add(Shuffle::of_lanes(bytes, &|lane| lanes[lane]).to_bits());
            builder.code.push(Operator::shuffle(mask), &[a, b])
        });
        assert_eq!(code, expected);
    }
}

#[test]
fn only_avx_reads_a_whole_vector_from_unaligned_memory() {
    let sum = |builder: &mut Builder, [a, _, index]: [Value; 3]| {
        let loaded = builder.code.push(Operator::load(V128, Width::U128, 1), &[index]);
        builder.code.push(Operator::lanewise(VAdd, Lanes::I16), &[loaded, a])
    };
    assert_eq!(listing(Features::V3, sum), "vpaddw xmm0, xmm0, [rbx+rdi+1]");
    assert_eq!(listing(Features::BASELINE, sum), "movups xmm15, [rbx+rdi+1]; paddw xmm0, xmm15");
}

#[test]
fn accesses_to_lanes_are_one_instruction() {
    let splat = listing(Features::V3, |builder, [_, _, index]| {
        let loaded = builder.code.push(Operator::load(F32, Width::U32, 0), &[index]);
        builder.code.push(Operator::lanewise(VSplat, Lanes::F32), &[loaded])
    });
    assert_eq!(splat, "vbroadcastss xmm0, [rbx+rdi]");
    let extended = listing(Features::BASELINE, |builder, [_, _, index]| {
        let inputs = [builder.constant(V128, 0), builder.code.push(Operator::load(F64, Width::U64, 0), &[index])];
        let low = builder.code.push(Operator::on_lane(VReplace, Lanes::F64, 0), &inputs);
        builder.code.push(Operator::lanewise(VExtendLow, Lanes::U8), &[low])
    });
    assert_eq!(extended, "pmovzxbw xmm0, [rbx+rdi]");
    let stored = listing(Features::BASELINE, |builder, [a, _, index]| {
        let lane = builder.code.push(Operator::on_lane(VExtract, Lanes::U16, 5), &[a]);
        builder.code.push(Operator::store(Width::U16, 0), &[index, lane]);
        a
    });
    assert_eq!(stored, "pextrw [rbx+rdi], xmm0, 5");
}

#[test]
fn a_test_of_vectors_sets_the_flags_for_its_user() {
    let code = listing(Features::V3, |builder, [a, b, _]| {
        let shared = builder.op(VAnd, V128, &[a, b]);
        let any = builder.op(VAnyTrue, I32, &[shared]);
        builder.op(Select, V128, &[any, b, a])
    });
    assert!(code.starts_with("vptest xmm0, xmm1; je "), "{code}");
}
