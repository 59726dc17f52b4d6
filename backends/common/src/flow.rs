//! What the backend estimates about control flow: the loops, how often each block runs, and which blocks are cold.
//!
//! It is all derived from `Scheduled`, so that neither middle end can hand over better hints than the other.

use shoreline_ir_core::{BlockId, Likelihood, Opcode, Scheduled, Table};

/// How often a loop is assumed to repeat.
const TRIP_COUNT: f32 = 8.0;
/// How much less often a cold successor runs than another.
const COLD_SHARE: f32 = 1.0 / 256.0;
/// Estimates stay in this range, so that sums of them keep some precision.
const FREQUENCY_RANGE: (f32, f32) = (1e-6, 1e7);

#[derive(Clone, Copy, Debug)]
pub struct BlockFlow {
    /// The header of the innermost loop that can repeat from here: the block itself for a header.
    pub header: BlockId,
    /// For a header, the header of the loop around it.
    pub parent: BlockId,
    /// Runs for each call of the function.
    pub frequency: f32,
    /// For a block that ends in `Goto`, its number among the predecessors of the target.
    pub edge: u32,
    pub is_cold: bool,
    pub has_inner_loop: bool,
    /// Every path from here traps, throws or deoptimises before it meets a loop.
    is_doomed: bool,
    /// For a header, the number of edges that leave from its own blocks.
    exits: u32,
    /// Union-find link towards the outermost loop found so far.
    outermost: BlockId,
}

#[derive(Default)]
pub struct Flow {
    pub blocks: Table<BlockId, BlockFlow>,
    worklist: Vec<BlockId>,
}

impl Flow {
    pub fn analyse(&mut self, function: &Scheduled) {
        self.blocks.clear();
        self.blocks.extend(function.blocks().map(|block| BlockFlow {
            header: BlockId::NONE,
            parent: BlockId::NONE,
            frequency: 0.0,
            edge: 0,
            is_cold: true,
            has_inner_loop: false,
            is_doomed: false,
            exits: 0,
            outermost: block,
        }));
        for block in function.blocks().rev() {
            let terminator: Opcode = function.code.opcode(function.terminator(block));
            self.blocks[block].is_doomed = terminator != Opcode::Return
                && !terminator.is_tail_call()
                && function.successors(block).iter().all(|&next| next > block && self.blocks[next].is_doomed);
            for (edge, &predecessor) in function.predecessors(block).iter().enumerate() {
                self.blocks[predecessor].edge = edge as u32;
            }
            if let Some(latch) = function.back_edge(block) {
                self.collect_loop(function, block, latch);
            }
        }
        self.estimate(function);
    }

    /// Walks back from the latch. Inner loops are known already and are stepped over, so all loops take linear time.
    fn collect_loop(&mut self, function: &Scheduled, header: BlockId, latch: BlockId) {
        self.blocks[header].header = header;
        self.worklist.push(latch);
        while let Some(mut block) = self.worklist.pop() {
            while self.blocks[block].outermost != block {
                let above = self.blocks[self.blocks[block].outermost].outermost;
                self.blocks[block].outermost = above;
                block = above;
            }
            if block == header {
                continue;
            }
            self.blocks[block].outermost = header;
            if self.blocks[block].header == block {
                self.blocks[block].parent = header;
                self.blocks[header].has_inner_loop = true;
            } else {
                self.blocks[block].header = header;
            }
            self.worklist.extend(function.predecessors(block).iter().filter(|&&predecessor| predecessor < block));
        }
    }

    /// Whether the edge from a branch to `successor` leaves the branch's loop.
    fn is_exit(&self, block: BlockId, successor: BlockId) -> bool {
        self.blocks[block].header != self.blocks[successor].header
    }

    fn estimate(&mut self, function: &Scheduled) {
        for block in function.blocks() {
            if let [predecessor] = *function.predecessors(block)
                && self.is_exit(predecessor, block)
                && !self.blocks[block].is_doomed
                && !is_landing(function, predecessor, block)
            {
                let header = self.blocks[predecessor].header;
                self.blocks[header].exits += 1;
            }
        }
        let entry = &mut self.blocks[BlockId(0)];
        (entry.frequency, entry.is_cold) = (1.0, false);
        for block in function.blocks() {
            let flow = &mut self.blocks[block];
            if flow.header == block {
                (flow.frequency, flow.is_cold) = (flow.frequency * TRIP_COUNT, false);
            }
            flow.frequency = flow.frequency.clamp(FREQUENCY_RANGE.0, FREQUENCY_RANGE.1);
            let BlockFlow { frequency, is_cold, .. } = *flow;
            match *function.successors(block) {
                [] => {}
                [next] if next <= block => {}
                [next] => {
                    self.blocks[next].frequency += frequency;
                    self.blocks[next].is_cold &= is_cold;
                }
                _ => self.divide(function, block),
            }
        }
    }

    /// Shares a branch's frequency among its successors. The exits of a loop share the frequency of its entry.
    fn divide(&mut self, function: &Scheduled, block: BlockId) {
        let BlockFlow { frequency, is_cold, is_doomed, header, .. } = self.blocks[block];
        let terminator = function.code.operator(function.terminator(block));
        let unlikely: Option<usize> = match (terminator.opcode == Opcode::Branch).then(|| terminator.likelihood()) {
            Some(Likelihood::Unlikely | Likelihood::UnlikelyCheck) => Some(0),
            Some(Likelihood::Likely | Likelihood::LikelyCheck) => Some(1),
            Some(Likelihood::Unknown) | None => (terminator.opcode == Opcode::Catch).then_some(1),
        };
        let successors = function.successors(block);
        let mut ordinary = 0.0;
        for (number, &next) in successors.iter().enumerate() {
            let is_rare = Some(number) == unlikely || (self.blocks[next].is_doomed && !is_doomed);
            self.blocks[next].is_cold = is_cold || is_rare;
            if is_rare {
                self.blocks[next].frequency = frequency * COLD_SHARE;
            } else if self.is_exit(block, next) {
                let header = &self.blocks[header];
                self.blocks[next].frequency = frequency.min(header.frequency / TRIP_COUNT / header.exits.max(1) as f32);
            } else {
                ordinary += 1.0;
            }
        }
        for &next in successors {
            if self.blocks[next].frequency == 0.0 {
                self.blocks[next].frequency = frequency / ordinary;
            }
        }
    }
}

/// Whether only an exception takes the edge from `block` to `successor`.
fn is_landing(function: &Scheduled, block: BlockId, successor: BlockId) -> bool {
    function.code.opcode(function.terminator(block)) == Opcode::Catch && function.successors(block)[1] == successor
}
