//! The cache in front of the stub cache, which compiled code reads too. [`cache`] has its layout.
//!
//! An entry carries no epoch, so that one comparison finds it. Instead those that rest on assumptions are listed, and
//! dropped when any assumption breaks. It keeps nothing alive, and loses the entries whose key or shapes are collected.

use std::io;
use std::mem::offset_of;

use shoreline_frontend_js::feedback::{Access, Location};
use shoreline_frontend_js::layout::cache::{self, Place, Question};
use shoreline_frontend_js::layout::{Kind, object, vector};
use shoreline_runtime_code::{self as code, Mapping};

use super::properties::cached;
use crate::heap::Gc;
use crate::objects::{Key, Object, ShapeId};
use crate::{Value, Vm};

/// It is valid when zeroed, and then answers nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entry {
    tag: u64,
    pub constant: Value,
    key: Value,
    pub next_shape: ShapeId,
    word: u16,
    pub place: Place,
    /// A bit for each of [`FrontCache::lists`] that has its row.
    listed: u8,
}

const _: () = {
    assert!(size_of::<Entry>() == 1 << cache::ENTRY_SHIFT);
    assert!(offset_of!(Entry, tag) == cache::TAG as usize);
    assert!(offset_of!(Entry, constant) == cache::CONSTANT as usize);
    assert!(offset_of!(Entry, next_shape) == cache::NEXT_SHAPE as usize);
    assert!(offset_of!(Entry, word) == cache::WORD as usize);
    assert!(offset_of!(Entry, place) == cache::PLACE as usize);
};

const MAX_PUBLISHED_SLOTS: u32 = 2048;
const FIRST_INLINE_WORD: u32 = object::SLOTS as u32 / 8;
const FIRST_OVERFLOW_WORD: u32 = vector::ITEMS as u32 / 8;

impl Entry {
    fn constant(place: Place, constant: Value, shape: ShapeId) -> Entry {
        Entry { tag: 0, constant, key: Value::HOLE, next_shape: shape, word: 0, place, listed: 0 }
    }

    fn field(location: Location, next_shape: ShapeId) -> Option<Entry> {
        let (place, word) = match location {
            Location::Inline(index) => (Place::Inline, FIRST_INLINE_WORD + index),
            Location::Overflow(index) => (Place::Overflow, FIRST_OVERFLOW_WORD + index),
        };
        Some(Entry { word: word.try_into().ok()?, ..Entry::constant(place, Value::HOLE, next_shape) })
    }

    #[inline(always)]
    pub fn location(&self) -> Option<Location> {
        match self.place {
            Place::Inline => Some(Location::Inline(u32::from(self.word) - FIRST_INLINE_WORD)),
            Place::Overflow => Some(Location::Overflow(u32::from(self.word) - FIRST_OVERFLOW_WORD)),
            _ => None,
        }
    }
}

/// The lists of rows: all that are in use, and those that rest on assumptions.
const USED: usize = 0;
const WATCHED: usize = 1;

pub(crate) struct FrontCache {
    /// Its pages are not touched until they are used.
    entries: Mapping,
    lists: [Vec<u32>; 2],
}

impl FrontCache {
    pub(super) fn new() -> io::Result<FrontCache> {
        let entries = Mapping::new((cache::ROWS as usize) << cache::ENTRY_SHIFT, code::Access::ReadWrite)?;
        Ok(FrontCache { entries, lists: Default::default() })
    }

    pub(crate) fn address(&self) -> usize {
        self.entries.base() as usize
    }

    #[inline(always)]
    fn entry(&mut self, row: u32) -> &mut Entry {
        debug_assert!(row < cache::ROWS);
        // SAFETY: every row that `cache::row` gives is within the mapping, and zeroes are an entry.
        unsafe { &mut *self.entries.base().cast::<Entry>().add(row as usize) }
    }

    #[inline(always)]
    pub(super) fn find(&mut self, question: Question, object: Value, key: Value) -> Option<&Entry> {
        let shape: ShapeId = object.shape()?;
        let entry: &Entry = self.entry(cache::row(question, key.bits(), shape.0));
        // A tag tells keys apart only if they are cells.
        (entry.tag == cache::tag(question, key.bits(), shape.0) && entry.key == key).then_some(entry)
    }

    fn insert(&mut self, question: Question, shape: ShapeId, key: Value, answer: Entry, is_watched: bool) {
        let row: u32 = cache::row(question, key.bits(), shape.0);
        let before: u8 = self.entry(row).listed;
        let listed: u8 = before | 1 << USED | u8::from(is_watched) << WATCHED;
        for list in [USED, WATCHED].into_iter().filter(|list| (before ^ listed) >> list & 1 == 1) {
            self.lists[list].push(row);
        }
        *self.entry(row) = Entry { tag: cache::tag(question, key.bits(), shape.0), key, listed, ..answer };
    }

    /// Empties the rows of a list whose entries are not to be kept.
    fn retain_listed(&mut self, list: usize, keep: impl Fn(&Entry) -> bool) {
        let mut rows: Vec<u32> = std::mem::take(&mut self.lists[list]);
        rows.retain(|&row| {
            let entry: &mut Entry = self.entry(row);
            let is_kept: bool = entry.tag != 0 && keep(entry);
            if !is_kept {
                (entry.tag, entry.key) = (0, Value::HOLE);
                entry.listed &= !(1 << list);
            }
            is_kept
        });
        self.lists[list] = rows;
    }

    /// Drops what it knows of the property `key` of a dictionary.
    pub(crate) fn forget(&mut self, shape: ShapeId, key: Key) {
        for question in [Question::Read, Question::Write] {
            let entry: &mut Entry = self.entry(cache::row(question, key.raw().bits(), shape.0));
            if entry.tag == cache::tag(question, key.raw().bits(), shape.0) {
                (entry.tag, entry.key) = (0, Value::HOLE);
            }
        }
    }

    pub(crate) fn forget_assumptions(&mut self) {
        self.retain_listed(WATCHED, |_| false);
    }

    /// A constant lives as long as the shape, whose object or prototype holds it.
    pub(crate) fn retain(&mut self, live_shapes: &[bool], is_live: impl Fn(Value) -> bool) {
        self.retain_listed(USED, |entry| {
            let shape: usize = (entry.tag % (1 << cache::QUESTION_SHIFT)) as usize;
            live_shapes[shape] && live_shapes[entry.next_shape.index()] && is_live(entry.key)
        });
    }
}

impl Vm {
    /// Enters what `access` does to `object`, if an entry can say that.
    #[inline(never)]
    pub(super) fn publish(&mut self, question: Question, object: Value, key: Key, access: Access) -> Option<()> {
        let shape: ShapeId = object.shape().filter(|&shape| !self.is_exotic(shape, key))?;
        let answer: Entry = match access {
            Access::Field(location) => Entry::field(location, shape)?,
            Access::Add { shape: next, location, grows: false } => Entry::field(location, ShapeId(next))?,
            Access::Constant(bits) => {
                let start: Gc<Object> = self.lookup_start(object)?;
                let is_absent: bool = cached(bits).is_undefined() && self.lookup(start, key).is_none();
                let place: Place = match self.shape(shape).find(key) {
                    Some(_) => Place::Own,
                    None if is_absent => Place::Absent,
                    None => Place::Inherited,
                };
                Entry::constant(place, cached(bits), shape)
            }
            _ => return None,
        };
        let is_watched: bool = !matches!(access, Access::Field(_)) || self.shape(shape).is_dictionary();
        self.interpreter.front_cache.insert(question, shape, key.raw(), answer, is_watched);
        Some(())
    }

    /// Enters the plain property `key` of an object that is used as a hash table, unless that would flood the cache. The
    /// entry rests on no assumption: a change to the property removes it.
    pub(super) fn publish_slot(&mut self, question: Question, object: Gc<Object>, key: Key, slot: u32) {
        let (id, shape) = (object.shape(), self.shape(object.shape()));
        if object.kind() == Kind::Object
            && shape.is_dictionary()
            && key.name().is_some()
            && slot < MAX_PUBLISHED_SLOTS
            && let Some(answer) = Entry::field(shape.location(slot), id)
        {
            self.note_publication(id);
            self.interpreter.front_cache.insert(question, id, key.raw(), answer, false);
        }
    }

    /// As [`Self::inherits_from`], for any cell, and it enters the answer.
    pub(crate) fn inherits_recording(&mut self, cell: Value, prototype: Value) -> Option<bool> {
        let inherits: bool = cell.as_object().map_or(Some(false), |object| self.inherits_from(object, prototype))?;
        let (shape, place) = (cell.shape()?, if inherits { Place::Inherited } else { Place::Absent });
        let answer = Entry::constant(place, Value::HOLE, shape);
        self.interpreter.front_cache.insert(Question::Inherits, shape, prototype, answer, true);
        Some(inherits)
    }
}
