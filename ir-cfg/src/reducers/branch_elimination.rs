//! Removes the branches, guards and checks that a dominating one decides.
//!
//! ```text
//! Branch (i <s n)          Branch (i <s n)
//!   TrapIf (n <=s i)   =>    ...
//! ```
//!
//! Conditions are filed under their operands, so that asking about one finds every comparison of the same two values.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range::{self, Comparison};
use shoreline_ir_core::{Effects, Opcode, Operator, PassInfo, Rule, Type, View, hash_operation, rules};

use super::constant_propagation::ConstantPropagationPass;
use super::{CleanUp, Tables};
use crate::assembler::{Assembler, Reducer};
use crate::graph::{Graph, OpId};
use crate::scoped_table::ScopedTable;
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct BranchEliminationPass;

impl Pass for BranchEliminationPass {
    const INFO: &PassInfo = &standard::BRANCH_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        // Its stack has this reducer in it.
        !function.is_next::<ConstantPropagationPass>()
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.copy::<CleanUp>(self)
    }
}

#[derive(Default)]
pub struct Conditions {
    /// Each item is a condition, doubled, plus one if it holds.
    known: ScopedTable,
    /// The checks that have passed.
    checks: ScopedTable,
}

pub struct BranchElimination<N>(PhantomData<N>);

impl<N: Reducer> Reducer for BranchElimination<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.conditions.known.reset(size / 32);
        asm.tables.conditions.checks.reset(0);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.conditions.known.bytes() + tables.conditions.checks.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        match op.opcode {
            Opcode::TrapIf | Opcode::DeoptIf if asm.switches.branch_elimination => guard::<S, N>(asm, op, inputs),
            Opcode::Select if let Some(holds) = known::<S>(asm, inputs[0], Rule::KnownCondition) => {
                inputs[if holds { 1 } else { 2 }]
            }
            _ if op.is_check() && asm.switches.branch_elimination => check::<S, N>(asm, op, inputs),
            _ => N::reduce::<S>(asm, op, inputs),
        }
    }

    #[inline]
    fn decide<S: Reducer>(asm: &mut Assembler, condition: OpId) -> Option<bool> {
        known::<S>(asm, condition, Rule::KnownCondition).or_else(|| N::decide::<S>(asm, condition))
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        if let Some((condition, holds)) = asm.output.entry_condition(asm.block) {
            assume(asm, condition, holds);
        }
        N::enter::<S>(asm);
    }
}

fn guard<S: Reducer, N: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    if let Some(holds) = known::<S>(asm, inputs[0], Rule::RedundantCheck) {
        return asm.apply::<S>(Type::Void, rules::decide_guard(op, inputs, holds));
    }
    let id: OpId = N::reduce::<S>(asm, op, inputs);
    assume(asm, inputs[0], op.is_negated());
    id
}

fn check<S: Reducer, N: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    let operands: &[OpId] = &inputs[..inputs.len() - usize::from(op.has_frame_state())];
    let hash: u32 = hash_operation(op.check_key(), operands.iter().map(|operand| u64::from(operand.0)));
    let graph: &Graph = asm.output;
    let is_equal =
        |&id: &OpId| graph.operator(id).check_key() == op.check_key() && graph.inputs(id).starts_with(operands);
    let found = asm.tables.conditions.checks.find(&asm.workspace.scope, hash, |item| Some(OpId(item)).filter(is_equal));
    let vacancy = match found {
        Ok(equal) if asm.allow(Rule::RedundantCheck) => return equal,
        found => found.err(),
    };
    let id: OpId = N::reduce::<S>(asm, op, inputs);
    if let Some(vacancy) = vacancy {
        asm.tables.conditions.checks.fill(&asm.workspace.scope, vacancy, asm.block, id.0);
    }
    id
}

#[inline]
fn comparison(graph: &Graph, condition: OpId) -> Option<Comparison<OpId>> {
    match (graph.operator(condition), graph.inputs(condition)) {
        (op, &[left, right]) if op.has(Effects::COMPARES) => Some(Comparison { op, left, right }),
        _ => None,
    }
}

#[inline]
fn hash(graph: &Graph, condition: OpId) -> u32 {
    let (a, b) = comparison(graph, condition).map_or((condition, condition), |it| (it.left, it.right));
    hash_of_pair(a, b)
}

#[inline]
fn hash_of_pair(a: OpId, b: OpId) -> u32 {
    hash_operation(Operator::new(Opcode::Branch, Type::Void), [u64::from(a.min(b).0) << 32 | u64::from(a.max(b).0)])
}

fn assume(asm: &mut Assembler, condition: OpId, holds: bool) {
    if asm.switches.branch_elimination {
        let (hash, item): (u32, u32) = (hash(asm.output, condition), condition.0 << 1 | u32::from(holds));
        asm.tables.conditions.known.insert(&asm.workspace.scope, hash, asm.block, item);
    }
}

/// Whether a dominating branch or guard shows that `asked` holds.
pub fn is_implied(asm: &Assembler, asked: Comparison<OpId>) -> bool {
    let shows = |item: u32| range::implies(comparison(asm.output, OpId(item >> 1))?, item & 1 == 1, asked, false);
    let answer = asm.tables.conditions.known.find(&asm.workspace.scope, hash_of_pair(asked.left, asked.right), shows);
    answer.is_ok_and(|holds| holds)
}

/// Whether `condition` holds here, if a dominating branch or guard says so and `rule` may fire.
fn known<S: Reducer>(asm: &mut Assembler, condition: OpId, rule: Rule) -> Option<bool> {
    let asked: Option<Comparison<OpId>> = comparison(asm.output, condition);
    let both_non_negative: bool =
        asked.is_some_and(|asked| S::is_non_negative(asm, asked.left) && S::is_non_negative(asm, asked.right));
    let graph: &Graph = asm.output;
    let answer = asm.tables.conditions.known.find(&asm.workspace.scope, hash(graph, condition), |item| {
        let (known, holds): (OpId, bool) = (OpId(item >> 1), item & 1 == 1);
        if known == condition {
            Some(holds)
        } else {
            range::implies(comparison(graph, known)?, holds, asked?, both_non_negative)
        }
    });
    answer.ok().filter(|_| asm.allow(rule))
}
