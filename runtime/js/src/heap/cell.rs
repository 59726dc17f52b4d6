//! Pointers to cells, and the header that every cell starts with.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr::NonNull;

use shoreline_frontend_js::layout::{Kind, cell};

use crate::objects::ShapeId;

#[repr(C, align(8))]
pub struct Header {
    shape: Cell<ShapeId>,
    kind: Cell<Kind>,
    flags: Cell<u8>,
}

const _: () = assert!(std::mem::offset_of!(Header, kind) == cell::KIND as usize);
const _: () = assert!(std::mem::offset_of!(Header, flags) == cell::FLAGS as usize);

impl Header {
    #[inline(always)]
    pub fn shape(&self) -> ShapeId {
        self.shape.get()
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.kind.get()
    }

    #[inline(always)]
    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline(always)]
    pub(crate) fn flags(&self) -> u8 {
        self.flags.get()
    }

    #[inline(always)]
    pub(crate) fn set_flags(&self, flags: u8) {
        self.flags.set(flags);
    }

    #[inline(always)]
    pub(crate) fn set_shape(&self, shape: ShapeId) {
        self.shape.set(shape);
    }

    /// Only between kinds of the same layout.
    pub(crate) fn set_kind(&self, kind: Kind) {
        self.kind.set(kind);
    }
}

/// The Rust view of cells of some kinds.
///
/// # Safety
/// The type is `repr(C)`, starts with a [`Header`], is valid when zeroed, and is a prefix of every cell that matches.
pub unsafe trait CellType {
    fn matches(kind: Kind) -> bool;
}

// SAFETY: every cell starts with a header.
unsafe impl CellType for Header {
    fn matches(_: Kind) -> bool {
        true
    }
}

/// Declares a cell's structure: a base to which it dereferences, then fields that are valid when zeroed.
macro_rules! cell_type {
    ($(#[$doc:meta])* $name:ident: $base:ty, $kinds:pat,
     { $($(#[$field_doc:meta])* $visibility:vis $field:ident: $type:ty),* $(,)? }) => {
        $(#[$doc])*
        #[repr(C)]
        pub struct $name {
            base: $base,
            $($(#[$field_doc])* $visibility $field: std::cell::Cell<$type>),*
        }

        // SAFETY: the structure is `repr(C)` over a cell type, and cells of these kinds are only allocated as it.
        unsafe impl $crate::heap::CellType for $name {
            #[inline(always)]
            fn matches(kind: shoreline_frontend_js::layout::Kind) -> bool {
                matches!(kind, $kinds)
            }
        }

        impl std::ops::Deref for $name {
            type Target = $base;

            #[inline(always)]
            fn deref(&self) -> &$base {
                &self.base
            }
        }
    };
}
pub(crate) use cell_type;

/// Implements what makes a wrapper of `NonNull` a shared pointer that is compared by address.
macro_rules! shared_pointer {
    ($name:ident) => {
        impl<T> $name<T> {
            #[inline(always)]
            pub fn address(self) -> usize {
                self.0.as_ptr() as usize
            }

            /// A reference that is not tied to this copy of the pointer.
            #[inline(always)]
            pub(crate) fn get<'a>(self) -> &'a T {
                // SAFETY: the target outlives every use of the pointer (see the type), and is never borrowed mutably.
                unsafe { self.0.as_ref() }
            }
        }

        impl<T> Deref for $name<T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.get()
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.hash(state);
            }
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

/// A pointer to a cell, which stays alive while the pointer is on the native stack or in another live cell.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

/// A pointer to something that the machine owns, never moves, and keeps for as long as anything can reach it.
#[repr(transparent)]
pub struct Stable<T>(NonNull<T>);

shared_pointer!(Gc);
shared_pointer!(Stable);

impl<T> Stable<T> {
    /// Hands `value` to `owner`, a list of the machine.
    pub(crate) fn new(value: T, owner: &mut Vec<std::rc::Rc<T>>) -> Self {
        let value = std::rc::Rc::new(value);
        let pointer = NonNull::from(&*value);
        owner.push(value);
        Self(pointer)
    }

    /// Points again at an item of such a list.
    pub(crate) fn to(owned: &std::rc::Rc<T>) -> Self {
        Self(NonNull::from(&**owned))
    }
}

impl<T> Gc<T> {
    /// # Safety
    /// `address` is zero or that of a live `T`.
    #[inline(always)]
    pub(crate) unsafe fn from_address(address: usize) -> Option<Self> {
        NonNull::new(address as *mut T).map(Self)
    }

    /// # Safety
    /// `address` is that of a fresh, zeroed cell that is large enough for `T`.
    #[inline(always)]
    pub(super) unsafe fn initialize(address: usize, shape: ShapeId, kind: Kind) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            (address as *mut u64).write(cell::header(shape.0, kind));
            Self(NonNull::new_unchecked(address as *mut T))
        }
    }

    #[inline(always)]
    pub fn header(self) -> Gc<Header> {
        Gc(self.0.cast())
    }

    #[inline(always)]
    pub fn downcast<U: CellType>(self) -> Option<Gc<U>> {
        U::matches(self.header().kind()).then_some(Gc(self.0.cast()))
    }

    #[inline(always)]
    pub fn value(self) -> crate::Value {
        self.into()
    }

    /// The tagged word at `offset` bytes.
    ///
    /// # Safety
    /// The cell is larger than `offset`, and holds a value there.
    #[inline(always)]
    pub(crate) unsafe fn word<'a>(self, offset: usize) -> &'a Cell<crate::Value> {
        // SAFETY: the caller's promise.
        unsafe { &*((self.address() + offset) as *const Cell<crate::Value>) }
    }
}
