//! Operators: the vocabulary that `Bytecode`, both IRs and `Scheduled` share.

mod display;
mod effects;
mod parameters;
mod table;

pub use display::Constant;
pub use effects::{AliasClass, AliasSet, Effects, Field};
pub use parameters::{CallFlags, JsOperation, Likelihood, NumberHint, TrapCode};
pub use table::{Input, Level, Opcode};

use crate::{Type, Width};

impl Opcode {
    #[inline]
    pub fn effects(self) -> Effects {
        table::EFFECTS[self as usize]
    }

    #[inline]
    pub fn level(self) -> Level {
        table::ROWS[self as usize].level
    }

    pub fn name(self) -> &'static str {
        table::ROWS[self as usize].name
    }

    #[inline]
    pub fn inputs(self) -> &'static [Input] {
        table::ROWS[self as usize].inputs
    }

    /// Whether this only describes a deoptimisation, and so takes no register and emits no code.
    #[inline]
    pub fn is_frame_description(self) -> bool {
        matches!(self, Opcode::FrameState | Opcode::VirtualObject | Opcode::VirtualField)
    }
}

/// A set of opcodes, by which a phase sees that a function has nothing for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpcodeSet([u64; 4]);

impl OpcodeSet {
    pub fn has_level(&self, level: Level) -> bool {
        const BY_LEVEL: [[u64; 4]; 4] = {
            let (mut sets, mut opcode) = ([[0; 4]; 4], 0);
            while opcode < Opcode::ALL.len() {
                sets[table::ROWS[opcode].level as usize][opcode / 64] |= 1 << (opcode % 64);
                opcode += 1;
            }
            sets
        };
        self.0.iter().zip(BY_LEVEL[level as usize]).any(|(present, of_level)| present & of_level != 0)
    }

    #[inline]
    pub fn insert(&mut self, opcode: Opcode) {
        self.0[opcode as usize / 64] |= 1 << (opcode as usize % 64);
    }

    #[inline]
    pub fn contains(&self, opcode: Opcode) -> bool {
        self.0[opcode as usize / 64] >> (opcode as usize % 64) & 1 == 1
    }
}

/// An opcode with its result type and parameters: everything about an operation but its inputs.
///
/// `variant` and `imm` are public so that an IR can pack them. Read them through the accessors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Operator {
    pub opcode: Opcode,
    /// The type of the result.
    pub ty: Type,
    pub variant: u8,
    pub imm: u32,
}

const _: () = assert!(size_of::<Operator>() == 8);

const CLASS_SHIFT: u32 = Field::MAX_OFFSET.count_ones();
const NEGATED: u8 = 0x80;
const TAGGED_FIELD: u8 = 0x80;

impl Operator {
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Operator {
        Operator { opcode, ty, variant: 0, imm: 0 }
    }

    /// An operator with a number: a parameter, callee, variable, label, loop, table, size, frame or reason.
    #[inline]
    pub const fn numbered(opcode: Opcode, ty: Type, imm: u32) -> Operator {
        Operator { opcode, ty, variant: 0, imm }
    }

    /// An operator whose table row says `Operand`: a conversion from `from` to `to`.
    #[inline]
    pub const fn convert(opcode: Opcode, from: Type, to: Type) -> Operator {
        Operator { opcode, ty: to, variant: from as u8, imm: 0 }
    }

    #[inline]
    pub const fn compare(opcode: Opcode, operands: Type) -> Operator {
        Operator::convert(opcode, operands, Type::I32)
    }

    /// `width` is one of the signed ones.
    #[inline]
    pub const fn sign_extend(ty: Type, width: Width) -> Operator {
        Operator { opcode: Opcode::SignExtend, ty, variant: width as u8, imm: 0 }
    }

    /// A load from linear memory.
    #[inline]
    pub const fn load(ty: Type, width: Width, offset: u32) -> Operator {
        Operator { opcode: Opcode::Load, ty, variant: width as u8, imm: offset }
    }

    /// A store to linear memory.
    #[inline]
    pub const fn store(width: Width, offset: u32) -> Operator {
        Operator { opcode: Opcode::Store, ty: Type::Void, variant: width.unsigned() as u8, imm: offset }
    }

    /// A load or store of state, a field or an element. A store's `ty` is `Void`.
    #[inline]
    pub const fn access(opcode: Opcode, ty: Type, field: Field) -> Operator {
        debug_assert!(field.offset <= Field::MAX_OFFSET);
        let width: Width = if matches!(ty, Type::Void) { field.width.unsigned() } else { field.width };
        Operator { opcode, ty, variant: width as u8, imm: (field.class.index() as u32) << CLASS_SHIFT | field.offset }
    }

    #[inline]
    pub const fn virtual_object(identity: u32, bytes: u32) -> Operator {
        Operator { opcode: Opcode::VirtualObject, ty: Type::Void, variant: (bytes / 16) as u8, imm: identity }
    }

    #[inline]
    pub const fn virtual_field(field: Field, tagged: bool) -> Operator {
        let op: Operator = Operator::access(Opcode::VirtualField, Type::Void, field);
        Operator { variant: op.variant | if tagged { TAGGED_FIELD } else { 0 }, ..op }
    }

    /// A `CallHelper` of table entry `helper`, or a `CallCode`, which ignores it.
    #[inline]
    pub const fn call_out(opcode: Opcode, ty: Type, helper: u32, flags: CallFlags) -> Operator {
        Operator { opcode, ty, variant: flags as u8, imm: helper }
    }

    /// A `Trap` or `TrapIf`.
    #[inline]
    pub const fn trapping(opcode: Opcode, code: TrapCode) -> Operator {
        Operator::numbered(opcode, Type::Void, code as u32)
    }

    #[inline]
    pub const fn branch(likelihood: Likelihood) -> Operator {
        Operator { opcode: Opcode::Branch, ty: Type::Void, variant: likelihood as u8, imm: 0 }
    }

    /// A JavaScript operator on tagged values, with a tagged result (a boolean for comparisons).
    ///
    /// With a numeric hint, the frame state is the one before the operation and `reason` goes to its checks. With
    /// [`NumberHint::Any`] it is the state to resume in after the call. `helper` is called with both operands: for
    /// `Any` as a [`CallFlags::Throwing`] call, and for `%` on doubles as a `CallPure` on `F64`s.
    #[inline]
    pub const fn js_binary(operation: JsOperation, hint: NumberHint, helper: u8, reason: u32) -> Operator {
        debug_assert!(reason < 1 << 24);
        let variant: u8 = operation as u8 | (hint as u8) << 4;
        Operator { opcode: Opcode::JsBinary, ty: Type::Tagged, variant, imm: reason << 8 | helper as u32 }
    }

    /// The same type and parameters under another opcode.
    #[inline]
    pub const fn with_opcode(self, opcode: Opcode) -> Operator {
        Operator { opcode, ..self }
    }

    /// A `TrapIf`, `DeoptIf` or `JumpIf` that acts on the opposite condition if `flip` is set.
    #[inline]
    pub const fn negate_if(self, flip: bool) -> Operator {
        Operator { variant: self.variant ^ if flip { NEGATED } else { 0 }, ..self }
    }

    #[inline]
    pub const fn is_negated(self) -> bool {
        self.variant & NEGATED != 0
    }

    #[inline]
    pub fn effects(self) -> Effects {
        self.opcode.effects()
    }

    #[inline]
    pub fn has(self, effects: Effects) -> bool {
        self.effects().any(effects)
    }

    /// Whether this is a function of its inputs, which may be shared and placed anywhere. True of `Phi` too.
    #[inline]
    pub fn is_pure(self) -> bool {
        !self.has(Effects::IMPURE)
    }

    /// Whether this only checks and computes, so that an equal operation that dominates it can take its place.
    /// Compare [`Operator::check_key`] and the inputs other than the frame state.
    #[inline]
    pub fn is_check(self) -> bool {
        const OTHER: Effects = Effects::READS.with(Effects::WRITES).with(Effects::ENDS);
        self.has(Effects::TRAPS.with(Effects::DEOPTS)) && !self.has(OTHER)
    }

    /// A check without its reason or trap code, which do not decide whether it passes.
    #[inline]
    pub const fn check_key(self) -> Operator {
        Operator { imm: 0, ..self }
    }

    /// Whether the last input is a frame state through which this may leave.
    #[inline]
    pub fn has_frame_state(self) -> bool {
        match self.opcode {
            Opcode::CallHelper | Opcode::CallCode => self.call_flags() != CallFlags::Plain,
            Opcode::JsBinary => true,
            _ => self.has(Effects::DEOPTS),
        }
    }

    /// The alias classes that this may change.
    #[inline]
    pub fn writes(self) -> AliasSet {
        if self.has(Effects::WRITES) {
            AliasSet::of(self.alias_class())
        } else if self.is_call() {
            AliasSet::CALL
        } else {
            AliasSet::EMPTY
        }
    }

    /// Whether this may change any memory. A generic operator with a numeric hint does not.
    #[inline]
    pub fn is_call(self) -> bool {
        self.has(Effects::CALLS) && (self.opcode != Opcode::JsBinary || self.number_hint() == NumberHint::Any)
    }

    #[inline]
    pub const fn operand_type(self) -> Type {
        Type::from_bits(self.variant)
    }

    #[inline]
    pub const fn width(self) -> Width {
        Width::from_bits(self.variant)
    }

    #[inline]
    pub const fn is_linear_access(self) -> bool {
        matches!(self.opcode, Opcode::Load | Opcode::LoadInBounds | Opcode::Store)
    }

    #[inline]
    pub const fn is_element_access(self) -> bool {
        matches!(self.opcode, Opcode::LoadElement | Opcode::StoreElement)
    }

    /// The constant part of the address of any load or store.
    #[inline]
    pub const fn offset(self) -> u32 {
        if self.is_linear_access() { self.imm } else { self.imm & Field::MAX_OFFSET }
    }

    #[inline]
    pub const fn alias_class(self) -> AliasClass {
        if self.is_linear_access() {
            AliasClass::LINEAR_MEMORY
        } else {
            AliasClass::from_index((self.imm >> CLASS_SHIFT) as usize)
        }
    }

    #[inline]
    pub const fn field(self) -> Field {
        Field { class: self.alias_class(), offset: self.offset(), width: self.width() }
    }

    /// The size of a `VirtualObject`.
    #[inline]
    pub const fn object_bytes(self) -> u32 {
        self.variant as u32 * 16
    }

    /// Whether a `VirtualField` holds a JavaScript value rather than raw bits.
    #[inline]
    pub const fn is_tagged_field(self) -> bool {
        self.variant & TAGGED_FIELD != 0
    }

    #[inline]
    pub const fn trap(self) -> TrapCode {
        TrapCode::ALL[self.imm as usize]
    }

    #[inline]
    pub const fn likelihood(self) -> Likelihood {
        Likelihood::ALL[(self.variant & !NEGATED) as usize]
    }

    #[inline]
    pub const fn call_flags(self) -> CallFlags {
        CallFlags::ALL[self.variant as usize]
    }

    #[inline]
    pub const fn js_operation(self) -> JsOperation {
        JsOperation::ALL[(self.variant & 15) as usize]
    }

    #[inline]
    pub const fn number_hint(self) -> NumberHint {
        NumberHint::ALL[(self.variant >> 4 & 3) as usize]
    }

    /// The helper and the reason of a `JsBinary`.
    #[inline]
    pub const fn helper_and_reason(self) -> (u32, u32) {
        (self.imm & 0xff, self.imm >> 8)
    }

    /// The operator as one word, for hashing.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.opcode as u64 | (self.ty as u64) << 8 | (self.variant as u64) << 16 | (self.imm as u64) << 32
    }
}
