//! Hidden classes.
//!
//! Objects that gain the same properties in the same order share a shape, found through a tree of transitions. An
//! object gets a *dictionary*, a shape of its own that changes in place, when it becomes a prototype, is a lone function
//! with properties, grows large, loses a property or has one reconfigured. What a cache learns from a dictionary is
//! guarded by a watchpoint. Shapes are collected like cells; transitions do not keep them alive.

use std::cell::RefCell;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::bytecode::Coroutine;
use shoreline_frontend_js::feedback::{Assumption, Location};
use shoreline_frontend_js::layout::typed_array::Element;
use shoreline_frontend_js::layout::{Kind, object, shape};

use super::sparse::Indices;
use super::{Array, Key, Object};
use crate::heap::{Gc, Tracer};

/// How many objects a constructor makes, with every inline slot there is, before their final size is chosen.
const TRIAL_CONSTRUCTIONS: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ShapeId(pub u32);

impl ShapeId {
    pub const INTERNAL: Self = Self(shape::INTERNAL);
    pub const STRING: Self = Self(shape::STRING);
    pub const SYMBOL: Self = Self(shape::SYMBOL);
    pub const ARRAY: Self = Self(shape::ARRAY);
    pub const FUNCTION: Self = Self(shape::FUNCTION);
    /// An `arguments` object that still behaves like an array.
    pub const ARGUMENTS: Self = Self(shape::ARGUMENTS);

    /// The shape of a new closure.
    pub(crate) const fn closure(coroutine: Option<Coroutine>) -> Self {
        Self(shape::closure(coroutine))
    }

    /// Whether it is that of a function that has not been given its properties.
    #[inline(always)]
    pub(crate) fn is_new_closure(self) -> bool {
        self == Self::FUNCTION || shape::COROUTINES.contains(&self.0)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Attributes(u8);

impl Attributes {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const WRITABLE: Self = Self(1);
    pub(crate) const ENUMERABLE: Self = Self(2);
    pub(crate) const CONFIGURABLE: Self = Self(4);
    /// The value is an [`Accessor`](super::Accessor).
    pub(crate) const ACCESSOR: Self = Self(8);
    /// The slot holds an array, and the value is the element of it at the same index: a sloppy parameter.
    pub(super) const MAPPED: Self = Self(16);
    /// What assignment creates.
    pub(crate) const PLAIN: Self = Self(7);
    /// What methods have.
    pub(crate) const HIDDEN: Self = Self(5);

    #[inline(always)]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) const fn with(self, other: Self, present: bool) -> Self {
        Self(if present { self.0 | other.0 } else { self.0 & !other.0 })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Property {
    pub(crate) key: Key,
    pub(crate) slot: u32,
    pub(crate) attributes: Attributes,
    /// In a dictionary: how often the value was replaced, up to the count at which it is no longer taken as constant.
    overwrites: u8,
}

impl Property {
    /// One replacement is forgiven, since `F.prototype = {...}` is how classes are written.
    pub(crate) fn is_constant(&self) -> bool {
        self.overwrites < 2
    }

    pub(super) fn changed(self, attributes: Attributes, overwritten: bool) -> Self {
        Self { attributes, overwrites: (self.overwrites + u8::from(overwritten)).min(2), ..self }
    }
}

/// Properties in the order of their creation.
#[derive(Default)]
pub(crate) struct PropertyTable {
    /// `None` where one was removed.
    entries: Vec<Option<Property>>,
    positions: FxHashMap<Key, u32>,
    /// Whether any entry has ever been enumerable.
    had_enumerable: bool,
}

impl PropertyTable {
    fn push(&mut self, property: Property) {
        self.positions.insert(property.key, self.entries.len() as u32);
        self.entries.push(Some(property));
        self.had_enumerable |= property.attributes.has(Attributes::ENUMERABLE);
    }

    fn prefix(&self, count: usize) -> Self {
        let mut table = Self::default();
        self.entries[..count].iter().flatten().for_each(|&property| table.push(property));
        table
    }
}

#[derive(Default)]
pub(crate) struct Dictionary {
    table: PropertyTable,
    free_slots: Vec<u32>,
    pub(super) indices: Indices,
    /// Each is broken when its key is added, removed or reconfigured, or its constant value replaced.
    pub(super) watchpoints: FxHashMap<Key, Assumption>,
    pub(super) is_prototype: bool,
    /// The shared cache may know where some of its properties are.
    pub(super) is_published: bool,
    owner: Option<Gc<Object>>,
}

impl Dictionary {
    /// Replaces the entry of a property that it has.
    pub(super) fn update(&mut self, property: Property) {
        self.table.entries[self.table.positions[&property.key] as usize] = Some(property);
        self.indices.insert(property.key, property.attributes);
        self.table.had_enumerable |= property.attributes.has(Attributes::ENUMERABLE);
    }

    pub(super) fn next_slot(&self) -> u32 {
        self.free_slots.last().copied().unwrap_or(self.table.positions.len() as u32)
    }

    pub(super) fn add(&mut self, key: Key, attributes: Attributes) {
        let slot = self.next_slot();
        self.free_slots.pop();
        self.indices.insert(key, attributes);
        self.table.push(Property { key, slot, attributes, overwrites: 0 });
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<Property> {
        let table = &mut self.table;
        let property = table.entries[table.positions.remove(&key)? as usize].take()?;
        self.free_slots.push(property.slot);
        self.indices.remove(key);
        if table.entries.len() > 2 * table.positions.len() + 8 {
            *table = table.prefix(table.entries.len());
        }
        Some(property)
    }
}

#[derive(Default)]
struct Shared {
    parent: Option<ShapeId>,
    /// A chain of transitions shares one table, of which this shape has the first `count` entries.
    table: Rc<RefCell<PropertyTable>>,
    count: u32,
    transitions: FxHashMap<(Key, Attributes), ShapeId>,
}

enum Layout {
    Shared(Shared),
    Dictionary(Box<Dictionary>),
}

/// What tells apart the empty shapes with one prototype and kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    InlineSlots(u32),
    /// Made by `new`, and sized by what the first few needed.
    Instance,
    Typed(Element),
    /// A proxy that is a function.
    Callable,
}

pub(crate) struct Shape {
    pub(crate) prototype: Option<Gc<Object>>,
    pub(crate) kind: Kind,
    pub(crate) element: Option<Element>,
    pub(crate) inline_slots: u32,
    pub(crate) extensible: bool,
    /// The enumerable keys of a shared shape, once they have been asked for.
    pub(super) names: Option<Gc<Array>>,
    /// For an empty instance shape: the constructions left before `inline_slots` shrinks.
    trials: u32,
    layout: Layout,
}

impl Shape {
    #[inline(always)]
    pub(crate) fn find(&self, key: Key) -> Option<Property> {
        match &self.layout {
            Layout::Shared(Shared { count: 0, .. }) => None,
            Layout::Shared(shared) => {
                let table = shared.table.borrow();
                table.entries[*table.positions.get(&key).filter(|&&position| position < shared.count)? as usize]
            }
            Layout::Dictionary(dictionary) => dictionary.table.entries[*dictionary.table.positions.get(&key)? as usize],
        }
    }

    pub(crate) fn properties(&self) -> Vec<Property> {
        match &self.layout {
            Layout::Shared(shared) => {
                shared.table.borrow().entries[..shared.count as usize].iter().flatten().copied().collect()
            }
            Layout::Dictionary(dictionary) => dictionary.table.entries.iter().flatten().copied().collect(),
        }
    }

    /// The slot that the next property gets.
    pub(crate) fn next_slot(&self) -> u32 {
        match &self.layout {
            Layout::Shared(shared) => shared.count,
            Layout::Dictionary(dictionary) => dictionary.next_slot(),
        }
    }

    #[inline]
    pub(crate) fn location(&self, slot: u32) -> Location {
        slot.checked_sub(self.inline_slots).map_or(Location::Inline(slot), Location::Overflow)
    }

    /// The number of its properties, if they are all plain and public, and `empty` leads to it by adding them.
    pub(super) fn plain_properties_after(&self, empty: &Shape) -> Option<u32> {
        let (Layout::Shared(own), Layout::Shared(Shared { count: 0, .. })) = (&self.layout, &empty.layout) else {
            return None;
        };
        let outline = |shape: &Shape| (shape.prototype, shape.kind, shape.inline_slots, shape.extensible);
        let is_plain = |property: &Property| property.attributes == Attributes::PLAIN && property.key.is_public();
        let is_alike: bool = self.kind == Kind::Object && outline(self) == outline(empty);
        (is_alike && own.table.borrow().entries[..own.count as usize].iter().flatten().all(is_plain))
            .then_some(own.count)
    }

    pub(crate) fn is_dictionary(&self) -> bool {
        matches!(self.layout, Layout::Dictionary(_))
    }

    /// False only if its objects have no enumerable property, like the standard prototypes.
    pub(super) fn may_enumerate(&self) -> bool {
        !matches!(self.kind, Kind::Object | Kind::SlowArray)
            || !matches!(&self.layout, Layout::Dictionary(own) if !own.table.had_enumerable)
    }

    /// The indices among its keys, if it has any.
    pub(crate) fn indices(&self) -> Option<&Indices> {
        match &self.layout {
            Layout::Shared(_) => None,
            Layout::Dictionary(dictionary) => Some(&dictionary.indices).filter(|indices| !indices.is_empty()),
        }
    }

    /// The one object that has this dictionary.
    pub(crate) fn owner(&self) -> Option<Gc<Object>> {
        match &self.layout {
            Layout::Shared(_) => None,
            Layout::Dictionary(dictionary) => dictionary.owner,
        }
    }

    /// Whether no object will have this shape again.
    pub(crate) fn is_retired(&self) -> bool {
        self.is_dictionary() && self.owner().is_none()
    }

    pub(crate) fn is_prototype(&self) -> bool {
        matches!(&self.layout, Layout::Dictionary(dictionary) if dictionary.is_prototype)
    }

    pub(super) fn dictionary(&mut self) -> Option<&mut Dictionary> {
        match &mut self.layout {
            Layout::Shared(_) => None,
            Layout::Dictionary(dictionary) => Some(dictionary),
        }
    }

    fn shared(&mut self) -> &mut Shared {
        match &mut self.layout {
            Layout::Shared(shared) => shared,
            Layout::Dictionary(_) => unreachable!("a dictionary has no transitions"),
        }
    }

    /// Marks the cells that this shape needs, and returns the shape that it needs.
    pub(crate) fn trace(&self, tracer: &mut Tracer) -> Option<ShapeId> {
        tracer.values(self.prototype.map(Gc::value));
        tracer.values(self.names.map(Gc::value));
        match &self.layout {
            Layout::Shared(shared) => {
                let last = shared.count.checked_sub(1).and_then(|last| shared.table.borrow().entries[last as usize]);
                tracer.values(last.map(|property| property.key.raw()));
                shared.parent
            }
            Layout::Dictionary(dictionary) => {
                tracer.values(dictionary.table.positions.keys().map(|key| key.raw()));
                tracer.values(dictionary.owner.map(Gc::value));
                None
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Shapes {
    shapes: Vec<Option<Shape>>,
    free: Vec<ShapeId>,
    empty: FxHashMap<(Option<Gc<Object>>, Kind, Variant), ShapeId>,
    /// How many elements have been deleted from long vectors since one was last checked for having become sparse.
    deletions: usize,
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;

    #[inline(always)]
    fn index(&self, id: ShapeId) -> &Shape {
        self.shapes[id.index()].as_ref().expect("a shape in use is alive")
    }
}

impl IndexMut<ShapeId> for Shapes {
    #[inline(always)]
    fn index_mut(&mut self, id: ShapeId) -> &mut Shape {
        self.shapes[id.index()].as_mut().expect("a shape in use is alive")
    }
}

impl Shapes {
    /// Roughly what a shape costs outside the heap.
    pub(crate) const FOOTPRINT: usize = 400;

    /// Creates the shapes with fixed ids. They get their prototypes from [`Self::complete`].
    pub(crate) fn new() -> Self {
        let mut shapes = Self::default();
        for kind in [Kind::Vector, Kind::String, Kind::Symbol, Kind::Array, Kind::Function, Kind::Array] {
            shapes.add_empty(None, kind, Variant::InlineSlots(0));
        }
        for fixed in shape::COROUTINES {
            assert_eq!(shapes.add_empty(None, Kind::Function, Variant::InlineSlots(0)).0, fixed);
        }
        shapes
    }

    pub(crate) fn complete(&mut self, id: ShapeId, prototype: Gc<Object>) {
        self[id].prototype = Some(prototype);
        // An array that is given the same prototype does not become an `arguments` object.
        if id != ShapeId::ARGUMENTS {
            self.empty.insert((Some(prototype), self[id].kind, Variant::InlineSlots(0)), id);
        }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.shapes.len()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = ShapeId> {
        (0..).zip(&self.shapes).filter_map(|(id, shape)| shape.as_ref().map(|_| ShapeId(id)))
    }

    fn add(&mut self, shape: Shape) -> ShapeId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.shapes.push(None);
            ShapeId(self.shapes.len() as u32 - 1)
        });
        self.shapes[id.index()] = Some(shape);
        id
    }

    fn add_empty(&mut self, prototype: Option<Gc<Object>>, kind: Kind, variant: Variant) -> ShapeId {
        let (inline_slots, trials, element) = match variant {
            Variant::InlineSlots(slots) => (slots, 0, None),
            Variant::Instance => (object::MAX_INLINE_SLOTS, TRIAL_CONSTRUCTIONS, None),
            Variant::Typed(element) => (0, 0, Some(element)),
            Variant::Callable => (0, 0, None),
        };
        let layout = Layout::Shared(Shared::default());
        self.add(Shape { prototype, kind, element, inline_slots, extensible: true, names: None, trials, layout })
    }

    #[inline]
    pub(crate) fn find_empty(&self, prototype: Option<Gc<Object>>, kind: Kind, variant: Variant) -> Option<ShapeId> {
        self.empty.get(&(prototype, kind, variant)).copied()
    }

    pub(super) fn create_empty(&mut self, prototype: Option<Gc<Object>>, kind: Kind, variant: Variant) -> ShapeId {
        let id = self.add_empty(prototype, kind, variant);
        self.empty.insert((prototype, kind, variant), id);
        id
    }

    pub(super) fn find_transition(&mut self, from: ShapeId, key: Key, attributes: Attributes) -> Option<ShapeId> {
        self[from].shared().transitions.get(&(key, attributes)).copied()
    }

    pub(super) fn create_transition(&mut self, from: ShapeId, key: Key, attributes: Attributes) -> ShapeId {
        let parent = self[from].shared();
        let count = parent.count;
        let table = if parent.table.borrow().entries.len() == count as usize {
            parent.table.clone()
        } else {
            Rc::new(RefCell::new(parent.table.borrow().prefix(count as usize)))
        };
        table.borrow_mut().push(Property { key, slot: count, attributes, overwrites: 0 });
        let shared = Shared { parent: Some(from), table, count: count + 1, transitions: FxHashMap::default() };
        let id = self.add(Shape { layout: Layout::Shared(shared), trials: 0, names: None, ..self[from] });
        self[from].shared().transitions.insert((key, attributes), id);
        id
    }

    /// The shape of the objects of the shared shape `from` once they are not extensible, and their public properties have
    /// `lost` these attributes. The second result tells whether it is new.
    pub(super) fn restricted(&mut self, from: ShapeId, lost: Attributes) -> (ShapeId, bool) {
        if let Some(id) = self.find_transition(from, Key::default(), lost) {
            return (id, false);
        }
        let mut table = PropertyTable::default();
        for property in self[from].properties() {
            let lost: Attributes = if property.key.is_public() { lost } else { Attributes::NONE };
            table.push(Property { attributes: property.attributes.with(lost, false), ..property });
        }
        let count: u32 = table.entries.len() as u32;
        let layout =
            Layout::Shared(Shared { parent: Some(from), table: Rc::new(table.into()), count, ..Shared::default() });
        let id: ShapeId = self.add(Shape { layout, trials: 0, names: None, extensible: false, ..self[from] });
        self[from].shared().transitions.insert((Key::default(), lost), id);
        (id, true)
    }

    /// A new dictionary for `owner`, with its properties in the same slots. An old one is left without an owner.
    pub(super) fn create_dictionary(&mut self, owner: Gc<Object>) -> ShapeId {
        let from = owner.shape();
        let dictionary = match &mut self[from].layout {
            Layout::Shared(shared) => Dictionary {
                table: shared.table.borrow().prefix(shared.count as usize),
                owner: Some(owner),
                ..Dictionary::default()
            },
            Layout::Dictionary(dictionary) => std::mem::take(&mut **dictionary),
        };
        self.add(Shape { layout: Layout::Dictionary(Box::new(dictionary)), trials: 0, names: None, ..self[from] })
    }

    /// Counts the deletion of an element, and tells whether `period` of them have passed since it last said so.
    pub(super) fn count_deletion(&mut self, period: usize) -> bool {
        self.deletions = if self.deletions < period { self.deletions + 1 } else { 0 };
        self.deletions == 0
    }

    /// Counts an object of the empty shape `root` as made.
    #[inline]
    pub(crate) fn count_construction(&mut self, root: ShapeId) {
        match self[root].trials {
            0 => {}
            1 => self.end_trials(root),
            _ => self[root].trials -= 1,
        }
    }

    /// Shrinks the objects to come to the most slots that any has used. No existing property moves, so no shape
    /// changes its id and no cache is affected.
    pub(crate) fn end_trials(&mut self, root: ShapeId) {
        if std::mem::take(&mut self[root].trials) == 0 {
            return;
        }
        let mut tree = vec![root];
        let mut most = 1;
        let mut visited = 0;
        while let Some(&id) = tree.get(visited) {
            let shared = self[id].shared();
            most = most.max(shared.count);
            tree.extend(shared.transitions.values());
            visited += 1;
        }
        for id in tree {
            self[id].inline_slots = most.next_multiple_of(2).min(object::MAX_INLINE_SLOTS);
        }
    }

    /// Frees the shapes that are not `live`, and the watchpoints on keys that no program can name any more.
    pub(crate) fn retain(&mut self, live: &[bool], is_live: impl Fn(Key) -> bool) {
        self.empty.retain(|_, id| live[id.index()]);
        for (index, entry) in self.shapes.iter_mut().enumerate().rev() {
            match entry {
                Some(_) if !live[index] => {
                    *entry = None;
                    self.free.push(ShapeId(index as u32));
                }
                Some(Shape { layout: Layout::Shared(shared), .. }) => {
                    shared.transitions.retain(|_, id| live[id.index()])
                }
                Some(Shape { layout: Layout::Dictionary(own), .. }) => own.watchpoints.retain(|&key, _| is_live(key)),
                None => {}
            }
        }
    }
}
