//! Every pass and every disputed design choice, by name. A pipeline is a setting of all of them.

/// A switch's value as text, and back.
trait Setting: Sized {
    const VALUES: &[&str];
    fn from_position(position: usize) -> Self;
    fn position(&self) -> usize;
}

impl Setting for bool {
    const VALUES: &[&str] = &["false", "true"];

    fn from_position(position: usize) -> bool {
        position == 1
    }

    fn position(&self) -> usize {
        usize::from(*self)
    }
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl Setting for $name {
            const VALUES: &[&str] = &[$($text),*];

            fn from_position(position: usize) -> $name {
                [$($name::$variant),*][position]
            }

            fn position(&self) -> usize {
                *self as usize
            }
        }
    )*};
}

choices! {
    /// Which middle end runs.
    Ir { Sea = "sea", Cfg = "cfg", Hybrid = "hybrid" }
    /// How much of the CFG middle end runs.
    Tier { Top = "top", Mid = "mid", MidThenTop = "mid-then-top" }
    /// How the sea orders effects.
    Memory { Split = "split", Chain = "chain" }
    /// In which order the sea's reducer visits nodes.
    VisitOrder { Definitions = "definitions", EndFirst = "end-first" }
    /// How the sea's scheduler orders the nodes of a block.
    BlockOrder { Source = "source", Pressure = "pressure" }
    /// How the sea stores its nodes.
    NodeLayout { Compact = "compact", Wide = "wide" }
    /// Which register allocator the backend uses.
    Allocator { LinearScan = "linear-scan", Regalloc2 = "regalloc2" }
}

/// The middle ends on which a switch has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Both,
    Sea,
    Cfg,
    /// Both, on JavaScript only.
    Script,
}

/// A switch as the manual and error messages describe it.
#[derive(Clone, Copy, Debug)]
pub struct SwitchInfo {
    pub name: &'static str,
    pub values: &'static [&'static str],
    pub scope: Scope,
    /// Whether it turns an optimisation on, as opposed to choosing between designs.
    pub is_pass: bool,
    pub description: &'static str,
}

/// A name or value that no switch or pipeline has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SwitchError {
    #[error("unknown switch `{name}`; did you mean `{nearest}`?")]
    UnknownSwitch { name: String, nearest: &'static str },
    #[error("switch `{name}` cannot be `{value}`; it takes {}", .values.join(" or "))]
    UnknownValue { name: &'static str, value: String, values: &'static [&'static str] },
    #[error("unknown pipeline `{name}`; did you mean `{nearest}`?")]
    UnknownPipeline { name: String, nearest: &'static str },
}

macro_rules! switches {
    (passes { $($pass:ident: $pass_scope:ident, $pass_doc:literal;)* }
     choices { $($choice:ident: $ty:ty = $default:expr, $scope:ident, $doc:literal;)* }) => {
        /// A setting of every switch.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Switches {
            $(#[doc = $doc] pub $choice: $ty,)*
            $(#[doc = $pass_doc] pub $pass: bool,)*
            /// The builtins, by their names in the JavaScript frontend's table, that stay calls.
            pub disabled_builtins: Vec<&'static str>,
        }

        impl Switches {
            pub const ALL: &[SwitchInfo] = &[
                $(SwitchInfo {
                    name: stringify!($choice),
                    values: <$ty>::VALUES,
                    scope: Scope::$scope,
                    is_pass: false,
                    description: $doc,
                },)*
                $(SwitchInfo {
                    name: stringify!($pass),
                    values: bool::VALUES,
                    scope: Scope::$pass_scope,
                    is_pass: true,
                    description: $pass_doc,
                },)*
            ];

            fn with_passes(on: bool) -> Switches {
                Switches { $($choice: $default,)* $($pass: on,)* disabled_builtins: Vec::new() }
            }

            /// The value of a switch as text.
            pub fn get(&self, name: &str) -> Option<&'static str> {
                match name {
                    $(stringify!($choice) => Some(<$ty>::VALUES[self.$choice.position()]),)*
                    $(stringify!($pass) => Some(bool::VALUES[self.$pass.position()]),)*
                    _ => None,
                }
            }

            fn set_position(&mut self, name: &str, position: usize) {
                match name {
                    $(stringify!($choice) => self.$choice = Setting::from_position(position),)*
                    $(stringify!($pass) => self.$pass = Setting::from_position(position),)*
                    _ => unreachable!("the name comes from the table"),
                }
            }
        }
    };
}

switches! {
    passes {
        inline: Both, "Inline calls, once, on Bytecode";
        constant_folding: Both, "Evaluate operations on constants";
        algebra: Both, "Apply algebraic identities, and cancel tagging against untagging";
        reassociation: Both, "Gather the constants of nested operations";
        strength_reduction: Both, "Replace multiplication and division by constants with cheaper operations";
        value_numbering: Both, "Share equal operations";
        constant_propagation: Both, "Propagate constants and integer ranges through phis and branches";
        branch_elimination: Both, "Remove branches and checks that a dominating one decides";
        dead_code: Both, "Remove unused operations and dead phi cycles";
        load_elimination: Both, "Reuse loaded and stored values";
        linear_load_elimination: Both, "Let load elimination work on linear memory too";
        store_elimination: Both, "Remove stores that are overwritten before anything can see them";
        peel: Both, "Peel the first iteration of innermost loops that repeat a check or a load";
        unroll: Both, "Unroll tiny innermost loops";
        hoist: Both, "Move invariant operations out of loops";
        sink: Both, "Move operations down to the branches that use them";
        clone: Both, "Copy a cheap operation into its users' branches when some path would not need it";
        phi_untagging: Script, "Keep numbers unboxed across phis";
        escape_analysis: Script, "Replace objects that do not escape with their fields";
        inline_allocation: Script, "Allocate objects without a call";
        polymorphic_inlining: Script, "Inline calls that have several known targets";
        builtins: Script, "Reduce calls of known builtins to operators";
    }
    choices {
        ir: Ir = Ir::Sea, Both, "The middle end: the sea of nodes, the CFG, or the sea followed by the CFG's late phases";
        tier: Tier = Tier::Top, Cfg, "All phases, the mid tier's single pass, or that pass followed by all phases";
        fold_while_building: bool = true, Both, "Rewrite and share operations as the graph is built";
        memory: Memory = Memory::Split, Sea, "A memory value for each alias class, or one effect chain that orders loads too";
        visit_order: VisitOrder = VisitOrder::Definitions, Sea,
            "A worklist that takes definitions first, or depth first from End with revisits";
        casts: bool = true, Sea, "Refine types through Casts under guards, or only pin checks by control";
        block_order: BlockOrder = BlockOrder::Source, Sea, "Order a block as the source did, or to shorten live ranges";
        layout: NodeLayout = NodeLayout::Compact, Sea, "Compact nodes, or wide ones with linked use records";
        compaction: bool = false, Sea, "Renumber the live nodes between phases";
        allocator: Allocator = Allocator::LinearScan, Both, "The backend's own register allocator, or the regalloc2 crate";
    }
}

impl Switches {
    /// The names of the built-in pipelines.
    pub const PIPELINES: &[&str] = &[
        "son",
        "cfg",
        "son-noopt",
        "cfg-noopt",
        "son-turbofan",
        "cfg-turboshaft",
        "cfg-maglev",
        "cfg-turbolev",
        "hybrid",
    ];

    /// A built-in pipeline.
    pub fn named(name: &str) -> Result<Switches, SwitchError> {
        let full: Switches = Switches::with_passes(true);
        Ok(match name {
            "son" => full,
            "cfg" => Switches { ir: Ir::Cfg, ..full },
            "son-noopt" => Switches { fold_while_building: false, ..Switches::with_passes(false) },
            "cfg-noopt" => Switches { ir: Ir::Cfg, ..Switches::named("son-noopt")? },
            "son-turbofan" => Switches {
                layout: NodeLayout::Wide,
                memory: Memory::Chain,
                fold_while_building: false,
                visit_order: VisitOrder::EndFirst,
                casts: false,
                block_order: BlockOrder::Pressure,
                linear_load_elimination: false,
                ..full
            },
            "cfg-turboshaft" => Switches {
                ir: Ir::Cfg,
                hoist: false,
                sink: false,
                clone: false,
                linear_load_elimination: false,
                ..full
            },
            "cfg-maglev" => Switches { tier: Tier::Mid, ..Switches::named("cfg-turboshaft")? },
            "cfg-turbolev" => Switches { tier: Tier::MidThenTop, ..Switches::named("cfg-turboshaft")? },
            "hybrid" => Switches { ir: Ir::Hybrid, ..Switches::named("son-turbofan")? },
            _ => {
                let nearest: &str = nearest(name, Switches::PIPELINES.iter().copied());
                return Err(SwitchError::UnknownPipeline { name: name.to_owned(), nearest });
            }
        })
    }

    /// Sets a switch from text.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SwitchError> {
        let &SwitchInfo { name, values, .. } =
            Switches::ALL.iter().find(|info| info.name == name).ok_or_else(|| {
                let nearest: &str = nearest(name, Switches::ALL.iter().map(|info| info.name));
                SwitchError::UnknownSwitch { name: name.to_owned(), nearest }
            })?;
        let position: Option<usize> = values.iter().position(|&candidate| candidate == value);
        self.set_position(
            name,
            position.ok_or_else(|| SwitchError::UnknownValue { name, value: value.to_owned(), values })?,
        );
        Ok(())
    }
}

fn nearest(name: &str, candidates: impl Iterator<Item = &'static str>) -> &'static str {
    candidates.min_by_key(|candidate| strsim::damerau_levenshtein(name, candidate)).unwrap_or_default()
}
