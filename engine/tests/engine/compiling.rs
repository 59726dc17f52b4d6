//! Threads, options and statistics.

use std::sync::{Arc, Mutex};

use shoreline::{Engine, Module, Observer, Options, Phase, Pipeline, Stage, Store, Value};

/// Functions of many sizes, each of which calls its predecessor and a small helper.
fn chain() -> String {
    let mut text = String::from("(memory 1) (func $f0 (param i32) (result i32) (i32.mul (local.get 0) (i32.const 8)))");
    for i in 1..60 {
        let step = format!(
            "(i32.store offset={i} (i32.const 0) (local.tee 0 (i32.add (call $f0 (local.get 0)) (i32.const {i}))))"
        );
        text +=
            &format!("(func $f{i} (param i32) (result i32) {} (call $f{} (local.get 0)))", step.repeat(i % 17), i - 1);
    }
    text + r#"(export "last" (func $f59))"#
}

fn compile(pipeline: &str, options: Options) -> Module {
    Engine::new(Pipeline::named(pipeline).unwrap(), options).unwrap().compile(chain().as_bytes()).unwrap()
}

fn result(module: &Module) -> Vec<Value> {
    let mut store = Store::new();
    let instance = store.instantiate(module).unwrap();
    store.invoke(instance, "last", &[Value::I32(1)]).unwrap()
}

#[test]
fn code_and_counters_depend_on_neither_threads_nor_what_was_compiled_before() {
    for pipeline in Pipeline::names() {
        let serial = compile(pipeline, Options::new().threads(1).counters(true));
        let engine = Engine::new(Pipeline::named(pipeline).unwrap(), Options::new().threads(3).counters(true)).unwrap();
        for _ in 0..2 {
            let parallel = engine.compile(chain().as_bytes()).unwrap();
            assert!(serial.code() == parallel.code(), "{pipeline}");
            for (one, many) in serial.statistics().phases.iter().zip(&parallel.statistics().phases) {
                assert_eq!((one.phase, &one.counters), (many.phase, &many.counters), "{pipeline}");
            }
            assert_eq!(serial.statistics().rules, parallel.statistics().rules, "{pipeline}");
        }
    }
}

#[test]
fn the_error_is_the_first_whatever_the_threads() {
    let text = format!("{} (func i32.add) (func {} i64.add)", chain(), "nop ".repeat(5000));
    for threads in [1, 4] {
        let engine = Engine::new(Pipeline::default(), Options::new().threads(threads)).unwrap();
        assert!(engine.compile(text.as_bytes()).unwrap_err().to_string().ends_with("in function 60"));
    }
}

#[test]
fn padding_and_counting_do_not_change_the_code() {
    let plain = compile("cfg", Options::new());
    let padded = compile("cfg", Options::new().code_padding(1000).counters(true).time_phases(true).verify(true));
    assert!(plain.code() == padded.code());
    assert_eq!(padded.code().as_ptr() as usize % 4096, 1008);
    assert_eq!(result(&plain), result(&padded));
    assert!(plain.statistics().phases.is_empty() && plain.statistics().rules.is_empty());
}

#[test]
fn rows_for_functions_add_up_to_the_totals() {
    let module = compile("son", Options::new().threads(2).time_phases(true).per_function(true));
    let statistics = module.statistics();
    assert!(statistics.functions.iter().map(|row| row.index).eq(0..60));
    assert_eq!(statistics.functions[7].name, "f7");
    for total in statistics.phases.iter().filter(|row| matches!(row.phase.stage(), Stage::MiddleEnd | Stage::Backend)) {
        let rows =
            statistics.functions.iter().flat_map(|function| &function.phases).filter(|row| row.phase == total.phase);
        assert_eq!(rows.map(|row| row.time).sum::<std::time::Duration>(), total.time);
    }
}

#[test]
fn the_rewrite_limit_counts_over_the_module() {
    let full = compile("son", Options::new().counters(true));
    let half = full.statistics().rewrites / 2;
    let limited = compile("son", Options::new().rewrite_limit(Some(half)));
    assert!(half > 0 && limited.code() != full.code());
    assert_eq!(limited.statistics().rewrites, half);
    assert!(limited.statistics().last_rewrite.is_some());
    assert_eq!(result(&limited), result(&full));
}

#[test]
fn inlining_is_a_switch() {
    let bytecode = |inline| {
        let mut pipeline = Pipeline::default();
        pipeline.set("inline", inline).unwrap();
        let engine = Engine::new(pipeline, Options::new().threads(1)).unwrap();
        engine.dump(chain().as_bytes(), Some("f1"), shoreline::DumpFormat::Text).unwrap()
    };
    assert!(bytecode("false").contains("Call.i32[0]"));
    assert!(!bytecode("true").contains("Call"));
}

#[test]
fn an_observer_sees_every_phase_begin_and_end() {
    #[derive(Default)]
    struct Log(Mutex<(Option<Phase>, Vec<Stage>)>);
    impl Observer for Log {
        fn boundary(&self, finished: Option<Phase>, next: Option<Phase>) {
            let (current, stages) = &mut *self.0.lock().unwrap();
            assert_eq!(std::mem::replace(current, next), finished);
            stages.extend(next.map(Phase::stage));
        }
    }
    let log = Arc::new(Log::default());
    compile("cfg", Options::new().threads(1).observer(log.clone()));
    let (current, stages) = &*log.0.lock().unwrap();
    assert_eq!((*current, stages.first(), stages.last()), (None, Some(&Stage::Frontend), Some(&Stage::Link)));
    assert_eq!(stages.iter().filter(|&&stage| stage == Stage::HandOver).count(), 60);
}

#[test]
fn functions_that_are_compiled_in_batches_get_the_same_code_and_the_first_error() {
    let module = |broken: &[usize]| -> String {
        let function = |n: usize| match broken.contains(&n) {
            true => "(func (result i32) i64.const 0)".to_owned(),
            false => format!("(func (export \"{n}\") (result i32) (i32.div_u (i32.const 9000) (i32.const {})))", n + 1),
        };
        (0..600).map(function).collect()
    };
    let engine = |options: Options| Engine::new(Pipeline::default(), options.threads(1)).unwrap();
    let [batched, alone] = [Options::new(), Options::new().counters(true)].map(engine);
    let [first, second] = [&batched, &alone].map(|engine| engine.compile(module(&[]).as_bytes()).unwrap());
    assert!(first.code() == second.code());
    let mut store = Store::new();
    let instance = store.instantiate(&first).unwrap();
    for n in 0..600 {
        assert_eq!(store.invoke(instance, &n.to_string(), &[]).unwrap(), [Value::I32(9000 / (n + 1))]);
    }
    let error = batched.compile(module(&[303, 305]).as_bytes()).unwrap_err().to_string();
    assert!(error.contains("function 303"), "{error}");
}
