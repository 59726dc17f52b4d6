//! The interpreter's loop, with the instructions that hot code is made of.

use std::cell::Cell;
use std::ops::ControlFlow;

use shoreline_frontend_js::bytecode::{Cases, Instruction, Oddball, Pc, Reg};

use super::Frame;
use super::frame::entry;
use super::operators::record;
use crate::objects::Scope;
use crate::{JsResult, Value, Vm, tiering};

fn oddball(value: Oddball) -> Value {
    match value {
        Oddball::Undefined => Value::UNDEFINED,
        Oddball::Null => Value::NULL,
        Oddball::False => Value::FALSE,
        Oddball::True => Value::TRUE,
        Oddball::Hole => Value::HOLE,
    }
}

/// The slot `index` of the scope `depth` parents above `scope`.
#[inline(always)]
pub(crate) fn variable<'a>(mut scope: Value, mut depth: u16, index: u32) -> &'a Cell<Value> {
    loop {
        // SAFETY: the compiler only names scopes and slots that exist.
        let current = unsafe { scope.downcast::<Scope>().unwrap_unchecked() };
        if depth == 0 {
            // SAFETY: as above.
            return unsafe { current.variable(index as usize) };
        }
        scope = current.parent.get();
        depth -= 1;
    }
}

impl Vm {
    /// Runs `frame` from `start` until it returns or an exception leaves it.
    #[inline(never)]
    pub(super) fn interpret(&mut self, frame: Frame, start: Pc) -> JsResult {
        self.activate(
            &frame,
            #[inline(always)]
            |vm, position| vm.dispatch(frame, start, position),
        )
    }

    #[inline(always)]
    fn dispatch(&mut self, frame: Frame, start: Pc, position: &Cell<u32>) -> JsResult {
        let script = frame.script;
        let code = &script.template.code[..];
        let mut pc = start.index();
        loop {
            macro_rules! attempt {
                ($result:expr) => {
                    match $result {
                        Ok(value) => value,
                        Err(thrown) => {
                            pc = self.handle(&{ frame }, Pc(pc as u32), thrown)?.index();
                            continue;
                        }
                    }
                };
            }
            macro_rules! jump {
                ($target:expr) => {{
                    pc = $target.index();
                    continue;
                }};
            }
            position.set(pc as u32);
            match *entry(code, pc) {
                Instruction::Move { dst, src } => frame.set(dst, frame.get(src)),
                Instruction::LoadInt { dst, value } => frame.set(dst, Value::int(value)),
                Instruction::LoadOddball { dst, value } => frame.set(dst, oddball(value)),
                Instruction::LoadConstant { dst, constant } => frame.set(dst, frame.constant(constant)),

                Instruction::Binary { op, dst, left, right, slot } => {
                    let seen = entry(&script.types, slot.index());
                    frame.set(dst, attempt!(self.binary_recording(op, frame.get(left), frame.get(right), seen)));
                }
                Instruction::Unary { op, dst, src, slot } => {
                    frame.set(
                        dst,
                        attempt!(self.unary_recording(op, frame.get(src), entry(&script.types, slot.index()))),
                    );
                }
                Instruction::Compare { op, dst, left, right, slot } => {
                    let seen = entry(&script.types, slot.index());
                    frame.set(dst, attempt!(self.compare_recording(op, frame.get(left), frame.get(right), seen)));
                }
                Instruction::Test { test, expected, dst, src, slot } => {
                    let value = record(entry(&script.types, slot.index()), frame.get(src));
                    frame.set(dst, value.passes(test) == expected);
                }

                Instruction::Jump { target } => jump!(target),
                Instruction::JumpIf { test, expected, src, target, slot } => {
                    if record(entry(&script.types, slot.index()), frame.get(src)).passes(test) == expected {
                        jump!(target);
                    }
                }
                Instruction::JumpIfCompare { op, expected, left, right, target, slot } => {
                    let seen = entry(&script.types, slot.index());
                    if attempt!(self.compare_recording(op, frame.get(left), frame.get(right), seen)) == expected {
                        jump!(target);
                    }
                }
                Instruction::SkipCases { src, cases, slot } => {
                    if let Some(number) = record(entry(&script.types, slot.index()), frame.get(src)).as_number() {
                        let test: u32 = entry(&script.template.cases, cases.index()).test_for(number);
                        jump!(Cases::position(Pc(pc as u32), test));
                    }
                }
                Instruction::LoopHeader { .. } => {
                    if script.spend() {
                        attempt!(self.check_memory());
                        match tiering::enter_loop(self, &{ frame }, Pc(pc as u32)) {
                            ControlFlow::Break(result) => return result,
                            ControlFlow::Continue(next) => jump!(next),
                        }
                    }
                }
                Instruction::Return { src } => return Ok(frame.get(src)),
                Instruction::CheckInitialized { src, name } => {
                    if frame.get(src).is_hole() {
                        attempt!(Err(self.uninitialized_error(frame.name(name))))
                    }
                }

                Instruction::LoadScope { dst } => frame.set(dst, frame.callee().scope.get()),
                Instruction::NewScope { dst, parent, slots } => {
                    frame.set(dst, self.new_scope(frame.get(parent), slots))
                }
                Instruction::GetScoped { dst, scope, depth, index, .. } => {
                    frame.set(dst, variable(frame.get(scope), depth, index).get());
                }
                Instruction::SetScoped { src, scope, depth, index } => {
                    variable(frame.get(scope), depth, index).set(frame.get(src));
                }
                Instruction::GetGlobal { dst, global, or_undefined } => {
                    let cell = *entry(&script.globals, global.index());
                    let value = cell.value.get();
                    frame.set(dst, if value.is_hole() { attempt!(self.get_global(cell, or_undefined)) } else { value });
                }
                Instruction::SetGlobal { global, src } => {
                    let cell = *entry(&script.globals, global.index());
                    if cell.varies.get() {
                        cell.value.set(frame.get(src));
                    } else {
                        attempt!(self.set_global(cell, frame.get(src), script.template.strict));
                    }
                }

                Instruction::GetProperty { dst, object, name, slot } => {
                    let cache = entry(&script.properties, slot.index());
                    frame.set(dst, attempt!(self.get_property(cache, frame.get(object), frame.name(name))));
                }
                Instruction::SetProperty { object, name, src, slot } => {
                    let (cache, strict) = (entry(&script.properties, slot.index()), script.template.strict);
                    attempt!(self.set_property(cache, frame.get(object), frame.name(name), frame.get(src), strict));
                }
                Instruction::GetElement { dst, object, key, slot } => {
                    let cache = entry(&script.elements, slot.index());
                    frame.set(dst, attempt!(self.get_element(cache, frame.get(object), frame.get(key))));
                }
                Instruction::SetElement { object, key, src, slot } => {
                    let (cache, strict) = (entry(&script.elements, slot.index()), script.template.strict);
                    attempt!(self.set_element(cache, frame.get(object), frame.get(key), frame.get(src), strict));
                }

                Instruction::NewClosure { dst, function, scope, .. } => {
                    frame.set(dst, self.new_closure(*entry(&script.children, function.index()), frame.get(scope)));
                }
                Instruction::Call { dst, base, count, slot } => {
                    let (this, arguments) = (frame.get(base.plus(1)), frame.run(base.plus(2), count));
                    let result = match frame.get(base).as_function() {
                        Some(callee) => {
                            self.call_recording(entry(&script.calls, slot.index()), callee, this, arguments)
                        }
                        None => Err(self.callee_error(&{ frame }, pc, base, "function")),
                    };
                    frame.set(dst, attempt!(result));
                }
                Instruction::CoerceThis => {
                    if !frame.get(Reg::THIS).is_object() {
                        frame.set(Reg::THIS, attempt!(self.coerce_this(frame.get(Reg::THIS))));
                    }
                }
                Instruction::IteratorNext { dst, state, done, slot } => {
                    let mut iteration = [frame.get(state), frame.get(state.plus(1))];
                    let next = self.step_recording(entry(&script.elements, slot.index()), &mut iteration);
                    frame.set(state.plus(1), iteration[1]);
                    match attempt!(next) {
                        Some(value) => frame.set(dst, value),
                        None => jump!(done),
                    }
                }
                _ => attempt!(self.execute_rare(&{ frame }, pc)),
            }
            pc += 1;
        }
    }
}
