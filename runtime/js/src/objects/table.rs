//! The hash table of `Map`, `Set` and their weak forms: entries in insertion order, and an open-addressed index.
//!
//! Each entry has a serial number, by which an iterator finds its place again after entries have been compacted.

use std::cell::Cell;

use shoreline_frontend_js::layout::{Kind, table};

use super::{Bytes, Object, Vector};
use crate::heap::{Gc, cell_type};
use crate::{JsResult, Value, Vm};

/// As in Node.
const MAX_ENTRIES: usize = 1 << 24;

cell_type! {
    /// The counts are boxed, so that the collector can scan the cell like any other.
    Table: Object, Kind::Map | Kind::Set | Kind::WeakMap | Kind::WeakSet, {
        /// Key, value and serial number of each entry. The key of a removed entry is the hole, and its value is how
        /// many entries from it on are known to be removed.
        entries: Option<Gc<Vector>>,
        /// Twice as many `u32` as there is room for entries: zero, or the position of an entry plus one.
        index: Option<Gc<Bytes>>,
        capacity: Value,
        used: Value,
        size: Value,
        serial: Value,
    }
}

const _: () = assert!(std::mem::offset_of!(Table, size) == table::SIZE as usize);

type Entry = [Cell<Value>; 3];

fn count(field: &Cell<Value>) -> usize {
    field.get().as_int().unwrap_or_default() as usize
}

fn serial(field: &Cell<Value>) -> usize {
    field.get().as_count()
}

/// `key` is normalised.
#[inline(always)]
fn hash(key: Value) -> usize {
    let bits: u64 = match key.as_string().and_then(Gc::as_flat) {
        Some(string) => string.hash().into(),
        None => key.as_bigint().map_or(key.bits(), |bigint| bigint.hash()),
    };
    ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

fn same_contents(left: Value, right: Value) -> bool {
    let flat = |key: Value| key.as_string()?.as_flat();
    flat(right).zip(flat(left)).is_some_and(|(a, b)| a.hash() == b.hash() && a.chars().equals(b.chars()))
        || right.as_bigint().zip(left.as_bigint()).is_some_and(|(a, b)| a.equals(b))
}

/// The first position from `start` that holds no removed entry. The removed ones that it visits learn the way there.
#[inline]
fn skip_removed(rows: &[Entry], start: usize) -> usize {
    let mut end: usize = start;
    while let Some(entry) = rows.get(end).filter(|entry| entry[0].get().is_hole()) {
        end += count(&entry[1]);
    }
    let mut position: usize = start;
    while position < end {
        let distance: usize = count(&rows[position][1]);
        rows[position][1].set((end - position).into());
        position += distance;
    }
    end
}

impl Table {
    /// Flag of the vector of a weak table: the collector looks at it only through the table.
    pub(crate) const WEAK_ENTRIES: u8 = 1;

    pub(crate) fn len(&self) -> usize {
        count(&self.size)
    }

    fn rows<'a>(&self) -> &'a [Entry] {
        self.entries.get().map_or(&[], |entries| entries.items(3 * count(&self.used)).as_chunks().0)
    }

    /// The index, of which at least half is zero.
    #[inline(always)]
    fn slots<'a>(&self) -> &'a [Cell<u32>] {
        let size: usize = 2 * count(&self.capacity);
        // SAFETY: the index was made with this size.
        self.index
            .get()
            .map_or(&[], |index| unsafe { std::slice::from_raw_parts(index.data() as *const Cell<u32>, size) })
    }

    #[inline(always)]
    fn find<'a>(&self, key: Value) -> Option<&'a Entry> {
        let (rows, slots): (&[Entry], &[Cell<u32>]) = (self.rows(), self.slots());
        let has_contents: bool = matches!(key.kind(), Some(Kind::String | Kind::BigInt));
        let mut position: usize = hash(key);
        loop {
            let row: u32 = slots.get(position & slots.len().wrapping_sub(1))?.get().checked_sub(1)?;
            let entry: &Entry = &rows[row as usize];
            if entry[0].get() == key || has_contents && same_contents(entry[0].get(), key) {
                return Some(entry);
            }
            position += 1;
        }
    }

    fn append(&self, fields: [Value; 3]) {
        let position = count(&self.used);
        self.used.set((position + 1).into());
        self.rows()[position].iter().zip(fields).for_each(|(field, value)| field.set(value));
        // Taking over the slot of a removed entry keeps a key that comes and goes from lengthening its own search.
        let is_free = |slot: &&Cell<u32>| {
            slot.get().checked_sub(1).is_none_or(|row| self.rows()[row as usize][0].get().is_hole())
        };
        let slots: &[Cell<u32>] = self.slots();
        let free = (hash(fields[0])..).map(|position| &slots[position & (slots.len() - 1)]).find(is_free);
        free.expect("the index is at most half full").set(position as u32 + 1);
    }

    fn remove_entry(&self, entry: &Entry) {
        entry[0].set(Value::HOLE);
        entry[1].set(Value::int(1));
        self.size.set((self.len() - 1).into());
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Value, Value)> + use<> {
        self.rows().iter().map(|entry| (entry[0].get(), entry[1].get())).filter(|(key, _)| !key.is_hole())
    }

    pub(crate) fn retain(&self, keep: impl Fn(Value) -> bool) {
        for entry in self.rows().iter().filter(|entry| !entry[0].get().is_hole() && !keep(entry[0].get())) {
            self.remove_entry(entry);
        }
    }

    pub(crate) fn clear(&self) {
        self.entries.set(None);
        self.index.set(None);
        [&self.capacity, &self.used, &self.size].iter().for_each(|field| field.set(Value::int(0)));
    }

    /// The key and value of the first entry whose serial number is at least `cursor`, which moves past it.
    #[inline]
    pub(crate) fn advance(&self, cursor: &mut usize) -> Option<(Value, Value)> {
        let rows = self.rows();
        // The guess is right unless entries have been compacted away from the middle.
        let guess = cursor.saturating_sub(serial(&rows.first()?[2]));
        let start = match rows.get(guess) {
            Some(entry) if serial(&entry[2]) == *cursor => guess,
            _ => rows.partition_point(|entry| serial(&entry[2]) < *cursor),
        };
        let entry = rows.get(skip_removed(rows, start))?;
        *cursor = serial(&entry[2]) + 1;
        Some((entry[0].get(), entry[1].get()))
    }
}

impl Vm {
    /// Gives equal numbers equal bits, and flattens strings.
    #[inline(always)]
    fn normalize(&mut self, key: Value) -> Value {
        match (key.as_number(), key.as_string()) {
            (Some(number), _) if !key.is_int() => Value::number(number + 0.0),
            (_, Some(string)) => self.flatten(string).into(),
            _ => key,
        }
    }

    #[inline]
    pub(crate) fn table_get(&mut self, table: Gc<Table>, key: Value) -> Option<Value> {
        table.find(self.normalize(key)).map(|entry| entry[1].get())
    }

    /// A table that has lost most of its entries shrinks.
    pub(crate) fn table_remove(&mut self, table: Gc<Table>, key: Value) -> JsResult<bool> {
        let Some(entry) = table.find(self.normalize(key)) else { return Ok(false) };
        table.remove_entry(entry);
        if 8 * table.len() + 32 < count(&table.capacity) {
            self.rehash(table)?;
        }
        Ok(true)
    }

    /// A set passes no value, and has its keys for values.
    pub(crate) fn table_set(&mut self, table: Gc<Table>, key: Value, value: Option<Value>) -> JsResult<()> {
        let key = self.normalize(key);
        let value = value.unwrap_or(key);
        if let Some(entry) = table.find(key) {
            entry[1].set(value);
            return Ok(());
        }
        if count(&table.used) == count(&table.capacity) {
            self.rehash(table)?;
        }
        let number = serial(&table.serial);
        table.append([key, value, number.into()]);
        table.serial.set((number + 1).into());
        table.size.set((table.len() + 1).into());
        Ok(())
    }

    fn rehash(&mut self, table: Gc<Table>) -> JsResult<()> {
        if table.len() >= MAX_ENTRIES {
            return Err(self.range_error(format_args!("{:?} maximum size exceeded", table.kind())));
        }
        self.check_memory()?;
        let capacity = (table.len() + table.len() / 2 + 1).next_power_of_two().max(4);
        let (entries, index) = (self.new_vector(3 * capacity, &[]), self.new_bytes(8 * capacity));
        if matches!(table.kind(), Kind::WeakMap | Kind::WeakSet) {
            entries.set_flags(Table::WEAK_ENTRIES);
        }
        let old = table.rows();
        table.entries.set(Some(entries));
        table.index.set(Some(index));
        table.capacity.set(capacity.into());
        table.used.set(Value::int(0));
        for entry in old.iter().filter(|entry| !entry[0].get().is_hole()) {
            table.append(entry.each_ref().map(Cell::get));
        }
        Ok(())
    }
}
