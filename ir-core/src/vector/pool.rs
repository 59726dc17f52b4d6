//! The 128-bit parameters of a function, for which neither an operator nor a constant has room.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Vector constants and shuffle masks by their index. Equal ones share an index, so operators and constants are still
/// compared by their bits. Index 0 is the zero vector, so zero bits are zero in every type.
///
/// Rules add entries while a function is borrowed. That is harmless because no entry ever changes, and for the same
/// reason a clone shares the entries with its original. Until it is used or cloned, a pool allocates nothing.
#[derive(Debug, Default)]
pub struct Pool(OnceLock<Arc<Mutex<Entries>>>);

#[derive(Debug, Default)]
struct Entries {
    /// From index 1 on.
    in_order: Vec<u128>,
    indices: HashMap<u128, u32>,
}

impl Clone for Pool {
    fn clone(&self) -> Pool {
        Pool(Arc::clone(self.0.get_or_init(Arc::default)).into())
    }
}

impl Pool {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.get_or_init(Arc::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts afresh, and leaves the entries to any clones.
    #[inline]
    pub fn clear(&mut self) {
        self.0.take();
    }

    /// The index of `vector`.
    pub fn add(&self, vector: u128) -> u32 {
        if vector == 0 {
            return 0;
        }
        let Entries { in_order, indices } = &mut *self.entries();
        *indices.entry(vector).or_insert_with(|| {
            in_order.push(vector);
            in_order.len() as u32
        })
    }

    pub fn get(&self, index: u32) -> u128 {
        index.checked_sub(1).map_or(0, |place| self.entries().in_order[place as usize])
    }

    pub fn last_index(&self) -> u32 {
        self.entries().in_order.len() as u32
    }
}
