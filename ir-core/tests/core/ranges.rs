use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::range::{Comparison, Range, implies, refine, transfer};
use shoreline_ir_core::rules::evaluate;
use shoreline_ir_core::{Opcode, Operator, Type, Width};

use crate::expressions::{ARITHMETIC, COMPARISONS, DIVISIONS, edgy, seeded};

/// A value, and a range that holds it.
fn sample(random: &mut ChaCha8Rng, ty: Type) -> (u64, Range) {
    let (value, other) = (edgy(random, ty), edgy(random, ty));
    let widened = Range::constant(ty, value).join(Range::constant(ty, other));
    (value, if other.is_multiple_of(3) { Range::constant(ty, value) } else { widened })
}

#[test]
fn a_result_lies_in_the_range_that_transfer_gives() {
    let random = &mut seeded(3);
    for ty in [Type::I32, Type::I64].repeat(5_000) {
        let ((a, left), (b, right)) = (sample(random, ty), sample(random, ty));
        let arithmetic = ARITHMETIC.into_iter().chain(DIVISIONS).map(|opcode| Operator::new(opcode, ty));
        for op in arithmetic.chain(COMPARISONS.map(|opcode| Operator::compare(opcode, ty))) {
            let is_inside = |result| transfer(op, &[left, right]).contains(op.ty.signed(result));
            assert!(evaluate(op, &[a, b]).is_none_or(is_inside), "{op} of {a} in {left:?} and {b} in {right:?}");
        }
        let resizes = if ty == Type::I32 {
            [(Opcode::ExtendS, Type::I64), (Opcode::ExtendU, Type::I64)]
        } else {
            [(Opcode::Wrap, Type::I32), (Opcode::Clz, ty)]
        };
        for op in resizes
            .map(|(opcode, to)| Operator::new(opcode, to))
            .into_iter()
            .chain([Operator::sign_extend(ty, Width::S8)])
        {
            assert!(
                transfer(op, &[left]).contains(op.ty.signed(evaluate(op, &[a]).unwrap())),
                "{op} of {a} in {left:?}"
            );
        }
    }
}

#[test]
fn what_a_comparison_refines_and_implies_is_true() {
    let (random, ty) = (&mut seeded(4), Type::I32);
    let mut decided = 0;
    for _ in 0..5_000 {
        let ((a, left), (b, right)) = (sample(random, ty), sample(random, ty));
        for op in COMPARISONS.map(|opcode| Operator::compare(opcode, ty)) {
            let holds = evaluate(op, &[a, b]) == Some(1);
            let refined = refine(op, holds, left, right);
            assert!(refined.0.contains(ty.signed(a)) && refined.1.contains(ty.signed(b)), "{op} of {a} and {b}");
            for (opcode, order) in COMPARISONS.into_iter().flat_map(|opcode| [(opcode, [0, 1]), (opcode, [1, 0])]) {
                let asked = Comparison { op: Operator::compare(opcode, ty), left: order[0], right: order[1] };
                let natural = refined.0.is_non_negative() && refined.1.is_non_negative();
                if let Some(answer) = implies(Comparison { op, left: 0, right: 1 }, holds, asked, natural) {
                    decided += 1;
                    assert_eq!(evaluate(asked.op, &order.map(|side| [a, b][side])), Some(u64::from(answer)));
                }
            }
        }
    }
    assert!(decided > 50_000);
}

#[test]
fn a_counter_that_is_tested_after_its_increment_stays_non_negative() {
    let (ty, one) = (Type::I32, Range::new(1, 1));
    let mut counter = Range::new(0, 0);
    for _ in 0..3 {
        let next = transfer(Operator::new(Opcode::Add, ty), &[counter, one]);
        counter = counter.widen(refine(Operator::compare(Opcode::LtS, ty), true, next, Range::full(ty)).0, ty);
    }
    assert_eq!(counter, Range::new(0, i64::from(i32::MAX) - 1));
}
