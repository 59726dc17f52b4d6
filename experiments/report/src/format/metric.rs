//! The vocabulary of metrics. A new metric is one row of the table below.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Count,
}

/// Where a value comes from, which decides how exactly another run must reproduce it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A clock, the allocator or a hardware counter: differs from process to process.
    Measured,
    /// Callgrind: repeats to within the effects of memory placement.
    Simulated,
    /// Counted in the IR or as a program runs: repeats exactly, but for the few that `check/tolerance.rs` lists.
    Counted,
    /// Counted in the machine code: repeats exactly under the same processor features.
    Emitted,
}

/// How the values of phases combine into `middle` and the other aggregates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    Sum,
    Max,
    /// The value describes the graph at one moment.
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    pub source: Source,
    pub combine: Combine,
}

macro_rules! metrics {
    ($($(#[$doc:meta])* $constant:ident = $name:literal, $label:literal, $unit:ident, $source:ident, $combine:ident;)*) => {
        $($(#[$doc])* pub const $constant: &str = $name;)*

        /// Every metric, in the order of reports.
        pub const ALL: &[Metric] = &[$(
            Metric { name: $name, label: $label, unit: Unit::$unit, source: Source::$source, combine: Combine::$combine },
        )*];
    };
}

metrics! {
    /// After the process has compiled the program once.
    COMPILE_TIME = "compile_time", "compile time", Nanoseconds, Measured, Sum;
    /// The first compilation of a process.
    COMPILE_TIME_COLD = "compile_time_cold", "cold compile time", Nanoseconds, Measured, Sum;
    PEAK_MEMORY = "peak_memory", "peak compile memory", Bytes, Measured, Max;
    /// For JavaScript, the steady state.
    RUN_TIME = "run_time", "run time", Nanoseconds, Measured, Never;
    WARMUP_TIME = "warmup_time", "warm-up time", Nanoseconds, Measured, Never;
    /// The part of the run time spent in runtime helpers.
    HELPER_TIME = "helper_time", "time in runtime helpers", Nanoseconds, Measured, Never;
    /// The parts of the run time: in generated code; in what that calls; in the interpreter and what that calls; and in
    /// the collector.
    OPTIMISED_TIME = "optimised_time", "time in optimised code", Nanoseconds, Measured, Never;
    CALLED_RUNTIME_TIME = "called_runtime_time", "time in what optimised code calls", Nanoseconds, Measured, Never;
    INTERPRETER_TIME = "interpreter_time", "time in the interpreter", Nanoseconds, Measured, Never;
    COLLECTOR_TIME = "collector_time", "time in the collector", Nanoseconds, Measured, Never;
    COMPILATIONS = "compilations", "compilations", Count, Counted, Never;
    DEOPTIMISATIONS = "deoptimisations", "deoptimisations", Count, Counted, Never;
    CHECKS_EXECUTED = "checks_executed", "checks executed", Count, Counted, Never;
    NULL_CHECKS_EXECUTED = "null_checks_executed", "null checks executed", Count, Counted, Never;
    TYPE_CHECKS_EXECUTED = "type_checks_executed", "type checks executed", Count, Counted, Never;
    RANGE_CHECKS_EXECUTED = "range_checks_executed", "range checks executed", Count, Counted, Never;
    OVERFLOW_CHECKS_EXECUTED = "overflow_checks_executed", "overflow checks executed", Count, Counted, Never;
    OTHER_CHECKS_EXECUTED = "other_checks_executed", "other checks executed", Count, Counted, Never;
    ARRAY_ACCESSES_EXECUTED = "array_accesses_executed", "array accesses executed", Count, Counted, Never;

    CODE_BYTES = "code_bytes", "code size", Bytes, Emitted, Sum;
    SPILLS = "spills", "spills", Count, Emitted, Sum;
    RELOADS = "reloads", "reloads", Count, Emitted, Sum;
    MOVES = "moves", "moves", Count, Emitted, Sum;

    SIM_INSTRUCTIONS = "sim_instructions", "instructions (simulated)", Count, Simulated, Sum;
    SIM_DATA_ACCESSES = "sim_data_accesses", "data accesses (simulated)", Count, Simulated, Sum;
    SIM_L1D_MISSES = "sim_l1d_misses", "L1 data misses (simulated)", Count, Simulated, Sum;
    SIM_UNPREFETCHED_MISSES = "sim_unprefetched_misses", "L1 data misses past a prefetcher (simulated)", Count, Simulated, Sum;
    SIM_L1I_MISSES = "sim_l1i_misses", "L1 instruction misses (simulated)", Count, Simulated, Sum;
    SIM_LL_MISSES = "sim_ll_misses", "last-level misses (simulated)", Count, Simulated, Sum;

    INSTRUCTIONS = "instructions", "instructions", Count, Measured, Sum;
    CYCLES = "cycles", "cycles", Count, Measured, Sum;
    L1D_MISSES = "l1d_misses", "L1 data misses", Count, Measured, Sum;
    L1I_MISSES = "l1i_misses", "L1 instruction misses", Count, Measured, Sum;
    L2_MISSES = "l2_misses", "L2 misses", Count, Measured, Sum;
    LL_MISSES = "ll_misses", "last-level misses", Count, Measured, Sum;
    PAGE_FAULTS = "page_faults", "page faults", Count, Measured, Sum;
    TASK_CLOCK = "task_clock", "processor time", Nanoseconds, Measured, Sum;

    /// `Bytecode` operations after inlining, under the phase `total`: the size of a function or program.
    BYTECODE_OPS = "bytecode_ops", "bytecode operations", Count, Counted, Never;
    NODES_IN = "nodes_in", "nodes in", Count, Counted, Never;
    NODES_OUT = "nodes_out", "nodes out", Count, Counted, Never;
    VISITS = "visits", "node visits", Count, Counted, Sum;
    CHANGES = "changes", "changes", Count, Counted, Sum;
    PEEPHOLE_VISITS = "peephole_visits", "visits of the peepholes", Count, Counted, Sum;
    PEEPHOLE_CHANGES = "peephole_changes", "changes by the peepholes", Count, Counted, Sum;
    /// Of one function: the visits of all phases between building and scheduling, and the most live nodes after any.
    OPTIMISING_VISITS = "optimising_visits", "visits of the optimising phases", Count, Counted, Never;
    MOST_NODES = "most_nodes", "most live nodes", Count, Counted, Never;
    /// All the rewrites of rules and passes, under the phase `total`.
    REWRITES = "rewrites", "rewrites", Count, Counted, Never;
    IR_BYTES = "bytes", "IR size", Bytes, Counted, Max;
    DEAD_NODES = "dead_nodes", "dead nodes", Count, Counted, Never;
    /// Live nodes on the effect or control chain.
    PINNED = "pinned", "pinned nodes", Count, Counted, Never;
    FLOATING = "floating", "floating nodes", Count, Counted, Never;
    /// These five are of the graph as built under `build`, and as optimisation left it under `hand-over`.
    GRAPH_NODES = "graph_nodes", "live nodes", Count, Counted, Never;
    CHAIN_NODES = "chain_nodes", "nodes on a chain", Count, Counted, Never;
    PHI_NODES = "phi_nodes", "phis and projections", Count, Counted, Never;
    WALK_MISSES = "walk_misses", "misses of a whole pass (simulated)", Count, Counted, Never;
    WALK_UNPREFETCHED_MISSES = "walk_unprefetched_misses", "misses of a whole pass past a prefetcher (simulated)", Count, Counted, Never;
    FINAL_OPERATIONS = "final_operations", "final operations", Count, Counted, Sum;
    LOADS = "loads", "loads", Count, Counted, Never;
    LOADS_MOVED = "loads_moved", "loads that left their block", Count, Counted, Sum;
    TYPE_CHECKS_BUILT = "type_checks_built", "null and type checks built", Count, Counted, Sum;
    TYPE_CHECKS_LEFT = "type_checks_left", "null and type checks left", Count, Counted, Never;
    CLONES = "clones", "cloned nodes", Count, Counted, Sum;
    DIRECT_CALLS = "direct_calls", "calls made direct", Count, Counted, Sum;
    INLINED_CALLS = "inlined_calls", "calls inlined in the IR", Count, Counted, Sum;
    EFFECT_EDGES = "effect_edges", "effect edges walked", Count, Counted, Sum;
    /// The sum of the distances between consecutive visits; divide by `visits` for the mean.
    VISIT_DISTANCE = "visit_distance", "distance between visits", Bytes, Counted, Sum;
    /// The same sum for one pass over the whole graph that a phase left; divide by `walk_steps` for the mean.
    WALK_DISTANCE = "walk_distance", "distance of a whole pass", Bytes, Counted, Never;
    WALK_STEPS = "walk_steps", "steps of a whole pass", Count, Counted, Never;
    WORKING_SET = "working_set", "working set", Bytes, Counted, Max;
}

/// With the name of a rule or a pass after it, the metric of how often that fired. A count of zero has no row.
pub const REWRITES_BY: &str = "rewrites.";

pub fn find(name: &str) -> Option<&'static Metric> {
    ALL.iter().find(|metric| metric.name == name)
}

/// Whether `name` is read from the processor's or the kernel's counters.
pub(crate) fn is_hardware(name: &str) -> bool {
    [INSTRUCTIONS, CYCLES, L1D_MISSES, L1I_MISSES, L2_MISSES, LL_MISSES, PAGE_FAULTS, TASK_CLOCK].contains(&name)
}
