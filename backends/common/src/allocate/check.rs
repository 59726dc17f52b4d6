//! The symbolic allocation checker.
//!
//! It runs the allocated program on names instead of numbers: each place holds the set of values that it is known to
//! equal, and a merge keeps what all its predecessors agree on. At the fixed point, every operand must be among the
//! names of the place from which its instruction reads it. It shares no analysis with any allocator.
//!
//! A vector's name on the stack is that of its first word. It is lost when either word is written, or when a move carries
//! only one.

use std::collections::{BTreeMap, BTreeSet};

use shoreline_ir_core::{BlockId, Convention, Id, Instructions, Type, Value, VerifyError, require};
use smallvec::{SmallVec, smallvec};

use super::{Allocation, Move, Place, Size};
use crate::lir::{Home, LEFT, Lir, Operand, Output, Span};
use crate::registers::{Reg, RegSet};
use crate::{Allocated, Instruction, Role, Target};

/// In ascending order.
type Names = SmallVec<[Value; 2]>;

#[derive(Clone, Default)]
struct State(BTreeMap<Place, Names>);

struct Checker<'a, T: Target> {
    code: &'a Instructions,
    lir: &'a Lir<T>,
    allocation: &'a Allocation,
    allocatable: RegSet,
    state: State,
}

pub fn check<T: Target>(allocated: &Allocated<'_, T>) -> Result<(), VerifyError> {
    let Allocated { function, lir, allocation } = *allocated;
    let allocatable = T::allocatable(function.unit.convention);
    let mut entries: Vec<Option<State>> = vec![None; lir.blocks.len()];
    entries[0] = Some(State::default());
    let mut worklist = BTreeSet::from([BlockId(0)]);
    // Whole sweeps settle all loops of a nest together. Going back at once would walk the inner ones again for each.
    let mut last = BlockId(0);
    while let Some(&block) = worklist.range(last..).next().or(worklist.first()) {
        worklist.remove(&block);
        last = block;
        let is_join = function.scheduled.predecessors(block).len() > 1;
        let state = if is_join { entries[block.index()].clone() } else { entries[block.index()].take() };
        let code: &Instructions = &function.scheduled.code;
        let mut checker = Checker { code, lir, allocation, allocatable, state: state.unwrap_or_default() };
        for position in lir.blocks[block].insts.range() {
            let inst: &T::Inst = &lir.insts[position];
            let moved = allocation.moves_before(position).iter().try_for_each(|&step| checker.apply(step, inst));
            moved
                .and_then(|()| checker.instruction(inst))
                .map_err(|error| VerifyError(format!("in {block}, {error}: {inst:?}")))?;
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
            let others: &[Value] = other.0.get(place).map_or(&[], |others| others);
            names.retain(|name| others.binary_search(name).is_ok());
            changed |= names.len() != before;
            !names.is_empty()
        });
        changed
    }
}

impl<T: Target> Checker<'_, T> {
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

    /// `next` is the instruction that the move comes before.
    fn apply(&mut self, step: Move, next: &T::Inst) -> Result<(), VerifyError> {
        match step {
            Move::Copy { to, from, size } => self.write(to, self.names(from), size, next),
            Move::Swap(a, b, size) => {
                let (first, second): (Names, Names) = (self.names(a), self.names(b));
                self.write(a, second, size, next)?;
                self.write(b, first, size, next)
            }
        }
    }

    fn is_vector(&self, name: Value) -> bool {
        name.index() < self.lir.homes.len() && self.lir.ty(self.code, name) == Type::V128
    }

    fn write(&mut self, to: Place, mut names: Names, size: Size, next: &T::Inst) -> Result<(), VerifyError> {
        self.expect_writable(to, next)?;
        if self.lir.has_vectors {
            names.retain(|name| size == Size::Vector || !self.is_vector(*name));
            if let Place::Stack(word) = to {
                let before: Place = Place::Stack(word.wrapping_sub(1));
                if self.names(before).iter().any(|&name| self.is_vector(name)) {
                    self.state.0.remove(&before);
                }
                if size == Size::Vector {
                    self.expect_writable(Place::Stack(word + 1), next)?;
                    self.state.0.remove(&Place::Stack(word + 1));
                }
            }
        }
        self.state.0.insert(to, names);
        Ok(())
    }

    fn expect_writable(&self, place: Place, next: &T::Inst) -> Result<(), VerifyError> {
        let is_writable: bool = match place {
            Place::Reg(reg) if self.allocatable.contains(reg) => self.allocation.written.contains(reg),
            Place::Reg(reg) => (T::SCRATCH | self.argument_registers(next)).contains(reg),
            Place::Stack(word) => word < self.allocation.stack_words,
            Place::Constant(_) => false,
        };
        require!(is_writable, "a move writes {place:?}, which is not the function's to write");
        Ok(())
    }

    fn argument_registers(&self, inst: &T::Inst) -> RegSet {
        self.lir.site(inst).map_or(RegSet::EMPTY, |site| self.lir.argument_registers(site))
    }

    fn expect(&self, value: Value, place: Place) -> Result<(), VerifyError> {
        let names = self.names(place);
        require!(names.contains(&self.name(value)), "{value} is not in {place:?}, which holds {names:?}");
        Ok(())
    }

    fn expect_operand(&self, value: Value, reg: Reg) -> Result<(), VerifyError> {
        self.expect(value, self.allocation.place(self.lir, value, reg))
    }

    /// Every value below the shared states of the list must be in its slot.
    fn expect_kept(&self, shared: Span) -> Result<(), VerifyError> {
        for index in self.lir.list(shared).iter().filter_map(|state| self.lir.shared_index(state.value)) {
            let state = self.lir.shared_states[index];
            let mut kept = self.lir.list(state.kept).iter().filter(|kept| self.lir.homes[kept.value] == Home::Slot);
            kept.try_for_each(|kept| self.expect_operand(kept.value, Reg::NONE))?;
            self.expect_kept(state.shared)?;
        }
        Ok(())
    }

    fn destroy(&mut self, regs: RegSet) {
        regs.iter().for_each(|reg| drop(self.state.0.remove(&Place::Reg(reg))));
    }

    fn instruction(&mut self, inst: &T::Inst) -> Result<(), VerifyError> {
        let destroyed: RegSet = inst.destroyed();
        let temps: RegSet = RegSet::only(inst.temp) | RegSet::only(if inst.temps == 2 { inst.out } else { Reg::NONE });
        require!(temps.len() == u32::from(inst.temps), "it lacks a temporary");
        let unsaved: RegSet = ((destroyed | temps) & self.allocatable) - self.allocation.written;
        require!(unsaved.is_empty(), "it destroys a register that is not saved");
        for (slot, (&value, &reg)) in inst.uses.iter().zip(&inst.regs).enumerate() {
            if value == Value::NONE {
                continue;
            }
            self.expect_operand(value, reg)?;
            let may_stay_home: bool = inst.from_home.contains(slot)
                && (self.lir.homes[value] != Home::Constant || inst.accepts_constant(slot));
            require!(reg.is_some() || may_stay_home, "{value} needs a register");
            let is_fixed: bool = inst.fixed_operand().is_some_and(|fixed| fixed.slot == slot);
            require!(!temps.contains(reg) && (is_fixed || !destroyed.contains(reg)), "{value} is destroyed early");
            let may_share: bool = match inst.output {
                Output::Any | Output::Either | Output::Fixed(_) => true,
                Output::Tied | Output::Commutative => {
                    inst.out == inst.regs[LEFT] || (inst.has_untied_form() && inst.reads_only_registers())
                }
                Output::Distinct => false,
            };
            require!(!reg.is_some() || reg != inst.out || may_share, "the result overwrites {value}");
        }
        let site = self.lir.site(inst);
        for (operand, place) in site.into_iter().flat_map(|site| self.lir.arguments(site)) {
            self.expect(operand.value, place.into())?;
        }
        // A call may borrow a pinned register for an argument. It restores the register, which so gets its name back.
        self.destroy(destroyed | temps | T::SCRATCH | (self.argument_registers(inst) - self.allocatable));
        if let Some(site) = site.filter(|site| site.frame_state == Value::NONE && inst.role() != Role::Call) {
            // Its slow path calls the runtime, and saves only the registers that the site calls live.
            self.destroy(self.allocatable - T::preserved(Convention::Script) - site.live);
        }
        let is_undone: bool = inst.can_be_undone() && inst.out == inst.regs[LEFT];
        self.destroy(RegSet::only(if is_undone { Reg::NONE } else { inst.out }));
        for operand in site.iter().flat_map(|site| self.lir.list(site.state)) {
            self.expect_operand(operand.value, operand.reg)?;
        }
        site.into_iter().try_for_each(|site| self.expect_kept(site.shared))?;
        if inst.def != Value::NONE {
            require!(self.allocatable.contains(inst.out), "the result has no register");
            require!(self.allocation.written.contains(inst.out), "the result's register is not saved");
            let is_allowed: bool = match inst.output {
                Output::Fixed(reg) => inst.out == reg,
                Output::Any | Output::Either | Output::Tied | Output::Commutative | Output::Distinct => {
                    !destroyed.contains(inst.out)
                }
            };
            require!(is_allowed, "the result is in the wrong register");
            self.state.0.insert(Place::Reg(inst.out), smallvec![inst.def]);
        }
        Ok(())
    }

    /// A place that holds a phi's input now holds the phi, and one that held the phi of the last iteration does not.
    fn rename_phis(&mut self, block: BlockId, successor: BlockId) {
        let phis: &[Operand] = self.lir.list(self.lir.blocks[successor].incoming);
        let (Some(first), Some(last)) = (phis.first(), phis.last()) else { return };
        let pairs = phis.iter().zip(self.lir.list(self.lir.blocks[block].outgoing));
        let mut gained: BTreeMap<Place, Names> = BTreeMap::new();
        if self.allocation.locates_phis {
            // Trying only that place keeps this linear when many phis have one input.
            for (phi, input) in pairs {
                let place: Place = self.allocation.place(self.lir, phi.value, phi.reg);
                if self.expect(input.value, place).is_ok() {
                    gained.entry(place).or_default().push(phi.value);
                }
            }
        } else {
            let mut phis_of: BTreeMap<Value, Names> = BTreeMap::new();
            pairs.for_each(|(phi, input)| phis_of.entry(self.name(input.value)).or_default().push(phi.value));
            for (&place, names) in &self.state.0 {
                gained.insert(place, names.iter().filter_map(|name| phis_of.get(name)).flatten().copied().collect());
            }
        }
        for (place, names) in &mut self.state.0 {
            names.retain(|name| !(first.value..=last.value).contains(name));
            if let Some(phis) = gained.get(place) {
                names.extend_from_slice(phis);
                names.sort_unstable();
            }
        }
    }
}

fn pinned_name(reg: Reg) -> Value {
    Value(u32::MAX - 1 - u32::from(reg.0))
}
