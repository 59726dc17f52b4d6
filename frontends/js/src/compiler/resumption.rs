//! Turns the body of a coroutine into an ordinary function, which keeps its registers in the frame between calls.
//!
//! ```text
//!                                  if state == 1 { restore what is live at R; goto R }
//!                                  restore what is live at the start
//! A; suspend v; R: B        =>     A; save what is live at R; return v; R: B
//! ```
//!
//! Each register has one slot. One that the body never writes is saved only once, by the outer function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::coroutines::Suspensions;
use crate::bytecode::*;
use crate::optimise::Liveness;

/// What the outer function needs to know of the frame.
pub struct FrameLayout {
    pub slots: u32,
    /// The registers that it must save, with their slots.
    pub initial: Vec<(Reg, u32)>,
}

/// A position at which the body can go on, and the registers that are live there, with their slots.
struct Entry {
    pc: Pc,
    registers: Vec<(Reg, u32)>,
}

/// `body` has its placeholders where `suspensions` says.
pub fn make_resumable(body: &mut Template, suspensions: &Suspensions) -> FrameLayout {
    let (frame, liveness) = (suspensions.frame, Liveness::new(body));
    let mut slots: FxHashMap<Reg, u32> = FxHashMap::default();
    let mut entry = |pc: Pc| {
        let is_saved = |&register: &Reg| ![Reg::CALLEE, frame].contains(&register) && (pc.0 > 0 || register < frame);
        let with_slot = |register: Reg| {
            let next: u32 = frame_slot::REGISTERS + slots.len() as u32;
            (register, *slots.entry(register).or_insert(next))
        };
        Entry { pc, registers: liveness.live_before(pc).filter(is_saved).map(with_slot).collect() }
    };
    let resumed = suspensions.points.iter().map(|point| Pc(point.0 + 1));
    let entries: Vec<Entry> = [Pc(0)].into_iter().chain(resumed).map(&mut entry).collect();

    let mut dispatch = Dispatch { frame, slot: TypeSlot(body.slots.types), code: Vec::new() };
    body.slots.types += 1;
    dispatch.code.push(Instruction::LoadScope { dst: frame });
    dispatch.restore(frame.plus(1), frame_slot::STATE);
    dispatch.choose(0, &entries);
    append_body(dispatch.code, body, frame, &entries[1..]);
    FrameLayout { slots: frame_slot::REGISTERS + slots.len() as u32, initial: entries[0].registers.clone() }
}

/// The start of the new code. Its `Jump`s go to positions of the old code.
struct Dispatch {
    frame: Reg,
    /// All of its comparisons share this, so that none is taken never to run.
    slot: TypeSlot,
    code: Vec<Instruction>,
}

impl Dispatch {
    fn restore(&mut self, dst: Reg, index: u32) {
        self.code.push(Instruction::GetScoped { dst, scope: self.frame, depth: 0, index, immutable: false });
    }

    /// A binary search among `entries`, the first of which is for the state `first`.
    fn choose(&mut self, first: usize, entries: &[Entry]) {
        if let [only] = entries {
            only.registers.iter().for_each(|&(register, index)| self.restore(register, index));
            return self.code.push(Instruction::Jump { target: only.pc });
        }
        let (lower, upper) = entries.split_at(entries.len() / 2);
        let (left, right, slot) = (self.frame.plus(1), self.frame.plus(2), self.slot);
        let branch =
            |target: Pc| Instruction::JumpIfCompare { op: CompareOp::Less, expected: false, left, right, target, slot };
        self.code.extend([Instruction::LoadInt { dst: right, value: (first + lower.len()) as i32 }, branch(Pc(0))]);
        let position: usize = self.code.len() - 1;
        self.choose(first, lower);
        self.code[position] = branch(Pc(self.code.len() as u32));
        self.choose(first + lower.len(), upper);
    }
}

/// Replaces the code of `body` by `code` and then itself, with a save and a return before each of the `resumed`.
fn append_body(mut code: Vec<Instruction>, body: &mut Template, frame: Reg, resumed: &[Entry]) {
    let results =
        body.code.iter().flat_map(|instruction| [instruction.destination(), instruction.second_destination()]);
    let written: FxHashSet<Reg> =
        results.flatten().chain(body.handlers.iter().map(|handler| handler.exception)).collect();
    let (prefix, mut resumed) = (code.len(), resumed.iter().peekable());
    let mut moved: Vec<Pc> = Vec::with_capacity(body.code.len() + 1);
    for &instruction in &body.code {
        moved.push(Pc(code.len() as u32));
        match (resumed.next_if(|entry| entry.pc.index() == moved.len()), instruction) {
            (Some(entry), Instruction::Move { src, .. }) => {
                let changed = entry.registers.iter().filter(|(register, _)| written.contains(register));
                code.extend(changed.map(|&(src, index)| Instruction::SetScoped { src, scope: frame, depth: 0, index }));
                code.push(Instruction::Return { src });
            }
            _ => code.push(instruction),
        }
    }
    moved.push(Pc(code.len() as u32));

    let is_old =
        |index: usize, instruction: &Instruction| index >= prefix || matches!(instruction, Instruction::Jump { .. });
    let jumps = code.iter_mut().enumerate().filter(|(index, instruction)| is_old(*index, instruction));
    let handlers =
        body.handlers.iter_mut().flat_map(|handler| [&mut handler.start, &mut handler.end, &mut handler.target]);
    let lines = body.lines.iter_mut().chain(&mut body.columns).map(|(start, _)| start);
    for position in jumps.filter_map(|(_, instruction)| instruction.position_mut()).chain(handlers).chain(lines) {
        *position = moved[position.index()];
    }
    body.code = code;
}
