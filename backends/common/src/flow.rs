//! What the backend estimates about control flow: the loops, how often each block runs, and which blocks are cold.
//!
//! It is all derived from `Scheduled`, so that neither middle end can hand over better hints than the other.

use shoreline_ir_core::{BlockId, Id, Likelihood, Opcode, Scheduled, Table};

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
    /// For a header, the block that jumps back to it.
    pub latch: BlockId,
    /// The merge or loop header that the block jumps to, if it does.
    pub join: BlockId,
    /// Runs for each call of the function.
    pub frequency: f32,
    /// Its number among the predecessors of `join`.
    pub edge: u32,
    /// Whether it lies between a fork and a join, and dominates no other block.
    pub is_edge: bool,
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
            latch: BlockId::NONE,
            join: BlockId::NONE,
            frequency: 0.0,
            edge: 0,
            is_edge: false,
            is_cold: true,
            has_inner_loop: false,
            is_doomed: false,
            exits: 0,
            outermost: block,
        }));
        let mut has_loops: bool = false;
        for block in function.blocks().rev() {
            // A loop's header comes up later, and is not doomed until then.
            let is_doomed: bool = match function.successors(block) {
                [] => {
                    let terminator: Opcode = function.code.opcode(function.terminator(block));
                    terminator != Opcode::Return && !terminator.is_tail_call()
                }
                successors => successors.iter().all(|&next| self.blocks[next].is_doomed),
            };
            self.blocks[block].is_doomed = is_doomed;
            if let predecessors @ [_, .., last] = function.predecessors(block) {
                for (edge, &predecessor) in (0..).zip(predecessors) {
                    let flow: &mut BlockFlow = &mut self.blocks[predecessor];
                    (flow.join, flow.edge) = (block, edge);
                }
                if *last >= block {
                    has_loops = true;
                    self.collect_loop(function, block, *last);
                }
            }
        }
        if has_loops {
            self.count_exits(function);
        }
        self.estimate(function);
    }

    /// Walks back from the latch. Inner loops are known already and are stepped over, so all loops take linear time.
    fn collect_loop(&mut self, function: &Scheduled, header: BlockId, latch: BlockId) {
        (self.blocks[header].header, self.blocks[header].latch) = (header, latch);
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

    fn count_exits(&mut self, function: &Scheduled) {
        for block in function.blocks() {
            let BlockFlow { header, join, .. } = self.blocks[block];
            if header == BlockId::NONE || join != BlockId::NONE {
                continue;
            }
            for &next in function.successors(block) {
                let flow: &BlockFlow = &self.blocks[next];
                if flow.header != header && !flow.is_doomed && !is_landing(function, block, next) {
                    self.blocks[header].exits += 1;
                }
            }
        }
    }

    fn estimate(&mut self, function: &Scheduled) {
        let entry = &mut self.blocks[BlockId(0)];
        (entry.frequency, entry.is_cold) = (1.0, false);
        for block in function.blocks() {
            let flow = &mut self.blocks[block];
            if flow.header == block {
                (flow.frequency, flow.is_cold) = (flow.frequency * TRIP_COUNT, false);
            }
            flow.frequency = flow.frequency.clamp(FREQUENCY_RANGE.0, FREQUENCY_RANGE.1);
            let BlockFlow { frequency, is_cold, join, .. } = *flow;
            if join == BlockId::NONE {
                self.divide(function, block);
            } else if join > block {
                let next: &mut BlockFlow = &mut self.blocks[join];
                next.frequency += frequency;
                next.is_cold &= is_cold;
            }
        }
    }

    /// Shares a block's frequency among successors that are no joins. The exits of a loop share the frequency of its entry.
    #[inline]
    fn divide(&mut self, function: &Scheduled, block: BlockId) {
        let BlockFlow { frequency, is_cold, is_doomed, header, .. } = self.blocks[block];
        let terminator = function.code.operator(function.terminator(block));
        let unlikely: Option<usize> = match (terminator.opcode == Opcode::Branch).then(|| terminator.likelihood()) {
            Some(Likelihood::Unlikely | Likelihood::UnlikelyCheck) => Some(0),
            Some(Likelihood::Likely | Likelihood::LikelyCheck) => Some(1),
            Some(Likelihood::Unknown) | None => (terminator.opcode == Opcode::Catch).then_some(1),
        };
        let successors: &[BlockId] = function.successors(block);
        let mut ordinary: f32 = 0.0;
        for (number, &next) in successors.iter().enumerate() {
            let flow: BlockFlow = self.blocks[next];
            let is_rare: bool = Some(number) == unlikely || (flow.is_doomed && !is_doomed);
            let share: f32 = if is_rare {
                frequency * COLD_SHARE
            } else if flow.header != header {
                let header: &BlockFlow = &self.blocks[header];
                frequency.min(header.frequency / TRIP_COUNT / header.exits.max(1) as f32)
            } else {
                ordinary += 1.0;
                0.0
            };
            let is_edge: bool = successors.len() > 1
                && self.blocks.get(flow.join.index()).is_some_and(|join| join.latch == BlockId::NONE || flow.edge > 0);
            let flow: &mut BlockFlow = &mut self.blocks[next];
            (flow.frequency, flow.is_cold, flow.is_edge) = (share, is_cold || is_rare, is_edge);
        }
        let share: f32 = frequency / ordinary;
        for &next in successors {
            let flow: &mut BlockFlow = &mut self.blocks[next];
            flow.frequency = if flow.frequency == 0.0 { share } else { flow.frequency };
        }
    }
}

/// Whether only an exception takes the edge from `block` to `successor`.
fn is_landing(function: &Scheduled, block: BlockId, successor: BlockId) -> bool {
    function.code.opcode(function.terminator(block)) == Opcode::Catch && function.successors(block)[1] == successor
}
