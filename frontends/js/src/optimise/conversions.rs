//! The builtins that convert or classify a value, which mostly find it as they want it.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{Likelihood, Opcode, Type, Value};

use super::Translator;
use super::arithmetic::NUMBERS;
use super::calls::Site;
use crate::bytecode::Test;
use crate::feedback::Seen;

impl Translator<'_> {
    /// `Boolean(value)`.
    pub(super) fn truth_of(&mut self, site: Site) -> Option<Value> {
        let truth: Value = self.test(Test::Truthy, *site.arguments.first()?, site.feedback.arguments);
        Some(self.tag_boolean(truth))
    }

    /// A builtin that gives `value` itself if that passes `test`.
    pub(super) fn unless_already(&mut self, test: Test, value: Option<Value>, site: Site) -> Option<Value> {
        let value: Value = value?;
        let passes: Value = self.test(test, value, Seen::NOTHING);
        Some(self.choose(Type::Tagged, passes, Likelihood::Unknown, |_| value, |t| t.call_builtin(site)))
    }

    /// A predicate that is false of anything but a number.
    pub(super) fn of_numbers(&mut self, site: Site, holds: impl FnOnce(&mut Self, Value) -> Value) -> Option<Value> {
        let value: Value = *site.arguments.first()?;
        let is_number: Value = self.op(Opcode::IsNumber, Type::I32, &[value]);
        let of_number = |t: &mut Self| {
            let double: Value = t.check_number(value);
            holds(t, double)
        };
        let outcome: Value = self.choose(Type::I32, is_number, Likelihood::Unknown, of_number, |t| t.int(0));
        Some(self.tag_boolean(outcome))
    }

    /// The fraction of an infinity is NaN.
    pub(super) fn is_whole(&mut self, x: Value) -> Value {
        let whole: Value = self.op(Opcode::FTrunc, Type::F64, &[x]);
        let (fraction, zero) = (self.op(Opcode::FSub, Type::F64, &[x, whole]), self.double(0.0));
        self.compare(Opcode::FEq, Type::F64, fraction, zero)
    }

    pub(super) fn is_smaller(&mut self, x: Value, limit: f64) -> Value {
        let (magnitude, limit) = (self.op(Opcode::FAbs, Type::F64, &[x]), self.double(limit));
        self.compare(Opcode::FLt, Type::F64, magnitude, limit)
    }

    /// `parseInt` of a number, as a way to truncate it. A tiny one is written with an exponent, and a negative fraction
    /// gives -0, so those go to the builtin.
    pub(super) fn parse_int(&mut self, site: Site) -> Option<Value> {
        let is_decimal: bool =
            site.arguments.get(1).is_none_or(|&radix| self.bits(radix) == Some(value::from_int32(10)));
        let is_numeric: bool = site.feedback.arguments != Seen::NOTHING && site.feedback.arguments.within(NUMBERS);
        let x: Value = self.check_number(*site.arguments.first().filter(|_| is_decimal && is_numeric)?);
        let [least, minus_one] = [1e-6, -1.0].map(|bound| self.double(bound));
        let sides: [Value; 2] =
            [self.compare(Opcode::FLe, Type::F64, least, x), self.compare(Opcode::FLe, Type::F64, x, minus_one)];
        let conditions: [Value; 2] = [self.op(Opcode::Or, Type::I32, &sides), self.is_smaller(x, 2f64.powi(31))];
        let is_plain: Value = self.op(Opcode::And, Type::I32, &conditions);
        let truncated = |t: &mut Self| {
            let int: Value = t.op(Opcode::ToInt32, Type::I32, &[x]);
            t.tag_int(int)
        };
        Some(self.choose(Type::Tagged, is_plain, Likelihood::Likely, truncated, |t| t.call_builtin(site)))
    }
}
