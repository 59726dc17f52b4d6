//! Dense elements: those of arrays, and the hidden array in which any other object keeps its indexed properties.

use std::cell::Cell;

use shoreline_frontend_js::layout::{Kind, array as layout, vector};

use super::{Attributes, NO_INHERITED_ELEMENTS, Object, ShapeId, sparse};
use crate::heap::{Gc, Header, cell_type};
use crate::{JsResult, Value, Vm};

/// The most elements that are stored densely, as in Node.
pub(super) const MAX_DENSE: usize = 1 << 27;

cell_type! {
    Vector: Header, Kind::Vector, {}
}

impl Gc<Vector> {
    /// # Safety
    /// `index` is below the capacity.
    #[inline(always)]
    pub(super) unsafe fn item<'a>(self, index: usize) -> &'a Cell<Value> {
        // SAFETY: the caller's promise.
        unsafe { self.word(vector::ITEMS as usize + 8 * index) }
    }

    /// The first `count` items; the vector was made for at least that many.
    #[inline(always)]
    pub(super) fn items<'a>(self, count: usize) -> &'a [Cell<Value>] {
        // SAFETY: callers keep the capacity beside the vector.
        unsafe { std::slice::from_raw_parts((self.address() + vector::ITEMS as usize) as *const Cell<Value>, count) }
    }
}

cell_type! {
    /// An array. A slow one has no elements and no capacity, whatever its length.
    Array: Object, Kind::Array | Kind::SlowArray, {
        elements: Option<Gc<Vector>>,
        length: u32,
        capacity: u32,
    }
}

const _: () = assert!(std::mem::offset_of!(Array, elements) == layout::ELEMENTS as usize);
const _: () = assert!(std::mem::offset_of!(Array, length) == layout::LENGTH as usize);
const _: () = assert!(std::mem::offset_of!(Array, capacity) == layout::CAPACITY as usize);

impl Array {
    /// Flag of a slow array: its length is read-only.
    pub(super) const FIXED_LENGTH: u8 = 1;
    /// Flag of a dense array: `elements` may point into its vector instead of at it.
    pub(crate) const SHIFTED: u8 = 2;
    /// Flag of an `arguments` object: its vector holds parameters too.
    pub(super) const MAPPED: u8 = 4;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity.get() as usize
    }

    /// The dense elements, holes included. The slice goes stale, though not invalid, when the array grows.
    #[inline(always)]
    pub fn items<'a>(&self) -> &'a [Cell<Value>] {
        self.elements.get().map_or(&[], |elements| elements.items(self.len()))
    }

    /// The dense element at `index`, or the hole.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Value {
        self.items().get(index).map_or(Value::HOLE, Cell::get)
    }

    pub(crate) fn values<'a>(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<'a> {
        self.items().iter().map(Cell::get)
    }

    pub(crate) fn truncate(&self, length: usize) {
        self.items()[length..].iter().for_each(|item| item.set(Value::HOLE));
        self.length.set(length as u32);
    }

    /// Removes the first element in constant time, by pretending that the vector starts one item later.
    pub(crate) fn shift(&self) -> Option<Value> {
        let first = self.items().first()?.replace(Value::HOLE);
        // SAFETY: the address is within the vector, and is only used to reach the items that follow it.
        self.elements.set(unsafe { Gc::from_address(self.elements.get()?.address() + size_of::<Value>()) });
        self.set_flags(Self::SHIFTED);
        self.length.set(self.length.get() - 1);
        self.capacity.set(self.capacity.get() - 1);
        Some(first)
    }

    /// Moves the elements of `source` to start at `target`.
    pub(crate) fn move_within(&self, source: std::ops::Range<usize>, target: usize) {
        let items = self.items();
        let (from, to) = (&items[source.clone()], &items[target..target + source.len()]);
        // SAFETY: both ranges are in bounds, and cells may be written through shared references.
        unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), from.len()) }
    }

    pub(super) fn set_sparse_length(&self, length: u32) {
        debug_assert_eq!(self.kind(), Kind::SlowArray);
        self.length.set(length);
    }

    /// Takes the length and the vector of `other`, which has not been shifted.
    pub(super) fn share_storage(&self, other: Gc<Array>) {
        self.elements.set(other.elements.get());
        self.capacity.set(other.capacity.get());
        self.length.set(other.length.get());
    }

    /// Lets go of the vector, and keeps the length.
    pub(super) fn clear_storage(&self) {
        self.elements.set(None);
        self.capacity.set(0);
    }

    /// Lets go of the vector and the length.
    pub(super) fn truncate_storage(&self) {
        self.clear_storage();
        self.length.set(0);
    }
}

impl Value {
    /// An array or `arguments` object with dense elements.
    #[inline(always)]
    pub fn as_dense(self) -> Option<Gc<Array>> {
        self.as_cell().filter(|cell| cell.kind() == Kind::Array)?.downcast()
    }
}

impl Vm {
    pub(super) fn new_vector(&mut self, capacity: usize, contents: &[Cell<Value>]) -> Gc<Vector> {
        let size = vector::ITEMS as usize + 8 * capacity;
        let vector: Gc<Vector> = self.allocate_sized(size, ShapeId::INTERNAL, Kind::Vector);
        vector.items(capacity).iter().zip(contents).for_each(|(item, value)| item.set(value.get()));
        vector
    }

    pub(super) fn vector_capacity(&self, vector: Gc<Vector>) -> usize {
        (self.heap.cell_size(vector.address()) - vector::ITEMS as usize) / 8
    }

    /// A dense array of `length` holes.
    #[inline]
    pub(crate) fn array_of_shape(&mut self, shape: ShapeId, length: usize) -> Gc<Array> {
        let array: Gc<Array> = self.allocate(shape, Kind::Array);
        if length != 0 {
            // An odd capacity fills the last granule.
            array.elements.set(Some(self.new_vector(length | 1, &[])));
            array.capacity.set(length as u32 | 1);
            array.length.set(length as u32);
        }
        array
    }

    /// An array of `values`, which something else keeps alive meanwhile.
    #[inline]
    pub(crate) fn new_array(&mut self, values: &[Value]) -> Gc<Array> {
        self.array_from(values.iter().copied())
    }

    #[inline]
    pub(crate) fn array_from(&mut self, values: impl ExactSizeIterator<Item = Value>) -> Gc<Array> {
        let array = self.array_of_shape(ShapeId::ARRAY, values.len());
        array.items().iter().zip(values).for_each(|(item, value)| item.set(value));
        array
    }

    /// A real array whose elements can be read and written directly, holes standing for absent ones.
    #[inline]
    pub(crate) fn fast_array(&self, value: Value) -> Option<Gc<Array>> {
        value.as_dense().filter(|array| array.shape() != ShapeId::ARGUMENTS && self.holds(NO_INHERITED_ELEMENTS))
    }

    /// `Array.isArray`.
    #[inline]
    pub(crate) fn is_array_or_proxy(&mut self, mut value: Value) -> JsResult<bool> {
        while let Some(proxy) = value.as_proxy() {
            value = self.proxy_parts(proxy, "IsArray")?.0.into();
        }
        Ok(self.is_array(value))
    }

    pub(crate) fn is_array(&self, value: Value) -> bool {
        value.downcast::<Array>().is_some_and(|array| array.shape() != ShapeId::ARGUMENTS)
    }

    #[inline]
    pub(crate) fn push(&mut self, array: Gc<Array>, value: Value) -> JsResult<()> {
        let length = array.len();
        self.lengthen(array, length + 1)?;
        array.items()[length].set(value);
        Ok(())
    }

    /// Adds holes to a dense array.
    #[inline]
    pub(crate) fn lengthen(&mut self, array: Gc<Array>, length: usize) -> JsResult<()> {
        if length > array.capacity.get() as usize {
            self.grow(array, length)?;
        }
        array.length.set(length as u32);
        Ok(())
    }

    /// Makes room for `length` elements in a dense array.
    #[inline(never)]
    fn grow(&mut self, array: Gc<Array>, length: usize) -> JsResult<()> {
        if length > MAX_DENSE {
            return Err(self.range_error("Invalid array length"));
        }
        self.check_memory()?;
        let roomy = match array.len() {
            length @ 4..16 => 2 * length + 7,
            length @ ..1024 => 2 * length + 1,
            length => length * 3 / 2,
        };
        let elements = self.new_vector(length.max(roomy).clamp(3, MAX_DENSE), array.items());
        array.elements.set(Some(elements));
        array.capacity.set(self.vector_capacity(elements) as u32);
        Ok(())
    }

    /// Where `object` keeps its dense elements.
    #[inline]
    pub(crate) fn dense_elements(&self, object: Gc<Object>) -> Option<Gc<Array>> {
        object.value().as_dense().or_else(|| self.find_slot(object, self.names().elements)?.1.get().downcast())
    }

    /// Adds the plain property `index` to the dense elements, if that is where it belongs.
    pub(super) fn add_dense_element(&mut self, object: Gc<Object>, index: usize, value: Value) -> JsResult<bool> {
        if object.kind() == Kind::SlowArray
            || !self.may_have_vector(object)
            || self.objects.shapes[object.shape()].indices().is_some()
        {
            return Ok(false);
        }
        let existing = self.dense_elements(object);
        let length = existing.map_or(0, |elements| elements.len());
        if sparse::is_too_far(existing, index) && !self.objects.loans.grant(object, index) {
            self.make_elements_ordinary(object);
            return Ok(false);
        }
        let elements = existing.unwrap_or_else(|| {
            let elements = self.new_array(&[]);
            self.add_slot(object, self.names().elements, elements.into(), Attributes::HIDDEN);
            elements
        });
        self.lengthen(elements, length.max(index + 1))?;
        elements.items()[index].set(value);
        Ok(true)
    }

    /// Sets the length of a dense array, or makes it slow if that would leave it nearly empty.
    pub(super) fn resize_dense(&mut self, array: Gc<Array>, length: usize) -> JsResult<()> {
        if length <= array.len() {
            array.truncate(length);
        } else if length <= MAX_DENSE / 4 {
            self.lengthen(array, length)?;
        } else {
            self.make_elements_ordinary(array.object());
            array.length.set(length as u32);
        }
        Ok(())
    }
}
