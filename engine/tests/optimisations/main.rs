//! One set of cases for both IRs, showing that each performs every optimisation, and only when its switch is on.
//!
//! A case in `cases/` that tests one pass is an `.ir` file, with one function in the text of each IR. One that needs a
//! frontend, the builder, the scheduler or several passes is a module or script, about its function `f`. Its comments say
//! what must hold (see `case.rs`). The `.golden` file beside it has what each IR makes of it, and `SHORELINE_BLESS=1`
//! rewrites those files.

mod case;
mod choices;
mod listing;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use case::{Case, Claim};
use listing::Listing;
use shoreline::Pipeline;

const IRS: [&str; 2] = ["son", "cfg"];

fn cases() -> Vec<Case> {
    let folder: PathBuf = [env!("CARGO_MANIFEST_DIR"), "tests", "optimisations", "cases"].iter().collect();
    let paths: BTreeSet<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.into_iter().filter(|path| path.extension().unwrap() != "golden").map(Case::read).collect()
}

/// The claims of `case` that fail on one IR.
fn failures(case: &Case, ir: &str) -> Vec<String> {
    let (with, without): (Listing, Listing) = (case.compile(ir, true), case.compile(ir, false));
    let failure = |claim: &Claim| {
        let subject: &str = claim.subject_on(ir)?;
        let found: (usize, usize) = (with.count(subject), without.count(subject));
        let shown: String = format!("{}, {ir}: `{}`, but found {found:?}", case.name(), claim.text);
        (!claim.accepts(found)).then_some(shown)
    };
    case.claims.iter().filter_map(failure).collect()
}

#[test]
fn each_ir_performs_each_optimisation_only_when_it_is_on() {
    let failures: Vec<String> = cases().iter().flat_map(|case| IRS.map(|ir| failures(case, ir))).flatten().collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn every_pass_of_the_matched_pair_has_a_case() {
    let covered: BTreeSet<String> = cases().into_iter().filter_map(|case| case.switch).collect();
    let mut switches = Pipeline::switches();
    switches.retain(|switch| switch.is_pass && !switch.name.starts_with("builtin."));
    for switch in switches.iter().filter(|switch| IRS.iter().any(|ir| Pipeline::named(ir).unwrap().heeds(switch))) {
        assert!(covered.contains(switch.name), "no case turns `{}` off", switch.name);
    }
}

#[test]
fn every_pass_has_a_case_in_text() {
    let first: BTreeSet<String> = cases().iter().map(|case| case.passes.split(',').next().unwrap().into()).collect();
    // V8's phases belong to one IR each, and are tested in the models.
    let [mut shared, others] = IRS.map(|ir| Pipeline::named(ir).unwrap().available_passes());
    shared.retain(|pass| others.contains(pass));
    for pass in shared {
        assert!(first.contains(pass), "no case starts with `{pass}`");
    }
}

#[test]
fn the_text_is_as_recorded() {
    let mut changed: Vec<String> = Vec::new();
    for case in cases() {
        let text: String = IRS.map(|ir| format!("== {ir}\n{}\n", case.compile(ir, true).stable_text())).concat();
        let golden: PathBuf = case.path.with_extension("golden");
        if std::env::var_os("SHORELINE_BLESS").is_some() {
            fs::write(golden, text).unwrap();
        } else if fs::read_to_string(golden).ok() != Some(text) {
            changed.push(case.name());
        }
    }
    assert!(changed.is_empty(), "the code of {changed:?} has changed: run with SHORELINE_BLESS=1 and read the diff");
}
