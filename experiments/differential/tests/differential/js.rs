//! A seeded slice of the JavaScript campaign.

use shoreline::Capture;
use shoreline_differential::js::{Trial, program, shrink};

use crate::campaign;

#[test]
fn compiled_programs_print_what_the_interpreter_does() {
    let report = campaign("scripts --count 3 --one-trial --reference interpreter --time-limit 600");
    assert!(report.contains("3 programs compared") && !report.contains(" 0 compilations"), "{report}");
}

#[test]
#[ignore = "needs node"]
fn programs_print_what_node_does() {
    assert!(campaign("scripts --seed 8 --count 4 --time-limit 600").contains("4 programs compared"));
}

#[test]
fn a_program_runs_to_its_last_report() {
    let output = Capture::default();
    Trial::interpreter().unwrap().run(&program(0), None, output.clone()).unwrap();
    assert!(String::from_utf8(output.bytes()).unwrap().lines().last().unwrap().starts_with("long "));
}

#[test]
fn generated_functions_use_the_whole_language() {
    let programs: Vec<String> = (0..100).map(program).collect();
    let features = "yield*~u.throw(~u.return(~for await~later(~flow(~.test(~BigInt.asIntN~watch(~eval(~with (~tag`~day.~get x()~v80";
    for feature in features.split('~') {
        assert!(
            programs.iter().any(|text| text.split_once("function main").is_some_and(|(before, after)| {
                // A declaration is no use.
                let functions = before
                    .split_once("function f0")
                    .unwrap()
                    .1
                    .replace("function later(", "")
                    .replace("function* flow(", "");
                functions.contains(feature) || after.contains(feature)
            })),
            "{feature}"
        );
    }
}

#[test]
fn programs_get_hot_and_then_change() {
    let trial: Trial = "compile:cfg-maglev".parse().unwrap();
    let runs: Vec<_> = (0..4).map(|seed| trial.run(&program(seed), None, Capture::default()).unwrap()).collect();
    assert!(runs.iter().all(|run| run.compilations > 3 && run.deoptimisations > 0), "{runs:?}");
    assert!(runs.iter().any(|run| run.invalidations > 0) && runs.iter().any(|run| run.loop_entries > 0), "{runs:?}");
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let text = "var a = 1;\nif (a) {\nb = 2;\nf((a + (needle) * (3)));\n}\ng();\n";
    assert_eq!(shrink(text.into(), |text| text.contains("needle")), "f(needle);\n");
}
