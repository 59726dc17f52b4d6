//! A seeded slice of the campaign, and proof that the comparison can fail.

use shoreline_corpus::Shape;
use shoreline_differential::Reference::{Node, Wasmi};
use shoreline_differential::{Family, Setting, Trace, shrink};

use crate::campaign;

#[test]
fn generated_modules_behave_as_on_wasmi() {
    let report = campaign("--smith 150 --structured 150 --csmith 0");
    assert!(report.contains("smith: 150 modules compared") && report.contains("structured: 150 modules"), "{report}");
    assert!(report.contains("rewrite rules never fired"), "{report}");
}

#[test]
#[ignore = "needs csmith and clang"]
fn csmith_programs_behave_as_on_wasmi() {
    assert!(campaign("--smith 0 --structured 0 --csmith 4").contains("csmith: 4 modules compared"));
}

#[test]
fn generated_modules_of_the_third_edition_pass_the_verifiers() {
    let mut with_objects = 0;
    for family in [Family::Smith3, Family::Structured3, Family::Legacy] {
        for seed in 0..12 {
            let setting = &Setting::pair(seed)[seed as usize % 2];
            let compiled = setting.compile(&family.module(seed).unwrap(), None);
            let compiled = compiled.unwrap_or_else(|error| panic!("{family:?} {seed} on {setting}: {error:#}"));
            with_objects += usize::from(compiled.uses_gc());
        }
    }
    assert!((10..36).contains(&with_objects), "{with_objects}");
}

#[test]
fn generated_modules_make_both_irs_inline() {
    for pipeline in ["son", "cfg"] {
        let setting: Setting = pipeline.parse().unwrap();
        let inlined = |seed| {
            let module = setting.compile(&Family::Structured3.module(seed).unwrap(), None).unwrap();
            module.statistics().rules.iter().any(|&(rule, count)| rule == "InlineCall" && count > 0)
        };
        let modules = (0..10).filter(|&seed| inlined(seed)).count();
        assert!(modules >= 3, "{pipeline} inlines in {modules} of 10 modules");
    }
}

#[test]
fn many_calls_return_and_some_trap() {
    for family in [Family::Smith, Family::Structured] {
        let traces: Vec<Trace> =
            (0..60).filter_map(|seed| Wasmi.record(&family.module(seed).unwrap()).unwrap()).collect();
        let (calls, traps) = traces.iter().fold((0, 0), |(c, t), trace| (c + trace.calls(), t + trace.traps()));
        assert!(calls > 400 && 0 < traps && 4 * traps < 3 * calls, "{family:?}: {traps} traps in {calls} calls");
    }
}

#[test]
fn every_kind_of_difference_is_seen() {
    let module = |body: &str| {
        format!(
            r#"(module (memory (export "m") 1) (global (export "g") (mut i32) (i32.const 0))
                       (func (export "f") (result f32) {body}))"#
        )
    };
    let setting: Setting = "son".parse().unwrap();
    for (reference, other, message) in [
        ("f32.const 0", "f32.const -0", "it gives Ok([Bits(80000000)])"),
        ("unreachable", "i32.const -1 f32.load", "it gives Err(MemoryOutOfBounds), not Err([Unreachable])"),
        ("unreachable", "i32.const 1 global.set 0 unreachable", "global \"g\" is Bits(1)"),
        ("unreachable", "i32.const 9 i32.const 1 i32.store unreachable", "byte 9 of \"m\""),
        ("unreachable", "i32.const 1 memory.grow unreachable", "\"m\" has 131072 bytes"),
    ] {
        let trace = Wasmi.record(module(reference).as_bytes()).unwrap().unwrap();
        let check = |body| trace.check(&setting.compile(module(body).as_bytes(), None).unwrap());
        check(reference).unwrap();
        let difference = format!("{:#}", check(other).unwrap_err());
        assert!(difference.contains(message), "{difference}");
    }
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let mut texts = (20..80).map(|seed| String::from_utf8(Family::Structured.module(seed).unwrap()).unwrap());
    let text = texts.find(|text| text.contains("i32.add") && text.len() < 8000).unwrap();
    let small = shrink(text, |text| text.contains("i32.add") && matches!(Wasmi.record(text.as_bytes()), Ok(Some(_))));
    assert!(small.contains("i32.add") && small.matches('(').count() < 20, "{small}");
}

#[test]
fn modules_that_once_failed_pass_on_every_pipeline() {
    for entry in std::fs::read_dir("tests/differential/cases").unwrap() {
        let path = entry.unwrap().path();
        let module = std::fs::read(&path).unwrap();
        let trace = Wasmi.record(&module).unwrap().unwrap();
        for name in shoreline::Pipeline::names() {
            let compiled = name.parse::<Setting>().unwrap().compile(&module, None);
            let result = compiled.and_then(|compiled| trace.check(&compiled));
            result.unwrap_or_else(|error| panic!("{} on {name}: {error:#}", path.display()));
        }
    }
}

#[test]
#[ignore = "takes over a minute, and needs Node"]
fn shapes_past_the_compilers_bounds_behave_as_on_another_engine() {
    for shape in Shape::ALL {
        let module = shape.module(if shape == Shape::FoldedLine { 20_000 } else { 1_600 });
        let reference = if shape.is_basic() { Wasmi } else { Node };
        let trace = reference.record(&module).unwrap().unwrap_or_else(|| panic!("{} does not end", shape.name()));
        for name in ["son", "cfg", "hybrid"] {
            let compiled = name.parse::<Setting>().unwrap().compile(&module, None);
            let result = compiled.and_then(|compiled| trace.check(&compiled));
            result.unwrap_or_else(|error| panic!("{} on {name}: {error:#}", shape.name()));
        }
    }
}
