//! Comparisons, fused into the branches, guards and selections that use them.

use shoreline_backend_common::lir::{Output, SlotSet};
use shoreline_ir_core::layout::value::INT32_TAG;
use shoreline_ir_core::{Convention, Effects, Opcode, Operator, Type, Value, Width};

use super::Selector;
use crate::lir::{Choices, Cond, IF_FALSE, IF_TRUE, Inst, LEFT, MAX_CHOICES, Op, RIGHT, Test};
use crate::registers::NUMBER_TAG;

impl Selector<'_> {
    pub(super) fn set(&mut self, value: Value) -> Inst {
        let mut inst = Inst::new(Op::Set, Type::I32, value);
        self.comparison(&mut inst, value, true);
        inst
    }

    pub(super) fn conditional(&mut self, op: Op, condition: Value, is_negated: bool) -> Inst {
        let mut inst = Inst::new(op, Type::I32, Value::NONE);
        self.condition(&mut inst, condition, true);
        inst.cond = inst.cond.negate_if(is_negated);
        inst
    }

    pub(super) fn select(&mut self, value: Value, op: Operator) -> Inst {
        if op.ty.is_float()
            && let Some(inst) = self.select_float(value, op.ty)
        {
            return inst;
        }
        let mut inst = Inst::new(Op::Select, op.ty, value).with_output(Output::Either);
        self.condition(&mut inst, self.input(value, 0), false);
        let (mut if_true, mut if_false) = (self.input(value, 1), self.input(value, 2));
        if self.code.opcode(if_true) == Opcode::Const {
            (if_true, if_false, inst.cond) = (if_false, if_true, inst.cond.negate_if(true));
        }
        (inst.uses[IF_TRUE], inst.uses[IF_FALSE]) = (if_true, if_false);
        inst.from_home.insert(IF_FALSE);
        inst
    }

    /// Makes `inst` test whether `value` is not zero. Only a jump can act on two flags or has room for an address.
    fn condition(&mut self, inst: &mut Inst, mut value: Value, is_jump: bool) {
        let (mut is_negated, mut may_fuse) = (false, is_jump);
        // Two levels at most, so that a long chain with many users stays linear.
        for _ in 0..2 {
            let opcode = self.code.opcode(value);
            if matches!(opcode, Opcode::Eq | Opcode::Ne)
                && let (inner, zero) = self.pair(value)
                && self.code.constant(zero) == Some(0)
                && (self.code.operator(inner).has(Effects::COMPARES) || self.is_vector_test(inner))
            {
                may_fuse &= self.facts[value].uses == 1;
                (value, is_negated) = (inner, is_negated ^ (opcode == Opcode::Eq));
            }
        }
        let op = self.code.operator(value);
        // Repeating a comparison costs no more than testing its result, unless it keeps two values live in a loop.
        let is_cheap = || match op.opcode {
            Opcode::IsNull => true,
            Opcode::IsType => self.is_in_same_loop(value),
            _ => self.is_in_same_loop(value) || self.code.opcode(self.input(value, 1)) == Opcode::Const,
        };
        if op.has(Effects::COMPARES) && (is_jump || !matches!(op.opcode, Opcode::FEq | Opcode::FNe)) && is_cheap() {
            self.comparison(inst, value, may_fuse && self.facts[value].uses == 1);
        } else if self.is_vector_test(value) && self.is_in_same_loop(value) {
            self.vector_test(inst, value);
        } else if let Some((tested, choices)) = self.choices(value) {
            inst.set_choices(choices, &mut self.lir.notes);
            (inst.width, inst.cond) = (Width::U32, Cond::EQUAL);
            (inst.uses[RIGHT], inst.from_home) = (tested, SlotSet::EMPTY);
        } else {
            (inst.width, inst.cond) = (Width::U32, Cond::NOT_EQUAL);
            self.compare_with_immediate(inst, value, 0, may_fuse);
        }
        inst.cond = inst.cond.negate_if(is_negated);
    }

    /// Matches `x == a | x == b | ...`, the check of a polymorphic site. WebAssembly's producers have already chosen
    /// between that and branches.
    fn choices(&self, mut value: Value) -> Option<(Value, Choices)> {
        if self.unit.convention != Convention::Script || self.code.opcode(value) != Opcode::Or {
            return None;
        }
        let equality = |value: Value| {
            let is_equality = self.code.operator(value) == Operator::compare(Opcode::Eq, Type::I32);
            let (left, right) = is_equality.then(|| self.pair(value))?;
            Some((left, self.immediate(right, false)?))
        };
        let (mut subject, mut choices) = (None, [0; MAX_CHOICES]);
        for count in 0..MAX_CHOICES {
            let is_last = self.code.opcode(value) != Opcode::Or;
            let (left, right) = if is_last { (value, value) } else { self.pair(value) };
            let (rest, (tested, choice)) =
                equality(right).map(|found| (left, found)).or_else(|| Some((right, equality(left)?)))?;
            if *subject.get_or_insert(tested) != tested {
                return None;
            }
            choices[count..].fill(choice);
            if is_last {
                return Some((tested, choices));
            }
            value = rest;
        }
        None
    }

    fn comparison(&mut self, inst: &mut Inst, value: Value, may_fuse: bool) {
        let op = self.code.operator(value);
        if matches!(op.opcode, Opcode::IsNull | Opcode::IsType) {
            return self.reference_test(inst, value, may_fuse);
        }
        let (mut left, mut right) = self.pair(value);
        inst.width = Width::of(op.operand_type());
        let wide = inst.width == Width::U64;
        inst.cond = match op.opcode {
            Opcode::Eq => Cond::EQUAL,
            Opcode::Ne => Cond::NOT_EQUAL,
            Opcode::LtS => Cond::LESS,
            Opcode::LeS => Cond::LESS_OR_EQUAL,
            Opcode::LtU => Cond::BELOW,
            Opcode::LeU => Cond::BELOW_OR_EQUAL,
            Opcode::FEq => Cond::ORDERED_EQUAL,
            Opcode::FNe => Cond::UNORDERED_OR_UNEQUAL,
            // "Above" is false for a NaN, and "below" is not.
            Opcode::FLt => Cond::ABOVE,
            Opcode::FLe => Cond::ABOVE_OR_EQUAL,
            opcode => unreachable!("{opcode:?} is not a comparison of the machine"),
        };
        if op.operand_type().is_float() {
            inst.test = Test::Float;
            if left == right && matches!(op.opcode, Opcode::FEq | Opcode::FNe) {
                inst.cond = Cond::PARITY.negate_if(op.opcode == Opcode::FEq);
            }
            if matches!(op.opcode, Opcode::FLt | Opcode::FLe) {
                (left, right) = (right, left);
            }
        } else {
            let is_constant = |value: Value| self.code.opcode(value) == Opcode::Const;
            if is_constant(left) || (may_fuse && !is_constant(right) && self.can_fuse_as(left, inst.width)) {
                (left, right, inst.cond) = (right, left, inst.cond.swapped());
            }
            if let Some(imm) = self.immediate(right, wide) {
                return self.compare_with_immediate(inst, left, imm, may_fuse);
            }
            // The rules write `x >= tag` as `x > tag - 1`, but only the tag has a register.
            if self.unit.convention == Convention::Script
                && self.code.constant(right) == Some(INT32_TAG - 1)
                && matches!(inst.cond, Cond::ABOVE | Cond::BELOW_OR_EQUAL)
            {
                self.lir.notes.uses_number_tag = true;
                (inst.regs[LEFT], inst.cond) = (NUMBER_TAG, inst.cond.negate_if(true));
                return self.source(inst, left, may_fuse);
            }
        }
        inst.uses[LEFT] = self.operand(left, wide);
        self.source(inst, right, may_fuse);
    }

    pub(super) fn compare_with_immediate(&mut self, inst: &mut Inst, mut value: Value, imm: i32, mut may_fuse: bool) {
        let wide = inst.width == Width::U64;
        inst.set_imm(imm);
        if imm == 0 && inst.cond.is_equality() && self.can_fold(value, Opcode::And, wide) {
            let (left, right) = self.commuted(value, inst.width);
            inst.test = Test::And;
            match self.immediate(right, wide) {
                Some(mask) => {
                    value = left;
                    inst.set_imm(mask);
                }
                None => {
                    (inst.has_imm, inst.uses[LEFT]) = (false, self.operand(left, wide));
                    return self.source(inst, right, may_fuse);
                }
            }
        }
        // A narrow load is compared in memory if the immediate is within its range.
        if may_fuse && self.can_fuse(value) {
            let width = self.code.operator(value).width();
            let is_unsigned = inst.cond.0 < Cond::LESS.0;
            if width == Width::U8 && is_unsigned && (0..256).contains(&inst.imm())
                || width == Width::S8 && (-128..128).contains(&inst.imm())
                || width == Width::U16 && is_unsigned && inst.test == Test::Compare && (0..128).contains(&inst.imm())
            {
                inst.width = width.unsigned();
                return self.fuse(inst, value);
            }
            may_fuse = width.unsigned() == inst.width;
        }
        self.source(inst, value, may_fuse);
    }
}
