//! What a module does when its exports are called, and the check that Shoreline does the same.

use anyhow::{Context, Result, bail, ensure};
use shoreline::{Error, Instance, Module, Store, Trap, Value};

/// Memories cannot grow past this, in either engine.
pub(crate) const MEMORY_LIMIT: usize = 1 << 22;

/// A run of a module on the reference engine.
pub struct Trace {
    /// The trap that ends instantiation, if one does.
    pub(crate) start_trap: Option<Trap>,
    pub(crate) steps: Vec<Step>,
}

/// One call, and the exported state that it leaves, whether it returns or traps.
pub(crate) struct Step {
    pub function: String,
    pub arguments: Vec<Value>,
    pub outcome: Result<Vec<Observed>, Trap>,
    pub globals: Vec<(String, Observed)>,
    pub memories: Vec<(String, Vec<u8>)>,
}

/// As much of a value as WebAssembly determines and two engines can compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Observed {
    Bits(u64),
    NaN,
    Null,
    Reference,
}

impl From<Value> for Observed {
    fn from(value: Value) -> Self {
        match value {
            Value::I32(value) => Self::Bits(value.cast_unsigned().into()),
            Value::I64(value) => Self::Bits(value.cast_unsigned()),
            Value::F32(value) if value.is_nan() => Self::NaN,
            Value::F64(value) if value.is_nan() => Self::NaN,
            Value::F32(value) => Self::Bits(value.to_bits().into()),
            Value::F64(value) => Self::Bits(value.to_bits()),
            Value::FuncRef(None) | Value::ExternRef(None) => Self::Null,
            _ => Self::Reference,
        }
    }
}

impl Trace {
    pub fn calls(&self) -> usize {
        self.steps.len()
    }

    pub fn traps(&self) -> usize {
        self.steps.iter().filter(|step| step.outcome.is_err()).count()
    }

    /// Makes the same calls on Shoreline's `module`. The error describes the first difference.
    pub fn check(&self, module: &Module) -> Result<()> {
        let (mut store, instance) = instantiate(module)?;
        let trap = instance.as_ref().err();
        ensure!(trap == self.start_trap.as_ref(), "instantiation gives {trap:?}, not {:?}", self.start_trap);
        let Ok(mut instance) = instance else { return Ok(()) };
        for (number, step) in self.steps.iter().enumerate() {
            let call = || format!("call {number}, {}{:?}", step.function, step.arguments);
            step.check(&mut store, instance).with_context(call)?;
            if step.spends_instance() {
                let fresh = instantiate(module)?;
                (store, instance) = (fresh.0, fresh.1?);
            }
        }
        Ok(())
    }
}

fn instantiate(module: &Module) -> Result<(Store, Result<Instance, Trap>)> {
    let mut store = Store::new();
    store.limit_memory(MEMORY_LIMIT as u64);
    let instance = outcome(store.instantiate(module))?;
    Ok((store, instance))
}

impl Step {
    /// Whether the next call is made on a new instance. wasm-smith ends an endless loop with `unreachable` when a
    /// counter runs out, after which every call would do the same at once.
    pub fn spends_instance(&self) -> bool {
        self.outcome == Err(Trap::Unreachable)
    }

    fn check(&self, store: &mut Store, instance: Instance) -> Result<()> {
        let results = outcome(store.invoke(instance, &self.function, &self.arguments))?;
        let results = results.map(|values| values.into_iter().map(Observed::from).collect::<Vec<_>>());
        ensure!(results == self.outcome, "it gives {results:x?}, not {:x?}", self.outcome);
        for (name, expected) in &self.globals {
            let actual = Observed::from(store.global(instance, name)?);
            ensure!(actual == *expected, "global {name:?} is {actual:x?}, not {expected:x?}");
        }
        for (name, expected) in &self.memories {
            let actual = store.memory(instance, name)?;
            if actual != expected {
                match actual.iter().zip(expected).position(|(a, b)| a != b) {
                    Some(at) => bail!("byte {at} of memory is {:#x}, not {:#x}", actual[at], expected[at]),
                    None => bail!("memory has {} bytes, not {}", actual.len(), expected.len()),
                }
            }
        }
        Ok(())
    }
}

/// Tells a trap, which is an outcome to compare, from any other error.
fn outcome<T>(result: Result<T, Error>) -> Result<Result<T, Trap>, Error> {
    match result {
        Ok(value) => Ok(Ok(value)),
        // wasmi does not tell an indirect call past the table's end from other accesses there.
        Err(Error::Trap(Trap::UndefinedElement)) => Ok(Err(Trap::TableOutOfBounds)),
        Err(Error::Trap(trap)) => Ok(Err(trap)),
        Err(error) => Err(error),
    }
}
