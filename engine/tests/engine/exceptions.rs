//! Exceptions and tail calls, as an embedder meets them.

use std::cell::RefCell;

use shoreline::{DumpFormat, Engine, Error, FuncType, HostFunction, Options, Pipeline, Store, Trap, Value, ValueType};

use crate::{engine, instantiate};

const THROWER: &str = r#"
    (tag $bad (export "bad") (param i32 f64)) (tag $bare)
    (func (export "f") (throw $bad (i32.const -7) (f64.const 2.5)))"#;

#[test]
fn an_uncaught_exception_shows_its_tag_and_payload() {
    let mut store = Store::new();
    let instance = instantiate(&mut store, &format!(r#"{THROWER} (func (export "bare") (throw $bare))"#));
    let mut message = |name: &str| store.invoke(instance, name, &[]).unwrap_err().to_string();
    assert_eq!(message("f"), r#"trap: uncaught exception: tag "bad" with (-7, 2.5)"#);
    assert_eq!(message("bare"), "trap: uncaught exception: tag 1");
}

#[test]
fn an_exception_stops_at_a_host_function() {
    let inner = RefCell::new(Store::new());
    let thrower = instantiate(&mut inner.borrow_mut(), THROWER);
    let mut store = Store::new();
    store.define(HostFunction::new("host", "f", FuncType::new(&[], &[ValueType::I32]), move |_, _| {
        let outcome = inner.borrow_mut().invoke(thrower, "f", &[]);
        Ok(vec![Value::I32(matches!(outcome, Err(Error::Trap(Trap::UncaughtException(_)))).into())])
    }));
    let text = r#"(import "host" "f" (func $host (result i32)))
        (func (export "f") (result i32) (try (result i32) (do (call $host)) (catch_all (i32.const 2))))"#;
    let instance = instantiate(&mut store, text);
    assert_eq!(store.invoke(instance, "f", &[]).unwrap(), [Value::I32(1)]);
}

#[test]
fn an_exception_can_be_held_by_the_host_and_thrown_again() {
    let mut store = Store::new();
    let text = format!(
        r#"{THROWER} (func (export "again") (param exnref) (throw_ref (local.get 0)))
           (func (export "hold") (result exnref) (try_table (catch_all_ref 0) (call 0)) unreachable)"#
    );
    let instance = instantiate(&mut store, &text);
    let held = store.invoke(instance, "hold", &[]).unwrap();
    assert!(store.invoke(instance, "again", &held).unwrap_err().to_string().ends_with("(-7, 2.5)"));
}

/// A program whose exceptions hold a chain of other exceptions, of which each round keeps two.
const CHAINS: &str = r#"
    (tag $link (param i64 exnref))
    (func $throw (param i64 exnref) (throw $link (local.get 0) (local.get 1)))
    (func $make (param i64 exnref) (result exnref)
      (try_table (catch_all_ref 0) (call $throw (local.get 0) (local.get 1))) unreachable)
    (func $open (param exnref) (result i64 exnref) (try_table (catch $link 0) (throw_ref (local.get 0))) unreachable)
    (func (export "f") (param $n i64) (result i64) (local $sum i64) (local $pair exnref)
      (loop
        (local.set $pair (call $make (i64.const 1) (call $make (local.get $n) (ref.null exn))))
        (drop (call $make (i64.const 0) (ref.null exn)))
        (call $open (call $open (local.get $pair))) drop i64.add
        (local.set $sum (i64.add (local.get $sum)))
        (br_if 0 (i64.ne (local.tee $n (i64.sub (local.get $n) (i64.const 1))) (i64.const 0))))
      (local.get $sum))"#;

#[test]
fn exceptions_are_collected_and_their_payloads_are_not() {
    for (rounds, stress) in [(60_000, false), (20, true)] {
        let engine = Engine::new(Pipeline::default(), Options::new().stress_collection(stress)).unwrap();
        let mut store = Store::new();
        // The exceptions of the longer run take twenty times this.
        store.limit_memory(288_000);
        let instance = store.instantiate(&engine.compile(CHAINS.as_bytes()).unwrap()).unwrap();
        let sum = store.invoke(instance, "f", &[Value::I64(rounds)]).unwrap();
        assert_eq!(sum, [Value::I64(rounds + rounds * (rounds + 1) / 2)]);
        assert!(store.collections() > 0);
    }
}

#[test]
fn a_handler_adds_no_instruction_to_the_way_past_it() {
    let hot_path = |pipeline: &str, body: &str| {
        let text = format!(r#"(tag) (func $f (param i32) (result i32) {body})"#);
        let dump = engine(pipeline).dump(text.as_bytes(), None, DumpFormat::Text).unwrap();
        let code = dump.split_once(": machine code\n").unwrap().1;
        code.lines().position(|line| line.ends_with("ret")).unwrap()
    };
    let calls = "(call $f (call $f (local.get 0)))";
    let protected = format!("(try (result i32) (do (return {calls})) (catch 0 (i32.const 1)))");
    for pipeline in ["son", "cfg"] {
        assert_eq!(hot_path(pipeline, &protected), hot_path(pipeline, calls));
    }
}

#[test]
fn a_host_function_can_be_called_last() {
    let mut store = Store::new();
    let ty = FuncType::new(&[ValueType::I32; 9], &[ValueType::I32; 2]);
    store.define(HostFunction::new("host", "ends", ty, |_, values| Ok(vec![values[0], values[8]])));
    let arguments: String = (1..=9).map(|number| format!("(i32.const {number})")).collect();
    let text = format!(
        r#"(import "host" "ends" (func $ends (param {}) (result i32 i32)))
           (func (export "f") (result i32 i32) (return_call $ends {arguments}))"#,
        "i32 ".repeat(9)
    );
    let instance = instantiate(&mut store, &text);
    assert_eq!(store.invoke(instance, "f", &[]).unwrap(), [Value::I32(1), Value::I32(9)]);
}
