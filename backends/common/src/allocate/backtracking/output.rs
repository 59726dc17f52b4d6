//! Writes regalloc2's result into the LIR and the [`Allocation`].

use regalloc2::{Edit, Inst, Output, ProgPoint};
use shoreline_ir_core::{Table, Value};

use super::input::{Destination, Input, Meaning};
use crate::allocate::parallel_copy::ParallelCopy;
use crate::allocate::{Allocation, Move, Place, Size};
use crate::lir::{Home, LEFT, Lir, Operands};
use crate::registers::{Reg, RegSet};
use crate::{Allocated, Function, Instruction, Role, Target};

pub fn apply<T: Target>(
    function: Function<'_>,
    input: &Input,
    output: &Output,
    copy: &mut ParallelCopy,
    lir: &mut Lir<T>,
    allocation: &mut Allocation,
) {
    let first_slot: u32 = lir.outgoing_words.next_multiple_of(1 + u32::from(lir.has_vectors));
    let place = |found: &regalloc2::Allocation| match found.as_reg() {
        Some(preg) => Place::Reg(Reg(preg.hw_enc() as u8)),
        None => Place::Stack(first_slot + found.as_stack().expect("everything is allocated").index() as u32),
    };
    allocation.stack_words = first_slot + output.num_spillslots as u32;
    allocation.locates_phis = false;
    allocation.slots.reset(lir.homes.len(), u32::MAX);
    allocation.move_starts.clear();
    allocation.move_starts.push(0);
    copy.reserve(allocation.stack_words);
    let mut moves: Vec<Move> = std::mem::take(&mut allocation.moves);
    moves.clear();

    let mut edits = output.edits.iter().peekable();
    for (number, step) in input.steps.iter().enumerate() {
        // An edit after one instruction is a move before the next. It does not say how wide its value is.
        while let Some((_, Edit::Move { from, to })) =
            edits.next_if(|(at, _)| *at <= ProgPoint::before(Inst::new(number)))
        {
            let (to, from): (Place, Place) = (place(to), place(from));
            let may_be_vector: bool = lir.has_vectors && !((to.registers() | from.registers()) & T::FLOAT).is_empty();
            moves.push(Move::Copy { to, from, size: if may_be_vector { Size::Vector } else { Size::Word } });
        }
        let places = output.inst_allocs(Inst::new(number)).iter().map(place);
        match step.meaning {
            Meaning::Make(from, size) => moves.extend(places.map(|to| Move::Copy { to, from, size })),
            Meaning::Parameters(count) => {
                for (inst, place) in lir.insts[..count].iter_mut().zip(places) {
                    inst.out = register(place);
                    allocation.move_starts.push(0);
                }
            }
            Meaning::Inst(position) => {
                let destinations = input.destinations[step.operands.range()].iter().copied();
                locate(lir, position, destinations.zip(places), &mut allocation.slots);
                let inst: &T::Inst = &lir.insts[position];
                if inst.role() == Role::Call {
                    copy.pass_arguments(lir.sites[inst.site], &Allocated { function, lir, allocation }, &mut moves);
                }
                allocation.move_starts.push(moves.len() as u32);
            }
        }
    }
    allocation.written = written(lir, &moves);
    allocation.moves = moves;
}

#[inline]
fn register(place: Place) -> Reg {
    if let Place::Reg(reg) = place { reg } else { Reg::NONE }
}

/// Gives every operand of the instruction at `position` its register or its slot.
fn locate<T: Target>(
    lir: &mut Lir<T>,
    position: usize,
    found: impl Iterator<Item = (Destination, Place)>,
    slots: &mut Table<Value, u32>,
) {
    let site = lir.site(&lir.insts[position]);
    let Lir { insts, operands, homes, .. } = lir;
    let is_undoable: bool = insts[position].can_be_undone();
    let inst: &mut Operands = &mut insts[position];
    // regalloc2 gives a value one slot, however it splits it.
    let mut settle = |value: Value, place: Place| {
        if let Place::Stack(word) = place {
            slots[value] = word;
        }
        register(place)
    };
    for (destination, place) in found {
        match destination {
            Destination::Use { slot } => inst.regs[slot] = settle(inst.uses[slot], place),
            Destination::Listed { index } => operands[index].reg = settle(operands[index].value, place),
            Destination::Out => inst.out = register(place),
            Destination::Temp => inst.temp = register(place),
        }
    }

    // The rest are those that regalloc2 was not told of.
    for (&value, reg) in
        inst.uses.iter().zip(&mut inst.regs).filter(|(value, reg)| **value != Value::NONE && !reg.is_some())
    {
        if let Home::Pinned(pinned) = homes[value] {
            *reg = pinned;
        }
    }
    for operand in site.map_or(&mut [][..], |site| &mut operands[site.operands().range()]) {
        match homes[operand.value] {
            Home::Pinned(pinned) => operand.reg = pinned,
            Home::Slot if is_undoable && operand.value == inst.uses[LEFT] && inst.out == inst.regs[LEFT] => {
                operand.reg = inst.out;
            }
            Home::Slot | Home::Constant => {}
        }
    }
}

fn written<T: Target>(lir: &Lir<T>, moves: &[Move]) -> RegSet {
    let mut written = RegSet::EMPTY;
    for inst in &lir.insts {
        written |= inst.destroyed() | RegSet::only(inst.out) | RegSet::only(inst.temp);
    }
    for &step in moves {
        written |= match step {
            Move::Copy { to, .. } => to.registers(),
            Move::Swap(a, b, _) => a.registers() | b.registers(),
        };
    }
    written
}
