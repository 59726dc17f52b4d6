//! In the sea, a pass changes nodes where they are.

use shoreline::extend::ir::{Opcode, PassInfo, View};
use shoreline::extend::sea::{Editor, Outcome, Pass, Run, Storage, Survey};

#[derive(Default)]
pub struct SkipCounts;

impl Pass for SkipCounts {
    const INFO: &PassInfo = &crate::SKIP_COUNTS;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Popcnt])
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| skip_counts(editor))
    }
}

fn skip_counts<S: Storage>(editor: &mut Editor<'_, S>) {
    for node in editor.graph.ids() {
        editor.visit(node);
        if let (Opcode::Eq, &[count, zero]) = (editor.graph.opcode(node), editor.graph.values(node))
            && editor.graph.opcode(count) == Opcode::Popcnt
            && editor.bits(zero) == Some(0)
            && editor.allow_own()
        {
            // This queues the node for the peepholes, and the count dies if that was its last use.
            editor.set_input(node, 0, editor.input(count, 0));
        }
    }
}
