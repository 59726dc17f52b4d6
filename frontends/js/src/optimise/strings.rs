//! Making and comparing strings. Scanners mostly compare single characters, which go by their code units.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value, Width};

use super::arithmetic::NUMBERS;
use super::calls::Site;
use super::elements::{CODE_UNITS, STRING_DATA, STRING_FLAGS, STRING_LENGTH};
use super::machine::is_cell;
use super::memory::{KIND, Slot};
use super::{Helper, Reason, Translator};
use crate::bytecode::{CompareOp, Test};
use crate::feedback::Seen;
use crate::layout::{context, string};
use crate::snapshot::KnownKind;

impl Translator<'_> {
    /// If `value` is sure to be a string, whether it is sure to be interned.
    pub(super) fn known_string(&mut self, value: Value) -> Option<bool> {
        match self.known_kind(value) {
            Some(KnownKind::String { is_interned }) => Some(is_interned),
            _ => self.strings.get(&value).copied(),
        }
    }

    pub(super) fn note_string(&mut self, string: Value, is_interned: bool) -> Value {
        self.strings.insert(string, is_interned);
        string
    }

    pub(super) fn concatenate(&mut self, left: Value, right: Value) -> Value {
        [left, right].into_iter().for_each(|side| self.require_string(side));
        let joined: Value = self.call_helper(Helper::Concatenate, Type::Tagged, CallFlags::Plain, &[left, right]);
        let is_refused: Value = self.is(joined, value::HOLE);
        self.require(is_refused, false, Reason::Throw);
        self.note_string(joined, false)
    }

    /// `value` as a string. `otherwise` converts anything.
    pub(super) fn string_of(&mut self, value: Value, seen: Seen, otherwise: impl FnOnce(&mut Self) -> Value) -> Value {
        let string: Value = if seen == Seen::STRING && self.failures() == 0 {
            self.require_string(value);
            return value;
        } else if seen != Seen::NOTHING && seen.within(NUMBERS) && self.failures() == 0 {
            let is_number: Value = self.op(Opcode::IsNumber, Type::I32, &[value]);
            self.require(is_number, true, Reason::Type);
            self.call_helper(Helper::NumberToString, Type::Tagged, CallFlags::Plain, &[value])
        } else {
            let is_string: Value = self.test(Test::String, value, seen);
            return self.choose(Type::Tagged, is_string, Likelihood::Unknown, |_| value, otherwise);
        };
        self.note_string(string, false)
    }

    /// The argument at `index`, which must be an integer if it is given.
    fn position_argument(&mut self, site: Site, index: usize, default: i32) -> Value {
        match site.arguments.get(index) {
            Some(&argument) => self.check_int(argument),
            None => self.int(default),
        }
    }

    /// `slice` or one of its kin.
    pub(super) fn cut(&mut self, site: Site, helper: Helper) -> Option<Value> {
        (site.feedback.arguments == Seen::INT32 && self.failures() == 0).then(|| {
            self.require_string(site.this);
            let inputs = [site.this, self.position_argument(site, 0, 0), self.position_argument(site, 1, i32::MAX)];
            let piece: Value = self.call_helper(helper, Type::Tagged, CallFlags::Plain, &inputs);
            self.note_string(piece, false)
        })
    }

    /// The unboxed result of a search for one string in another.
    pub(super) fn find_text(&mut self, site: Site, helper: Helper, default_position: i32) -> Option<Value> {
        let (&needle, seen) = (site.arguments.first()?, site.feedback.arguments);
        (seen.any(Seen::STRING) && seen.within(Seen::STRING | Seen::INT32) && self.failures() == 0).then(|| {
            [site.this, needle].into_iter().for_each(|text| self.require_string(text));
            let position: Value = self.position_argument(site, 1, default_position);
            self.call_helper(helper, Type::I32, CallFlags::Plain, &[site.this, needle, position])
        })
    }

    pub(super) fn type_of(&mut self, value: Value) -> Value {
        let of_cell = |t: &mut Self| {
            let kind: Value = t.load(value, KIND);
            t.int_op(Opcode::Add, kind, context::FIRST_KIND as i32)
        };
        let of_other = |t: &mut Self| {
            let bits: Value = t.convert(Opcode::Bitcast, Type::Tagged, Type::I64, value);
            let choices: [Value; 3] =
                [t.op(Opcode::IsNumber, Type::I32, &[value]), t.int(0), t.op(Opcode::Wrap, Type::I32, &[bits])];
            t.op(Opcode::Select, Type::I32, &choices)
        };
        let is_cell: Value = self.is_cell(value);
        let (index, context) =
            (self.choose(Type::I32, is_cell, Likelihood::Unknown, of_cell, of_other), self.builder.context());
        let name: Value = self.load_element(context, Slot::fixed(context::TYPE_NAMES, Type::Tagged), index);
        self.note_string(name, true)
    }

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
        let mut common: Option<Value> = None;
        for side in [left, right] {
            if self.known_string(side) != Some(true) {
                let flags: Value = self.load(side, STRING_FLAGS);
                common = Some(common.map_or(flags, |common| self.op(Opcode::And, Type::I32, &[common, flags])));
            }
        }
        let Some(common) = common else { return same };
        let interned = self.int_op(Opcode::And, common, string::ATOM.into());
        self.arm(merge, interned, true, Likelihood::Likely, |_| same);
        self.arm(merge, same, true, Likelihood::Unknown, |this| this.int(1));
        let [own, other] = [left, right].map(|side| self.load(side, STRING_LENGTH));
        let is_as_long: Value = self.compare(Opcode::Eq, Type::I32, own, other);
        self.arm(merge, is_as_long, false, Likelihood::Unknown, |this| this.int(0));
        let equal = self.call_helper(Helper::StringsEqual, Type::I32, CallFlags::Plain, &[left, right]);
        self.join(merge, equal)
    }
}
