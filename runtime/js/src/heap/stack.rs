//! The native stack: the words on it and in registers that may be roots.

use std::ops::Range;

pub(super) struct NativeStack;

impl NativeStack {
    /// The registers in which callers may be keeping values.
    #[inline(always)]
    pub(super) fn saved_registers() -> [usize; 6] {
        #[allow(unused_mut)]
        let mut registers = [0; 6];
        #[cfg(target_arch = "x86_64")]
        // SAFETY: writes six words to an array of six.
        unsafe {
            std::arch::asm!(
                "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12",
                "mov [rdi + 24], r13", "mov [rdi + 32], r14", "mov [rdi + 40], r15",
                in("rdi") registers.as_mut_ptr(),
                options(nostack, preserves_flags),
            );
        }
        registers
    }

    /// The words of a part of this thread's stack that is in use.
    pub(super) fn words(range: Range<usize>) -> impl Iterator<Item = usize> {
        // SAFETY: the range is mapped. The read is volatile because the compiler knows nothing of what is there.
        range.step_by(8).map(|address| unsafe { (address as *const usize).read_volatile() })
    }
}

#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        let pointer;
        // SAFETY: only reads a register.
        unsafe { std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
        pointer
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let marker = 0usize;
        std::hint::black_box(&raw const marker) as usize
    }
}
