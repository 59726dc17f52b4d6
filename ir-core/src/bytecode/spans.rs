//! A coarse liveness whose cost does not depend on the number of variables, for functions too large for dense sets.
//!
//! For one read, a variable need only be live from a write that dominates the read up to the read itself, or up to the
//! end of the outermost loop that holds the read but not the write. A span that holds the header of a loop therefore
//! holds the headers of all loops inside it. Positions number the events from 1, and the entry, at 0, writes everything.

use super::liveness::Event;
use super::{Bytecode, Label, LoopId, Variable};
use crate::{Id, Table};

#[derive(Clone, Debug, Default)]
pub(super) struct Spans {
    /// Of each label, then of each loop's header.
    positions: Vec<u32>,
    /// Each variable with a position after which, and one up to which, it may be live: sorted, and disjoint.
    spans: Vec<(Variable, u32, u32)>,
}

impl Spans {
    pub fn new(function: &Bytecode, events: &[Event]) -> Spans {
        let mut positions: Vec<u32> = vec![0; function.label_count + function.loops.len()];
        let (mut ends, mut first_jumps): (Table<LoopId, u32>, Table<Label, u32>) = Default::default();
        ends.reset(function.loops.len(), 0);
        first_jumps.reset(function.label_count, u32::MAX);
        for (position, &event) in (1..).zip(events) {
            match event {
                Event::Edge(label) => first_jumps[label] = first_jumps[label].min(position),
                Event::Bind { label, .. } => positions[label.index()] = position,
                Event::Header(id) => positions[function.label_count + id.index()] = position,
                Event::End { id, .. } => ends[id] = position,
                Event::Read(_) | Event::Write(_) => {}
            }
        }

        let mut last_write: Table<Variable, u32> = Table::default();
        last_write.reset(function.variables.len(), 0);
        // The writes that dominate the walk's position, each with the one that it hid.
        let mut writes: Vec<(u32, Variable, u32)> = Vec::new();
        let mut open_loops: Vec<(u32, u32)> = Vec::new();
        let mut spans: Vec<(Variable, u32, u32)> = Vec::new();
        for (position, &event) in (1..).zip(events) {
            match event {
                Event::Write(variable) => {
                    writes.push((position, variable, std::mem::replace(&mut last_write[variable], position)));
                }
                Event::Read(variable) => {
                    let written: u32 = last_write[variable];
                    let around = open_loops.get(open_loops.partition_point(|&(header, _)| header < written));
                    spans.push((variable, written, around.map_or(position, |&(_, end)| end)));
                }
                Event::Bind { label, .. } => {
                    while let Some((_, variable, hidden)) = writes.pop_if(|write| write.0 > first_jumps[label]) {
                        last_write[variable] = hidden;
                    }
                }
                Event::Header(id) => open_loops.push((position, ends[id])),
                Event::End { .. } => drop(open_loops.pop()),
                Event::Edge(_) => {}
            }
        }

        spans.sort_unstable();
        spans.dedup_by(|later, kept| {
            let overlaps: bool = later.0 == kept.0 && later.1 <= kept.2;
            kept.2 = if overlaps { kept.2.max(later.2) } else { kept.2 };
            overlaps
        });
        Spans { positions, spans }
    }

    /// Whether `variable` may be live at a label or loop header, numbered as in `positions`.
    pub fn contain(&self, point: usize, variable: Variable) -> bool {
        let position: u32 = self.positions[point];
        let later: usize = self.spans.partition_point(|&(other, start, _)| (other, start) < (variable, position));
        self.spans[..later].last().is_some_and(|&(other, _, end)| other == variable && position <= end)
    }
}
