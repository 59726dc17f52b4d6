//! Interpreter frames: runs of registers on a stack of their own, all of which the collector takes for roots.

use std::cell::Cell;
use std::mem::MaybeUninit;

use shoreline_frontend_js::bytecode::{ConstantId, Pc, Reg};

use super::Script;
use crate::heap::{Gc, Tracer};
use crate::objects::{Function, Key};
use crate::tiering::Activity;
use crate::{JsResult, Thrown, Value, Vm, tiering};

pub(crate) const STACK_REGISTERS: usize = 1 << 21;

/// Frames are not cleared. Instead each collection gives up what lies above the top, and that is cleared when it is used
/// again. So whatever a new frame finds in its registers is at worst a value that has been kept alive for too long.
pub(crate) struct Registers {
    /// Its pages are not touched until they are used.
    stack: Box<[MaybeUninit<Value>]>,
    top: usize,
    /// Everything below this is a value that was alive at the last collection or has been made since, or the hole.
    high_water: usize,
}

impl Registers {
    pub(crate) fn new() -> Self {
        Self { stack: Box::new_uninit_slice(STACK_REGISTERS), top: 0, high_water: 0 }
    }

    /// Raises the high-water mark to `top`, unless that is beyond the stack.
    #[cold]
    fn reach(&mut self, top: usize) -> bool {
        if top > STACK_REGISTERS {
            return false;
        }
        // SAFETY: the range is within the stack, nothing refers to the part above the top, and zeroes are holes.
        unsafe { self.stack.as_mut_ptr().add(self.high_water).write_bytes(0, top - self.high_water) };
        self.high_water = top;
        true
    }

    pub(crate) fn trace(&mut self, tracer: &mut Tracer) {
        let base = self.stack.as_mut_ptr().cast::<Value>();
        // SAFETY: the top is not above the high-water mark.
        tracer.values((0..self.top).map(|index| unsafe { base.add(index).read() }));
        self.high_water = self.top;
    }
}

/// A running function.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub script: &'a Script,
    pub registers: &'a [Cell<Value>],
    pub new_target: Value,
}

/// An entry of one of a function's tables, which its bytecode only ever indexes within bounds.
#[inline(always)]
pub(super) fn entry<T>(table: &[T], index: usize) -> &T {
    debug_assert!(index < table.len());
    // SAFETY: the compiler sizes each table by the indices that it hands out.
    unsafe { table.get_unchecked(index) }
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn get(&self, register: Reg) -> Value {
        entry(self.registers, register.index()).get()
    }

    #[inline(always)]
    pub(super) fn set(&self, register: Reg, value: impl Into<Value>) {
        entry(self.registers, register.index()).set(value.into());
    }

    /// The `count` registers from `first`, for one instruction to read.
    #[inline(always)]
    pub(super) fn run(&self, first: Reg, count: u16) -> &'a [Value] {
        let registers = self.registers.get(first.index()..first.index() + usize::from(count)).unwrap_or_default();
        // SAFETY: a cell has the layout of its value, and only the frame's own instructions write its registers.
        unsafe { std::slice::from_raw_parts(registers.as_ptr().cast(), registers.len()) }
    }

    #[inline(always)]
    pub(super) fn constant(&self, constant: ConstantId) -> Value {
        entry(&self.script.constants, constant.index()).get()
    }

    #[inline(always)]
    pub(super) fn name(&self, constant: ConstantId) -> Key {
        Key::from_constant(self.constant(constant))
    }

    #[inline(always)]
    pub fn callee(&self) -> Gc<Function> {
        self.get(Reg::CALLEE).as_function().expect("register 0 is never written")
    }
}

impl Vm {
    /// Runs `action` with `count` registers, whose contents are unspecified.
    #[inline(always)]
    pub(crate) fn with_registers(
        &mut self,
        count: usize,
        action: impl FnOnce(&mut Self, &mut [Value]) -> JsResult,
    ) -> JsResult {
        let (base, top) = (self.interpreter.registers.top, self.interpreter.registers.top + count);
        if top > self.interpreter.registers.high_water && !self.interpreter.registers.reach(top) {
            return Err(self.stack_overflow());
        }
        self.interpreter.registers.top = top;
        // SAFETY: the range is within the stack, which never moves, and is handed to no one else until it is popped.
        let registers = unsafe {
            std::slice::from_raw_parts_mut(self.interpreter.registers.stack.as_mut_ptr().add(base).cast(), count)
        };
        let result = action(self, registers);
        self.interpreter.registers.top = base;
        result
    }

    /// Runs a function, in compiled code if tiering wishes.
    #[inline]
    pub(crate) fn enter(
        &mut self,
        callee: Gc<Function>,
        script: &Script,
        this: Value,
        arguments: &[Value],
        new_target: Value,
    ) -> JsResult {
        if script.is_class() && new_target.is_undefined() {
            return Err(self.class_call_error(script));
        }
        script.invocations.set(script.invocations.get().saturating_add(1));
        if script.spend() {
            self.check_memory()?;
            if let Some(result) = tiering::enter(self, callee, this, arguments, new_target) {
                return result;
            }
        }
        let template = &*script.template;
        self.with_registers(template.registers.into(), |vm, registers| {
            let frame = Frame { script, registers: Cell::from_mut(registers).as_slice_of_cells(), new_target };
            frame.set(Reg::CALLEE, callee);
            frame.set(Reg::THIS, this);
            for index in 0..template.parameters {
                let argument = arguments.get(usize::from(index)).copied().unwrap_or(Value::UNDEFINED);
                frame.set(Reg::FIRST_PARAMETER.plus(index), argument);
            }
            if let Some(register) = template.arguments {
                frame.set(register, vm.new_arguments(arguments, callee.into()));
            }
            if let Some(register) = template.rest {
                frame.set(register, vm.new_array(arguments.get(template.parameters.into()..).unwrap_or_default()));
            }
            vm.doing(Activity::interpreting(script), |vm| vm.interpret(frame, Pc(0)))
        })
    }

    #[cold]
    fn class_call_error(&mut self, script: &Script) -> Thrown {
        self.type_error(format_args!("Class constructor {} cannot be invoked without 'new'", script.template.name))
    }

    /// Finishes a function from the instruction at `pc`, or, with `thrown`, as if that instruction had thrown.
    pub(crate) fn resume(
        &mut self,
        registers: &[Value],
        new_target: Value,
        pc: Pc,
        thrown: Option<Thrown>,
    ) -> JsResult {
        let code = registers[Reg::CALLEE.index()].as_function().expect("register 0 is the callee").code();
        let script = code.script().expect("only scripts have frames");
        self.with_registers(script.template.registers.into(), |vm, fresh| {
            fresh[..registers.len()].copy_from_slice(registers);
            let frame = Frame { script, registers: Cell::from_mut(fresh).as_slice_of_cells(), new_target };
            let pc = thrown.map_or(Ok(pc), |thrown| vm.handle(&frame, pc, thrown))?;
            vm.doing(Activity::interpreting(script), |vm| vm.interpret(frame, pc))
        })
    }

    /// Delivers the exception of the instruction at `pc` to the frame's handler, and returns where that starts.
    #[cold]
    pub(crate) fn handle(&mut self, frame: &Frame, pc: Pc, thrown: Thrown) -> JsResult<Pc> {
        self.note_throw_site(frame.callee().code().id, pc);
        let handler = frame.script.template.handler_at(pc).ok_or(thrown)?;
        frame.set(handler.exception, self.catch(thrown)?);
        Ok(handler.target)
    }
}
