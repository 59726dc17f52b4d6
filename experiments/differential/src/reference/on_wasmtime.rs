//! Wasmtime as the reference engine, with Cranelift's optimiser off.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use shoreline::{Trap, Value};
use wasmtime::{
    Config, Engine, Extern, Instance, Module, OptLevel, RegallocAlgorithm, Store, StoreLimits, StoreLimitsBuilder,
    ThrownException, Val,
};

use super::{FUEL, Machine, NULL_TRAPS, Outcome};
use crate::trace::{MEMORY_LIMIT, Memory, Observed, State};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config.consume_fuel(true).cranelift_opt_level(OptLevel::None).native_unwind_info(false).memory_init_cow(false);
    config.cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    config.wasm_gc(true).wasm_function_references(true).wasm_exceptions(true).wasm_threads(true);
    Engine::new(config.wasm_backtrace_max_frames(None)).expect("the configuration is valid")
});

pub(super) struct Wasmtime {
    module: Module,
    store: Store<StoreLimits>,
    instance: Option<Instance>,
}

impl Wasmtime {
    pub fn new(module: &[u8]) -> Result<Wasmtime> {
        let mut store = Store::new(&ENGINE, StoreLimitsBuilder::new().memory_size(MEMORY_LIMIT).build());
        store.limiter(|limits| limits);
        let module: wasmtime::Result<Module> = store.set_fuel(FUEL).and_then(|()| Module::new(&ENGINE, module));
        Ok(Wasmtime { module: module.map_err(|error| anyhow!("{error:#}"))?, store, instance: None })
    }

    fn outcome<T>(&mut self, result: wasmtime::Result<T>) -> Outcome<T> {
        use wasmtime::Trap as Theirs;
        let error: wasmtime::Error = match result {
            Ok(value) => return Outcome::Ended(Ok(value)),
            Err(error) => error,
        };
        Outcome::Ended(Err(match error.downcast_ref::<Theirs>() {
            Some(Theirs::UnreachableCodeReached) => vec![Trap::Unreachable],
            Some(Theirs::MemoryOutOfBounds) => vec![Trap::MemoryOutOfBounds],
            Some(Theirs::HeapMisaligned) => vec![Trap::UnalignedAtomic],
            Some(Theirs::TableOutOfBounds) => vec![Trap::TableOutOfBounds, Trap::UndefinedElement],
            Some(Theirs::IndirectCallToNull) => vec![Trap::UninitializedElement],
            Some(Theirs::BadSignature) => vec![Trap::IndirectCallTypeMismatch],
            Some(Theirs::IntegerDivisionByZero) => vec![Trap::IntegerDivideByZero],
            Some(Theirs::IntegerOverflow) => vec![Trap::IntegerOverflow],
            Some(Theirs::BadConversionToInteger) => vec![Trap::InvalidConversionToInteger],
            Some(Theirs::NullReference) => NULL_TRAPS.to_vec(),
            Some(Theirs::CastFailure) => vec![Trap::CastFailure],
            Some(Theirs::ArrayOutOfBounds) => vec![Trap::ArrayOutOfBounds],
            None if error.is::<ThrownException>() => {
                self.store.take_pending_exception();
                vec![Trap::UncaughtException(String::new())]
            }
            _ => return Outcome::Exhausted,
        }))
    }
}

impl Machine for Wasmtime {
    fn instantiate(&mut self) -> Result<Outcome<()>> {
        let result = Instance::new(&mut self.store, &self.module, &[]).map(|instance| self.instance = Some(instance));
        Ok(self.outcome(result))
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Outcome<Vec<Observed>>> {
        let function = self.instance.and_then(|it| it.get_func(&mut self.store, function)).context("no export")?;
        let arguments: Vec<Val> = arguments.iter().map(|&value| convert(value)).collect();
        let mut results: Vec<Val> = vec![Val::I32(0); function.ty(&self.store).results().len()];
        let result = function.call(&mut self.store, &arguments, &mut results);
        Ok(self.outcome(result.map(|()| results.iter().map(observe).collect())))
    }

    fn state(&mut self) -> Result<State> {
        let instance: Instance = self.instance.context("no instance")?;
        let exports: Vec<(String, Extern)> =
            instance.exports(&mut self.store).map(|export| (export.name().into(), export.into_extern())).collect();
        let mut state = State::default();
        for (name, export) in exports {
            match export {
                Extern::Global(global) => state.globals.push((name, observe(&global.get(&mut self.store)))),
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
        Value::V128(bits) => Val::V128(bits.into()),
        Value::FuncRef(_) => Val::FuncRef(None),
        Value::ExternRef(_) => Val::ExternRef(None),
        Value::ExnRef(_) => Val::ExnRef(None),
        _ => Val::AnyRef(None),
    }
}

fn observe(value: &Val) -> Observed {
    match *value {
        Val::I32(value) => Value::I32(value).into(),
        Val::I64(value) => Value::I64(value).into(),
        Val::F32(bits) => Value::F32(f32::from_bits(bits)).into(),
        Val::F64(bits) => Value::F64(f64::from_bits(bits)).into(),
        Val::V128(bits) => Observed::Bits(bits.as_u128()),
        Val::FuncRef(None) | Val::ExternRef(None) | Val::AnyRef(None) | Val::ExnRef(None) => Observed::Null,
        _ => Observed::Reference,
    }
}
