//! One forward walk from `Bytecode` to SSA form. Each jump carries the values of all variables to its label.

use std::iter;

use shoreline::extend::ir::bytecode::{Label, LoopId, Variable};
use shoreline::extend::ir::{BlockId, Bytecode, Effects, Likelihood, Opcode, Operator, Rewriter, Table, Type, Value};

use crate::function::Function;

type Variables = Table<Variable, Value>;

struct Walk<'a> {
    bytecode: &'a Bytecode,
    function: Function<'a>,
    /// What the variables start as, and what stands for one that is dead.
    zeros: Variables,
    variables: Variables,
    is_reachable: bool,
    jumps: Table<Label, Vec<(BlockId, Variables)>>,
    /// For each loop that has been entered, its header and the phis of the variables that it assigns.
    headers: Table<LoopId, Option<(BlockId, Vec<Value>)>>,
}

pub fn walk(bytecode: &Bytecode) -> Function<'_> {
    let mut function: Function = Function::new(&bytecode.unit);
    let mut zeros: Variables = Table::default();
    zeros.extend(bytecode.variables.iter().map(|&ty| function.constant(ty, 0)));
    let variables: Variables = zeros.clone();
    let mut walk: Walk = Walk {
        bytecode,
        function,
        zeros,
        variables,
        is_reachable: true,
        jumps: Table::default(),
        headers: Table::default(),
    };
    walk.jumps.reset(bytecode.label_count, Vec::new());
    walk.headers.reset(bytecode.loops.len(), None);
    let mut values: Table<Value, Value> = Table::default();
    for value in bytecode.code.values() {
        let inputs: Vec<Value> = bytecode.code.inputs(value).iter().map(|&input| values[input]).collect();
        values.add(walk.translate(value, &inputs));
    }
    walk.function
}

impl Walk<'_> {
    fn translate(&mut self, value: Value, inputs: &[Value]) -> Value {
        let op: Operator = self.bytecode.code.operator(value);
        match op.opcode {
            Opcode::Label => self.bind(op.label()),
            _ if !self.is_reachable => {}
            Opcode::Get => return self.variables[op.variable()],
            Opcode::Set => self.variables[op.variable()] = inputs[0],
            Opcode::Jump => self.jump(op.label()),
            Opcode::JumpIf => self.jump_if(op, inputs),
            Opcode::JumpIfThrown => self.jump_if_thrown(op.label()),
            Opcode::Switch => self.switch(op, inputs),
            Opcode::Loop => self.begin_loop(op.loop_id()),
            Opcode::EndLoop => self.end_loop(op.loop_id()),
            _ => {
                self.is_reachable = !op.has(Effects::ENDS);
                return match self.bytecode.code.constant(value) {
                    Some(bits) => self.function.constant(op.ty, bits),
                    None => self.function.emit(op, inputs),
                };
            }
        }
        Value::NONE
    }

    fn jump(&mut self, label: Label) {
        self.jumps[label].push((self.function.goto(), self.variables.clone()));
        self.is_reachable = false;
    }

    fn jump_if(&mut self, op: Operator, condition: &[Value]) {
        let likelihood: Likelihood = if op.is_negated() { op.likelihood().opposite() } else { op.likelihood() };
        let fork: BlockId = self.function.end_block(Operator::branch(likelihood), condition);
        self.leave_fork(fork, op.label(), op.is_negated());
    }

    fn jump_if_thrown(&mut self, label: Label) {
        let fork: BlockId = self.function.end_block(Operator::new(Opcode::Catch, Type::Void), &[]);
        self.leave_fork(fork, label, true);
    }

    /// The jump gets a block of its own, so that no edge is critical.
    fn leave_fork(&mut self, fork: BlockId, label: Label, jump_is_second: bool) {
        self.function.begin_block([fork]);
        self.jump(label);
        self.function.begin_block([fork]);
        self.is_reachable = true;
        if jump_is_second {
            self.function.blocks[fork].successors.reverse();
        }
    }

    fn switch(&mut self, op: Operator, index: &[Value]) {
        let fork: BlockId = self.function.end_block(op, index);
        for &label in &self.bytecode.switch_labels[op.switch_table()] {
            self.function.begin_block([fork]);
            self.jump(label);
        }
    }

    fn bind(&mut self, label: Label) {
        if self.is_reachable {
            self.jump(label);
        }
        let jumps: Vec<(BlockId, Variables)> = std::mem::take(&mut self.jumps[label]);
        if jumps.is_empty() {
            return;
        }
        self.function.begin_block(jumps.iter().map(|&(from, _)| from));
        self.is_reachable = true;
        for variable in self.variables.ids() {
            let values: Vec<Value> = jumps.iter().map(|(_, variables)| variables[variable]).collect();
            self.variables[variable] = if values.iter().all(|&value| value == values[0]) {
                values[0]
            } else if self.bytecode.is_live_at_label(label, variable) {
                self.function.phi(&values)
            } else {
                self.zeros[variable]
            };
        }
    }

    fn begin_loop(&mut self, id: LoopId) {
        let entry: BlockId = self.function.goto();
        let header: BlockId = self.function.begin_block([entry]);
        let mut phis: Vec<Value> = Vec::new();
        for &variable in self.bytecode.assigned(id) {
            self.variables[variable] = self.function.phi(&[self.variables[variable]]);
            phis.push(self.variables[variable]);
        }
        self.headers[id] = Some((header, phis));
    }

    fn end_loop(&mut self, id: LoopId) {
        let (header, phis) = self.headers[id].take().expect("a loop is entered only at its top");
        let last: BlockId = self.function.goto();
        self.function.add_edge(last, header);
        self.is_reachable = false;
        for (phi, &variable) in iter::zip(phis, self.bytecode.assigned(id)) {
            self.function.operations[phi].inputs.push(self.variables[variable]);
        }
    }
}
