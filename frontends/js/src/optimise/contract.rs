//! What compiled code and the runtime agree on: helpers, reasons to deoptimise, and the meaning of frame states.

use shoreline_ir_core::{CheckKind, layout};

use crate::bytecode::{Pc, Reg};
use crate::feedback::{Assumption, Bits, FunctionId, ShapeId};

/// An enumeration whose numbers cross into compiled code and back.
macro_rules! listed {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $(= $number:expr)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant $(= $number)?,)* }

        impl $name {
            /// In the order of their numbers.
            pub const ALL: &[$name] = &[$($name::$variant,)*];
        }
    };
}

listed! {
    /// The entries of the context's helper table. Each takes the context first.
    ///
    /// Those that take a list of values get it as functions get their arguments: the first few directly, and the others
    /// in the context. A throw gives the exception marker.
    Helper {
        Allocate = layout::ALLOCATE_HELPER as u8,
        StackOverflow = layout::STACK_OVERFLOW_HELPER as u8,
        Deoptimise = layout::DEOPTIMISE_HELPER as u8,
        /// `(function << 32 | pc, operands...)`: does what that instruction does, and gives its result. For a jump that is the
        /// comparison; for a finished iterator, the hole. A second result is left in the context's `NEW_TARGET`.
        Execute,
        /// `(function << 32 | pc)`: takes the exception that passed through there, unless the program is being stopped.
        Catch,
        /// Calls anything, by the convention of functions.
        Call,
        /// As `Call`, for a builtin.
        CallBuiltin,
        /// As `Call`, with `new.target` in place of `this`.
        Construct,
        /// `(object, name)`: a read whose cache has given up, and so has nothing more to learn.
        GetNamed,
        /// `(object, name, value, strict)`: such a write.
        SetNamed,
        /// `(object, key)`: as `GetNamed`, for any key.
        GetComputed,
        SetComputed,
        /// `(function << 32 | pc, exception)`: gives the exception marker.
        Throw,
        /// `()`: an unboxed double.
        Random,
        /// `(left, right)`: `+` on any values.
        Add,
        /// `(left, right)`: `+` on two strings; or the hole, if the interpreter is to do it and throw.
        Concatenate,
        /// `(number)`: its string.
        NumberToString,
        /// `(unit)`: the string of that code unit.
        Character,
        /// `(string, integer, integer)`: the method of that name, as are the next two.
        Slice,
        Substring,
        Substr,
        /// `(string, string, integer)`: `indexOf`, unboxed.
        IndexOf,
        /// As `IndexOf`, giving 0 or 1.
        StartsWith,
        EndsWith,
        /// `(left, right)`: `===` on two strings or BigInts, as 0 or 1.
        StringsEqual,
        /// `(left, right)`: -1, 0 or 1 for the order of two strings.
        OrderStrings,
        /// `(object, key)`: whether `for`-`in` is still to visit the key.
        StillHas,
        /// `(object, key)`: `key in object`.
        Contains,
        /// `(object, key)`: `hasOwnProperty`.
        HasOwn,
        /// `(value)`: the keys for `for`-`in`.
        EnumerateKeys,
        /// `(iterator, next)`: as `Execute`, for an iteration whose cache has given up.
        Step,
        /// `(object, index)`: makes room for that overflow slot.
        ReserveSlot,
        /// `(array, value)`: appends to a dense array, and gives its new length.
        Push,
        /// `(list)`: puts the elements into the context as arguments and gives their count; or -1, if that takes more.
        Unpack,
        /// `(table, key)`: the value in a map or set of any kind, or the hole.
        LookUp,
        /// `(table, key, value)`: for a `Map` or `Set`. The value is the hole for a set. Gives the table.
        Insert,
        /// `(cell, prototype)`: whether that is in the chain of an object, as 0 or 1; or 2 if only a proxy can tell.
        Inherits,
        /// `(string, index)`: a code unit of a rope.
        CodeUnit,
        /// By the convention of functions, at their entry: the `arguments` object. It leaves the context's arguments alone.
        Arguments,
        /// As `Arguments`: the array for a rest parameter.
        Rest,
        /// `(callee)`: the function is hot enough for the next tier.
        Promote,
        /// `(left, right)` on doubles, as are those below.
        Remainder,
        Power,
        Atan2,
        Sin,
        Cos,
        Exp,
        Log,
    }
}

/// How many operands of [`Helper::Execute`] are passed directly.
pub const DIRECT_OPERANDS: usize = 3;

listed! {
    /// Why a check left compiled code.
    Reason {
        /// The instruction had never run.
        Unreached,
        /// An operand of another type, an overflow, or a result that is no integer.
        Type,
        Shape,
        /// An index out of bounds.
        Bounds,
        /// Another callee.
        Target,
        /// The code is for another closure of the function.
        Closure,
        /// The frame to take over at a loop holds other types.
        LoopEntry,
        /// A use of `arguments` needs the object.
        Arguments,
        /// The instruction throws, which is left to the interpreter. The code is not at fault.
        Throw,
        /// A loop is hot enough for the next tier.
        Promote,
        /// The stress mode's turn came. The code is not at fault.
        Stress,
        /// An array has no element at an index within its bounds.
        Hole,
    }
}

impl Reason {
    /// What a guard with this reason checks.
    pub fn check_kind(self) -> CheckKind {
        use Reason::*;
        match self {
            Type | Shape | Target | Closure | LoopEntry => CheckKind::Type,
            Bounds => CheckKind::Range,
            Unreached | Arguments | Throw | Promote | Stress | Hole => CheckKind::Other,
        }
    }
}

/// How an interpreter frame goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// By running the instruction at its position.
    Before,
    /// By finishing that instruction with the result or exception of the call that it was making.
    After,
    /// As `After`, for a constructor: its receiver, the state's last input, replaces a result that is no object.
    AfterConstructor,
}

/// Where a frame state has the value of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// In its next input.
    Input,
    Constant(Bits),
    /// It is the `arguments` object or the rest parameter, which was never created.
    Arguments,
}

/// The meaning of a `FrameState`. Its inputs are the caller's state if it is inlined, then a `StateValues` if it shares
/// registers, then those of `registers`, then `arguments`.
#[derive(Clone, Debug)]
pub struct FrameLayout {
    pub function: FunctionId,
    pub pc: Pc,
    pub resume: Resume,
    pub is_inlined: bool,
    /// Only those that are live. They override the shared ones.
    pub registers: Vec<(Reg, Source)>,
    /// How many inputs make up [`Source::Arguments`].
    pub arguments: usize,
}

/// What the runtime needs to know about a function's `Bytecode`.
#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// Indexed by the number of a `FrameState`.
    pub frames: Vec<FrameLayout>,
    /// The registers of each `StateValues`, by its number. One that has none has others as its inputs.
    pub shared: Vec<Vec<(Reg, Source)>>,
    /// The code is valid while all of these hold.
    pub assumptions: Vec<Assumption>,
    /// The cells and shapes that it mentions, which must outlive it.
    pub cells: Vec<Bits>,
    pub shapes: Vec<ShapeId>,
    /// How many calls were inlined.
    pub inlined: usize,
}
