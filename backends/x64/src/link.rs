//! What a linker must know to join functions.

/// The least alignment of a function, which its vector constants need.
pub const FUNCTION_ALIGNMENT: usize = 16;
/// `int3`, for the gaps between functions.
pub const FILLER: u8 = 0xCC;

/// `wrgsbase rbx`: makes the segment `gs` start at the memory base.
///
/// Code that [uses the segment](crate::Features::uses_segment) relies on that, and other code need not care. So it is
/// done wherever control comes into such a module: by the linker just before each function that can be called from
/// outside, by the emitter after each call that may have left, and by the unwinder.
pub const SEGMENT_PREAMBLE: [u8; 5] = [0xF3, 0x48, 0x0F, 0xAE, 0xDB];

/// Points the call whose relocation is at `site` to `callee`. Both are offsets in `code`.
#[inline]
pub fn relocate(code: &mut [u8], site: u32, callee: u32) {
    // The displacement counts from the end of the instruction, which is its own end.
    code[site as usize..][..4].copy_from_slice(&callee.wrapping_sub(site + 4).to_le_bytes());
}
