//! The counts of executed checks, on programs whose answer is known.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{CheckKind, Engine, Executed, Options, Pipeline, Store, Value};

const MODULE: &str = r#"(module
  (type $a (array (mut i32)))
  (func (export "f") (param $n i32) (param $k i32) (result i32) (local $any anyref) (local $a (ref null $a))
    (local.set $a (array.new_default $a (local.get $n)))
    (local.set $any (select (result anyref) (local.get $a) (ref.i31 (local.get $k)) (local.get $n)))
    (local.set $a (select (result (ref null $a)) (local.get $a) (ref.null $a) (local.get $n)))
    (i32.div_u
      (array.get $a (local.get $a) (array.len (ref.cast (ref $a) (local.get $any))) (drop) (local.get $k))
      (local.get $k))))"#;

fn engine(pipeline: &str) -> Engine {
    Engine::new(Pipeline::named(pipeline).unwrap(), Options::new().threads(1)).unwrap()
}

#[test]
fn a_module_counts_each_kind() {
    for pipeline in ["son", "cfg"] {
        assert_eq!(engine(pipeline).compile(MODULE.as_bytes()).unwrap().executed(), None);
        let module = engine(pipeline).compile_counting_checks(MODULE.as_bytes()).unwrap();
        let mut store = Store::new();
        let instance = store.instantiate(&module).unwrap();
        for _ in 0..3 {
            assert_eq!(store.invoke(instance, "f", &[Value::I32(4), Value::I32(2)]).unwrap(), [Value::I32(0)]);
        }
        let executed = module.executed().unwrap();
        assert_eq!(CheckKind::ALL.map(|kind| executed.of(kind)), [3, 3, 3, 0, 3], "{pipeline}");
        assert_eq!((executed.checks(), executed.array_accesses()), (12, 3), "{pipeline}");
    }
}

/// What `call` executes, once `setup` has made its functions hot.
fn steady(pipeline: &str, setup: &str, call: &str) -> Executed {
    let mut realm = Realm::new(&engine(pipeline), ScriptOptions::new().tier_up_after(5).count_checks(true)).unwrap();
    realm.evaluate(&format!("{setup}; {}", format!("{call};").repeat(12)), "setup.js").unwrap();
    let before = realm.statistics().executed.unwrap();
    realm.evaluate(call, "call.js").unwrap();
    realm.statistics().executed.unwrap() - before
}

#[test]
fn a_script_counts_each_kind() {
    for pipeline in ["son", "cfg"] {
        let executed = steady(pipeline, "function f(a, i) { return a[i + 1] }", "f([1, 2, 3], 1)");
        // The closure, the index's tag, and the array's tag and shape; then its bounds, the sum, and the hole.
        assert_eq!(CheckKind::ALL.map(|kind| executed.of(kind)), [0, 4, 1, 1, 1], "{pipeline}");
        assert_eq!(executed.array_accesses(), 1, "{pipeline}");
    }
}

#[test]
fn any_nan_in_a_buffer_is_a_number_without_a_check() {
    let setup = "var floats = new Float64Array(2), bytes = new Uint8Array(floats.buffer).fill(255), kept = [0, 0, 0];
        bytes[15] = 127;
        function f(a) { kept[0] = a[0]; kept[1] = a[0] + 1; kept[2] = a[1] }
        function negate(x) { return -x }
        function verify() { if (![...kept, negate(kept[2])].every(Number.isNaN)) throw new Error(String(kept)) }";
    for pipeline in ["son", "cfg"] {
        steady(pipeline, setup, "f(floats); verify()");
        assert_eq!(steady(pipeline, setup, "f(floats)").array_accesses(), 5, "{pipeline}");
    }
}
