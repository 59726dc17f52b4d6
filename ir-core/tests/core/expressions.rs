//! The least IR that the shared rules and lowerings can work on, and that can be evaluated.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::rules::{evaluate, reduce};
use shoreline_ir_core::{
    Assembler, Instructions, Likelihood, Opcode, Operator, Reduction, Rewriter, Rule, Type, Unit, Value, View,
};

#[derive(Default)]
pub struct Expressions {
    pub code: Instructions,
    pub is_folding: bool,
    unit: Unit,
}

impl Expressions {
    pub fn folding() -> Expressions {
        Expressions { is_folding: true, ..Expressions::default() }
    }

    pub fn parameter(&mut self, index: u32, ty: Type) -> Value {
        self.code.push(Operator::parameter(ty, index), &[])
    }

    pub fn evaluate(&self, value: Value, parameters: &[u64]) -> Option<u64> {
        let (op, inputs) = (self.code.operator(value), self.code.inputs(value));
        match op.opcode {
            Opcode::Const => self.code.constant(value),
            Opcode::Param => Some(parameters[op.parameter_index()] & op.ty.mask()),
            Opcode::Select => {
                self.evaluate(inputs[if self.evaluate(inputs[0], parameters)? != 0 { 1 } else { 2 }], parameters)
            }
            _ => {
                evaluate(op, &inputs.iter().map(|&input| self.evaluate(input, parameters)).collect::<Option<Vec<_>>>()?)
            }
        }
    }
}

impl View for Expressions {
    type Value = Value;

    fn operator(&self, value: Value) -> Operator {
        self.code.operator(value)
    }

    fn input(&self, value: Value, position: usize) -> Value {
        self.code.inputs(value)[position]
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.code.constant(value)
    }
}

impl Rewriter for Expressions {
    fn unit(&self) -> &Unit {
        &self.unit
    }

    fn allow(&mut self, _: Rule) -> bool {
        self.is_folding
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        assert_eq!(bits & !ty.mask(), 0, "constants are zero-extended");
        self.code.push_constant(ty, bits)
    }

    fn emit(&mut self, op: Operator, inputs: &[Value]) -> Value {
        match reduce(self, op, inputs) {
            None => self.code.push(op, inputs),
            Some(Reduction::Value(value)) => value,
            Some(Reduction::Remove) => Value::NONE,
            Some(Reduction::Become(op, inputs)) => self.emit(op, &inputs),
        }
    }
}

impl Assembler for Expressions {
    fn if_else(
        &mut self,
        condition: Value,
        _: Likelihood,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (a, b) = (then(self), otherwise(self));
        self.code.push(Operator::new(Opcode::Select, self.code.ty(a)), &[condition, a, b])
    }
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Mostly near a power of two, where the mistakes are.
pub fn edgy(random: &mut ChaCha8Rng, ty: Type) -> u64 {
    let near: u64 = match random.random_range(0..4) {
        0 => 0,
        1 => random.random::<u64>() >> random.random_range(0..64),
        2 => 1 << (ty.bits() - 1),
        _ => 1 << random.random_range(0..ty.bits()),
    };
    let value = near.wrapping_add_signed(random.random_range(-2..=2));
    (if random.random() { value } else { value.wrapping_neg() }) & ty.mask()
}

pub const ARITHMETIC: [Opcode; 11] = {
    use Opcode::*;
    [Add, Sub, Mul, And, Or, Xor, Shl, ShrS, ShrU, Rotl, Rotr]
};
pub const DIVISIONS: [Opcode; 4] = [Opcode::DivS, Opcode::DivU, Opcode::RemS, Opcode::RemU];
pub const COMPARISONS: [Opcode; 6] = [Opcode::Eq, Opcode::Ne, Opcode::LtS, Opcode::LeS, Opcode::LtU, Opcode::LeU];
