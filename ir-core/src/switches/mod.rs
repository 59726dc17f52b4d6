//! The value of every switch, in the form that the compiler reads.
//!
//! A switch that shared code asks about for each operation is a field. One that only its own pass or middle end reads
//! needs no mention here: it is found by its declaration, once, when that pass or middle end is made.

mod info;

pub use info::{OFF_OR_ON, PipelineError, SwitchInfo, Values};

use crate::bytecode::LARGEST_COPIED_LOOP;

/// The highest limit on the size of a callee that is inlined.
const LARGEST_CALLEE: u32 = 400;

/// The type of a field of [`Switches`].
trait Setting: Copy {
    fn from_number(number: u32) -> Self;
}

impl Setting for bool {
    fn from_number(number: u32) -> bool {
        number == 1
    }
}

impl Setting for u32 {
    fn from_number(number: u32) -> u32 {
        number
    }
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            const VALUES: &[&str] = &[$($text),*];
        }

        impl Setting for $name {
            fn from_number(number: u32) -> $name {
                [$($name::$variant),*][number as usize]
            }
        }
    )*};
}

choices! {
    /// How much of the CFG middle end runs.
    Tier { Top = "top", Mid = "mid", MidThenTop = "mid-then-top" }
    /// Which list of passes a pipeline has unless it gives its own.
    Phases { Own = "own", V8 = "v8" }
    /// How the sea orders effects.
    Memory { Split = "split", Chain = "chain" }
    /// In which order the sea's reducer visits nodes.
    VisitOrder { Definitions = "definitions", EndFirst = "end-first", Stack = "stack", Queue = "queue", Random = "random" }
    /// Whether the sea's overflow checks have a control input while types are found.
    OverflowChecks { Pinned = "pinned", Floating = "floating" }
    /// How the sea's scheduler orders the nodes of a block.
    BlockOrder { Source = "source", Pressure = "pressure" }
    /// How the sea stores its nodes.
    NodeLayout { Compact = "compact", Wide = "wide" }
    /// Which register allocator the backend uses.
    Allocator { LinearScan = "linear-scan", Regalloc2 = "regalloc2" }
}

/// Each field names the constructor of [`SwitchInfo`] that declares it, with the arguments between name and description.
macro_rules! switches {
    ($($(#[$group_doc:meta])* $group:ident { $($field:ident: $ty:ty = $kind:ident($($argument:expr),*), $doc:literal;)* })*
     + mirrors: $($mirror:ident),*) => {
        /// A setting of every switch. By default all optimisations are on.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Switches {
            $($(#[doc = $doc] pub $field: $ty,)*)*
            $(#[doc = "Declared in [`crate::passes::standard`]."] pub $mirror: bool,)*
            /// The builtins, by their names in the JavaScript frontend's table, that stay calls.
            pub disabled_builtins: Vec<&'static str>,
            /// The switches that are not fields.
            others: Vec<(&'static str, u32)>,
        }

        impl Default for Switches {
            fn default() -> Switches {
                Switches {
                    $($($field: Setting::from_number(
                        const { SwitchInfo::$kind(stringify!($field), $($argument,)* $doc).default }
                    ),)*)*
                    $($mirror: true,)*
                    disabled_builtins: Vec::new(),
                    others: Vec::new(),
                }
            }
        }

        impl Switches {
            $(
                $(#[$group_doc])*
                pub const $group: &[SwitchInfo] = &[$(SwitchInfo::$kind(stringify!($field), $($argument,)* $doc)),*];
            )*

            /// A number, or the position of a word among the switch's values. This searches by name.
            pub fn get(&self, switch: &SwitchInfo) -> u32 {
                match switch.name {
                    $($(stringify!($field) => self.$field as u32,)*)*
                    $(stringify!($mirror) => u32::from(self.$mirror),)*
                    name => self.others.iter().find(|other| other.0 == name).map_or(switch.default, |other| other.1),
                }
            }

            /// `value` is one that [`SwitchInfo::parse`] gives.
            pub fn set(&mut self, switch: &SwitchInfo, value: u32) {
                match switch.name {
                    $($(stringify!($field) => self.$field = Setting::from_number(value),)*)*
                    $(stringify!($mirror) => self.$mirror = Setting::from_number(value),)*
                    name => {
                        self.others.retain(|other| other.0 != name);
                        self.others.extend((value != switch.default).then_some((name, value)));
                    }
                }
            }
        }
    };
}

switches! {
    /// The switches of the frontends and the backend, which act whatever the middle end.
    AROUND {
        allocator: Allocator = choice(Allocator::VALUES), "The backend's own register allocator, or the regalloc2 crate";
        alias_classes: bool = flag(true), "Divide memory into alias classes, or put all that can change into one";
        frontend_folding: bool = pass(), "Leave out of WebAssembly's Bytecode what the code before it makes plain";
        inline: bool = pass(), "Inline calls, once, on Bytecode";
        linear_inlining: bool = flag(true), "Let inlining work in WebAssembly modules without GC too";
        gc_trivial_size: u32 = number(30, 0..=LARGEST_CALLEE), "In a module with GC, the largest callee that needs no budget";
        gc_inline_size: u32 = number(40, 0..=LARGEST_CALLEE), "In a module with GC, the largest callee that is inlined at all";
        gc_inline_budget: u32 = number(80, 0..=10 * LARGEST_CALLEE),
            "In a module with GC, how much a small function may inline on Bytecode beyond what needs no budget";
        inline_allocation: bool = pass(), "Allocate objects without a call";
        polymorphic_inlining: bool = script_pass(), "Inline calls that have several known targets";
        builtins: bool = script_pass(), "Reduce calls of known builtins to operators";
    }
    /// The switches of what both IRs do as they build, rewrite and schedule, and so at no place in a list of passes.
    THROUGHOUT {
        phases: Phases = choice(Phases::VALUES), "Start `passes` as the middle end's own list, or as V8's phases";
        fold_while_building: bool = flag(true), "Rewrite and share operations as the graph is built";
        constant_folding: bool = pass(), "Evaluate operations on constants";
        algebra: bool = pass(), "Apply algebraic identities, and cancel tagging against untagging";
        reassociation: bool = pass(), "Gather the constants of nested operations";
        strength_reduction: bool = pass(), "Replace multiplication and division by constants with cheaper operations";
        value_numbering: bool = pass(), "Share equal operations";
        devirtualisation: bool = pass(), "Read constant objects and tables, and call a known function directly";
        peel: bool = pass(), "Peel the first iteration of innermost loops that repeat a check or a load";
        unroll: bool = pass(), "Unroll tiny innermost loops";
        hoist: bool = pass(), "Move invariant operations out of loops";
        sink: bool = pass(), "Move operations down to the branches that use them";
        clone: bool = pass(), "Copy a cheap operation into its users' branches when some path would not need it";
        peel_budget: u32 = number(400, 0..=LARGEST_COPIED_LOOP), "The most operations in a loop that is peeled for a check";
        peel_load_budget: u32 = number(40, 0..=LARGEST_COPIED_LOOP),
            "The most operations in a loop that is peeled for a load";
        unroll_budget: u32 = number(8, 0..=LARGEST_COPIED_LOOP), "The most operations in a loop that is unrolled";
        unroll_factor: u32 = number(2, 1..=16), "How many copies of its body an unrolled loop has";
    }
    /// The sea's disputed choices.
    SEA {
        memory: Memory = choice(Memory::VALUES),
            "A memory value for each alias class, or one effect chain that orders loads too";
        visit_order: VisitOrder = choice(VisitOrder::VALUES),
            "A worklist that takes definitions first; depth first from End with revisits; or a worklist in another order";
        visit_seed: u32 = number(0, 0..=1_000_000), "Chooses among the random orders of visits";
        casts: bool = flag(true), "Refine types through Casts under guards, or only pin checks by control";
        overflow_checks: OverflowChecks = choice(OverflowChecks::VALUES),
            "Overflow checks stay below their branches and are typed by them, or float free of both";
        block_order: BlockOrder = choice(BlockOrder::VALUES), "Order a block as the source did, or to shorten live ranges";
        layout: NodeLayout = choice(NodeLayout::VALUES), "Compact nodes, or wide ones with linked use records";
        compaction: bool = flag(false), "Renumber the live nodes between phases";
        repeat_load_elimination: bool = pass(), "Eliminate loads again when that has taken an edge from a merge";
    }
    /// The CFG's.
    CFG {
        tier: Tier = choice(Tier::VALUES), "All phases, the mid tier's single pass, or that pass followed by all phases";
        idle_phi_elimination: bool = pass(), "Remove a whole nest of loop phis that never change, and not a level in each copy";
    }
    + mirrors: constant_propagation, branch_elimination, dead_code, load_elimination, linear_load_elimination,
        store_elimination, phi_untagging, escape_analysis, ir_inlining, range_check_elimination
}

impl Switches {
    /// Whether a switch that is `false` or `true` is `true`. This searches by name.
    pub fn is_on(&self, switch: &SwitchInfo) -> bool {
        self.get(switch) == 1
    }
}
