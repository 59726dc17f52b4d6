//! The instructions chosen for small functions, as iced-x86 decodes them.

use shoreline_backend_x64::{Backend, Features, disassemble};
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::Type::{F32, I32};
use shoreline_ir_core::switches::Allocator;
use shoreline_ir_core::{Convention, Likelihood, Operator, TrapCode, Value, Width};

use crate::builder::Builder;

/// The code of a function of two integers, with semicolons between its instructions.
fn listing(features: Features, body: impl FnOnce(&mut Builder, Value, Value) -> Value) -> String {
    let mut builder = Builder::new(Convention::Wasm, &[I32, I32], I32);
    builder.unit.is_closed = true;
    let (a, b) = (builder.parameter(0), builder.parameter(1));
    let result = body(&mut builder, a, b);
    let text =
        disassemble(&builder.finish(&[result]).compile(&mut Backend::default(), features, Allocator::LinearScan));
    text.lines().map(|line| &line[8..]).collect::<Vec<_>>().join("; ")
}

fn load(builder: &mut Builder, index: Value) -> Value {
    builder.code.push(Operator::load(I32, Width::U32, 8), &[index])
}

fn store(builder: &mut Builder, index: Value, value: Value) {
    builder.code.push(Operator::store(Width::U32, 8), &[index, value]);
}

#[test]
fn a_shift_and_two_additions_are_one_lea_and_an_unused_product_is_nothing() {
    let code = listing(Features::V3, |builder, a, b| {
        let (two, five) = (builder.constant(I32, 2), builder.constant(I32, 5));
        builder.op(Mul, I32, &[a, a]);
        let scaled = builder.op(Shl, I32, &[b, two]);
        let sum = builder.op(Add, I32, &[a, scaled]);
        builder.op(Add, I32, &[sum, five])
    });
    assert_eq!(code, "lea eax, [rdi+rsi*4+5]; ret");
}

#[test]
fn a_load_an_addition_and_a_store_are_one_instruction() {
    let code = listing(Features::V3, |builder, a, b| {
        let old = load(builder, a);
        let new = builder.op(Add, I32, &[old, b]);
        store(builder, a, new);
        b
    });
    assert_eq!(code, "add [rbx+rdi+8], esi; mov eax, esi; ret");
}

#[test]
fn a_load_is_not_fused_past_a_store_or_a_trap() {
    for is_store in [true, false] {
        let code = listing(Features::V3, |builder, a, b| {
            let old = load(builder, a);
            if is_store {
                store(builder, b, b);
            } else {
                builder.code.push(Operator::trapping(TrapIf, TrapCode::DivideByZero), &[b]);
            }
            builder.op(Xor, I32, &[old, b])
        });
        assert!(code.starts_with("mov eax, [rbx+rdi+8]; "), "{code}");
    }
}

#[test]
fn an_unused_load_stays_and_a_large_offset_does_not_become_negative() {
    let code = listing(Features::V3, |builder, a, _| {
        builder.code.push(Operator::load(I32, Width::U8, u32::MAX), &[a]);
        builder.constant(I32, 0)
    });
    assert_eq!(code, "mov eax, 0xffffffff; lea rax, [rax+rdi]; movzx edi, byte ptr [rbx+rax]; xor eax, eax; ret");
}

#[test]
fn the_baseline_shifts_by_cl_and_bmi_by_any_register() {
    let shift = |builder: &mut Builder, a: Value, b: Value| builder.op(Shl, I32, &[a, b]);
    assert_eq!(listing(Features::V3, shift), "shlx eax, edi, esi; ret");
    assert_eq!(listing(Features::BASELINE, shift), "mov ecx, esi; shl edi, cl; mov eax, edi; ret");
}

#[test]
fn a_counted_loop_branches_on_the_flags_of_its_decrement() {
    let code = listing(Features::V3, |builder, a, b| {
        let entry = builder.goto();
        let header = builder.begin(&[entry]);
        let (counter, one) = (builder.op(Phi, I32, &[a, a]), builder.constant(I32, 1));
        store(builder, counter, b);
        let next = builder.op(Sub, I32, &[counter, one]);
        builder.code.inputs_mut(counter)[1] = next;
        let test = builder.end(Operator::branch(Likelihood::Unknown), &[next]);
        builder.begin(&[test]);
        let latch = builder.goto();
        builder.connect(latch, header);
        builder.begin(&[test]);
        b
    });
    assert_eq!(code, "mov [rbx+rdi+8], esi; dec edi; jne 0; mov eax, esi; ret");
}

#[test]
fn an_access_without_an_offset_sums_its_index_through_the_segment() {
    let with_offset = |offset: u32| {
        listing(Features { segment: true, ..Features::V3 }, |builder, a, b| {
            let (two, five) = (builder.constant(I32, 2), builder.constant(I32, 5));
            let scaled = builder.op(Shl, I32, &[b, two]);
            let sum = builder.op(Add, I32, &[a, scaled]);
            let index = builder.op(Add, I32, &[sum, five]);
            builder.code.push(Operator::load(I32, Width::U32, offset), &[index])
        })
    };
    assert_eq!(with_offset(0), "mov eax, gs:[edi+esi*4+5]; ret");
    assert_eq!(with_offset(8), "lea esi, [rdi+rsi*4+5]; mov eax, [rbx+rsi+8]; ret");
}

#[test]
fn a_choice_between_floats_needs_no_jump() {
    let choose = |comparison: shoreline_ir_core::Opcode| {
        listing(Features::V3, |builder, a, b| {
            let [a, b] = [a, b].map(|bits| builder.code.push(Operator::convert(Bitcast, I32, F32), &[bits]));
            let holds = builder.code.push(Operator::compare(comparison, F32), &[a, b]);
            let chosen = builder.op(Select, F32, &[holds, b, a]);
            builder.code.push(Operator::convert(Bitcast, F32, I32), &[chosen])
        })
    };
    assert!(choose(FLt).contains("vmaxss") && choose(FLe).contains("vblendvps"), "{}", choose(FLe));
}

#[test]
fn the_one_move_of_an_edge_comes_before_its_branch() {
    let code = listing(Features::V3, |builder, a, b| {
        let seven = builder.constant(I32, 7);
        let fork = builder.end(Operator::branch(Likelihood::Unknown), &[a]);
        builder.begin(&[fork]);
        let edge = builder.goto();
        builder.begin(&[fork]);
        let loaded = load(builder, b);
        let arm = builder.goto();
        builder.begin(&[edge, arm]);
        let chosen = builder.op(Phi, I32, &[seven, loaded]);
        builder.op(Sub, I32, &[chosen, b])
    });
    assert_eq!(code, "mov eax, 7; test edi, edi; jne 0xd; mov eax, [rbx+rsi+8]; sub eax, esi; ret");
}
