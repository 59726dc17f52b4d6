//! Leaving compiled code for a while: helpers, calls through code pointers, and the exceptions that come back.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Operator, Type, Value};

use super::memory::{Class, Slot};
use super::{DIRECT_OPERANDS, Helper, Reason, Translator};
use crate::layout::{context, function};

pub const ARGUMENTS: Slot = Slot::new(Class::Runtime, context::ARGUMENTS, Type::Tagged);
pub const NEW_TARGET: Slot = Slot::new(Class::Runtime, context::NEW_TARGET, Type::Tagged);
const STRESS_COUNTDOWN: Slot = Slot::new(Class::Runtime, context::STRESS_COUNTDOWN, Type::I32);
const COUNTDOWN: Slot = Slot::new(Class::Runtime, function::COUNTDOWN, Type::I32);

/// What a call that may run JavaScript calls.
#[derive(Clone, Copy)]
pub enum Callee {
    Helper(Helper),
    Code(Value),
}

impl Translator<'_> {
    pub(super) fn call_helper(&mut self, helper: Helper, ty: Type, flags: CallFlags, inputs: &[Value]) -> Value {
        self.builder.emit(Operator::call_out(Opcode::CallHelper, ty, helper as u32, flags), inputs)
    }

    /// Calls a helper on doubles.
    pub(super) fn call_pure(&mut self, helper: Helper, inputs: &[Value]) -> Value {
        self.builder.emit(Operator::numbered(Opcode::CallPure, Type::F64, helper as u32), inputs)
    }

    /// Makes a call that finishes the current instruction, and may throw or invalidate this code.
    ///
    /// An exception goes straight to a handler that has been used before. Otherwise it leaves through the frame state.
    pub(super) fn call_out(&mut self, callee: Callee, mut inputs: Vec<Value>, receiver: Option<Value>) -> Value {
        let catcher = self.catching_frame();
        let flags = if catcher.is_some() { CallFlags::Resumable } else { CallFlags::Throwing };
        inputs.push(self.state_after(receiver));
        let result = match callee {
            Callee::Helper(helper) => self.call_helper(helper, Type::Tagged, flags, &inputs),
            Callee::Code(code) => {
                inputs.insert(0, code);
                self.builder.emit(Operator::call_out(Opcode::CallCode, Type::Tagged, 0, flags), &inputs)
            }
        };
        self.shape_hints.clear();
        if let Some(depth) = catcher {
            let threw = self.is(result, value::EXCEPTION);
            self.when(threw, true, Likelihood::Unlikely, |this| {
                let inputs = [this.position(), this.state_after(receiver)];
                let exception = this.call_helper(Helper::Catch, Type::Tagged, CallFlags::Throwing, &inputs);
                this.jump_to_handler(depth, exception);
            });
        }
        result
    }

    /// Appends the first `direct` of `values` to `inputs`, padding them, and stores the others in the context.
    fn pass(&mut self, values: &[Value], direct: usize, inputs: &mut Vec<Value>) {
        for index in 0..direct {
            inputs.push(values.get(index).copied().unwrap_or_else(|| self.undefined()));
        }
        for (index, &value) in values.iter().enumerate().skip(direct) {
            let context = self.builder.context();
            self.store(context, ARGUMENTS.nth(index), value);
        }
    }

    /// Calls by the convention of functions. `receiver` is given if `this` is a new object that it is to construct.
    pub(super) fn call_function(
        &mut self,
        code: Callee,
        callee: Value,
        this: Value,
        arguments: &[Value],
        receiver: Option<Value>,
    ) -> Value {
        let mut inputs = vec![callee, this, self.int(arguments.len() as i32)];
        self.pass(arguments, function::DIRECT_ARGUMENTS, &mut inputs);
        self.call_out(code, inputs, receiver)
    }

    /// The current instruction, as helpers take it.
    fn position(&mut self) -> Value {
        self.word(u64::from(self.frame().function) << 32 | u64::from(self.frame().pc.0))
    }

    /// Has the runtime do the current instruction.
    pub(super) fn execute(&mut self) -> Value {
        let frame = self.frame();
        let operands = frame.template().code[frame.pc.index()].reads(frame.template());
        let mut inputs = vec![self.position()];
        let operands: Vec<Value> = operands.into_iter().map(|register| self.read(register)).collect();
        self.pass(&operands, DIRECT_OPERANDS, &mut inputs);
        self.call_out(Callee::Helper(Helper::Execute), inputs, None)
    }

    /// Has `helper` finish the current instruction.
    pub(super) fn call_runtime(&mut self, helper: Helper, inputs: &[Value]) -> Value {
        self.call_out(Callee::Helper(helper), inputs.to_vec(), None)
    }

    /// Has `helper` write a property, as strictly as the function asks.
    pub(super) fn write_generically(&mut self, helper: Helper, object: Value, key: Value, value: Value) {
        let strict: Value = self.int(self.frame().template().strict.into());
        self.call_runtime(helper, &[object, key, value, strict]);
    }

    /// Throws to a handler that has been used before, or to the caller if there is none.
    pub(super) fn throw(&mut self, exception: Value) {
        if let Some(depth) = self.catching_frame() {
            self.jump_to_handler(depth, exception);
        } else if self.frames.iter().any(|frame| frame.handler().is_some()) {
            self.deoptimise(Reason::Throw);
        } else {
            let inputs = [self.position(), exception];
            let marker = self.call_helper(Helper::Throw, Type::Tagged, CallFlags::Plain, &inputs);
            self.op(Opcode::Return, Type::Void, &[marker]);
        }
    }

    /// What the last [`Self::execute`] gave for the instruction's second destination.
    pub(super) fn second_result(&mut self) -> Value {
        let context = self.builder.context();
        self.load_state(context, NEW_TARGET)
    }

    /// Decrements a counter, and tells whether it has run out.
    fn decrement(&mut self, base: Value, counter: Slot) -> Value {
        let before = self.load_state(base, counter);
        let after = self.int_op(Opcode::Sub, before, 1);
        self.store(base, counter, after);
        self.compare_int(Opcode::LtS, after, 0)
    }

    /// Counts towards the outermost function's next tier.
    pub(super) fn count_down(&mut self) -> Value {
        let code = self.word(self.frames[0].profile.code);
        self.decrement(code, COUNTDOWN)
    }

    pub(super) fn stress_check(&mut self, state: Value) {
        let context = self.builder.context();
        let is_due = self.decrement(context, STRESS_COUNTDOWN);
        self.builder.emit(Operator::numbered(Opcode::DeoptIf, Type::Void, Reason::Stress as u32), &[is_due, state]);
    }
}
