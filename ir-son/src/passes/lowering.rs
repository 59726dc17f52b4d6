//! Replaces the operators of one level with what the shared lowerings emit, spliced into the control chain.

use shoreline_ir_core::{Level, Operator, lowering};

use crate::editor::Editor;
use crate::graph::Storage;

pub fn lower<S: Storage>(editor: &mut Editor<'_, S>, level: Level) {
    for node in editor.graph.ids() {
        let op: Operator = editor.graph.op(node);
        editor.visit(node);
        if op.opcode.level() == level {
            editor.changed();
            editor.rebuild(node, |editor, inputs| lowering::lower(editor, op, inputs));
        }
    }
}
