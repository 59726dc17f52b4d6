//! Inlines the calls whose targets optimisation has revealed, as the graph is copied.
//!
//! In the place of an open call, a builder sends the callee's `Bytecode` through the stack of the copy. That stack folds
//! and eliminates loads, so the callee sees what the caller has stored, and what follows sees the callee's result. A call
//! that this reveals, in the callee or after it, is inlined in the same copy.

use std::marker::PhantomData;

use shoreline_ir_core::inlining::{self, Grafter, Site};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    BlockId, Bytecode, Inputs, Meter, Opcode, Operator, Origin, PassInfo, Reduction, Switches, Unit, Value, View, rules,
};

use super::escape_analysis::EscapeAnalysisPass;
use super::{Folding, KnownMemory, Tables, Variables};
use crate::assembler::{Assembler, Label, Reducer, Through};
use crate::builder::{Builder, Callee};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct InliningPass {
    grafter: Grafter,
    /// Those that are not at work. Each callee within a callee takes another.
    builders: Vec<Builder>,
    /// This runs again after each round, as load elimination does, and both are charged as themselves.
    escapes: EscapeAnalysisPass,
}

impl Pass for InliningPass {
    const INFO: &PassInfo = &standard::INLINING;

    fn configure(&mut self, switches: &Switches) {
        self.escapes.configure(switches);
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.surroundings.has_open_calls()
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let (function, unit): (&Bytecode, &Unit) = (run.function, &run.function.unit);
        self.grafter.begin(function);
        let has_any = |pass: &mut Self, graph: &mut Graph, _: &mut Tables, meter: &mut Meter| {
            let mut operations = graph.ids().inspect(|id| meter.visit(|| id.offset()));
            operations.any(|id| pass.grafter.accepts(unit, graph.operator(id)))
        };
        for _ in (0..inlining::ROUNDS).take_while(|_| unit.surroundings.take_open_calls()) {
            run.phase = Self::INFO.phase();
            if !run.analyse_and_copy::<Inlining<Variables<KnownMemory>>, _>(self, has_any)? {
                break;
            }
            // That copy still took the calls in loops for calls, and forgot all memory at their headers.
            if run.switches.load_elimination && run.survey().graph.has_loops() {
                run.phase = standard::LOAD_ELIMINATION.phase();
                run.copy::<KnownMemory>(&mut ())?;
            }
            if run.switches.escape_analysis && self.escapes.has_work(&run.survey()) {
                run.phase = standard::ESCAPE_ANALYSIS.phase();
                self.escapes.run(run)?;
            }
        }
        Ok(())
    }
}

/// Needs [`Variables`] below it, for those of the callees.
pub struct Inlining<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Inlining<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.variables.declare(0);
        N::start(asm, size);
    }

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        let (input, op): (&Graph, Operator) = (asm.input, asm.input.operator(old));
        if !op.opcode.calls_function() {
            return N::copy_operation::<S>(asm, old);
        }
        let block: BlockId = asm.source_block();
        let is_caught: bool = input.terminator(block).0 == old.0 + 1 && input.opcode(OpId(old.0 + 1)) == Opcode::Catch;
        let way = |successor: usize| Label::of(input.successors(block)[successor]);
        let inputs: Inputs<OpId> = input.inputs(old).iter().map(|&used| asm.map(used)).collect();
        let copied: Copied = asm.visit(old, |asm| call::<S>(asm, op, &inputs, is_caught.then(|| way(1))));
        S::define(asm, old, copied.result);
        if is_caught && copied.is_inlined {
            asm.goto::<S>(way(0).into());
        }
    }
}

/// What has become of a call.
pub struct Copied {
    pub result: OpId,
    /// If so, its `Catch` is not needed. The position is where the callee returns, which may be unreachable.
    pub is_inlined: bool,
}

/// Emits a call, or its callee. Callees nest no deeper than the policy lets them, which bounds the recursion.
pub fn call<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId], handler: Option<Label>) -> Copied {
    if let Some(Reduction::Become(direct, arguments)) = rules::reduce(&mut Through::<Folding>::new(asm), op, inputs) {
        return call::<S>(asm, direct, &arguments, handler);
    }
    let site: Site = Site::of(op, handler.is_some());
    let pass: &mut InliningPass = asm.pass.downcast_mut().expect("only its own pass has this reducer");
    let Some(graft) = pass.grafter.graft(asm.unit, op, site, asm.meter) else {
        return Copied { result: asm.emit::<S>(op, inputs), is_inlined: false };
    };
    let mut builder: Builder = pass.builders.pop().unwrap_or_default();
    let callee: Callee = Callee::new(site, inputs, handler);
    let outer: Origin = asm.meter.origin(Value(0));
    asm.meter.begin_inlined(&graft, asm.output.origins.of(asm.output.next_id()));
    let result: OpId = asm.reading(&graft, |asm| builder.build_callee::<S>(asm, callee));
    asm.meter.resume_body(outer);
    asm.pass::<InliningPass>().builders.push(builder);
    asm.is_changed = true;
    Copied { result, is_inlined: true }
}
