//! Tells beforehand whether a function's SSA form would be too large to build.
//!
//! Thousands of variables that each change on their own way through thousands of merges need a quadratic number of phis,
//! whatever the IR. Where a quick bound cannot rule that out, the phis are counted in a dry run that makes no nodes.

use std::cell::Cell;

use super::liveness::Event;
use super::{Bytecode, Label, Variable};
use crate::{Id, SnapshotTable, State, Table};

/// How many phis one function may need, and how many inputs they may have together.
#[derive(Clone, Copy, Debug)]
pub struct PhiLimit {
    pub phis: usize,
    pub inputs: usize,
}

impl PhiLimit {
    pub const NONE: PhiLimit = PhiLimit { phis: usize::MAX, inputs: usize::MAX };

    pub(super) fn allows(self, function: &Bytecode, events: &[Event]) -> bool {
        // A jump, label or loop adds at most one phi and one input for each variable.
        let is_small = |events: usize| events * function.liveness.read_variables() <= self.phis.min(self.inputs);
        is_small(events.len())
            || is_small(events.iter().filter(|event| !matches!(event, Event::Read(_) | Event::Write(_))).count())
            || self.allows_counted(function, events)
    }

    #[cold]
    fn allows_counted(self, function: &Bytecode, events: &[Event]) -> bool {
        let (phis, inputs): (Cell<usize>, Cell<usize>) = Default::default();
        let fits = || phis.get() <= self.phis && inputs.get() <= self.inputs;
        let add_phi = |width: usize| -> bool {
            phis.set(phis.get() + 1);
            inputs.set(inputs.get() + width);
            fits()
        };
        // A variable holds the position of the event that last defined it.
        let mut table: SnapshotTable<u32> = SnapshotTable::default();
        table.reset(function.variables.len(), 0);
        let mut jumps: Table<Label, Vec<State>> = Table::default();
        jumps.reset(function.label_count, Vec::new());
        for (position, &event) in (1..).zip(events).take_while(|_| fits()) {
            match event {
                Event::Write(variable) => table.set(variable.index(), position),
                Event::Edge(label) => jumps[label].push(table.state()),
                Event::Bind { label, falls_in } => {
                    jumps[label].extend(falls_in.then(|| table.state()));
                    let is_live = |key: usize| function.is_live_at_label(label, Variable::new(key));
                    table.merge(&jumps[label], |key| is_live(key) && add_phi(jumps[label].len()), |_, _| position);
                }
                Event::Header(id) => {
                    for &variable in function.assigned(id) {
                        if function.is_live_at_loop(id, variable) && add_phi(2) {
                            table.set(variable.index(), position);
                        }
                    }
                }
                Event::Read(_) | Event::End { .. } => {}
            }
        }
        fits()
    }
}
