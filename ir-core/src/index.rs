//! Typed 32-bit indices, and the side tables that they index.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// A dense number for one kind of thing. Declare one with [`crate::index_type`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an index type that prints as `prefix` and its number.
#[macro_export]
macro_rules! index_type {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        $visibility struct $name(pub u32);

        impl $name {
            /// Stands for no index at all, where an `Option` would double the size of a table.
            #[allow(dead_code)]
            pub const NONE: $name = $name(u32::MAX);
        }

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                $name(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(self, f)
            }
        }
    };
}

/// A vector indexed by `K`. It keeps its allocation when it is reset for the next function.
#[derive(Clone, Debug)]
pub struct Table<K, V>(Vec<V>, PhantomData<fn(K)>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Table<K, V> {
    /// Appends `value` and returns its index.
    #[inline]
    pub fn add(&mut self, value: V) -> K {
        self.0.push(value);
        K::new(self.0.len() - 1)
    }

    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.0.len()).map(K::new)
    }

    /// Empties the table, which is about to get `len` values.
    #[inline]
    pub fn clear_for(&mut self, len: usize) {
        self.0.clear();
        if self.0.capacity() < len {
            self.make_room(len);
        }
    }

    /// The tables of the largest function are most of a compilation's memory. Doubling would leave a quarter of them unused.
    #[cold]
    fn make_room(&mut self, len: usize) {
        const SMALL_BYTES: usize = 4096;
        self.0 = Vec::new();
        self.0.reserve_exact(len + if len * size_of::<V>() < SMALL_BYTES { len } else { len / 8 });
    }

    /// The bytes in use, for the working-set counter.
    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

impl<K: Id, V: Clone> Table<K, V> {
    /// Makes the table `len` copies of `value`.
    #[inline]
    pub fn reset(&mut self, len: usize, value: V) {
        self.clear_for(len);
        self.0.resize(len, value);
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = Vec<V>;

    #[inline]
    fn deref(&self) -> &Vec<V> {
        &self.0
    }
}

impl<K, V> DerefMut for Table<K, V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<V> {
        &mut self.0
    }
}
