//! Runs the first iteration of a loop in front of it. A check or a load that may trap cannot be hoisted, but its copy
//! there dominates the loop, and branch and load elimination then remove it from the body.

use shoreline_ir_core::{Rewriter, Rule};

use super::loop_copy::{ClosedLoop, LoopCopier, Side};
use crate::editor::Editor;
use crate::graph::Storage;

pub fn peel<S: Storage>(editor: &mut Editor<'_, S>, copier: &mut LoopCopier, body: ClosedLoop) {
    if body.plan.peel && editor.allow(Rule::Peel) {
        copier.copy(editor, body, Side::Entry);
    }
}
