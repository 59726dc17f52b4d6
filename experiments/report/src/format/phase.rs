//! The vocabulary of phases: those of the compiler's meter, their aggregates, and `run`.

/// From bytes in memory to executable code. Peers report only this and `run`.
pub const TOTAL: &str = "total";
pub const TOTAL_NO_HANDOVER: &str = "total-no-handover";
pub const FRONTEND: &str = "frontend";
pub const MIDDLE: &str = "middle";
pub const MIDDLE_NO_HANDOVER: &str = "middle-no-handover";
pub const BACKEND: &str = "backend";
/// The generated code at work.
pub const RUN: &str = "run";

pub const BUILD: &str = "build";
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

const FRONTEND_PHASES: [&str; 3] = ["validate", "translate", "inline"];
const BACKEND_PHASES: [&str; 4] = ["select", "allocate", "emit", "link"];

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
