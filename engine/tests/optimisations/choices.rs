//! What the sea's `casts` and `overflow_checks` change, on cases whose claims the default setting meets.

use crate::listing::Listing;

fn compile(name: &str, changes: &[(&str, &str)]) -> Listing {
    crate::cases().iter().find(|case| case.name() == name).unwrap().compile_with("son", changes)
}

fn counts(name: &str, change: (&str, &str), subject: &str) -> (usize, usize) {
    (compile(name, &[]).count(subject), compile(name, &[change]).count(subject))
}

const NO_CASTS: (&str, &str) = ("casts", "false");
const FLOATING: (&str, &str) = ("overflow_checks", "floating");

#[test]
fn without_casts_a_guard_types_nothing_and_holds_its_loads() {
    assert_eq!(counts("gc_cast_in_both_arms.ir", NO_CASTS, "TrapIf"), (2, 4));
    assert_eq!(counts("script_set_of_shapes.ir", NO_CASTS, "DeoptIf"), (1, 3));
    assert_eq!(counts("gc_guarded_load.wat", NO_CASTS, "LoadField in loops"), (0, 2));
    assert_eq!(counts("script_guarded_load.js", NO_CASTS, "LoadField in loops"), (0, 1));
}

#[test]
fn without_casts_definitions_still_type_and_repeated_checks_still_go() {
    assert_eq!(counts("gc_inlined_types.wat", NO_CASTS, "TrapIf"), (0, 0));
    assert_eq!(counts("gc_null_checks.wat", NO_CASTS, "TrapIf[NullStruct]"), (1, 1));
}

#[test]
fn a_floating_overflow_check_is_not_typed_by_the_branch_above_it() {
    assert_eq!(counts("script_typed_by_branch.js", FLOATING, "CheckedAdd"), (0, 1));
    assert_eq!(compile("script_typed_by_branch.js", &[FLOATING, ("memory", "chain")]).count("CheckedAdd"), 1);
}

#[test]
fn a_floating_overflow_check_is_shared_and_rises_above_its_branches() {
    assert_eq!(counts("script_sum_in_branches.js", FLOATING, "CheckedMul"), (2, 1));
    assert_eq!(counts("script_sum_in_branches.js", FLOATING, "CheckedMul at entry"), (0, 1));
}

#[test]
fn floating_overflow_checks_leave_other_checks_alone() {
    for name in ["script_set_of_shapes.ir", "script_kinds.ir", "script_guarded_load.js"] {
        let (pinned, floating) = counts(name, FLOATING, "DeoptIf");
        assert!(pinned == floating && pinned > 0, "{name}");
    }
}
