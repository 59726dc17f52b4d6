//! Calls, and the instructions that may deoptimise.

use shoreline_backend_common::frame_state;
use shoreline_backend_common::lir::{Home, Output, SharedState, Site, SiteId, Span};
use shoreline_ir_core::{CallFlags, Convention, Opcode, Operator, Value};

use super::Selector;
use crate::lir::{Alu, Callee, Inst, LEFT, Op, RIGHT};
use crate::registers::{Argument, Arguments, CALL_TARGET, CONTEXT, RegSet, parameter_words};

impl Selector<'_> {
    pub(super) fn call(&mut self, value: Value, op: Operator) -> Inst {
        let mut inputs = self.code.inputs(value);
        let (callee, index): (Callee, u32) = self.callee(value, op);
        let (mut flags, mut frame_state) = (CallFlags::Plain, Value::NONE);
        if op.has_frame_state() {
            (flags, frame_state, inputs) = (op.call_flags(), inputs[inputs.len() - 1], &inputs[..inputs.len() - 1]);
        }
        let (site, _) = self.arguments(callee, inputs, frame_state);
        self.lir.notes.has_calls = true;
        self.lir.notes.changes_context |= callee == Callee::Indirect { changes_context: true };
        let def = if self.current.is_needed { value } else { Value::NONE };
        let mut inst = Inst::call(callee, index, flags, op.ty, def);
        inst.site = site;
        inst
    }

    #[inline(never)]
    pub(super) fn tail_call(&mut self, value: Value, op: Operator) -> Inst {
        let (callee, index): (Callee, u32) = self.callee(value, op);
        let (site, stack_words): (SiteId, u32) = self.arguments(callee, self.code.inputs(value), Value::NONE);
        let mut inst: Inst = Inst::tail_call(callee, index, stack_words);
        inst.site = site;
        if let Some(words) = inst.relay_words(parameter_words(self.unit)) {
            (self.lir.notes.has_calls, self.lir.notes.changes_context) = (true, true);
            self.lir.outgoing_words = self.lir.outgoing_words.max(words);
        }
        inst
    }

    /// The kind of callee, and its index if it has one.
    #[inline]
    fn callee(&self, value: Value, op: Operator) -> (Callee, u32) {
        match op.opcode {
            Opcode::Call | Opcode::TailCall => (Callee::Function, op.callee()),
            Opcode::CallIndirect | Opcode::TailCallIndirect => {
                let changes_context: bool = self.lir.homes[self.input(value, 1)] != Home::Pinned(CONTEXT);
                (Callee::Indirect { changes_context }, 0)
            }
            Opcode::CallCode => (Callee::Code, 0),
            Opcode::CallHelper | Opcode::CallPure => (Callee::Helper, op.helper()),
            _ => unreachable!("{op} is not a call"),
        }
    }

    /// Adds the site of a call, and returns it with the words that its arguments take on the stack.
    #[inline(always)]
    fn arguments(&mut self, callee: Callee, inputs: &[Value], frame_state: Value) -> (SiteId, u32) {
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
        self.lir.outgoing_words = self.lir.outgoing_words.max(places.stack_words);
        let site: SiteId = self.site(start, frame_state, None);
        self.lir.sites[site].places = first_place as u32;
        (site, places.stack_words)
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
            Opcode::CheckedSub => (Op::Checked(Alu::Sub), Output::Tied),
            _ => unreachable!("{op} is not checked arithmetic"),
        };
        let mut inst = Inst::new(kind, op.ty, value).with_output(output);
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
    pub(super) fn with_exit(&mut self, mut inst: Inst, value: Value) -> Inst {
        debug_assert_eq!(self.unit.convention, Convention::Script);
        let inputs = self.code.inputs(value);
        let reason = self.code.operator(value).reason();
        inst.site = self.site(self.lir.operands.len(), inputs[inputs.len() - 1], Some(reason));
        inst
    }

    /// Adds a site whose arguments are the operands from `start` on.
    pub(super) fn site(&mut self, start: usize, frame_state: Value, reason: Option<u32>) -> SiteId {
        let arguments: Span = Span::new(start, self.lir.operands.len());
        let (state, shared): (Span, Span) = self.state_operands(frame_state);
        self.lir.sites.add(Site { arguments, places: 0, state, shared, frame_state, reason, live: RegSet::EMPTY })
    }

    /// Only a shared one is ever needed.
    pub(super) fn state_values(&mut self, value: Value) {
        let (kept, shared): (Span, Span) = self.state_operands(value);
        self.lir.shared_states.push(SharedState { value, block: self.current.block, kept, shared });
    }

    /// Lists the values of the tree at `root`, if any, and then the shared states in it.
    fn state_operands(&mut self, root: Value) -> (Span, Span) {
        let start: usize = self.lir.operands.len();
        let mut shared: Vec<Value> = Vec::new();
        if root != Value::NONE {
            let (code, mut stack) = (self.code, std::mem::take(self.stack));
            frame_state::for_each_operand(code, root, self.lir.shares_states, &mut stack, |value| {
                if code.opcode(value) == Opcode::StateValues {
                    shared.push(value);
                } else {
                    self.push_operand(self.facts[value].alias);
                }
            });
            *self.stack = stack;
        }
        let middle: usize = self.lir.operands.len();
        shared.into_iter().for_each(|state| self.push_operand(state));
        (Span::new(start, middle), Span::new(middle, self.lir.operands.len()))
    }
}
