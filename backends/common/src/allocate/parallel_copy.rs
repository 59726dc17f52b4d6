//! The move resolver: orders copies that should happen all at once, in linear time.
//!
//! A copy is ready when no other still reads its target. What remains when none is ready are disjoint cycles, and a
//! cycle of `n` places takes `n - 1` swaps.
//!
//! The swaps pass one value through every place of its cycle. A slot for a scalar has no room for a vector, so that
//! value is a scalar if the cycle has one.

use super::{Move, Place, Size};
use crate::lir::Site;
use crate::registers::Reg;
use crate::{Allocated, Target};

/// Past the end of any list of copies, so that looking it up finds none.
const NO_COPY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    /// The copies that have yet to read this place.
    readers: u32,
    /// The copy that has yet to write it.
    writer: u32,
}

#[derive(Clone, Copy)]
struct Request {
    to: Place,
    from: Place,
    size: Size,
}

#[derive(Default)]
pub struct ParallelCopy {
    copies: Vec<Request>,
    /// One for all constants, then the registers, then the stack. Between sequences none has a reader or a writer.
    nodes: Vec<Node>,
}

#[inline]
fn node(place: Place) -> usize {
    match place {
        Place::Constant(_) => 0,
        Place::Reg(reg) => 1 + reg.index(),
        Place::Stack(word) => 1 + Reg::COUNT + word as usize,
    }
}

impl ParallelCopy {
    pub fn reserve(&mut self, stack_words: u32) {
        self.nodes.resize(node(Place::Stack(stack_words)), Node { readers: 0, writer: NO_COPY });
    }

    #[inline]
    pub fn add(&mut self, to: Place, from: Place, size: Size) {
        if to != from {
            self.copies.push(Request { to, from, size });
        }
    }

    /// Appends the moves that bring the arguments of a call to their places.
    #[inline]
    pub fn pass_arguments<T: Target>(&mut self, site: Site, allocated: &Allocated<'_, T>, moves: &mut Vec<Move>) {
        let Allocated { function, lir, allocation } = *allocated;
        for (operand, to) in lir.arguments(site) {
            let size: Size = Size::of(function.scheduled.code.ty(operand.value));
            self.add(to.into(), allocation.place(lir, operand.value, operand.reg), size);
        }
        self.sequence(moves);
    }

    /// Appends the copies added since the last call to `moves`.
    #[inline]
    pub fn sequence(&mut self, moves: &mut Vec<Move>) {
        // Mostly no copy reads what an earlier one wrote, and the order can stay. All of the stack counts as one place.
        let summary = |place: Place| -> u64 {
            match place {
                Place::Reg(reg) => 1 << reg.index(),
                Place::Stack(_) => 1 << Reg::NONE.index(),
                Place::Constant(_) => 0,
            }
        };
        let (start, mut written, mut is_in_order): (usize, u64, bool) = (moves.len(), 0, true);
        moves.extend(self.copies.iter().map(|&Request { to, from, size }| {
            is_in_order &= written & summary(from) == 0;
            written |= summary(to);
            Move::Copy { to, from, size }
        }));
        if !is_in_order {
            moves.truncate(start);
            self.reorder(moves);
        }
        self.copies.clear();
    }

    #[inline(never)]
    fn reorder(&mut self, moves: &mut Vec<Move>) {
        for (number, &Request { to, from, .. }) in (0..).zip(&self.copies) {
            debug_assert_eq!(self.nodes[node(to)].writer, NO_COPY, "two copies to {to:?}");
            self.nodes[node(to)].writer = number;
            self.nodes[node(from)].readers += 1;
        }
        let start: usize = moves.len();
        for &Request { to: mut target, .. } in &self.copies {
            while let Node { readers: 0, writer } = self.nodes[node(target)]
                && let Some(&Request { to, from, size }) = self.copies.get(writer as usize)
            {
                moves.push(Move::Copy { to, from, size });
                self.nodes[node(to)].writer = NO_COPY;
                self.nodes[node(from)].readers -= 1;
                target = from;
            }
        }
        if moves.len() - start < self.copies.len() {
            self.break_cycles(moves);
        }
    }

    fn break_cycles(&mut self, moves: &mut Vec<Move>) {
        let copies = || self.copies.iter();
        for &Request { from: first, .. } in copies().filter(|copy| copy.size != Size::Vector).chain(copies()) {
            let mut target = first;
            while let Some(&Request { to, from, size }) = self.copies.get(self.nodes[node(target)].writer as usize) {
                self.nodes[node(to)] = Node { readers: 0, writer: NO_COPY };
                if from != first {
                    moves.push(Move::Swap(to, from, size));
                }
                target = from;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use shoreline_ir_core::Value;

    use super::*;

    /// Every way to fill four places from those and a constant: chains, fans, cycles, and stack to stack.
    #[test]
    fn every_small_parallel_copy_is_sequenced_without_extra_moves() {
        let places =
            [Place::Reg(Reg(0)), Place::Reg(Reg(1)), Place::Stack(0), Place::Stack(1), Place::Constant(Value(0))];
        let mut copy = ParallelCopy::default();
        copy.reserve(2);
        for choice in 0..5usize.pow(4) {
            let copies = [0, 1, 2, 3].map(|to: usize| (places[to], places[choice / 5usize.pow(to as u32) % 5]));
            let mut moves = Vec::new();
            copies.iter().for_each(|&(to, from)| copy.add(to, from, Size::Word));
            copy.sequence(&mut moves);

            let mut origins: HashMap<Place, Place> = places.iter().map(|&place| (place, place)).collect();
            for &step in &moves {
                match step {
                    Move::Copy { to, from, .. } => origins.extend([(to, origins[&from])]),
                    Move::Swap(a, b, _) => origins.extend([(a, origins[&b]), (b, origins[&a])]),
                }
            }
            assert!(copies.iter().all(|(to, from)| origins[to] == *from), "{copies:?} became {moves:?}");
            assert!(moves.len() <= copies.iter().filter(|(to, from)| to != from).count());
        }
    }

    #[test]
    fn a_vector_never_passes_through_the_slot_of_a_scalar() {
        let (first, second, slot) = (Place::Reg(Reg(16)), Place::Reg(Reg(17)), Place::Stack(0));
        let mut cycle = [(first, slot, Size::Word), (slot, second, Size::Word), (second, first, Size::Vector)];
        let mut copy = ParallelCopy::default();
        copy.reserve(1);
        for _ in 0..cycle.len() {
            cycle.rotate_left(1);
            cycle.iter().for_each(|&(to, from, size)| copy.add(to, from, size));
            let (mut moves, mut vector) = (Vec::new(), first);
            copy.sequence(&mut moves);
            for step in moves {
                let Move::Swap(a, b, size) = step else { panic!("{step:?} is no swap") };
                if step.reads(vector) {
                    assert!(size == Size::Vector && !step.reads(slot), "{step:?}");
                    vector = if a == vector { b } else { a };
                }
            }
            assert_eq!(vector, second);
        }
    }
}
