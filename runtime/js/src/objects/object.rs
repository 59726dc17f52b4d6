//! Objects as storage: creating them, and adding, replacing and removing the properties that their shapes list.

use std::cell::Cell;

use shoreline_frontend_js::feedback::Location;
use shoreline_frontend_js::layout::{Kind, object as layout};

use super::shape::Property;
use super::{Attributes, Key, NO_INHERITED_ELEMENTS, ShapeId, Shapes, Variant, Vector};
use crate::heap::{CellType, Gc, Header, cell_type};
use crate::{Value, Vm};

/// An object with more properties than this is taken for a hash table...
const MAX_SHARED_PROPERTIES: u32 = 96;
/// ...unless it is an instance, and the source spells out their names.
const MAX_FIELDS: u32 = 1024;

#[repr(C)]
pub struct Object {
    header: Header,
    overflow: Cell<Option<Gc<Vector>>>,
}

const _: () = assert!(std::mem::offset_of!(Object, overflow) == layout::OVERFLOW as usize);

// SAFETY: every kind of object is declared over this structure.
unsafe impl CellType for Object {
    #[inline(always)]
    fn matches(kind: Kind) -> bool {
        kind >= Kind::Object
    }
}

impl std::ops::Deref for Object {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        &self.header
    }
}

cell_type! {
    /// The value of an accessor property. It is replaced, never changed, so that caches may keep its functions.
    Accessor: Header, Kind::Accessor, {
        pub(crate) getter: Value,
        pub(crate) setter: Value,
    }
}

cell_type! {
    /// A primitive in an object, or a date with its time.
    Wrapper: Object, Kind::Wrapper | Kind::Date, {
        pub(crate) primitive: Value,
    }
}

impl<T: CellType> Gc<T> {
    /// This cell, which is of some kind of object, as an object.
    #[inline(always)]
    pub fn object(self) -> Gc<Object> {
        self.downcast().expect("the cell is an object")
    }
}

impl Gc<Object> {
    /// For an object whose shape lists nothing.
    pub(super) fn drop_overflow(self) {
        self.overflow.set(None);
    }

    /// The slot of a property. `location` comes from this object's shape.
    #[inline(always)]
    pub(crate) fn slot<'a>(self, location: Location) -> &'a Cell<Value> {
        // SAFETY: an object has every slot that its shape lists.
        unsafe {
            match location {
                Location::Inline(index) => self.word(layout::SLOTS as usize + 8 * index as usize),
                Location::Overflow(index) => self.overflow.get().unwrap_unchecked().item(index as usize),
            }
        }
    }
}

impl Vm {
    /// The shape of new objects of `kind` with `prototype`.
    #[inline]
    pub(crate) fn empty_shape(&mut self, prototype: Option<Gc<Object>>, kind: Kind, variant: Variant) -> ShapeId {
        self.objects.shapes.find_empty(prototype, kind, variant).unwrap_or_else(|| {
            if let Some(prototype) = prototype {
                self.make_prototype(prototype);
            }
            self.heap.charge(Shapes::FOOTPRINT);
            self.objects.shapes.create_empty(prototype, kind, variant)
        })
    }

    /// Gives one of the shapes with fixed ids its prototype.
    pub(crate) fn complete_shape(&mut self, shape: ShapeId, prototype: Gc<Object>) {
        self.make_prototype(prototype);
        self.objects.shapes.complete(shape, prototype);
    }

    /// Counts `instance`, which `new` started with the shape `root`, towards the size of later ones.
    #[inline]
    pub(crate) fn count_construction(&mut self, root: ShapeId, instance: Gc<Object>) {
        // A dictionary does not keep alive the shape that its object started with.
        if !self.shape(instance.shape()).is_dictionary() {
            self.objects.shapes.count_construction(root);
        }
    }

    /// The shape that `new` gives the instances of `prototype`, if it has made any. Their size is final from now on.
    pub(crate) fn settle_instance_shape(&mut self, prototype: Gc<Object>) -> Option<ShapeId> {
        let shape = self.objects.shapes.find_empty(Some(prototype), Kind::Object, Variant::Instance)?;
        self.objects.shapes.end_trials(shape);
        Some(shape)
    }

    /// The shape of a plain object that has room for `properties`, and a few if there are none.
    pub(crate) fn literal_shape(&mut self, properties: usize) -> ShapeId {
        let slots = if properties == 0 { 4 } else { properties.next_multiple_of(2) as u32 };
        let variant = Variant::InlineSlots(slots.min(layout::MAX_INLINE_SLOTS));
        self.empty_shape(self.intrinsics().prototypes.object, Kind::Object, variant)
    }

    /// The shape that adding a property to the shared shape `from` leads to, unless that is a dictionary.
    pub(crate) fn transition(&mut self, from: ShapeId, key: Key, attributes: Attributes) -> Option<ShapeId> {
        self.transition_within(MAX_SHARED_PROPERTIES, from, key, attributes)
    }

    /// As [`Self::transition`], for an assignment whose source names the property.
    pub(crate) fn field_transition(&mut self, from: ShapeId, key: Key) -> Option<ShapeId> {
        let prototype: Option<Gc<Object>> = self.objects.shapes[from].prototype;
        let is_instance: bool = prototype.is_some() && prototype != self.intrinsics().prototypes.object;
        self.transition_within(
            if is_instance { MAX_FIELDS } else { MAX_SHARED_PROPERTIES },
            from,
            key,
            Attributes::PLAIN,
        )
    }

    fn transition_within(&mut self, most: u32, from: ShapeId, key: Key, attributes: Attributes) -> Option<ShapeId> {
        let shape = &self.objects.shapes[from];
        if shape.is_dictionary() || shape.next_slot() >= most || key.index().is_some() {
            return None;
        }
        Some(self.objects.shapes.find_transition(from, key, attributes).unwrap_or_else(|| {
            self.heap.charge(Shapes::FOOTPRINT);
            self.objects.shapes.create_transition(from, key, attributes)
        }))
    }

    /// An ordinary object of `shape`, whose properties, if it has any, are still to be stored.
    #[inline]
    pub(crate) fn object_of_shape(&mut self, shape: ShapeId) -> Gc<Object> {
        self.allocate_sized(layout::size(self.objects.shapes[shape].inline_slots) as usize, shape, Kind::Object)
    }

    pub(crate) fn new_object(&mut self) -> Gc<Object> {
        let shape = self.literal_shape(0);
        self.object_of_shape(shape)
    }

    pub(crate) fn object_with(&mut self, properties: &[(Key, Value)]) -> Gc<Object> {
        let shape = self.literal_shape(properties.len());
        let object = self.object_of_shape(shape);
        properties.iter().for_each(|&(key, value)| self.add_slot(object, key, value, Attributes::PLAIN));
        object
    }

    pub(crate) fn object_inheriting(&mut self, prototype: Option<Gc<Object>>) -> Gc<Object> {
        let shape = self.empty_shape(prototype, Kind::Object, Variant::InlineSlots(4));
        self.object_of_shape(shape)
    }

    /// An object of a special `kind`, whose own fields are zero.
    pub(crate) fn special_object<T: CellType>(&mut self, prototype: Option<Gc<Object>>, kind: Kind) -> Gc<T> {
        let shape = self.empty_shape(prototype, kind, Variant::InlineSlots(0));
        self.allocate(shape, kind)
    }

    pub(crate) fn new_accessor(&mut self, getter: Value, setter: Value) -> Value {
        let accessor: Gc<Accessor> = self.allocate(ShapeId::INTERNAL, Kind::Accessor);
        accessor.getter.set(getter);
        accessor.setter.set(setter);
        accessor.into()
    }

    #[inline]
    pub(crate) fn prototype_of(&self, object: Gc<Object>) -> Option<Gc<Object>> {
        self.objects.shapes[object.shape()].prototype
    }

    /// A property that the object's shape lists, and its slot.
    #[inline(always)]
    pub(crate) fn find_slot<'a>(&self, object: Gc<Object>, key: Key) -> Option<(Property, &'a Cell<Value>)> {
        let shape = &self.objects.shapes[object.shape()];
        shape.find(key).map(|property| (property, object.slot(shape.location(property.slot))))
    }

    /// Whether overflow storage must grow to take the slot `index`: it holds 3, then 7, 15... slots.
    pub(crate) fn overflow_grows_at(index: u32) -> bool {
        index == 0 || index >= layout::FIRST_OVERFLOW_SLOTS && (index + 1).is_power_of_two()
    }

    /// Makes sure that the object has the slot at `location`, which is at most one past those in use.
    #[inline]
    pub(crate) fn reserve_slot(&mut self, object: Gc<Object>, location: Location) {
        if let Location::Overflow(index) = location
            && Self::overflow_grows_at(index)
        {
            let old = object.overflow.get();
            if old.is_none_or(|old| self.vector_capacity(old) <= index as usize) {
                let kept = old.map_or(&[][..], |old| old.items(index as usize));
                object
                    .overflow
                    .set(Some(self.new_vector((2 * index + 1).max(layout::FIRST_OVERFLOW_SLOTS) as usize, kept)));
            }
        }
    }

    /// Adds a property that the object does not have to its shape.
    pub(crate) fn add_slot(&mut self, object: Gc<Object>, key: Key, value: Value, attributes: Attributes) {
        self.materialize(object);
        self.append_slot(object, key, value, attributes);
    }

    /// As [`Self::add_slot`], even to an object that has put off its first properties.
    #[inline]
    pub(super) fn append_slot(&mut self, object: Gc<Object>, key: Key, value: Value, attributes: Attributes) {
        let shape = &self.objects.shapes[object.shape()];
        let location = shape.location(shape.next_slot());
        self.reserve_slot(object, location);
        object.slot(location).set(value);
        if let Some(next) = self.transition(object.shape(), key, attributes) {
            return object.set_shape(next);
        }
        let shape = self.make_dictionary(object);
        self.objects.shapes[shape].dictionary().expect("just made").add(key, attributes);
        self.property_changed(shape, key);
        if key.index().is_some() && self.objects.shapes[shape].is_prototype() {
            self.break_assumption(NO_INHERITED_ELEMENTS);
        }
    }

    /// Replaces the value and the attributes of a property that the object's shape lists.
    pub(super) fn replace_slot(&mut self, object: Gc<Object>, old: Property, value: Value, attributes: Attributes) {
        let reconfigured = attributes != old.attributes || attributes.has(Attributes::ACCESSOR);
        let shape = if attributes == old.attributes { object.shape() } else { self.make_dictionary(object) };
        object.slot(self.objects.shapes[shape].location(old.slot)).set(value);
        if (reconfigured || old.is_constant())
            && let Some(dictionary) = self.objects.shapes[shape].dictionary()
        {
            dictionary.update(old.changed(attributes, !reconfigured));
            self.property_changed(shape, old.key);
        }
    }

    pub(super) fn remove_slot(&mut self, object: Gc<Object>, key: Key) {
        let shape = self.make_dictionary(object);
        if let Some(property) = self.objects.shapes[shape].dictionary().and_then(|own| own.remove(key)) {
            object.slot(self.objects.shapes[shape].location(property.slot)).set(Value::HOLE);
            self.property_changed(shape, key);
        }
    }

    pub(crate) fn make_dictionary(&mut self, object: Gc<Object>) -> ShapeId {
        self.materialize(object);
        if !self.objects.shapes[object.shape()].is_dictionary() {
            self.renew_dictionary(object);
        }
        object.shape()
    }

    /// Gives the object a dictionary whose id no cache has seen.
    pub(super) fn renew_dictionary(&mut self, object: Gc<Object>) {
        self.every_property_changed(object.shape());
        self.heap.charge(Shapes::FOOTPRINT);
        object.set_shape(self.objects.shapes.create_dictionary(object));
    }

    /// Readies an object to be inherited from: everything it has becomes an entry of a dictionary, to be watched.
    pub(crate) fn make_prototype(&mut self, object: Gc<Object>) {
        if self.objects.shapes[object.shape()].is_prototype() {
            return;
        }
        self.make_elements_ordinary(object);
        let shape = self.make_dictionary(object);
        self.objects.shapes[shape].dictionary().expect("just made").is_prototype = true;
        let has_indices: bool = match self.objects.shapes[shape].kind {
            Kind::TypedArray | Kind::Proxy => true,
            Kind::Global => self.objects.globals.keys().into_iter().any(|key| key.index().is_some()),
            _ => self.objects.shapes[shape].indices().is_some() || self.fixed_elements(object) != 0,
        };
        if has_indices {
            self.break_assumption(NO_INHERITED_ELEMENTS);
        }
    }

    /// Sets the prototype, without checking for a cycle.
    pub(crate) fn change_prototype(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) {
        self.materialize(object);
        if let Some(prototype) = prototype {
            self.make_prototype(prototype);
        }
        let old = &self.objects.shapes[object.shape()];
        if old.is_dictionary() {
            // What its heirs inherit from changes too, which no watchpoint tells.
            if old.is_prototype() {
                self.interpreter.front_cache().forget_assumptions();
            }
            self.renew_dictionary(object);
            self.objects.shapes[object.shape()].prototype = prototype;
            return;
        }
        // Objects that are given the same prototype go on sharing a shape.
        let (properties, kind) = (old.properties(), old.kind);
        let variant = old.element.map_or(Variant::InlineSlots(old.inline_slots), Variant::Typed);
        let mut shape = self.empty_shape(prototype, kind, variant);
        for property in properties {
            let next: Option<ShapeId> = self.transition_within(MAX_FIELDS, shape, property.key, property.attributes);
            shape = next.expect("the old shape was shared too");
        }
        object.set_shape(shape);
    }

    /// Seals or freezes an ordinary object that can go on sharing its shape, and tells whether it was one.
    pub(crate) fn restrict_shared(&mut self, object: Gc<Object>, lost: Attributes) -> bool {
        let shape = &self.objects.shapes[object.shape()];
        if shape.kind != Kind::Object
            || shape.is_dictionary()
            || !shape.extensible
            || self.dense_elements(object).is_some()
        {
            return false;
        }
        let (shape, is_new) = self.objects.shapes.restricted(object.shape(), lost);
        self.heap.charge(usize::from(is_new) * Shapes::FOOTPRINT);
        object.set_shape(shape);
        true
    }

    pub(crate) fn prevent_extensions(&mut self, object: Gc<Object>) {
        self.make_elements_ordinary(object);
        let shape = self.make_dictionary(object);
        self.objects.shapes[shape].extensible = false;
    }
}
