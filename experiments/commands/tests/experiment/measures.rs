//! The measure of each claim, through the real compilers: an input on which it must move, and a control on which it must not.

use std::path::Path;

use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{Capture, CheckKind, Engine, Options, Pipeline, Statistics};
use shoreline_corpus::{ScriptShape, Shape};
use shoreline_report::format::phase;

use crate::lab::{Lab, values};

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
fn v3_counts_one_change_for_each_operation_that_folds_and_none_for_a_copied_loop() {
    let idle = "(local.set $a (i32.clz (i32.add (i32.sub (local.get $b) (local.get $a)) (i32.const 0))))";
    let tiny = "(loop (br_if 0 (local.tee $a (i32.clz (local.get $a)))))";
    for pipeline in ["son", "cfg", "son-turbofan", "cfg-turboshaft"] {
        assert_eq!(Counts::of(pipeline, &steps(10, idle)).all("peephole_changes"), 10, "{pipeline}");
        let control = Counts::of(pipeline, &steps(10, ARITHMETIC));
        assert!(control.all("peephole_changes") == 0 && control.all("peephole_visits") >= 20, "{pipeline}");
    }
    for pipeline in BOTH {
        let [twice, often] = [2, 8].map(|copies| Counts::of(&format!("{pipeline} unroll_factor={copies}"), tiny));
        assert!(often.at("graph_nodes", "hand-over") > twice.at("graph_nodes", "hand-over"), "{pipeline}");
        let copying = |counter: &str| often.sum(counter, |phase| ["build", "loops"].contains(&phase));
        assert_eq!(["peephole_changes", "changes", "clones"].map(copying), [0; 3], "{pipeline}");
    }
}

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
#[ignore = "slow"]
fn v4_has_scripts_of_the_size_asked_for_that_compile_once_and_have_loads_to_remove() {
    for shape in ScriptShape::ALL {
        let script = shape.script(3000);
        let (expected, _) = run(&engine("cfg"), ScriptOptions::new().interpret_only(true), &script);
        for pipeline in ["son", "cfg", "son-turbofan", "cfg-turboshaft"] {
            let (printed, realm) = run(&engine(pipeline), ScriptOptions::new(), &script);
            let statistics = realm.compile_statistics();
            let large = statistics.functions.iter().filter(|function| function.name.starts_with("large"));
            let sizes: Vec<usize> = large.map(|function| function.operations).collect();
            assert!(matches!(sizes[..], [2700..3500]) && printed == expected, "{shape:?} on {pipeline}: {sizes:?}");
            assert!(
                statistics.rules.iter().any(|&(rule, fired)| rule == "ReuseLoad" && fired > 20) || pipeline == "son"
            );
            assert!(Counts(statistics).at("effect_edges", "load-elimination") > 20, "{shape:?} on {pipeline}");
        }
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

/// How many checks of one kind a hundred calls of `f` execute, once it is compiled.
fn executed(pipeline: &str, function: &str, kind: CheckKind) -> u64 {
    let script = format!(
        "const list = new Float64Array(50);
        {function}
        function hundred() {{ {} }}
        for (let n = 0; n < 5; n++) hundred();",
        steps(100, "f(# & 31, list);")
    );
    let options = ScriptOptions::new().tier_up_after(50).count_checks(true);
    let (_, mut realm) = run(&engine(&format!("{pipeline} inline=false")), options, &script);
    let count = |realm: &Realm| realm.statistics().executed.unwrap().of(kind);
    let before = count(&realm);
    realm.call("hundred").unwrap();
    count(&realm) - before
}

#[test]
fn v8_counts_the_overflow_check_that_a_branch_removes_only_when_it_is_pinned() {
    for sea in ["son", "son-turbofan"] {
        let surplus = |function: &str| {
            let [floating, pinned] = ["floating", "pinned"]
                .map(|choice| executed(&format!("{sea} overflow_checks={choice}"), function, CheckKind::Overflow));
            floating - pinned
        };
        assert_eq!(surplus("function f(x) { if (x < 42) return x + 1; return x; }"), 100, "{sea}");
        assert_eq!(surplus("function f(x) { return x + 1; }"), 0, "{sea}");
    }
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
fn v11_counts_a_guarded_load_that_rises_once_and_none_that_then_dies() {
    let moved = |pipeline: &str, load: &str| {
        let body = format!(
            "(drop (ref.as_non_null (local.get $p)))
            (loop $outer (loop $inner
              (if (i32.and (local.get $a) (i32.const 1)) (then {load}))
              (br_if $inner (local.tee $a (i32.shr_u (local.get $a) (i32.const 1)))))
              (br_if $outer (local.tee $a (i32.clz (local.get $a)))))"
        );
        let counts = Counts::of_gc(&format!("{pipeline} unroll=false peel=false"), &body);
        (counts.all("loads_moved"), counts.all("loads"))
    };
    let field = "(struct.get $pair $first (local.get $p))";
    let used = format!("(local.set $a (i32.xor (local.get $a) {field}))");
    let dies = format!("(if (i32.eqz (i32.and (local.get $a) (i32.const 1))) (then {used}))");
    for pipeline in BOTH {
        assert_eq!([&used, &dies].map(|load| moved(pipeline, load)), [(1, 1), (0, 0)], "{pipeline}");
    }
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
fn c4_counts_the_checks_that_only_a_cast_removes() {
    let saved = |function: &str| {
        let [with, without] =
            [true, false].map(|casts| executed(&format!("son casts={casts}"), function, CheckKind::Overflow));
        without - with
    };
    assert_eq!(saved("function f(x) { if (x < 42) return x + 1; return x; }"), 100);
    assert_eq!(saved("function f(x) { return x + 1; }"), 0);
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

#[test]
fn c6_counts_the_range_checks_of_a_counted_loop_and_not_those_of_an_unknown_index() {
    let checks = |index: &str| {
        let function =
            format!("function f(x, list) {{ let s = 0; for (let i = 0; i < 40; i++) s += list[{index}]; return s; }}");
        [true, false].map(|on| executed(&format!("son range_check_elimination={on}"), &function, CheckKind::Range))
    };
    let [with, without] = checks("i + 1");
    assert!(without == 4000 && with <= 400, "{with} of {without}");
    assert_eq!(checks("i * i % 50"), [4000; 2]);
}

#[test]
#[ignore = "needs Valgrind"]
fn v1_and_v2_count_the_cost_of_wide_nodes_in_the_middle_end_and_not_in_the_frontend() {
    let lab = Lab::with_programs("", &[]);
    let settings = "pipelines = ['son', 'wide']\nmetrics = 'compile-cache'\ncache.source = 'callgrind'\n[pipeline.wide]\nbase = 'son'\nlayout = 'wide'";
    lab.configure(settings, "generate = { shape = 'straight-line', sizes = [3000] }\ncompile_only = true");
    lab.measure().exits(0);
    let rows = lab.rows("out");
    let ratio =
        |metric: &str, phase: &str| values(&rows, "wide", metric, phase)[0] / values(&rows, "son", metric, phase)[0];
    assert!(ratio("sim_l1d_misses", "middle") > 1.1 && ratio("sim_instructions", "total") > 1.03);
    assert!(["sim_l1d_misses", "sim_instructions"].iter().all(|metric| (ratio(metric, "frontend") - 1.0).abs() < 0.05));
}

/// The study's own configs, with one small program of each workload in place of their corpora.
#[test]
#[ignore = "needs Valgrind"]
fn the_configs_of_the_study_give_every_claim_a_value_and_the_manual_has_its_threshold() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let lab = Lab::with_programs("", &[]);
    let small: toml::Table =
        "corpus = [{ files = ['../../small.wasm', '../../objects.wat', '../../script.js'], iterations = 2 }]"
            .parse()
            .unwrap();
    for path in glob::glob(root.join("study/**/*.toml").to_str().unwrap()).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(&path).unwrap();
        let cheaper =
            [("repetitions = 6", "repetitions = 1"), ("\"16KiB\", \"128KiB\"", "\"32KiB\""), ("run-cache", "size")];
        let text = cheaper.iter().fold(text, |text, (from, to)| text.replace(from, to));
        let mut config: toml::Table = text.parse().unwrap();
        if config.contains_key("corpus") {
            config.extend(small.clone());
        }
        lab.write(path.strip_prefix(&root).unwrap().to_str().unwrap(), config.to_string());
    }
    lab.write("small.wasm", Shape::LiveValues.module(40));
    let objects = "(type $list (array (mut i32))) (memory (export \"memory\") 1)
        (global $p (mut (ref null $list)) (array.new_default $list (i32.const 9))) (global $i (mut i32) (i32.const 1))
        (func (export \"_start\")
          (array.set $list (global.get $p) (global.get $i) (i32.const 2))
          (global.set $i (array.get $list (global.get $p) (global.get $i))))";
    lab.write("objects.wat", objects);
    // It is compiled beforehand, and runs long enough for the profiler to see that its time is in optimised code.
    let benchmark = "const rounds = new Int32Array([10]);
        function benchmark() {
          let x = large(ring[0], ring[1], list, 1, 1);
          for (let i = 0; i < rounds[0]; i++) x = x * 3 + i | 0;
          return x;
        }
        for (let i = 0; i < 3000; i++) benchmark();
        rounds[0] = 1e7;";
    lab.write("script.js", ScriptShape::ManyElements.script(300) + benchmark);
    lab.run("study/claims.toml --output out").exits(0);
    assert!(!lab.path("cache/packages").exists(), "a config kept its corpus, which was fetched");
    let section = lab.read("out/tables/section-claims.md").replace('\\', "");
    assert!(!section.contains("What this run lacks"), "{section}");
    let manual = std::fs::read_to_string(root.join("docs/claims.md")).unwrap();
    let rows = lab.read("out/tables/verdicts.md").replace('\\', "");
    let claims: Vec<Vec<&str>> = rows
        .lines()
        .filter(|row| row.starts_with("| V") || row.starts_with("| C"))
        .map(|row| row.split(" | ").collect())
        .collect();
    assert_eq!(claims.len(), 18);
    for cells in claims {
        let is_its_row =
            |row: &str| row.starts_with(&cells[..2].join(" | ")) && row.contains(&format!("| {} |", cells[2]));
        assert!(manual.lines().any(is_its_row), "{cells:?}");
    }
}
