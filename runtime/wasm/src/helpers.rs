//! The functions that generated code calls, listed by [`Helper`].

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::slice;
use std::sync::LazyLock;

use shoreline_frontend_wasm::layout::{CONTEXT_INSTANCE, Helper, slot_count};

use crate::call::{self, Unwind};
use crate::instance::InstanceState;
use crate::object::{Cell, Source};
use crate::value::{read_slots, write_slots};
use crate::{Trap, memory};

/// A context that generated code passed. Helpers are called in no other way, which is what makes its methods safe.
#[repr(transparent)]
struct Caller(*const c_void);

impl Caller {
    fn instance(&self) -> &InstanceState {
        // SAFETY: every context points to the instance that owns it.
        unsafe { &**self.0.byte_add(CONTEXT_INSTANCE as usize).cast::<*const InstanceState>() }
    }

    /// Does `work`, and abandons the generated code if it traps.
    #[inline]
    fn run<T>(&self, work: impl FnOnce(&InstanceState) -> Result<T, Trap>) -> T {
        let reason = match panic::catch_unwind(AssertUnwindSafe(|| work(self.instance()))) {
            Ok(Ok(result)) => return result,
            Ok(Err(trap)) => Unwind::Trap(trap),
            Err(payload) => Unwind::Panic(payload),
        };
        // SAFETY: `work` has returned, and the helpers below own nothing.
        unsafe { call::unwind(reason) }
    }
}

/// The address of the table of helpers.
pub(crate) fn table() -> usize {
    static TABLE: LazyLock<[usize; Helper::COUNT]> = LazyLock::new(|| {
        let mut table = [0; Helper::COUNT];
        for (helper, function) in [
            (Helper::Allocate, allocate as *const ()),
            (Helper::ArrayNewData, array_new_data as *const ()),
            (Helper::ArrayNewElements, array_new_elements as *const ()),
            (Helper::ArrayInitData, array_init_data as *const ()),
            (Helper::ArrayInitElements, array_init_elements as *const ()),
            (Helper::ArrayCopy, array_copy as *const ()),
            (Helper::ArrayFill, array_fill as *const ()),
            (Helper::CallHost, call_host as *const ()),
            (Helper::MemoryGrow, memory_grow as *const ()),
            (Helper::MemoryFill, memory_fill as *const ()),
            (Helper::MemoryCopy, memory_copy as *const ()),
            (Helper::MemoryInit, memory_init as *const ()),
            (Helper::AnyMemoryGrow, any_memory_grow as *const ()),
            (Helper::AnyMemoryFill, any_memory_fill as *const ()),
            (Helper::AnyMemoryCopy, any_memory_copy as *const ()),
            (Helper::AnyMemoryInit, any_memory_init as *const ()),
            (Helper::Wait, wait as *const ()),
            (Helper::DataDrop, data_drop as *const ()),
            (Helper::TableGrow, table_grow as *const ()),
            (Helper::TableFill, table_fill as *const ()),
            (Helper::TableCopy, table_copy as *const ()),
            (Helper::TableInit, table_init as *const ()),
            (Helper::ElementDrop, element_drop as *const ()),
        ] {
            table[helper as usize] = function as usize;
        }
        table
    });
    TABLE.as_ptr() as usize
}

extern "C" fn allocate(caller: Caller, bytes: u64) -> usize {
    caller.run(|instance| instance.allocate(bytes))
}

extern "C" fn array_new_data(caller: Caller, ty: u32, segment: u32, from: u32, count: u32) -> Cell {
    caller.run(|instance| instance.array_from_segment(ty, Source::Data(segment), from, count))
}

extern "C" fn array_new_elements(caller: Caller, ty: u32, segment: u32, from: u32, count: u32) -> Cell {
    caller.run(|instance| instance.array_from_segment(ty, Source::Elements(segment), from, count))
}

extern "C" fn array_init_data(caller: Caller, segment: u32, array: Cell, to: u32, from: u32, count: u32) {
    caller.run(|instance| instance.initialise_array(array, to, Source::Data(segment), from, count));
}

extern "C" fn array_init_elements(caller: Caller, segment: u32, array: Cell, to: u32, from: u32, count: u32) {
    caller.run(|instance| instance.initialise_array(array, to, Source::Elements(segment), from, count));
}

extern "C" fn array_copy(caller: Caller, target: Cell, to: u32, source: Cell, from: u32, count: u32) {
    caller.run(|_| target.copy_elements(to, source, from, count));
}

extern "C" fn array_fill(caller: Caller, array: Cell, start: u32, value: u64, count: u32) {
    caller.run(|_| array.fill_elements(start, value, count));
}

extern "C" fn call_host(caller: Caller, import: u32, slots: *mut u64) {
    caller.run(|instance| {
        let function = instance.host_functions[import as usize].as_ref().expect("only a host's import keeps its stub");
        let (params, results) = (function.ty().params(), function.ty().results());
        let returned: usize = slot_count(&results[..results.len().min(1)]);
        // SAFETY: the stub has slots for each argument, and for the first result.
        let slots = unsafe { slice::from_raw_parts_mut(slots, slot_count(params).max(returned)) };
        let mut memory = instance.memories.get(instance.host_memory).map(|memory| memory.borrow_mut());
        let bytes = memory.as_mut().map(|memory| memory.bytes_mut()).unwrap_or_default();
        let values = function.call(bytes, &read_slots(params, slots, instance, function.keeps_arguments))?;

        let mut words = vec![0; slot_count(results)];
        write_slots(&values, results, &mut words, instance)
            .map_err(|cause| Trap::Host(format!("wrong results from {function:?}: {cause}")))?;
        instance.transfer.iter().zip(&words).for_each(|(cell, &word)| cell.set(word));
        slots.iter_mut().zip(words).take(returned).for_each(|(slot, word)| *slot = word);
        Ok(())
    });
}

extern "C" fn memory_grow(caller: Caller, pages: u32) -> u32 {
    any_memory_grow(caller, 0, pages.into())
}

extern "C" fn memory_fill(caller: Caller, to: u32, byte: u32, count: u32) {
    any_memory_fill(caller, 0, to.into(), byte.into(), count.into());
}

extern "C" fn memory_copy(caller: Caller, to: u32, from: u32, count: u32) {
    caller.run(|instance| instance.memory(0).borrow_mut().copy_within(to.into(), from.into(), count.into()));
}

extern "C" fn memory_init(caller: Caller, segment: u32, to: u32, from: u32, count: u32) {
    any_memory_init(caller, 0, segment, to.into(), from.into(), count.into());
}

extern "C" fn any_memory_grow(caller: Caller, memory: u32, pages: u64) -> u32 {
    caller.instance().memory(memory).borrow_mut().grow(pages).unwrap_or(u32::MAX)
}

extern "C" fn any_memory_fill(caller: Caller, memory: u32, to: u64, byte: u64, count: u64) {
    caller.run(|instance| instance.memory(memory).borrow_mut().fill(to, byte as u8, count));
}

extern "C" fn any_memory_copy(caller: Caller, target: u32, source: u32, to: u64, from: u64, count: u64) {
    caller.run(|instance| memory::copy(instance.memory(target), instance.memory(source), to, from, count));
}

extern "C" fn any_memory_init(caller: Caller, memory: u32, segment: u32, to: u64, from: u64, count: u64) {
    caller.run(|instance| instance.memory_init(memory, segment, to, from, count));
}

extern "C" fn wait(caller: Caller, is_expected: u32, nanoseconds: i64) -> u32 {
    let mut result: u32 = 0;
    caller.run(|_| memory::wait(is_expected != 0, nanoseconds).map(|outcome| result = outcome));
    result
}

extern "C" fn data_drop(caller: Caller, segment: u32) {
    caller.instance().dropped_data[segment as usize].set(true);
}

extern "C" fn table_grow(caller: Caller, table: u32, element: u64, count: u32) -> u32 {
    caller.instance().tables[table as usize].borrow_mut().grow(count, element).unwrap_or(u32::MAX)
}

extern "C" fn table_fill(caller: Caller, table: u32, to: u32, element: u64, count: u32) {
    caller.run(|instance| instance.table_fill(table, to, element, count));
}

extern "C" fn table_copy(caller: Caller, target: u32, source: u32, to: u32, from: u32, count: u32) {
    caller.run(|instance| instance.table_copy(target, source, to, from, count));
}

extern "C" fn table_init(caller: Caller, table: u32, segment: u32, to: u32, from: u32, count: u32) {
    caller.run(|instance| instance.table_init(table, segment, to, from, count));
}

extern "C" fn element_drop(caller: Caller, segment: u32) {
    caller.instance().elements[segment as usize].take();
}
