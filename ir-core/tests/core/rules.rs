use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::lowering::lower;
use shoreline_ir_core::rules::evaluate;
use shoreline_ir_core::{Opcode, Operator, Rewriter, Type, Value, Width};

use crate::expressions::{ARITHMETIC, COMPARISONS, DIVISIONS, Expressions, edgy, seeded};

fn expression(graph: &mut Expressions, random: &mut ChaCha8Rng, leaves: &[Value; 4], ty: Type, depth: u32) -> Value {
    let kind = if depth == 0 { 0 } else { random.random_range(0..9) };
    let other = if ty == Type::I32 { Type::I64 } else { Type::I32 };
    let (op, operands) = match kind {
        0 if random.random() => return graph.constant(ty, edgy(random, ty)),
        0 => return leaves[usize::from(ty == Type::I64) * 2 + random.random_range(0..2)],
        1 if ty == Type::I32 => (Operator::new(Opcode::Wrap, ty), vec![other]),
        1 => (Operator::new(*[Opcode::ExtendS, Opcode::ExtendU].choose(random).unwrap(), ty), vec![other]),
        2 => (Operator::sign_extend(ty, *[Width::S8, Width::S16].choose(random).unwrap()), vec![ty]),
        3 => (Operator::new(Opcode::Select, ty), vec![Type::I32, ty, ty]),
        4 | 5 if ty == Type::I32 => {
            let compared = if kind == 4 { ty } else { other };
            (Operator::compare(*COMPARISONS.choose(random).unwrap(), compared), vec![compared; 2])
        }
        _ => (Operator::new(*ARITHMETIC.choose(random).unwrap(), ty), vec![ty; 2]),
    };
    let mut operand = |(position, ty)| {
        let depth = if position > 0 && random.random() { 0 } else { depth - 1 };
        expression(graph, random, leaves, ty, depth)
    };
    let inputs: Vec<Value> = operands.into_iter().enumerate().map(&mut operand).collect();
    graph.emit(op, &inputs)
}

#[test]
fn rewriting_keeps_the_value_of_integer_expressions() {
    let mut shrunk = 0;
    for seed in 0..20_000 {
        let [(plain, before), (folded, after)] = [Expressions::default(), Expressions::folding()].map(|mut graph| {
            let leaves =
                [0, 1, 2, 3].map(|index| graph.parameter(index, if index < 2 { Type::I32 } else { Type::I64 }));
            let root = expression(&mut graph, &mut seeded(seed), &leaves, [Type::I32, Type::I64][seed as usize % 2], 3);
            (graph, root)
        });
        shrunk += usize::from(plain.code.opcode(before) != folded.code.opcode(after));
        let random = &mut seeded(!seed);
        for _ in 0..4 {
            let parameters = [Type::I32, Type::I32, Type::I64, Type::I64].map(|ty| edgy(random, ty));
            assert_eq!(plain.evaluate(before, &parameters), folded.evaluate(after, &parameters), "seed {seed}");
        }
    }
    assert!(shrunk > 2_000, "the rules changed only {shrunk} expressions");
}

#[test]
fn division_by_a_constant_needs_no_division_and_is_exact() {
    let random = &mut seeded(1);
    for round in 0..8_000u64 {
        let (ty, opcode) = ([Type::I32, Type::I64][round as usize % 2], DIVISIONS[round as usize / 2 % 4]);
        let divisor = if round < 2_000 { round / 8 + 1 } else { edgy(random, ty) };
        if divisor == 0 || (opcode == Opcode::DivS && divisor == ty.mask()) {
            continue;
        }
        let mut graph = Expressions::folding();
        let inputs = [graph.parameter(0, ty), graph.constant(ty, divisor)];
        let result = graph.emit(Operator::new(opcode, ty), &inputs);
        assert!(graph.code.values().all(|value| !DIVISIONS.contains(&graph.code.opcode(value))));
        for _ in 0..24 {
            // A wrong multiplier shows first just below a large multiple of the divisor.
            let any = edgy(random, ty);
            for x in [any, (any - any % divisor).wrapping_sub(1) & ty.mask()] {
                let (signed_x, signed_divisor) = (ty.signed(x), ty.signed(divisor));
                let expected = match opcode {
                    Opcode::DivS => (signed_x / signed_divisor) as u64,
                    Opcode::RemS => signed_x.wrapping_rem(signed_divisor) as u64,
                    Opcode::DivU => x / divisor,
                    _ => x % divisor,
                };
                assert_eq!(
                    graph.evaluate(result, &[x]),
                    Some(expected & ty.mask()),
                    "{opcode:?}.{ty} {x} by {divisor}"
                );
            }
        }
    }
}

#[test]
fn lowered_conversions_agree_with_rusts_casts() {
    let random = &mut seeded(2);
    for (integer, float) in [Type::I32, Type::I64].into_iter().flat_map(|ty| [(ty, Type::F32), (ty, Type::F64)]) {
        let conversions = [
            (Opcode::SaturateS, float, integer),
            (Opcode::SaturateU, float, integer),
            (Opcode::ConvertU, integer, float),
        ];
        for op in conversions.map(|(opcode, from, to)| Operator::convert(opcode, from, to)) {
            let mut graph = Expressions::folding();
            let input = graph.parameter(0, op.operand_type());
            let result = lower(&mut graph, op, &[input]);
            for _ in 0..2_000 {
                let near_limit =
                    edgy(random, Type::I64) as i64 as f64 * [1.0, 2.0, f64::NAN][random.random_range(0..3)] + 0.5;
                let bits = match op.operand_type() {
                    Type::F32 => u64::from((near_limit as f32).to_bits()),
                    Type::F64 => near_limit.to_bits(),
                    ty => edgy(random, ty),
                };
                assert_eq!(graph.evaluate(result, &[bits]), evaluate(op, &[bits]), "{op} of {bits:#x}");
            }
        }
    }
}
