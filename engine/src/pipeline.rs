//! Pipelines: named settings of the switches.

use std::fmt;
use std::str::FromStr;

use shoreline_ir_core::Switches;
use shoreline_ir_core::switches::{Ir, Scope};

use crate::Error;

/// A choice of IR, of optimisations, and of every disputed point of design.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    name: String,
    pub(crate) switches: Switches,
}

/// Something that a pipeline sets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Switch {
    pub name: &'static str,
    pub values: &'static [&'static str],
    pub description: &'static str,
    /// Whether it turns an optimisation on, as opposed to choosing between designs.
    pub is_pass: bool,
    /// Whether WebAssembly compiles the same whatever its value.
    pub javascript_only: bool,
    scope: Scope,
}

impl Pipeline {
    /// A built-in pipeline.
    pub fn named(name: &str) -> Result<Pipeline, Error> {
        Ok(Pipeline { name: name.into(), switches: Switches::named(name)? })
    }

    /// The names of the built-in pipelines.
    pub fn names() -> Vec<&'static str> {
        Switches::PIPELINES.to_vec()
    }

    /// Every switch.
    pub fn switches() -> Vec<Switch> {
        let switches = Switches::ALL.iter().map(|info| Switch {
            name: info.name,
            values: info.values,
            description: info.description,
            is_pass: info.is_pass,
            javascript_only: info.scope == Scope::Script,
            scope: info.scope,
        });
        switches.collect()
    }

    /// The built-in pipeline that this one started as.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets a switch to one of its [`Switch::values`].
    pub fn set(&mut self, switch: &str, value: &str) -> Result<(), Error> {
        Ok(self.switches.set(switch, value)?)
    }

    /// The value of a switch, or `None` if there is no such switch.
    pub fn get(&self, switch: &str) -> Option<&'static str> {
        self.switches.get(switch)
    }

    /// False for a switch of an IR that this pipeline does not use.
    pub fn heeds(&self, switch: &Switch) -> bool {
        !matches!((switch.scope, self.switches.ir), (Scope::Sea, Ir::Cfg) | (Scope::Cfg, Ir::Sea))
    }
}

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
        let base = Switches::named(&self.name).expect("it was found before");
        f.write_str(&self.name)?;
        for name in Pipeline::switches().iter().map(|switch| switch.name) {
            if let Some(value) = self.get(name).filter(|&value| base.get(name) != Some(value)) {
                write!(f, " {name}={value}")?;
            }
        }
        Ok(())
    }
}
