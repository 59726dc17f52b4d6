//! One way to run a program, written as `deoptimise:son,hoist=false`.

use std::fmt;
use std::io::Write;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::ValueEnum;
use shoreline::Pipeline;
use shoreline::js::{Realm, ScriptOptions, ScriptStatistics};

use crate::Setting;
use crate::random::Random;

/// Low, so that short programs are compiled again after each change.
const THRESHOLD: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Nothing is compiled.
    Interpret,
    Compile,
    /// Through the mid tier.
    Tiered,
    /// Every check takes its turn to deoptimise.
    Deoptimise,
    /// Every allocation collects garbage.
    Collect,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub mode: Mode,
    pub setting: Setting,
}

impl Trial {
    pub fn interpreter() -> Result<Trial> {
        "interpret:cfg".parse()
    }

    /// The trials for the program of `seed`: the interpreter, both IRs under random switches, and each other mode on a
    /// named pipeline. Consecutive seeds take every pipeline through every mode.
    pub fn all(seed: u64) -> Result<Vec<Trial>> {
        let names = Pipeline::names();
        let mut trials = vec![Trial::interpreter()?];
        let mut random = Random::new(seed);
        for setting in Setting::pair(seed) {
            trials.push(Trial { mode: random.weighted(&[(4, Mode::Compile), (1, Mode::Deoptimise)]), setting });
        }
        for (turn, mode) in
            (seed as usize % names.len()..).zip([Mode::Compile, Mode::Tiered, Mode::Deoptimise, Mode::Collect])
        {
            trials.push(Trial { mode, setting: names[turn % names.len()].parse()? });
        }
        Ok(trials)
    }

    /// One of [`Trial::all`] that compiles. Collecting at every allocation takes as long as dozens of the others, so it is rare.
    pub fn one(seed: u64) -> Result<Trial> {
        let position: usize =
            Random::new(seed.rotate_left(32)).weighted(&[(15, 1), (15, 2), (24, 3), (10, 4), (35, 5), (1, 6)]);
        Ok(Trial::all(seed)?.swap_remove(position))
    }

    /// Runs `source` with the verifiers on, making at most `rewrite_limit` rewrites.
    pub fn run(
        &self,
        source: &str,
        rewrite_limit: Option<u64>,
        stdout: impl Write + 'static,
    ) -> Result<ScriptStatistics> {
        let options = ScriptOptions::new().stdout(stdout).tier_up_after(THRESHOLD);
        let options = match self.mode {
            Mode::Interpret => options.interpret_only(true),
            Mode::Compile => options,
            Mode::Tiered => options.mid_tier(&"cfg-maglev".parse::<Setting>()?.engine(None)?),
            Mode::Deoptimise => options.stress_deoptimisation(true),
            Mode::Collect => options.stress_collection(true),
        };
        let mut realm = Realm::new(&self.setting.engine(rewrite_limit)?, options)?;
        realm.evaluate(source, "program.js")?;
        Ok(realm.statistics())
    }
}

impl FromStr for Trial {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mode, setting) = text.split_once(':').with_context(|| format!("`{text}` is not MODE:PIPELINE"))?;
        Ok(Trial { mode: Mode::from_str(mode, false).map_err(anyhow::Error::msg)?, setting: setting.parse()? })
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", format!("{:?}", self.mode).to_lowercase(), self.setting)
    }
}
