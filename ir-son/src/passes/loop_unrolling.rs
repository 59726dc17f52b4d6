//! Repeats the body of a loop before its back edge. Each copy keeps its exits, so no trip count is needed.

use shoreline_ir_core::{Rewriter, Rule};

use super::loop_copy::{ClosedLoop, LoopCopier, Side};
use crate::editor::Editor;
use crate::graph::Storage;

pub fn unroll<S: Storage>(editor: &mut Editor<'_, S>, copier: &mut LoopCopier, body: ClosedLoop) {
    if body.plan.unroll > 1 && editor.allow(Rule::Unroll) {
        (1..body.plan.unroll).for_each(|_| copier.copy(editor, body, Side::BackEdge));
    }
}
