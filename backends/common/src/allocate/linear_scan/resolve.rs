//! Turns the scan's transfers, the stores after definitions and the arguments of calls into one sequence of moves.
//!
//! Each of those is listed in order of position, so the lists are merged and no instruction without moves is looked at.

use std::iter::Peekable;
use std::slice::Iter;

use shoreline_ir_core::{BlockId, Table, Value};

use super::{Insertion, Located, Transfer, Transfers};
use crate::allocate::liveness::Interval;
use crate::allocate::parallel_copy::ParallelCopy;
use crate::allocate::{Allocation, Move, Place, Size};
use crate::flow::BlockFlow;
use crate::lir::{Home, Lir, Span};
use crate::registers::{Reg, RegSet};
use crate::{Allocated, Function, Instruction, Role, Target};

/// The most moves that are made before a branch instead of on one of its edges, and how often that edge must be taken.
const MOST_RISING: usize = 2;
const RISING_SHARE: f32 = 0.4;

struct Resolver<'a, T: Target> {
    allocated: Allocated<'a, T>,
    values: &'a Table<Value, Interval>,
    insertions: Peekable<Iter<'a, Insertion>>,
    /// The position before which each store after a definition goes, and its value.
    stores: Peekable<Iter<'a, (u32, Value)>>,
    copy: &'a mut ParallelCopy,
    moves: Vec<Move>,
    /// After the entry of each instruction with moves, where those end. The others are zero.
    ends: Vec<u32>,
}

pub(super) fn resolve<T: Target>(
    function: Function<'_>,
    lir: &Lir<T>,
    values: &Table<Value, Interval>,
    transfers: &mut Transfers,
    copy: &mut ParallelCopy,
    allocation: &mut Allocation,
) {
    let (mut moves, mut ends) = (std::mem::take(&mut allocation.moves), std::mem::take(&mut allocation.move_starts));
    moves.clear();
    ends.clear();
    ends.resize(lir.insts.len() + 1, 0);
    copy.reserve(allocation.stack_words);
    let Transfers { within_blocks, on_edges, edges, spilled, stores } = transfers;
    let stored = spilled.iter().map(|&value| (&values[value], value)).filter(|(it, _)| it.is_stored_at_definition);
    stores.clear();
    stores.extend(stored.map(|(interval, value)| (interval.start + u32::from(!interval.is_phi), value)));
    let mut resolver = Resolver {
        allocated: Allocated { function, lir, allocation },
        values,
        insertions: within_blocks.iter().peekable(),
        stores: stores.iter().peekable(),
        copy,
        moves,
        ends,
    };
    for (block, body) in lir.blocks.ids().zip(lir.blocks.iter()) {
        let (mut edge, unused): (BlockId, RegSet) = (block, edges[block].unused);
        if edges[block].has_busy_successor {
            let transfers = |next: BlockId| &on_edges[edges[next].transfers.range()];
            let [first, second] = *function.scheduled.successors(block) else { continue };
            let can_rise =
                |next: &BlockId| lir.blocks[*next].is_bare && resolver.can_rise(block, *next, transfers(*next), unused);
            let Some(next) = [first, second].into_iter().find(can_rise) else { continue };
            edge = next;
        }
        if !edges[edge].transfers.is_empty() {
            let transfers: Span = std::mem::take(&mut edges[edge].transfers);
            resolver.insert_up_to(body.insts.end - 1);
            resolver.edge(&on_edges[transfers.range()], unused);
            resolver.note_moves(body.insts.end - 1);
        }
    }
    resolver.insert_up_to(u32::MAX);
    let Resolver { moves, mut ends, .. } = resolver;
    let mut latest: u32 = 0;
    for end in &mut ends {
        latest = latest.max(*end);
        *end = latest;
    }
    (allocation.moves, allocation.move_starts) = (moves, ends);
}

impl<T: Target> Resolver<'_, T> {
    #[inline]
    fn place(&self, Located { value, reg }: Located) -> Place {
        self.allocated.allocation.place(self.allocated.lir, value, reg)
    }

    #[inline]
    fn size(&self, value: Value) -> Size {
        Size::of(self.allocated.lir.ty(&self.allocated.function.scheduled.code, value))
    }

    #[inline]
    fn is_needed(&self, transfer: Transfer) -> bool {
        transfer.to.reg.is_some() || !self.values[transfer.to.value].is_stored_at_definition
    }

    #[inline]
    fn note_moves(&mut self, position: u32) {
        self.ends[position as usize + 1] = self.moves.len() as u32;
    }

    fn push(&mut self, Transfer { to, from }: Transfer) {
        self.moves.push(Move::Copy { to: self.place(to), from: self.place(from), size: self.size(from.value) });
    }

    #[inline]
    fn store_up_to(&mut self, last: u32) {
        while let Some(&(position, value)) = self.stores.next_if(|&&(position, _)| position <= last) {
            self.push(Transfer::of(value, Reg::NONE, self.values[value].first_reg));
            self.note_moves(position);
        }
    }

    /// Makes all moves before the instructions up to `last`, but for those of an edge.
    fn insert_up_to(&mut self, last: u32) {
        while let Some(&Insertion { position, transfer }) = self.insertions.next_if(|next| next.position <= last) {
            self.store_up_to(position);
            match transfer {
                Some(transfer) if self.is_needed(transfer) => self.push(transfer),
                Some(_) => {}
                None => {
                    let lir: &Lir<T> = self.allocated.lir;
                    let site = lir.sites[lir.insts[position as usize].site];
                    self.copy.pass_arguments(site, &self.allocated, &mut self.moves);
                }
            }
            self.note_moves(position);
        }
        self.store_up_to(last);
    }

    /// Whether the `transfers` of the bare block `edge` had better be made before the branch that ends `fork`. The other
    /// way then makes them in vain, but the block vanishes, and a jump with it. No successor needs the `unused` registers.
    #[inline]
    fn can_rise(&self, fork: BlockId, edge: BlockId, transfers: &[Transfer], unused: RegSet) -> bool {
        let Allocated { function, lir, .. } = self.allocated;
        if !(1..=MOST_RISING).contains(&transfers.len()) {
            return false;
        }
        let (branch, flow): (&T::Inst, &BlockFlow) = (lir.terminator(fork), &function.flow.blocks[edge]);
        let free: RegSet =
            branch.regs.into_iter().chain([branch.temp]).fold(unused, |free, reg| free - RegSet::only(reg));
        // Jump threading does better with a constant that decides the next branch.
        let next: &T::Inst = lir.terminator(flow.join);
        let may_decide = |phi: Value| match next.deciding_operand() {
            Some(slot) => next.uses[slot] == phi,
            None => next.role() == Role::Goto && lir.body(flow.join).len() == 1,
        };
        branch.role() == Role::Branch
            && flow.frequency >= function.flow.blocks[fork].frequency * RISING_SHARE
            && transfers.iter().all(|&Transfer { to, from }| {
                let is_constant: bool = lir.homes[from.value] == Home::Constant;
                free.contains(to.reg) && if is_constant { !may_decide(to.value) } else { from.reg.is_some() }
            })
    }

    /// A copy within the stack goes through one of the `unused` registers if it can, which is quicker than the scratch one.
    fn edge(&mut self, transfers: &[Transfer], mut unused: RegSet) {
        let mut stays_in_stack: bool = false;
        for &transfer in transfers {
            if self.is_needed(transfer) {
                let (to, from): (Place, Place) = (self.place(transfer.to), self.place(transfer.from));
                unused.remove(transfer.from.reg);
                stays_in_stack |= matches!((to, from), (Place::Stack(to), Place::Stack(from)) if to != from);
                self.copy.add(to, from, self.size(transfer.from.value));
            }
        }
        let start: usize = self.moves.len();
        self.copy.sequence(&mut self.moves);
        if let Some(spare) = (unused & T::GENERAL).first().filter(|_| stays_in_stack).map(Place::Reg) {
            for step in self.moves.split_off(start) {
                match step {
                    Move::Copy { to: to @ Place::Stack(_), from: from @ Place::Stack(_), size }
                        if size != Size::Vector =>
                    {
                        self.moves.extend([Move::Copy { to: spare, from, size }, Move::Copy { to, from: spare, size }]);
                    }
                    _ => self.moves.push(step),
                }
            }
        }
    }
}
