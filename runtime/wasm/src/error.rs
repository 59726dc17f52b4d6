//! How linking and execution fail.

use std::io;

use shoreline_ir_core::TrapCode;

/// Why execution stopped early. The messages are those of the WebAssembly specification's tests.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trap {
    #[error("unreachable")]
    Unreachable,
    #[error("null reference")]
    NullReference,
    #[error("null structure reference")]
    NullStruct,
    #[error("null array reference")]
    NullArray,
    #[error("null i31 reference")]
    NullI31,
    #[error("null function reference")]
    NullFunction,
    #[error("cast failure")]
    CastFailure,
    #[error("out of bounds array access")]
    ArrayOutOfBounds,
    #[error("array too large: the limit is 1 GiB")]
    ArrayTooLarge,
    /// The objects that are alive need more memory than the heap may have.
    #[error("heap exhausted")]
    HeapExhausted,
    #[error("out of bounds memory access")]
    MemoryOutOfBounds,
    #[error("out of bounds table access")]
    TableOutOfBounds,
    /// An indirect call beyond the end of its table.
    #[error("undefined element")]
    UndefinedElement,
    /// An indirect call to a null element.
    #[error("uninitialized element")]
    UninitializedElement,
    #[error("indirect call type mismatch")]
    IndirectCallTypeMismatch,
    #[error("integer divide by zero")]
    IntegerDivideByZero,
    #[error("integer overflow")]
    IntegerOverflow,
    #[error("invalid conversion to integer")]
    InvalidConversionToInteger,
    #[error("call stack exhausted")]
    StackOverflow,
    #[error("unaligned atomic")]
    UnalignedAtomic,
    /// `memory.atomic.wait` on a memory that is not shared.
    #[error("expected shared memory")]
    WaitOnUnsharedMemory,
    #[error("endless wait: there is no other thread to end this memory.atomic.wait")]
    EndlessWait,
    /// An exception left the outermost function. The text names its tag and shows its payload.
    #[error("uncaught exception: {0}")]
    UncaughtException(String),
    /// The program called WASI's `proc_exit`.
    #[error("exit with status {0}")]
    Exit(i32),
    /// A host function failed.
    #[error("{0}")]
    Host(String),
}

impl From<TrapCode> for Trap {
    fn from(code: TrapCode) -> Trap {
        match code {
            TrapCode::Unreachable => Trap::Unreachable,
            TrapCode::NullReference => Trap::NullReference,
            TrapCode::NullStruct => Trap::NullStruct,
            TrapCode::NullArray => Trap::NullArray,
            TrapCode::NullI31 => Trap::NullI31,
            TrapCode::NullFunction => Trap::NullFunction,
            TrapCode::CastFailure => Trap::CastFailure,
            TrapCode::ArrayOutOfBounds => Trap::ArrayOutOfBounds,
            TrapCode::MemoryOutOfBounds => Trap::MemoryOutOfBounds,
            TrapCode::TableOutOfBounds => Trap::TableOutOfBounds,
            TrapCode::UndefinedElement => Trap::UndefinedElement,
            TrapCode::UninitializedElement => Trap::UninitializedElement,
            TrapCode::IndirectCallTypeMismatch => Trap::IndirectCallTypeMismatch,
            TrapCode::DivideByZero => Trap::IntegerDivideByZero,
            TrapCode::IntegerOverflow => Trap::IntegerOverflow,
            TrapCode::InvalidConversion => Trap::InvalidConversionToInteger,
            TrapCode::StackOverflow => Trap::StackOverflow,
            TrapCode::UnalignedAtomic => Trap::UnalignedAtomic,
            TrapCode::WaitOnUnsharedMemory => Trap::WaitOnUnsharedMemory,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Link(String),
    #[error("{0}")]
    Export(String),
    #[error("{0}")]
    Limit(String),
    #[error(transparent)]
    Trap(#[from] Trap),
    #[error("cannot {action}: {source}")]
    System { action: String, source: io::Error },
}

impl Error {
    pub(crate) fn system(action: impl Into<String>, source: io::Error) -> Error {
        Error::System { action: action.into(), source }
    }
}
