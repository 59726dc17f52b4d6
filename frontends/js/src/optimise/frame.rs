//! The registers of a function being translated, the edges between its instructions, and its frame states.
//!
//! A register's value is tracked as it is, and goes into a `Bytecode` variable only on an edge at whose end it is live.
//! So temporaries cost nothing, and constants stay visible across merges and calls.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shoreline_ir_core::bytecode::{Label, Variable};
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{Opcode, Operator, Type, Value};

use super::liveness::Liveness;
use super::{FrameLayout, Reason, Resume, Source, Translator};
use crate::bytecode::{Instruction, Pc, Reg, Template};
use crate::feedback::{Bits, FunctionId};
use crate::snapshot::Profile;

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Whatever its variable does.
    Variable,
    Constant(Bits),
    /// A value whose definition dominates the position.
    Value(Value),
    /// The frame's `arguments` or rest parameter, which has not been created.
    Arguments,
}

#[derive(Clone, Copy)]
struct Register {
    content: Content,
    /// Its variable holds the content too.
    stored: bool,
}

/// An instruction that earlier jumps go to.
struct Target {
    label: Label,
    registers: Vec<Register>,
}

pub struct Frame {
    pub function: FunctionId,
    pub profile: Arc<Profile>,
    pub liveness: Rc<Liveness>,
    pub pc: Pc,
    registers: Vec<Register>,
    variables: Vec<Option<Variable>>,
    targets: FxHashMap<Pc, Target>,
    /// The header of each open loop, and the first value inside it.
    loops: Vec<(Pc, Value)>,
    /// The state of the caller, if this is inlined.
    pub caller: Option<Value>,
    /// What [`Content::Arguments`] stands for.
    pub arguments: Vec<Value>,
    pub new_target: Option<Value>,
    /// How often it runs for each run of the outermost function.
    pub frequency: f64,
    /// Where its returns meet, if there are several.
    pub returns: Option<(Label, Variable)>,
    /// Its result, if its only return is at its end.
    pub result: Option<Value>,
}

impl Frame {
    pub fn new(function: FunctionId, profile: Arc<Profile>, liveness: Rc<Liveness>) -> Frame {
        let count = usize::from(profile.feedback.template.registers);
        Frame {
            function,
            profile,
            liveness,
            pc: Pc(0),
            registers: vec![Register { content: Content::Constant(value::UNDEFINED), stored: false }; count],
            variables: vec![None; count],
            targets: FxHashMap::default(),
            loops: Vec::new(),
            caller: None,
            arguments: Vec::new(),
            new_target: None,
            frequency: 1.0,
            returns: None,
            result: None,
        }
    }

    pub fn template(&self) -> &Template {
        &self.profile.feedback.template
    }

    pub fn content(&self, register: Reg) -> Content {
        self.registers[register.index()].content
    }

    pub fn bind(&mut self, register: Reg, content: Content) {
        self.registers[register.index()] = Register { content, stored: false };
    }

    /// The positions that earlier jumps go to, and that are still to come.
    pub fn pending_targets(&self) -> impl Iterator<Item = Pc> {
        self.targets.keys().copied()
    }

    /// Whether all control that is still inside the function passes through the position.
    pub fn is_last_path(&self) -> bool {
        self.targets.is_empty() && self.loops.is_empty() && self.returns.is_none()
    }
}

impl Translator<'_> {
    pub(super) fn frame(&self) -> &Frame {
        self.frames.last().expect("there is a function to translate")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("there is a function to translate")
    }

    fn variable(&mut self, depth: usize, register: Reg) -> Variable {
        *self.frames[depth].variables[register.index()].get_or_insert_with(|| self.builder.variable(Type::Tagged))
    }

    pub(super) fn read(&mut self, register: Reg) -> Value {
        self.read_at(self.frames.len() - 1, register)
    }

    fn read_at(&mut self, depth: usize, register: Reg) -> Value {
        match self.frames[depth].content(register) {
            Content::Value(value) => value,
            Content::Constant(bits) => self.tagged(bits),
            Content::Variable => {
                let variable = self.variable(depth, register);
                self.builder.get(variable)
            }
            Content::Arguments => self.deoptimise(Reason::Arguments),
        }
    }

    pub(super) fn content_of(&self, value: Value) -> Content {
        self.bits(value).map_or(Content::Value(value), Content::Constant)
    }

    pub(super) fn write(&mut self, register: Reg, value: Value) {
        let content = self.content_of(value);
        self.frame_mut().bind(register, content);
    }

    /// Stores the registers that are live at `target` in their variables, and gives the registers as they then are.
    fn stored_for(&mut self, depth: usize, target: Pc) -> Vec<Register> {
        let mut registers = self.frames[depth].registers.clone();
        for register in self.frames[depth].liveness.clone().live_before(target) {
            let Register { content, stored } = &mut registers[register.index()];
            if !std::mem::replace(stored, true) && *content != Content::Arguments {
                let (variable, value) = (self.variable(depth, register), self.read_at(depth, register));
                self.builder.set(variable, value);
            }
        }
        registers
    }

    fn arrive(&mut self, depth: usize, target: Pc, registers: Vec<Register>) -> Label {
        let Frame { targets, liveness, .. } = &mut self.frames[depth];
        let Some(earlier) = targets.get_mut(&target) else {
            let label = self.builder.label();
            targets.insert(target, Target { label, registers });
            return label;
        };
        for index in liveness.live_before(target).map(Reg::index) {
            if earlier.registers[index].content != registers[index].content {
                earlier.registers[index].content = Content::Variable;
            }
        }
        earlier.label
    }

    /// Prepares a forward jump to `target`, which the caller then emits. The position must dominate the next instruction.
    pub(super) fn edge(&mut self, target: Pc) -> Label {
        let depth = self.frames.len() - 1;
        if !self.builder.is_reachable() {
            return self.builder.label();
        }
        let registers = self.stored_for(depth, target);
        self.frame_mut().registers.clone_from(&registers);
        self.arrive(depth, target, registers)
    }

    /// The innermost frame with a handler for the position, if exceptions have reached it before.
    pub(super) fn catching_frame(&self) -> Option<usize> {
        let depth = self.frames.iter().rposition(|frame| frame.template().handler_at(frame.pc).is_some())?;
        self.frames[depth].profile.history.catches.then_some(depth)
    }

    /// Jumps to the handler of the frame at `depth`. This may be a side path: no register changes.
    pub(super) fn jump_to_handler(&mut self, depth: usize, exception: Value) {
        let frame = &mut self.frames[depth];
        let Some(&handler) = frame.template().handler_at(frame.pc).filter(|_| self.builder.is_reachable()) else {
            return;
        };
        let saved = frame.registers[handler.exception.index()];
        frame.bind(handler.exception, Content::Value(exception));
        let mut registers = self.stored_for(depth, handler.target);
        registers[handler.exception.index()].content = Content::Variable;
        self.frames[depth].registers[handler.exception.index()] = saved;
        let label = self.arrive(depth, handler.target, registers);
        self.builder.jump(label);
    }

    /// Moves to `pc`, merging the jumps that go there with any control that falls in.
    pub(super) fn move_to(&mut self, pc: Pc) {
        if self.frame().targets.contains_key(&pc) {
            self.edge(pc);
            let target = self.frame_mut().targets.remove(&pc).expect("it was just there");
            self.frame_mut().registers = target.registers;
            self.builder.bind(target.label);
            self.shape_hints.clear();
        }
        self.frame_mut().pc = pc;
        self.checkpoint = None;
    }

    pub(super) fn open_loop(&mut self, end: Pc) {
        let (depth, header) = (self.frames.len() - 1, self.frame().pc);
        let mut registers = self.stored_for(depth, header);
        for register in assigned_in(self.frame().template(), header, end) {
            registers[register.index()].content = Content::Variable;
        }
        let first = self.builder.function().code.next_value();
        let frame = self.frame_mut();
        frame.registers = registers;
        frame.loops.push((header, first));
        self.builder.begin_loop();
        self.shape_hints.clear();
    }

    /// At the jump back to `header`, reachable or not. False if that loop is not open.
    pub(super) fn close_loop(&mut self, header: Pc) -> bool {
        let Some((_, first)) = self.frame_mut().loops.pop_if(|(open, _)| *open == header) else { return false };
        if self.builder.is_reachable() {
            self.stored_for(self.frames.len() - 1, header);
        }
        self.builder.end_loop();
        // Values leave a loop only through variables, so that it can be peeled and unrolled.
        for register in self.frame_mut().targets.values_mut().flat_map(|target| &mut target.registers) {
            if matches!(register.content, Content::Value(value) if value.0 >= first.0) {
                register.content = Content::Variable;
            }
        }
        true
    }

    /// The state from which the interpreter runs the current instruction again.
    pub(super) fn state_before(&mut self) -> Value {
        if let Some(state) = self.checkpoint {
            return state;
        }
        let live = self.frame().liveness.live_before(self.frame().pc).collect();
        let state = self.frame_state(Resume::Before, live, None);
        self.checkpoint = self.is_on_main_path().then_some(state);
        if self.request.stress {
            self.stress_check(state);
        }
        state
    }

    /// The state from which the interpreter finishes the current instruction. `receiver` is that of a constructor.
    pub(super) fn state_after(&mut self, receiver: Option<Value>) -> Value {
        let frame = self.frame();
        let live = frame.liveness.live_after(frame.template(), frame.pc);
        self.frame_state(if receiver.is_some() { Resume::AfterConstructor } else { Resume::After }, live, receiver)
    }

    fn frame_state(&mut self, resume: Resume, live: Vec<Reg>, receiver: Option<Value>) -> Value {
        if !self.builder.is_reachable() {
            return Value::NONE;
        }
        let mut inputs: Vec<Value> = self.frame().caller.into_iter().collect();
        let mut source = |register: Reg| match self.frame().content(register) {
            Content::Constant(bits) => Source::Constant(bits),
            Content::Arguments => Source::Arguments,
            _ => {
                inputs.push(self.read(register));
                Source::Input
            }
        };
        let registers: Vec<(Reg, Source)> = live.into_iter().map(|register| (register, source(register))).collect();
        let frame = self.frames.last().expect("there is a function to translate");
        let has_arguments = registers.iter().any(|&(_, source)| source == Source::Arguments);
        let arguments = if has_arguments { &frame.arguments[..] } else { &[] };
        inputs.extend(arguments.iter().copied().chain(receiver));
        let (function, pc, is_inlined) = (frame.function, frame.pc, frame.caller.is_some());
        let id = self.output.frames.len() as u32;
        self.output.frames.push(FrameLayout {
            function,
            pc,
            resume,
            is_inlined,
            registers,
            arguments: arguments.len(),
        });
        self.builder.emit(Operator::numbered(Opcode::FrameState, Type::Void, id), &inputs)
    }
}

/// The registers that the code in `start..end` writes, with repeats.
pub fn assigned_in(template: &Template, start: Pc, end: Pc) -> impl Iterator<Item = Reg> {
    let written = |instruction: &Instruction| [instruction.destination(), instruction.second_destination()];
    let caught = template.handlers.iter().filter(move |handler| (start..end).contains(&handler.target));
    template.code[start.index()..end.index()]
        .iter()
        .flat_map(written)
        .flatten()
        .chain(caught.map(|handler| handler.exception))
}
