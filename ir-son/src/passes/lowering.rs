//! Replaces the operators of one level with what the shared lowerings emit, spliced into the control chain.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Level, Operator, PassInfo, lowering};

use super::branch_elimination::eliminate_branches;
use super::divisions;
use crate::editor::Editor;
use crate::graph::Storage;
use crate::{Outcome, Pass, Run, Survey};

/// Generic operators to checked ones.
#[derive(Default)]
pub struct Specialise;

impl Pass for Specialise {
    const INFO: &PassInfo = &standard::SPECIALISE;
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        function.opcodes.has_level(Level::Generic)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.phase(Self::INFO.phase(), |editor, _| lower(editor, Level::Generic))
    }
}

/// Checked operators to the machine's.
#[derive(Default)]
pub struct Lower;

impl Pass for Lower {
    const INFO: &PassInfo = &standard::LOWER;

    fn has_work(&self, function: &Survey) -> bool {
        // Specialisation and the passes make checked operators out of tagged values.
        function.unit.has_tagged_values()
            || function.opcodes.has_level(Level::Checked)
            || function.opcodes.has_level(Level::Generic)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| lower(editor, Level::Checked))?;
        run.simplify()?;
        let may_divide: bool = divisions::SOURCES.iter().any(|&opcode| run.workspace.state.opcodes.contains(opcode));
        if run.switches.value_numbering && may_divide && divisions::has_several(run.graph()) {
            run.optimise(|editor, shared| {
                shared.flow.update(editor.graph, &editor.function.unit, editor.meter);
                divisions::share(editor, &shared.flow);
            })?;
        }
        // Operators that differed may have been lowered to the same guard.
        if run.switches.branch_elimination { eliminate_branches(run, false) } else { Ok(()) }
    }
}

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
