//! Short ways to match and to build, which keep each rule to a line or two.

use super::{Inputs, Reduction, Rewriter, Rule, View};
use crate::{Effects, Opcode, Operator, Type};

pub type Outcome<R> = Option<Reduction<<R as View>::Value>>;

#[inline]
pub fn to_value<R: Rewriter>(r: &mut R, rule: Rule, value: R::Value) -> Outcome<R> {
    r.allow(rule).then_some(Reduction::Value(value))
}

#[inline]
pub fn to_constant<R: Rewriter>(r: &mut R, rule: Rule, ty: Type, bits: u64) -> Outcome<R> {
    to_built(r, rule, |r| r.number(ty, bits))
}

#[inline]
pub fn to_operation<R: Rewriter>(r: &mut R, rule: Rule, op: Operator, inputs: &[R::Value]) -> Outcome<R> {
    r.allow(rule).then(|| Reduction::Become(op, Inputs::from_slice(inputs)))
}

/// Becomes `op` on `a` and a constant of the same type.
#[inline]
pub fn to_immediate<R: Rewriter>(r: &mut R, rule: Rule, op: Operator, a: R::Value, bits: u64) -> Outcome<R> {
    r.allow(rule).then(|| Reduction::Become(op, Inputs::from_slice(&[a, r.number(r.ty(a), bits)])))
}

/// Builds the replacement only if the rule is allowed.
#[inline]
pub fn to_built<R: Rewriter>(r: &mut R, rule: Rule, build: impl FnOnce(&mut R) -> R::Value) -> Outcome<R> {
    r.allow(rule).then(|| Reduction::Value(build(r)))
}

pub trait Match: View {
    #[inline]
    fn opcode(&self, value: Self::Value) -> Opcode {
        self.operator(value).opcode
    }

    #[inline]
    fn ty(&self, value: Self::Value) -> Type {
        self.operator(value).ty
    }

    #[inline]
    fn is_boolean(&self, value: Self::Value) -> bool {
        self.operator(value).has(Effects::COMPARES)
    }

    /// The input of `value`, if it is the unary `opcode`.
    #[inline]
    fn operand(&self, value: Self::Value, opcode: Opcode) -> Option<Self::Value> {
        (self.opcode(value) == opcode).then(|| self.input(value, 0))
    }

    #[inline]
    fn operands(&self, value: Self::Value, opcode: Opcode) -> Option<(Self::Value, Self::Value)> {
        (self.opcode(value) == opcode).then(|| (self.input(value, 0), self.input(value, 1)))
    }

    /// The left input and the constant on the right, if `value` is such an `opcode`.
    #[inline]
    fn with_immediate(&self, value: Self::Value, opcode: Opcode) -> Option<(Self::Value, u64)> {
        let (left, right) = self.operands(value, opcode)?;
        Some((left, self.bits(right)?))
    }

    /// `x`, if `value` is `0 - x`.
    #[inline]
    fn negated(&self, value: Self::Value) -> Option<Self::Value> {
        self.operands(value, Opcode::Sub).filter(|&(zero, _)| self.bits(zero) == Some(0)).map(|(_, x)| x)
    }

    /// The bits that an integer may have set, judging by its own operation alone.
    fn possible_bits(&self, value: Self::Value) -> u64 {
        use Opcode::*;
        let op: Operator = self.operator(value);
        let (all, count_mask): (u64, u64) = (op.ty.mask(), u64::from(op.ty.bits()).wrapping_sub(1));
        match op.opcode {
            Const => self.bits(value),
            And => self.bits(self.input(value, 1)),
            ShrU => self.bits(self.input(value, 1)).map(|count| all >> (count & count_mask)),
            Shl => self.bits(self.input(value, 1)).map(|count| all << (count & count_mask) & all),
            Clz | Ctz | Popcnt => Some(0x7f),
            ExtendU => Some(if self.is_boolean(self.input(value, 0)) { 1 } else { Type::I32.mask() }),
            VAnyTrue | VAllTrue => Some(1),
            VBitmask => Some((1 << op.lanes().count()) - 1),
            VExtract if !op.lanes().is_signed() => Some(op.lanes().width().mask()),
            _ if op.has(Effects::COMPARES) => Some(1),
            _ if op.has(Effects::READS) && !op.width().is_signed() => Some(op.width().mask()),
            _ => None,
        }
        .unwrap_or(all)
    }
}

impl<G: View + ?Sized> Match for G {}

pub trait Build: Rewriter {
    /// A constant, from bits that may be wider than its type.
    #[inline]
    fn number(&mut self, ty: Type, bits: u64) -> Self::Value {
        self.constant(ty, bits & ty.mask())
    }

    fn float(&mut self, ty: Type, value: f64) -> Self::Value {
        self.constant(ty, if ty == Type::F32 { u64::from((value as f32).to_bits()) } else { value.to_bits() })
    }

    /// Arithmetic or a comparison on two values of one type.
    fn apply(&mut self, opcode: Opcode, a: Self::Value, b: Self::Value) -> Self::Value {
        let ty: Type = self.ty(a);
        let compares: bool = opcode.effects().any(Effects::COMPARES);
        self.emit(if compares { Operator::compare(opcode, ty) } else { Operator::new(opcode, ty) }, &[a, b])
    }

    fn apply_immediate(&mut self, opcode: Opcode, a: Self::Value, bits: u64) -> Self::Value {
        let b: Self::Value = self.number(self.ty(a), bits);
        self.apply(opcode, a, b)
    }

    fn negate(&mut self, a: Self::Value) -> Self::Value {
        let zero: Self::Value = self.constant(self.ty(a), 0);
        self.apply(Opcode::Sub, zero, a)
    }

    /// Any unary operator that gives `to`.
    fn convert(&mut self, opcode: Opcode, to: Type, a: Self::Value) -> Self::Value {
        let has_operand_type: bool = opcode.inputs() == [crate::Input::Operand];
        self.emit(
            if has_operand_type { Operator::convert(opcode, self.ty(a), to) } else { Operator::new(opcode, to) },
            &[a],
        )
    }

    fn select(&mut self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value {
        self.emit(Operator::new(Opcode::Select, self.ty(a)), &[condition, a, b])
    }
}

impl<R: Rewriter + ?Sized> Build for R {}
