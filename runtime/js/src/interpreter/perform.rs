//! The operations of the instruction `Perform`.

use shoreline_frontend_js::Dynamic;
use shoreline_frontend_js::bytecode::Operation;

use super::Script;
use crate::error::ErrorType;
use crate::objects::Key;
use crate::{JsResult, Value, Vm};

/// A direct `eval` inside more scopes than this is taken for endless recursion.
const MAX_EVAL_SCOPES: usize = 1_000;

impl Vm {
    #[inline(never)]
    pub(crate) fn perform(&mut self, script: &Script, operation: Operation, operands: &[Value]) -> JsResult {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|index| operands.get(index).copied().unwrap_or_default());
        let strict: bool = script.template.strict;
        let nothing = |()| Value::UNDEFINED;
        match operation {
            Operation::Start(coroutine) => self.start_coroutine(coroutine, first, second),
            Operation::GetIterator => self.get_iterator(first),
            Operation::ToList => self.list_to_spread(first),
            Operation::GetAsyncIterator => self.get_async_iterator(first),

            Operation::GetInherited => {
                let (start, key) = (self.to_object(first)?, self.to_key(second)?);
                self.get_from(start, key, third)
            }
            Operation::SetInherited => {
                let (start, key) = (self.to_object(first)?, self.to_key(second)?);
                match self.assign(start, key, fourth, third)? {
                    Some(refusal) if strict => Err(self.refusal_error(refusal, third, key)),
                    _ => Ok(Value::UNDEFINED),
                }
            }

            Operation::ToObject => self.to_object(first).map(Value::from),
            Operation::NewBindings => Ok(self.object_inheriting(None).into()),
            Operation::DeclareBinding if self.contains(first, second)? => Ok(Value::UNDEFINED),
            Operation::DeclareBinding => {
                self.set(first, Key::from_constant(second), Value::UNDEFINED, true).map(nothing)
            }
            Operation::HasBinding => self.has_binding(first, second).map(Value::from),
            Operation::GetBinding if !self.is_still_bound(first, second, strict)? => Ok(Value::UNDEFINED),
            Operation::GetBinding => self.get_keyed(first, Key::from_constant(second)),
            Operation::SetBinding => {
                self.is_still_bound(first, second, strict)?;
                self.set_keyed(first, Key::from_constant(second), third, strict).map(nothing)
            }
            Operation::AssignGlobalVar => self.assign_global_var(Key::from_constant(first), second).map(nothing),
            Operation::DeleteGlobal => self.delete_global(Key::from_constant(first)).map(Value::from),

            Operation::Import => self.import(&script.template, first, second),
            Operation::ImportMeta => self.import_meta(&script.template),

            Operation::IsEval => Ok((first == self.intrinsics().eval).into()),
            Operation::Eval => {
                let environment = &script.template.environments[third.as_int().unwrap_or_default() as usize];
                if environment.depth() > MAX_EVAL_SCOPES {
                    return Err(self.stack_overflow());
                }
                self.eval(first, Dynamic::DirectEval(environment.clone()), second)
            }
        }
    }

    fn has_binding(&mut self, object: Value, name: Value) -> JsResult<bool> {
        if !self.contains(object, name)? {
            return Ok(false);
        }
        let unscopables: Value = self.get_keyed(object, self.names().unscopables)?;
        Ok(!unscopables.is_object() || !self.get_keyed(unscopables, Key::from_constant(name))?.is_truthy())
    }

    /// Whether the property that a name was resolved to is still there. For strict code it must be.
    fn is_still_bound(&mut self, object: Value, name: Value, strict: bool) -> JsResult<bool> {
        match self.contains(object, name)? {
            false if strict => {
                let name = Key::from_constant(name);
                Err(self.throw_error(ErrorType::Reference, format_args!("{name} is not defined")))
            }
            is_bound => Ok(is_bound),
        }
    }
}
