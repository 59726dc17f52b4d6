//! Building a callee's graft in the place of a call.

use shoreline_ir_core::inlining::Site;
use shoreline_ir_core::{Opcode, Operator, Value};
use smallvec::SmallVec;

use super::Builder;
use crate::editor::Editor;
use crate::graph::{DEAD, NodeId, Storage};

/// Where a graft begins, and where it ends.
pub struct Callee {
    site: Site,
    arguments: SmallVec<[NodeId; 8]>,
    /// Its first control, and the first state of every slice.
    entry: NodeId,
    /// The number that its first loop gets.
    pub(super) first_loop: u32,
    /// Each is [`DEAD`] if the graft has none. The exits are `Fence`s.
    pub result: NodeId,
    pub returned: NodeId,
    pub thrown: NodeId,
}

impl Callee {
    pub fn new(site: Site, arguments: SmallVec<[NodeId; 8]>, entry: NodeId, first_loop: u32) -> Callee {
        Callee { site, arguments, entry, first_loop, result: DEAD, returned: DEAD, thrown: DEAD }
    }

    /// Whether an operation of the graft stands for something of the caller's.
    #[inline]
    pub(super) fn connects(&self, opcode: Opcode) -> bool {
        match opcode {
            Opcode::Return => self.site != Site::Tail,
            Opcode::Throw => self.site == Site::Caught,
            _ => true,
        }
    }
}

impl Builder {
    /// `editor` must be [reading](Editor::reading) the graft.
    pub fn build_callee<S: Storage>(&mut self, editor: &mut Editor<'_, S>, callee: Callee) -> Callee {
        let (entry, first_new): (NodeId, usize) = (callee.entry, editor.graph.len());
        self.callee = Some(callee);
        self.build_from(editor, entry, first_new);
        self.callee.take().expect("it was put there")
    }

    /// A `Param`, `Return` or `Throw` that the callee [connects](Callee::connects).
    #[inline(never)]
    pub(super) fn connect<S: Storage>(&mut self, editor: &mut Editor<'_, S>, op: Operator, inputs: &[Value]) -> NodeId {
        let callee: &mut Callee = self.callee.as_mut().expect("a callee is being built");
        match op.opcode {
            Opcode::Param => return callee.arguments[op.parameter_index()],
            Opcode::Throw => callee.thrown = editor.add_fence(),
            _ => {
                callee.result = inputs.first().map_or(DEAD, |&result| self.nodes[result]);
                callee.returned = editor.add_fence();
            }
        }
        editor.control = DEAD;
        DEAD
    }
}
