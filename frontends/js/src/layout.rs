//! The layout of JavaScript's heap and context, as far as compiled code relies on it.
//!
//! Offsets are in bytes. The runtime asserts at compile time that its structures agree with them.
//!
//! Cells never move and stores need no barrier. Fresh memory is zero, and the collector skips a zero word, so a cell
//! is safe to scan as soon as its header is written.

use shoreline_ir_core::layout::{CONTEXT_HEADER_BYTES, allocation};

/// The header that every cell starts with.
pub mod cell {
    /// `u32`: names the hidden class, which fixes the kind, the prototype and where each property lies.
    pub const SHAPE: i32 = 0;
    /// `u8`: a [`Kind`](super::Kind).
    pub const KIND: i32 = 4;
    /// `u8`: flags, whose meaning depends on the kind.
    pub const FLAGS: i32 = 5;
    pub const HEADER_SIZE: u32 = 8;

    /// The whole header of a new cell, to be written with one 64-bit store.
    #[inline]
    pub const fn header(shape: u32, kind: super::Kind) -> u64 {
        shape as u64 | (kind as u64) << 32
    }
}

/// What a cell is. Every kind from [`Kind::Object`] on is an object in the language's sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Kind {
    Free,
    /// Raw bytes: the characters of a string or the contents of an `ArrayBuffer`.
    Bytes,
    Vector,
    Scope,
    /// The getter and the setter of an accessor property.
    Accessor,
    /// A few values that the runtime keeps together, such as the handlers of a promise.
    Record,
    /// It lies before `String`, and has its number of digits where that has its length. So one comparison finds the values
    /// that are equal by their contents, and false if that length is zero.
    BigInt,
    String,
    Symbol,
    Object,
    /// Anything callable: closures, builtins and bound functions.
    Function,
    Array,
    /// An array that is sparse, frozen or a prototype. Its elements are ordinary properties.
    SlowArray,
    TypedArray,
    ArrayBuffer,
    DataView,
    Arguments,
    Error,
    /// A primitive in an object.
    Wrapper,
    Date,
    RegExp,
    RegExpIterator,
    /// A proxy that is not callable. The others are functions, whose shape has this kind.
    Proxy,
    WeakRef,
    FinalizationRegistry,
    Map,
    Set,
    WeakMap,
    WeakSet,
    Iterator,
    Generator,
    AsyncGenerator,
    Global,
    Promise,
}

/// Shapes whose ids are the same in every run.
pub mod shape {
    /// Cells that are not values: vectors and scopes.
    pub const INTERNAL: u32 = 0;
    /// Every string.
    pub const STRING: u32 = 1;
    /// Every symbol.
    pub const SYMBOL: u32 = 2;
    /// An array with `Array.prototype` and no named property of its own.
    pub const ARRAY: u32 = 3;
    /// A new closure. Its `name`, `length` and `prototype` are made on first use, which changes the shape.
    pub const FUNCTION: u32 = 4;
    /// An `arguments` object that is still laid out as an array. It must not grow.
    pub const ARGUMENTS: u32 = 5;
    /// As `FUNCTION`, for each kind of [`Coroutine`](crate::bytecode::Coroutine) in turn.
    pub const COROUTINES: std::ops::Range<u32> = 6..9;
    /// How many there are.
    pub const FIXED: u32 = COROUTINES.end;

    /// The shape of a new closure.
    pub const fn closure(coroutine: Option<crate::bytecode::Coroutine>) -> u32 {
        match coroutine {
            Some(coroutine) => COROUTINES.start + coroutine as u32,
            None => FUNCTION,
        }
    }
}

/// Every object.
pub mod object {
    /// Tagged: the [`vector`](super::vector) of properties that do not fit in the object, or zero.
    pub const OVERFLOW: i32 = 8;
    /// Tagged: the first property slot of a [`Kind::Object`](super::Kind::Object). Other kinds have none.
    pub const SLOTS: i32 = 16;
    pub const MAX_INLINE_SLOTS: u32 = 30;
    /// The room in a new overflow vector.
    pub const FIRST_OVERFLOW_SLOTS: u32 = 3;

    /// The size of an object with room for `slots` properties.
    #[inline]
    pub const fn size(slots: u32) -> u32 {
        super::allocation::round_up(SLOTS as u32 + 8 * slots)
    }
}

/// A run of tagged values: the elements of an array or the overflow slots of an object.
pub mod vector {
    pub const ITEMS: i32 = 8;

    /// The size of a vector with room for at least `items` values.
    #[inline]
    pub const fn size(items: u32) -> u32 {
        super::allocation::round_up(ITEMS as u32 + 8 * items)
    }
}

/// A [`Kind::Array`]. Always `length <= capacity`, and the elements from `length` to `capacity` are holes.
pub mod array {
    /// Tagged: a [`vector`](super::vector). May be zero while the capacity is. After `shift` it points into one,
    /// so only the items may be read through it.
    pub const ELEMENTS: i32 = 16;
    /// `u32`, below 2^31.
    pub const LENGTH: i32 = 24;
    /// `u32`.
    pub const CAPACITY: i32 = 28;
    pub const SIZE: u32 = 32;
}

/// A [`Kind::TypedArray`], whose shape fixes the element type, or a [`Kind::DataView`] of bytes. Neither field ever changes.
pub mod typed_array {
    /// Raw pointer to the first element, valid while the array is alive.
    pub const DATA: i32 = 16;
    /// `u32`, in elements, below 2^31.
    pub const LENGTH: i32 = 24;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    #[repr(u8)]
    pub enum Element {
        Int8,
        Uint8,
        Uint8Clamped,
        Int16,
        Uint16,
        Int32,
        Uint32,
        Float32,
        Float64,
        BigInt64,
        BigUint64,
    }

    impl Element {
        /// The base-2 logarithm of the element's size.
        pub const fn shift(self) -> u8 {
            match self {
                Self::Int8 | Self::Uint8 | Self::Uint8Clamped => 0,
                Self::Int16 | Self::Uint16 => 1,
                Self::Int32 | Self::Uint32 | Self::Float32 => 2,
                Self::Float64 | Self::BigInt64 | Self::BigUint64 => 3,
            }
        }

        /// Whether its elements are BigInts, which compiled code leaves to the runtime.
        #[inline(always)]
        pub const fn is_big(self) -> bool {
            matches!(self, Self::BigInt64 | Self::BigUint64)
        }
    }
}

/// A [`Kind::Map`] or [`Kind::Set`].
pub mod table {
    /// `u32`: the number of its entries.
    pub const SIZE: i32 = 48;
}

/// A [`Kind::String`]. Flattening a rope, which any call may do, changes its flags and `DATA` in place.
pub mod string {
    /// `u32`, in UTF-16 code units; never changes.
    pub const LENGTH: i32 = 8;
    /// Raw pointer to the characters, valid while the string is alive and not a rope.
    pub const DATA: i32 = 16;

    /// Flag: characters are UTF-16 code units, not Latin-1 bytes.
    pub const WIDE: u8 = 1;
    /// Flag: a concatenation whose characters have not been gathered yet.
    pub const ROPE: u8 = 2;
    /// Flag: interned, so it equals another interned string only if it is the same cell.
    pub const ATOM: u8 = 4;
}

/// A [`Kind::Function`]. Compiled code calls the address at `[[callee + CODE] + ENTRY]`.
pub mod function {
    /// Raw pointer to what all closures of one function share; never changes, and identifies the function.
    pub const CODE: i32 = 16;
    /// Tagged: the captured [`scope`](super::scope); never changes.
    pub const SCOPE: i32 = 24;
    pub const SIZE: u32 = 32;

    /// Within the shared code: the address to call.
    ///
    /// It takes `(context, callee, this, count: i32, a0, a1)` and returns a tagged value. The caller pads the direct
    /// arguments with `undefined`, and stores the others in the context, where the callee reads them before any call.
    pub const ENTRY: i32 = 0;
    /// Within the shared code: as `ENTRY`, for a constructor whose receiver exists. `new.target` is in the context.
    pub const BODY: i32 = 8;
    /// Within the shared code, `i32`: the calls and iterations that the mid tier has left before the top tier.
    pub const COUNTDOWN: i32 = 16;
    pub const DIRECT_ARGUMENTS: usize = 2;
}

/// A [`Kind::Scope`]: variables that closures capture. A hole marks one that is not initialised yet.
pub mod scope {
    /// Tagged: the enclosing scope; never changes.
    pub const PARENT: i32 = 8;
    pub const SLOTS: i32 = 16;

    #[inline]
    pub const fn size(slots: u32) -> u32 {
        super::allocation::round_up(SLOTS as u32 + 8 * slots)
    }
}

/// The table in which compiled code finds what to do at a site that has seen too many shapes. It has one place for each
/// question about a key and a shape, and whatever is there and has the right tag is true.
pub mod cache {
    /// `u64`: what [`tag`] gives, or zero.
    pub const TAG: i32 = 0;
    /// Tagged: the value of a property that is no field.
    pub const CONSTANT: i32 = 8;
    /// `u32`: the shape of an object once it has been written to.
    pub const NEXT_SHAPE: i32 = 24;
    /// `u16`: the word of the object, or of its overflow vector, that is the field. Zero if there is none.
    pub const WORD: i32 = 28;
    /// `u8`: a [`Place`].
    pub const PLACE: i32 = 30;
    pub const ENTRY_SHIFT: u32 = 5;

    /// Each key has a window of this many rows, one for each shape, which overlaps those of other keys.
    pub const WINDOW: u32 = 4096;
    /// The window starts at the low half of the key's address, times this, shifted right by that.
    pub const SPREAD: (u32, u32) = (0x9E37_79B9, 19);
    /// Cells are aligned to 16 bytes within less than 64 GiB, so this leaves 32 bits that tell them all apart.
    pub const KEY_SHIFT: u32 = 28;
    pub const QUESTION_SHIFT: u32 = 30;
    pub const ROWS: u32 = row(Question::Inherits, 0, WINDOW - 1) + (1 << (32 - SPREAD.1));

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Question {
        Read,
        Write,
        /// Whether the key, which is an object, is among the prototypes.
        Inherits,
    }

    /// Where a property is. The first two are fields.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(u8)]
    pub enum Place {
        Inline,
        Overflow,
        Own,
        Inherited,
        Absent,
    }

    #[inline(always)]
    pub const fn row(question: Question, key: u64, shape: u32) -> u32 {
        ((key as u32).wrapping_mul(SPREAD.0) >> SPREAD.1) + question as u32 * (WINDOW / 4) + shape % WINDOW
    }

    #[inline(always)]
    pub const fn tag(question: Question, key: u64, shape: u32) -> u64 {
        key << KEY_SHIFT | (question as u64) << QUESTION_SHIFT | shape as u64
    }
}

/// What follows the common header and the allocation cursors in a script's context.
pub mod context {
    /// Tagged: the exception being thrown.
    pub const EXCEPTION: i32 = super::CONTEXT_HEADER_BYTES as i32 + 16 * super::allocation::SIZE_CLASSES as i32;
    /// Tagged: the 256 strings of one Latin-1 character.
    pub const CHARACTERS: i32 = EXCEPTION + 8;
    /// Tagged: what `typeof` gives. A number has index 0, a constant its own bits, and a cell its kind plus [`FIRST_KIND`].
    pub const TYPE_NAMES: i32 = CHARACTERS + 8 * 256;
    pub const FIRST_KIND: usize = 16;
    pub const TYPE_NAME_COUNT: usize = 64;
    /// `i32`: in the stress mode, the checks that are left before one fails.
    pub const STRESS_COUNTDOWN: i32 = TYPE_NAMES + 8 * TYPE_NAME_COUNT as i32;
    /// Tagged: `new.target` of the call being made, or the second result of a helper.
    pub const NEW_TARGET: i32 = STRESS_COUNTDOWN + 8;
    /// Tagged: the arguments of the call being made, by position; the first few are passed directly instead.
    pub const ARGUMENTS: i32 = NEW_TARGET + 8;
    pub const MAX_ARGUMENTS: usize = 4096;
}
