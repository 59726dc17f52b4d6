//! Operators: the vocabulary that `Bytecode`, both IRs and `Scheduled` share.

mod calls;
mod constructors;
mod contract;
mod display;
mod effects;
mod format;
mod packed;
mod parameters;
mod table;
mod vector;
mod views;

pub use display::Constant;
pub use effects::{AliasClass, AliasSet, Effects, Field};
pub use format::Format;
pub use packed::Packed;
pub use parameters::{CallFlags, CastKind, CheckKind, JsOperation, Likelihood, NumberHint, TrapCode};
pub use table::{Input, Level, Opcode};

use crate::Type;

impl Opcode {
    #[inline]
    pub fn effects(self) -> Effects {
        table::EFFECTS[self as usize]
    }

    #[inline]
    pub fn level(self) -> Level {
        table::LEVELS[self as usize]
    }

    pub fn name(self) -> &'static str {
        table::ROWS[self as usize].name
    }

    #[inline]
    pub fn inputs(self) -> &'static [Input] {
        table::ROWS[self as usize].inputs
    }

    #[inline]
    pub fn format(self) -> Format {
        table::ROWS[self as usize].format
    }

    /// Whether this acts on a condition, and can act on its opposite instead.
    #[inline]
    pub fn can_be_negated(self) -> bool {
        matches!(self, Opcode::TrapIf | Opcode::DeoptIf | Opcode::JumpIf)
    }

    /// Whether this ends a block with several successors.
    #[inline]
    pub fn is_fork(self) -> bool {
        matches!(self, Opcode::Branch | Opcode::Switch | Opcode::Catch)
    }

    /// The overflow check that a floating one stands for.
    #[inline]
    pub fn pinned_check(self) -> Option<Opcode> {
        match self {
            Opcode::FloatingAdd => Some(Opcode::CheckedAdd),
            Opcode::FloatingSub => Some(Opcode::CheckedSub),
            Opcode::FloatingMul => Some(Opcode::CheckedMul),
            _ => None,
        }
    }

    /// The arithmetic of an overflow check, pinned or floating.
    #[inline]
    pub fn unchecked(self) -> Option<Opcode> {
        match self.pinned_check().unwrap_or(self) {
            Opcode::CheckedAdd => Some(Opcode::Add),
            Opcode::CheckedSub => Some(Opcode::Sub),
            Opcode::CheckedMul => Some(Opcode::Mul),
            _ => None,
        }
    }

    /// Whether a `Catch` may follow this.
    #[inline]
    pub fn may_throw(self) -> bool {
        matches!(self, Opcode::Call | Opcode::CallIndirect)
    }

    #[inline]
    pub fn is_tail_call(self) -> bool {
        matches!(self, Opcode::TailCall | Opcode::TailCallIndirect)
    }

    /// Whether this calls a WebAssembly function, in any way.
    #[inline]
    pub fn calls_function(self) -> bool {
        self.may_throw() || self.is_tail_call()
    }

    /// Whether this leaves the function for other compiled code, which may read any memory.
    #[inline]
    pub fn is_exit_with_memory(self) -> bool {
        matches!(self, Opcode::Return | Opcode::Throw) || self.is_tail_call()
    }

    /// Whether this only describes a deoptimisation, and so takes no register and emits no code.
    #[inline]
    pub fn is_frame_description(self) -> bool {
        matches!(self, Opcode::FrameState | Opcode::StateValues | Opcode::VirtualObject | Opcode::VirtualField)
    }

    /// Whether this is a frame description that can do with a `VirtualObject` in place of an object.
    #[inline]
    pub fn accepts_virtual_objects(self) -> bool {
        self.is_frame_description() && self != Opcode::StateValues
    }
}

/// A set of opcodes, by which a phase sees that a function has nothing for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpcodeSet([u64; 4]);

impl OpcodeSet {
    pub const fn of(mut opcodes: &[Opcode]) -> OpcodeSet {
        let mut set: OpcodeSet = OpcodeSet([0; 4]);
        while let [first, rest @ ..] = opcodes {
            set.insert(*first);
            opcodes = rest;
        }
        set
    }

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
    pub const fn insert(&mut self, opcode: Opcode) {
        self.0[opcode as usize / 64] |= 1 << (opcode as usize % 64);
    }

    pub fn extend(&mut self, other: &OpcodeSet) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    #[inline]
    pub fn contains(&self, opcode: Opcode) -> bool {
        self.0[opcode as usize / 64] >> (opcode as usize % 64) & 1 == 1
    }
}

/// An opcode with its result type and parameters: everything about an operation but its inputs.
///
/// What `variant` and `imm` mean depends on the opcode's [`Format`], which lists the views that read them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Operator {
    pub opcode: Opcode,
    /// The type of the result.
    pub ty: Type,
    variant: u8,
    /// Zero. Without padding, an operator is copied, passed and compared as one word.
    spare: u8,
    imm: u32,
}

const _: () = assert!(size_of::<Operator>() == 8);

impl Operator {
    #[inline(always)]
    const fn of_parts(opcode: Opcode, ty: Type, variant: u8, imm: u32) -> Operator {
        Operator { opcode, ty, variant, spare: 0, imm }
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

    /// The alias classes in which this may change what earlier accesses have shown.
    #[inline]
    pub fn overwrites(self) -> AliasSet {
        if self.initialises() { AliasSet::EMPTY } else { self.writes() }
    }

    /// Whether this may change any memory. A generic operator with a numeric hint does not.
    #[inline]
    pub fn is_call(self) -> bool {
        self.has(Effects::CALLS) && (self.opcode != Opcode::JsBinary || self.number_hint() == NumberHint::Any)
    }

    #[inline]
    pub const fn is_linear_access(self) -> bool {
        matches!(self.opcode, Opcode::Load | Opcode::LoadInBounds | Opcode::Store)
    }

    #[inline]
    pub const fn is_element_access(self) -> bool {
        matches!(self.opcode, Opcode::LoadElement | Opcode::StoreElement)
    }
}
