//! Lists of passes, and budgets.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{DumpFormat, Engine, Options, Pipeline, Store, Value};

/// The second load is redundant, the first store is dead, and the division needs lowering.
const MODULE: &str = r#"(module (memory 1) (global $g (mut i32) (i32.const 0))
  (func (export "f") (param i32 i32) (result i32) (local i32)
    (global.set $g (i32.const 1))
    (global.set $g (local.get 0))
    (i32.store (local.get 1) (local.get 0))
    (loop (br_if 0 (i32.lt_u (local.tee 2 (i32.add (local.get 2) (i32.const 3))) (local.get 0))))
    (i32.div_s (i32.add (local.get 2) (i32.load (local.get 1))) (local.get 1))))"#;

fn pipeline(name: &str, settings: &[(&str, &str)]) -> Result<Pipeline, String> {
    let mut pipeline = Pipeline::named(name).unwrap();
    settings.iter().try_for_each(|(switch, value)| pipeline.set(switch, value)).map_err(|error| error.to_string())?;
    pipeline.check().map_err(|error| error.to_string())?;
    Ok(pipeline)
}

/// The dump of `f`, once its result has been checked.
fn dump(name: &str, settings: &[(&str, &str)]) -> String {
    let engine = Engine::new(pipeline(name, settings).unwrap(), Options::new().threads(1).verify(true)).unwrap();
    let mut store = Store::new();
    let instance = store.instantiate(&engine.compile(MODULE.as_bytes()).unwrap()).unwrap();
    assert_eq!(store.invoke(instance, "f", &[Value::I32(100), Value::I32(4)]).unwrap(), [Value::I32(50)]);
    engine.dump(MODULE.as_bytes(), Some("f"), DumpFormat::Text).unwrap()
}

/// The phases of passes in a dump, in order.
fn passes_run(dump: &str) -> Vec<&str> {
    let passes = Pipeline::default().available_passes();
    let headings = dump.lines().filter(|line| line.starts_with("=="));
    headings.filter_map(|line| line.rsplit(' ').next().filter(|word| passes.contains(word))).collect()
}

fn handed_over(dump: &str) -> &str {
    dump.rsplit_once("hand-over").unwrap().1
}

#[test]
fn passes_run_as_listed_with_repeats_and_the_lowering_goes_last() {
    for name in ["son", "cfg"] {
        let order = "store-elimination,load-elimination,store-elimination";
        assert_eq!(passes_run(&dump(name, &[("passes", order)])).join(","), format!("{order},lower"), "{name}");
        assert_eq!(passes_run(&dump(name, &[("passes", "lower, load-elimination")])), ["lower", "load-elimination"]);
        assert_eq!(passes_run(&dump(name, &[("passes", "")])), ["lower"], "{name}");
    }
}

#[test]
fn a_pass_runs_only_if_it_is_listed_and_its_switch_is_not_off() {
    let loads = |name, settings: &[_]| handed_over(&dump(name, settings)).matches("= Load.").count();
    for name in ["son", "cfg", "hybrid"] {
        let linear = ("linear_load_elimination", "true");
        assert_eq!(loads(name, &[linear, ("passes", "load-elimination")]), 0, "{name}");
        assert_eq!(loads(name, &[linear, ("passes", "dead-code")]), 1, "{name}");
        assert_eq!(loads(name, &[linear, ("load_elimination", "false"), ("passes", "load-elimination")]), 1, "{name}");
    }
    let listed = pipeline("cfg-noopt", &[("passes", "dead-code")]).unwrap();
    assert_eq!((listed.get("dead_code"), listed.get("load_elimination")), (Some("true"), Some("false")));
}

#[test]
fn a_pipeline_that_cannot_work_says_why() {
    let too_many = ["dead-code"; 65].join(",");
    let cases: [(&[(&str, &str)], &str); 8] = [
        (&[("passes", "lower,phi-untagging")], "`phi-untagging` cannot come after `lower`: it works on checked"),
        (&[("passes", "dead-code,specialise")], "after `dead-code`, which needs `specialise` before it"),
        (&[("passes", "lower,lower")], "`lower` cannot come after `lower`"),
        (&[("passes", "dead_code")], "unknown pass `dead_code`; did you mean `dead-code`?"),
        (&[("passes", &too_many)], "lists 65 passes; the limit is 64"),
        (&[("dead_code", "true"), ("passes", "lower")], "`dead_code` is set to true, but `passes` does not list"),
        (&[("unroll_factor", "0")], "a whole number from 1 to 16"),
        (&[("unroll_budget", "8,16")], "cannot be `8,16`"),
    ];
    for name in ["son", "cfg", "hybrid"] {
        for (settings, expected) in cases {
            let error = pipeline(name, settings).unwrap_err();
            assert!(error.contains(expected), "{name}: {error}");
        }
    }
}

#[test]
fn budgets_decide_how_often_a_loop_is_copied() {
    for name in ["son", "cfg"] {
        let tests = |settings: &[_]| handed_over(&dump(name, settings)).matches("= LtU").count();
        assert_eq!([&[][..], &[("unroll_budget", "1")], &[("unroll_factor", "5")]].map(tests), [2, 1, 5], "{name}");
    }
}

#[test]
fn objects_that_two_runs_of_escape_analysis_replace_stay_distinct() {
    // Each run replaces four levels, and the last call deoptimises with all of them alive.
    let script = "
        function f(x) {
          const a = {v: 1}, b = {v: a}, c = {v: b}, d = {v: c}, e = {v: d}, g = {v: e}, h = {v: g};
          const sum = x + 1;
          return h.v.v.v.v.v.v === a && a !== h && b !== g && e.v === d ? sum : -1;
        }
        for (let i = 0; i < 100; i++) f(i);
        if (f('x') !== 'x1') throw new Error('the objects were confused');";
    for name in ["son", "cfg"] {
        let twice = [("passes", "load-elimination,escape-analysis,load-elimination,escape-analysis,dead-code")];
        let engine = Engine::new(pipeline(name, &twice).unwrap(), Options::new().threads(1).verify(true)).unwrap();
        let mut realm = Realm::new(&engine, ScriptOptions::new().tier_up_after(20)).unwrap();
        realm.evaluate(script, "nested.js").unwrap();
        assert!(realm.statistics().deoptimisations > 0, "{name}");
    }
}
