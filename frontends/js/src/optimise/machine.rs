//! Shorthands for emitting operators, checks and diamonds.

use shoreline_ir_core::bytecode::{Label, Variable};
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{Likelihood, Opcode, Operator, Type, Value};

use super::{Reason, Translator};
use crate::feedback::{Assumption, Bits};

/// Where several paths within one instruction meet, each with a value.
#[derive(Clone, Copy)]
pub struct Merge {
    label: Label,
    variable: Variable,
}

pub fn is_cell(bits: Bits) -> bool {
    bits & value::NOT_CELL_MASK == 0 && bits != value::HOLE
}

impl Translator<'_> {
    pub(super) fn int(&mut self, value: i32) -> Value {
        self.builder.constant(Type::I32, u64::from(value as u32))
    }

    pub(super) fn word(&mut self, bits: u64) -> Value {
        self.builder.constant(Type::I64, bits)
    }

    pub(super) fn double(&mut self, value: f64) -> Value {
        self.builder.constant(Type::F64, value.to_bits())
    }

    pub(super) fn tagged(&mut self, bits: Bits) -> Value {
        self.keep_alive(bits);
        self.builder.constant(Type::Tagged, bits)
    }

    pub(super) fn keep_alive(&mut self, bits: Bits) {
        if is_cell(bits) {
            self.output.cells.push(bits);
        }
    }

    pub(super) fn undefined(&mut self) -> Value {
        self.tagged(value::UNDEFINED)
    }

    pub(super) fn assume(&mut self, assumptions: &[Assumption]) {
        self.output.assumptions.extend(assumptions);
    }

    /// The bits of a constant.
    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        self.opcode(value).and_then(|_| self.builder.function().code.constant(value))
    }

    /// `None` in unreachable code.
    pub(super) fn opcode(&self, value: Value) -> Option<Opcode> {
        (value != Value::NONE).then(|| self.builder.function().code.opcode(value))
    }

    /// The input of `value`, if that is an `opcode`.
    pub(super) fn input_of(&self, opcode: Opcode, value: Value) -> Option<Value> {
        (self.opcode(value) == Some(opcode)).then(|| self.builder.function().code.inputs(value)[0])
    }

    pub(super) fn op(&mut self, opcode: Opcode, ty: Type, inputs: &[Value]) -> Value {
        self.builder.emit(Operator::new(opcode, ty), inputs)
    }

    pub(super) fn int_op(&mut self, opcode: Opcode, left: Value, right: i32) -> Value {
        let right = self.int(right);
        self.op(opcode, Type::I32, &[left, right])
    }

    pub(super) fn compare(&mut self, opcode: Opcode, ty: Type, left: Value, right: Value) -> Value {
        self.builder.emit(Operator::compare(opcode, ty), &[left, right])
    }

    pub(super) fn compare_int(&mut self, opcode: Opcode, left: Value, right: i32) -> Value {
        let right = self.int(right);
        self.compare(opcode, Type::I32, left, right)
    }

    /// Whether `value` has exactly these bits.
    pub(super) fn is(&mut self, value: Value, bits: Bits) -> Value {
        if let Some(known) = self.bits(value) {
            return self.int((known == bits).into());
        }
        let expected = self.tagged(bits);
        self.compare(Opcode::Eq, Type::Tagged, value, expected)
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        match self.bits(condition) {
            Some(known) => self.int((known == 0).into()),
            None => self.compare_int(Opcode::Eq, condition, 0),
        }
    }

    pub(super) fn convert(&mut self, opcode: Opcode, from: Type, to: Type, value: Value) -> Value {
        self.builder.emit(Operator::convert(opcode, from, to), &[value])
    }

    pub(super) fn tag_int(&mut self, value: Value) -> Value {
        match self.bits(value) {
            Some(known) => self.tagged(value::from_int32(known as i32)),
            None => self.op(Opcode::TagInt32, Type::Tagged, &[value]),
        }
    }

    pub(super) fn tag_double(&mut self, value: Value) -> Value {
        self.op(Opcode::TagFloat64, Type::Tagged, &[value])
    }

    pub(super) fn tag_boolean(&mut self, condition: Value) -> Value {
        match self.bits(condition) {
            Some(known) => self.tagged(value::FALSE + known),
            None => self.op(Opcode::TagBoolean, Type::Tagged, &[condition]),
        }
    }

    /// An operator that deoptimises if it cannot give its result.
    pub(super) fn checked(&mut self, opcode: Opcode, ty: Type, input: Value) -> Value {
        self.checked_for(opcode, ty, input, Reason::Type)
    }

    pub(super) fn checked_for(&mut self, opcode: Opcode, ty: Type, input: Value, reason: Reason) -> Value {
        let state = self.state_before();
        self.builder.emit(Operator::numbered(opcode, ty, reason as u32), &[input, state])
    }

    pub(super) fn check_int(&mut self, value: Value) -> Value {
        match self.bits(value).and_then(value::as_int32) {
            Some(known) => self.int(known),
            None => self.checked(Opcode::CheckInt32, Type::I32, value),
        }
    }

    pub(super) fn check_number(&mut self, value: Value) -> Value {
        self.checked(Opcode::CheckNumber, Type::F64, value)
    }

    /// Deoptimises unless `condition` is `expected`.
    pub(super) fn require(&mut self, condition: Value, expected: bool, reason: Reason) {
        match self.bits(condition) {
            Some(known) if (known != 0) == expected => {}
            Some(_) => _ = self.deoptimise(reason),
            None => {
                let state = self.state_before();
                let check = Operator::numbered(Opcode::DeoptIf, Type::Void, reason as u32).negate_if(expected);
                self.builder.emit(check, &[condition, state]);
            }
        }
    }

    /// Leaves for the interpreter. Gives the value that unreachable code has.
    pub(super) fn deoptimise(&mut self, reason: Reason) -> Value {
        let state = self.state_before();
        self.builder.emit(Operator::numbered(Opcode::Deopt, Type::Void, reason as u32), &[state]);
        Value::NONE
    }

    /// Jumps to `label` if `condition` is `when`.
    pub(super) fn jump_if(&mut self, condition: Value, when: bool, label: Label, likelihood: Likelihood) {
        match self.bits(condition) {
            Some(known) if (known != 0) == when => self.builder.jump(label),
            Some(_) => {}
            None => self.builder.jump_if(condition, when, label, likelihood),
        }
    }

    /// Whether whatever is emitted now dominates the rest of the current instruction.
    pub(super) fn is_on_main_path(&self) -> bool {
        self.side_paths == 0
    }

    /// Emits `then` for when `condition` is `when`. `likelihood` is that of taking it.
    pub(super) fn when(&mut self, condition: Value, when: bool, likelihood: Likelihood, then: impl FnOnce(&mut Self)) {
        let skip = self.builder.label();
        self.jump_if(condition, !when, skip, likelihood.opposite());
        self.side_paths += 1;
        then(self);
        self.side_paths -= 1;
        self.builder.bind(skip);
    }

    pub(super) fn merge(&mut self, ty: Type) -> Merge {
        Merge { label: self.builder.label(), variable: self.builder.variable(ty) }
    }

    /// Goes to `merge` with what `arm` gives, if `condition` is `when`.
    pub(super) fn arm(
        &mut self,
        merge: Merge,
        condition: Value,
        when: bool,
        likelihood: Likelihood,
        arm: impl FnOnce(&mut Self) -> Value,
    ) {
        self.when(condition, when, likelihood, |this| {
            let value = arm(this);
            this.builder.set(merge.variable, value);
            this.builder.jump(merge.label);
        });
        // From here to the merge is a side path too, which the checkpoint must not be made on.
        self.side_paths += 1;
        self.open_arms.push(merge.label);
    }

    /// Ends the last path with `value`, and gives the value of whichever path was taken.
    pub(super) fn join(&mut self, merge: Merge, value: Value) -> Value {
        while self.open_arms.pop_if(|label| *label == merge.label).is_some() {
            self.side_paths -= 1;
        }
        if !self.builder.is_target(merge.label) {
            return value;
        }
        self.builder.set(merge.variable, value);
        self.builder.bind(merge.label);
        self.builder.get(merge.variable)
    }

    /// `condition ? then : otherwise`, where `likelihood` is that of `then`.
    pub(super) fn choose(
        &mut self,
        ty: Type,
        condition: Value,
        likelihood: Likelihood,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let merge = self.merge(ty);
        self.arm(merge, condition, true, likelihood, then);
        let value = otherwise(self);
        self.join(merge, value)
    }

    /// Gives what `fast` does, unless that jumps to the label, and then what `slow` does.
    pub(super) fn attempt(
        &mut self,
        ty: Type,
        fast: impl FnOnce(&mut Self, Label) -> Value,
        slow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (merge, miss) = (self.merge(ty), self.builder.label());
        self.side_paths += 1;
        let value: Value = fast(self, miss);
        self.builder.set(merge.variable, value);
        self.builder.jump(merge.label);
        self.builder.bind(miss);
        let value: Value = slow(self);
        self.side_paths -= 1;
        self.join(merge, value)
    }

    /// A number as an int32, -0 included. If it is none, it goes to `miss`.
    pub(super) fn whole_number_or(&mut self, number: Value, miss: Label) -> Value {
        let double: Value = self.check_number(number);
        let integer: Value = self.convert(Opcode::TruncateRaw, Type::F64, Type::I32, double);
        let back: Value = self.convert(Opcode::ConvertS, Type::I32, Type::F64, integer);
        let is_whole: Value = self.compare(Opcode::FEq, Type::F64, double, back);
        self.jump_if(is_whole, false, miss, Likelihood::Unlikely);
        integer
    }

    /// Takes the first of `cases` whose `test` holds, and deoptimises if none does.
    pub(super) fn dispatch<T>(
        &mut self,
        cases: &[T],
        reason: Reason,
        test: impl Fn(&mut Self, &T) -> Value,
        mut body: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        let Some((last, others)) = cases.split_last() else { return self.deoptimise(Reason::Unreached) };
        let merge = self.merge(Type::Tagged);
        for case in others {
            let matches = test(self, case);
            self.arm(merge, matches, true, Likelihood::Unknown, |this| body(this, case));
        }
        let matches = test(self, last);
        self.require(matches, true, reason);
        let value = body(self, last);
        self.join(merge, value)
    }
}
