//! The rules for vectors, and their pool.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::vector::{self, Lanes, ONES, Pool, Shuffle};
use shoreline_ir_core::{Format, Input, Opcode, Operator, Rewriter, Type, Value, rules, vector_opcodes};

use crate::expressions::{Expressions, edgy, seeded};

const PARAMETERS: [Type; 6] = [Type::V128, Type::V128, Type::I32, Type::I64, Type::F32, Type::F64];
/// Those that have rules.
const OPCODES: [Opcode; 25] = [
    VAdd, VSub, VMul, VAddSat, VSubSat, VMin, VMax, VAverage, VShl, VShr, VEq, VLt, VLe, VAnd, VOr, VXor, VXor,
    VAndNot, VSelect, VSplat, VReplace, VReplace, VShuffle, VShuffle, VSwizzle,
];

fn bits(random: &mut ChaCha8Rng) -> u128 {
    let (lanes, any): (Lanes, u128) = (*Lanes::ALL.choose(random).unwrap(), random.random());
    let bytes = Lanes::U8.build(&|lane| Lanes::U8.get(any, lane) % 2 * 0xff);
    *[0, ONES, ONES, any, bytes, lanes.splat(1 << (any % 8)), any & Lanes::U8.splat(0x9f)].choose(random).unwrap()
}

fn operator(graph: &Expressions, random: &mut ChaCha8Rng, opcode: Opcode, ty: Type) -> Operator {
    let is_relaxed = !opcode.possible_lanes(true).is_empty() && random.random();
    let lanes = opcode.possible_lanes(is_relaxed).iter().filter(|lanes| ty == Type::V128 || lanes.scalar() == ty);
    let lanes = lanes.copied().collect::<Vec<_>>().choose(random).copied();
    match (opcode.format(), lanes) {
        (Format::Lanes, Some(lanes)) => Operator::lanewise(opcode, lanes).relax_if(is_relaxed),
        (Format::Lane, Some(lanes)) => Operator::on_lane(opcode, lanes, random.random_range(0..2)),
        (Format::Shuffle, _) => {
            let (bytes, sources): (usize, [u8; 16]) = (1 << random.random_range(0..4), random.random());
            let mask = Shuffle::of_lanes(bytes, &|lane| usize::from(sources[lane]) % (32 / bytes));
            Operator::shuffle(graph.unit().vectors.add([mask, mask.of_first()].choose(random).unwrap().to_bits()))
        }
        _ => Operator::new(opcode, ty),
    }
}

fn expression(graph: &mut Expressions, random: &mut ChaCha8Rng, ty: Type, depth: u32) -> Value {
    let opcode = match (depth, random.random_range(0..8), ty) {
        (_, 0, Type::V128) | (0, 1..3, Type::V128) => {
            return graph.constant(ty, graph.unit().vectors.add(bits(random)).into());
        }
        (_, 0, _) => return graph.constant(ty, edgy(random, ty)),
        (0, ..) | (_, 1, _) => {
            let fitting: Vec<_> = (0..PARAMETERS.len()).filter(|&index| PARAMETERS[index] == ty).collect();
            return Value(*fitting.choose(random).unwrap() as u32);
        }
        (_, 2, Type::I32) => And,
        (_, _, Type::V128) => *OPCODES.choose(random).unwrap(),
        _ => VExtract,
    };
    let (op, mut inputs) = (operator(graph, random, opcode, ty), Vec::new());
    for input in opcode.inputs() {
        let ty = match input {
            Input::Lane => op.lanes().scalar(),
            Input::I32 => Type::I32,
            Input::V128 => Type::V128,
            _ => ty,
        };
        let depth = if inputs.is_empty() || random.random() { depth - 1 } else { 0 };
        inputs.push(expression(graph, random, ty, depth));
    }
    graph.emit(op, &inputs)
}

fn evaluate(graph: &Expressions, value: Value, parameters: &[u128]) -> u128 {
    let (op, pool) = (graph.code.operator(value), &graph.unit().vectors);
    let inputs: Vec<u128> = graph.code.inputs(value).iter().map(|&input| evaluate(graph, input, parameters)).collect();
    match op.opcode {
        Const if op.ty == Type::V128 => pool.get(graph.code.constant(value).unwrap() as u32),
        Const => graph.code.constant(value).unwrap().into(),
        Param => parameters[op.parameter_index()],
        vector_opcodes!() => vector::evaluate(op, &inputs, pool).unwrap(),
        _ => rules::evaluate(op, &inputs.iter().map(|&bits| bits as u64).collect::<Vec<_>>()).unwrap().into(),
    }
}

#[test]
fn rewriting_keeps_the_value_of_vector_expressions() {
    let mut changed = 0;
    for seed in 0..10_000 {
        let [(plain, before), (folded, after)] = [Expressions::default(), Expressions::folding()].map(|mut graph| {
            (0..).zip(PARAMETERS).for_each(|(index, ty)| _ = graph.parameter(index, ty));
            let ty = if seed % 3 == 0 { PARAMETERS[seed as usize / 3 % PARAMETERS.len()] } else { Type::V128 };
            let root = expression(&mut graph, &mut seeded(seed), ty, 3);
            (graph, root)
        });
        changed += usize::from(plain.code.opcode(before) != folded.code.opcode(after));
        let random = &mut seeded(!seed);
        let parameters = PARAMETERS.map(|ty| if ty == Type::V128 { random.random() } else { edgy(random, ty).into() });
        assert_eq!(evaluate(&plain, before, &parameters), evaluate(&folded, after, &parameters), "seed {seed}");
    }
    assert!(changed > 1_000, "the rules changed only {changed} expressions");
}

#[test]
fn a_product_and_sum_is_folded_only_if_fusing_them_changes_nothing() {
    let (op, pool) = (Operator::lanewise(VMulAdd, Lanes::F32), Pool::default());
    let splat = |value: f32| Lanes::F32.splat(value.to_bits().into());
    assert_eq!(vector::evaluate(op, &[3.0, 4.0, 5.0].map(splat), &pool), Some(splat(17.0)));
    assert_eq!(vector::evaluate(op, &[f32::MAX, 2.0, -f32::MAX].map(splat), &pool), None);
}

#[test]
fn equal_vectors_share_an_index_and_a_clone_outlives_clearing() {
    let mut pool = Pool::default();
    assert_eq!([7, 0, ONES, 7].map(|bits| pool.add(bits)), [1, 0, 2, 1]);
    let kept = pool.clone();
    pool.clear();
    assert_eq!((pool.add(ONES), kept.get(1), kept.get(2)), (1, 7, ONES));
}
