//! The middle ends, passes, switches and named pipelines that this process knows.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use shoreline_frontend_js::optimise::builtin_names;
use shoreline_ir_core::switches::{OFF_OR_ON, Values};
use shoreline_ir_core::{
    CreateSuccessor, Level, MiddleEndInfo, PassEntry, PassInfo, Phase, PipelineError, Plan, SwitchInfo, Switches,
};

use crate::Error;
use crate::pipeline::{Assignments, BUILTIN_PREFIX, built_in_pipelines};

/// The switch that chooses the middle end.
pub const IR: &str = "ir";
/// The switch that lists the passes.
pub const PASSES: &str = "passes";

/// The value of `ir` for the sea and then the CFG.
pub const HYBRID: &str = "hybrid";

/// The keys that a config's pipeline has beside its switches.
const OTHER_KEYS: &[&str] = &[IR, PASSES, "base", "threads", "mid_tier", "binary"];
/// What the results call sums of phases, and the run of the code.
const OTHER_PHASES: &[&str] =
    &["run", "total", "total-no-handover", "frontend", "middle", "middle-no-handover", "backend"];

/// What a config calls the compilers that it measures beside ours.
const PEERS: &[&str] = &[
    "interpreter",
    "cranelift",
    "cranelift-inlining",
    "v8-turbofan",
    "v8-turboshaft",
    "node",
    "node-26",
    "wasmer-llvm",
];

/// The sea's own passes and its schedule, and then the late ones in the CFG.
const HYBRID_PASSES: &[&str] = &[
    "phi-untagging",
    "check-elimination",
    "load-elimination",
    "escape-analysis",
    "phi-untagging",
    "branch-elimination",
    "constant-propagation",
    "store-elimination",
    "dead-code",
    "lower",
    "load-elimination",
    "store-elimination",
    "dead-code",
];

static CURRENT: LazyLock<RwLock<Arc<Registry>>> =
    LazyLock::new(|| RwLock::new(Arc::new(Registry::built_in().expect("the built-in names are sound"))));

/// A value of the switch `ir`.
#[derive(Clone)]
pub struct Ir {
    pub name: &'static str,
    pub first: MiddleEndInfo,
    pub second: Option<(MiddleEndInfo, CreateSuccessor)>,
    pub standard_passes: &'static [&'static str],
}

impl Ir {
    pub fn parts(&self) -> impl Iterator<Item = &MiddleEndInfo> {
        std::iter::once(&self.first).chain(self.second.iter().map(|(second, _)| second))
    }
}

#[derive(Clone, Default)]
pub struct Registry {
    irs: Vec<Ir>,
    ir_names: &'static [&'static str],
    pub passes: Vec<PassEntry>,
    /// All but `ir` and `passes`.
    pub switches: Vec<SwitchInfo>,
    pub pipelines: Vec<(&'static str, Assignments)>,
}

impl Registry {
    pub fn current() -> Arc<Registry> {
        CURRENT.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A change that fails leaves nothing behind.
    pub fn change(change: impl FnOnce(&mut Registry) -> Result<(), PipelineError>) -> Result<(), Error> {
        let mut current = CURRENT.write().unwrap_or_else(PoisonError::into_inner);
        let mut changed: Registry = Registry::clone(&current);
        change(&mut changed)?;
        *current = Arc::new(changed);
        Ok(())
    }

    fn built_in() -> Result<Registry, PipelineError> {
        let (sea, cfg): (MiddleEndInfo, MiddleEndInfo) = (shoreline_ir_son::MIDDLE_END, shoreline_ir_cfg::MIDDLE_END);
        let mut registry: Registry = Registry { switches: Switches::AROUND.to_vec(), ..Registry::default() };
        registry.add_middle_end(sea)?;
        registry.add_middle_end(cfg)?;
        registry.add_composition(HYBRID, sea.name, cfg.name, HYBRID_PASSES)?;
        for &phase in shoreline_ir_son::TURBOFAN_PHASES.iter().chain(shoreline_ir_cfg::TURBOSHAFT_PHASES) {
            registry.add_pass(phase)?;
        }
        registry.pipelines = built_in_pipelines(&registry.switches);
        registry.switches.extend(builtin_names().map(|builtin| {
            let name: &'static str = format!("{BUILTIN_PREFIX}{builtin}").leak();
            SwitchInfo::script_pass(name, "Reduce calls of this builtin to operators")
        }));
        Ok(registry)
    }

    /// The switch that chooses the middle end. The first is the default.
    pub fn ir_switch(&self) -> SwitchInfo {
        SwitchInfo::choice(IR, self.ir_names, "The middle end")
    }

    pub fn ir(&self, name: &str) -> Result<&Ir, PipelineError> {
        let unknown = || PipelineError::unknown("middle end", name, self.ir_names.iter().copied());
        self.irs.iter().find(|ir| ir.name == name).ok_or_else(unknown)
    }

    pub fn pass(&self, name: &str) -> Option<&'static PassInfo> {
        self.passes.iter().map(|pass| pass.info).find(|info| info.name == name)
    }

    /// Whether `switch` turns one of the passes on.
    pub fn is_switch_of_a_pass(&self, switch: &str) -> bool {
        self.passes.iter().any(|pass| pass.info.switch.is_some_and(|own| own.name == switch))
    }

    /// [`Plan::new`], with the passes of one middle end.
    pub fn plan(
        &self,
        middle_end: &str,
        passes: &[&str],
        switches: &Switches,
        input: Level,
        output: Level,
    ) -> Result<Plan, PipelineError> {
        let offered: Vec<PassEntry> =
            self.passes.iter().copied().filter(|pass| pass.middle_end == middle_end).collect();
        match passes.iter().find(|&&name| offered.iter().all(|pass| pass.info.name != name)) {
            Some(name) => Err(PipelineError(format!("the middle end `{middle_end}` has no pass `{name}`"))),
            None => Plan::new(&offered, passes, switches, input, output),
        }
    }

    pub fn add_middle_end(&mut self, first: MiddleEndInfo) -> Result<(), PipelineError> {
        self.add_ir(Ir { name: first.name, first, second: None, standard_passes: first.standard_passes })?;
        first.switches.iter().copied().flatten().try_for_each(|&switch| self.add_switch(switch))?;
        first.passes.iter().try_for_each(|&pass| self.add_pass(pass))
    }

    pub fn add_composition(
        &mut self,
        name: &'static str,
        first: &str,
        second: &str,
        standard_passes: &'static [&'static str],
    ) -> Result<(), PipelineError> {
        let (first, second): (MiddleEndInfo, MiddleEndInfo) = (self.single(first)?, self.single(second)?);
        let unable = || PipelineError(format!("the middle end `{}` cannot start from a schedule", second.name));
        let create: CreateSuccessor = second.create_successor.ok_or_else(unable)?;
        self.add_ir(Ir { name, first, second: Some((second, create)), standard_passes })
    }

    fn single(&self, name: &str) -> Result<MiddleEndInfo, PipelineError> {
        match self.ir(name)? {
            Ir { first, second: None, .. } => Ok(*first),
            Ir { second: Some(_), .. } => Err(PipelineError(format!("`{name}` is a composition of two middle ends"))),
        }
    }

    fn add_ir(&mut self, ir: Ir) -> Result<(), PipelineError> {
        check_name("middle end", ir.name, '-', self.ir_names.contains(&ir.name))?;
        self.irs.push(ir);
        self.ir_names = self.irs.iter().map(|ir| ir.name).collect::<Vec<&str>>().leak();
        Ok(())
    }

    pub fn add_pass(&mut self, pass: PassEntry) -> Result<(), PipelineError> {
        let PassInfo { name, switch, .. } = *pass.info;
        self.single(pass.middle_end)?;
        let clashes = |other: &PassEntry| other.middle_end == pass.middle_end || other.info != pass.info;
        let is_taken: bool = self.passes.iter().any(|other| other.info.name == name && clashes(other))
            || Phase::FIXED.iter().any(|phase| phase.name() == name)
            || OTHER_PHASES.contains(&name);
        check_name("pass", name, '-', is_taken)?;
        if let Some(switch) = switch {
            // It is off wherever the pass is not listed, which must change nothing else.
            let is_taken: bool = self.switches.contains(&switch) && !self.is_switch_of_a_pass(switch.name);
            check_name("switch", switch.name, '_', is_taken)?;
            if switch.values != Values::OneOf(OFF_OR_ON) {
                return Err(PipelineError(format!("the switch of pass `{name}` must be false or true")));
            }
        }
        self.passes.push(pass);
        pass.info.switches().try_for_each(|&switch| self.add_switch(switch))
    }

    /// Equal declarations are one switch.
    fn add_switch(&mut self, switch: SwitchInfo) -> Result<(), PipelineError> {
        if self.switches.contains(&switch) {
            return Ok(());
        }
        let is_taken: bool =
            OTHER_KEYS.contains(&switch.name) || self.switches.iter().any(|other| other.name == switch.name);
        check_name("switch", switch.name, '_', is_taken)?;
        let has_default: bool = match switch.values {
            Values::OneOf(words) => (switch.default as usize) < words.len(),
            Values::Number { least, most } => (least..=most).contains(&switch.default),
        };
        if !has_default {
            return Err(PipelineError(format!("the default of switch `{}` is not one of its values", switch.name)));
        }
        self.switches.push(switch);
        Ok(())
    }

    pub fn add_pipeline(&mut self, name: &'static str, assignments: Assignments) -> Result<(), PipelineError> {
        let is_taken: bool = PEERS.contains(&name) || self.pipelines.iter().any(|(other, _)| *other == name);
        check_name("pipeline", name, '-', is_taken)?;
        self.pipelines.push((name, assignments));
        Ok(())
    }
}

/// Names go into lists, command lines, config keys and the columns of results.
fn check_name(what: &str, name: &str, separator: char, is_taken: bool) -> Result<(), PipelineError> {
    let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == separator;
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.chars().all(is_allowed) {
        let rule: String = format!("start with a letter, and use lower case, digits and `{separator}`");
        return Err(PipelineError(format!("{name:?} cannot name a {what}: {rule}")));
    }
    if is_taken { Err(PipelineError(format!("`{name}` cannot name this {what}: the name is taken"))) } else { Ok(()) }
}
