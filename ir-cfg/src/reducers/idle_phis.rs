//! Finds the nests of loop phis that never change.
//!
//! A copy drops a loop phi whose back edge brings the phi itself. The phi of the loop around it may then be as idle, but
//! was written before that was known, so copies alone would take a nest apart one level at a time.
//!
//! ```text
//! outer = Phi(x, inner)              outer = Phi(x, outer)
//! inner = Phi(outer, inner)    =>    inner = Phi(outer, inner)
//! ```
//!
//! This walk judges the phis of a loop at its back edge, when those of all the loops and merges inside it have been
//! judged. It gives each idle one itself as its second input, in place, and the next copy drops them all. Every nest has
//! a phi that is plainly idle, and the graph notes whether one was written, so most graphs need no walk.

use shoreline_ir_core::{BlockId, Counter, Meter, Table};

use crate::graph::{Graph, OpId};

#[derive(Default)]
pub struct IdlePhis {
    /// For each phi that is known to be some other value, that value.
    same_as: Table<OpId, OpId>,
}

impl IdlePhis {
    pub fn mark(&mut self, graph: &mut Graph, meter: &mut Meter) {
        self.same_as.reset(graph.len(), OpId::NONE);
        for block in graph.blocks() {
            if graph.back_edge(block).is_none() {
                graph.phis(block).for_each(|phi| self.judge_merge(graph, phi, meter));
            }
            if let &[header] = graph.successors(block)
                && header <= block
            {
                graph.phis(header).for_each(|phi| self.judge_loop(graph, phi, meter));
            }
        }
        meter.side_tables(self.same_as.bytes());
    }

    fn judge_merge(&mut self, graph: &Graph, phi: OpId, meter: &mut Meter) {
        meter.visit(|| phi.offset());
        let first: OpId = self.resolve(graph.inputs(phi)[0]);
        if graph.inputs(phi)[1..].iter().all(|&input| self.resolve(input) == first) {
            self.same_as[phi] = first;
        }
    }

    fn judge_loop(&mut self, graph: &mut Graph, phi: OpId, meter: &mut Meter) {
        meter.visit(|| phi.offset());
        let [entry, back]: [OpId; 2] = [0, 1].map(|position| self.resolve(graph.inputs(phi)[position]));
        if (back == phi || back == entry) && !graph.is_unused(phi) {
            self.same_as[phi] = entry;
            meter.count(Counter::Changes, usize::from(!graph.is_idle(phi)));
            graph.make_idle(phi);
        }
    }

    /// Halves the path that it follows, which keeps a deep nest linear.
    fn resolve(&mut self, mut value: OpId) -> OpId {
        while self.same_as[value] != OpId::NONE {
            let next: OpId = self.same_as[value];
            if self.same_as[next] != OpId::NONE {
                self.same_as[value] = self.same_as[next];
            }
            value = self.same_as[value];
        }
        value
    }
}

/// Whether a copy would drop a loop phi that is in use.
pub fn are_left(graph: &Graph) -> bool {
    let is_header = |&block: &BlockId| graph.back_edge(block).is_some();
    let mut loop_phis = graph.blocks().filter(is_header).flat_map(|header| graph.phis(header));
    graph.has_idle_phis() && loop_phis.any(|phi| graph.is_idle(phi) && !graph.is_unused(phi))
}
