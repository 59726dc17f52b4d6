//! Copies the live nodes into a fresh arena, in their order, so that later phases step over no dead ones.

use shoreline_ir_core::{Id, Opcode, Operator, Origin, Rewriter, Table, View};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::graph::{DEAD, END, Graph, NodeId, START, Storage};

#[derive(Default)]
pub struct Compaction<S> {
    old: Graph<S>,
    renamed: Table<NodeId, NodeId>,
    /// The inputs that were not copied yet when their user was: the user, the position, and the old input.
    unresolved: Vec<(NodeId, usize, NodeId)>,
}

impl<S: Storage> Compaction<S> {
    /// The worklist must be empty.
    pub fn run(&mut self, editor: &mut Editor<'_, S>) {
        std::mem::swap(editor.graph, &mut self.old);
        let old: &Graph<S> = &self.old;
        editor.graph.control_version = old.control_version;
        editor.graph.reset(old.is_chained);
        editor.state.numbers.reset(old.len());
        editor.is_building = true;
        self.renamed.reset(old.len(), DEAD);
        (self.renamed[START], self.renamed[END]) = (START, END);
        for node in old.ids().skip(END.index() + 1) {
            if let Some(bits) = old.bits(node) {
                self.renamed[node] = editor.constant(old.op(node).ty, bits);
            } else if old.opcode(node) != Opcode::Dead {
                editor.meter.visit(|| old.address(node));
                let inputs: SmallVec<[NodeId; 8]> = old.inputs(node).iter().map(|&input| self.renamed[input]).collect();
                let copy: NodeId = editor.add(old.op(node), old.shape(node), &inputs);
                let later = old.inputs(node).iter().enumerate().filter(|&(_, &input)| input >= node);
                self.unresolved.extend(later.map(|(position, &input)| (copy, position, input)));
                self.renamed[node] = copy;
            }
            if node.index() < old.source_nodes {
                editor.graph.source_nodes = editor.graph.len();
            }
        }
        for (user, position, input) in self.unresolved.drain(..) {
            editor.graph.set_input(user, position, self.renamed[input]);
        }
        for &root in old.inputs(END).iter().filter(|&&root| !old.is_dead(root)) {
            editor.graph.push_input(END, self.renamed[root]);
        }
        for node in editor.graph.ids() {
            let op: Operator = editor.graph.op(node);
            if !editor.graph.is_fixed(op) && !matches!(op.opcode, Opcode::Const | Opcode::Dead) {
                editor.state.numbers.find_or_add(editor.graph, op, editor.graph.inputs(node), node);
            }
        }
        if editor.meter.keeps_origins() {
            old.ids().for_each(|node| editor.graph.origins.fill(self.renamed[node], old.origins.of(node)));
            editor.graph.origins.set(DEAD, Origin::NONE);
        }
        editor.meter.side_tables(old.bytes() + self.renamed.bytes());
    }
}
