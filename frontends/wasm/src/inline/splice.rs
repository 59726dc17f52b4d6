//! Copies one function's `Bytecode` into another's.

use shoreline_ir_core::bytecode::{Builder, Label, Variable};
use shoreline_ir_core::{Bytecode, Id, Instructions, Opcode, Operator, Table, Type, Value};

use super::{Heat, Inliner};
use crate::translate::{Handler, throw};

/// What kind of call a copy takes the place of.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    /// The callee's returns go on in the caller, and its tail calls become ordinary ones: they have the caller's frame
    /// above them either way. What it does not catch goes to the caller's handler, if there is one.
    Inner(Option<Handler>),
    /// The callee's ways out are the caller's, so its tail calls stay what they are.
    Tail,
}

impl Site {
    fn handler(self) -> Option<Handler> {
        if let Site::Inner(handler) = self { handler } else { None }
    }
}

/// Maps the callee's values and variables to the caller's.
#[derive(Default)]
pub(crate) struct Splicer {
    values: Table<Value, Value>,
    /// [`Variable::NONE`] for one that is never read.
    variables: Table<Variable, Variable>,
    inputs: Vec<Value>,
    /// For the trivial functions that the callee calls.
    inner: Option<Box<Splicer>>,
    is_for_graft: bool,
}

impl Splicer {
    pub fn for_graft() -> Splicer {
        Splicer { is_for_graft: true, ..Splicer::default() }
    }

    /// Writes `callee` at the builder's position, and returns its result if it has one.
    pub fn splice(
        &mut self,
        builder: &mut Builder,
        inliner: &Inliner,
        callee: &Bytecode,
        arguments: &[Value],
        site: Site,
    ) -> Option<Value> {
        builder.enter_callee();
        let result: Option<Value> = self.copy(builder, inliner, callee, arguments, site);
        builder.leave_callee();
        result
    }

    fn copy(
        &mut self,
        builder: &mut Builder,
        inliner: &Inliner,
        callee: &Bytecode,
        arguments: &[Value],
        site: Site,
    ) -> Option<Value> {
        let code = &callee.code;
        self.declare_variables(builder, callee);
        let exit = builder.label();
        let label = |own: Label| Label(exit.0 + 1 + own.0);
        (0..callee.label_count).for_each(|_| _ = builder.label());
        let result = (callee.unit.result != Type::Void).then(|| builder.variable(callee.unit.result));

        let pooled = |index: u32| callee.unit.vectors.get(index);
        self.values.reset(code.len(), Value::NONE);
        for value in code.values() {
            let op = code.operator(value);
            if !builder.is_reachable() && !matches!(op.opcode, Opcode::Label | Opcode::Loop | Opcode::EndLoop) {
                continue;
            }
            builder.at_copy_of(callee, value);
            self.inputs.clear();
            code.inputs(value).iter().for_each(|&input| self.inputs.push(self.values[input]));
            let heat = || Heat::within_callee(code, value);
            match op.opcode {
                Opcode::Const if op.ty == Type::V128 => {
                    self.values[value] = builder.vector(pooled(code.constant(value).expect("a constant") as u32));
                }
                Opcode::VShuffle => {
                    self.values[value] = builder.shuffle(pooled(op.shuffle_mask()), self.inputs[0], self.inputs[1]);
                }
                Opcode::Const => {
                    self.values[value] = builder.constant(op.ty, code.constant(value).expect("a constant"))
                }
                Opcode::Context => self.values[value] = builder.context(),
                // Checks are left for the IRs to remove, which is what claim C5 counts.
                Opcode::IsNull if !is_null_check(code, value) => {
                    self.values[value] = match builder.nullness(self.inputs[0]) {
                        Some(is_null) => builder.constant(Type::I32, is_null.into()),
                        None => builder.emit(op, &self.inputs),
                    };
                }
                Opcode::Param => self.values[value] = arguments[op.parameter_index()],
                Opcode::Get => self.values[value] = builder.get(self.variables[op.variable()]),
                Opcode::Set if self.variables[op.variable()] == Variable::NONE => {}
                Opcode::Set => builder.set(self.variables[op.variable()], self.inputs[0]),
                Opcode::Label => builder.bind(label(op.label())),
                Opcode::Jump => builder.jump(label(op.label())),
                Opcode::JumpIf => match builder.function().code.constant(self.inputs[0]).filter(|_| builder.folds()) {
                    Some(bits) if (bits == 0) == op.is_negated() => builder.jump(label(op.label())),
                    Some(_) => {}
                    None => builder.jump_if(self.inputs[0], !op.is_negated(), label(op.label()), op.likelihood()),
                },
                Opcode::Loop => builder.begin_loop(),
                Opcode::EndLoop => builder.end_loop(),
                Opcode::Switch => {
                    let table = callee.unit.switch_table(op);
                    let target = |successor: u32| label(callee.switch_labels[op.switch_table()][successor as usize]);
                    let cases: Vec<Label> = table.cases.iter().copied().map(target).collect();
                    builder.switch(self.inputs[0], &cases, target(table.default));
                }
                Opcode::Return | Opcode::TailCall | Opcode::TailCallIndirect if matches!(site, Site::Inner(_)) => {
                    let returned: Option<Value> = match op.opcode {
                        Opcode::Return => self.inputs.first().copied(),
                        _ => self.call(builder, inliner, as_inner_call(op, callee.unit.result), heat, site),
                    };
                    let is_last = value.index() + 1 == code.len();
                    if is_last && !builder.is_target(exit) {
                        return returned;
                    }
                    result.zip(returned).inspect(|&(variable, returned)| builder.set(variable, returned));
                    if !is_last {
                        builder.jump(exit);
                    }
                }
                Opcode::TailCall => _ = self.call(builder, inliner, op, heat, Site::Tail),
                Opcode::Call | Opcode::CallIndirect if code.opcode(Value(value.0 + 1)) != Opcode::JumpIfThrown => {
                    let op: Operator = builder.adopt(&callee.unit, op);
                    let result: Option<Value> = self.call(builder, inliner, op, heat, Site::Inner(site.handler()));
                    self.values[value] = result.unwrap_or(Value::NONE);
                }
                Opcode::JumpIfThrown => builder.jump_if_thrown(label(op.label())),
                Opcode::Throw => throw(builder, site.handler(), self.inputs[0]),
                _ => {
                    let op = builder.adopt(&callee.unit, op);
                    self.values[value] = builder.emit(op, &self.inputs);
                }
            }
        }
        builder.bind(exit);
        result.map(|variable| builder.get(variable))
    }

    /// Writes a call on `inputs`, or its callee if that is trivial, and returns its result if it has one.
    fn call(
        &mut self,
        builder: &mut Builder,
        inliner: &Inliner,
        op: Operator,
        heat: impl FnOnce() -> Heat,
        site: Site,
    ) -> Option<Value> {
        if op.opcode != Opcode::CallIndirect
            && let Some(trivial) = inliner.choose(op.callee(), heat, &mut 0)
        {
            let inner: &mut Splicer = self.inner.get_or_insert_default();
            inner.is_for_graft = self.is_for_graft;
            return inner.splice(builder, inliner, trivial, &self.inputs, site);
        }
        let result: Value = builder.emit(op, &self.inputs);
        site.handler().inspect(|handler| builder.jump_if_thrown(handler.landing));
        (op.ty != Type::Void).then_some(result)
    }

    /// The callee's variables start as zero on every call, which has to be said in a loop of the caller. So it has in
    /// a graft, whose own variables start with no value.
    fn declare_variables(&mut self, builder: &mut Builder, callee: &Bytecode) {
        self.variables.reset(callee.variables.len(), Variable::NONE);
        let needs_zeroes: bool = self.is_for_graft || builder.is_in_loop() || !builder.folds();
        for op in callee.code.values().map(|value| callee.code.operator(value)) {
            if op.opcode == Opcode::Get && self.variables[op.variable()] == Variable::NONE {
                let variable: Variable = builder.variable(op.ty);
                if needs_zeroes {
                    let zero: Value = builder.constant(op.ty, 0);
                    builder.set(variable, zero);
                }
                self.variables[op.variable()] = variable;
            }
        }
    }
}

/// Whether `value` is an `IsNull` that the next operation traps on.
#[inline]
fn is_null_check(code: &Instructions, value: Value) -> bool {
    let next: Value = Value(value.0 + 1);
    code.opcode(value) == Opcode::IsNull
        && code.opcode(next) == Opcode::TrapIf
        && !code.operator(next).is_negated()
        && code.inputs(next) == [value]
}

fn as_inner_call(tail_call: Operator, result: Type) -> Operator {
    match tail_call.opcode {
        Opcode::TailCall => Operator::call(result, tail_call.callee()),
        _ => Operator::new(Opcode::CallIndirect, result),
    }
}
