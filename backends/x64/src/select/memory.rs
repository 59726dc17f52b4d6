//! Loads, stores and address modes, and the fusion of loads into their users.

use shoreline_ir_core::{Effects, Opcode, Operator, Type, Value, Width};

use super::{Facts, Selector};
use crate::lir::{Alu, BASE, INDEX, Inst, LEFT, MAX_SCALE, Op, RIGHT};
use crate::registers::{MEMORY_BASE, Reg};

/// Offsets from here on do not fit in a displacement.
const FAR: u64 = 1 << 31;

impl Selector<'_> {
    pub(super) fn load(&mut self, value: Value, op: Operator) -> Inst {
        let mut inst = Inst { width: op.width(), ..Inst::new(Op::Load, op.ty, value) };
        self.address(&mut inst, value);
        inst
    }

    pub(super) fn store(&mut self, store: Value, op: Operator) -> Inst {
        let width = op.width();
        let ty = if width == Width::U64 { Type::I64 } else { Type::I32 };
        let mut inst = Inst { width, ..Inst::new(Op::Store, ty, Value::NONE) };
        let mut stored = self.input(store, self.code.inputs(store).len() - 1);
        if self.lir.has_vectors
            && let Some(mut inst) = self.vector_store(stored, width)
        {
            self.address(&mut inst, store);
            return inst;
        }
        if let Some((alu, load, other)) = self.modification(store, stored) {
            self.facts[load].is_fused = true;
            (inst.op, stored) = (Op::Modify(alu), other);
        } else if self.can_fold(stored, Opcode::Bitcast, inst.wide) && width.bytes() >= 4 {
            stored = self.input(stored, 0);
        }
        match self.immediate(stored, inst.wide) {
            Some(imm) => inst.set_imm(imm),
            None => inst.uses[LEFT] = self.operand(stored, inst.wide),
        }
        self.address(&mut inst, store);
        inst
    }

    pub(super) fn stores_zero(&self, store: Value) -> bool {
        self.code.inputs(store).last().is_some_and(|&stored| self.code.constant(stored) == Some(0))
    }

    /// Matches `store(address, load(address) op other)`.
    fn modification(&self, store: Value, stored: Value) -> Option<(Alu, Value, Value)> {
        let (alu, op) = (super::arithmetic::alu(self.code.opcode(stored))?, self.code.operator(store));
        if self.facts[stored].uses != 1 || self.code.ty(stored).bits() < op.width().bits() {
            return None;
        }
        let place = self.code.inputs(store).split_last()?.1;
        let reads_place = |load: Value| {
            let read = self.code.operator(load);
            self.can_fuse(load)
                && (read.width().unsigned(), read.offset()) == (op.width(), op.offset())
                && read.is_linear_access() == op.is_linear_access()
                && self.code.inputs(load) == place
        };
        match self.pair(stored) {
            (left, right) if reads_place(left) => Some((alu, left, right)),
            (left, right) if alu != Alu::Sub && reads_place(right) => Some((alu, right, left)),
            _ => None,
        }
    }

    /// Whether `value` is a load that its only user can perform here without passing a store or another kind of trap.
    #[inline]
    pub(super) fn can_fuse(&self, value: Value) -> bool {
        let (facts, op) = (self.facts[value], self.code.operator(value));
        (facts.uses == 1 && !facts.is_needed && facts.epoch == self.current.epoch)
            && (op.has(Effects::READS) || op.opcode == Opcode::LoadFixed)
            && u64::from(op.offset()) < FAR
    }

    /// As [`Self::can_fuse`], for an instruction that reads exactly `width`.
    #[inline]
    pub(super) fn can_fuse_as(&self, value: Value, width: Width) -> bool {
        self.can_fuse(value) && self.code.operator(value).width().unsigned() == width.unsigned()
    }

    pub(super) fn fuse(&mut self, inst: &mut Inst, load: Value) {
        self.facts[load].is_fused = true;
        self.address(inst, load);
    }

    /// Makes `value` the source of `inst`, from memory if `may_fuse` and it is a suitable load.
    #[inline]
    pub(super) fn source(&mut self, inst: &mut Inst, value: Value, may_fuse: bool) {
        if may_fuse && self.can_fuse_as(value, inst.width) {
            self.fuse(inst, value);
        } else {
            inst.uses[RIGHT] = self.operand(value, inst.width == Width::U64);
        }
    }

    /// Gives `inst` the address of the load or store `access`.
    fn address(&self, inst: &mut Inst, access: Value) {
        let op = self.code.operator(access);
        if op.is_linear_access() {
            return self.linear_address(inst, self.input(access, 0), op.offset());
        }
        let (mut base, mut offset) = (self.input(access, 0), i64::from(op.offset()));
        if op.is_element_access() {
            let index = self.input(access, 1);
            match self.code.constant(index) {
                Some(known) if known < 1 << 26 => offset += known as i64 * i64::from(op.width().bytes()),
                _ => (inst.uses[INDEX], inst.scale) = (index, op.width().bytes().trailing_zeros() as u8),
            }
            inst.temps = u8::from(inst.scale > MAX_SCALE);
        }
        if self.can_fold(base, Opcode::Add, true) {
            let (left, right) = self.pair(base);
            match self.immediate(right, true) {
                Some(addend) if addend.unsigned_abs() < 1 << 26 => (base, offset) = (left, offset + i64::from(addend)),
                _ if inst.uses[INDEX] == Value::NONE => {
                    (inst.uses[INDEX], inst.scale) = self.scaled(right, true).unwrap_or((right, 0));
                    base = left;
                }
                _ => {}
            }
        }
        (inst.uses[BASE], inst.disp) = (base, offset as i32);
    }

    /// The index wraps at 32 bits and the address does not, so only arithmetic that cannot wrap joins the address.
    fn linear_address(&self, inst: &mut Inst, mut index: Value, offset: u32) {
        let mut offset = u64::from(offset);
        inst.regs[BASE] = MEMORY_BASE;
        if let Some(known) = self.code.constant(index)
            && known + offset < FAR
        {
            inst.disp = (known + offset) as i32;
            return;
        }
        let whole: Value = index;
        if self.code.opcode(index) == Opcode::Add && self.is_in_same_loop(index) {
            let (left, right) = self.pair(index);
            if let Some(addend) = self.code.constant(right)
                && addend + offset < FAR
                && self.upper_bound(left) < FAR
            {
                (index, offset) = (left, offset + addend);
            }
        }
        if self.code.opcode(index) == Opcode::Shl && offset < FAR && self.is_in_same_loop(index) {
            let (left, right) = self.pair(index);
            if let Some(shift @ 1..=3) = self.code.constant(right)
                && self.upper_bound(index) < FAR
            {
                (index, inst.scale) = (left, shift as u8);
            }
        }
        if index == whole && offset == 0 && self.uses_segment && self.wrapping_address(inst, index) {
            return;
        }
        (inst.uses[INDEX], inst.disp, inst.temps) = (index, offset as i32, u8::from(offset >= FAR));
    }

    /// Lets the access sum its own index, in 32 bits, if that saves an instruction. An offset would wrap with the rest,
    /// where it must trap, so the access may have none.
    fn wrapping_address(&self, inst: &mut Inst, index: Value) -> bool {
        let sum: Value = self.operand(index, false);
        let (mut base, mut other, mut disp): (Value, Value, i32) = (sum, Value::NONE, 0);
        if self.code.opcode(sum) == Opcode::Add {
            let (Facts { uses, index_uses, block, .. }, (left, right)) = (self.facts[sum], self.pair(sum));
            if let Some(addend) =
                self.immediate(right, false).filter(|_| uses == 1 || (uses == index_uses && uses < u8::MAX))
            {
                (base, disp) = (left, addend);
            } else if uses == 1 && block == self.current.block {
                (base, other) = (left, right);
            }
        }
        if base == index {
            return false;
        }
        if other == Value::NONE
            && self.facts[sum].uses == 1
            && self.can_fold(base, Opcode::Add, false)
            && self.facts[base].block == self.current.block
        {
            (base, other) = self.pair(base);
        }
        let mut scale: u8 = 0;
        if let Some(scaled) = self.scaled(base, false) {
            (base, (other, scale)) = (other, scaled);
        } else if let Some(scaled) = (other != Value::NONE).then(|| self.scaled(other, false)).flatten() {
            (other, scale) = scaled;
        }
        let low_half = |value: Value| if value == Value::NONE { value } else { self.operand(value, false) };
        (inst.regs[BASE], inst.uses[BASE], inst.uses[INDEX]) = (Reg::NONE, low_half(base), low_half(other));
        (inst.wraps, inst.scale, inst.disp) = (true, scale, disp);
        true
    }

    /// A bound on an `I32` that its last two operations show. It is past 32 bits if a shift may have wrapped.
    fn upper_bound(&self, value: Value) -> u64 {
        let constant = |value: Value| self.code.constant(self.input(value, 1));
        let direct = |value: Value| match self.code.operator(value) {
            op if op.opcode == Opcode::And => constant(value),
            op if op.opcode == Opcode::ShrU => constant(value).map(|count| u64::from(u32::MAX >> (count % 32))),
            op if op.has(Effects::READS) && !op.width().is_signed() => Some(op.width().mask()),
            _ => None,
        };
        let bound = match self.code.opcode(value) {
            Opcode::Shl => {
                direct(self.input(value, 0)).zip(constant(value)).map(|(bound, count)| bound << (count % 32))
            }
            _ => direct(value),
        };
        bound.unwrap_or(u64::from(u32::MAX))
    }

    /// Matches a shift that an address can do.
    #[inline]
    pub(super) fn scaled(&self, value: Value, wide: bool) -> Option<(Value, u8)> {
        let (left, right) = self.can_fold(value, Opcode::Shl, wide).then(|| self.pair(value))?;
        self.code.constant(right).filter(|shift| (1..=3).contains(shift)).map(|shift| (left, shift as u8))
    }
}
