//! The one set of lowerings: from generic JavaScript operators to checked ones, and from those to the machine's.

mod checked;
mod generic;
mod numeric;
mod references;

use crate::Opcode::*;
use crate::{Assembler, Operator, Type};

/// Emits an operator that is above [`crate::Level::Machine`] as operators of lower levels, and gives its value.
pub fn lower<A: Assembler>(asm: &mut A, op: Operator, inputs: &[A::Value]) -> A::Value {
    match (op.opcode, inputs) {
        (JsBinary, &[a, b, _context, state]) => generic::binary(asm, op, a, b, state),
        (DivS | DivU | RemS | RemU, &[a, b]) => numeric::division(asm, op, a, b),
        (TruncateS | TruncateU, &[a]) => numeric::truncation(asm, op, a),
        (SaturateS | SaturateU, &[a]) => numeric::saturation(asm, op, a),
        (ConvertU, &[a]) => numeric::unsigned_to_float(asm, op, a),
        (TagI31, &[a]) => references::tag_i31(asm, a),
        (UntagI31, &[a]) => references::untag_i31(asm, a),
        (CheckedDiv, &[a, b, state]) => checked::quotient(asm, Exit { reason: op.reason(), state }, a, b),
        (CheckedMod, &[a, b, state]) => checked::remainder(asm, Exit { reason: op.reason(), state }, a, b),
        (CheckInt32 | CheckNumber | CheckExactInt32, &[a, state]) => {
            checked::check(asm, op.opcode, Exit { reason: op.reason(), state }, a)
        }
        (IsInt32 | IsNumber | IsCell | TagInt32 | TagFloat64 | TagBoolean | UntagInt32, &[a]) => {
            checked::tagging(asm, op.opcode, a)
        }
        _ => unreachable!("{op} has no lowering"),
    }
}

/// Where the checks of one operation leave to.
#[derive(Clone, Copy)]
struct Exit<V> {
    reason: u32,
    state: V,
}

impl<V: Copy> Exit<V> {
    /// Deoptimises if the truth of `condition` is `when`.
    fn take_if<A: Assembler<Value = V>>(self, asm: &mut A, condition: V, when: bool) {
        asm.emit(Operator::deoptimising(DeoptIf, Type::Void, self.reason).negate_if(!when), &[condition, self.state]);
    }
}
