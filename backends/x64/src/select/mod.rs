//! Instruction selection: `Scheduled` to LIR, in one backward walk.
//!
//! An operation is selected only if it has an effect or an instruction already selected reads it. So unused pure
//! operations vanish, and so do those that all their users folded into themselves.

mod allocation;
mod arithmetic;
mod calls;
mod conditions;
mod memory;
mod references;
mod vector;

use shoreline_backend_common::Function;
use shoreline_backend_common::flow::Flow;
use shoreline_backend_common::lir::{Block, Home, OPERANDS, Operand, Output, Span};
use shoreline_ir_core::layout::value::INT32_TAG;
use shoreline_ir_core::{
    BlockId, Convention, Effects, Id, Instructions, Opcode, Operator, Scheduled, Table, Type, Unit, Value, Width,
    vector_opcodes,
};

use crate::Features;
use crate::lir::{Inst, LEFT, Lir, Op, RIGHT};
use crate::registers::{self, Argument, Arguments, CONTEXT, NUMBER_TAG, Reg};

#[derive(Clone, Copy)]
struct Facts {
    /// The value that has the same bits and stands for this one: usually itself.
    alias: Value,
    block: BlockId,
    /// Two operations of one epoch are in one block with no effect between them but loads, which all trap alike.
    epoch: u32,
    uses: u8,
    /// Those among them that are the index of an access to linear memory with no offset.
    index_uses: u8,
    is_needed: bool,
    /// A load that its user performs.
    is_fused: bool,
}

const UNUSED: Facts =
    Facts { alias: Value(0), block: BlockId(0), epoch: 0, uses: 0, index_uses: 0, is_needed: false, is_fused: false };

/// By opcode, those that may be pinned or another name for a value. A `match` would be a jump that is hard to predict.
static IS_SURVEYED_APART: [bool; 256] = {
    use Opcode::*;
    let (opcodes, mut table, mut index) = ([Context, Param, ExtendU, Wrap, Phi, Bitcast], [false; 256], 0);
    while index < opcodes.len() {
        table[opcodes[index] as usize] = true;
        index += 1;
    }
    table
};

/// The selector's tables, kept between functions.
#[derive(Default)]
pub struct Selection {
    facts: Table<Value, Facts>,
    parameters: Vec<Value>,
    stack: Vec<Value>,
}

struct Selector<'a> {
    function: &'a Scheduled,
    code: &'a Instructions,
    unit: &'a Unit,
    flow: &'a Flow,
    features: Features,
    uses_segment: bool,
    facts: &'a mut Table<Value, Facts>,
    stack: &'a mut Vec<Value>,
    lir: &'a mut Lir,
    /// The operation being selected.
    current: Facts,
}

impl Selection {
    pub fn select(&mut self, function: Function<'_>, features: Features, lir: &mut Lir) {
        let Function { scheduled: function, unit, flow } = function;
        lir.notes.clear();
        self.survey(function, unit, flow, lir);

        let Selection { facts, parameters, stack } = self;
        let (current, uses_segment): (Facts, bool) = (facts[Value(0)], features.uses_segment(unit.is_closed));
        let mut selector =
            Selector { function, code: &function.code, unit, flow, features, uses_segment, facts, stack, lir, current };
        for block in function.blocks().rev() {
            let start = selector.lir.insts.len();
            selector.block(block);
            if block == BlockId(0) {
                selector.parameters(parameters);
                selector.attribute(Value::NONE);
            }
            selector.lir.blocks[block].insts = Span::new(start, selector.lir.insts.len());
        }
        lir.insts.reverse();
        lir.selected_for.iter_mut().for_each(|values| values.reverse());
        let count = lir.insts.len() as u32;
        for (Block { insts, is_bare, .. }, flow) in lir.blocks.iter_mut().zip(flow.blocks.iter()) {
            *insts = Span { start: count - insts.end, end: count - insts.start };
            *is_bare = flow.is_edge & (insts.end - insts.start == 1);
        }
    }

    /// Finds the aliases, epochs, homes and use counts.
    #[inline(never)]
    fn survey(&mut self, function: &Scheduled, unit: &Unit, flow: &Flow, lir: &mut Lir) {
        let code: &Instructions = &function.code;
        self.facts.reset(code.len(), UNUSED);
        self.parameters.clear();
        self.parameters.resize(unit.parameters.len(), Value::NONE);
        let count: usize = code.len();
        let (facts, homes): (&mut [Facts], &mut [Home]) =
            (&mut self.facts.as_mut_slice()[..count], &mut lir.homes.as_mut_slice()[..count]);
        let defining_blocks: &mut [BlockId] = &mut lir.defining_blocks.as_mut_slice()[..count];
        let is_script: bool = unit.convention == Convention::Script;
        let (mut block, mut epoch, mut has_vectors): (BlockId, u32, bool) = (BlockId(0), 0, false);
        for index in 0..count {
            let value: Value = Value::new(index);
            let (opcode, ty): (Opcode, Type) = (code.opcode(value), code.ty(value));
            has_vectors |= ty == Type::V128;
            (facts[index].alias, facts[index].block, facts[index].epoch) = (value, block, epoch);
            defining_blocks[index] = block;
            if opcode == Opcode::Const {
                homes[index] = Home::Constant;
                if is_script && code.constant(value) == Some(INT32_TAG) {
                    homes[index] = if ty.is_float() { Home::Constant } else { Home::Pinned(NUMBER_TAG) };
                    lir.notes.uses_number_tag = true;
                }
                continue;
            }
            let inputs: &[Value] = code.inputs(value);
            if IS_SURVEYED_APART[opcode as usize] {
                if opcode == Opcode::Context {
                    homes[index] = Home::Pinned(CONTEXT);
                } else if opcode == Opcode::Param {
                    let first: &mut Value = &mut self.parameters[code.operator(value).parameter_index()];
                    *first = value.min(*first);
                    (facts[index].alias, defining_blocks[index]) = (*first, BlockId(0));
                } else if has_bits_of_input(code, value) {
                    facts[index].alias = facts[inputs[0].index()].alias;
                    continue;
                }
            }
            // The input of a loop phi that is not defined yet is counted below.
            inputs.iter().filter(|&&input| input < value).for_each(|&input| count_use(facts, input));
            if matches!(opcode, Opcode::Load | Opcode::LoadInBounds | Opcode::Store)
                && code.operator(value).offset() == 0
            {
                let index_uses: &mut u8 = &mut facts[inputs[0].index()].index_uses;
                *index_uses = index_uses.saturating_add(1);
            }
            epoch += u32::from(opcode.effects().any(Effects::REQUIRED) & (opcode != Opcode::Load));
            block.0 += u32::from(opcode.effects().any(Effects::ENDS));
        }
        lir.has_vectors = has_vectors;
        for (header, _) in flow.blocks.ids().zip(flow.blocks.iter()).filter(|(_, flow)| flow.latch != BlockId::NONE) {
            phis(function, header).for_each(|phi| count_use(facts, code.inputs(phi)[1]));
        }
    }
}

#[inline]
fn count_use(facts: &mut [Facts], input: Value) {
    let uses: &mut u8 = &mut facts[facts[input.index()].alias.index()].uses;
    *uses = uses.saturating_add(1);
}

#[inline(never)]
fn has_bits_of_input(code: &Instructions, value: Value) -> bool {
    let (op, inputs): (Operator, &[Value]) = (code.operator(value), code.inputs(value));
    match op.opcode {
        Opcode::ExtendU => true,
        Opcode::Wrap => has_zero_upper_half(code, inputs[0]),
        Opcode::Phi => inputs.len() == 1,
        Opcode::Bitcast => op.ty.is_float() == op.operand_type().is_float(),
        _ => false,
    }
}

fn has_zero_upper_half(code: &Instructions, value: Value) -> bool {
    let (op, constant) = (code.operator(value), || code.constant(code.inputs(value)[1]));
    match op.opcode {
        Opcode::ShrU => constant().is_some_and(|count| count % 64 >= 32),
        Opcode::And => constant().is_some_and(|mask| mask >> 32 == 0),
        _ => op.has(Effects::READS) && matches!(op.width(), Width::U8 | Width::U16 | Width::U32),
    }
}

fn phis(function: &Scheduled, block: BlockId) -> impl Iterator<Item = Value> {
    function.values(block).take_while(|&value| function.code.opcode(value) == Opcode::Phi)
}

impl Selector<'_> {
    #[inline(always)]
    fn block(&mut self, block: BlockId) {
        let mut values = self.function.values(block);
        if self.flow.blocks[block].join != BlockId::NONE
            && let Some(jump) = values.next_back()
        {
            self.carry_phi_inputs(block);
            self.lir.insts.push(Inst::new(Op::Goto, Type::Void, Value::NONE));
            self.attribute(jump);
        }
        for value in values.rev() {
            let (op, facts): (Operator, Facts) = (self.code.operator(value), self.facts[value]);
            let is_code: bool = !matches!(op.opcode, Opcode::Const | Opcode::Phi);
            if (facts.is_needed | op.has(Effects::REQUIRED)) & !facts.is_fused & is_code {
                self.current = facts;
                self.operation(value, op);
                self.attribute(value);
            }
        }
    }

    /// Notes that the latest instructions are for `value`.
    #[inline]
    fn attribute(&mut self, value: Value) {
        if let Some(values) = &mut self.lir.selected_for {
            std::hint::cold_path();
            values.resize(self.lir.insts.len(), value);
        }
    }

    fn operation(&mut self, value: Value, op: Operator) {
        use Opcode::*;
        let inst = match op.opcode {
            Const | Param | Context | Phi | Fence => return,
            // A new object is zeroed.
            StoreField | StoreElement if op.initialises() && self.stores_zero(value) => return,
            LoadLength => self.load(value, op),
            StateValues => return self.state_values(value),
            Load | LoadInBounds | LoadState | LoadFixed | LoadField | LoadElement => {
                return self.push_with(|it| it.load(value, op));
            }
            Store | StoreState | StoreField | StoreElement => return self.push_with(|it| it.store(value, op)),
            Eq | Ne | LtS | LeS | LtU | LeU | FEq | FNe | FLt | FLe | IsNull | IsType => self.set(value),
            Select => self.select(value, op),
            Call | CallIndirect | CallHelper | CallPure | CallCode => self.call(value, op),
            TailCall | TailCallIndirect => self.tail_call(value, op),
            Catch => Inst::new(Op::Catch, Type::Void, Value::NONE),
            Throw => {
                let mut inst = Inst::new(Op::Throw, Type::I64, Value::NONE);
                inst.uses[RIGHT] = self.input(value, 0);
                inst
            }
            Allocate | AllocateSized => self.allocate(value, op),
            CheckedAdd | CheckedSub | CheckedMul => self.checked(value, op),
            Branch => return self.push_with(|it| it.conditional(Op::Branch, it.input(value, 0), false)),
            TrapIf => self.trap_if(value, op),
            DeoptIf => {
                let inst = self.conditional(Op::DeoptIf, self.input(value, 0), op.is_negated());
                self.with_exit(inst, value)
            }
            Deopt => self.with_exit(Inst::new(Op::Deopt, Type::Void, Value::NONE), value),
            Trap => Inst::new(Op::Trap(op.trap()), Type::Void, Value::NONE),
            Goto => Inst::new(Op::Goto, Type::Void, Value::NONE),
            Switch => Inst::switch(op.switch_table() as u32, self.input(value, 0)),
            Return => {
                let mut inst =
                    Inst::new(Op::Return(registers::result(self.unit.result)), self.unit.result, Value::NONE);
                if self.unit.result != Type::Void {
                    inst.uses[RIGHT] = self.input(value, 0);
                }
                inst
            }
            vector_opcodes!() => return self.vector(value, op),
            _ => return self.push_with(|it| it.arithmetic(value, op)),
        };
        self.push(&inst);
    }

    /// For the commonest instructions, which are so not copied to where the arms of a `match` meet.
    #[inline(always)]
    fn push_with(&mut self, make: impl FnOnce(&mut Self) -> Inst) {
        let inst: Inst = make(self);
        self.push(&inst);
    }

    #[inline(never)]
    fn push(&mut self, inst: &Inst) {
        self.need(inst.uses);
        self.lir.insts.extend_from_slice(std::slice::from_ref(inst));
    }

    #[inline]
    fn need(&mut self, uses: [Value; OPERANDS]) {
        let all: &mut [Facts] = self.facts;
        for used in uses {
            if let Some(facts) = all.get_mut(used.0 as usize) {
                facts.is_needed = true;
            }
        }
    }

    /// Lists what the jump at the end of `block` carries to a join, and that one's phis if no other jump has.
    fn carry_phi_inputs(&mut self, block: BlockId) {
        let (function, target, edge) =
            (self.function, self.flow.blocks[block].join, self.flow.blocks[block].edge as usize);
        if self.code.opcode(function.first(target)) != Opcode::Phi {
            return;
        }
        if self.lir.blocks[target].incoming.is_empty() {
            // The users of a loop's phis are not selected yet, so those count as needed if they have any.
            let is_loop: bool = self.flow.blocks[target].latch != BlockId::NONE;
            let start = self.lir.operands.len();
            for phi in phis(function, target) {
                if self.facts[phi].is_needed || (is_loop && self.facts[phi].uses > 0) {
                    self.push_operand(phi);
                }
            }
            self.lir.blocks[target].incoming = Span::new(start, self.lir.operands.len());
        }
        let start = self.lir.operands.len();
        for index in self.lir.blocks[target].incoming.range() {
            self.push_operand(self.input(self.lir.operands[index].value, edge));
        }
        self.lir.blocks[block].outgoing = Span::new(start, self.lir.operands.len());
    }

    /// Defines the parameters before everything else, and those in registers before the rest.
    fn parameters(&mut self, values: &[Value]) {
        for on_stack in [true, false] {
            let mut places = Arguments::new(self.unit.convention);
            for (&ty, &value) in self.unit.parameters.iter().zip(values) {
                let inst = match places.next(ty) {
                    _ if value == Value::NONE || !self.facts[value].is_needed => continue,
                    Argument::Reg(reg) if !on_stack => {
                        Inst::new(Op::Parameter, ty, value).with_output(Output::Fixed(reg))
                    }
                    Argument::Stack(word) if on_stack => Inst::stack_parameter(word, ty, value),
                    Argument::Reg(_) | Argument::Stack(_) => continue,
                };
                self.lir.insts.push(inst);
            }
        }
    }

    #[inline]
    fn push_operand(&mut self, value: Value) {
        self.facts[value].is_needed = true;
        self.lir.operands.push(Operand { value, dies: false, reg: Reg::NONE });
    }

    #[inline]
    fn input(&self, value: Value, position: usize) -> Value {
        self.facts[self.code.inputs(value)[position]].alias
    }

    #[inline(always)]
    fn pair(&self, value: Value) -> (Value, Value) {
        let inputs = self.code.inputs(value);
        (self.facts[inputs[0]].alias, self.facts[inputs[1]].alias)
    }

    /// The immediate that stands for `value` in an instruction of 32 or 64 bits.
    #[inline]
    fn immediate(&self, value: Value, wide: bool) -> Option<i32> {
        let bits = self.code.constant(value)?;
        if wide { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
    }

    #[inline]
    fn is_in_same_loop(&self, value: Value) -> bool {
        let block = self.facts[value].block;
        block == self.current.block || self.flow.blocks[block].header == self.flow.blocks[self.current.block].header
    }

    /// Whether `value` is an `opcode`, wide enough, that its only user can do at no further cost.
    #[inline]
    fn can_fold(&self, value: Value, opcode: Opcode, wide: bool) -> bool {
        self.code.opcode(value) == opcode
            && (!wide || self.code.ty(value).bits() == 64)
            && self.facts[value].uses == 1
            && self.is_in_same_loop(value)
    }

    /// The operand for an instruction that reads only the low half unless it is `wide`, and so needs no `Wrap`.
    #[inline]
    fn operand(&self, value: Value, wide: bool) -> Value {
        if !wide && self.can_fold(value, Opcode::Wrap, false) { self.input(value, 0) } else { value }
    }

    /// Makes `left` the operand that a two-address instruction overwrites.
    #[inline]
    fn tie(&self, inst: &mut Inst, left: Value, output: Output) {
        inst.uses[LEFT] = self.operand(left, inst.wide);
        inst.output = output;
        inst.from_home.insert(LEFT);
    }
}
