//! Writes `Scheduled` block by block, with the edges filled in afterwards.

use shoreline_backend_x64::{Backend, Features, Options};
use shoreline_ir_core::switches::Allocator;
use shoreline_ir_core::{
    BlockId, CompiledCode, Convention, Id, Instructions, Level, Meter, MeterOptions, Opcode, Operator, Scheduled, Type,
    Unit, Value, VerifyError,
};

#[derive(Default)]
struct Block {
    first: usize,
    predecessors: Vec<BlockId>,
    successors: Vec<BlockId>,
}

pub struct Builder {
    pub unit: Unit,
    pub code: Instructions,
    blocks: Vec<Block>,
}

pub struct Program {
    pub unit: Unit,
    pub function: Scheduled,
}

impl Builder {
    pub fn new(convention: Convention, parameters: &[Type], result: Type) -> Builder {
        let unit = Unit { convention, parameters: parameters.to_vec(), result, ..Unit::default() };
        Builder { unit, code: Instructions::default(), blocks: vec![Block::default()] }
    }

    pub fn parameter(&mut self, number: usize) -> Value {
        self.code.push(Operator::numbered(Opcode::Param, self.unit.parameters[number], number as u32), &[])
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.code.push_constant(ty, bits & ty.mask())
    }

    pub fn op(&mut self, opcode: Opcode, ty: Type, inputs: &[Value]) -> Value {
        self.code.push(Operator::new(opcode, ty), inputs)
    }

    pub fn compare(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.code.push(Operator::compare(opcode, self.code.ty(left)), &[left, right])
    }

    /// Ends the current block, and returns it.
    pub fn end(&mut self, terminator: Operator, inputs: &[Value]) -> BlockId {
        self.code.push(terminator, inputs);
        BlockId::new(self.blocks.len() - 1)
    }

    pub fn goto(&mut self) -> BlockId {
        self.end(Operator::new(Opcode::Goto, Type::Void), &[])
    }

    pub fn begin(&mut self, predecessors: &[BlockId]) -> BlockId {
        self.blocks.push(Block { first: self.code.len(), ..Block::default() });
        let block = BlockId::new(self.blocks.len() - 1);
        predecessors.iter().for_each(|&predecessor| self.connect(predecessor, block));
        block
    }

    pub fn connect(&mut self, from: BlockId, to: BlockId) {
        self.blocks[from.index()].successors.push(to);
        self.blocks[to.index()].predecessors.push(from);
    }

    pub fn finish(mut self, result: &[Value]) -> Program {
        self.op(Opcode::Return, Type::Void, result);
        let mut function = Scheduled::default();
        let mut blocks = self.blocks.iter().peekable();
        for value in self.code.values() {
            if let Some(block) = blocks.next_if(|block| block.first == value.index()) {
                function.begin_block(block.predecessors.iter().copied(), block.successors.iter().copied());
            }
            match self.code.constant(value) {
                Some(bits) => function.code.push_constant(self.code.ty(value), bits),
                None => function.code.push(self.code.operator(value), self.code.inputs(value)),
            };
        }
        function.verify(&self.unit, Level::Machine).unwrap();
        Program { unit: self.unit, function }
    }
}

pub const ALLOCATORS: [Allocator; 2] = [Allocator::LinearScan, Allocator::Regalloc2];

impl Program {
    /// With the allocation checker on.
    pub fn compile(&self, backend: &mut Backend, features: Features, allocator: Allocator) -> CompiledCode {
        let mut meter = Meter::new(MeterOptions { verify: true, ..MeterOptions::default() });
        self.try_compile(backend, features, allocator, &mut meter)
            .unwrap_or_else(|error| panic!("{}{allocator:?}: {error}", self.function))
    }

    pub fn try_compile(
        &self,
        backend: &mut Backend,
        features: Features,
        allocator: Allocator,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        let options = Options { features, allocator, inline_allocation: true };
        backend.compile(&self.function, &self.unit, &options, meter)
    }
}
