//! Buffers, and the typed arrays and data views that look into them.
//!
//! An element on its way into memory is an `f64`: the number itself, or for an array of BigInts, the 64 bits to store.

use std::cell::Cell;

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::typed_array::{self as layout, Element};
use shoreline_ir_core::layout::value::to_int32;

use super::{Object, ShapeId, Variant};
use crate::heap::{Gc, Header, cell_type};
use crate::{JsResult, Value, Vm};

/// Every element type, in the order of its discriminant.
pub(crate) const ELEMENTS: [Element; 11] = {
    use Element::*;
    [Int8, Uint8, Uint8Clamped, Int16, Uint16, Int32, Uint32, Float32, Float64, BigInt64, BigUint64]
};

pub(crate) fn element_name(element: Element) -> String {
    format!("{element:?}Array")
}

cell_type! {
    Bytes: Header, Kind::Bytes, {}
}

impl Gc<Bytes> {
    pub(super) fn data(self) -> usize {
        self.address() + size_of::<Header>()
    }
}

cell_type! {
    ArrayBuffer: Object, Kind::ArrayBuffer, {
        bytes: Option<Gc<Bytes>>,
        length: Value,
    }
}

impl ArrayBuffer {
    pub(crate) fn len(&self) -> usize {
        self.length.get().as_int().unwrap_or_default() as usize
    }

    pub(crate) fn bytes<'a>(&self) -> &'a [Cell<u8>] {
        let Some(bytes) = self.bytes.get() else { return &[] };
        // SAFETY: the cell was made for this length, and the slice keeps it alive.
        unsafe { std::slice::from_raw_parts(bytes.data() as *const Cell<u8>, self.len()) }
    }
}

cell_type! {
    /// A typed array, whose flags are its element type, or a data view, whose elements are bytes.
    View: Object, Kind::TypedArray | Kind::DataView, {
        data: usize,
        length: u32,
        pub(crate) offset: u32,
        pub(crate) buffer: Value,
    }
}

const _: () = assert!(std::mem::offset_of!(View, data) == layout::DATA as usize);
const _: () = assert!(std::mem::offset_of!(View, length) == layout::LENGTH as usize);

impl View {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.length.get() as usize
    }

    #[inline(always)]
    pub(crate) fn element(&self) -> Element {
        ELEMENTS[usize::from(self.flags())]
    }

    pub(crate) fn bytes<'a>(&self) -> &'a [Cell<u8>] {
        // SAFETY: a view lies within its buffer, which the slice keeps alive.
        unsafe { std::slice::from_raw_parts(self.data.get() as *const Cell<u8>, self.len() << self.element().shift()) }
    }

    /// Copies `source`, which may overlap this view, to the byte `offset`.
    pub(crate) fn copy_bytes(&self, offset: usize, source: &[Cell<u8>]) {
        let target = &self.bytes()[offset..offset + source.len()];
        // SAFETY: both slices have this length, and cells may be written through shared references.
        unsafe { std::ptr::copy(source.as_ptr(), target.as_ptr().cast_mut(), source.len()) }
    }

    /// The hole if the element is a BigInt, which [`Vm::element_at`] makes.
    #[inline(always)]
    pub(crate) fn number_at(&self, index: usize) -> Option<Value> {
        // SAFETY: the index is within the view.
        (index < self.len()).then(|| unsafe { read(self.element(), self.data.get(), index) })
    }

    /// The element at `index`, which is within the view, as [`Self::store`] takes it.
    pub(crate) fn load(&self, index: usize) -> f64 {
        let bits = || f64::from_ne_bytes(std::array::from_fn(|byte| self.bytes()[8 * index + byte].get()));
        self.number_at(index).and_then(Value::as_number).unwrap_or_else(bits)
    }

    /// Does nothing beyond the end.
    #[inline(always)]
    pub(crate) fn store(&self, index: usize, number: f64) {
        if index < self.len() {
            // SAFETY: the index is within the view.
            unsafe { write(self.element(), self.data.get(), index, number) }
        }
    }

    /// Stores one element, then doubles the filled part until the range, or the view, is full.
    pub(crate) fn fill(&self, range: std::ops::Range<usize>, number: f64) {
        let (shift, count) = (self.element().shift(), range.end.min(self.len()).saturating_sub(range.start));
        let (start, mut filled) = (range.start << shift, 1);
        if count != 0 {
            self.store(range.start, number);
        }
        while filled < count {
            let more = filled.min(count - filled);
            self.copy_bytes(start + (filled << shift), &self.bytes()[start..start + (more << shift)]);
            filled += more;
        }
    }

    pub(crate) fn encode(element: Element, number: f64) -> [u8; 8] {
        let mut bytes = [0; 8];
        // SAFETY: no element is larger than eight bytes.
        unsafe { write(element, bytes.as_mut_ptr() as usize, 0, number) };
        bytes
    }
}

/// # Safety
/// `data` has more than `index` such elements.
#[inline(always)]
unsafe fn read(element: Element, data: usize, index: usize) -> Value {
    macro_rules! read {
        ($type:ty) => {
            // SAFETY: the caller's promise.
            unsafe { (data as *const $type).add(index).read_unaligned() }
        };
    }
    match element {
        Element::Int8 => Value::int(read!(i8).into()),
        Element::Uint8 | Element::Uint8Clamped => Value::int(read!(u8).into()),
        Element::Int16 => Value::int(read!(i16).into()),
        Element::Uint16 => Value::int(read!(u16).into()),
        Element::Int32 => Value::int(read!(i32)),
        Element::Uint32 => read!(u32).into(),
        Element::Float32 => Value::double(read!(f32).into()),
        Element::Float64 => Value::double(read!(f64)),
        Element::BigInt64 | Element::BigUint64 => Value::HOLE,
    }
}

/// # Safety
/// `data` has more than `index` such elements.
#[inline(always)]
unsafe fn write(element: Element, data: usize, index: usize, number: f64) {
    macro_rules! write {
        ($type:ty, $value:expr) => {{
            let value = $value as $type;
            // SAFETY: the caller's promise.
            unsafe { (data as *mut $type).add(index).write_unaligned(value) }
        }};
    }
    match element {
        Element::Int8 | Element::Uint8 => write!(u8, to_int32(number)),
        Element::Uint8Clamped => write!(u8, number.round_ties_even()),
        Element::Int16 | Element::Uint16 => write!(u16, to_int32(number)),
        Element::Int32 | Element::Uint32 => write!(u32, to_int32(number)),
        Element::Float32 => write!(f32, number),
        Element::Float64 | Element::BigInt64 | Element::BigUint64 => write!(f64, number),
    }
}

impl Value {
    #[inline(always)]
    pub(crate) fn as_typed_array(self) -> Option<Gc<View>> {
        self.as_cell().filter(|cell| cell.kind() == Kind::TypedArray)?.downcast()
    }
}

impl Vm {
    /// The value that the first bytes of `bytes` encode.
    pub(crate) fn decode_element(&mut self, element: Element, bytes: [u8; 8]) -> Value {
        match element {
            Element::BigInt64 => self.small_bigint(i64::from_ne_bytes(bytes).into()),
            Element::BigUint64 => self.small_bigint(u64::from_ne_bytes(bytes).into()),
            // SAFETY: no element is larger than eight bytes.
            _ => unsafe { read(element, bytes.as_ptr() as usize, 0) },
        }
    }

    #[inline]
    pub(crate) fn element_at(&mut self, view: Gc<View>, index: usize) -> Option<Value> {
        Some(match view.number_at(index)? {
            Value::HOLE => self.decode_element(view.element(), view.load(index).to_ne_bytes()),
            number => number,
        })
    }

    /// Converts `value` for [`View::store`].
    #[inline]
    pub(crate) fn to_element(&mut self, element: Element, value: Value) -> JsResult<f64> {
        if element.is_big() { Ok(f64::from_bits(self.to_bigint(value)?.low_bits())) } else { self.to_number(value) }
    }

    pub(super) fn new_bytes(&mut self, length: usize) -> Gc<Bytes> {
        self.allocate_sized(size_of::<Header>() + length, ShapeId::INTERNAL, Kind::Bytes)
    }

    pub(crate) fn new_buffer(&mut self, prototype: Option<Gc<Object>>, length: usize) -> JsResult<Gc<ArrayBuffer>> {
        if length > i32::MAX as usize {
            return Err(self.range_error("Array buffer allocation failed"));
        }
        self.check_memory()?;
        let bytes = self.new_bytes(length);
        let buffer: Gc<ArrayBuffer> = self.special_object(prototype, Kind::ArrayBuffer);
        buffer.bytes.set(Some(bytes));
        buffer.length.set(length.into());
        Ok(buffer)
    }

    /// A typed array, or without `element` a data view, over the given bytes of `buffer`.
    pub(crate) fn new_view(
        &mut self,
        prototype: Option<Gc<Object>>,
        element: Option<Element>,
        buffer: Gc<ArrayBuffer>,
        range: std::ops::Range<usize>,
    ) -> Gc<View> {
        let kind = if element.is_some() { Kind::TypedArray } else { Kind::DataView };
        let element = element.unwrap_or(Element::Uint8);
        let shape = self.empty_shape(prototype, kind, Variant::Typed(element));
        let view: Gc<View> = self.allocate(shape, kind);
        view.set_flags(element as u8);
        view.length.set((range.len() >> element.shift()) as u32);
        view.offset.set(range.start as u32);
        view.data.set(buffer.bytes()[range].as_ptr() as usize);
        view.buffer.set(buffer.into());
        view
    }
}
