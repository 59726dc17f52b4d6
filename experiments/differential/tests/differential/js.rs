//! A seeded slice of the JavaScript campaign.

use shoreline::Capture;
use shoreline_differential::js::{Trial, program, shrink};

use crate::campaign;

#[test]
fn compiled_programs_print_what_the_interpreter_does() {
    let report = campaign("scripts --count 5 --reference interpreter --time-limit 600");
    assert!(report.contains("5 programs compared") && !report.contains(" 0 compilations"), "{report}");
}

#[test]
#[ignore = "needs node"]
fn programs_print_what_node_does() {
    assert!(campaign("scripts --seed 5 --count 9").contains("9 programs compared"));
}

#[test]
fn a_change_that_throws_while_a_result_is_looked_at_does_not_end_the_program() {
    let output = Capture::default();
    Trial::interpreter().unwrap().run(&program(9100098), None, output.clone()).unwrap();
    assert!(String::from_utf8(output.bytes()).unwrap().lines().last().unwrap().starts_with("long "));
}

#[test]
fn programs_get_hot_and_then_change() {
    let trial: Trial = "compile:cfg-maglev".parse().unwrap();
    let runs: Vec<_> = (0..8).map(|seed| trial.run(&program(seed), None, Capture::default()).unwrap()).collect();
    assert!(runs.iter().all(|run| run.compilations > 3 && run.deoptimisations > 0), "{runs:?}");
    assert!(runs.iter().any(|run| run.invalidations > 0) && runs.iter().any(|run| run.loop_entries > 0), "{runs:?}");
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let text = "var a = 1;\nif (a) {\nb = 2;\nf((a + (needle) * (3)));\n}\ng();\n";
    assert_eq!(shrink(text.into(), |text| text.contains("needle")), "f(needle);\n");
}
