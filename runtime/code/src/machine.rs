//! All that the runtimes know of the processor: their assembly, and the registers of an interrupted thread.
//!
//! This is the module for x86-64 under System V. Another processor needs one with the same items.

pub mod patterns;

use std::arch::{asm, naked_asm, x86_64};
use std::ffi::c_void;

/// Calls `entry(context, code, slots)` in a way that [`escape`] can end early, given what this stores in `resume`.
///
/// # Safety
/// `entry` must be a function of that signature which is safe to call with those arguments, and `resume` writable.
#[unsafe(naked)]
pub unsafe extern "C" fn call_escapably(context: usize, code: usize, slots: *mut u64, entry: usize, resume: *mut usize) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "push rax", // aligns the stack
        "mov [r8], rsp",
        "call rcx",
        "mov rdi, rsp",
        "jmp {}",
        sym escape,
    )
}

/// Returns from the [`call_escapably`] that stored `resume`, with its callee-saved registers restored.
///
/// # Safety
/// That call must be under way on this thread, and the frames above it must have nothing to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn escape(resume: usize) -> ! {
    naked_asm!("lea rsp, [rdi + 8]", "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret")
}

/// Calls `code` with the other six arguments, from a frame that has a [`FrameRecord`]. It restores all registers from
/// that frame, so a function further in may return straight to it with nothing right but the frame pointer.
///
/// # Safety
/// `code` must be a function of that signature which is safe to call with those arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn call_with_frame(context: *mut c_void, a: u64, b: u64, c: u64, d: u64, e: u64, code: usize) -> u64 {
    naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rbx; push r12; push r13; push r14; push r15",
        "push rax", // aligns the stack
        "call qword ptr [rbp + 16]",
        "lea rsp, [rbp - 40]",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// What a frame pointer points at.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FrameRecord {
    pub caller: *mut FrameRecord,
    pub return_address: usize,
}

/// The address of a function that calls `$helper`, with the same arguments, from within an *exit frame*.
///
/// The first argument is a context whose word at offset `$link` points at the [`FrameRecord`] of the innermost exit
/// frame. The word below that record points at the previous one.
#[macro_export]
macro_rules! exit_frame_around {
    ($helper:path, $link:expr) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn exit() {
            std::arch::naked_asm!(
                "push rbp", "mov rbp, rsp", "push qword ptr [rdi + {link}]", "push rdi", "mov [rdi + {link}], rbp",
                "call {helper}",
                "pop rdi", "pop qword ptr [rdi + {link}]", "pop rbp", "ret",
                link = const $link,
                helper = sym $helper,
            )
        }
        exit as *const () as usize
    }};
}
pub use exit_frame_around;

/// The general registers of a WebAssembly frame, by their numbers. Only those that calls preserve mean anything.
#[repr(transparent)]
pub struct Registers([usize; 16]);

impl Registers {
    const MEMORY_BASE: usize = 3;
    const STACK_POINTER: usize = 4;
    const CONTEXT: usize = 15;

    pub fn set(&mut self, number: u32, word: usize) {
        self.0[number as usize] = word;
    }

    pub fn stack_pointer(&mut self) -> &mut usize {
        &mut self.0[Registers::STACK_POINTER]
    }

    pub fn context(&mut self) -> &mut usize {
        &mut self.0[Registers::CONTEXT]
    }

    pub fn memory_base(&mut self) -> &mut usize {
        &mut self.0[Registers::MEMORY_BASE]
    }
}

/// The address of the routine that a WebAssembly `Throw` calls. It calls `$unwinder`, an
/// `extern "C" fn(exception, &mut Registers) -> !`, with the stack pointer of those at the return address.
#[macro_export]
macro_rules! throw_routine {
    ($unwinder:path) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn routine() {
            std::arch::naked_asm!(
                "push r15; push r14; push r13; push r12; push r11; push r10",
                "lea rax, [rsp + 48]",
                "sub rsp, 80",
                "mov [rsp + 32], rax; mov [rsp + 40], rbp",
                "mov rsi, rsp; and rsp, -16",
                "call {}",
                sym $unwinder,
            )
        }
        routine as *const () as usize
    }};
}

pub use throw_routine;

/// Goes on at `address` with `registers`.
///
/// # Safety
/// They must be those of a frame further out on this stack, and the frames in between must have nothing to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn land(registers: &Registers, address: usize) -> ! {
    naked_asm!(
        "mov rbx, [rdi + 24]; mov rbp, [rdi + 40]; mov r10, [rdi + 80]; mov r11, [rdi + 88]",
        "mov r12, [rdi + 96]; mov r13, [rdi + 104]; mov r14, [rdi + 112]; mov r15, [rdi + 120]",
        "mov rsp, [rdi + 32]",
        "jmp rsi",
    )
}

/// Whether the processor and the kernel both allow [`set_segment`].
pub fn can_set_segment() -> bool {
    const HWCAP2_FSGSBASE: libc::c_ulong = 1 << 1;
    // SAFETY: it only reads the process's auxiliary vector.
    let is_allowed: bool = unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_FSGSBASE != 0;
    // An emulator may pass the kernel's word on, and still lack the instruction.
    is_allowed && x86_64::__cpuid_count(7, 0).ebx & 1 != 0
}

/// Makes this thread's segment `gs`, which Linux leaves to programs, start at `base`.
///
/// # Safety
/// [`can_set_segment`] must hold.
pub unsafe fn set_segment(base: usize) {
    // SAFETY: the caller's promise.
    unsafe { asm!("wrgsbase {}", in(reg) base, options(nostack, preserves_flags)) }
}

/// The number of the general register in which a call leaves its result.
pub const RESULT_REGISTER: u8 = 0;

/// The registers in which callers may be keeping values.
#[inline(always)]
pub fn saved_registers() -> [usize; 6] {
    let mut registers: [usize; 6] = [0; 6];
    // SAFETY: writes six words to an array of six.
    unsafe {
        asm!(
            "mov [rdi], rbx", "mov [rdi + 8], rbp", "mov [rdi + 16], r12",
            "mov [rdi + 24], r13", "mov [rdi + 32], r14", "mov [rdi + 40], r15",
            in("rdi") registers.as_mut_ptr(),
            options(nostack, preserves_flags),
        );
    }
    registers
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch has no effect but on the cache.
    unsafe { x86_64::_mm_prefetch(address as *const i8, x86_64::_MM_HINT_T0) };
}

/// The registers of the thread that a signal interrupted.
pub struct Interrupted<'a>(&'a mut libc::mcontext_t);

impl Interrupted<'_> {
    /// # Safety
    /// `context` must be the third argument of a handler that was installed with `SA_SIGINFO` and is still running.
    pub unsafe fn new(context: *mut c_void) -> Self {
        // SAFETY: the caller's promise.
        Interrupted(unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext })
    }

    pub fn program_counter(&self) -> usize {
        self.0.gregs[libc::REG_RIP as usize] as usize
    }

    /// Makes the thread call [`escape`] when the handler returns.
    ///
    /// # Safety
    /// As for [`escape`].
    pub unsafe fn escape(&mut self, resume: usize) {
        self.0.gregs[libc::REG_RDI as usize] = resume as i64;
        self.0.gregs[libc::REG_RIP as usize] = escape as *const () as i64;
    }
}

/// `mov eax, 42; ret`
#[cfg(test)]
pub(crate) const RETURN_42: &[u8] = &[0xB8, 42, 0, 0, 0, 0xC3];
