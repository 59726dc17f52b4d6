//! WebAssembly's reference types, and how they relate.
//!
//! The heap types form four trees, under `any`, `func`, `extern` and `exn`, each with a bottom that has no values. So
//! two heap types share a value only if one is a subtype of the other.

use std::fmt;
use std::ops::Index;

use crate::Appendix;

/// What a reference that is not null refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HeapType {
    Func,
    NoFunc,
    Extern,
    NoExtern,
    Exn,
    NoExn,
    Any,
    Eq,
    I31,
    Struct,
    Array,
    None,
    /// The type with this index in its module.
    Defined(u32),
}

impl HeapType {
    pub(crate) const ABSTRACT: [HeapType; 12] = {
        use HeapType::*;
        [Func, NoFunc, Extern, NoExtern, Exn, NoExn, Any, Eq, I31, Struct, Array, None]
    };

    /// Whether no value has this type.
    pub fn is_bottom(self) -> bool {
        matches!(self, HeapType::NoFunc | HeapType::NoExtern | HeapType::NoExn | HeapType::None)
    }

    /// The same type, where defined types are numbered in another way.
    pub fn renumber(self, new_index: impl FnOnce(u32) -> u32) -> HeapType {
        if let HeapType::Defined(index) = self { HeapType::Defined(new_index(index)) } else { self }
    }

    pub(crate) fn to_bits(self) -> u32 {
        match self {
            HeapType::Defined(index) => HeapType::ABSTRACT.len() as u32 + index,
            _ => HeapType::ABSTRACT.iter().take_while(|&&other| other != self).count() as u32,
        }
    }

    pub(crate) fn from_bits(bits: u32) -> HeapType {
        let defined = || HeapType::Defined(bits - HeapType::ABSTRACT.len() as u32);
        HeapType::ABSTRACT.get(bits as usize).copied().unwrap_or_else(defined)
    }
}

/// The type of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RefType {
    pub nullable: bool,
    pub heap: HeapType,
}

impl RefType {
    pub const fn nullable(heap: HeapType) -> RefType {
        RefType { nullable: true, heap }
    }

    pub const fn non_null(heap: HeapType) -> RefType {
        RefType { nullable: false, heap }
    }
}

/// The place of a struct, array or function type among the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefinedType {
    /// Equal types have the same number: the lowest index that any of them has in its module.
    pub number: u32,
    /// `Struct`, `Array` or `Func`; or `Exn`, for the struct that an exception is.
    pub kind: HeapType,
    /// Its declared supertype, or else its kind.
    pub parent: HeapType,
    /// How many steps lead up to its kind.
    pub depth: u8,
    pub is_final: bool,
}

/// The defined types of a store or module, or those that one function names. Each comes after its parent.
#[derive(Clone, Debug, Default)]
pub struct TypeHierarchy {
    types: Vec<DefinedType>,
    /// Those that inlining inside an IR has added.
    inlined: Appendix<DefinedType>,
    /// Where the context holds the descriptors: see [`TypeHierarchy::descriptor`].
    pub descriptors: u32,
}

impl Index<u32> for TypeHierarchy {
    type Output = DefinedType;

    #[inline]
    fn index(&self, index: u32) -> &DefinedType {
        self.inlined.after(&self.types, index as usize)
    }
}

impl TypeHierarchy {
    /// The limits of WebAssembly's validation, on the types of a module and on the supertypes of one.
    pub const MOST_TYPES: u32 = 1_000_000;
    pub const MOST_SUPERTYPES: u8 = 63;
    /// The descriptors of `struct` and `array` come before those of a module's types.
    pub const ABSTRACT_DESCRIPTORS: u32 = 2;

    /// Without those that inlining inside an IR has added.
    #[inline]
    pub fn types(&self) -> &[DefinedType] {
        &self.types
    }

    #[inline]
    pub fn clear(&mut self) {
        self.types.clear();
        self.inlined.clear();
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.types.len() + self.inlined.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = &DefinedType> {
        self.types.iter().chain(self.inlined.iter())
    }

    pub(crate) fn append(&self, ty: DefinedType) {
        self.inlined.push(ty);
    }

    /// Gives the index of the new type. `parent` is a defined type or a kind.
    pub fn add(&mut self, number: u32, parent: HeapType, is_final: bool) -> u32 {
        let kind: HeapType = if let HeapType::Defined(index) = parent { self[index].kind } else { parent };
        self.types.push(DefinedType { number, kind, parent, depth: self.depth(parent) + 1, is_final });
        self.types.len() as u32 - 1
    }

    /// Zero for an abstract type.
    pub fn depth(&self, heap: HeapType) -> u8 {
        if let HeapType::Defined(index) = heap { self[index].depth } else { 0 }
    }

    /// The offset in the context of the word that points to the descriptor of `struct`, `array` or a defined type.
    pub fn descriptor(&self, heap: HeapType) -> u32 {
        let slot: u32 = match heap {
            HeapType::Defined(index) => TypeHierarchy::ABSTRACT_DESCRIPTORS + self[index].number,
            _ => u32::from(heap == HeapType::Array),
        };
        self.descriptors + 8 * slot
    }

    /// A defined type, and then its declared supertypes from the nearest on.
    pub fn ancestry(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| match self[index].parent {
            HeapType::Defined(parent) => Some(parent),
            _ => None,
        })
    }

    /// The root of the tree that `heap` is in.
    pub fn top(&self, heap: HeapType) -> HeapType {
        use HeapType::*;
        match heap {
            Defined(index) => self.top(self[index].kind),
            Func | NoFunc => Func,
            Extern | NoExtern => Extern,
            Exn | NoExn => Exn,
            Any | Eq | I31 | Struct | Array | None => Any,
        }
    }

    pub fn is_subtype(&self, sub: HeapType, of: HeapType) -> bool {
        use HeapType::*;
        match (sub, of) {
            _ if sub.is_bottom() => self.top(sub) == self.top(of),
            (Defined(sub), Defined(of)) => self.ancestry(sub).any(|index| self[index].number == self[of].number),
            (Defined(sub), _) => self.is_subtype(self[sub].kind, of),
            (I31 | Struct | Array, Eq | Any) | (Eq, Any) => true,
            _ => sub == of,
        }
    }

    /// Whether a value of type `known` has type `asked`, if that is the same for all of them.
    pub fn decide(&self, known: HeapType, asked: HeapType) -> Option<bool> {
        if self.is_subtype(known, asked) {
            return Some(true);
        }
        (asked.is_bottom() || !self.is_subtype(asked, known)).then_some(false)
    }
}

impl fmt::Display for HeapType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            HeapType::Defined(index) => index.fmt(f),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for RefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.nullable { "null " } else { "" }, self.heap)
    }
}
