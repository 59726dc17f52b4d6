//! Stores, host functions and traps.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::thread;

use shoreline::{BenchEvent, Error, FuncType, HostFunction, Store, Trap, Value, ValueType};

use crate::{engine, instantiate};

fn trap(outcome: Result<Vec<Value>, Error>) -> Trap {
    match outcome {
        Err(Error::Trap(trap)) => trap,
        other => panic!("expected a trap, got {other:?}"),
    }
}

#[test]
fn every_trap_is_a_typed_error_and_leaves_the_instance_usable() {
    let cases = [
        (Trap::Unreachable, "unreachable"),
        (Trap::MemoryOutOfBounds, "(i64.store offset=0xffffffff (i32.const -1) (i64.const 0))"),
        (Trap::MemoryOutOfBounds, "(memory.fill (i32.const 1) (i32.const 0) (i32.const 65536))"),
        (Trap::TableOutOfBounds, "(drop (table.get (i32.const 2)))"),
        (Trap::UndefinedElement, "(call_indirect (i32.const 2))"),
        (Trap::UninitializedElement, "(call_indirect (i32.const 1))"),
        (Trap::IndirectCallTypeMismatch, "(call_indirect (i32.const 0))"),
        (Trap::IntegerDivideByZero, "(drop (i64.rem_u (i64.const 1) (i64.const 0)))"),
        (Trap::IntegerOverflow, "(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))"),
        (Trap::InvalidConversionToInteger, "(drop (i32.trunc_f32_s (f32.const nan)))"),
        (Trap::StackOverflow, "(call $trap)"),
    ];
    for (expected, body) in cases {
        let text = format!(
            r#"(memory 1) (table 2 funcref) (elem (i32.const 0) $fine)
               (func $trap (export "trap") {body}) (func $fine (export "fine") (result i32) i32.const 1)"#
        );
        for pipeline in ["son", "cfg"] {
            let mut store = Store::new();
            let instance = store.instantiate(&engine(pipeline).compile(text.as_bytes()).unwrap()).unwrap();
            assert_eq!(trap(store.invoke(instance, "trap", &[])), expected);
            assert_eq!(store.invoke(instance, "fine", &[]).unwrap(), [Value::I32(1)]);
        }
    }
}

#[test]
fn one_module_overflows_the_stacks_of_several_threads() {
    let module = engine("cfg").compile(br#"(func (export "f") call 0)"#).unwrap();
    thread::scope(|scope| {
        for size in [64 << 10, 512 << 10, 8 << 20] {
            let overflow = || {
                let mut store = Store::new();
                let instance = store.instantiate(&module).unwrap();
                assert_eq!(trap(store.invoke(instance, "f", &[])), Trap::StackOverflow);
            };
            thread::Builder::new().stack_size(size).spawn_scoped(scope, overflow).unwrap();
        }
    });
}

#[test]
fn dropping_a_store_frees_its_address_space() {
    // The process has room for 16,384 memories at most.
    let module = engine("cfg").compile(b"(memory 1)").unwrap();
    for _ in 0..20_000 {
        Store::new().instantiate(&module).unwrap();
    }
}

#[test]
fn a_host_function_sees_memory_and_passes_many_values() {
    use ValueType::{F64, I32, I64};
    let types = [I32, F64, I64].repeat(9);
    let mut store = Store::new();
    store.define(HostFunction::new("host", "echo", FuncType::new(&types, &types), |memory, arguments| {
        memory[3] = 9;
        Ok(arguments.to_vec())
    }));
    let list = "i32 f64 i64 ".repeat(9);
    let gets: String = (0..27).map(|i| format!("local.get {i} ")).collect();
    let text = format!(
        r#"(type $t (func (param {list}) (result {list}))) (import "host" "echo" (func $echo (type $t)))
           (memory (export "memory") 1) (export "direct" (func $echo)) (func (export "through") (type $t) {gets} call $echo)"#
    );
    let instance = instantiate(&mut store, &text);
    let values: Vec<_> =
        (1..10).flat_map(|i| [Value::I32(-i), Value::F64(i.into()), Value::I64(i64::from(i) << 40)]).collect();
    assert_eq!(store.invoke(instance, "through", &values).unwrap(), values);
    assert_eq!(store.invoke(instance, "direct", &values).unwrap(), values);
    assert_eq!(store.memory(instance, "memory").unwrap()[..4], [0, 0, 0, 9]);
}

#[test]
fn a_host_function_may_fail_panic_or_answer_wrongly() {
    let mut store = Store::new();
    let ty = FuncType::new(&[ValueType::I32], &[]);
    store.define(HostFunction::new("host", "f", ty, |_, arguments| match arguments {
        [Value::I32(0)] => Err(Trap::Host("refused".into())),
        [Value::I32(1)] => std::panic::panic_any(17),
        _ => Ok(vec![Value::I32(0)]),
    }));
    let instance = instantiate(
        &mut store,
        r#"(import "host" "f" (func (param i32))) (func (export "f") (param i32) local.get 0 call 0)"#,
    );
    let mut call = |argument| store.invoke(instance, "f", &[Value::I32(argument)]);
    assert_eq!(catch_unwind(AssertUnwindSafe(|| call(1))).unwrap_err().downcast_ref(), Some(&17));
    assert_eq!(trap(call(0)), Trap::Host("refused".into()));
    assert!(matches!(trap(call(2)), Trap::Host(cause) if cause.starts_with("wrong results")));
}

#[test]
fn arguments_are_checked() {
    let text = r#"(func $f (export "make") (result funcref) ref.func $f) (func (export "take") (param funcref))"#;
    let (mut first, mut second) = (Store::new(), Store::new());
    let (maker, stranger) = (instantiate(&mut first, text), instantiate(&mut second, text));
    let reference = first.invoke(maker, "make", &[]).unwrap();
    first.invoke(maker, "take", &reference).unwrap();
    assert!(matches!(second.invoke(stranger, "take", &reference), Err(Error::Export(_))));
    assert!(matches!(first.invoke(maker, "take", &[Value::I64(8)]), Err(Error::Export(_))));
    assert!(matches!(first.invoke(maker, "absent", &[]), Err(Error::Export(_))));
}

#[test]
fn memory_stops_growing_at_the_limit() {
    let mut store = Store::new();
    store.limit_memory(2 << 16);
    let instance =
        instantiate(&mut store, r#"(memory 1) (func (export "grow") (result i32) (memory.grow (i32.const 1)))"#);
    assert_eq!(store.invoke(instance, "grow", &[]).unwrap(), [Value::I32(1)]);
    assert_eq!(store.invoke(instance, "grow", &[]).unwrap(), [Value::I32(-1)]);
}

#[test]
fn a_benchmark_marks_what_to_measure() {
    let (mut store, events) = (Store::new(), Rc::new(RefCell::new(Vec::new())));
    let seen = Rc::clone(&events);
    store.on_bench(move |event| seen.borrow_mut().push(event));
    let text =
        r#"(import "bench" "start" (func)) (import "bench" "end" (func)) (func (export "_start") call 0 call 1)"#;
    let instance = instantiate(&mut store, text);
    assert_eq!(store.bench_time(), None);
    assert_eq!(store.run(instance).unwrap(), 0);
    assert_eq!(*events.borrow(), [BenchEvent::Start, BenchEvent::End]);
    assert!(store.bench_time().is_some());
}

#[test]
fn vectors_pass_to_and_from_the_host_in_registers_and_on_the_stack() {
    let types = [[ValueType::V128; 9].as_slice(), &[ValueType::F64, ValueType::V128, ValueType::I32]].concat();
    let mut arguments: Vec<_> = (1..=9).map(|number| Value::V128(u128::MAX / number)).collect();
    arguments.extend([Value::F64(0.5), Value::V128(1 << 127), Value::I32(-3)]);
    let mut store = Store::new();
    store.define(HostFunction::new("host", "echo", FuncType::new(&types, &types), |_, values| Ok(values.to_vec())));
    let list = types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(" ");
    let gets: String = (0..types.len()).map(|local| format!("local.get {local} ")).collect();
    let text = format!(
        r#"(type (func (param {list}) (result {list}))) (import "host" "echo" (func (type 0)))
           (func (export "f") (type 0) {gets} call 0 call 0)"#
    );
    let instance = instantiate(&mut store, &text);
    assert_eq!(store.invoke(instance, "f", &arguments).unwrap(), arguments);
}
