//! JavaScript functions with thousands of live variables: they are compiled, rightly, and with work in proportion.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{Capture, Engine, Options, Pipeline};

use crate::growth::REQUESTED;

/// What comes before the statements, each of them, and what comes after. `#` counts them, `$a` and `$b` are variables.
const SHAPES: [[&str; 3]; 8] = [
    ["", "$a = $b + p | 0;", ""],
    ["", "if (n & 1) $a = $b - p; else $b = $a + 1;", ""],
    ["", "for (let i = 0; i < 2; i++) { if (i > n) break; $a = $b + i - p; }", ""],
    ["", "try { $a = risky(n, $b); } catch (e) { $b = e - p; }", ""],
    ["try {", "$a = risky(n & 2, $b) - p;", "} finally { sink = v0 + v70; }"],
    ["", "{ const o = { x: $a, y: p }; o.x -= $b; $a = o.x - o.y; }", ""],
    ["for (let i = 0; i < 3; i++) {", "$a = $b * 0.5 - p; if (n === 99) return $a;", "}"],
    ["switch (n & 3) {", "case #: sink = $a - $b - p; if (sink === 0.125) break;", "}"],
];

/// A function with `count` variables, which all stay live through as many statements. Its types change in the end.
fn program([before, statement, after]: [&str; 3], count: usize, calls: usize) -> String {
    let each =
        |separator: &str, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<Vec<_>>().join(separator);
    let declarations = each(", ", &|at| format!("v{at} = n + {at}"));
    let statements = each("\n", &|at| {
        let (a, b) = (format!("v{}", at * 7 % count), format!("v{}", (at * 13 + 5) % count));
        statement.replace('#', &at.to_string()).replace("$a", &a).replace("$b", &b)
    });
    let sum = each("\n", &|at| format!("sum = sum * 3 + v{at} | 0;"));
    format!(
        "var sink = 0;
        function risky(n, value) {{ if (n & 1) throw value; return value; }}
        function large(n, p) {{ var {declarations}, sum = 0; {before} {statements} {after} {sum} return sum; }}
        for (let n = 0; n < {calls}; n++) console.log(large(n, n < 8 ? 1 : [0.5, '2', 2 ** 31 - 1][n % 3]), sink);"
    )
}

fn run(engine: &Engine, options: ScriptOptions, source: &str) -> (Realm, Vec<u8>) {
    let output = Capture::default();
    let mut realm = Realm::new(engine, options.tier_up_after(3).stdout(output.clone())).unwrap();
    realm.evaluate(source, "large.js").unwrap();
    (realm, output.bytes())
}

fn engine(pipeline: &str, options: Options) -> Engine {
    Engine::new(Pipeline::named(pipeline).unwrap(), options.threads(1)).unwrap()
}

fn agrees_with_the_interpreter(shape: [&str; 3], count: usize, pipeline: &str, stress: bool) {
    let (source, engine) = (program(shape, count, 11), engine(pipeline, Options::new().verify(true)));
    let (_, expected) = run(&engine, ScriptOptions::new().interpret_only(true), &source);
    let (realm, printed) = run(&engine, ScriptOptions::new().stress_deoptimisation(stress), &source);
    assert_eq!(printed, expected, "{shape:?} on {pipeline}");
    assert!(realm.statistics().deoptimisations > 0, "{shape:?} on {pipeline}");
}

#[test]
fn shared_frame_states_give_the_interpreter_every_variable() {
    agrees_with_the_interpreter(SHAPES[1], 71, "son", false);
    agrees_with_the_interpreter(SHAPES[6], 71, "cfg", true);
}

#[test]
#[ignore = "slow"]
fn they_do_so_in_every_shape() {
    for (shape, pipeline) in SHAPES.into_iter().zip(["son", "cfg"].into_iter().cycle()) {
        [false, true].into_iter().for_each(|stress| agrees_with_the_interpreter(shape, 80, pipeline, stress));
    }
}

/// Nodes and edges visited, working set, and bytes allocated, from the snapshots to the deoptimisation tables.
///
/// Nothing is inlined. Its budget covers all the calls of a small function, which then mostly folds away, and few of a
/// large one's, so the two would not be the same shape.
fn costs(source: &str) -> [[u64; 3]; 2] {
    let (realm, _) = run(&engine("cfg-noopt", Options::new()), ScriptOptions::new().record(true), source);
    ["son", "cfg"].map(|pipeline| {
        let mut pipeline = Pipeline::named(pipeline).unwrap();
        pipeline.set("inline", "false").unwrap();
        let engine = Engine::new(pipeline, Options::new().threads(1).counters(true).per_function(true)).unwrap();
        let before = REQUESTED.get();
        let statistics = engine.replay(&realm.recording()).unwrap();
        assert!(statistics.functions.iter().any(|function| function.name.starts_with("large")));
        let counters = || statistics.phases.iter().flat_map(|phase| &phase.counters);
        let total = |names: &[&str]| counters().filter(|(name, _)| names.contains(name)).map(|(_, count)| count).sum();
        [total(&["visits", "effect_edges"]), total(&["working_set"]), REQUESTED.get() - before]
    })
}

/// Counts may grow by half as much again as the function. Vectors double, so the bytes may grow by twice as much.
fn grows_linearly(shapes: &[[&str; 3]], small: usize, factor: usize) {
    for &shape in shapes {
        let (few, many) = (costs(&program(shape, small, 6)), costs(&program(shape, factor * small, 6)));
        let allowed = [3, 3, 4].map(|halves| halves * factor as u64 / 2);
        let fits = (0..2).all(|ir| (0..3).all(|cost| many[ir][cost] <= allowed[cost] * few[ir][cost]));
        assert!(fits, "{shape:?}: {few:?} grows to {many:?}");
    }
}

#[test]
fn work_grows_with_the_variables_and_statements_and_not_with_their_product() {
    grows_linearly(&SHAPES[..2], 100, 4);
}

#[test]
#[ignore = "slow"]
fn that_holds_up_to_a_thousand_variables() {
    grows_linearly(&SHAPES, 120, 10);
}

#[test]
fn neither_many_arguments_nor_new_target_keep_a_function_in_the_interpreter() {
    let list = |prefix: &str| (0..300).map(|at| format!("{prefix}{at}")).collect::<Vec<_>>().join(", ");
    let source = format!(
        "function wide({}) {{ return a0 + a150 * a299 + arguments.length; }}
        function caller(n) {{ return wide({}); }}
        function Either() {{ return new.target ? undefined : 1; }}
        function both() {{ return typeof new Either() + Either(); }}
        for (let n = 0; n < 9; n++) console.log(caller(n), both());",
        list("a"),
        list("n + ")
    );
    let mut pipeline = Pipeline::named("cfg").unwrap();
    pipeline.set("inline", "false").unwrap();
    let engine = Engine::new(pipeline, Options::new().verify(true).per_function(true)).unwrap();
    let (realm, printed) = run(&engine, ScriptOptions::new(), &source);
    let expected: String = (0..9).map(|n| format!("{} object1\n", n + (n + 150) * (n + 299) + 300)).collect();
    assert_eq!(String::from_utf8(printed).unwrap(), expected);
    let compiled = realm.compile_statistics().functions;
    for name in ["wide", "caller", "Either"] {
        assert!(compiled.iter().any(|function| function.name.starts_with(name)), "{name}");
    }
}

#[test]
fn a_deep_nest_of_loops_keeps_what_only_the_outermost_reads() {
    let opening: String = (0..12).map(|at| format!("for (let i{at} = 0; i{at} < 1; i{at}++) {{ ")).collect();
    let source = format!(
        "function nest(p) {{ let sum = 0, last = 7;
            for (let n = 0; n < 3; n++) {{ sum += last; last = n; {opening} sum -= p; {} }} return sum; }}
        for (let n = 0; n < 9; n++) console.log(nest(n < 8 ? 1 : 0.5));",
        "}".repeat(12)
    );
    let (realm, printed) = run(&engine("son", Options::new().verify(true)), ScriptOptions::new(), &source);
    assert_eq!(String::from_utf8(printed).unwrap(), "5\n".repeat(8) + "6.5\n");
    assert!(realm.statistics().deoptimisations > 0);
}
