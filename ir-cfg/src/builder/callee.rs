//! Building a callee's graft in the place of a call, in the middle of a copy.

use shoreline_ir_core::inlining::Site;
use shoreline_ir_core::{Bytecode, Inputs, Opcode, Operator, Value};

use super::Builder;
use crate::assembler::{Assembler, Label, Reducer};
use crate::graph::OpId;
use crate::reducers::inlining::{self, Copied};

/// Where a graft begins, and where it ends.
pub struct Callee {
    site: Site,
    arguments: Inputs<OpId>,
    handler: Option<Label>,
    result: OpId,
    /// Whether the graft's last call so far has been inlined in its turn.
    has_inlined: bool,
}

impl Callee {
    pub fn new(site: Site, arguments: &[OpId], handler: Option<Label>) -> Callee {
        Callee { site, arguments: Inputs::from_slice(arguments), handler, result: OpId::NONE, has_inlined: false }
    }
}

impl Builder {
    /// Gives the callee's result, and leaves the position where it returns. `asm` must be [reading](Assembler::reading)
    /// the graft.
    pub fn build_callee<S: Reducer>(&mut self, asm: &mut Assembler, callee: Callee) -> OpId {
        let graft: &Bytecode = asm.bytecode;
        self.values.reset(graft.code.len(), OpId::NONE);
        self.callee = Some(callee);
        self.first_label = asm.workspace.labels.add_many(graft.label_count).0;
        let own: u32 = asm.tables.variables.declare_more(graft.variables.len());
        let outer: u32 = std::mem::replace(&mut asm.tables.variables.first, own);
        self.translate_all::<S, true>(asm, Value(0), graft.code.next_value());
        asm.tables.variables.first = outer;
        self.callee.take().expect("it was put there").result
    }

    /// Translates an operation that stands for something of the caller's, or a call. `None` for any other.
    pub(super) fn connect<S: Reducer>(&mut self, asm: &mut Assembler, value: Value) -> Option<OpId> {
        let graft: &Bytecode = asm.bytecode;
        let (op, inputs): (Operator, &[Value]) = (graft.code.operator(value), graft.code.inputs(value));
        let callee: &mut Callee = self.callee.as_mut().filter(|_| asm.is_reachable())?;
        match op.opcode {
            Opcode::Param => return Some(callee.arguments[op.parameter_index()]),
            Opcode::Return if callee.site != Site::Tail => {
                callee.result = inputs.first().map_or(OpId::NONE, |&result| self.values[result]);
            }
            Opcode::Throw => asm.goto::<S>(callee.handler?.into()),
            Opcode::JumpIfThrown if callee.has_inlined => {}
            opcode if opcode.calls_function() => return Some(self.call::<S>(asm, value)),
            _ => return None,
        }
        Some(OpId::NONE)
    }

    fn call<S: Reducer>(&mut self, asm: &mut Assembler, value: Value) -> OpId {
        let (code, op) = (&asm.bytecode.code, asm.bytecode.code.operator(value));
        let next: Option<Operator> = op.opcode.may_throw().then(|| code.operator(Value(value.0 + 1)));
        let catch: Option<Operator> = next.filter(|next| next.opcode == Opcode::JumpIfThrown);
        let handler: Option<Label> = catch.map(|catch| self.label(catch.label()));
        let inputs: Inputs<OpId> = code.inputs(value).iter().map(|&input| self.values[input]).collect();
        let Copied { result, is_inlined } =
            asm.visit_source(value, |asm| inlining::call::<S>(asm, op, &inputs, handler));
        self.callee.iter_mut().for_each(|callee| callee.has_inlined = is_inlined);
        result
    }
}
