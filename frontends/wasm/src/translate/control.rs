//! Structured control to labels, jumps and loop brackets.

use shoreline_ir_core::bytecode::{Builder, Label, Variable};
use shoreline_ir_core::{Likelihood, Opcode, Operator, TrapCode, Type, Value};
use wasmparser::{BlockType, BrTable};

use super::Function;
use super::short_circuit::Decided;

/// The encoding of the depth 0 and then `end`.
const INNERMOST_THEN_END: [u8; 2] = [0x00, 0x0B];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Block,
    /// Before its `else`, after which it is a block.
    If {
        otherwise: Label,
    },
    /// An `if` that is a [short circuit](super::short_circuit). Its constant is dropped from the stack.
    ShortCircuit(Decided),
    Loop {
        exit: Label,
    },
    /// The body of a `try_table` or `try`.
    Try,
    /// A `try` after its first `catch` or `catch_all`.
    Catch,
}

/// An open block.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub kind: Kind,
    /// Where a branch goes: to the end, or to a loop's back edge.
    target: Label,
    /// The height of the operand stack below the parameters.
    pub height: u32,
    parameters: u32,
    results: u32,
    /// Where its part of [`Carriers::chosen`] starts, once there has been a branch.
    carriers: Option<u32>,
    /// The position of the last `br_table` that set them.
    carried_at: usize,
}

/// The variables in which branches carry values. A value is read as soon as its label is bound, so all blocks share
/// them, and deep nesting needs no more than one block does.
#[derive(Default)]
pub(super) struct Carriers {
    /// For each place among a branch's values, the variable of each type.
    shared: Vec<Vec<(Type, Variable)>>,
    /// Those of one frame after those of another.
    chosen: Vec<Variable>,
}

impl Carriers {
    pub fn clear(&mut self) {
        self.shared.iter_mut().for_each(Vec::clear);
        self.chosen.clear();
    }

    /// Adds the variables for `values` to `chosen`, and returns where they start.
    fn choose(&mut self, builder: &mut Builder, values: &[Value]) -> u32 {
        self.shared.resize_with(self.shared.len().max(values.len()), Vec::new);
        for (&value, variables) in values.iter().zip(&mut self.shared) {
            let ty = builder.function().code.ty(value);
            let known = variables.iter().find(|known| known.0 == ty).copied();
            let (_, variable) = known.unwrap_or_else(|| *variables.push_mut((ty, builder.variable(ty))));
            self.chosen.push(variable);
        }
        (self.chosen.len() - values.len()) as u32
    }
}

impl Frame {
    fn branch_arity(&self) -> u32 {
        if matches!(self.kind, Kind::Loop { .. }) { self.parameters } else { self.results }
    }
}

impl Function<'_> {
    pub(super) fn open_body(&mut self) {
        self.open(Kind::Block, (0, self.ty.results().len() as u32));
    }

    fn arity(&self, ty: BlockType) -> (u32, u32) {
        match ty {
            BlockType::Empty => (0, 0),
            BlockType::Type(_) => (0, 1),
            BlockType::FuncType(index) => {
                let ty = self.info.signature(index);
                (ty.params().len() as u32, ty.results().len() as u32)
            }
        }
    }

    #[inline]
    fn open(&mut self, kind: Kind, (parameters, results): (u32, u32)) {
        let (target, height) = (self.b.builder.label(), self.b.stack.len() as u32 - parameters);
        self.b.frames.push(Frame { kind, target, height, parameters, results, carriers: None, carried_at: 0 });
    }

    /// Counts a block that opens in unreachable code, where it needs no frame.
    #[inline]
    fn opens_dead(&mut self) -> bool {
        let dead = !self.b.builder.is_reachable();
        self.dead_depth += u32::from(dead);
        dead
    }

    pub(super) fn visit_block(&mut self, ty: BlockType) {
        if !self.opens_dead() {
            self.open(Kind::Block, self.arity(ty));
        }
    }

    /// Returns whether it has opened a frame.
    pub(super) fn open_try(&mut self, ty: BlockType) -> bool {
        let is_live: bool = !self.opens_dead();
        if is_live {
            self.open(Kind::Try, self.arity(ty));
        }
        is_live
    }

    /// Goes to the end of the innermost block, past what follows within it.
    pub(super) fn skip_to_end(&mut self) {
        if self.b.builder.is_reachable() {
            let end = self.carry_to(0);
            self.b.builder.jump(end);
        }
    }

    pub(super) fn visit_loop(&mut self, ty: BlockType) {
        if self.opens_dead() {
            return;
        }
        let exit = self.b.builder.label();
        self.open(Kind::Loop { exit }, self.arity(ty));
        self.carry_to(0);
        self.b.builder.begin_loop();
        self.receive(self.b.frames[self.b.frames.len() - 1]);
        self.loop_depth += 1;
    }

    pub(super) fn visit_if(&mut self, ty: BlockType) {
        if self.opens_dead() {
            return;
        }
        let (condition, arity) = (self.pop(), self.arity(ty));
        if self.begins_or() {
            let label: Label = self.branch_on(condition, true);
            return self.open(Kind::ShortCircuit(Decided { label, truth: true }), arity);
        }
        let otherwise: Label = self.branch_on(condition, false);
        self.b.saved.extend_from_slice(&self.b.stack[self.b.stack.len() - arity.0 as usize..]);
        self.open(Kind::If { otherwise }, arity);
    }

    pub(super) fn visit_else(&mut self) {
        if self.dead_depth > 0 {
            return;
        }
        let innermost: usize = self.b.frames.len() - 1;
        match self.b.frames[innermost] {
            Frame { kind: Kind::ShortCircuit(_), .. } => _ = self.pop(),
            Frame { kind: Kind::If { otherwise }, parameters: 0, results: 1, .. } if self.ends_and() => {
                self.b.frames[innermost].kind = Kind::ShortCircuit(Decided { label: otherwise, truth: false });
            }
            _ => self.begin_else(),
        }
    }

    fn begin_else(&mut self) {
        self.skip_to_end();
        let frame = self.b.frames.last_mut().expect("validated");
        let Kind::If { otherwise } = std::mem::replace(&mut frame.kind, Kind::Block) else { unreachable!("validated") };
        self.b.builder.bind(otherwise);
        self.b.stack.truncate(frame.height as usize);
        self.b.stack.extend(self.b.saved.drain(self.b.saved.len() - frame.parameters as usize..));
    }

    pub(super) fn visit_end(&mut self) {
        if self.dead_depth > 0 {
            self.dead_depth -= 1;
            return;
        }
        let frame = self.b.frames[self.b.frames.len() - 1];
        match frame.kind {
            Kind::Loop { exit } => self.end_loop(frame, exit),
            // Without values and without branches to its end, an `if` needs only the one label.
            Kind::If { otherwise } if frame.results == 0 && !self.b.builder.is_target(frame.target) => {
                self.b.builder.bind(otherwise);
                self.b.stack.truncate(frame.height as usize);
            }
            Kind::If { .. } => {
                self.begin_else();
                self.end_block(frame.target);
            }
            Kind::ShortCircuit(decided) => {
                if !decided.truth {
                    self.pop();
                }
                self.end_short_circuit(decided, frame.target, frame.height);
            }
            Kind::Try => {
                self.end_try(0);
                self.end_block(frame.target);
            }
            Kind::Catch => {
                self.end_catches();
                self.end_block(frame.target);
            }
            Kind::Block => self.end_block(frame.target),
        }
        self.b.frames.pop();
        if self.b.frames.is_empty() && self.b.builder.is_reachable() {
            self.visit_return();
        }
    }

    /// If nothing branches here, the results are on the stack already, or else the code goes on being unreachable.
    pub(super) fn end_block(&mut self, end: Label) {
        if self.b.builder.is_target(end) {
            if self.b.builder.is_reachable() {
                self.carry_to(0);
            }
            self.b.builder.bind(end);
            self.receive(self.b.frames[self.b.frames.len() - 1]);
        }
    }

    /// WebAssembly leaves a loop by falling out of it, and `Bytecode` repeats it so.
    fn end_loop(&mut self, frame: Frame, exit: Label) {
        self.loop_depth -= 1;
        // The results leave through variables, so that the loop can be peeled and unrolled.
        let mut leaving = Frame { kind: Kind::Block, carriers: None, ..frame };
        if self.b.builder.is_reachable() {
            self.carry(&mut leaving);
            self.b.builder.jump(exit);
        }
        self.b.builder.bind(frame.target);
        self.b.builder.end_loop();
        if self.b.builder.is_target(exit) {
            self.b.builder.bind(exit);
            self.receive(leaving);
        }
    }

    /// Copies the top of the stack to the variables that `frame` receives, and leaves the stack as it is.
    #[inline]
    fn carry(&mut self, frame: &mut Frame) {
        let arity = frame.branch_arity();
        if arity == 0 {
            return;
        }
        let (builder, values) = (&mut self.b.builder, &self.b.stack[self.b.stack.len() - arity as usize..]);
        let start = *frame.carriers.get_or_insert_with(|| self.b.carriers.choose(builder, values));
        for (&value, &variable) in values.iter().zip(&self.b.carriers.chosen[start as usize..]) {
            builder.set(variable, value);
        }
    }

    /// Prepares a branch to the frame at `depth`, and returns its label.
    #[inline]
    pub(super) fn carry_to(&mut self, depth: u32) -> Label {
        let index = self.b.frames.len() - 1 - depth as usize;
        if self.b.frames[index].branch_arity() > 0 {
            let mut frame = self.b.frames[index];
            self.carry(&mut frame);
            self.b.frames[index] = frame;
        }
        self.b.frames[index].target
    }

    fn receive(&mut self, frame: Frame) {
        self.b.stack.truncate(frame.height as usize);
        for index in frame.carriers.into_iter().flat_map(|start| start..start + frame.branch_arity()) {
            let value = self.b.builder.get(self.b.carriers.chosen[index as usize]);
            self.push(value);
        }
    }

    /// If this branch ends a loop without values and repeats it, returns the loop's exit. The branch can then be the
    /// back edge itself, and not a jump to it.
    #[inline]
    fn as_back_edge(&self) -> Option<Label> {
        match *self.b.frames.last()? {
            Frame { kind: Kind::Loop { exit }, parameters: 0, results: 0, .. } => {
                self.body[self.position + 1..].starts_with(&INNERMOST_THEN_END).then_some(exit)
            }
            _ => None,
        }
    }

    /// Closes the innermost loop here. What is left of it is a block, which the `end` that follows will close.
    fn take_back_edge(&mut self, exit: Label) {
        let frame = self.b.frames.last_mut().expect("a loop is open");
        self.b.builder.bind(frame.target);
        self.b.builder.end_loop();
        (frame.kind, frame.target) = (Kind::Block, exit);
        self.loop_depth -= 1;
    }

    pub(super) fn visit_br(&mut self, depth: u32) {
        if let Some(exit) = self.as_back_edge() {
            self.take_back_edge(exit);
        } else if depth as usize == self.b.frames.len() - 1 {
            self.visit_return();
        } else {
            let target = self.carry_to(depth);
            self.b.builder.jump(target);
        }
    }

    pub(super) fn visit_br_if(&mut self, depth: u32) {
        let condition = self.pop();
        if self.decided.is_some() {
            let onward: Label = self.branch_on(condition, false);
            if self.as_back_edge().is_some() {
                return self.take_back_edge(onward);
            }
            let target: Label = self.carry_to(depth);
            self.b.builder.jump(target);
            self.b.builder.bind(onward);
        } else if let Some(exit) = self.as_back_edge() {
            self.b.builder.jump_if(condition, false, exit, Likelihood::Unknown);
            self.take_back_edge(exit);
        } else {
            let target = self.carry_to(depth);
            self.b.builder.jump_if(condition, true, target, Likelihood::Unknown);
        }
    }

    pub(super) fn visit_br_table(&mut self, table: BrTable) {
        let index = self.pop();
        self.b.cases.clear();
        for depth in table.targets().map(|depth| depth.expect("validated")).chain([table.default()]) {
            let frame = self.b.frames.len() - 1 - depth as usize;
            if std::mem::replace(&mut self.b.frames[frame].carried_at, self.position) != self.position {
                self.carry_to(depth);
                if self.is_too_large() {
                    return;
                }
            }
            self.b.cases.push(self.b.frames[frame].target);
        }
        let (&default, cases) = self.b.cases.split_last().expect("there is a default");
        self.b.builder.switch(index, cases, default);
    }

    pub(super) fn visit_unreachable(&mut self) {
        self.emit(Operator::trapping(Opcode::Trap, TrapCode::Unreachable), &[]);
    }
}
