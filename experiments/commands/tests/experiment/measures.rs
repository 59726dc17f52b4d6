//! The measure of each claim, through the real compilers: an input on which it must move, and a control on which it must not.

use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{Capture, Engine, Options, Pipeline, Statistics};
use shoreline_report::format::phase;

use crate::lab::Lab;

const BOTH: [&str; 2] = ["son", "cfg"];

/// A pipeline is written like `son casts=false`.
fn engine(pipeline: &str) -> Engine {
    let mut words = pipeline.split(' ');
    let mut pipeline = Pipeline::named(words.next().unwrap()).unwrap();
    words.filter_map(|word| word.split_once('=')).for_each(|(name, value)| pipeline.set(name, value).unwrap());
    Engine::new(pipeline, Options::new().threads(1).counters(true).per_function(true)).unwrap()
}

struct Counts(Statistics);

impl Counts {
    /// Of a function with this body, which leaves its result in `$a`.
    fn of(pipeline: &str, body: &str) -> Counts {
        let locals: String = (0..9).map(|n| format!("(local $x{n} i32)")).collect();
        let module = format!(
            "(memory 1) (global $g (export \"g\") (mut i32) (i32.const 5))
            (func (export \"f\") (param $a i32) (param $b i32) (result i32) {locals} {body} (local.get $a))"
        );
        Counts(engine(pipeline).compile(module.as_bytes()).unwrap().statistics().clone())
    }

    /// The same, with two references to structs.
    fn of_gc(pipeline: &str, body: &str) -> Counts {
        let module = format!(
            "(type $pair (struct (field $first (mut i32)) (field $second (mut i32))))
            (func (export \"f\") (param $p (ref null $pair)) (param $q (ref null $pair)) (param $a i32) (result i32)
              {body} (local.get $a))"
        );
        Counts(engine(pipeline).compile(module.as_bytes()).unwrap().statistics().clone())
    }

    fn sum(&self, counter: &str, is_wanted: impl Fn(&str) -> bool) -> u64 {
        let phases = self.0.phases.iter().filter(|phase| is_wanted(phase.phase.name()));
        phases.flat_map(|phase| &phase.counters).filter(|(name, _)| *name == counter).map(|(_, count)| count).sum()
    }

    fn all(&self, counter: &str) -> u64 {
        self.sum(counter, |_| true)
    }

    fn at(&self, counter: &str, phase: &str) -> u64 {
        self.sum(counter, |name| name == phase)
    }
}

/// `step` so many times, with `#` counting from 1.
fn steps(count: usize, step: &str) -> String {
    (1..=count).map(|number| step.replace('#', &number.to_string())).collect()
}

const PURE: &str = "(local.set $a (i32.div_u (i32.clz (i32.sub (local.get $b) (local.get $a))) (i32.const 2)))";
const ARITHMETIC: &str = "(local.set $a (i32.clz (i32.sub (local.get $b) (local.get $a))))";
const STORE: &str = "(i32.store offset=#0 (local.get $a) (local.get $b))";

#[test]
fn visits_and_changes_of_building_are_the_same_in_both_irs() {
    let body = steps(10, PURE) + &steps(5, STORE) + "(if (local.get $a) (then (global.set $g (i32.const 1))))";
    let [sea, cfg] = BOTH.map(|pipeline| Counts::of(pipeline, &body));
    assert_eq!(
        ["visits", "changes"].map(|it| sea.at(it, "build")),
        ["visits", "changes"].map(|it| cfg.at(it, "build"))
    );
    assert!(sea.at("changes", "build") >= 10);
}

/// The script's output, and its compilations.
fn run(engine: &Engine, options: ScriptOptions, script: &str) -> (Vec<u8>, Realm) {
    let output = Capture::default();
    let mut realm = Realm::new(engine, options.stdout(output.clone())).unwrap();
    realm.evaluate(script, "script.js").unwrap();
    (output.bytes(), realm)
}

fn record(script: &str) -> Recording {
    run(&engine("cfg-noopt"), ScriptOptions::new().tier_up_after(20).record(true), script).1.recording()
}

#[test]
fn v4_charges_both_sides_for_the_folding_that_a_removed_load_allows() {
    let folded = |pipeline: &str, field: &str| {
        let script = format!(
            "function f(o, p) {{ o.a = 2; p.c = 0; return o.{field} * 3 + 4 & 255; }}
            const o = {{ a: 1, b: 1, c: 1 }};
            for (let n = 0; n < 22; n++) {{ o.b = n; f(o, o); }}"
        );
        Counts(engine(pipeline).replay(&record(&script)).unwrap()).at("peephole_changes", "load-elimination")
    };
    for pipeline in ["son branch_elimination=false", "cfg branch_elimination=false", "son-turbofan", "cfg-turboshaft"] {
        let (forwarded, control) = (folded(pipeline, "a"), folded(pipeline, "b"));
        assert!(forwarded >= control + 3, "{pipeline}: {forwarded} and {control}");
    }
}

#[test]
fn v5_counts_stores_and_phis_on_a_chain_and_arithmetic_off_it() {
    let diamond = "(if (local.get $b) (then (local.set $a (i32.clz (local.get $a)))))";
    for pipeline in ["son", "cfg", "son-turbofan"] {
        let census = |body: &str| {
            let counts = Counts::of(pipeline, &format!("{ARITHMETIC} {body}"));
            ["graph_nodes", "chain_nodes", "phi_nodes"].map(|counter| counts.at(counter, "hand-over"))
        };
        let [nodes, chained, phis] = census("");
        assert_eq!(census(&steps(10, STORE)), [nodes + 10, chained + 10, phis], "{pipeline}");
        assert_eq!(census(&steps(10, ARITHMETIC)), [nodes + 20, chained, phis], "{pipeline}");
        assert_eq!(census(diamond)[2], if pipeline == "cfg" { 1 } else { 3 }, "{pipeline}");
    }
}

#[test]
fn v6_rises_where_optimisation_leaves_holes_and_not_where_the_graph_is_copied_or_left_alone() {
    let decay = |pipeline: &str, step: &str| {
        let counts = Counts::of(pipeline, &steps(200, step));
        let rate = |phase: &str| counts.at("walk_misses", phase) as f64 / counts.at("graph_nodes", phase) as f64;
        rate("hand-over") / rate("build")
    };
    // Two nodes fill a line, and only one of each two is left.
    let half_dead = "(local.set $a (i32.clz (i32.sub (local.get $a) (i32.const 0))))";
    let sea = "son fold_while_building=false";
    assert!((decay(sea, half_dead) - 2.0).abs() < 0.05);
    assert_eq!(decay(sea, ARITHMETIC), 1.0);
    for packed in [&format!("{sea} compaction=true"), "cfg fold_while_building=false"] {
        assert!((decay(packed, half_dead) - 1.0).abs() < 0.05, "{packed}");
    }
}

#[test]
fn v7_counts_the_spills_of_a_schedule_that_forgets_the_producers() {
    let product = "(i32.mul (i32.load offset=#0 (local.get $b)) (i32.load offset=#4 (local.get $b)))";
    let early = steps(8, &format!("(local.set $x# {product})"))
        + &steps(8, "(i32.store offset=#0 (local.get $a) (local.get $x#))");
    let at_once = steps(8, &format!("(i32.store offset=#0 (local.get $a) {product})"));
    let spills = |pipeline: &str, body: &str| Counts::of(pipeline, body).all("spills");
    let forgetful = "son memory=chain block_order=pressure";
    assert_eq!([spills("son", &early), spills("cfg", &early), spills(forgetful, &at_once)], [0; 3]);
    assert!(spills(forgetful, &early) > 0);
}

#[test]
fn v9_flips_the_cloning_of_a_value_that_two_of_three_ways_share() {
    let cases = |second: &str| {
        format!(
            "(block (block (block (br_table 0 1 2 (local.get $b)))
              (return (i32.mul (local.get $a) (local.get $a))))
              (global.set $g ({second} (local.get $a) (local.get $a))))"
        )
    };
    for sea in ["son", "son-turbofan"] {
        let clones =
            |clone: bool, second: &str| Counts::of(&format!("{sea} clone={clone}"), &cases(second)).all("clones");
        assert_eq!([clones(true, "i32.mul"), clones(false, "i32.mul"), clones(true, "i32.rotl")], [1, 0, 0], "{sea}");
    }
}

#[test]
fn v11_counts_a_load_that_sinks_or_rises_and_not_one_that_stays() {
    let sinks = "(local.set $x0 (global.get $g)) (if (local.get $a) (then (return (local.get $x0))))";
    let rises = "(loop (i32.store (local.get $a) (global.get $g)) (br_if 0 (local.tee $a (i32.shr_u (local.get $a) (i32.const 1)))))";
    let stays = "(if (global.get $g) (then (return (i32.load (local.get $a)))))";
    let moved = |pipeline: &str, body: &str| {
        let counts = Counts::of(&format!("{pipeline} unroll=false peel=false"), body);
        (counts.all("loads_moved"), counts.all("loads"))
    };
    for pipeline in BOTH {
        assert_eq!([sinks, rises, stays].map(|body| moved(pipeline, body)), [(1, 1), (1, 1), (0, 2)], "{pipeline}");
    }
    assert_eq!([sinks, rises].map(|body| moved("son memory=chain", body)), [(0, 1); 2]);
}

#[test]
fn c1_counts_the_stores_to_other_fields_that_a_load_walks_past_and_nothing_in_linear_memory() {
    let edges = |counts: &dyn Fn(&str) -> Counts| {
        [true, false]
            .map(|classes| counts(&format!("son alias_classes={classes}")).at("effect_edges", "load-elimination"))
    };
    let fields = "(struct.set $pair $first (local.get $p) (local.get $a))".to_owned()
        + &steps(10, "(struct.set $pair $second (local.get $p) (i32.const #))")
        + "(local.set $a (struct.get $pair $first (local.get $p)))";
    assert_eq!(edges(&|pipeline| Counts::of_gc(pipeline, &fields)), [1, 11]);
    let linear = steps(11, STORE) + "(local.set $a (i32.load offset=10 (local.get $a)))";
    assert_eq!(edges(&|pipeline| Counts::of(pipeline, &linear)), [11, 11]);
}

#[test]
fn c2_counts_the_revisits_that_a_bad_order_costs() {
    let visits = |order: &str, step: &str| {
        let counts = Counts::of(&format!("son fold_while_building=false visit_order={order}"), &steps(100, step));
        counts.sum("visits", phase::is_optimising)
    };
    let folding = "(local.set $a (i32.clz (i32.sub (local.get $a) (i32.const 0))))";
    for order in ["stack", "random"] {
        assert!(visits(order, folding) > visits("definitions", folding) + 20, "{order}");
    }
    let peepholes = |order: &str| {
        let pipeline = format!("son fold_while_building=false visit_order={order}");
        Counts::of(&pipeline, &steps(100, ARITHMETIC)).all("peephole_visits")
    };
    assert_eq!(["stack", "queue", "random"].map(peepholes), [peepholes("definitions"); 3]);
}

#[test]
fn c3_gives_each_function_its_own_working_set_and_c2_its_own_visits() {
    let function = |count: usize| {
        format!("(func (param $a i32) (param $b i32) (result i32) {} (local.get $a))", steps(count, ARITHMETIC))
    };
    let lab = Lab::with_programs("", &[]);
    lab.write("sizes.wat", [10, 1000, 10].map(function).concat());
    let settings = "pipelines = 'unfolded'\nmetrics = 'functions'\nrepetitions = 1\n[pipeline.unfolded]\nbase = 'son'\nfold_while_building = false";
    lab.configure(settings, "files = ['sizes.wat']\ncompile_only = true");
    lab.measure().exits(0);
    let rows = lab.rows("out");
    let of = |metric: &str| -> Vec<f64> {
        rows.iter().filter(|row| row.metric == metric && !row.function.is_empty()).filter_map(|row| row.value).collect()
    };
    let (nodes, graphs, sets, visits) = (of("most_nodes"), of("bytes"), of("working_set"), of("optimising_visits"));
    assert_eq!([nodes[1] - nodes[0], nodes[2]], [2.0 * 990.0, nodes[0]]);
    assert!(
        graphs[1] >= 32.0 * nodes[1] && sets[1] > graphs[1] && sets[0] < 32.0 * 1024.0 && sets[2] == sets[0],
        "{sets:?}"
    );
    assert!(visits[1] >= nodes[1] && visits[2] == visits[0], "{visits:?}");
}

#[test]
fn c5_counts_the_checks_that_are_built_and_those_that_are_left() {
    let read = |reference: &str, field: &str| {
        format!("(local.set $a (i32.sub (local.get $a) (struct.get $pair {field} (local.get {reference}))))")
    };
    let repeated = read("$p", "$first") + &read("$p", "$second");
    let distinct = read("$p", "$first") + &read("$q", "$second");
    for pipeline in BOTH {
        let checks = |pipeline: &str, body: &str| {
            let counts = Counts::of_gc(pipeline, body);
            (counts.all("type_checks_built"), counts.all("type_checks_left"))
        };
        assert_eq!([checks(pipeline, &repeated), checks(pipeline, &distinct)], [(2, 1), (2, 2)], "{pipeline}");
        assert_eq!(checks(&format!("{pipeline}-noopt"), &repeated), (2, 2), "{pipeline}");
        // The peeled iteration has a check of its own, and the loop then needs none.
        let looped = format!("(loop {} (br_if 0 (local.get $a)))", read("$p", "$first"));
        assert_eq!(checks(&format!("{pipeline} unroll=false"), &looped), (2, 1), "{pipeline}");
    }
}
