//! TurboFan's layout: a 32-byte header, and for each input a pointer and a 24-byte record in a doubly linked use list.
//! A binary node takes 96 bytes.
//!
//! ```text
//! | use record 0 | use record 1 | header | input 0 | input 1 |
//! ```
//!
//! The sizes and the links are TurboFan's, but a pointer is an index into one arena, padded to eight bytes, and a table
//! gives each node's place. When a node outgrows its inputs they move, with their records, to the end of the arena.
//!
//! Only the V8-style models use this.

use shoreline_ir_core::{Id, Opcode, Operator, Table, Type};

use super::storage::{NodeId, Shape, Storage};

const RECORD_WORDS: usize = 6;
const NEXT: usize = 0;
const PREVIOUS: usize = 2;
const USER: usize = 4;

const HEADER_WORDS: usize = 8;
/// Two words, with the shape in the spare byte.
const OPERATOR: usize = 0;
const FIRST_USE: usize = 2;
const USE_COUNT: usize = 3;
const INPUT_COUNT: usize = 4;
const CAPACITY: usize = 5;
/// Where the inputs and the records start. A constant has neither, and keeps its bits here.
const INPUTS: usize = 6;
const RECORDS: usize = 7;

const INPUT_WORDS: usize = 2;
const NO_RECORD: usize = NodeId::NONE.0 as usize;

#[derive(Default)]
pub struct Wide {
    arena: Vec<NodeId>,
    headers: Table<NodeId, u32>,
}

impl Wide {
    #[inline]
    fn field(&self, node: NodeId, field: usize) -> usize {
        self.arena[self.headers[node] as usize + field].index()
    }

    #[inline]
    fn set_field(&mut self, node: NodeId, field: usize, value: usize) {
        self.arena[self.headers[node] as usize + field] = NodeId::new(value);
    }

    #[inline]
    fn allocate(&mut self, words: usize) -> usize {
        self.arena.resize(self.arena.len() + words, NodeId(0));
        self.arena.len() - words
    }

    #[inline]
    fn write_operator(&mut self, node: NodeId, op: Operator, shape: Shape) {
        let bits: u64 = op.to_bits() | u64::from(shape.0) << Operator::SPARE_SHIFT;
        self.set_field(node, OPERATOR, bits as u32 as usize);
        self.set_field(node, OPERATOR + 1, (bits >> 32) as usize);
    }

    /// Writes an input, and puts its record at the front of the definition's list.
    #[inline]
    fn link(&mut self, node: NodeId, position: usize, input: NodeId) {
        let (record, slot) = (self.field(node, RECORDS) + position * RECORD_WORDS, self.field(node, INPUTS) + position);
        let first: usize = self.field(input, FIRST_USE);
        self.arena[slot] = input;
        self.arena[record + NEXT] = NodeId::new(first);
        self.arena[record + PREVIOUS] = NodeId::NONE;
        self.arena[record + USER] = node;
        if first != NO_RECORD {
            self.arena[first + PREVIOUS] = NodeId::new(record);
        }
        self.set_field(input, FIRST_USE, record);
        self.set_field(input, USE_COUNT, self.field(input, USE_COUNT) + 1);
    }

    #[inline]
    fn unlink(&mut self, node: NodeId, position: usize) {
        let (record, input) = (self.field(node, RECORDS) + position * RECORD_WORDS, self.inputs(node)[position]);
        let (next, previous): (NodeId, NodeId) = (self.arena[record + NEXT], self.arena[record + PREVIOUS]);
        if previous == NodeId::NONE {
            self.set_field(input, FIRST_USE, next.index());
        } else {
            self.arena[previous.index() + NEXT] = next;
        }
        if next != NodeId::NONE {
            self.arena[next.index() + PREVIOUS] = previous;
        }
        self.set_field(input, USE_COUNT, self.field(input, USE_COUNT) - 1);
    }

    fn grow(&mut self, node: NodeId) {
        let (count, old_inputs): (usize, usize) = (self.field(node, INPUT_COUNT), self.field(node, INPUTS));
        (0..count).for_each(|position| self.unlink(node, position));
        let capacity: usize = 2 * count + 3;
        let records: usize = self.allocate(capacity * (RECORD_WORDS + INPUT_WORDS));
        self.set_field(node, CAPACITY, capacity);
        self.set_field(node, RECORDS, records);
        self.set_field(node, INPUTS, records + capacity * RECORD_WORDS);
        (0..count).for_each(|position| self.link(node, position, self.arena[old_inputs + position]));
    }
}

impl Storage for Wide {
    fn clear(&mut self) {
        self.arena.clear();
        self.headers.clear();
    }

    #[inline]
    fn len(&self) -> usize {
        self.headers.len()
    }

    fn add(&mut self, op: Operator, shape: Shape, inputs: &[NodeId]) -> NodeId {
        let records: usize = self.allocate(HEADER_WORDS + inputs.len() * (RECORD_WORDS + INPUT_WORDS));
        let header: usize = records + inputs.len() * RECORD_WORDS;
        let node: NodeId = self.headers.add(header as u32);
        self.write_operator(node, op, shape);
        self.set_field(node, FIRST_USE, NO_RECORD);
        self.set_field(node, INPUT_COUNT, inputs.len());
        self.set_field(node, CAPACITY, inputs.len());
        self.set_field(node, INPUTS, header + HEADER_WORDS);
        self.set_field(node, RECORDS, records);
        inputs.iter().enumerate().for_each(|(position, &input)| self.link(node, position, input));
        node
    }

    fn add_constant(&mut self, ty: Type, bits: u64) -> NodeId {
        let node: NodeId = self.add(Operator::new(Opcode::Const, ty), Shape::FLOATING, &[]);
        self.set_field(node, INPUTS, bits as u32 as usize);
        self.set_field(node, RECORDS, (bits >> 32) as usize);
        node
    }

    #[inline]
    fn operator(&self, node: NodeId) -> Operator {
        Operator::from_bits(self.field(node, OPERATOR) as u64 | (self.field(node, OPERATOR + 1) as u64) << 32)
    }

    #[inline]
    fn set_operator(&mut self, node: NodeId, op: Operator) {
        self.write_operator(node, op, self.shape(node));
    }

    fn kill(&mut self, node: NodeId) {
        self.truncate_inputs(node, 0);
        self.write_operator(node, Operator::new(Opcode::Dead, Type::Void), Shape::FLOATING);
    }

    #[inline]
    fn shape(&self, node: NodeId) -> Shape {
        Shape((self.field(node, OPERATOR) >> Operator::SPARE_SHIFT) as u8)
    }

    fn set_shape(&mut self, node: NodeId, shape: Shape) {
        self.write_operator(node, self.operator(node), shape);
    }

    #[inline]
    fn constant_bits(&self, node: NodeId) -> u64 {
        self.field(node, INPUTS) as u64 | (self.field(node, RECORDS) as u64) << 32
    }

    #[inline]
    fn inputs(&self, node: NodeId) -> &[NodeId] {
        match self.field(node, INPUT_COUNT) {
            0 => &[],
            count => &self.arena[self.field(node, INPUTS)..][..count],
        }
    }

    #[inline]
    fn set_input(&mut self, node: NodeId, position: usize, input: NodeId) {
        self.unlink(node, position);
        self.link(node, position, input);
    }

    fn push_input(&mut self, node: NodeId, input: NodeId) {
        let count: usize = self.field(node, INPUT_COUNT);
        if count == self.field(node, CAPACITY) {
            self.grow(node);
        }
        self.set_field(node, INPUT_COUNT, count + 1);
        self.link(node, count, input);
    }

    fn truncate_inputs(&mut self, node: NodeId, len: usize) {
        (len..self.field(node, INPUT_COUNT)).for_each(|position| self.unlink(node, position));
        self.set_field(node, INPUT_COUNT, len);
    }

    #[inline]
    fn users(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let present = |record: usize| (record != NO_RECORD).then_some(record);
        std::iter::successors(present(self.field(node, FIRST_USE)), move |&record| {
            present(self.arena[record + NEXT].index())
        })
        .map(|record| self.arena[record + USER])
    }

    #[inline]
    fn use_count(&self, node: NodeId) -> usize {
        self.field(node, USE_COUNT)
    }

    #[inline]
    fn address(&self, node: NodeId) -> usize {
        self.headers[node] as usize * size_of::<NodeId>()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.arena.as_slice()) + self.headers.bytes()
    }
}
