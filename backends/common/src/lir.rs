//! The low-level IR: a target's instructions on the SSA values of `Scheduled`, with constraints on their operands.
//!
//! There is no phi instruction: a block's label defines its incoming values, and the jump of each predecessor carries
//! the outgoing ones. Nothing but values passes from one instruction to the next, so a move may go between any two. A
//! 32-bit value is zero-extended wherever it is kept. Where an operation takes several instructions, selection adds values
//! for what passes between them.

use std::ops::Range;

use shoreline_ir_core::{BlockId, Id, Instructions, Scheduled, Table, Type, Value, index_type};

use crate::allocate::Place;
use crate::registers::{Argument, Reg, RegSet};
use crate::{Function, Target};

/// How many operands an instruction has room for. Calls and frame states have lists besides.
pub const OPERANDS: usize = 4;
/// The operand that a tied result overwrites.
pub const LEFT: usize = 0;
/// The operand that a commutative instruction may exchange with the left one.
pub const RIGHT: usize = 1;
/// The two operands between which an [`Output::Either`] chooses.
pub const IF_TRUE: usize = 2;
pub const IF_FALSE: usize = 3;

index_type!(pub SiteId, "site");

/// Which register the result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Any, for it is written after all operands are read.
    Any,
    /// Any, but the result is a copy of [`IF_TRUE`] or [`IF_FALSE`], and costs one more in a third register.
    Either,
    /// The left operand is copied to it first, so it is that operand's register or no other's.
    Tied,
    /// As `Tied`, but the operands may be exchanged.
    Commutative,
    /// As `Tied`, but no operand's at all.
    Distinct,
    Fixed(Reg),
}

/// Some of an instruction's operands, by their slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotSet(u8);

impl SlotSet {
    pub const EMPTY: SlotSet = SlotSet(0);

    #[inline]
    pub const fn only(slot: usize) -> SlotSet {
        SlotSet(1 << slot)
    }

    #[inline]
    pub fn contains(self, slot: usize) -> bool {
        self.0 >> slot & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, slot: usize) {
        self.0 |= 1 << slot;
    }
}

/// The part of an instruction that allocators read and write.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    pub def: Value,
    pub output: Output,
    pub uses: [Value; OPERANDS],
    /// The operands that may be read from their homes instead of registers.
    pub from_home: SlotSet,
    /// How many general registers it needs for itself. The second takes the place of the result.
    pub temps: u8,
    pub site: SiteId,

    /// From liveness: the operands that are read here for the last time.
    pub kills: SlotSet,
    pub is_result_unused: bool,
    /// From allocation. Selection fills in pinned registers that stand for no value, such as the memory base.
    pub regs: [Reg; OPERANDS],
    pub out: Reg,
    pub temp: Reg,
}

impl Operands {
    /// No operands yet. The right one may come from its home.
    #[inline]
    pub fn new(def: Value) -> Operands {
        Operands {
            def,
            output: Output::Any,
            uses: [Value::NONE; OPERANDS],
            from_home: SlotSet::only(RIGHT),
            temps: 0,
            site: SiteId::NONE,
            kills: SlotSet::EMPTY,
            is_result_unused: false,
            regs: [Reg::NONE; OPERANDS],
            out: Reg::NONE,
            temp: Reg::NONE,
        }
    }

    /// Exchanges the left and right operands.
    #[inline]
    pub fn commute(&mut self) {
        self.uses.swap(LEFT, RIGHT);
        self.regs.swap(LEFT, RIGHT);
        if self.kills.contains(LEFT) != self.kills.contains(RIGHT) {
            self.kills.0 ^= 1 << LEFT | 1 << RIGHT;
        }
    }

    #[inline]
    pub fn reads_only_registers(&self) -> bool {
        (0..OPERANDS).all(|slot| self.uses[slot] == Value::NONE || self.regs[slot].is_some())
    }
}

/// Part of one of the pools of [`Lir`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// One of any number of operands, each of which may be anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    /// From liveness.
    pub dies: bool,
    /// From allocation. For a phi or its input, only if [`crate::allocate::Allocation::locates_phis`].
    pub reg: Reg,
}

/// The operands of a call or a deoptimisation.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub arguments: Span,
    /// Where the places of the arguments start in [`Lir::argument_places`].
    pub places: u32,
    /// The values of the frame state that are not constants, in preorder. They outlive the instruction.
    pub state: Span,
    /// The `StateValues` that the frame state names, if they are shared.
    pub shared: Span,
    pub frame_state: Value,
    pub reason: Option<u32>,
    /// From allocation: what an out-of-line call must save.
    pub live: RegSet,
}

impl Site {
    /// The arguments and then the state.
    #[inline]
    pub fn operands(self) -> Span {
        Span { start: self.arguments.start, end: self.state.end }
    }
}

/// A `StateValues` that sites share. See [`crate::frame_state`].
#[derive(Clone, Copy, Debug)]
pub struct SharedState {
    pub value: Value,
    pub block: BlockId,
    /// Its kept values that are not constants, in order.
    pub kept: Span,
    /// The `StateValues` that it names.
    pub shared: Span,
}

impl SharedState {
    #[inline]
    pub fn operands(self) -> Span {
        Span { start: self.kept.start, end: self.shared.end }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub insts: Span,
    /// The operands that its label defines.
    pub incoming: Span,
    /// The operands that its `Goto` carries, one for each incoming value of the target.
    pub outgoing: Span,
    /// Whether it is an [edge](crate::flow::BlockFlow::is_edge) with nothing but its `Goto`. About a third of all blocks
    /// are. What it carries counts as read at the end of its fork, however far away the block itself stands.
    pub is_bare: bool,
}

/// Where a value is when it is in no allocated register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Slot,
    /// Nowhere: it is made again, or read from the constant pool.
    Constant,
    Pinned(Reg),
}

/// A value that selection added. Their numbers follow those of `Scheduled`.
#[derive(Clone, Copy, Debug)]
struct Added {
    ty: Type,
    /// Those of a constant.
    bits: u128,
}

pub struct Lir<T: Target> {
    pub insts: Vec<T::Inst>,
    pub blocks: Table<BlockId, Block>,
    pub operands: Vec<Operand>,
    pub sites: Table<SiteId, Site>,
    /// Whether the allocator can keep values. If not, each site lists all of its tree.
    pub shares_states: bool,
    /// From the last to the first.
    pub shared_states: Vec<SharedState>,
    pub argument_places: Vec<Argument>,
    pub homes: Table<Value, Home>,
    /// For each value of `Scheduled`, the block that defines it.
    pub defining_blocks: Table<Value, BlockId>,
    added: Vec<Added>,
    /// Whether a float register may hold more than a word.
    pub has_vectors: bool,
    /// The words at the bottom of the frame in which calls pass arguments.
    pub outgoing_words: u32,
    pub notes: T::Notes,
    /// If the meter keeps origins: the operation that each instruction was selected for.
    pub selected_for: Option<Vec<Value>>,
}

impl<T: Target> Default for Lir<T> {
    fn default() -> Self {
        Lir {
            insts: Vec::new(),
            blocks: Table::default(),
            operands: Vec::new(),
            sites: Table::default(),
            shares_states: false,
            shared_states: Vec::new(),
            argument_places: Vec::new(),
            homes: Table::default(),
            defining_blocks: Table::default(),
            added: Vec::new(),
            has_vectors: false,
            outgoing_words: 0,
            notes: T::Notes::default(),
            selected_for: None,
        }
    }
}

impl<T: Target> Lir<T> {
    pub(crate) fn reset(&mut self, function: &Scheduled) {
        self.insts.clear();
        self.blocks.reset(function.block_count(), Block::default());
        self.operands.clear();
        self.sites.clear();
        self.shared_states.clear();
        self.argument_places.clear();
        self.homes.reset(function.code.len(), Home::Slot);
        self.defining_blocks.reset(function.code.len(), BlockId(0));
        self.added.clear();
        self.has_vectors = false;
        self.outgoing_words = 0;
    }

    /// A value for an instruction to define.
    pub fn add_value(&mut self, ty: Type) -> Value {
        self.added.push(Added { ty, bits: 0 });
        self.homes.add(Home::Slot)
    }

    pub fn add_vector_constant(&mut self, bits: u128) -> Value {
        self.added.push(Added { ty: Type::V128, bits });
        self.homes.add(Home::Constant)
    }

    /// The type of a value of `code`, or of one that selection added.
    #[inline]
    pub fn ty(&self, code: &Instructions, value: Value) -> Type {
        if value.index() < code.len() { code.ty(value) } else { self.added[value.index() - code.len()].ty }
    }

    /// The bits of `value`, if it is a constant vector.
    pub fn vector_constant(&self, function: Function<'_>, value: Value) -> Option<u128> {
        let code: &Instructions = &function.scheduled.code;
        if self.homes[value] != Home::Constant || self.ty(code, value) != Type::V128 {
            return None;
        }
        match value.index().checked_sub(code.len()) {
            Some(number) => Some(self.added[number].bits),
            None => code.constant(value).map(|index| function.unit.vectors.get(index as u32)),
        }
    }

    #[inline]
    pub fn body(&self, block: BlockId) -> &[T::Inst] {
        &self.insts[self.blocks[block].insts.range()]
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> &T::Inst {
        &self.insts[self.blocks[block].insts.end as usize - 1]
    }

    #[inline]
    pub fn list(&self, span: Span) -> &[Operand] {
        &self.operands[span.range()]
    }

    /// What the bare successors of `block` carry.
    #[inline]
    pub fn carried_from(&self, function: &Scheduled, block: BlockId) -> impl Iterator<Item = &Operand> {
        let successors = function.successors(block).iter().map(|&next| &self.blocks[next]);
        successors.filter(|next| next.is_bare).flat_map(|next| self.list(next.outgoing))
    }

    #[inline]
    pub fn site(&self, inst: &Operands) -> Option<Site> {
        self.sites.get(inst.site.index()).copied()
    }

    /// The place of `value` in [`Lir::shared_states`], if it is one.
    #[inline]
    pub fn shared_index(&self, value: Value) -> Option<usize> {
        self.shared_states.binary_search_by(|state| value.cmp(&state.value)).ok()
    }

    /// The arguments of a call, each with its place.
    #[inline]
    pub fn arguments(&self, site: Site) -> impl Iterator<Item = (Operand, Argument)> {
        self.list(site.arguments).iter().copied().zip(self.argument_places[site.places as usize..].iter().copied())
    }

    pub fn argument_registers(&self, site: Site) -> RegSet {
        self.arguments(site).fold(RegSet::EMPTY, |regs, (_, place)| regs | Place::from(place).registers())
    }

    /// Calls `visit` with every value that `inst` reads, but for those that a jump carries.
    #[inline]
    pub fn for_each_use(&self, inst: &Operands, mut visit: impl FnMut(Value)) {
        inst.uses.into_iter().filter(|&value| value != Value::NONE).for_each(&mut visit);
        if let Some(site) = self.site(inst) {
            self.list(site.operands()).iter().for_each(|operand| visit(operand.value));
        }
    }
}
