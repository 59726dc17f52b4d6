//! Entering and leaving compiled code.

use std::ops::Range;

use shoreline_frontend_js::bytecode::Pc;
use shoreline_frontend_js::feedback::Assumption;

use crate::heap::{Gc, Tracer};
use crate::interpreter::Frame;
use crate::objects::Function;
use crate::{JsResult, Value, Vm};

/// What the machine keeps about compiled code.
#[derive(Default)]
pub(crate) struct Tiering {}

impl Tiering {
    /// Marks the roots in `stack`, the native stack in use, and those of compiled code.
    pub(crate) fn trace(&self, tracer: &mut Tracer, stack: Range<usize>) {
        tracer.native_frames(stack);
    }
}

/// What a function keeps about its compiled code.
#[derive(Default)]
pub(crate) struct FunctionState {}

/// What compiled code calls for a function that has no code of its own.
pub(crate) fn default_entry(_vm: &Vm) -> usize {
    0
}

/// The function's `budget` is used up. Runs it, or returns `None` to have it interpreted.
pub(crate) fn enter(
    _vm: &mut Vm,
    function: Gc<Function>,
    _this: Value,
    _arguments: &[Value],
    _new_target: Value,
) -> Option<JsResult> {
    function.code().script()?.budget.set(i32::MAX);
    None
}

/// The function's `budget` is used up at the loop header `pc`. Finishes the function, or returns `None` to go on.
pub(crate) fn enter_loop(_vm: &mut Vm, frame: &Frame, _pc: Pc) -> Option<JsResult> {
    frame.script.budget.set(i32::MAX);
    None
}

pub(crate) fn invalidate(_vm: &mut Vm, _assumption: Assumption) {}
