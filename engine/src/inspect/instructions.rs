//! Machine instructions, with the operations that they carry out.

use shoreline_backend_x64 as backend;
use shoreline_ir_core::compiled::Purpose;
use shoreline_ir_core::{CompiledCode, Opcode, Snapshot, SnapshotNode};

/// More than selection ever folds into one instruction.
const MAX_FOLDED: usize = 16;

/// Why an instruction is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Operation,
    /// The register allocator added it.
    Copy,
    /// It serves the whole function, as the prologue and the tables do.
    Function,
}

/// A line of machine code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction {
    pub offset: u32,
    pub text: String,
    pub role: Role,
    /// The block that starts here.
    pub block: Option<u32>,
    /// The ids of the node of the schedule that it was selected for, and of those that were folded into that.
    pub operations: Vec<u32>,
}

pub(super) fn explain(code: &CompiledCode, schedule: &Snapshot) -> Vec<Instruction> {
    let mut is_selected: Vec<bool> = vec![false; schedule.nodes.len()];
    for &(_, purpose) in &code.purposes {
        if let Purpose::Operation(value) = purpose {
            is_selected[value.0 as usize] = true;
        }
    }
    let mut purposes = code.purposes.iter().peekable();
    let (mut role, mut operations): (Role, Vec<u32>) = (Role::Function, Vec::new());
    let instruction = |(offset, text): (u32, String)| -> Instruction {
        let mut block: Option<u32> = None;
        while let Some(&(_, purpose)) = purposes.next_if(|&&(start, _)| start <= offset) {
            (role, operations) = match purpose {
                Purpose::Operation(value) => (Role::Operation, with_folded(value.0, &schedule.nodes, &is_selected)),
                Purpose::Copies => (Role::Copy, Vec::new()),
                Purpose::Function => (Role::Function, Vec::new()),
                Purpose::Block(start) => {
                    block = Some(start.0);
                    continue;
                }
            };
        }
        Instruction { offset, text, role, block, operations: operations.clone() }
    };
    backend::listing(code).into_iter().map(instruction).collect()
}

/// An input that has no instruction of its own, such as the comparison of a branch, is computed by its user's.
fn with_folded(selected: u32, nodes: &[SnapshotNode], is_selected: &[bool]) -> Vec<u32> {
    let is_folded = |id: u32| -> bool {
        let node: &SnapshotNode = &nodes[id as usize];
        let computes: bool = node.operator.opcode != Opcode::Phi && !node.operator.opcode.is_frame_description();
        !is_selected[id as usize] && computes && !node.inputs.is_empty()
    };
    let (mut found, mut next): (Vec<u32>, usize) = (vec![selected], 0);
    while let Some(&user) = found.get(next) {
        for &(input, _) in &nodes[user as usize].inputs {
            if found.len() < MAX_FOLDED && is_folded(input) && !found.contains(&input) {
                found.push(input);
            }
        }
        next += 1;
    }
    found
}
