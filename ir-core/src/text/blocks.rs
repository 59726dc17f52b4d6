//! Reads a function in blocks. It checks the contract of [`Scheduled`] in the text's own names, and splits the critical
//! edges, which nobody wants to write by hand.

use std::cmp::Reverse;

use super::print::list;
use super::{Block, DEAD, Error, Function, Operation};
use crate::{BlockId, Dominance, Effects, Id, Level, Opcode, Operator, Scheduled, Table, Type, Value, require_at};

const ENTRY: BlockId = BlockId(0);

/// One way out of a block.
#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    successor: usize,
}

/// For each block, the edges into it, in the order of its phis' inputs.
type Incoming = Table<BlockId, Vec<Edge>>;

impl Function {
    /// The function as blocks of ordered operations, with its constants, parameters and context at the entry.
    pub fn to_blocks(&self) -> Result<Scheduled, Error> {
        self.check_form()?;
        self.blocks.iter().try_for_each(|block| self.check_members(block))?;
        let incoming: Incoming = self.incoming_edges()?;
        let edges = self.blocks.ids().flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)));
        let dominance: Dominance<BlockId> = Dominance::new(self.blocks.len(), ENTRY, edges);
        self.check_loops(&incoming, &dominance)?;
        self.check_uses(&incoming, &dominance)?;
        Ok(self.write(&incoming))
    }

    fn terminator(&self, block: BlockId) -> &Operation {
        &self.operations[*self.blocks[block].members.last().expect("the members are checked")]
    }

    fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.terminator(block).successors
    }

    fn check_form(&self) -> Result<(), Error> {
        const FOREIGN: &str = "belongs to the sea's text, and the pipeline's IR is the CFG";
        require_at!(self.chained.unwrap_or_default(), self.chained.is_none(), "`chained` {FOREIGN}");
        for Operation { line, op, values, memory, control, successors, .. } in self.operations.iter() {
            require_at!(*line, memory.is_empty() && control.is_empty(), "an edge of memory or control {FOREIGN}");
            require_at!(*line, op.opcode.level() != Level::Structure, "`{op}` {FOREIGN}");
            require_at!(*line, !values.contains(&DEAD), "`dead` {FOREIGN}");
            let (expected, found): (usize, usize) =
                (if op.has(Effects::ENDS) { self.unit.successors(*op) as usize } else { 0 }, successors.len());
            require_at!(*line, found == expected, "`{op}` needs {expected} labels after `->`, and has {found}");
        }
        require_at!(self.line, !self.blocks.is_empty(), "the function has no body");
        Ok(())
    }

    fn check_members(&self, block: &Block) -> Result<(), Error> {
        let members = || block.members.iter().map(|&member| &self.operations[member]);
        for (before, operation) in members().zip(members().skip(1)) {
            require_at!(operation.line, !before.op.has(Effects::ENDS), "{operation} comes after the end of {block}");
            let is_late: bool = operation.op.opcode == Opcode::Phi && before.op.opcode != Opcode::Phi;
            require_at!(operation.line, !is_late, "the phi {operation} must come first in {block}");
        }
        let last: Option<&Operation> = members().next_back();
        if let Some(catch) = last.filter(|last| last.op.opcode == Opcode::Catch) {
            let follows_call: bool = members().nth_back(1).is_some_and(|before| before.op.opcode.may_throw());
            require_at!(catch.line, follows_call, "a `Catch` must directly follow a `Call` or `CallIndirect`");
        }
        require_at!(
            last.map_or(block.line, |last| last.line),
            last.is_some_and(|last| last.op.has(Effects::ENDS)),
            "{block} does not end with a `Goto`, `Branch`, `Return` or other terminator"
        );
        Ok(())
    }

    /// In the order of the text, unless a block lists them.
    fn incoming_edges(&self) -> Result<Incoming, Error> {
        let mut incoming: Incoming = Table::default();
        incoming.reset(self.blocks.len(), Vec::new());
        for from in self.blocks.ids() {
            for (successor, &to) in self.successors(from).iter().enumerate() {
                require_at!(self.terminator(from).line, to != ENTRY, "nothing can go to the first block");
                incoming[to].push(Edge { from, successor });
            }
        }
        for (block, edges) in self.blocks.iter().zip(incoming.iter_mut()) {
            let Some(listed) = &block.from else { continue };
            let mut positions: Vec<usize> = (0..listed.len()).collect();
            positions.sort_by_key(|&position| listed[position]);
            require_at!(
                block.line,
                positions.iter().map(|&position| listed[position]).eq(edges.iter().map(|edge| edge.from)),
                "`from` must list the blocks that go to {block}: [{}]",
                list(edges.iter().map(|edge| &self.blocks[edge.from]))
            );
            positions.into_iter().zip(edges.clone()).for_each(|(position, edge)| edges[position] = edge);
        }
        Ok(incoming)
    }

    fn check_loops(&self, incoming: &Incoming, dominance: &Dominance<BlockId>) -> Result<(), Error> {
        // The header and the last block of each loop around the current block.
        let mut open: Vec<(BlockId, BlockId)> = Vec::new();
        for id in self.blocks.ids().skip(1) {
            let (block, edges): (&Block, &[Edge]) = (&self.blocks[id], &incoming[id]);
            require_at!(block.line, edges.iter().any(|edge| edge.from < id), "no block above {block} goes to it");
            while open.pop_if(|(_, last)| *last < id).is_some() {}
            if let Some(&(header, _)) = open.last() {
                let is_inside: bool = dominance.dominates(header, id);
                require_at!(block.line, is_inside, "{block} is a second way into the loop {}", self.blocks[header]);
            }
            if edges.iter().any(|edge| edge.from >= id) {
                let is_simple: bool = edges.len() == 2 && edges[0].from < id;
                require_at!(block.line, is_simple, "the loop {block} needs one entry and then one back edge");
                let nests: bool = open.last().is_none_or(|&(_, last)| edges[1].from <= last);
                require_at!(block.line, nests, "the loop {block} ends below the loop that it starts in");
                open.push((id, edges[1].from));
            }
        }
        Ok(())
    }

    fn check_uses(&self, incoming: &Incoming, dominance: &Dominance<BlockId>) -> Result<(), Error> {
        let mut homes: Table<Value, Option<BlockId>> = Table::default();
        homes.reset(self.operations.len(), None);
        let members = || self.blocks.ids().flat_map(|id| self.blocks[id].members.iter().map(move |&value| (id, value)));
        members().for_each(|(block, value)| homes[value] = Some(block));
        for (block, value) in members() {
            let (user, edges): (&Operation, &[Edge]) = (&self.operations[value], &incoming[block]);
            let is_phi: bool = user.op.opcode == Opcode::Phi;
            require_at!(
                user.line,
                !is_phi || (user.values.len() == edges.len() && block != ENTRY),
                "the phi {user} needs one input for each edge into {}, which has {}",
                self.blocks[block],
                edges.len()
            );
            for (position, &input) in user.values.iter().enumerate() {
                let place: BlockId = if is_phi { edges[position].from } else { block };
                let is_ready = |home: BlockId| dominance.dominates(home, place) && (is_phi || input < value);
                let input_text: &Operation = &self.operations[input];
                require_at!(user.line, homes[input].is_none_or(is_ready), "{input_text} does not dominate its use");
            }
        }
        Ok(())
    }

    /// The successors of `block` that need a block on their edge, in the order in which those follow it: an inner
    /// loop's back edge before an outer one's.
    fn critical_successors(&self, block: BlockId, incoming: &Incoming) -> Vec<usize> {
        let successors: &[BlockId] = self.successors(block);
        let merges = |to: BlockId| {
            incoming[to].len() > 1 || self.operations[self.blocks[to].members[0]].op.opcode == Opcode::Phi
        };
        let branches: bool = self.terminator(block).op.opcode != Opcode::Goto;
        let mut critical: Vec<usize> =
            (0..successors.len()).filter(|&way| branches && merges(successors[way])).collect();
        critical.sort_by_key(|&way| Reverse(successors[way].min(BlockId(block.0 + 1))));
        critical
    }

    fn write(&self, incoming: &Incoming) -> Scheduled {
        let critical: Vec<Vec<usize>> = self.blocks.ids().map(|id| self.critical_successors(id, incoming)).collect();
        let mut is_leaf: Vec<bool> = vec![true; self.operations.len()];
        self.blocks.iter().flat_map(|block| &block.members).for_each(|member| is_leaf[member.index()] = false);
        let leaves: Vec<Value> = self.operations.ids().filter(|value| is_leaf[value.index()]).collect();
        let members = |id: BlockId| {
            leaves.iter().take(if id == ENTRY { leaves.len() } else { 0 }).chain(&self.blocks[id].members)
        };

        // The new numbers: of each operation, of each block, and of the block on each of its edges.
        let mut values: Table<Value, Value> = Table::default();
        values.reset(self.operations.len(), Value::NONE);
        let mut blocks: Table<BlockId, BlockId> = Table::default();
        let mut splits: Table<BlockId, Vec<Option<BlockId>>> = Table::default();
        let (mut next_value, mut next_block) = ((0..).map(Value), (0..).map(BlockId));
        for id in self.blocks.ids() {
            members(id).zip(&mut next_value).for_each(|(&member, new)| values[member] = new);
            blocks.extend(next_block.next());
            splits.push(vec![None; self.successors(id).len()]);
            for (&way, _goto) in critical[id.index()].iter().zip(&mut next_value) {
                splits[id][way] = next_block.next();
            }
        }

        let mut out: Scheduled = Scheduled::default();
        for id in self.blocks.ids() {
            let successors: &[BlockId] = self.successors(id);
            out.begin_block(
                incoming[id].iter().map(|edge| splits[edge.from][edge.successor].unwrap_or(blocks[edge.from])),
                splits[id].iter().zip(successors).map(|(split, &to)| split.unwrap_or(blocks[to])),
            );
            for operation in members(id).map(|&member| &self.operations[member]) {
                let inputs: Vec<Value> = operation.values.iter().map(|&input| values[input]).collect();
                match operation.bits {
                    Some(bits) => out.code.push_constant(operation.op.ty, bits),
                    None => out.code.push(operation.op, &inputs),
                };
            }
            for &way in &critical[id.index()] {
                out.begin_block([blocks[id]], [blocks[successors[way]]]);
                out.code.push(Operator::new(Opcode::Goto, Type::Void), &[]);
            }
        }
        out
    }
}
