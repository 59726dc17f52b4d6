//! The source of the passes, by topic, so that a study can count its lines wherever the binary runs.

/// The other IR has the same topics. `framework` is what drives the passes and what they are written against.
pub const PASS_SOURCES: &[(&str, &str)] = &[
    ("simplification", include_str!("reducers/simplify.rs")),
    ("value numbering", include_str!("reducers/value_numbering.rs")),
    ("constant propagation", include_str!("reducers/constant_propagation.rs")),
    ("branch elimination", include_str!("reducers/branch_elimination.rs")),
    ("load elimination", include_str!("reducers/load_elimination/mod.rs")),
    ("load elimination", include_str!("reducers/load_elimination/analysis.rs")),
    ("load elimination", include_str!("reducers/load_elimination/table.rs")),
    ("store elimination", include_str!("reducers/store_elimination.rs")),
    ("dead code", include_str!("reducers/dead_code.rs")),
    ("loops", include_str!("reducers/loop_peeling.rs")),
    ("loops", include_str!("reducers/loop_unrolling.rs")),
    ("phi untagging", include_str!("reducers/phi_untagging.rs")),
    ("escape analysis", include_str!("reducers/escape_analysis.rs")),
    ("lowering", include_str!("reducers/lowering.rs")),
    ("code motion", include_str!("reducers/code_motion.rs")),
    ("framework", include_str!("copier.rs")),
    ("framework", include_str!("assembler/mod.rs")),
    ("framework", include_str!("assembler/control.rs")),
    ("framework", include_str!("assembler/reducer.rs")),
    ("framework", include_str!("reducers/variables.rs")),
    ("framework", include_str!("scoped_table.rs")),
    ("framework", include_str!("loop_forest.rs")),
    ("framework", include_str!("graph/blocks.rs")),
    ("framework", include_str!("builder.rs")),
];
