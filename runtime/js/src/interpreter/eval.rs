//! Running the texts of `eval` and `Function`.

use std::fmt::Write;

use shoreline_frontend_js::bytecode::{Constant, Template};
use shoreline_frontend_js::{Dynamic, compile_dynamic};
use shoreline_runtime_code::machine::stack_pointer;

use crate::error::ErrorType;
use crate::{JsResult, Value, Vm};

/// Whether two evaluations of `template` can be told from one that is repeated: each has its own tagged strings.
fn has_identity(template: &Template) -> bool {
    let mut pending: Vec<&Template> = vec![template];
    while let Some(template) = pending.pop() {
        if template.constants.iter().any(|constant| matches!(constant, Constant::Strings(_))) {
            return true;
        }
        pending.extend(template.functions.iter().map(|function| &**function));
    }
    false
}

impl Vm {
    /// `value` as a text for the parser. That takes no lone surrogate, so one becomes an escape, which means the same
    /// in a literal and nothing in a comment.
    pub(crate) fn to_source(&mut self, value: Value) -> JsResult<String> {
        let mut text = String::new();
        for decoded in char::decode_utf16(self.to_flat(value)?.chars().units()) {
            match decoded {
                Ok(character) => text.push(character),
                Err(lone) => {
                    let is_escaped: bool = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
                    _ = write!(text, "{}u{:04X}", if is_escaped { "" } else { "\\" }, lone.unpaired_surrogate());
                }
            }
        }
        Ok(text)
    }

    /// `eval(argument)`. `scope` is the caller's, if it is direct.
    pub(crate) fn eval(&mut self, argument: Value, form: Dynamic, scope: Value) -> JsResult {
        if argument.as_string().is_none() {
            return Ok(argument);
        }
        let text: String = self.to_source(argument)?;
        self.evaluate_text(text, form, scope)
    }

    /// Runs `text`, with the code of its last evaluation if that has not been collected.
    pub(crate) fn evaluate_text(&mut self, text: String, form: Dynamic, scope: Value) -> JsResult {
        let key: (Dynamic, String) = (form, text);
        let function = match self.objects.codes.evaluated.get(&key) {
            Some(&code) => self.holding(code, |vm| vm.new_closure(code, scope)),
            None => {
                let spare: usize = stack_pointer().saturating_sub(self.context.stack_limit());
                let template = compile_dynamic(&key.1, &key.0, spare)
                    .map_err(|error| self.throw_error(ErrorType::Syntax, error.message))?;
                let code = self.link(&template);
                let function = self.new_closure(code, scope);
                self.release(code, 2 * key.1.len());
                if !has_identity(&template) {
                    self.objects.codes.evaluated.insert(key, code);
                }
                function
            }
        };
        self.invoke(function, self.global_object().into(), &[], Value::UNDEFINED)
    }
}
