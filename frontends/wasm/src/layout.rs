//! The context of a WebAssembly instance, and what it points to.
//!
//! After the common header come the words below, then one word for each global, table and type, and two for each
//! memory. Before the context lie its allocation cursors.

use shoreline_ir_core::layout::CONTEXT_HEADER_BYTES;
use shoreline_ir_core::layout::reference::OBJECT_DESCRIPTOR;
use shoreline_ir_core::references::TypeHierarchy;

use crate::{ValueType, machine_type};

/// The runtime's own record of the instance, for helpers.
pub const CONTEXT_INSTANCE: u32 = CONTEXT_HEADER_BYTES;
/// The address of the record of memory 0.
pub const CONTEXT_MEMORY: u32 = CONTEXT_INSTANCE + 8;
/// The address of the array of function records, imports first.
pub const CONTEXT_FUNCTIONS: u32 = CONTEXT_MEMORY + 8;
/// The address of the transfer area, which all instances of a store share. A function leaves its results there, as
/// [`slots`] lays them out, except the first, which it returns.
pub const CONTEXT_TRANSFER: u32 = CONTEXT_FUNCTIONS + 8;
/// So the first word is free, and a handler finds there the exception that a call has thrown.
pub const TRANSFER_EXCEPTION: u32 = 0;
const CONTEXT_GLOBALS: u32 = CONTEXT_TRANSFER + 8;

/// How many words these values take one after another. A vector takes two, its low half first.
pub fn slot_count(types: &[ValueType]) -> usize {
    types.iter().map(|&ty| machine_type(ty).words() as usize).sum()
}

/// Each type with the first of its words.
pub fn slots(types: &[ValueType]) -> impl Iterator<Item = (usize, ValueType)> {
    types.iter().scan(0, |next: &mut usize, &ty| Some((std::mem::replace(next, *next + slot_count(&[ty])), ty)))
}

/// In a memory's record: its size in pages, 32 bits, and in bytes, 64 bits.
pub const MEMORY_PAGES: u32 = 0;
pub const MEMORY_BYTES: u32 = 8;

/// In a table's record: the address of its elements, and their number in 32 bits. An element is a word, 0 for null.
pub const TABLE_ELEMENTS: u32 = 0;
pub const TABLE_LENGTH: u32 = 8;

/// A `funcref` is the address of a function record: the descriptor of its type, its code and its context.
pub const FUNCTION_SIGNATURE: u32 = OBJECT_DESCRIPTOR;
pub const FUNCTION_CODE: u32 = 8;
pub const FUNCTION_CONTEXT: u32 = 16;
pub const FUNCTION_BYTES: u32 = 24;

/// After its descriptor, a struct has its fields, and an array its length in 32 bits and then its elements.
pub const OBJECT_FIELDS: u32 = OBJECT_DESCRIPTOR + 8;
pub const ARRAY_LENGTH: u32 = OBJECT_FIELDS;

/// The offsets that depend on the module. Globals come first, so that the stack pointer of a C program, which is
/// global 0, has a one-byte displacement.
#[derive(Clone, Copy, Debug)]
pub struct ContextLayout {
    tables: u32,
    signatures: u32,
    memories: u32,
    tags: u32,
    bytes: u32,
}

impl ContextLayout {
    #[inline]
    pub fn new(globals: usize, tables: usize, types: usize, memories: usize, tags: usize) -> ContextLayout {
        let end_of = |start: u32, words: usize| start + 8 * words as u32;
        let types: usize = TypeHierarchy::ABSTRACT_DESCRIPTORS as usize + types;
        let signatures: u32 = end_of(CONTEXT_GLOBALS, globals + tables);
        let first_memory: u32 = end_of(signatures, types);
        let first_tag: u32 = end_of(first_memory, 2 * memories);
        let bytes: u32 = end_of(first_tag, tags);
        ContextLayout {
            tables: end_of(CONTEXT_GLOBALS, globals),
            signatures,
            memories: first_memory,
            tags: first_tag,
            bytes,
        }
    }

    /// The global's value, or its address if it [is indirect](crate::Global::is_indirect).
    #[inline]
    pub fn global(&self, index: u32) -> u32 {
        CONTEXT_GLOBALS + 8 * index
    }

    /// The address of the table's record, or of its elements if it cannot grow.
    #[inline]
    pub fn table(&self, index: u32) -> u32 {
        self.tables + 8 * index
    }

    /// The first of the words that [`TypeHierarchy::descriptor`] counts.
    pub fn descriptors(&self) -> u32 {
        self.signatures
    }

    /// The address of the memory's record.
    #[inline]
    pub fn memory(&self, index: u32) -> u32 {
        self.memories + 16 * index
    }

    /// The address of the memory's first byte, which never moves.
    #[inline]
    pub fn memory_base(&self, index: u32) -> u32 {
        self.memory(index) + 8
    }

    /// The tag's identity, which is the address of this word in the instance that defines it.
    #[inline]
    pub fn tag(&self, index: u32) -> u32 {
        self.tags + 8 * index
    }

    pub fn bytes(&self) -> u32 {
        self.bytes
    }
}

/// The entries of the helper table. Each takes the context, then the arguments listed. One that traps does not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    /// `(bytes) -> cell`
    Allocate = shoreline_ir_core::layout::ALLOCATE_HELPER as isize,
    /// `(type, segment, from, count) -> array`
    ArrayNewData,
    /// The same, from an element segment.
    ArrayNewElements,
    /// `(segment, array, to, from, count)`
    ArrayInitData,
    /// The same, from an element segment.
    ArrayInitElements,
    /// `(target, to, source, from, count)`
    ArrayCopy,
    /// `(function, slots)`, which hold the arguments and then the first result.
    CallHost,
    /// `(pages) -> former size, or -1`. This and the next three serve memory 0, if its addresses have 32 bits.
    MemoryGrow,
    /// `(to, byte, count)`
    MemoryFill,
    /// `(to, from, count)`
    MemoryCopy,
    /// `(segment, to, from, count)`
    MemoryInit,
    /// `(memory, pages) -> former size, or -1`. In this and the next three, every operand has 64 bits.
    AnyMemoryGrow,
    /// `(memory, to, byte, count)`
    AnyMemoryFill,
    /// `(target memory, source memory, to, from, count)`
    AnyMemoryCopy,
    /// `(memory, segment, to, from, count)`
    AnyMemoryInit,
    /// `(whether the memory holds the expected value, nanoseconds) -> the result of memory.atomic.wait`
    Wait,
    /// `(segment)`
    DataDrop,
    /// `(table, element, count) -> former length, or -1`
    TableGrow,
    /// `(table, to, element, count)`
    TableFill,
    /// `(target table, source table, to, from, count)`
    TableCopy,
    /// `(table, segment, to, from, count)`
    TableInit,
    /// `(segment)`
    ElementDrop,
    /// `(array, start, bits, count)`, for elements of at most a word.
    ArrayFill,
}

impl Helper {
    pub const COUNT: usize = Helper::ArrayFill as usize + 1;
}
