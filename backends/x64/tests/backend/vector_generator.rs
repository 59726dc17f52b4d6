//! Random programs on vectors: a loop with a diamond in it, over more variables than there are registers.
//!
//! A program keeps all that it computes in memory, so that no wrong lane goes unseen.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::Type::{F32, F64, I32, I64, V128, Void};
use shoreline_ir_core::vector::{Lanes, ONES, Rounding, Shuffle};
use shoreline_ir_core::{
    AliasClass, Convention, Field, Format, Input, Likelihood, Opcode, Operator, Type, Value, Width, vector_opcodes,
};

use crate::builder::{Builder, Program};
use crate::machine::{MEMORY_BYTES, MEMORY_OFFSET, MIX_PARAMETERS};

const FLOATS: [f64; 12] =
    [0.0, -0.0, 1.0, -2.5, 0.5, -0.75, 2_147_483_648.0, 3e9, 4_294_967_296.0, -1e30, f64::INFINITY, f64::NAN];
/// Loads read the first half of memory, and results are gathered in the second.
const RESULTS: u32 = MEMORY_BYTES as u32 / 2;

/// Every operator on vectors but the shuffles, by opcode.
pub fn operators() -> Vec<Vec<Operator>> {
    let of_lanes = |opcode: Opcode, lanes: Lanes, is_relaxed: bool| match opcode.format() {
        Format::Lanes => vec![Operator::lanewise(opcode, lanes).relax_if(is_relaxed)],
        Format::Lane => (0..lanes.count()).map(|lane| Operator::on_lane(opcode, lanes, lane)).collect(),
        Format::LaneRounding => Rounding::ALL.map(|rounding| Operator::round_lanes(lanes, rounding)).to_vec(),
        _ => Lanes::ALL.map(|to| Operator::convert_lanes(lanes, to).relax_if(is_relaxed)).to_vec(),
    };
    let of_opcode = |&opcode: &Opcode| match opcode.format() {
        Format::Plain => vec![Operator::new(opcode, if opcode == VAnyTrue { I32 } else { V128 })],
        _ => [false, true]
            .into_iter()
            .flat_map(|relaxed| {
                opcode.possible_lanes(relaxed).iter().flat_map(move |&lanes| of_lanes(opcode, lanes, relaxed))
            })
            .filter(|op| op.suits_its_lanes())
            .collect(),
    };
    Opcode::ALL
        .iter()
        .filter(|&&opcode| matches!(opcode, vector_opcodes!()) && opcode != VShuffle)
        .map(of_opcode)
        .collect()
}

struct Generator<'a> {
    rng: ChaCha8Rng,
    out: Builder,
    variables: Vec<Value>,
    operators: &'a [Vec<Operator>],
}

/// A program, and the words of its arguments.
pub fn generate(seed: u64, operators: &[Vec<Operator>]) -> (Program, Vec<u64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut types = vec![V128, V128, I32, I64, F32, F64];
    types.extend((0..*[0, 8, 30].choose(&mut rng).unwrap()).map(|_| [V128, V128, V128, F64].choose(&mut rng).unwrap()));
    types.shuffle(&mut rng);
    let mut out = Builder::new(Convention::Wasm, &types, I32);
    let variables = (0..types.len()).map(|number| out.parameter(number)).collect();
    let mut generator = Generator { rng, out, variables, operators };
    let mut arguments = Vec::new();
    for ty in types {
        let bits = generator.bits();
        arguments.extend(&[bits as u64 & ty.mask(), (bits >> 64) as u64][..ty.words() as usize]);
    }
    let result = generator.function();
    (generator.out.finish(&[result]), arguments)
}

impl Generator<'_> {
    /// Lanes at the edges of their range, and often all alike.
    fn bits(&mut self) -> u128 {
        let (lanes, rng) = (*Lanes::ALL.choose(&mut self.rng).unwrap(), &mut self.rng);
        let drawn: [u64; 16] = std::array::from_fn(|_| match (lanes, *FLOATS.choose(rng).unwrap()) {
            (Lanes::F32, float) => (float as f32).to_bits().into(),
            (Lanes::F64, float) => float.to_bits(),
            _ => *[0, 1, 15, u64::MAX, lanes.sign_bit(), lanes.sign_bit() - 1, rng.random()].choose(rng).unwrap(),
        });
        match rng.random_range(0..10) {
            0 => *[0, ONES].choose(rng).unwrap(),
            1 | 2 => lanes.splat(drawn[0]),
            3 | 4 => rng.random(),
            _ => lanes.build(&|lane| drawn[lane]),
        }
    }

    fn vector(&mut self, bits: u128) -> Value {
        self.out.constant(V128, self.out.unit.vectors.add(bits).into())
    }

    fn variable(&mut self, ty: Type) -> Value {
        let fitting: Vec<_> = self.variables.iter().filter(|&&value| self.out.code.ty(value) == ty).collect();
        **fitting.choose(&mut self.rng).unwrap()
    }

    /// A load or store in the first half of memory, and its inputs but for the value.
    fn access(&mut self, ty: Type, width: Width) -> (Operator, Vec<Value>) {
        let (any, mask, offset) = (self.variable(I32), self.out.constant(I32, 15), self.rng.random_range(0..64));
        let index = self.out.op(And, I32, &[any, mask]);
        if self.rng.random_ratio(1, 4) {
            let field = Field { class: AliasClass::LINEAR_MEMORY, offset: MEMORY_OFFSET + offset, width };
            let op = Operator::access(if ty == Void { StoreElement } else { LoadElement }, ty, field);
            return (op, vec![self.out.op(Context, I64, &[]), index]);
        }
        (if ty == Void { Operator::store(width, offset) } else { Operator::load(ty, width, offset) }, vec![index])
    }

    fn operand(&mut self, ty: Type, width: Width, depth: u32) -> Value {
        match self.rng.random_range(0..8) {
            0 => {
                let bits = self.bits();
                if ty == V128 { self.vector(bits) } else { self.out.constant(ty, bits as u64) }
            }
            1 | 2 => {
                let (op, inputs) = self.access(ty, width);
                self.out.code.push(op, &inputs)
            }
            3..6 if ty == V128 && depth > 0 => self.expression(depth - 1),
            _ => self.variable(ty),
        }
    }

    fn apply(&mut self, op: Operator, depth: u32) -> Value {
        let mut inputs = Vec::new();
        for input in op.opcode.inputs() {
            inputs.push(match (input, inputs.last()) {
                (Input::Lane, _) => self.operand(op.lanes().scalar(), op.lanes().width(), depth),
                (Input::I32, _) => self.operand(I32, Width::U32, depth),
                (_, Some(&same)) if self.rng.random_ratio(1, 8) => same,
                _ => self.operand(V128, Width::U128, depth),
            });
        }
        self.finish(op, inputs)
    }

    /// Keeps the result from depending on the processor: NaNs become zero, and a fused product is exact.
    fn finish(&mut self, op: Operator, mut inputs: Vec<Value>) -> Value {
        if op.opcode == VMulAdd {
            let one = if op.lanes() == Lanes::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
            let (signs, ones) =
                (self.vector(op.lanes().splat(op.lanes().sign_bit())), self.vector(op.lanes().splat(one)));
            let sign = self.out.op(VAnd, V128, &[inputs[1], signs]);
            inputs[1] = self.out.op(VOr, V128, &[sign, ones]);
            if self.rng.random() {
                inputs[0] = self.out.op(VXor, V128, &[inputs[0], signs]);
            }
        }
        let result = self.out.code.push(op, &inputs);
        let lanes = match op.opcode {
            VConvert => op.result_lanes(),
            VAdd | VSub | VMul | VDiv | VMulAdd | VMin | VMax | VSqrt | VRound => op.lanes(),
            _ => return result,
        };
        if !lanes.is_float() {
            return result;
        }
        let is_number = self.out.code.push(Operator::lanewise(VEq, lanes), &[result, result]);
        self.out.op(VAnd, V128, &[result, is_number])
    }

    fn operator(&mut self, is_wanted: impl Fn(Operator) -> bool) -> Operator {
        loop {
            let op = *self.operators.choose(&mut self.rng).unwrap().choose(&mut self.rng).unwrap();
            if is_wanted(op) {
                return op;
            }
        }
    }

    /// Near the patterns that have an instruction, and now and then one byte off.
    fn mask(&mut self) -> Shuffle {
        let (drawn, bytes): ([u8; 16], usize) = (self.rng.random(), 1 << self.rng.random_range(0..4));
        let (count, any) = (16 / bytes, |lane: usize| usize::from(drawn[lane]));
        let kind = self.rng.random_range(0..7);
        let mut mask = Shuffle::of_lanes(bytes, &|lane| match kind {
            0 => lane % 2 * count + any(0) % 2 * count / 2 + lane / 2,
            1 => lane + any(0) % count,
            2 => lane + any(lane) % 2 * count,
            3 => lane * 2 / count * count + any(lane) % count,
            4 if lane != any(0) % count => lane,
            5 if lane * 2 / count == any(0) % 2 => lane,
            5 => lane * 2 / count * count / 2 + any(lane) % (count / 2),
            _ => any(lane) % (2 * count),
        });
        if self.rng.random_ratio(1, 8) {
            mask.0[any(1) % 16] = drawn[2] % 32;
        }
        *[mask, mask, mask.swapped(), mask.of_first()].choose(&mut self.rng).unwrap()
    }

    fn expression(&mut self, depth: u32) -> Value {
        match self.rng.random_range(0..16) {
            0..3 => {
                let (a, zero) = (self.operand(V128, Width::U128, depth), self.vector(0));
                let (b, mask) = (self.operand(V128, Width::U128, depth), self.mask().to_bits());
                let b = *[b, b, a, zero].choose(&mut self.rng).unwrap();
                self.out.code.push(Operator::shuffle(self.out.unit.vectors.add(mask)), &[a, b])
            }
            3 => {
                let op = self.operator(|op| matches!(op.opcode, VExtendLow | VExtendHigh));
                let factors = [(); 2].map(|()| self.apply(op, depth));
                self.out.code.push(Operator::lanewise(VMul, op.lanes().wider()), &factors)
            }
            4 => {
                let op = self.operator(|op| matches!(op.opcode, VSelect | VBlend));
                let inputs = [self.comparison(), self.variable(V128), self.operand(V128, Width::U128, depth)];
                self.out.code.push(op, &inputs)
            }
            5 => {
                let op = self.operator(|op| op.opcode == VReplace && op.lane() == 0);
                let inputs = [self.vector(0), self.operand(op.lanes().scalar(), op.lanes().width(), 0)];
                let (low, next) =
                    (self.out.code.push(op, &inputs), self.operator(|op| matches!(op.opcode, VExtendLow | VConvert)));
                if self.rng.random() { low } else { self.finish(next, vec![low]) }
            }
            6 => {
                let inputs =
                    [self.condition(), self.operand(V128, Width::U128, depth), self.operand(V128, Width::U128, depth)];
                self.out.op(Select, V128, &inputs)
            }
            _ => {
                let op = self.operator(|op| op.ty == V128);
                self.apply(op, depth)
            }
        }
    }

    fn comparison(&mut self) -> Value {
        let op = self.operator(|op| matches!(op.opcode, VEq | VLt | VLe));
        let inputs = [self.apply(op, 0), self.vector(ONES)];
        if self.rng.random() { inputs[0] } else { self.out.op(VXor, V128, &inputs) }
    }

    fn condition(&mut self) -> Value {
        let op = self.operator(|op| matches!(op.opcode, VAnyTrue | VAllTrue));
        let tested = match self.rng.random_range(0..3) {
            0 => self.comparison(),
            1 => self.apply(Operator::new(VAnd, V128), 0),
            _ => self.operand(V128, Width::U128, 0),
        };
        let (holds, zero) = (self.out.code.push(op, &[tested]), self.out.constant(I32, 0));
        if self.rng.random() { holds } else { self.out.compare(Eq, holds, zero) }
    }

    /// Adds `value` to one of the sums in the second half of memory.
    fn record(&mut self, mut value: Value) {
        if self.out.code.ty(value) != V128 {
            let lanes = [Lanes::I32, Lanes::I64, Lanes::F32, Lanes::F64];
            let lanes = lanes.into_iter().find(|lanes| lanes.scalar() == self.out.code.ty(value)).unwrap();
            value = self.out.code.push(Operator::lanewise(VSplat, lanes), &[value]);
        }
        let (index, offset) = (self.out.constant(I32, RESULTS.into()), 16 * self.rng.random_range(0..RESULTS / 16));
        let old = self.out.code.push(Operator::load(V128, Width::U128, offset), &[index]);
        let sum = self.out.code.push(Operator::lanewise(VAdd, Lanes::I64), &[old, value]);
        self.out.code.push(Operator::store(Width::U128, offset), &[index, sum]);
    }

    fn statement(&mut self) {
        let value = match self.rng.random_range(0..20) {
            0 => {
                let arguments = MIX_PARAMETERS.map(|ty| self.variable(ty));
                self.out.code.push(Operator::call(I32, 0), &arguments)
            }
            1 => {
                self.out.code.push(Operator::allocate(16), &[]);
                return;
            }
            2..5 => {
                let op = self.operator(|op| op.opcode == VExtract);
                let stored = if self.rng.random() { self.apply(op, 1) } else { self.operand(V128, Width::U128, 1) };
                let width = if self.out.code.ty(stored) == V128 { Width::U128 } else { op.lanes().width() };
                let (store, address) = self.access(Void, width);
                self.out.code.push(store, &[address, vec![stored]].concat());
                return;
            }
            5 => self.condition(),
            6..9 => {
                let op = self.operator(|op| op.ty != V128);
                self.apply(op, 1)
            }
            _ => self.expression(1),
        };
        self.record(value);
        let overwritten = self.variable(self.out.code.ty(value));
        *self.variables.iter_mut().find(|variable| **variable == overwritten).unwrap() = value;
    }

    /// Some statements, and then exchanges of variables, which make cycles of moves on the next edge.
    fn block(&mut self) {
        (0..self.rng.random_range(2..10)).for_each(|_| self.statement());
        for _ in 0..self.rng.random_range(0..self.variables.len()) {
            let [a, b] = [(); 2].map(|()| self.rng.random_range(0..self.variables.len()));
            if self.out.code.ty(self.variables[a]) == self.out.code.ty(self.variables[b]) {
                self.variables.swap(a, b);
            }
        }
    }

    fn merge(&mut self, others: &[Value]) {
        for (variable, &other) in self.variables.iter_mut().zip(others) {
            *variable = self.out.op(Phi, self.out.code.ty(other), &[other, *variable]);
        }
    }

    fn function(&mut self) -> Value {
        for offset in (0..20).map(|number| 16 * number) {
            let (bits, index) = (self.bits(), self.out.constant(I32, 0));
            let vector = self.vector(bits);
            self.out.code.push(Operator::store(Width::U128, offset), &[index, vector]);
        }
        let (rounds, one) = (self.out.constant(I32, 3), self.out.constant(I32, 1));
        let entry = self.out.goto();
        let header = self.out.begin(&[entry]);
        self.merge(&self.variables.clone());
        let (phis, counter) = (self.variables.clone(), self.out.op(Phi, I32, &[rounds, rounds]));
        self.block();

        let (condition, before) = (self.condition(), self.variables.clone());
        let fork = self.out.end(Operator::branch(Likelihood::Unknown), &[condition]);
        let [(first, taken), (second, other)] = [(); 2].map(|()| {
            self.out.begin(&[fork]);
            self.block();
            (self.out.goto(), std::mem::replace(&mut self.variables, before.clone()))
        });
        self.out.begin(&[first, second]);
        self.variables = other;
        self.merge(&taken);
        self.block();

        let next = self.out.op(Sub, I32, &[counter, one]);
        for (&phi, &value) in phis.iter().zip(&self.variables).chain([(&counter, &next)]) {
            self.out.code.inputs_mut(phi)[1] = value;
        }
        let test = self.out.end(Operator::branch(Likelihood::Unknown), &[next]);
        self.out.begin(&[test]);
        let latch = self.out.goto();
        self.out.connect(latch, header);
        self.out.begin(&[test]);
        self.variables.clone().into_iter().for_each(|value| self.record(value));
        next
    }
}
