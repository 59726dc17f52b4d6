//! What a linker must know to join functions.

/// Where the linker should start each function, for its loops to be aligned.
pub const FUNCTION_ALIGNMENT: usize = 16;
/// `int3`, for the gaps between functions.
pub const FILLER: u8 = 0xCC;

/// Points the call whose relocation is at `site` to `callee`. Both are offsets in `code`.
#[inline]
pub fn relocate(code: &mut [u8], site: u32, callee: u32) {
    // The displacement counts from the end of the instruction, which is its own end.
    code[site as usize..][..4].copy_from_slice(&callee.wrapping_sub(site + 4).to_le_bytes());
}
