//! Pipelines: named settings of the switches.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use shoreline_frontend_js::optimise::builtin_names;
use shoreline_ir_core::Switches;
use shoreline_ir_core::switches::{Ir, Scope, SwitchError};

use crate::Error;

const BUILTIN_PREFIX: &str = "builtin.";

/// Each reduction of a JavaScript builtin: the name of its switch, and its own.
static BUILTINS: LazyLock<Vec<(String, &str)>> =
    LazyLock::new(|| builtin_names().map(|builtin| (format!("{BUILTIN_PREFIX}{builtin}"), builtin)).collect());

fn find_builtin(switch: &str) -> Option<&'static (String, &'static str)> {
    BUILTINS.iter().find(|(name, _)| name == switch)
}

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
        let builtins = BUILTINS.iter().map(|(name, _)| Switch {
            name,
            values: &["false", "true"],
            description: "Reduce calls of this builtin to operators",
            is_pass: true,
            javascript_only: true,
            scope: Scope::Script,
        });
        switches.chain(builtins).collect()
    }

    /// The built-in pipeline that this one started as.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets a switch to one of its [`Switch::values`].
    pub fn set(&mut self, switch: &str, value: &str) -> Result<(), Error> {
        let Some((name, builtin)) = find_builtin(switch) else {
            if switch.starts_with(BUILTIN_PREFIX) {
                let known = BUILTINS.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
                return Err(Error::Pipeline(format!("unknown switch `{switch}`; the builtins are {known}")));
            }
            return Ok(self.switches.set(switch, value)?);
        };
        let on: bool = value.parse().map_err(|_| SwitchError::UnknownValue {
            name,
            value: value.into(),
            values: &["false", "true"],
        })?;
        let disabled = &mut self.switches.disabled_builtins;
        disabled.retain(|other| other != builtin);
        disabled.extend((!on).then_some(builtin));
        disabled.sort_unstable();
        Ok(())
    }

    /// The value of a switch, or `None` if there is no such switch.
    pub fn get(&self, switch: &str) -> Option<&'static str> {
        match find_builtin(switch) {
            Some((_, builtin)) if self.switches.disabled_builtins.contains(builtin) => Some("false"),
            Some(_) => Some("true"),
            None => self.switches.get(switch),
        }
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
        let base = Pipeline::named(&self.name).expect("it was found before");
        f.write_str(&self.name)?;
        for name in Pipeline::switches().iter().map(|switch| switch.name) {
            if let Some(value) = self.get(name).filter(|&value| base.get(name) != Some(value)) {
                write!(f, " {name}={value}")?;
            }
        }
        Ok(())
    }
}
