//! WebAssembly's collected heap: casts, roots, limits, and the references that an embedder holds.

use std::cell::Cell;
use std::rc::Rc;

use shoreline::{
    AnyRef, DumpFormat, Engine, Error, FuncType, HeapType, HostFunction, Instance, Options, Pipeline, RefType, Store,
    Trap, Value, ValueType,
};

use crate::{engine, instantiate};

const ANYREF: ValueType = ValueType::reference(RefType::nullable(HeapType::Any));

fn stressed(pipeline: Pipeline) -> Engine {
    Engine::new(pipeline, Options::new().threads(1).verify(true).stress_collection(true)).unwrap()
}

#[test]
fn every_pipeline_and_allocator_keeps_the_order_the_aliases_and_the_roots() {
    let mut pipelines: Vec<Pipeline> =
        Pipeline::names().into_iter().map(|name| Pipeline::named(name).unwrap()).collect();
    for (switch, value) in [("allocator", "regalloc2"), ("inline_allocation", "false"), ("block_order", "pressure")] {
        pipelines.push_mut(Pipeline::default()).set(switch, value).unwrap();
    }
    let engines = pipelines.into_iter().map(stressed).chain([engine("son"), engine("cfg")]);
    for engine in engines {
        let report = engine.run_wast(include_str!("scripts/references.wast")).unwrap();
        assert!(report.failures.is_empty() && report.passed > 0, "{}: {:#?}", engine.pipeline(), report.failures);
    }
}

/// Each function makes two tests of one value, the second under both outcomes of the first, which may decide it.
#[test]
fn every_pair_of_tests_agrees_with_the_subtype_relation() {
    // Each heap type, with the positions in the table of the values that have it. Null is at 0.
    let heaps: [(&str, &[i32]); 8] = [
        ("none", &[]),
        ("eq", &[1, 2, 3, 4, 5]),
        ("i31", &[1]),
        ("struct", &[2, 3, 4]),
        ("array", &[5]),
        ("$top", &[2, 3, 4]),
        ("$left", &[3]),
        ("$right", &[4]),
    ];
    let types: Vec<(String, Vec<i32>)> = heaps
        .iter()
        .flat_map(|(name, has)| {
            [(format!("(ref {name})"), has.to_vec()), (format!("(ref null {name})"), [has, &[0][..]].concat())]
        })
        .collect();
    let mut text = String::from(
        r#"(type $top (sub (struct))) (type $left (sub $top (struct (field i32)))) (type $array (array i8))
        (type $right (sub final $top (struct (field i64)))) (table $values 7 anyref)
        (elem (table $values) (i32.const 1) anyref (ref.i31 (i32.const 0)) (struct.new $top) (struct.new_default $left)
          (struct.new_default $right) (array.new_fixed $array 0))
        (func (export "host") (param anyref) (table.set (i32.const 6) (local.get 0)))"#,
    );
    for (index, (first, _)) in types.iter().enumerate() {
        let bits = |base: usize| -> String {
            let add = |(bit, (second, _)): (usize, &(String, _))| {
                format!(
                    "(if (result i32) (ref.test {second} (local.get 1)) (then i32.const {}) (else i32.const 0)) i32.or ",
                    1 << bit
                )
            };
            format!("i32.const {base} {}", types.iter().enumerate().map(add).collect::<String>())
        };
        text += &format!(
            "(func (export \"{index}\") (param i32) (result i32) (local anyref) (local.set 1 (table.get (local.get 0)))
               (if (result i32) (ref.test {first} (local.get 1)) (then {}) (else {})))",
            bits(1 << types.len()),
            bits(0)
        );
    }
    for pipeline in ["son", "cfg"] {
        let mut store = Store::new();
        let instance = store.instantiate(&engine(pipeline).compile(text.as_bytes()).unwrap()).unwrap();
        store.invoke(instance, "host", &[Value::AnyRef(Some(AnyRef::Host(1)))]).unwrap();
        for (index, first) in types.iter().enumerate() {
            for value in 0..7 {
                let answers = types.iter().chain([first]).map(|(_, has)| i32::from(has.contains(&value)));
                let expected = Value::I32(answers.enumerate().map(|(bit, answer)| answer << bit).sum());
                let found = store.invoke(instance, &index.to_string(), &[Value::I32(value)]).unwrap();
                assert_eq!(found, [expected], "{pipeline}: value {value} after {}", first.0);
            }
        }
    }
}

fn hierarchy(depth: usize) -> String {
    let subtypes: String = (0..depth).map(|parent| format!("(type (sub {parent} (struct)))")).collect();
    format!("(type (sub (struct))) {subtypes}")
}

#[test]
fn a_cast_is_the_same_code_at_any_depth() {
    let test = |depth| {
        format!("(func (export \"is{depth}\") (param anyref) (result i32) (ref.test (ref {depth}) (local.get 0)))")
    };
    let make = |depth| format!("(func (export \"new{depth}\") (result anyref) (struct.new {depth}))");
    let text = hierarchy(63) + &[0, 1, 62, 63].map(|depth| test(depth) + &make(depth)).concat();
    let mut store = Store::new();
    let instance = instantiate(&mut store, &text);
    for made in [0, 1, 62, 63] {
        let object = store.invoke(instance, &format!("new{made}"), &[]).unwrap();
        for tested in [0, 1, 62, 63] {
            let found = store.invoke(instance, &format!("is{tested}"), &object).unwrap();
            assert_eq!(found, [Value::I32((made >= tested).into())]);
        }
    }
    let length = |name| engine("son").dump(text.as_bytes(), Some(name), DumpFormat::Asm).unwrap().lines().count();
    assert_eq!(length("is1"), length("is63"));
}

#[test]
fn types_past_their_limits_are_refused() {
    // A group that says it has 1,000,001 types.
    let huge_group = b"\0asm\x01\0\0\0\x01\x05\x01\x4e\xc1\x84\x3d".to_vec();
    let wide = format!("(type (struct {}))", "(field i8)".repeat(10_001));
    for source in [hierarchy(64).into_bytes(), huge_group, wide.into_bytes()] {
        let error = engine("cfg").compile(&source).unwrap_err();
        assert!(matches!(error, Error::Limit(_)), "{error}");
    }
}

#[test]
fn more_fields_than_classes_stay_right() {
    let each = |piece: fn(usize) -> String| (0..70).map(piece).collect::<String>();
    let text = format!(
        "(type (struct {})) (global (ref 0) (struct.new_default 0)) (global (ref 0) (global.get 0))
         (func (export \"f\") (result i32) {} {} i32.const 0 {})",
        "(field (mut i64))".repeat(70),
        each(|field| format!("(struct.set 0 {field} (global.get 0) (i64.const 1000))")),
        each(|field| format!("(struct.set 0 {field} (global.get 1) (i64.const {field}))")),
        each(|field| format!("(i32.add (i32.wrap_i64 (struct.get 0 {field} (global.get 0))))")),
    );
    for pipeline in ["son", "cfg"] {
        let mut store = Store::new();
        let instance = store.instantiate(&engine(pipeline).compile(text.as_bytes()).unwrap()).unwrap();
        assert_eq!(store.invoke(instance, "f", &[]).unwrap(), [Value::I32((0..70).sum())]);
    }
}

const LIST: &str = r#"
    (type $bytes (array i8))
    (type $link (struct (field (ref $bytes)) (field (ref null $link))))
    (global $list (mut (ref null $link)) (ref.null $link))
    ;; Makes `count` arrays, which it keeps or drops.
    (func (export "make") (param $count i32) (param $length i32) (param $keeps i32)
      (loop $again
        (global.set $list (struct.new $link (array.new_default $bytes (local.get $length))
          (select (result (ref null $link)) (global.get $list) (ref.null $link) (local.get $keeps))))
        (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))"#;

fn make(store: &mut Store, instance: Instance, count: i32, length: i32, keeps: bool) -> Result<Vec<Value>, Error> {
    store.invoke(instance, "make", &[count, length, keeps.into()].map(Value::I32))
}

#[test]
fn garbage_is_collected_and_a_full_heap_is_a_trap() {
    let mut store = Store::new();
    store.limit_memory(8 << 20);
    let instance = instantiate(&mut store, LIST);
    assert_eq!(store.collections(), 0);
    make(&mut store, instance, 100_000, 400, false).unwrap();
    assert!(store.collections() >= 5);
    assert!(matches!(make(&mut store, instance, 100_000, 400, true), Err(Error::Trap(Trap::HeapExhausted))));
    assert!(matches!(make(&mut store, instance, 1, 9 << 20, false), Err(Error::Trap(Trap::HeapExhausted))));
    assert!(matches!(make(&mut store, instance, 1, 1 << 30, false), Err(Error::Trap(Trap::ArrayTooLarge))));
    let constant = engine("cfg").compile(b"(type (array i64)) (global anyref (array.new_default 0 (i32.const -1)))");
    assert!(matches!(store.instantiate(&constant.unwrap()), Err(Error::Trap(Trap::ArrayTooLarge))));
}

/// Every length of struct on both sides of each limit, with a third of its fields zero, in memory that has been used.
#[test]
fn new_objects_are_zeroed_in_used_memory() {
    let mut text = String::from("(type $bytes (array (mut i8))) (global $sink (mut anyref) (ref.null any))");
    let mut checks = String::new();
    for count in (1..=9).chain([22, 23, 24, 25, 62, 63, 64]) {
        let fields = |field: &dyn Fn(usize) -> String| (0..count).map(field).collect::<String>();
        let ty = |index: usize| ["i64", "i32", "i64", "i64", "i32"][index % 5];
        let bits = |index: usize| if (index + count).is_multiple_of(3) { 0 } else { -1 };
        let object = format!("(ref.cast (ref $s{count}) (call $sink))");
        text += &format!("(type $s{count} (struct {}))", fields(&|index| format!("(field (mut {}))", ty(index))));
        let values = fields(&|index| format!("({}.const {})", ty(index), bits(index)));
        checks += &format!("(global.set $sink (struct.new $s{count} {values}))");
        checks += &fields(&|index| {
            let (ty, bits) = (ty(index), bits(index));
            format!("(br_if $wrong ({ty}.ne (struct.get $s{count} {index} {object}) ({ty}.const {bits})))")
        });
    }
    text += &format!(
        r#"(table $functions 1 1 funcref) (export "functions" (table $functions)) (elem (i32.const 0) $get)
        (func $get (result anyref) (global.get $sink))
        (func $sink (result anyref) (call_indirect (result anyref) (i32.const 0)))
        (func (export "run") (param $rounds i32) (result i32) (local $array (ref $bytes)) (local $at i32)
          (block $wrong (loop $again
            (local.set $at (i32.rem_u (local.get $rounds) (i32.const 600)))
            (local.set $array (array.new_default $bytes (i32.add (local.get $at) (i32.const 1))))
            (global.set $sink (local.get $array))
            (loop $bytes
              (br_if $wrong (array.get_u $bytes (local.get $array) (local.get $at)))
              (br_if $bytes (i32.ge_s (local.tee $at (i32.sub (local.get $at) (i32.const 1))) (i32.const 0))))
            (array.fill $bytes (local.get $array) (i32.const 0) (i32.const -1) (array.len (local.get $array)))
            {checks}
            (br_if $again (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1))))))
          (local.get $rounds))"#
    );
    for ir in ["son", "cfg"] {
        let mut store = Store::new();
        let instance = store.instantiate(&engine(ir).compile(text.as_bytes()).unwrap()).unwrap();
        assert_eq!(store.invoke(instance, "run", &[Value::I32(5000)]).unwrap(), [Value::I32(0)], "{ir}");
        assert!(store.collections() >= 2);
    }
}

#[test]
fn fills_of_every_width_and_length_write_their_range_alone() {
    let numbers = [("i8", "i32", "_u"), ("i16", "i32", "_u"), ("i32", "i32", ""), ("i64", "i64", "")];
    for (storage, ty, suffix) in numbers.into_iter().chain([("f32", "f32", ""), ("f64", "f64", "")]) {
        let text = format!(
            r#"(type $a (array (mut {storage})))
            (func (export "fill") (param $count i32) (param $at i32) (result i32) (local $a (ref $a))
              (local.set $a (array.new $a ({ty}.const 3) (i32.add (local.get $count) (i32.const 2))))
              (array.fill $a (local.get $a) (i32.const 1) ({ty}.const 77) (local.get $count))
              (i32.sub ({ty}.eq (array.get{suffix} $a (local.get $a) (local.get $at)) ({ty}.const 77))
                ({ty}.eq (array.get{suffix} $a (local.get $a) (local.get $at)) ({ty}.const 3))))"#
        );
        for ir in ["son", "cfg"] {
            let mut store = Store::new();
            let instance = store.instantiate(&engine(ir).compile(text.as_bytes()).unwrap()).unwrap();
            for (count, at) in
                [0, 1, 21, 22, 23, 24, 25, 70].into_iter().flat_map(|n| (0..n + 2).map(move |at| (n, at)))
            {
                let expected = Value::I32(if (1..=count).contains(&at) { 1 } else { -1 });
                let found = store.invoke(instance, "fill", &[count, at].map(Value::I32)).unwrap();
                assert_eq!(found, [expected], "{storage} on {ir}: {at} of {count}");
            }
        }
    }
}

#[test]
fn a_field_past_the_null_page_is_checked() {
    let text = format!(
        r#"(type $long (struct {})) (func (export "last") (param (ref null $long)) (result i64) (struct.get $long 9999 (local.get 0)))"#,
        "(field i64)".repeat(10_000)
    );
    let mut store = Store::new();
    let instance = instantiate(&mut store, &text);
    let error = store.invoke(instance, "last", &[Value::AnyRef(None)]).unwrap_err();
    assert!(error.to_string().contains("null structure"), "{error}");
}

#[test]
fn a_module_says_whether_it_uses_the_heap() {
    let uses_gc = |text: &str| engine("cfg").compile(text.as_bytes()).unwrap().uses_gc();
    assert!(uses_gc(LIST));
    assert!(!uses_gc("(type (func)) (func (param (ref 0)) (call_ref 0 (local.get 0)))"));
}

const BOXES: &str = r#"
    (import "host" "see" (func $see (param anyref)))
    (type $bytes (array i8))
    (type $box (struct (field i32)))
    (global $sink (mut anyref) (ref.null any))
    (func (export "box") (param i32) (result anyref) (struct.new $box (local.get 0)))
    (func (export "bytes") (result externref) (extern.convert_any (array.new_fixed $bytes 0)))
    (func (export "inside") (param externref) (result anyref) (any.convert_extern (local.get 0)))
    (func (export "open") (param (ref $box)) (result i32) (struct.get $box 0 (local.get 0)))
    (func (export "show") (param i32) (call $see (struct.new $box (local.get 0))))
    (func (export "churn") (global.set $sink (struct.new $box (i32.const -1))))"#;

/// A store that collects at every allocation, and the last thing that its host saw.
fn boxes(keeps_arguments: bool) -> (Store, Instance, Rc<Cell<Value>>) {
    let (mut store, seen) = (Store::new(), Rc::new(Cell::new(Value::AnyRef(None))));
    let last = Rc::clone(&seen);
    let see = HostFunction::new("host", "see", FuncType::new(&[ANYREF], &[]), move |_, arguments| {
        last.set(arguments[0]);
        Ok(Vec::new())
    });
    store.define(if keeps_arguments { see.keeping_arguments() } else { see });
    let instance = store.instantiate(&stressed(Pipeline::default()).compile(BOXES.as_bytes()).unwrap()).unwrap();
    (store, instance, seen)
}

/// How many of `handles`, whose boxes hold their positions, still open. The others must be refused.
fn count_alive(store: &mut Store, instance: Instance, handles: &[Value]) -> usize {
    store.invoke(instance, "churn", &[]).unwrap();
    let opens = |&(&handle, position): &(&Value, i32)| match store.invoke(instance, "open", &[handle]) {
        Ok(results) if results == [Value::I32(position)] => true,
        Err(error) if error.to_string().contains("has been collected") => false,
        other => panic!("{other:?}"),
    };
    handles.iter().zip(0..).filter(opens).count()
}

// A stale word on the stack may keep a few objects alive, so these tests count many.

#[test]
fn a_result_stays_alive_until_it_is_released() {
    let (mut store, instance, _) = boxes(false);
    let handles: Vec<Value> = (0..40).map(|n| store.invoke(instance, "box", &[Value::I32(n)]).unwrap()[0]).collect();
    assert_eq!(count_alive(&mut store, instance, &handles), 40);
    handles.iter().for_each(|&handle| store.release(handle));
    assert!(count_alive(&mut store, instance, &handles) < 20);
}

#[test]
fn a_host_function_keeps_its_arguments_only_if_it_asks() {
    for keeps in [true, false] {
        let (mut store, instance, seen) = boxes(keeps);
        let show = |n| store.invoke(instance, "show", &[Value::I32(n)]).map(|_| seen.get()).unwrap();
        let handles: Vec<Value> = (0..40).map(show).collect();
        let alive = count_alive(&mut store, instance, &handles);
        assert!(if keeps { alive == 40 } else { alive < 20 }, "{alive}");
    }
}

#[test]
fn a_reference_of_the_wrong_type_or_store_is_refused() {
    let ((mut store, instance, _), (mut other, elsewhere, _)) = (boxes(false), boxes(false));
    let outside = store.invoke(instance, "bytes", &[]).unwrap()[0];
    let array = store.invoke(instance, "inside", &[outside]).unwrap()[0];
    assert!(matches!((outside, array), (Value::Externalised(a @ AnyRef::Array(_)), Value::AnyRef(Some(b))) if a == b));
    let foreign = other.invoke(elsewhere, "box", &[Value::I32(1)]).unwrap()[0];
    for (argument, cause) in [
        (array, "expected (ref 1), got arrayref"),
        (Value::AnyRef(None), "got null"),
        (Value::AnyRef(Some(AnyRef::I31(-3))), "got -3"),
        (Value::ExternRef(Some(1)), "expected"),
        (foreign, "another store"),
    ] {
        let error = store.invoke(instance, "open", &[argument]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_text_of_a_function_with_references_reads_back() {
    for pipeline in ["son", "cfg"] {
        let text = engine(pipeline).dump(LIST.as_bytes(), Some("make"), DumpFormat::Ir).unwrap();
        let again = engine(pipeline).optimise_text(&text).unwrap();
        assert!(
            ["type 1 under struct final", "AllocateSized.ref[type 0]", " initial]"].iter().all(|it| again.contains(it)),
            "{again}"
        );
        for (body, cause) in [("x = IsType[3] r", "no `type 3`"), ("type 0 under 0", "an earlier type")] {
            let error = engine(pipeline).optimise_text(&format!("function (r: ref)\n{body}")).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
