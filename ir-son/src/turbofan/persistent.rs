//! Maps that never change, as V8's `PersistentMap`: adding to one copies only the way to the new entry.

use shoreline_ir_core::{Id, Table, index_type};
use smallvec::SmallVec;

index_type!(
    /// A map, which is the root of its tree. [`Map::NONE`] is the empty one.
    pub Map, "m"
);

/// A node of a digital search tree, which branches on two more bits of the key at each level.
#[derive(Clone, Copy)]
struct Entry<V> {
    key: u32,
    value: V,
    children: [Map; 4],
}

/// The memory of any number of maps.
pub struct Maps<V>(Table<Map, Entry<V>>);

impl<V> Default for Maps<V> {
    fn default() -> Self {
        Maps(Table::default())
    }
}

impl<V: Copy> Maps<V> {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    #[inline]
    pub fn get(&self, map: Map, key: u32) -> Option<V> {
        let (mut entry, mut digits): (&Entry<V>, usize) = (self.0.get(map.index())?, key as usize);
        while entry.key != key {
            entry = self.0.get(entry.children[digits % 4].index())?;
            digits /= 4;
        }
        Some(entry.value)
    }

    /// `map`, with `key` set to `value`.
    pub fn with(&mut self, mut map: Map, key: u32, value: V) -> Map {
        let (root, mut digits): (Map, usize) = (Map::new(self.0.len()), key as usize);
        while let Some(mut copy) = self.0.get(map.index()).copied().filter(|entry| entry.key != key) {
            map = std::mem::replace(&mut copy.children[digits % 4], Map::new(self.0.len() + 1));
            self.0.push(copy);
            digits /= 4;
        }
        let children: [Map; 4] = self.0.get(map.index()).map_or([Map::NONE; 4], |replaced| replaced.children);
        self.0.push(Entry { key, value, children });
        root
    }

    pub fn entries(&self, map: Map) -> impl Iterator<Item = (u32, V)> {
        let mut pending: SmallVec<[Map; 16]> = SmallVec::from_slice(&[map]);
        std::iter::from_fn(move || {
            let entry: &Entry<V> = self.0.get(pending.pop()?.index())?;
            entry.children.into_iter().filter(|&child| child != Map::NONE).for_each(|child| pending.push(child));
            Some((entry.key, entry.value))
        })
    }
}
