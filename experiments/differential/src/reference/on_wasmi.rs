//! wasmi as the reference engine.

use anyhow::{Context, Result};
use shoreline::{Trap, Value};
use wasmi::{
    Config, Engine, Extern, Instance, Module, Nullable, Store, StoreLimits, StoreLimitsBuilder, TrapCode, Val,
};

use super::{FUEL, Machine, Outcome};
use crate::trace::{MEMORY_LIMIT, Memory, Observed, State};

pub(super) struct Wasmi {
    module: Module,
    store: Store<StoreLimits>,
    instance: Option<Instance>,
}

impl Wasmi {
    pub fn new(module: &[u8]) -> Result<Wasmi> {
        let engine = Engine::new(Config::default().consume_fuel(true));
        let mut store = Store::new(&engine, StoreLimitsBuilder::new().memory_size(MEMORY_LIMIT).build());
        store.limiter(|limits| limits);
        store.set_fuel(FUEL)?;
        Ok(Wasmi { module: Module::new(&engine, module)?, store, instance: None })
    }
}

impl Machine for Wasmi {
    fn instantiate(&mut self) -> Result<Outcome<()>> {
        Ok(outcome(Instance::new(&mut self.store, &self.module, &[]).map(|instance| self.instance = Some(instance))))
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Outcome<Vec<Observed>>> {
        let function =
            self.instance.and_then(|instance| instance.get_func(&self.store, function)).context("no export")?;
        let arguments: Vec<Val> = arguments.iter().map(|&value| convert(value)).collect();
        let mut results: Vec<Val> = vec![Val::I32(0); function.ty(&self.store).results().len()];
        Ok(outcome(
            function.call(&mut self.store, &arguments, &mut results).map(|()| results.iter().map(observe).collect()),
        ))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State::default();
        for export in self.instance.context("no instance")?.exports(&self.store) {
            let name: String = export.name().into();
            match export.into_extern() {
                Extern::Global(global) => state.globals.push((name, observe(&global.get(&self.store)))),
                Extern::Memory(memory) => state.memories.push((name, Memory::of(memory.data(&self.store)))),
                _ => {}
            }
        }
        Ok(state)
    }
}

fn convert(value: Value) -> Val {
    match value {
        Value::I32(value) => value.into(),
        Value::I64(value) => value.into(),
        Value::F32(value) => value.into(),
        Value::F64(value) => value.into(),
        Value::FuncRef(_) => Val::FuncRef(Nullable::Null),
        _ => Val::ExternRef(Nullable::Null),
    }
}

fn observe(value: &Val) -> Observed {
    match value {
        Val::I32(value) => Value::I32(*value).into(),
        Val::I64(value) => Value::I64(*value).into(),
        Val::F32(value) => Value::F32(value.to_float()).into(),
        Val::F64(value) => Value::F64(value.to_float()).into(),
        Val::FuncRef(Nullable::Null) | Val::ExternRef(Nullable::Null) => Observed::Null,
        _ => Observed::Reference,
    }
}

fn outcome<T>(result: Result<T, wasmi::Error>) -> Outcome<T> {
    Outcome::Ended(Err(match result.map_err(|error| error.as_trap_code()) {
        Ok(value) => return Outcome::Ended(Ok(value)),
        Err(Some(TrapCode::UnreachableCodeReached)) => vec![Trap::Unreachable],
        Err(Some(TrapCode::MemoryOutOfBounds)) => vec![Trap::MemoryOutOfBounds],
        Err(Some(TrapCode::TableOutOfBounds)) => vec![Trap::TableOutOfBounds, Trap::UndefinedElement],
        Err(Some(TrapCode::IndirectCallToNull)) => vec![Trap::UninitializedElement],
        Err(Some(TrapCode::BadSignature)) => vec![Trap::IndirectCallTypeMismatch],
        Err(Some(TrapCode::IntegerDivisionByZero)) => vec![Trap::IntegerDivideByZero],
        Err(Some(TrapCode::IntegerOverflow)) => vec![Trap::IntegerOverflow],
        Err(Some(TrapCode::BadConversionToInteger)) => vec![Trap::InvalidConversionToInteger],
        Err(_) => return Outcome::Exhausted,
    }))
}
