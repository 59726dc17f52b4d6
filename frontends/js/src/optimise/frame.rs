//! The registers of a function being translated, and the edges between its instructions.
//!
//! A register's value is tracked as it is, and goes into a `Bytecode` variable only on an edge at whose end it is live.
//! So temporaries cost nothing, and constants stay visible across merges and calls.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shoreline_ir_core::bytecode::{Label, Variable};
use shoreline_ir_core::{Type, Value};

use super::liveness::Liveness;
pub use super::registers::Content;
use super::registers::{Loose, Registers};
use super::{Reason, Translator};
use crate::bytecode::{Handler, Instruction, Pc, Reg, Template};
use crate::feedback::{FunctionId, ShapeId};
use crate::snapshot::Profile;

/// A frame shares its registers once more than this many are loose and live.
const MOST_LOOSE: usize = 64;
/// The same, for a frame that has shared some before.
const MOST_LOOSE_IF_LARGE: usize = 32;

/// An instruction that earlier jumps go to.
struct Target {
    label: Label,
    registers: Registers,
    /// The first value of the earliest loop that one of the jumps leaves.
    leaves: Option<Value>,
}

#[derive(Clone, Copy)]
struct OpenLoop {
    header: Pc,
    end: Pc,
    /// The first value inside it.
    first: Value,
}

pub struct Frame {
    pub function: FunctionId,
    pub profile: Arc<Profile>,
    pub liveness: Rc<Liveness>,
    pub pc: Pc,
    pub registers: Registers,
    variables: Vec<Option<Variable>>,
    targets: FxHashMap<Pc, Target>,
    loops: Vec<OpenLoop>,
    /// The state of the caller, if this is inlined.
    pub caller: Option<Value>,
    /// What [`Content::Arguments`] stands for.
    pub arguments: Vec<Value>,
    pub new_target: Option<Value>,
    /// Its receiver, and the shape by which the caller found this method. Like any hint, that is still checked.
    pub receiver: Option<(Value, ShapeId)>,
    /// How often it runs for each run of the outermost function.
    pub frequency: f64,
    /// Where its returns meet, if there are several.
    pub returns: Option<(Label, Variable)>,
    /// Its result, if its only return is at its end.
    pub result: Option<Value>,
}

impl Frame {
    pub fn new(function: FunctionId, profile: Arc<Profile>, liveness: Rc<Liveness>) -> Frame {
        let count: u16 = profile.feedback.template.registers;
        let registers = Registers::new(count, liveness.live_before(Pc(0)));
        Frame {
            function,
            profile,
            liveness,
            pc: Pc(0),
            registers,
            variables: vec![None; count.into()],
            targets: FxHashMap::default(),
            loops: Vec::new(),
            caller: None,
            arguments: Vec::new(),
            new_target: None,
            receiver: None,
            frequency: 1.0,
            returns: None,
            result: None,
        }
    }

    pub fn template(&self) -> &Template {
        &self.profile.feedback.template
    }

    pub fn content(&self, register: Reg) -> Content {
        self.registers.content(register)
    }

    pub fn bind(&mut self, register: Reg, content: Content) {
        self.registers.bind(register, content);
    }

    /// The handler for an exception at the position.
    pub fn handler(&self) -> Option<Handler> {
        self.liveness.handler_at(self.template(), self.pc).copied()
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
        self.value_of(self.frames.len() - 1, register, self.frame().content(register))
    }

    /// The value of a register of the frame at `depth`, given its content.
    pub(super) fn value_of(&mut self, depth: usize, register: Reg, content: Content) -> Value {
        match content {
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

    /// Stores the register in its variable, unless it is there.
    fn store_register(&mut self, depth: usize, Loose { register, content, stored }: Loose) {
        if !stored && content != Content::Arguments {
            let (variable, value) = (self.variable(depth, register), self.value_of(depth, register, content));
            self.builder.set(variable, value);
        }
    }

    /// Stores the innermost frame's registers that are live at `target`. The position must dominate the next instruction.
    fn store_for(&mut self, target: Pc) {
        let depth: usize = self.frames.len() - 1;
        for index in 0..self.frames[depth].registers.loose.len() {
            let Frame { registers, liveness, .. } = &mut self.frames[depth];
            let loose: Loose = registers.loose[index];
            if !loose.stored && liveness.is_live_before(target, loose.register) {
                registers.loose[index].stored = true;
                self.store_register(depth, loose);
            }
        }
    }

    /// Notes a jump to `target`, for which `registers` have been stored.
    fn arrive(&mut self, depth: usize, target: Pc, registers: Registers) -> Label {
        let Frame { targets, loops, .. } = &mut self.frames[depth];
        let leaves: Option<Value> = loops.get(loops.partition_point(|open| open.end > target)).map(|open| open.first);
        let Some(earlier) = targets.get_mut(&target) else {
            let label: Label = self.builder.label();
            targets.insert(target, Target { label, registers, leaves });
            return label;
        };
        earlier.registers.merge(&registers);
        earlier.leaves = earlier.leaves.into_iter().chain(leaves).min();
        earlier.label
    }

    /// Prepares a forward jump to `target`, which the caller then emits. The position must dominate the next instruction.
    pub(super) fn edge(&mut self, target: Pc) -> Label {
        if !self.builder.is_reachable() {
            return self.builder.label();
        }
        self.store_for(target);
        let Frame { registers, liveness, .. } = self.frame();
        let registers: Registers = registers.copy_of(|register| liveness.is_live_before(target, register));
        self.arrive(self.frames.len() - 1, target, registers)
    }

    /// The innermost frame with a handler for the position, if exceptions have reached it before.
    pub(super) fn catching_frame(&self) -> Option<usize> {
        let depth = self.frames.iter().rposition(|frame| frame.handler().is_some())?;
        self.frames[depth].profile.history.catches.then_some(depth)
    }

    /// Jumps to the handler of the frame at `depth`. This may be a side path: no register changes.
    pub(super) fn jump_to_handler(&mut self, depth: usize, exception: Value) {
        let frame: &Frame = &self.frames[depth];
        let Some(handler) = frame.handler().filter(|_| self.builder.is_reachable()) else { return };
        let is_live = |register: Reg| frame.liveness.is_live_before(handler.target, register);
        let mut registers: Registers = frame.registers.copy_of(is_live);
        if is_live(handler.exception) {
            registers.bind(handler.exception, Content::Value(exception));
        }
        for loose in &mut registers.loose {
            self.store_register(depth, *loose);
            loose.stored = true;
            if loose.register == handler.exception {
                loose.content = Content::Variable;
            }
        }
        let label: Label = self.arrive(depth, handler.target, registers);
        self.builder.jump(label);
    }

    /// Moves to `pc`, merging the jumps that go there with any control that falls in.
    pub(super) fn move_to(&mut self, pc: Pc) {
        self.frame_mut().pc = pc;
        self.builder.at(self.frame().function, pc.0);
        self.checkpoint = None;
        if self.frame().targets.contains_key(&pc) {
            self.edge(pc);
            let Target { label, mut registers, leaves } =
                self.frame_mut().targets.remove(&pc).expect("it was just there");
            // Values leave a loop only through variables, so that it can be peeled and unrolled.
            leaves.into_iter().for_each(|first| registers.forget_values_from(first));
            self.frame_mut().registers = registers;
            self.builder.bind(label);
            self.shape_hints.clear();
            self.describe_shared();
        }
        self.limit_loose_registers();
    }

    /// Between instructions: shares the loose registers if there are too many for each frame state to list.
    #[inline]
    pub(super) fn limit_loose_registers(&mut self) {
        let Frame { registers, liveness, pc, .. } = self.frame_mut();
        let most: usize = if registers.shared.is_some() { MOST_LOOSE_IF_LARGE } else { MOST_LOOSE };
        if registers.loose.len() > most {
            registers.loose.retain(|loose| liveness.is_live_before(*pc, loose.register));
            if registers.loose.len() > most {
                self.share_registers();
            }
        }
    }

    /// Inlined functions are too short to need this.
    fn share_registers(&mut self) {
        if self.frames.len() == 1 && self.builder.is_reachable() {
            self.store_for(self.frame().pc);
            let Frame { registers, liveness, pc, .. } = self.frame_mut();
            registers.loose.retain(|loose| liveness.is_live_before(*pc, loose.register));
            registers.share();
            self.describe_shared();
        }
    }

    pub(super) fn open_loop(&mut self, end: Pc) {
        let header: Pc = self.frame().pc;
        // That leaves the room for loose registers to the loop's own.
        if self.frame().registers.shared.is_some() {
            self.share_registers();
        }
        self.store_for(header);
        let first: Value = self.builder.function().code.next_value();
        let Frame { registers, liveness, profile, loops, .. } = self.frame_mut();
        let assigned = assigned_in(&profile.feedback.template, header, end);
        registers.forget(assigned.filter(|&register| liveness.is_live_before(header, register)));
        loops.push(OpenLoop { header, end, first });
        self.builder.begin_loop();
        self.shape_hints.clear();
        self.limit_loose_registers();
    }

    /// At the jump back to `header`, reachable or not. False if that loop is not open.
    pub(super) fn close_loop(&mut self, header: Pc) -> bool {
        if self.frame_mut().loops.pop_if(|open| open.header == header).is_none() {
            return false;
        }
        if self.builder.is_reachable() {
            self.store_for(header);
        }
        self.builder.end_loop();
        true
    }
}

/// The registers that the code in `start..end` writes, with repeats.
pub fn assigned_in(template: &Template, start: Pc, end: Pc) -> impl Iterator<Item = Reg> {
    let written = |instruction: &Instruction| [instruction.destination(), instruction.second_destination()];
    let before = |pc: Pc| -> usize { template.handlers.partition_point(|handler| handler.target < pc) };
    let caught = template.handlers[before(start)..before(end)].iter().map(|handler| handler.exception);
    template.code[start.index()..end.index()].iter().flat_map(written).flatten().chain(caught)
}
