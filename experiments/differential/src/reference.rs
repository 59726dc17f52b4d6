//! Records a [`Trace`] on wasmi.
//!
//! Fuel bounds every call. A call that runs out of it, or of stack, ends the trace, because nothing fixes where
//! another engine would stop. So Shoreline is only ever asked to make calls that are known to end.

use anyhow::Result;
use shoreline::{Trap, Value};
use wasmi::{Config, Engine, Instance, Module, Nullable, StoreLimits, StoreLimitsBuilder, TrapCode, Val, ValType};

use crate::random::Random;
use crate::trace::{MEMORY_LIMIT, Observed, Step, Trace};

type Store = wasmi::Store<StoreLimits>;

const FUEL: u64 = 20_000_000;
/// Rounds of calls to every exported function, in a module where some function takes arguments.
const ROUNDS: u64 = 6;

impl Trace {
    /// Calls the exports of `module`, which is binary or text and imports nothing. The arguments depend only on the
    /// functions' names and types, so that they stay the same while a module shrinks. Gives `None` when the
    /// reference engine cannot get far enough to compare anything.
    pub fn record(module: &[u8]) -> Result<Option<Trace>> {
        let engine = Engine::new(Config::default().consume_fuel(true));
        let module = Module::new(&engine, wat::parse_bytes(module)?)?;
        let mut store = Store::new(&engine, StoreLimitsBuilder::new().memory_size(MEMORY_LIMIT).build());
        store.limiter(|limits| limits);
        store.set_fuel(FUEL)?;
        let mut instance = match Instance::new(&mut store, &module, &[]) {
            Ok(instance) => instance,
            Err(error) => return Ok(trap(&error).map(|trap| Trace { start_trap: Some(trap), steps: Vec::new() })),
        };
        let mut functions: Vec<_> =
            module.exports().filter_map(|export| Some((export.name(), export.ty().func()?.clone()))).collect();
        functions.sort_by_key(|(name, _)| *name);
        let rounds = if functions.iter().all(|(_, ty)| ty.params().is_empty()) { 1 } else { ROUNDS };
        let calls = (0..rounds).flat_map(|round| functions.iter().map(move |(name, ty)| (round, name, ty)));
        let steps: Vec<Step> = calls
            .map_while(|(round, name, ty)| {
                let mut random = Random::new(name.bytes().fold(round, |hash, b| hash.wrapping_mul(257) ^ u64::from(b)));
                let arguments = ty.params().iter().map(|&ty| argument(ty, &mut random)).collect();
                let step = call(&mut store, instance, name, arguments)?;
                if step.spends_instance() {
                    instance = Instance::new(&mut store, &module, &[]).ok()?;
                }
                Some(step)
            })
            .collect();
        Ok((!steps.is_empty()).then_some(Trace { start_trap: None, steps }))
    }
}

fn call(store: &mut Store, instance: Instance, name: &str, arguments: Vec<Val>) -> Option<Step> {
    let function = instance.get_func(&*store, name)?;
    let mut results = vec![Val::I32(0); function.ty(&*store).results().len()];
    let outcome = match function.call(&mut *store, &arguments, &mut results) {
        Ok(()) => Ok(results.iter().map(observe).collect()),
        Err(error) => Err(trap(&error)?),
    };
    let (mut globals, mut memories) = (Vec::new(), Vec::new());
    for export in instance.exports(&*store) {
        let name = export.name();
        match export.into_extern() {
            wasmi::Extern::Global(global) => globals.push((name.into(), observe(&global.get(&*store)))),
            wasmi::Extern::Memory(memory) => memories.push((name.into(), memory.data(&*store).to_vec())),
            _ => {}
        }
    }
    let arguments = arguments.iter().filter_map(convert).collect();
    Some(Step { function: name.into(), arguments, outcome, globals, memories })
}

fn argument(ty: ValType, random: &mut Random) -> Val {
    match ty {
        ValType::I32 => Val::I32(random.integer(32) as i32),
        ValType::I64 => Val::I64(random.integer(64)),
        ValType::F32 => (random.float() as f32).into(),
        ValType::F64 => random.float().into(),
        _ => Val::default_for_ty(ty),
    }
}

/// Gives `None` for a reference that is not null, which means nothing to another engine.
fn convert(value: &Val) -> Option<Value> {
    Some(match value {
        Val::I32(value) => Value::I32(*value),
        Val::I64(value) => Value::I64(*value),
        Val::F32(value) => Value::F32(value.to_float()),
        Val::F64(value) => Value::F64(value.to_float()),
        Val::FuncRef(Nullable::Null) => Value::FuncRef(None),
        Val::ExternRef(Nullable::Null) => Value::ExternRef(None),
        _ => return None,
    })
}

fn observe(value: &Val) -> Observed {
    convert(value).map_or(Observed::Reference, Observed::from)
}

/// Gives `None` when wasmi ran out of some resource.
fn trap(error: &wasmi::Error) -> Option<Trap> {
    Some(match error.as_trap_code()? {
        TrapCode::UnreachableCodeReached => Trap::Unreachable,
        TrapCode::MemoryOutOfBounds => Trap::MemoryOutOfBounds,
        TrapCode::TableOutOfBounds => Trap::TableOutOfBounds,
        TrapCode::IndirectCallToNull => Trap::UninitializedElement,
        TrapCode::BadSignature => Trap::IndirectCallTypeMismatch,
        TrapCode::IntegerDivisionByZero => Trap::IntegerDivideByZero,
        TrapCode::IntegerOverflow => Trap::IntegerOverflow,
        TrapCode::BadConversionToInteger => Trap::InvalidConversionToInteger,
        _ => return None,
    })
}
