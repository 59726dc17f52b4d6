//! How frontends write `Bytecode`.

use std::sync::Arc;

use super::known::Known;
use super::liveness::{Event, LivenessScratch};
use super::loops::LoopTracker;
use super::names::Names;
use super::sources::Cursor;
use super::{Bytecode, Label, PhiLimit, Variable};
use crate::inlining::{Module, Surroundings};
use crate::{
    AliasSet, Convention, Effects, Id, Instructions, Likelihood, Opcode, OpcodeSet, Operator, Origin, SwitchTable,
    Table, Type, Value,
};

/// Writes one function after another, keeping its buffers.
///
/// While the position is unreachable, whatever is emitted is dropped and gives [`Value::NONE`].
#[derive(Default)]
pub struct Builder {
    pub(super) function: Bytecode,
    pub(super) names: Names,
    pub(super) cursor: Cursor,
    reachable: bool,
    /// The first reachable jump to each label, or [`Value::NONE`].
    pub(super) first_jump: Table<Label, Value>,
    /// A label's place among the successors of the switch being written.
    successor_of: Table<Label, u32>,
    pub(super) known: Known,
    /// The first operation after the last loop bracket.
    after_bracket: u32,
    events: Vec<Event>,
    loops: LoopTracker,
    liveness: LivenessScratch,
}

impl Builder {
    /// Starts a function. `result` is `Void` if it has none.
    pub fn begin(&mut self, convention: Convention, parameters: &[Type], result: Type, minimum_memory: u64) {
        let function: &mut Bytecode = &mut self.function;
        function.unit.convention = convention;
        function.unit.module_uses_gc = false;
        function.unit.is_closed = false;
        function.unit.parameters.clear();
        function.unit.parameters.extend_from_slice(parameters);
        function.unit.result = result;
        function.unit.minimum_memory = minimum_memory;
        function.unit.has_any_nan = false;
        function.unit.switch_tables.clear();
        function.unit.vectors.clear();
        function.unit.types.clear();
        function.unit.classes.clear();
        function.unit.inlined_switch_tables.clear();
        function.unit.inlined_classes.clear();
        function.unit.contracts.clear();
        function.unit.shapes.clear();
        function.unit.inlined_contracts.clear();
        function.code.clear();
        function.sources.clear();
        self.cursor.clear();
        function.variables.clear();
        function.liveness.clear();
        function.loops.clear();
        function.switch_labels.clear();
        function.assigned.clear();
        function.opcodes = OpcodeSet::default();
        function.stored = AliasSet::EMPTY;
        self.first_jump.clear();
        self.successor_of.clear();
        self.known.clear();
        self.events.clear();
        self.loops.clear();
        (self.reachable, self.after_bracket) = (true, 0);
    }

    /// Lets the IRs ask about the function's module, whose types have their descriptors at `descriptors`.
    #[inline]
    pub fn set_module(&mut self, module: Option<Arc<dyn Module>>, descriptors: u32) {
        self.function.unit.surroundings = Surroundings::new(module);
        self.function.unit.types.descriptors = descriptors;
    }

    /// Ends the function, whose last operation must not fall through, and works out its loops and liveness.
    pub fn finish(&mut self) -> &Bytecode {
        self.finish_within(PhiLimit::NONE).expect("there is no limit")
    }

    /// As [`Builder::finish`], unless the function would need too many phis.
    pub fn finish_within(&mut self, limit: PhiLimit) -> Option<&Bytecode> {
        debug_assert!(!self.reachable, "the function falls off its end");
        self.function.label_count = self.first_jump.len();
        self.liveness.analyse(&mut self.function, &self.events);
        self.loops.finish(&mut self.function, &self.events, limit.inputs)?;
        limit.allows(&self.function, &self.events).then_some(&self.function)
    }

    /// Sets [`crate::Unit::has_any_nan`].
    pub fn allow_any_nan(&mut self) {
        self.function.unit.has_any_nan = true;
    }

    /// The function so far.
    #[inline]
    pub fn function(&self) -> &Bytecode {
        &self.function
    }

    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Emits any operator other than those of structure, which have their own methods.
    #[inline]
    pub fn emit(&mut self, op: Operator, inputs: &[Value]) -> Value {
        if !self.reachable {
            return Value::NONE;
        }
        if op.has(Effects::REQUIRED) {
            if op.has(Effects::WRITES) {
                self.function.stored = self.function.stored.union(op.writes());
            }
            self.loops.note_writes(op.writes());
            self.reachable = !op.has(Effects::ENDS);
        }
        self.push(op, inputs)
    }

    #[inline]
    fn push(&mut self, op: Operator, inputs: &[Value]) -> Value {
        for &input in inputs {
            debug_assert!(input != Value::NONE, "{op} uses a value from unreachable code");
            if input.0 < self.after_bracket {
                self.loops.note_distant_use(&mut self.function, input);
            }
        }
        self.function.opcodes.insert(op.opcode);
        self.function.code.push(op, inputs)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if self.reachable { self.function.code.push_constant(ty, bits) } else { Value::NONE }
    }

    pub fn vector(&mut self, bits: u128) -> Value {
        self.constant(Type::V128, self.function.unit.vectors.add(bits).into())
    }

    /// Byte `i` of the result is the byte of `a`, followed by `b`, that byte `i` of `mask` numbers.
    pub fn shuffle(&mut self, mask: u128, a: Value, b: Value) -> Value {
        self.emit(Operator::shuffle(self.function.unit.vectors.add(mask)), &[a, b])
    }

    pub fn parameter(&mut self, index: u32) -> Value {
        self.emit(Operator::parameter(self.function.unit.parameters[index as usize], index), &[])
    }

    #[inline]
    pub fn context(&mut self) -> Value {
        if let Some(known) = self.known.context().filter(|_| self.reachable) {
            return known;
        }
        let context: Value = self.emit(Operator::new(Opcode::Context, Type::I64), &[]);
        self.known.note_context(context);
        context
    }

    #[inline]
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.known.add_variable();
        self.function.liveness.add_variable();
        self.function.variables.add(ty)
    }

    #[inline]
    pub fn get(&mut self, variable: Variable) -> Value {
        if !self.reachable {
            return Value::NONE;
        }
        if let Some(known) = self.known.value_of(variable) {
            return known;
        }
        self.events.push(Event::Read(variable));
        self.function.liveness.note_read(variable);
        let value: Value = self.push(Operator::get(self.function.variables[variable], variable), &[]);
        self.known.note_value(variable, value, value);
        value
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if self.reachable {
            debug_assert_eq!(self.function.code.ty(value), self.function.variables[variable]);
            self.events.push(Event::Write(variable));
            let set: Value = self.push(Operator::set(variable), &[value]);
            self.known.note_value(variable, value, set);
        }
    }

    #[inline]
    pub fn label(&mut self) -> Label {
        self.first_jump.add(Value::NONE)
    }

    /// Whether any reachable jump goes to `label` so far.
    #[inline]
    pub fn is_target(&self, label: Label) -> bool {
        self.first_jump[label] != Value::NONE
    }

    /// Binds `label` here. No later jump may go to it.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        let first_jump: Value = self.first_jump[label];
        if first_jump == Value::NONE {
            return;
        }
        let code: &mut Instructions = &mut self.function.code;
        if self.known.folds && first_jump.index() + 1 == code.len() && code.opcode(first_jump) == Opcode::Jump {
            // Its only jump leads nowhere but here.
            code.pop();
            self.events.pop();
            self.function.sources.take_back(Origin(first_jump.0));
        } else {
            self.events.push(Event::Bind { label, falls_in: self.reachable });
            let marker: Value = self.push(Operator::labelled(Opcode::Label, label), &[]);
            self.known.pass_label(marker, first_jump);
        }
        self.reachable = true;
    }

    fn push_bracket(&mut self, op: Operator) {
        let marker: Value = self.push(op, &[]);
        self.after_bracket = marker.0 + 1;
        self.known.forget_variables(marker);
    }

    /// The next operation may jump to `label`.
    #[inline]
    fn add_edge(&mut self, label: Label) {
        self.events.push(Event::Edge(label));
        self.first_jump[label] = self.first_jump[label].min(self.function.code.next_value());
    }

    #[inline]
    pub fn jump(&mut self, label: Label) {
        if self.reachable {
            self.add_edge(label);
            self.push(Operator::labelled(Opcode::Jump, label), &[]);
            self.reachable = false;
        }
    }

    /// Jumps if `condition` is not zero when `when` is true, or if it is zero when `when` is false.
    #[inline]
    pub fn jump_if(&mut self, condition: Value, when: bool, label: Label, likelihood: Likelihood) {
        if self.reachable {
            self.add_edge(label);
            self.push(Operator::jump_if(label, likelihood).negate_if(!when), &[condition]);
        }
    }

    /// Jumps if the call that has just been emitted throws.
    pub fn jump_if_thrown(&mut self, label: Label) {
        if self.reachable {
            let code: &Instructions = &self.function.code;
            debug_assert!(code.values().next_back().is_some_and(|last| code.opcode(last).may_throw()));
            self.add_edge(label);
            self.push(Operator::labelled(Opcode::JumpIfThrown, label), &[]);
        }
    }

    /// Jumps to `cases[index]`, or to `default` past their end.
    pub fn switch(&mut self, index: Value, cases: &[Label], default: Label) {
        if cases.iter().all(|&case| case == default) {
            return self.jump(default);
        }
        if !self.reachable {
            return;
        }
        self.successor_of.resize(self.first_jump.len(), u32::MAX);
        let mut labels: Vec<Label> = Vec::new();
        let mut successor = |label: Label| -> u32 {
            if labels.get(self.successor_of[label] as usize) != Some(&label) {
                self.successor_of[label] = labels.len() as u32;
                labels.push(label);
            }
            self.successor_of[label]
        };
        let cases: Vec<u32> = cases.iter().map(|&case| successor(case)).collect();
        let default: u32 = successor(default);
        labels.iter().for_each(|&label| self.add_edge(label));
        let table: usize = self.function.first_switch_table + self.function.switch_labels.len();
        self.function.unit.switch_tables.push(SwitchTable { cases, default, successors: labels.len() as u32 });
        self.function.switch_labels.push(labels);
        self.emit(Operator::switch(table), &[index]);
    }

    #[inline]
    pub fn is_in_loop(&self) -> bool {
        self.loops.is_any_open()
    }

    /// Opens a loop. To continue it, jump to a label that is bound just before [`Builder::end_loop`].
    pub fn begin_loop(&mut self) {
        if let Some(id) = self.loops.open(&mut self.function, self.reachable) {
            self.events.push(Event::Header(id));
            self.push_bracket(Operator::loop_bracket(Opcode::Loop, id));
        }
    }

    /// Closes the innermost loop with its back edge. What follows is unreachable until a label is bound.
    pub fn end_loop(&mut self) {
        if let Some(id) = self.loops.close(&mut self.function) {
            self.events.push(Event::End { id, repeats: self.reachable });
            self.push_bracket(Operator::loop_bracket(Opcode::EndLoop, id));
        }
        self.reachable = false;
    }
}
