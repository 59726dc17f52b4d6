//! What an operation may do besides giving a value, and which memory it may do it to.

use crate::Width;

/// The properties of an operator that decide how it may be moved, shared or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    pub const NONE: Effects = Effects(0);
    /// Reads its alias class.
    pub const READS: Effects = Effects(1);
    /// Writes its alias class.
    pub const WRITES: Effects = Effects(1 << 1);
    /// May read and write every alias class, trap, and collect garbage.
    pub const CALLS: Effects = Effects(1 << 2);
    /// May trap, so it stays when unused, and no store is removed or moved across it.
    pub const TRAPS: Effects = Effects(1 << 3);
    /// May leave through the frame state that is its last input.
    pub const DEOPTS: Effects = Effects(1 << 4);
    /// May collect garbage, and gives a new object each time.
    pub const ALLOCATES: Effects = Effects(1 << 5);
    /// Safe only under the guards and branches before it: it may sink or vanish, but never rise above them.
    pub const GUARDED: Effects = Effects(1 << 6);
    /// Keeps its place among all operations that write, trap or deoptimise.
    pub const ORDERED: Effects = Effects(1 << 7);
    /// Ends a block.
    pub const ENDS: Effects = Effects(1 << 8);
    /// Its two inputs may swap.
    pub const COMMUTES: Effects = Effects(1 << 9);
    /// Gives 0 or 1.
    pub const COMPARES: Effects = Effects(1 << 10);

    /// An operation with any of these stays even when its value is unused.
    pub const REQUIRED: Effects =
        Effects::WRITES.with(Effects::CALLS).with(Effects::TRAPS).with(Effects::ORDERED).with(Effects::ENDS);
    /// An operation with none of these is a function of its inputs and may be placed anywhere.
    pub const IMPURE: Effects = Effects::REQUIRED.with(Effects::READS).with(Effects::GUARDED);

    #[inline]
    pub const fn with(self, other: Effects) -> Effects {
        Effects(self.0 | other.0)
    }

    #[inline]
    pub const fn any(self, other: Effects) -> bool {
        self.0 & other.0 != 0
    }
}

/// A part of memory that overlaps no other. Frontends choose the numbers; sharing a class is always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasClass(u8);

impl AliasClass {
    pub const COUNT: usize = 64;
    pub const LINEAR_MEMORY: AliasClass = AliasClass(0);
    /// Fields that are written once, while their object is initialised, and that calls therefore leave alone.
    pub const WRITE_ONCE: AliasClass = AliasClass(1);
    const RESERVED: u32 = 2;

    /// The frontend's `n`th class. Past the last one, classes are shared.
    #[inline]
    pub const fn nth(n: u32) -> AliasClass {
        AliasClass((Self::RESERVED + n % (Self::COUNT as u32 - Self::RESERVED)) as u8)
    }

    #[inline]
    pub const fn from_index(index: usize) -> AliasClass {
        AliasClass((index % Self::COUNT) as u8)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of alias classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AliasSet(u64);

impl AliasSet {
    pub const EMPTY: AliasSet = AliasSet(0);
    /// What a call may change.
    pub const CALL: AliasSet = AliasSet(!(1 << AliasClass::WRITE_ONCE.0));

    #[inline]
    pub const fn of(class: AliasClass) -> AliasSet {
        AliasSet(1 << class.0)
    }

    #[inline]
    pub const fn union(self, other: AliasSet) -> AliasSet {
        AliasSet(self.0 | other.0)
    }

    #[inline]
    pub const fn contains(self, class: AliasClass) -> bool {
        self.0 >> class.0 & 1 == 1
    }

    #[inline]
    pub const fn without(self, other: AliasSet) -> AliasSet {
        AliasSet(self.0 & !other.0)
    }

    /// The set in 32 bits, where each bit stands for two classes.
    #[inline]
    pub const fn summary(self) -> u32 {
        (self.0 | self.0 >> 32) as u32
    }

    /// The largest set with this [`AliasSet::summary`].
    #[inline]
    pub const fn from_summary(summary: u32) -> AliasSet {
        AliasSet(summary as u64 | (summary as u64) << 32)
    }

    pub fn iter(self) -> impl Iterator<Item = AliasClass> {
        std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)))
            .take_while(|&rest| rest != 0)
            .map(|rest| AliasClass(rest.trailing_zeros() as u8))
    }
}

/// A place in an object or in the context.
///
/// Bases point at the start of what they name, so two fields whose bytes lie at different offsets never overlap.
/// The exception is [`AliasClass::LINEAR_MEMORY`], where a raw pointer may point anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub class: AliasClass,
    /// At most [`Field::MAX_OFFSET`].
    pub offset: u32,
    pub width: Width,
}

impl Field {
    pub const MAX_OFFSET: u32 = (1 << 26) - 1;
}
