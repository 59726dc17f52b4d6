//! The loops over arrays reach range-check elimination, and its edges.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{Capture, Statistics, Store};
use shoreline_differential::{Family, Setting, js};

use crate::campaign;

fn fired(statistics: &Statistics, rule: &str) -> usize {
    usize::from(statistics.rules.iter().any(|&(name, count)| name == rule && count > 0))
}

#[test]
fn modules_get_proofs_and_tests_under_random_settings() {
    let (mut proofs, mut tests) = ([0; 2], [0; 2]);
    for seed in 0..48 {
        let module = Family::Walks.module(seed).unwrap();
        for (side, setting) in Setting::pair(seed).iter().enumerate() {
            let compiled =
                setting.compile(&module, None).unwrap_or_else(|error| panic!("{seed} on {setting}: {error:#}"));
            proofs[side] += fired(compiled.statistics(), "ProveCheck");
            tests[side] += fired(compiled.statistics(), "TestBeforeLoop");
        }
    }
    assert!(proofs.iter().sum::<usize>() > 0 && tests.iter().all(|&count| count >= 3), "{proofs:?} {tests:?}");
}

#[test]
fn chains_of_objects_get_tests_and_run_as_without_them() {
    let mut tests = 0;
    for seed in (3..40).step_by(4) {
        let module = Family::Walks.module(seed).unwrap();
        let outcomes = ["cfg-noopt", "son", "cfg"].map(|setting| {
            let compiled = setting.parse::<Setting>().unwrap().compile(&module, None).unwrap();
            tests += fired(compiled.statistics(), "TestBeforeLoop");
            let mut store = Store::new();
            let instance = store.instantiate(&compiled).unwrap();
            let mut call = |number| store.invoke(instance, &format!("call{number}"), &[]).map_err(|it| it.to_string());
            (0..12).map(&mut call).collect::<Vec<_>>()
        });
        assert!(outcomes[0].iter().any(Result::is_ok) && outcomes.iter().all(|it| *it == outcomes[0]), "{seed}");
    }
    assert!(tests >= 2, "{tests}");
}

#[test]
fn scripts_get_tests_and_then_deoptimise() {
    for ir in ["son", "cfg"] {
        let engine = ir.parse::<Setting>().unwrap().engine(None).unwrap();
        let mut realm = Realm::new(&engine, ScriptOptions::new().tier_up_after(10).stdout(Capture::default())).unwrap();
        realm.evaluate(&js::walks(0), "walks.js").unwrap();
        assert!(
            fired(&realm.compile_statistics(), "TestBeforeLoop") == 1 && realm.statistics().deoptimisations > 0,
            "{ir}"
        );
    }
}

#[test]
fn scripts_print_what_the_interpreter_does() {
    let report = campaign("scripts --walks --count 3 --one-trial --reference interpreter --time-limit 600");
    assert!(report.contains("3 programs compared") && !report.contains(" 0 compilations"), "{report}");
}
