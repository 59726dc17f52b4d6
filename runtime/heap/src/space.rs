//! The heap's memory: one reservation, cut into blocks that each hold cells of one size or part of one large cell.
//!
//! Sweeping is lazy. A collection only sorts blocks by their mark bits; the dead cells of a block are zeroed when the
//! allocator comes to it, which also brings them into the cache just before they are used.

use shoreline_ir_core::layout::allocation::SIZE_CLASSES;

use crate::classes::{Run, STEP, class_size, size_class};

pub(crate) const BLOCK: usize = 32 << 10;
const RESERVATION: usize = 8 << 30;
/// From this size on, the memory of a dead cell goes back to the system.
const RELEASE_SIZE: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// One bit for each granule of a block.
type Bitmap = [u64; BLOCK / STEP / 64];

#[derive(Clone, Copy, PartialEq)]
enum State {
    Free,
    /// Small cells, of which the dead have been zeroed.
    Swept,
    /// Small cells, of which only the survivors of the last collection may be looked at.
    Unswept,
    /// Part of the large cell that starts in the given block.
    Large(u32),
}

struct Block {
    cell_size: usize,
    state: State,
    /// Whether the memory may hold anything but zeroes.
    dirty: bool,
}

pub(crate) struct Space {
    base: usize,
    blocks: Vec<Block>,
    marks: Vec<Bitmap>,
    /// The marks of the last collection.
    survivors: Vec<Bitmap>,
    /// For each class, the blocks with room that wait to be swept.
    unswept: [Vec<u32>; SIZE_CLASSES],
    /// For each class, the remaining runs of the block swept last.
    runs: [Vec<Run>; SIZE_CLASSES],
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
            unswept: std::array::from_fn(|_| Vec::new()),
            runs: std::array::from_fn(|_| Vec::new()),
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
        loop {
            if let Some(run) = self.runs[class].pop() {
                return Some(run);
            }
            match self.unswept[class].pop() {
                Some(block) => self.sweep(block as usize, class),
                None => {
                    let cell_size = class_size(class);
                    let cursor = self.claim(1, cell_size, |_| State::Swept)?;
                    self.runs[class].push(Run { cursor, limit: cursor + BLOCK / cell_size * cell_size });
                }
            }
        }
    }

    pub(crate) fn allocate_large(&mut self, size: usize) -> Option<usize> {
        self.claim(size.div_ceil(BLOCK), size.next_multiple_of(STEP), |first| State::Large(first as u32))
    }

    /// Takes the lowest `count` adjacent free blocks, and zeroes them. `None` if the reservation has no such room.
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
            self.blocks.resize_with(end, || Block { cell_size: 0, state: State::Free, dirty: false });
            self.marks.resize(end, Bitmap::default());
            self.survivors.resize(end, Bitmap::default());
        }
        for index in first..end {
            let block = Block { cell_size, state: state(first), dirty: true };
            if std::mem::replace(&mut self.blocks[index], block).dirty {
                zero(self.base + index * BLOCK, BLOCK);
            }
        }
        Some(self.base + first * BLOCK)
    }

    /// Turns the gaps between the survivors of a block into runs.
    fn sweep(&mut self, index: usize, class: usize) {
        let (start, size) = (self.base + index * BLOCK, class_size(class));
        let runs = &mut self.runs[class];
        let mut limit = start + BLOCK / size * size;
        let mut add_run = |cursor: usize, limit: usize| {
            if cursor < limit {
                zero(cursor, limit - cursor);
                runs.push(Run { cursor, limit });
            }
        };
        for (word, mut bits) in self.survivors[index].into_iter().enumerate().rev() {
            while bits != 0 {
                let bit = bits.ilog2() as usize;
                bits ^= 1 << bit;
                let survivor = start + (word * 64 + bit) * STEP;
                add_run(survivor + size, limit);
                limit = survivor;
            }
        }
        add_run(start, limit);
        self.blocks[index].state = State::Swept;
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
        let intact = if block.state == State::Unswept {
            let (word, bit) = self.bit(address);
            self.survivors.as_flattened()[word] & bit != 0
        } else {
            // SAFETY: the address is that of a cell in a block in use.
            unsafe { *(address as *const u64) != 0 }
        };
        intact.then_some(address)
    }

    /// Frees the blocks without a marked cell, queues those with room, and clears the marks. Gives the bytes that survive.
    pub(crate) fn finish_collection(&mut self) -> usize {
        std::mem::swap(&mut self.marks, &mut self.survivors);
        self.marks.fill(Bitmap::default());
        self.unswept.iter_mut().for_each(Vec::clear);
        self.runs.iter_mut().for_each(Vec::clear);
        let mut live = 0;
        for (index, block) in self.blocks.iter_mut().enumerate().rev() {
            match block.state {
                State::Free => {}
                State::Large(first) if self.survivors[first as usize][0] != 0 => live += BLOCK,
                State::Large(first) => {
                    block.state = State::Free;
                    block.dirty = block.cell_size < RELEASE_SIZE;
                    if !block.dirty && index == first as usize {
                        release(self.base + index * BLOCK, block.cell_size.next_multiple_of(BLOCK));
                    }
                }
                State::Swept | State::Unswept => {
                    let count = self.survivors[index].iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
                    block.state = if count == 0 { State::Free } else { State::Unswept };
                    live += count * block.cell_size;
                    // The few gaps of a nearly full block cost more to visit than they give.
                    if count != 0 && (count + 1) * block.cell_size <= BLOCK - BLOCK / 16 {
                        let (class, _) = size_class(block.cell_size).expect("the block holds small cells");
                        self.unswept[class].push(index as u32);
                    }
                }
            }
        }
        self.first_free = 0;
        live
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: the mapping is this space's own, and no cell outlives the heap.
        unsafe { libc::munmap(self.base as *mut libc::c_void, RESERVATION) };
    }
}

fn zero(address: usize, size: usize) {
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
