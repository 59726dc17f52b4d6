//! Which registers are live before each instruction, so that frame states and merges leave out the others.

use crate::bytecode::{Instruction, Pc, Reg, Template};

pub struct Liveness {
    /// The length of each instruction's bit set.
    words: usize,
    bits: Vec<u64>,
}

fn insert(set: &mut [u64], register: Reg) {
    set[register.index() / 64] |= 1 << (register.index() % 64);
}

fn members(set: &[u64]) -> impl Iterator<Item = Reg> {
    set.iter().zip((0..).step_by(64)).flat_map(|(&word, base): (_, u32)| {
        let remaining = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        remaining.take_while(|&rest| rest != 0).map(move |rest| Reg((base + rest.trailing_zeros()) as u16))
    })
}

impl Liveness {
    /// Walks backwards until nothing changes: once, and once more for each level of loops.
    pub fn new(template: &Template) -> Liveness {
        let words = usize::from(template.registers).div_ceil(64);
        let mut liveness = Liveness { words, bits: vec![0; words * (template.code.len() + 1)] };
        let mut set = vec![0; words];
        loop {
            let mut again = false;
            for (position, &instruction) in template.code.iter().enumerate().rev() {
                liveness.gather_after(template, Pc(position as u32), &mut set);
                instruction.reads(template).into_iter().for_each(|register| insert(&mut set, register));
                let before = &mut liveness.bits[position * words..][..words];
                again |= matches!(instruction, Instruction::LoopHeader { .. }) && *before != *set;
                before.copy_from_slice(&set);
            }
            if !again {
                return liveness;
            }
        }
    }

    fn before(&self, pc: Pc) -> &[u64] {
        &self.bits[pc.index() * self.words..][..self.words]
    }

    fn gather_after(&self, template: &Template, pc: Pc, set: &mut [u64]) {
        let instruction = template.code[pc.index()];
        set.fill(0);
        let successors = [
            instruction
                .falls_through()
                .then(|| (Pc(pc.0 + 1), [instruction.destination(), instruction.second_destination()])),
            instruction.target().map(|target| (target, [None, instruction.second_destination()])),
            template.handler_at(pc).map(|handler| (handler.target, [Some(handler.exception), None])),
        ];
        for (successor, written) in successors.into_iter().flatten() {
            for (word, (sum, &live)) in set.iter_mut().zip(self.before(successor)).enumerate() {
                let here = written.iter().flatten().filter(|register| register.index() / 64 == word);
                *sum |= here.fold(live, |live, register| live & !(1 << (register.index() % 64)));
            }
        }
        // The interpreter may look at the callee at any time.
        insert(set, Reg::CALLEE);
    }

    pub fn live_before(&self, pc: Pc) -> impl Iterator<Item = Reg> {
        members(self.before(pc))
    }

    /// The registers whose present values are needed once the instruction at `pc` has finished or thrown.
    pub fn live_after(&self, template: &Template, pc: Pc) -> Vec<Reg> {
        let mut set = vec![0; self.words];
        self.gather_after(template, pc, &mut set);
        members(&set).collect()
    }
}
