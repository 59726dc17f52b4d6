//! Dense elements: those of arrays, and the hidden array in which any other object keeps its indexed properties.

use std::cell::Cell;

use shoreline_ir_core::layout::js::{Kind, array as layout, vector};

use super::{Attributes, Key, NO_INHERITED_ELEMENTS, Object, ShapeId};
use crate::heap::{Gc, Header, cell_type};
use crate::{JsResult, Value, Vm};

/// The most elements that are stored densely, as in Node.
const MAX_DENSE: usize = 1 << 27;
/// A write may leave this many holes, or as many as there are elements, before the array counts as sparse.
const MAX_GAP: usize = 1 << 20;
/// The same for other objects, whose integer keys are more often hashes than positions.
const MAX_OBJECT_GAP: usize = 1 << 10;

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

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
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
        (self.space.cell_size(vector.address()) - vector::ITEMS as usize) / 8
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
    pub fn new_array(&mut self, values: &[Value]) -> Gc<Array> {
        self.array_from(values.iter().copied())
    }

    #[inline]
    pub(crate) fn array_from(&mut self, values: impl ExactSizeIterator<Item = Value>) -> Gc<Array> {
        let array = self.array_of_shape(ShapeId::ARRAY, values.len());
        array.items().iter().zip(values).for_each(|(item, value)| item.set(value));
        array
    }

    pub fn new_arguments(&mut self, values: &[Value]) -> Gc<Array> {
        let arguments = self.new_array(values);
        arguments.set_shape(ShapeId::ARGUMENTS);
        arguments
    }

    /// A real array whose elements can be read and written directly, holes standing for absent ones.
    #[inline]
    pub(crate) fn fast_array(&self, value: Value) -> Option<Gc<Array>> {
        value.as_dense().filter(|array| array.shape() != ShapeId::ARGUMENTS && self.holds(NO_INHERITED_ELEMENTS))
    }

    /// `Array.isArray`.
    pub(crate) fn is_array(&self, value: Value) -> bool {
        value.downcast::<Array>().is_some_and(|array| array.shape() != ShapeId::ARGUMENTS)
    }

    #[inline]
    pub fn push(&mut self, array: Gc<Array>, value: Value) -> JsResult<()> {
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
    pub fn grow(&mut self, array: Gc<Array>, length: usize) -> JsResult<()> {
        if length > MAX_DENSE {
            return Err(self.range_error("Invalid array length"));
        }
        self.check_memory()?;
        let roomy = if array.len() < 1024 { 2 * array.len() + 1 } else { array.len() * 3 / 2 };
        let elements = self.new_vector(length.max(roomy).clamp(3, MAX_DENSE), array.items());
        array.elements.set(Some(elements));
        array.capacity.set(self.vector_capacity(elements) as u32);
        Ok(())
    }

    /// Where `object` keeps its dense elements.
    #[inline]
    pub(crate) fn dense_elements(&self, object: Gc<Object>) -> Option<Gc<Array>> {
        object.value().as_dense().or_else(|| self.find_slot(object, self.names.elements)?.1.get().downcast())
    }

    /// Adds the plain property `index` to the dense elements, if that is where it belongs.
    pub(super) fn add_dense_element(&mut self, object: Gc<Object>, index: usize, value: Value) -> JsResult<bool> {
        let shape = &self.shapes[object.shape()];
        if object.kind() == Kind::SlowArray || shape.is_prototype() {
            return Ok(false);
        }
        let existing = self.dense_elements(object);
        let length = existing.map_or(0, |elements| elements.len());
        let gap = if object.kind() == Kind::Array { MAX_GAP } else { MAX_OBJECT_GAP };
        if index >= MAX_DENSE || index > length + gap.max(length) {
            if object.kind() == Kind::Array {
                self.make_elements_ordinary(object);
            }
            return Ok(false);
        }
        let elements = existing.unwrap_or_else(|| {
            let elements = self.new_array(&[]);
            self.add_slot(object, self.names.elements, elements.into(), Attributes::HIDDEN);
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

    /// Turns an `arguments` object, about to be changed in a way that an array would not follow, into an ordinary one.
    pub(super) fn detach_arguments(&mut self, object: Gc<Object>) {
        let Some(array) = object.value().as_dense().filter(|array| array.shape() == ShapeId::ARGUMENTS) else { return };
        let elements = self.array_from(array.values());
        let shape = self.empty_shape(self.prototype_of(object), Kind::Arguments, super::Variant::InlineSlots(0));
        array.clear_storage();
        array.length.set(0);
        object.set_shape(shape);
        object.set_kind(Kind::Arguments);
        self.add_slot(object, self.names.length, elements.len().into(), Attributes::HIDDEN);
        self.add_slot(object, self.names.elements, elements.into(), Attributes::HIDDEN);
    }

    /// Moves dense elements into the dictionary, where they can have attributes and be watched.
    pub(crate) fn make_elements_ordinary(&mut self, object: Gc<Object>) {
        self.detach_arguments(object);
        let Some(dense) = self.dense_elements(object) else { return };
        let items = dense.items();
        if object.kind() == Kind::Array {
            self.renew_dictionary(object);
            self.shapes[object.shape()].kind = Kind::SlowArray;
            object.set_kind(Kind::SlowArray);
            dense.clear_storage();
        } else {
            self.remove_slot(object, self.names.elements);
        }
        for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.get().is_hole()) {
            self.add_slot(object, Key::from_index(index as u32), item.get(), Attributes::PLAIN);
        }
        std::hint::black_box(items);
    }
}

impl Array {
    fn clear_storage(&self) {
        self.elements.set(None);
        self.capacity.set(0);
    }
}
