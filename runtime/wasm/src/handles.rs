//! The objects that the embedder has been shown.

use std::collections::HashMap;

use crate::store::StoreId;

/// A struct, array or exception. It can be passed back into the store that it came from, and equal handles stand for the
/// same object.
///
/// One that a call or a global gave keeps its object alive until it is released. One that a host function was given
/// does not, unless that function keeps its arguments. A handle whose object has been collected is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub(crate) store: StoreId,
    address: usize,
    /// Tells the object from later ones at its address.
    serial: u64,
}

struct Entry {
    serial: u64,
    is_kept: bool,
}

/// By address. An entry goes when its object does.
#[derive(Default)]
pub(crate) struct Handles {
    entries: HashMap<usize, Entry>,
    serial: u64,
}

impl Handles {
    pub fn open(&mut self, store: StoreId, address: usize, keeps: bool) -> Object {
        self.serial += 1;
        let entry: &mut Entry = self.entries.entry(address).or_insert(Entry { serial: self.serial, is_kept: false });
        entry.is_kept |= keeps;
        Object { store, address, serial: entry.serial }
    }

    /// `None` if the object, which is of this store, has been collected.
    pub fn address(&self, object: Object) -> Option<usize> {
        self.entries.get(&object.address).filter(|entry| entry.serial == object.serial).map(|_| object.address)
    }

    pub fn release(&mut self, object: Object) {
        if let Some(entry) = self.entries.get_mut(&object.address) {
            entry.is_kept &= entry.serial != object.serial;
        }
    }

    pub fn kept(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().filter(|(_, entry)| entry.is_kept).map(|(&address, _)| address)
    }

    pub fn retain(&mut self, is_alive: impl Fn(usize) -> bool) {
        self.entries.retain(|&address, _| is_alive(address));
    }
}
