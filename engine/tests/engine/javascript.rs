//! JavaScript in every tier. Each `.out` file beside a program is what Node prints for it.

use std::path::{Path, PathBuf};
use std::process::Command;

use shoreline::js::{Realm, Recording, ScriptOptions, ScriptStatistics};
use shoreline::{Capture, DumpFormat, Engine, Error, Options, Pipeline, Trap};

use crate::engine;

const PROGRAMS: [&str; 13] = [
    "library",
    "builtins",
    "scopes",
    "control",
    "classes",
    "private",
    "protocols",
    "coroutines",
    "dynamic",
    "megamorphic",
    "shortcuts",
    "callbacks",
    "speculation",
];

fn path(program: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/javascript").join(program).with_extension(extension)
}

fn assert_prints(printed: &[u8], program: &str, how: &str) {
    let (printed, expected) =
        (String::from_utf8_lossy(printed), std::fs::read_to_string(path(program, "out")).unwrap());
    for (printed, expected) in printed.lines().zip(expected.lines()) {
        assert_eq!(printed, expected, "{program}.js, {how}");
    }
    assert_eq!(printed.lines().count(), expected.lines().count(), "{program}.js, {how}");
}

/// Runs every program, and gives the last one's statistics.
fn run_programs(pipeline: &str, options: impl Fn() -> ScriptOptions) -> ScriptStatistics {
    let runs = PROGRAMS.map(|program| {
        let output = Capture::default();
        let mut realm = Realm::new(&engine(pipeline), options().stdout(output.clone())).unwrap();
        realm.run(&path(program, "js")).unwrap_or_else(|error| panic!("{pipeline}: {error}"));
        assert_prints(&output.bytes(), program, pipeline);
        realm.statistics()
    });
    runs[PROGRAMS.len() - 1]
}

fn eager() -> ScriptOptions {
    ScriptOptions::new().tier_up_after(10)
}

fn evaluate(engine: &Engine, options: ScriptOptions, source: &str) -> Realm {
    let mut realm = Realm::new(engine, options).unwrap();
    realm.evaluate(source, "test.js").unwrap();
    realm
}

fn failure(source: &str) -> String {
    Realm::new(&engine("son"), eager()).unwrap().evaluate(source, "test.js").unwrap_err().to_string()
}

#[test]
#[ignore = "needs node"]
fn the_expected_output_is_that_of_node() {
    for program in PROGRAMS {
        assert_prints(
            &Command::new(std::env::var_os("SHORELINE_NODE").unwrap_or("node".into()))
                .arg(path(program, "js"))
                .output()
                .unwrap()
                .stdout,
            program,
            "in Node",
        );
    }
}

#[test]
fn the_interpreter_agrees_with_node() {
    assert_eq!(run_programs("son", || eager().interpret_only(true)).compilations, 0);
}

const RIVALS: [&str; 2] = ["son", "cfg"];

fn agrees_with_node(pipeline: &str) {
    let statistics = run_programs(pipeline, eager);
    assert!(statistics.loop_entries > 0 && statistics.deoptimisations > 0 && statistics.invalidations > 0);
}

#[test]
fn both_irs_agree_with_node() {
    RIVALS.into_iter().for_each(agrees_with_node);
}

#[test]
#[ignore = "slow"]
fn every_other_pipeline_agrees_with_node() {
    Pipeline::names().iter().filter(|name| !RIVALS.contains(name)).for_each(|name| agrees_with_node(name));
}

#[test]
fn deoptimising_at_every_check_changes_nothing() {
    for pipeline in ["son", "cfg"] {
        assert!(run_programs(pipeline, || eager().stress_deoptimisation(true)).deoptimisations > 5000);
    }
}

#[test]
fn late_functions_get_frugal_code_until_they_are_very_hot() {
    let crowd = "for (let k = 0; k < 256; k++) { const f = new Function(`return ${k}`); Array(400).fill().forEach(f) }";
    let late = "const shapes = [...'abcdef'].map((key) => ({ [key]: 0, x: 1 }));
        function late(o) { o.x += 'a' in o; return o.x + (o instanceof Object) }
        function total(calls) { return Array(calls).fill().map((_, i) => shapes[i % 6]).map(late).reduce((a, b) => a + b) }";
    let trace = Capture::default();
    let mut realm =
        evaluate(&engine("cfg"), eager().trace_tiers(true).stderr(trace.clone()), &format!("{crowd};{late}"));
    let mut compilations_after = |calls: u32, total: u32| -> Vec<bool> {
        realm.evaluate(&format!("if (total({calls}) !== {total}) throw 0"), "calls.js").unwrap();
        let trace = String::from_utf8(trace.bytes()).unwrap();
        trace.lines().filter(|line| line.contains("late@0: compiled")).map(|line| line.contains("frugally")).collect()
    };
    assert_eq!(compilations_after(60, 175), [true]);
    assert_eq!(compilations_after(1200, 24_500), [true, false]);
}

#[test]
fn a_mid_tier_gives_way_to_the_top_one() {
    let mid = engine("cfg-maglev");
    run_programs("hybrid", || eager().mid_tier(&mid));
    let source = "function f(x) { return x + 1 } let n = 0; while (n < 1e4) n = f(n)";
    let realm = evaluate(&engine("son"), ScriptOptions::new().mid_tier(&mid), source);
    let statistics = realm.statistics();
    assert_eq!((statistics.loop_entries, statistics.deoptimisations), (2, 1));
}

#[test]
fn the_collector_finds_what_compiled_frames_hold() {
    let source =
        "function pair(n) { const a = { n }, b = [a, { n }], f = () => a.n + b[1].n; return n ? pair(n - 1) + f() : 0 }
        for (let i = 0; i < 10; i++) if (pair(8) !== 72) throw 1";
    for pipeline in ["son", "cfg", "cfg-noopt"] {
        let statistics = evaluate(&engine(pipeline), eager().stress_collection(true), source).statistics();
        assert!(statistics.compilations > 0 && statistics.collections > 100);
    }
}

#[test]
fn no_check_fails_for_ever() {
    // Each of these fails a check without teaching the interpreter's feedback anything.
    let source = "const a = new Uint32Array([1, -1]), text = 'a€', shapes = [];
        function f(i) { return [a[i & 1], text[i & 1], [][-(i & 1)], text.charCodeAt(i & 3), Math.abs(i & 1 ? '1' : 1)] }
        for (let i = 0; i < 50000; i++) f(i)";
    let statistics = evaluate(&engine("cfg"), eager(), source).statistics();
    assert!((1..40).contains(&statistics.deoptimisations), "{statistics:?}");
}

#[test]
fn hot_coroutines_are_compiled_and_stay_so() {
    let body = |suspend: &str| {
        format!(
            "for (let i = 0; i < 20; i++) for (let j = 0; j < 20; j++) if (j % 5 == 0) {suspend} (Math.sqrt(i + j + 0.5))"
        )
    };
    for source in [
        format!("function* f() {{ {} }} for (let n = 0; n < 9; n++) for (const x of f());", body("yield")),
        format!("async function f() {{ {} }} for (let n = 0; n < 9; n++) f()", body("await")),
        format!("async function* f() {{ {} }} (async () => {{ for await (const x of f()); }})()", body("yield")),
    ] {
        for pipeline in ["son", "cfg"] {
            let realm = evaluate(&engine(pipeline), ScriptOptions::new().tier_up_after(150).record(true), &source);
            let code = engine(pipeline).dump_recording(&realm.recording(), Some("f"), DumpFormat::Asm).unwrap();
            assert!(code.contains("sqrtsd"), "{pipeline}: {source}");
            assert!(realm.statistics().deoptimisations < 8, "{pipeline}: {source}: {:?}", realm.statistics());
        }
    }
}

#[test]
fn code_with_regular_expressions_bigints_and_proxies_stays_compiled() {
    let source =
        "const proxy = new Proxy(function () {}, { get: () => 1, apply: () => 2 }), words = new BigUint64Array(2);
        function f(i) {
            words[i & 1] = BigInt(i) * 3n;
            const n = words[0]++ === 0n || !words[1] ? 0 : proxy.x + proxy() + proxy[i];
            return /a(b)/.exec('ab')[1].length + n + (proxy instanceof Object);
        }
        for (let i = 0; i < 2000; i++) f(i)";
    for pipeline in ["son", "cfg"] {
        let realm = evaluate(&engine(pipeline), eager().record(true), source);
        assert!(engine(pipeline).dump_recording(&realm.recording(), Some("f"), DumpFormat::Asm).is_ok());
        assert!(realm.statistics().deoptimisations < 4, "{:?}", realm.statistics());
    }
}

#[test]
fn ever_new_texts_are_not_compiled_for_ever() {
    let source = "const loop = (n) => Function(`for (let i = 0; i < 12; i++); return ${n}`)();
        for (let n = 0; n < 1000; n++) if (loop(n) !== n) throw n";
    let statistics = evaluate(&engine("cfg-noopt"), ScriptOptions::new().tier_up_after(3), source).statistics();
    assert!((64..300).contains(&statistics.compilations), "{statistics:?}");
}

#[test]
fn a_recording_compiles_alike_whatever_recorded_it() {
    let source = "function f(x) { return Math.sqrt(x.v) } for (let i = 0; i < 99; i++) f({ v: i + 0.5 })";
    let counting = |name| Engine::new(Pipeline::named(name).unwrap(), Options::new().per_function(true)).unwrap();
    let realm = evaluate(&counting("son"), eager().record(true), source);
    let (recording, live) = (realm.recording(), realm.statistics());
    assert_eq!(recording.len() as u64, live.compilations);
    let replays = ["son", "cfg"].map(|name| counting(name).replay(&recording).unwrap());
    assert_eq!(replays[0].code_bytes, live.code_bytes);
    let [sea, cfg] = replays.map(|replay| replay.functions.iter().map(|row| row.operations).collect::<Vec<_>>());
    assert_eq!(sea, cfg);

    let mut without = Pipeline::default();
    without.set("builtin.Math.sqrt", "false").unwrap();
    for (pipeline, reduces) in [(Pipeline::default(), true), (without, false)] {
        let code =
            Engine::new(pipeline, Options::new()).unwrap().dump_recording(&recording, Some("f"), DumpFormat::Asm);
        assert_eq!(code.unwrap().contains("sqrtsd"), reduces);
    }
}

#[test]
fn a_relocated_recording_is_the_same_wherever_the_heap_lay_and_whatever_it_held() {
    let counting = Engine::new(Pipeline::named("cfg-noopt").unwrap(), Options::new().per_function(true)).unwrap();
    let operations = |recording: &Recording| -> Vec<usize> {
        counting.replay(recording).unwrap().functions.iter().map(|function| function.operations).collect()
    };
    for program in PROGRAMS {
        let realms = [1, 500].map(|count| {
            let options = eager().record(true).stdout(Capture::default());
            let litter: String = (0..count).map(|key| format!("litter = {{ key{key}: 0 }};")).collect();
            let mut realm = evaluate(&engine("cfg-noopt"), options, &litter);
            realm.run(&path(program, "js")).unwrap();
            realm
        });
        let [first, second] = realms.each_ref().map(Realm::recording);
        assert!(first.is_empty() || first.encode() != second.encode(), "{program}.js");
        assert!(first.relocated().encode() == second.relocated().encode(), "{program}.js");
        assert_eq!(operations(&first.relocated()), operations(&first), "{program}.js");
        assert!(program != "megamorphic" || first.len() > 10);
    }
}

#[test]
fn any_damage_to_a_recording_is_an_error() {
    let source = "function f(x) { return x.v + 1 } for (let i = 0; i < 30; i++) f({ v: i })";
    let text = evaluate(&engine("cfg"), eager().record(true), source).recording().encode();
    assert!(engine("cfg").replay(&Recording::decode(&text).unwrap()).unwrap().code_bytes > 0);
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    for _ in 0..2000 {
        let (mut damaged, at) = (text.clone(), below(text.len()));
        match below(4) {
            0 => damaged.truncate(at),
            1 => drop(damaged.remove(at)),
            2 => damaged.insert(at, char::from(b"0123456789 ,"[below(12)])),
            _ => damaged.replace_range(at..=at, if &text[at..=at] == "9" { "1" } else { "9" }),
        }
        assert!(Recording::decode(&damaged).is_err(), "damage at byte {at} went unnoticed");
    }
}

#[test]
fn each_builtin_reduces_unless_it_is_switched_off() {
    let switches: Vec<&str> =
        Pipeline::switches().iter().map(|switch| switch.name).filter(|name| name.starts_with("builtin.")).collect();
    assert!(switches.len() > 20);
    for switch in switches {
        let call = match &switch["builtin.".len()..] {
            "Array.new" => "new Array()".to_owned(),
            "Function.prototype.call" => "Math.abs.call(0, x)".to_owned(),
            "Function.prototype.apply" => "Math.abs.apply(0, [x])".to_owned(),
            name if name.starts_with("Math.") => format!("{name}(x, x)"),
            name => match name.split_once(".prototype.") {
                Some(("Array", "reduce")) => "[1].reduce(same, x)".to_owned(),
                Some(("Array", method)) if !["at", "push", "pop"].contains(&method) => format!("[x].{method}(same)"),
                Some(("Array", method)) => format!("[1].{method}(x)"),
                Some(("String", method @ ("indexOf" | "includes" | "startsWith" | "endsWith"))) => {
                    format!("'ab'.{method}('b', x)")
                }
                Some(("String", method)) => format!("'ab'.{method}(x)"),
                Some((_, "size")) => "receiver.size".to_owned(),
                Some((_, method)) => format!("receiver.{method}(x, x)"),
                None => format!("{name}(x)"),
            },
        };
        let receiver = match switch.split('.').nth(1).unwrap() {
            "DataView" => "new DataView(new ArrayBuffer(9))".to_owned(),
            class @ ("Map" | "Set" | "WeakMap") => format!("new {class}()"),
            _ => "{}".to_owned(),
        };
        let source = format!(
            "const receiver = {receiver}, same = (x) => x; function f(x) {{ return {call} }} for (let i = 0; i < 12; i++) f(1)"
        );
        let recording = evaluate(&engine("cfg"), eager().record(true), &source).recording();
        let calls = |value: &str| {
            let mut pipeline = Pipeline::named("cfg-noopt").unwrap();
            for (name, value) in [("builtins", "true"), ("inline", "true"), (switch, value)] {
                pipeline.set(name, value).unwrap();
            }
            let engine = Engine::new(pipeline, Options::new().threads(1)).unwrap();
            engine.dump_recording(&recording, Some("f"), DumpFormat::Asm).unwrap()
        };
        assert_ne!(calls("true"), calls("false"), "{switch}");
    }
}

#[test]
fn errors_give_their_file_and_line() {
    assert!(failure("let a;\nlet a;").starts_with("test.js:2: SyntaxError"));
    assert!(failure("\n\nf(;").starts_with("test.js:3: SyntaxError"));
    let inlined = "function f(o) {\n  return o.x;\n}\nfor (let i = 0; ; i++) f(i < 99 ? { x: 1 } : null);";
    assert!(failure(inlined).starts_with("test.js:2: Uncaught TypeError"));
    let refused = [("{ using a = null }", "using"), ("(class { accessor a })", "accessor"), ("fetch()", "fetch")];
    for (code, feature) in refused {
        let message =
            failure(&format!("for (let i = 0; i < 99; i++) try {{ if (i < 50) throw 0;\n{code} }} catch {{}}"));
        assert!(message.starts_with("test.js:2: ") && message.contains(feature), "{message}");
    }
    let exit = Realm::new(&engine("son"), eager())
        .unwrap()
        .evaluate("for (let i = 0; ; i++) try { if (i > 99) process.exit(3); throw 0 } catch {}", "test.js");
    assert!(matches!(exit, Err(Error::Trap(Trap::Exit(3)))));
}

#[test]
fn absurd_nesting_is_refused() {
    for piece in
        ["(", "[", "{", "!", "a=", "x=>", "if(a)", "a?b:", "1+", "`${", "new ", "if(a){}else ", "if(a)b\nelse "]
    {
        for count in [20_000, 1_000_000] {
            let message = failure(&(piece.repeat(count) + "a"));
            assert!(message.ends_with("nested too deeply"), "{piece}: {message}");
        }
    }
    let deep = format!("var a = {}1{}, b = 0{}", "[".repeat(900), "]".repeat(900), "+1".repeat(5000));
    evaluate(&engine("son"), eager(), &deep);
}
