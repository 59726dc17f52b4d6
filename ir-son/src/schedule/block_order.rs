//! Orders the nodes of each block.
//!
//! A node is emitted after all that it depends on, depth first. Besides its inputs, a control node depends on what the
//! control before it pins, and a store or call on the loads of the memory that it overwrites. The two orders differ
//! only in what is asked for first: every node by its number, which gives the source's order; or only the effects, so
//! that each value is computed just before its first use.

use shoreline_ir_core::switches::BlockOrder;
use shoreline_ir_core::{AliasSet, Counter, Effects, Id, Opcode, Operator, Table};

use super::code_motion::CodeMotion;
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, Graph, NodeId, Shape, Storage, is_control};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// Emitted, or in another block.
    Done,
    Waiting,
    /// Its dependences are on the stack.
    Expanded,
}

/// The lists that a node heads and is in. [`DEAD`] ends a list.
#[derive(Clone, Copy)]
struct Links {
    first_pinned: NodeId,
    next_pinned: NodeId,
    first_reader: NodeId,
    next_reader: NodeId,
    progress: Progress,
}

const UNLINKED: Links =
    Links { first_pinned: DEAD, next_pinned: DEAD, first_reader: DEAD, next_reader: DEAD, progress: Progress::Done };

#[derive(Default)]
pub struct BlockOrderer {
    /// The nodes of every block but its head, in the order of [`Flow::order`]. [`DEAD`] ends each block.
    pub sequence: Vec<NodeId>,
    /// Sorting a block leaves every list empty and every node done, so this needs no reset.
    links: Table<NodeId, Links>,
    next_in_block: Table<NodeId, NodeId>,
    first_in_block: Table<Block, NodeId>,
    members: Vec<NodeId>,
    stack: Vec<NodeId>,
}

impl BlockOrderer {
    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, motion: &CodeMotion) {
        self.next_in_block.resize(editor.graph.len(), DEAD);
        self.first_in_block.reset(flow.blocks.len(), DEAD);
        self.sequence.clear();
        for node in editor.graph.ids().rev() {
            let block: Block = motion.block_of(node);
            if block != Block::NONE && node != flow.blocks[block].head {
                self.next_in_block[node] = std::mem::replace(&mut self.first_in_block[block], node);
            }
        }
        for &block in &flow.order {
            if self.first_in_block[block] != DEAD {
                self.order_block(editor, block);
            }
            self.sequence.push(DEAD);
        }
        editor.meter.side_tables(editor.graph.len() * (size_of::<Links>() + 2 * size_of::<NodeId>()));
    }

    fn order_block<S: Storage>(&mut self, editor: &mut Editor<'_, S>, block: Block) {
        let mut members: Vec<NodeId> = std::mem::take(&mut self.members);
        members.clear();
        let mut terminator: Option<NodeId> = None;
        let mut check: OrderCheck = OrderCheck {
            holds: editor.switches.block_order == BlockOrder::Source,
            written: AliasSet::EMPTY,
            last_writer: DEAD,
        };
        let mut node: NodeId = self.first_in_block[block];
        while node != DEAD {
            match editor.graph.op(node) {
                op if op.opcode == Opcode::Phi => self.sequence.push(node),
                op if op.opcode == Opcode::MemoryPhi => {}
                op if op.has(Effects::ENDS) => terminator = Some(node),
                op => {
                    members.push(node);
                    if check.holds {
                        check.add(editor, node, op);
                    }
                }
            }
            node = self.next_in_block[node];
        }
        // A call ends its block together with its `Catch`.
        let catch: Option<NodeId> = terminator.filter(|&last| editor.graph.opcode(last) == Opcode::Catch);
        let call: Option<NodeId> = catch.map(|catch| editor.graph.control(catch));
        if let Some(call) = call {
            members.retain(|&member| member != call);
        }
        if check.holds {
            members.iter().for_each(|&member| self.sequence.push(member));
        } else {
            self.sort(editor, &members);
        }
        if let Some(terminator) = terminator {
            call.into_iter().for_each(|call| self.sequence.push(call));
            self.sequence.push(terminator);
        }
        self.members = members;
    }

    #[inline(never)]
    fn sort<S: Storage>(&mut self, editor: &mut Editor<'_, S>, members: &[NodeId]) {
        if self.links.len() < editor.graph.len() {
            self.links.resize(editor.graph.len(), UNLINKED);
        }
        members.iter().for_each(|&member| self.enlist(editor.graph, member, editor.graph.op(member)));
        if editor.switches.block_order == BlockOrder::Source {
            members.iter().for_each(|&member| self.emit(editor, member));
        } else {
            for &member in members {
                if editor.graph.op(member).has(Effects::WRITES.with(Effects::ORDERED)) {
                    self.emit(editor, member);
                }
            }
            members.iter().rev().for_each(|&member| self.emit(editor, member));
        }
        for &member in members.iter().filter(|&&member| editor.graph.shape(member) != Shape::FLOATING) {
            self.links[editor.graph.effect(member)].first_reader = DEAD;
            self.links[editor.graph.control(member)].first_pinned = DEAD;
        }
    }

    #[inline]
    fn enlist<S: Storage>(&mut self, graph: &Graph<S>, node: NodeId, op: Operator) {
        self.links[node].progress = Progress::Waiting;
        if graph.is_fixed(op) && !is_control(op) {
            self.links[node].next_pinned = std::mem::replace(&mut self.links[graph.control(node)].first_pinned, node);
        }
        if op.has(Effects::READS) && !graph.is_chained {
            self.links[node].next_reader = std::mem::replace(&mut self.links[graph.effect(node)].first_reader, node);
        }
    }

    #[inline]
    fn emit<S: Storage>(&mut self, editor: &mut Editor<'_, S>, root: NodeId) {
        let mut next: Option<NodeId> = Some(root);
        while let Some(node) = next {
            if self.links[node].progress == Progress::Waiting {
                editor.visit(node);
                self.links[node].progress = Progress::Expanded;
                self.stack.push(node);
                self.push_dependences(editor, node);
            } else if self.links[node].progress == Progress::Expanded {
                self.links[node].progress = Progress::Done;
                self.sequence.push(node);
            }
            next = self.stack.pop();
        }
    }

    /// Pushes what must come before `node`, the first to be emitted last.
    #[inline]
    fn push_dependences<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId) {
        let (graph, links) = (&*editor.graph, &self.links);
        let op: Operator = graph.op(node);
        let is_waiting = |&dependence: &NodeId| links[dependence].progress == Progress::Waiting;
        let list = |first: NodeId, next: fn(&Links) -> NodeId| {
            std::iter::successors(Some(first), move |&member| Some(next(&links[member])))
                .take_while(|&member| member != DEAD)
        };
        if op.has(Effects::WRITES.with(Effects::CALLS)) {
            for &memory in graph.effects(node) {
                let readers = list(links[memory].first_reader, |links| links.next_reader)
                    .inspect(|_| editor.meter.count(Counter::EffectEdges, 1));
                self.stack.extend(
                    readers.filter(is_waiting).filter(|&load| op.writes().contains(graph.op(load).alias_class())),
                );
            }
        }
        let (values, others) = graph.inputs(node).split_at(graph.values(node).len());
        self.stack.extend(values.iter().rev().copied().filter(is_waiting));
        if is_control(op) {
            self.stack
                .extend(list(links[graph.control(node)].first_pinned, |links| links.next_pinned).filter(is_waiting));
        }
        self.stack.extend(others.iter().copied().filter(is_waiting));
    }
}

/// Whether the order of their numbers already suits the nodes of a block, as it does unless a pass added or moved one.
struct OrderCheck {
    holds: bool,
    written: AliasSet,
    last_writer: NodeId,
}

impl OrderCheck {
    #[inline(always)]
    fn add<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, op: Operator) {
        editor.visit(node);
        let graph: &Graph<S> = editor.graph;
        if op.has(Effects::WRITES.with(Effects::CALLS)) {
            (self.written, self.last_writer) = (self.written.union(op.writes()), node);
        }
        let may_be_stale: bool = op.has(Effects::READS)
            && !graph.is_fixed(op)
            && self.written.contains(op.alias_class())
            && graph.effect(node) < self.last_writer;
        self.holds = node.index() < graph.source_nodes && !may_be_stale && graph.is_newer_than_inputs(node);
    }
}
