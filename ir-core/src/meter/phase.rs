//! The phases of a compilation, and what can be counted in each.

/// The part of the compiler to which a phase is charged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Frontend,
    Middle,
    Backend,
}

macro_rules! phases {
    ($($stage:ident { $($(#[$doc:meta])* $variant:ident = $name:literal;)* })*) => {
        /// A step of compilation. Where one copy of the CFG runs several reducers, it is charged to the main one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Phase { $($($(#[$doc])* $variant,)*)* }

        impl Phase {
            pub const ALL: &[Phase] = &[$($(Phase::$variant,)*)*];

            pub const fn name(self) -> &'static str {
                match self { $($(Phase::$variant => $name,)*)* }
            }

            pub const fn stage(self) -> Stage {
                match self { $($(Phase::$variant => Stage::$stage,)*)* }
            }
        }
    };
}

phases! {
    Frontend {
        /// Reading a module's sections.
        Parse = "parse";
        /// Validating a function and writing its `Bytecode`.
        Translate = "translate";
        Inline = "inline";
    }
    Middle {
        /// `Bytecode` to graph.
        Build = "build";
        /// Generic operators to checked ones.
        Specialise = "specialise";
        /// Peeling and unrolling.
        Loops = "loops";
        /// Rewrite rules and value numbering.
        Simplify = "simplify";
        PhiUntagging = "phi-untagging";
        LoadElimination = "load-elimination";
        EscapeAnalysis = "escape-analysis";
        BranchElimination = "branch-elimination";
        ConstantPropagation = "constant-propagation";
        /// Checked operators to machine ones.
        Lower = "lower";
        StoreElimination = "store-elimination";
        DeadCode = "dead-code";
        Compact = "compact";
        /// Hoisting, sinking and cloning: the sea's scheduler, and the CFG's code motion.
        Schedule = "schedule";
        /// Writing `Scheduled`.
        HandOver = "hand-over";
    }
    Backend {
        Select = "select";
        Allocate = "allocate";
        Emit = "emit";
        /// Joining the functions and making them executable.
        Link = "link";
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
    /// Steps along memory or effect edges. In the CFG, entries of the memory table that were examined.
    EffectEdges = "effect_edges";
    Clones = "clones";
    Spills = "spills";
    Reloads = "reloads";
    Moves = "moves";
}
