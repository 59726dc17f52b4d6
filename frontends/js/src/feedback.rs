//! What the interpreter has learnt, copied out of the heap.
//!
//! A snapshot is plain data. The optimiser never reads the heap, so a compilation can be replayed later, on any
//! thread and through any pipeline, with the same input.

use std::ops::{BitOr, BitOrAssign};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytecode::Template;
use crate::layout::typed_array::Element;

/// A set of kinds of value. It is empty for an instruction that never ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Seen(pub u8);

impl Seen {
    pub const NOTHING: Seen = Seen(0);
    pub const INT32: Seen = Seen(1);
    pub const DOUBLE: Seen = Seen(2);
    pub const BOOLEAN: Seen = Seen(4);
    /// `null`, `undefined` or the hole.
    pub const NULLISH: Seen = Seen(8);
    pub const STRING: Seen = Seen(16);
    /// Functions and arrays too.
    pub const OBJECT: Seen = Seen(32);
    pub const SYMBOL: Seen = Seen(64);
    /// Like a string, it is compared by its contents; but no site that has seen one may take it for a string.
    pub const BIGINT: Seen = Seen(Seen::STRING.0 | Seen::SYMBOL.0);
    /// Not a kind: int32 operands gave a number that is no int32 (too large, a fraction, NaN or negative zero).
    pub const OVERFLOW: Seen = Seen(128);

    /// Whether nothing outside `other` was seen.
    pub const fn within(self, other: Seen) -> bool {
        self.0 & !other.0 == 0
    }

    /// Whether anything in `other` was seen.
    pub const fn any(self, other: Seen) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Seen {
    type Output = Seen;

    #[inline(always)]
    fn bitor(self, other: Seen) -> Seen {
        Seen(self.0 | other.0)
    }
}

impl BitOrAssign for Seen {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Seen) {
        self.0 |= other.0;
    }
}

/// The number at the start of a cell. It fixes the cell's kind, its prototype and its own properties' places.
pub type ShapeId = u32;

/// The runtime's number for a template together with its feedback. Closures of one template share it.
pub type FunctionId = u32;

/// A value's 64 bits. Compiled code keeps alive the cells that it mentions.
pub type Bits = u64;

/// The runtime's number for a fact that holds now, and that it reports when it stops holding, for good:
/// a prototype is unchanged, a global still has its first value.
pub type Assumption = u32;

/// The feedback of one function, each table indexed by its kind of slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionFeedback {
    #[serde(with = "crate::portable::shared")]
    pub template: Arc<Template>,
    /// How often it was entered.
    pub invocations: u32,
    /// The value of each constant; strings are interned.
    pub constants: Vec<Bits>,
    pub globals: Vec<GlobalFeedback>,
    /// The number of each of the template's functions.
    pub functions: Vec<FunctionId>,
    /// What each object literal creates, once it has run. Its keys fill the inline slots in order.
    pub literals: Vec<Option<Allocation>>,
    pub types: Vec<Seen>,
    pub properties: Vec<PropertyFeedback>,
    pub elements: Vec<ElementFeedback>,
    pub calls: Vec<CallFeedback>,
}

/// A new ordinary object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocation {
    pub shape: ShapeId,
    /// How many property slots lie in the cell itself.
    pub inline_slots: u32,
}

/// The state of a global's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GlobalFeedback {
    /// Absent, uninitialised, an accessor, or otherwise for the runtime to handle.
    Generic,
    /// It has held one value so far. Writing to it is for the runtime, which ends the assumption.
    Constant { value: Bits, assumption: Assumption },
    /// A writable variable whose value is at `address`, and may be read and written there until it is deleted or
    /// reconfigured, which ends the assumption.
    Mutable { address: u64, assumption: Assumption },
}

/// An inline cache for a named property. No case and not `generic` means that it never ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PropertyFeedback {
    pub cases: Vec<PropertyCase>,
    /// It saw too many shapes, or something that no case describes.
    pub generic: bool,
    /// For a private member: its key, unless the site has served several evaluations of its class.
    pub private_key: Option<Bits>,
}

/// What an access does for receivers of one shape. Strings have shapes too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PropertyCase {
    pub shape: ShapeId,
    pub access: Access,
    /// What must hold of the prototype chain.
    pub assumptions: Vec<Assumption>,
}

/// Where a property's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Location {
    /// The slot with this index in the cell itself.
    Inline(u32),
    /// The slot with this index in the object's overflow storage.
    Overflow(u32),
}

/// How to read or write a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// An own data property.
    Field(Location),
    /// A read that always gives this value: a method on a prototype, or `undefined` for a missing property.
    Constant(Bits),
    /// A read of a data property, whose value changes, of the prototype `holder`.
    Inherited {
        holder: Bits,
        location: Location,
    },
    /// A call of this getter or setter.
    Accessor(Bits),
    /// A write that adds the property and moves to `shape`. If `grows`, the overflow storage has no room for it.
    Add {
        shape: ShapeId,
        location: Location,
        grows: bool,
    },
    ArrayLength,
    TypedArrayLength,
    StringLength,
}

/// An inline cache for a computed key. No case and not `generic` means that it never ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ElementFeedback {
    pub cases: Vec<(ShapeId, ElementKind)>,
    /// It saw too many shapes, a key that is no integer, or a receiver that no case describes.
    pub generic: bool,
    /// A key was a string or a symbol.
    pub names: bool,
    /// An index was negative or not below the length. For a write to an array, this includes appending.
    pub out_of_bounds: bool,
    /// It read a hole.
    pub holes: bool,
    /// A key was an integer held as a double.
    pub double_keys: bool,
    /// The kinds of the values written.
    pub stored: Seen,
}

/// How a receiver stores its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ElementKind {
    /// Values and holes, all writable, in an array or an `arguments` object.
    Array,
    String,
    Typed(Element),
}

/// The targets of a call. A `count` of zero means that it never ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallFeedback {
    pub count: u32,
    /// Up to four targets.
    pub targets: Vec<CallTarget>,
    /// There were other targets too.
    pub generic: bool,
    /// For a call of `Function.prototype.call` or `apply`: the function that it was called on, if always the same.
    pub forwarded: Option<CallTarget>,
    /// The kinds of the arguments and results of builtins, so that `Math.floor` or `Math.max` can stay in int32.
    pub arguments: Seen,
    pub results: Seen,
}

/// One target of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallTarget {
    /// Exactly this function object.
    Exact(Bits),
    /// Various closures of this function.
    AnyClosure(FunctionId),
}
