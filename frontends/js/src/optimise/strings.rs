//! Comparing strings. Scanners mostly compare single characters, which go by their code units.

use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value, Width};

use super::elements::{CODE_UNITS, STRING_DATA, STRING_FLAGS, STRING_LENGTH};
use super::machine::is_cell;
use super::{Helper, Translator};
use crate::bytecode::CompareOp;
use crate::layout::string;

impl Translator<'_> {
    /// The code unit of a value that is known to be a string of one character.
    fn known_unit(&mut self, text: Value) -> Option<Value> {
        if let Some(&unit) = self.characters.get(&text).filter(|_| text != Value::NONE) {
            return Some(unit);
        }
        let unit: u16 = self.bits(text).filter(|&bits| is_cell(bits)).and_then(|bits| self.heap.character(bits))?;
        Some(self.int(unit.into()))
    }

    /// The code unit of a string of one Latin-1 character, and -1 for any other string. No rope is that short.
    fn sole_unit(&mut self, text: Value) -> Value {
        self.require_string(text);
        let (length, flags) = (self.load(text, STRING_LENGTH), self.load(text, STRING_FLAGS));
        let faults: [Value; 2] =
            [self.int_op(Opcode::Xor, length, 1), self.int_op(Opcode::And, flags, string::WIDE.into())];
        let is_other: Value = self.op(Opcode::Or, Type::I32, &faults);
        self.choose(
            Type::I32,
            is_other,
            Likelihood::Unknown,
            |t| t.int(-1),
            |t| {
                let (data, first) = (t.load(text, STRING_DATA), t.int(0));
                t.load_element(data, CODE_UNITS.narrowed(Width::U8), first)
            },
        )
    }

    fn compare_ints(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        match op {
            CompareOp::Equal | CompareOp::StrictEqual => self.compare(Opcode::Eq, Type::I32, left, right),
            CompareOp::Less => self.compare(Opcode::LtS, Type::I32, left, right),
            CompareOp::LessOrEqual => self.compare(Opcode::LeS, Type::I32, left, right),
            CompareOp::Greater => self.compare(Opcode::LtS, Type::I32, right, left),
            CompareOp::GreaterOrEqual => self.compare(Opcode::LeS, Type::I32, right, left),
        }
    }

    /// Compares two values, which must be strings.
    pub(super) fn compare_strings(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        let known: [Option<Value>; 2] = [left, right].map(|side| self.known_unit(side));
        if let [Some(left), Some(right)] = known {
            return self.compare_ints(op, left, right);
        }
        if matches!(op, CompareOp::Equal | CompareOp::StrictEqual) {
            [left, right].into_iter().for_each(|side| self.require_string(side));
            return self.strings_equal(left, right);
        }
        let units: [Value; 2] =
            [known[0].unwrap_or_else(|| self.sole_unit(left)), known[1].unwrap_or_else(|| self.sole_unit(right))];
        let both: Value = self.op(Opcode::Or, Type::I32, &units);
        let needs_more: Value = self.compare_int(Opcode::LtS, both, 0);
        let in_full = |t: &mut Self| {
            let order: Value = t.call_helper(Helper::OrderStrings, Type::I32, CallFlags::Plain, &[left, right]);
            let zero: Value = t.int(0);
            t.compare_ints(op, order, zero)
        };
        self.choose(Type::I32, needs_more, Likelihood::Unknown, in_full, |t| t.compare_ints(op, units[0], units[1]))
    }

    /// For strings and BigInts. Two interned strings are equal only if they are one cell.
    pub(super) fn strings_equal(&mut self, left: Value, right: Value) -> Value {
        let (merge, same) = (self.merge(Type::I32), self.same_bits(left, right));
        self.arm(merge, same, true, Likelihood::Unknown, |this| this.int(1));
        let flags = [left, right].map(|side| self.load(side, STRING_FLAGS));
        let common = self.op(Opcode::And, Type::I32, &flags);
        let interned = self.int_op(Opcode::And, common, string::ATOM.into());
        self.arm(merge, interned, true, Likelihood::Likely, |this| this.int(0));
        let [own, other] = [left, right].map(|side| self.load(side, STRING_LENGTH));
        let is_as_long: Value = self.compare(Opcode::Eq, Type::I32, own, other);
        self.arm(merge, is_as_long, false, Likelihood::Unknown, |this| this.int(0));
        let equal = self.call_helper(Helper::StringsEqual, Type::I32, CallFlags::Plain, &[left, right]);
        self.join(merge, equal)
    }
}
