//! Turns the scan's transfers, the stores after definitions and the arguments of calls into one sequence of moves.

use shoreline_ir_core::{Table, Value};

use super::{Insertion, Located, Transfer, Transfers};
use crate::allocate::liveness::Interval;
use crate::allocate::parallel_copy::ParallelCopy;
use crate::allocate::{Allocation, Move, Place, Size};
use crate::lir::Lir;
use crate::registers::Reg;
use crate::{Allocated, Function, Instruction, Role, Target};

pub(super) fn resolve<T: Target>(
    function: Function<'_>,
    lir: &Lir<T>,
    values: &Table<Value, Interval>,
    transfers: &Transfers,
    copy: &mut ParallelCopy,
    allocation: &mut Allocation,
) {
    let (mut moves, mut starts) = (std::mem::take(&mut allocation.moves), std::mem::take(&mut allocation.move_starts));
    moves.clear();
    starts.clear();
    copy.reserve(allocation.stack_words);
    let place = |Located { value, reg }: Located| allocation.place(lir, value, reg);
    let size = |value: Value| Size::of(lir.ty(&function.scheduled.code, value));
    let is_needed =
        |transfer: &&Transfer| transfer.to.reg.is_some() || !values[transfer.to.value].is_stored_at_definition;
    let store = |value: Value, reg: Reg| {
        let is_stored = values.get(value.0 as usize).is_some_and(|interval| interval.is_stored_at_definition);
        is_stored.then(|| Move::Copy {
            to: place(Located { value, reg: Reg::NONE }),
            from: Place::Reg(reg),
            size: size(value),
        })
    };
    let has_spills = !transfers.spilled.is_empty();
    let mut pending = transfers.within_blocks.iter().peekable();
    for (block, body) in lir.blocks.ids().zip(lir.blocks.iter()) {
        starts.push(moves.len() as u32);
        moves.extend(lir.list(body.incoming).iter().filter_map(|phi| store(phi.value, phi.reg)));
        for (position, inst) in (body.insts.start..).zip(&lir.insts[body.insts.range()]) {
            while let Some(Insertion { transfer, .. }) = pending.next_if(|next| next.position == position) {
                if is_needed(&transfer) {
                    let Transfer { to, from } = *transfer;
                    moves.push(Move::Copy { to: place(to), from: place(from), size: size(from.value) });
                }
            }
            if inst.role() == Role::Call {
                copy.pass_arguments(lir.sites[inst.site], &Allocated { function, lir, allocation }, &mut moves);
            }
            if position + 1 < body.insts.end {
                starts.push(moves.len() as u32);
                if has_spills {
                    moves.extend(store(inst.def, inst.out));
                }
            }
        }
        for &Transfer { to, from } in transfers.on_edges[transfers.edges[block].range()].iter().filter(is_needed) {
            copy.add(place(to), place(from), size(from.value));
        }
        copy.sequence(&mut moves);
    }
    starts.push(moves.len() as u32);
    (allocation.moves, allocation.move_starts) = (moves, starts);
}
