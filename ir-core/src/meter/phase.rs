//! The phases of a compilation, and what can be counted in each.

/// The part of the compiler that a phase belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Parsing, validation, translation and inlining.
    Frontend,
    /// From building the graph to scheduling it.
    MiddleEnd,
    /// Writing the IR out for the backend. It is the middle end's cost, kept apart so that it can be left out.
    HandOver,
    Backend,
    /// Joining the functions and making them executable.
    Link,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::Frontend => "frontend",
            Stage::MiddleEnd => "middle-end",
            Stage::HandOver => "hand-over",
            Stage::Backend => "backend",
            Stage::Link => "link",
        }
    }
}

macro_rules! phases {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $stage:ident;)*) => {
        /// A step of compilation. Where one copy of the CFG runs several reducers, it is charged to the main one.
        /// Likewise a pass of the sea is charged for the peepholes that follow it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Phase {
            $($(#[$doc])* $variant,)*
            /// That of a pass, or one that a middle end makes up. It is always charged to the middle end.
            Declared(&'static str),
        }

        impl Phase {
            /// The phases that belong to no pass, in the order of compilation.
            pub const FIXED: &[Phase] = &[$(Phase::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Phase::$variant => $name,)*
                    Phase::Declared(name) => name,
                }
            }

            pub const fn stage(self) -> Stage {
                match self {
                    $(Phase::$variant => Stage::$stage,)*
                    Phase::Declared(_) => Stage::MiddleEnd,
                }
            }
        }
    };
}

phases! {
    /// Reading a module's sections.
    Parse = "parse", Frontend;
    /// Validating a function and writing its `Bytecode`.
    Translate = "translate", Frontend;
    Inline = "inline", Frontend;
    /// `Bytecode` to graph.
    Build = "build", MiddleEnd;
    /// Peeling and unrolling.
    Loops = "loops", MiddleEnd;
    /// Rewrite rules and value numbering, before the first pass.
    Simplify = "simplify", MiddleEnd;
    Compact = "compact", MiddleEnd;
    /// Hoisting, sinking and cloning: the sea's scheduler, and the CFG's code motion.
    Schedule = "schedule", MiddleEnd;
    /// Writing `Scheduled`.
    HandOver = "hand-over", HandOver;
    Select = "select", Backend;
    Allocate = "allocate", Backend;
    Emit = "emit", Backend;
    /// Joining the functions and making them executable.
    Link = "link", Link;
}

impl Phase {
    /// Sorts phases by stage, and then in the order of compilation. The declared ones tie, after `simplify`.
    pub fn rank(self) -> (Stage, usize) {
        let position = |phase: Phase| Phase::FIXED.iter().position(|&fixed| fixed == phase);
        let own: Option<usize> = position(self).map(|own| 2 * own);
        (self.stage(), own.or(position(Phase::Simplify).map(|before| 2 * before + 1)).unwrap_or_default())
    }
}

macro_rules! counters {
    ($($(#[$doc:meta])* $variant:ident = $name:literal;)*) => {
        /// Something that a phase counts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Counter { $($(#[$doc])* $variant,)* }

        impl Counter {
            pub const ALL: &[Counter] = &[$(Counter::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Counter::$variant => $name,)* }
            }
        }
    };
}

counters! {
    /// Live nodes or operations when the phase first began.
    NodesIn = "nodes_in";
    /// Live nodes or operations when it last ended.
    NodesOut = "nodes_out";
    /// Times that a pass took up a node, to analyse, rewrite or copy it.
    Visits = "visits";
    /// Visits that changed, replaced or removed the node.
    Changes = "changes";
    /// Times that the peepholes took up a node, or an operation that was being made, and times that they changed it.
    PeepholeVisits = "peephole_visits";
    PeepholeChanges = "peephole_changes";
    /// The storage of the IR after the phase, dead nodes included.
    Bytes = "bytes";
    /// Nodes that are dead but still take space after the phase.
    DeadNodes = "dead_nodes";
    /// `Bytes`, and the side tables that the phase used.
    WorkingSet = "working_set";
    /// The sum of the distances in bytes between nodes visited one after the other.
    VisitDistance = "visit_distance";
    /// The same sum, and the number of steps, for one pass over the whole graph that the phase left, in the order in
    /// which the pipeline visits nodes. Scheduling and hand-over repeat the values with which optimisation ended.
    WalkDistance = "walk_distance";
    WalkSteps = "walk_steps";
    /// Live nodes with a control or effect input, and control nodes. In the CFG, operations that are not pure.
    Pinned = "pinned";
    Floating = "floating";
    /// These four describe the graph at two moments that every function passes: under `build` as it was built, and under
    /// `hand-over` as optimisation left it. They are its live nodes, those that are pinned, its phis and projections,
    /// and the simulated cache misses of one [`Walk`](super::Walk).
    GraphNodes = "graph_nodes";
    ChainNodes = "chain_nodes";
    PhiNodes = "phi_nodes";
    WalkMisses = "walk_misses";
    /// Those of the walk's misses that a prefetcher does not foresee.
    WalkUnprefetchedMisses = "walk_unprefetched_misses";
    /// The operations that are handed over, less constants, parameters, jumps, fences and frame states.
    FinalOperations = "final_operations";
    /// The loads that are handed over, and those that scheduling took out of the block where the source had them.
    Loads = "loads";
    LoadsMoved = "loads_moved";
    /// The guards against null references and failed casts that were built or copied, and those that are handed over.
    TypeChecksBuilt = "type_checks_built";
    TypeChecksLeft = "type_checks_left";
    /// Steps along memory or effect edges. In the CFG, entries of the memory table that were examined.
    EffectEdges = "effect_edges";
    Clones = "clones";
    /// Indirect calls that became direct ones, and calls that the IR inlined.
    DirectCalls = "direct_calls";
    InlinedCalls = "inlined_calls";
    Spills = "spills";
    Reloads = "reloads";
    Moves = "moves";
}
