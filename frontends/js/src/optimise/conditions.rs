//! Tests and comparisons. Each gives 0 or 1.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::contract::{Contract, Need, Promise};
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{JsOperation, Likelihood, NumberHint, Opcode, Type, Value};

use super::arithmetic::{NUMBERS, ODDBALLS, number_hint};
use super::elements::STRING_LENGTH;
use super::machine::is_cell;
use super::memory::KIND;
use super::{Reason, Translator};
use crate::bytecode::{CompareOp, Pc, Reg, Test};
use crate::feedback::Seen;
use crate::layout::{Kind, shape};
use crate::snapshot::KnownKind;

const ANYTHING: Seen = Seen(!Seen::OVERFLOW.0);

fn has_contents(kind: &KnownKind) -> bool {
    matches!(kind, KnownKind::String { .. } | KnownKind::BigInt)
}

impl Translator<'_> {
    /// Whether `value` is one of two oddballs that differ in one bit.
    fn is_either(&mut self, value: Value, first: u64, second: u64) -> Value {
        if let Some(known) = self.bits(value) {
            return self.int((known == first || known == second).into());
        }
        if self.opcode(value) == Some(Opcode::Allocate) {
            return self.int(0);
        }
        let bits = self.convert(Opcode::Bitcast, Type::Tagged, Type::I64, value);
        let (difference, both) = (self.word(first ^ second), self.word(first | second));
        let merged = self.op(Opcode::Or, Type::I64, &[bits, difference]);
        self.compare(Opcode::Eq, Type::I64, merged, both)
    }

    /// Whether a cell is what `test` asks for.
    pub(super) fn has_kind(&mut self, cell: Value, test: Test) -> Value {
        if test == Test::Data {
            let [is_object, is_function] = [Test::Object, Test::Function].map(|test| self.has_kind(cell, test));
            return self.op(Opcode::Xor, Type::I32, &[is_object, is_function]);
        }
        let known = self.known_kind(cell).map(|kind| match kind {
            KnownKind::BigInt => Kind::BigInt,
            KnownKind::String { .. } => Kind::String,
            KnownKind::Symbol => Kind::Symbol,
            KnownKind::Closure { .. } | KnownKind::Builtin(_) | KnownKind::Bound { .. } => Kind::Function,
            _ => Kind::Object,
        });
        let wanted = match test {
            Test::String | Test::StringOrBigInt => Kind::String,
            Test::Function => Kind::Function,
            _ => Kind::Object,
        };
        if let Some(kind) = known {
            let matches: bool = match test {
                Test::Object => kind >= wanted,
                Test::StringOrBigInt => kind <= wanted,
                _ => kind == wanted,
            };
            return self.int(matches.into());
        }
        let kind = self.load_under(cell, KIND, Contract { needs: Need::Cell, gives: Promise::Nothing });
        let wanted = self.int(wanted as i32);
        match test {
            Test::Object => self.compare(Opcode::LeU, Type::I32, wanted, kind),
            Test::StringOrBigInt => self.compare(Opcode::LeU, Type::I32, kind, wanted),
            _ => self.compare(Opcode::Eq, Type::I32, wanted, kind),
        }
    }

    pub(super) fn require_kind(&mut self, value: Value, test: Test, reason: Reason) {
        self.require_cell(value, reason);
        let matches = self.has_kind(value, test);
        self.require(matches, true, reason);
    }

    /// Deoptimises unless `value` is a cell of exactly this kind.
    pub(super) fn require_exact_kind(&mut self, value: Value, kind: Kind) {
        self.require_cell(value, Reason::Shape);
        let actual: Value = self.load(value, KIND);
        let matches: Value = self.compare_int(Opcode::Eq, actual, kind as i32);
        self.require(matches, true, Reason::Shape);
    }

    pub(super) fn require_object(&mut self, value: Value) {
        self.require_kind(value, Test::Object, Reason::Type);
    }

    pub(super) fn require_string(&mut self, value: Value) {
        if self.known_string(value).is_none() {
            self.require_shape(value, shape::STRING);
        }
    }

    /// The test, if it takes no branch.
    fn simple_test(&mut self, test: Test, value: Value, seen: Seen) -> Option<Value> {
        Some(match test {
            Test::Undefined => self.is(value, value::UNDEFINED),
            Test::Null => self.is(value, value::NULL),
            Test::Hole => self.is(value, value::HOLE),
            Test::Nullish => self.is_either(value, value::NULL, value::UNDEFINED),
            Test::Boolean => self.is_either(value, value::FALSE, value::TRUE),
            Test::Number => self.op(Opcode::IsNumber, Type::I32, &[value]),
            Test::Truthy => self.simple_truth(value, seen)?,
            Test::Data => return None,
            Test::String | Test::StringOrBigInt | Test::Function | Test::Object => {
                let is_cell = self.is_cell(value);
                if self.bits(is_cell)? == 0 { is_cell } else { self.has_kind(value, test) }
            }
        })
    }

    fn simple_truth(&mut self, value: Value, seen: Seen) -> Option<Value> {
        if let Some(condition) = self.input_of(Opcode::TagBoolean, value) {
            return Some(condition);
        }
        if let Some(bits) = self.bits(value) {
            let truth = match value::as_number(bits) {
                Some(number) => number != 0.0 && !number.is_nan(),
                None if is_cell(bits) => (!has_contents(&self.known_kind(value)?)).then_some(true)?,
                None => bits == value::TRUE,
            };
            return Some(self.int(truth.into()));
        }
        match seen {
            Seen::BOOLEAN => {
                let is_boolean = self.is_either(value, value::FALSE, value::TRUE);
                self.require(is_boolean, true, Reason::Type);
                Some(self.is(value, value::TRUE))
            }
            Seen::INT32 => {
                let int = self.check_int(value);
                Some(self.compare_int(Opcode::Ne, int, 0))
            }
            _ => seen.within(NUMBERS).then(|| self.is_nonzero(value)),
        }
    }

    fn is_nonzero(&mut self, number: Value) -> Value {
        let (double, zero) = (self.check_number(number), self.double(0.0));
        let magnitude = self.op(Opcode::FAbs, Type::F64, &[double]);
        self.compare(Opcode::FLt, Type::F64, zero, magnitude)
    }

    /// Goes to `labels[0]` if a test that takes branches fails, and to `labels[1]` if it holds.
    fn split(&mut self, test: Test, value: Value, seen: Seen, labels: [Label; 2]) {
        let decide = |this: &mut Self, holds: Value| {
            this.jump_if(holds, true, labels[1], Likelihood::Unknown);
            this.builder.jump(labels[0]);
        };
        let is_cell = self.is_cell(value);
        self.when(is_cell, true, Likelihood::Unknown, |this| {
            if test != Test::Truthy {
                let holds = this.has_kind(value, test);
                return decide(this, holds);
            }
            let is_string = this.has_kind(value, Test::StringOrBigInt);
            if !seen.any(Seen::STRING) {
                this.require(is_string, false, Reason::Type);
                return this.builder.jump(labels[1]);
            }
            this.jump_if(is_string, false, labels[1], Likelihood::Unknown);
            let length = this.load(value, STRING_LENGTH);
            decide(this, length);
        });
        if test == Test::Data {
            let is_null: Value = self.is(value, value::NULL);
            return decide(self, is_null);
        }
        if test != Test::Truthy {
            return self.builder.jump(labels[0]);
        }
        self.side_paths += 1;
        if seen.any(NUMBERS | Seen::BOOLEAN) {
            let is_number = self.op(Opcode::IsNumber, Type::I32, &[value]);
            self.when(is_number, true, Likelihood::Unknown, |this| {
                let holds = this.is_nonzero(value);
                decide(this, holds);
            });
            let holds = self.is(value, value::TRUE);
            decide(self, holds);
        } else {
            let is_nullish = self.is_either(value, value::NULL, value::UNDEFINED);
            self.require(is_nullish, true, Reason::Type);
            self.builder.jump(labels[0]);
        }
        self.side_paths -= 1;
    }

    fn believed(&self, seen: Seen) -> Seen {
        if seen == Seen::NOTHING || !self.may_speculate() { ANYTHING } else { seen }
    }

    pub(super) fn test(&mut self, test: Test, value: Value, seen: Seen) -> Value {
        let seen = self.believed(seen);
        self.simple_test(test, value, seen).unwrap_or_else(|| {
            let (labels, end) = ([self.builder.label(), self.builder.label()], self.builder.label());
            let outcome = self.builder.variable(Type::I32);
            self.split(test, value, seen, labels);
            for (label, truth) in labels.into_iter().zip(0..) {
                self.builder.bind(label);
                let truth = self.int(truth);
                self.builder.set(outcome, truth);
                self.builder.jump(end);
            }
            self.builder.bind(end);
            self.builder.get(outcome)
        })
    }

    pub(super) fn branch_on_test(&mut self, test: Test, value: Value, seen: Seen, expected: bool, target: Pc) {
        let seen = self.believed(seen);
        if let Some(holds) = self.simple_test(test, value, seen) {
            return self.branch(holds, expected, target);
        }
        let (taken, next) = (self.edge(target), self.builder.label());
        self.split(test, value, seen, if expected { [next, taken] } else { [taken, next] });
        self.builder.bind(next);
    }

    pub(super) fn comparison(&mut self, op: CompareOp, left: Reg, right: Reg, seen: Seen) -> Value {
        let (left, right) = (self.read(left), self.read(right));
        let fast = match op {
            CompareOp::StrictEqual if self.is_only_itself(left) || self.is_only_itself(right) => {
                Some(self.same_bits(left, right))
            }
            _ if self.may_speculate() => self.speculative_comparison(op, left, right, seen),
            _ => None,
        };
        fast.unwrap_or_else(|| {
            let outcome = self.execute();
            self.is(outcome, value::TRUE)
        })
    }

    pub(super) fn same_bits(&mut self, left: Value, right: Value) -> Value {
        match self.bits(right) {
            Some(bits) => self.is(left, bits),
            None => self.compare(Opcode::Eq, Type::Tagged, left, right),
        }
    }

    /// Whether `value` is a constant that is strictly equal to nothing but its own bits.
    fn is_only_itself(&mut self, value: Value) -> bool {
        self.bits(value).is_some_and(|bits| {
            value::as_number(bits).is_none()
                && (!is_cell(bits) || self.known_kind(value).is_some_and(|kind| !has_contents(&kind)))
        })
    }

    fn speculative_comparison(&mut self, op: CompareOp, left: Value, right: Value, seen: Seen) -> Option<Value> {
        let operation = match op {
            _ if seen == Seen::NOTHING => return Some(self.deoptimise(Reason::Unreached)),
            _ if seen == Seen::STRING => return Some(self.compare_strings(op, left, right)),
            CompareOp::Equal | CompareOp::StrictEqual if seen.within(NUMBERS) => JsOperation::Equal,
            CompareOp::StrictEqual => return Some(self.strictly_equal(left, right, seen)),
            CompareOp::Equal => return self.loosely_equal(left, right, seen),
            CompareOp::Less => JsOperation::Less,
            CompareOp::LessOrEqual => JsOperation::LessOrEqual,
            CompareOp::Greater => JsOperation::Greater,
            CompareOp::GreaterOrEqual => JsOperation::GreaterOrEqual,
        };
        Some(self.compare_numbers(operation, number_hint(seen)?, left, right, seen))
    }

    fn compare_numbers(
        &mut self,
        operation: JsOperation,
        hint: NumberHint,
        left: Value,
        right: Value,
        seen: Seen,
    ) -> Value {
        let (left, right) = (self.numeric(left, seen), self.numeric(right, seen));
        let outcome = self.hinted(operation, hint, left, right);
        self.is(outcome, value::TRUE)
    }

    fn loosely_equal(&mut self, left: Value, right: Value, seen: Seen) -> Option<Value> {
        if seen == Seen::OBJECT {
            [left, right].into_iter().for_each(|side| self.require_object(side));
            return Some(self.same_bits(left, right));
        }
        let nullish = [left, right].map(|side| self.is_either(side, value::NULL, value::UNDEFINED));
        if !seen.within(Seen::OBJECT | Seen::NULLISH) && !seen.within(NUMBERS | Seen::BOOLEAN) {
            return Some(self.mixed_equal([left, right], nullish, seen));
        }
        if seen.any(NUMBERS | Seen::BOOLEAN) {
            nullish.into_iter().for_each(|is_nullish| self.require(is_nullish, false, Reason::Type));
            return Some(self.compare_numbers(JsOperation::Equal, NumberHint::Number, left, right, ODDBALLS));
        }
        for (side, is_nullish) in [left, right].into_iter().zip(nullish) {
            self.when(is_nullish, false, Likelihood::Unknown, |this| this.require_object(side));
        }
        let (same, both_nullish) = (self.same_bits(left, right), self.op(Opcode::And, Type::I32, &nullish));
        Some(self.op(Opcode::Or, Type::I32, &[same, both_nullish]))
    }

    /// `==` on values of several types. Only the pairs that need no conversion are told here.
    fn mixed_equal(&mut self, sides: [Value; 2], nullish: [Value; 2], seen: Seen) -> Value {
        let ([left, right], merge) = (sides, self.merge(Type::I32));
        if seen.any(Seen::STRING) {
            let are_strings: [Value; 2] = sides.map(|side| self.test(Test::String, side, seen));
            let both: Value = self.op(Opcode::And, Type::I32, &are_strings);
            self.arm(merge, both, true, Likelihood::Unknown, |t| t.strings_equal(left, right));
        }
        if seen.any(Seen::NULLISH) {
            let either: Value = self.op(Opcode::Or, Type::I32, &nullish);
            self.arm(merge, either, true, Likelihood::Unknown, |t| t.op(Opcode::And, Type::I32, &nullish));
        }
        let outcome: Value = self.execute();
        let is_equal: Value = self.is(outcome, value::TRUE);
        self.join(merge, is_equal)
    }

    /// Bits decide unless both sides are numbers, or both are strings or BigInts.
    fn strictly_equal(&mut self, left: Value, right: Value, seen: Seen) -> Value {
        if seen == Seen::OBJECT {
            self.require_object(left);
            return self.same_bits(left, right);
        }
        let (left, right) = if self.bits(left).is_some() { (right, left) } else { (left, right) };
        let as_numbers = |this: &mut Self| {
            let hint = if seen.any(Seen::DOUBLE) { NumberHint::Number } else { NumberHint::Int32 };
            this.compare_numbers(JsOperation::Equal, hint, left, right, NUMBERS)
        };
        if self.known_string(right).is_some() {
            let is_string: Value = self.test(Test::String, left, seen);
            return self.choose(
                Type::I32,
                is_string,
                Likelihood::Unknown,
                |t| t.strings_equal(left, right),
                |t| t.int(0),
            );
        }
        let left_is_number: Value = self.op(Opcode::IsNumber, Type::I32, &[left]);
        if self.bits(right).and_then(value::as_number).is_some() {
            return self.choose(Type::I32, left_is_number, Likelihood::Unknown, as_numbers, |t| t.int(0));
        }
        let merge = self.merge(Type::I32);
        if seen.any(NUMBERS) {
            let right_is_number: Value = self.op(Opcode::IsNumber, Type::I32, &[right]);
            let both_numbers = self.op(Opcode::And, Type::I32, &[left_is_number, right_is_number]);
            self.arm(merge, both_numbers, true, Likelihood::Unknown, as_numbers);
        } else {
            self.require(left_is_number, false, Reason::Type);
        }
        let left_is_string = self.test(Test::StringOrBigInt, left, seen);
        if seen.any(Seen::STRING) {
            let right_is_string = self.test(Test::StringOrBigInt, right, seen);
            let both_strings = self.op(Opcode::And, Type::I32, &[left_is_string, right_is_string]);
            self.arm(merge, both_strings, true, Likelihood::Unknown, |this| this.strings_equal(left, right));
        } else {
            self.require(left_is_string, false, Reason::Type);
        }
        let same = self.same_bits(left, right);
        self.join(merge, same)
    }
}
