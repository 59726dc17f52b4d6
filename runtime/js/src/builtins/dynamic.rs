//! Indirect `eval`, and the constructors that make functions from text.

use shoreline_frontend_js::Dynamic;
use shoreline_frontend_js::bytecode::Coroutine;

use super::Namespace;
use crate::objects::Call;
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let eval = |vm: &mut Vm, call: &Call| vm.eval(call.argument(0), Dynamic::IndirectEval, Value::UNDEFINED);
    vm.realm.intrinsics.eval = Namespace::global(vm).method(vm, "eval", 1, eval).into();
}

/// `Function`, or its kin for `coroutine`.
pub(super) fn construct(vm: &mut Vm, call: &Call, coroutine: Option<Coroutine>) -> JsResult {
    let mut parameters: Vec<String> = call.arguments.iter().map(|&part| vm.to_source(part)).collect::<JsResult<_>>()?;
    let body: String = parameters.pop().unwrap_or_default();
    let keywords: &str = match coroutine {
        None => "function",
        Some(Coroutine::Generator) => "function*",
        Some(Coroutine::Async) => "async function",
        Some(Coroutine::AsyncGenerator) => "async function*",
    };
    let head: String = format!("({keywords} anonymous({}\n) ", parameters.join(","));
    let form = Dynamic::Function { body: head.len() };
    let function: Value = vm.evaluate_text(format!("{head}{{\n{body}\n}})"), form, Value::UNDEFINED)?;
    let prototype = call.instance_prototype(vm)?;
    vm.set_prototype(function.as_object().expect("the text is one function"), prototype)?;
    Ok(function)
}
