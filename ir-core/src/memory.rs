//! Whether two accesses overlap, and what a load gives when it follows an access to the same place.

use crate::Opcode::*;
use crate::rules::shorthand::{Build, Match};
use crate::{AliasClass, Operator, Rewriter, Type, View, Width};

/// How two accesses relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    No,
    May,
    /// Exactly the same bytes.
    Same,
}

/// The place that a load or store touches. Equal accesses touch the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access<V> {
    pub class: AliasClass,
    /// The object or context, or a pointer to anywhere in a linear memory. `Load` and `Store` have none.
    pub base: Option<V>,
    /// The index into linear memory or an array, less its constant part. `None` if it has no other part.
    pub index: Option<V>,
    /// The constant part of the index, which wraps around with it.
    pub displacement: u32,
    pub offset: u32,
    /// Unsigned.
    pub width: Width,
    pub is_element: bool,
}

impl<V: Copy + Ord> Access<V> {
    /// The access of a load or store.
    #[inline]
    pub fn of<G: View<Value = V>>(graph: &G, op: Operator, inputs: &[V]) -> Access<V> {
        let is_element: bool = op.is_element_access();
        let (base, index): (Option<V>, Option<V>) = if op.is_linear_access() {
            (None, Some(inputs[0]))
        } else {
            (Some(inputs[0]), is_element.then(|| inputs[1]))
        };
        let (index, displacement): (Option<V>, u64) = match index {
            Some(index) if graph.opcode(index) == Const => (None, graph.bits(index).unwrap_or_default()),
            Some(index) => {
                graph.with_immediate(index, Add).map_or((Some(index), 0), |(x, constant)| (Some(x), constant))
            }
            None => (None, 0),
        };
        let (mut displacement, mut offset): (u32, u32) = (displacement as u32, op.offset());
        if let (None, None, Some(address)) = (base, index, offset.checked_add(displacement)) {
            (displacement, offset) = (0, address);
        }
        Access { class: op.alias_class(), base, index, displacement, offset, width: op.width().unsigned(), is_element }
    }

    #[inline]
    pub fn alias<G: View<Value = V>>(&self, other: &Access<V>, graph: &G) -> Alias {
        if self == other {
            return Alias::Same;
        }
        let is_apart: bool = match (self.base, other.base) {
            _ if self.class != other.class => true,
            (Some(a), Some(b)) if a != b && are_distinct_objects(graph, a, b) => true,
            (Some(a), Some(b)) if a != b && (self.points_anywhere(graph, a) || self.points_anywhere(graph, b)) => false,
            (Some(_), Some(_)) if !self.is_element && !other.is_element => self.is_apart_from(other),
            (a, b) => {
                a == b && self.index == other.index && self.stride() == other.stride() && self.is_apart_from(other)
            }
        };
        if is_apart { Alias::No } else { Alias::May }
    }

    /// Whether `base` may point into the middle of a linear memory. With one alias class, the context and objects are in
    /// that class too.
    #[inline]
    fn points_anywhere<G: View<Value = V>>(&self, graph: &G, base: V) -> bool {
        self.class == AliasClass::LINEAR_MEMORY && graph.ty(base) == Type::I64 && graph.opcode(base) != Context
    }

    fn stride(&self) -> u32 {
        if self.is_element { self.width.bytes() } else { 1 }
    }

    /// Compares the constant parts of two addresses. Apart modulo 2^32 is apart however the indices wrapped.
    fn is_apart_from(&self, other: &Access<V>) -> bool {
        let [a, b] =
            [self, other].map(|access| access.displacement.wrapping_mul(access.stride()).wrapping_add(access.offset));
        b.wrapping_sub(a) >= self.width.bytes() && a.wrapping_sub(b) >= other.width.bytes()
    }
}

/// A new object is no other new object, nor anything that existed before the function began.
pub(crate) fn are_distinct_objects<G: View>(graph: &G, a: G::Value, b: G::Value) -> bool {
    matches!(
        (graph.opcode(a), graph.opcode(b)),
        (Allocate | AllocateSized, Allocate | AllocateSized | Const | Param | Context)
            | (Const | Param | Context, Allocate | AllocateSized)
    )
}

/// Whether [`forward`] can give the value of `load` from one of type `known`. Tagged values stay tagged.
#[inline]
pub fn can_forward(load: Operator, known: Type) -> bool {
    known == load.ty || (known.is_integer() && load.ty.is_integer()) || {
        let is_raw: bool = known != Type::Tagged && load.ty != Type::Tagged;
        is_raw && known.bits() == load.ty.bits() && load.width().bits() == known.bits()
    }
}

/// The value of `load`, given the `value` that `earlier`, a store or load of the [`Alias::Same`] place, had.
pub fn forward<R: Rewriter>(r: &mut R, load: Operator, earlier: Operator, value: R::Value) -> Option<R::Value> {
    let (known, width): (Type, Width) = (r.ty(value), load.width());
    if known == load.ty && (width.bits() == known.bits() || (earlier.ty == load.ty && earlier.width() == width)) {
        return Some(value);
    }
    if !can_forward(load, known) {
        return None;
    }
    let resized: R::Value = match (known, load.ty) {
        (Type::I64, Type::I32) => r.convert(Wrap, load.ty, value),
        (Type::I32, Type::I64) => r.convert(ExtendU, load.ty, value),
        _ if known != load.ty => return Some(r.convert(Bitcast, load.ty, value)),
        _ => value,
    };
    Some(match width {
        _ if width.bits() == load.ty.bits() => resized,
        _ if width.is_signed() => r.emit(Operator::sign_extend(load.ty, width), &[resized]),
        _ => r.apply_immediate(And, resized, width.mask()),
    })
}
