//! Random programs that always end: nested branches, switches, handlers and counted loops over a set of variables.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::layout::value::INT32_TAG;
use shoreline_ir_core::{
    AliasClass, BlockId, CallFlags, Convention, Field, Format, Likelihood, Opcode, Operator, SwitchTable, Type, Value,
    Width,
};

use crate::builder::{Builder, Program};
use crate::machine::{MEMORY_OFFSET, MIX_HELPER, MIX_PARAMETERS};

const TYPES: [Type; 6] = [Type::I32, Type::I32, Type::I32, Type::I64, Type::F32, Type::F64];
const INTEGERS: [u64; 19] = [
    0,
    1,
    2,
    3,
    5,
    9,
    31,
    63,
    127,
    128,
    255,
    0xffff,
    0x7fff_ffff,
    1 << 31,
    0xffff_ffff,
    INT32_TAG - 1,
    INT32_TAG,
    u64::MAX - 127,
    u64::MAX,
];
const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -2.5, 0.5, 3e9, -1.234_567_890_123_457e19, 1e30, f64::INFINITY, f64::NAN];

pub struct Generator {
    rng: ChaCha8Rng,
    out: Builder,
    variables: Vec<Value>,
    /// The blocks that end in a `Catch` of the innermost handler, with the variables there.
    thrown: Option<Vec<(BlockId, Vec<Value>)>>,
    /// A `StateValues` that dominates the position.
    shared: Option<Value>,
}

/// A program, and arguments for it.
pub fn generate(seed: u64, convention: Convention) -> (Program, Vec<u64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut types = TYPES.to_vec();
    types.extend((0..*[0, 3, 12, 40].choose(&mut rng).unwrap()).map(|_| TYPES.choose(&mut rng).unwrap()));
    let parameters = if convention == Convention::Wasm { &types[..types.len().min(24)] } else { &MIX_PARAMETERS };
    let mut generator = Generator {
        rng,
        out: Builder::new(convention, parameters, Type::I64),
        variables: Vec::new(),
        thrown: None,
        shared: None,
    };
    let arguments = parameters.iter().map(|&ty| generator.bits(ty)).collect();
    for (number, &ty) in types.iter().enumerate() {
        let value =
            if parameters.get(number) == Some(&ty) { generator.out.parameter(number) } else { generator.constant(ty) };
        generator.variables.push(value);
    }
    generator.statements(3);
    generator.statements(3);
    let digest = generator.digest();
    (generator.out.finish(&[digest]), arguments)
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn bits(&mut self, ty: Type) -> u64 {
        match ty {
            Type::F32 => u64::from((self.pick(&FLOATS) as f32).to_bits()),
            Type::F64 => self.pick(&FLOATS).to_bits(),
            _ if self.rng.random_ratio(1, 4) => self.rng.random::<u64>() & ty.mask(),
            _ => self.pick(&INTEGERS) & ty.mask(),
        }
    }

    fn constant(&mut self, ty: Type) -> Value {
        let bits = self.bits(ty);
        self.out.constant(ty, bits)
    }

    fn with_constant(&mut self, opcode: Opcode, value: Value, bits: u64) -> Value {
        let ty = self.out.code.ty(value);
        let constant = self.out.constant(ty, bits);
        self.out.op(opcode, ty, &[value, constant])
    }

    fn convert(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        let has_operand_type = opcode.format() == Format::Operand;
        let op = if has_operand_type {
            Operator::convert(opcode, self.out.code.ty(value), to)
        } else {
            Operator::new(opcode, to)
        };
        self.out.code.push(op, &[value])
    }

    /// The bits of a NaN may differ between the processor and the interpreter, so none is observed.
    fn observable(&mut self, value: Value) -> Value {
        let ty = self.out.code.ty(value);
        if !ty.is_float() {
            return value;
        }
        let (is_number, zero) = (self.out.compare(FLe, value, value), self.out.constant(ty, 0));
        self.out.op(Select, ty, &[is_number, value, zero])
    }

    fn observed(&mut self, ty: Type, depth: u32) -> Value {
        let value = self.expression(ty, depth);
        self.observable(value)
    }

    fn digest(&mut self) -> Value {
        let mut digest = self.out.constant(Type::I64, 0);
        for variable in self.variables.clone() {
            let mut value = self.observable(variable);
            match self.out.code.ty(value) {
                Type::F32 => value = self.convert(Bitcast, value, Type::I32),
                Type::F64 => value = self.convert(Bitcast, value, Type::I64),
                _ => {}
            }
            if self.out.code.ty(value) == Type::I32 {
                value = self.out.op(ExtendU, Type::I64, &[value]);
            }
            let scaled = self.with_constant(Mul, digest, 0x100_0000_01b3);
            digest = self.out.op(Add, Type::I64, &[scaled, value]);
        }
        digest
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            let fitting: Vec<Value> =
                self.variables.iter().copied().filter(|&value| self.out.code.ty(value) == ty).collect();
            return if self.rng.random_ratio(1, 4) { self.constant(ty) } else { self.pick(&fitting) };
        };
        match self.rng.random_range(0..12) {
            0 | 1 => self.expression(ty, 0),
            2 => {
                let inputs = [self.condition(depth), self.expression(ty, depth), self.expression(ty, depth)];
                self.out.op(Select, ty, &inputs)
            }
            3 | 4 => {
                let (width, place) = (self.width(ty), self.place());
                self.load(ty, width, place)
            }
            5 => self.conversion(ty, depth),
            _ if ty.is_float() => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let left = self.expression(ty, depth);
        let opcode = match self.rng.random_range(0..10) {
            0 => {
                let opcode = self.pick(&[Clz, Ctz, Popcnt]);
                return self.out.op(opcode, ty, &[left]);
            }
            1 => {
                let (opcode, divisor) =
                    (self.pick(&[QuotientS, QuotientU, ModuloS, ModuloU]), self.expression(ty, depth));
                let positive = self.with_constant(ShrU, divisor, 1);
                let divisor = self.with_constant(Or, positive, 1);
                return self.out.op(opcode, ty, &[left, divisor]);
            }
            2 if ty == Type::I64 => self.pick(&[MulHighS, MulHighU]),
            3 | 4 => self.pick(&[Shl, Shl, ShrS, ShrU, Rotl, Rotr]),
            _ => self.pick(&[Add, Add, Add, Sub, Mul, And, Or, Xor]),
        };
        let right = if self.rng.random_ratio(1, 3) { self.constant(ty) } else { self.expression(ty, depth) };
        self.out.op(opcode, ty, &[left, right])
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        let left = self.expression(ty, depth);
        if self.rng.random_ratio(1, 4) {
            let opcode = self.pick(&[FAbs, FNeg, FSqrt, FCeil, FFloor, FTrunc, FNearest]);
            return self.out.op(opcode, ty, &[left]);
        }
        let opcode = self.pick(&[FAdd, FSub, FMul, FDiv, FMin, FMax, FCopySign]);
        let right = if opcode == FCopySign { self.observed(ty, depth) } else { self.expression(ty, depth) };
        self.out.op(opcode, ty, &[left, right])
    }

    fn conversion(&mut self, ty: Type, depth: u32) -> Value {
        use Type::{F32, F64, I32, I64};
        let (opcode, from) = self.pick(match ty {
            I32 => &[
                (Wrap, I64),
                (Wrap, I64),
                (TruncateRaw, F32),
                (ToInt32, F64),
                (Bitcast, F32),
                (SignExtend, I32),
                (Eq, I32),
            ],
            I64 => {
                &[(ExtendS, I32), (ExtendU, I32), (ExtendU, I32), (TruncateRaw, F64), (Bitcast, F64), (SignExtend, I64)]
            }
            F32 => &[(ConvertS, I32), (ConvertS, I64), (FResize, F64), (Bitcast, I32)],
            _ => &[(ConvertS, I32), (ConvertS, I64), (FResize, F32), (Bitcast, I64)],
        });
        match opcode {
            Eq => self.condition(depth),
            SignExtend => {
                let (width, value) = (self.pick(&[Width::S8, Width::S16]), self.expression(ty, depth));
                self.out.code.push(Operator::sign_extend(ty, width), &[value])
            }
            _ => {
                let value = self.observed(from, depth);
                self.convert(opcode, value, ty)
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Value {
        let ty = self.pick(&TYPES);
        let left = self.expression(ty, depth);
        if ty == Type::I32 && self.rng.random_ratio(1, 4) {
            return left;
        }
        if ty == Type::I32 && self.rng.random_ratio(1, 6) {
            return self.any_of(left);
        }
        let opcode = self.pick(if ty.is_float() { &[FEq, FNe, FLt, FLe] } else { &[Eq, Ne, LtS, LeS, LtU, LeU] });
        let right = if self.rng.random_ratio(1, 4) { self.out.constant(ty, 0) } else { self.expression(ty, 0) };
        self.out.compare(opcode, left, right)
    }

    fn any_of(&mut self, value: Value) -> Value {
        let mut any = self.equals_constant(value);
        for _ in 0..self.rng.random_range(1..5) {
            let equal = self.equals_constant(value);
            any = self.out.op(Or, Type::I32, &[any, equal]);
        }
        any
    }

    fn equals_constant(&mut self, value: Value) -> Value {
        let constant = self.constant(Type::I32);
        self.out.compare(Eq, value, constant)
    }

    fn width(&mut self, ty: Type) -> Width {
        use Width::*;
        self.pick(match ty {
            Type::I32 => &[U8, S8, U16, S16, U32, U32, U32],
            Type::I64 => &[U8, S8, U16, S16, U32, S32, U64, U64],
            Type::F32 => &[U32],
            _ => &[U64],
        })
    }

    /// A small index and offset.
    fn place(&mut self) -> (Value, u32) {
        let value = self.expression(Type::I32, 0);
        let mut index = self.with_constant(And, value, 15);
        for opcode in [Shl, Add] {
            if self.rng.random() {
                index = self.with_constant(opcode, index, 2);
            }
        }
        (index, self.pick(&[0, 8, 200]))
    }

    /// Scripts reach the same bytes as elements of the context.
    fn access(
        &mut self,
        opcode: Opcode,
        ty: Type,
        width: Width,
        (index, offset): (Value, u32),
    ) -> (Operator, Vec<Value>) {
        match (self.out.unit.convention, opcode) {
            (Convention::Wasm, Load) => (Operator::load(ty, width, offset), vec![index]),
            (Convention::Wasm, _) => (Operator::store(width, offset), vec![index]),
            (Convention::Script, _) => {
                let field = Field { class: AliasClass::nth(0), offset: MEMORY_OFFSET + offset, width };
                let op = Operator::access(if opcode == Load { LoadElement } else { StoreElement }, ty, field);
                (op, vec![self.out.op(Context, Type::I64, &[]), index])
            }
        }
    }

    fn load(&mut self, ty: Type, width: Width, place: (Value, u32)) -> Value {
        let (op, inputs) = self.access(Load, ty, width, place);
        self.out.code.push(op, &inputs)
    }

    fn store(&mut self) {
        let ty = self.pick(&TYPES);
        let (width, place, mut value) = (self.width(ty), self.place(), self.observed(ty, 1));
        if ty.is_integer() && self.rng.random() {
            let (old, opcode) = (self.load(ty, width, place), self.pick(&[Add, Sub, And, Or, Xor]));
            value = self.out.op(opcode, ty, &[old, value]);
        }
        let (op, mut inputs) = self.access(Store, Type::Void, width, place);
        inputs.push(value);
        self.out.code.push(op, &inputs);
    }

    fn assign(&mut self, value: Value) {
        let ty = self.out.code.ty(value);
        let fitting: Vec<usize> =
            (0..self.variables.len()).filter(|&index| self.out.code.ty(self.variables[index]) == ty).collect();
        let index = self.pick(&fitting);
        self.variables[index] = value;
    }

    /// The shared state and the integer variables. With a shared state, only some of those.
    fn state_inputs(&mut self) -> Vec<Value> {
        let is_named =
            |value: &Value| self.out.code.ty(*value).is_integer() && (self.shared.is_none() || self.rng.random());
        self.shared.into_iter().chain(self.variables.iter().copied().filter(is_named)).collect()
    }

    fn frame_state(&mut self) -> Value {
        let values = self.state_inputs();
        self.out.op(FrameState, Type::Void, &values)
    }

    fn call(&mut self) {
        let mut inputs: Vec<Value> = MIX_PARAMETERS.iter().map(|&ty| self.observed(ty, 0)).collect();
        let op = match self.out.unit.convention {
            Convention::Wasm if self.rng.random() => Operator::numbered(Call, Type::I32, 0),
            Convention::Script if self.rng.random() => {
                inputs.push(self.frame_state());
                Operator::call_out(CallHelper, Type::I32, MIX_HELPER, CallFlags::Resumable)
            }
            _ => Operator::call_out(CallHelper, Type::I32, MIX_HELPER, CallFlags::Plain),
        };
        let result = self.out.code.push(op, &inputs);
        if let Some(thrown) = self.thrown.as_mut().filter(|_| op.opcode == Call) {
            let block = self.out.end(Operator::new(Catch, Type::Void), &[]);
            thrown.push((block, self.variables.clone()));
            self.out.begin(&[block]);
        }
        self.assign(result);
    }

    /// Statements whose calls may throw, and a handler for them.
    fn attempt(&mut self, depth: u32) {
        let outer = self.thrown.replace(Vec::new());
        for _ in 0..self.rng.random_range(1..4) {
            self.call();
            self.statements(depth.saturating_sub(1));
        }
        let mut thrown = std::mem::replace(&mut self.thrown, outer).unwrap();
        if thrown.is_empty() {
            return;
        }
        let returned = (self.out.goto(), self.variables.clone());
        for (block, _) in &mut thrown {
            self.out.begin(&[*block]);
            *block = self.out.goto();
        }
        self.merge(&thrown);
        self.statements(0);
        let handled = (self.out.goto(), self.variables.clone());
        self.merge(&[returned, handled]);
    }

    fn speculate(&mut self) {
        let reason = self.out.code.len() as u32;
        let (opcode, state) = (self.pick(&[CheckedAdd, CheckedSub, CheckedMul, DeoptIf, Allocate]), self.frame_state());
        let (left, right) = (self.expression(Type::I32, 0), self.expression(Type::I32, 0));
        if opcode == Allocate {
            let field = Field { class: AliasClass::nth(1), offset: 8, width: Width::U32 };
            let cell = self.out.code.push(Operator::allocate(16), &[]);
            self.out.code.push(Operator::access(StoreField, Type::Void, field), &[cell, left]);
            let value = self.out.code.push(Operator::access(LoadField, Type::I32, field), &[cell]);
            self.assign(value);
        } else if opcode == DeoptIf {
            let condition = self.out.compare(Eq, left, right);
            self.out.code.push(Operator::numbered(DeoptIf, Type::Void, reason), &[condition, state]);
        } else {
            let value = self.out.code.push(Operator::numbered(opcode, Type::I32, reason), &[left, right, state]);
            self.assign(value);
        }
    }

    fn statements(&mut self, depth: u32) {
        let outer = self.shared;
        for _ in 0..self.rng.random_range(0..6) {
            match self.rng.random_range(0..14) {
                0 | 1 if depth > 0 => self.choice(depth - 1, None),
                2 | 3 if depth > 0 => self.repeat(depth - 1),
                4 => self.call(),
                5 => self.store(),
                6 if self.out.unit.convention == Convention::Script => self.speculate(),
                6 if depth > 0 => self.attempt(depth - 1),
                8 if self.out.unit.convention == Convention::Script => {
                    let values = self.state_inputs();
                    self.shared = Some(self.out.op(StateValues, Type::Void, &values));
                }
                7 => {
                    let (a, b) = (self.rng.random_range(0..self.variables.len()), self.pick(&TYPES));
                    let other = self.expression(b, 0);
                    self.assign(self.variables[a]);
                    self.assign(other);
                }
                _ => {
                    let (ty, depth) = (self.pick(&TYPES), self.rng.random_range(1..4));
                    let value = self.expression(ty, depth);
                    self.assign(value);
                }
            }
        }
        self.shared = outer;
    }

    fn branch(&mut self, condition: Value) -> BlockId {
        let likelihood =
            self.pick(&[Likelihood::Unknown, Likelihood::Unknown, Likelihood::Likely, Likelihood::Unlikely]);
        self.out.end(Operator::branch(likelihood), &[condition])
    }

    /// Some choices set a flag to constants, on which another follows at once.
    fn choice(&mut self, depth: u32, flag: Option<Value>) {
        let sets_flag = self.rng.random_ratio(1, 3);
        let arms = self.pick(&[2, 2, 2, 3, 5]);
        let head = if arms == 2 {
            let (opcode, one) = (self.pick(&[Eq, Ne, LtS, LeS, LtU, LeU]), self.out.constant(Type::I32, 1));
            let condition = match flag {
                Some(flag) => self.out.compare(opcode, flag, one),
                None => self.condition(1),
            };
            self.branch(condition)
        } else {
            let cases = (0..self.rng.random_range(1..8)).map(|_| self.rng.random_range(0..arms)).collect();
            let (table, value) = (self.out.unit.switch_tables.len() as u32, self.expression(Type::I32, 1));
            self.out.unit.switch_tables.push(SwitchTable { cases, default: 0, successors: arms });
            let index = self.with_constant(And, value, 7);
            self.out.end(Operator::numbered(Switch, Type::Void, table), &[flag.unwrap_or(index)])
        };
        let (before, mut ends) = (self.variables.clone(), Vec::new());
        for _ in 0..arms {
            self.out.begin(&[head]);
            self.statements(depth);
            if sets_flag {
                let bits = self.pick(&[0, 1, 2, u64::MAX]);
                self.variables[0] = self.out.constant(Type::I32, bits);
            }
            ends.push((self.out.goto(), std::mem::replace(&mut self.variables, before.clone())));
        }
        self.merge(&ends);
        if sets_flag {
            let flag = self.variables[0];
            if self.rng.random() {
                let value = self.expression(Type::I32, 1);
                self.assign(value);
            }
            self.choice(0, Some(flag));
        }
    }

    fn merge(&mut self, ends: &[(BlockId, Vec<Value>)]) {
        self.out.begin(&ends.iter().map(|end| end.0).collect::<Vec<_>>());
        for index in 0..self.variables.len() {
            let inputs: Vec<Value> = ends.iter().map(|end| end.1[index]).collect();
            let is_shared = inputs.iter().all(|&input| input == inputs[0]);
            self.variables[index] =
                if is_shared { inputs[0] } else { self.out.op(Phi, self.out.code.ty(inputs[0]), &inputs) };
        }
    }

    /// A loop of three iterations with its exit in the middle. Variables without a phi start each iteration afresh.
    fn repeat(&mut self, depth: u32) {
        let start = self.out.constant(Type::I32, 3);
        let entry = self.out.goto();
        let header = self.out.begin(&[entry]);
        let counter = self.out.op(Phi, Type::I32, &[start, start]);
        let mut phis = Vec::new();
        for index in 0..self.variables.len() {
            if self.rng.random() {
                let first = self.variables[index];
                self.variables[index] = self.out.op(Phi, self.out.code.ty(first), &[first, first]);
                phis.push((index, self.variables[index]));
            }
        }
        if self.rng.random() {
            self.statements(depth);
        }
        let next = self.with_constant(Sub, counter, 1);
        let (test, at_exit) = (self.branch(next), self.variables.clone());
        self.out.begin(&[test]);
        for _ in 0..self.rng.random_range(0..2) {
            self.statements(depth);
        }
        let latch = self.out.goto();
        self.out.connect(latch, header);
        self.out.code.inputs_mut(counter)[1] = next;
        for (index, phi) in phis {
            self.out.code.inputs_mut(phi)[1] = self.variables[index];
        }
        self.variables = at_exit;
        self.out.begin(&[test]);
    }
}
