//! Integer and floating-point arithmetic, and conversions.

use shoreline_backend_common::lir::{Output, SlotSet};
use shoreline_ir_core::{Opcode, Operator, Type, Value, Width};

use super::Selector;
use crate::lir::{Alu, BASE, FloatOp, INDEX, Inst, LEFT, Op, RIGHT, Rounding, Shift};
use crate::registers::{RAX, RDX};

pub(super) fn alu(opcode: Opcode) -> Option<Alu> {
    match opcode {
        Opcode::Add => Some(Alu::Add),
        Opcode::Sub => Some(Alu::Sub),
        Opcode::And => Some(Alu::And),
        Opcode::Or => Some(Alu::Or),
        Opcode::Xor => Some(Alu::Xor),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value, op: Operator) -> Inst {
        use Opcode::*;
        let new = |kind: Op| Inst::new(kind, op.ty, value);
        let divide = |signed: bool, remainder: bool| {
            new(Op::Divide { signed }).with_output(Output::Fixed(if remainder { RDX } else { RAX }))
        };
        match op.opcode {
            Add => self.add(new(Op::Alu(Alu::Add))),
            Sub => self.subtract(new(Op::Alu(Alu::Sub))),
            And => self.and(new(Op::Alu(Alu::And))),
            Or => self.binary(new(Op::Alu(Alu::Or)), true),
            Xor if self.immediate(self.input(value, 1), op.ty != Type::I32) == Some(-1) => self.in_place(new(Op::Not)),
            Xor => self.binary(new(Op::Alu(Alu::Xor)), true),
            Mul => self.multiply(new(Op::Mul)),
            MulHighS | MulHighU => {
                let inst = new(Op::MulHigh { signed: op.opcode == MulHighS });
                self.through_accumulator(inst.with_output(Output::Fixed(RDX)))
            }
            QuotientS => self.through_accumulator(divide(true, false)),
            QuotientU => self.through_accumulator(divide(false, false)),
            ModuloS => self.through_accumulator(divide(true, true)),
            ModuloU => self.through_accumulator(divide(false, true)),
            Shl => self.shift(value, op.ty, Shift::Shl),
            ShrS => self.shift(value, op.ty, Shift::Sar),
            ShrU => self.shift(value, op.ty, Shift::Shr),
            Rotl => self.shift(value, op.ty, Shift::Rol),
            Rotr => self.shift(value, op.ty, Shift::Ror),
            Clz => self.unary(new(Op::Clz)),
            Ctz => self.unary(new(Op::Ctz)),
            Popcnt => self.unary(new(Op::Popcnt)),
            Wrap => self.wrap(value),
            ExtendS => self.unary(Inst { width: Width::S32, ..new(Op::Load) }),
            SignExtend => self.unary(Inst { width: op.width(), ..new(Op::Load) }),

            FAdd => self.float_binary(new(Op::FloatBinary(FloatOp::Add)), true),
            FSub => self.float_binary(new(Op::FloatBinary(FloatOp::Sub)), false),
            FMul => self.float_binary(new(Op::FloatBinary(FloatOp::Mul)), true),
            FDiv => self.float_binary(new(Op::FloatBinary(FloatOp::Div)), false),
            FMin | FMax | FCopySign => {
                let mut inst =
                    new(if op.opcode == FCopySign { Op::CopySign } else { Op::MinMax { is_max: op.opcode == FMax } });
                (inst.uses[LEFT], inst.uses[RIGHT]) = self.pair(value);
                inst.from_home = SlotSet::only(LEFT);
                inst.with_output(Output::Tied)
            }
            FAbs => self.in_place(new(Op::Abs)),
            FNeg => self.in_place(new(Op::FloatNeg)),
            FSqrt => self.in_register(new(Op::FloatUnary(FloatOp::Sqrt))),
            FResize => self.in_register(Inst::new(Op::FloatUnary(FloatOp::Resize), op.operand_type(), value)),
            FNearest => self.in_register(new(Op::Round(Rounding::Nearest))),
            FFloor => self.in_register(new(Op::Round(Rounding::Down))),
            FCeil => self.in_register(new(Op::Round(Rounding::Up))),
            FTrunc => self.in_register(new(Op::Round(Rounding::TowardsZero))),
            ConvertS => self.unary(Inst { width: Width::of(op.operand_type()), ..new(Op::ToFloat) }),
            TruncateRaw => {
                self.in_register(Inst { width: Width::of(op.ty), ..Inst::new(Op::Truncate, op.operand_type(), value) })
            }
            ToInt32 => self.in_register(new(Op::ToInt32)),
            Bitcast if self.can_fuse_as(self.input(value, 0), Width::of(op.ty)) => self.unary(new(Op::Load)),
            Bitcast => self.in_register(new(Op::MoveBits)),
            _ => unreachable!("{op} is not an operator of the machine"),
        }
    }

    /// The low half of these operations depends only on the low halves of their inputs.
    fn wrap(&mut self, value: Value) -> Inst {
        let input = self.input(value, 0);
        let opcode = self.code.opcode(input);
        if (alu(opcode).is_some() || opcode == Opcode::Mul) && self.can_fold(input, opcode, true) {
            let mut inst: Inst = self.arithmetic(input, Operator::new(opcode, Type::I32));
            inst.def = value;
            return inst;
        }
        self.unary(Inst::new(Op::Load, Type::I32, value))
    }

    fn unary(&mut self, mut inst: Inst) -> Inst {
        let input = self.input(inst.def, 0);
        self.source(&mut inst, input, true);
        inst
    }

    fn in_register(&self, mut inst: Inst) -> Inst {
        inst.uses[LEFT] = self.input(inst.def, 0);
        inst
    }

    fn in_place(&self, mut inst: Inst) -> Inst {
        let input = self.input(inst.def, 0);
        self.tie(&mut inst, input, Output::Tied);
        inst
    }

    fn through_accumulator(&self, mut inst: Inst) -> Inst {
        (inst.uses[LEFT], inst.uses[RIGHT]) = self.pair(inst.def);
        inst.from_home.insert(LEFT);
        inst
    }

    /// The inputs of a commutative operation, with a constant or else a load that can be fused on the right.
    #[inline]
    pub(super) fn commuted(&self, value: Value, width: Width) -> (Value, Value) {
        let (left, right) = self.pair(value);
        let is_constant = |value: Value| self.code.opcode(value) == Opcode::Const;
        let swap = is_constant(left) || (!is_constant(right) && self.can_fuse_as(left, width));
        if swap { (right, left) } else { (left, right) }
    }

    #[inline(always)]
    fn binary(&mut self, inst: Inst, commutes: bool) -> Inst {
        let (left, right) = if commutes { self.commuted(inst.def, inst.width) } else { self.pair(inst.def) };
        self.binary_on(inst, left, right, commutes)
    }

    fn binary_on(&mut self, mut inst: Inst, left: Value, right: Value, commutes: bool) -> Inst {
        self.tie(&mut inst, left, if commutes { Output::Commutative } else { Output::Tied });
        match self.immediate(right, inst.wide) {
            Some(imm) => inst.set_imm(imm),
            None => self.source(&mut inst, right, true),
        }
        inst
    }

    fn float_binary(&mut self, mut inst: Inst, commutes: bool) -> Inst {
        let (left, right) = if commutes { self.commuted(inst.def, inst.width) } else { self.pair(inst.def) };
        if self.features.avx {
            inst.uses[LEFT] = left;
        } else {
            self.tie(&mut inst, left, if commutes { Output::Commutative } else { Output::Tied });
        }
        self.source(&mut inst, right, true);
        inst
    }

    /// Uses `lea` where it does two operations at once.
    fn add(&mut self, inst: Inst) -> Inst {
        let wide = inst.wide;
        let (first, second): (Value, Value) = self.commuted(inst.def, inst.width);
        let (mut left, mut right) = (first, second);
        let mut disp = self.immediate(right, wide);
        if let Some(disp) = disp {
            if let Some(index) = self.scaled(left, wide) {
                return self.lea(inst, Value::NONE, index, disp);
            }
            if !self.can_fold(left, Opcode::Add, wide) {
                return self.binary_on(inst, first, second, true);
            }
            (left, right) = self.pair(left);
        } else if !self.can_fuse_as(right, inst.width) {
            for term in [&mut left, &mut right] {
                if disp.is_none() && self.can_fold(*term, Opcode::Add, wide) {
                    let (inner, addend) = self.pair(*term);
                    disp = self.immediate(addend, wide).inspect(|_| *term = inner);
                }
            }
        }
        match (self.scaled(left, wide), self.scaled(right, wide), disp) {
            (_, Some(index), _) => self.lea(inst, left, index, disp.unwrap_or(0)),
            (Some(index), _, _) => self.lea(inst, right, index, disp.unwrap_or(0)),
            (_, _, Some(disp)) => self.lea(inst, left, (right, 0), disp),
            _ => self.binary_on(inst, first, second, true),
        }
    }

    fn lea(&self, mut inst: Inst, base: Value, (index, scale): (Value, u8), disp: i32) -> Inst {
        if base != Value::NONE {
            inst.uses[BASE] = self.operand(base, inst.wide);
        }
        inst.uses[INDEX] = self.operand(index, inst.wide);
        Inst { op: Op::Lea, scale, disp, ..inst }
    }

    fn subtract(&mut self, mut inst: Inst) -> Inst {
        let (left, right) = self.pair(inst.def);
        if self.code.constant(left) == Some(0) {
            self.tie(&mut inst, right, Output::Tied);
            return Inst { op: Op::Neg, ..inst };
        }
        inst = self.binary(inst, false);
        if inst.has_imm
            && let Some(negated) = inst.imm().checked_neg()
        {
            inst.op = Op::Alu(Alu::Add);
            inst.set_imm(negated);
        }
        inst
    }

    fn and(&mut self, mut inst: Inst) -> Inst {
        let (left, right) = self.commuted(inst.def, inst.width);
        let mask = self.code.constant(right);
        if let Some(width) = [Width::U8, Width::U16, Width::U32].into_iter().find(|width| Some(width.mask()) == mask) {
            inst = Inst { op: Op::Load, width, ..inst };
            self.source(&mut inst, left, true);
            return inst;
        }
        if self.features.bmi && mask.is_none() {
            for (inverted, other) in [(left, right), (right, left)] {
                if self.can_fold(inverted, Opcode::Xor, inst.wide)
                    && self.immediate(self.input(inverted, 1), inst.wide) == Some(-1)
                {
                    inst.uses[LEFT] = self.input(inverted, 0);
                    self.source(&mut inst, other, true);
                    return Inst { op: Op::AndNot, ..inst };
                }
            }
        }
        if let Some(mask) = mask.filter(|&mask| inst.wide && mask <= u64::from(u32::MAX)) {
            inst = Inst::new(inst.op, Type::I32, inst.def);
            inst.set_imm(mask as i32);
            self.tie(&mut inst, left, Output::Tied);
            return inst;
        }
        self.binary_on(inst, left, right, true)
    }

    fn multiply(&mut self, mut inst: Inst) -> Inst {
        let (left, right) = self.commuted(inst.def, inst.width);
        match self.immediate(right, inst.wide) {
            Some(factor @ (3 | 5 | 9)) => self.lea(inst, left, (left, (factor - 1).trailing_zeros() as u8), 0),
            Some(factor) => {
                inst.set_imm(factor);
                self.source(&mut inst, left, true);
                inst
            }
            None => self.binary_on(inst, left, right, true),
        }
    }

    fn shift(&mut self, value: Value, ty: Type, shift: Shift) -> Inst {
        let mut inst = Inst::new(Op::Shift(shift), ty, value);
        let (left, mut count) = self.pair(value);
        let mask = u64::from(ty.bits() - 1);
        let rotates = matches!(shift, Shift::Rol | Shift::Ror);
        if let Some(count) = self.code.constant(count) {
            inst.set_imm((count & mask) as i32);
            if rotates && self.features.bmi {
                inst.op = Op::FreeShift(Shift::Ror);
                if shift == Shift::Rol {
                    inst.set_imm(-inst.imm() & mask as i32);
                }
                inst.uses[RIGHT] = self.operand(left, inst.wide);
            } else {
                self.tie(&mut inst, left, Output::Tied);
            }
            return inst;
        }
        // The processor masks the count itself.
        if self.code.opcode(count) == Opcode::And
            && self.code.constant(self.input(count, 1)).is_some_and(|kept| kept & mask == mask)
        {
            count = self.input(count, 0);
        }
        if self.features.bmi && !rotates {
            (inst.op, inst.uses[LEFT]) = (Op::FreeShift(shift), self.operand(count, false));
            self.source(&mut inst, left, true);
            if self.code.opcode(left) == Opcode::Const {
                inst.from_home = SlotSet::EMPTY;
            }
        } else {
            self.tie(&mut inst, left, Output::Tied);
            inst.uses[RIGHT] = count;
        }
        inst
    }
}
