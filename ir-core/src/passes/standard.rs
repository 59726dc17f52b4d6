//! The declarations of the passes that both IRs have, so that a name or switch means the same in each.

use super::PassInfo;
use crate::bytecode::LARGEST_COPIED_LOOP;
use crate::{AliasClass, Level, Opcode, Operator, SwitchInfo, Switches};

const fn lowering(name: &'static str, from: Level, to: Level) -> PassInfo {
    PassInfo { name, switch: None, parameters: &[], levels: from..=from, lowers_to: Some(to) }
}

pub const SPECIALISE: PassInfo = lowering("specialise", Level::Generic, Level::Checked);

pub const LOWER: PassInfo = lowering("lower", Level::Checked, Level::Machine);

/// Lowering turns the tags that it looks for into arithmetic.
pub const PHI_UNTAGGING: PassInfo = PassInfo {
    levels: Level::Checked..=Level::Checked,
    ..PassInfo::new("phi-untagging", SwitchInfo::script_pass("phi_untagging", "Keep numbers unboxed across phis"))
};

pub const LOAD_ELIMINATION: PassInfo = PassInfo {
    parameters: &[SwitchInfo::pass("linear_load_elimination", "Let load elimination work on linear memory too")],
    ..PassInfo::new("load-elimination", SwitchInfo::pass("load_elimination", "Reuse loaded and stored values"))
};

/// The loads that load elimination can remove.
#[inline]
pub fn removable_loads(switches: &Switches) -> &'static [Opcode] {
    use Opcode::*;
    match switches.linear_load_elimination {
        true => &[LoadState, LoadField, LoadElement, LoadLength, Load, LoadInBounds],
        false => &[LoadState, LoadField, LoadElement, LoadLength],
    }
}

/// Whether load elimination covers a load or store.
#[inline]
pub fn may_eliminate(op: Operator, switches: &Switches) -> bool {
    // With one alias class, the class no longer says which accesses are to linear memory.
    let is_linear =
        || op.is_linear_access() || (switches.alias_classes && op.alias_class() == AliasClass::LINEAR_MEMORY);
    switches.load_elimination && (switches.linear_load_elimination || !is_linear())
}

/// How deeply objects may be nested in one another, and still be replaced by one run of escape analysis.
pub const ESCAPE_ROUNDS: u32 = 4;

pub const ESCAPE_ANALYSIS: PassInfo = PassInfo::new(
    "escape-analysis",
    SwitchInfo::pass("escape_analysis", "Replace objects that do not escape with their fields"),
);

pub const INLINING_BUDGET: SwitchInfo = SwitchInfo::number(
    "ir_inlining_budget",
    200,
    0..=Operator::MOST_ALLOWANCE,
    "How much an IR may inline in the place of one call",
);

/// A callee has checked operators, which nothing would lower after `lower`.
pub const INLINING: PassInfo = PassInfo {
    levels: Level::Checked..=Level::Checked,
    parameters: &[INLINING_BUDGET],
    ..PassInfo::new("inlining", SwitchInfo::pass("ir_inlining", "Inline the calls whose targets optimisation reveals"))
};

pub const BRANCH_ELIMINATION: PassInfo = PassInfo::new(
    "branch-elimination",
    SwitchInfo::pass("branch_elimination", "Remove branches and checks that a dominating one decides"),
);

/// Branch elimination, and charged as that, but only for a function with tagged values or tests for null.
pub const CHECK_ELIMINATION: PassInfo = PassInfo { name: "check-elimination", ..BRANCH_ELIMINATION };

pub const CONSTANT_PROPAGATION: PassInfo = PassInfo::new(
    "constant-propagation",
    SwitchInfo::pass(
        "constant_propagation",
        "Propagate constants, ranges, nullness, types and shapes through phis and branches",
    ),
);

pub const RANGE_CHECK_BUDGET: SwitchInfo = SwitchInfo::number(
    "range_check_budget",
    600,
    0..=LARGEST_COPIED_LOOP,
    "The most operations in a loop that is copied, so that a test before it can stand for its checks",
);

pub const RANGE_CHECK_NEST_BUDGET: SwitchInfo = SwitchInfo::number(
    "range_check_nest_budget",
    300,
    0..=LARGEST_COPIED_LOOP,
    "The most operations in a nest of two levels that is copied for one such test",
);

/// It has to know which conditions are about references, and lowering turns those into arithmetic.
pub const RANGE_CHECK_ELIMINATION: PassInfo = PassInfo {
    parameters: &[RANGE_CHECK_BUDGET, RANGE_CHECK_NEST_BUDGET],
    levels: Level::Checked..=Level::Checked,
    ..PassInfo::new(
        "range-check-elimination",
        SwitchInfo::pass("range_check_elimination", "Take the checks of indices and counters out of counted loops"),
    )
};

pub const PATH_STORE_ELIMINATION: SwitchInfo =
    SwitchInfo::pass("path_store_elimination", "Let store elimination follow every path out of a store's block");

pub const STORE_ELIMINATION: PassInfo = PassInfo {
    parameters: &[PATH_STORE_ELIMINATION],
    ..PassInfo::new(
        "store-elimination",
        SwitchInfo::pass("store_elimination", "Remove stores that are overwritten before anything can see them"),
    )
};

/// A store is found dead only if fewer stores to other places than this lie between it and its overwriters.
pub const STORES_BETWEEN: usize = 16;

/// The stores that store elimination can remove.
pub const REMOVABLE_STORES: &[Opcode] = &[Opcode::Store, Opcode::StoreState, Opcode::StoreField, Opcode::StoreElement];

pub const DEAD_CODE: PassInfo =
    PassInfo::new("dead-code", SwitchInfo::pass("dead_code", "Remove unused operations and dead phi cycles"));
