//! The heap's memory: one reservation, cut into blocks that each hold cells of one size or part of one large cell.
//!
//! Sweeping is lazy. A collection only sorts blocks by their mark bits; the allocator then finds the gaps between
//! the survivors of a block one by one, from those bits alone. No dead cell is touched until it is used again.

use shoreline_ir_core::layout::allocation::SIZE_CLASSES;

use crate::classes::{Run, STEP, class_size, size_class};
use crate::policy::Survivors;

pub(crate) const BLOCK: usize = 32 << 10;
const RESERVATION: usize = 8 << 30;
/// From this size on, the memory of a dead cell goes back to the system.
const RELEASE_SIZE: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// A larger cell may hold no references at all, which only its language can tell.
const LARGEST_FILTERED: usize = 256;

/// One bit for each granule of a block.
type Bitmap = [u64; BLOCK / STEP / 64];

#[derive(Clone, Copy, PartialEq)]
enum State {
    Free,
    /// Small cells. The gaps below this offset have been handed out as runs. From it on, only the survivors of the last
    /// collection may be looked at.
    Small(u32),
    /// Part of the large cell that starts in the given block.
    Large(u32),
}

struct Block {
    cell_size: usize,
    state: State,
    /// Whether the memory may hold anything but zeroes.
    dirty: bool,
    /// How many small cells survived the last collection.
    old: u16,
}

pub(crate) struct Space {
    base: usize,
    blocks: Vec<Block>,
    marks: Vec<Bitmap>,
    /// The marks of the last collection.
    survivors: Vec<Bitmap>,
    /// Whether a block has given out cells since then. There is one more entry, which is false.
    has_young: Vec<bool>,
    /// For each class, the blocks with room that wait to be swept. The last may be partly swept.
    unswept: [Vec<u32>; SIZE_CLASSES],
    /// No block below this one is free.
    first_free: usize,
}

impl Space {
    pub(crate) fn reserve() -> std::io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping at an address of the system's choice affects no other memory.
        let base =
            unsafe { libc::mmap(std::ptr::null_mut(), RESERVATION, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(std::io::Error::last_os_error());
        }
        // A growing heap otherwise spends a third of its time in page faults. The first pages stay small, for the sake of
        // short programs. This is only advice, so a refusal does not matter.
        // SAFETY: the range is within the new mapping, and its contents do not change.
        unsafe { libc::madvise(base.byte_add(HUGE_PAGE), RESERVATION - HUGE_PAGE, libc::MADV_HUGEPAGE) };
        Ok(Self {
            base: base as usize,
            blocks: Vec::new(),
            marks: Vec::new(),
            survivors: Vec::new(),
            has_young: vec![false],
            unswept: std::array::from_fn(|_| Vec::new()),
            first_free: 0,
        })
    }

    /// The bytes of the reservation that have ever been used.
    pub(crate) fn extent(&self) -> usize {
        self.blocks.len() * BLOCK
    }

    /// The usable size of the cell at `address`.
    #[inline(always)]
    pub(crate) fn cell_size(&self, address: usize) -> usize {
        self.blocks[(address - self.base) / BLOCK].cell_size
    }

    pub(crate) fn next_run(&mut self, class: usize) -> Option<Run> {
        let size: usize = class_size(class);
        while let Some(&block) = self.unswept[class].last() {
            if let Some(run) = self.next_gap(block as usize, size) {
                return Some(run);
            }
            self.unswept[class].pop();
        }
        let cursor: usize = self.claim(1, size, |_| State::Small(BLOCK as u32))?;
        Some(Run { cursor, limit: cursor + BLOCK / size * size })
    }

    /// Takes back all but `bytes` of the run that was handed out last.
    pub(crate) fn shorten(&mut self, run: &mut Run, bytes: usize) {
        let offset: usize = run.cursor - self.base;
        self.blocks[offset / BLOCK].state = State::Small((offset % BLOCK + bytes) as u32);
        run.limit = run.cursor + bytes;
    }

    pub(crate) fn allocate_large(&mut self, size: usize) -> Option<usize> {
        self.claim(size.div_ceil(BLOCK), size.next_multiple_of(STEP), |first| State::Large(first as u32))
    }

    /// Takes the lowest `count` adjacent free blocks, and zeroes a large cell. `None` if the reservation has no such room.
    fn claim(&mut self, count: usize, cell_size: usize, state: impl Fn(usize) -> State) -> Option<usize> {
        while self.blocks.get(self.first_free).is_some_and(|block| block.state != State::Free) {
            self.first_free += 1;
        }
        let mut first = self.first_free;
        while let Some(used) = self.blocks[first..].iter().take(count).rposition(|block| block.state != State::Free) {
            first += used + 1;
        }
        let end = first + count;
        if end > RESERVATION / BLOCK {
            return None;
        }
        if end > self.blocks.len() {
            self.blocks.resize_with(end, || Block { cell_size: 0, state: State::Free, dirty: false, old: 0 });
            self.marks.resize(end, Bitmap::default());
            self.survivors.resize(end, Bitmap::default());
            self.has_young.resize(end + 1, false);
        }
        for index in first..end {
            let block = Block { cell_size, state: state(first), dirty: true, old: 0 };
            self.has_young[index] = true;
            if std::mem::replace(&mut self.blocks[index], block).dirty && matches!(state(first), State::Large(_)) {
                zero(self.base + index * BLOCK, BLOCK.min(cell_size - (index - first) * BLOCK));
            }
        }
        Some(self.base + first * BLOCK)
    }

    /// The first gap between the survivors of a block that has not been handed out.
    fn next_gap(&mut self, index: usize, size: usize) -> Option<Run> {
        let State::Small(swept) = &mut self.blocks[index].state else { unreachable!("the block holds small cells") };
        let survivors: &Bitmap = &self.survivors[index];
        let bits_from = |offset: usize| -> u64 { survivors[offset / STEP / 64] >> (offset / STEP % 64) };
        let mut cursor: usize = *swept as usize;
        while cursor + size <= BLOCK && bits_from(cursor) & 1 == 1 {
            cursor += size;
        }
        if cursor + size > BLOCK {
            return None;
        }
        let mut limit: usize = cursor;
        while limit < BLOCK && bits_from(limit) == 0 {
            limit = (limit + 1).next_multiple_of(64 * STEP);
        }
        limit =
            if limit < BLOCK { limit + bits_from(limit).trailing_zeros() as usize * STEP } else { BLOCK / size * size };
        *swept = limit as u32;
        self.has_young[index] = true;
        let start: usize = self.base + index * BLOCK;
        Some(Run { cursor: start + cursor, limit: start + limit })
    }

    #[inline(always)]
    fn bit(&self, address: usize) -> (usize, u64) {
        let granule = (address - self.base) / STEP;
        (granule / 64, 1 << (granule % 64))
    }

    /// Marks a cell, and tells whether it was unmarked.
    #[inline(always)]
    pub(crate) fn mark(&mut self, address: usize) -> bool {
        let (word, bit) = self.bit(address);
        let word = &mut self.marks.as_flattened_mut()[word];
        let fresh = *word & bit == 0;
        *word |= bit;
        fresh
    }

    #[inline]
    pub(crate) fn is_marked(&self, address: usize) -> bool {
        let (word, bit) = self.bit(address);
        self.marks.as_flattened()[word] & bit != 0
    }

    fn is_old(&self, address: usize) -> bool {
        let (word, bit) = self.bit(address);
        self.survivors.as_flattened()[word] & bit != 0
    }

    pub(crate) fn mark_old(&mut self) {
        self.marks.copy_from_slice(&self.survivors);
    }

    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The survivors of the last collection that start in a block.
    pub(crate) fn old_cells(&self, index: usize) -> impl Iterator<Item = usize> {
        let starts = (self.base + index * BLOCK..).step_by(64 * STEP);
        starts.zip(self.survivors[index]).flat_map(|(start, bits)| {
            std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| start + rest.trailing_zeros() as usize * STEP)
        })
    }

    /// Adds those old cells of a block that may refer to a young one that is not marked.
    ///
    /// In a block that is full of them, that is decided without their language: such a cell has a word that points into a
    /// block with young cells, and not to a marked one. Any word may look like that by chance, which costs only a scan.
    pub(crate) fn suspects(&self, index: usize, found: &mut Vec<usize>) {
        const GROUP: usize = 16;
        let Block { cell_size, old, state, .. } = self.blocks[index];
        if state == State::Free || (old == 0 && matches!(state, State::Small(_))) {
            return;
        }
        if cell_size > LARGEST_FILTERED || usize::from(old) * cell_size < BLOCK / 2 {
            return self.old_cells(index).for_each(|cell| found.push(cell));
        }
        let (start, last): (usize, usize) = (self.base + index * BLOCK, self.has_young.len() - 1);
        let is_near_young = |word: usize| self.has_young[(word.wrapping_sub(self.base) / BLOCK).min(last)];
        // SAFETY: the block is in use, and nothing writes to it during a collection.
        let groups: &[[usize; GROUP]] =
            unsafe { std::slice::from_raw_parts(start as *const [usize; GROUP], BLOCK / size_of::<[usize; GROUP]>()) };
        for group in groups {
            // One branch for the whole group keeps this as quick as memory.
            if !group.iter().fold(false, |any, &word| any | is_near_young(word)) {
                continue;
            }
            for word in group.iter().filter(|&&word| is_near_young(word) && !self.is_marked(word)) {
                let place: usize = std::ptr::from_ref(word).addr();
                let cell: usize = place - (place - start) % cell_size;
                if self.is_old(cell) && found.last() != Some(&cell) {
                    found.push(cell);
                }
            }
        }
    }

    /// The cell that `word` points into, if it is one whose contents are intact.
    pub(crate) fn cell_containing(&self, word: usize) -> Option<usize> {
        let offset = word.checked_sub(self.base)?;
        let block = self.blocks.get(offset / BLOCK)?;
        let within = offset % BLOCK;
        let address = match block.state {
            State::Free => return None,
            State::Large(first) => self.base + first as usize * BLOCK,
            _ if within >= BLOCK / block.cell_size * block.cell_size => return None,
            _ => word - within % block.cell_size,
        };
        let intact = if matches!(block.state, State::Small(swept) if within >= swept as usize) {
            self.is_old(address)
        } else {
            // SAFETY: the address is that of a cell in a block in use.
            unsafe { *(address as *const u64) != 0 }
        };
        intact.then_some(address)
    }

    /// Frees the blocks without a marked cell, queues those with room, and clears the marks.
    pub(crate) fn finish_collection(&mut self) -> Survivors {
        std::mem::swap(&mut self.marks, &mut self.survivors);
        self.unswept.iter_mut().for_each(Vec::clear);
        let mut kept: Survivors = Survivors::default();
        for (index, block) in self.blocks.iter_mut().enumerate().rev() {
            match block.state {
                State::Free => {}
                State::Large(first) if self.survivors[first as usize][0] != 0 => {
                    kept.all += BLOCK;
                    kept.young += if self.has_young[index] { BLOCK } else { 0 };
                }
                State::Large(first) => {
                    block.state = State::Free;
                    block.dirty = block.cell_size < RELEASE_SIZE;
                    if !block.dirty && index == first as usize {
                        release(self.base + index * BLOCK, block.cell_size.next_multiple_of(BLOCK));
                    }
                }
                State::Small(_) => {
                    let count = self.survivors[index].iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
                    block.state = if count == 0 { State::Free } else { State::Small(0) };
                    block.old = count as u16;
                    kept.all += count * block.cell_size;
                    if self.has_young[index] && count != 0 {
                        let pairs = self.survivors[index].iter().zip(&self.marks[index]);
                        let young: u32 = pairs.map(|(now, before)| (now & !before).count_ones()).sum();
                        kept.young += young as usize * block.cell_size;
                    }
                    // The few gaps of a nearly full block cost more to visit than they give.
                    if count != 0 && (count + 1) * block.cell_size <= BLOCK - BLOCK / 8 {
                        let (class, _) = size_class(block.cell_size).expect("the block holds small cells");
                        self.unswept[class].push(index as u32);
                    }
                }
            }
        }
        self.marks.fill(Bitmap::default());
        self.has_young.fill(false);
        self.first_free = 0;
        kept
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: the mapping is this space's own, and no cell outlives the heap.
        unsafe { libc::munmap(self.base as *mut libc::c_void, RESERVATION) };
    }
}

#[inline(always)]
pub(crate) fn zero(address: usize, size: usize) {
    // SAFETY: callers pass memory of the reservation that holds no live cell.
    unsafe { std::ptr::write_bytes(address as *mut u8, 0, size) }
}

/// Gives whole pages back to the system; they read as zeroes afterwards.
fn release(address: usize, size: usize) {
    // SAFETY: callers pass memory of the reservation that holds no live cell.
    if unsafe { libc::madvise(address as *mut libc::c_void, size, libc::MADV_DONTNEED) } != 0 {
        zero(address, size);
    }
}
