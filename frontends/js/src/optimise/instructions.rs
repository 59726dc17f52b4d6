//! One instruction at a time: control flow, variables and literals here, the rest in their own modules.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{Likelihood, Opcode, Type, Value};

use super::frame::Content;
use super::memory::{CLOSURE_SCOPE, Named, PARENT};
use super::{Helper, Reason, Translator};
use crate::bytecode::{ConstantId, Instruction, Oddball, Operation, Pc, Reg, Test, UnaryOp};
use crate::feedback::{FunctionFeedback, GlobalFeedback, Location, Seen};
use crate::layout::cache::Place;
use crate::snapshot::{KnownKind, Profile};

impl Translator<'_> {
    pub(super) fn instruction(&mut self, instruction: Instruction, profile: &Profile) {
        let feedback = &profile.feedback;
        match instruction {
            Instruction::Move { dst, src } if self.frame().content(src) == Content::Arguments => {
                self.frame_mut().bind(dst, Content::Arguments);
            }
            Instruction::Jump { target } => {
                let label = self.edge(target);
                self.builder.jump(label);
            }
            Instruction::JumpIf { test, expected, src, target, slot } => {
                let value = self.read(src);
                self.branch_on_test(test, value, feedback.types[slot.index()], expected, target);
            }
            Instruction::JumpIfCompare { op, expected, left, right, target, slot } => {
                let condition = self.comparison(op, left, right, feedback.types[slot.index()]);
                self.branch(condition, expected, target);
            }
            Instruction::SkipCases { src, cases, slot } => {
                self.skip_cases(src, &feedback.template.cases[cases.index()], feedback.types[slot.index()]);
            }
            Instruction::LoopHeader { end } if self.resumes_before(end) => {}
            Instruction::LoopHeader { end } => self.loop_header(end),
            Instruction::Return { src } => self.leave(src),
            Instruction::Throw { src } => {
                let exception = self.read(src);
                self.throw(exception);
            }
            Instruction::ThrowError { .. } | Instruction::Unsupported { .. } => _ = self.deoptimise(Reason::Throw),
            Instruction::CheckInitialized { src, .. } => {
                let value = self.read(src);
                let is_hole = self.is(value, value::HOLE);
                self.require(is_hole, false, Reason::Throw);
            }
            Instruction::IteratorOpen { state, src, slot } => {
                self.open_iterator(state, src, &feedback.elements[slot.index()])
            }
            Instruction::IteratorNext { dst, state, done, slot } => {
                self.advance_iterator(dst, state, done, &feedback.elements[slot.index()])
            }
            _ => {
                let fast = self.unconditional(instruction, feedback);
                let fast = fast.or_else(|| self.may_speculate().then(|| self.speculative(instruction, feedback))?);
                let result = fast.unwrap_or_else(|| self.generic(instruction, feedback));
                instruction.destination().into_iter().for_each(|dst| self.write(dst, result));
            }
        }
    }

    fn generic(&mut self, instruction: Instruction, feedback: &FunctionFeedback) -> Value {
        match instruction {
            Instruction::GetProperty { object, name, slot, .. } if feedback.properties[slot.index()].generic => {
                let object: Value = self.read(object);
                self.get_any_property(object, feedback.constants[name.index()], &feedback.properties[slot.index()])
            }
            Instruction::SetProperty { object, name, src, slot } if feedback.properties[slot.index()].generic => {
                let (object, value) = (self.read(object), self.read(src));
                self.set_any_property(object, feedback.constants[name.index()], value)
            }
            Instruction::GetElement { object, key, slot, .. } if feedback.elements[slot.index()].generic => {
                let (object, key) = (self.read(object), self.read(key));
                self.get_any_element(object, key, &feedback.elements[slot.index()])
            }
            Instruction::SetElement { object, key, src, slot } if feedback.elements[slot.index()].generic => {
                let operands: [Value; 3] = [object, key, src].map(|register| self.read(register));
                self.set_any_element(operands, &feedback.elements[slot.index()])
            }
            _ => self.execute(),
        }
    }

    /// The fast forms that cannot keep failing. An instruction without a result gives any value.
    fn unconditional(&mut self, instruction: Instruction, feedback: &FunctionFeedback) -> Option<Value> {
        Some(match instruction {
            Instruction::Move { src, .. } => self.read(src),
            Instruction::LoadInt { value, .. } => self.tagged(value::from_int32(value)),
            Instruction::LoadConstant { constant, .. } => self.tagged(feedback.constants[constant.index()]),
            Instruction::LoadOddball { value, .. } => self.tagged(match value {
                Oddball::Undefined => value::UNDEFINED,
                Oddball::Null => value::NULL,
                Oddball::False => value::FALSE,
                Oddball::True => value::TRUE,
                Oddball::Hole => value::HOLE,
            }),
            Instruction::Test { test, expected, src, slot, .. } => {
                let value = self.read(src);
                let holds = self.test(test, value, feedback.types[slot.index()]);
                let outcome = if expected { holds } else { self.not(holds) };
                self.tag_boolean(outcome)
            }
            Instruction::Compare { op, left, right, slot, .. } => {
                let condition = self.comparison(op, left, right, feedback.types[slot.index()]);
                self.tag_boolean(condition)
            }
            Instruction::LoadNewTarget { .. } => self.frame().new_target.unwrap_or_else(|| self.undefined()),
            Instruction::Call { base, count, slot, .. } => self.call(base, count, &feedback.calls[slot.index()]),
            Instruction::Construct { base, count, slot, .. } => {
                self.construct(base, count, &feedback.calls[slot.index()])
            }
            Instruction::CallSpread { base, construct: true, .. } => self.forward_to_constructor(base)?,
            Instruction::In { key, object, .. } if feedback.template.is_builtin => {
                let (array, key) = (self.read(object), self.read(key));
                self.has_element(array, key)
            }
            Instruction::In { key, object, is_operator, .. } => {
                let (object, key) = (self.read(object), self.read(key));
                self.has_property(
                    if is_operator { Helper::Contains } else { Helper::StillHas },
                    object,
                    key,
                    Place::Inherited,
                )
            }
            Instruction::Unary { op: UnaryOp::TypeOf, src, .. } => {
                let value: Value = self.read(src);
                self.type_of(value)
            }
            Instruction::EnumerateKeys { src, .. } => {
                let object: Value = self.read(src);
                self.call_runtime(Helper::EnumerateKeys, &[object])
            }
            Instruction::IteratorClose { state, .. } => {
                let assumption = self.heap.standard_iterators()?;
                self.assume(&[assumption]);
                let position = self.read(state.plus(1));
                let is_indexed = self.op(Opcode::IsNumber, Type::I32, &[position]);
                self.when(is_indexed, false, Likelihood::Unknown, |this| _ = this.execute());
                position
            }
            Instruction::GetGlobal { global, .. } => self.get_global(feedback.globals[global.index()])?,
            Instruction::SetGlobal { global, src } => self.set_global(feedback.globals[global.index()], src)?,
            _ => return self.scope_access(instruction).or_else(|| self.literal(instruction, feedback)),
        })
    }

    fn speculative(&mut self, instruction: Instruction, feedback: &FunctionFeedback) -> Option<Value> {
        let key = |name: ConstantId| feedback.constants[name.index()];
        match instruction {
            Instruction::Binary { op, left, right, slot, .. } => {
                self.binary(op, left, right, feedback.types[slot.index()])
            }
            Instruction::Unary { op, src, slot, .. } => self.unary(op, src, feedback.types[slot.index()]),
            Instruction::GetProperty { object, name, slot, .. } => {
                self.get_property(object, object, key(name), &feedback.properties[slot.index()])
            }
            Instruction::GetSuper { home, this, name, slot, .. } => {
                self.get_property(home, this, key(name), &feedback.properties[slot.index()])
            }
            Instruction::SetProperty { object, name, src, slot }
            | Instruction::DefineField { object, name, src, slot } => {
                self.set_property(object, key(name), src, &feedback.properties[slot.index()])
            }
            Instruction::GetPrivate { object, key, slot, .. } => {
                let site = &feedback.properties[slot.index()];
                let key = self.private_key(key, site)?;
                self.get_property(object, object, key, site)
            }
            Instruction::SetPrivate { object, key, src, slot }
            | Instruction::DefinePrivate { object, key, src, slot } => {
                let site = &feedback.properties[slot.index()];
                let key = self.private_key(key, site)?;
                self.set_property(object, key, src, site)
            }
            Instruction::GetElement { object, key, slot, .. } => {
                self.get_element(object, key, &feedback.elements[slot.index()])
            }
            Instruction::SetElement { object, key, src, slot } => {
                self.set_element(object, key, src, &feedback.elements[slot.index()])
            }
            Instruction::InstanceOf { value, constructor, slot, .. } => {
                self.instance_of(value, constructor, &feedback.calls[slot.index()])
            }
            Instruction::Append { array, src } => {
                let (array, value) = (self.read(array), self.read(src));
                Some(self.append(array, value))
            }
            Instruction::Perform { operation: Operation::ToList, first, .. } => self.list_to_spread(first),
            Instruction::CallSpread { base, construct: false, .. } => {
                let [callee, this, list] = [0, 1, 2].map(|offset| self.read(base.plus(offset)));
                self.call_with_list(callee, this, list, Self::execute)
            }
            Instruction::GetPrototype { object, .. } if self.failures() == 0 => {
                let object = self.read(object);
                let known = self.known(object)?;
                self.require_shape(object, known.shape);
                Some(self.tagged(known.prototype))
            }
            Instruction::CoerceThis => {
                let this = self.read(Reg::THIS);
                (self.failures() == 0 && self.bits(this) != Some(value::UNDEFINED)).then(|| {
                    self.require_object(this);
                    this
                })
            }
            _ => None,
        }
    }

    /// Goes to `target` if `condition` is `when`.
    pub(super) fn branch(&mut self, condition: Value, when: bool, target: Pc) {
        if self.bits(condition).is_none_or(|known| (known != 0) == when) {
            let label = self.edge(target);
            self.jump_if(condition, when, label, Likelihood::Unknown);
        }
    }

    fn loop_header(&mut self, end: Pc) {
        self.open_loop(end);
        if self.request.counts_towards_next_tier {
            let is_hot = self.count_down();
            self.require(is_hot, false, Reason::Promote);
        }
    }

    fn leave(&mut self, src: Reg) {
        let result = self.read(src);
        if self.frames.len() == 1 {
            self.op(Opcode::Return, Type::Void, &[result]);
        } else if self.frame().is_last_path() {
            self.frame_mut().result = Some(result);
        } else {
            let returns =
                self.frame().returns.unwrap_or_else(|| (self.builder.label(), self.builder.variable(Type::Tagged)));
            self.frame_mut().returns = Some(returns);
            self.builder.set(returns.1, result);
            self.builder.jump(returns.0);
        }
    }

    /// Whether `value` is an object, as a value.
    pub(super) fn is_object(&mut self, value: Value) -> Value {
        self.test(Test::Object, value, Seen::NOTHING)
    }

    fn get_global(&mut self, global: GlobalFeedback) -> Option<Value> {
        match global {
            GlobalFeedback::Generic => self.unreached_global(),
            GlobalFeedback::Constant { value, assumption } => {
                self.assume(&[assumption]);
                Some(self.tagged(value))
            }
            GlobalFeedback::Mutable { address, assumption } => {
                self.assume(&[assumption]);
                let (cell, slot) = (self.word(address), self.named_slot(Named::Global(address), 0));
                Some(self.load_state(cell, slot))
            }
        }
    }

    fn set_global(&mut self, global: GlobalFeedback, src: Reg) -> Option<Value> {
        let GlobalFeedback::Mutable { address, assumption } = global else { return self.unreached_global() };
        self.assume(&[assumption]);
        let (value, cell, slot) = (self.read(src), self.word(address), self.named_slot(Named::Global(address), 0));
        self.store(cell, slot, value);
        Some(value)
    }

    /// A global that needs the runtime is most often one that has yet to be defined or changed.
    fn unreached_global(&mut self) -> Option<Value> {
        (self.history().unreached < 2).then(|| self.deoptimise(Reason::Unreached))
    }

    /// The scope `depth` parents above that in `register`.
    fn ancestor(&mut self, register: Reg, depth: u16) -> Value {
        let start = self.read(register);
        (0..depth).fold(start, |scope, _| match self.known_kind(scope) {
            Some(KnownKind::Scope { parent }) => self.tagged(parent),
            _ => self.load(scope, PARENT),
        })
    }

    fn scope_access(&mut self, instruction: Instruction) -> Option<Value> {
        Some(match instruction {
            Instruction::LoadScope { .. } => {
                let callee = self.read(Reg::CALLEE);
                match self.known_kind(callee) {
                    Some(KnownKind::Closure { scope, .. }) => self.tagged(scope),
                    _ => self.load(callee, CLOSURE_SCOPE),
                }
            }
            Instruction::GetScoped { scope, depth, index, immutable, .. } => {
                let (scope, slot) = (self.ancestor(scope, depth), self.variable_slot(index));
                let Some(constant) = self.bits(scope) else { return Some(self.load(scope, slot)) };
                match immutable.then(|| self.heap.variable(constant, index)).flatten() {
                    Some(bits) if bits != value::HOLE && bits != value::UNDEFINED => self.tagged(bits),
                    _ => self.load_state(scope, slot),
                }
            }
            Instruction::SetScoped { src, scope, depth, index } => {
                let (value, scope, slot) = (self.read(src), self.ancestor(scope, depth), self.variable_slot(index));
                self.store(scope, slot, value);
                value
            }
            Instruction::NewScope { parent, slots, .. } => {
                let parent = self.read(parent);
                self.new_scope(parent, slots, |this, _| this.tagged(value::HOLE))?
            }
            Instruction::CloneScope { src, slots, .. } => {
                let (original, parent) = (self.read(src), self.ancestor(src, 1));
                self.new_scope(parent, slots, |this, slot| this.load(original, slot))?
            }
            _ => return None,
        })
    }

    fn literal(&mut self, instruction: Instruction, feedback: &FunctionFeedback) -> Option<Value> {
        match instruction {
            Instruction::NewClosure { function, scope, coroutine, .. } => {
                let function = feedback.functions[function.index()];
                let (code, scope) = (self.heap.code(function)?, self.read(scope));
                let closure: Value = self.new_closure(code, scope, crate::layout::shape::closure(coroutine));
                self.closures.insert(closure, function);
                Some(closure)
            }
            Instruction::NewArray { first, count, .. } => {
                let values = self.read_run(first, count);
                self.new_array(&values)
            }
            Instruction::NewObject { first, literal, .. } => {
                let Some(allocation) = feedback.literals[literal.index()] else {
                    return self.may_speculate().then(|| self.deoptimise(Reason::Unreached));
                };
                let keys = &feedback.template.literals[literal.index()];
                let (values, object) = (self.read_run(first, keys.len() as u16), self.new_object(allocation));
                for ((key, value), index) in keys.iter().zip(values).zip(0..) {
                    let (_, slot) =
                        self.property_slot(object, feedback.constants[key.index()], Location::Inline(index));
                    self.store(object, slot, value);
                }
                Some(object)
            }
            _ => None,
        }
    }

    pub(super) fn read_run(&mut self, first: Reg, count: u16) -> Vec<Value> {
        (0..count).map(|offset| self.read(first.plus(offset))).collect()
    }
}
