//! The child process that tests modules, so that a crash or a hang in compiled code ends only the child.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shoreline_differential::{Family, Reference, Setting};

/// What a worker tells its supervisor, one to a line.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// Until the next event, any crash or hang is this trial's.
    Trying {
        setting: String,
    },
    Failed {
        difference: String,
    },
    /// The rule exists, or has fired for the first time.
    Rule {
        name: String,
        fired: bool,
    },
    /// A module is finished.
    Compared {
        calls: usize,
        traps: usize,
    },
    /// A module is finished, since the reference engine could not run it.
    Skipped,
    /// The worker cannot go on, through no fault of the compiler.
    Broken {
        error: String,
    },
}

fn send(event: &Event) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(event)?)
}

/// Tests every `stride`th seed from `first`, until the supervisor stops listening.
pub fn work(family: Family, reference: Reference, first: u64, stride: usize) -> Result<()> {
    std::panic::set_hook(Box::new(|panic| drop(send(&Event::Failed { difference: panic.to_string() }))));
    let mut rules = HashMap::new();
    for seed in (first..).step_by(stride) {
        match family.module(seed).and_then(|module| Ok(wat::parse_bytes(&module)?.into_owned())) {
            Ok(module) => test(&module, reference, seed, &mut rules)?,
            Err(error) => return Ok(send(&Event::Broken { error: format!("{error:#}") })?),
        }
    }
    Ok(())
}

fn test(module: &[u8], reference: Reference, seed: u64, rules: &mut HashMap<&'static str, bool>) -> io::Result<()> {
    let trace = match reference.record(module) {
        Ok(Some(trace)) => trace,
        Ok(None) => return send(&Event::Skipped),
        Err(error) => {
            return send(&Event::Broken { error: format!("{} refuses seed {seed}: {error:#}", reference.name()) });
        }
    };
    for (side, setting) in (0..).zip(Setting::pair(seed)) {
        let setting: Setting = if seed % 2 == side { setting.collecting() } else { setting };
        send(&Event::Trying { setting: setting.to_string() })?;
        let compiled = setting.compile(module, None);
        for &(name, firings) in compiled.iter().flat_map(|compiled| &compiled.statistics().rules) {
            let fired = firings > 0;
            if rules.get(name) < Some(&fired) {
                rules.insert(name, fired);
                send(&Event::Rule { name: name.into(), fired })?;
            }
        }
        if let Err(difference) = compiled.and_then(|compiled| trace.check(&compiled)) {
            send(&Event::Failed { difference: format!("{difference:#}") })?;
        }
    }
    send(&Event::Compared { calls: trace.calls(), traps: trace.traps() })
}
