//! The symbolic allocation checker.
//!
//! It runs the allocated program on names instead of numbers: each place holds the set of values that it is known to
//! equal, and a merge keeps what all its predecessors agree on. At the fixed point, every operand must be among the
//! names of the place from which its instruction reads it. It shares no analysis with the allocator.

use std::collections::{BTreeMap, BTreeSet};

use shoreline_ir_core::{BlockId, Id, Value, VerifyError, require};
use smallvec::{SmallVec, smallvec};

use super::{Allocation, Function, Move, Place};
use crate::lir::{Home, Inst, LEFT, Lir, Op, Output};
use crate::registers::{self, CONTEXT, Reg, RegSet};

type Names = SmallVec<[Value; 2]>;

#[derive(Clone, Default)]
struct State(BTreeMap<Place, Names>);

struct Checker<'a> {
    lir: &'a Lir,
    allocation: &'a Allocation,
    allocatable: RegSet,
    state: State,
}

pub fn check(function: Function<'_>, lir: &Lir, allocation: &Allocation) -> Result<(), VerifyError> {
    let allocatable = registers::allocatable(function.unit.convention);
    let mut entries: Vec<Option<State>> = vec![None; lir.blocks.len()];
    entries[0] = Some(State::default());
    let mut worklist = BTreeSet::from([BlockId(0)]);
    while let Some(block) = worklist.pop_first() {
        let is_join = function.scheduled.predecessors(block).len() > 1;
        let state = if is_join { entries[block.index()].clone() } else { entries[block.index()].take() };
        let mut checker = Checker { lir, allocation, allocatable, state: state.unwrap_or_default() };
        for position in lir.blocks[block].insts.range() {
            allocation.moves_before(position).iter().for_each(|&step| checker.apply(step));
            let inst = &lir.insts[position];
            checker.instruction(inst).map_err(|error| VerifyError(format!("in {block}, {error}: {inst:?}")))?;
        }
        for &successor in function.scheduled.successors(block) {
            checker.rename_phis(block, successor);
            let changed = match &mut entries[successor.index()] {
                Some(entry) => entry.intersect(&checker.state),
                entry => entry.replace(checker.state.clone()).is_none(),
            };
            if changed {
                worklist.insert(successor);
            }
        }
    }
    Ok(())
}

impl State {
    /// Returns whether anything was forgotten.
    fn intersect(&mut self, other: &State) -> bool {
        let mut changed = false;
        self.0.retain(|place, names| {
            let before = names.len();
            names.retain(|name| other.0.get(place).is_some_and(|others| others.contains(name)));
            changed |= names.len() != before;
            !names.is_empty()
        });
        changed
    }
}

impl Checker<'_> {
    fn names(&self, place: Place) -> Names {
        match place {
            Place::Constant(value) => smallvec![value],
            Place::Reg(reg) if !self.allocatable.contains(reg) && !self.state.0.contains_key(&place) => {
                smallvec![pinned_name(reg)]
            }
            _ => self.state.0.get(&place).cloned().unwrap_or_default(),
        }
    }

    /// All values that are pinned to one register have one name.
    fn name(&self, value: Value) -> Value {
        if let Home::Pinned(reg) = self.lir.homes[value] { pinned_name(reg) } else { value }
    }

    fn apply(&mut self, step: Move) {
        match step {
            Move::Copy { to, from, .. } => drop(self.state.0.insert(to, self.names(from))),
            Move::Swap(a, b) => self.state.0.extend([(a, self.names(b)), (b, self.names(a))]),
        }
    }

    fn expect(&self, value: Value, place: Place) -> Result<(), VerifyError> {
        let names = self.names(place);
        require!(names.contains(&self.name(value)), "{value} is not in {place:?}, which holds {names:?}");
        Ok(())
    }

    fn expect_operand(&self, value: Value, reg: Reg) -> Result<(), VerifyError> {
        self.expect(value, self.allocation.place(self.lir, value, reg))
    }

    fn destroy(&mut self, regs: RegSet) {
        regs.iter().for_each(|reg| drop(self.state.0.remove(&Place::Reg(reg))));
    }

    fn instruction(&mut self, inst: &Inst) -> Result<(), VerifyError> {
        let (clobbers, early) = inst.clobbers();
        let temps = RegSet::only(inst.temp) | RegSet::only(if inst.temps == 2 { inst.out } else { Reg::NONE });
        for (slot, (&value, &reg)) in inst.uses.iter().zip(&inst.regs).enumerate() {
            if value == Value::NONE {
                continue;
            }
            self.expect_operand(value, reg)?;
            require!(reg.is_some() || inst.from_home >> slot & 1 == 1, "{value} needs a register");
            require!(!temps.contains(reg) && (slot == early || !clobbers.contains(reg)), "{value} is destroyed early");
            let may_share = match inst.output {
                Output::Any | Output::Fixed(_) => true,
                Output::Tied | Output::Commutative => inst.out == inst.regs[LEFT],
                Output::Distinct => false,
            };
            require!(!reg.is_some() || reg != inst.out || may_share, "the result overwrites {value}");
        }
        let site = self.lir.site(inst);
        for (operand, place) in site.into_iter().flat_map(|site| self.lir.arguments(site)) {
            self.expect(operand.value, place.into())?;
        }
        self.destroy(clobbers | temps | RegSet::only(CONTEXT));
        let is_undone = matches!(inst.op, Op::Checked(_)) && inst.out == inst.regs[LEFT];
        self.destroy(RegSet::only(if is_undone { Reg::NONE } else { inst.out }));
        for operand in site.iter().flat_map(|site| self.lir.list(site.state)) {
            self.expect_operand(operand.value, operand.reg)?;
        }
        if inst.def != Value::NONE {
            require!(self.allocatable.contains(inst.out), "the result has no register");
            require!(self.allocation.written.contains(inst.out), "the result's register is not saved");
            self.state.0.insert(Place::Reg(inst.out), smallvec![inst.def]);
        }
        Ok(())
    }

    /// A place that holds a phi's input now holds the phi, and one that held the phi of the last iteration does not.
    fn rename_phis(&mut self, block: BlockId, successor: BlockId) {
        let phis = self.lir.list(self.lir.blocks[successor].incoming);
        let inputs = self.lir.list(self.lir.blocks[block].outgoing);
        let places = phis.iter().map(|phi| self.allocation.place(self.lir, phi.value, phi.reg));
        let defined: Vec<(Place, Value)> = (places.zip(phis.iter().zip(inputs)))
            .filter(|&(place, (_, input))| self.expect(input.value, place).is_ok())
            .map(|(place, (phi, _))| (place, phi.value))
            .collect();
        if let (Some(first), Some(last)) = (phis.first(), phis.last()) {
            let is_phi = |name: Value| (first.value..=last.value).contains(&name);
            self.state.0.values_mut().for_each(|names| names.retain(|name| !is_phi(*name)));
        }
        for (place, phi) in defined {
            self.state.0.insert(place, smallvec![phi]);
        }
    }
}

fn pinned_name(reg: Reg) -> Value {
    Value(u32::MAX - 1 - u32::from(reg.0))
}
