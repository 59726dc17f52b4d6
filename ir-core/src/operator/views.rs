//! Reading the parameters of an operator of each [`Format`].

use super::format::*;
use super::{
    AliasClass, AliasSet, CallFlags, CastKind, Field, JsOperation, Likelihood, NumberHint, Opcode, Operator, TrapCode,
};
use crate::bytecode::{Label, LoopId, Variable};
use crate::references::{HeapType, RefType};
use crate::{Type, Width};

impl Operator {
    /// The number of any operator whose format [is one](Format::is_number).
    #[inline]
    pub fn number(self) -> u32 {
        debug_assert!(self.opcode.format().is_number(), "{} does not have one number", self.opcode.name());
        self.without_contract().imm
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        debug_assert!(self.opcode.can_be_negated(), "{} cannot be negated", self.opcode.name());
        self.variant & NEGATED != 0
    }

    #[inline]
    pub fn operand_type(self) -> Type {
        expect_format!(self.opcode, Operand);
        Type::from_bits(self.variant)
    }

    #[inline]
    pub fn width(self) -> Width {
        expect_format!(self.opcode, Extension | Linear | Field | VirtualField);
        Width::from_bits(self.variant)
    }

    /// The constant part of the address of any load or store.
    #[inline]
    pub fn offset(self) -> u32 {
        expect_format!(self.opcode, Linear | Field | VirtualField);
        if self.is_linear_access() { self.imm } else { self.field_imm() & Field::MAX_OFFSET }
    }

    #[inline]
    pub fn alias_class(self) -> AliasClass {
        expect_format!(self.opcode, Linear | Field | VirtualField);
        if self.is_linear_access() {
            AliasClass::LINEAR_MEMORY
        } else {
            AliasClass::from_index((self.imm >> CLASS_SHIFT) as usize)
        }
    }

    #[inline]
    pub fn field(self) -> Field {
        Field { class: self.alias_class(), offset: self.offset(), width: self.width() }
    }

    /// Whether a `VirtualField` holds a JavaScript value rather than raw bits.
    #[inline]
    pub fn is_tagged_field(self) -> bool {
        expect_format!(self.opcode, VirtualField);
        self.variant & TAGGED_FIELD != 0
    }

    /// Within one frame state, the `VirtualObject`s with the same identity are one object.
    #[inline]
    pub fn identity(self) -> u32 {
        expect_format!(self.opcode, VirtualObject);
        self.imm
    }

    /// The size of a `VirtualObject`.
    #[inline]
    pub fn object_bytes(self) -> u32 {
        expect_format!(self.opcode, VirtualObject);
        u32::from(self.variant) * Operator::CELL_UNIT
    }

    #[inline]
    pub fn allocated_bytes(self) -> u32 {
        expect_format!(self.opcode, Allocation);
        self.imm & ((1 << ALLOCATED_TYPE_SHIFT) - 1)
    }

    /// The index in [`crate::Unit::types`] of the exact type of a new object.
    #[inline]
    pub fn allocated_type(self) -> u32 {
        expect_format!(self.opcode, Allocation | NewObject);
        debug_assert_eq!(self.ty, Type::Ref);
        self.imm >> ALLOCATED_TYPE_SHIFT
    }

    /// The references of which an `IsType` or `IsNull` holds. A defined type is one of [`crate::Unit::types`].
    #[inline]
    pub fn tested_type(self) -> RefType {
        if self.opcode == Opcode::IsNull {
            return RefType::nullable(HeapType::None);
        }
        expect_format!(self.opcode, TypeTest);
        RefType { nullable: self.variant & NULLABLE != 0, heap: HeapType::from_bits(self.imm) }
    }

    /// Whether the input of an `IsType` is null or an address, wherever its result is used.
    #[inline]
    pub fn tests_address(self) -> bool {
        expect_format!(self.opcode, TypeTest);
        self.variant & TESTS_ADDRESS != 0
    }

    /// Whether this is the first store to its place in a new, zeroed object, to which only its base refers so far. It
    /// therefore changes nothing that an earlier access has shown.
    #[inline]
    pub fn initialises(self) -> bool {
        self.variant & INITIALISES != 0 && matches!(self.opcode, Opcode::StoreField | Opcode::StoreElement)
    }

    #[inline]
    pub fn parameter_index(self) -> usize {
        expect_format!(self.opcode, Parameter);
        self.without_contract().imm as usize
    }

    /// The index in its module of the function that a `Call` or `TailCall` calls.
    #[inline]
    pub fn callee(self) -> u32 {
        expect_format!(self.opcode, Function);
        self.without_contract().imm
    }

    /// The entry of the context's helper table that a `CallHelper` or `CallPure` calls.
    #[inline]
    pub fn helper(self) -> u32 {
        expect_format!(self.opcode, Helper | PureHelper);
        self.without_contract().imm
    }

    #[inline]
    pub fn call_flags(self) -> CallFlags {
        expect_format!(self.opcode, Helper | Code);
        CallFlags::ALL[usize::from(self.variant & LOW_BITS)]
    }

    #[inline]
    pub fn trap(self) -> TrapCode {
        expect_format!(self.opcode, Trap);
        TrapCode::ALL[self.imm as usize]
    }

    /// Why an operator deoptimises, in the frontend's numbers.
    #[inline]
    pub fn reason(self) -> u32 {
        expect_format!(self.opcode, Reason);
        self.imm
    }

    /// Which interpreter frame a `FrameState` describes, or which part of one a `StateValues`, in the frontend's numbers.
    #[inline]
    pub fn frame(self) -> u32 {
        expect_format!(self.opcode, Frame);
        self.imm
    }

    #[inline]
    pub fn likelihood(self) -> Likelihood {
        expect_format!(self.opcode, Branch | JumpIf);
        Likelihood::ALL[usize::from(self.variant & LOW_BITS)]
    }

    /// An index into [`crate::Unit::switch_tables`].
    #[inline]
    pub fn switch_table(self) -> usize {
        expect_format!(self.opcode, Switch);
        self.imm as usize
    }

    #[inline]
    pub fn js_operation(self) -> JsOperation {
        expect_format!(self.opcode, JsBinary);
        JsOperation::ALL[usize::from(self.variant & LOW_BITS)]
    }

    #[inline]
    pub fn number_hint(self) -> NumberHint {
        expect_format!(self.opcode, JsBinary);
        NumberHint::ALL[usize::from(self.variant >> HINT_SHIFT) % NumberHint::ALL.len()]
    }

    #[inline]
    pub fn helper_and_reason(self) -> (u32, u32) {
        expect_format!(self.opcode, JsBinary);
        (u32::from(self.imm as u8), self.imm >> REASON_SHIFT)
    }

    #[inline]
    pub fn variable(self) -> Variable {
        expect_format!(self.opcode, Variable);
        Variable(self.imm)
    }

    #[inline]
    pub fn label(self) -> Label {
        expect_format!(self.opcode, Label | JumpIf);
        Label(self.imm)
    }

    #[inline]
    pub fn loop_id(self) -> LoopId {
        expect_format!(self.opcode, Loop);
        LoopId(self.imm)
    }

    /// Which successor of its fork a `Proj` is.
    #[inline]
    pub fn successor(self) -> u32 {
        expect_format!(self.opcode, Successor);
        self.imm
    }

    /// The classes whose memory a `MemoryPhi` may merge.
    #[inline]
    pub fn merged_classes(self) -> AliasSet {
        expect_format!(self.opcode, Classes);
        AliasSet::from_summary(self.imm)
    }

    #[inline]
    pub fn cast_kind(self) -> CastKind {
        expect_format!(self.opcode, Cast);
        CastKind::ALL[usize::from(self.variant >> CAST_KIND_SHIFT)]
    }

    /// Whether this is the `Cast` on which `load` hangs.
    #[inline]
    pub fn makes_safe(self, load: Operator) -> bool {
        self.opcode == Opcode::Cast && self.cast_kind() == CastKind::Safe && load.contract() == Some(self.imm as usize)
    }

    /// The contract whose need a [`CastKind::Safe`] meets.
    #[inline]
    pub fn met_contract(self) -> usize {
        debug_assert_eq!(self.cast_kind(), CastKind::Safe);
        self.imm as usize
    }

    /// How the guard that pins a [`CastKind::Compared`] compared its two inputs.
    #[inline]
    pub fn cast_comparison(self) -> Operator {
        expect_format!(self.opcode, Cast);
        Operator::compare(Opcode::ALL[self.imm as usize], self.ty)
    }

    #[inline]
    pub fn cast_holds(self) -> bool {
        expect_format!(self.opcode, Cast);
        self.variant & CAST_HOLDS != 0
    }

    /// Whether the value that a `Cast` refines was the left operand of its comparison.
    #[inline]
    pub fn casts_left(self) -> bool {
        expect_format!(self.opcode, Cast);
        self.variant & CASTS_LEFT != 0
    }
}
