//! The IR: operations in order, cut into blocks. Its three traits let the shared lowerings write it.

use shoreline::extend::ir::{
    Assembler, BlockId, Level, Likelihood, Opcode, Operator, Rewriter, Rule, Scheduled, Table, Type, Unit, Value, View,
    lowering,
};

pub struct Operation {
    op: Operator,
    pub inputs: Vec<Value>,
    /// Those of a constant.
    bits: Option<u64>,
}

pub struct Block {
    first: Value,
    predecessors: Vec<BlockId>,
    pub successors: Vec<BlockId>,
}

pub struct Function<'a> {
    unit: &'a Unit,
    pub operations: Table<Value, Operation>,
    pub blocks: Table<BlockId, Block>,
}

impl<'a> Function<'a> {
    pub fn new(unit: &'a Unit) -> Function<'a> {
        let mut function: Function = Function { unit, operations: Table::default(), blocks: Table::default() };
        function.begin_block([]);
        function
    }

    /// The new block is the next successor of each of `predecessors`.
    pub fn begin_block(&mut self, predecessors: impl IntoIterator<Item = BlockId>) -> BlockId {
        let first: Value = Value(self.operations.len() as u32);
        let block: BlockId = self.blocks.add(Block { first, predecessors: Vec::new(), successors: Vec::new() });
        predecessors.into_iter().for_each(|from| self.add_edge(from, block));
        block
    }

    pub fn add_edge(&mut self, from: BlockId, to: BlockId) {
        self.blocks[from].successors.push(to);
        self.blocks[to].predecessors.push(from);
    }

    /// Returns the block that has ended.
    pub fn end_block(&mut self, terminator: Operator, inputs: &[Value]) -> BlockId {
        self.emit(terminator, inputs);
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn goto(&mut self) -> BlockId {
        self.end_block(Operator::new(Opcode::Goto, Type::Void), &[])
    }

    pub fn phi(&mut self, inputs: &[Value]) -> Value {
        self.emit(Operator::new(Opcode::Phi, self.operator(inputs[0]).ty), inputs)
    }

    /// Operations and blocks keep their numbers.
    pub fn hand_over(&self, output: &mut Scheduled) {
        output.clear();
        let mut blocks = self.blocks.iter().peekable();
        for (value, Operation { op, inputs, bits }) in self.operations.ids().zip(self.operations.iter()) {
            if let Some(block) = blocks.next_if(|block| block.first == value) {
                output.begin_block(block.predecessors.iter().copied(), block.successors.iter().copied());
            }
            match bits {
                Some(bits) => output.code.push_constant(op.ty, *bits),
                None => output.code.push(*op, inputs),
            };
        }
    }
}

impl View for Function<'_> {
    type Value = Value;

    fn operator(&self, value: Value) -> Operator {
        self.operations[value].op
    }

    fn input(&self, value: Value, position: usize) -> Value {
        self.operations[value].inputs[position]
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.operations[value].bits
    }
}

impl Rewriter for Function<'_> {
    fn unit(&self) -> &Unit {
        self.unit
    }

    fn allow(&mut self, _: Rule) -> bool {
        false
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.operations.add(Operation { op: Operator::new(Opcode::Const, ty), inputs: Vec::new(), bits: Some(bits) })
    }

    fn emit(&mut self, op: Operator, inputs: &[Value]) -> Value {
        if op.opcode.level() > Level::Machine {
            return lowering::lower(self, op, inputs);
        }
        self.operations.add(Operation { op, inputs: inputs.to_vec(), bits: None })
    }
}

impl Assembler for Function<'_> {
    fn if_else(
        &mut self,
        condition: Value,
        likelihood: Likelihood,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let fork: BlockId = self.end_block(Operator::branch(likelihood), &[condition]);
        self.begin_block([fork]);
        let first: (Value, BlockId) = (then(self), self.goto());
        self.begin_block([fork]);
        let second: (Value, BlockId) = (otherwise(self), self.goto());
        self.begin_block([first.1, second.1]);
        self.phi(&[first.0, second.0])
    }
}
