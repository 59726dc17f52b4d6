//! The flat list of operations that `Bytecode` and `Scheduled` are both made of.

use std::fmt;

use crate::text::print;
use crate::{Id, Opcode, Operator, Packed, Table, Type, index_type};

index_type!(
    /// An operation in a list, and the value that it gives.
    pub Value, "v"
);

/// Operations with more inputs than this keep them in the pool.
const INLINE: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Instruction {
    /// With the number of inputs, saturating just above `INLINE`.
    op: Packed,
    /// The inputs; or their start and length in the pool; or the halves of a constant.
    payload: [Value; INLINE],
}

const _: () = assert!(size_of::<Instruction>() == 16);

/// Operations in order, 16 bytes each.
#[derive(Clone, Debug, Default)]
pub struct Instructions {
    list: Table<Value, Instruction>,
    pool: Vec<Value>,
}

impl Instructions {
    pub fn clear(&mut self) {
        self.list.clear();
        self.pool.clear();
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The value that the next operation will have.
    #[inline]
    pub fn next_value(&self) -> Value {
        Value::new(self.len())
    }

    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        self.list.ids()
    }

    #[inline(always)]
    pub fn push(&mut self, op: Operator, inputs: &[Value]) -> Value {
        let payload: [Value; INLINE] = match *inputs {
            [] => [Value::NONE; INLINE],
            [a] => [a, Value::NONE],
            [a, b] => [a, b],
            _ => self.push_to_pool(inputs),
        };
        self.push_few(op, inputs.len().min(INLINE + 1), payload)
    }

    fn push_to_pool(&mut self, inputs: &[Value]) -> [Value; INLINE] {
        let start: Value = Value::new(self.pool.len());
        self.pool.extend_from_slice(inputs);
        [start, Value::new(inputs.len())]
    }

    /// An operation with the first `count` of two `inputs`. It takes no branch on their number.
    #[inline(always)]
    pub fn push_few(&mut self, op: Operator, count: usize, inputs: [Value; INLINE]) -> Value {
        self.list.add(Instruction { op: Packed::new(op, count as u8), payload: inputs })
    }

    /// Takes back the last operation, which has no inputs.
    #[inline]
    pub(crate) fn pop(&mut self) {
        self.list.pop();
    }

    #[inline]
    pub fn push_constant(&mut self, ty: Type, bits: u64) -> Value {
        let payload: [Value; INLINE] = [Value(bits as u32), Value(((bits & ty.mask()) >> 32) as u32)];
        self.list.add(Instruction { op: Packed::new(Operator::new(Opcode::Const, ty), 0), payload })
    }

    #[inline]
    pub fn operator(&self, value: Value) -> Operator {
        self.list[value].op.operator()
    }

    /// The new operator must take the same inputs.
    pub(crate) fn set_operator(&mut self, value: Value, op: Operator) {
        self.list[value].op = Packed::new(op, self.list[value].op.extra());
    }

    #[inline]
    pub fn opcode(&self, value: Value) -> Opcode {
        self.list[value].op.opcode()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.list[value].op.ty()
    }

    #[inline]
    pub fn inputs(&self, value: Value) -> &[Value] {
        let Instruction { op, payload } = &self.list[value];
        payload.get(..usize::from(op.extra())).unwrap_or_else(|| &self.pool[payload[0].index()..][..payload[1].index()])
    }

    /// For filling in the inputs of a phi once they exist.
    #[inline]
    pub fn inputs_mut(&mut self, value: Value) -> &mut [Value] {
        let Instruction { op, payload } = &mut self.list[value];
        if usize::from(op.extra()) <= INLINE {
            &mut payload[..usize::from(op.extra())]
        } else {
            &mut self.pool[payload[0].index()..][..payload[1].index()]
        }
    }

    /// The zero-extended bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        let Instruction { op, payload: [low, high] } = self.list[value];
        (op.opcode() == Opcode::Const).then_some(u64::from(low.0) | u64::from(high.0) << 32)
    }

    pub fn bytes(&self) -> usize {
        self.list.bytes() + size_of_val(self.pool.as_slice())
    }

    /// One operation as text, such as `v3 = Add.i32 v1, v2`.
    pub fn display(&self, value: Value) -> impl fmt::Display {
        print::operation(value, self.operator(value), self.constant(value), self.inputs(value))
    }
}
