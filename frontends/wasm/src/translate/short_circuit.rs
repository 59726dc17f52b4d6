//! `a || b` and `a && b`, as producers that do not optimise write them.
//!
//! ```text
//! a  if (result i32)  i32.const 1  else  b  end
//! a  if (result i32)  b  else  i32.const 0  end
//! ```
//!
//! Taken literally, that is a merge with a phi, and then a branch on the phi. Here the jump that `a` decides stays open
//! until the `end`. If a branch follows, the jump goes straight to that branch's side. Otherwise it goes to the constant.

use shoreline_ir_core::Type::I32;
use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::{Likelihood, Value};

use super::Function;

const IF: u8 = 0x04;
const BR_IF: u8 = 0x0D;
const EQZ: u8 = 0x45;
/// `(result i32) i32.const 1 else`, after an `if`.
const TRUE_OR: [u8; 4] = [0x7F, 0x41, 0x01, 0x05];
/// `i32.const 0 end`, after an `else`.
const FALSE_THEN_END: [u8; 3] = [0x41, 0x00, 0x0B];

/// A label that is jumped to when the first operand alone gives the whole its truth.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Decided {
    pub label: Label,
    pub truth: bool,
}

impl Function<'_> {
    /// What follows the current instruction's first byte.
    #[inline]
    fn ahead(&self) -> &[u8] {
        &self.body[self.position + 1..]
    }

    /// At an `if`.
    #[inline]
    pub(super) fn begins_or(&self) -> bool {
        self.ahead().starts_with(&TRUE_OR) && self.b.builder.folds()
    }

    /// At an `else`.
    #[inline]
    pub(super) fn ends_and(&self) -> bool {
        self.ahead().starts_with(&FALSE_THEN_END) && self.b.builder.folds() && self.b.builder.is_reachable()
    }

    /// Gives a label that is jumped to if the truth of a condition is `when`. Otherwise the code goes on here.
    #[inline]
    pub(super) fn branch_on(&mut self, condition: Value, when: bool) -> Label {
        let decided: Option<Decided> = self.decided.take();
        let shared: Option<Decided> = decided.filter(|decided| decided.truth == when);
        let label: Label = shared.map_or_else(|| self.b.builder.label(), |shared| shared.label);
        self.b.builder.jump_if(condition, when, label, Likelihood::Unknown);
        if let Some(other) = decided.filter(|decided| decided.truth != when) {
            self.b.builder.bind(other.label);
        }
        label
    }

    /// At the `end` of a short circuit, which branches within it reach at `end`. The second operand is on the stack.
    pub(super) fn end_short_circuit(&mut self, decided: Decided, end: Label, height: u32) {
        let is_negated: bool = self.ahead().first() == Some(&EQZ);
        let is_branched_on: bool = matches!(self.ahead().get(usize::from(is_negated)), Some(&(IF | BR_IF)));
        if is_branched_on && self.b.builder.is_reachable() && !self.b.builder.is_target(end) {
            self.decided = Some(Decided { truth: decided.truth != is_negated, ..decided });
            return;
        }
        self.skip_to_end();
        self.b.builder.bind(decided.label);
        self.b.stack.truncate(height as usize);
        self.push_constant(I32, decided.truth.into());
        self.end_block(end);
    }
}
