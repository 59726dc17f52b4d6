//! The `stack` of errors: `Error.captureStackTrace` and `stackTraceLimit`.

use std::fmt::Write;

use shoreline_frontend_js::bytecode::FunctionKind;

use super::Namespace;
use crate::call_stack::Site;
use crate::objects::{Attributes, Call, Descriptor};
use crate::{JsResult, Value, Vm};

/// How many frames are searched for the function at which a trace is to start.
const MAX_HIDDEN_FRAMES: usize = 64;

pub(super) fn install(vm: &mut Vm, constructor: &Namespace) {
    vm.realm.intrinsics.error_constructor = constructor.object.into();
    constructor.method(vm, "captureStackTrace", 2, capture);
    constructor.define(vm, vm.names().stack_trace_limit, Value::int(10), Attributes::PLAIN);
}

fn capture(vm: &mut Vm, call: &Call) -> JsResult {
    let object = call.argument(0).as_object().ok_or_else(|| vm.type_error("Invalid argument"))?;
    let summary = super::error::summary(vm, object.into())?;
    let stack = vm.stack_text(summary, call.argument(1));
    let (yes, no) = (Some(true), Some(false));
    let hidden =
        Descriptor { value: Some(stack), writable: yes, enumerable: no, configurable: yes, ..Default::default() };
    vm.define_property(object, vm.names().stack, &hidden).map(|()| Value::UNDEFINED)
}

impl Vm {
    /// A data property of `Error`.
    fn stack_setting(&mut self, key: crate::objects::Key) -> Option<Value> {
        Some(self.own_property(self.intrinsics().error_constructor.as_object()?, key)?.value)
    }

    /// The frames to show. If the function `start` is running, they are those below its innermost call.
    fn shown_frames(&mut self, start: Value) -> Vec<Site> {
        let limit =
            self.stack_setting(self.names().stack_trace_limit).and_then(Value::as_number).unwrap_or(0.0) as usize;
        let start = start.as_function().map(|function| function.code()).filter(|code| code.script().is_some());
        let mut frames: Vec<Site> = self.call_stack(limit.saturating_add(start.map_or(0, |_| MAX_HIDDEN_FRAMES)));
        if let Some(position) = start.and_then(|start| frames.iter().position(|frame| frame.function == start.id)) {
            frames.drain(..=position);
        }
        frames.truncate(limit);
        frames
    }

    /// `summary`, and a line for each frame.
    pub(super) fn stack_text(&mut self, mut summary: String, start: Value) -> Value {
        for site in self.shown_frames(start) {
            let template = self.template_at(site);
            let (name, file) = (&template.name, &template.file);
            let (line, column) = (template.line_at(site.pc), template.column_at(site.pc));
            _ = match template.kind {
                FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor => {
                    write!(summary, "\n    at new {name} ({file}:{line}:{column})")
                }
                _ if name.is_empty() => write!(summary, "\n    at {file}:{line}:{column}"),
                _ => write!(summary, "\n    at {name} ({file}:{line}:{column})"),
            };
        }
        self.new_string(&summary)
    }
}
