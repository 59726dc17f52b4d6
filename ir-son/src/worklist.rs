//! The nodes that wait for a visit, in either of the two disputed orders.

use std::collections::VecDeque;

use shoreline_ir_core::switches::VisitOrder;
use shoreline_ir_core::{Id, Table};

use crate::graph::{END, Graph, NodeId, Storage};

/// A set that gives up its lowest member first. A summary bit for each word keeps that quick when the set is sparse.
#[derive(Default)]
struct LowestFirst {
    words: Vec<u64>,
    summary: Vec<u64>,
    /// No summary word below this has a bit set.
    first: usize,
}

impl LowestFirst {
    #[inline]
    fn insert(&mut self, index: usize) {
        if index / 64 >= self.words.len() {
            self.summary.resize(index / 4096 + 1, 0);
            self.words.resize(self.summary.len() * 64, 0);
        }
        self.words[index / 64] |= 1 << (index % 64);
        self.summary[index / 4096] |= 1 << (index / 64 % 64);
        self.first = self.first.min(index / 4096);
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        while *self.summary.get(self.first)? == 0 {
            self.first += 1;
        }
        let summary: &mut u64 = &mut self.summary[self.first];
        let position: usize = self.first * 64 + summary.trailing_zeros() as usize;
        let word: &mut u64 = &mut self.words[position];
        let bit: usize = word.trailing_zeros() as usize;
        *word &= *word - 1;
        if *word == 0 {
            *summary &= *summary - 1;
        }
        Some(position * 64 + bit)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unvisited,
    OnStack,
    Visited,
    Revisit,
}

/// Definitions first, it visits only what was pushed, lowest number first, which is nearly source order.
///
/// End first, it is TurboFan's `GraphReducer`: every run goes depth first through the whole graph, inputs before their
/// users; a node pushed after its visit joins a queue of revisits; and when stack and queue are empty, a finalizer takes
/// up what was pushed but never reached.
#[derive(Default)]
pub struct Worklist {
    pending: LowestFirst,
    is_end_first: bool,
    /// Empty except during a run from End.
    marks: Table<NodeId, Mark>,
    stack: Vec<(NodeId, usize)>,
    revisits: VecDeque<NodeId>,
}

impl Worklist {
    pub fn reset(&mut self, order: VisitOrder) {
        while self.pending.pop().is_some() {}
        self.is_end_first = order == VisitOrder::EndFirst;
    }

    pub fn is_empty(&self) -> bool {
        self.pending.summary.iter().skip(self.pending.first).all(|&word| word == 0)
    }

    #[inline]
    pub fn push(&mut self, node: NodeId) {
        match self.marks.get_mut(node.index()) {
            None | Some(Mark::Unvisited) => self.pending.insert(node.index()),
            Some(mark @ Mark::Visited) => {
                *mark = Mark::Revisit;
                self.revisits.push_back(node);
            }
            Some(Mark::OnStack | Mark::Revisit) => {}
        }
    }

    /// The next node to visit, which may have died since it was pushed. A run lasts until this gives `None`.
    #[inline]
    pub fn pop<S: Storage>(&mut self, graph: &Graph<S>) -> Option<NodeId> {
        if self.is_end_first { self.pop_from_end(graph) } else { self.pending.pop().map(NodeId::new) }
    }

    fn pop_from_end<S: Storage>(&mut self, graph: &Graph<S>) -> Option<NodeId> {
        let is_starting: bool = self.marks.is_empty();
        self.marks.resize(graph.len(), Mark::Unvisited);
        let mut next: Option<NodeId> = is_starting.then_some(END);
        loop {
            if let Some(node) = next.take() {
                self.marks[node] = Mark::OnStack;
                self.stack.push((node, 0));
            }
            if let Some((node, position)) = self.stack.last_mut() {
                let Some(&input) = graph.inputs(*node).get(*position) else {
                    self.marks[*node] = Mark::Visited;
                    return self.stack.pop().map(|(node, _)| node);
                };
                *position += 1;
                next = matches!(self.marks[input], Mark::Unvisited | Mark::Revisit).then_some(input);
            } else if let Some(node) = self.revisits.pop_front() {
                next = (self.marks[node] == Mark::Revisit).then_some(node);
            } else if let Some(node) = self.pending.pop().map(NodeId::new) {
                next = (self.marks[node] == Mark::Unvisited).then_some(node);
            } else {
                self.marks.clear();
                return None;
            }
        }
    }
}
