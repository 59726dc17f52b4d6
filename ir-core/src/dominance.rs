//! Dominators for the verifiers, which must not trust those that an IR computed.

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::{Id, Table};

/// A subtree of the dominator tree, as a range of its preorder. That of an unreachable place is empty.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

/// Which places lie on every path from a root to which others.
pub struct Dominance<K> {
    parents: Table<K, Option<K>>,
    spans: Table<K, Span>,
}

impl<K: Id> Dominance<K> {
    /// The places are numbered below `count`.
    pub fn new(count: usize, root: K, edges: impl IntoIterator<Item = (K, K)>) -> Dominance<K> {
        let node = |place: K| -> NodeIndex { NodeIndex::new(place.index()) };
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        for _ in 0..count {
            graph.add_node(());
        }
        graph.extend_with_edges(edges.into_iter().map(|(from, to)| (node(from), node(to))));
        let tree: Dominators<NodeIndex> = dominators::simple_fast(&graph, node(root));
        let mut parents: Table<K, Option<K>> = Table::default();
        parents.extend(graph.node_indices().map(|place| Some(K::new(tree.immediate_dominator(place)?.index()))));

        // A dominator comes after all that it dominates.
        let postorder: Vec<K> =
            DfsPostOrder::new(&graph, node(root)).iter(&graph).map(|place| K::new(place.index())).collect();
        let mut spans: Table<K, Span> = Table::default();
        spans.reset(count, Span::default());
        for &place in &postorder {
            spans[place].len += 1;
            if let Some(parent) = parents[place] {
                spans[parent].len += spans[place].len;
            }
        }
        let mut used: Vec<u32> = vec![1; count];
        for &place in postorder.iter().rev() {
            if let Some(parent) = parents[place] {
                spans[place].start = spans[parent].start + used[parent.index()];
                used[parent.index()] += spans[place].len;
            }
        }
        Dominance { parents, spans }
    }

    pub fn is_reachable(&self, place: K) -> bool {
        self.spans[place].len > 0
    }

    /// The immediate dominator.
    pub fn parent(&self, place: K) -> Option<K> {
        self.parents[place]
    }

    /// A place dominates itself. False if either is unreachable.
    pub fn dominates(&self, a: K, b: K) -> bool {
        self.is_reachable(b) && self.spans[b].start.wrapping_sub(self.spans[a].start) < self.spans[a].len
    }
}
