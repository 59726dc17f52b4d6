//! What a call of a WebAssembly function carries for inlining inside an IR.
//!
//! The marks go wherever the call is copied, so neither IR needs a table for them. They change nothing that the call does,
//! and the text of an IR, which has no module to inline from, leaves them out.

use super::format::{LOW_BITS, OPEN};
use super::{Opcode, Operator};

impl Operator {
    /// Whether this is a direct call that the pass `inlining` should consider.
    #[inline]
    pub fn is_open_call(self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::TailCall) && self.variant & OPEN != 0
    }

    /// How many callees, one inside another, an IR has inlined to bring this call here.
    pub fn nesting(self) -> u32 {
        debug_assert!(self.opcode.calls_function());
        (self.variant & LOW_BITS).into()
    }

    pub(crate) fn nested(self, nesting: u32) -> Operator {
        debug_assert!(self.nesting() == 0 && nesting <= LOW_BITS.into());
        Operator { variant: self.variant | nesting as u8, ..self }
    }

    pub(crate) fn opened_if(self, flag: bool) -> Operator {
        Operator { variant: self.variant | if flag { OPEN } else { 0 }, ..self }
    }
}
