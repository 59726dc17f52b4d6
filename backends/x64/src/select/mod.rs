//! Instruction selection: `Scheduled` to LIR, in one backward walk.
//!
//! An operation is selected only if it has an effect or an instruction already selected reads it. So unused pure
//! operations vanish, and so do those that all their users folded into themselves.

mod arithmetic;
mod calls;
mod conditions;
mod memory;
mod vector;

use shoreline_backend_common::Function;
use shoreline_backend_common::flow::Flow;
use shoreline_backend_common::lir::{Block, Home, OPERANDS, Operand, Output, Span};
use shoreline_ir_core::layout::value::INT32_TAG;
use shoreline_ir_core::{
    BlockId, Convention, Effects, Instructions, Opcode, Operator, Scheduled, Table, Type, Unit, Value, Width,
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
    is_needed: bool,
    /// A load that its user performs.
    is_fused: bool,
}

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
        self.survey(function, unit, lir);

        let Selection { facts, parameters, stack } = self;
        let current = facts[Value(0)];
        let mut selector =
            Selector { function, code: &function.code, unit, flow, features, facts, stack, lir, current };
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
        for Block { insts, .. } in lir.blocks.iter_mut() {
            *insts = Span { start: count - insts.end, end: count - insts.start };
        }
    }

    /// Finds the aliases, epochs, homes and use counts.
    fn survey(&mut self, function: &Scheduled, unit: &Unit, lir: &mut Lir) {
        let code = &function.code;
        self.facts.clear();
        self.facts.reserve(code.len());
        self.parameters.clear();
        self.parameters.resize(unit.parameters.len(), Value::NONE);
        let mut epoch = 0;
        for block in function.blocks() {
            for value in function.values(block) {
                let (op, inputs) = (code.operator(value), code.inputs(value));
                let mut alias = value;
                lir.has_vectors |= op.ty == Type::V128;
                match op.opcode {
                    Opcode::Const
                        if unit.convention == Convention::Script && code.constant(value) == Some(INT32_TAG) =>
                    {
                        lir.homes[value] = if op.ty.is_float() { Home::Constant } else { Home::Pinned(NUMBER_TAG) };
                        lir.notes.uses_number_tag = true;
                    }
                    Opcode::Const => lir.homes[value] = Home::Constant,
                    Opcode::Context => lir.homes[value] = Home::Pinned(CONTEXT),
                    Opcode::Param => {
                        let first = &mut self.parameters[op.parameter_index()];
                        *first = value.min(*first);
                        alias = *first;
                    }
                    Opcode::ExtendU => alias = self.facts[inputs[0]].alias,
                    Opcode::Wrap if has_zero_upper_half(code, inputs[0]) => alias = self.facts[inputs[0]].alias,
                    Opcode::Phi if inputs.len() == 1 => alias = self.facts[inputs[0]].alias,
                    Opcode::Bitcast if op.ty.is_float() == op.operand_type().is_float() => {
                        alias = self.facts[inputs[0]].alias;
                    }
                    _ => {}
                }
                if alias == value {
                    // The input of a loop phi that is not defined yet is counted at the back edge.
                    inputs.iter().filter(|&&input| input < value).for_each(|&input| self.count_use(input));
                }
                self.facts.push(Facts { alias, block, epoch, uses: 0, is_needed: false, is_fused: false });
                epoch += u32::from(op.has(Effects::REQUIRED) && op.opcode != Opcode::Load);
            }
            if let [header] = *function.successors(block)
                && header <= block
            {
                phis(function, header).for_each(|phi| self.count_use(code.inputs(phi)[1]));
            }
        }
    }

    #[inline]
    fn count_use(&mut self, input: Value) {
        let alias = self.facts[input].alias;
        self.facts[alias].uses = self.facts[alias].uses.saturating_add(1);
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
    fn block(&mut self, block: BlockId) {
        for value in self.function.values(block).rev() {
            let op = self.code.operator(value);
            self.current = self.facts[value];
            if (self.current.is_needed || op.has(Effects::REQUIRED)) && !self.current.is_fused {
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
            Load | LoadInBounds | LoadState | LoadFixed | LoadField | LoadElement => self.load(value, op),
            Store | StoreState | StoreField | StoreElement => self.store(value, op),
            Eq | Ne | LtS | LeS | LtU | LeU | FEq | FNe | FLt | FLe => self.set(value),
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
            Branch => self.conditional(Op::Branch, self.input(value, 0), false),
            TrapIf => self.conditional(Op::TrapIf(op.trap()), self.input(value, 0), op.is_negated()),
            DeoptIf => {
                let inst = self.conditional(Op::DeoptIf, self.input(value, 0), op.is_negated());
                self.with_exit(inst, value)
            }
            Deopt => self.with_exit(Inst::new(Op::Deopt, Type::Void, Value::NONE), value),
            Trap => Inst::new(Op::Trap(op.trap()), Type::Void, Value::NONE),
            Goto => self.goto(),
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
            _ => self.arithmetic(value, op),
        };
        self.need(inst.uses);
        self.lir.insts.push(inst);
    }

    #[inline]
    fn need(&mut self, uses: [Value; OPERANDS]) {
        for used in uses {
            if let Some(facts) = self.facts.get_mut(used.0 as usize) {
                facts.is_needed = true;
            }
        }
    }

    fn goto(&mut self) -> Inst {
        let (function, block) = (self.function, self.current.block);
        let target = function.successors(block)[0];
        let count = function.predecessors(target).len();
        let edge = self.flow.blocks[block].edge as usize;
        // The users of a loop's phis are not selected yet, so those count as needed if they have any.
        let is_loop = function.back_edge(target).is_some();
        if count > 1 && self.lir.blocks[target].incoming.is_empty() {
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
        Inst::new(Op::Goto, Type::Void, Value::NONE)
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

    #[inline]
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
