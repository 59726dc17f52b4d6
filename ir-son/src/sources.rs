//! The source of the passes, by topic, so that a study can count its lines wherever the binary runs.

/// The other IR has the same topics. `framework` is what drives the passes and what they are written against.
pub const PASS_SOURCES: &[(&str, &str)] = &[
    ("simplification", include_str!("passes/simplify.rs")),
    ("value numbering", include_str!("passes/value_numbering.rs")),
    ("constant propagation", include_str!("passes/constant_propagation.rs")),
    ("branch elimination", include_str!("passes/branch_elimination.rs")),
    ("load elimination", include_str!("passes/load_elimination.rs")),
    ("store elimination", include_str!("passes/store_elimination.rs")),
    ("dead code", include_str!("passes/dead_code.rs")),
    ("loops", include_str!("passes/loop_peeling.rs")),
    ("loops", include_str!("passes/loop_unrolling.rs")),
    ("phi untagging", include_str!("passes/phi_untagging.rs")),
    ("escape analysis", include_str!("passes/escape_analysis.rs")),
    ("lowering", include_str!("passes/lowering.rs")),
    ("constant propagation", include_str!("passes/cast.rs")),
    ("loops", include_str!("passes/loop_copy.rs")),
    ("load elimination, one chain", include_str!("passes/load_elimination_chain.rs")),
    ("code motion", include_str!("schedule/code_motion.rs")),
    ("code motion", include_str!("schedule/block_order.rs")),
    ("framework", include_str!("editor.rs")),
    ("framework", include_str!("worklist.rs")),
    ("framework", include_str!("flow.rs")),
    ("framework", include_str!("build.rs")),
];
