//! Frame states: what the interpreter needs in order to take over.

use shoreline_ir_core::{Opcode, Operator, Type, Value};

use super::frame::Frame;
use super::registers::{Content, FAN_OUT, Items, Loose, Node};
use super::{FrameLayout, Resume, Source, Translator};
use crate::bytecode::Reg;

impl Translator<'_> {
    /// The state from which the interpreter runs the current instruction again.
    pub(super) fn state_before(&mut self) -> Value {
        if let Some(state) = self.checkpoint {
            return state;
        }
        let state: Value = self.frame_state(Resume::Before, None);
        self.checkpoint = self.is_on_main_path().then_some(state);
        if self.request.stress {
            self.stress_check(state);
        }
        state
    }

    /// The state from which the interpreter finishes the current instruction. `receiver` is that of a constructor.
    pub(super) fn state_after(&mut self, receiver: Option<Value>) -> Value {
        self.frame_state(if receiver.is_some() { Resume::AfterConstructor } else { Resume::After }, receiver)
    }

    /// Where a state finds a register of the innermost frame. It may add an input.
    #[inline]
    fn source(&mut self, register: Reg, content: Content, inputs: &mut Vec<Value>) -> Source {
        match content {
            Content::Constant(bits) => Source::Constant(bits),
            Content::Arguments => Source::Arguments,
            Content::Variable | Content::Value(_) => {
                inputs.push(self.value_of(self.frames.len() - 1, register, content));
                Source::Input
            }
        }
    }

    fn frame_state(&mut self, resume: Resume, receiver: Option<Value>) -> Value {
        if !self.builder.is_reachable() {
            return Value::NONE;
        }
        let frame: &Frame = self.frame();
        let count: usize = frame.registers.loose.len();
        let mut inputs: Vec<Value> = Vec::with_capacity(count + 2);
        inputs.extend(frame.caller.into_iter().chain(frame.registers.shared.as_ref().map(|root| root.state.get())));
        let mut registers: Vec<(Reg, Source)> = Vec::with_capacity(count);
        for index in 0..count {
            let Frame { registers: all, liveness, pc, .. } = self.frame();
            let Loose { register, content, .. } = all.loose[index];
            let is_live: bool = if resume == Resume::Before {
                liveness.is_live_before(*pc, register)
            } else {
                liveness.is_live_after(*pc, register)
            };
            if is_live {
                registers.push((register, self.source(register, content, &mut inputs)));
            }
        }
        let frame: &Frame = self.frame();
        let has_arguments: bool = registers.iter().any(|&(_, source)| source == Source::Arguments);
        let arguments: &[Value] = if has_arguments { &frame.arguments } else { &[] };
        inputs.extend(arguments.iter().copied().chain(receiver));
        let (function, pc, is_inlined, arguments) = (frame.function, frame.pc, frame.caller.is_some(), arguments.len());
        let id: u32 = self.output.frames.len() as u32;
        self.output.frames.push(FrameLayout { function, pc, resume, is_inlined, registers, arguments });
        self.builder.emit(Operator::numbered(Opcode::FrameState, Type::Void, id), &inputs)
    }

    /// Emits the new nodes of the shared tree. Doing that at once, and not for the first check, puts them where they
    /// dominate all the code that can use them.
    #[inline]
    pub(super) fn describe_shared(&mut self) {
        if let Some(root) = self.frame().registers.shared.clone() {
            self.describe(&root);
        }
    }

    fn describe(&mut self, node: &Node) -> Value {
        if node.state.get() != Value::NONE || !self.builder.is_reachable() {
            return node.state.get();
        }
        let mut inputs: Vec<Value> = Vec::with_capacity(FAN_OUT);
        let mut registers: Vec<(Reg, Source)> = Vec::new();
        match &node.items {
            Items::Subtrees(subtrees) => inputs.extend(subtrees.iter().flatten().map(|subtree| self.describe(subtree))),
            Items::Registers(contents) => {
                for (&content, index) in contents.iter().zip(node.first..) {
                    let (register, frame): (Reg, &Frame) = (Reg(index as u16), self.frame());
                    if frame.liveness.is_live_before(frame.pc, register) && !frame.registers.is_loose(register) {
                        registers.push((register, self.source(register, content, &mut inputs)));
                    }
                }
            }
        }
        let id: u32 = self.output.shared.len() as u32;
        self.output.shared.push(registers);
        node.state.set(self.builder.emit(Operator::numbered(Opcode::StateValues, Type::Void, id), &inputs));
        node.state.get()
    }
}
