//! Removes the cycles of phis that nothing needs. All other dead nodes die with their last use.

use shoreline_ir_core::{Opcode, Operator, Table};

use crate::editor::Editor;
use crate::graph::{NodeId, Storage};

#[derive(Default)]
pub struct DeadCode {
    is_needed: Table<NodeId, bool>,
    stack: Vec<NodeId>,
}

impl DeadCode {
    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.is_needed.reset(editor.graph.len(), false);
        // Backwards, most nodes are marked before their turn, and only those behind a back edge need the stack.
        for root in editor.graph.ids().rev() {
            if self.is_needed[root] || editor.graph.is_fixed(editor.graph.op(root)) {
                self.is_needed[root] = true;
                self.stack.push(root);
            }
            while let Some(node) = self.stack.pop() {
                editor.visit(node);
                for &input in editor.graph.inputs(node) {
                    if !std::mem::replace(&mut self.is_needed[input], true) && input > root {
                        self.stack.push(input);
                    }
                }
            }
        }
        for node in editor.graph.ids().filter(|&node| !self.is_needed[node]) {
            let op: Operator = editor.graph.op(node);
            if !matches!(op.opcode, Opcode::Dead | Opcode::Const) {
                if op.opcode == Opcode::Phi {
                    editor.enqueue(editor.graph.control(node));
                }
                editor.changed();
                editor.kill(node);
            }
        }
        editor.meter.side_tables(self.is_needed.bytes());
    }
}
