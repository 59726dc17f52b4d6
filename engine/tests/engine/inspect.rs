//! Where operations and instructions come from, in every pipeline.

use std::collections::BTreeSet;
use std::iter::successors;

use shoreline::extend::ir::{Opcode, Snapshot, SnapshotNode};
use shoreline::inspect::{Compilation, Inspection, Program, Role, Source, Stopwatch};
use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{DumpFormat, Engine, Options, Pipeline};

use crate::engine;

/// Its loop is peeled or unrolled, its division lowered to branches, two of its blocks joined, and both callees inlined.
pub const MODULE: &str = r#"(memory 1)
  (func $count (param i32) (result i32) (i32.popcnt (local.get 0)))
  (func $twice (param i32) (result i32) (i32.rotl (call $count (local.get 0)) (i32.const 3)))
  (func $main (param $p i32) (param $n i32) (result i32) (local $sum i32)
    (loop
      (local.set $sum (i32.xor (local.get $sum) (i32.load offset=4 (local.get $p))))
      (br_if 0 (i32.lt_u (local.tee $p (i32.add (local.get $p) (i32.const 8))) (local.get $n))))
    (block (br 0))
    (i32.store8 (local.get $n) (call $twice (local.get $sum)))
    (i32.rem_s (local.get $sum) (local.get $n)))"#;

const SCRIPT: &str = "// é
function root(x) {
  return Math.sqrt(x);
}
function sum(n) {
  let total = 0.5;
  for (let i = 0; i < n; i++)
    total = root(total) / 3;
  return total;
}
for (let i = 0; i < 4; i++) sum(2);";

fn engines() -> Vec<Engine> {
    let changed = |base, switch, value| {
        let mut pipeline = Pipeline::named(base).unwrap();
        pipeline.set(switch, value).unwrap();
        Engine::new(pipeline, Options::new().threads(1)).unwrap()
    };
    let changed = [changed("son", "compaction", "true"), changed("cfg", "allocator", "regalloc2")];
    Pipeline::names().into_iter().map(engine).chain(changed).collect()
}

fn recording(source: &str) -> Recording {
    let mut realm = Realm::new(&engine("cfg"), ScriptOptions::new().tier_up_after(6).record(true)).unwrap();
    realm.evaluate(source, "sum.js").unwrap();
    realm.recording()
}

fn inspect_sum(recording: &Recording, engines: &[Engine]) -> Inspection {
    let program = Program::Recording(recording);
    let index = program.functions().unwrap().iter().rfind(|it| it.name.starts_with("sum (line")).unwrap().index;
    program.inspect(index, &engines.iter().collect::<Vec<_>>()).unwrap()
}

/// The first word at a node's place, and then at each call that it is inlined at.
fn words(source: &Source, compilation: &Compilation, node: &SnapshotNode) -> String {
    let word = |place: usize| source.row(place).text[source.places[place].column..].split([' ', '(']).next().unwrap();
    successors(compilation.place(node), |&place| source.places[place].call).map(word).collect::<Vec<_>>().join(" < ")
}

#[test]
fn an_operation_has_its_instruction_of_webassembly_after_every_phase() {
    let engines = engines();
    let inspection = Program::Module(MODULE.as_bytes()).inspect(2, &engines.iter().collect::<Vec<_>>()).unwrap();
    for (engine, compilation) in engines.iter().zip(&inspection.compilations) {
        for graph in compilation.steps.iter().filter_map(|step| step.graph.as_ref()) {
            let context = format!("{} after {}", engine.pipeline().name(), graph.phase.name());
            let of = |opcode| -> BTreeSet<String> {
                let nodes = graph.nodes.iter().filter(|node| node.operator.opcode == opcode);
                nodes.map(|node| words(&inspection.source, compilation, node)).collect()
            };
            for (opcode, expected) in
                [(Opcode::Load, "i32.load"), (Opcode::Store, "i32.store8"), (Opcode::Xor, "i32.xor")]
            {
                assert_eq!(of(opcode), [expected.to_owned()].into(), "{context}");
            }
            if of(Opcode::Call).is_empty() {
                assert_eq!(of(Opcode::Popcnt), ["i32.popcnt < call < call".to_owned()].into(), "{context}");
            }
            assert!(of(Opcode::TrapIf).iter().all(|words| words == "i32.rem_s"), "{context}");
            assert!(
                of(Opcode::Phi).iter().all(|words| ["loop", "br_if", "end", "i32.rem_s"].contains(&words.as_str())),
                "{context}"
            );
        }
    }
    let names: Vec<_> = inspection.source.listings.iter().map(|listing| listing.name.as_str()).collect();
    assert_eq!(names, ["main", "twice", "count"]);
}

#[test]
fn a_label_is_the_offset_of_its_instruction_in_the_module() {
    let binary = b"\0asm\x01\0\0\0\x01\x05\x01\x60\0\x01\x7f\x03\x02\x01\0\x0a\x07\x01\x05\0\x41\x07\x69\x0b";
    let source = Program::Module(binary).inspect(0, &[&engine("son")]).unwrap().source;
    let rows: Vec<_> = source.listings[0].rows.iter().map(|row| format!("{} {}", row.label, row.text)).collect();
    assert_eq!(rows, ["0x18 i32.const 7", "0x1a i32.popcnt", "0x1b end"]);
    assert!(Program::Module(binary).inspect(1, &[&engine("son")]).is_err());
}

#[test]
fn an_instruction_has_the_operations_that_it_carries_out() {
    for engine in engines() {
        let Inspection { source, compilations, .. } =
            Program::Module(MODULE.as_bytes()).inspect(2, &[&engine]).unwrap();
        let (compilation, name) = (&compilations[0], engine.pipeline().name());
        let mnemonics = |wanted: &str| -> Vec<&str> {
            let is_wanted =
                |&id: &u32| words(&source, compilation, &compilation.handed_over().nodes[id as usize]) == wanted;
            let own = compilation.instructions.iter().filter(|it| it.operations.iter().any(is_wanted));
            own.map(|it| it.text.as_str()).collect()
        };
        assert!(mnemonics("i32.rem_s").iter().any(|text| text.starts_with("idiv")), "{name}");
        assert!(mnemonics("i32.lt_u").iter().any(|text| text.starts_with("cmp")), "{name}");
        assert!(mnemonics("i32.load").iter().any(|text| text.contains("+4]")), "{name}");
        assert!(matches!(*mnemonics("i32.store8"), [only] if only.starts_with("mov [")), "{name}");
        assert!(compilation.instructions.iter().all(|it| it.operations.is_empty() == (it.role != Role::Operation)));
        assert_eq!(compilation.time().unwrap().len(), compilation.steps.len());
    }
}

#[test]
fn keeping_origins_changes_no_code() {
    for engine in engines() {
        let program = Program::Module(MODULE.as_bytes());
        let (module, inspection) =
            (engine.compile(MODULE.as_bytes()).unwrap(), program.inspect(2, &[&engine]).unwrap());
        let compilation = &inspection.compilations[0];
        let lines: String =
            compilation.instructions.iter().map(|it| format!("{:6x}  {}\n", it.offset, it.text)).collect();
        assert!(engine.dump(MODULE.as_bytes(), Some("main"), DumpFormat::Asm).unwrap().contains(&lines));
        assert_eq!(module.code_ranges()[2].len(), compilation.code_bytes);
    }
}

#[test]
fn an_operation_has_its_line_of_javascript_and_the_call_that_it_is_inlined_at() {
    let engines = engines();
    let Inspection { source, compilations, .. } = inspect_sum(&recording(&SCRIPT.replace('\n', "\r\n")), &engines);
    assert_eq!((source.listings[0].file.as_str(), source.listings[1].name.as_str()), ("sum.js", "root"));
    assert_eq!(source.listings[1].rows[1].text, "  return Math.sqrt(x);");
    for (engine, compilation) in engines.iter().zip(&compilations) {
        let lines = |opcode| -> BTreeSet<Vec<&str>> {
            let nodes = compilation.handed_over().nodes.iter().filter(|node| node.operator.opcode == opcode);
            let chain = |node| successors(compilation.place(node), |&place| source.places[place].call);
            nodes.map(|node| chain(node).map(|place| source.row(place).label.as_str()).collect()).collect()
        };
        assert_eq!(lines(Opcode::FDiv), [vec!["8"]].into(), "{}", engine.pipeline().name());
        if engine.pipeline().get("inline") == Some("true") {
            assert_eq!(lines(Opcode::FSqrt), [vec!["3", "8"]].into(), "{}", engine.pipeline().name());
        }
    }
}

#[test]
fn a_minified_function_is_cut_into_rows_and_a_decoded_recording_has_no_text() {
    let steps = "x = x * 1.5 + 'ü'.length; ".repeat(30);
    let recording =
        recording(&format!("function sum(x) {{ {steps} return x / 7 }} for (let i = 0; i < 9; i++) sum(i)"));
    let Inspection { source, compilations, .. } = inspect_sum(&recording, &[engine("son")]);
    assert!(source.listings[0].rows.len() > 10 && source.listings[0].rows.iter().all(|row| row.text.len() < 80));
    let division =
        compilations[0].handed_over().nodes.iter().find(|node| node.operator.opcode == Opcode::FDiv).unwrap();
    let row = source.row(compilations[0].place(division).unwrap());
    assert!(row.text.contains("/ 7") && row.label.starts_with("1:"), "{row:?}");

    let decoded = Recording::decode(&recording.encode()).unwrap();
    assert_eq!(inspect_sum(&decoded, &[engine("son")]).source.listings[0].rows.len(), 1);
}

#[test]
fn what_the_sea_shares_between_branches_gets_each_branchs_place_back() {
    let rotation = "(i32.rotl (local.get 0) (local.get 1))";
    let (stored, merged) = (format!("(i32.store (local.get 1) {rotation})"), format!("(local.set 2 {rotation})"));
    for [first, second] in [[&stored, &merged], [&merged, &stored]] {
        let module = format!(
            "(memory 1) (func (param i32 i32) (result i32) (local i32)
              (block $out
                (if (i32.load (local.get 1)) (then {first} (br $out)))
                (if (i32.load offset=4 (local.get 1)) (then {second} (br $out))))
              (local.get 2))"
        );
        let Inspection { source, compilations, .. } =
            Program::Module(module.as_bytes()).inspect(0, &[&engine("son"), &engine("cfg")]).unwrap();
        let places = |side: usize, graph: &Snapshot| -> BTreeSet<usize> {
            let rotations = graph.nodes.iter().filter(|node| node.operator.opcode == Opcode::Rotl);
            rotations.map(|node| compilations[side].place(node).unwrap()).collect()
        };
        let both = places(1, compilations[1].handed_over());
        assert_eq!((places(0, compilations[0].steps[0].graph.as_ref().unwrap()).len(), both.len()), (1, 2));
        assert_eq!(places(0, compilations[0].handed_over()), both);
        assert!(source.equals.contains(&(Opcode::Rotl, both)));
    }
}

#[test]
fn what_an_ir_inlines_has_its_own_places_under_the_call() {
    let module = "(table funcref (elem $count)) (func $count (param i32) (result i32) (i32.popcnt (local.get 0)))
      (func (param i32) (result i32) (i32.clz (call_indirect (param i32) (result i32) (local.get 0) (i32.const 0))))";
    let inspection = Program::Module(module.as_bytes()).inspect(1, &[&engine("son"), &engine("cfg")]).unwrap();
    for compilation in &inspection.compilations {
        let nodes = compilation.handed_over().nodes.iter().filter(|node| !node.inputs.is_empty());
        let found: Vec<_> = nodes.map(|node| words(&inspection.source, compilation, node)).collect();
        assert_eq!(found, ["i32.popcnt < call_indirect", "i32.clz", "end"]);
    }
}

#[test]
fn a_stopwatch_gives_each_function_its_own_phases() {
    let (stopwatch, recording) = (Stopwatch::new(&engine("son")).unwrap(), recording(SCRIPT));
    for program in [Program::Module(MODULE.as_bytes()), Program::Recording(&recording)] {
        let (functions, times) = (program.functions().unwrap(), stopwatch.time(program).unwrap());
        assert_eq!(times.len(), functions.len());
        for (function, runs) in functions.iter().zip(times) {
            let mut phases: Vec<_> = runs.iter().map(|run| run.0).collect();
            phases.dedup();
            let steps = program.inspect(function.index, &[&engine("son")]).unwrap().compilations.remove(0).steps;
            assert_eq!(
                phases,
                ["translate"].into_iter().chain(steps.iter().map(|step| step.phase)).collect::<Vec<_>>()
            );
        }
    }
}
