//! Pipelines: a middle end, a list of passes, and a value for every switch.

mod named;
mod switch;
mod v8;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use shoreline_frontend_js::optimise::builtin_names;
use shoreline_ir_core::{
    Level, MiddleEndInfo, OptimiseText, PassInfo, PipelineError, Plan, SwitchInfo, Switches, passes,
};

pub(crate) use named::built_in_pipelines;
pub use switch::{Switch, SwitchKind};

use crate::Error;
use crate::extend::{IR, Ir, PASSES, Recipe, Registry};

/// Starts the name of the switch of each JavaScript builtin that can be reduced.
pub(crate) const BUILTIN_PREFIX: &str = "builtin.";

/// The text of the values of some switches.
pub(crate) type Assignments = BTreeMap<&'static str, String>;

/// A choice of IR, of optimisations and their order, and of every disputed point of design.
///
/// A pass runs if `passes` lists it and its switch is on. The order of the calls of [`Pipeline::set`] for different
/// switches does not matter.
#[derive(Clone, Debug)]
pub struct Pipeline {
    name: String,
    /// What the named pipeline sets.
    base: Assignments,
    changes: Assignments,
    /// What follows from those two, for every switch.
    values: Assignments,
    pub(crate) switches: Switches,
}

impl Pipeline {
    /// A built-in or registered pipeline.
    pub fn named(name: &str) -> Result<Pipeline, Error> {
        let registry: Arc<Registry> = Registry::current();
        let unknown = || PipelineError::unknown("pipeline", name, Pipeline::names());
        let (_, base) = registry.pipelines.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
        let mut pipeline: Pipeline = Pipeline {
            name: name.into(),
            base: base.clone(),
            changes: Assignments::new(),
            values: Assignments::new(),
            switches: Switches::default(),
        };
        pipeline.derive_values(&registry)?;
        Ok(pipeline)
    }

    /// The names that [`Pipeline::named`] accepts.
    pub fn names() -> Vec<&'static str> {
        Registry::current().pipelines.iter().map(|&(name, _)| name).collect()
    }

    /// Every switch: `ir`, `passes`, the design choices, the optimisations, and then the numeric parameters.
    pub fn switches() -> Vec<Switch> {
        let registry: Arc<Registry> = Registry::current();
        let mut others: Vec<Switch> = registry.switches.iter().map(Switch::new).collect();
        others.sort_by_key(|switch| (switch.kind != SwitchKind::Choice, switch.is_pass, switch.javascript_only));
        [Switch::new(&registry.ir_switch()), Switch::PASSES].into_iter().chain(others).collect()
    }

    /// The named pipeline that this one started as.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets a switch from text, as its [`Switch::kind`] describes.
    ///
    /// Setting `passes` turns on the passes that it lists, but for those whose own switch is set. A list whose order
    /// cannot work is refused at once. [`Pipeline::check`] finds what depends on several switches.
    pub fn set(&mut self, switch: &str, value: &str) -> Result<(), Error> {
        let registry: Arc<Registry> = Registry::current();
        let (name, value): (&'static str, String) = if switch == PASSES {
            let names: Vec<&str> = split(value);
            let listed = passes::find(&registry.passes, &names)?;
            passes::arrange(&registry.passes, &listed, Level::Generic, Level::Machine)?;
            self.base.retain(|&name, _| !registry.is_switch_of_a_pass(name));
            (PASSES, names.join(","))
        } else {
            let info: SwitchInfo = find_switch(&registry, switch)?;
            (info.name, info.text(info.parse(value)?))
        };
        self.changes.insert(name, value);
        Ok(self.derive_values(&registry)?)
    }

    /// The value of a switch as text, or `None` if there is no such switch. That of a pass that is not listed is `false`.
    pub fn get(&self, switch: &str) -> Option<&'static str> {
        self.values.get(switch).map(|value| interned(value))
    }

    /// False for a switch of a middle end that this pipeline does not use, or of a pass that it does not list.
    pub fn heeds(&self, switch: &Switch) -> bool {
        let registry: Arc<Registry> = Registry::current();
        let own = self.ir(&registry).parts().flat_map(|part| part.switches).copied().flatten();
        let mut heeded = Switches::AROUND.iter().chain(own).chain(self.listed(&registry).flat_map(PassInfo::switches));
        match switch.name {
            IR => true,
            PASSES => !self.available_passes().is_empty(),
            name => name.starts_with(BUILTIN_PREFIX) || heeded.any(|info| info.name == name),
        }
    }

    /// The passes that this pipeline's middle end has.
    pub fn available_passes(&self) -> Vec<&'static str> {
        let registry: Arc<Registry> = Registry::current();
        let ir: &Ir = self.ir(&registry);
        let offered = registry.passes.iter().filter(|pass| ir.parts().any(|part| part.name == pass.middle_end));
        let mut names: Vec<&'static str> = offered.map(|pass| pass.info.name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Fails, as [`crate::Engine::new`] would, if the middle end lacks a listed pass, or if a pass is switched on and not
    /// listed.
    pub fn check(&self) -> Result<(), Error> {
        self.recipe().map(drop)
    }

    /// The listed passes for a graph of this pipeline's one middle end, as [`crate::extend::sea::optimise`] and
    /// [`crate::extend::cfg::optimise`] take them. Lowerings are added where a pass needs them, and not at the end.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.check()?;
        let registry: Arc<Registry> = Registry::current();
        let ir: &Ir = self.ir(&registry);
        if ir.second.is_some() {
            return Err(Error::Pipeline(format!("`{}` is two middle ends, and a graph belongs to one", ir.name)));
        }
        Ok(registry.plan(ir.name, &split(&self.values[PASSES]), &self.switches, Level::Generic, Level::Generic)?)
    }

    /// How its middle end reads and writes text.
    pub(crate) fn text_optimiser(&self) -> Result<OptimiseText, Error> {
        let MiddleEndInfo { name, optimise_text, .. } = self.ir(&Registry::current()).first;
        optimise_text.ok_or_else(|| Error::Pipeline(format!("the middle end `{name}` cannot read text")))
    }

    pub(crate) fn recipe(&self) -> Result<Recipe, Error> {
        let registry: Arc<Registry> = Registry::current();
        for PassInfo { name, switch, .. } in registry.passes.iter().map(|pass| pass.info) {
            if let Some(SwitchInfo { name: switch, .. }) = switch
                && self.changes.get(switch).is_some_and(|wanted| *wanted != self.values[switch])
            {
                return Err(Error::Pipeline(format!("`{switch}` is set to true, but `passes` does not list `{name}`")));
            }
        }
        Ok(Recipe::new(&registry, self.ir(&registry), &split(&self.values[PASSES]), &self.switches)?)
    }

    /// What a named pipeline must set to be this one.
    pub(crate) fn into_base(mut self) -> Assignments {
        self.base.append(&mut self.changes);
        self.base
    }

    fn ir<'a>(&self, registry: &'a Registry) -> &'a Ir {
        registry.ir(&self.values[IR]).expect("nothing leaves the registry")
    }

    fn listed(&self, registry: &Registry) -> impl Iterator<Item = &'static PassInfo> {
        split(&self.values[PASSES]).into_iter().filter_map(|name| registry.pass(name))
    }

    fn derive_values(&mut self, registry: &Registry) -> Result<(), PipelineError> {
        let assigned = |name: &str| self.changes.get(name).or(self.base.get(name));
        let ir: &Ir = registry.ir(&assigned(IR).cloned().unwrap_or_else(|| registry.ir_switch().text(0)))?;
        self.values.insert(IR, ir.name.into());
        self.switches = Switches::default();
        for switch in &registry.switches {
            if let Some(text) = assigned(switch.name).filter(|_| !switch.name.starts_with(BUILTIN_PREFIX)) {
                self.switches.set(switch, switch.parse(text)?);
            }
        }
        self.values.insert(PASSES, assigned(PASSES).cloned().unwrap_or_else(|| v8::default_passes(ir, &self.switches)));
        let listed: Vec<&str> = self.listed(registry).flat_map(PassInfo::switches).map(|switch| switch.name).collect();
        for switch in &registry.switches {
            let is_unlisted: bool = !listed.contains(&switch.name) && registry.is_switch_of_a_pass(switch.name);
            let value: u32 = assigned(switch.name).map_or(Ok(switch.default), |text| switch.parse(text))?;
            let value: u32 = if is_unlisted { 0 } else { value };
            self.values.insert(switch.name, switch.text(value));
            match switch.name.strip_prefix(BUILTIN_PREFIX) {
                Some(builtin) => self.switches.disabled_builtins.extend((value == 0).then_some(builtin)),
                None => self.switches.set(switch, value),
            }
        }
        Ok(())
    }
}

/// The process's one copy of `text`.
fn interned(text: &str) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let copy: &'static str = known.get(text).copied().unwrap_or_else(|| String::from(text).leak());
    known.insert(copy);
    copy
}

fn split(passes: &str) -> Vec<&str> {
    if passes.trim().is_empty() { Vec::new() } else { passes.split(',').map(str::trim).collect() }
}

fn find_switch(registry: &Registry, name: &str) -> Result<SwitchInfo, PipelineError> {
    let found = registry.switches.iter().copied().chain([registry.ir_switch()]).find(|switch| switch.name == name);
    found.ok_or_else(|| {
        if !name.starts_with(BUILTIN_PREFIX) {
            return PipelineError::unknown("switch", name, Pipeline::switches().iter().map(|switch| switch.name));
        }
        let known: Vec<String> = builtin_names().map(|builtin| format!("{BUILTIN_PREFIX}{builtin}")).collect();
        PipelineError(format!("unknown switch `{}`; the builtins are {}", name.escape_debug(), known.join(", ")))
    })
}

/// Pipelines are equal if they have the same name and the same value for every switch.
impl PartialEq for Pipeline {
    fn eq(&self, other: &Pipeline) -> bool {
        self.name == other.name && self.values == other.values
    }
}

impl Eq for Pipeline {}

/// `son`.
impl Default for Pipeline {
    fn default() -> Pipeline {
        Pipeline::named("son").expect("it is built in")
    }
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(name: &str) -> Result<Pipeline, Error> {
        Pipeline::named(name)
    }
}

/// The name, and then each switch that has been changed.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let base: Pipeline = Pipeline::named(&self.name).expect("it was found before");
        // A new list resets the switches of the passes, so a value equal to the base's may then be a change too.
        let has_own_list: bool = self.changes.contains_key(PASSES);
        f.write_str(&self.name)?;
        for name in Pipeline::switches().iter().map(|switch| switch.name) {
            if let Some(value) = self.changes.get(name).filter(|value| has_own_list || base.get(name) != Some(value)) {
                write!(f, " {name}={value}")?;
            }
        }
        Ok(())
    }
}
