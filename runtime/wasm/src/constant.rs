//! Evaluating constant expressions, while an instance is made.

use shoreline_frontend_wasm::{Constant, FieldType, Step, struct_bytes};
use shoreline_ir_core::rules;

use crate::Trap;
use crate::instance::InstanceState;
use crate::object::Cell;

impl InstanceState {
    /// The bits of a value, zero-extended. The objects that it makes are kept until instantiation is over.
    #[inline]
    pub fn evaluate(&self, constant: &Constant) -> Result<u128, Trap> {
        Ok(match *constant {
            Constant::Bits(bits) => bits.into(),
            Constant::Vector(bytes) => u128::from_le_bytes(bytes),
            Constant::Global(index) => self.global(index),
            Constant::Function(index) => std::ptr::from_ref(&self.functions[index as usize]) as u128,
            Constant::Expression(ref steps) => self.evaluate_steps(steps)?,
        })
    }

    fn evaluate_steps(&self, steps: &[Step]) -> Result<u128, Trap> {
        let mut stack: Vec<u128> = Vec::new();
        for step in steps {
            let (count, result): (usize, u128) = self.evaluate_step(step, &stack)?;
            stack.truncate(stack.len() - count);
            stack.push(result);
        }
        Ok(stack[0])
    }

    /// How many values a step takes from the top of `stack`, and its result.
    fn evaluate_step(&self, step: &Step, stack: &[u128]) -> Result<(usize, u128), Trap> {
        let top = |count: usize| -> &[u128] { &stack[stack.len() - count..] };
        let (count, object): (usize, Cell) = match *step {
            Step::Push(ref constant) => return Ok((0, self.evaluate(constant)?)),
            Step::Apply(op) => {
                let inputs: Vec<u64> = top(op.opcode.inputs().len()).iter().map(|&bits| bits as u64).collect();
                return Ok((inputs.len(), rules::evaluate(op, &inputs).expect("the operator is pure").into()));
            }
            Step::NewStruct(ty) => {
                let values: &[u128] = top(self.info().fields(ty).len());
                (values.len(), self.struct_of(ty, values)?)
            }
            Step::NewDefaultStruct(ty) => (0, self.struct_of(ty, &[])?),
            Step::NewArray(ty) => (2, self.array_of(ty, top(2)[1] as u32, std::iter::repeat(top(2)[0]))?),
            Step::NewDefaultArray(ty) => (1, self.new_array(ty, top(1)[0] as u32)?),
            Step::NewFixedArray { ty, length } => {
                (length as usize, self.array_of(ty, length, top(length as usize).iter().copied())?)
            }
        };
        self.heap.constants.borrow_mut().push(object.0);
        Ok((count, object.0 as u128))
    }

    fn struct_of(&self, ty: u32, values: &[u128]) -> Result<Cell, Trap> {
        let fields: &[FieldType] = self.info().fields(ty);
        let object: Cell = self.new_object(ty, struct_bytes(fields).into())?;
        for (field, &value) in fields.iter().zip(values) {
            object.write(field.offset as usize, field.width.bytes() as usize, value);
        }
        Ok(object)
    }

    fn array_of(&self, ty: u32, length: u32, values: impl Iterator<Item = u128>) -> Result<Cell, Trap> {
        let array: Cell = self.new_array(ty, length)?;
        let (first, bytes): (usize, usize) = array.descriptor().elements();
        (0..length as usize).zip(values).for_each(|(index, value)| array.write(first + index * bytes, bytes, value));
        Ok(array)
    }
}
