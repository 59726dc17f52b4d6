//! What each loop assigns and writes, and the budgets for peeling and unrolling, which both IRs obey.

use std::ops::Range;

use super::liveness::Event;
use super::{Bytecode, LoopId, Variable};
use crate::{AliasClass, AliasSet, Effects, Id, Instructions, Opcode, Operator, Switches, Table, Type, Value};

/// The highest budget. Budgets count the operations that become code: not variables, constants, labels or frame states.
pub const LARGEST_COPIED_LOOP: u32 = 2_000;

/// A loop of the `Bytecode`.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Its `Loop` operation.
    pub start: Value,
    /// Its `EndLoop` operation.
    pub end: Value,
    /// [`LoopId::NONE`] for an outermost loop.
    pub parent: LoopId,
    /// The alias classes that it may change, through calls and inner loops too.
    pub writes: AliasSet,
    pub(super) assigned: Range<usize>,
    /// It has no inner loop, and its values reach the code after it only through variables.
    can_be_copied: bool,
    /// `None` if it is never copied.
    body: Option<Body>,
}

/// What decides whether a loop is worth copying.
#[derive(Clone, Copy, Debug)]
struct Body {
    size: u32,
    has_checks: bool,
    /// It has a load that may trap and whose value cannot change.
    repeats_load: bool,
    /// It neither calls nor switches.
    is_simple: bool,
}

/// What to do to a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopPlan {
    /// Copy the first iteration in front, so that checks and loads that cannot be hoisted become redundant.
    pub peel: bool,
    /// How many copies of the body the loop should have. Each keeps its exits.
    pub unroll: u32,
}

impl LoopPlan {
    pub const NOTHING: LoopPlan = LoopPlan { peel: false, unroll: 1 };
}

impl Loop {
    /// Peels a loop that repeats a check or a load, and unrolls a tiny one.
    ///
    /// Only innermost loops are copied, and only if every value that is used after them is in an assigned variable.
    #[inline]
    pub fn plan(&self, switches: &Switches) -> LoopPlan {
        let Some(Body { size, has_checks, repeats_load, is_simple }) = self.body else { return LoopPlan::NOTHING };
        let saves: bool =
            (has_checks && size <= switches.peel_budget) || (repeats_load && size <= switches.peel_load_budget);
        let unrolls: bool = switches.unroll && is_simple && !has_checks && size <= switches.unroll_budget;
        LoopPlan { peel: switches.peel && saves, unroll: if unrolls { switches.unroll_factor } else { 1 } }
    }
}

/// Gathers the facts about loops while a function is written.
#[derive(Default)]
pub(super) struct LoopTracker {
    /// Each open loop ([`LoopId::NONE`] if it is unreachable), and what the code around it had written.
    open: Vec<(LoopId, AliasSet)>,
    /// What the open loops have assigned, and where the part of each starts.
    assignments: Vec<Variable>,
    starts: Vec<usize>,
    writes: AliasSet,
    /// The loop whose list has a variable already.
    listed_in: Table<Variable, LoopId>,
    is_invariant: Vec<bool>,
}

impl LoopTracker {
    pub fn clear(&mut self) {
        self.open.clear();
        self.assignments.clear();
        self.starts.clear();
    }

    #[inline]
    pub fn is_any_open(&self) -> bool {
        !self.open.is_empty()
    }

    #[inline]
    pub fn note_writes(&mut self, writes: AliasSet) {
        self.writes = self.writes.union(writes);
    }

    /// Notes a use of `value` beyond a loop bracket, which may be outside the loop that defines it.
    pub fn note_distant_use(&mut self, function: &mut Bytecode, value: Value) {
        let after: usize = function.loops.partition_point(|candidate| candidate.start < value);
        if let Some(last) = function.loops.as_mut_slice()[..after].last_mut()
            && last.end != Value::NONE
            && value < last.end
        {
            last.can_be_copied = false;
        }
    }

    pub fn open(&mut self, function: &mut Bytecode, reachable: bool) -> Option<LoopId> {
        let parent: LoopId = self.open.last().map_or(LoopId::NONE, |&(id, _)| id);
        let id: Option<LoopId> = reachable.then(|| {
            if parent != LoopId::NONE {
                function.loops[parent].can_be_copied = false;
            }
            let (start, end): (Value, Value) = (function.code.next_value(), Value::NONE);
            let writes: AliasSet = AliasSet::EMPTY;
            function.loops.add(Loop { start, end, parent, writes, assigned: 0..0, can_be_copied: true, body: None })
        });
        self.open.push((id.unwrap_or(LoopId::NONE), std::mem::take(&mut self.writes)));
        id
    }

    pub fn close(&mut self, function: &mut Bytecode) -> Option<LoopId> {
        let (id, outer_writes) = self.open.pop().expect("a loop is open");
        let writes: AliasSet = self.writes;
        self.writes = writes.union(outer_writes);
        if id == LoopId::NONE {
            return None;
        }
        let closed: &mut Loop = &mut function.loops[id];
        (closed.end, closed.writes) = (function.code.next_value(), writes);
        Some(id)
    }

    /// Lists what each loop assigns, and surveys it for copying. Gives up if the lists together grow past `limit`.
    pub fn finish(&mut self, function: &mut Bytecode, events: &[Event], limit: usize) -> Option<()> {
        if function.loops.is_empty() {
            return Some(());
        }
        self.listed_in.reset(function.variables.len(), LoopId::NONE);
        for &event in events {
            match event {
                Event::Write(variable) if !self.starts.is_empty() => self.assignments.push(variable),
                Event::Header(_) => self.starts.push(self.assignments.len()),
                Event::End { .. } if function.assigned.len() > limit => return None,
                Event::End { id, .. } => self.list_assigned(function, id),
                Event::Read(_) | Event::Write(_) | Event::Edge(_) | Event::Bind { .. } => {}
            }
        }
        Some(())
    }

    fn list_assigned(&mut self, function: &mut Bytecode, id: LoopId) {
        let start: usize = function.assigned.len();
        for variable in self.assignments.drain(self.starts.pop().expect("a loop is open")..) {
            if std::mem::replace(&mut self.listed_in[variable], id) != id {
                function.assigned.push(variable);
            }
        }
        function.loops[id].assigned = start..function.assigned.len();
        let Loop { parent, can_be_copied, .. } = function.loops[id];
        if parent != LoopId::NONE {
            let header: usize = function.label_count + parent.index();
            let carried = function.assigned(id).iter().filter(|&&it| function.liveness.is_in_span(header, it));
            self.assignments.extend(carried);
        }
        if can_be_copied {
            function.loops[id].body = self.survey(&function.code, id, &function.loops[id]);
        }
    }

    fn survey(&mut self, code: &Instructions, id: LoopId, body: &Loop) -> Option<Body> {
        let (mut size, mut checks, mut repeats_load, mut is_simple): (u32, bool, bool, bool) = (0, false, false, true);
        let first: usize = body.start.index() + 1;
        self.is_invariant.clear();
        for value in (first..body.end.index()).map(Value::new) {
            let op: Operator = code.operator(value);
            let same_inputs: bool = code
                .inputs(value)
                .iter()
                .all(|input| input.index() < first || self.is_invariant[input.index() - first]);
            self.is_invariant.push(match op.opcode {
                Opcode::Get => self.listed_in[op.variable()] != id,
                _ => same_inputs && op.is_pure(),
            });
            checks |= op.has_frame_state() || (same_inputs && repeats_on_reference(code, value, body.writes));
            is_simple &= !op.has(Effects::CALLS) && op.opcode != Opcode::Switch;
            repeats_load |= op.opcode == Opcode::Load && same_inputs && code.constant(code.inputs(value)[0]).is_none();
            let is_free: bool = matches!(op.opcode, Opcode::Get | Opcode::Set | Opcode::Const | Opcode::Context)
                || matches!(op.opcode, Opcode::Label | Opcode::Jump | Opcode::FrameState | Opcode::StateValues);
            size += u32::from(!is_free);
            if size > LARGEST_COPIED_LOOP {
                return None;
            }
        }
        repeats_load &= !body.writes.contains(AliasClass::LINEAR_MEMORY);
        Some(Body { size, has_checks: checks, repeats_load, is_simple })
    }
}

/// Whether an operation with invariant inputs is a check of a reference, or a load that the loop leaves alone. Neither
/// can be hoisted past what guards it, and peeling makes both redundant.
#[inline]
fn repeats_on_reference(code: &Instructions, value: Value, writes: AliasSet) -> bool {
    let op: Operator = code.operator(value);
    match op.opcode {
        Opcode::TrapIf => op.trap().check_kind().is_some(),
        Opcode::LoadField | Opcode::LoadLength if code.ty(code.inputs(value)[0]) == Type::Ref => {
            op.alias_class() == AliasClass::WRITE_ONCE || !writes.contains(op.alias_class())
        }
        _ => false,
    }
}
