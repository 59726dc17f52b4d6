//! Records a [`Trace`] on an independent engine.
//!
//! A call that runs out of fuel, stack or heap ends the trace, because nothing fixes where another engine would stop.
//! So Shoreline is only ever asked to make calls that are known to end.

mod calls;
mod on_node;
mod on_wasmi;
#[cfg(feature = "wasmtime")]
mod on_wasmtime;

pub use self::on_node::node;
use anyhow::Result;
use shoreline::{Trap, Value};

use crate::trace::{Observed, State, Step, Trace, Traps};

const FUEL: u64 = 20_000_000;

/// Other engines do not say what kind of reference was null.
const NULL_TRAPS: &[Trap] =
    &[Trap::NullReference, Trap::NullStruct, Trap::NullArray, Trap::NullI31, Trap::NullFunction];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Reference {
    /// An interpreter of WebAssembly 2.0 without SIMD.
    Wasmi,
    /// All but the legacy exceptions. It needs the feature `wasmtime`.
    Wasmtime,
    /// Version 24 or later, found as `node`. Only numbers may cross a module's boundary, and every call must end.
    Node,
}

/// How an engine came back from running some code.
enum Outcome<T> {
    Ended(Result<T, Traps>),
    Exhausted,
}

/// An engine that has compiled one module.
trait Machine {
    /// Replaces the instance with a new one.
    fn instantiate(&mut self) -> Result<Outcome<()>>;
    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Outcome<Vec<Observed>>>;
    fn state(&mut self) -> Result<State>;
}

impl Reference {
    pub fn name(self) -> &'static str {
        match self {
            Reference::Wasmi => "wasmi",
            Reference::Wasmtime => "wasmtime",
            Reference::Node => "node",
        }
    }

    /// Calls the exports of `module`, which is binary or text and imports nothing. Gives `None` when the engine
    /// cannot get far enough to compare anything.
    pub fn record(self, module: &[u8]) -> Result<Option<Trace>> {
        let module: &[u8] = &wat::parse_bytes(module)?;
        let mut machine: Box<dyn Machine> = match self {
            Reference::Wasmi => Box::new(on_wasmi::Wasmi::new(module)?),
            #[cfg(feature = "wasmtime")]
            Reference::Wasmtime => Box::new(on_wasmtime::Wasmtime::new(module)?),
            #[cfg(not(feature = "wasmtime"))]
            Reference::Wasmtime => anyhow::bail!("this build has no Wasmtime: add `--features wasmtime`"),
            Reference::Node => Box::new(on_node::Node::new(module)?),
        };
        match machine.instantiate()? {
            Outcome::Ended(Ok(())) => {}
            Outcome::Ended(Err(traps)) => return Ok(Some(Trace { start: Err(traps), steps: Vec::new() })),
            Outcome::Exhausted => return Ok(None),
        }
        let mut steps: Vec<Step> = Vec::new();
        for (function, arguments) in calls::plan(module)? {
            let Outcome::Ended(outcome) = machine.call(&function, &arguments)? else { break };
            let step = Step { function, arguments, outcome, state: machine.state()? };
            if step.spends_instance() && !matches!(machine.instantiate()?, Outcome::Ended(Ok(()))) {
                break;
            }
            steps.push(step);
        }
        Ok((!steps.is_empty()).then_some(Trace { start: Ok(()), steps }))
    }
}
