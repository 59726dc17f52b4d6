//! The boundary with machine code: going in, coming out, and the frames in between.
//!
//! Compiled frames keep a chain of frame pointers; the runtime's need not. So each call out of compiled code goes through
//! a small *exit frame*, and those are linked from the context. From an exit frame, the chain leads through a run of
//! compiled frames to the [`enter`] that began it.

use std::mem::offset_of;

use shoreline_frontend_js::layout::context::{self, MAX_ARGUMENTS};
use shoreline_frontend_js::layout::function::DIRECT_ARGUMENTS;
use shoreline_ir_core::Type;
use shoreline_ir_core::compiled::Location;
use shoreline_ir_core::layout::value::EXCEPTION;
use shoreline_runtime_code::machine::{self, FrameRecord};

use super::Activity;
use super::code::Compiled;
use crate::heap::{Gc, Tracer};
use crate::interpreter::Frame;
use crate::objects::Function;
use crate::{JsResult, Thrown, Value, Vm};

/// The end of the context: what passes between compiled code and the runtime besides registers.
#[repr(C)]
pub(crate) struct Linkage {
    pub(super) stress_countdown: i32,
    pub(super) new_target: Value,
    pub(super) arguments: [Value; MAX_ARGUMENTS],
    /// The innermost exit frame, or null.
    pub(super) exit_frame: *mut FrameRecord,
}

/// Where the context has the innermost exit frame.
pub(super) const EXIT_FRAME: usize = offset_of!(Vm, context.linkage.exit_frame);

const _: () = {
    assert!(offset_of!(Vm, context.linkage.stress_countdown) == context::STRESS_COUNTDOWN as usize);
    assert!(offset_of!(Vm, context.linkage.new_target) == context::NEW_TARGET as usize);
    assert!(offset_of!(Vm, context.linkage.arguments) == context::ARGUMENTS as usize);
};

impl Linkage {
    pub(crate) fn new() -> Self {
        let arguments = [Value::UNDEFINED; MAX_ARGUMENTS];
        Self { stress_countdown: 0, new_target: Value::UNDEFINED, arguments, exit_frame: std::ptr::null_mut() }
    }

    /// Compiled code may read these after it has allocated.
    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.arguments.into_iter().chain([self.new_target]));
    }
}

/// The address of a function that calls `$helper` from within an exit frame, with the same arguments.
macro_rules! through_exit_frame {
    ($helper:path) => {
        shoreline_runtime_code::machine::exit_frame_around!($helper, $crate::tiering::native::EXIT_FRAME)
    };
}
pub(super) use through_exit_frame;

/// Calls `code` with the other six arguments, from the frame to which [`abandon_frames`] returns.
#[inline(always)]
unsafe fn enter(vm: *mut Vm, a: u64, b: u64, c: u64, d: u64, e: u64, code: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let before: Activity = (*vm).turn_to(Activity::RUNNING_CODE);
        let result: u64 = machine::call_with_frame(vm.cast(), a, b, c, d, e, code);
        (*vm).turn_to(before);
        result
    }
}

/// The value with these bits, which compiled code or a snapshot had from the machine.
pub(super) fn value(bits: u64) -> Value {
    // SAFETY: what compiled code holds is on the stack, and what a snapshot mentions is pinned.
    unsafe { Value::from_bits(bits) }
}

pub(super) fn encode(result: JsResult) -> u64 {
    result.map_or(EXCEPTION, Value::bits)
}

pub(super) fn decode(bits: u64) -> JsResult {
    if bits == EXCEPTION { Err(Thrown(())) } else { Ok(value(bits)) }
}

/// Calls the code at `entry`, which was compiled for calls of `callee`.
#[inline(always)]
pub(super) fn call(
    vm: &mut Vm,
    entry: usize,
    callee: Gc<Function>,
    this: Value,
    arguments: &[Value],
    new_target: Value,
) -> JsResult {
    let direct = |index: usize| arguments.get(index).unwrap_or(&Value::UNDEFINED).bits();
    for (index, &argument) in arguments.iter().enumerate().skip(DIRECT_ARGUMENTS) {
        vm.context.linkage.arguments[index] = argument;
    }
    vm.context.linkage.new_target = new_target;
    // SAFETY: the code lives as long as the machine, and follows the convention of functions.
    decode(unsafe {
        enter(vm, callee.value().bits(), this.bits(), arguments.len() as u64, direct(0), direct(1), entry)
    })
}

/// Runs the code at `entry`, which was compiled for the loop that `frame` is at.
pub(super) fn take_over(vm: &mut Vm, entry: usize, frame: &Frame) -> JsResult {
    // SAFETY: the code lives as long as the machine, and reads only registers that the function has.
    decode(unsafe { enter(vm, frame.registers.as_ptr() as u64, 0, 0, 0, 0, entry) })
}

/// Makes the `innermost` compiled frames whose code is `chosen` deoptimise when their calls return.
pub(super) fn redirect_returns(vm: &Vm, mut innermost: usize, chosen: impl Fn(&Compiled) -> bool) {
    let mut exit_frame = vm.context.linkage.exit_frame;
    while !exit_frame.is_null() {
        let mut record = exit_frame;
        // SAFETY: exit frames are live, and so is the caller of a live frame; a compiled caller has a frame record.
        // The lazy exit of a call expects to be returned to in place of what follows the call.
        unsafe {
            while let Some(code) = vm.tiering.library.containing((*record).return_address) {
                if let Some(exit) = code.lazy_exit((*record).return_address).filter(|_| chosen(code)) {
                    (*record).return_address = exit;
                }
                innermost -= 1;
                if innermost == 0 {
                    return;
                }
                record = (*record).caller;
            }
            exit_frame = exit_frame.cast::<*mut FrameRecord>().sub(1).read();
        }
    }
}

/// Visits the calls that compiled code is making, from the inside out, while `visit` gives true. It gets the code, the
/// address of the callee's frame record, and the return address.
pub(super) fn each_call(vm: &Vm, mut visit: impl FnMut(&Compiled, usize, usize) -> bool) {
    let mut exit_frame = vm.context.linkage.exit_frame;
    while !exit_frame.is_null() {
        let mut record = exit_frame;
        // SAFETY: as in `redirect_returns`.
        unsafe {
            while let Some(code) = vm.tiering.library.containing((*record).return_address) {
                if !visit(code, record as usize, (*record).return_address) {
                    return;
                }
                record = (*record).caller;
            }
            exit_frame = exit_frame.cast::<*mut FrameRecord>().sub(1).read();
        }
    }
}

/// Makes the running helper return straight to the runtime, past the compiled frames that called it. This is for
/// stopping the program where there is no frame state to leave through.
pub(super) fn abandon_frames(vm: &Vm) {
    let exit_frame = vm.context.linkage.exit_frame;
    // SAFETY: as in `redirect_returns`. The chain ends in `enter`, which needs only its own frame pointer back.
    unsafe {
        while vm.tiering.library.containing((*exit_frame).return_address).is_some() {
            *exit_frame = *(*exit_frame).caller;
        }
    }
}

/// The machine's state at a deoptimisation exit.
#[derive(Clone, Copy)]
pub(super) struct ExitState {
    pub frame_pointer: *const u8,
    pub registers: *const u64,
}

impl ExitState {
    /// The result of the call that has just returned.
    pub const RESULT: Location = Location::Register(machine::RESULT_REGISTER);

    /// The bits at a location of the exit's own table.
    pub fn read(self, location: Location, ty: Type) -> u64 {
        // SAFETY: the exit saved the registers that its table names, and its frame is still there.
        let bits = unsafe {
            match location {
                Location::Register(index) => self.registers.add(index.into()).read(),
                Location::Frame(offset) => self.frame_pointer.offset(offset as isize).cast::<u64>().read_unaligned(),
                Location::Constant(bits) => bits,
            }
        };
        if matches!(ty, Type::I32 | Type::F32) { bits & u64::from(u32::MAX) } else { bits }
    }
}

/// Writes the low `bytes` of `bits` to a field of a cell that is being rebuilt.
pub(super) fn write_field(cell: usize, offset: u32, bytes: u32, bits: u64) {
    // SAFETY: the cell has the size that the compiled code would have given it, and the field is one that it stored.
    unsafe {
        std::ptr::copy_nonoverlapping(bits.to_le_bytes().as_ptr(), (cell + offset as usize) as *mut u8, bytes as usize)
    }
}
