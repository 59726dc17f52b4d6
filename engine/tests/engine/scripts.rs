//! Our own `.wast` scripts, on every named pipeline.

use shoreline::{Engine, Error, Options, Pipeline};

use crate::engine;

fn passes_everywhere(script: &str) {
    for pipeline in Pipeline::names() {
        let report = engine(pipeline).run_wast(script).unwrap();
        assert!(report.failures.is_empty(), "{pipeline}: {:#?}", report.failures);
        assert!(report.passed > 0);
    }
}

#[test]
fn shapes_that_have_broken_other_compilers() {
    passes_everywhere(include_str!("scripts/miscompilations.wast"));
}

#[test]
fn each_optimisation() {
    passes_everywhere(include_str!("scripts/optimisations.wast"));
}

#[test]
fn indices_that_wrap_reach_the_memory_of_their_own_instance() {
    passes_everywhere(include_str!("scripts/segment.wast"));
}

#[test]
fn inlined_calls() {
    passes_everywhere(include_str!("scripts/inlining.wast"));
}

#[test]
fn calls_whose_targets_optimisation_reveals() {
    let script = include_str!("scripts/revealed_calls.wast");
    passes_everywhere(script);
    for switch in [("memory", "chain"), ("visit_order", "end-first"), ("layout", "wide"), ("compaction", "true")] {
        let mut pipeline = Pipeline::named("son").unwrap();
        pipeline.set(switch.0, switch.1).unwrap();
        let report = Engine::new(pipeline, Options::new().threads(1).verify(true)).unwrap().run_wast(script).unwrap();
        assert!(report.failures.is_empty(), "{switch:?}: {:#?}", report.failures);
    }
}

#[test]
fn what_the_frontend_folds() {
    passes_everywhere(include_str!("scripts/folding.wast"));
}

#[test]
fn null_checks_by_faults() {
    passes_everywhere(include_str!("scripts/null_faults.wast"));
}

#[test]
fn small_copies_and_fills() {
    passes_everywhere(include_str!("scripts/small_bulk.wast"));
}

#[test]
fn several_memories_and_64_bit_indices() {
    passes_everywhere(include_str!("scripts/memories.wast"));
}

#[test]
fn atomic_instructions() {
    passes_everywhere(include_str!("scripts/atomics.wast"));
}

#[test]
fn vectors() {
    passes_everywhere(include_str!("scripts/vectors.wast"));
}

#[test]
fn a_vector_must_match_in_every_lane() {
    let script = r#"(module (func (export "v") (result v128) v128.const f32x4 1 nan:0x600000 3 4))
        (assert_return (invoke "v") (v128.const f32x4 1 nan:arithmetic 3 4))
        (assert_return (invoke "v") (v128.const f32x4 1 nan:canonical 3 4))
        (assert_return (invoke "v") (either (v128.const i64x2 0 0) (v128.const f32x4 1 nan:arithmetic 3 5)))"#;
    let report = engine("cfg").run_wast(script).unwrap();
    assert_eq!(report.failures.iter().map(|failure| failure.line).collect::<Vec<_>>(), [3, 4]);
}

#[test]
fn calls_between_instances() {
    passes_everywhere(include_str!("scripts/instances.wast"));
}

#[test]
fn exceptions() {
    passes_everywhere(include_str!("scripts/exceptions.wast"));
}

#[test]
fn tail_calls() {
    passes_everywhere(include_str!("scripts/tail_calls.wast"));
}

#[test]
fn every_false_assertion_is_reported_with_its_line() {
    let script = r#"(module (func (export "one") (result i32) i32.const 1) (func (export "stop") unreachable))
        (assert_return (invoke "one") (i32.const 2))
        (assert_trap (invoke "one") "unreachable")
        (assert_trap (invoke "stop") "integer overflow")
        (assert_invalid (module) "type mismatch")
        (assert_unlinkable (module) "unknown import")
        (assert_exception (invoke "one"))
        (assert_return (invoke "one") (i32.const 1))"#;
    let report = engine("cfg").run_wast(script).unwrap();
    assert_eq!(report.failures.iter().map(|failure| failure.line).collect::<Vec<_>>(), [2, 3, 4, 5, 6, 7]);
    assert_eq!(report.passed, 2);
    assert!(matches!(engine("cfg").run_wast("(module)\n(assert_nothing)"), Err(Error::Wast { line: 2, .. })));
}
