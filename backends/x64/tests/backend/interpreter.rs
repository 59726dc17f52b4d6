//! The reference for the generated programs.

use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::rules::evaluate;
use shoreline_ir_core::{BlockId, Id, Operator, Value};

use crate::builder::Program;
use crate::machine::{MEMORY_BYTES, MEMORY_OFFSET, Outcome, mix, throws};

pub fn address(op: Operator, inputs: &[u64]) -> usize {
    match op.opcode {
        Load | Store => (inputs[0] + u64::from(op.offset())) as usize,
        _ => (inputs[1] * u64::from(op.width().bytes()) + u64::from(op.offset() - MEMORY_OFFSET)) as usize,
    }
}

pub fn interpret(Program { unit, function }: &Program, arguments: &[u64]) -> Outcome {
    let code = &function.code;
    let mut outcome = Outcome { result: 0, memory: vec![0; MEMORY_BYTES], exit: None, caught: 0 };
    let mut values = vec![0; code.len()];
    let (mut block, mut previous, mut field) = (BlockId(0), BlockId::NONE, 0);
    loop {
        let before = values.clone();
        for value in function.values(block) {
            let op = code.operator(value);
            let read =
                |value: Value| -> Vec<u64> { code.inputs(value).iter().map(|input| values[input.index()]).collect() };
            let inputs = read(value);
            let mut go = |successor: u32| (previous, block) = (block, function.successors(block)[successor as usize]);
            let mut result = 0;
            match op.opcode {
                Const => result = code.constant(value).unwrap(),
                Param => result = arguments[op.parameter_index()],
                Phi => {
                    let edge = function.predecessors(block).iter().position(|&block| block == previous).unwrap();
                    result = before[code.inputs(value)[edge].index()];
                }
                Context | FrameState | StateValues | Allocate => {}
                Select => result = inputs[if inputs[0] != 0 { 1 } else { 2 }],
                Load | LoadElement => {
                    let word = u64::from_le_bytes(*outcome.memory[address(op, &inputs)..].first_chunk().unwrap());
                    let unused = 64 - op.width().bits();
                    result = if op.width().is_signed() {
                        ((word << unused) as i64 >> unused) as u64
                    } else {
                        word & op.width().mask()
                    };
                }
                Store | StoreElement => {
                    let bytes = &inputs[inputs.len() - 1].to_le_bytes()[..op.width().bytes() as usize];
                    outcome.memory[address(op, &inputs)..][..bytes.len()].copy_from_slice(bytes);
                }
                StoreField => field = inputs[1],
                LoadField => result = field,
                Call | CallHelper => result = mix(&inputs),
                CheckedAdd | CheckedSub | CheckedMul | DeoptIf => {
                    let (left, right) = (inputs[0] as i32, inputs[1] as i32);
                    let exact = match op.opcode {
                        CheckedAdd => left.checked_add(right),
                        CheckedSub => left.checked_sub(right),
                        CheckedMul => left.checked_mul(right),
                        _ => (left == 0).then_some(0),
                    };
                    match exact {
                        Some(exact) => result = exact as u64,
                        None => {
                            return Outcome {
                                exit: Some((op.reason(), leaves(code, &values, *code.inputs(value).last().unwrap()))),
                                ..outcome
                            };
                        }
                    }
                }
                Catch => {
                    let throws = throws(values[value.index() - 1]);
                    outcome.caught += u64::from(throws);
                    go(throws.into());
                }
                Goto => go(0),
                Branch => go(u32::from(inputs[0] == 0)),
                Switch => go(unit.switch_table(op).successor(inputs[0])),
                Return => return Outcome { result: inputs[0], ..outcome },
                _ => result = evaluate(op, &inputs).unwrap_or_else(|| panic!("{op} of {inputs:?}")),
            }
            values[value.index()] = result & op.ty.mask();
        }
    }
}

/// The values of a frame state, in preorder.
fn leaves(code: &shoreline_ir_core::Instructions, values: &[u64], root: Value) -> Vec<u64> {
    match code.opcode(root) {
        FrameState | StateValues => code.inputs(root).iter().flat_map(|&input| leaves(code, values, input)).collect(),
        _ => vec![values[root.index()]],
    }
}
