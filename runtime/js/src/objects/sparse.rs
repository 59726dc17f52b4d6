//! Sparse elements, and when elements move between a vector and the dictionary.
//!
//! An object keeps all of its elements in one or the other. They leave the vector when it would grow to over 16 items for
//! each element, or deletions leave one element in 32, and come back at one in 8. So the memory that they take, and the
//! time to go over them, are proportional to their number. The gaps between the ratios pay for the moves.
//!
//! Programs also fill arrays backwards or at random, and a site that has met a dictionary stays slow. So items are lent to
//! arrays that are too empty, until those that are known to be alive have a fixed number together.

use std::collections::BTreeSet;

use shoreline_frontend_js::layout::Kind;
use shoreline_runtime_heap::Extent;

use super::array::MAX_DENSE;
use super::{Array, Attributes, Key, Object, ShapeId, Variant};
use crate::heap::Gc;
use crate::{JsResult, Value, Vm};

/// A vector may be this long however few elements it has.
const SLACK: usize = 1 << 10;
/// The most elements that a program may add to a dictionary.
const MAX_SPARSE: usize = 1 << 24;
/// The most items that are lent for one write, and to the arrays that a whole collection finds alive.
const MAX_LOAN: usize = 1 << 20;
const MAX_LENT: usize = 1 << 22;

/// The arrays that have kept a vector though it was too empty. A loan ends with its array.
#[derive(Default)]
pub(super) struct Loans {
    borrowers: Vec<(Value, usize)>,
    /// As of the last whole collection. Newer borrowers may be dead, and if they counted, the collector's timing would decide
    /// which arrays are slow. Its budget bounds them as it does all new cells.
    lent: usize,
}

impl Loans {
    /// Whether `object` may have a vector that reaches `index`. Other objects' integer keys are seldom positions.
    pub(super) fn grant(&mut self, object: Gc<Object>, index: usize) -> bool {
        let is_granted: bool = object.kind() == Kind::Array && index <= MAX_LOAN && self.lent + index <= MAX_LENT;
        if is_granted {
            self.borrowers.push((object.value(), index));
        }
        is_granted
    }

    pub(super) fn retain(&mut self, extent: Extent, is_live: impl Fn(Value) -> bool) {
        self.borrowers.retain(|&(array, _)| is_live(array));
        if extent == Extent::Whole {
            self.lent = self.borrowers.iter().map(|&(_, items)| items).sum();
        }
    }
}

/// The keys of a dictionary that are indices.
#[derive(Default)]
pub(crate) struct Indices {
    present: BTreeSet<u32>,
    /// One of them has had attributes, which a vector cannot keep.
    irregular: bool,
    /// How many the program has added since there were none.
    additions: usize,
}

impl Indices {
    pub(super) fn is_empty(&self) -> bool {
        self.present.is_empty()
    }

    pub(super) fn insert(&mut self, key: Key, attributes: Attributes) {
        if let Some(index) = key.index() {
            self.present.insert(index);
            self.irregular |= attributes != Attributes::PLAIN;
        }
    }

    pub(super) fn remove(&mut self, key: Key) {
        if key.index().is_some_and(|index| self.present.remove(&index)) && self.is_empty() {
            *self = Self::default();
        }
    }

    /// Those from `start` on, in order.
    pub(super) fn starting_at(&self, start: u32) -> impl DoubleEndedIterator<Item = u32> {
        self.present.range(start..).copied()
    }
}

fn count_present(dense: Gc<Array>) -> usize {
    dense.values().filter(|value| !value.is_hole()).count()
}

/// Whether an element at `index` would leave a vector, or one made for it, too empty. It counts only when the vector
/// would grow, which costs as much.
pub(super) fn is_too_far(dense: Option<Gc<Array>>, index: usize) -> bool {
    let (length, capacity) = dense.map_or((0, 0), |dense| (dense.len(), dense.capacity()));
    let outgrows: bool = index >= capacity && index > length.max(SLACK);
    index >= MAX_DENSE || outgrows && index > 16 * dense.map_or(0, count_present) + SLACK
}

impl Vm {
    /// Moves dense elements into the dictionary, where they can have attributes and be watched.
    pub(super) fn make_elements_ordinary(&mut self, object: Gc<Object>) {
        self.detach_arguments(object);
        let Some(dense) = self.dense_elements(object) else { return };
        let items = dense.items();
        if object.kind() == Kind::Array {
            self.change_array_kind(object, Kind::SlowArray);
            dense.clear_storage();
        } else {
            self.remove_slot(object, self.names().elements);
        }
        for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.get().is_hole()) {
            self.add_slot(object, Key::from_index(index as u32), item.get(), Attributes::PLAIN);
        }
        std::hint::black_box(items);
    }

    fn change_array_kind(&mut self, array: Gc<Object>, kind: Kind) {
        self.renew_dictionary(array);
        self.objects.shapes[array.shape()].kind = kind;
        array.set_kind(kind);
    }

    /// After the deletion of one of the `dense` elements of `object`. Each deletion pays for counting 64 items, which is
    /// often enough that no vector is emptied unnoticed.
    pub(super) fn note_deletion(&mut self, object: Gc<Object>, dense: Gc<Array>) {
        if dense.len() > SLACK
            && self.objects.shapes.count_deletion(dense.len() / 64)
            && 32 * count_present(dense) < dense.len()
        {
            self.make_elements_ordinary(object);
        }
    }

    /// Adds an element to the dictionary, and moves all of them to a vector if that has become worthwhile.
    pub(super) fn add_sparse_element(&mut self, object: Gc<Object>, index: u32, own: super::Own) -> JsResult<()> {
        if self.objects.shapes[object.shape()].indices().is_some_and(|indices| indices.present.len() >= MAX_SPARSE) {
            return Err(self.range_error("Too many sparse elements"));
        }
        self.add_slot(object, Key::from_index(index), own.value, own.attributes);
        let array = object.downcast::<Array>();
        if let Some(array) = array.filter(|array| index as usize >= array.len()) {
            array.set_sparse_length(index + 1);
        }
        let may_be_dense: bool =
            self.may_have_vector(object) && !array.is_some_and(|array| array.has_flag(Array::FIXED_LENGTH));
        let indices =
            &mut self.objects.shapes[object.shape()].dictionary().expect("only dictionaries have indices").indices;
        indices.additions += 1;
        let count: usize = indices.present.len();
        let length: usize =
            array.map_or(indices.present.last().map_or(0, |&last| last as usize + 1), |array| array.len());
        if may_be_dense && !indices.irregular && length <= MAX_DENSE.min(8 * count) && 4 * indices.additions >= count {
            let present: Vec<u32> = indices.starting_at(0).collect();
            self.make_elements_dense(object, &present, length);
        }
        Ok(())
    }

    /// A write to a hole in a vector is not checked against the characters of a string, or reported to watchpoints.
    pub(super) fn may_have_vector(&self, object: Gc<Object>) -> bool {
        object.kind() != Kind::Wrapper && !self.objects.shapes[object.shape()].is_prototype()
    }

    fn make_elements_dense(&mut self, object: Gc<Object>, present: &[u32], length: usize) {
        let dense = self.array_of_shape(ShapeId::ARRAY, length);
        for &index in present {
            let (_, slot) = self.find_slot(object, Key::from_index(index)).expect("the dictionary has it");
            dense.items()[index as usize].set(slot.get());
            self.remove_slot(object, Key::from_index(index));
        }
        let Some(array) = object.downcast::<Array>() else {
            return self.add_slot(object, self.names().elements, dense.into(), Attributes::HIDDEN);
        };
        array.share_storage(dense);
        self.change_array_kind(object, Kind::Array);
        if self.objects.shapes[object.shape()].properties().is_empty() {
            object.set_shape(self.empty_shape(self.prototype_of(object), Kind::Array, Variant::InlineSlots(0)));
            object.drop_overflow();
        }
    }

    /// How many indices in a row, from `index` up or down, are sure to be absent from `object` and its prototypes.
    pub(crate) fn absent_run(&mut self, object: Gc<Object>, index: usize, backwards: bool) -> usize {
        // Larger indices are names.
        let Some(start) = u32::try_from(index).ok().filter(|&start| start != u32::MAX) else { return 0 };
        let mut run: usize = if backwards { index + 1 } else { (u32::MAX - start) as usize };
        let mut next: Option<Gc<Object>> = Some(object);
        while let Some(holder) = next {
            let stored: usize =
                self.dense_elements(holder).map_or_else(|| self.fixed_elements(holder), |dense| dense.len());
            if index < stored || holder.kind() == Kind::Global || holder.as_proxy().is_some() {
                return 0;
            }
            let nearest: Option<&u32> = self.objects.shapes[holder.shape()].indices().and_then(|indices| {
                if backwards {
                    indices.present.range(..=start).next_back()
                } else {
                    indices.present.range(start..).next()
                }
            });
            run = run.min(nearest.map_or(run, |nearest| nearest.abs_diff(start) as usize));
            if backwards {
                run = run.min(index + 1 - stored);
            }
            next = self.prototype_of(holder);
        }
        run
    }
}
