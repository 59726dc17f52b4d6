//! An operator's text holds all its bits.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::text::{parse, print};
use shoreline_ir_core::vector::{Lanes, Rounding};
use shoreline_ir_core::{
    AliasClass, AliasSet, CallFlags, Field, JsOperation, Likelihood, NumberHint, Operator, TrapCode, Type, Value, Width,
};

/// An operator of each format, with inputs that suit it.
fn operators(random: &mut ChaCha8Rng) -> Vec<(Operator, &'static str)> {
    let number: u32 = random.random::<u32>() >> random.random_range(0..32);
    let (yes, also): (bool, bool) = random.random();
    let width = *[Width::U8, Width::S8, Width::U16, Width::S16, Width::U32, Width::S32].choose(random).unwrap();
    let field = Field { class: AliasClass::nth(random.random()), offset: number & Field::MAX_OFFSET, width };
    let (operation, hint) = (*JsOperation::ALL.choose(random).unwrap(), *NumberHint::ALL.choose(random).unwrap());
    let flags = *CallFlags::ALL.choose(random).unwrap();
    let state = |with, without| if flags == CallFlags::Plain { without } else { with };
    vec![
        (Operator::convert(ConvertU, Type::I32, if yes { Type::F32 } else { Type::F64 }), "i"),
        (Operator::compare(Eq, Type::Tagged), "t, t"),
        (Operator::sign_extend(Type::I32, if yes { Width::S8 } else { Width::S16 }), "i"),
        (Operator::load(Type::I64, width, number).with_opcode(if yes { Load } else { LoadInBounds }), "i"),
        (Operator::store(width, number), "i, i"),
        (Operator::access(LoadField, Type::I32, field), "t"),
        (Operator::access(StoreElement, Type::Void, field), "t, i, i"),
        (Operator::access(StoreField, Type::Void, field).initialising_if(yes), "t, i"),
        (Operator::virtual_field(field, yes), "i"),
        (Operator::virtual_object(number / 2, 16 * random.random_range(0..256)), ""),
        (Operator::allocate(16 * random.random_range(0..256)), ""),
        (Operator::call(if yes { Type::Void } else { Type::F32 }, number), ""),
        (Operator::call_out(CallHelper, Type::Tagged, number, flags), state("s", "")),
        (Operator::call_out(CallCode, Type::Tagged, 0, flags), state("context, s", "context")),
        (Operator::call_pure(Type::F64, number), "i"),
        (Operator::trapping(TrapIf, *TrapCode::ALL.choose(random).unwrap()).negate_if(yes), "i"),
        (Operator::deoptimising(DeoptIf, Type::Void, number).negate_if(yes), "i, s"),
        (Operator::numbered(FrameState, Type::Void, number), "s"),
        (Operator::branch(*Likelihood::ALL.choose(random).unwrap()), "i"),
        (Operator::js_binary(operation, hint, random.random(), number & Operator::MAX_JS_REASON), "t, t, context, s"),
        (Operator::projection(number), ""),
        (Operator::lanewise(VMin, Lanes::F64).relax_if(yes), "v, v"),
        (Operator::on_lane(VExtract, Lanes::U16, number as usize % 8), "v"),
        (Operator::convert_lanes(Lanes::F32, Lanes::I32).relax_if(yes), "v"),
        (Operator::round_lanes(Lanes::F32, *Rounding::ALL.choose(random).unwrap()), "v"),
        (Operator::shuffle(yes.into()), "v, v"),
        (Operator::store(Width::U128, number), "i, v"),
        (Operator::memory_phi(AliasSet::from_summary(!number)), ""),
        (Operator::cast(Operator::compare(*[Ne, LtS, LeU].choose(random).unwrap(), Type::I32), yes, also), "i, i"),
    ]
}

fn read_back(op: Operator, bits: Option<u64>, inputs: &str) -> (Operator, Option<u64>) {
    let text = format!(
        "function (i: i32, t: tagged, v: v128)\nvector 1 0x1f\ns = FrameState\n{} {inputs}",
        print::label(op, bits)
    );
    let functions = parse(&text).unwrap_or_else(|error| panic!("{text}\n{error}"));
    (functions[0].operations[Value(4)].op, functions[0].operations[Value(4)].bits)
}

#[test]
fn operators_and_constants_read_back_bit_for_bit() {
    let mut random = ChaCha8Rng::seed_from_u64(14);
    for _ in 0..200 {
        for (op, inputs) in operators(&mut random) {
            assert_eq!(read_back(op, None, inputs).0.to_bits(), op.to_bits(), "{op}");
        }
        for ty in [Type::I32, Type::I64, Type::F32, Type::F64, Type::Tagged] {
            // Runs of zeros and ones at the top reach the infinities, the NaNs and the subnormals.
            let low: u64 = (random.random::<u64>() & ty.mask()).unbounded_shr(random.random_range(0..=ty.bits()));
            let infinity: u64 = if ty.bits() == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
            for bits in [low, !low & ty.mask(), low | infinity, low | 1 << (ty.bits() - 1)] {
                let op = Operator::new(Const, ty);
                assert_eq!(read_back(op, Some(bits), ""), (op, Some(bits)));
            }
        }
    }
}
