//! A way to configure the compiler, written as `son,hoist=false,passes=lower,dead-code,processor=x86-64-v2`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use shoreline::{Engine, Module, Options, Pipeline, Switch, SwitchKind};

use crate::random::Random;

/// Chooses the processor's features, as if it were a switch.
const PROCESSOR: &str = "processor";
/// Likewise makes WebAssembly collect garbage at every allocation, with the value `collect`.
const STRESS: &str = "stress";
const PASSES: &str = "passes";
const ALLOCATOR: &str = "allocator";
/// These change what every pass sees, so they are drawn often.
const PERVASIVE: [&str; 2] = ["alias_classes", "visit_order"];
const LONGEST_ORDER: usize = 14;

/// A named pipeline with some switches changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pipeline: String,
    changes: Vec<(String, String)>,
}

/// Passes in any order that `pipeline` accepts, with repeats. Half of the time they are added to its own list.
fn random_order(random: &mut Random, pipeline: &Pipeline) -> String {
    let own: &str = pipeline.get(PASSES).filter(|_| random.percent(50)).unwrap_or_default();
    let mut order: Vec<&str> = own.split_terminator(',').collect();
    let available: Vec<&str> = pipeline.available_passes();
    for _ in 0..random.below(LONGEST_ORDER + 1) {
        let position: usize = random.below(order.len() + 1);
        order.insert(position, random.pick(&available));
        let mut trial: Pipeline = pipeline.clone();
        if trial.set(PASSES, &order.join(",")).and_then(|()| trial.check()).is_err() {
            order.remove(position);
        }
    }
    order.join(",")
}

/// Small numbers are as likely as large ones.
fn random_number(random: &mut Random, least: u32, most: u32) -> u32 {
    let bits: usize = 1 + random.below((most - least).max(1).ilog2() as usize + 1);
    (least + random.below(1 << bits) as u32).min(most)
}

/// A value for `switch`, if this draw changes it. Each does with the `chance`, but for those that always have their own.
fn random_value(random: &mut Random, pipeline: &Pipeline, switch: &Switch, chance: usize) -> Option<String> {
    // Some switches have a dot in their name, and concern one JavaScript builtin each.
    if switch.name == "ir" || switch.name.contains('.') || !pipeline.heeds(switch) {
        return None;
    }
    match switch.kind {
        SwitchKind::Passes => random.percent(50).then(|| random_order(random, pipeline)),
        SwitchKind::Number { least, most } => {
            random.percent(20).then(|| random_number(random, least, most).to_string())
        }
        SwitchKind::Choice if switch.name == ALLOCATOR => random.percent(60).then(|| random.pick(switch.values).into()),
        SwitchKind::Choice if PERVASIVE.contains(&switch.name) => {
            random.percent(chance.max(25)).then(|| random.pick(switch.values).into())
        }
        SwitchKind::Choice => random.percent(chance).then(|| random.pick(switch.values).into()),
    }
}

impl Setting {
    /// The settings under which to test the module of `seed`: one that starts from each IR.
    pub fn pair(seed: u64) -> [Setting; 2] {
        let mut random = Random::new(!seed);
        ["son", "cfg"].map(|matched| {
            let mut names = Pipeline::names();
            names.retain(|name| name.starts_with("cfg") == (matched == "cfg"));
            let name: &str = if random.percent(50) { matched } else { random.pick(&names) };
            let mut pipeline: Pipeline = Pipeline::named(name).expect("the engine listed it");
            let chance = random.pick(&[0, 0, 10, 25, 60]);
            let mut changes = Vec::new();
            for switch in Pipeline::switches() {
                if let Some(value) = random_value(&mut random, &pipeline, &switch, chance) {
                    pipeline.set(switch.name, &value).expect("the switch takes it");
                    changes.push((switch.name.into(), value));
                }
            }
            if random.percent(30) {
                changes.push((PROCESSOR.into(), "x86-64-v2".into()));
            }
            Setting { pipeline: name.into(), changes }
        })
    }

    pub fn collecting(mut self) -> Setting {
        self.changes.push((STRESS.into(), "collect".into()));
        self
    }

    /// This setting without the changes and the passes that `still_fails` finds needless.
    pub fn simplified(mut self, mut still_fails: impl FnMut(&Setting) -> bool) -> Setting {
        for index in (0..self.changes.len()).rev() {
            let mut simpler = self.clone();
            simpler.changes.remove(index);
            if simpler.engine(None).is_ok() && still_fails(&simpler) {
                self = simpler;
            }
        }
        let Some(index) = self.changes.iter().position(|(name, _)| name == PASSES) else { return self };
        for position in (0..self.changes[index].1.split_terminator(',').count()).rev() {
            let mut order: Vec<&str> = self.changes[index].1.split(',').collect();
            order.remove(position);
            let mut simpler = self.clone();
            simpler.changes[index].1 = order.join(",");
            if simpler.engine(None).is_ok() && still_fails(&simpler) {
                self = simpler;
            }
        }
        self
    }

    /// Compiles with the verifiers and the allocation checker on, making at most `rewrite_limit` rewrites.
    pub fn compile(&self, module: &[u8], rewrite_limit: Option<u64>) -> Result<Module> {
        Ok(self.engine(rewrite_limit)?.compile(module)?)
    }

    pub fn engine(&self, rewrite_limit: Option<u64>) -> Result<Engine> {
        let mut pipeline = Pipeline::named(&self.pipeline)?;
        let mut options = Options::new().threads(1).verify(true).counters(true).rewrite_limit(rewrite_limit);
        for (name, value) in &self.changes {
            if name == PROCESSOR {
                options = options.processor(value.parse().map_err(|error| anyhow!("{error}"))?);
            } else if name == STRESS && value == "collect" {
                options = options.stress_collection(true);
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
        let mut changes: Vec<(String, String)> = Vec::new();
        for part in parts {
            if let Some((name, value)) = part.split_once('=') {
                changes.push((name.into(), value.into()));
            } else {
                let open = changes.last_mut().filter(|(name, _)| name == PASSES);
                let (_, list) = open.with_context(|| format!("`{part}` is not SWITCH=VALUE"))?;
                *list = format!("{list},{part}");
            }
        }
        let setting = Setting { pipeline, changes };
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
