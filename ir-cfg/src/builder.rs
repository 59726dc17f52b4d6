//! Builds the graph from `Bytecode` in one forward walk. Its variables become SSA values through [`Variables`].
//!
//! [`Variables`]: crate::reducers::Variables

mod callee;

pub use callee::Callee;
use shoreline_ir_core::bytecode::{self, Loop, LoopId, LoopPlan};
use shoreline_ir_core::{BlockId, Bytecode, Likelihood, Opcode, Operator, Table, Value};

use crate::assembler::{Assembler, Label, LoopSource, Reducer};
use crate::graph::OpId;
use crate::reducers::{loop_peeling, loop_unrolling, variables};
use shoreline_ir_core::switches::Tier;

#[derive(Default)]
pub struct Builder {
    values: Table<Value, OpId>,
    inputs: Vec<OpId>,
    /// The header of each open loop, or [`BlockId::NONE`] if it is unreachable.
    headers: Vec<BlockId>,
    /// `None` unless a callee is being inlined, whose labels are numbered from `first_label` on.
    callee: Option<Callee>,
    first_label: u32,
}

impl Builder {
    /// `S` must have [`crate::reducers::Variables`] in it.
    pub fn build<S: Reducer>(&mut self, asm: &mut Assembler) {
        let function: &Bytecode = asm.bytecode;
        asm.start::<S>(function.code.len() / 2, function.label_count);
        // Left over from the last function, it would count in the working set.
        asm.workspace.copier.mapping.clear();
        self.values.reset(function.code.len(), OpId::NONE);
        variables::declare_zeroed(asm, &function.variables);
        self.translate_all::<S, false>(asm, Value(0), function.code.next_value());
        if asm.meter.keeps_origins() {
            self.note_equal_origins(asm, function);
        }
        asm.meter.side_tables(self.values.bytes());
        asm.finish::<S>();
    }

    #[cold]
    fn note_equal_origins(&self, asm: &mut Assembler, function: &Bytecode) {
        let computes = |&value: &Value| self.values[value] != OpId::NONE && function.code.opcode(value) != Opcode::Get;
        for value in function.code.values().filter(computes) {
            let (id, origin) = (self.values[value], asm.meter.origin(value));
            asm.meter.equal_origins().join(asm.output.opcode(id), asm.output.origins.of(id), origin);
        }
    }

    #[inline]
    fn label(&self, label: bytecode::Label) -> Label {
        Label(self.first_label + label.0)
    }

    fn translate_all<S: Reducer, const IS_CALLEE: bool>(&mut self, asm: &mut Assembler, first: Value, end: Value) {
        for value in (first.0..end.0).map(Value) {
            let connected: Option<OpId> = if IS_CALLEE { self.connect::<S>(asm, value) } else { None };
            self.values[value] = if let Some(id) = connected { id } else { self.translate::<S, IS_CALLEE>(asm, value) };
        }
    }

    /// Only innermost loops are copied, so this recurses once at most.
    #[inline(never)]
    fn begin_loop<S: Reducer, const IS_CALLEE: bool>(&mut self, asm: &mut Assembler, id: LoopId) {
        let function: &Bytecode = asm.bytecode;
        let body: &Loop = &function.loops[id];
        let is_copied: bool = asm.is_reachable() && asm.switches.tier != Tier::Mid;
        let plan: LoopPlan = if is_copied { body.plan(asm.switches) } else { LoopPlan::NOTHING };
        let mut iterate =
            |asm: &mut Assembler| self.translate_all::<S, IS_CALLEE>(asm, Value(body.start.0 + 1), body.end);
        loop_peeling::peel(asm, plan, &mut iterate);
        if !asm.is_reachable() {
            return self.headers.push(BlockId::NONE);
        }
        asm.originate(body.start);
        let header: BlockId = asm.begin_loop::<S>(LoopSource::Bytecode(id));
        for &variable in function.assigned(id).iter().filter(|&&variable| function.is_live_at_loop(id, variable)) {
            variables::carry_around_loop(asm, asm.tables.variables.of(variable));
        }
        loop_unrolling::unroll(asm, plan, iterate);
        self.headers.push(header);
    }

    #[inline(always)]
    fn translate<S: Reducer, const IS_CALLEE: bool>(&mut self, asm: &mut Assembler, value: Value) -> OpId {
        let function: &Bytecode = asm.bytecode;
        let (op, inputs): (Operator, &[Value]) = (function.code.operator(value), function.code.inputs(value));
        match op.opcode {
            Opcode::Label => {
                asm.originate(value);
                asm.goto::<S>(self.label(op.label()).into());
                asm.tables.variables.binding = Some(op.label());
                asm.bind::<S>(self.label(op.label()));
                asm.tables.variables.binding = None;
            }
            Opcode::Loop => self.begin_loop::<S, IS_CALLEE>(asm, op.loop_id()),
            Opcode::EndLoop => {
                if let Some(header) = self.headers.pop().filter(|&header| header != BlockId::NONE) {
                    asm.originate(value);
                    asm.end_loop::<S>(header);
                }
            }
            _ if !asm.is_reachable() => {}
            Opcode::Get => return asm.tables.variables.get(asm.tables.variables.of(op.variable())),
            Opcode::Set => asm.tables.variables.set(asm.tables.variables.of(op.variable()), self.values[inputs[0]]),
            Opcode::Const | Opcode::Param | Opcode::Context => {
                return asm.leaf(op, function.code.constant(value).unwrap_or(0));
            }
            Opcode::Jump => asm.visit_source(value, |asm| asm.goto::<S>(self.label(op.label()).into())),
            Opcode::JumpIf => {
                asm.visit_source(value, |asm| jump_if::<S>(asm, op, self.label(op.label()), self.values[inputs[0]]))
            }
            Opcode::JumpIfThrown => asm.visit_source(value, |asm| jump_if_thrown::<S>(asm, self.label(op.label()))),
            Opcode::Switch => asm.visit_source(value, |asm| {
                let labels: &[bytecode::Label] = function.labels_of(op);
                asm.switch::<S>(op, self.values[inputs[0]], |_, successor| self.label(labels[successor]).into());
            }),
            _ => {
                asm.meter.built(op);
                let few: [OpId; 2];
                let inputs: &[OpId] = if let &[a] | &[a, _] = inputs {
                    few = [self.values[a], self.values[inputs[inputs.len() - 1]]];
                    &few[..inputs.len()]
                } else {
                    self.inputs.clear();
                    self.inputs.extend(inputs.iter().map(|&input| self.values[input]));
                    &self.inputs
                };
                return asm.visit_source(value, |asm| S::reduce::<S>(asm, op, inputs));
            }
        }
        OpId::NONE
    }
}

fn jump_if<S: Reducer>(asm: &mut Assembler, op: Operator, taken: Label, condition: OpId) {
    let next: Label = asm.workspace.labels.add();
    let (likelihood, labels): (Likelihood, [Label; 2]) =
        if op.is_negated() { (op.likelihood().opposite(), [next, taken]) } else { (op.likelihood(), [taken, next]) };
    asm.branch::<S>(condition, likelihood, labels.map(Into::into));
    asm.bind::<S>(next);
}

#[inline(never)]
fn jump_if_thrown<S: Reducer>(asm: &mut Assembler, handler: Label) {
    let labels: [Label; 2] = [asm.workspace.labels.add(), handler];
    asm.catch::<S>(|_, successor| labels[successor].into());
    asm.bind::<S>(labels[0]);
}
