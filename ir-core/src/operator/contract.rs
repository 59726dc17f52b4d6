//! The number of a [contract](crate::contract), which a load, parameter or call keeps in bits that it seldom needs.
//!
//! Bits 4 to 6 of `variant` are zero if there is none. Otherwise they hold the high part of the number, plus one, and
//! six bits of `imm` the low part, which leaves 20 for the offset or index.
//!
//! The `variant` of a `Call` or `CallIndirect` is full of [marks for inlining](super::calls). But a module has fewer
//! than 2^20 functions, so one that gives a reference keeps the whole number, plus one, in `imm` above those 20 bits.

use super::{Opcode, OpcodeSet, Operator};
use crate::Type;

const HIGH_SHIFT: u32 = 4;
const HIGH: u8 = 7 << HIGH_SHIFT;
const LOW_SHIFT: u32 = 20;
const LOW_VALUES: usize = 64;
const LOW: u32 = (LOW_VALUES as u32 - 1) << LOW_SHIFT;

/// Where an operator has room for a contract.
#[derive(Clone, Copy)]
enum Room {
    Split,
    Immediate,
}

impl Operator {
    /// How many contracts one function can have.
    pub const MOST_CONTRACTS: usize = (HIGH >> HIGH_SHIFT) as usize * LOW_VALUES;
    /// The highest index of a function that a `Call` of type `Ref` can name.
    pub const HIGHEST_CALLEE: u32 = (1 << LOW_SHIFT) - 1;

    #[inline]
    fn room(self) -> Option<Room> {
        use Opcode::*;
        // Tests of a set take no jump through a table, which would often be mispredicted.
        const SPLIT: OpcodeSet =
            OpcodeSet::of(&[LoadState, LoadFixed, LoadField, LoadElement, LoadLength, Param, CallHelper]);
        if SPLIT.contains(self.opcode) {
            Some(Room::Split)
        } else {
            (matches!(self.opcode, Call | CallIndirect) & (self.ty == Type::Ref)).then_some(Room::Immediate)
        }
    }

    /// An index into [`crate::Unit::contracts`].
    #[inline]
    pub fn contract(self) -> Option<usize> {
        match self.room()? {
            Room::Split => {
                let high: usize = usize::from((self.variant & HIGH) >> HIGH_SHIFT).checked_sub(1)?;
                Some(high * LOW_VALUES + ((self.imm & LOW) >> LOW_SHIFT) as usize)
            }
            Room::Immediate => ((self.imm >> LOW_SHIFT) as usize).checked_sub(1),
        }
    }

    /// The same operator under contract `number`, if it has room for that.
    #[inline]
    pub fn with_contract(self, number: usize) -> Option<Operator> {
        let Operator { variant, imm, .. } = self.without_contract();
        match self.room().filter(|_| imm & LOW == 0 && number < Operator::MOST_CONTRACTS)? {
            Room::Split => Some(Operator {
                variant: variant | (((number / LOW_VALUES + 1) as u8) << HIGH_SHIFT),
                imm: imm | (((number % LOW_VALUES) as u32) << LOW_SHIFT),
                ..self
            }),
            Room::Immediate => Some(Operator { imm: imm | ((number as u32 + 1) << LOW_SHIFT), ..self }),
        }
    }

    #[inline]
    pub fn without_contract(self) -> Operator {
        match self.room() {
            Some(Room::Split) => Operator { variant: self.variant & !HIGH, imm: self.field_imm(), ..self },
            Some(Room::Immediate) => Operator { imm: self.imm & Operator::HIGHEST_CALLEE, ..self },
            None => self,
        }
    }

    /// `imm` without the contract, for the formats that keep nothing else in those bits of `variant`.
    #[inline]
    pub(super) fn field_imm(self) -> u32 {
        if self.variant & HIGH == 0 { self.imm } else { self.imm & !LOW }
    }
}
