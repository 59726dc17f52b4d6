//! The parameters of each kind of operator: how they are made, packed and read. Nothing else knows the packing.
//!
//! A row of the operator table names its [`Format`]. In test builds every constructor and view checks that the opcode
//! has the format that it writes or reads. In other builds it is a shift and a mask.
//!
//! | Bits of `variant` | Hold | Free for |
//! |---|---|---|
//! | 0 to 3 | A type, width, likelihood, kind of call or JavaScript operation | Reference types and 128-bit widths |
//! | 4 to 6 | The hint of a `JsBinary` | The lane shape of a vector operator; the memory of a linear access |
//! | 7 | That a guard is negated, or a virtual field tagged | That a call has an exceptional successor |
//!
//! A `VirtualObject` keeps its size in all eight. `imm` holds one number, or a field's class and offset.
//!
//! A parameter that does not fit, such as a vector constant, a shuffle mask or a 64-bit offset, belongs in a pool of the
//! [`crate::Unit`] with its index in `imm`, as a switch table does. Equal entries must share an index, because
//! operators are compared by their bits. Likewise [`crate::Unit::successors`] is the one place that says how many ways
//! control leaves an operator, and so where a call would gain its second.

use super::{AliasClass, AliasSet, CallFlags, Field, JsOperation, Likelihood, NumberHint, Opcode, Operator, TrapCode};
use crate::bytecode::{Label, LoopId, Variable};
use crate::{Type, Width};

/// Which parameters an opcode has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    /// [`Operator::operand_type`].
    Operand,
    /// [`Operator::width`].
    Extension,
    /// [`Operator::width`] and [`Operator::offset`].
    Linear,
    /// [`Operator::field`].
    Field,
    /// [`Operator::field`] and [`Operator::is_tagged_field`].
    VirtualField,
    /// [`Operator::identity`] and [`Operator::object_bytes`].
    VirtualObject,
    /// [`Operator::allocated_bytes`].
    Allocation,
    /// [`Operator::parameter_index`].
    Parameter,
    /// [`Operator::callee`].
    Function,
    /// [`Operator::helper`] and [`Operator::call_flags`].
    Helper,
    /// [`Operator::helper`].
    PureHelper,
    /// [`Operator::call_flags`].
    Code,
    /// [`Operator::trap`].
    Trap,
    /// [`Operator::reason`].
    Reason,
    /// [`Operator::frame`].
    Frame,
    /// [`Operator::likelihood`].
    Branch,
    /// [`Operator::switch_table`].
    Switch,
    /// [`Operator::js_operation`], [`Operator::number_hint`] and [`Operator::helper_and_reason`].
    JsBinary,
    /// [`Operator::variable`].
    Variable,
    /// [`Operator::label`].
    Label,
    /// [`Operator::label`] and [`Operator::likelihood`].
    JumpIf,
    /// [`Operator::loop_id`].
    Loop,
    /// [`Operator::successor`].
    Successor,
    /// [`Operator::merged_classes`].
    Classes,
    /// [`Operator::cast_comparison`], [`Operator::cast_holds`] and [`Operator::casts_left`].
    Cast,
}

impl Format {
    /// Whether the only parameter is one number, for which any 32 bits will do.
    pub fn is_number(self) -> bool {
        use Format::*;
        matches!(self, Allocation | Parameter | Function | PureHelper | Reason | Frame | Switch)
            || matches!(self, Variable | Label | Loop | Successor)
    }
}

const LOW_BITS: u8 = 0x0f;
const HINT_SHIFT: u32 = 4;
const NEGATED: u8 = 0x80;
const TAGGED_FIELD: u8 = 0x80;
const CAST_HOLDS: u8 = 1;
const CASTS_LEFT: u8 = 2;
const CLASS_SHIFT: u32 = Field::MAX_OFFSET.count_ones();
const REASON_SHIFT: u32 = u8::BITS;
/// Cells are made in multiples of this many bytes.
const CELL_UNIT: u32 = 16;

macro_rules! expect_format {
    ($opcode:expr, $($format:ident)|+) => {
        debug_assert!(
            matches!($opcode.format(), $(Format::$format)|+),
            "{} is not of the format {}", $opcode.name(), stringify!($($format)|+)
        )
    };
}

/// Constructors.
impl Operator {
    /// The largest object that a `VirtualObject` can stand for.
    pub const MAX_VIRTUAL_BYTES: u32 = u8::MAX as u32 * CELL_UNIT;
    /// The largest reason that a `JsBinary` can hold.
    pub const MAX_JS_REASON: u32 = u32::MAX >> REASON_SHIFT;

    /// An operator without parameters.
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Operator {
        Operator { opcode, ty, variant: 0, imm: 0 }
    }

    /// Any operator whose format [is a number](Format::is_number).
    #[inline]
    pub fn numbered(opcode: Opcode, ty: Type, number: u32) -> Operator {
        debug_assert!(opcode.format().is_number(), "{} does not take one number", opcode.name());
        Operator { opcode, ty, variant: 0, imm: number }
    }

    #[inline]
    pub fn convert(opcode: Opcode, from: Type, to: Type) -> Operator {
        Operator { opcode, ty: to, variant: from as u8, imm: 0 }
    }

    #[inline]
    pub fn compare(opcode: Opcode, operands: Type) -> Operator {
        Operator::convert(opcode, operands, Type::I32)
    }

    /// `width` is one of the signed ones.
    #[inline]
    pub fn sign_extend(ty: Type, width: Width) -> Operator {
        Operator { opcode: Opcode::SignExtend, ty, variant: width as u8, imm: 0 }
    }

    /// A load from linear memory.
    #[inline]
    pub fn load(ty: Type, width: Width, offset: u32) -> Operator {
        Operator { opcode: Opcode::Load, ty, variant: width as u8, imm: offset }
    }

    /// A store to linear memory.
    #[inline]
    pub fn store(width: Width, offset: u32) -> Operator {
        Operator { opcode: Opcode::Store, ty: Type::Void, variant: width.unsigned() as u8, imm: offset }
    }

    /// A load or store of state, a field or an element. A store's `ty` is `Void`.
    #[inline]
    pub fn access(opcode: Opcode, ty: Type, field: Field) -> Operator {
        expect_format!(opcode, Field | VirtualField);
        debug_assert!(field.offset <= Field::MAX_OFFSET);
        let width: Width = if ty == Type::Void { field.width.unsigned() } else { field.width };
        Operator { opcode, ty, variant: width as u8, imm: (field.class.index() as u32) << CLASS_SHIFT | field.offset }
    }

    #[inline]
    pub fn virtual_field(field: Field, tagged: bool) -> Operator {
        let op: Operator = Operator::access(Opcode::VirtualField, Type::Void, field);
        Operator { variant: op.variant | if tagged { TAGGED_FIELD } else { 0 }, ..op }
    }

    #[inline]
    pub fn virtual_object(identity: u32, bytes: u32) -> Operator {
        debug_assert!(bytes <= Operator::MAX_VIRTUAL_BYTES && bytes.is_multiple_of(CELL_UNIT));
        Operator { opcode: Opcode::VirtualObject, ty: Type::Void, variant: (bytes / CELL_UNIT) as u8, imm: identity }
    }

    #[inline]
    pub fn allocate(bytes: u32) -> Operator {
        Operator::numbered(Opcode::Allocate, Type::Tagged, bytes)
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
        Operator { opcode, ty, variant: flags as u8, imm: helper }
    }

    #[inline]
    pub fn call_pure(ty: Type, helper: u32) -> Operator {
        Operator::numbered(Opcode::CallPure, ty, helper)
    }

    /// A `Trap` or `TrapIf`.
    #[inline]
    pub fn trapping(opcode: Opcode, code: TrapCode) -> Operator {
        expect_format!(opcode, Trap);
        Operator { opcode, ty: Type::Void, variant: 0, imm: code as u32 }
    }

    /// An operator that may deoptimise. The frontend's `reason` comes back in the deoptimisation table.
    #[inline]
    pub fn deoptimising(opcode: Opcode, ty: Type, reason: u32) -> Operator {
        expect_format!(opcode, Reason);
        Operator::numbered(opcode, ty, reason)
    }

    #[inline]
    pub fn branch(likelihood: Likelihood) -> Operator {
        Operator { opcode: Opcode::Branch, ty: Type::Void, variant: likelihood as u8, imm: 0 }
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
        Operator { opcode: Opcode::JsBinary, ty: Type::Tagged, variant, imm }
    }

    #[inline]
    pub fn get(ty: Type, variable: Variable) -> Operator {
        Operator::numbered(Opcode::Get, ty, variable.0)
    }

    #[inline]
    pub fn set(variable: Variable) -> Operator {
        Operator::numbered(Opcode::Set, Type::Void, variable.0)
    }

    /// A `Label` or `Jump`.
    #[inline]
    pub fn labelled(opcode: Opcode, label: Label) -> Operator {
        expect_format!(opcode, Label);
        Operator::numbered(opcode, Type::Void, label.0)
    }

    #[inline]
    pub fn jump_if(label: Label, likelihood: Likelihood) -> Operator {
        Operator { opcode: Opcode::JumpIf, ty: Type::Void, variant: likelihood as u8, imm: label.0 }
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
        Operator { opcode: Opcode::MemoryPhi, ty: Type::Void, variant: 0, imm: classes.summary() }
    }

    /// A `Cast` of the left or right operand of an integer `comparison`, where that `holds` or fails.
    #[inline]
    pub fn cast(comparison: Operator, holds: bool, is_left: bool) -> Operator {
        let variant: u8 = (u8::from(holds) * CAST_HOLDS) | (u8::from(is_left) * CASTS_LEFT);
        Operator { opcode: Opcode::Cast, ty: comparison.operand_type(), variant, imm: comparison.opcode as u32 }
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

/// Views.
impl Operator {
    /// The number of any operator whose format [is one](Format::is_number).
    #[inline]
    pub fn number(self) -> u32 {
        debug_assert!(self.opcode.format().is_number(), "{} does not have one number", self.opcode.name());
        self.imm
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
        Width::from_bits(self.variant)
    }

    /// The constant part of the address of any load or store.
    #[inline]
    pub fn offset(self) -> u32 {
        expect_format!(self.opcode, Linear | Field | VirtualField);
        if self.is_linear_access() { self.imm } else { self.imm & Field::MAX_OFFSET }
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
        u32::from(self.variant) * CELL_UNIT
    }

    #[inline]
    pub fn allocated_bytes(self) -> u32 {
        expect_format!(self.opcode, Allocation);
        self.imm
    }

    #[inline]
    pub fn parameter_index(self) -> usize {
        expect_format!(self.opcode, Parameter);
        self.imm as usize
    }

    /// The index in its module of the function that a `Call` calls.
    #[inline]
    pub fn callee(self) -> u32 {
        expect_format!(self.opcode, Function);
        self.imm
    }

    /// The entry of the context's helper table that a `CallHelper` or `CallPure` calls.
    #[inline]
    pub fn helper(self) -> u32 {
        expect_format!(self.opcode, Helper | PureHelper);
        self.imm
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

    /// Which interpreter frame a `FrameState` describes, in the frontend's numbers.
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

    /// Which successor of its `Branch` or `Switch` a `Proj` is.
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

    /// How the guard that pins a `Cast` compared its two inputs.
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
