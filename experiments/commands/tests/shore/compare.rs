//! `shore compare` in a terminal.

use std::fs;

use crate::Folder;

/// Only the first function has a multiplication that can be folded, and only the third takes any time to run.
const MODULE: &str = r#"
  (func $_ZN3geo4areaEii (param i32) (result i32) (i32.mul (i32.mul (local.get 0) (i32.const 3)) (i32.const 5)))
  (func $_ZN3geo4areaEd (param i32) (result i32) (local.get 0))
  (func $_ZN4core3fmt5write17h0123456789abcdefE (export "spin") (param i32) (result i32)
    (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (local.get 0))
  (func $_RNvCs1234_5crate4rest (export "fail") unreachable)"#;

pub const SCRIPT: &str = "function step(x) {
  return (x * 3 + 1) % 1000;
}
function spin(n) {
  let x = 0;
  for (let i = 0; i < n; i++) x = step(x);
  return x;
}
spin(3000); spin(3000); console.log('done', spin(Number(process.argv[2] ?? 10)));";

/// The words of each row of the table, without its heads.
fn rows(output: &str) -> Vec<Vec<&str>> {
    output.split("\n\n").nth(1).unwrap().lines().skip(1).map(|line| line.split_whitespace().collect()).collect()
}

fn succeed(folder: &Folder, line: &str) -> String {
    let (status, output, errors) = folder.shore(line);
    assert_eq!((status, errors.as_str()), (0, ""), "{line}");
    output
}

#[test]
fn counts_rank_only_the_functions_that_differ_and_add_up_to_the_statistics() {
    let folder = Folder::with("m.wat", MODULE);
    let sides = "--pipeline cfg --set reassociation=false --set unroll=false --against cfg --against-set unroll=false";
    let output = succeed(&folder, &format!("compare {sides} m.wat --by operations"));
    assert!(output.starts_with("m.wat: final operations, A (cfg with reassociation=false unroll=false) against B"));
    let table = rows(&output);
    assert_eq!((table.len(), table[0][4..].join(" ")), (2, "0 geo::area(int, int)".into()), "{output}");
    assert!(table[0][2].starts_with('+') && output.contains("Of 4 functions, A is higher in 1 and B in 0"));
    succeed(&folder, "compile --pipeline cfg --set unroll=false --counters --stats s.json m.wat");
    assert_eq!(table[1][1], folder.json("s.json")["phases"]["hand-over"]["counters"]["final_operations"].to_string());

    let reversed = "compare --pipeline cfg --against cfg --against-set reassociation=false --by code-bytes m.wat";
    let output = succeed(&folder, reversed);
    assert!(rows(&output).iter().any(|row| row[4] == "0" && row[2].starts_with('-')), "{output}");
}

#[test]
fn spills_are_found_in_the_function_that_has_them() {
    let loads: String = (0..24).map(|n| format!("(i32.load offset={n} (local.get 0))")).collect();
    let body = format!("{loads} (call $leaf) {}", "i32.xor ".repeat(23));
    let folder =
        Folder::with("m.wat", &format!("(memory 1) (func $leaf) (func $busy (param i32) (result i32) {body})"));
    let output =
        succeed(&folder, "compare --pipeline cfg-noopt --set allocator=regalloc2 --against son --by spills m.wat");
    let table = rows(&output);
    assert!(table.last().unwrap()[0].parse::<u32>().unwrap() >= 10, "{output}");
    assert!(!output.contains("leaf"));
}

#[test]
fn compile_times_come_with_their_samples_and_demangled_names() {
    let output = succeed(&Folder::with("m.wat", MODULE), "compare --samples 6 m.wat");
    assert!(output.contains("son against cfg\nMedians of 6 interleaved pairs") && output.contains("95% interval"));
    for name in ["geo::area(int, int)", "geo::area(double)", "core::fmt::write\n", "crate::rest\n"] {
        assert!(output.contains(name), "{name} is not in {output}");
    }
    assert_eq!(rows(&succeed(&Folder::with("m.wat", MODULE), "compare --samples 1 --top 2 m.wat")).len(), 3);
}

#[test]
fn run_time_goes_to_the_function_that_runs() {
    let folder = Folder::with("m.wat", MODULE);
    let output = succeed(&folder, "compare --by run-time --samples 1 --invoke spin m.wat 30000000");
    assert_eq!(rows(&output)[0].last(), Some(&"core::fmt::write"), "{output}");
    let (status, _, errors) = folder.shore("compare --by run-time --invoke fail m.wat");
    assert!(status == 134 && errors.contains("m.wat: with son: trap"), "{errors}");

    let output = succeed(&Folder::with("s.js", SCRIPT), "compare --by run-time --samples 1 s.js 2000000");
    assert!(output.contains("spin (line 4) in s.js") && !output.contains("done"), "{output}");
}

#[test]
fn a_function_is_shown_side_by_side_from_its_source_to_its_machine_code() {
    let output = succeed(&Folder::with("s.js", SCRIPT), "compare --samples 1 --function spin s.js");
    let titles: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("== ")).collect();
    assert!(titles[0].starts_with("source of spin in ") && titles[1].starts_with("source of step in "), "{titles:?}");
    assert_eq!((titles[2], &titles[titles.len() - 2..]), ("build", &["hand-over", "machine code"][..]));
    let code = output.split("== machine code\n").nth(1).unwrap();
    let (left, right): (Vec<_>, Vec<_>) = code.lines().map(|line| line.split_once('│').unwrap()).unzip();
    for column in [left, right] {
        assert!(column.iter().any(|line| line.contains("imul") && line.contains("@6>2")), "{code}");
    }
}

#[test]
fn a_function_is_found_by_any_of_its_names() {
    let folder = Folder::with("m.wat", MODULE);
    for name in ["2", "spin", "write", "fmt::write", "core::fmt::write", "_ZN4core3fmt5write17h0123456789abcdefE"] {
        let output = succeed(&folder, &format!("compare --samples 1 --function {name} m.wat"));
        assert!(output.starts_with("core::fmt::write\nFunction 2 of m.wat"), "{name}");
    }
}

#[test]
fn a_scripts_functions_of_one_name_are_told_apart_from_compilations_of_one_function() {
    let script = "function f(x) { return x + 1 } const o = { f(x) { return x * 2 } }; function g(x) { return x - 1 }
        function run(x) { f(x); o.f(x); g(x) } [1, 2, 3, 4, 0.5, 1.5, 2.5, 3.5, 4.5].forEach(run)";
    let folder = Folder::with("s.js", script);
    let line = "compare --samples 1 --tier-up-after 2 --set inline=false s.js --function";
    let (status, _, errors) = folder.shore(&format!("{line} f"));
    assert!(status == 1 && errors.contains("2 functions are named \"f\""), "{errors}");
    assert!(succeed(&folder, &format!("{line} g")).contains("(it was compiled as "));
}

#[test]
fn a_mistake_is_named_with_what_would_be_right() {
    let folder = Folder::with("m.wat", MODULE);
    fs::write(folder.0.path().join("cold.js"), "1 + 1").unwrap();
    fs::write(folder.0.path().join("empty.wat"), "(module)").unwrap();
    for (line, expected_status, message) in [
        (
            "--function wrte m.wat",
            1,
            "m.wat: no function that is compiled is named \"wrte\"; the nearest are 2 `core::fmt::write`",
        ),
        ("--function area m.wat", 1, "give the index of one: 0 `geo::area(int, int)`, 1 `geo::area(double)`"),
        ("--function 4 m.wat", 1, "no function has the index 4; those that are compiled have 0 to 3"),
        ("--by size m.wat", 2, "compile-time, operations, spills, code-bytes, run-time"),
        ("--against cfgg m.wat", 1, "cfgg"),
        ("--against-set peal=false m.wat", 1, "peel"),
        ("--html out.html m.wat", 2, "--function"),
        ("--function 0 --samples 1 --html none/out.html m.wat", 1, "cannot write none/out.html"),
        ("--function 0 --html ./m.wat m.wat", 1, "would overwrite the program"),
        ("--by run-time m.wat", 1, "--invoke"),
        ("missing.js", 1, "missing.js: "),
        ("cold.js", 1, "cold.js: nothing got hot"),
        ("empty.wat", 1, "empty.wat: the module defines no function"),
    ] {
        let (status, output, errors) = folder.shore(&format!("compare {line}"));
        assert!(status == expected_status && output.is_empty() && errors.contains(message), "{line}: {errors}");
    }
    assert_eq!(fs::read_to_string(folder.0.path().join("m.wat")).unwrap(), MODULE);
}
