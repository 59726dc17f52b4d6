//! The registers, and their roles in the two calling conventions.
//!
//! WebAssembly functions pass arguments as System V does, but keep the context and the memory base in registers,
//! have no frame pointer, and preserve two registers more. JavaScript functions are System V functions.

pub use shoreline_backend_common::registers::{Argument, Reg, RegSet};
use shoreline_ir_core::{Convention, Type, Unit};

// 0 to 15 are the general registers by their encoding, and 16 to 31 are `xmm0` to `xmm15`.
pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const R8: Reg = Reg(8);
pub const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);
pub const R12: Reg = Reg(12);
pub const R13: Reg = Reg(13);
pub const R14: Reg = Reg(14);
pub const XMM0: Reg = Reg(16);

pub const CONTEXT: Reg = Reg(15);
/// WebAssembly. A low register, so that most accesses need no REX prefix.
pub const MEMORY_BASE: Reg = RBX;
/// JavaScript: holds the tag of integers, which does not fit in an immediate.
pub const NUMBER_TAG: Reg = RBX;
/// Never allocated, so that any instruction or move may use it.
pub const SCRATCH: Reg = Reg(31);
/// Holds the address during an indirect call.
pub const CALL_TARGET: Reg = RAX;

pub const GENERAL: RegSet = RegSet::range(0..16);
pub const FLOAT: RegSet = RegSet::range(16..32);

/// What a register's number says on this processor.
pub trait Encoding: Copy {
    fn is_float(self) -> bool;

    /// Its number within its class, as instructions encode it.
    fn code(self) -> u8;
}

impl Encoding for Reg {
    #[inline]
    fn is_float(self) -> bool {
        self.0 & 16 != 0
    }

    #[inline]
    fn code(self) -> u8 {
        self.0 & 15
    }
}

/// Where a function leaves a result of type `ty`.
#[inline]
pub fn result(ty: Type) -> Reg {
    if ty.in_float_register() { XMM0 } else { RAX }
}

/// The registers that a function of this convention may give to values.
pub fn allocatable(convention: Convention) -> RegSet {
    let all = (GENERAL | FLOAT) - RegSet::of([RSP, CONTEXT, SCRATCH]);
    match convention {
        Convention::Wasm => all - RegSet::of([MEMORY_BASE]),
        Convention::Script => all - RegSet::of([NUMBER_TAG, RBP]),
    }
}

/// The registers that a call of this convention leaves alone. Helpers are called as JavaScript functions are.
#[inline]
pub fn preserved(convention: Convention) -> RegSet {
    match convention {
        Convention::Wasm => const { RegSet::of([RSP, RBX, RBP, R10, R11, R12, R13, R14, CONTEXT]) },
        Convention::Script => const { RegSet::of([RSP, RBX, RBP, R12, R13, R14, CONTEXT]) },
    }
}

/// Hands out the places of a call's arguments, from left to right.
#[derive(Default)]
pub struct Arguments {
    general: usize,
    float: u8,
    pub stack_words: u32,
}

impl Arguments {
    /// For System V callees, the context takes the first register.
    pub fn new(convention: Convention) -> Arguments {
        Arguments { general: usize::from(convention == Convention::Script), ..Arguments::default() }
    }

    #[inline]
    pub fn next(&mut self, ty: Type) -> Argument {
        const ORDER: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
        if ty.in_float_register() && self.float < 8 {
            self.float += 1;
            Argument::Reg(Reg(XMM0.0 + self.float - 1))
        } else if !ty.in_float_register() && self.general < ORDER.len() {
            self.general += 1;
            Argument::Reg(ORDER[self.general - 1])
        } else {
            self.stack_words += ty.words();
            Argument::Stack(self.stack_words - ty.words())
        }
    }
}

/// How many words the parameters of a function take on the stack.
pub fn parameter_words(unit: &Unit) -> u32 {
    let mut places: Arguments = Arguments::new(unit.convention);
    unit.parameters.iter().for_each(|&ty| _ = places.next(ty));
    places.stack_words
}
