//! In whatever order the sea takes its worklist, and with one alias class or many, the code is right and the work ends.

use shoreline::{DumpFormat, Module};
use shoreline_differential::Reference::Wasmi;
use shoreline_differential::{Family, Setting};

const ORDERS: [&str; 5] = ["definitions", "stack", "queue", "random", "random,visit_seed=7"];

fn setting(text: &str) -> Setting {
    text.parse().unwrap()
}

fn count(module: &Module, phase: &str, counter: &str) -> u64 {
    let rows = module.statistics().phases.iter().filter(|row| row.phase.name() == phase);
    rows.flat_map(|row| &row.counters).filter(|(name, _)| *name == counter).map(|(_, count)| count).sum()
}

#[test]
fn every_order_gives_right_code_and_each_visits_differently() {
    let mut visits = [[0; 2]; ORDERS.len()];
    for seed in 0..4 {
        let module = Family::Structured.module(seed).unwrap();
        let trace = Wasmi.record(&module).unwrap().unwrap();
        for (order, visits) in ORDERS.iter().zip(&mut visits) {
            let compiled =
                setting(&format!("son,fold_while_building=false,visit_order={order}")).compile(&module, None);
            let compiled = compiled.unwrap();
            trace.check(&compiled).unwrap_or_else(|error| panic!("seed {seed}, {order}: {error:#}"));
            visits[0] += count(&compiled, "simplify", "visits");
            visits[1] += count(&compiled, "constant-propagation", "visits");
        }
    }
    for phase in 0..2 {
        let distinct: std::collections::BTreeSet<u64> = visits.iter().map(|visits| visits[phase]).collect();
        assert_eq!(distinct.len(), ORDERS.len(), "{visits:?}");
    }
}

/// Reading a graph queues every node, so at a fixed point the peepholes then change nothing.
#[test]
fn every_order_reaches_a_fixed_point() {
    let again = setting("son,passes=").engine(None).unwrap();
    let operators = |text: &str| {
        let mut all: Vec<String> =
            text.lines().filter_map(|line| Some(line.split_once(" = ")?.1.split(' ').next()?.into())).collect();
        all.sort_unstable();
        all
    };
    for seed in 0..4 {
        let raw = setting("son-noopt").engine(None).unwrap();
        let built = raw.dump(&Family::Structured.module(seed).unwrap(), None, DumpFormat::Ir).unwrap();
        for order in ORDERS {
            let engine = setting(&format!("son,passes=,visit_order={order}")).engine(None).unwrap();
            let once = engine.optimise_text(&built).unwrap();
            assert!(once.len() < built.len());
            let twice = again.optimise_text(&once).unwrap();
            assert!(operators(&once) == operators(&twice), "seed {seed}, {order}:\n{once}\nbecame\n{twice}");
        }
    }
}

/// Each sum has two paths from the one before, so a stack would evaluate the last of them 2^40 times.
#[test]
fn ranges_do_not_grow_once_for_each_path() {
    let step = |at: u64| {
        format!(
            "(if (i32.load (i32.const {at})) (then (local.set $sum (i64.add (local.get $sum) (i64.const {})))))",
            1u64 << (40 - at)
        )
    };
    let steps: String = (0..40).map(step).collect();
    let module = format!("(memory 1) (func (result i64) (local $sum i64) {steps} (local.get $sum))");
    for order in ORDERS {
        let compiled = setting(&format!("son,visit_order={order}")).compile(module.as_bytes(), None).unwrap();
        assert!((1..20_000).contains(&count(&compiled, "constant-propagation", "visits")), "{order}");
    }
}

#[test]
fn one_class_is_all_that_is_left_and_the_code_is_right() {
    let classes = |text: &str, module: &[u8]| {
        let dump = setting(text).engine(None).unwrap().dump(module, None, DumpFormat::Ir).unwrap();
        let numbers = dump.split(" class ").skip(1).map(|rest| rest.split([']', ' ']).next().unwrap().to_owned());
        numbers.collect::<std::collections::BTreeSet<String>>().into_iter().collect::<Vec<String>>()
    };
    let objects = Family::Structured3.module(1).unwrap();
    assert!(classes("cfg", &objects).len() > 3);
    // Class 1 is of the fields that never change.
    assert_eq!(classes("cfg,alias_classes=false", &objects), ["0", "1"]);
    for seed in 0..4 {
        let module = Family::Structured.module(seed).unwrap();
        let trace = Wasmi.record(&module).unwrap().unwrap();
        for ir in ["son", "cfg"] {
            let compiled = setting(&format!("{ir},alias_classes=false")).compile(&module, None).unwrap();
            trace.check(&compiled).unwrap_or_else(|error| panic!("seed {seed}, {ir}: {error:#}"));
        }
    }
}

#[test]
fn the_campaign_draws_both_switches() {
    let drawn: String = (0..60).flat_map(Setting::pair).map(|setting| format!("{setting},")).collect();
    for change in ["alias_classes=false,", "order=stack,", "order=queue,", "order=random,", "visit_seed="] {
        assert!(drawn.contains(change), "{change}");
    }
}
