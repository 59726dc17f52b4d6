//! WebAssembly's `i31`, as operations on the bits that [`crate::layout::reference`] describes.

use crate::Opcode::*;
use crate::layout::reference::{I31_MASK, I31_TAG};
use crate::rules::shorthand::Build;
use crate::{Assembler, Type};

#[inline(never)]
pub fn tag_i31<A: Assembler>(asm: &mut A, a: A::Value) -> A::Value {
    let negative: A::Value = asm.apply_immediate(Or, a, I31_TAG);
    let bits: A::Value = asm.convert(ExtendS, Type::I64, negative);
    asm.convert(Bitcast, Type::Ref, bits)
}

#[inline(never)]
pub fn untag_i31<A: Assembler>(asm: &mut A, a: A::Value) -> A::Value {
    let bits: A::Value = asm.convert(Bitcast, Type::I64, a);
    let low: A::Value = asm.convert(Wrap, Type::I32, bits);
    asm.apply_immediate(And, low, I31_MASK)
}
