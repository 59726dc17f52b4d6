//! The small enumerations that operators carry.

use std::fmt;

/// Why WebAssembly code stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TrapCode {
    Unreachable,
    NullReference,
    NullStruct,
    NullArray,
    NullI31,
    NullFunction,
    CastFailure,
    ArrayOutOfBounds,
    MemoryOutOfBounds,
    TableOutOfBounds,
    UndefinedElement,
    UninitializedElement,
    IndirectCallTypeMismatch,
    DivideByZero,
    IntegerOverflow,
    InvalidConversion,
    StackOverflow,
    UnalignedAtomic,
    WaitOnUnsharedMemory,
}

impl TrapCode {
    pub const ALL: &[TrapCode] = &[
        TrapCode::Unreachable,
        TrapCode::NullReference,
        TrapCode::NullStruct,
        TrapCode::NullArray,
        TrapCode::NullI31,
        TrapCode::NullFunction,
        TrapCode::CastFailure,
        TrapCode::ArrayOutOfBounds,
        TrapCode::MemoryOutOfBounds,
        TrapCode::TableOutOfBounds,
        TrapCode::UndefinedElement,
        TrapCode::UninitializedElement,
        TrapCode::IndirectCallTypeMismatch,
        TrapCode::DivideByZero,
        TrapCode::IntegerOverflow,
        TrapCode::InvalidConversion,
        TrapCode::StackOverflow,
        TrapCode::UnalignedAtomic,
        TrapCode::WaitOnUnsharedMemory,
    ];

    /// What a guard with this code checks, if it is one of the checks that typed references need.
    pub fn check_kind(self) -> Option<CheckKind> {
        use TrapCode::*;
        match self {
            NullReference | NullStruct | NullArray | NullI31 | NullFunction => Some(CheckKind::Null),
            CastFailure => Some(CheckKind::Type),
            ArrayOutOfBounds => Some(CheckKind::Range),
            _ => None,
        }
    }
}

/// What a check guards against. Lowering changes its condition, and leaves its trap code or reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// On an `IsNull`.
    Null,
    /// On an `IsType`; or on the tag, shape or identity of a JavaScript value.
    Type,
    /// On a comparison with an array's length.
    Range,
    /// `CheckedAdd`, `CheckedSub` and `CheckedMul`.
    Overflow,
    Other,
}

impl CheckKind {
    pub const ALL: [CheckKind; 5] =
        [CheckKind::Null, CheckKind::Type, CheckKind::Range, CheckKind::Overflow, CheckKind::Other];
}

impl fmt::Display for TrapCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            TrapCode::Unreachable => "unreachable",
            TrapCode::NullReference => "null reference",
            TrapCode::NullStruct => "null structure reference",
            TrapCode::NullArray => "null array reference",
            TrapCode::NullI31 => "null i31 reference",
            TrapCode::NullFunction => "null function reference",
            TrapCode::CastFailure => "cast failure",
            TrapCode::ArrayOutOfBounds => "out of bounds array access",
            TrapCode::MemoryOutOfBounds => "out of bounds memory access",
            TrapCode::TableOutOfBounds => "out of bounds table access",
            TrapCode::UndefinedElement => "undefined element",
            TrapCode::UninitializedElement => "uninitialized element",
            TrapCode::IndirectCallTypeMismatch => "indirect call type mismatch",
            TrapCode::DivideByZero => "integer divide by zero",
            TrapCode::IntegerOverflow => "integer overflow",
            TrapCode::InvalidConversion => "invalid conversion to integer",
            TrapCode::StackOverflow => "call stack exhausted",
            TrapCode::UnalignedAtomic => "unaligned atomic",
            TrapCode::WaitOnUnsharedMemory => "expected shared memory",
        })
    }
}

/// Whether a branch is expected to go to its first successor, or a `JumpIf` to its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Likelihood {
    Unknown,
    Likely,
    Unlikely,
    /// As `Likely` and `Unlikely`, for a test before a loop that stands for checks in it, and is counted as one.
    LikelyCheck,
    UnlikelyCheck,
}

impl Likelihood {
    pub const ALL: [Likelihood; 5] = {
        use Likelihood::*;
        [Unknown, Likely, Unlikely, LikelyCheck, UnlikelyCheck]
    };

    pub const fn is_check(self) -> bool {
        matches!(self, Likelihood::LikelyCheck | Likelihood::UnlikelyCheck)
    }

    /// The likelihood of the other way.
    #[inline]
    pub const fn opposite(self) -> Likelihood {
        match self {
            Likelihood::Unknown => Likelihood::Unknown,
            Likelihood::Likely => Likelihood::Unlikely,
            Likelihood::Unlikely => Likelihood::Likely,
            Likelihood::LikelyCheck => Likelihood::UnlikelyCheck,
            Likelihood::UnlikelyCheck => Likelihood::LikelyCheck,
        }
    }
}

/// How a `CallHelper` or `CallCode` can leave optimised code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CallFlags {
    /// It always returns. An exception edge is then an ordinary branch on the result.
    Plain,
    /// The last input is a frame state, not an argument. If the code is invalidated during the call, the runtime
    /// redirects the return to an exit through that state.
    Resumable,
    /// As `Resumable`, and the exit is also taken when the result is [`crate::layout::value::EXCEPTION`].
    Throwing,
}

impl CallFlags {
    pub const ALL: [CallFlags; 3] = [CallFlags::Plain, CallFlags::Resumable, CallFlags::Throwing];
}

/// A binary operator of JavaScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum JsOperation {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `==` or `===`: they agree on numbers, and the helper tells them apart otherwise.
    Equal,
}

impl JsOperation {
    pub const ALL: [JsOperation; 16] = {
        use JsOperation::*;
        [Add, Sub, Mul, Div, Mod, And, Or, Xor, Shl, ShrS, ShrU, Less, LessOrEqual, Greater, GreaterOrEqual, Equal]
    };
}

/// What the interpreter saw an operator take and give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum NumberHint {
    /// Operands and result were all 32-bit integers.
    Int32,
    /// The operands were, but not always the result.
    Int32Operands,
    Number,
    /// Anything: the operator becomes a call.
    Any,
}

impl NumberHint {
    pub const ALL: [NumberHint; 4] =
        [NumberHint::Int32, NumberHint::Int32Operands, NumberHint::Number, NumberHint::Any];
}

/// Why a `Cast` has a narrower type than its first input, whose value it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CastKind {
    /// Its guard compared it with the second input.
    Compared,
    /// Its guard held or failed on the second input, a [test](crate::lattice::Test) of it; or the second is a check of it.
    Tested,
    /// It is a test, and the second input is its subject, as that is known here.
    Outcome,
    /// The second input is the phi of its Casts on the edges of a merge.
    Merged,
    /// From here on it has all that a load needs. There is no second input.
    Safe,
}

impl CastKind {
    pub const ALL: [CastKind; 5] =
        [CastKind::Compared, CastKind::Tested, CastKind::Outcome, CastKind::Merged, CastKind::Safe];
}
