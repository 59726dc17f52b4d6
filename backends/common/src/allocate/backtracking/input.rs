//! The LIR in regalloc2's terms, which are used as Cranelift uses them.
//!
//! | LIR | regalloc2 |
//! |---|---|
//! | A label's phis, and a jump's inputs | Block parameters and their arguments |
//! | A tied result | A definition that reuses its input |
//! | An operand that may be read from its home | A use that may be anywhere |
//! | A fixed operand or result, or an argument in a register | A fixed constraint |
//! | A temporary, or a distinct result | An early definition |
//! | A value of a frame state | A late use that may be anywhere |
//! | A constant that needs a register | A fresh value, made just before each use |
//! | The parameters in registers | One instruction that defines them all, so that no move comes between |

use regalloc2::{Block, Inst, InstRange, Operand, OperandConstraint, OperandKind, OperandPos, PRegSet, RegClass, VReg};
use shoreline_ir_core::{BlockId, Id, Value};

use super::commute::is_expendable;
use super::{class, preg, pregs};
use crate::allocate::{Place, Size};
use crate::lir::{Home, IF_FALSE, IF_TRUE, LEFT, Lir, OPERANDS, Output, Site, Span};
use crate::registers::{Argument, RegSet};
use crate::{FixedOperand, Function, Instruction, Role, Target};

/// What one of regalloc2's instructions stands for.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// The instruction at this position.
    Inst(usize),
    /// This many instructions at the start of the function.
    Parameters(usize),
    /// A copy of a constant or a pinned register to its one operand.
    Make(Place, Size),
}

/// Where the allocation of one of regalloc2's operands belongs.
#[derive(Clone, Copy)]
pub enum Destination {
    Use {
        slot: usize,
    },
    Out,
    Temp,
    /// An entry of [`Lir::operands`].
    Listed {
        index: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    Continues,
    Branches,
    Leaves,
}

pub struct Step {
    pub meaning: Meaning,
    /// Its part of the operands, and of their destinations.
    pub operands: Span,
    clobbers: PRegSet,
    control: Control,
}

struct Body {
    steps: Span,
    /// Parts of [`Input::edges`].
    predecessors: Span,
    successors: Span,
    /// Parts of [`Input::carried`].
    parameters: Span,
    arguments: Span,
    is_cold: bool,
}

#[derive(Default)]
pub struct Input {
    pub steps: Vec<Step>,
    pub destinations: Vec<Destination>,
    operands: Vec<Operand>,
    blocks: Vec<Body>,
    edges: Vec<Block>,
    carried: Vec<VReg>,
    /// A value's virtual register has its number. Fresh ones follow.
    vregs: usize,
    /// regalloc2 gives all slots of a class one size, so every float then has a vector's.
    has_vectors: bool,
}

struct Describer<'a, T: Target> {
    function: Function<'a>,
    lir: &'a Lir<T>,
    input: &'a mut Input,
}

fn append<T>(pool: &mut Vec<T>, items: impl Iterator<Item = T>) -> Span {
    let start: usize = pool.len();
    pool.extend(items);
    Span::new(start, pool.len())
}

impl Input {
    pub fn describe<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>) {
        self.steps.clear();
        self.destinations.clear();
        self.operands.clear();
        self.blocks.clear();
        self.edges.clear();
        self.carried.clear();
        self.vregs = lir.homes.len();
        self.has_vectors = lir.has_vectors;
        let mut describer = Describer { function, lir, input: self };
        function.scheduled.blocks().for_each(|block| describer.block(block));
    }

    #[inline]
    fn fresh(&mut self, class: RegClass) -> VReg {
        self.vregs += 1;
        VReg::new(self.vregs - 1, class)
    }

    /// Gives the next step an operand.
    #[inline]
    fn add(&mut self, operand: Operand, destination: Destination) {
        self.operands.push(operand);
        self.destinations.push(destination);
    }

    #[inline]
    fn first_pending_operand(&self) -> usize {
        self.steps.last().map_or(0, |last| last.operands.end as usize)
    }

    /// Ends a step, whose operands are those added since the last.
    #[inline]
    fn finish(&mut self, meaning: Meaning, clobbers: PRegSet, control: Control) {
        let operands = Span::new(self.first_pending_operand(), self.operands.len());
        self.steps.push(Step { meaning, operands, clobbers, control });
    }
}

impl<T: Target> Describer<'_, T> {
    fn block(&mut self, block: BlockId) {
        let (scheduled, body) = (self.function.scheduled, self.lir.blocks[block]);
        let first_step: usize = self.input.steps.len();
        let start: usize = self.input.carried.len();
        for phi in self.lir.list(body.incoming) {
            self.input.carried.push(self.vreg(phi.value));
        }
        let parameters = Span::new(start, self.input.carried.len());

        let arrived: usize = self.parameters(self.lir.body(block));
        let last: usize = body.insts.end as usize - 1;
        for position in body.insts.start as usize + arrived..last {
            self.instruction(position, Control::Continues);
        }
        for argument in self.lir.list(body.outgoing) {
            let vreg: VReg = self.provide(argument.value, OperandConstraint::Any);
            self.input.carried.push(vreg);
        }
        self.instruction(
            last,
            if scheduled.successors(block).is_empty() { Control::Leaves } else { Control::Branches },
        );

        let mut edges = |blocks: &[BlockId]| append(&mut self.input.edges, blocks.iter().map(|to| Block(to.0)));
        let (predecessors, successors) = (edges(scheduled.predecessors(block)), edges(scheduled.successors(block)));
        self.input.blocks.push(Body {
            steps: Span::new(first_step, self.input.steps.len()),
            predecessors,
            successors,
            parameters,
            arguments: Span::new(parameters.end as usize, self.input.carried.len()),
            is_cold: self.function.flow.blocks[block].is_cold,
        });
    }

    /// Describes the parameters at the start of `insts`, and returns their number.
    fn parameters(&mut self, insts: &[T::Inst]) -> usize {
        let count: usize = insts.iter().take_while(|inst| inst.role() == Role::Parameter).count();
        if count > 0 {
            insts[..count].iter().for_each(|inst| self.result(inst, None));
            self.input.finish(Meaning::Parameters(count), PRegSet::empty(), Control::Continues);
        }
        count
    }

    fn vreg(&self, value: Value) -> VReg {
        VReg::new(value.index(), class(self.lir.ty(&self.function.scheduled.code, value).in_float_register()))
    }

    /// The virtual register of `value`. A constant or a pinned value has none, and is first copied to a fresh one.
    fn provide(&mut self, value: Value, constraint: OperandConstraint) -> VReg {
        let source: Place = match self.lir.homes[value] {
            Home::Slot => return self.vreg(value),
            Home::Constant => Place::Constant(value),
            Home::Pinned(reg) => Place::Reg(reg),
        };
        let copy: VReg = self.input.fresh(self.vreg(value).class());
        self.input.add(Operand::new(copy, constraint, OperandKind::Def, OperandPos::Late), Destination::Out);
        let size: Size = Size::of(self.lir.ty(&self.function.scheduled.code, value));
        self.input.finish(Meaning::Make(source, size), PRegSet::empty(), Control::Continues);
        copy
    }

    fn instruction(&mut self, position: usize, control: Control) {
        let inst: &T::Inst = &self.lir.insts[position];
        let mut clobbers: RegSet = inst.clobbers() & T::allocatable(self.function.unit.convention);
        if let Some(FixedOperand { reg, is_only_read: true, .. }) = inst.fixed_operand() {
            clobbers.remove(reg);
        }
        let reused: Option<usize> = self.reused_slot(inst);
        let reused_operand: Option<usize> = self.uses(inst, reused, !clobbers.is_empty());
        if inst.def != Value::NONE {
            self.result(inst, reused_operand);
            if let Output::Fixed(reg) = inst.output {
                clobbers.remove(reg);
            }
        }
        for destination in [Destination::Temp, Destination::Out].into_iter().take(inst.temps.into()) {
            let temp: VReg = self.input.fresh(RegClass::Int);
            self.input.add(Operand::reg_temp(temp), destination);
        }
        if let Some(site) = self.lir.site(inst) {
            self.arguments(site);
            self.state(site, reused.filter(|_| inst.can_be_undone()).map(|slot| inst.uses[slot]));
        }
        self.input.finish(Meaning::Inst(position), pregs::<T>(clobbers), control);
    }

    /// The operand whose register the result takes over. Where the instruction has the choice, that is one that dies.
    fn reused_slot(&self, inst: &T::Inst) -> Option<usize> {
        let expendable = |slot: usize| is_expendable(inst, slot, &self.lir.homes).then_some(slot);
        match inst.output {
            Output::Any | Output::Distinct | Output::Fixed(_) => None,
            Output::Either => expendable(IF_FALSE).or_else(|| expendable(IF_TRUE)),
            Output::Tied | Output::Commutative if inst.has_untied_form() => expendable(LEFT),
            Output::Tied | Output::Commutative => Some(LEFT),
        }
    }

    /// Adds the uses of `inst`, and returns the number among them of the one in slot `reused`.
    fn uses(&mut self, inst: &T::Inst, reused: Option<usize>, has_clobbers: bool) -> Option<usize> {
        let is_untied: bool = reused.is_none() && inst.has_untied_form();
        // regalloc2 has no move within an instruction. So if a value is needed both in a register that is destroyed
        // and outside it, it stays outside, and the instruction makes its own copy.
        let is_repeated = |slot: usize| inst.uses.iter().filter(|&&value| value == inst.uses[slot]).count() > 1;
        let fixed: Option<FixedOperand> =
            inst.fixed_operand().filter(|fixed| !(has_clobbers && is_repeated(fixed.slot)));
        let mut operands: [Option<Operand>; OPERANDS] = [None; OPERANDS];
        for (slot, &value) in inst.uses.iter().enumerate().filter(|&(_, &value)| value != Value::NONE) {
            let ordinary: OperandPos = if has_clobbers { OperandPos::Late } else { OperandPos::Early };
            let (constraint, position) = match fixed {
                Some(fixed) if fixed.slot == slot => {
                    (OperandConstraint::FixedReg(preg::<T>(fixed.reg)), OperandPos::Early)
                }
                _ if reused == Some(slot) => (OperandConstraint::Reg, OperandPos::Early),
                _ => {
                    let may_stay_home: bool = inst.from_home.contains(slot) && !is_untied;
                    match self.lir.homes[value] {
                        Home::Pinned(_) => continue,
                        Home::Constant if may_stay_home && inst.accepts_constant(slot) => continue,
                        Home::Slot if may_stay_home => (OperandConstraint::Any, ordinary),
                        Home::Constant | Home::Slot => (OperandConstraint::Reg, ordinary),
                    }
                }
            };
            let vreg: VReg = self.provide(value, OperandConstraint::Reg);
            operands[slot] = Some(Operand::new(vreg, constraint, OperandKind::Use, position));
        }
        // Only now, since each constant above was a step of its own.
        for (slot, operand) in operands.into_iter().enumerate() {
            operand.into_iter().for_each(|operand| self.input.add(operand, Destination::Use { slot }));
        }
        reused.map(|slot| operands[..slot].iter().flatten().count())
    }

    fn result(&mut self, inst: &T::Inst, reused_operand: Option<usize>) {
        let vreg: VReg = self.vreg(inst.def);
        let operand: Operand = match inst.output {
            Output::Fixed(reg) => Operand::reg_fixed_def(vreg, preg::<T>(reg)),
            Output::Distinct => Operand::reg_def_at_start(vreg),
            Output::Any | Output::Either | Output::Tied | Output::Commutative => {
                reused_operand.map_or(Operand::reg_def(vreg), |number| Operand::reg_reuse_def(vreg, number))
            }
        };
        self.input.add(operand, Destination::Out);
    }

    /// An argument without a fixed constraint is copied to its place after regalloc2's moves. That is safe because the
    /// call destroys those places anyway. They are the constants, those bound for the stack or a pinned register, and
    /// those that the frame state needs outside the registers that the call destroys.
    fn arguments(&mut self, site: Site) {
        let allocatable: RegSet = T::allocatable(self.function.unit.convention);
        let is_in_state = |value: Value| self.lir.list(site.state).iter().any(|kept| kept.value == value);
        for (index, (argument, place)) in site.arguments.range().zip(self.lir.arguments(site)) {
            if self.lir.homes[argument.value] != Home::Slot {
                continue;
            }
            let vreg: VReg = self.vreg(argument.value);
            let operand: Operand = match place {
                Argument::Reg(reg) if allocatable.contains(reg) && !is_in_state(argument.value) => {
                    Operand::reg_fixed_use(vreg, preg::<T>(reg))
                }
                Argument::Reg(_) | Argument::Stack(_) => Operand::any_use(vreg),
            };
            self.input.add(operand, Destination::Listed { index });
        }
    }

    /// `undone` is the value that the exit restores in the result's register, and that so needs no other place.
    fn state(&mut self, site: Site, undone: Option<Value>) {
        for (index, kept) in site.state.range().zip(self.lir.list(site.state)) {
            if self.lir.homes[kept.value] == Home::Slot && Some(kept.value) != undone {
                let vreg: VReg = self.vreg(kept.value);
                let operand = Operand::new(vreg, OperandConstraint::Any, OperandKind::Use, OperandPos::Late);
                self.input.add(operand, Destination::Listed { index });
            }
        }
    }
}

impl regalloc2::Function for Input {
    #[inline]
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    #[inline]
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    fn block_insns(&self, block: Block) -> InstRange {
        let steps: Span = self.blocks[block.index()].steps;
        InstRange::new(Inst(steps.start), Inst(steps.end))
    }

    #[inline]
    fn block_succs(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block.index()].successors.range()]
    }

    #[inline]
    fn block_preds(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block.index()].predecessors.range()]
    }

    #[inline]
    fn block_params(&self, block: Block) -> &[VReg] {
        &self.carried[self.blocks[block.index()].parameters.range()]
    }

    #[inline]
    fn is_ret(&self, inst: Inst) -> bool {
        self.steps[inst.index()].control == Control::Leaves
    }

    #[inline]
    fn is_branch(&self, inst: Inst) -> bool {
        self.steps[inst.index()].control == Control::Branches
    }

    /// Only a block with one successor has arguments.
    #[inline]
    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.carried[self.blocks[block.index()].arguments.range()]
    }

    #[inline]
    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.steps[inst.index()].operands.range()]
    }

    #[inline]
    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.steps[inst.index()].clobbers
    }

    #[inline]
    fn num_vregs(&self) -> usize {
        self.vregs
    }

    #[inline]
    fn spillslot_size(&self, class: RegClass) -> usize {
        1 + usize::from(self.has_vectors && class == RegClass::Float)
    }

    #[inline]
    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
