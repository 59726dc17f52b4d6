//! The instructions that are rare or slow anyway. Keeping them apart keeps the loop's native frame small.

use shoreline_frontend_js::bytecode::{ErrorKind, Instruction, LiteralId, Reg};
use shoreline_frontend_js::regexp::Flags;

use super::dispatch::variable;
use super::{Frame, Script};
use crate::error::ErrorType;
use crate::heap::Gc;
use crate::objects::{Attributes, Key, Object, Symbol};
use crate::{JsResult, Thrown, Value, Vm};

impl Frame<'_> {
    fn object(&self, register: Reg) -> Gc<Object> {
        self.get(register).as_object().expect("the compiler puts an object here")
    }
}

impl Vm {
    #[inline(never)]
    pub(crate) fn execute_rare(&mut self, frame: &Frame, pc: usize) -> JsResult<()> {
        let script = frame.script;
        match script.template.code[pc] {
            Instruction::InstanceOf { dst, value, constructor, slot } => {
                script.calls[slot.index()].record(frame.get(constructor));
                frame.set(dst, self.instance_of(frame.get(value), frame.get(constructor))?);
            }
            Instruction::In { dst, key, object, is_operator } => {
                let test = if is_operator { Self::contains } else { Self::still_has };
                frame.set(dst, test(self, frame.get(object), frame.get(key))?);
            }

            Instruction::Throw { src } => return Err(self.throw(frame.get(src))),
            Instruction::ThrowError { kind, message } => {
                let kind = if kind == ErrorKind::Type { ErrorType::Type } else { ErrorType::Reference };
                return Err(self.throw_error(kind, frame.name(message)));
            }
            Instruction::Unsupported { feature } => return Err(self.unsupported(frame.name(feature))),

            Instruction::CloneScope { dst, src, slots } => frame.set(dst, self.clone_scope(frame.get(src), slots)),
            Instruction::CheckGlobal { global, kind } => self.check_global(script.globals[global.index()], kind)?,
            Instruction::DeclareGlobal { global, kind, deletable } => {
                self.declare_global(script.globals[global.index()], kind, deletable);
            }
            Instruction::InitializeGlobal { global, src } => {
                self.initialize_global(script.globals[global.index()], frame.get(src));
            }

            Instruction::DefineField { object, name, src, slot } => {
                self.define_field(
                    &script.properties[slot.index()],
                    frame.object(object),
                    frame.name(name),
                    frame.get(src),
                )?;
            }
            Instruction::GetSuper { dst, home, this, name, slot } => {
                let cache = &script.properties[slot.index()];
                frame.set(dst, self.get_super(cache, frame.object(home), frame.name(name), frame.get(this))?);
            }
            Instruction::Define { object, key, src, kind, enumerable } => {
                let key = self.to_key(frame.get(key))?;
                self.define_member(frame.object(object), key, frame.get(src), kind, enumerable)?;
            }
            Instruction::Delete { dst, object, key } => {
                frame.set(dst, self.delete(frame.get(object), frame.get(key), script.template.strict)?);
            }
            Instruction::GetPrototype { dst, object } => {
                frame.set(dst, self.prototype_of(frame.object(object)).map_or(Value::NULL, Gc::value));
            }
            Instruction::SetPrototype { object, src } => {
                if frame.get(src).is_object() || frame.get(src) == Value::NULL {
                    self.set_prototype(frame.object(object), frame.get(src).as_object())?;
                }
            }
            Instruction::CopyProperties { object, src, excluded, count } => {
                self.copy_properties(frame.object(object), frame.get(src), frame.run(excluded, count))?;
            }

            Instruction::NewPrivateName { dst, description } => {
                frame.set(dst, self.new_symbol(frame.constant(description), Symbol::PRIVATE).raw());
            }
            Instruction::GetPrivate { dst, object, key, slot } => {
                frame.set(dst, self.get_private(&script.properties[slot.index()], frame.get(object), frame.get(key))?);
            }
            Instruction::SetPrivate { object, key, src, slot } => {
                self.set_private(&script.properties[slot.index()], frame.get(object), frame.get(key), frame.get(src))?;
            }
            Instruction::DefinePrivate { object, key, src, slot } => {
                self.define_private(
                    &script.properties[slot.index()],
                    frame.object(object),
                    frame.get(key),
                    frame.get(src),
                )?;
            }

            Instruction::NameFunction { function, key } => {
                self.name_function(frame.get(function).as_function().expect("it has just been made"), frame.get(key))?;
            }
            Instruction::MapArguments { dst, src } => {
                frame.set(dst, self.map_arguments(frame.get(src).as_dense().expect("it has just been made")));
            }
            Instruction::NewObject { dst, first, literal } => {
                let values = frame.run(first, script.template.literals[literal.index()].len() as u16);
                frame.set(dst, self.new_literal(script, literal, values));
            }
            Instruction::NewArray { dst, first, count } => frame.set(dst, self.new_array(frame.run(first, count))),
            Instruction::NewRegExp { dst, source, flags } => {
                frame.set(dst, self.new_regexp(frame.constant(source), Flags(flags)));
            }
            Instruction::Append { array, src } => {
                self.push(frame.get(array).as_dense().expect("the array is being built"), frame.get(src))?;
            }
            Instruction::NewClass { dst, function, scope, parent } => {
                frame.set(dst, self.new_class(script.children[function.index()], frame.get(scope), frame.get(parent))?);
            }

            Instruction::Construct { dst, base, count, slot } => {
                let callee = frame.get(base);
                script.calls[slot.index()].record(callee);
                if !callee.is_constructor() {
                    return Err(self.callee_error(frame, pc, base, "constructor"));
                }
                frame.set(dst, self.construct(callee, frame.run(base.plus(2), count), frame.get(base.plus(1)))?);
            }
            Instruction::CallSpread { dst, base, construct } => {
                let (callee, second) = (frame.get(base), frame.get(base.plus(1)));
                let result = self.spreading(&[], frame.get(base.plus(2)), |vm, arguments| {
                    if construct { vm.construct(callee, arguments, second) } else { vm.call(callee, second, arguments) }
                });
                frame.set(dst, result?);
            }
            Instruction::LoadNewTarget { dst } => frame.set(dst, frame.new_target),
            Instruction::Perform { operation, dst, first, count } => {
                frame.set(dst, self.perform(script, operation, frame.run(first, count))?);
            }

            Instruction::IteratorOpen { state, src, slot } => {
                let [source, next] = self.open_recording(&script.elements[slot.index()], frame.get(src))?;
                frame.set(state, source);
                frame.set(state.plus(1), next);
            }
            Instruction::IteratorClose { state, quiet } => {
                self.close_iteration([frame.get(state), frame.get(state.plus(1))], quiet)?;
            }
            Instruction::EnumerateKeys { dst, src } => frame.set(dst, self.enumerate_keys(frame.get(src))?),
            other => unreachable!("the loop runs {other:?} itself"),
        }
        Ok(())
    }

    fn clone_scope(&mut self, scope: Value, slots: u32) -> Value {
        let parent = scope.downcast::<crate::objects::Scope>().expect("it is a scope").parent.get();
        let copy = self.new_scope(parent, slots).value();
        (0..slots).for_each(|index| variable(copy, 0, index).set(variable(scope, 0, index).get()));
        copy
    }

    fn new_literal(&mut self, script: &Script, literal: LiteralId, values: &[Value]) -> Gc<Object> {
        let cached = &script.literals[literal.index()];
        let shape = cached.get().unwrap_or_else(|| {
            let empty = self.literal_shape(values.len());
            script.template.literals[literal.index()].iter().fold(empty, |shape, key| {
                let key = Key::from_constant(script.constants[key.index()].get());
                self.transition(shape, key, Attributes::PLAIN).expect("a literal gathers few keys")
            })
        });
        cached.set(Some(shape));
        let object = self.object_of_shape(shape);
        for (index, &value) in (0..).zip(values) {
            object.slot(shoreline_frontend_js::feedback::Location::Inline(index)).set(value);
        }
        object
    }

    /// The error for calling what is in `base`, named, as far as the bytecode before `pc` tells, as in the source.
    #[cold]
    pub(super) fn callee_error(&mut self, frame: &Frame, pc: usize, base: Reg, what: &str) -> Thrown {
        let template = &frame.script.template;
        let name = template.code[..pc].iter().rev().find_map(|instruction| match *instruction {
            Instruction::GetProperty { dst, name, .. } if dst == base => Some(Some(frame.name(name).to_string())),
            Instruction::GetGlobal { dst, global, .. } if dst == base => {
                Some(Some(template.globals[global.index()].clone()))
            }
            Instruction::Move { dst, .. }
            | Instruction::GetScoped { dst, .. }
            | Instruction::GetElement { dst, .. }
            | Instruction::Call { dst, .. }
                if dst == base =>
            {
                Some(None)
            }
            _ => None,
        });
        match name.flatten() {
            Some(name) => {
                let remark: &str = self.remark_on_absence(frame.get(base.plus(1)), &name);
                self.type_error(format_args!("{name} is not a {what}{remark}"))
            }
            None => self.not_a(frame.get(base), what),
        }
    }
}
