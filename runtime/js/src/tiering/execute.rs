//! The generic form of each instruction, for compiled code. It uses the interpreter's caches, so feedback goes on growing.

use std::cell::Cell;

use shoreline_frontend_js::bytecode::{ConstantId, Instruction, Pc, PropertyKind};
use shoreline_frontend_js::optimise::DIRECT_OPERANDS;
use shoreline_frontend_js::regexp::Flags;

use crate::interpreter::{Frame, Script};
use crate::objects::Key;
use crate::{JsResult, Value, Vm};

impl Vm {
    /// Does the instruction at `pc`, whose first operands are given and whose others are in the context.
    #[inline]
    pub(super) fn execute(&mut self, script: &Script, pc: Pc, operands: [Value; DIRECT_OPERANDS]) -> JsResult {
        let ([first, second, third], strict) = (operands, script.template.strict);
        let key = |name: ConstantId| Key::from_constant(script.constants[name.index()].get());
        let nothing = |()| Value::UNDEFINED;
        let object = || first.as_object().expect("the compiler puts an object here");
        match script.template.code[pc.index()] {
            Instruction::Binary { op, slot, .. } => {
                self.binary_recording(op, first, second, &script.types[slot.index()])
            }
            Instruction::Unary { op, slot, .. } => self.unary_recording(op, first, &script.types[slot.index()]),
            Instruction::Compare { op, slot, .. } | Instruction::JumpIfCompare { op, slot, .. } => {
                self.compare_recording(op, first, second, &script.types[slot.index()]).map(Value::from)
            }
            Instruction::InstanceOf { .. } => self.instance_of(first, second).map(Value::from),
            Instruction::Delete { .. } => self.delete(first, second, strict).map(Value::from),
            Instruction::CopyProperties { count: 0, .. } => self.copy_properties(object(), second, &[]).map(nothing),
            Instruction::DefineField { name, slot, .. } => {
                self.define_field(&script.properties[slot.index()], object(), key(name), second).map(nothing)
            }
            Instruction::Define { kind: PropertyKind::Value, enumerable: true, .. } => {
                let key: Key = self.to_key(second)?;
                self.create_property(object(), key, third).map(nothing)
            }
            Instruction::IteratorOpen { slot, .. } => {
                let [source, next] = self.open_recording(&script.elements[slot.index()], first)?;
                self.context.linkage.new_target = next;
                Ok(source)
            }
            Instruction::IteratorClose { quiet, .. } => self.close_iteration([first, second], quiet).map(nothing),
            Instruction::CallSpread { construct: false, .. } => {
                self.spreading(&[], third, |vm, arguments| vm.call(first, second, arguments))
            }
            Instruction::NewScope { slots, .. } => Ok(self.new_scope(first, slots).into()),
            Instruction::NewClosure { function, .. } => {
                Ok(self.new_closure(script.children[function.index()], first).into())
            }
            Instruction::GetGlobal { global, or_undefined, .. } => {
                self.get_global(script.globals[global.index()], or_undefined)
            }
            Instruction::SetGlobal { global, .. } => {
                self.set_global(script.globals[global.index()], first, strict).map(nothing)
            }
            Instruction::GetProperty { name, slot, .. } => {
                self.get_property(&script.properties[slot.index()], first, key(name))
            }
            Instruction::SetProperty { name, slot, .. } => {
                self.set_property(&script.properties[slot.index()], first, key(name), second, strict).map(nothing)
            }
            Instruction::GetPrivate { slot, .. } => self.get_private(&script.properties[slot.index()], first, second),
            Instruction::SetPrivate { slot, .. } => {
                self.set_private(&script.properties[slot.index()], first, second, third).map(nothing)
            }
            Instruction::GetElement { slot, .. } => self.get_element(&script.elements[slot.index()], first, second),
            Instruction::SetElement { slot, .. } => {
                self.set_element(&script.elements[slot.index()], first, second, third, strict).map(nothing)
            }
            Instruction::Perform { operation, count: ..=3, .. } => self.perform(script, operation, &operands),
            Instruction::NewRegExp { source, flags, .. } => Ok(self.new_regexp(key(source).raw(), Flags(flags)).into()),
            Instruction::CoerceThis => self.coerce_this(first),
            Instruction::IteratorNext { slot, .. } => {
                let mut state = [first, second];
                let next = self.step_recording(&script.elements[slot.index()], &mut state)?;
                self.context.linkage.new_target = state[1];
                Ok(next.unwrap_or(Value::HOLE))
            }
            _ => self.execute_in_frame(script, pc, operands),
        }
    }

    /// Has the interpreter do a rare instruction, in a frame that holds only its operands.
    #[inline(never)]
    fn execute_in_frame(&mut self, script: &Script, pc: Pc, operands: [Value; DIRECT_OPERANDS]) -> JsResult {
        let instruction = script.template.code[pc.index()];
        self.with_registers(script.template.registers.into(), |vm, registers| {
            for (position, register) in instruction.reads(&script.template).into_iter().enumerate() {
                registers[register.index()] =
                    *operands.get(position).unwrap_or(&vm.context.linkage.arguments[position]);
            }
            let frame = Frame {
                script,
                registers: Cell::from_mut(registers).as_slice_of_cells(),
                new_target: Value::UNDEFINED,
            };
            vm.execute_rare(&frame, pc.index())?;
            if let Some(register) = instruction.second_destination() {
                vm.context.linkage.new_target = frame.get(register);
            }
            Ok(instruction.destination().map_or(Value::UNDEFINED, |register| frame.get(register)))
        })
    }
}
