//! Calls, allocation, and the instructions that may deoptimise.

use shoreline_ir_core::{CallFlags, Convention, Instructions, Opcode, Operator, Value};

use super::Selector;
use crate::lir::{Alu, Callee, Home, Inst, LEFT, Op, Output, RIGHT, Site, Span};
use crate::registers::{Argument, Arguments, CALL_TARGET, CONTEXT, Reg, RegSet};

/// Visits the tree of a frame state in preorder. `stack` is empty before and after.
pub fn walk_frame_state(code: &Instructions, root: Value, stack: &mut Vec<Value>, mut visit: impl FnMut(Value)) {
    stack.push(root);
    while let Some(value) = stack.pop() {
        visit(value);
        if code.opcode(value).is_frame_description() {
            stack.extend(code.inputs(value).iter().rev());
        }
    }
}

impl Selector<'_> {
    pub(super) fn call(&mut self, value: Value, op: Operator) -> Inst {
        let mut inputs = self.code.inputs(value);
        let callee = match op.opcode {
            Opcode::Call => Callee::Function,
            Opcode::CallIndirect => {
                Callee::Indirect { changes_context: self.lir.homes[self.input(value, 1)] != Home::Pinned(CONTEXT) }
            }
            Opcode::CallCode => Callee::Code,
            _ => Callee::Helper,
        };
        let (mut flags, mut frame_state) = (CallFlags::Plain, Value::NONE);
        if op.has_frame_state() {
            (flags, frame_state, inputs) = (op.call_flags(), inputs[inputs.len() - 1], &inputs[..inputs.len() - 1]);
        }
        let (start, first_place) = (self.lir.operands.len(), self.lir.argument_places.len());
        let mut places = Arguments::new(callee.convention());
        for (position, &input) in inputs.iter().enumerate() {
            let place = match (callee, position) {
                (Callee::Indirect { .. } | Callee::Code, 0) => Argument::Reg(CALL_TARGET),
                (Callee::Indirect { .. }, 1) => Argument::Reg(CONTEXT),
                _ => places.next(self.code.ty(input)),
            };
            self.push_operand(self.facts[input].alias);
            self.lir.argument_places.push(place);
        }
        self.lir.has_calls = true;
        self.lir.changes_context |= callee == Callee::Indirect { changes_context: true };
        self.lir.outgoing_words = self.lir.outgoing_words.max(places.stack_words);

        let def = if self.current.is_needed { value } else { Value::NONE };
        let inst = Inst::new(Op::Call(callee, flags), op.ty, def);
        let site = self.site(start, frame_state, None);
        self.lir.sites[site as usize].places = first_place as u32;
        Inst { site, imm: op.imm as i32, output: Output::Fixed(Reg::result(op.ty)), ..inst }
    }

    pub(super) fn allocate(&mut self, value: Value, op: Operator) -> Inst {
        let site = self.site(self.lir.operands.len(), Value::NONE, None);
        Inst { site, imm: op.imm as i32, temps: 1, ..Inst::new(Op::Allocate, op.ty, value) }
    }

    /// An addition or subtraction may overwrite an input of its frame state, for its exit can undo it.
    pub(super) fn checked(&mut self, value: Value, op: Operator) -> Inst {
        let (mut left, mut right) = self.pair(value);
        if op.opcode != Opcode::CheckedSub && self.code.opcode(left) == Opcode::Const {
            (left, right) = (right, left);
        }
        let (kind, output) = match op.opcode {
            Opcode::CheckedMul => (Op::CheckedMul, Output::Commutative),
            Opcode::CheckedAdd if left == right => (Op::Checked(Alu::Add), Output::Distinct),
            Opcode::CheckedAdd => (Op::Checked(Alu::Add), Output::Commutative),
            _ => (Op::Checked(Alu::Sub), Output::Tied),
        };
        let mut inst = Inst { output, ..Inst::new(kind, op.ty, value) };
        match self.immediate(right, false) {
            Some(imm) if kind == Op::CheckedMul => {
                inst.set_imm(imm);
                (inst.uses[RIGHT], inst.output) = (left, Output::Any);
            }
            Some(imm) => {
                inst.set_imm(imm);
                inst.uses[LEFT] = left;
            }
            None => (inst.uses[LEFT], inst.uses[RIGHT]) = (left, right),
        }
        self.with_exit(inst, value)
    }

    /// Gives `inst` the frame state and the reason of the check `value`.
    pub(super) fn with_exit(&mut self, inst: Inst, value: Value) -> Inst {
        debug_assert_eq!(self.unit.convention, Convention::Script);
        let inputs = self.code.inputs(value);
        let reason = self.code.operator(value).imm;
        Inst { site: self.site(self.lir.operands.len(), inputs[inputs.len() - 1], Some(reason)), ..inst }
    }

    /// Adds a site whose arguments are the operands from `start` on.
    fn site(&mut self, start: usize, frame_state: Value, reason: Option<u32>) -> u32 {
        let middle = self.lir.operands.len();
        if frame_state != Value::NONE {
            let (code, mut stack) = (self.code, std::mem::take(self.stack));
            walk_frame_state(code, frame_state, &mut stack, |value| {
                if code.opcode(value) != Opcode::Const && !code.opcode(value).is_frame_description() {
                    self.push_operand(self.facts[value].alias);
                }
            });
            *self.stack = stack;
        }
        let (arguments, state) = (Span::new(start, middle), Span::new(middle, self.lir.operands.len()));
        self.lir.sites.push(Site { arguments, places: 0, state, frame_state, reason, live: RegSet::EMPTY });
        self.lir.sites.len() as u32 - 1
    }
}
