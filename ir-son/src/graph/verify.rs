//! The sea's invariants. Dominance is checked on the schedule, where it has a meaning.

use shoreline_ir_core::{EdgeKind, Effects, Id, Opcode, Operator, Unit, VerifyError, check_inputs, require};
use smallvec::SmallVec;

use super::{DEAD, END, Graph, NodeId, Storage, is_control, is_merge, is_phi};

type Users = SmallVec<[NodeId; 4]>;

impl<S: Storage> Graph<S> {
    /// Merges and phis may have dead inputs: they lose them when they are next simplified. Until then, the control
    /// below such a merge may be unreachable, and may stop short at a node that died with one of its values.
    pub fn verify(&self, unit: &Unit) -> Result<(), VerifyError> {
        let mut users: Vec<Users> = vec![Users::new(); self.len()];
        let mut successors: Vec<u32> = vec![0; self.len()];
        for node in self.ids().filter(|&node| !self.is_dead(node)) {
            self.verify_inputs(node)?;
            for (position, &input) in self.inputs(node).iter().enumerate() {
                users[input.index()].push(node);
                let continues: bool =
                    node != END && is_control(self.op(node)) && self.kind(node, position) == EdgeKind::Control;
                successors[input.index()] += u32::from(continues);
            }
        }
        let is_waiting: bool = self.ids().any(|node| is_merge(self.opcode(node)) && self.inputs(node).contains(&DEAD));
        for node in self.ids().filter(|&node| !matches!(self.opcode(node), Opcode::Dead | Opcode::Const)) {
            let (op, expected): (Operator, &mut Users) = (self.op(node), &mut users[node.index()]);
            require!(self.use_count(node) == expected.len(), "{node}: {op} has the wrong use count");
            let mut listed: Users = self.users(node).collect();
            listed.sort_unstable();
            listed.dedup();
            expected.dedup();
            require!(listed == *expected, "{node}: {op} lists the users {listed:?}, but has {expected:?}");
            let expected_successors: u32 = if is_control(op) && node != END { unit.successors(op) } else { 0 };
            require!(
                successors[node.index()] == expected_successors || (is_waiting && successors[node.index()] == 0),
                "{node}: {op} has {} successors",
                successors[node.index()]
            );
        }
        Ok(())
    }

    fn verify_inputs(&self, node: NodeId) -> Result<(), VerifyError> {
        let (op, inputs): (Operator, &[NodeId]) = (self.op(node), self.inputs(node));
        let may_wait: bool = is_merge(op.opcode) || is_phi(op.opcode);
        for (position, &input) in inputs.iter().enumerate() {
            let definition: Operator = self.op(input);
            let fits: bool = match self.kind(node, position) {
                _ if self.is_dead(input) => node == END || (may_wait && input == DEAD),
                EdgeKind::Control => is_control(definition),
                EdgeKind::Effect => {
                    matches!(definition.opcode, Opcode::Start | Opcode::MemoryPhi)
                        || definition.has(Effects::WRITES.with(Effects::CALLS))
                        || (self.is_chained && !self.effects(input).is_empty())
                }
                _ => op.opcode != Opcode::Phi || definition.ty == op.ty,
            };
            require!(fits, "{node}: input {position} of {op} is {input}: {definition}");
        }
        if is_phi(op.opcode) {
            let merge: NodeId = self.control(node);
            require!(is_merge(self.opcode(merge)) && self.inputs(merge).len() + 1 == inputs.len(), "{node}: bad phi");
        } else if !may_wait && node != END {
            let needs_control: bool = !op.is_pure() && op.opcode != Opcode::Start;
            require!(!needs_control || self.control(node) != DEAD, "{node}: {op} has no control");
            let follows_call: bool = op.opcode != Opcode::Catch || self.opcode(self.control(node)).may_throw();
            require!(follows_call, "{node}: Catch does not follow a call");
            let needs_memory: bool = op.has(Effects::READS.with(Effects::WRITES)) || op.is_call();
            require!(!needs_memory || self.effect(node) != DEAD, "{node}: {op} has no memory");
            let operators: SmallVec<[Operator; 32]> = self.values(node).iter().map(|&value| self.op(value)).collect();
            check_inputs(op, &operators).map_err(|error| VerifyError(format!("{node}: {error}")))?;
        }
        Ok(())
    }
}
