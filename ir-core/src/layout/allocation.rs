//! Cells of the collected heap come in sizes that are multiples of a granule, each with its own cursor in the context.

pub const GRANULE: u32 = 16;
/// How many cursors the context holds; those for sizes that compiled code may not allocate are the runtime's.
pub const SIZE_CLASSES: usize = 48;

#[inline]
pub const fn round_up(size: u32) -> u32 {
    size.next_multiple_of(GRANULE)
}
