//! Linking, and the embedder's way into instances.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use shoreline_frontend_wasm::layout::{TRANSFER_EXCEPTION, slot_count};
use shoreline_frontend_wasm::{Entity, ExternType, Import, Limits, ModuleInfo, ValueType, returned_type};
use shoreline_ir_core::layout;
use shoreline_ir_core::references::HeapType;

use crate::collector::Collector;
use crate::instance::{Extern, InstanceState};
use crate::types::Types;
use crate::value::{read_slots, write_slots};
use crate::{Error, Executable, HostFunction, Trap, Value, call};

/// Validation allows a function 1,000 results, and a vector takes two words.
const MAX_RESULT_WORDS: usize = 2000;

/// Tells stores apart, so that a handle is never used in the wrong one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StoreId(u64);

/// An instance of a module, within the store that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    store: StoreId,
    index: usize,
}

pub struct Store {
    pub(crate) id: StoreId,
    /// Where functions leave their results after the first.
    pub(crate) transfer: Rc<[Cell<u64>]>,
    instances: Vec<Rc<InstanceState>>,
    /// What can be imported, by module and name.
    definitions: HashMap<String, HashMap<String, Extern>>,
    pub(crate) heap: Rc<Collector>,
    pub(crate) memory_limit: u64,
}

impl Default for Store {
    fn default() -> Store {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Store {
            id: StoreId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            transfer: vec![Cell::new(0); MAX_RESULT_WORDS].into(),
            instances: Vec::new(),
            definitions: HashMap::new(),
            heap: Rc::default(),
            memory_limit: u64::MAX,
        }
    }
}

impl Store {
    pub fn limit_memory(&mut self, bytes: u64) {
        self.memory_limit = bytes;
        self.heap.allowance.set(Some(bytes));
    }

    pub fn collections(&self) -> u64 {
        self.heap.collections()
    }

    pub fn release(&mut self, value: Value) {
        if let Some(object) = value.object().filter(|object| object.store == self.id) {
            self.heap.handles.borrow_mut().release(object);
        }
    }

    pub fn define(&mut self, function: HostFunction) {
        let module = self.definitions.entry(function.module().into()).or_default();
        module.insert(function.name().into(), Extern::Host(function));
    }

    pub fn register(&mut self, module: &str, instance: Instance) {
        let state = self.state(instance);
        let exports = state.info().exports.iter().map(|export| (export.name.clone(), state.export(export.entity)));
        self.definitions.insert(module.into(), exports.collect());
    }

    pub fn instantiate(&mut self, executable: &Arc<Executable>) -> Result<Instance, Error> {
        let info = &executable.info;
        let types: Vec<u32> = self.heap.types.borrow_mut().register(info);
        // Before the other imports, since such a program also imports its memory, and that is not the cause.
        if let Some(spawn) = info.imports.iter().find(|import| import.module == "wasi" && import.name == "thread-spawn")
            && self.resolve(info, &types, spawn).is_err()
        {
            return Err(Error::Link(
                "spawning threads is not supported: the module imports `wasi.thread-spawn`".into(),
            ));
        }
        let imports = info.imports.iter().map(|import| self.resolve(info, &types, import)).collect::<Result<_, _>>()?;
        let state = InstanceState::new(self, Arc::clone(executable), imports, types)?;
        let evaluated: Result<(), Trap> = state.evaluate_constants();
        self.heap.constants.take();
        evaluated?;
        // Kept even if what follows traps: by then its functions may be in another instance's table.
        self.instances.push(Rc::clone(&state));
        state.apply_segments()?;
        if let Some(start) = info.start {
            self.call(&state, start, &mut [])?;
        }
        Ok(Instance { store: self.id, index: self.instances.len() - 1 })
    }

    fn resolve(&self, info: &ModuleInfo, types: &[u32], import: &Import) -> Result<Extern, Error> {
        let name = || format!("`{}.{}`", import.module.escape_debug(), import.name.escape_debug());
        let wanted = info.type_of(import.entity);
        match self.definitions.get(&import.module).and_then(|module| module.get(&import.name)) {
            None => Err(Error::Link(format!("unknown import {}, {wanted}", name()))),
            Some(found) if self.fits(found, import.entity, info, types) => Ok(found.clone()),
            Some(found) => Err(Error::Link(format!(
                "incompatible import type for {}: expected {wanted}, found {}",
                name(),
                found.ty()
            ))),
        }
    }

    /// Whether `found` can be imported as `entity` by a module whose types have the ids `types`.
    fn fits(&self, found: &Extern, entity: Entity, info: &ModuleInfo, types: &[u32]) -> bool {
        let in_store = |index: u32| types[index as usize];
        let is_subtype = |sub: HeapType, of: HeapType| self.heap.types.borrow().hierarchy.is_subtype(sub, of);
        let mut wanted: ExternType = info.type_of(entity);
        match (found, entity, &mut wanted) {
            (Extern::Function(record, _), Entity::Function(index), _) => {
                let ty: HeapType = HeapType::Defined(in_store(info.functions[index as usize]));
                return is_subtype(Types::heap_type(record.signature), ty);
            }
            (Extern::Tag { signature, .. }, Entity::Tag(index), _) => {
                return *signature == in_store(info.tags[index as usize].signature);
            }
            (Extern::Global(_, own), _, ExternType::Global(ty)) => {
                let content: ValueType = ty.content.renumber(in_store);
                let references = own.content.as_reference().zip(content.as_reference());
                let is_within: bool =
                    references.is_some_and(|(a, b)| a.nullable <= b.nullable && is_subtype(a.heap, b.heap));
                ty.content = if is_within && !ty.mutable { own.content } else { content };
            }
            (_, _, ExternType::Table(ty)) => ty.element = ty.element.renumber(in_store),
            _ => {}
        }
        satisfies(&found.ty(), &wanted)
    }

    pub fn invoke(&mut self, instance: Instance, name: &str, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        let state = self.state(instance);
        let Some(Entity::Function(function)) = state.info().export(name) else { return Err(missing("function", name)) };
        let ty = state.info().function_type(function);
        let mut slots = vec![0; slot_count(ty.params()).max(slot_count(ty.results()))];
        write_slots(arguments, ty.params(), &mut slots, state)
            .map_err(|cause| Error::Export(format!("wrong arguments for {name:?}: {cause}")))?;
        self.call(state, function, &mut slots)?;
        let returned: usize = returned_type(ty).words() as usize;
        slots.iter_mut().zip(&*self.transfer).skip(returned).for_each(|(slot, result)| *slot = result.get());
        Ok(read_slots(ty.results(), &slots, state, true))
    }

    /// `slots` holds the checked arguments, and has room for the results.
    fn call(&self, state: &InstanceState, function: u32, slots: &mut [u64]) -> Result<(), Error> {
        let limit = shoreline_runtime_code::stack::limit();
        for instance in &self.instances {
            instance.context.set_address(layout::CONTEXT_STACK_LIMIT, limit);
        }
        let entry = state.executable.entries[state.info().functions[function as usize] as usize];
        let entry = state.executable.address(entry.expect("exports and the start function have entry glue"));
        // SAFETY: the glue, the function and the slots all have the same type, and the store holds every instance that
        // the function can reach.
        let outcome = unsafe { call::enter(&self.instances, entry, &state.functions[function as usize], slots) };
        // Or the last exception that was caught would stay alive.
        self.transfer[TRANSFER_EXCEPTION as usize / 8].set(0);
        Ok(outcome?)
    }

    pub fn global(&self, instance: Instance, name: &str) -> Result<Value, Error> {
        let state = self.state(instance);
        let Some(Entity::Global(index)) = state.info().export(name) else { return Err(missing("global", name)) };
        Ok(Value::from_bits(state.info().globals[index as usize].ty.content, state.global(index), state, true))
    }

    pub fn memory(&self, instance: Instance, name: &str) -> Result<&[u8], Error> {
        // SAFETY: the memory lives as long as the store, and only a call through `&mut self` changes it.
        Ok(unsafe { &*self.exported_memory(instance, name)? }.bytes())
    }

    pub fn memory_mut(&mut self, instance: Instance, name: &str) -> Result<&mut [u8], Error> {
        // SAFETY: the memory lives as long as the store, and every other way to it goes through `self`.
        Ok(unsafe { &mut *self.exported_memory(instance, name)? }.bytes_mut())
    }

    fn exported_memory(&self, instance: Instance, name: &str) -> Result<*mut crate::memory::Memory, Error> {
        let state = self.state(instance);
        let Some(Entity::Memory(index)) = state.info().export(name) else { return Err(missing("memory", name)) };
        Ok(state.memory(index).as_ptr())
    }

    fn state(&self, instance: Instance) -> &InstanceState {
        assert_eq!(instance.store, self.id, "the instance belongs to another store");
        &self.instances[instance.index]
    }
}

fn missing(kind: &str, name: &str) -> Error {
    Error::Export(format!("the module exports no {kind} named {name:?}"))
}

fn satisfies(found: &ExternType, wanted: &ExternType) -> bool {
    let within = |found: Limits, wanted: Limits| {
        found.minimum >= wanted.minimum && wanted.maximum.is_none_or(|most| found.maximum.is_some_and(|m| m <= most))
    };
    match (found, wanted) {
        (ExternType::Table(found), ExternType::Table(wanted)) => {
            found.element == wanted.element && found.is_64 == wanted.is_64 && within(found.limits, wanted.limits)
        }
        (ExternType::Memory(found), ExternType::Memory(wanted))
        | (ExternType::Memory64(found), ExternType::Memory64(wanted))
        | (ExternType::SharedMemory(found), ExternType::SharedMemory(wanted))
        | (ExternType::SharedMemory64(found), ExternType::SharedMemory64(wanted)) => within(*found, *wanted),
        _ => found == wanted,
    }
}
