//! One instance: its imports, its own state, and the bulk operations on them.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use shoreline_frontend_wasm::layout::{
    CONTEXT_FUNCTIONS, CONTEXT_INSTANCE, CONTEXT_MEMORY, CONTEXT_TRANSFER, ContextLayout,
};
use shoreline_frontend_wasm::{Constant, Entity, ExternType, FuncType, GlobalType, ModuleInfo, SegmentMode, ValueType};
use shoreline_ir_core::layout;

use crate::collector::Collector;
use crate::context::{Context, FunctionRecord};
use crate::memory::Memory;
use crate::store::{Store, StoreId};
use crate::table::Table;
use crate::{Error, Executable, HostFunction, Trap, helpers, unwinder};

/// Something that can be imported. The type of a table or global names defined types by their ids in the store.
#[derive(Clone)]
pub(crate) enum Extern {
    Host(HostFunction),
    Function(FunctionRecord, FuncType),
    Table(Rc<RefCell<Table>>),
    Memory(Rc<RefCell<Memory>>),
    /// The value of a constant scalar, or the address of any other global in the instance that defines it.
    Global(u64, GlobalType),
    Tag {
        identity: u64,
        /// The id of its type in the store.
        signature: u32,
        ty: FuncType,
    },
}

impl Extern {
    pub fn ty(&self) -> ExternType {
        match self {
            Extern::Host(function) => ExternType::Function(function.ty().clone()),
            Extern::Function(_, ty) => ExternType::Function(ty.clone()),
            Extern::Table(table) => ExternType::Table(table.borrow().ty()),
            Extern::Memory(memory) => memory.borrow().ty().into(),
            Extern::Global(_, ty) => ExternType::Global(*ty),
            Extern::Tag { ty, .. } => ExternType::Tag(ty.clone()),
        }
    }
}

/// Instances point into each other and into shared tables, so all of a store's instances die together.
pub(crate) struct InstanceState {
    pub store: StoreId,
    pub transfer: Rc<[Cell<u64>]>,
    pub heap: Rc<Collector>,
    /// The id in the store of each of the module's types.
    pub types: Vec<u32>,
    pub executable: Arc<Executable>,
    pub context: Context,
    layout: ContextLayout,
    /// Room for the indirect globals that it defines, which are vectors.
    vectors: Vec<Cell<u128>>,
    pub functions: Vec<FunctionRecord>,
    /// For each imported function, the host's function if it is one.
    pub host_functions: Vec<Option<HostFunction>>,
    pub tables: Vec<Rc<RefCell<Table>>>,
    pub memories: Vec<Rc<RefCell<Memory>>>,
    /// The index of the memory that host functions see: the export `memory`, as WASI has it, or else the first.
    pub host_memory: usize,
    /// The references of each element segment. One that has been dropped has none.
    pub elements: Vec<RefCell<Vec<u64>>>,
    pub dropped_data: Vec<Cell<bool>>,
}

/// The range of `count` items from `start`, if it lies within `len`.
fn span(start: u32, count: u32, len: usize, trap: Trap) -> Result<Range<usize>, Trap> {
    let range = start as usize..start as usize + count as usize;
    if range.end <= len { Ok(range) } else { Err(trap) }
}

impl InstanceState {
    /// Allocates an instance. `imports` have been checked against their types.
    pub fn new(
        store: &Store,
        executable: Arc<Executable>,
        imports: Vec<Extern>,
        types: Vec<u32>,
    ) -> Result<Rc<InstanceState>, Error> {
        let info = &executable.info;
        let layout = info.context_layout();
        let context = Context::new(layout.bytes());
        let record = |(&offset, &ty): (&u32, &u32)| FunctionRecord {
            code: executable.address(offset),
            context: context.address(),
            signature: store.heap.types.borrow().descriptor(types[ty as usize]),
        };
        let mut functions: Vec<_> = executable.functions.iter().zip(&info.functions).map(record).collect();
        let (mut host_functions, mut tables, mut memories, mut globals) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut tags = (0..info.tags.len() as u32).map(|index| context.word(layout.tag(index)));
        for import in imports {
            match import {
                Extern::Host(function) => host_functions.push(Some(function)),
                Extern::Function(record, _) => {
                    functions[host_functions.len()] = record;
                    host_functions.push(None);
                }
                Extern::Table(table) => tables.push(table),
                Extern::Memory(memory) => memories.push(memory),
                Extern::Global(word, _) => {
                    context.word(layout.global(globals)).set(word);
                    globals += 1;
                }
                Extern::Tag { identity, .. } => tags.next().expect("each import has a word").set(identity),
            }
        }
        tags.for_each(|word| word.set(word.as_ptr() as u64));
        for table in &info.tables[tables.len()..] {
            let mut ty = table.ty;
            ty.element = ty.element.renumber(|index| types[index as usize]);
            tables.push(Rc::new(RefCell::new(Table::new(ty)?)));
        }
        for &ty in &info.memories[memories.len()..] {
            memories.push(Rc::new(RefCell::new(Memory::new(ty, store.memory_limit)?)));
        }
        let instance = Rc::new(InstanceState {
            store: store.id,
            transfer: Rc::clone(&store.transfer),
            heap: Rc::clone(&store.heap),
            types,
            context,
            layout,
            vectors: info.globals.iter().filter(|global| global.is_indirect()).map(|_| Cell::new(0)).collect(),
            functions,
            host_functions,
            tables,
            memories,
            host_memory: if let Some(Entity::Memory(index)) = info.export("memory") { index as usize } else { 0 },
            elements: vec![RefCell::default(); info.elements.len()],
            dropped_data: vec![Cell::new(false); executable.data.len()],
            executable,
        });
        instance.fill_context();
        store.heap.instances.borrow_mut().push(Rc::downgrade(&instance));
        Ok(instance)
    }

    fn fill_context(&self) {
        let (context, layout) = (&self.context, &self.layout);
        context.set_address(layout::CONTEXT_HELPERS, helpers::table());
        context.set_address(layout::CONTEXT_THROW, unwinder::throw_routine());
        context.set_address(CONTEXT_INSTANCE, std::ptr::from_ref(self) as usize);
        context.set_address(CONTEXT_FUNCTIONS, self.functions.as_ptr() as usize);
        context.set_address(CONTEXT_TRANSFER, self.transfer.as_ptr() as usize);
        if let Some(memory) = self.memories.first() {
            context.set_address(layout::CONTEXT_MEMORY_BASE, memory.borrow().base() as usize);
            context.set_address(CONTEXT_MEMORY, memory.as_ptr() as usize);
        }
        for (memory, index) in self.memories.iter().zip(0..) {
            context.set_address(layout.memory(index), memory.as_ptr() as usize);
            context.set_address(layout.memory_base(index), memory.borrow().base() as usize);
        }
        for (table, index) in self.tables.iter().zip(0..) {
            // A table that cannot grow never moves, which saves an indirect call one load.
            let address = match self.info().tables[index as usize].fixed_length() {
                Some(_) => table.borrow_mut().elements().as_mut_ptr() as usize,
                None => table.as_ptr() as usize,
            };
            context.set_address(layout.table(index), address);
        }
        let types = self.heap.types.borrow();
        let descriptors = types.roots[..2].iter().copied().chain(self.types.iter().map(|&id| types.descriptor(id)));
        for (descriptor, offset) in descriptors.zip((layout.descriptors()..).step_by(8)) {
            context.set_address(offset, descriptor.0);
        }
    }

    /// Gives the globals, tables and element segments their first values. It traps if the heap has no room for them.
    pub fn evaluate_constants(&self) -> Result<(), Trap> {
        let mut vectors = self.vectors.iter();
        for (global, index) in self.info().globals.iter().zip(0..) {
            let Some(initial) = &global.initial else { continue };
            if global.is_indirect() {
                let vector: &Cell<u128> = vectors.next().expect("there is room for each");
                vector.set(self.evaluate(initial)?);
                self.context.set_address(self.layout.global(index), vector.as_ptr() as usize);
            } else {
                self.context.word(self.layout.global(index)).set(self.evaluate(initial)? as u64);
            }
        }
        for (declared, table) in self.info().tables.iter().zip(&self.tables) {
            if let Some(initial) = &declared.initial {
                let element: u64 = self.evaluate(initial)? as u64;
                table.borrow_mut().elements().fill(element);
            }
        }
        for (segment, items) in self.info().elements.iter().zip(&self.elements) {
            let words = segment.items.iter().map(|item| Ok(self.evaluate(item)? as u64));
            items.replace(words.collect::<Result<_, Trap>>()?);
        }
        Ok(())
    }

    pub fn info(&self) -> &ModuleInfo {
        &self.executable.info
    }

    fn evaluate_offset(&self, offset: &Constant, is_64: bool) -> Result<u64, Trap> {
        Ok(self.evaluate(offset)? as u64 & if is_64 { u64::MAX } else { u32::MAX.into() })
    }

    /// Copies the active segments. A trap leaves the earlier ones in place, as the specification demands.
    pub fn apply_segments(&self) -> Result<(), Trap> {
        for (segment, index) in self.info().elements.iter().zip(0..) {
            if let SegmentMode::Active { target, ref offset } = segment.mode {
                let to: u64 = self.evaluate_offset(offset, self.info().tables[target as usize].ty.is_64)?;
                self.table_init(target, index, to.try_into().unwrap_or(u32::MAX), 0, segment.items.len() as u32)?;
            }
            if !matches!(segment.mode, SegmentMode::Passive) {
                self.elements[index as usize].take();
            }
        }
        for (segment, index) in self.executable.data.iter().zip(0..) {
            if let SegmentMode::Active { target, ref offset } = segment.mode {
                let to: u64 = self.evaluate_offset(offset, self.info().memories[target as usize].is_64)?;
                self.memory_init(target, index, to, 0, segment.items.len() as u64)?;
                self.dropped_data[index as usize].set(true);
            }
        }
        Ok(())
    }

    pub fn export(&self, entity: Entity) -> Extern {
        match entity {
            Entity::Function(index) => {
                Extern::Function(self.functions[index as usize], self.info().function_type(index).clone())
            }
            Entity::Table(index) => Extern::Table(Rc::clone(&self.tables[index as usize])),
            Entity::Memory(index) => Extern::Memory(Rc::clone(&self.memories[index as usize])),
            Entity::Tag(index) => Extern::Tag {
                identity: self.tag_identity(index),
                signature: self.types[self.info().tags[index as usize].signature as usize],
                ty: self.info().tag_type(index).clone(),
            },
            Entity::Global(index) => {
                let (global, word) =
                    (&self.info().globals[index as usize], self.context.word(self.layout.global(index)));
                let owns_variable = global.ty.mutable && !global.is_indirect();
                let mut ty: GlobalType = global.ty;
                ty.content = ty.content.renumber(|index| self.types[index as usize]);
                Extern::Global(if owns_variable { word.as_ptr() as u64 } else { word.get() }, ty)
            }
        }
    }

    pub fn global(&self, index: u32) -> u128 {
        let (global, word) = (&self.info().globals[index as usize], self.context.word(self.layout.global(index)).get());
        // SAFETY: an indirect global's word points to a value of its type, in an instance of the same store.
        unsafe {
            match global.ty.content {
                _ if !global.is_indirect() => word.into(),
                ValueType::V128 => (word as *const u128).read(),
                _ => (word as *const u64).read().into(),
            }
        }
    }

    pub fn memory(&self, index: u32) -> &RefCell<Memory> {
        &self.memories[index as usize]
    }

    pub fn memory_init(&self, memory: u32, segment: u32, to: u64, from: u64, count: u64) -> Result<(), Trap> {
        let dropped = self.dropped_data[segment as usize].get();
        let data: &[u8] = if dropped { &[] } else { &self.executable.data[segment as usize].items };
        self.memory(memory).borrow_mut().copy_from(data, to, from, count)
    }

    pub fn table_fill(&self, table: u32, start: u32, element: u64, count: u32) -> Result<(), Trap> {
        let mut table = self.tables[table as usize].borrow_mut();
        let range = span(start, count, table.elements().len(), Trap::TableOutOfBounds)?;
        table.elements()[range].fill(element);
        Ok(())
    }

    pub fn table_copy(&self, target: u32, source: u32, to: u32, from: u32, count: u32) -> Result<(), Trap> {
        let (target, source, trap) =
            (&self.tables[target as usize], &self.tables[source as usize], Trap::TableOutOfBounds);
        // Two imports may be one table.
        if Rc::ptr_eq(target, source) {
            return copy_within(target.borrow_mut().elements(), to, from, count, trap);
        }
        copy(target.borrow_mut().elements(), to, source.borrow_mut().elements(), from, count, trap, |element| element)
    }

    pub fn table_init(&self, table: u32, segment: u32, to: u32, from: u32, count: u32) -> Result<(), Trap> {
        let items = self.elements[segment as usize].borrow();
        let mut table = self.tables[table as usize].borrow_mut();
        copy(table.elements(), to, &items, from, count, Trap::TableOutOfBounds, |item| item)
    }
}

fn copy_within<T: Copy>(items: &mut [T], to: u32, from: u32, count: u32, trap: Trap) -> Result<(), Trap> {
    span(to.max(from), count, items.len(), trap)?;
    items.copy_within(from as usize..from as usize + count as usize, to as usize);
    Ok(())
}

fn copy<T, S: Copy>(
    target: &mut [T],
    to: u32,
    source: &[S],
    from: u32,
    count: u32,
    trap: Trap,
    convert: impl Fn(S) -> T,
) -> Result<(), Trap> {
    let (to, from) = (span(to, count, target.len(), trap.clone())?, span(from, count, source.len(), trap)?);
    target[to].iter_mut().zip(&source[from]).for_each(|(slot, &item)| *slot = convert(item));
    Ok(())
}
