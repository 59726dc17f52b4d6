//! Checks a `Scheduled` against its contract, with dominators that neither IR computed.

use smallvec::SmallVec;

use super::{BlockId, Scheduled};
use crate::{CastKind, Dominance, Effects, Id, Input, Level, Opcode, Operator, Table, Type, Unit, Value};

/// A broken invariant of an IR: always a bug in the compiler.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(pub String);

/// Returns a [`VerifyError`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::VerifyError(format!($($message)+)));
        }
    };
}

/// Checks the number and types of an operation's inputs, given as their operators, against the operator table.
pub fn check_inputs(op: Operator, inputs: &[Operator]) -> Result<(), VerifyError> {
    let expected: &[Input] = op.opcode.inputs();
    let is_open: bool = expected.contains(&Input::Rest);
    let least: usize = expected.len() - usize::from(is_open && !op.has_frame_state());
    let (found, or_more): (usize, &str) = (inputs.len(), if is_open { " or more" } else { "" });
    require!(found == least || (is_open && found > least), "`{op}` takes {least}{or_more} values, and has {found}");
    require!(!op.has_lanes() || op.suits_its_lanes(), "there is no `{op}`");
    if op.opcode == Opcode::Cast {
        let wanted: usize = if op.cast_kind() == CastKind::Safe { 1 } else { 2 };
        require!(found == wanted, "`{op}` takes {wanted} values, and has {found}");
        let are_alike: bool = matches!(op.cast_kind(), CastKind::Compared | CastKind::Merged);
        require!(!are_alike || inputs[1].ty == op.ty, "input 2 of `{op}` must be {}, and is `{}`", op.ty, inputs[1]);
    }
    for (position, input) in inputs.iter().enumerate() {
        let is_state: bool = op.has_frame_state() && position + 1 == found;
        let of_type = |ty: Type| (input.ty == ty, ty.name());
        let (fits, wanted): (bool, &str) = match expected.get(position).unwrap_or(&Input::Rest) {
            Input::State => (input.opcode == Opcode::FrameState, "a frame state"),
            Input::Rest if is_state => (input.opcode == Opcode::FrameState, "a frame state"),
            Input::Same => of_type(op.ty),
            Input::Rest if op.opcode == Opcode::Phi => of_type(op.ty),
            Input::Operand => of_type(op.operand_type()),
            Input::I32 => of_type(Type::I32),
            Input::I64 => of_type(Type::I64),
            Input::F64 => of_type(Type::F64),
            Input::Tagged => of_type(Type::Tagged),
            Input::V128 => of_type(Type::V128),
            Input::Lane => of_type(op.lanes().scalar()),
            Input::Ref => of_type(Type::Ref),
            Input::Base => (matches!(input.ty, Type::I64 | Type::Tagged | Type::Ref), "i64, tagged or ref"),
            Input::Any | Input::Rest => {
                let is_part: bool = op.opcode.is_frame_description() && input.opcode.is_frame_description();
                (input.ty != Type::Void || is_part, "a value")
            }
        };
        require!(fits, "input {} of `{op}` must be {wanted}, and is `{input}`", position + 1);
    }
    Ok(())
}

impl Scheduled {
    /// Checks structure, types and dominance, and that no operator is above `level`.
    pub fn verify(&self, unit: &Unit, level: Level) -> Result<(), VerifyError> {
        require!(self.block_count() > 0 && self.predecessors(BlockId(0)).is_empty(), "there is no entry block");
        self.verify_edges(unit)?;
        let edges = self.blocks().flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)));
        let dominance: Dominance<BlockId> = Dominance::new(self.block_count(), BlockId(0), edges);
        let mut block_of: Table<Value, BlockId> = Table::default();
        self.blocks().for_each(|block| block_of.extend(self.values(block).map(|_| block)));
        for block in self.blocks() {
            let follows_dominator: bool = dominance.parent(block).map_or(block == BlockId(0), |parent| parent < block);
            require!(follows_dominator, "{block} is unreachable, or comes before its dominator");
            let mut in_phis: bool = true;
            for value in self.values(block) {
                let (op, inputs): (Operator, &[Value]) = (self.code.operator(value), self.code.inputs(value));
                let is_phi: bool = op.opcode == Opcode::Phi;
                in_phis &= is_phi;
                require!(op.opcode.level() <= level, "{value}: {op} was not lowered");
                require!(op.has(Effects::ENDS) == (value == self.terminator(block)), "{value}: {op} is out of place");
                require!(!is_phi || (in_phis && inputs.len() == self.predecessors(block).len()), "{value}: bad phi");
                for (position, &input) in inputs.iter().enumerate() {
                    require!(input.index() < self.code.len(), "{value}: input {position} of {op} is missing");
                    let user: BlockId = if is_phi { self.predecessors(block)[position] } else { block };
                    let dominates: bool = dominance.dominates(block_of[input], user);
                    require!(dominates && (is_phi || input < value), "{input} does not dominate its use by {value}");
                }
                let operators: SmallVec<[Operator; 32]> =
                    inputs.iter().map(|&input| self.code.operator(input)).collect();
                check_inputs(op, &operators).map_err(|error| VerifyError(format!("{value}: {error}")))?;
                if op.opcode == Opcode::Catch {
                    let follows_call: bool =
                        value > self.first(block) && self.code.opcode(Value(value.0 - 1)).may_throw();
                    require!(follows_call, "{value}: Catch does not follow a call");
                }
                if op.opcode == Opcode::Return {
                    require!(operators.first().map_or(Type::Void, |op| op.ty) == unit.result, "{value}: wrong result");
                }
            }
        }
        Ok(())
    }

    fn verify_edges(&self, unit: &Unit) -> Result<(), VerifyError> {
        let (mut outgoing, mut incoming): (Vec<[BlockId; 2]>, Vec<[BlockId; 2]>) = (Vec::new(), Vec::new());
        let mut loop_ends: Vec<BlockId> = Vec::new();
        for block in self.blocks() {
            require!(self.first(block).0 <= self.terminator(block).0, "{block} is empty");
            let (predecessors, successors): (&[BlockId], &[BlockId]) =
                (self.predecessors(block), self.successors(block));
            let terminator: Operator = self.code.operator(self.terminator(block));
            let expected: u32 = unit.successors(terminator);
            require!(successors.len() == expected as usize, "{block} has the wrong number of successors");
            for &successor in successors {
                require!(successor.index() < self.block_count(), "{block} goes to a missing block");
                require!(expected == 1 || self.predecessors(successor).len() == 1, "{block} has a critical edge");
                require!(successor > block || self.back_edge(successor) == Some(block), "{block} goes backwards");
            }
            while loop_ends.pop_if(|end| *end < block).is_some() {}
            if let Some(end) = self.back_edge(block) {
                require!(predecessors.len() == 2 && predecessors[0] < block, "loop {block} needs one entry");
                require!(loop_ends.last().is_none_or(|&outer| end < outer), "loop {block} overlaps another");
                loop_ends.push(end);
            }
            outgoing.extend(successors.iter().map(|&successor| [block, successor]));
            incoming.extend(predecessors.iter().map(|&predecessor| [predecessor, block]));
        }
        outgoing.sort_unstable();
        incoming.sort_unstable();
        require!(outgoing == incoming, "predecessors and successors disagree");
        Ok(())
    }
}
