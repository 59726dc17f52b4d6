//! The V8-style models: V8's phases for each language, and V8's limits.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{DumpFormat, Engine, Options, Pipeline};

const MODELS: [&str; 2] = ["son-turbofan", "cfg-turboshaft"];

/// It loads twice, tests twice, and calls a small function.
const LINEAR: &str = r#"(module (memory 1)
  (func $small (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
  (func (export "f") (param i32) (result i32)
    (if (local.get 0) (then (if (local.get 0) (then (i32.store (i32.const 8) (i32.const 1))))))
    (call $small (i32.add (i32.load (local.get 0)) (i32.load (local.get 0))))))"#;

fn engine(name: &str, settings: &[(&str, &str)]) -> Engine {
    let mut pipeline = Pipeline::named(name).unwrap();
    settings.iter().for_each(|(switch, value)| pipeline.set(switch, value).unwrap());
    Engine::new(pipeline, Options::new().threads(1).verify(true).counters(true)).unwrap()
}

fn dump(name: &str, settings: &[(&str, &str)], module: &str) -> String {
    engine(name, settings).dump(module.as_bytes(), Some("f"), DumpFormat::Text).unwrap()
}

/// From the first phase after `build` to the last before `hand-over`.
fn phases(dump: &str) -> String {
    let names = dump.lines().filter(|line| line.starts_with("==")).filter_map(|line| line.rsplit(' ').next());
    let middle = names.skip_while(|&name| name != "build").skip(1).take_while(|&name| name != "hand-over");
    middle.collect::<Vec<_>>().join(" ")
}

fn left(dump: &str, text: &str) -> usize {
    dump.rsplit_once("hand-over").unwrap().1.matches(text).count()
}

/// `f` takes `count` objects, and does `read` to each and then to each again.
fn reading_twice(count: usize, read: impl Fn(usize) -> String) -> String {
    let parameters = "(ref $point) (ref $row) ".repeat(count);
    let reads: String = (0..2 * count).map(|n| format!("{} i32.add ", read(n % count))).collect();
    format!(
        r#"(module (type $point (struct (field (mut i32)))) (type $row (array (mut i32)))
             (func (export "f") (param {parameters}) (result i32) i32.const 0 {reads}))"#
    )
}

fn field(object: usize) -> String {
    format!("(struct.get $point 0 (local.get {}))", 2 * object)
}

fn element(array: usize) -> String {
    format!("(array.get $row (local.get {}) (i32.const 0))", 2 * array + 1)
}

#[test]
fn without_gc_turbofan_makes_one_traversal_and_turboshaft_three_copies() {
    let [sea, cfg] = MODELS.map(|name| dump(name, &[], LINEAR));
    assert_eq!(phases(&sea), "branch-elimination schedule");
    assert_eq!(phases(&cfg), "lower load-elimination branch-elimination dead-code");
    for dump in [sea, cfg] {
        assert_eq!(["= Load.", "Branch", "Call"].map(|text| left(&dump, text)), [2, 1, 1], "{dump}");
    }
}

#[test]
fn turboshaft_copies_once_more_for_a_loop_that_is_unrolled() {
    let module = r#"(module (func (export "f") (param i32)
        (loop (br_if 0 (local.tee 0 (i32.shr_u (local.get 0) (i32.const 1)))))))"#;
    let unrolled = dump("cfg-turboshaft", &[], module);
    assert!(phases(&unrolled).starts_with("loops lower"), "{unrolled}");
    assert_eq!(left(&unrolled, "Branch"), 4);
    assert!(phases(&dump("cfg-turboshaft", &[("unroll", "false")], module)).starts_with("lower"));
}

#[test]
fn each_reducer_of_a_phase_has_its_switch() {
    for name in MODELS {
        assert_eq!(left(&dump(name, &[("branch_elimination", "false")], LINEAR), "Branch"), 2, "{name}");
        assert_eq!(left(&dump(name, &[("linear_load_elimination", "true")], LINEAR), "= Load."), 1, "{name}");
        assert_eq!(left(&dump(name, &[("linear_inlining", "true")], LINEAR), "Call"), 0, "{name}");
        for objects in [1, 20] {
            let loads = |settings: &[_]| left(&dump(name, settings, &reading_twice(objects, field)), "= LoadField");
            assert_eq!([loads(&[]), loads(&[("load_elimination", "false")])], [objects, 2 * objects], "{name}");
        }
    }
}

#[test]
fn the_list_follows_the_middle_end_and_the_tier_unless_it_is_given() {
    let passes = |name: &str, settings: &[_]| engine(name, settings).pipeline().get("passes").unwrap();
    assert_eq!(passes("son-turbofan", &[("ir", "cfg")]), passes("cfg-turboshaft", &[]));
    assert_eq!(passes("son-turbofan", &[("phases", "own")]), passes("son", &[]));
    assert_eq!(passes("cfg", &[("tier", "mid")]), passes("cfg-maglev", &[]));
    assert_eq!(phases(&dump("cfg-maglev", &[], LINEAR)), "");
    assert_eq!(phases(&dump("cfg-maglev", &[("passes", "dead-code")], LINEAR)), "dead-code");
    assert_eq!(phases(&dump("cfg-turboshaft", &[("passes", "dead-code")], LINEAR)), "simplify dead-code");
}

#[test]
fn with_gc_turbofan_forgets_no_field_or_element() {
    let loads = |module: String, load: &str| left(&dump("son-turbofan", &[], &module), load);
    assert_eq!(loads(reading_twice(150, field), "= LoadField"), 150);
    assert_eq!(loads(reading_twice(20, element), "= LoadElement"), 20);
}

/// The loads that are left of a function that reads `count` places, and then each again.
fn loads_left(count: usize, read: &str) -> u64 {
    let reads: String =
        (0..2 * count).map(|n| format!("s ^= {};", read.replace('#', &(n % count).to_string()))).collect();
    let objects: String = (0..102).map(|n| format!("const o{n} = list[{n}]; s ^= o{n}.b;")).collect();
    let script = format!(
        "function f(list, numbers) {{ let s = 0; {objects} {reads} return s; }}
        const list = Array.from({{ length: 102 }}, (_, a) => ({{ a, b: a }}));
        for (let i = 0; i < 9; i++) f(list, new Int32Array(16));"
    );
    let mut realm = Realm::new(&engine("son-turbofan", &[]), ScriptOptions::new().tier_up_after(5)).unwrap();
    realm.evaluate(&script, "reads.js").unwrap();
    let phases = realm.compile_statistics().phases;
    phases.iter().flat_map(|phase| &phase.counters).filter(|counter| counter.0 == "loads").map(|it| it.1).sum()
}

#[test]
fn on_javascript_turbofan_tracks_a_field_of_a_hundred_objects_and_eight_elements() {
    for (read, limit) in [("o#.a", 100), ("numbers[#]", 8)] {
        let [below, at, above] = [limit - 1, limit, limit + 1].map(|count| loads_left(count, read));
        assert!(above - at > at - below, "{read}: {below} {at} {above}");
    }
}

#[test]
fn a_store_in_turboshaft_examines_every_known_place() {
    let reads: String = (0..100).map(|n| format!("(i32.load offset={} (local.get 0)) i32.add ", 4 * n)).collect();
    let module = format!(
        r#"(module (memory 1) (func (export "f") (param i32) (result i32)
             i32.const 0 {reads} (i32.store offset=800 (local.get 0) (local.get 0)) {reads}))"#
    );
    let loads = |name: &str| left(&dump(name, &[("linear_load_elimination", "true")], &module), "= Load.");
    assert_eq!(["cfg-turboshaft", "cfg"].map(loads), [100, 136]);
}

#[test]
fn every_phase_on_javascript_is_charged_to_a_reducer() {
    let script = "function f(o) { o.a = o.b * 1.5; o.a = 2; } for (let i = 0; i < 9; i++) f({ a: 1, b: i });";
    for name in MODELS {
        let mut realm = Realm::new(&engine(name, &[]), ScriptOptions::new().tier_up_after(5)).unwrap();
        realm.evaluate(script, "stores.js").unwrap();
        let statistics = realm.compile_statistics();
        let charged: Vec<_> = statistics.phases.iter().map(|phase| phase.phase.name()).collect();
        assert!(charged.contains(&"store-elimination"), "{name}: {charged:?}");
        assert!(!charged.iter().any(|phase| phase.starts_with("tf-") || phase.starts_with("ts-")), "{charged:?}");
    }
}

/// The entries that load elimination examines in a function with `checks` different overflow checks.
fn examined(name: &str, checks: usize) -> u64 {
    let sums: String = (1..=checks).map(|n| format!("s ^= x + {n};")).collect();
    let script = format!("function f(x) {{ let s = 0; {sums} return s; }} for (let i = 0; i < 9; i++) f(i);");
    let mut realm = Realm::new(&engine(name, &[]), ScriptOptions::new().tier_up_after(5)).unwrap();
    realm.evaluate(&script, "sums.js").unwrap();
    let phases = realm.compile_statistics().phases;
    let counters = &phases.iter().find(|phase| phase.phase.name() == "load-elimination").unwrap().counters;
    counters.iter().find(|counter| counter.0 == "effect_edges").map_or(0, |counter| counter.1)
}

#[test]
fn turbofan_searches_its_list_of_checks_without_a_bound() {
    let [sea, cfg] = MODELS.map(|name| [100, 400].map(|checks| examined(name, checks)));
    assert!(sea[1] > 10 * sea[0] && cfg[1] <= 4 * cfg[0], "{sea:?} {cfg:?}");
}
