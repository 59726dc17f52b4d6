//! Removes the cycles of phis that nothing needs. All other dead nodes die with their last use.
//!
//! Every cycle has a loop phi, so the pass follows the uses of each until it meets a node that is needed, which for a
//! live phi takes a step or two. If there is none, all that it met is dead; otherwise the way there is needed too,
//! which ends later searches early.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Opcode, PassInfo, Table};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::graph::{DEAD, END, NodeId, Storage};
use crate::{Outcome, Pass, Run, Survey};

/// A phi that reaches more nodes than this counts as needed, which keeps the pass linear.
const SEARCH_LIMIT: usize = 1024;

#[derive(Default)]
pub struct DeadCode {
    /// The last phi whose search met each node. A node that is needed has [`END`].
    met_by: Table<NodeId, NodeId>,
    /// Each node of the current search, and the index of the one that it was reached from.
    met: Vec<(NodeId, usize)>,
}

impl Pass for DeadCode {
    const INFO: &PassInfo = &standard::DEAD_CODE;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Loop])
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| self.remove_cycles(editor))
    }
}

impl DeadCode {
    fn remove_cycles<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.met_by.reset(editor.graph.len(), DEAD);
        for position in (0..editor.graph.inputs(END).len()).rev() {
            let header: NodeId = editor.graph.inputs(END)[position];
            if editor.graph.opcode(header) != Opcode::Loop {
                continue;
            }
            for phi in editor.graph.phis(header).collect::<SmallVec<[NodeId; 16]>>() {
                if editor.graph.is_dead(phi) || self.met_by[phi] == END || self.is_needed(editor, phi) {
                    continue;
                }
                for &(node, _) in &self.met {
                    if editor.graph.opcode(node) == Opcode::Phi {
                        editor.enqueue(editor.graph.control(node));
                    }
                    editor.changed();
                    editor.kill(node);
                }
            }
        }
        editor.meter.side_tables(self.met_by.bytes());
    }

    fn is_needed<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId) -> bool {
        let graph = &*editor.graph;
        self.met.clear();
        self.met.push((phi, usize::MAX));
        self.met_by[phi] = phi;
        let mut searched: usize = 0;
        while let Some(&(node, _)) = self.met.get(searched) {
            editor.meter.visit(|| graph.address(node));
            for user in graph.users(node) {
                if graph.is_fixed(graph.op(user)) || self.met_by[user] == END || self.met.len() > SEARCH_LIMIT {
                    while let Some(&(needed, from)) = self.met.get(searched) {
                        (self.met_by[needed], searched) = (END, from);
                    }
                    return true;
                }
                if std::mem::replace(&mut self.met_by[user], phi) != phi {
                    self.met.push((user, searched));
                }
            }
            searched += 1;
        }
        false
    }
}
