//! The `stack` of errors: `Error.captureStackTrace`, `stackTraceLimit` and `prepareStackTrace`.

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
    let stack: Value = match vm.prepared_stack(object.into(), call.argument(1))? {
        Some(stack) => stack,
        None => {
            let summary = super::error::summary(vm, object.into())?;
            vm.stack_text(summary, call.argument(1))
        }
    };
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
            let (name, file) = (&template.name, self.location_of(&template.file));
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

    /// What the program's `Error.prepareStackTrace` makes of the frames, if it has one.
    pub(super) fn prepared_stack(&mut self, error: Value, start: Value) -> JsResult<Option<Value>> {
        let prepare = self.stack_setting(self.names().prepare_stack_trace);
        let Some(prepare) = prepare.filter(|prepare| prepare.is_function() && !self.realm.is_preparing_stack) else {
            return Ok(None);
        };
        let frames = self.new_array(&[]);
        for site in self.shown_frames(start) {
            let template = self.code(site.function).get().script().map(|script| &script.template);
            let template = template.expect("only scripts have frames");
            let file: String = self.location_of(&template.file).into();
            let (line, column) = (template.line_at(site.pc), template.column_at(site.pc));
            let parts = [self.new_string(&template.name), self.new_string(&file), line.into(), column.into()];
            let frame = self.new_array(&parts);
            self.push(frames, frame.into())?;
        }
        self.realm.is_preparing_stack = true;
        let stack = self.call_library("internal/call_sites", "prepare", &[prepare, error, frames.into()]);
        self.realm.is_preparing_stack = false;
        stack.map(Some)
    }
}
