//! What a call of a WebAssembly function carries for inlining inside an IR.
//!
//! The marks go wherever the call is copied, so neither IR needs a table for them. They change nothing that the call does,
//! and the text of an IR, which has no module to inline from, leaves them out.

use super::format::{ALLOWANCE, OPEN, REVEALED};
use super::{Opcode, Operator};

/// An allowance is kept in these units, plus one. Zero is none.
const ALLOWANCE_UNIT: u32 = 8;

impl Operator {
    pub const MOST_ALLOWANCE: u32 = (ALLOWANCE as u32 - 1) * ALLOWANCE_UNIT;

    /// Whether this is a direct call that the pass `inlining` should consider.
    #[inline]
    pub fn is_open_call(self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::TailCall) && self.variant & OPEN != 0
    }

    /// Whether this is a direct call that was an indirect one.
    #[inline]
    pub fn is_revealed_call(self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::TailCall) && self.variant & REVEALED != 0
    }

    /// How much may be inlined in the place of a call that an IR has itself inlined. `None` for the function's own calls.
    pub(crate) fn allowance(self) -> Option<u32> {
        debug_assert!(self.opcode.calls_function());
        u32::from(self.variant & ALLOWANCE).checked_sub(1).map(|units| units * ALLOWANCE_UNIT)
    }

    /// It is rounded down.
    pub(crate) fn with_allowance(self, allowance: u32) -> Operator {
        debug_assert!(self.allowance().is_none() && allowance <= Operator::MOST_ALLOWANCE);
        Operator { variant: self.variant | (allowance / ALLOWANCE_UNIT + 1) as u8, ..self }
    }

    /// The direct call that an indirect one becomes. It keeps its contract.
    pub(crate) fn revealed(self, callee: u32) -> Operator {
        let opcode: Opcode = if self.opcode.is_tail_call() { Opcode::TailCall } else { Opcode::Call };
        let direct: Operator =
            Operator { variant: self.variant & ALLOWANCE | REVEALED, ..Operator::numbered(opcode, self.ty, callee) };
        self.contract().and_then(|number| direct.with_contract(number)).unwrap_or(direct)
    }

    pub(crate) fn opened_if(self, flag: bool) -> Operator {
        Operator { variant: self.variant | if flag { OPEN } else { 0 }, ..self }
    }
}
