//! The vocabulary of phases: those of the compiler's meter, their aggregates, and `run`.

/// From bytes in memory to executable code. Of the peers, only V8's two pipelines report its parts.
pub const TOTAL: &str = "total";
pub const TOTAL_NO_HANDOVER: &str = "total-no-handover";
pub const FRONTEND: &str = "frontend";
pub const MIDDLE: &str = "middle";
pub const MIDDLE_NO_HANDOVER: &str = "middle-no-handover";
pub const BACKEND: &str = "backend";
/// The generated code at work.
pub const RUN: &str = "run";

pub const BUILD: &str = "build";
pub const SIMPLIFY: &str = "simplify";
pub const LOAD_ELIMINATION: &str = "load-elimination";
pub const SCHEDULE: &str = "schedule";
pub const HANDOVER: &str = "hand-over";

pub const AGGREGATES: [&str; 6] = [TOTAL, TOTAL_NO_HANDOVER, FRONTEND, MIDDLE, MIDDLE_NO_HANDOVER, BACKEND];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Frontend,
    Middle,
    Backend,
}

/// The meter's phases in the order of compilation. Folders outlive releases, so a name is never removed.
const FRONTEND_PHASES: &[&str] = &["parse", "translate", "inline"];
const MIDDLE_PHASES: &[&str] = &[
    BUILD,
    "specialise",
    "loops",
    SIMPLIFY,
    "phi-untagging",
    LOAD_ELIMINATION,
    "escape-analysis",
    "branch-elimination",
    "constant-propagation",
    "range-check-elimination",
    "lower",
    "store-elimination",
    "dead-code",
    "compact",
    SCHEDULE,
    HANDOVER,
];
const BACKEND_PHASES: &[&str] = &["select", "allocate", "emit", "link"];

/// The stage of one of the meter's phases; `None` for aggregates and `run`. New passes belong to the middle end
/// without being listed here.
pub fn stage(phase: &str) -> Option<Stage> {
    if phase == RUN || phase.is_empty() || AGGREGATES.contains(&phase) {
        None
    } else if FRONTEND_PHASES.contains(&phase) {
        Some(Stage::Frontend)
    } else if BACKEND_PHASES.contains(&phase) {
        Some(Stage::Backend)
    } else {
        Some(Stage::Middle)
    }
}

/// Whether the aggregate `whole` includes `part`, which is one of the meter's phases.
pub(crate) fn covers(whole: &str, part: &str) -> bool {
    match whole {
        TOTAL => true,
        TOTAL_NO_HANDOVER => part != HANDOVER,
        FRONTEND => stage(part) == Some(Stage::Frontend),
        MIDDLE => stage(part) == Some(Stage::Middle),
        MIDDLE_NO_HANDOVER => covers(MIDDLE, part) && part != HANDOVER,
        BACKEND => stage(part) == Some(Stage::Backend),
        _ => false,
    }
}

/// Whether `phase` is one of the middle end's that this release knows.
pub(crate) fn is_listed(phase: &str) -> bool {
    MIDDLE_PHASES.contains(&phase)
}

/// Whether `phase` transforms the graph: it lies in the middle end, after building and before scheduling.
pub fn is_optimising(phase: &str) -> bool {
    stage(phase) == Some(Stage::Middle) && ![BUILD, SCHEDULE, HANDOVER].contains(&phase)
}

/// Sorts aggregates first, then phases in the order of compilation. An unlisted pass comes before scheduling.
pub(crate) fn rank(phase: &str) -> usize {
    let position = |phase: &str| {
        let order = [&[RUN], &AGGREGATES[..], FRONTEND_PHASES, MIDDLE_PHASES, BACKEND_PHASES];
        order.into_iter().flatten().position(|&known| known == phase)
    };
    position(phase).map(|position| 2 * position).unwrap_or_else(|| rank(SCHEDULE) - 1)
}
