//! The laws of the lattice, and its answers against values whose types are worked out here by other means.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::contract::{Contract, Need, Promise};
use shoreline_ir_core::lattice::{Lattice, ValueSet, refine};
use shoreline_ir_core::layout::value;
use shoreline_ir_core::range::Range;
use shoreline_ir_core::references::{HeapType, RefType};
use shoreline_ir_core::rules::evaluate;
use shoreline_ir_core::{AliasClass, Field, Opcode, Operator, Rewriter, Type, Unit, Value, Width};

use crate::expressions::{ARITHMETIC, COMPARISONS, DIVISIONS, Expressions, edgy, seeded};

const SHAPES: [u32; 4] = [1, 3, 70, 900];
const CELLS: [u64; 2] = [0x7000_0010, 0x7000_0020];

/// A function with a forest of `count` types, which tests those of `tested`.
fn function(random: &mut ChaCha8Rng, count: u32, tested: &[u32]) -> (Unit, Lattice) {
    let mut unit = Unit { shapes: SHAPES.into(), ..Unit::default() };
    unit.contracts.push(Contract { needs: Need::Cell, gives: Promise::Shape });
    for index in 0..count {
        let is_root = index == 0 || random.random_ratio(1, 5);
        let kind = *[HeapType::Struct, HeapType::Array].choose(random).unwrap();
        let parent = if is_root { kind } else { HeapType::Defined(random.random_range(0..index)) };
        unit.types.add(index, parent, false);
    }
    let mut lattice = Lattice::default();
    let tests = tested.iter().map(|&index| Operator::type_test(RefType::non_null(HeapType::Defined(index)), false));
    lattice.reset(&unit, true, tests);
    (unit, lattice)
}

fn any_type(random: &mut ChaCha8Rng, count: u32) -> RefType {
    use HeapType::*;
    let heap = match random.random_ratio(1, 4) {
        true => *[Any, Eq, I31, Struct, Array, None].choose(random).unwrap(),
        false => Defined(random.random_range(0..count)),
    };
    RefType { nullable: random.random(), heap }
}

fn tagged(random: &mut ChaCha8Rng) -> u64 {
    use value::*;
    *[HOLE, NULL, FALSE, TRUE, UNDEFINED, EXCEPTION, from_int32(7), from_double(0.5), CELLS[0], CELLS[1]]
        .choose(random)
        .unwrap()
}

/// A type of values of `ty`, as constant propagation could come by it.
fn sample(random: &mut ChaCha8Rng, lattice: &Lattice, ty: Type) -> ValueSet {
    let simple = |random: &mut ChaCha8Rng| match (ty, random.random_range(0..8)) {
        (_, 0) => ValueSet::EMPTY,
        (_, 1) => ValueSet::full(ty),
        (Type::Ref, 2) => lattice.constant(ty, 0),
        (Type::Ref, _) => lattice.around(any_type(random, 12)),
        (Type::Tagged, _) => lattice.constant(ty, tagged(random)),
        (_, 2) => lattice.constant(ty, (*SHAPES.choose(random).unwrap()).into()),
        _ => lattice.constant(ty, edgy(random, ty)),
    };
    let [a, b, c] = [(); 3].map(|()| simple(random));
    if random.random_ratio(1, 4) { a.join(b).meet(a.join(c)) } else { *[a, a.join(b)].choose(random).unwrap() }
}

#[test]
fn join_and_meet_obey_the_laws_of_a_lattice() {
    let random = &mut seeded(20);
    let (_, lattice) = function(random, 12, &[]);
    for ty in [Type::I32, Type::I64, Type::Ref, Type::Tagged].repeat(2_000) {
        let [a, b, c] = [(); 3].map(|()| sample(random, &lattice, ty));
        assert_eq!((a.join(b), a.meet(b)), (b.join(a), b.meet(a)));
        assert_eq!((a.join(b).join(c), a.meet(b).meet(c)), (a.join(b.join(c)), a.meet(b.meet(c))));
        assert_eq!([a.join(a), a.meet(a), a.join(a.meet(b)), a.meet(a.join(b))], [a; 4]);
        assert_eq!([a.join(ValueSet::EMPTY), a.meet(ValueSet::full(ty))], [a; 2]);
        assert_eq!(a.is_within(b), a.meet(b) == a);
        assert!(a.join(b).is_within(a.widen(b, ty)), "{a:?} widened by {b:?}");
    }
}

#[test]
fn widening_settles_within_a_few_steps_of_the_range_and_one_for_each_atom() {
    let random = &mut seeded(21);
    let (_, lattice) = function(random, 12, &[]);
    for _ in 0..100 {
        let (mut known, mut steps) = (ValueSet::EMPTY, 0);
        for _ in 0..200 {
            let wider = known.widen(sample(random, &lattice, Type::I32), Type::I32);
            steps += usize::from(std::mem::replace(&mut known, wider) != wider);
        }
        assert!((1..=7 + SHAPES.len()).contains(&steps), "{steps}");
    }
}

#[test]
fn a_larger_input_never_gives_a_smaller_result() {
    use Opcode::*;
    let random = &mut seeded(22);
    let (_, lattice) = function(random, 12, &[]);
    let mut operators: Vec<(Operator, Vec<Type>)> = Vec::new();
    for ty in [Type::I32, Type::I64] {
        let binary = ARITHMETIC.into_iter().chain(DIVISIONS).map(|opcode| Operator::new(opcode, ty));
        operators
            .extend(binary.chain(COMPARISONS.map(|opcode| Operator::compare(opcode, ty))).map(|op| (op, vec![ty; 2])));
        operators.push((Operator::sign_extend(ty, Width::S8), vec![ty]));
    }
    for ty in [Type::Ref, Type::Tagged] {
        operators.extend([Eq, Ne].map(|opcode| (Operator::compare(opcode, ty), vec![ty; 2])));
        operators.push((Operator::new(Select, ty), vec![Type::I32, ty, ty]));
    }
    operators
        .extend([CheckedAdd, CheckedMul, FloatingSub].map(|it| (Operator::new(it, Type::I32), vec![Type::I32; 2])));
    operators.extend([IsCell, IsNumber, IsInt32].map(|it| (Operator::new(it, Type::I32), vec![Type::Tagged])));
    operators.extend([TagInt32, TagBoolean].map(|it| (Operator::new(it, Type::Tagged), vec![Type::I32])));
    operators.push((Operator::new(IsNull, Type::I32), vec![Type::Ref]));
    operators.extend((0..8).map(|_| (Operator::type_test(any_type(random, 12), false), vec![Type::Ref])));
    let mut failures = std::collections::BTreeMap::new();
    for (op, inputs) in operators.iter().cycle().take(30_000) {
        let small: Vec<ValueSet> = inputs.iter().map(|&ty| sample(random, &lattice, ty)).collect();
        let large: Vec<ValueSet> =
            inputs.iter().zip(&small).map(|(&ty, known)| known.join(sample(random, &lattice, ty))).collect();
        if !lattice.transfer(*op, &small).is_within(lattice.transfer(*op, &large)) {
            failures.insert(op.to_string(), format!("{small:?} and {large:?}"));
        }
        if let ([a, b], [c, d], true) = (&small[..], &large[..], COMPARISONS.contains(&op.opcode)) {
            let holds: bool = random.random();
            let (small, large) = (refine(*op, holds, *a, *b), refine(*op, holds, *c, *d));
            assert!(
                small.0.is_within(large.0) && small.1.is_within(large.1),
                "{op} {holds}: {a:?} {b:?} in {c:?} {d:?}"
            );
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// With 100 types there are too few atoms, and only the answers about those that are tested stay exact.
#[test]
fn tests_of_a_reference_never_contradict_its_type_and_decide_all_that_follows_from_them() {
    let random = &mut seeded(23);
    for count in [3, 12, 100].repeat(20) {
        let tested: Vec<u32> = (0..30).map(|_| random.random_range(0..count)).collect();
        let (unit, lattice) = function(random, count, &tested);
        // Null, and an object of exactly each type.
        let heaps =
            (0..count).map(HeapType::Defined).chain([HeapType::I31, HeapType::Struct, HeapType::Array, HeapType::Any]);
        let mut possible: Vec<Option<HeapType>> = heaps.map(Some).chain([None]).collect();
        let has =
            |object: Option<HeapType>, ty: RefType| object.map_or(ty.nullable, |it| unit.types.is_subtype(it, ty.heap));
        let (mut known, mut is_exact) = (ValueSet::full(Type::Ref), true);
        let object: Option<HeapType> = *possible.choose(random).unwrap();
        for _ in 0..25 {
            let asked: RefType = any_type(random, count);
            is_exact &= count < 50 || !matches!(asked.heap, HeapType::Defined(index) if !tested.contains(&index));
            let (op, holds) = (Operator::type_test(asked, false), has(object, asked));
            let decided: Option<bool> = lattice.transfer(op, &[known]).truth();
            assert!(decided != Some(!holds), "{object:?} as {asked}");
            if is_exact && asked.heap != HeapType::Any && possible.iter().all(|&other| has(other, asked) == holds) {
                assert_eq!(decided, Some(holds), "{object:?} as {asked}");
            }
            possible.retain(|&other| has(other, asked) == holds);
            known = lattice.test(&Expressions::default(), op, &[Value(0)]).unwrap().narrow(known, holds);
            assert!(!known.is_empty());
            let need: HeapType = any_type(random, count).heap;
            if lattice.meets(Need::Object(need), known) {
                assert!(possible.iter().all(|&other| has(other, RefType::non_null(need))), "{object:?} as {need}");
            }
            if let Some(HeapType::Defined(index)) = object {
                assert!(!lattice.transfer(Operator::allocate_object(index, 16), &[]).meet(known).is_empty());
            }
        }
    }
}

#[test]
fn tests_of_a_tagged_value_keep_it_in_its_type() {
    let random = &mut seeded(24);
    let (_, lattice) = function(random, 1, &[]);
    let mut code = Expressions::default();
    let subject = code.parameter(0, Type::Tagged);
    let word = code.emit(Operator::convert(Opcode::Bitcast, Type::Tagged, Type::I64), &[subject]);
    let mut conditions: Vec<Value> = [Opcode::IsCell, Opcode::IsNumber, Opcode::IsInt32]
        .map(|opcode| code.emit(Operator::new(opcode, Type::I32), &[subject]))
        .into();
    for (a, b) in [(value::NULL, value::UNDEFINED), (value::FALSE, value::TRUE)] {
        let [bit, both] = [a ^ b, a | b].map(|bits| code.constant(Type::I64, bits));
        let merged = code.emit(Operator::new(Opcode::Or, Type::I64), &[word, bit]);
        conditions.push(code.emit(Operator::compare(Opcode::Eq, Type::I64), &[merged, both]));
    }
    for opcode in [Opcode::Eq, Opcode::Ne].repeat(8) {
        let constant = code.constant(Type::Tagged, tagged(random));
        conditions.push(code.emit(Operator::compare(opcode, Type::Tagged), &[subject, constant]));
    }
    let mut decided = 0;
    for _ in 0..300 {
        let (bits, mut known) = (tagged(random), ValueSet::full(Type::Tagged));
        for &condition in conditions.sample(random, 6) {
            let test = lattice.test(&code, code.code.operator(condition), code.code.inputs(condition)).unwrap();
            let holds: bool = code.evaluate(condition, &[bits]) == Some(1);
            assert!(test.subject == subject && test.outcome(known).range().contains(holds.into()));
            decided += usize::from(test.outcome(known).truth().is_some());
            known = test.narrow(known, holds);
            assert!(lattice.constant(Type::Tagged, bits).is_within(known), "{bits:#x} in {known:?}");
        }
    }
    assert!(decided > 500, "{decided}");
    assert_eq!(evaluate(Operator::new(Opcode::IsCell, Type::I32), &[value::HOLE]), Some(1));
    assert!(!lattice.meets(Need::Cell, lattice.constant(Type::Tagged, value::HOLE)));
}

#[test]
fn a_shape_is_one_of_a_set_that_tests_take_apart() {
    let (_, lattice) = function(&mut seeded(25), 1, &[]);
    let mut code = Expressions::default();
    let object = code.parameter(0, Type::Tagged);
    let field = Field { class: AliasClass::nth(0), offset: 0, width: Width::U32 };
    let shape =
        code.code.push(Operator::access(Opcode::LoadField, Type::I32, field).with_contract(0).unwrap(), &[object]);
    let is = SHAPES.map(|number| {
        let constant = code.constant(Type::I32, number.into());
        code.emit(Operator::compare(Opcode::Eq, Type::I32), &[shape, constant])
    });
    let outer = code.emit(Operator::new(Opcode::Or, Type::I32), &[is[0], is[3]]);
    let test = |condition| lattice.test(&code, code.code.operator(condition), code.code.inputs(condition)).unwrap();
    let either: ValueSet = test(outer).narrow(ValueSet::full(Type::I32), true);
    assert_eq!(either.range(), Range::new(1, 900));
    assert_eq!(is.map(|condition| test(condition).outcome(either).truth()), [None, Some(false), Some(false), None]);
    assert_eq!(test(is[3]).outcome(test(is[0]).narrow(either, false)).truth(), Some(true));
    assert_eq!([0b1001, 0b0001].map(|shapes| lattice.meets(Need::Shape(shapes), either)), [true, false]);
}

#[test]
fn a_contract_changes_nothing_else_of_its_operator() {
    let field = Field { class: AliasClass::nth(40), offset: (1 << 20) - 8, width: Width::S16 };
    let load = Operator::access(Opcode::LoadField, Type::I32, field);
    for number in 0..Operator::MOST_CONTRACTS {
        let (bound, call) =
            (load.with_contract(number).unwrap(), Operator::call(Type::Ref, 999_999).with_contract(number).unwrap());
        assert_eq!((bound.contract(), bound.field(), bound.without_contract()), (Some(number), field, load));
        assert_eq!((call.contract(), call.callee()), (Some(number), 999_999));
        assert_eq!(bound.with_alias_class(AliasClass::nth(3)).contract(), Some(number));
    }
    assert_eq!(load.with_contract(Operator::MOST_CONTRACTS), None);
    assert_eq!(
        Operator::access(Opcode::LoadField, Type::I32, Field { offset: 1 << 20, ..field }).with_contract(0),
        None
    );
}
