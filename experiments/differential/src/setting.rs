//! A way to configure the compiler, written as `son,hoist=false,processor=x86-64-v2`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use shoreline::{Engine, Module, Options, Pipeline};

use crate::random::Random;

/// Chooses the processor's features, as if it were a switch.
const PROCESSOR: &str = "processor";

/// A named pipeline with some switches changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pipeline: String,
    changes: Vec<(String, String)>,
}

impl Setting {
    /// The settings under which to test the module of `seed`: one that starts from each IR.
    pub fn pair(seed: u64) -> [Setting; 2] {
        let mut random = Random::new(!seed);
        ["son", "cfg"].map(|matched| {
            let mut names = Pipeline::names();
            names.retain(|name| name.starts_with("cfg") == (matched == "cfg"));
            let pipeline = if random.percent(50) { matched } else { random.pick(&names) };
            let chance = random.pick(&[0, 0, 10, 25, 60]);
            let mut changes = Vec::new();
            for switch in Pipeline::switches() {
                // Some switches have a dot in their name, and concern one JavaScript builtin each.
                if switch.name != "ir" && !switch.name.contains('.') && random.percent(chance) {
                    changes.push((switch.name.into(), random.pick(switch.values).into()));
                }
            }
            if random.percent(30) {
                changes.push((PROCESSOR.into(), "x86-64-v2".into()));
            }
            Setting { pipeline: pipeline.into(), changes }
        })
    }

    /// This setting without the changes that `still_fails` finds needless.
    pub fn simplified(mut self, mut still_fails: impl FnMut(&Setting) -> bool) -> Setting {
        for index in (0..self.changes.len()).rev() {
            let mut simpler = self.clone();
            simpler.changes.remove(index);
            if still_fails(&simpler) {
                self = simpler;
            }
        }
        self
    }

    /// Compiles with the verifiers and the allocation checker on, making at most `rewrite_limit` rewrites.
    pub fn compile(&self, module: &[u8], rewrite_limit: Option<u64>) -> Result<Module> {
        Ok(self.engine(rewrite_limit)?.compile(module)?)
    }

    pub(crate) fn engine(&self, rewrite_limit: Option<u64>) -> Result<Engine> {
        let mut pipeline = Pipeline::named(&self.pipeline)?;
        let mut options = Options::new().threads(1).verify(true).counters(true).rewrite_limit(rewrite_limit);
        for (name, value) in &self.changes {
            if name == PROCESSOR {
                options = options.processor(value.parse().map_err(|error| anyhow!("{error}"))?);
            } else {
                pipeline.set(name, value)?;
            }
        }
        Ok(Engine::new(pipeline, options)?)
    }
}

impl FromStr for Setting {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(',');
        let pipeline = parts.next().unwrap_or_default().into();
        let change = |part: &str| {
            let (name, value) = part.split_once('=').with_context(|| format!("`{part}` is not SWITCH=VALUE"))?;
            Ok((name.into(), value.into()))
        };
        let setting = Setting { pipeline, changes: parts.map(change).collect::<Result<_>>()? };
        setting.engine(None)?;
        Ok(setting)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.pipeline)?;
        self.changes.iter().try_for_each(|(name, value)| write!(f, ",{name}={value}"))
    }
}
