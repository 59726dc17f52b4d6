//! The number of a [contract](crate::contract), which a load, parameter or call keeps in bits that it seldom needs.
//!
//! Bits 4 to 6 of `variant` are zero if there is none. Otherwise they hold the high part of the number, plus one, and
//! six bits of `imm` the low part, which leaves 20 for the offset or index.

use super::{Opcode, Operator};

const HIGH_SHIFT: u32 = 4;
const HIGH: u8 = 7 << HIGH_SHIFT;
const LOW_SHIFT: u32 = 20;
const LOW_VALUES: usize = 64;
const LOW: u32 = (LOW_VALUES as u32 - 1) << LOW_SHIFT;

impl Opcode {
    #[inline]
    fn may_have_contract(self) -> bool {
        use Opcode::*;
        matches!(self, LoadState | LoadFixed | LoadField | LoadElement | LoadLength)
            || matches!(self, Param | Call | CallIndirect | CallHelper)
    }
}

impl Operator {
    /// How many contracts one function can have.
    pub const MOST_CONTRACTS: usize = (HIGH >> HIGH_SHIFT) as usize * LOW_VALUES;

    /// An index into [`crate::Unit::contracts`].
    #[inline]
    pub fn contract(self) -> Option<usize> {
        let high: usize = usize::from((self.variant & HIGH) >> HIGH_SHIFT).checked_sub(1)?;
        self.opcode.may_have_contract().then_some(high * LOW_VALUES + ((self.imm & LOW) >> LOW_SHIFT) as usize)
    }

    /// The same operator under contract `number`, if it has room for that.
    pub fn with_contract(self, number: usize) -> Option<Operator> {
        let Operator { variant, imm, .. } = self.without_contract();
        (self.opcode.may_have_contract() && imm & LOW == 0 && number < Operator::MOST_CONTRACTS).then(|| Operator {
            variant: variant | ((number / LOW_VALUES + 1) as u8) << HIGH_SHIFT,
            imm: imm | ((number % LOW_VALUES) as u32) << LOW_SHIFT,
            ..self
        })
    }

    #[inline]
    pub fn without_contract(self) -> Operator {
        match self.contract() {
            Some(_) => Operator { variant: self.variant & !HIGH, imm: self.imm & !LOW, ..self },
            None => self,
        }
    }

    /// `imm` without the contract, for the formats that keep nothing else in those bits of `variant`.
    #[inline]
    pub(super) fn own_imm(self) -> u32 {
        if self.variant & HIGH == 0 { self.imm } else { self.imm & !LOW }
    }
}
