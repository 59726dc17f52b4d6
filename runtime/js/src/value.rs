//! JavaScript values, NaN-boxed in 64 bits.

use shoreline_frontend_js::layout::Kind;
use shoreline_ir_core::layout::value::{self as encoding, DOUBLE_OFFSET, INT32_TAG, NOT_CELL_MASK};

use crate::heap::{CellType, Gc, Header};
use crate::objects::{JsBigInt, JsString, Object, ShapeId};

/// Any JavaScript value, or the hole that marks an absent element or an uninitialised variable.
///
/// Equality is that of the bits: `1` and `1.0` may differ, as may two strings with the same characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    pub const HOLE: Self = Self(encoding::HOLE);
    pub const NULL: Self = Self(encoding::NULL);
    pub const FALSE: Self = Self(encoding::FALSE);
    pub const TRUE: Self = Self(encoding::TRUE);
    pub const UNDEFINED: Self = Self(encoding::UNDEFINED);
    pub const NAN: Self = Self(f64::NAN.to_bits() + DOUBLE_OFFSET);

    /// # Safety
    /// If the bits are those of a cell, it must be a live one.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub const fn int(value: i32) -> Self {
        Self(encoding::from_int32(value))
    }

    /// Keeps the double representation even for a whole number.
    #[inline(always)]
    pub fn double(value: f64) -> Self {
        // A NaN with an arbitrary payload, as a typed array can hold, would collide with the integer tag.
        if value.is_nan() { Self::NAN } else { Self(value.to_bits() + DOUBLE_OFFSET) }
    }

    /// An integer if `value` is exactly one, otherwise a double.
    #[inline(always)]
    pub fn number(value: f64) -> Self {
        let int = value as i32;
        if f64::from(int).to_bits() == value.to_bits() { Self::int(int) } else { Self::double(value) }
    }

    #[inline(always)]
    pub fn is_hole(self) -> bool {
        self == Self::HOLE
    }

    #[inline(always)]
    pub fn is_undefined(self) -> bool {
        self == Self::UNDEFINED
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        self.0 & !8 == Self::NULL.0
    }

    #[inline(always)]
    pub fn is_int(self) -> bool {
        self.0 >= INT32_TAG
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        self.0 >= DOUBLE_OFFSET
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.as_object().is_some()
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        self.kind() == Some(Kind::Function)
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i32> {
        self.is_int().then_some(self.0 as i32)
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        encoding::as_number(self.0)
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        (self.0 & !1 == Self::FALSE.0).then_some(self == Self::TRUE)
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<Gc<Header>> {
        // SAFETY: bits without a tag are zero or were made from a cell, which holding the value keeps alive.
        if self.0 & NOT_CELL_MASK == 0 { unsafe { Gc::from_address(self.0 as usize) } } else { None }
    }

    #[inline(always)]
    pub fn downcast<T: CellType>(self) -> Option<Gc<T>> {
        self.as_cell()?.downcast()
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Gc<Object>> {
        self.downcast()
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Gc<JsString>> {
        self.downcast()
    }

    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        self.as_cell().map(|cell| cell.kind())
    }

    #[inline(always)]
    pub fn shape(self) -> Option<ShapeId> {
        self.as_cell().map(|cell| cell.shape())
    }

    /// What reading an element gives: `undefined` for a hole.
    #[inline(always)]
    pub fn or_undefined(self) -> Self {
        if self.is_hole() { Self::UNDEFINED } else { self }
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        if let Some(boolean) = self.as_bool() {
            boolean
        } else if let Some(cell) = self.as_cell() {
            cell.kind() > Kind::String
                || cell.downcast::<JsString>().is_some_and(|string| !string.is_empty())
                || cell.downcast::<JsBigInt>().is_some_and(|bigint| !bigint.is_zero())
        } else {
            self.as_number().is_some_and(|number| number != 0.0 && !number.is_nan())
        }
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(Self::FALSE.0 | u64::from(value))
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::number(value)
    }
}

impl From<u32> for Value {
    #[inline(always)]
    fn from(value: u32) -> Self {
        i32::try_from(value).map_or_else(|_| Self::double(f64::from(value)), Self::int)
    }
}

impl From<usize> for Value {
    #[inline(always)]
    fn from(value: usize) -> Self {
        i32::try_from(value).map_or_else(|_| Self::double(value as f64), Self::int)
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(cell: Gc<T>) -> Self {
        Self(cell.address() as u64)
    }
}
