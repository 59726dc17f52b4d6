//! Making an operator of each [`Format`].

use super::format::*;
use super::{AliasSet, CallFlags, CastKind, Field, JsOperation, Likelihood, NumberHint, Opcode, Operator, TrapCode};
use crate::bytecode::{Label, LoopId, Variable};
use crate::references::RefType;
use crate::{Type, Width};

impl Operator {
    /// Cells are made in multiples of this many bytes.
    pub const CELL_UNIT: u32 = 16;
    /// The largest object that a `VirtualObject` can stand for.
    pub const MAX_VIRTUAL_BYTES: u32 = u8::MAX as u32 * Operator::CELL_UNIT;
    /// The largest reason that a `JsBinary` can hold.
    pub const MAX_JS_REASON: u32 = u32::MAX >> REASON_SHIFT;

    /// An operator without parameters.
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Operator {
        Operator::of_parts(opcode, ty, 0, 0)
    }

    /// Any operator whose format [is a number](Format::is_number).
    #[inline]
    pub fn numbered(opcode: Opcode, ty: Type, number: u32) -> Operator {
        debug_assert!(opcode.format().is_number(), "{} does not take one number", opcode.name());
        Operator::of_parts(opcode, ty, 0, number)
    }

    #[inline]
    pub fn convert(opcode: Opcode, from: Type, to: Type) -> Operator {
        expect_format!(opcode, Operand);
        Operator::of_parts(opcode, to, from as u8, 0)
    }

    #[inline]
    pub fn compare(opcode: Opcode, operands: Type) -> Operator {
        Operator::convert(opcode, operands, Type::I32)
    }

    /// `width` is one of the signed ones.
    #[inline]
    pub fn sign_extend(ty: Type, width: Width) -> Operator {
        Operator::of_parts(Opcode::SignExtend, ty, width as u8, 0)
    }

    /// A load from linear memory.
    #[inline]
    pub fn load(ty: Type, width: Width, offset: u32) -> Operator {
        Operator::of_parts(Opcode::Load, ty, width as u8, offset)
    }

    /// A store to linear memory.
    #[inline]
    pub fn store(width: Width, offset: u32) -> Operator {
        Operator::of_parts(Opcode::Store, Type::Void, width.unsigned() as u8, offset)
    }

    /// A load or store of state, a field or an element. A store's `ty` is `Void`.
    #[inline]
    pub fn access(opcode: Opcode, ty: Type, field: Field) -> Operator {
        expect_format!(opcode, Field | VirtualField);
        debug_assert!(field.offset <= Field::MAX_OFFSET);
        let width: Width = if ty == Type::Void { field.width.unsigned() } else { field.width };
        Operator::of_parts(opcode, ty, width as u8, (field.class.index() as u32) << CLASS_SHIFT | field.offset)
    }

    #[inline]
    pub fn virtual_field(field: Field, tagged: bool) -> Operator {
        let op: Operator = Operator::access(Opcode::VirtualField, Type::Void, field);
        Operator { variant: op.variant | if tagged { TAGGED_FIELD } else { 0 }, ..op }
    }

    #[inline]
    pub fn virtual_object(identity: u32, bytes: u32) -> Operator {
        debug_assert!(bytes <= Operator::MAX_VIRTUAL_BYTES && bytes.is_multiple_of(Operator::CELL_UNIT));
        Operator::of_parts(Opcode::VirtualObject, Type::Void, (bytes / Operator::CELL_UNIT) as u8, identity)
    }

    #[inline]
    pub fn allocate(bytes: u32) -> Operator {
        debug_assert!(bytes < 1 << ALLOCATED_TYPE_SHIFT);
        Operator::of_parts(Opcode::Allocate, Type::Tagged, 0, bytes)
    }

    /// An `Allocate` of an object whose type has this index in [`crate::Unit::types`].
    #[inline]
    pub fn allocate_object(index: u32, bytes: u32) -> Operator {
        Operator { ty: Type::Ref, imm: index << ALLOCATED_TYPE_SHIFT | bytes, ..Operator::allocate(bytes) }
    }

    #[inline]
    pub fn allocate_sized(index: u32) -> Operator {
        Operator { opcode: Opcode::AllocateSized, ..Operator::allocate_object(index, 0) }
    }

    /// An `IsType`. See [`Operator::tests_address`].
    pub fn type_test(tested: RefType, tests_address: bool) -> Operator {
        let variant: u8 = (u8::from(tested.nullable) * NULLABLE) | (u8::from(tests_address) * TESTS_ADDRESS);
        Operator::of_parts(Opcode::IsType, Type::I32, variant, tested.heap.to_bits())
    }

    /// The same store, which [initialises](Operator::initialises) if `flag` is set.
    #[inline]
    pub fn initialising_if(self, flag: bool) -> Operator {
        debug_assert!(!flag || matches!(self.opcode, Opcode::StoreField | Opcode::StoreElement));
        Operator { variant: self.variant | if flag { INITIALISES } else { 0 }, ..self }
    }

    /// The same load or store in another class.
    #[inline]
    pub fn with_alias_class(self, class: super::AliasClass) -> Operator {
        expect_format!(self.opcode, Field);
        Operator { imm: (class.index() as u32) << CLASS_SHIFT | self.imm & Field::MAX_OFFSET, ..self }
    }

    #[inline]
    pub fn parameter(ty: Type, index: u32) -> Operator {
        Operator::numbered(Opcode::Param, ty, index)
    }

    /// A call of a function of this module.
    #[inline]
    pub fn call(ty: Type, callee: u32) -> Operator {
        Operator::numbered(Opcode::Call, ty, callee)
    }

    /// A `CallHelper` of table entry `helper`, or a `CallCode`, for which that is 0.
    #[inline]
    pub fn call_out(opcode: Opcode, ty: Type, helper: u32, flags: CallFlags) -> Operator {
        expect_format!(opcode, Helper | Code);
        Operator::of_parts(opcode, ty, flags as u8, helper)
    }

    #[inline]
    pub fn call_pure(ty: Type, helper: u32) -> Operator {
        Operator::numbered(Opcode::CallPure, ty, helper)
    }

    /// A `Trap` or `TrapIf`.
    #[inline]
    pub fn trapping(opcode: Opcode, code: TrapCode) -> Operator {
        expect_format!(opcode, Trap);
        Operator::of_parts(opcode, Type::Void, 0, code as u32)
    }

    /// An operator that may deoptimise. The frontend's `reason` comes back in the deoptimisation table.
    #[inline]
    pub fn deoptimising(opcode: Opcode, ty: Type, reason: u32) -> Operator {
        expect_format!(opcode, Reason);
        Operator::numbered(opcode, ty, reason)
    }

    #[inline]
    pub fn branch(likelihood: Likelihood) -> Operator {
        Operator::of_parts(Opcode::Branch, Type::Void, likelihood as u8, 0)
    }

    /// A `Switch` through one of [`crate::Unit::switch_tables`].
    #[inline]
    pub fn switch(table: usize) -> Operator {
        Operator::numbered(Opcode::Switch, Type::Void, table as u32)
    }

    /// A JavaScript operator on tagged values, with a tagged result (a boolean for comparisons).
    ///
    /// With a numeric hint, the frame state is the one before the operation and `reason` goes to its checks. With
    /// [`NumberHint::Any`] it is the state to resume in after the call. `helper` is called with both operands: for
    /// `Any` as a [`CallFlags::Throwing`] call, and for `%` on doubles as a `CallPure` on `F64`s.
    #[inline]
    pub fn js_binary(operation: JsOperation, hint: NumberHint, helper: u8, reason: u32) -> Operator {
        debug_assert!(reason <= Operator::MAX_JS_REASON);
        let variant: u8 = operation as u8 | (hint as u8) << HINT_SHIFT;
        let imm: u32 = reason << REASON_SHIFT | u32::from(helper);
        Operator::of_parts(Opcode::JsBinary, Type::Tagged, variant, imm)
    }

    #[inline]
    pub fn get(ty: Type, variable: Variable) -> Operator {
        Operator::numbered(Opcode::Get, ty, variable.0)
    }

    #[inline]
    pub fn set(variable: Variable) -> Operator {
        Operator::numbered(Opcode::Set, Type::Void, variable.0)
    }

    /// A `Label`, `Jump` or `JumpIfThrown`.
    #[inline]
    pub fn labelled(opcode: Opcode, label: Label) -> Operator {
        expect_format!(opcode, Label);
        Operator::numbered(opcode, Type::Void, label.0)
    }

    #[inline]
    pub fn jump_if(label: Label, likelihood: Likelihood) -> Operator {
        Operator::of_parts(Opcode::JumpIf, Type::Void, likelihood as u8, label.0)
    }

    /// A `Loop` or `EndLoop`.
    #[inline]
    pub fn loop_bracket(opcode: Opcode, id: LoopId) -> Operator {
        expect_format!(opcode, Loop);
        Operator::numbered(opcode, Type::Void, id.0)
    }

    #[inline]
    pub fn projection(successor: u32) -> Operator {
        Operator::numbered(Opcode::Proj, Type::Void, successor)
    }

    /// It keeps only the [`AliasSet::summary`] of `classes`.
    #[inline]
    pub fn memory_phi(classes: AliasSet) -> Operator {
        Operator::of_parts(Opcode::MemoryPhi, Type::Void, 0, classes.summary())
    }

    /// A `Cast` of the left or right operand of an integer `comparison`, where that `holds` or fails.
    #[inline]
    pub fn cast(comparison: Operator, holds: bool, is_left: bool) -> Operator {
        let variant: u8 = (u8::from(holds) * CAST_HOLDS) | (u8::from(is_left) * CASTS_LEFT);
        Operator::of_parts(Opcode::Cast, comparison.operand_type(), variant, comparison.opcode as u32)
    }

    /// A `Cast` of a kind other than [`CastKind::Compared`]. Only [`CastKind::Tested`] reads `holds`.
    #[inline]
    pub fn cast_of(kind: CastKind, ty: Type, holds: bool) -> Operator {
        let variant: u8 = (kind as u8) << CAST_KIND_SHIFT | (u8::from(holds) * CAST_HOLDS);
        Operator::of_parts(Opcode::Cast, ty, variant, 0)
    }

    /// A [`CastKind::Safe`] for the loads with this contract.
    pub fn safe_cast(ty: Type, contract: usize) -> Operator {
        Operator { imm: contract as u32, ..Operator::cast_of(CastKind::Safe, ty, false) }
    }

    /// The same type and parameters under another opcode of the same format.
    #[inline]
    pub fn with_opcode(self, opcode: Opcode) -> Operator {
        debug_assert_eq!(self.opcode.format(), opcode.format(), "{self} cannot become {}", opcode.name());
        Operator { opcode, ..self }
    }

    /// A guard or `JumpIf` that acts on the opposite condition if `flip` is set.
    #[inline]
    pub fn negate_if(self, flip: bool) -> Operator {
        debug_assert!(self.opcode.can_be_negated(), "{self} cannot be negated");
        Operator { variant: self.variant ^ if flip { NEGATED } else { 0 }, ..self }
    }

    /// The `Trap` or `Deopt` that a guard is when it always fails.
    #[inline]
    pub fn unconditional(self) -> Operator {
        let opcode: Opcode = if self.opcode == Opcode::TrapIf { Opcode::Trap } else { Opcode::Deopt };
        Operator { variant: 0, ..self.with_opcode(opcode) }
    }

    /// A check without its reason or trap code, which do not decide whether it passes.
    #[inline]
    pub fn check_key(self) -> Operator {
        Operator { imm: 0, ..self }
    }
}
