//! What a module does when its exports are called, and the check that Shoreline does the same.

use std::fmt::Debug;
use std::mem::discriminant;

use anyhow::{Context, Result, bail, ensure};
use shoreline::{Error, Instance, Module, Store, Trap, Value};

/// Memories cannot grow past this, in either engine.
pub(crate) const MEMORY_LIMIT: usize = 1 << 22;

/// The traps that the reference engine's may stand for, since some engines give one name to several.
pub(crate) type Traps = Vec<Trap>;

/// A run of a module on the reference engine.
pub struct Trace {
    /// How instantiation ends.
    pub(crate) start: Result<(), Traps>,
    pub(crate) steps: Vec<Step>,
}

/// One call, and the state that it leaves, whether it returns, traps or throws.
pub(crate) struct Step {
    pub function: String,
    pub arguments: Vec<Value>,
    pub outcome: Result<Vec<Observed>, Traps>,
    pub state: State,
}

/// What an instance exports, by name.
#[derive(Default)]
pub(crate) struct State {
    pub globals: Vec<(String, Observed)>,
    pub memories: Vec<(String, Memory)>,
}

#[derive(PartialEq)]
pub(crate) struct Memory {
    length: usize,
    /// Only zeros follow these bytes.
    head: Vec<u8>,
}

impl Memory {
    pub fn of(bytes: &[u8]) -> Memory {
        const ZEROS: [u8; 1024] = [0; 1024];
        let used: usize = bytes.chunks(ZEROS.len()).rposition(|chunk| chunk != ZEROS).map_or(0, |last| last + 1);
        Memory { length: bytes.len(), head: bytes[..used * ZEROS.len()].to_vec() }
    }

    fn byte(&self, at: usize) -> u8 {
        self.head.get(at).copied().unwrap_or_default()
    }
}

/// As much of a value as WebAssembly determines and two engines can compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Observed {
    Bits(u128),
    NaN,
    Null,
    Reference,
}

impl From<Value> for Observed {
    fn from(value: Value) -> Self {
        match value {
            Value::I32(value) => Self::Bits(value.cast_unsigned().into()),
            Value::I64(value) => Self::Bits(value.cast_unsigned().into()),
            Value::F32(value) if value.is_nan() => Self::NaN,
            Value::F64(value) if value.is_nan() => Self::NaN,
            Value::F32(value) => Self::Bits(value.to_bits().into()),
            Value::F64(value) => Self::Bits(value.to_bits().into()),
            Value::V128(bits) => Self::Bits(bits),
            Value::FuncRef(None) | Value::ExternRef(None) | Value::AnyRef(None) | Value::ExnRef(None) => Self::Null,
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
        compare(&instance.clone().map(drop), &self.start).context("instantiation")?;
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
        self.outcome.as_ref().is_err_and(|traps| traps.contains(&Trap::Unreachable))
    }

    fn check(&self, store: &mut Store, instance: Instance) -> Result<()> {
        let results = outcome(store.invoke(instance, &self.function, &self.arguments))?;
        let results = results.map(|values| values.into_iter().map(Observed::from).collect::<Vec<_>>());
        compare(&results, &self.outcome)?;
        for (name, expected) in &self.state.globals {
            let actual = Observed::from(store.global(instance, name)?);
            ensure!(actual == *expected, "global {name:?} is {actual:x?}, not {expected:x?}");
        }
        for (name, expected) in &self.state.memories {
            let actual = Memory::of(store.memory(instance, name)?);
            if actual != *expected {
                match (0..actual.length).find(|&at| actual.byte(at) != expected.byte(at)) {
                    Some(at) => bail!("byte {at} of {name:?} is {:#x}, not {:#x}", actual.byte(at), expected.byte(at)),
                    None => bail!("{name:?} has {} bytes, not {}", actual.length, expected.length),
                }
            }
        }
        Ok(())
    }
}

fn compare<T: PartialEq + Debug>(actual: &Result<T, Trap>, expected: &Result<T, Traps>) -> Result<()> {
    let agree: bool = match (actual, expected) {
        (Ok(actual), Ok(expected)) => actual == expected,
        (Err(trap), Err(traps)) => traps.iter().any(|other| discriminant(other) == discriminant(trap)),
        _ => false,
    };
    ensure!(agree, "it gives {actual:x?}, not {expected:x?}");
    Ok(())
}

/// Tells a trap, which is an outcome to compare, from any other error.
fn outcome<T>(result: Result<T, Error>) -> Result<Result<T, Trap>, Error> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Trap(trap)) => Ok(Err(trap)),
        Err(error) => Err(error),
    }
}
