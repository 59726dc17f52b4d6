//! Just enough of a runtime to execute compiled code.

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};
use shoreline_backend_x64::{entry_glue, host_call_glue, relocate};
use shoreline_ir_core::Type::{self, F32, F64, I32, I64};
use shoreline_ir_core::compiled::{DeoptItem, Location};
use shoreline_ir_core::layout::value::EXCEPTION;
use shoreline_ir_core::layout::{CONTEXT_HEADER_BYTES, CURSOR_BYTES, context_allocation_cursor};
use shoreline_ir_core::{CompiledCode, Convention, Unit};

pub const MEMORY_BYTES: usize = 1024;
pub const MEMORY_OFFSET: u32 = std::mem::offset_of!(Context, memory) as u32;
/// This helper, and function 0, hash these parameters. The last two go on the stack.
pub const MIX_HELPER: u32 = 3;
pub const MIX_PARAMETERS: [Type; 9] = [I32, I32, I32, I64, F32, F64, I64, I32, I64];
const HOST_HELPER: u32 = 4;

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub result: u64,
    pub memory: Vec<u8>,
    /// The reason and the frame state of a deoptimisation.
    pub exit: Option<(u32, Vec<u64>)>,
    /// How many calls threw.
    pub caught: u64,
}

#[repr(C)]
struct Context<'a> {
    stack_limit: usize,
    helpers: *const usize,
    memory_base: *mut u8,
    unused: u64,
    cursor: *mut u128,
    limit: *mut u128,
    memory: [u8; MEMORY_BYTES],
    cells: [u128; 2],
    code: &'a CompiledCode,
    exit: Option<(u32, Vec<u64>)>,
    /// The address of the code.
    start: usize,
    caught: u64,
}

/// WebAssembly's cursors lie before the context. They stay empty, so its allocations all take the slow path.
#[repr(C)]
struct AfterCursors<'a>([u8; CURSOR_BYTES as usize], Context<'a>);

const _: () = assert!(context_allocation_cursor(16) == CONTEXT_HEADER_BYTES);

pub fn mix(arguments: &[u64]) -> u64 {
    arguments[..MIX_PARAMETERS.len()]
        .iter()
        .fold(1, |hash: u64, word| (hash ^ word).wrapping_mul(0x9E37_79B9).rotate_left(29))
}

/// Its 64-bit result leaves junk above the `I32` that callers expect.
extern "C" fn mix_helper(_: &Context, a: u32, b: u32, c: u32, d: u64, e: f32, f: f64, g: u64, h: u32, i: u64) -> u64 {
    mix(&[a.into(), b.into(), c.into(), d, e.to_bits().into(), f.to_bits(), g, h.into(), i])
}

/// Whether function 0 throws instead of returning this, where a `Catch` follows.
pub fn throws(result: u64) -> bool {
    (result as u32).is_multiple_of(3)
}

/// It throws by returning to the landing, which restores as much as an unwinder does.
extern "C" fn host(context: &mut Context, _index: u32, slots: *mut u64) {
    // SAFETY: the glue's frame has a slot for each argument, then two saved registers, then its return address.
    let frame = unsafe { std::slice::from_raw_parts_mut(slots, MIX_PARAMETERS.len() + 3) };
    frame[0] = mix(frame);
    let return_offset = frame[frame.len() - 1] as usize - context.start;
    let landing = context.code.landings.iter().find(|landing| landing.return_offset as usize == return_offset);
    if let Some(landing) = landing.filter(|_| throws(frame[0])) {
        frame[frame.len() - 1] = (context.start + landing.landing_offset as usize) as u64;
        context.caught += 1;
    }
}

/// Leaves room for one more cell, so that allocations take the slow and the fast path in turn.
extern "C" fn allocate(context: &mut Context, _bytes: u64) -> *mut u128 {
    let cells = context.cells.as_mut_ptr_range();
    (context.cursor, context.limit) = (cells.start.wrapping_add(1), cells.end);
    cells.start
}

extern "C" fn stack_overflow(_: &Context) -> u64 {
    EXCEPTION
}

fn expand(code: &CompiledCode, items: &[DeoptItem]) -> Vec<DeoptItem> {
    let expanded = items.iter().flat_map(|&item| match item {
        DeoptItem::Shared(index) => expand(code, &code.shared_states[index as usize]),
        item => vec![item],
    });
    expanded.collect()
}

extern "C" fn deoptimise(context: &mut Context, exit: u32, frame: *const u64, registers: &[u64; 32]) -> u64 {
    let exit = &context.code.deopt_exits[exit as usize];
    let values = expand(context.code, &exit.state).into_iter().filter_map(|item| match item {
        DeoptItem::Value { location: Location::Constant(bits), .. } => Some(bits),
        DeoptItem::Value { location: Location::Register(index), .. } => Some(registers[usize::from(index)]),
        DeoptItem::Value { location: Location::Frame(offset), .. } => {
            // SAFETY: the offset names a slot of the frame that called this helper.
            Some(unsafe { *frame.byte_offset(offset as isize) })
        }
        _ => None,
    });
    context.exit = Some((exit.reason.unwrap(), values.collect()));
    0
}

/// The function, then function 0, then the entry glue, whose offset is returned too.
fn link(unit: &Unit, code: &CompiledCode) -> (ExecutableBuffer, usize) {
    let mut bytes = code.bytes.clone();
    for call in &code.relocations {
        relocate(&mut bytes, call.offset, code.bytes.len() as u32);
    }
    bytes.extend(host_call_glue(HOST_HELPER, 0, &MIX_PARAMETERS, I32).bytes);
    let entry = bytes.len();
    bytes.extend(entry_glue(&unit.parameters, unit.result).bytes);
    let mut buffer = MutableBuffer::new(bytes.len()).unwrap();
    buffer.set_len(bytes.len());
    buffer.copy_from_slice(&bytes);
    (buffer.make_exec().unwrap(), entry)
}

/// A script function must have [`MIX_PARAMETERS`].
pub fn run(unit: &Unit, code: &CompiledCode, arguments: &[u64], stack_limit: usize) -> Outcome {
    type Entry = extern "C" fn(*mut Context, *const u8, *mut u64);
    type Script = extern "C" fn(*mut Context, u64, u64, u64, u64, f32, f64, u64, u64, u64) -> u64;
    let helpers = [allocate as *const (), stack_overflow as _, deoptimise as _, mix_helper as _, host as _]
        .map(|helper| helper as usize);
    let null = std::ptr::null_mut();
    let context = Context {
        stack_limit,
        helpers: helpers.as_ptr(),
        memory_base: null,
        unused: 0,
        cursor: null.cast(),
        limit: null.cast(),
        memory: [0; MEMORY_BYTES],
        cells: [0; 2],
        code,
        exit: None,
        start: 0,
        caught: 0,
    };
    let mut whole = AfterCursors([0; CURSOR_BYTES as usize], context);
    let context = &mut whole.1;
    context.memory_base = context.memory.as_mut_ptr();
    let (buffer, entry) = link(unit, code);
    context.start = buffer.as_ptr() as usize;
    let result = if unit.convention == Convention::Wasm {
        let mut slots = [arguments, &[0]].concat();
        // SAFETY: the entry glue has this signature.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(buffer[entry..].as_ptr()) };
        entry(&raw mut *context, buffer.as_ptr(), slots.as_mut_ptr());
        slots[0]
    } else {
        // SAFETY: a script function is a System V function of the context and its parameters.
        let function = unsafe { std::mem::transmute::<*const u8, Script>(buffer.as_ptr()) };
        let [a, b, c, d, e, f, g, h, i] = *arguments.first_chunk().unwrap();
        let junk = 0xbad << 32;
        function(
            &raw mut *context,
            a | junk,
            b | junk,
            c | junk,
            d,
            f32::from_bits(e as u32),
            f64::from_bits(f),
            g,
            h | junk,
            i,
        )
    };
    Outcome { result, memory: context.memory.to_vec(), exit: context.exit.take(), caught: context.caught }
}
