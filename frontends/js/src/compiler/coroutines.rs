//! Generators and async functions: `yield`, `yield*`, `await` and `for await`, all as ordinary instructions.
//!
//! A body is generated as if it could be suspended, with a placeholder wherever it is. `resumption` then makes that so.

use std::sync::Arc;

use oxc_ast::ast::{Expression, YieldExpression};

use super::control::Exit;
use super::emitter::{Emitter, FunctionState, Label};
use super::resumption::make_resumable;
use crate::bytecode::frame_slot::{SENT, SIGNAL, STATE};
use crate::bytecode::*;

/// What the body of a coroutine needs in order to stop and go on.
pub struct Suspensions {
    pub coroutine: Coroutine,
    /// Holds the frame. The two registers after it are scratch, and all before it are set by the outer function.
    pub frame: Reg,
    /// The placeholder of each suspension: a move of the register that it gives to itself.
    pub points: Vec<Pc>,
}

impl Emitter<'_> {
    /// Ends the current function by starting a coroutine, whose body `generate` makes. That sees all registers as they
    /// are now.
    pub fn coroutine(&mut self, coroutine: Coroutine, generate: impl FnOnce(&mut Self)) {
        let (outer, mut body) = (&self.function.template, FunctionState::default());
        body.next_register = self.function.next_register;
        body.template = Template {
            name: outer.name.clone(),
            file: outer.file.clone(),
            line: outer.line,
            source: outer.source.clone(),
            kind: FunctionKind::Method,
            is_resumed: true,
            strict: outer.strict,
            is_dynamic: outer.is_dynamic,
            ..Template::default()
        };
        let (outer, offset) = (std::mem::replace(&mut self.function, body), self.offset);
        let (frame, _, _) = (self.temporary(), self.temporary(), self.temporary());
        self.function.suspensions = Some(Suspensions { coroutine, frame, points: Vec::new() });
        generate(self);
        let result = self.undefined();
        self.return_now(result);
        let mut body = std::mem::replace(&mut self.function, outer);
        let suspensions = body.suspensions.take().expect("it was set above");
        self.offset = offset;
        if self.error.is_none() {
            self.start(body.finish(), &suspensions);
        }
    }

    /// Makes the frame and the closure of `body`, and returns what the runtime makes of them.
    fn start(&mut self, mut body: Template, suspensions: &Suspensions) {
        let layout = make_resumable(&mut body, suspensions);
        let (function, scope, dst) = (self.add_child(Arc::new(body)), self.undefined(), self.integer(0));
        self.emit(Instruction::NewScope { dst: scope, parent: scope, slots: layout.slots });
        for (src, index) in [(dst, STATE)].into_iter().chain(layout.initial) {
            self.emit(Instruction::SetScoped { src, scope, depth: 0, index });
        }
        self.emit(Instruction::NewClosure { dst, function, scope, coroutine: None });
        if suspensions.coroutine != Coroutine::Async {
            self.get_named(scope, Reg::CALLEE, "prototype");
        }
        self.perform(Operation::Start(suspensions.coroutine), dst, &[dst, scope]);
        self.return_now(dst);
    }

    fn suspensions(&mut self) -> &mut Suspensions {
        self.function.suspensions.as_mut().expect("the early errors include a misplaced `yield` or `await`")
    }

    fn is_async_generator(&self) -> bool {
        self.function.suspensions.as_ref().is_some_and(|body| body.coroutine == Coroutine::AsyncGenerator)
    }

    fn get_named(&mut self, dst: Reg, object: Reg, name: &str) {
        let (name, slot) = (self.string(name), self.property_slot());
        self.emit(Instruction::GetProperty { dst, object, name, slot });
    }

    /// Stops with `value`. Once it goes on, `sent` and `signal` tell with what, and how.
    fn suspend(&mut self, why: Signal, value: Reg, sent: Reg, signal: Reg) {
        let (scope, state) = (self.suspensions().frame, self.suspensions().points.len() as i32 + 1);
        for (index, value) in [(SIGNAL, why as i32), (STATE, state)] {
            self.emit(Instruction::LoadInt { dst: scope.plus(1), value });
            self.emit(Instruction::SetScoped { src: scope.plus(1), scope, depth: 0, index });
        }
        let point: Pc = self.pc();
        self.suspensions().points.push(point);
        self.emit(Instruction::Move { dst: value, src: value });
        for (dst, index) in [(sent, SENT), (signal, SIGNAL)] {
            self.emit(Instruction::GetScoped { dst, scope, depth: 0, index, immutable: false });
        }
    }

    fn jump_on_signal(&mut self, signal: Reg, wanted: Signal, expected: bool, label: Label) {
        let wanted = self.with_temporaries(|this| this.integer(wanted as i32));
        self.jump_if_compare(CompareOp::StrictEqual, expected, signal, wanted, label);
    }

    /// Stops with `value`, and then does what it is resumed to do. A value to go on with comes to `dst`.
    fn suspend_and_obey(&mut self, why: Signal, dst: Reg, value: Reg) {
        self.with_temporaries(|this| {
            let (sent, signal, throw, next) = (this.temporary(), this.temporary(), this.label(), this.label());
            this.suspend(why, value, sent, signal);
            this.jump_on_signal(signal, Signal::Next, true, next);
            if why == Signal::Yield {
                this.jump_on_signal(signal, Signal::Throw, true, throw);
                this.exit(Exit::Return(sent));
            }
            this.bind(throw);
            this.emit(Instruction::Throw { src: sent });
            this.bind(next);
            this.copy(dst, sent);
        });
    }

    pub fn await_value(&mut self, dst: Reg, value: Reg) {
        self.suspend_and_obey(Signal::Await, dst, value);
    }

    /// Evaluates the operand of `return`, which an async generator awaits.
    pub fn returned(&mut self, argument: &Expression) -> Reg {
        if !self.is_async_generator() {
            return self.operand(argument);
        }
        let value = self.fresh(argument);
        self.await_value(value, value);
        value
    }

    pub fn yield_expression(&mut self, dst: Reg, expression: &YieldExpression) {
        let value = match &expression.argument {
            Some(argument) => self.fresh(argument),
            None => self.undefined(),
        };
        self.at(expression.span);
        if expression.delegate {
            return self.delegate(dst, value);
        }
        if self.is_async_generator() {
            self.await_value(value, value);
        }
        self.suspend_and_obey(Signal::Yield, dst, value);
    }

    /// Gives registers with the iterator of `source`, and with its `next`.
    fn get_iterator(&mut self, source: Reg, is_async: bool) -> (Reg, Reg) {
        let operation = if is_async { Operation::GetAsyncIterator } else { Operation::GetIterator };
        let (iterator, next) = (self.performed(operation, &[source]), self.temporary());
        self.get_named(next, iterator, "next");
        (iterator, next)
    }

    /// Awaits what a method of an iterator has given, if it `is_async`, and makes sure that it is an object.
    fn take_result(&mut self, result: Reg, is_async: bool) {
        if is_async {
            self.await_value(result, result);
        }
        let object = self.label();
        self.jump_if(Test::Object, true, result, object);
        self.throw_error(ErrorKind::Type, "Iterator result is not an object");
        self.bind(object);
    }

    fn jump_if_done(&mut self, result: Reg, label: Label) {
        let done = self.with_temporaries(Self::temporary);
        self.get_named(done, result, "done");
        self.jump_if(Test::Truthy, true, done, label);
    }

    /// Calls the `return` of `iterator`, if it has one.
    fn close(&mut self, iterator: Reg, is_async: bool) {
        let (result, end) = (self.temporary(), self.label());
        self.get_named(result, iterator, "return");
        self.jump_if(Test::Nullish, true, result, end);
        self.call_with(result, result, iterator, &[]);
        self.take_result(result, is_async);
        self.bind(end);
    }

    /// `yield* source`: each way in which the generator is resumed goes to the inner iterator's method of that name.
    fn delegate(&mut self, dst: Reg, source: Reg) {
        let is_async: bool = self.is_async_generator();
        let (iterator, next) = self.get_iterator(source, is_async);
        let (sent, signal, result) = (self.undefined(), self.integer(Signal::Next as i32), self.temporary());
        let [cannot_return, cannot_throw, finished, leave, end] = [(); 5].map(|()| self.label());
        self.repeat(|this| {
            let (throw, call) = (this.label(), this.label());
            this.copy(result, next);
            this.jump_on_signal(signal, Signal::Next, true, call);
            this.jump_on_signal(signal, Signal::Throw, true, throw);
            this.get_named(result, iterator, "return");
            this.jump_if(Test::Nullish, true, result, cannot_return);
            this.jump(call);
            this.bind(throw);
            this.get_named(result, iterator, "throw");
            this.jump_if(Test::Nullish, true, result, cannot_throw);
            this.bind(call);
            this.call_with(result, result, iterator, &[sent]);
            this.take_result(result, is_async);
            this.jump_if_done(result, finished);
            if is_async {
                this.get_named(result, result, "value");
            }
            this.suspend(if is_async { Signal::Yield } else { Signal::Delegate }, result, sent, signal);
        });
        self.bind(cannot_throw);
        self.close(iterator, is_async);
        self.throw_error(ErrorKind::Type, "The iterator does not provide a 'throw' method");
        self.bind(cannot_return);
        if is_async {
            self.await_value(sent, sent);
        }
        self.jump(leave);
        self.bind(finished);
        self.get_named(sent, result, "value");
        self.jump_on_signal(signal, Signal::Return, false, end);
        self.bind(leave);
        self.exit(Exit::Return(sent));
        self.bind(end);
        self.copy(dst, sent);
    }

    /// Runs what `body` generates for the register with each value of `source`, and then goes to `end`.
    pub fn for_await(&mut self, source: Reg, end: Label, body: impl FnOnce(&mut Self, Reg)) {
        let ((iterator, next), value, offset) = (self.get_iterator(source, true), self.temporary(), self.offset);
        self.repeat(|this| {
            this.call_with(value, next, iterator, &[]);
            this.take_result(value, true);
            this.jump_if_done(value, end);
            this.get_named(value, value, "value");
            let (guarded, rethrow, after) = (this.guard(|this| body(this, value)), this.label(), this.label());
            this.jump(after);
            this.offset = offset;
            // An exception is on its way, so any from closing is dropped.
            this.catch_here(guarded.start, guarded.end, guarded.value, None);
            let start: Pc = this.pc();
            this.close(iterator, true);
            this.jump(rethrow);
            this.catch_here(start, this.pc(), value, None);
            this.bind(rethrow);
            this.emit(Instruction::Throw { src: guarded.value });
            for (exit, label) in guarded.exits {
                this.bind(label);
                this.close(iterator, true);
                this.exit(exit);
            }
            this.bind(after);
        });
    }
}
