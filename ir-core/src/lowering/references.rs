//! Tests of WebAssembly's references, and `i31`, as operations on the bits that [`crate::layout::reference`] describes.

use crate::Opcode::*;
use crate::layout::reference::{I31_MASK, I31_TAG, OBJECT_DESCRIPTOR, display_entry};
use crate::references::{HeapType, RefType, TypeHierarchy};
use crate::rules::shorthand::Build;
use crate::{AliasClass, Assembler, Field, Operator, Type, Width};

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

/// An `IsNull` or `IsType`.
#[inline(never)]
pub fn test<A: Assembler>(asm: &mut A, op: Operator, a: A::Value) -> A::Value {
    let RefType { nullable, heap } = op.tested_type();
    let null_test = |asm: &mut A| asm.apply_immediate(if nullable { Eq } else { Ne }, a, 0);
    match heap {
        HeapType::Struct | HeapType::Array | HeapType::Defined(_) => has_descriptor(asm, op, a),
        HeapType::Eq | HeapType::I31 => {
            // Read as signed, everything but the host's numbers is at least the tag. Read as unsigned, only an `i31` is.
            let (least, bits) = (asm.constant(Type::I64, I31_TAG), asm.convert(Bitcast, Type::I64, a));
            let is_within: A::Value = asm.apply(if heap == HeapType::Eq { LeS } else { LeU }, least, bits);
            if nullable == (heap == HeapType::Eq) {
                return is_within;
            }
            let other: A::Value = null_test(asm);
            asm.apply(if nullable { Or } else { And }, is_within, other)
        }
        // What is left is the top of a tree, or its bottom.
        _ if heap.is_bottom() == nullable => null_test(asm),
        _ => asm.constant(Type::I32, nullable.into()),
    }
}

fn load_word<A: Assembler>(asm: &mut A, base: A::Value, offset: u32) -> A::Value {
    let field: Field = Field { class: AliasClass::WRITE_ONCE, offset, width: Width::U64 };
    asm.emit(Operator::access(LoadFixed, Type::I64, field), &[base])
}

/// Without branches, so that it stays pure. A reference that is no address is replaced by one that gives the right answer:
/// the descriptor itself reads as an object of no type, and the end of its display as an object of its type.
fn has_descriptor<A: Assembler>(asm: &mut A, op: Operator, a: A::Value) -> A::Value {
    let (RefType { nullable, heap }, types): (RefType, &TypeHierarchy) = (op.tested_type(), &asm.unit().types);
    let is_final: bool = matches!(heap, HeapType::Defined(index) if types[index].is_final);
    let (slot, entry): (u32, u32) = (types.descriptor(heap), display_entry(types.depth(heap)));
    let context: A::Value = asm.emit(Operator::new(Context, Type::I64), &[]);
    let wanted: A::Value = load_word(asm, context, slot);
    let (zero, bits) = (asm.constant(Type::I64, 0), asm.convert(Bitcast, Type::I64, a));
    let mut stand_in: A::Value = wanted;
    if nullable {
        stand_in = asm.apply_immediate(Add, wanted, entry.into());
        if !op.tests_address() {
            let is_null: A::Value = asm.apply(Eq, bits, zero);
            stand_in = asm.select(is_null, stand_in, wanted);
        }
    }
    let is_address: A::Value = asm.apply(LtS, zero, bits);
    let object: A::Value = asm.select(is_address, bits, stand_in);
    let own: A::Value = load_word(asm, object, OBJECT_DESCRIPTOR);
    let found: A::Value = if is_final { own } else { load_word(asm, own, entry) };
    asm.apply(Eq, found, wanted)
}
