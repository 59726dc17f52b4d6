//! The nodes that wait for a visit, in any of the disputed orders.

use std::collections::VecDeque;

use shoreline_ir_core::switches::VisitOrder;
use shoreline_ir_core::{Id, Switches, Table};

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

/// Click's worklist: a list and a bit for each node, which keeps it from being listed twice. It gives up its newest
/// member, its oldest, or any.
#[derive(Default)]
struct List {
    nodes: VecDeque<NodeId>,
    is_listed: Vec<bool>,
    /// The state of a linear congruential generator, with Knuth's constants.
    random: u64,
}

impl List {
    #[inline]
    fn insert(&mut self, node: NodeId) {
        if node.index() >= self.is_listed.len() {
            self.is_listed.resize(2 * node.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[node.index()], true) {
            self.nodes.push_back(node);
        }
    }

    fn pop(&mut self, order: Order) -> Option<NodeId> {
        let node: NodeId = match order {
            Order::Newest => self.nodes.pop_back(),
            Order::Oldest => self.nodes.pop_front(),
            Order::Any => {
                self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                self.nodes.swap_remove_back((((self.random >> 32) * self.nodes.len() as u64) >> 32) as usize)
            }
        }?;
        self.is_listed[node.index()] = false;
        Some(node)
    }
}

/// Which member a [`List`] gives up.
#[derive(Clone, Copy)]
enum Order {
    Newest,
    Oldest,
    Any,
}

/// Only the V8-style models use this.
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
///
/// As a stack, as a queue or in random order, it visits only what was pushed, and pays no heed to the graph.
#[derive(Default)]
pub struct Worklist {
    pending: LowestFirst,
    /// Empty except during a run from End.
    marks: Table<NodeId, Mark>,
    stack: Vec<(NodeId, usize)>,
    revisits: VecDeque<NodeId>,
    /// Holds the nodes in place of `pending`, if there is a `list_order`.
    list: List,
    list_order: Option<Order>,
    /// Whether the order is any but definitions first, to which the others cost one test of this.
    is_otherwise: bool,
}

impl Worklist {
    /// Empties it, and makes it follow `visit_order`.
    pub fn reset(&mut self, switches: &Switches) {
        self.reset_to(switches.visit_order, switches.visit_seed);
    }

    /// As [`Worklist::reset`], for a pass that concerns a few nodes, and so would not walk the whole graph from End.
    pub fn reset_for_few(&mut self, switches: &Switches) {
        let is_end_first: bool = switches.visit_order == VisitOrder::EndFirst;
        self.reset_to(if is_end_first { VisitOrder::Definitions } else { switches.visit_order }, switches.visit_seed);
    }

    /// The random order starts afresh, so that a function's code does not depend on those compiled before it.
    pub fn reset_to(&mut self, order: VisitOrder, seed: u32) {
        while self.pending.pop().is_some() {}
        while self.list.pop(Order::Newest).is_some() {}
        self.list.random = u64::from(seed);
        self.is_otherwise = order != VisitOrder::Definitions;
        self.list_order = match order {
            VisitOrder::Definitions | VisitOrder::EndFirst => None,
            VisitOrder::Stack => Some(Order::Newest),
            VisitOrder::Queue => Some(Order::Oldest),
            VisitOrder::Random => Some(Order::Any),
        };
    }

    /// Whether a node may well be visited before its inputs have settled.
    pub fn ignores_the_graph(&self) -> bool {
        self.list_order.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.list.nodes.is_empty() && self.pending.summary.iter().skip(self.pending.first).all(|&word| word == 0)
    }

    #[inline]
    pub fn push(&mut self, node: NodeId) {
        if self.is_otherwise { self.push_otherwise(node) } else { self.pending.insert(node.index()) }
    }

    #[inline(never)]
    fn push_otherwise(&mut self, node: NodeId) {
        if self.list_order.is_some() {
            return self.list.insert(node);
        }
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
        match self.list_order {
            _ if !self.is_otherwise => self.pending.pop().map(NodeId::new),
            Some(order) => self.list.pop(order),
            None => self.pop_from_end(graph),
        }
    }

    /// Only the V8-style models use this.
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
