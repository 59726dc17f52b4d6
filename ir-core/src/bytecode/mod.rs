//! `Bytecode`: the one frontend's output, from which both IRs are built.
//!
//! It is typed and not SSA. Variables are read and written with `Get` and `Set`, and start as zero bits. The result of
//! any other operation may be used wherever that operation dominates. Jumps go forward to labels. A loop is a bracket,
//! `Loop` ... `EndLoop`, that is entered only at its top, has its one back edge at its bottom, and is left by jumps:
//!
//! ```text
//! Loop[0]
//!   v1 = Get.i32[0]
//!   JumpIf.not[0] v1
//!   ...
//! EndLoop[0]
//! Label[0]
//! ```
//!
//! The builder leaves out code that no jump reaches. A middle end that folds a branch makes more code unreachable, and
//! skips it up to the next label that has a predecessor.

mod builder;
mod graft;
mod known;
mod liveness;
mod loops;
mod names;
mod one_class;
mod phi_limit;
mod sources;
mod spans;

use std::fmt;

pub use builder::Builder;
pub use loops::{LARGEST_COPIED_LOOP, Loop, LoopPlan};
pub use phi_limit::PhiLimit;

use crate::{AliasSet, Id, Instructions, Opcode, OpcodeSet, Operator, SourceMap, Table, Type, Unit, index_type};

index_type!(
    /// A mutable variable.
    pub Variable, "x"
);
index_type!(
    /// The target of forward jumps.
    pub Label, "l"
);
index_type!(
    /// A loop. They are numbered in the order of their headers.
    pub LoopId, "loop"
);

/// One function.
#[derive(Clone, Debug, Default)]
pub struct Bytecode {
    pub unit: Unit,
    pub code: Instructions,
    pub variables: Table<Variable, Type>,
    pub label_count: usize,
    pub loops: Table<LoopId, Loop>,
    /// For each switch table, the label of each successor.
    pub switch_labels: Vec<Vec<Label>>,
    pub opcodes: OpcodeSet,
    /// The alias classes that stores, as opposed to calls, write.
    pub stored: AliasSet,
    pub sources: SourceMap,
    /// The number of the first switch table. It is zero except in a graft.
    first_switch_table: usize,
    assigned: Vec<Variable>,
    liveness: liveness::Liveness,
}

impl Bytecode {
    /// The label of each successor of a `Switch`.
    #[inline]
    pub fn labels_of(&self, switch: Operator) -> &[Label] {
        &self.switch_labels[switch.switch_table() - self.first_switch_table]
    }

    /// The variables that a loop or the loops inside it assign, each once. One that only inner loops assign may be left
    /// out if it is dead at the header.
    #[inline]
    pub fn assigned(&self, id: LoopId) -> &[Variable] {
        &self.assigned[self.loops[id].assigned.clone()]
    }

    /// False only if `variable` is certain to be written before it is read again, so that it needs no phi.
    #[inline]
    pub fn is_live_at_label(&self, label: Label, variable: Variable) -> bool {
        self.liveness.is_live(label.index(), variable)
    }

    /// As [`Bytecode::is_live_at_label`], at the header of a loop.
    #[inline]
    pub fn is_live_at_loop(&self, id: LoopId, variable: Variable) -> bool {
        self.liveness.is_live(self.label_count + id.index(), variable)
    }
}

impl fmt::Display for Bytecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for value in self.code.values() {
            let op = self.code.operator(value);
            let indent: &str =
                if matches!(op.opcode, Opcode::Label | Opcode::Loop | Opcode::EndLoop) { "" } else { "  " };
            write!(f, "{indent}{}", self.code.display(value))?;
            if op.opcode == Opcode::Switch {
                write!(f, " -> {:?}", self.labels_of(op))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
