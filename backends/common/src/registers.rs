//! Registers by number, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

/// A target numbers its registers as it likes, from 0 to 62. Where nothing else decides, the lowest number is chosen.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u8);

impl Reg {
    /// No register: an operand that is absent, or that is read from its stack slot or the constant pool. Sets ignore
    /// it, which spares the allocator a branch at nearly every operand.
    pub const NONE: Reg = Reg(0xff);
    /// The length of an array that [`Reg::index`] indexes.
    pub const COUNT: usize = 64;

    #[inline]
    pub fn is_some(self) -> bool {
        self != Reg::NONE
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize % Reg::COUNT
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_some() { write!(f, "%{}", self.0) } else { f.write_str("-") }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    /// The registers with these numbers.
    pub const fn range(numbers: Range<u8>) -> RegSet {
        RegSet((1 << numbers.end) - (1 << numbers.start))
    }

    pub const fn of<const N: usize>(regs: [Reg; N]) -> RegSet {
        let mut bits: u64 = 0;
        let mut index: usize = 0;
        while index < N {
            bits |= 1 << regs[index].0;
            index += 1;
        }
        RegSet(bits)
    }

    /// Empty for [`Reg::NONE`].
    #[inline]
    pub fn only(reg: Reg) -> RegSet {
        RegSet::only_if(reg, true)
    }

    #[inline]
    pub fn only_if(reg: Reg, condition: bool) -> RegSet {
        RegSet(u64::from(condition) << reg.index() & !(1 << Reg::NONE.index()))
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.index() & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        *self |= RegSet::only(reg);
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.index());
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Quicker than `len() > 1`.
    #[inline]
    pub fn has_several(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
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

    #[inline]
    pub fn iter_backwards(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.0.checked_ilog2().map(|bit| Reg(bit as u8)).inspect(|&reg| self.remove(reg)))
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

/// Where an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Reg(Reg),
    /// The number of a word above the stack pointer at the call.
    Stack(u32),
}
