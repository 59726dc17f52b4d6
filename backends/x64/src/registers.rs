//! The registers, and their roles in the two calling conventions.
//!
//! WebAssembly functions pass arguments as System V does, but keep the context and the memory base in registers,
//! have no frame pointer, and preserve two registers more. JavaScript functions are System V functions.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use shoreline_ir_core::{Convention, Type};

/// 0 to 15 are the general registers by their encoding, and 16 to 31 are `xmm0` to `xmm15`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u8);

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

impl Reg {
    /// No register: an operand that is absent, or that is read from its stack slot or the constant pool.
    pub const NONE: Reg = Reg(0xff);
    pub const COUNT: usize = 32;

    #[inline]
    pub fn is_some(self) -> bool {
        self != Reg::NONE
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.0 & 16 != 0
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize % Reg::COUNT
    }

    /// Its number within its class, as instructions encode it.
    #[inline]
    pub fn code(self) -> u8 {
        self.0 & 15
    }

    /// Where a function leaves a result of type `ty`.
    #[inline]
    pub fn result(ty: Type) -> Reg {
        if ty.is_float() { XMM0 } else { RAX }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..8 => f.write_str(["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"][self.index()]),
            8..16 => write!(f, "r{}", self.0),
            16..32 => write!(f, "xmm{}", self.code()),
            _ => f.write_str("-"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const GENERAL: RegSet = RegSet(0xffff);
    pub const FLOAT: RegSet = RegSet(0xffff_0000);

    pub const fn of<const N: usize>(regs: [Reg; N]) -> RegSet {
        let (mut bits, mut index) = (0, 0);
        while index < N {
            bits |= 1 << regs[index].0;
            index += 1;
        }
        RegSet(bits)
    }

    /// Empty for [`Reg::NONE`].
    #[inline]
    pub fn only(reg: Reg) -> RegSet {
        RegSet((1u64 << (reg.0 & 63)) as u32)
    }

    #[inline]
    pub fn class(is_float: bool) -> RegSet {
        if is_float { RegSet::FLOAT } else { RegSet::GENERAL }
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        !(self & RegSet::only(reg)).is_empty()
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        *self |= RegSet::only(reg);
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        *self = *self - RegSet::only(reg);
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// These, or `other` if there are none.
    #[inline]
    pub fn or_else(self, other: RegSet) -> RegSet {
        if self.is_empty() { other } else { self }
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }

    pub fn iter_backwards(self) -> impl Iterator<Item = Reg> {
        (0..u32::BITS - self.0.leading_zeros()).rev().map(|bit| Reg(bit as u8)).filter(move |&reg| self.contains(reg))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

/// The registers that a function of this convention may give to values.
pub fn allocatable(convention: Convention) -> RegSet {
    let all = (RegSet::GENERAL | RegSet::FLOAT) - RegSet::of([RSP, CONTEXT, SCRATCH]);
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

/// Where an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Reg(Reg),
    /// The number of a word above the stack pointer at the call.
    Stack(u32),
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
        const GENERAL: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
        if ty.is_float() && self.float < 8 {
            self.float += 1;
            Argument::Reg(Reg(XMM0.0 + self.float - 1))
        } else if !ty.is_float() && self.general < GENERAL.len() {
            self.general += 1;
            Argument::Reg(GENERAL[self.general - 1])
        } else {
            self.stack_words += 1;
            Argument::Stack(self.stack_words - 1)
        }
    }
}
