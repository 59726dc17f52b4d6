//! Operators on numbers. They stay generic, with a hint, and each IR lowers them in stages.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{JsOperation, Likelihood, NumberHint, Opcode, Operator, Type, Value};

use super::{Helper, Reason, Translator};
use crate::bytecode::{BinaryOp, Reg, UnaryOp};
use crate::feedback::Seen;

pub const NUMBERS: Seen = Seen(Seen::INT32.0 | Seen::DOUBLE.0 | Seen::OVERFLOW.0);
pub const ODDBALLS: Seen = Seen(Seen::BOOLEAN.0 | Seen::NULLISH.0);

/// `None` unless all that was seen converts to a number without running code.
pub fn number_hint(seen: Seen) -> Option<NumberHint> {
    match seen {
        Seen::INT32 => Some(NumberHint::Int32),
        _ if seen.within(Seen::INT32 | Seen::OVERFLOW) => Some(NumberHint::Int32Operands),
        _ => seen.within(NUMBERS | ODDBALLS).then_some(NumberHint::Number),
    }
}

impl Translator<'_> {
    /// Converts booleans, `null` and `undefined` to numbers, if any were seen.
    pub(super) fn numeric(&mut self, value: Value, seen: Seen) -> Value {
        if !seen.any(ODDBALLS) {
            return value;
        }
        let is_number = self.op(Opcode::IsNumber, Type::I32, &[value]);
        let oddball = |this: &mut Self| {
            let is_cell = this.is_cell(value);
            this.require(is_cell, false, Reason::Type);
            let (is_true, is_undefined, nan) =
                (this.is(value, value::TRUE), this.is(value, value::UNDEFINED), this.double(f64::NAN));
            let zero_or_one = this.convert(Opcode::ConvertS, Type::I32, Type::F64, is_true);
            this.op(Opcode::Select, Type::F64, &[is_undefined, nan, zero_or_one])
        };
        let double = self.choose(Type::F64, is_number, Likelihood::Unknown, |this| this.check_number(value), oddball);
        self.tag_double(double)
    }

    pub(super) fn hinted(&mut self, operation: JsOperation, hint: NumberHint, left: Value, right: Value) -> Value {
        let (context, state) = (self.builder.context(), self.state_before());
        let operator = Operator::js_binary(operation, hint, Helper::Remainder as u8, Reason::Type as u32);
        self.builder.emit(operator, &[left, right, context, state])
    }

    /// Tags a double, as an int32 if `is_integer` says that it has always been one.
    pub(super) fn tag_number(&mut self, double: Value, is_integer: bool) -> Value {
        if !is_integer {
            return self.tag_double(double);
        }
        let int = self.checked(Opcode::CheckExactInt32, Type::I32, double);
        self.tag_int(int)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Reg, right: Reg, seen: Seen) -> Option<Value> {
        if seen == Seen::NOTHING {
            return Some(self.deoptimise(Reason::Unreached));
        }
        let (left, right) = (self.read(left), self.read(right));
        if op == BinaryOp::Add && seen == Seen::STRING {
            return Some(self.concatenate(left, right));
        }
        let Some(hint) = number_hint(seen) else {
            return (op == BinaryOp::Add && self.catching_frame().is_none()).then(|| {
                let (context, state) = (self.builder.context(), self.state_after(None));
                let operator = Operator::js_binary(JsOperation::Add, NumberHint::Any, Helper::Add as u8, 0);
                self.builder.emit(operator, &[left, right, context, state])
            });
        };
        let (left, right) = (self.numeric(left, seen), self.numeric(right, seen));
        let operation = match op {
            BinaryOp::Add => JsOperation::Add,
            BinaryOp::Subtract => JsOperation::Sub,
            BinaryOp::Multiply => JsOperation::Mul,
            BinaryOp::Divide => JsOperation::Div,
            BinaryOp::Remainder => JsOperation::Mod,
            BinaryOp::BitAnd => JsOperation::And,
            BinaryOp::BitOr => JsOperation::Or,
            BinaryOp::BitXor => JsOperation::Xor,
            BinaryOp::ShiftLeft => JsOperation::Shl,
            BinaryOp::ShiftRight => JsOperation::ShrS,
            BinaryOp::ShiftRightUnsigned => JsOperation::ShrU,
            BinaryOp::Power => {
                let operands = [self.check_number(left), self.check_number(right)];
                let power = self.call_pure(Helper::Power, &operands);
                return Some(self.tag_number(power, hint == NumberHint::Int32));
            }
        };
        Some(self.hinted(operation, hint, left, right))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, src: Reg, seen: Seen) -> Option<Value> {
        let operand = self.read(src);
        let (operation, constant) = match op {
            UnaryOp::TypeOf | UnaryOp::ToKey => return None,
            UnaryOp::ToString => return Some(self.string_of(operand, seen, Self::execute)),
            _ if seen == Seen::NOTHING => return Some(self.deoptimise(Reason::Unreached)),
            UnaryOp::ToNumber | UnaryOp::ToNumeric if number_hint(seen)? == NumberHint::Number => {
                let number = self.numeric(operand, seen);
                let double = self.check_number(number);
                return Some(self.tag_double(double));
            }
            UnaryOp::ToNumber | UnaryOp::ToNumeric => {
                let int = self.check_int(operand);
                return Some(self.tag_int(int));
            }
            UnaryOp::Negate => (JsOperation::Mul, -1),
            UnaryOp::BitNot => (JsOperation::Xor, -1),
            UnaryOp::Increment => (JsOperation::Add, 1),
            UnaryOp::Decrement => (JsOperation::Sub, 1),
        };
        let hint = number_hint(seen)?;
        let (operand, constant) = (self.numeric(operand, seen), self.tagged(value::from_int32(constant)));
        Some(self.hinted(operation, hint, operand, constant))
    }
}
