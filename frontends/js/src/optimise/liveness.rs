//! Which registers are live around each instruction, so that frame states and merges leave out the others.

use super::register_sets::{RegisterSets, Set};
use crate::bytecode::{Handler, Instruction, Pc, Reg, Template};

const NO_HANDLER: u32 = u32::MAX;
/// Each walk carries what is live at a loop into the loops one level further in.
const EXACT_WALKS: u32 = 6;

pub struct Liveness {
    sets: RegisterSets,
    before: Vec<Set>,
    after: Vec<Set>,
    /// The number of each instruction's handler. Empty if the function has none.
    handlers: Vec<u32>,
}

fn innermost_handlers(template: &Template) -> Vec<u32> {
    let mut numbers: Vec<u32> = vec![NO_HANDLER; if template.handlers.is_empty() { 0 } else { template.code.len() }];
    for (number, handler) in template.handlers.iter().enumerate().rev() {
        for pc in (handler.start.0..handler.end.0).map(Pc).filter(|&pc| handler.covers(template, pc)) {
            numbers[pc.index()] = number as u32;
        }
    }
    numbers
}

impl Liveness {
    /// Walks backwards until nothing changes. In a deep nest, what is live at a loop is then taken to be live at all the
    /// loops within it, which may keep a few registers too many and spares a walk for each level.
    pub fn new(template: &Template) -> Liveness {
        let mut liveness = Liveness {
            sets: RegisterSets::new(template.registers),
            before: vec![Set::EMPTY; template.code.len() + 1],
            after: vec![Set::EMPTY; template.code.len()],
            handlers: innermost_handlers(template),
        };
        let mut walks: u32 = 0;
        while liveness.walk(template) {
            walks += 1;
            if walks == EXACT_WALKS {
                liveness.spread_inwards(template);
            }
        }
        liveness
    }

    /// Returns whether more has become live at any loop.
    fn walk(&mut self, template: &Template) -> bool {
        let mut has_grown: bool = false;
        for (position, &instruction) in template.code.iter().enumerate().rev() {
            let mut after: Set = self.gather_after(template, Pc(position as u32));
            if let Instruction::LoopHeader { .. } = instruction {
                after = self.sets.union(after, self.before[position]);
                has_grown |= after != self.before[position];
            }
            let read = instruction.reads(template).into_iter();
            self.before[position] = read.fold(after, |set, register| self.sets.put(set, register, true));
            self.after[position] = after;
        }
        has_grown
    }

    fn spread_inwards(&mut self, template: &Template) {
        let mut around: Vec<(Pc, Set)> = Vec::new();
        for (position, &instruction) in template.code.iter().enumerate() {
            let Instruction::LoopHeader { end } = instruction else { continue };
            while around.pop_if(|(outer_end, _)| outer_end.index() <= position).is_some() {}
            let outer: Set = around.last().map_or(Set::EMPTY, |&(_, live)| live);
            self.before[position] = self.sets.union(self.before[position], outer);
            around.push((end, self.before[position]));
        }
    }

    fn gather_after(&mut self, template: &Template, pc: Pc) -> Set {
        let instruction: Instruction = template.code[pc.index()];
        let successors: [Option<(Pc, [Option<Reg>; 2])>; 3] = [
            instruction
                .falls_through()
                .then(|| (Pc(pc.0 + 1), [instruction.destination(), instruction.second_destination()])),
            instruction.target().map(|target| (target, [None, instruction.second_destination()])),
            self.handler_at(template, pc).map(|handler| (handler.target, [Some(handler.exception), None])),
        ];
        let mut sum: Set = Set::EMPTY;
        for (successor, written) in successors.into_iter().flatten() {
            let needed: Set = (written.into_iter().flatten())
                .fold(self.before[successor.index()], |set, register| self.sets.put(set, register, false));
            sum = self.sets.union(sum, needed);
        }
        // The interpreter may look at the callee at any time.
        self.sets.put(sum, Reg::CALLEE, true)
    }

    /// As [`Template::handler_at`], without a search.
    pub fn handler_at<'t>(&self, template: &'t Template, pc: Pc) -> Option<&'t Handler> {
        template.handlers.get(*self.handlers.get(pc.index())? as usize)
    }

    /// In ascending order.
    pub fn live_before(&self, pc: Pc) -> impl Iterator<Item = Reg> + use<> {
        self.sets.members(self.before[pc.index()]).into_iter()
    }

    #[inline]
    pub fn is_live_before(&self, pc: Pc, register: Reg) -> bool {
        self.sets.contains(self.before[pc.index()], register)
    }

    /// Whether the present value of `register` is needed once the instruction at `pc` has finished or thrown.
    #[inline]
    pub fn is_live_after(&self, pc: Pc, register: Reg) -> bool {
        self.sets.contains(self.after[pc.index()], register)
    }
}
