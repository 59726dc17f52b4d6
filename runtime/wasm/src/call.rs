//! Into generated code and back out, by a return or a trap.
//!
//! Generated frames hold nothing that needs cleaning up, so a trap just restores the stack pointer and registers that
//! were saved on entry. Faults and trap instructions arrive as signals, whose handler redirects the thread; a signal
//! that generated code did not raise goes to the handler that was installed before ours.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::{Once, OnceLock};
use std::{mem, panic, ptr};

use shoreline_ir_core::layout::reference::NULL_PAGE;
use shoreline_runtime_code::machine::{self, Interrupted};

use crate::Trap;
use crate::context::FunctionRecord;
use crate::instance::InstanceState;

/// Why generated code is abandoned.
pub(crate) enum Unwind {
    Trap(Trap),
    /// A host function panicked. A panic cannot cross generated frames, so it is resumed beyond them.
    Panic(Box<dyn Any + Send>),
}

/// One call from Rust into generated code.
struct Activation<'a> {
    instances: &'a [Rc<InstanceState>],
    stack_pointer: Cell<usize>,
    unwind: Cell<Option<Unwind>>,
}

thread_local! {
    static INNERMOST: Cell<*const Activation<'static>> = const { Cell::new(ptr::null()) };
}

/// Calls `function` through the glue at `entry`, which takes the arguments from `slots` and leaves the results there.
///
/// # Safety
/// The glue and the slots must fit the function's type, and `instances` must hold all that the function can reach.
pub(crate) unsafe fn enter(
    instances: &[Rc<InstanceState>],
    entry: usize,
    function: &FunctionRecord,
    slots: &mut [u64],
) -> Result<(), Trap> {
    install_handlers();
    let activation = Activation { instances, stack_pointer: Cell::new(0), unwind: Cell::new(None) };
    let outer = INNERMOST.replace(ptr::from_ref(&activation).cast());
    // SAFETY: the caller's promise. The activation outlives the call, however that ends.
    unsafe {
        machine::call_escapably(
            function.context,
            function.code,
            slots.as_mut_ptr(),
            entry,
            activation.stack_pointer.as_ptr(),
        )
    };
    INNERMOST.set(outer);
    match activation.unwind.take() {
        None => Ok(()),
        Some(Unwind::Trap(trap)) => Err(trap),
        Some(Unwind::Panic(payload)) => panic::resume_unwind(payload),
    }
}

/// Those that the innermost [`enter`] was given.
///
/// # Safety
/// As for [`unwind`], and they must not be used after that call has ended.
pub(crate) unsafe fn instances<'a>() -> &'a [Rc<InstanceState>] {
    // SAFETY: generated code is running, so there is an activation.
    unsafe { (*INNERMOST.get()).instances }
}

/// Returns from the innermost [`enter`].
///
/// # Safety
/// The caller must be a helper that generated code called, with nothing left to drop in its frames.
pub(crate) unsafe fn unwind(reason: Unwind) -> ! {
    // SAFETY: generated code is running, so there is an activation, and its stack pointer has been saved.
    unsafe {
        let activation = &*INNERMOST.get();
        activation.unwind.set(Some(reason));
        machine::escape(activation.stack_pointer.get())
    }
}

const SIGNALS: [c_int; 3] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL];

static FORMER_HANDLERS: [OnceLock<libc::sigaction>; SIGNALS.len()] = [const { OnceLock::new() }; SIGNALS.len()];

fn install_handlers() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        for (signal, former) in SIGNALS.into_iter().zip(&FORMER_HANDLERS) {
            // SAFETY: zeroes are a valid `sigaction`, and `handle` has the signature that `SA_SIGINFO` calls for.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                former.get_or_init(|| action);
                action = mem::zeroed();
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    });
}

impl Activation<'_> {
    /// The trap that a signal stands for, if generated code raised it on purpose.
    fn classify(&self, signal: c_int, is_page_fault: bool, pc: usize, address: usize) -> Option<Trap> {
        self.instances.iter().find_map(|instance| {
            let offset = instance.executable.code.offset_of(pc)?;
            if signal == libc::SIGILL {
                return instance.executable.trap_at(offset);
            }
            if is_page_fault && address < NULL_PAGE as usize {
                return instance.executable.null_trap_before(offset);
            }
            instance.memories.first()?.try_borrow().ok()?.reserves(address).then_some(Trap::MemoryOutOfBounds)
        })
    }
}

/// Allocates nothing and takes no lock.
unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid pointers, and an activation is published only while it is alive.
    unsafe {
        let mut thread = Interrupted::new(context);
        let (pc, address) = (thread.program_counter(), (*info).si_addr() as usize);
        // Any other fault, as of an address that is not canonical, is reported at zero.
        let is_page_fault: bool = signal == libc::SIGSEGV && (1..libc::SI_KERNEL).contains(&(*info).si_code);
        if let Some(activation) = INNERMOST.get().as_ref()
            && let Some(trap) = activation.classify(signal, is_page_fault, pc, address)
        {
            activation.unwind.set(Some(Unwind::Trap(trap)));
            thread.escape(activation.stack_pointer.get());
        } else {
            forward(signal, info, context);
        }
    }
}

/// # Safety
/// The arguments must be those of a signal being handled.
unsafe fn forward(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(former) = SIGNALS.iter().position(|&s| s == signal).and_then(|i| FORMER_HANDLERS[i].get()) else { return };
    // SAFETY: the former handler is called with the signature that its flags declare.
    unsafe {
        match former.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, former, ptr::null_mut());
                libc::raise(signal);
            }
            handler if former.sa_flags & libc::SA_SIGINFO != 0 => mem::transmute::<
                usize,
                extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void),
            >(handler)(signal, info, context),
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
