//! Where things lie in memory, as generated code and the runtimes must agree.
//!
//! Every context, of a WebAssembly instance or of a script, starts with the header below, which is all that the
//! backend reads of it. The rest of a context, and every object, is laid out by its frontend.

pub mod allocation;
pub mod reference;
pub mod value;

/// The lowest address that the stack pointer may reach.
pub const CONTEXT_STACK_LIMIT: u32 = 0;
/// The address of the table of helpers, 8 bytes each.
pub const CONTEXT_HELPERS: u32 = 8;
/// WebAssembly: the address of linear memory, which never moves.
pub const CONTEXT_MEMORY_BASE: u32 = 16;
/// WebAssembly: the address of the routine that a `Throw` calls, with the exception as its argument.
pub const CONTEXT_THROW: u32 = 24;
pub const CONTEXT_HEADER_BYTES: u32 = 32;

/// The largest cell that an `Allocate` may ask for.
pub const MAX_INLINE_ALLOCATION: u32 = 512;

/// Where a context with a collected heap keeps the cursor for cells of `bytes`, a multiple of 16. Its limit is the next word.
pub const fn context_allocation_cursor(bytes: u32) -> u32 {
    CONTEXT_HEADER_BYTES + bytes - 16
}

/// A WebAssembly context keeps its cursors in this many bytes before its address, where they displace nothing.
pub const CURSOR_BYTES: u32 = 16 * allocation::SIZE_CLASSES as u32;

/// `fn(context, bytes) -> cell`, for when the cursor would pass its limit.
pub const ALLOCATE_HELPER: u32 = 0;
/// JavaScript: `fn(context) -> value::EXCEPTION`, for when the stack is used up.
pub const STACK_OVERFLOW_HELPER: u32 = 1;
/// JavaScript: `fn(context, exit, frame_pointer, registers, code) -> value`. It finishes the function in the
/// interpreter, and the optimised frame then returns that value. `exit` indexes the deoptimisation exits of the function
/// in which the address `code` lies.
pub const DEOPTIMISE_HELPER: u32 = 2;
