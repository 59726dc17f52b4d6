//! Keeps numbers unboxed across phis.
//!
//! Each tagged phi is first assumed to carry 32-bit integers, and falls to doubles or to tagged values as its inputs
//! require, so that cycles of phis are untagged together. Its users then get a tagging of the new phi, which the rules
//! cancel against their checks.
//!
//! ```text
//! x = Phi(TagInt32 a, TagInt32 b)    =>    x = TagInt32 Phi(a, b)
//! ```

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{PassInfo, Rewriter, Rule, Table, Type, View, untagging};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::graph::{DEAD, NodeId, Storage, value_phi};
use crate::worklist::Worklist;
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct PhiUntagging {
    /// `Void` for a node that is not a tagged phi.
    representations: Table<NodeId, Type>,
    phis: Vec<NodeId>,
    pending: Worklist,
    /// The new phis. Until all exist, they hold the tagged inputs of the old ones.
    untagged: Vec<NodeId>,
}

impl Pass for PhiUntagging {
    const INFO: &PassInfo = &standard::PHI_UNTAGGING;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values()
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| self.untag(editor))
    }
}

impl PhiUntagging {
    fn untag<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.choose(editor);
        self.phis.retain(|&phi| self.representations[phi] != Type::Tagged);
        // The phis depend on each other, so they change in one step.
        if self.phis.is_empty() || !editor.allow(Rule::UntagPhi) {
            return;
        }
        for &phi in &self.phis {
            let (ty, merge): (Type, NodeId) = (self.representations[phi], editor.graph.control(phi));
            let inputs: SmallVec<[NodeId; 8]> = SmallVec::from_slice(editor.graph.values(phi));
            let untagged: NodeId = editor.add_phi(value_phi(ty), &inputs, merge);
            let tagged: NodeId = editor.place(untagging::tag(ty), &[untagged]);
            editor.changed();
            editor.replace_by_kind(phi, tagged, DEAD, DEAD);
            self.untagged.push(untagged);
        }
        for phi in self.untagged.drain(..) {
            for position in 0..editor.graph.values(phi).len() {
                let number: NodeId =
                    untagging::untag(editor, editor.graph.input(phi, position), editor.graph.op(phi).ty);
                editor.set_input(phi, position, number);
            }
        }
    }

    fn choose<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        let graph = &*editor.graph;
        self.phis.clear();
        self.phis.extend(graph.ids().filter(|&node| graph.op(node) == value_phi(Type::Tagged)));
        self.representations.reset(graph.len(), Type::Void);
        self.phis.iter().for_each(|&phi| self.representations[phi] = Type::I32);
        self.pending.reset_for_few(editor.switches);
        self.phis.iter().for_each(|&phi| self.pending.push(phi));
        while let Some(phi) = self.pending.pop(graph) {
            editor.meter.visit(|| graph.address(phi));
            let of_input = |&input: &NodeId| match self.representations[input] {
                Type::Void => untagging::representation_of(graph, input).unwrap_or(Type::Tagged),
                chosen => chosen,
            };
            // `I32`, `F64` and `Tagged` are declared in order of generality.
            let needed: Type =
                graph.values(phi).iter().map(of_input).max_by_key(|&ty| ty as u8).unwrap_or(Type::Tagged);
            if std::mem::replace(&mut self.representations[phi], needed) != needed {
                let users = graph.users(phi).filter(|&user| self.representations[user] != Type::Void);
                users.for_each(|user| self.pending.push(user));
            }
        }
        editor.meter.side_tables(self.representations.bytes());
    }
}
